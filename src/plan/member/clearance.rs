//! Whether a member may start to present a root.

use std::{collections::BTreeSet, fmt};

use k8s_openapi::jiff::Timestamp;

use super::{Membership, Stored, rotation};
use crate::{
    certs::RootId,
    plan::{draft::Draft, key::Key, observed::Holders, world::Step},
    time::later,
};

const MOST_NAMED: usize = 5;

/// Why it may not.
pub enum Obstacle {
    Followers(Awaited),
    /// Clients that we do not run need time to see the root.
    Delay(Timestamp),
    Administrator,
}

/// The members that something waits for.
#[derive(Clone, Default)]
pub struct Awaited {
    named: BTreeSet<Key>,
    are_more: bool,
}

/// `None` if it may present any of `roots`.
pub fn check(draft: &mut Draft, member: &Membership, roots: &[RootId]) -> Step<Option<Obstacle>> {
    // Pods that mount no copy of a certificate already serve whatever the Secret holds, or nothing at all.
    let is_unguarded = draft.running()?.latest().is_some_and(|it| it.copy().is_none() || it.tls_secret().is_none());
    if is_unguarded || member.served_root.is_some_and(|served| roots.contains(&served)) {
        return Ok(None);
    }
    let lacking = followers_lacking(draft, member, roots)?;
    if !lacking.is_empty() {
        return Ok(Some(Obstacle::Followers(lacking)));
    }
    if !member.is_moving() {
        return Ok(None);
    }
    if draft.settings.holds_rotation {
        return Ok(Some(Obstacle::Administrator));
    }
    let ends = rotation::trust_began(draft, member).map(|began| later(began, draft.settings.trust_bundle_delay));
    Ok(ends.filter(|ends| !draft.has_reached(*ends)).map(Obstacle::Delay))
}

fn followers_lacking(draft: &Draft, member: &Membership, roots: &[RootId]) -> Step<Awaited> {
    let own = draft.component();
    let callees =
        member.callees.iter().filter(|it| it.known.is_some()).flat_map(|it| &it.peer).flat_map(|it| &it.copies);
    let callers = member.callers.iter().flat_map(|it| &it.copies).filter(|it| it.copy.notes.callee(own).is_some());
    // A member's pods may call each other. One that has none has nothing to wait for.
    let own_copies = member.copies.iter().filter(|_| member.is_guarded());

    let mut awaited = Awaited::default();
    let lacks = |stored: &&Stored| !stored.copy.notes.trusts_all(roots);
    for Stored { copy, .. } in callees.chain(callers).chain(own_copies).filter(lacks) {
        awaited.add(draft, &copy.member);
    }
    for circle in &member.origin.circles {
        awaited.add_holders(draft.census(circle, roots)?.lacking.as_ref());
    }
    Ok(awaited)
}

impl Awaited {
    pub fn just(member: &Key) -> Self {
        Self { named: [member.clone()].into(), are_more: false }
    }

    pub fn add(&mut self, draft: &Draft, member: &Key) {
        if !draft.settings.passed_over.contains(member) {
            self.named.insert(member.clone());
        }
    }

    pub fn add_holders(&mut self, holders: Option<&Holders>) {
        self.named.extend(holders.map(|it| it.last.clone()));
        self.are_more |= holders.is_some_and(|it| it.are_several);
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.named.iter().take(MOST_NAMED).map(Key::to_string).collect()
    }
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let others = if self.are_more || self.named.len() > MOST_NAMED { " and others" } else { "" };
        write!(f, "{}{others}", self.names().join(", "))
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Followers(awaited) => write!(f, "Waiting for every pod of {awaited} to trust the new root"),
            Self::Delay(ends) => {
                write!(f, "Waiting until {ends} for other clients to see the new root (trustBundleDelay)")
            }
            Self::Administrator => f.write_str("Held by the setting holdRotation"),
        }
    }
}
