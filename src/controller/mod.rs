//! The loop: events fill the cache and the queue, and each pass observes, plans, acts and reports.
//!
//! Everything runs on one thread. The work is all waiting, one thread keeps the memory small, and a
//! plan sees a cache that cannot change under it. No borrow is held across an await.

mod act;
mod apis;
mod cache;
mod discover;
mod entry;
mod fights;
mod health;
mod interests;
mod lifecycle;
mod locks;
mod memory;
mod operations;
mod pacer;
mod pass;
mod queue;
pub mod rbac;
mod report;
mod view;
mod watches;

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
    time::Duration,
};

pub use lifecycle::run;

use crate::{
    api::Api,
    cluster::{Client, ClientOptions, Resource},
    plan::{Key, Kind, Settings},
};

pub struct Options {
    /// One empty name means all.
    pub namespaces: Vec<String>,
    pub operator_namespace: Option<String>,
    /// `None` turns leader election off.
    pub lease_duration: Option<Duration>,
    pub health_address: String,
    pub metrics_address: String,
    pub concurrency: usize,
    pub legacy_api: bool,
    /// `None` turns RuntimeOperation off.
    pub operation_timeout: Option<Duration>,
    pub client: ClientOptions,
}

impl Options {
    fn follows(&self, kind: Kind) -> bool {
        (self.legacy_api || kind.api() != Some(Api::Legacy))
            && (self.operation_timeout.is_some() || !kind.is_operation())
    }
}

struct Operator {
    client: Client,
    options: Options,
    namespace: String,
    is_leading: Cell<bool>,
    /// `None` until the ConfigMap has been read, or is known to be out of reach.
    settings: RefCell<Option<Rc<Settings>>>,
    apis: RefCell<apis::Apis>,
    rediscovery: discover::Requests,
    cache: RefCell<cache::Cache>,
    interests: RefCell<interests::Interests>,
    queue: queue::Queue,
    pacer: RefCell<pacer::Pacer>,
    pacer_changed: tokio::sync::Notify,
    locks: locks::Locks,
    memories: RefCell<HashMap<Key, memory::Memory>>,
    executions: RefCell<operations::Executions>,
}

impl Operator {
    fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().clone().unwrap_or_default()
    }

    fn resource(&self, kind: Kind) -> Resource {
        let (info, served) = (kind.info(), self.apis.borrow().version(kind));
        Resource {
            group: info.group,
            version: served.or(info.versions.first().copied()).unwrap_or_default(),
            plural: info.plural,
        }
    }

    fn remember<T>(&self, key: &Key, change: impl FnOnce(&mut memory::Memory) -> T) -> T {
        change(self.memories.borrow_mut().entry(key.clone()).or_default())
    }

    /// For a change that could matter to any component.
    fn wake_all(&self) {
        let cache = self.cache.borrow();
        for kind in Kind::ALL.iter().filter(|kind| kind.api().is_some()) {
            cache.of_kind(*kind, "").for_each(|(key, _)| self.queue.push(key, queue::Lane::Background));
        }
    }
}
