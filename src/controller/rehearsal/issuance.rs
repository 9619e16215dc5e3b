//! What cert-manager would make of a Certificate. An issuer that is ready is taken to sign at once.

use std::rc::Rc;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    signers,
    snapshot::{Fate, Written},
    world::Stage,
};
use crate::{
    api::CertificateSpec,
    certs::{self, Issuer, KeyStore, Leaf, Lineage, SecretFacts},
    json::{self, Json},
    plan::{Facts, Key, Kind, Live, Provenance, World},
    time::whole_seconds,
};

/// Stands for whatever cert-manager has yet to produce.
pub const PLACEHOLDER: &str = "pending";

pub enum Issuance {
    None,
    First,
    Again { why: String },
}

/// Answers a Certificate that has just been written, in its status and its Secret. `before` is null for a new one.
pub fn answer(stage: &Stage, key: &Key, before: &Value, certificate: &mut Value) -> Issuance {
    let spec = certificate.at("/spec");
    let issuance = if before.is_null() { for_new(stage, key, spec) } else { for_edit(before.at("/spec"), spec) };
    let is_due = !matches!(issuance, Issuance::None);
    if is_due || before.is_null() {
        let is_ready = !is_due || issue(stage, key, spec);
        let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }});
        json::set(certificate, "/status", json!({"conditions": [ready]}));
    } else if key_stores(before) != key_stores(certificate) {
        // The certificate stays, but the Secret gains or loses a file, and the pods restart for that too.
        issue(stage, key, spec);
    }
    issuance
}

fn key_stores(certificate: &Value) -> [bool; KeyStore::ALL.len()] {
    KeyStore::ALL.map(|store| *certificate.at(&format!("/spec/keystores/{}/create", store.field())) == true)
}

fn for_edit(before: &Value, after: &Value) -> Issuance {
    match certs::fields_that_reissue(before, after).join(", ") {
        fields if fields.is_empty() => Issuance::None,
        fields => Issuance::Again { why: format!("its spec changes in {fields}") },
    }
}

/// A Secret outlives its Certificate, and cert-manager keeps one that still fits.
fn for_new(stage: &Stage, key: &Key, spec: &Value) -> Issuance {
    let name = spec.text("/secretName");
    let slot = stage.snapshot.get(&key.sibling(Kind::Secret, name)).unwrap_or_default();
    let Some(secret) = slot.live() else { return Issuance::First };
    let asked = CertificateSpec::deserialize(spec).unwrap_or_default();
    let leaf = secret.secret().and_then(|facts| facts.usable(stage.now).ok());
    let fits = leaf.is_some_and(|leaf| leaf.missing_name(&asked).is_none())
        && slot.object().annotation("cert-manager.io/issuer-name") == Some(spec.text("/issuerRef/name"));
    if fits { Issuance::None } else { Issuance::Again { why: format!("Secret {name} holds another certificate") } }
}

/// Fills the Certificate's Secret, and returns whether its issuer could.
pub fn issue(stage: &Stage, key: &Key, spec: &Value) -> bool {
    if !can_sign(stage, key, &Issuer::of(spec)) {
        return false;
    }
    let (signer, key) =
        (signers::root_of(stage, key, &Issuer::of(spec)), key.sibling(Kind::Secret, spec.text("/secretName")));
    let keeps_its_key = spec.text("/privateKey/rotationPolicy") == "Never";
    let is_ca = *spec.at("/isCA") == true;
    // With the same key it is the same CA, so nothing that it has signed is affected.
    if is_ca && keeps_its_key && stage.get(&key).is_ok_and(|secret| secret.is_some()) {
        return true;
    }
    let names = ["/dnsNames", "/ipAddresses", "/uris", "/uriSANs"].into_iter().flat_map(|list| spec.items(list));
    let mut leaf = Leaf::imagined(names.map(|name| name.text("")), is_ca);
    let own_root = signers::invent(stage, &key.to_string());
    let Some((own_root, root)) = own_root.map(|own| (own.clone(), signer.unwrap_or(own))) else { return false };
    (leaf.anchor, leaf.anchor_copy) = (Some(root.key.clone()), Some(root.fingerprint.clone()));
    (leaf.lineage, leaf.chain_starts) = (Lineage::under(root.mark), whole_seconds(stage.now));
    if is_ca {
        (leaf.key, leaf.root) = (own_root.key, Some(root.clone().into()));
    }
    // A member's copy is known by these, so they differ from one certificate to the next.
    let mark = json::digest(format!("{key} {} {spec}", root.mark.id));
    let mut object = certs::imagined_secret(&format!("{PLACEHOLDER} {mark}"));
    json::set(&mut object, "/data/ca.crt", BASE64_STANDARD.encode(&root.pem).into());
    let facts = SecretFacts { material: Some(mark), ..SecretFacts::imagined(PLACEHOLDER.to_owned(), leaf) };
    stage.snapshot.imagined.borrow_mut().insert(object.text("/data/tls.crt").to_owned(), facts.clone());
    let facts = Facts::Secret(facts.into());
    let live = Rc::new(Live { facts, ..Live::read(Kind::Secret, &object, &Provenance::UNKNOWN) });
    let written = Written { live, object, owned: Value::Null, stamp: String::new() };
    stage.snapshot.set_fate(&key, Fate::Written(written.into()));
    true
}

/// An issuer that cannot be seen from here is taken to work.
fn can_sign(stage: &Stage, certificate: &Key, issuer: &Issuer) -> bool {
    let kind = [Kind::Issuer, Kind::ClusterIssuer].into_iter().find(|kind| kind.info().kind == issuer.kind);
    match kind.map(|kind| stage.get(&certificate.sibling(kind, &issuer.name))) {
        _ if issuer.external_group.is_some() => true,
        Some(Ok(live)) => live.is_some_and(|live| live.issuer().is_some_and(|state| state.is_ready())),
        Some(Err(_)) => true,
        None => false,
    }
}
