//! Which components depend on objects that they do not own, and the facts of those that are fetched
//! by name. An entry lasts only while some component reads it, so memory follows the Secrets in
//! use and not the cluster's.

use std::{collections::BTreeSet, rc::Rc};

use foldhash::HashMap;

use super::entry::Entry;
use crate::plan::{Key, Kind};

#[derive(Default)]
pub struct Interests {
    by_object: HashMap<Key, Box<Interest>>,
    /// What each component followed in its last pass.
    by_reader: HashMap<Key, Box<[Key]>>,
}

#[derive(Default)]
struct Interest {
    components: Components,
    /// `Some(None)` means that it does not exist.
    fetched: Option<Option<Rc<Entry>>>,
    /// The latest version that the watch has announced, and how many announcements there have been.
    announced: (u64, u32),
}

/// Most objects have one reader, for which a set would be mostly overhead.
#[derive(Default)]
struct Components {
    first: Option<Key>,
    others: BTreeSet<Key>,
}

/// The state of an entry when a request for it was sent.
#[derive(Clone, Copy)]
pub struct Ticket(u32);

impl Interests {
    /// Returns the key as it is stored, so that all who hold it share one copy.
    pub fn register(&mut self, key: &Key, component: &Key) -> Key {
        let entry = self.by_object.entry(key.clone());
        let shared = entry.key().clone();
        let components = &mut entry.or_default().components;
        if !components.others.contains(component)
            && components.first.get_or_insert_with(|| component.clone()) != component
        {
            components.others.insert(component.clone());
        }
        shared
    }

    /// Ends all of a component's interests but these, which it has registered.
    pub fn narrow_to(&mut self, component: &Key, followed: Vec<Key>) {
        let former = self.by_reader.remove(component).unwrap_or_default();
        former.iter().filter(|key| !followed.contains(key)).for_each(|key| self.withdraw(key, component));
        if !followed.is_empty() {
            self.by_reader.insert(component.clone(), followed.into());
        }
    }

    fn withdraw(&mut self, key: &Key, component: &Key) {
        let Some(Interest { components, .. }) = self.by_object.get_mut(key).map(Box::as_mut) else {
            return;
        };
        components.first.take_if(|first| first == component);
        components.others.remove(component);
        if components.first.is_none() && components.others.is_empty() {
            self.by_object.remove(key);
        }
    }

    pub fn readers(&self, key: &Key) -> impl Iterator<Item = &Key> {
        self.by_object.get(key).into_iter().flat_map(|it| it.components.first.iter().chain(&it.components.others))
    }

    pub fn fetched(&self, key: &Key) -> Option<Option<Rc<Entry>>> {
        self.by_object.get(key)?.fetched.clone()
    }

    pub fn ticket(&self, key: &Key) -> Ticket {
        Ticket(self.by_object.get(key).map_or(0, |interest| interest.announced.1))
    }

    /// Keeps a reply, unless something later was announced while it was on its way. Returns whether
    /// it replaced different facts.
    pub fn fill(&mut self, key: &Key, ticket: Ticket, entry: Option<Rc<Entry>>) -> bool {
        let Some(interest) = self.by_object.get_mut(key) else {
            return false;
        };
        let (version, count) = interest.announced;
        if count != ticket.0 && entry.as_ref().is_none_or(|entry| entry.version < version) {
            return false;
        }
        match (interest.fetched.replace(entry.clone()), entry) {
            (Some(Some(before)), Some(after)) => after.differs_from(&before),
            (Some(before), after) => before.is_some() != after.is_some(),
            (None, _) => false,
        }
    }

    /// Notes that an object has changed or gone. Returns whether its readers must look again.
    pub fn announce(&mut self, key: &Key, version: u64) -> bool {
        let Some(interest) = self.by_object.get_mut(key) else {
            return false;
        };
        if matches!(&interest.fetched, Some(Some(known)) if known.version >= version) {
            return false;
        }
        interest.announced = (version, interest.announced.1.wrapping_add(1));
        interest.fetched = None;
        true
    }

    /// The entries that a watch which has started afresh can no longer vouch for.
    pub fn within(&self, kind: Kind, namespace: &str) -> Vec<Key> {
        self.by_object.keys().filter(|key| key.is_within(kind, namespace)).cloned().collect()
    }
}
