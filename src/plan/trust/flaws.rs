//! Certificates on which a handshake fails although both sides trust each other's root.

use std::{collections::BTreeSet, iter};

use super::{
    facts::{Facts, Peer, Pods},
    store::Store,
};
use crate::{
    api::CertificateSpec,
    certs::{Leaf, RootMark},
    plan::key::Key,
};

/// Why any caller would refuse an app's pods.
pub fn as_server(app: &Key, pods: &Pods) -> Vec<String> {
    let (host, mut flaws) = (host_of(app), BTreeSet::new());
    for leaf in pods.leaves() {
        flaws.extend(of_name_and_usage(app, leaf.is_valid_for_host(&host), leaf.may_serve));
        flaws.extend(leaf.flaw.iter().map(|flaw| describe(app, &flaw.to_string())));
    }
    flaws.into_iter().collect()
}

/// The same, as far as a spec shows it before anything is issued.
pub fn foreseen(app: &Key, asked: &CertificateSpec) -> Vec<String> {
    let has = |usage| asked.usages.iter().any(|it| it == usage);
    // Rarer extended usages show only once the certificate exists.
    let may_serve = !has("client auth") || has("server auth") || has("any");
    of_name_and_usage(app, true, may_serve).collect()
}

fn of_name_and_usage(app: &Key, has_host: bool, may_serve: bool) -> impl Iterator<Item = String> {
    let flaws = [
        (!has_host).then(|| format!("lacks the name {}, so callers refuse it. Add that name to it", host_of(app))),
        (!may_serve).then(|| "does not allow server authentication, so callers refuse it. Add that usage to it".into()),
    ];
    flaws.into_iter().flatten().map(move |flaw| describe(app, &flaw))
}

fn host_of(app: &Key) -> String {
    format!("{}.{}.svc", app.name, app.namespace)
}

/// Why a caller with this store would refuse its callee.
pub fn of_callee(callee: &Peer, store: &Store) -> Vec<String> {
    let mut flaws = as_server(&callee.key, &callee.pods);
    let has_root = |leaf: &Leaf| store.current.iter().any(|root| leaf.lineage.is_completed_by(&root.mark));
    if callee.pods.leaves().any(|leaf| leaf.lineage.root().is_none() && !has_root(leaf)) {
        let flaw = "comes without its root, and this app does not trust that. List it in spec.trust.configMaps";
        flaws.push(describe(&callee.key, flaw));
    }
    let stored: Vec<_> = store.current.iter().chain(&store.outgoing).map(|root| root.mark).collect();
    flaws.extend(callee.pods.presented().find_map(|root| clash(iter::once(root.mark), &stored)));
    flaws
}

/// A warning if one of `roots` cannot be told apart from another in the same store.
pub fn clash(mut roots: impl Iterator<Item = RootMark>, store: &[RootMark]) -> Option<String> {
    let (one, other) = roots.find_map(|one| Some((one, store.iter().find(|other| one.clashes_with(other))?)))?;
    let [first, second] = [one.id.min(other.id), one.id.max(other.id)];
    Some(format!(
        "The roots {first} and {second} have the same name, and one has no key identifier, so OpenSSL tries only one \
         of them. Give the newer CA another name"
    ))
}

/// This is no warning, since only the callee's app knows whether it asks for a certificate.
pub fn as_client(facts: &Facts, callee: &Peer) -> Option<String> {
    callee.pods.leaves().next()?;
    let is_verified = |leaf: &Leaf| {
        let mut stores = callee.pods.copies.iter().map(|stored| stored.copy.notes.callers_roots());
        leaf.lineage.root().is_some() || stores.all(|mut store| store.any(|root| leaf.lineage.is_completed_by(root)))
    };
    let flaw = facts.pods.leaves().find_map(|leaf| match (leaf.may_call, is_verified(leaf)) {
        (false, _) => Some("does not allow client authentication"),
        (_, false) => {
            Some("comes without its root, which the callee does not list in spec.trust.configMaps with `callers: true`")
        }
        _ => None,
    })?;
    Some(format!("Mutual TLS would fail, since this app's certificate {flaw}"))
}

pub fn describe(app: &Key, flaw: &str) -> String {
    format!("The certificate of {app} {flaw}")
}
