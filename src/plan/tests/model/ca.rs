//! CAs, as real certificates. Each key follows from a number and Ed25519 signs without chance, so the bytes replay.

use std::{cell::RefCell, fmt, rc::Rc};

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, CustomExtension, GeneralSubtree, IsCa, Issuer, KeyIdMethod, KeyPair,
    KeyUsagePurpose, NameConstraints,
};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde::{Deserialize, Serialize};
use x509_parser::prelude::{FromDer, X509Certificate};

use crate::{certs::RootId, sandbox::signing};

/// When every test begins, in seconds since the epoch.
pub const START: i64 = 1_800_000_000;
pub const DAY: i64 = 24 * 3600;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ca {
    Generated,
    Custom,
    Other,
    /// The generated CA of any other namespace.
    Elsewhere,
    /// One more root.
    Itself(u8),
    /// What [`Ca::but`] has made on this thread.
    Variant(usize),
}

/// All in which two CAs can differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub name: String,
    pub key: u64,
    pub key_id: KeyId,
    pub starts: i64,
    pub expires: i64,
    /// The DNS suffixes that it may sign for. None means any.
    pub permitted: &'static [&'static str],
    pub has_key_usage: bool,
    /// Makes it an intermediate, or the cross-signed form of a root.
    pub parent: Option<Ca>,
}

/// How a key identifier is computed. Go went from the first way to the second in 1.25.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyId {
    Sha1,
    Sha256,
    Absent,
}

struct Signed {
    ca: Ca,
    profile: Profile,
    issuer: Issuer<'static, KeyPair>,
    der: Vec<u8>,
    pem: String,
}

thread_local! {
    static SIGNED: RefCell<Vec<Rc<Signed>>> = RefCell::default();
}

fn find(test: impl Fn(&Signed) -> bool) -> Option<Rc<Signed>> {
    SIGNED.with_borrow(|all| all.iter().find(|it| test(it)).cloned())
}

impl Ca {
    /// A CA that is like this one, but for a change.
    pub fn but(self, change: impl FnOnce(&mut Profile)) -> Self {
        let mut profile = self.profile();
        change(&mut profile);
        // Signing the parent first keeps it from taking this one's number.
        profile.parent.map(Self::signed);
        let known = find(|it| it.profile == profile);
        known.unwrap_or_else(|| Self::Variant(SIGNED.with_borrow(Vec::len)).sign(profile)).ca
    }

    /// This CA's name and key, certified by another.
    pub fn under(self, parent: Self) -> Self {
        self.but(|it| it.parent = Some(parent))
    }

    /// Whether the two chains differ in their dates at most.
    pub fn is_renewal_of(self, other: Self) -> bool {
        let identity = |ca: Self| Profile { starts: 0, expires: 0, parent: None, ..ca.profile() };
        self.chain().map(identity).eq(other.chain().map(identity))
    }

    pub fn profile(self) -> Profile {
        self.signed().profile.clone()
    }

    /// This CA and those above it.
    pub fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |ca| ca.signed().profile.parent)
    }

    pub fn root(self) -> Self {
        self.chain().last().unwrap()
    }

    pub fn pem(self) -> String {
        self.signed().pem.clone()
    }

    /// What a user puts in `distrustedRoots`.
    pub fn id(self) -> RootId {
        let signed = self.signed();
        let (_, certificate) = X509Certificate::from_der(&signed.der).unwrap();
        let parts = [certificate.subject().as_raw(), &certificate.public_key().subject_public_key.data];
        blake3::hash(&parts.concat()).to_hex()[..16].parse().unwrap()
    }

    /// The CAs in a text, in its order. A renewal that changed only the dates counts as the CA that it renewed.
    pub fn listed_in(text: &str) -> Vec<Self> {
        let blocks = text.split("-----BEGIN").skip(1).map(|block| format!("-----BEGIN{}", block.trim_end()));
        let first_copy = |copy: Rc<Signed>| {
            let Profile { starts, expires, .. } = copy.profile;
            find(|it| Profile { starts, expires, ..it.profile.clone() } == copy.profile)
        };
        blocks.filter_map(|block| Some(first_copy(find(|it| block.starts_with(it.pem.trim_end()))?)?.ca)).collect()
    }

    /// The same, in a fixed order and without repeats.
    pub fn all_in(text: &str) -> Vec<Self> {
        let mut all = Self::listed_in(text);
        all.sort();
        all.dedup();
        all
    }

    /// Signs a certificate for this key, and returns it as PEM.
    pub(super) fn certify(self, mut params: CertificateParams, key: &KeyPair) -> String {
        let signed = self.signed();
        params.use_authority_key_identifier_extension = signed.profile.key_id != KeyId::Absent;
        pem(params.signed_by(key, &signed.issuer).unwrap().der())
    }

    fn signed(self) -> Rc<Signed> {
        find(|it| it.ca == self).unwrap_or_else(|| {
            let generated = "Runtime Component Operator".to_owned();
            let (name, key) = match self {
                Self::Generated => (generated, 1),
                Self::Elsewhere => (generated, 2),
                Self::Custom => ("Custom".to_owned(), 3),
                Self::Other => ("Other".to_owned(), 4),
                Self::Itself(number) => (format!("Root {number}"), 5 + u64::from(number)),
                Self::Variant(_) => panic!("this CA was made on another thread"),
            };
            let (starts, expires, key_id) = (START - DAY, START + 3650 * DAY, KeyId::Sha1);
            self.sign(Profile { name, key, key_id, starts, expires, permitted: &[], has_key_usage: true, parent: None })
        })
    }

    fn sign(self, profile: Profile) -> Rc<Signed> {
        let (key, params) = (key_pair("CA", profile.key), profile.params());
        let pem = match profile.parent {
            Some(parent) => parent.certify(params.clone(), &key),
            None => pem(params.self_signed(&key).unwrap().der()),
        };
        let der = x509_parser::pem::parse_x509_pem(pem.as_bytes()).unwrap().1.contents;
        let signed = Rc::new(Signed { ca: self, profile, issuer: Issuer::new(params, key), der, pem });
        SIGNED.with_borrow_mut(|all| all.push(signed.clone()));
        signed
    }
}

impl fmt::Debug for Ca {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Profile { name, key, key_id, expires, parent, .. } = self.profile();
        write!(f, "{name} (key {key}, {key_id:?}, until {} s)", expires - START)?;
        parent.map_or(Ok(()), |parent| write!(f, " under {parent:?}"))
    }
}

impl Profile {
    fn params(&self) -> CertificateParams {
        let mut params = params(&self.name, self.starts, self.expires);
        if self.name.is_empty() {
            params.distinguished_name = rcgen::DistinguishedName::new();
        }
        let key = key_pair("CA", self.key);
        let identifier = |hash| KeyIdMethod::PreSpecified(digest(hash, key.public_key_raw()).as_ref()[..20].to_vec());
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        match self.key_id {
            KeyId::Sha1 => params.key_identifier_method = identifier(&SHA1_FOR_LEGACY_USE_ONLY),
            KeyId::Sha256 => params.key_identifier_method = identifier(&SHA256),
            // rcgen gives every CA an identifier, so the basic constraints are spelt out instead.
            KeyId::Absent => {
                let mut is_ca = CustomExtension::from_oid_content(&[2, 5, 29, 19], vec![0x30, 3, 1, 1, 0xff]);
                is_ca.set_criticality(true);
                (params.is_ca, params.custom_extensions) = (IsCa::NoCa, vec![is_ca]);
            }
        }
        if self.has_key_usage {
            params.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyCertSign];
        }
        let permitted_subtrees = self.permitted.iter().map(|it| GeneralSubtree::DnsName((*it).to_owned())).collect();
        params.name_constraints = Some(NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() });
        params
    }
}

pub(super) fn params(common_name: &str, starts: i64, expires: i64) -> CertificateParams {
    let [starts, expires] = [starts, expires].map(|second| Timestamp::from_second(second).unwrap());
    signing::params(common_name, starts..expires)
}

pub(super) fn key_pair(purpose: &str, number: u64) -> KeyPair {
    signing::key_pair(&format!("{purpose} {number}")).unwrap()
}

/// rcgen's encoder is not optimised in a test build, and this one is.
fn pem(der: &[u8]) -> String {
    let lines: Vec<_> = der.chunks(48).map(|chunk| BASE64_STANDARD.encode(chunk)).collect();
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}
