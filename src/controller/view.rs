//! The [`World`] of one pass: the cache, and the requests that fill its gaps.

use std::{cell::RefCell, collections::HashMap, ops::ControlFlow, rc::Rc};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    cache::{Entry, Outcome, Ticket},
    operator::Operator,
};
use crate::{
    certs::{self, InstalledFields},
    cluster::{Error, Reply, discovery, events, fields, fields::Takeover},
    plan::{
        Census, Key, Kind, Live, Need, Notice, Owner, Pod, PodQuery, Query, Question, Reason, Serving, Settings, Step,
        Topic, Visitor, World,
    },
};

/// What a request gave, or why it failed. A failure is an answer too, for the plan to report.
type Answers<Question, Answer> = RefCell<HashMap<Question, Result<Rc<Answer>, Notice>>>;

pub struct View<'a> {
    pub operator: &'a Operator,
    pub component: &'a Key,
    pub takeover: Takeover,
    settings: Rc<Settings>,
    answers: Answers<Query, Value>,
    pods: Answers<PodQuery, [Pod]>,
    /// The version at which each object was known when it was read in full.
    read_at: RefCell<HashMap<Query, Option<u64>>>,
    /// The Secret that this pass looked up last. A member goes on to copy it.
    last_secret: RefCell<Option<(Key, Reply)>>,
}

impl<'a> View<'a> {
    pub fn new(operator: &'a Operator, component: &'a Key, takeover: Takeover) -> Self {
        let settings = operator.settings();
        let (answers, pods, read_at, last_secret) = Default::default();
        Self { operator, component, takeover, settings, answers, pods, read_at, last_secret }
    }

    pub fn entry(&self, key: &Key) -> Option<Rc<Entry>> {
        self.operator.cache.known(self.component, key)?.ok()?
    }

    pub async fn look_up(&self, key: &Key) {
        let (cache, _turn) = (&self.operator.cache, self.operator.locks.lock(key).await);
        if cache.known(self.component, key).is_none()
            && let Err(error) = self.refresh(key).await
        {
            cache.note_unreadable(self.component, key, unreadable(key, &error));
        }
    }

    /// Reads an object from the server, whatever the cache says.
    pub async fn refresh(&self, key: &Key) -> Result<Option<Rc<Entry>>, Error> {
        let (ticket, last_seen) = (self.operator.cache.ticket(key), self.entry(key).map(|entry| entry.version));
        let reply = self.fetch(key).await?;
        if key.kind == Kind::Secret && reply.is_some() {
            self.last_secret.replace(reply.clone().map(|reply| (key.clone(), reply)));
        }
        self.take_in(key, ticket, reply.as_ref().map_or(Outcome::Gone(last_seen), Outcome::Found))
    }

    pub async fn fetch(&self, key: &Key) -> Result<Option<Reply>, Error> {
        let Operator { apis, client, .. } = self.operator;
        match client.fetch(apis.resource(key.kind), &key.namespace, &key.name).await {
            // An image name that merely looks like a stream in a namespace that is closed to us.
            Err(error) if error.is_forbidden() && key.kind == Kind::ImageStream => Ok(None),
            reply => reply,
        }
    }

    pub fn take_in(&self, key: &Key, ticket: Ticket, outcome: Outcome) -> Result<Option<Rc<Entry>>, Error> {
        self.answers.borrow_mut().retain(|query, _| !query.depends_on(key));
        self.operator.take_in(self.component, key, ticket, outcome)
    }

    pub async fn answer(&self, query: Query) {
        let (Operator { apis, client, .. }, key) = (self.operator, query.key());
        let object =
            async || Ok(client.get(apis.resource(key.kind), &key.namespace, &key.name).await?.unwrap_or_default());
        let uid = || self.entry(key).map(|entry| entry.live.uid.clone()).unwrap_or_default();
        if matches!(query, Query::Object(_) | Query::Owned(_)) {
            self.read_at.borrow_mut().insert(query.clone(), self.entry(key).map(|entry| entry.version));
        }
        let is_current = |(known, reply): &mut (Key, Reply)| {
            known == key && reply.version().ok() == self.entry(key).map(|it| it.version)
        };
        let at_hand = self.last_secret.borrow_mut().take_if(is_current);
        let reply = match &query {
            Query::Object(_) if let Some((_, reply)) = at_hand => reply.parse(),
            Query::Object(_) => object().await,
            Query::Owned(_) => object().await.map(|object| fields::owned(&object, self.takeover)),
            Query::CreateFailures(_) => {
                let selector = format!("involvedObject.uid={},reason=FailedCreate", uid());
                let query = [("fieldSelector", selector.as_str())];
                client.list(apis.resource(Kind::Event), &key.namespace, &query).await.map(Value::from)
            }
            Query::Jobs(_) => {
                let selector = PodQuery::ThisComponent.label_selector(&key.name);
                let query = [("labelSelector", selector.as_str())];
                client.list(apis.resource(Kind::Job), &key.namespace, &query).await.map(Value::from)
            }
            Query::PodEvents(_, uid) => events::about(client, &key.namespace, uid).await.map(Value::from),
            Query::Events(_) => events::about(client, &key.namespace, &uid()).await.map(Value::from),
            Query::IssuerKinds(_, group) => discovery::kinds(client, group).await.map(Value::from),
        };
        let answer = reply.map(Rc::new).map_err(|error| match query {
            Query::Jobs(_) => failure(&error, format!("Cannot list the Jobs: {error}")),
            _ => unreadable(key, &error),
        });
        self.answers.borrow_mut().insert(query, answer);
    }

    pub async fn list_pods(&self, query: PodQuery) {
        let (Operator { apis, client, .. }, Key { namespace, name, .. }) = (self.operator, self.component);
        let (selector, read) = (query.label_selector(name), |reply: Reply| Ok(Pod::read(&reply.parse()?)));
        let pods = client.list_as(apis.resource(Kind::Pod), namespace, &[("labelSelector", &selector)], read).await;
        let answer = match pods {
            Err(error) if error.is_forbidden() => {
                apis.note_refusal_to_list_pods();
                Ok(Rc::default())
            }
            Err(error) => Err(failure(&error, format!("Cannot list the pods: {error}"))),
            Ok(pods) => Ok(pods.into()),
        };
        self.pods.borrow_mut().insert(query, answer);
    }

    /// A copy that has yet to be listed must not be taken for one that is gone.
    fn sees(&self, topic: &Topic, namespace: &Rc<str>) -> Step {
        topic.kinds().iter().try_for_each(|kind| self.operator.apis.is_available(*kind, namespace).map(drop))
    }

    fn is_available(&self, key: &Key) -> Step<bool> {
        self.operator.apis.is_available(key.kind, &key.namespace)
    }
}

impl World for View<'_> {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn watching_since(&self) -> Timestamp {
        self.operator.started
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn kubernetes(&self) -> Option<semver::Version> {
        crate::cluster::discovery::known_release(&self.operator.client)
    }

    fn watches(&self, namespace: &str) -> bool {
        let namespaces = &self.operator.options.namespaces;
        namespaces.is_empty() || namespaces.iter().any(|watched| watched.is_empty() || watched == namespace)
    }

    fn serving(&self, kind: Kind) -> Step<Serving> {
        if kind.is_optional() {
            self.operator.apis.check_rights(kind, &self.component.namespace)?;
        }
        self.operator.apis.serving(kind)
    }

    fn certificate_fields(&self) -> Rc<InstalledFields> {
        self.operator.apis.certificate_fields(&self.component.namespace)
    }

    fn get(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        let live = self.get_own(key)?;
        // A component's own children wake it through their owner reference.
        let has_owner = live.as_ref().is_some_and(|live| matches!(*live.owner, Owner::Component { .. }));
        if key.kind.info().group == certs::GROUP && !has_owner && self.is_available(key)? {
            self.operator.cache.follow(self.component, key);
        }
        Ok(live)
    }

    fn get_own(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        if key.kind.is_referenced() {
            return self.lookup(key);
        }
        Ok(if self.is_available(key)? { self.entry(key).map(|entry| entry.live.clone()) } else { None })
    }

    fn lookup(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        if !self.is_available(key)? {
            return Ok(None);
        }
        let cache = &self.operator.cache;
        cache.follow(self.component, key);
        let known = cache.known(self.component, key).ok_or_else(|| Need::Lookup(key.clone()))?;
        Ok(known.map_err(Need::Unavailable)?.map(|entry| entry.live.clone()))
    }

    fn read(&self, query: &Query) -> Step<Rc<Value>> {
        // It has changed since. A write based on the older answer would undo that without a conflict, and no
        // further pass would come, since this one counts as having seen the change.
        let known = || self.entry(query.key()).map(|entry| entry.version);
        if self.read_at.borrow().get(query).is_some_and(|then| *then != known()) {
            return Err(Need::Read(query.clone()));
        }
        self.answers.borrow().get(query).cloned().ok_or_else(|| Need::Read(query.clone()))?.map_err(Need::Unavailable)
    }

    fn pods(&self, query: PodQuery) -> Step<Rc<[Pod]>> {
        self.pods.borrow().get(&query).cloned().ok_or(Need::Pods(query))?.map_err(Need::Unavailable)
    }

    fn linked(&self, key: &Key) -> Step<Vec<(Key, Rc<Live>)>> {
        self.is_available(key)?;
        let linked = self.operator.cache.linked(key);
        // A request's events go to its Certificate's component, and a rival Certificate's go elsewhere.
        for (key, live) in linked.iter().filter(|_| key.kind == Kind::Certificate) {
            if live.owner_key(key).as_ref() != Some(self.component) {
                self.operator.cache.follow(self.component, key);
            }
        }
        Ok(linked)
    }

    fn scan(&self, kind: Kind, visit: Visitor) -> Step<ControlFlow<()>> {
        self.operator.apis.is_available(kind, &self.component.namespace)?;
        Ok(self.operator.cache.scan(kind, &self.component.namespace, visit))
    }

    fn related(&self, topic: &Topic) -> Step<Vec<(Key, Rc<Live>)>> {
        match topic.namespace() {
            Some(namespace) => self.sees(topic, namespace)?,
            // This waits for caches that are filling. Trouble in one namespace must not hold up the others.
            None => drop(self.unlisted(topic)?),
        }
        Ok(self.operator.cache.related(topic))
    }

    fn unlisted(&self, topic: &Topic) -> Step<Vec<Rc<str>>> {
        let watched = self.operator.options.namespaces.iter().filter(|_| topic.namespace().is_none());
        let mut unlisted = Vec::new();
        for namespace in watched.map(|name| name.as_str().into()).chain(topic.namespace().cloned()) {
            match self.sees(topic, &namespace) {
                Err(Need::Unavailable(_)) => unlisted.push(namespace),
                seen => seen?,
            }
        }
        Ok(unlisted)
    }

    fn follow(&self, topic: &Topic) {
        self.operator.cache.follow(self.component, topic.key());
    }

    fn census(&self, question: &Question) -> Step<Rc<Census>> {
        Ok(self.operator.cache.census(self.component, question))
    }

    fn own_namespace(&self) -> String {
        self.operator.namespace()
    }

    fn has_rollout_slot(&self) -> bool {
        self.operator.scheduler.has_slot(self.component, self.settings.max_concurrent_rollouts)
    }
}

pub fn failure(error: &Error, message: String) -> Notice {
    Reason::of_failure(error.reason()).because(message)
}

fn unreadable(key: &Key, error: &Error) -> Notice {
    failure(error, format!("Cannot read {} {}: {error}", key.kind, key.name))
}
