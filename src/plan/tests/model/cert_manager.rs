//! cert-manager. Only the CAs are real certificates: a leaf is a description, which makes issuing free.

use std::{sync::LazyLock, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::Timestamp;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Cluster, NAMESPACE, key};
use crate::{
    certs::{Authority, Leaf, Lineage, RootId, SecretFacts, content_digest, secret_value},
    json::{self, Json},
    plan::{Key, Kind},
    time::later,
};

const LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ca {
    Generated,
    Custom,
    Other,
    /// The generated CA of any other namespace.
    Elsewhere,
    /// A self-signed certificate.
    Itself(u8),
}

static AUTHORITIES: LazyLock<[Authority; 16]> = LazyLock::new(|| {
    [(); 16]
        .map(|()| Authority::parse_all(rcgen::generate_simple_self_signed([]).unwrap().cert.pem().as_bytes()).remove(0))
});

impl Ca {
    fn all() -> impl Iterator<Item = Self> {
        [Self::Generated, Self::Custom, Self::Other, Self::Elsewhere].into_iter().chain((0..12).map(Self::Itself))
    }

    fn authority(self) -> &'static Authority {
        &AUTHORITIES[Self::all().position(|ca| ca == self).unwrap()]
    }

    pub fn pem(self) -> &'static str {
        &self.authority().pem
    }

    pub fn id(self) -> RootId {
        self.authority().mark.id
    }

    pub fn all_in(pem: &str) -> Vec<Self> {
        Self::all().filter(|ca| pem.contains(ca.pem())).collect()
    }

    pub fn with_key(key: &str) -> Self {
        Self::all().find(|ca| ca.authority().key == key).unwrap()
    }
}

/// The content of a TLS Secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Issued {
    pub serial: u64,
    pub signer: Ca,
    pub is_ca: bool,
    pub has_ca_crt: bool,
    pub names: Vec<String>,
    pub may_serve: bool,
    pub may_call: bool,
    /// In seconds since the epoch.
    pub written_at: i64,
    pub starts: i64,
    pub expires: i64,
    pub signer_expires: i64,
    /// A CA that stands first in `ca.crt`, and has not signed.
    pub stranger: Option<Ca>,
    /// The password of `keystore.jks`, if there is one.
    pub store_password: Option<String>,
    pub salt: u64,
    /// The name in its Certificate's `issuerRef`.
    pub issuer: String,
}

impl Issued {
    pub fn read(secret: &Value) -> Option<Self> {
        match secret.get("issued") {
            Some(issued) => Self::deserialize(issued).ok(),
            // A copy has only the files.
            None => serde_json::from_slice(&secret_value(secret, "tls.key")?).ok(),
        }
    }

    pub(super) fn facts(&self) -> SecretFacts {
        let (authority, time) = (self.signer.authority(), |second| Timestamp::from_second(second).unwrap());
        let mut leaf = Leaf::imagined(self.names.iter().map(String::as_str), false);
        (leaf.may_serve, leaf.may_call) = (self.may_serve, self.may_call);
        leaf.fingerprint = self.serial.to_string();
        (leaf.expires, leaf.chain_expires) = (time(self.expires), time(self.expires.min(self.signer_expires)));
        leaf.anchor = self.has_ca_crt.then(|| authority.key.clone());
        leaf.anchor_copy = self.has_ca_crt.then(|| authority.fingerprint.clone());
        (leaf.chain_starts, leaf.stranger) = (time(self.starts), self.stranger.map(|ca| ca.authority().key.clone()));
        leaf.signers_only = self.stranger.map(|_| if self.has_ca_crt { authority.pem.as_str() } else { "" }.into());
        leaf.signer.clone_from(&leaf.anchor);
        leaf.lineage = Lineage::under(authority.mark);
        leaf.lineage.anchor.take_if(|_| !self.has_ca_crt);
        if self.is_ca {
            (leaf.key, leaf.root) = (authority.key.clone(), Some(authority.clone().into()));
        }
        let content = content_digest(&self.secret());
        let material = content_digest(&Self { stranger: None, salt: 0, store_password: None, ..self.clone() }.secret());
        let (material, has_key_stores) = (Some(material).filter(|it| *it != content), self.store_password.is_some());
        let written_at = Some(time(self.written_at));
        SecretFacts { material, has_key_stores, written_at, ..SecretFacts::imagined(content, leaf) }
    }

    fn secret(&self) -> Value {
        let roots: String = self.stranger.iter().chain([&self.signer]).map(|ca| ca.authority().pem.as_str()).collect();
        let key = json::encode(&Self { stranger: None, salt: 0, store_password: None, ..self.clone() });
        let mut data = json!({"ca.crt": BASE64_STANDARD.encode(roots), "tls.key": BASE64_STANDARD.encode(key)});
        if let Some(password) = &self.store_password {
            data["keystore.jks"] = BASE64_STANDARD.encode(empty_jks(password, self.salt)).into();
        }
        json!({"data": data, "issued": self})
    }
}

fn empty_jks(password: &str, salt: u64) -> Vec<u8> {
    let content = [&b"\xfe\xed\xfe\xed"[..], &salt.to_be_bytes()].concat();
    let password: Vec<_> = password.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let checksum = digest(&SHA1_FOR_LEGACY_USE_ONLY, &[&password[..], b"Mighty Aphrodite", &content].concat());
    [&content, checksum.as_ref()].concat()
}

impl Cluster {
    pub fn issued(&self, secret: &str) -> Option<Issued> {
        Issued::read(self.json(&key(Kind::Secret, secret)))
    }

    /// A new leaf for no name, which outlasts every test.
    pub fn leaf_from(&self, signer: Ca) -> Issued {
        let expires = later(self.now, LIFETIME).as_second();
        let (serial, signer_expires) = (self.last_version, later(self.now, LIFETIME * 4).as_second());
        Issued {
            serial,
            signer,
            is_ca: false,
            has_ca_crt: true,
            names: Vec::new(),
            may_serve: true,
            may_call: true,
            written_at: self.now.as_second(),
            starts: self.now.as_second() - self.backdating,
            expires,
            signer_expires,
            stranger: None,
            store_password: None,
            salt: 0,
            issuer: String::new(),
        }
    }

    pub fn put_secret(&mut self, name: &str, issued: Issued) {
        self.put(&key(Kind::Secret, name), issued.secret());
    }

    pub fn change_secret(&mut self, name: &str, change: impl FnOnce(&mut Issued)) {
        let mut issued = self.issued(name).unwrap();
        change(&mut issued);
        self.put_secret(name, issued);
    }

    pub fn put_ca(&mut self, name: &str, ca: Ca) {
        self.put_ca_at(&key(Kind::Secret, name), ca);
    }

    pub fn put_ca_at(&mut self, secret: &Key, ca: Ca) {
        let leaf = self.leaf_from(ca);
        self.put(secret, Issued { is_ca: true, expires: leaf.signer_expires, ..leaf }.secret());
    }

    /// Creates the ClusterIssuer `company`, or replaces the CA behind it.
    pub fn put_company_ca(&mut self, ca: Ca) {
        self.put_ca_at(&Key::new(Kind::Secret, "", "company"), ca);
        self.put(&Key::new(Kind::ClusterIssuer, "", "company"), json!({"spec": {"ca": {"secretName": "company"}}}));
    }

    /// An app's Secret, whatever its Certificate says.
    pub fn forge(&mut self, secret: &Key, signer: Ca) {
        let before = Issued::read(self.json(secret)).unwrap();
        self.put(secret, Issued { names: before.names, issuer: before.issuer, ..self.leaf_from(signer) }.secret());
    }

    /// As a renewal or a manual trigger does.
    pub fn start_issuance(&mut self, certificate: &Key) {
        let is_ready = self.json(certificate).condition("Ready").is_some_and(|ready| ready.text("/status") == "True");
        self.report(certificate, is_ready, true);
    }

    /// Takes each Certificate one step, and returns whether any moved.
    pub fn run_cert_manager(&mut self) -> bool {
        self.keys(&[Kind::Certificate]).iter().fold(false, |moved, key| self.step_certificate(key) | moved)
    }

    pub fn step_certificate(&mut self, key: &Key) -> bool {
        let certificate = self.json(key);
        let spec = certificate.at("/spec").clone();
        let (secret, name) = (key.sibling(Kind::Secret, spec.text("/secretName")), spec.text("/issuerRef/name"));
        let names: Vec<_> = spec.items("/dnsNames").iter().map(|name| name.text("").to_owned()).collect();
        if certificate.condition("Issuing").is_none() {
            let fits = |it: Issued| it.names == names && (it.issuer.is_empty() || it.issuer == name);
            let is_current = Issued::read(self.json(&secret)).is_some_and(fits);
            return self.report(key, is_current, !is_current);
        }
        let kind = if spec.text("/issuerRef/kind") == "ClusterIssuer" { Kind::ClusterIssuer } else { Kind::Issuer };
        let (issuer_key, store_password) = (key.sibling(kind, name), self.password_of(spec.at("/keystores/jks")));
        let issuer = self.json(&issuer_key);
        let issued =
            match Issued::read(self.json(&issuer_key.sibling(Kind::Secret, issuer.text("/spec/ca/secretName")))) {
                Some(ca) => Issued { store_password, signer_expires: ca.expires, ..self.leaf_from(ca.signer) },
                None if *spec.at("/isCA") == true && issuer.is_object() => {
                    self.put_ca_at(&secret, if *key.namespace == *NAMESPACE { Ca::Generated } else { Ca::Elsewhere });
                    return self.report(key, true, false);
                }
                None if issuer.at("/spec/selfSigned").is_object() => {
                    self.self_signed += 1;
                    self.leaf_from(Ca::Itself(self.self_signed))
                }
                None if kind == Kind::ClusterIssuer => self.leaf_from(Ca::Other),
                None => return false,
            };
        self.put(&secret, Issued { names, issuer: name.to_owned(), ..issued }.secret());
        self.report(key, true, false)
    }

    fn password_of(&self, store: &Value) -> Option<String> {
        let secret = self.json(&key(Kind::Secret, store.text("/passwordSecretRef/name")));
        let referred =
            secret_value(secret, store.text("/passwordSecretRef/key")).map(|it| String::from_utf8(it).unwrap());
        referred.or(store.at("/password").as_str().map(str::to_owned))
    }

    fn report(&mut self, key: &Key, is_ready: bool, is_issuing: bool) -> bool {
        let generation = self.json(key).at("/metadata/generation");
        let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "observedGeneration": generation});
        let issuing = is_issuing.then(|| json!({"type": "Issuing", "status": "True"}));
        let conditions: Value = [ready].into_iter().chain(issuing).collect();
        self.set_status(key, json!({"conditions": conditions}))
    }
}
