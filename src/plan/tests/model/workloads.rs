//! The controllers of Deployments, ReplicaSets and StatefulSets, with a surge of one and no pod unavailable.

use std::rc::Rc;

use serde_json::{Value, json};

use super::{Cluster, ModelPod, jobs::Run};
use crate::{
    json::{self, Json},
    plan::{Key, Kind},
};

/// A template that a workload has had: a ReplicaSet, a StatefulSet's ControllerRevision, or a Job.
#[derive(Clone, Debug)]
pub struct Revision {
    pub workload: Key,
    pub workload_uid: String,
    pub name: String,
    pub uid: String,
    pub template: Rc<Value>,
    /// A ReplicaSet has the annotations that its Deployment last had with this template.
    pub(super) annotations: Rc<Value>,
    /// How many pods a ReplicaSet keeps.
    pub replicas: usize,
    pub run: Option<Run>,
}

pub fn template_of(workload: &Value) -> &Value {
    workload.pointer("/spec/jobTemplate").unwrap_or(workload).at("/spec/template")
}

impl Cluster {
    pub fn run_workloads(&mut self) -> bool {
        let workloads = self.keys(&Kind::PRESENTING);
        workloads.iter().fold(false, |moved, key| self.step_workload(key) | moved)
    }

    /// Returns whether anything moved.
    pub fn step_workload(&mut self, key: &Key) -> bool {
        let mut revisions = std::mem::take(&mut self.revisions);
        revisions.retain(|it| self.json(&it.workload).text("/metadata/uid") == it.workload_uid);
        let (mut own, others): (Vec<_>, _) = revisions.into_iter().partition(|it| it.workload == *key);
        self.revisions = others;
        let workload = self.json(key).clone();
        let sizes = |own: &[Revision], pods: &[ModelPod]| {
            (own.iter().map(|it| it.replicas).collect::<Vec<_>>(), pods.iter().filter(|it| !it.is_terminating).count())
        };
        let before = sizes(&own, &self.pods);
        let status = match key.kind {
            Kind::CronJob => self.step_jobs(&workload, &mut own),
            _ => self.step_rollout(key, &workload, &mut own),
        };
        let has_moved = before != sizes(&own, &self.pods);
        self.revisions.extend(own);
        self.set_status(key, status) | has_moved
    }

    /// Returns the workload's status.
    fn step_rollout(&mut self, key: &Key, workload: &Value, own: &mut Vec<Revision>) -> Value {
        let template = workload.at("/spec/template");
        match own.iter().position(|it| *it.template == *template) {
            Some(index) => own[index..].rotate_left(1),
            None if *workload.at("/spec/paused") == true => {}
            None => own.push(Revision {
                workload: key.clone(),
                workload_uid: workload.text("/metadata/uid").to_owned(),
                name: format!("{}-{}", key.name, &json::digest_of(template)[..8]),
                uid: self.new_uid(),
                template: template.clone().into(),
                annotations: Rc::default(),
                replicas: 0,
                run: None,
            }),
        }
        if let Some(latest) = own.last_mut().filter(|it| *it.template == *template) {
            latest.annotations = workload.at("/metadata/annotations").clone().into();
        }
        let mut status = match key.kind {
            Kind::Deployment => self.step_deployment(workload, own),
            _ => self.step_stateful_set(workload, own),
        };
        status["observedGeneration"] = workload.at("/metadata/generation").clone();
        status
    }

    /// As `kubectl rollout undo`. Returns whether there was an earlier template.
    pub fn undo_rollout(&mut self, key: &Key) -> bool {
        let mut workload = self.json(key).clone();
        let is_earlier = |it: &&Revision| it.workload == *key && *it.template != *workload.at("/spec/template");
        let Some(earlier) = self.revisions.iter().filter(|it| it.run.is_none()).rfind(is_earlier) else { return false };
        workload["spec"]["template"] = Value::clone(&earlier.template);
        if key.kind == Kind::Deployment {
            workload["metadata"]["annotations"] = Value::clone(&earlier.annotations);
        }
        self.put(key, workload);
        true
    }

    /// Deletes an object that is no child of a component, such as a pod or a ReplicaSet. Returns whether it was there.
    pub fn discard(&mut self, key: &Key, uid: &str) -> bool {
        let mut was_there = self.revisions.extract_if(.., |it| it.uid == uid).count() > 0;
        for pod in self.pods.iter_mut().filter(|pod| pod.uid == uid || pod.revision.uid == uid) {
            was_there |= !std::mem::replace(&mut pod.is_terminating, true);
        }
        if self.json(key).text("/metadata/uid") == uid {
            self.delete(key);
            return true;
        }
        was_there
    }

    fn pods_of<'a>(&'a self, revision: &'a Revision) -> impl Iterator<Item = &'a ModelPod> {
        self.pods.iter().filter(|pod| pod.revision.uid == revision.uid)
    }

    fn ready_in(&self, revision: &Revision) -> usize {
        self.pods_of(revision).filter(|pod| pod.is_serving()).count().min(revision.replicas)
    }

    fn step_deployment(&mut self, deployment: &Value, sets: &mut [Revision]) -> Value {
        let desired = desired(deployment);
        if *deployment.at("/spec/paused") == true || desired == 0 {
            scale(sets, desired);
        } else if let [old @ .., new] = sets {
            if deployment.text("/spec/strategy/type") == "Recreate" {
                old.iter_mut().for_each(|set| set.replicas = 0);
                if old.iter().all(|set| self.pods_of(set).next().is_none()) {
                    new.replicas = desired;
                }
            } else {
                self.roll(old, new, desired);
            }
        }
        for set in sets.iter() {
            let is_active = |pod: &ModelPod| pod.revision.uid == set.uid && !pod.is_terminating;
            let count = self.pods.iter().filter(|pod| is_active(pod)).count();
            if count < set.replicas {
                self.create_pod(set, None);
            } else if count > set.replicas {
                let surplus = self.pods.iter_mut().filter(|pod| is_active(pod)).min_by_key(|pod| pod.is_ready);
                surplus.unwrap().is_terminating = true;
            }
        }
        self.deployment_status(deployment, sets)
    }

    /// An old pod that is not ready stays for as long as no new one is.
    fn roll(&self, old: &mut [Revision], new: &mut Revision, desired: usize) {
        let total = old.iter().map(|set| set.replicas).sum::<usize>() + new.replicas;
        let grown = (new.replicas + (desired + 1).saturating_sub(total)).min(desired);
        if std::mem::replace(&mut new.replicas, grown) != grown {
            return;
        }
        let mut spare = total.saturating_sub(desired + new.replicas - self.ready_in(new));
        let ready = old.iter().map(|set| self.ready_in(set)).sum::<usize>() + self.ready_in(new);
        let mut spare_ready = if spare > 0 { ready.saturating_sub(desired) } else { 0 };
        for set in old.iter_mut() {
            let unready = (set.replicas - self.ready_in(set)).min(spare);
            (set.replicas, spare) = (set.replicas - unready, spare - unready);
        }
        for set in old {
            let stopped = set.replicas.min(spare_ready);
            (set.replicas, spare_ready) = (set.replicas - stopped, spare_ready - stopped);
        }
    }

    fn deployment_status(&self, deployment: &Value, sets: &[Revision]) -> Value {
        let new = sets.last().filter(|set| *set.template == *deployment.at("/spec/template"));
        let active = |set| self.pods_of(set).filter(|pod| !pod.is_terminating);
        let [total, ready, updated] = [
            sets.iter().flat_map(active).count(),
            sets.iter().flat_map(active).filter(|pod| pod.is_ready).count(),
            new.into_iter().flat_map(active).count(),
        ];
        let counted = |field| usize::try_from(deployment.at("/status").number(field).unwrap_or(0)).unwrap();
        let (before, name) = (deployment.condition("Progressing"), new.map_or("", |set| &set.name));
        let before = before.filter(|it| it.text("/message").contains(name) && it.text("/status") != "Unknown");
        let has_progressed = updated > counted("/updatedReplicas")
            || ready > counted("/readyReplicas")
            || total - updated < counted("/replicas").saturating_sub(counted("/updatedReplicas"));
        let condition = |status, reason, words: &str| {
            let (message, now) = (format!("ReplicaSet \"{name}\" {words}."), self.now.to_string());
            json!({"type": "Progressing", "status": status, "reason": reason, "message": message, "lastUpdateTime": now})
        };
        let deadline = deployment.number("/spec/progressDeadlineSeconds").unwrap_or(600);
        let is_overdue = |it: &Value| it.time("/lastUpdateTime").unwrap().as_second() + deadline < self.now.as_second();
        let progressing = match before {
            _ if *deployment.at("/spec/paused") == true => json!({
                "type": "Progressing", "status": "Unknown", "reason": "DeploymentPaused", "message": "Deployment is paused",
            }),
            // Once a template has been rolled out, no deadline applies to it again.
            Some(it) if it.text("/reason") == "NewReplicaSetAvailable" && total == updated => it.clone(),
            _ if [total, ready, updated] == [desired(deployment); 3] => {
                condition("True", "NewReplicaSetAvailable", "has successfully progressed")
            }
            Some(it) if !has_progressed && it.text("/status") == "True" && is_overdue(it) => {
                condition("False", "ProgressDeadlineExceeded", "has timed out progressing")
            }
            Some(it) if !has_progressed => it.clone(),
            _ => condition("True", "ReplicaSetUpdated", "is progressing"),
        };
        json!({
            "replicas": total, "readyReplicas": ready, "availableReplicas": ready, "updatedReplicas": updated,
            "conditions": [progressing],
        })
    }

    /// It takes one pod at a time, and replaces none while any is not ready.
    fn step_stateful_set(&mut self, set: &Value, revisions: &[Revision]) -> Value {
        let (desired, new) = (desired(set), revisions.last().unwrap());
        let current = revisions.iter().find(|it| it.name == set.text("/status/currentRevision")).unwrap_or(new);
        let partition = set.number("/spec/updateStrategy/rollingUpdate/partition").unwrap_or(0).try_into().unwrap();
        let is_own = |pod: &ModelPod| pod.revision.workload_uid == new.workload_uid;
        // A pod that an earlier set of this name has left behind holds its name too.
        let at =
            |ordinal| self.pods.iter().position(|pod| pod.workload == new.workload && pod.ordinal == Some(ordinal));
        let is_well = |index: usize| self.pods[index].is_serving() && is_own(&self.pods[index]);
        let is_outdated = |index: &usize| self.pods[*index].revision.name != new.name;
        let surplus =
            (0..self.pods.len()).rfind(|it| is_own(&self.pods[*it]) && self.pods[*it].ordinal >= Some(desired));
        let replaces = set.text("/spec/updateStrategy/type") != "OnDelete";
        match (0..desired).find(|ordinal| !at(*ordinal).is_some_and(is_well)) {
            Some(ordinal) if at(ordinal).is_none() => {
                self.create_pod(if ordinal < partition { current } else { new }, Some(ordinal));
            }
            Some(_) => {}
            None => {
                let outdated = if replaces { (partition..desired).filter_map(at).rfind(is_outdated) } else { None };
                if let Some(index) = surplus.or(outdated) {
                    self.pods[index].is_terminating = true;
                }
            }
        }
        let count = |test: &dyn Fn(&ModelPod) -> bool| self.pods.iter().filter(|pod| is_own(pod) && test(pod)).count();
        let (total, ready) = (count(&|_| true), count(&ModelPod::is_serving));
        let updated = count(&|pod| !pod.is_terminating && pod.revision.name == new.name);
        let current = if [total, ready, updated] == [desired; 3] { new } else { current };
        json!({
            "replicas": total, "readyReplicas": ready, "updatedReplicas": updated,
            "currentRevision": current.name, "updateRevision": new.name,
        })
    }
}

fn desired(workload: &Value) -> usize {
    workload.number("/spec/replicas").unwrap_or(1).try_into().unwrap()
}

/// Without a rollout, replicas go to the ReplicaSets that have some, or else to the latest.
fn scale(sets: &mut [Revision], desired: usize) {
    let active = sets.iter().filter(|set| set.replicas > 0).count();
    let total: usize = sets.iter().map(|set| set.replicas).sum();
    let most = if active > 1 && desired > 0 { desired + 1 } else { desired };
    if let Some(largest) = sets.iter_mut().max_by_key(|set| set.replicas) {
        largest.replicas = (largest.replicas + total.clamp(desired, most)).saturating_sub(total);
    }
}
