//! Telling roots apart without keeping them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use x509_parser::prelude::X509Certificate;

use super::path::{self, Path};

/// A CA's name and key. A renewal that keeps both changes nothing for what the CA has signed, and keeps the ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RootId(u64);

/// Stands for one certificate of a CA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RootMark {
    pub id: RootId,
    /// Differs between the renewals of one CA.
    copy: RootId,
    alias: Alias,
}

/// What certificates call their CA: digests of a name, and of a key identifier if they give one. Anyone can claim
/// these, so they never decide what is trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Alias(u32, Option<u32>);

/// The CAs above a certificate, as far as its Secret shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lineage {
    path: Box<[RootId]>,
    /// The alias of the CA above those, if the Secret lacks the root.
    missing: Option<Alias>,
    /// The highest certificate of `ca.crt` that is on the path.
    pub anchor: Option<RootMark>,
}

impl RootId {
    fn of(parts: &[&[u8]]) -> Self {
        let hash = blake3::hash(&parts.concat());
        Self(hash.as_bytes().first_chunk().copied().map_or(0, u64::from_be_bytes))
    }
}

impl Alias {
    fn of(name: &[u8], key_id: Option<&[u8]>) -> Self {
        let short = |bytes: &[u8]| RootId::of(&[bytes]).0 as u32;
        Self(short(name), key_id.map(short))
    }
}

impl RootMark {
    pub(super) fn of(certificate: &X509Certificate) -> Self {
        let name = certificate.subject().as_raw();
        Self {
            id: RootId::of(&[name, &certificate.public_key().subject_public_key.data]),
            copy: RootId::of(&[certificate.as_raw()]),
            alias: Alias::of(name, path::subject_key_id(certificate)),
        }
    }
}

impl Lineage {
    pub(super) fn of(path: &Path, trusted: &[X509Certificate]) -> Self {
        let (top, ids) = (path.root, path.certificates().map(|it| RootMark::of(it).id).collect::<Box<_>>());
        let on_path: Vec<_> = trusted.iter().filter(|it| path.includes(it)).collect();
        let latest_copy = |id: &RootId| {
            let copies = on_path.iter().filter(|it| RootMark::of(it).id == *id);
            copies.max_by_key(|it| path::validity(it).end).map(|it| RootMark::of(it))
        };
        Self {
            anchor: ids.iter().rev().find_map(latest_copy),
            missing: (top.subject() != top.issuer())
                .then(|| Alias::of(top.issuer().as_raw(), path::authority_key_id(top))),
            path: ids,
        }
    }

    /// For a certificate that this root signed directly.
    pub fn under(root: RootMark) -> Self {
        Self { path: [root.id].into(), missing: None, anchor: Some(root) }
    }

    pub fn leads_to(&self, root: &RootMark) -> bool {
        self.path.contains(&root.id) || self.missing == Some(root.alias)
    }

    /// Also if only the name fits, where the chain says no more about its CA.
    pub fn may_lead_to(&self, root: &RootMark) -> bool {
        self.leads_to(root) || self.missing == Some(Alias(root.alias.0, None))
    }

    pub fn shares_root_with(&self, other: &Self) -> bool {
        self.missing == other.missing && (self.missing.is_some() || self.path.last() == other.path.last())
    }

    /// Whether `root` makes up for one that the Secret lacks. OpenSSL does not take an intermediate in its place.
    pub fn is_completed_by(&self, root: &RootMark) -> bool {
        self.may_lead_to(root) && self.anchor != Some(*root)
    }

    /// The anchor, unless that is an intermediate.
    pub fn root(&self) -> Option<RootMark> {
        self.anchor.filter(|anchor| self.missing.is_none() && self.path.last() == Some(&anchor.id))
    }
}

impl fmt::Display for RootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for RootId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        id.map(Self).ok_or_else(|| format!("{text:?} is not a root's ID, which is 16 hex digits"))
    }
}

impl From<RootId> for String {
    fn from(id: RootId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for RootId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
