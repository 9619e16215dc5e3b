//! The link of the Deployment, StatefulSet or Knative Service.

use serde_json::Value;

use super::pods;
use super::reader::Reader;
use super::report::{Link, State, Subject};
use crate::api::Component;
use crate::json::Json;
use crate::plan::Kind;

/// The workload, then its pods.
pub(super) async fn links(reader: &Reader, component: &Component) -> Vec<Link> {
    let name = component.metadata.name.as_deref().unwrap_or_default();
    let kind = match &component.spec.stateful_set {
        _ if component.spec.create_knative_service == Some(true) => Kind::KnativeService,
        Some(_) => Kind::StatefulSet,
        None => Kind::Deployment,
    };
    let subject = Subject(kind, name);
    let own = match reader.get(kind, name).await {
        Ok(Some(service)) if kind == Kind::KnativeService => knative(&subject, &service),
        Ok(Some(workload)) => rollout(reader, &subject, &workload).await,
        Ok(None) => {
            let link = subject.is(State::Waiting, "has not been created");
            return vec![link.advise("Check that the operator is running, and read its log.")];
        }
        Err(error) => subject.is_unreadable(&error),
    };
    let mut pods = pods::links(reader, name).await;
    if own.state == State::Ok {
        pods.iter_mut().for_each(Link::make_harmless);
    }
    [own].into_iter().chain(pods).collect()
}

async fn rollout(reader: &Reader, subject: &Subject<'_, Kind>, workload: &Value) -> Link {
    if workload.number("/status/observedGeneration") < workload.number("/metadata/generation") {
        return subject
            .is(State::Waiting, "has not been seen by its controller")
            .advise("If this lasts, check that kube-controller-manager is running.");
    }
    let count = |pointer| workload.number(pointer).unwrap_or(0);
    let (desired, total) = (count("/spec/replicas"), count("/status/replicas"));
    let (ready, updated) = (count("/status/readyReplicas"), count("/status/updatedReplicas"));
    let progress = format!("{ready}/{desired} pods ready, {updated} up to date");
    // Under these strategies, old pods stay on purpose.
    let keeps_old_pods = workload.text("/spec/updateStrategy/type") == "OnDelete"
        || count("/spec/updateStrategy/rollingUpdate/partition") > 0;
    if ready >= desired && total <= desired && (updated >= desired || keeps_old_pods) {
        return subject.is(State::Ok, progress);
    }

    let failure = workload.condition("ReplicaFailure");
    let refusal = match failure.filter(|failure| failure.text("/status") == "True") {
        Some(failure) => Some(failure.text("/message").to_owned()),
        // A StatefulSet says so only in an Event, and creates no pod while another is not ready.
        None if total < desired && ready == total => reader.last_warning(workload, &["FailedCreate"]).await,
        None => None,
    };
    if let Some(refusal) = refusal {
        return subject
            .is(State::Blocked, format!("cannot create pods: {refusal}"))
            .advise("Make the pod fit the namespace's quota and admission rules, or relax those.");
    }
    if *workload.at("/spec/paused") == true {
        let (namespace, name) = (&reader.namespace, subject.1);
        return subject
            .is(State::Blocked, format!("is paused, with {progress}"))
            .advise(format!("Run `kubectl -n {namespace} rollout resume deployment {name}`."));
    }
    subject
        .is(State::Waiting, progress)
        .advise("Wait for the rollout. If it does not move, look at the workload's Events.")
}

fn knative(subject: &Subject<'_, Kind>, service: &Value) -> Link {
    let link = match service.condition("Ready") {
        Some(ready) if ready.text("/status") == "True" => return subject.is(State::Ok, "is ready"),
        Some(ready) => {
            let (reason, message) = (ready.text("/reason"), ready.text("/message"));
            subject.is(State::Waiting, format!("is not ready: {reason}: {message}"))
        }
        None => subject.is(State::Waiting, "has not been seen by Knative"),
    };
    link.advise("Look at its latest Revision, and at the log of Knative's controller.")
}
