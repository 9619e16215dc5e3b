//! What a plan may know about the cluster.
//!
//! A plan does no I/O. Where it asks for something that has not been fetched yet, it ends with a
//! [`Need`]; the caller meets it and plans again. So the code that uses a fact is the only place
//! that says it is needed, and nothing is fetched in vain.

use std::rc::Rc;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{Blocker, Kind, Live, Settings};
use crate::certs::InstalledFields;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    /// Empty for a cluster-scoped kind.
    pub namespace: Rc<str>,
    pub name: Rc<str>,
}

impl Key {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    /// Another object in the same namespace.
    pub fn sibling(&self, kind: Kind, name: &str) -> Self {
        Self {
            kind,
            namespace: if kind.is_namespaced() { self.namespace.clone() } else { "".into() },
            // Most children have their component's name.
            name: if *self.name == *name { self.name.clone() } else { name.into() },
        }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Something too large or too sensitive to keep between passes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Object(Key),
    /// The fields of an object that are ours, or were our predecessor's.
    Owned(Key),
    /// A list of the Events in which a workload says that it cannot create pods.
    CreateFailures(Key),
}

#[derive(Debug)]
pub enum Need {
    Lookup(Key),
    Read(Query),
    /// A cache is still filling. Anything concluded now could be wrong.
    Sync,
    /// It cannot be had. The step that asked is skipped, and the rest of the plan goes on.
    Unavailable(Blocker),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Serving {
    At(&'static str),
    /// Served only in these API versions, which we cannot write.
    OnlyIn(Vec<String>),
    Absent,
}

pub trait World {
    fn now(&self) -> Timestamp;

    fn settings(&self) -> &Settings;

    fn serving(&self, kind: Kind) -> Result<Serving, Need>;

    fn certificate_fields(&self) -> Rc<InstalledFields>;

    /// An object of a kind that is cached as a whole. `None` too if the kind is not served.
    fn get(&self, key: &Key) -> Result<Option<Rc<Live>>, Need>;

    /// An object that is cached only while some component refers to it.
    fn lookup(&self, key: &Key) -> Result<Option<Rc<Live>>, Need>;

    /// Null if there is no such object.
    fn read(&self, query: &Query) -> Result<Rc<Value>, Need>;

    /// The objects of `key`'s kind and namespace whose [`Live::link`] is `key`'s name.
    fn linked(&self, key: &Key) -> Result<Vec<(Key, Rc<Live>)>, Need>;

    /// Whether any cached object of this kind in the component's namespace passes the test.
    fn any(&self, kind: Kind, test: &dyn Fn(&Live) -> bool) -> Result<bool, Need>;

    /// Asks for one of the slots for rollouts that the operator starts. Sooner expiry goes first.
    fn may_roll(&self, expires: Timestamp) -> bool;
}

impl Query {
    pub fn key(&self) -> &Key {
        let (Self::Object(key) | Self::Owned(key) | Self::CreateFailures(key)) = self;
        key
    }
}
