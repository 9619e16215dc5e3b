//! All that the rules of trust go by.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use k8s_openapi::jiff::Timestamp;

use super::{origin::Origin, public::Public, roots::Root, unmanaged::Unmanaged};
use crate::{
    certs::{Leaf, RootId, RootMark},
    plan::{
        key::Key,
        observed::{self, Address, Awaited, Copy, Holders, Live, Member, Notes},
        policy::{Urgency, Wait},
    },
};

pub struct Facts {
    pub own: Key,
    pub now: Timestamp,
    /// What the spec says of certificates and connections or, while that is not followed, what runs.
    pub spec: Member,
    pub is_member: bool,
    pub is_passed_over: bool,
    pub origin: Origin,
    pub pods: Pods,
    /// The copy that the template names.
    pub mounted: Option<Stored>,
    /// That copy or, for an app that has run and lost it, any other.
    pub held: Option<Stored>,
    pub has_run: bool,
    /// The template gives pods no copy of a certificate yet, so nothing can be kept from them.
    pub is_joining: bool,
    /// The root above the certificate that the template gives pods.
    pub served_root: Option<RootId>,
    /// The root of the newest certificate, if the issuer has several roots and the pods still present another.
    pub newer_root: Option<RootId>,
    /// `connections` or `trust` has been edited since the held copy was made.
    pub is_edited: bool,
    pub callees: Vec<Callee>,
    pub callers: Vec<Peer>,
    /// The entries of `from` whose namespace cannot be listed.
    pub unlisted_callers: Vec<Unlisted>,
    pub sharers: Sharers,
    pub unmanaged: Unmanaged,
    /// The roots of `trust.configMaps` and `trust.secrets`, as far as they can be read.
    pub listed: Vec<Root>,
    /// Those of them that may verify callers too.
    pub listed_for_callers: Vec<Root>,
    pub lacks_listed: bool,
    /// Roots of callers for whose names a Java server has no room.
    pub crowded_out: BTreeSet<RootId>,
    pub public: Public,
    /// The roots in the trust bundle, if this component's issuer fills that.
    pub in_bundle: Vec<RootId>,
    /// What stands between a new root and the clients that the operator does not run.
    pub client_waits: Vec<Wait>,
    /// Since when each root of the held copy has been of use to nobody.
    pub unused_since: BTreeMap<RootId, Timestamp>,
    pub delay: Duration,
    pub holds_rotation: bool,
    pub distrusted: Vec<RootId>,
    /// The end of the chain that the template gives pods.
    pub expires: Option<Timestamp>,
    pub urgencies: Vec<Urgency>,
}

/// What one app's pods may present and trust.
#[derive(Default)]
pub struct Pods {
    pub copies: Vec<Stored>,
    /// Some mount no copy, or one that has been lost, so nobody knows what they trust.
    pub are_unknown: bool,
    /// The template has no copy, and its Secret no certificate under the root that it had.
    pub cannot_come_back: bool,
    /// The root that those present, if their Secret still has it.
    pub uncopied_root: Option<Root>,
    /// Otherwise, the roots that they may present, as far as their namespace's bundle has those.
    pub bundled_roots: Vec<Root>,
    /// The roots that those may present, as far as their workload has noted them.
    pub noted_roots: Vec<RootId>,
}

/// A copy in the cluster.
#[derive(Clone)]
pub struct Stored {
    pub key: Key,
    pub live: Rc<Live>,
    pub copy: Rc<Copy>,
}

/// The app at the other end of a connection that both have agreed to.
pub struct Peer {
    pub key: Key,
    /// `None` for a caller that has gone or is no member any more, although some of its pods may still call.
    pub spec: Option<Member>,
    pub origin: Origin,
    pub pods: Pods,
    /// This app calls it.
    pub is_callee: bool,
    /// As [`Facts::is_joining`].
    pub is_joining: bool,
    /// Some of the caller's pods have the callee's address.
    pub exchanges_calls: bool,
    pub is_passed_over: bool,
}

pub struct Callee {
    pub key: Key,
    /// False if only the pods of an earlier spec call it.
    pub is_named: bool,
    pub sight: Sight,
    /// `None` unless it exists and names this app.
    pub peer: Option<Peer>,
    /// What was noted of it, if the template has its address.
    pub known: Option<observed::Callee>,
    /// Where it can be called now.
    pub address: Option<Address>,
    /// The ports that its Service has.
    pub published: Vec<i32>,
    /// Other ports that its pods listen on, or are about to.
    pub listening: Vec<i32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Listed,
    Unlisted { is_passed_over: bool },
    Unwatched,
}

pub struct Unlisted {
    pub key: Key,
    pub is_passed_over: bool,
}

/// The other apps on the same issuer.
#[derive(Default)]
pub struct Sharers {
    /// Those that lack one of the issuer's roots, and count as connected.
    pub close: Awaited,
    /// Those that lack one, and are making progress.
    pub progressing: Awaited,
    pub unreadable: Option<Rc<str>>,
    /// The other roots that they present.
    pub presented: Vec<(RootId, Holders)>,
    /// Those of them that this app may take on their word, and the roots of an issuer that it has yet to leave.
    pub roots: Vec<Root>,
}

impl Facts {
    /// Whether the template's certificate is from a root that its issuer no longer signs under.
    pub fn is_moving(&self) -> bool {
        let is_current = |served: RootId| self.origin.roots.iter().any(|root| self.is_served(root.mark.id, served));
        self.newer_root.is_some()
            || (!self.origin.roots.is_empty() && self.served_root.is_some_and(|it| !is_current(it)))
    }

    /// Nobody can hold back the switch to such a root, so its rollout goes first.
    pub fn lacks_listed_root(&self) -> bool {
        self.held_notes()
            .is_some_and(|held| self.listed.iter().any(|it| self.can_load(&it.mark) && !held.trusts(it.mark.id)))
    }

    pub fn has_lost_copy(&self) -> bool {
        self.has_run && self.is_member && self.mounted.is_none()
    }

    pub fn serves(&self, root: RootId) -> bool {
        self.served_root.is_some_and(|served| self.is_served(root, served))
    }

    /// A copy notes the whole of a root's ID. A workload's record may lack the key identifier.
    fn is_served(&self, root: RootId, served: RootId) -> bool {
        if self.mounted.is_some() { root == served } else { root.fits(served) }
    }

    /// The roots that its next certificate may be from.
    pub fn next_roots(&self) -> Vec<RootId> {
        self.newer_root.map_or_else(|| self.origin.awaited_roots(), |root| vec![root])
    }

    pub fn is_distrusted(&self, root: RootId) -> bool {
        self.distrusted.iter().any(|distrusted| distrusted.fits(root))
    }

    pub fn can_load(&self, root: &RootMark) -> bool {
        root.obstacle(self.spec.loader()).is_none()
    }

    pub fn held_notes(&self) -> Option<&Notes> {
        self.held.as_ref().map(|held| &held.copy.notes)
    }

    /// Those whose spec still names this app.
    pub fn staying_callers(&self) -> impl Iterator<Item = &Peer> {
        self.callers.iter().filter(|caller| caller.spec.as_ref().is_some_and(|it| it.callees.contains(&self.own)))
    }

    /// The peers whose pods may be shown this app's certificate, and of which nothing can be read.
    pub fn unlisted_peers(&self) -> impl Iterator<Item = (&Key, bool)> {
        let callees = self.callees.iter().filter_map(|callee| match callee.sight {
            Sight::Unlisted { is_passed_over } if callee.known.is_some() => Some((&callee.key, is_passed_over)),
            _ => None,
        });
        callees.chain(self.unlisted_callers.iter().map(|caller| (&caller.key, caller.is_passed_over)))
    }
}

impl Peer {
    /// Whether its pods on a copy accept a certificate of this app's under that root.
    pub fn accepts(&self, copy: &Stored, root: RootId) -> bool {
        if self.is_callee { copy.copy.notes.lets_in(root) } else { copy.copy.notes.trusts(root) }
    }

    pub fn accepts_all(&self, roots: &[RootId]) -> bool {
        !self.pods.are_unknown && self.pods.copies.iter().all(|copy| roots.iter().all(|root| self.accepts(copy, *root)))
    }
}

impl Callee {
    /// Whether this is its address, or an earlier one that still works.
    pub fn answers_at(&self, url: &str) -> bool {
        let is_published = Address::port_in(url).is_some_and(|port| self.published.contains(&port));
        let is_alike = |present: &Address| is_published && Address::is_secure(&present.url) == Address::is_secure(url);
        self.address.as_ref().is_some_and(|present| present.url == url || is_alike(present))
    }
}

impl Pods {
    pub fn let_in_all(&self, roots: &[RootId]) -> bool {
        !self.are_unknown && self.copies.iter().all(|stored| stored.copy.notes.lets_in_all(roots))
    }

    pub fn presented(&self) -> impl Iterator<Item = Root> {
        self.copies.iter().filter_map(Stored::root).chain(self.uncopied_root.clone()).chain(self.bundled_roots.clone())
    }

    /// Those that they present, and those that they will get from this issuer.
    pub fn roots_with(&self, origin: &Origin) -> Vec<RootMark> {
        let coming = origin.roots.iter().chain(&origin.interim).map(|root| root.mark);
        self.presented().map(|root| root.mark).chain(coming).collect()
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        self.copies.iter().filter_map(|stored| stored.live.leaf())
    }
}

impl Stored {
    pub fn new((key, live): (Key, Rc<Live>)) -> Option<Self> {
        Some(Self { copy: live.copy()?.clone(), key, live })
    }

    /// The root that its pods present.
    pub fn root(&self) -> Option<Root> {
        self.copy.root.map(|mark| Root::held_in(&self.key, mark))
    }

    pub fn store(&self) -> impl Iterator<Item = Root> {
        self.copy.notes.trusts.iter().map(|mark| Root::held_in(&self.key, *mark))
    }
}
