//! The objects, and the indexes by which plans find them.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::{
    cluster::{
        Reply,
        fields::{self, Takeover},
    },
    json::{self, Json},
    plan::{Census, Key, Kind, Links, Live, Provenance, Question, Tally, Topic, Topics, Write},
};

pub struct Object {
    pub live: Rc<Live>,
    /// What a real API server sent. It stays text, since a fleet's trees would not fit in memory.
    pub found: Option<Reply>,
    /// `None` while it is as it was found.
    pub changed: Option<Rc<Value>>,
    pub sent: Option<Rc<Sent>>,
}

/// The operator's last write to an object.
pub struct Sent {
    /// The fields that it keeps in shape.
    pub enforced: Value,
    pub owned: Value,
}

impl Object {
    pub fn new(kind: Kind, json: Value, found: Option<Reply>, sent: Option<Rc<Sent>>, now: Timestamp) -> Self {
        let is_stamped = sent.is_some() || json.annotation(fields::STAMP).is_some();
        let owned = || owned(&json, sent.as_deref(), Takeover::FromCreator);
        let mut live = Live::read(kind, &json, &Provenance { is_stamped, last_write: &now.to_string(), owned: &owned });
        if kind.is_component() {
            live = live.with_spec(kind, &json::encode(&json));
        }
        Self { live: live.into(), found, changed: Some(json.into()), sent }
    }

    pub fn json(&self) -> Rc<Value> {
        self.changed.clone().unwrap_or_else(|| self.original().unwrap_or_default().into())
    }

    pub fn original(&self) -> Option<Value> {
        self.found.as_ref()?.parse().ok()
    }

    /// Whether the operator has sent just this before.
    pub fn satisfies(&self, write: &Write) -> bool {
        !write.has_drifted && self.sent.as_ref().is_some_and(|sent| sent.enforced == write.object)
    }

    /// The fields that are the operator's.
    pub fn owned(&self, takeover: Takeover) -> Value {
        owned(&self.json(), self.sent.as_deref(), takeover)
    }
}

/// Only what comes from a real API server says who owns its fields.
fn owned(json: &Value, sent: Option<&Sent>, takeover: Takeover) -> Value {
    match sent {
        Some(sent) => sent.owned.clone(),
        None if json.at("/metadata/resourceVersion").is_null() => json.clone(),
        None => fields::owned(json, takeover),
    }
}

/// Change it only through [`Self::set`].
#[derive(Default)]
pub struct Store {
    pub objects: BTreeMap<Key, Rc<Object>>,
    links: Links,
    pub topics: Topics,
    /// For each group, the questions that have been asked about it. Every member asks the same ones.
    tallies: RefCell<HashMap<Topic, Vec<Tally>>>,
}

impl Store {
    pub fn get(&self, key: &Key) -> Option<&Rc<Object>> {
        self.objects.get(key)
    }

    /// Null if there is no such object.
    pub fn json(&self, key: &Key) -> Rc<Value> {
        self.get(key).map(|object| object.json()).unwrap_or_default()
    }

    /// `None` deletes it. Returns what was there.
    pub fn set(&mut self, key: &Key, object: Option<Rc<Object>>) -> Option<Rc<Object>> {
        let before = self.objects.remove(key);
        self.links.replace(key, before.as_ref().map(|it| &*it.live), object.as_ref().map(|it| &*it.live));
        self.topics.replace(key, before.as_ref().map(|it| &*it.live), object.as_ref().map(|it| &it.live));
        self.update_tallies(key, before.as_ref().map(|it| &*it.live), Tally::remove);
        self.update_tallies(key, object.as_ref().map(|it| &*it.live), Tally::add);
        self.objects.extend(object.map(|object| (key.clone(), object)));
        before
    }

    fn update_tallies(&mut self, key: &Key, live: Option<&Live>, update: fn(&mut Tally, &Key, &Live)) {
        let Some(live) = live else { return };
        for group in Topic::all_of(key, live) {
            self.tallies.get_mut().get_mut(&group).into_iter().flatten().for_each(|tally| update(tally, key, live));
        }
    }

    pub fn census(&self, question: &Question) -> Census {
        let mut tallies = self.tallies.borrow_mut();
        let asked = tallies.entry(question.group.clone()).or_default();
        match asked.iter().find(|tally| tally.answers(question)) {
            Some(tally) => tally.census(),
            None => asked.push_mut(Tally::take(question, self.topics.of(&question.group))).census(),
        }
    }

    /// An empty namespace means all of them.
    pub fn within(&self, kind: Kind, namespace: &str) -> impl Iterator<Item = (&Key, &Rc<Object>)> {
        self.objects.range(Key::new(kind, namespace, "")..).take_while(move |(key, _)| key.is_within(kind, namespace))
    }

    pub fn linked(&self, link: &Key) -> impl Iterator<Item = (&Key, &Rc<Object>)> {
        self.links.to(link).filter_map(|key| self.objects.get_key_value(&key))
    }
}
