//! Whose roots a Java server has room for.
//!
//! It names each root for its callers when it asks for a certificate, and a Java caller gives up on a message of more
//! than 32 KiB. So a root that has a place keeps it, newcomers stop well short of the limit, and the rest is for changes
//! of CA. A copy shows how full it is, so a caller can tell why it is left out.

use std::collections::BTreeSet;

use super::{facts::Facts, roots::Root};
use crate::{
    certs::{Loader, RootId, RootMark},
    plan::observed::{Member, Notes, Signing},
};

/// The rest of that message takes up to 100 bytes.
const LIMIT: usize = (32 << 10) - 128;
/// For a caller that gets in already. What is left is for the server's own next root.
const FOR_CHANGES: usize = 30 << 10;
pub const FOR_NEWCOMERS: usize = 24 << 10;
/// What one caller may add at a time, so that it cannot take the others' room.
pub const SHARE: usize = 4 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Shortage {
    LongNames,
    Full,
}

/// The roots that a server names.
#[derive(Default)]
pub struct Room {
    marks: BTreeSet<RootMark>,
    ids: BTreeSet<RootId>,
    pub size: usize,
}

/// Whether it runs on a JVM, and serves TLS.
pub fn is_limited(server: &Member) -> bool {
    server.loader() == Loader::Java && server.signing != Signing::Nobody
}

/// A bare JVM has one store for both directions.
fn names_every_root(server: &Member) -> bool {
    server.runtime.is_some_and(|runtime| runtime.has_one_store)
}

/// The roots of callers, and those listed for callers, that find no place.
pub fn crowded_out(facts: &Facts) -> BTreeSet<RootId> {
    if !is_limited(&facts.spec) {
        return BTreeSet::new();
    }
    let marks = |roots: &[Root]| roots.iter().map(|root| root.mark).collect::<Vec<_>>();
    let mut room = Room::default();
    room.add(&places(facts));
    room.add(&facts.pods.roots_with(&facts.origin));
    for former in [&facts.origin.former, &facts.sharers.roots, &facts.unmanaged.roots] {
        room.add(&marks(former));
    }
    if names_every_root(&facts.spec) {
        room.add(&marks(&facts.listed));
        facts.callees.iter().flat_map(|it| &it.peer).for_each(|it| room.add(&it.pods.roots_with(&it.origin)));
    }

    let lists: Vec<_> =
        facts.listed_for_callers.chunk_by(|one, next| one.holder() == next.holder()).map(marks).collect();
    for list in &lists {
        // The owner's word goes first. Only a long list counts as a newcomer.
        let extra = room.extra(list);
        if room.size + extra <= if extra <= SHARE { FOR_CHANGES } else { FOR_NEWCOMERS } {
            room.add(list);
        }
    }
    let callers: Vec<_> = facts.callers.iter().map(|caller| caller.pods.roots_with(&caller.origin)).collect();
    for roots in &callers {
        if room.shortage(roots).is_none() {
            room.add(roots);
        }
    }
    lists.iter().chain(&callers).flatten().filter(|root| room.lacks(root)).map(|root| root.id).collect()
}

/// The roots that keep their place. In a store that is past the limit, they may be why no Java caller gets in.
fn places(facts: &Facts) -> Vec<RootMark> {
    let Some(stored) = facts.held.as_ref().or(facts.pods.copies.last()) else { return Vec::new() };
    let held = Room::of(&facts.spec, &stored.copy.notes);
    let is_kept =
        |root: &RootMark| !held.is_past_limit() || (!facts.spec.is_mutual && root.size_in_handshake() <= SHARE);
    held.marks.iter().copied().filter(is_kept).collect()
}

impl Room {
    pub fn of(server: &Member, copy: &Notes) -> Self {
        let mut room = Self::default();
        room.add(copy.trusts.iter().filter(|root| names_every_root(server) || copy.lets_in(root.id)));
        room
    }

    /// Why a caller with these roots cannot have them all in it.
    pub fn shortage(&self, roots: &[RootMark]) -> Option<Shortage> {
        let has_place = roots.iter().any(|root| self.ids.contains(&root.id));
        match self.extra(roots) {
            0 => None,
            extra if extra > SHARE => Some(Shortage::LongNames),
            // Whatever lets it in today does not mind the limit.
            _ if has_place && self.is_past_limit() => None,
            extra => {
                (self.size + extra > if has_place { FOR_CHANGES } else { FOR_NEWCOMERS }).then_some(Shortage::Full)
            }
        }
    }

    pub fn is_past_limit(&self) -> bool {
        self.size > LIMIT
    }

    /// A root that Java cannot load asks for no place.
    pub fn lacks(&self, root: &RootMark) -> bool {
        root.obstacle(Loader::Java).is_none() && !self.ids.contains(&root.id)
    }

    fn extra(&self, roots: &[RootMark]) -> usize {
        let new: BTreeSet<_> = roots.iter().filter(|root| self.lacks(root)).collect();
        new.into_iter().map(RootMark::size_in_handshake).sum()
    }

    fn add<'a>(&mut self, roots: impl IntoIterator<Item = &'a RootMark>) {
        for root in roots.into_iter().filter(|root| root.obstacle(Loader::Java).is_none()) {
            if self.marks.insert(*root) {
                self.ids.insert(root.id);
                self.size += root.size_in_handshake();
            }
        }
    }
}
