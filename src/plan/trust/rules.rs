//! Rule 1: what pods wait for before they present a root or drop one. Each `may_` function returns the waits that
//! stand in the way.
//!
//! A store grows at once and shrinks late. A certificate is presented only once all who may see it trust its root.

use std::{rc::Rc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{
    facts::{Facts, Peer},
    left_out,
    roots::{self, Root},
    store::Store,
};
use crate::{
    certs::{Leaf, RootId},
    plan::{
        key::Key,
        observed::{Awaited, Live},
        policy::{Urgency, Verdicts, Wait},
    },
    time::later,
};

/// How long an unused root waits for the others of the same change, so that one restart drops them all.
const LONGEST_WAIT_FOR_COMPANY: Duration = Duration::from_mins(30);

/// What the app must wait for before its pods present any of `roots`.
pub fn may_present(facts: &Facts, roots: &[RootId]) -> Vec<Wait> {
    if facts.is_joining || roots.is_empty() {
        return Vec::new();
    }
    if let Some(served) = roots.iter().find(|root| facts.serves(**root)) {
        return may_present_again(facts, *served);
    }
    let is_current = roots.iter().any(|root| roots::has(&facts.origin.roots, *root));
    // Two apps that have lost their copies could wait for each other, and neither has a certificate to keep.
    let is_lost = facts.has_lost_copy();
    let mut peers = if is_current && !is_lost { facts.sharers.close.clone() } else { Awaited::default() };
    for peer in watching_peers(facts) {
        if !(peer.accepts_all(roots) || (is_lost && peer.pods.cannot_come_back)) {
            peers.add(&peer.key);
        }
    }
    // An app's pods may call each other.
    if facts.mounted.is_some() && !facts.pods.let_in_all(roots) && !left_out::fails_now(left_out::own(facts)) {
        peers.add(&facts.own);
    }

    let mut waits = Vec::new();
    // An unlisted peer trusts what it was last shown, and an app that has shown nothing has no calls to break.
    if facts.held_notes().is_some_and(|held| held.leaf.is_some()) || facts.pods.uncopied_root.is_some() {
        waits.extend(awaited_unlisted_peer(facts).map(|peer| Wait::Unreadable(peer.namespace.clone())));
    }
    if is_current {
        waits.extend(facts.sharers.unreadable.clone().map(Wait::Unreadable));
        if !facts.sharers.progressing.is_empty() {
            waits.push(Wait::Sharers(facts.sharers.progressing.clone()));
        }
    }
    if !peers.is_empty() {
        waits.push(Wait::Peers(peers));
    }
    if is_current {
        if facts.holds_rotation && (facts.is_moving() || facts.origin.interim.is_some()) {
            waits.push(Wait::Held);
        }
        waits.extend(facts.client_waits.iter().cloned());
    }
    waits
}

/// Peers keep a root that the app presents, unless it is passed over. But where all was lost, one may have made its
/// store again without it.
fn may_present_again(facts: &Facts, root: RootId) -> Vec<Wait> {
    if !facts.has_lost_copy() || facts.is_passed_over {
        return Vec::new();
    }
    let mut peers = Awaited::default();
    for peer in watching_peers(facts) {
        if peer.pods.copies.iter().any(|stored| !peer.accepts(stored, root)) {
            peers.add(&peer.key);
        }
    }
    Vec::from_iter((!peers.is_empty()).then_some(Wait::Peers(peers)))
}

/// The peers that are waited for, and whose pods are shown this app's certificate.
fn watching_peers(facts: &Facts) -> impl Iterator<Item = &Peer> {
    let serves_tls = |peer: &&Peer| peer.pods.are_unknown || peer.pods.leaves().next().is_some();
    let callees = facts.callees.iter().flat_map(|callee| &callee.peer).filter(serves_tls);
    let peers = callees.chain(&facts.callers).filter(|peer| peer.exchanges_calls && !peer.is_passed_over);
    // One that refuses the present root has nothing to lose by the next.
    peers.filter(|peer| peer.key != facts.own && !left_out::fails_now(left_out::by_peer(facts, peer)))
}

/// Whether a certificate from the issuer's present roots could be presented now, so that it is worth ordering.
pub fn may_order(facts: &Facts) -> Verdicts {
    let suspension = facts.spec.is_suspended.then_some(Wait::Suspended);
    Verdicts::of(may_present(facts, &facts.next_roots()).into_iter().chain(suspension), &facts.urgencies)
}

/// What must happen before an unused root leaves the store.
pub fn may_retire(facts: &Facts, store: &Store, root: RootId) -> Vec<Wait> {
    if let Some(doubt) = doubt(facts) {
        return vec![doubt];
    }
    let since = |root: RootId| facts.unused_since.get(&root).copied().unwrap_or(facts.now);
    let latest = store.retiring().map(since).max().unwrap_or(facts.now);
    let with_the_others = if store.is_own_change { Timestamp::MAX } else { later(latest, facts.delay) };
    let end = with_the_others.min(later(since(root), facts.delay.max(LONGEST_WAIT_FOR_COMPANY)));
    let waits =
        [facts.holds_rotation.then_some(Wait::RetirementHeld), (facts.now < end).then_some(Wait::RetirementDelay(end))];
    waits.into_iter().flatten().collect()
}

/// What cannot be read, and may need a root that looks unused.
pub fn doubt(facts: &Facts) -> Option<Wait> {
    let unlisted = facts.unlisted_peers().map(|(peer, _)| &peer.namespace).next();
    Some(Wait::Doubt(match facts.sharers.unreadable.as_ref().or(facts.unmanaged.unreadable.as_ref()).or(unlisted) {
        Some(namespace) => format!("the operator can list namespace {namespace}"),
        None if facts.lacks_listed => "the spec and the roots that it lists can be read".to_owned(),
        None if !facts.origin.is_known => "the issuer has a known root that is not in distrustedRoots".to_owned(),
        None => return None,
    }))
}

/// What an app that has lost its store must wait for before it gets another. Its other copies may lack an unlisted
/// peer's root.
pub fn may_replace_store(facts: &Facts) -> Option<Wait> {
    let is_lost = facts.urgencies.contains(&Urgency::Lost);
    if is_lost { awaited_unlisted_peer(facts).cloned().map(Wait::UnlistedPeer) } else { None }
}

fn awaited_unlisted_peer(facts: &Facts) -> Option<&Key> {
    facts.unlisted_peers().find_map(|(peer, is_passed_over)| (!is_passed_over).then_some(peer))
}

/// The certificate that the spec asks for, or the one that the Secret had before.
pub struct Offer<'a> {
    pub name: &'a str,
    pub secret: &'a Rc<Live>,
    /// It is from the component's own Certificate.
    pub is_issued: bool,
}

/// The root above a certificate, if the issuer vouches for it or the app has presented it before.
pub fn known_root(facts: &Facts, leaf: &Leaf) -> Option<Root> {
    let origin = &facts.origin;
    let earlier: Vec<_> = origin.former.iter().chain(&origin.interim).cloned().chain(facts.pods.presented()).collect();
    // A chain may lead to two roots. An app that has lost its copy comes back under the one that it had.
    let served =
        roots::above(leaf, facts.pods.uncopied_root.as_slice()).filter(|it| !roots::has(&origin.roots, it.mark.id));
    served.or_else(|| roots::above(leaf, &origin.roots)).or_else(|| roots::above(leaf, &earlier)).cloned()
}

/// What the app must wait for before its pods get a certificate that they do not have yet.
pub fn may_use(facts: &Facts, offer: &Offer) -> Vec<Wait> {
    let (name, leaf) = (offer.name, offer.secret.leaf());
    let held_back = |why: &str| format!("The certificate in Secret {name} is held back, since {why}");
    let anchor = leaf.and_then(|leaf| leaf.lineage.anchor).map(|root| root.id);
    let is_on_served_root = anchor.is_some_and(|root| facts.serves(root));
    if let Some(flaw) = leaf.and_then(|leaf| leaf.flaw.as_ref()).filter(|_| offer.is_issued) {
        return vec![Wait::Unverifiable(held_back(&format!("it {flaw}")))];
    }
    if !is_on_served_root && anchor.is_some_and(|root| facts.is_distrusted(root)) {
        return vec![Wait::Unverifiable(held_back("the setting distrustedRoots names its root"))];
    }
    let unknown = || Wait::UnknownRoot(held_back("it is not from a known root of its issuer"));
    let Some(root) = leaf.and_then(|leaf| known_root(facts, leaf)).map(|root| root.mark.id) else {
        let lacks_root = anchor.is_some() && leaf.is_some_and(|leaf| !leaf.lineage.is_complete());
        return match (facts.origin.is_vouched_for(), facts.is_member) {
            (false, _) => Vec::from_iter(rootless(facts, leaf).map(|apps| {
                let why = format!(
                    "it comes without its root. Add ca.crt, or have {apps} list the root in spec.trust.configMaps"
                );
                Wait::UnknownRoot(held_back(&why))
            })),
            (true, true) => vec![unknown()],
            (true, false) if is_on_served_root || facts.served_root.is_none() => Vec::new(),
            (true, false) if lacks_root => vec![Wait::Unverifiable(held_back("it comes without its root"))],
            (true, false) => Vec::from_iter(facts.origin.is_known.then(unknown)),
        };
    };
    // A certificate from a root that is on its way out will be reissued, and that root may be leaving stores now.
    // Only an app with no other may start on the one that the Issuer has yet to leave.
    let interim = if facts.served_root.is_none() { facts.origin.interim.as_ref() } else { None };
    let is_issuers = facts.origin.roots.iter().chain(interim).any(|it| it.mark.id == root);
    if !is_issuers && !facts.serves(root) && facts.is_member && (facts.mounted.is_some() || !facts.has_run) {
        return vec![Wait::UnknownRoot(held_back(
            "it is from an earlier root. Run `reissue` if that outlasts the change of CA",
        ))];
    }
    may_present(facts, &[root])
}

/// For a certificate that comes without its root: the peers that can verify the mounted one, and could not verify this.
fn rootless(facts: &Facts, leaf: Option<&Leaf>) -> Option<Awaited> {
    let mounted = facts.mounted.as_ref()?.live.leaf()?;
    let mut awaited = Awaited::default();
    for peer in watching_peers(facts) {
        for stored in &peer.pods.copies {
            let notes = &stored.copy.notes;
            let trusts = |leaf: &Leaf| notes.trusts.iter().any(|root| leaf.lineage.may_lead_to(root));
            let lets_in = |leaf: &Leaf| peer.is_callee && notes.callers_roots().any(|it| leaf.lineage.may_lead_to(it));
            if (trusts(mounted) && !leaf.is_some_and(trusts)) || (lets_in(mounted) && !leaf.is_some_and(lets_in)) {
                awaited.add(&peer.key);
            }
        }
    }
    if !leaf.is_some_and(|leaf| leaf.lineage.shares_root_with(&mounted.lineage)) {
        facts.unlisted_peers().filter(|(_, is_passed_over)| !is_passed_over).for_each(|(peer, _)| awaited.add(peer));
    }
    (!awaited.is_empty()).then_some(awaited)
}
