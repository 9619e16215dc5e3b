//! How a plan finds the objects of other components that concern it.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use super::{
    copy::Group,
    live::{Facts, Live},
};
use crate::plan::{key::Key, kind::Kind};

/// Names a set of objects. It has the form of a key that no object can have, so that it is followed like one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Topic {
    key: Key,
    subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Subject {
    Member,
    Callers,
    Group,
    Application,
    MembersIn,
    Admitting,
    Cause,
    PublicStores,
    UnmanagedIn,
    UnmanagedOf,
}

impl Topic {
    /// A member and its copies.
    pub fn member(member: &Key) -> Self {
        Self::new(&member.namespace, Subject::Member, &member.name)
    }

    /// The members, copies and workloads that name this one as a callee, whether or not it agrees.
    pub fn callers(callee: &Key) -> Self {
        Self::new(&callee.namespace, Subject::Callers, &callee.name)
    }

    /// The copies in a group, and the workloads that are in it without being members.
    pub fn group(namespace: &str, group: &Group) -> Self {
        match group {
            Group::Namespace => Self::new(namespace, Subject::Group, ""),
            Group::Issuer(issuer) => Self::new(namespace, Subject::Group, issuer),
            Group::Cluster(issuer) => Self::new("", Subject::Group, issuer),
        }
    }

    /// The copies of an application's members.
    pub fn application(namespace: &str, name: &str) -> Self {
        Self::new(namespace, Subject::Application, name)
    }

    /// The copies in a namespace.
    pub fn members_in(namespace: &str) -> Self {
        Self::new(namespace, Subject::MembersIn, "")
    }

    /// The copies of the members that admit a whole namespace.
    pub fn admitting(namespace: &str) -> Self {
        Self::new("", Subject::Admitting, namespace)
    }

    /// The workloads whose rollout for this cause has not succeeded, or not yet.
    pub fn cause(cause: &str) -> Self {
        Self::new("", Subject::Cause, cause)
    }

    pub fn public_stores() -> Self {
        Self::new("", Subject::PublicStores, "")
    }

    /// The Certificates that others have ordered in a namespace.
    pub fn unmanaged_in(namespace: &str) -> Self {
        Self::new(namespace, Subject::UnmanagedIn, "")
    }

    /// Those that they have ordered from an issuer that namespaces share.
    pub fn unmanaged_of(issuer: &str) -> Self {
        Self::new("", Subject::UnmanagedOf, issuer)
    }

    fn new(namespace: &str, subject: Subject, name: &str) -> Self {
        Self { key: Key::new(Kind::Copy, namespace, &format!("{subject:?}/{name}")), subject }
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The one namespace that its objects are in, if there is one.
    pub fn namespace(&self) -> Option<&Rc<str>> {
        Some(&self.key.namespace).filter(|namespace| !namespace.is_empty() && self.subject != Subject::Callers)
    }

    /// The kinds that its objects may have.
    pub fn kinds(&self) -> &'static [Kind] {
        match self.subject {
            Subject::Member => &[Kind::Component, Kind::Copy],
            Subject::Callers => &[Kind::Component, Kind::Copy, Kind::Deployment, Kind::StatefulSet, Kind::CronJob],
            Subject::Group => &[Kind::Copy, Kind::Deployment, Kind::StatefulSet, Kind::CronJob],
            Subject::Application | Subject::MembersIn | Subject::Admitting | Subject::PublicStores => &[Kind::Copy],
            Subject::UnmanagedIn | Subject::UnmanagedOf => &[Kind::Certificate],
            Subject::Cause => &[Kind::Deployment, Kind::StatefulSet, Kind::CronJob],
        }
    }

    pub fn all_of(key: &Key, live: &Live) -> Vec<Self> {
        let group = |group| Self::group(&key.namespace, group);
        match &live.facts {
            Facts::Member(member) => member.callees.iter().map(Self::callers).chain([Self::member(key)]).collect(),
            Facts::Copy(copy) => {
                let mut topics = vec![Self::member(&copy.member), Self::members_in(&key.namespace)];
                topics.extend(copy.notes.callees.iter().map(|callee| Self::callers(&callee.key())));
                topics.extend(copy.notes.groups.iter().map(group));
                topics.extend(copy.notes.application.iter().map(|name| Self::application(&key.namespace, name)));
                topics.extend(copy.notes.admits.iter().map(|namespace| Self::admitting(namespace)));
                topics
            }
            Facts::DamagedCopy => live.owner_key(key).iter().map(Self::member).collect(),
            Facts::PublicStore(_) => vec![Self::public_stores()],
            Facts::Certificate(_) if let Some(state) = live.unmanaged_certificate() => {
                let shared = state.issuer.is_cluster_wide().then(|| Self::unmanaged_of(&state.issuer.to_string()));
                shared.into_iter().chain([Self::unmanaged_in(&key.namespace)]).collect()
            }
            Facts::Workload(workload) => {
                let causes = workload.unproven_causes().iter().map(|cause| Self::cause(cause));
                let callees = workload.callees().map(|callee| Self::callers(&callee));
                let group = workload.served().and_then(|served| served.group.as_ref()).map(group);
                causes.chain(callees).chain(group).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Those to which a change of an object is news. A callee does not hear of each step of a caller's pods.
    pub fn touched(key: &Key, states: [Option<&Live>; 2]) -> Vec<Self> {
        let [had, has] = states.map(|live| live.map(|live| Self::all_of(key, live)).unwrap_or_default());
        let is_workload = Kind::WORKLOADS.contains(&key.kind);
        let is_step = |it: &Self| is_workload && it.subject == Subject::Callers && had.contains(it) && has.contains(it);
        let touched: BTreeSet<_> = had.iter().chain(&has).filter(|topic| !is_step(topic)).collect();
        touched.into_iter().cloned().collect()
    }
}

/// Objects by topic.
#[derive(Clone, Default)]
pub struct Topics(BTreeMap<Topic, BTreeMap<Key, Rc<Live>>>);

impl Topics {
    pub fn replace(&mut self, key: &Key, before: Option<&Live>, after: Option<&Rc<Live>>) {
        for topic in before.map(|live| Topic::all_of(key, live)).unwrap_or_default() {
            if self.0.get_mut(&topic).is_some_and(|objects| objects.remove(key).is_some() && objects.is_empty()) {
                self.0.remove(&topic);
            }
        }
        let Some(live) = after else { return };
        for topic in Topic::all_of(key, live) {
            self.0.entry(topic).or_default().insert(key.clone(), live.clone());
        }
    }

    /// In the order of their keys.
    pub fn of(&self, topic: &Topic) -> impl Iterator<Item = (&Key, &Rc<Live>)> {
        self.0.get(topic).into_iter().flatten()
    }

    pub fn get(&self, topic: &Topic, key: &Key) -> Option<&Rc<Live>> {
        self.0.get(topic)?.get(key)
    }

    pub fn related(&self, topic: &Topic) -> Vec<(Key, Rc<Live>)> {
        self.of(topic).map(|(key, live)| (key.clone(), live.clone())).collect()
    }
}
