//! Roots that a store will not get, however long anyone waits: its runtime cannot load them, or has no room for them.
//!
//! Both ends of a connection work this out from the same specs and copies, so they say the same.

use super::{
    facts::{Facts, Peer, Pods},
    listed,
    origin::Origin,
    room::{self, FOR_NEWCOMERS, Room, SHARE, Shortage},
};
use crate::{
    certs::{Loader, RootMark},
    plan::{
        draft::Draft,
        key::Key,
        observed::{Member, Signing},
        reason::Reason,
    },
};

pub struct Refusal {
    pub message: String,
    /// Otherwise the app has a root that is accepted, and keeps to that until its certificate is about to expire.
    pub fails_now: bool,
}

/// One end of a connection.
#[derive(Clone, Copy)]
struct End<'a> {
    key: &'a Key,
    spec: Option<&'a Member>,
    origin: &'a Origin,
    pods: &'a Pods,
}

impl<'a> End<'a> {
    fn own(facts: &'a Facts) -> Self {
        Self { key: &facts.own, spec: Some(&facts.spec), origin: &facts.origin, pods: &facts.pods }
    }

    fn of(peer: &'a Peer) -> Self {
        Self { key: &peer.key, spec: peer.spec.as_ref(), origin: &peer.origin, pods: &peer.pods }
    }

    /// Why this end's store lacks a root of the other's.
    fn refuses(self, other: Self, is_callee: bool) -> Option<Refusal> {
        // An app that serves no TLS never sees a caller's certificate.
        let spec = self.spec.filter(|spec| !is_callee || spec.signing != Signing::Nobody)?;
        let (roots, loader) = (other.pods.roots_with(other.origin), spec.loader());
        let copies = || self.pods.copies.iter().map(|stored| &stored.copy.notes);
        let obstacle = |root: &RootMark| {
            let is_stand_in = |held: &RootMark| held.id == root.id && held.obstacle(loader).is_none();
            root.obstacle(loader).filter(|_| !copies().any(|copy| copy.trusts.iter().any(is_stand_in)))
        };
        let lacks_place = |root: &RootMark| root.obstacle(loader).is_none() && !copies().any(|it| it.lets_in(root.id));
        let shortage = if is_callee && room::is_limited(spec) && roots.iter().any(lacks_place) {
            let in_each: Option<Vec<_>> = copies().map(|copy| Room::of(spec, copy).shortage(&roots)).collect();
            in_each.and_then(|mut shortages| shortages.pop())
        } else {
            None
        };
        let why = |root: &RootMark| match obstacle(root) {
            Some(obstacle) => Some(format!("it {obstacle}. {}", obstacle.remedy())),
            None => shortage.filter(|_| lacks_place(root)).map(explain),
        };

        let (root, reason) = roots.iter().find_map(|root| Some((root.id, why(root)?)))?;
        let presented: Vec<_> = other.pods.presented().map(|root| root.mark).collect();
        let fails_now = if presented.is_empty() { &roots } else { &presented }.iter().all(|root| why(root).is_some());
        let (holder, presenter) = (self.key, other.key);
        let effect = match (fails_now, is_callee) {
            (false, _) => format!("Calls go on, but {presenter} cannot move to another root"),
            (true, true) => "Mutual TLS fails".to_owned(),
            (true, false) => "Calls fail".to_owned(),
        };
        let message = format!("{effect}: the store of {holder} lacks the root {root} of {presenter}, because {reason}");
        Some(Refusal { message, fails_now })
    }
}

fn explain(shortage: Shortage) -> String {
    match shortage {
        Shortage::LongNames => format!(
            "a Java server has room for only {} KiB of names from one caller. Give the CA a shorter subject",
            SHARE >> 10
        ),
        Shortage::Full => format!(
            "the {} KiB that a Java server has for its roots' names are taken. Have callers share an issuer",
            FOR_NEWCOMERS >> 10
        ),
    }
}

/// Why a peer does not take this app's root.
pub fn by_peer(facts: &Facts, peer: &Peer) -> Option<Refusal> {
    End::of(peer).refuses(End::own(facts), peer.is_callee)
}

/// Why the app does not take its own.
pub fn own(facts: &Facts) -> Option<Refusal> {
    End::own(facts).refuses(End::own(facts), false)
}

/// In either direction.
pub fn between(facts: &Facts, peer: &Peer) -> impl Iterator<Item = Refusal> + use<> {
    End::own(facts).refuses(End::of(peer), !peer.is_callee).into_iter().chain(by_peer(facts, peer))
}

pub fn fails_now(refusal: Option<Refusal>) -> bool {
    refusal.is_some_and(|refusal| refusal.fails_now)
}

/// Says what the state of a connection does not.
pub fn report(draft: &mut Draft, facts: &Facts) {
    let callees = facts.callees.iter().filter(|callee| callee.is_named).flat_map(|callee| &callee.peer);
    let ahead = callees.flat_map(|callee| between(facts, callee)).find(|refusal| !refusal.fails_now);
    // Callers may be many, so the first in each direction stands for the rest.
    let at_callers = || facts.staying_callers();
    let by_caller = at_callers().find_map(|caller| by_peer(facts, caller));
    let of_caller = at_callers().find_map(|caller| End::own(facts).refuses(End::of(caller), true));
    for refusal in [own(facts), ahead, by_caller, of_caller].into_iter().flatten() {
        draft.warn(Reason::CertificateUnverifiable, refusal.message);
    }

    let crowded = facts.listed_for_callers.iter().find(|root| facts.crowded_out.contains(&root.mark.id));
    if let Some(list) = crowded.and_then(|root| root.holder()) {
        let message = format!(
            "{} {}, named by {}, has roots that let no caller in, because a Java server has \
             only {} KiB for its roots' names. List fewer with `callers: true`",
            list.kind,
            list.name,
            listed::field_of(list.kind),
            FOR_NEWCOMERS >> 10
        );
        draft.warn(Reason::DependencyMissing, message);
    }
    let Some(held) = facts.held_notes() else { return };
    let is_called = facts.spec.is_mutual || !facts.spec.admitted.is_empty();
    if is_called && room::is_limited(&facts.spec) && Room::of(&facts.spec, held).is_past_limit() {
        let message = "The names of this app's roots take more than 32 KiB, so Java callers give up if it asks for a \
                       certificate. List fewer roots, or have its callers share an issuer";
        draft.warn(Reason::CertificateUnverifiable, message);
    }
    let for_java = held.trusts.iter().find_map(|root| Some((root.id, root.obstacle(Loader::Java)?)));
    if let Some((root, obstacle)) = for_java.filter(|_| facts.spec.runtime.is_none()) {
        draft.plan.remarks.push(format!("The root {root} {obstacle}. If the app runs on Java, set spec.trust.runtime"));
    }
}
