//! Which roots a member's pods must trust, and which of those verify its callers.

use super::{
    facts::{Callee, Facts, Peer},
    roots::{self, Root},
};
use crate::{
    certs::{RootId, RootMark},
    plan::observed::{self, Awaited, Group, Signing},
};

#[derive(Clone, Default)]
pub struct Store {
    /// What the app's issuer and its peers' sign under now, and what its ConfigMaps list.
    pub current: Vec<Root>,
    /// Earlier roots, which someone may still present.
    pub outgoing: Vec<Root>,
    pub presenters: Awaited,
    /// Some of those belong to a change of the app's own issuer.
    pub is_own_change: bool,
    /// In the held copy, and of use to nobody.
    pub unused: Vec<Root>,
    /// The current and outgoing roots that a caller may present.
    pub callers: Vec<RootId>,
    /// The current roots that the held copy lets in, and that are needed only for calling out.
    pub unused_by_callers: Vec<RootId>,
    /// The current roots that would be among those, but for other people's Certificates.
    pub kept_for_callers: Vec<Root>,
    /// In one of the app's copies, whose pods it keeps from loading any root.
    pub unloadable: Vec<RootMark>,
}

/// The roots that pods need if they call `callees` and present `own`.
pub fn must_trust(facts: &Facts, callees: &[observed::Callee], own: Option<&Root>) -> Store {
    let mut held: Vec<_> = facts.held.iter().flat_map(|held| held.store()).collect();
    held.retain(|root| facts.can_load(&root.mark));
    let called: Vec<_> = facts.callees.iter().filter(|callee| callees.iter().any(|it| it.is(&callee.key))).collect();
    let mut store = needed(facts, &called, &facts.listed, &held, own);
    store.unused = held.iter().filter(|root| !store.needs(root.mark.id)).cloned().collect();
    store.unused.retain(|root| !facts.crowded_out.contains(&root.mark.id));
    let stored = facts.pods.copies.iter().flat_map(|stored| &stored.copy.notes.trusts);
    store.unloadable = stored.copied().filter(|root| !facts.can_load(root)).collect();
    for roots in [&mut store.current, &mut store.outgoing, &mut store.unused] {
        roots.retain(|root| !facts.is_distrusted(root.mark.id));
    }

    // Callers' roots are what the same rules give an app that calls nobody.
    held.retain(|root| facts.held_notes().is_some_and(|notes| notes.lets_in(root.mark.id)));
    let mut listed = facts.listed_for_callers.clone();
    listed.retain(|root| !facts.crowded_out.contains(&root.mark.id));
    let inbound = needed(facts, &[], &listed, &held, own);
    store.callers = store.roots().filter(|root| inbound.needs(*root)).collect();
    let is_kept =
        |root: &&Root| roots::has(&store.current, root.mark.id) && roots::has(&inbound.outgoing, root.mark.id);
    store.kept_for_callers = facts.unmanaged.roots.iter().filter(is_kept).cloned().collect();
    let let_in = facts.held_notes().into_iter().flat_map(|notes| notes.callers.iter().flatten().copied());
    store.unused_by_callers = let_in.filter(|it| roots::has(&store.current, *it) && !inbound.needs(*it)).collect();
    store
}

/// The current and the outgoing roots. Of those that only a note names, the text must be among `held`.
fn needed(facts: &Facts, called: &[&Callee], listed: &[Root], held: &[Root], own: Option<&Root>) -> Store {
    let in_held = |id: RootId| held.iter().filter(move |root| root.mark.id.fits(id)).cloned();
    // If a CA's renewal cannot be loaded, its earlier certificate still does.
    let loadable = |root: Root| if facts.can_load(&root.mark) { Some(root) } else { in_held(root.mark.id).next() };
    let taken = |peer: &Peer, root: Root| {
        loadable(root).filter(|it| peer.is_callee || !facts.crowded_out.contains(&it.mark.id))
    };
    // An app that serves no TLS never sees a caller's certificate.
    let callers = if facts.spec.signing == Signing::Nobody { &[][..] } else { &facts.callers };
    let peers: Vec<_> = called.iter().flat_map(|callee| &callee.peer).chain(callers).collect();

    let mut store = Store { current: facts.origin.roots.clone(), ..Store::default() };
    for peer in &peers {
        // A peer whose issuer is broken is going nowhere, so the roots that it presents are its current ones.
        let is_broken = peer.spec.is_some() && !peer.origin.is_known;
        let brought = if is_broken { peer.pods.presented().collect() } else { peer.origin.roots.clone() };
        roots::add(&mut store.current, brought.into_iter().filter_map(|root| taken(peer, root)));
    }
    let silent = called.iter().filter(|callee| callee.peer.as_ref().is_none_or(|peer| !peer.origin.is_known));
    roots::add(
        &mut store.current,
        silent.flat_map(|it| &it.known).flat_map(|it| &it.roots).flat_map(|id| in_held(*id)),
    );
    store.current.extend(listed.iter().cloned());

    let origin = &facts.origin;
    store.is_own_change |= store.add_outgoing(origin.former.iter().chain(&origin.interim).chain(own).cloned());
    store.is_own_change |= store.add_outgoing(facts.sharers.roots.iter().chain(&facts.unmanaged.roots).cloned());
    store.is_own_change |= store.add_outgoing(held.iter().filter(|it| facts.in_bundle.contains(&it.mark.id)).cloned());
    if store.add_outgoing(facts.pods.presented()) {
        store.presenters.add(&facts.own);
    }
    for (root, by) in &facts.sharers.presented {
        // A root that has gained a key identifier fits its former self.
        let is_current = store.current.iter().any(|it| it.mark.id.fits(*root)) && !roots::has(&origin.former, *root);
        if !is_current && store.add_outgoing(in_held(*root)) {
            store.presenters.add_holders(Some(by));
            store.is_own_change = true;
        }
    }
    for peer in peers.iter().filter(|peer| !peer.is_passed_over) {
        let noted = peer.pods.noted_roots.iter().flat_map(|id| in_held(*id));
        let brought = peer.pods.presented().chain(noted).chain(peer.origin.interim.clone());
        if store.add_outgoing(brought.filter_map(|root| taken(peer, root))) {
            store.presenters.add(&peer.key);
            let is_shared = |it: &Group| matches!(it, Group::Cluster(_)) && origin.groups.contains(it);
            store.is_own_change |= peer.origin.groups.iter().any(is_shared);
        }
    }

    // A root may have been renewed. Where its issuer still lists it, that certificate does for all.
    let former = peers.iter().map(|peer| &peer.origin).chain([origin]).flat_map(|origin| &origin.former);
    for root in &mut store.outgoing {
        *root = former.clone().find(|it| it.mark.id == root.mark.id).unwrap_or(root).clone();
    }
    for roots in [&mut store.current, &mut store.outgoing] {
        *roots = roots.drain(..).filter_map(loadable).collect();
    }
    store
}

impl Store {
    /// Those that someone may present.
    pub fn roots(&self) -> impl Iterator<Item = RootId> {
        self.current.iter().chain(&self.outgoing).map(|root| root.mark.id)
    }

    /// Those that wait to leave it, or to leave the callers' part.
    pub fn retiring(&self) -> impl Iterator<Item = RootId> {
        self.unused.iter().map(|root| root.mark.id).chain(self.unused_by_callers.iter().copied())
    }

    fn needs(&self, root: RootId) -> bool {
        self.roots().any(|it| it == root)
    }

    /// Returns whether any of them is not a current root.
    fn add_outgoing(&mut self, roots: impl Iterator<Item = Root>) -> bool {
        let earlier: Vec<_> = roots.filter(|root| !roots::has(&self.current, root.mark.id)).collect();
        let has_any = !earlier.is_empty();
        self.outgoing.extend(earlier);
        has_any
    }
}
