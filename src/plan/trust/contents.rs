//! What goes into a member's next copy: which certificate, and which roots.

use std::rc::Rc;

use super::{
    facts::{Facts, Stored},
    roots::{self, Root},
    rules::{self, Offer},
    shape::Shape,
    store::{self, Store},
};
use crate::{
    certs::RootId,
    json,
    plan::{
        key::Key,
        kind::Kind,
        observed::{self, Group, Live, Notes, PublicStore, Signing},
        policy::{Urgency, Verdicts},
    },
};

/// A certificate for a copy, and where its files are.
#[derive(Clone)]
pub struct Chosen {
    pub source: Key,
    pub secret: Rc<Live>,
    /// Stands for the part of the files that is worth a restart.
    pub digest: String,
    pub root: Option<Root>,
}

#[derive(Clone)]
pub struct Contents {
    pub name: String,
    pub certificate: Option<Chosen>,
    pub trusted: Vec<Root>,
    pub notes: Notes,
    pub shape: Shape,
    pub store: Store,
    /// What keeps the unused roots.
    pub retirement: Verdicts,
}

/// The offered certificate if nothing stands in its way, and otherwise the one that is held.
pub fn choose(facts: &Facts, offer: Option<(Offer, String)>) -> (Option<Chosen>, Verdicts) {
    let held = held(facts);
    let Some((offer, digest)) = offer else { return (held, Verdicts::default()) };
    let is_mounted = facts.mounted.is_some() && held.as_ref().is_some_and(|held| held.digest == digest);
    let verdicts =
        if is_mounted { Verdicts::default() } else { Verdicts::of(rules::may_use(facts, &offer), &facts.urgencies) };
    if !verdicts.is_clear() {
        return (held, verdicts);
    }
    let (source, leaf) = (facts.own.sibling(Kind::Secret, offer.name), offer.secret.leaf());
    let known = leaf.and_then(|leaf| rules::known_root(facts, leaf));
    let root = match (held, known, leaf.and_then(|leaf| leaf.lineage.root())) {
        (Some(held), ..) if is_mounted => held.root,
        // Only the Secret shows the renewal of a root that the app is leaving.
        (_, Some(known), Some(own)) if own.id == known.mark.id && !roots::has(&facts.origin.roots, own.id) => {
            Some(Root::held_in(&source, own))
        }
        (_, known, _) => known,
    };
    (Some(Chosen { source, secret: offer.secret.clone(), digest, root }), verdicts)
}

/// The held copy's certificate, if pods could start on it.
pub fn held(facts: &Facts) -> Option<Chosen> {
    let held = facts.held.as_ref()?;
    let (leaf, digest) = (held.live.leaf(), held.copy.notes.leaf.clone()?);
    // A user's own Secret may be in a format that only the app can read.
    if leaf.is_some() && held.copy.secret.usable(facts.now).is_err() {
        return None;
    }
    let is_allowed = |root: Option<&Root>| {
        let waits = rules::may_present(facts, &Vec::from_iter(root.map(|root| root.mark.id)));
        Verdicts::of(waits, &facts.urgencies).is_clear()
    };
    // The same chain may lead to a present root too: a renewed one, or one that it has in cross-signed form.
    let present = leaf.and_then(|leaf| roots::above(leaf, &facts.origin.roots));
    let root = match held.copy.notes.root {
        Some(noted) if !present.is_some_and(|root| root.mark.id == noted.id || is_allowed(Some(root))) => {
            Some(Root::held_in(&held.key, noted))
        }
        _ => present.cloned(),
    };
    // Its peers may have dropped the root of a copy that no template names.
    let is_allowed = facts.mounted.is_some() || is_allowed(root.as_ref());
    is_allowed.then(|| Chosen { source: held.key.clone(), secret: held.live.clone(), digest, root })
}

impl Contents {
    /// `shape` is told whether there is any root to trust.
    pub fn of(
        facts: &Facts,
        certificate: Option<Chosen>,
        callees: Vec<observed::Callee>,
        shape: impl Fn(bool) -> Shape,
    ) -> Self {
        let root = certificate.as_ref().and_then(|chosen| chosen.root.as_ref());
        let store = store::must_trust(facts, &callees, root);
        let shape = shape(store.roots().chain(store.retiring()).next().is_some());
        let is_edited = facts.held_notes().is_some_and(|held| held.intent != shape.intent);
        let (mut trusted, mut retirement) = ([&store.current[..], &store.outgoing].concat(), Verdicts::default());
        let mut must_stay = |root: RootId| {
            let waits = rules::may_retire(facts, &store, root);
            let verdicts = Verdicts::of(waits, is_edited.then_some(Urgency::Edited).as_slice());
            retirement.0.extend(verdicts.0.iter().cloned());
            !verdicts.is_clear()
        };
        trusted.extend(store.unused.iter().filter(|root| must_stay(root.mark.id)).cloned());
        let held = facts.held_notes();
        let mut callers = roots::ids(&trusted);
        callers.retain(|root| match held.filter(|held| held.lets_in(*root)) {
            _ if store.callers.contains(root) => true,
            None => false,
            Some(_) if store.unused_by_callers.contains(root) => must_stay(*root),
            // A root that is on its way out leaves both files in one restart.
            Some(held) => rules::doubt(facts).is_some() || (held.callers.is_some() && !is_edited),
        });
        callers.sort_unstable();
        callers.dedup();
        trusted.sort_by_key(|root| root.mark);
        trusted.dedup_by_key(|root| root.mark);
        let groups = if facts.spec.signing == Signing::Nobody { Vec::new() } else { groups(facts, root) };
        let notes = Notes {
            leaf: certificate.as_ref().map(|chosen| chosen.digest.clone()),
            root: root.map(|root| root.mark),
            trusts: trusted.iter().map(|root| root.mark).collect(),
            callers: shape.has_callers.then_some(callers),
            former_groups: former_groups(facts, &store, &groups),
            groups,
            callees,
            intent: shape.intent.clone(),
            ..Notes::default()
        };
        let public = shape.public_roots.map(|format| facts.public.store_for(format, &notes.trusts));
        let name = name(facts, &notes, &shape, public.as_deref());
        Self { name, certificate, trusted, notes, shape, store, retirement }
    }

    /// The same for pods that stay on the copy `live`, in the `shape` that their template has. Neither a correction
    /// nor a newer list of public roots is worth a restart.
    pub fn without_news(&self, facts: &Facts, shape: Shape, live: &str) -> Self {
        let callers = if shape.has_callers { self.notes.callers.clone() } else { None };
        let notes = Notes { callers, ..self.notes.clone() };
        let public = shape.public_roots.map(|format| match PublicStore::name_for(live) {
            Some(store) if PublicStore::format_of(&store) == format && !facts.public.is_tainted => store,
            _ => facts.public.store_for(format, &notes.trusts),
        });
        Self { name: name(facts, &notes, &shape, public.as_deref()), notes, shape, ..self.clone() }
    }

    /// Whether it carries out an edit of `connections` or `trust`.
    pub fn is_edit_of(&self, facts: &Facts) -> bool {
        facts.held_notes().is_some_and(|held| held.intent != self.shape.intent)
    }

    /// The copy of this name, if there is one.
    pub fn stored<'f>(&self, facts: &'f Facts) -> Option<&'f Stored> {
        facts.pods.copies.iter().find(|stored| *stored.key.name == self.name)
    }

    /// Whether pods could mount it now.
    pub fn is_in_place(&self, facts: &Facts) -> bool {
        self.stored(facts).is_some_and(|stored| stored.copy.notes.leaf == self.notes.leaf)
    }

    /// Whether pods on this copy would lack a root that they need.
    pub fn outdates(&self, stored: &Stored) -> bool {
        let notes = &stored.copy.notes;
        !(self.store.roots().all(|root| notes.trusts(root)) && notes.lets_in_all(&self.store.callers))
            || self.store.unloadable.iter().any(|root| notes.trusts.contains(root))
    }

    /// Adding a root, dropping it and presenting it are three causes of a rollout. Otherwise a change would halt its
    /// own undoing.
    pub fn root_changes(&self, before: &Notes) -> Vec<String> {
        let only_in = |sign, one: &Notes, other: &Notes| -> Vec<_> {
            let is_apart =
                |root| !other.trusts(root) || (one.callers.is_some() && one.lets_in(root) && !other.lets_in(root));
            one.trusts.iter().filter(|it| is_apart(it.id)).map(|it| format!("{sign}{}", it.id)).collect()
        };
        [only_in('+', &self.notes, before), only_in('-', before, &self.notes)].concat()
    }
}

/// It changes with all that needs new pods.
fn name(facts: &Facts, notes: &Notes, shape: &Shape, public_store: Option<&str>) -> String {
    let Notes { leaf, root, trusts, callers, callees, .. } = notes;
    let leaf = leaf.as_deref().map(|digest| if shape.is_mutable { "" } else { digest });
    let callees: Vec<_> = callees.iter().map(|callee| (&callee.namespace, &callee.name)).collect();
    let name = |root| {
        let mut content = json::encode(&(leaf, root, trusts, &callees, shape.has_identity_store));
        content.extend(callers.as_ref().map(json::encode));
        format!("{}-tls-{}{}", facts.own.name, json::digest(content), public_store.map_or("", PublicStore::suffix))
    };
    let root = root.map(|root| root.id);
    // Format 2 leaves the key identifier out, which will do unless the store has both CAs of that name and key.
    let has_twin = trusts.iter().any(|it| root.is_some_and(|root| it.id != root && it.id.fits(root.without_key_id())));
    name(if has_twin { root } else { root.map(|root| root.without_key_id()) })
}

/// Other people's Certificates may stay with an issuer that the member leaves.
fn former_groups(facts: &Facts, store: &Store, groups: &[Group]) -> Vec<Group> {
    let is_over = store.outgoing.is_empty() && store.unused.is_empty() && facts.unmanaged.is_empty();
    let held = facts.held_notes().filter(|_| !is_over);
    let noted = held.into_iter().flat_map(|held| held.former_groups.iter().chain(&held.groups));
    noted.filter(|group| !groups.contains(group)).cloned().collect()
}

/// A certificate from an earlier issuer stays among that issuer's.
fn groups(facts: &Facts, root: Option<&Root>) -> Vec<Group> {
    let (origin, id) = (&facts.origin, root.map(|root| root.mark.id));
    let is_issuers = origin.roots.iter().chain(&origin.former).chain(&origin.interim).any(|it| Some(it.mark.id) == id);
    if origin.is_vouched_for() && is_issuers {
        return origin.groups.clone();
    }
    let mut notes = facts.held.iter().chain(&facts.pods.copies).map(|stored| &stored.copy.notes);
    notes.find(|notes| notes.root.map(|root| root.id) == id).map(|notes| notes.groups.clone()).unwrap_or_default()
}
