//! Whether two pods would accept each other's certificates. rustls judges, from the files that each pod mounted.

use std::{error::Error, sync::Arc};

use rustls::{
    RootCertStore,
    client::{WebPkiServerVerifier, danger::ServerCertVerifier},
    crypto::ring,
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::WebPkiClientVerifier,
};

use crate::support::kubelet::Pod;

/// Each caller and callee that were ready at the same time.
pub fn possible<'a>(callers: &'a [Pod], callees: &'a [Pod]) -> Vec<(&'a Pod, &'a Pod)> {
    let outlived_start_of = |pod: &Pod, other: &Pod| pod.ended_at.is_none() || pod.ended_at > other.ready_at;
    let pairs = callers.iter().flat_map(|caller| callees.iter().map(move |callee| (caller, callee)));
    pairs.filter(|(caller, callee)| outlived_start_of(caller, callee) && outlived_start_of(callee, caller)).collect()
}

/// Checks both certificates, as mutual TLS does.
pub fn verify(caller: &Pod, callee: &Pod) -> Result<(), Box<dyn Error>> {
    #[expect(deprecated, reason = "ring is the one provider that is built")]
    let provider = Arc::new(ring::default_provider());
    let host = ServerName::try_from(format!("{}.{}.svc", callee.app, callee.namespace))?;
    let (served, presented) = (certificates(callee.chain()), certificates(caller.chain()));
    let client = WebPkiServerVerifier::builder_with_provider(store(caller.roots()), provider.clone()).build()?;
    client.verify_server_cert(&served[0], &served[1..], &host, &[], UnixTime::now())?;

    let callers = &callee.files.as_ref().ok_or("the callee has not started")?.callers;
    let server = WebPkiClientVerifier::builder_with_provider(store(&callers.pem), provider).build()?;
    server.verify_client_cert(&presented[0], &presented[1..], UnixTime::now())?;
    Ok(())
}

fn certificates(pem: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>().expect("certificates as PEM")
}

fn store(pem: &str) -> Arc<RootCertStore> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates(pem));
    store.into()
}
