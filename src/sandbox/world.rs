//! The sandbox, and how a plan sees it.

use std::{
    collections::{BTreeSet, HashMap},
    ops::ControlFlow,
    rc::Rc,
};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    placeholders::Placeholders,
    signing::KeyAndChain,
    store::{Object, Store},
};
use crate::{
    certs::InstalledFields,
    cluster::{MANAGER, fields::Takeover},
    plan::{
        Action, Census, Key, Kind, Live, Pod, PodQuery, Query, Question, Serving, Settings, Step, Tally, Topic,
        Visitor, World, Write,
    },
};

#[derive(Default)]
pub struct Sandbox {
    pub store: Store,
    pub now: Timestamp,
    /// When the operator started, if that was not just now.
    pub started: Option<Timestamp>,
    pub settings: Settings,
    pub kubernetes: Option<semver::Version>,
    pub certificate_fields: Rc<InstalledFields>,
    pub operator_namespace: Option<String>,
    /// The components whose pods have been replaced here, so that those outside no longer count.
    pub rolled_out: BTreeSet<Key>,
    /// What each issuer that does not name its CA has been taken to sign with.
    pub(super) guessed_cas: HashMap<String, Rc<KeyAndChain>>,
    pub placeholders: Placeholders,
    /// How often an object has been stored.
    pub writes: u64,
}

/// What the store cannot answer, and so is up to the sandbox's user.
pub trait Outside {
    fn serving(&self, kind: Kind) -> Step<Serving>;

    fn watches(&self, _namespace: &str) -> bool {
        true
    }

    /// A namespace that is watched, and cannot be listed.
    fn unlistable(&self) -> Option<&str> {
        None
    }

    fn has_rollout_slot(&self) -> bool {
        true
    }

    /// Whether the store can say what there is under this key.
    fn check(&self, _: &Key) -> Step {
        Ok(())
    }

    /// An object that the store lacks, and that a component refers to.
    fn referenced(&self, _: &Key) -> Option<Rc<Object>> {
        None
    }

    /// Any query that is not about an object in the store.
    fn read(&self, query: &Query) -> Step<Rc<Value>> {
        Ok(self.referenced(query.key()).map(|object| object.json()).unwrap_or_default())
    }

    fn pods(&self, _component: &Key, _: PodQuery) -> Step<Rc<[Pod]>> {
        Ok(Rc::default())
    }

    fn takeover(&self) -> Takeover {
        Takeover::FromCreator
    }

    /// Whether an object that the operator has not written here is as this write wants it.
    fn is_in_place(&self, _: &Write) -> bool {
        false
    }

    /// May change what a write is about to store, as a webhook does. `before` is null for a new object.
    fn admit(&mut self, _: &Write, _before: &Value, _after: &mut Value) {}

    /// Is told of each action that has changed something, and why that has a certificate issued again if it does.
    fn note(&mut self, _: &Sandbox, _: Action, _reissue: Option<String>) {}
}

/// What one component's plan sees.
pub struct View<'a> {
    pub sandbox: &'a Sandbox,
    /// What the operator's watches have brought. Only in tests is that not the sandbox's store.
    pub cache: &'a Store,
    pub component: &'a Key,
    pub outside: &'a dyn Outside,
}

impl Sandbox {
    pub fn view<'a>(&'a self, component: &'a Key, outside: &'a dyn Outside) -> View<'a> {
        View { sandbox: self, cache: &self.store, component, outside }
    }
}

impl World for View<'_> {
    fn now(&self) -> Timestamp {
        self.sandbox.now
    }

    fn watching_since(&self) -> Timestamp {
        self.sandbox.started.unwrap_or(self.sandbox.now)
    }

    fn settings(&self) -> &Settings {
        &self.sandbox.settings
    }

    fn kubernetes(&self) -> Option<semver::Version> {
        self.sandbox.kubernetes.clone()
    }

    fn watches(&self, namespace: &str) -> bool {
        self.outside.watches(namespace)
    }

    fn own_namespace(&self) -> String {
        self.sandbox.operator_namespace.as_deref().unwrap_or(MANAGER).to_owned()
    }

    fn serving(&self, kind: Kind) -> Step<Serving> {
        self.outside.serving(kind)
    }

    fn certificate_fields(&self) -> Rc<InstalledFields> {
        self.sandbox.certificate_fields.clone()
    }

    fn get(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        if !self.serves(key.kind)? {
            return Ok(None);
        }
        self.outside.check(key)?;
        Ok(self.cache.get(key).map(|object| object.live.clone()))
    }

    fn lookup(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        Ok(self.get(key)?.or_else(|| Some(self.outside.referenced(key)?.live.clone())))
    }

    fn read(&self, query: &Query) -> Step<Rc<Value>> {
        match (query, self.sandbox.store.get(query.key())) {
            (Query::Object(_), Some(object)) => Ok(object.json()),
            (Query::Owned(_), Some(object)) => Ok(object.owned(self.outside.takeover()).into()),
            (Query::Jobs(_), _) if self.sandbox.rolled_out.contains(self.component) => Ok(Rc::default()),
            _ => self.outside.read(query),
        }
    }

    fn pods(&self, query: PodQuery) -> Step<Rc<[Pod]>> {
        let rolled_out = &self.sandbox.rolled_out;
        if query == PodQuery::ThisComponent && rolled_out.contains(self.component) {
            return Ok(Rc::default());
        }
        let is_left = |pod: &&Pod| !rolled_out.contains(&self.component.sibling(Kind::Component, &pod.component));
        Ok(self.outside.pods(self.component, query)?.iter().filter(is_left).cloned().collect())
    }

    fn linked(&self, key: &Key) -> Step<Vec<(Key, Rc<Live>)>> {
        let cached = self.cache.linked(key).filter(|(_, object)| object.live.is_worth_caching());
        Ok(cached.map(|(key, object)| (key.clone(), object.live.clone())).collect())
    }

    fn scan(&self, kind: Kind, visit: Visitor) -> Step<ControlFlow<()>> {
        let all = self.cache.within(kind, &self.component.namespace).map(|(_, object)| &*object.live);
        Ok(all.filter(|live| live.is_worth_caching()).try_for_each(visit))
    }

    fn related(&self, topic: &Topic) -> Step<Vec<(Key, Rc<Live>)>> {
        let unlistable = self.outside.unlistable();
        if let Some(namespace) = topic.namespace().filter(|it| unlistable == Some(it)) {
            self.outside.check(&Key::new(Kind::Copy, namespace, ""))?;
        }
        Ok(self.cache.topics.related(topic).into_iter().filter(|(key, _)| unlistable != Some(&key.namespace)).collect())
    }

    fn census(&self, question: &Question) -> Step<Rc<Census>> {
        if self.outside.unlistable().is_none() {
            return Ok(self.cache.census(question).into());
        }
        let listed = self.related(&question.group)?;
        Ok(Tally::take(question, listed.iter().map(|(key, live)| (key, live))).census().into())
    }

    fn unlisted(&self, topic: &Topic) -> Step<Vec<Rc<str>>> {
        let unlistable = self.outside.unlistable().map(Rc::from);
        Ok(Vec::from_iter(unlistable.filter(|it| topic.namespace().is_none_or(|only| only == it))))
    }

    fn has_rollout_slot(&self) -> bool {
        self.outside.has_rollout_slot()
    }
}
