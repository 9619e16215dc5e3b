//! What a plan may know about the cluster.
//!
//! A plan does no I/O. Where it asks for something that has not been fetched yet, it ends with a
//! [`Need`]; the caller meets it and plans again. So the code that uses a fact is the only place
//! that says it is needed, and nothing is fetched in vain.

use std::{ops::ControlFlow, rc::Rc};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    key::Key,
    kind::Kind,
    names::{COMPONENT, INSTANCE, OPERATOR},
    observed::{Census, Live, Pod, Question, Topic},
    reason::Notice,
    settings::Settings,
};
use crate::certs::InstalledFields;

/// What a step of a plan gives back.
pub type Step<T = ()> = Result<T, Need>;

/// Is shown objects until it breaks off. A namespace can hold thousands, and often the first gives the answer.
pub type Visitor<'a> = &'a mut dyn FnMut(&Live) -> ControlFlow<()>;

#[derive(Clone, Debug)]
pub enum Need {
    Lookup(Key),
    Lookups(Vec<Key>),
    Read(Query),
    Pods(PodQuery),
    /// A cache is still filling. Anything concluded now could be wrong.
    Sync,
    /// It cannot be had. The step that asked is skipped, and the rest of the plan goes on.
    Unavailable(Notice),
}

/// For a read that a step can do without, and that must not block the component.
pub fn unless_unavailable<T>(read: Step<T>) -> Step<Option<T>> {
    match read {
        Err(Need::Unavailable(_)) => Ok(None),
        read => read.map(Some),
    }
}

/// Something too large or too sensitive to keep between passes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Object(Key),
    /// The fields of an object that are ours, or were the Go operator's.
    Owned(Key),
    /// A list of the Events in which a workload says that it cannot create pods.
    CreateFailures(Key),
    /// A list of the Jobs that have been made from a CronJob, by its schedule or by hand.
    Jobs(Key),
    /// A list of the Events about the pod or Job that has this UID.
    PodEvents(Key, Box<str>),
    /// A list of the Events about a Certificate.
    Events(Key),
    /// A list of the kinds in the API group of a Certificate's issuer.
    IssuerKinds(Key, String),
}

impl Query {
    pub fn key(&self) -> &Key {
        let (Self::Object(key)
        | Self::Owned(key)
        | Self::CreateFailures(key)
        | Self::Jobs(key)
        | Self::PodEvents(key, _)
        | Self::Events(key)
        | Self::IssuerKinds(key, _)) = self;
        key
    }

    /// Whether it is worth asking again once that object has been written or read afresh.
    pub fn depends_on(&self, object: &Key) -> bool {
        self.key() == object && !matches!(self, Self::Events(_) | Self::IssuerKinds(..))
    }
}

/// Which pods to list, within the component's namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PodQuery {
    ThisComponent,
    EveryV1Component,
}

impl PodQuery {
    pub fn label_selector(self, component: &str) -> String {
        match self {
            Self::ThisComponent => format!("{INSTANCE}={component}"),
            Self::EveryV1Component => COMPONENT.to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Serving {
    At(&'static str),
    /// Served only in these API versions, which we cannot write.
    OnlyIn(Vec<String>),
    Absent,
}

/// The cluster, as one component's plan sees it. Asking changes no answer.
pub trait World {
    fn now(&self) -> Timestamp;

    /// When the operator started.
    fn watching_since(&self) -> Timestamp {
        self.now()
    }

    fn settings(&self) -> &Settings;

    /// The API server's release. Where it is not known, it counts as the latest.
    fn kubernetes(&self) -> Option<semver::Version> {
        None
    }

    /// Whether the operator sees what happens in this namespace.
    fn watches(&self, _namespace: &str) -> bool {
        true
    }

    fn serving(&self, kind: Kind) -> Step<Serving>;

    fn serves(&self, kind: Kind) -> Step<bool> {
        Ok(matches!(self.serving(kind)?, Serving::At(_)))
    }

    fn certificate_fields(&self) -> Rc<InstalledFields>;

    /// An object of a kind that is cached as a whole. `None` too if the kind is not served.
    fn get(&self, key: &Key) -> Step<Option<Rc<Live>>>;

    /// The same, for a step that has no use for the object unless it is the component's own.
    fn get_own(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        self.get(key)
    }

    /// An object that is cached only while some component refers to it.
    fn lookup(&self, key: &Key) -> Step<Option<Rc<Live>>>;

    /// Null if there is no such object.
    fn read(&self, query: &Query) -> Step<Rc<Value>>;

    /// Empty where the operator may not list pods, which leaves their workloads' status to decide.
    fn pods(&self, query: PodQuery) -> Step<Rc<[Pod]>>;

    /// The objects of `key`'s kind and namespace whose [`Live::link`] is `key`'s name.
    fn linked(&self, key: &Key) -> Step<Vec<(Key, Rc<Live>)>>;

    /// Visits the cached objects of this kind in the component's namespace.
    fn scan(&self, kind: Kind, visit: Visitor) -> Step<ControlFlow<()>>;

    /// The cached objects of a topic, in the order of their keys. One that spans namespaces leaves out any
    /// that cannot be listed.
    fn related(&self, topic: &Topic) -> Step<Vec<(Key, Rc<Live>)>>;

    /// The watched namespaces that may hold objects of the topic, and cannot be listed.
    fn unlisted(&self, _: &Topic) -> Step<Vec<Rc<str>>> {
        Ok(Vec::new())
    }

    /// Has the component planned again when an object of the topic changes.
    fn follow(&self, _: &Topic) {}

    /// It knows nothing of the namespaces that are [unlisted](Self::unlisted).
    fn census(&self, question: &Question) -> Step<Rc<Census>>;

    /// Where the operator's settings are.
    fn own_namespace(&self) -> String {
        OPERATOR.to_owned()
    }

    /// Whether the component may start a rollout that its user did not ask for.
    fn has_rollout_slot(&self) -> bool;
}
