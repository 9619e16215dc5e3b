//! The Deployment and StatefulSet controllers, and the kubelet.

use std::{rc::Rc, time::Duration};

use serde_json::{Value, json};

use super::{Ca, Cluster, Issued};
use crate::{
    certs::secret_value,
    json::{self, Json},
    plan::{Key, Kind, Pod, names::TRUST_FILES, observed::template},
    time::later,
};

#[derive(Clone, Debug)]
pub struct ModelPod {
    pub workload: Key,
    workload_uid: String,
    pub template: Value,
    /// Who signed the certificate that it read when it started.
    pub signer: Option<Ca>,
    /// For a member's pod, what it read from its copy.
    pub holds: Option<Rc<Holdings>>,
    /// The objects that it needs and that existed when it was created.
    pub found: Vec<Key>,
    pub is_ready: bool,
    pub is_terminating: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holdings {
    pub leaf: Option<Issued>,
    pub trusts: Vec<Ca>,
}

impl Holdings {
    pub(super) fn read(copy: &Value) -> Option<Self> {
        let roots = String::from_utf8(secret_value(copy, TRUST_FILES[0].0)?).unwrap();
        Some(Self { leaf: Issued::read(copy), trusts: Ca::all_in(&roots) })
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

impl Cluster {
    /// Takes each workload and each pod one step, and returns whether any moved.
    pub fn run_pods(&mut self) -> bool {
        self.run_workloads() | (0..self.pods.len()).rev().fold(false, |moved, index| self.step_pod(index) | moved)
    }

    /// Finishes every rollout, and leaves the old pods terminating.
    pub fn roll_out(&mut self) {
        self.run_until_quiet(|cluster| {
            let starting: Vec<_> = (0..cluster.pods.len()).filter(|it| !cluster.pods[*it].is_terminating).collect();
            starting.into_iter().fold(false, |moved, index| cluster.step_pod(index) | moved) | cluster.run_workloads()
        });
    }

    fn run_workloads(&mut self) -> bool {
        let workloads = self.keys(&[Kind::Deployment, Kind::StatefulSet]);
        workloads.iter().fold(false, |moved, key| self.step_workload(key) | moved)
    }

    /// A Deployment starts a pod before it stops one, and a StatefulSet does it the other way round.
    pub fn step_workload(&mut self, key: &Key) -> bool {
        let workload = self.json(key).clone();
        let (uid, template) = (workload.text("/metadata/uid"), template::of(&workload));
        let desired = usize::try_from(workload.number("/spec/replicas").unwrap_or(1)).unwrap();
        let is_own = |pod: &ModelPod| pod.workload_uid == uid && !pod.is_terminating;
        let counts = |pods: &[ModelPod]| {
            let count = |test: &dyn Fn(&ModelPod) -> bool| pods.iter().filter(|pod| is_own(pod) && test(pod)).count();
            [count(&|_| true), count(&|pod| pod.is_ready), count(&|pod| pod.template == *template)]
        };
        let [total, ready, updated] = counts(&self.pods);
        let surge = usize::from(key.kind == Kind::Deployment);
        let may_stop = |pod: &ModelPod| !pod.is_ready || ready >= desired + surge;
        let outdated = self.pods.iter().position(|pod| is_own(pod) && pod.template != *template && may_stop(pod));
        let surplus = self.pods.iter().position(|pod| is_own(pod) && updated > desired && may_stop(pod));
        if let Some(index) = outdated.or(surplus) {
            self.pods[index].is_terminating = true;
        } else if updated < desired && total < desired + surge {
            self.create_pod(key, uid, template);
        }
        let [total, ready, updated] = counts(&self.pods);
        let generation = workload.at("/metadata/generation");
        let status = json!({"observedGeneration": generation, "replicas": total, "readyReplicas": ready, "updatedReplicas": updated});
        self.set_status(key, status)
    }

    fn create_pod(&mut self, workload: &Key, uid: &str, template: &Value) {
        let mut pod = ModelPod {
            workload: workload.clone(),
            workload_uid: uid.to_owned(),
            template: template.clone(),
            signer: None,
            holds: None,
            found: Vec::new(),
            is_ready: false,
            is_terminating: false,
        };
        let headless = (workload.kind == Kind::StatefulSet)
            .then(|| workload.sibling(Kind::Service, &format!("{}-headless", workload.name)));
        let certificate = template::tls_secret(template).map(|secret| workload.sibling(Kind::Certificate, &secret));
        pod.found = headless.into_iter().chain(certificate).filter(|key| self.has(key)).collect();
        self.pods.push(pod);
    }

    /// Starts a pod, stops one whose workload has gone, or ends one that is terminating.
    pub fn step_pod(&mut self, index: usize) -> bool {
        let pod = &self.pods[index];
        let holds = self.holdings(&pod.workload, &pod.template);
        let issued = |secret: String| Issued::read(self.json(&pod.workload.sibling(Kind::Secret, &secret)));
        let certificate = match &holds {
            Some(holds) => holds.as_ref().map_or(Some(None), |holds| holds.leaf.clone().map(Some)),
            None => template::tls_secret(&pod.template).map(issued),
        };
        if pod.is_terminating {
            self.pods.remove(index);
        } else if self.is_deserted(pod) {
            self.pods[index].is_terminating = true;
        } else if !pod.is_ready && certificate != Some(None) && !(self.broken)(self, pod) {
            self.pods[index].holds = holds.flatten();
            (self.pods[index].is_ready, self.pods[index].signer) = (true, certificate.flatten().map(|it| it.signer));
        } else {
            return false;
        }
        true
    }

    /// What a pod of a member's template would read now. The inner `None` means that its copy is missing.
    pub fn holdings(&self, workload: &Key, template: &Value) -> Option<Option<Rc<Holdings>>> {
        let volume = template.items("/spec/volumes").iter().find(|volume| volume.text("/name") == "rco-trust")?;
        let copy = self.objects.get(&workload.sibling(Kind::Copy, volume.text("/secret/secretName")));
        Some(copy.and_then(|copy| copy.holds.clone()))
    }

    pub fn is_deserted(&self, pod: &ModelPod) -> bool {
        self.json(&pod.workload).text("/metadata/uid") != pod.workload_uid
    }

    pub(super) fn as_listed(&self, pod: &ModelPod) -> Pod {
        let owner = json!({"kind": pod.workload.kind.info().kind, "name": *pod.workload.name});
        let deadline = pod.is_terminating.then(|| later(self.now, Duration::from_secs(30)).to_string());
        let mut object = pod.template.clone();
        json::merge(&mut object, json!({"metadata": {"ownerReferences": [owner], "deletionTimestamp": deadline}}));
        Pod::read(&object)
    }
}
