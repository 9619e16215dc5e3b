//! Writing a member's copy.
//!
//! Two members may decide at the same moment, each unaware of the other. So a member first creates the copy, and mounts
//! it only if the next plan still wants it. Of any two, at least one then sees the other's copy.

use std::collections::BTreeMap;

use k8s_openapi::{ByteString, api::core::v1::Secret, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use serde::Serialize;

use super::{
    contents::Chosen,
    roots::{self, Root},
};
use crate::{
    certs::{self, content_digest, secret_keys, secret_value},
    json,
    plan::{
        draft::{Draft, child::Child, metadata::strings},
        kind::Kind,
        names::{CALLERS_FILES, COPY, IDENTITY_STORE, TRUST_FILES},
        observed::Notes,
        reason::Reason,
        world::{Need, Query, Step},
    },
};

pub const SECRET_LIMIT: usize = 1 << 20;
/// The roots are in a copy in two formats.
const MOST_ROOTS_KIB: usize = 512;

pub type Files = BTreeMap<String, ByteString>;

#[derive(Serialize)]
#[serde(transparent)]
pub struct CopySecret(pub Secret);

impl Child for CopySecret {
    const KIND: Kind = Kind::Copy;

    fn metadata(&mut self) -> &mut ObjectMeta {
        &mut self.0.metadata
    }
}

/// Without `files`, those that it has stay.
pub fn write(draft: &mut Draft, name: &str, notes: &Notes, files: Option<Files>, is_immutable: bool) -> Step {
    let keeps_files = files.is_none();
    let metadata = ObjectMeta {
        labels: Some(strings([(COPY, draft.app.name)])),
        annotations: Some(strings([(Notes::ANNOTATION, &*json::encode(notes))])),
        ..ObjectMeta::default()
    };
    let (type_, immutable) = (Some("Opaque".to_owned()), is_immutable.then_some(true));
    let write =
        draft.write(name, CopySecret(Secret { metadata, type_, immutable, data: files, ..Secret::default() }))?;
    write.is_sensitive = true;
    // The name and the notes stand for the data, so later plans need not read a key in order to compare it.
    write.do_not_enforce("/data");
    write.do_not_enforce("/immutable");
    write.preserved.push("/immutable");
    if keeps_files {
        write.preserve("/data");
    }
    Ok(())
}

pub fn files(
    draft: &mut Draft,
    certificate: Option<&Chosen>,
    trusted: &[Root],
    notes: &Notes,
    has_identity_store: bool,
) -> Step<Files> {
    let mut files = BTreeMap::new();
    if let Some(Chosen { source, secret, .. }) = certificate {
        let object = draft.world.read(&Query::Object(source.clone()))?;
        // The rules have judged what the cache holds, and nothing else may reach a pod.
        if secret.secret().is_none_or(|facts| facts.content != content_digest(&object)) {
            draft.plan.follow_up.awaited.push(source.clone());
            let message = format!("Secret {} has only just changed", source.name);
            return Err(Need::Unavailable(Reason::CertificatePending.because(message)));
        }
        let keys = secret_keys(&object).filter(|key| *key != IDENTITY_STORE || source.kind != Kind::Copy);
        files.extend(keys.filter_map(|key| Some((key.to_owned(), secret_value(&object, key)?))));
    }
    if has_identity_store
        && let Some(store) =
            files.get("tls.crt").zip(files.get("tls.key")).and_then(|(chain, key)| certs::identity_store(chain, key))
    {
        files.insert(IDENTITY_STORE.to_owned(), store);
    }
    let pem = roots::pem(draft.world, trusted)?;
    let is_too_long = pem.len() > MOST_ROOTS_KIB << 10;
    files.extend(in_both_formats(TRUST_FILES, pem, certs::trust_store));
    if notes.callers.is_some() {
        let callers: Vec<_> = trusted.iter().filter(|root| notes.lets_in(root.mark.id)).cloned().collect();
        files.extend(in_both_formats(CALLERS_FILES, roots::pem(draft.world, &callers)?, certs::callers_store));
    }
    if is_too_long || files.values().map(Vec::len).sum::<usize>() > SECRET_LIMIT {
        let message = format!(
            "The roots to trust are over the limit of {MOST_ROOTS_KIB} KiB, in which those for callers count twice; \
             list fewer in spec.trust"
        );
        return Err(Need::Unavailable(Reason::DependencyMissing.because(message)));
    }
    Ok(files.into_iter().map(|(name, bytes)| (name, ByteString(bytes))).collect())
}

fn in_both_formats(
    [(as_pem, _), (as_pkcs12, _)]: [(&str, &str); 2],
    pem: String,
    store: fn(&[u8]) -> Vec<u8>,
) -> [(String, Vec<u8>); 2] {
    [(as_pkcs12.to_owned(), store(pem.as_bytes())), (as_pem.to_owned(), pem.into())]
}
