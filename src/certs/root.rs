//! Telling roots apart without keeping them.

use std::{cmp::Ordering, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use x509_parser::prelude::X509Certificate;

use super::{
    loader::{Loader, Obstacle, Obstacles},
    path::{self, Path},
};

/// What makes a CA the same CA to a verifier: its name, its key and its key identifier. A renewal that keeps all
/// three changes nothing for what the CA has signed.
///
/// Users see only the part that stands for the name and the key, since that is what can leak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RootId {
    name_and_key: u64,
    key_id: Option<u32>,
}

/// Stands for one certificate of a CA.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(into = "StoredMark", from = "StoredMark")]
pub struct RootMark {
    pub id: RootId,
    /// Differs between the renewals of one CA.
    certificate: u64,
    name: u32,
    /// These two follow from the certificate, so they are neither compared nor stored. A stored mark lacks them.
    name_size: u16,
    obstacles: Obstacles,
}

/// The form of a mark in an annotation. The names of copies are digests of it, so it cannot change.
#[derive(Serialize, Deserialize)]
struct StoredMark {
    id: RootId,
    copy: RootId,
    alias: Alias,
}

/// What certificates call their CA: digests of a name, and of a key identifier if they give one. Anyone can claim
/// these, so they never decide what is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Alias(u32, Option<u32>);

/// The CAs above a certificate, as far as its Secret shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lineage {
    /// The certificate itself, and then each CA with the key identifier by which the one below asks for it.
    path: Box<[RootId]>,
    /// The alias of the CA above those, if the Secret lacks the root.
    missing: Option<Alias>,
    /// The highest certificate of `ca.crt` that is on the path.
    pub anchor: Option<RootMark>,
}

fn digest(parts: &[&[u8]]) -> u64 {
    blake3::hash(&parts.concat()).as_bytes().first_chunk().copied().map_or(0, u64::from_be_bytes)
}

fn short_digest(bytes: &[u8]) -> u32 {
    digest(&[bytes]) as u32
}

impl RootId {
    fn of(certificate: &X509Certificate, key_id: Option<&[u8]>) -> Self {
        let (name, key) = (certificate.subject().as_raw(), &certificate.public_key().subject_public_key.data);
        Self { name_and_key: digest(&[name, key]), key_id: key_id.map(short_digest) }
    }

    /// Whether one can stand for the other. As for a verifier, a key identifier counts only if both have one.
    pub fn fits(self, other: Self) -> bool {
        self.name_and_key == other.name_and_key && self.key_id.zip(other.key_id).is_none_or(|(own, its)| own == its)
    }

    /// Stands for every CA with this name and key.
    pub fn without_key_id(self) -> Self {
        Self { key_id: None, ..self }
    }
}

impl RootMark {
    pub(super) fn of(certificate: &X509Certificate) -> Self {
        Self {
            id: RootId::of(certificate, path::subject_key_id(certificate)),
            certificate: digest(&[certificate.as_raw()]),
            name: short_digest(certificate.subject().as_raw()),
            name_size: certificate.subject().as_raw().len().try_into().unwrap_or(u16::MAX),
            obstacles: Obstacles::of(certificate.as_raw()),
        }
    }

    pub fn obstacle(&self, loader: Loader) -> Option<Obstacle> {
        self.obstacles.to(loader)
    }

    /// The bytes that its name takes when a server asks for a certificate.
    pub fn size_in_handshake(&self) -> usize {
        2 + usize::from(self.name_size)
    }

    /// Whether these are two CAs that a certificate cannot name apart. OpenSSL then tries only the first.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let (own, its) = (self.id, other.id);
        self.name == other.name && !own.fits(its) && own.key_id.zip(its.key_id).is_none_or(|(own, its)| own == its)
    }
}

impl Ord for RootMark {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.id, self.certificate, self.name).cmp(&(other.id, other.certificate, other.name))
    }
}

impl PartialOrd for RootMark {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for RootMark {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for RootMark {}

impl Lineage {
    pub(super) fn of(path: &Path, trusted: &[X509Certificate]) -> Self {
        let top = path.root;
        let key_ids = path.certificates().take(1).map(path::subject_key_id);
        let key_ids = key_ids.chain(path.certificates().map(path::authority_key_id));
        let in_trusted = |ca: &X509Certificate| {
            let copies = trusted.iter().filter(|it| path::is_same_ca(it, ca));
            copies.max_by_key(|it| path::validity(it).end).map(RootMark::of)
        };
        let named_above = || Alias(short_digest(top.issuer().as_raw()), path::authority_key_id(top).map(short_digest));
        Self {
            path: path.certificates().zip(key_ids).map(|(it, key_id)| RootId::of(it, key_id)).collect(),
            missing: (top.subject() != top.issuer()).then(named_above),
            anchor: path.certificates().filter_map(in_trusted).last(),
        }
    }

    /// The CA that signed the certificate, and then those above it.
    pub fn signers(&self) -> &[RootId] {
        self.path.get(1..).unwrap_or_default()
    }

    /// For a CA's own certificate, the signers of what it issues.
    pub fn as_signers(&self) -> &[RootId] {
        &self.path
    }

    pub fn has_signers(&self, signers: &[RootId]) -> bool {
        self.signers().len() == signers.len() && self.signers().iter().zip(signers).all(|(own, its)| own.fits(*its))
    }

    /// Whether the path ends in a self-signed certificate.
    pub fn is_complete(&self) -> bool {
        self.missing.is_none()
    }

    pub fn leads_to(&self, root: &RootMark) -> bool {
        self.path.iter().any(|id| id.fits(root.id)) || self.missing == Some(Alias(root.name, root.id.key_id))
    }

    /// Also if only the name fits, where the chain says no more about its CA.
    pub fn may_lead_to(&self, root: &RootMark) -> bool {
        self.leads_to(root) || self.missing == Some(Alias(root.name, None))
    }

    pub fn shares_root_with(&self, other: &Self) -> bool {
        let has_same_top = self.path.last().zip(other.path.last()).is_some_and(|(own, its)| own.fits(*its));
        self.missing == other.missing && (self.missing.is_some() || has_same_top)
    }

    /// Whether `root` makes up for one that the Secret lacks. OpenSSL does not take an intermediate in its place.
    pub fn is_completed_by(&self, root: &RootMark) -> bool {
        self.may_lead_to(root) && self.anchor != Some(*root)
    }

    /// The anchor, unless that is an intermediate.
    pub fn root(&self) -> Option<RootMark> {
        self.anchor.filter(|anchor| self.is_complete() && self.path.last().is_some_and(|top| top.fits(anchor.id)))
    }
}

impl fmt::Display for RootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.name_and_key)
    }
}

/// Reads what users see.
impl FromStr for RootId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        let id = digits.map(|name_and_key| Self { name_and_key, key_id: None });
        id.ok_or_else(|| format!("{text:?} is not a root's ID, which is 16 hex digits"))
    }
}

/// The form in an annotation. Format 2 has no key identifiers.
impl From<RootId> for String {
    fn from(id: RootId) -> Self {
        id.key_id.map_or_else(|| id.to_string(), |key_id| format!("{id}-{key_id:08x}"))
    }
}

impl TryFrom<String> for RootId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (id, key_id) = text.split_once('-').unwrap_or((&text, ""));
        Ok(Self { key_id: u32::from_str_radix(key_id, 16).ok(), ..id.parse()? })
    }
}

impl From<RootMark> for StoredMark {
    fn from(RootMark { id, certificate, name, .. }: RootMark) -> Self {
        let copy = RootId { name_and_key: certificate, key_id: None };
        Self { id: id.without_key_id(), copy, alias: Alias(name, id.key_id) }
    }
}

impl From<StoredMark> for RootMark {
    fn from(StoredMark { id, copy, alias: Alias(name, key_id) }: StoredMark) -> Self {
        Self { id: RootId { key_id, ..id }, certificate: copy.name_and_key, name, ..Self::default() }
    }
}
