//! Pods, and the kubelet.

use std::{rc::Rc, time::Duration};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{Ca, Cluster, Issued, Revision};
use crate::{
    certs::secret_value,
    json::{self, Json},
    plan::{
        Key, Kind, Pod, PublicStore,
        names::{CALLERS_FILES, TRUST_FILES},
    },
    time::later,
};

#[derive(Clone, Debug)]
pub struct ModelPod {
    pub workload: Key,
    pub name: String,
    pub uid: String,
    pub revision: Revision,
    /// In a StatefulSet.
    pub ordinal: Option<usize>,
    pub created_at: Timestamp,
    pub template: Value,
    /// What it read when it started. It cannot start while a Secret is missing.
    pub files: Option<Rc<Files>>,
    /// Who signed the certificate that it read.
    pub signer: Option<Ca>,
    /// For a member's pod, what it read from its copy.
    pub holds: Option<Rc<Holdings>>,
    /// The objects that it needs and that existed when it was created.
    pub found: Vec<Key>,
    pub is_ready: bool,
    pub is_terminating: bool,
}

/// As a Secret has them, in Base64.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Files {
    /// `tls.crt`
    pub chain: Option<String>,
    /// The `ca.crt` beside it.
    pub issuer: Option<String>,
    /// A member's `ca.crt` in `$TRUST_DIR`.
    pub roots: Option<String>,
    /// Its `callers.crt`.
    pub callers: Option<String>,
    /// The file with the public roots too.
    pub public: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holdings {
    pub leaf: Option<Issued>,
    pub trusts: Vec<Ca>,
    pub lets_in: Vec<Ca>,
}

impl Holdings {
    pub(super) fn read(copy: &Value) -> Option<Self> {
        let roots =
            |[(key, _), _]: [(&str, &str); 2]| Some(Ca::all_in(str::from_utf8(&secret_value(copy, key)?).ok()?));
        Some(Self { leaf: Issued::read(copy), trusts: roots(TRUST_FILES)?, lets_in: roots(CALLERS_FILES)? })
    }
}

impl ModelPod {
    pub fn account(&self) -> Key {
        self.workload.sibling(Kind::ServiceAccount, self.template.text("/spec/serviceAccountName"))
    }

    pub fn is_serving(&self) -> bool {
        self.is_ready && !self.is_terminating
    }
}

/// The name of the Secret behind one of a template's volumes.
pub fn mounted<'a>(template: &'a Value, volume: &str) -> Option<&'a str> {
    let volume = template.items("/spec/volumes").iter().find(|it| it.text("/name") == volume)?;
    volume.at("/secret/secretName").as_str()
}

impl Cluster {
    /// Takes each workload and each pod one step, and returns whether any moved.
    pub fn run_pods(&mut self) -> bool {
        self.run_workloads() | (0..self.pods.len()).rev().fold(false, |moved, index| self.step_pod(index) | moved)
    }

    /// Finishes every rollout, and leaves the old pods terminating unless a StatefulSet needs their names.
    pub fn roll_out(&mut self) {
        self.run_until_quiet(|cluster| {
            let may_move = |pod: &ModelPod| !pod.is_terminating || (pod.ordinal.is_some() && !cluster.is_deserted(pod));
            let moving: Vec<_> = (0..cluster.pods.len()).rev().filter(|it| may_move(&cluster.pods[*it])).collect();
            moving.into_iter().fold(false, |moved, index| cluster.step_pod(index) | moved) | cluster.run_workloads()
        });
    }

    pub(super) fn create_pod(&mut self, revision: &Revision, ordinal: Option<usize>) {
        let (workload, uid) = (&revision.workload, self.new_uid());
        let headless = ordinal.map(|_| workload.sibling(Kind::Service, &format!("{}-headless", workload.name)));
        let certificate =
            mounted(&revision.template, "svc-certificate").map(|it| workload.sibling(Kind::Certificate, it));
        self.pods.push(ModelPod {
            workload: workload.clone(),
            name: ordinal.map_or(format!("{}-{uid}", revision.name), |ordinal| format!("{}-{ordinal}", workload.name)),
            uid,
            revision: revision.clone(),
            ordinal,
            created_at: self.now,
            template: Value::clone(&revision.template),
            files: None,
            signer: None,
            holds: None,
            found: headless.into_iter().chain(certificate).filter(|key| self.has(key)).collect(),
            is_ready: false,
            is_terminating: false,
        });
    }

    /// Starts a pod, stops one whose workload has gone, or ends one that is terminating.
    ///
    /// A broken pod starts too. If it is mended, it turns ready on the files that it read then.
    pub fn step_pod(&mut self, index: usize) -> bool {
        let pod = &self.pods[index];
        if pod.is_terminating {
            self.pods.remove(index);
            return true;
        }
        if self.is_deserted(pod) {
            self.pods[index].is_terminating = true;
            return true;
        }
        let is_well = !(self.broken)(self, pod) && !self.unwell.contains(&pod.workload);
        let has_started = pod.files.is_none() && self.read_files(index);
        let pod = &mut self.pods[index];
        let turns_ready = !pod.is_ready && pod.files.is_some() && is_well;
        pod.is_ready |= turns_ready;
        has_started || turns_ready
    }

    /// Starts a pod's container again. A volume whose Secret has gone keeps its files.
    pub fn restart_container(&mut self, index: usize) {
        self.pods[index].is_ready = false;
        self.read_files(index);
    }

    fn read_files(&mut self, index: usize) -> bool {
        let ModelPod { workload, template, .. } = &self.pods[index];
        let Some(files) = self.files(workload, template) else { return false };
        let leaf = mounted(template, "svc-certificate").and_then(|name| Issued::read(self.volume(workload, name)));
        let holds = self.holdings(workload, template).flatten();
        let pod = &mut self.pods[index];
        (pod.files, pod.signer, pod.holds) = (Some(files.into()), leaf.map(|leaf| leaf.signer), holds);
        true
    }

    /// What a pod of this template would read now. `None` if it could not start.
    pub fn files(&self, workload: &Key, template: &Value) -> Option<Files> {
        let file = |volume, key| match mounted(template, volume) {
            Some(name) => Some(Some(self.volume(workload, name).at("/data").get(key)?.as_str()?.to_owned())),
            None => Some(None),
        };
        let format = mounted(template, "rco-trust-public").map(PublicStore::format_of);
        Some(Files {
            chain: file("svc-certificate", "tls.crt")?,
            issuer: file("svc-certificate", "ca.crt").flatten(),
            roots: file("rco-trust", TRUST_FILES[0].0)?,
            callers: file("rco-trust", CALLERS_FILES[0].0)?,
            public: file("rco-trust-public", format.map_or("", |it| it.file()))?,
        })
    }

    fn volume(&self, workload: &Key, name: &str) -> &Value {
        let copy = workload.sibling(Kind::Copy, name);
        if self.has(&copy) { self.json(&copy) } else { self.json(&Key { kind: Kind::Secret, ..copy }) }
    }

    /// What a pod of a member's template would read now. The inner `None` means that its copy is missing.
    pub fn holdings(&self, workload: &Key, template: &Value) -> Option<Option<Rc<Holdings>>> {
        let copy = workload.sibling(Kind::Copy, mounted(template, "rco-trust")?);
        Some(self.copies.get(&self.store, &copy, Holdings::read))
    }

    pub fn is_deserted(&self, pod: &ModelPod) -> bool {
        self.json(&pod.workload).text("/metadata/uid") != pod.revision.workload_uid
    }

    pub(super) fn as_listed(&self, pod: &ModelPod) -> Pod {
        let Revision { workload, workload_uid, name, uid, .. } = &pod.revision;
        let (owner, labels) = match pod.ordinal {
            _ if workload.kind == Kind::CronJob => (json!({"kind": "Job", "name": name, "uid": uid}), json!({})),
            Some(_) => (
                json!({"kind": "StatefulSet", "name": *workload.name, "uid": workload_uid}),
                json!({"controller-revision-hash": name}),
            ),
            None => (
                json!({"kind": "ReplicaSet", "name": name, "uid": uid}),
                json!({"pod-template-hash": name.rsplit('-').next()}),
            ),
        };
        let mut object = pod.template.clone();
        let rest = json!({
            "metadata": {
                "name": pod.name, "namespace": *workload.namespace, "uid": pod.uid, "labels": labels,
                "ownerReferences": [owner], "creationTimestamp": pod.created_at.to_string(),
                "deletionTimestamp": pod.is_terminating.then(|| later(self.now, Duration::from_secs(30)).to_string()),
            },
            "spec": {"nodeName": "node"},
            "status": {
                "phase": if pod.files.is_some() { "Running" } else { "Pending" },
                "conditions": [{"type": "Ready", "status": if pod.is_ready { "True" } else { "False" }}],
            },
        });
        json::merge(&mut object, rest);
        Pod::read(&object)
    }
}
