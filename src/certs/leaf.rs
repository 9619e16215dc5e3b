//! The certificate in a Secret, and the CAs above it.

use std::{net::IpAddr, time::Duration};

use k8s_openapi::jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::{
    Lineage, RootMark, key_pair,
    path::{self, Path},
    pem::{self, Pem},
    restrictions::{Constraints, Flaw},
};
use crate::{api::CertificateSpec, json, time::earlier};

/// How far an issuer's clock may be ahead of ours. More would let pods start on what clients still refuse.
const CLOCK_SKEW: Duration = Duration::from_secs(10);
/// The issuer of the placeholder that cert-manager can store while it waits for the real thing.
const TEMPORARY_ISSUER: &str = "cert-manager.local";

/// A short digest of a certificate or of a public key.
pub type Fingerprint = String;

/// A certificate that came with its key.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    pub fingerprint: Fingerprint,
    pub key: Fingerprint,
    /// False where we cannot tell whether the private key is this certificate's.
    pub is_key_checked: bool,
    pub expires: Timestamp,
    /// The latest start along the path to the root.
    pub chain_starts: Timestamp,
    /// The earliest expiry along that path.
    pub chain_expires: Timestamp,
    /// The earliest expiry among the CAs on it.
    pub cas_expire: Timestamp,
    /// The key of the first certificate in `ca.crt` that is on the path.
    pub anchor: Option<Fingerprint>,
    /// The fingerprint of that certificate, which a renewal changes even if the key stays.
    pub anchor_copy: Option<Fingerprint>,
    /// The key of the first certificate in `ca.crt`, if that is not on the path.
    pub stranger: Option<Fingerprint>,
    /// The part of `ca.crt` that is on the path, as PEM, if there is more in it.
    pub signers_only: Option<Box<str>>,
    /// For a CA, the root that clients of its leaves must trust.
    pub root: Option<Box<Authority>>,
    pub lineage: Lineage,
    pub constraints: Constraints,
    pub flaw: Option<Flaw>,
    /// Strict verifiers refuse such a chain.
    pub has_ca_without_key_usage: bool,
    /// What the extended key usages along the path allow. Without any, that is everything.
    pub may_serve: bool,
    pub may_call: bool,
    names: Vec<Box<str>>,
}

/// One certificate of a trust bundle.
#[derive(Clone, Debug, PartialEq)]
pub struct Authority {
    pub fingerprint: Fingerprint,
    pub key: Fingerprint,
    pub mark: RootMark,
    pub expires: Timestamp,
    pub pem: String,
}

impl Authority {
    /// The certificates in a PEM text. Its defects are reported where it is first read.
    pub fn parse_all(text: &[u8]) -> Vec<Self> {
        Self::all_in(&Pem::read(text))
    }

    pub fn all_in(pem: &Pem) -> Vec<Self> {
        pem.certificates.iter().filter_map(parse).map(|certificate| Self::of(&certificate)).collect()
    }

    /// For people to read, so a long one is cut short.
    pub fn subject(&self) -> Option<String> {
        const LONGEST: usize = 200;
        Some(
            parse(Pem::read(self.pem.as_bytes()).certificates.first()?)?
                .subject()
                .to_string()
                .chars()
                .take(LONGEST)
                .collect(),
        )
    }

    pub(super) fn from_der(der: &[u8]) -> Option<Self> {
        Some(Self::of(&x509_parser::parse_x509_certificate(der).ok()?.1))
    }

    fn of(certificate: &X509Certificate) -> Self {
        let der = certificate.as_raw();
        Self {
            fingerprint: json::digest(der),
            key: key_of(certificate),
            mark: RootMark::of(certificate),
            expires: path::validity(certificate).end,
            pem: pem::encode(der),
        }
    }
}

impl Leaf {
    /// Also returns the certificates of `trusted` that are on its path, as PEM.
    pub(super) fn read(file: &Pem, key: &Pem, trusted: &Pem) -> Result<(Self, String), String> {
        let chain: Vec<_> = file.certificates.iter().filter_map(parse).collect();
        let trusted: Vec<_> = trusted.certificates.iter().filter_map(parse).collect();
        let unreadable = || format!("has a tls.crt that {}", file.why_empty());
        let leaf = chain.first().ok_or_else(unreadable)?;
        let key = key.key().map_err(|why| format!("has a tls.key that {why}"))?;
        let is_pair = key_pair::is_pair(leaf.public_key(), key);
        match is_pair {
            // The key may belong to the block that was lost.
            Some(false) if file.loss().is_some() => return Err(unreadable()),
            Some(false) => return Err("has a tls.key that does not match its tls.crt".to_owned()),
            _ => {}
        }
        if leaf.issuer().iter_common_name().any(|name| name.as_str() == Ok(TEMPORARY_ISSUER)) {
            return Err("holds only cert-manager's temporary certificate".to_owned());
        }

        let others: Vec<_> = chain.iter().skip(1).chain(&trusted).collect();
        let path = Path::find(leaf, &others);
        let anchors: Vec<_> = trusted.iter().filter(|it| path.includes(it)).collect();
        let signers: String = anchors.iter().map(|anchor| pem::encode(anchor.as_raw())).collect();
        let usages =
            || path.certificates().filter_map(|it| Some(it.extended_key_usage().ok()??.value)).filter(|it| !it.any);
        let constraints = Constraints::of(&path);
        let read = Self {
            fingerprint: json::digest(leaf.as_raw()),
            key: key_of(leaf),
            is_key_checked: is_pair.is_some(),
            expires: path::validity(leaf).end,
            chain_starts: path.validity().start,
            chain_expires: path.validity().end,
            cas_expire: path.cas().map(|ca| path::validity(ca).end).min().unwrap_or(Timestamp::MAX),
            anchor: anchors.first().map(|anchor| key_of(anchor)),
            anchor_copy: anchors.first().map(|anchor| json::digest(anchor.as_raw())),
            stranger: trusted.first().filter(|first| !path.includes(first)).map(key_of),
            signers_only: (anchors.len() < trusted.len()).then(|| signers.as_str().into()),
            root: leaf.is_ca().then(|| Box::new(Authority::of(path.root))),
            lineage: Lineage::of(&path, &trusted),
            flaw: Flaw::of(leaf, &path, &constraints),
            constraints,
            has_ca_without_key_usage: path.cas().any(|ca| matches!(ca.key_usage(), Ok(None))),
            may_serve: usages().all(|usage| usage.server_auth),
            may_call: usages().all(|usage| usage.client_auth),
            names: names(leaf),
        };
        Ok((read, signers))
    }

    /// From when pods may be started on it.
    pub fn usable_from(&self) -> Timestamp {
        earlier(self.chain_starts, CLOCK_SKEW)
    }

    /// Whether it has the same names, usages and CAs.
    pub fn is_as_good_as(&self, other: &Self) -> bool {
        (&self.names, self.may_serve, self.may_call) == (&other.names, other.may_serve, other.may_call)
            && self.lineage.has_signers(other.lineage.signers())
    }

    /// The first name that `spec` asks for and this certificate lacks.
    pub fn missing_name<'a>(&self, spec: &'a CertificateSpec) -> Option<&'a String> {
        let asked = spec.dns_names.iter().chain(&spec.ip_addresses).chain(&spec.uris);
        asked.into_iter().find(|name| !self.covers(name))
    }

    pub fn covers(&self, name: &str) -> bool {
        let name = canonical(name);
        self.names.iter().any(|own| own.eq_ignore_ascii_case(&name))
    }

    /// Unlike [`Self::covers`], this lets a wildcard stand for the first label.
    pub fn is_valid_for_host(&self, host: &str) -> bool {
        self.covers(host) || host.split_once('.').is_some_and(|(_, domain)| self.covers(&format!("*.{domain}")))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(AsRef::as_ref)
    }
}

/// An IP address has many spellings.
fn canonical(name: &str) -> String {
    name.parse::<IpAddr>().map_or_else(|_| name.to_owned(), |address| address.to_canonical().to_string())
}

fn parse<'a>(der: &'a CertificateDer) -> Option<X509Certificate<'a>> {
    Some(X509Certificate::from_der(der).ok()?.1)
}

fn key_of(certificate: &X509Certificate) -> Fingerprint {
    json::digest(&certificate.public_key().subject_public_key.data)
}

fn names(certificate: &X509Certificate) -> Vec<Box<str>> {
    let Ok(Some(extension)) = certificate.subject_alternative_name() else {
        return Vec::new();
    };
    let name = |name: &GeneralName| match *name {
        GeneralName::DNSName(text) | GeneralName::URI(text) => Some(text.into()),
        GeneralName::IPAddress(bytes) => {
            let address =
                <[u8; 4]>::try_from(bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
            Some(address.ok()?.to_canonical().to_string().into())
        }
        _ => None,
    };
    extension.value.general_names.iter().filter_map(name).collect()
}
