//! The sandbox with what only tests need: a cache and a cert-manager that lag, faults, and pods.
//!
//! A test scripts it into some state and looks at the plan. The simulation takes its parts through
//! one small step at a time, in any order. Scenarios on real servers show that it is true to life.

mod ca;
mod cert_manager;
mod issued;
mod jobs;
mod operator;
mod pods;
mod server;
mod workloads;

use std::{
    collections::BTreeSet,
    ops::{Deref, DerefMut, RangeInclusive},
    time::Duration,
};

pub use ca::{Ca, DAY, KeyId, START};
pub use issued::Issued;
use k8s_openapi::jiff::Timestamp;
pub use operator::{Fault, News, Planned};
pub use pods::{Files, Holdings, ModelPod, mounted};
use serde_json::{Value, json};
use server::Memo;
pub use workloads::{Revision, template_of};

use crate::{
    api::{Api, Component},
    json::{self, Json},
    plan::{Key, Kind, Plan},
    sandbox::{Sandbox, Store},
    time::later,
};

pub const APP: &str = "app";
pub const NAMESPACE: &str = "shop";

pub struct Cluster {
    sandbox: Sandbox,
    /// Kinds that are not served, beside OpenShift's.
    pub absent: BTreeSet<Kind>,
    /// Kinds whose every read fails.
    pub unreadable: BTreeSet<Kind>,
    /// Kinds whose every write is refused.
    pub refused: BTreeSet<Kind>,
    /// Which workloads the server refuses for what they say.
    pub is_unacceptable: fn(&Value) -> bool,
    pub unwatched: Option<&'static str>,
    /// A namespace that is watched, and that the operator may not list.
    pub unlistable: Option<&'static str>,
    /// Which pods never turn ready.
    pub broken: fn(&Cluster, &ModelPod) -> bool,
    /// Workloads whose pods do not turn ready for now.
    pub unwell: BTreeSet<Key>,
    /// A namespace in which no Secret can be created.
    pub out_of_quota: Option<&'static str>,
    /// The cluster's default.
    pub ingress_class: Option<&'static str>,
    pub cert_manager_version: &'static str,
    /// By how many seconds issuers date a certificate back.
    pub backdating: i64,
    /// Whether cert-manager renews by itself, and a generated CA lasts only as long as it was asked to.
    pub renews_on_time: bool,
    /// What cert-manager gives the CAs that it generates.
    pub key_id: KeyId,
    /// The seconds to which a ClusterIssuer cuts or stretches a duration.
    pub granted_lifetimes: RangeInclusive<i64>,
    pub has_rollout_slot: bool,
    /// Whether the rollouts under way count against `maxConcurrentRollouts` too.
    pub counts_slots: bool,
    pub may_list_pods: bool,
    pub pods: Vec<ModelPod>,
    /// Each workload's latest is its last.
    pub revisions: Vec<Revision>,
    /// About any Certificate. `None` makes it a mistake to ask.
    pub certificate_events: Option<Value>,
    /// In any external issuer's group. `None` makes it a mistake to ask.
    pub issuer_kinds: Option<Value>,
    /// The reason of each Event that a write has led to.
    pub events: Vec<String>,
    /// What the cache has learnt since someone last emptied this. The simulation wakes components by it.
    pub news: Vec<News>,
    /// What the operator's watches have brought so far.
    cache: Store,
    components: Memo<Component>,
    copies: Memo<Holdings>,
    /// How many self-signed certificates have been issued.
    self_signed: u8,
    /// The first CA of each namespace that has had one generated.
    generated: Vec<Ca>,
    last_uid: u64,
}

impl Deref for Cluster {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

pub fn key(kind: Kind, name: &str) -> Key {
    Key::new(kind, NAMESPACE, name)
}

impl Cluster {
    /// Holds one component, of whose spec only the image may be left out.
    pub fn with(spec: Value) -> Self {
        Self::with_api(Api::V1, spec)
    }

    pub fn with_api(api: Api, spec: Value) -> Self {
        let mut cluster = Self {
            sandbox: Sandbox::default(),
            absent: [Kind::Route, Kind::ImageStream].into(),
            unreadable: BTreeSet::new(),
            refused: BTreeSet::new(),
            is_unacceptable: |_| false,
            unwatched: None,
            unlistable: None,
            broken: |_, _| false,
            unwell: BTreeSet::new(),
            out_of_quota: None,
            ingress_class: None,
            cert_manager_version: "v1",
            backdating: 0,
            renews_on_time: false,
            key_id: KeyId::Sha1,
            granted_lifetimes: 0..=i64::MAX,
            has_rollout_slot: true,
            counts_slots: false,
            may_list_pods: true,
            pods: Vec::new(),
            revisions: Vec::new(),
            certificate_events: None,
            issuer_kinds: None,
            events: Vec::new(),
            news: Vec::new(),
            cache: Store::default(),
            components: Memo::default(),
            copies: Memo::default(),
            self_signed: 0,
            generated: Vec::new(),
            last_uid: 0,
        };
        cluster.now = Timestamp::from_second(START).unwrap();
        cluster.add_component(api, APP, spec);
        cluster
    }

    /// The same, once its app is up.
    pub fn running(spec: Value) -> Self {
        let mut cluster = Self::with(spec);
        cluster.settle();
        assert!(cluster.is_ready(APP), "{:?}", cluster.plan().blockers);
        cluster
    }

    pub fn add_component(&mut self, api: Api, name: &str, spec: Value) {
        let mut component = json!({"spec": {"applicationImage": "app:1"}});
        json::merge(&mut component, json!({"spec": spec}));
        self.put(&key(Kind::of_component(api), name), component);
    }

    pub fn component_key(&self, name: &str) -> Key {
        let legacy = key(Kind::LegacyComponent, name);
        if self.has(&legacy) { legacy } else { key(Kind::Component, name) }
    }

    /// Merges a change into the spec. Null removes a field.
    pub fn edit(&mut self, change: Value) {
        self.patch(&self.component_key(APP), json!({"spec": change}));
    }

    pub fn wait(&mut self, seconds: u64) {
        self.now = later(self.now, Duration::from_secs(seconds));
    }

    /// Runs everything until nothing moves. Time stands still.
    pub fn settle(&mut self) {
        self.run_until_quiet(|cluster| cluster.run_operator() | cluster.run_cert_manager() | cluster.run_pods());
    }

    /// The same, with no pod started or stopped.
    pub fn settle_without_pods(&mut self) {
        self.run_until_quiet(|cluster| cluster.run_operator() | cluster.run_cert_manager());
    }

    pub fn run_until_quiet(&mut self, step: impl Fn(&mut Self) -> bool) {
        assert!((0..200).any(|_| !step(self)), "the cluster never comes to rest");
    }

    pub fn is_ready(&self, name: &str) -> bool {
        self.json(&self.component_key(name)).condition("Ready").is_some_and(|ready| ready.text("/status") == "True")
    }

    /// The reason and the message of a condition of [`APP`], which are empty if it has none.
    pub fn condition(&self, type_: &str) -> (&str, &str) {
        let condition = self.json(&self.component_key(APP)).condition(type_).unwrap_or(&Value::Null);
        (condition.text("/reason"), condition.text("/message"))
    }

    pub fn template(&self, kind: Kind) -> Value {
        template_of(self.json(&key(kind, APP))).clone()
    }

    /// The CAs in the trust bundle.
    pub fn trusted(&self) -> Vec<Ca> {
        Ca::listed_in(self.json(&key(Kind::ConfigMap, "rco-trust-bundle")).text("/data/ca.crt"))
    }

    /// For a pod or a ReplicaSet.
    fn new_uid(&mut self) -> String {
        self.last_uid += 1;
        format!("u{}", self.last_uid)
    }
}

/// The names of the reasons for which a plan is blocked, and of those that it warns of.
pub fn reasons(plan: &Plan) -> Vec<&str> {
    plan.blockers.iter().chain(&plan.warnings).map(|notice| notice.reason.name()).collect()
}
