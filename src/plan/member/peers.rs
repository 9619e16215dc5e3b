//! The components at the other end of a member's connections. Of one that has not agreed, nothing is read.

use std::collections::BTreeMap;

use super::Stored;
use crate::plan::{
    draft::Draft,
    key::Key,
    kind::Kind,
    observed::{self, Address, Member, Notes, Topic},
    origin::Origin,
    world::Step,
};

pub struct Callee {
    pub key: Key,
    /// `None` unless it exists and names this member.
    pub peer: Option<Peer>,
    /// What was noted of it, once the pods have had its address.
    pub known: Option<observed::Callee>,
}

pub struct Peer {
    pub spec: Member,
    pub origin: Origin,
    pub(super) copies: Vec<Stored>,
}

/// A caller that this member admits.
pub struct Caller {
    pub key: Key,
    /// `None` once its spec no longer names this member, although some of its pods may still call.
    pub origin: Option<Origin>,
    pub(super) copies: Vec<Stored>,
}

impl Callee {
    pub fn address(&self) -> Option<&Address> {
        let known = self.known.as_ref().map(|known| &known.address);
        match &self.peer {
            Some(peer) => known.filter(|_| peer.spec.is_frozen).or(Some(&peer.spec.address)),
            None => known,
        }
    }
}

pub fn callees(draft: &Draft, spec: &Member, notes: Option<&Notes>) -> Step<Vec<Callee>> {
    let callee = |key: &Key| {
        Ok(Callee { key: key.clone(), peer: peer(draft, key)?, known: notes.and_then(|it| it.callee(key)).cloned() })
    };
    spec.callees.iter().map(callee).collect()
}

fn peer(draft: &Draft, key: &Key) -> Step<Option<Peer>> {
    let (world, topic) = (draft.world, Topic::member(key));
    if !world.watches(&key.namespace) {
        return Ok(None);
    }
    world.follow(&topic);
    let related = world.related(&topic)?;
    let spec = related.iter().filter(|(_, live)| !live.is_terminating).find_map(|(_, live)| live.member());
    let Some(spec) = spec.filter(|spec| spec.admits(draft.component())).cloned() else {
        return Ok(None);
    };
    let origin = Origin::read(world, &key.namespace, &spec.signing)?;
    Ok(Some(Peer { spec, origin, copies: related.into_iter().filter_map(Stored::new).collect() }))
}

pub fn callers(draft: &Draft, spec: &Member) -> Step<Vec<Caller>> {
    let (world, topic) = (draft.world, Topic::callers(draft.app.namespace, draft.app.name));
    if spec.admitted.is_empty() {
        return Ok(Vec::new());
    }
    world.follow(&topic);
    // A caller that cannot be listed must not be taken for one that has gone.
    for entry in spec.admitted.iter().filter(|entry| world.watches(&entry.namespace)) {
        world.related(&Topic::member(&Key::new(Kind::Component, &entry.namespace, "")))?;
    }
    let mut callers = BTreeMap::new();
    // Components come before copies.
    for (key, live) in world.related(&topic)? {
        let member = live.copy().map_or(&key, |copy| &copy.member).clone();
        if !spec.admits(&member) {
            continue;
        }
        let caller = callers.entry(member.clone()).or_insert(Caller { key: member, origin: None, copies: Vec::new() });
        if let Some(theirs) = live.member() {
            world.follow(&Topic::member(&key));
            caller.origin = Some(Origin::read(world, &key.namespace, &theirs.signing)?);
            caller.copies = Stored::all_of(world, &key)?;
        } else if caller.origin.is_none() {
            caller.copies.extend(Stored::new((key, live)));
        }
    }
    Ok(callers.into_values().collect())
}

impl Peer {
    /// Whether it has pods from before it was a member, which trust nothing that we know of.
    pub fn has_plain_pods(&self, draft: &Draft, key: &Key) -> Step<bool> {
        if !self.copies.is_empty() {
            return Ok(self.copies.iter().any(|it| it.copy.notes.follows_plain_pods));
        }
        let has = |kind| Ok(draft.world.get(&key.sibling(kind, &key.name))?.is_some());
        Ok(has(Kind::Deployment)? || has(Kind::StatefulSet)?)
    }
}
