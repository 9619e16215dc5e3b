//! The link of the workload, of any kind.

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::report::{Link, State, Subject};
use super::{copy, pods};
use crate::api::Component;
use crate::cli::reader::Reader;
use crate::json::Json;
use crate::plan::{self, Kind, Progress, Stage, status};

/// A member's copy, the workload, then its pods.
pub(super) async fn links(reader: &Reader, component: &Component) -> Vec<Link> {
    let name = component.metadata.name.as_deref().unwrap_or_default();
    let kind = plan::workload_kind(component);
    let subject = Subject(kind, name);
    let workload = reader.get(kind, name).await;
    let found = workload.as_ref().ok().and_then(Option::as_ref).unwrap_or(&Value::Null);
    let (progress, copies) = (Progress::read(kind, found), copy::links(reader, component, found).await);
    let own = match workload {
        Ok(Some(_)) if kind == Kind::KnativeService => knative(&subject, &progress),
        Ok(Some(cron_job)) if kind == Kind::CronJob => schedule(&subject, component, &cron_job),
        Ok(Some(_)) if let Some(end) = end_of_old_certificate(component).filter(|end| *end <= reader.now) => {
            subject.is(State::Blocked, format!("has pods whose certificate expired at {end}")).advise(
                "The Secret holds a later one. Delete the pods that were started before it, or let the rollout finish.",
            )
        }
        Ok(Some(_)) if plan::has_rolled_out(component, &progress) => subject.is(State::Ok, counts(&progress)),
        Ok(Some(workload)) => rollout(reader, &subject, &workload, progress.clone()).await,
        Ok(None) => {
            let link = subject.is(State::Waiting, "has not been created");
            return vec![link.advise("Check that the operator is running, and read its log.")];
        }
        Err(error) => subject.is_unreadable(&error),
    };
    let mut pods = pods::links(reader, name, kind, &progress).await;
    if own.state == State::Ok {
        pods.iter_mut().for_each(Link::make_harmless);
    }
    copies.into_iter().chain([own]).chain(pods).collect()
}

fn end_of_old_certificate(component: &Component) -> Option<Timestamp> {
    Some(component.status.certificate.as_ref()?.pods_not_after.as_ref()?.0)
}

fn counts(Progress { desired, ready, updated, .. }: &Progress) -> String {
    format!("{ready}/{desired} pods ready, {updated} up to date")
}

async fn rollout(reader: &Reader, subject: &Subject<'_, Kind>, workload: &Value, progress: Progress) -> Link {
    let counts = counts(&progress);
    let Progress { stage, desired, total, ready, trouble, .. } = progress;
    if stage == Stage::Unobserved {
        return subject
            .is(State::Waiting, "has not been seen by its controller")
            .advise("If this lasts, check that kube-controller-manager is running.");
    }

    let refusal = match trouble.filter(|trouble| trouble.is_refusal) {
        Some(trouble) => Some(trouble.message),
        // A StatefulSet says so only in an Event, and creates no pod while another is not ready.
        None if total < desired && ready == total => reader.last_warning(workload, &["FailedCreate"]).await,
        None => None,
    };
    if let Some(refusal) = refusal {
        return subject
            .is(State::Blocked, format!("cannot create pods: {refusal}"))
            .advise("Make the pod fit the namespace's quota and admission rules, or relax those.");
    }
    if stage == Stage::Paused {
        let (namespace, name) = (&reader.namespace, subject.1);
        return subject
            .is(State::Blocked, format!("is paused, with {counts}"))
            .advise(format!("Run `kubectl -n {namespace} rollout resume deployment {name}`."));
    }
    subject
        .is(State::Waiting, counts)
        .advise("Wait for the rollout. If it does not move, look at the workload's Events.")
}

/// Only the operator looks at the Jobs, so this repeats what it has found.
fn schedule(subject: &Subject<'_, Kind>, component: &Component, cron_job: &Value) -> Link {
    let status = &component.status;
    let unready = status::find(&status.conditions, status::RESOURCES_READY).filter(|it| it.status == "False");
    if let Some(message) = unready.and_then(|it| it.message.as_ref()) {
        return subject
            .is(State::Blocked, format!("cannot start a run: {message}"))
            .advise("A Job keeps the template that it was made from. Once the spec is right, delete the Job.");
    }
    let when = match cron_job.at("/spec/suspend") {
        Value::Bool(true) => "is suspended".to_owned(),
        _ => format!("runs at {}", cron_job.at("/spec/schedule")),
    };
    let last = status.last_run.as_ref().map(|run| format!("last run: {}, {}", run.job, run.result));
    subject.is(State::Ok, format!("{when}; {}", last.as_deref().unwrap_or("no scheduled run yet")))
}

fn knative(subject: &Subject<'_, Kind>, progress: &Progress) -> Link {
    let link = match &progress.trouble {
        _ if progress.is_complete() => return subject.is(State::Ok, "is ready"),
        Some(trouble) => subject.is(State::Waiting, format!("is not ready: {}: {}", trouble.reason, trouble.message)),
        None => subject.is(State::Waiting, "has not been seen by Knative"),
    };
    link.advise("Look at its latest Revision, and at the log of Knative's controller.")
}
