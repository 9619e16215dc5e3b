//! Certificates on which a handshake fails although the connection is live.

use super::{Membership, Stored, store::Store};
use crate::{
    certs::Leaf,
    plan::{draft::Draft, key::Key, reason::Reason},
};

/// Each side hears of the flaws that it can mend.
pub fn warn(draft: &mut Draft, member: &Membership, store: &Store) {
    let own = draft.component().clone();
    let called = member.callees.iter().filter(|callee| callee.known.is_some() && callee.key != own);
    let called = called.filter_map(|callee| Some((&callee.key, &callee.peer.as_ref()?.copies)));
    let is_called = member.callers.iter().any(|caller| caller.origin.is_some());

    for (key, copies) in called.clone().chain(is_called.then_some((&own, &member.copies))) {
        let host = format!("{}.{}.svc", key.name, key.namespace);
        if leaves(copies).any(|leaf| !leaf.is_valid_for_host(&host)) {
            report(draft, key, &format!("lacks the name {host}, so callers refuse it. Add that name to it"));
        }
    }
    for (key, copies) in called {
        let has_root = |leaf: &Leaf| store.current.iter().any(|root| leaf.lineage.is_completed_by(&root.mark));
        if leaves(copies).any(|leaf| leaf.lineage.root().is_none() && !has_root(leaf)) {
            let flaw = "comes without its root, and this app does not trust that. List it in spec.trust.configMaps";
            report(draft, key, flaw);
        }
    }
}

fn leaves(copies: &[Stored]) -> impl Iterator<Item = &Leaf> {
    copies.iter().filter(|stored| !stored.copy.secret.is_imagined()).filter_map(Stored::leaf)
}

fn report(draft: &mut Draft, member: &Key, flaw: &str) {
    draft.warn(Reason::CertificateUnverifiable, format!("The certificate of {member} {flaw}"));
}
