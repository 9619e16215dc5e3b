//! Whether the workload has rolled out, and if not, what holds it up.

use super::facts::{Progress, WorkloadFacts};
use crate::{
    json::Json,
    plan::{Draft, Kind, Query, Step, metadata},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Readiness {
    pub is_ready: bool,
    pub reason: String,
    pub message: String,
}

impl Readiness {
    fn new(is_ready: bool, reason: &str, message: impl Into<String>) -> Self {
        Self { is_ready, reason: reason.to_owned(), message: message.into() }
    }
}

pub fn readiness(draft: &mut Draft) -> Step<Readiness> {
    let (app, kind) = (draft.app, draft.app.workload_kind());
    let live = draft.child(kind, app.name)?;
    let live = live.as_ref().and_then(|live| live.workload());
    if kind == Kind::KnativeService {
        (draft.plan.status.replicas, draft.plan.status.selector) = (None, None);
        return Ok(knative(live.map(|live| &live.progress)));
    }
    draft.plan.status.selector = Some(format!("{}={}", metadata::INSTANCE, app.name));
    draft.plan.status.replicas = Some(live.and_then(|live| live.progress.total.try_into().ok()).unwrap_or(0));
    let Some(live) = live else {
        return Ok(Readiness::new(false, "NotCreated", format!("{kind} has not been created")));
    };

    let Progress { desired, total, ready, updated, .. } = live.progress;
    let (is_ready, is_replacing, count) = match &app.spec.autoscaling {
        None => (live.progress.is_finished, total > desired, format!("{}/{desired}", ready.min(updated))),
        Some(autoscaling) => {
            let is_replacing = total > updated || total > autoscaling.max_replicas.map_or(i64::MAX, i64::from);
            let has_minimum = ready.min(updated) >= autoscaling.min_replicas.unwrap_or(1).into();
            (live.progress.is_current && has_minimum && !is_replacing, is_replacing, ready.min(updated).to_string())
        }
    };
    let message = format!("{kind} replicas ready: {count}");
    if is_ready {
        return Ok(Readiness::new(true, "MinimumReplicasAvailable", message));
    }
    let cause = match &live.progress.trouble {
        Some(trouble) => Some(trouble.1.clone()),
        None => hidden_cause(draft, live)?,
    };
    let reason = if is_replacing { "ReplicaSetUpdating" } else { "MinimumReplicasUnavailable" };
    Ok(Readiness::new(false, reason, cause.map_or(message.clone(), |cause| format!("{message}. {cause}"))))
}

fn knative(progress: Option<&Progress>) -> Readiness {
    match progress {
        None => Readiness::new(false, "ServiceNotCreated", "Knative Service has not been created"),
        Some(Progress { is_finished: true, .. }) => Readiness::new(true, "ServiceReady", "Knative Service is ready"),
        Some(Progress { trouble: Some(trouble), .. }) => {
            Readiness::new(false, if trouble.0.is_empty() { "ServiceNotReady" } else { &trouble.0 }, &trouble.1)
        }
        Some(_) => Readiness::new(false, "ServiceStatusNotFound", "Knative has not reported on the Service yet"),
    }
}

/// Causes that the workload's status does not show: a StatefulSet reports refused pods only in
/// Events, and nothing reports a claim that stays pending.
fn hidden_cause(draft: &mut Draft, live: &WorkloadFacts) -> Step<Option<String>> {
    let (app, progress) = (draft.app, &live.progress);
    let is_stateful = app.workload_kind() == Kind::StatefulSet;
    let named =
        app.spec.volumes.iter().filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.clone()));
    // Pods start in order, so the first that is not ready is the one that waits.
    let generated = live.claims.iter().map(|claim| format!("{}-{}-{}", claim.name, app.name, progress.ready));
    let claims: Vec<_> = named.chain(generated).collect();
    // Until its controller has looked at the workload, there is nothing to find.
    if !progress.is_current || (!is_stateful && claims.is_empty()) {
        return Ok(None);
    }
    draft.plan.needs_polling = true;

    if is_stateful && progress.total < progress.desired && progress.ready == progress.total {
        let events = draft.world.read(&Query::CreateFailures(draft.key(Kind::StatefulSet, app.name)))?;
        if let Some(event) = events.items("").iter().max_by_key(|event| event.text("/lastTimestamp")) {
            return Ok(Some(event.text("/message").to_owned()));
        }
    }
    for name in claims {
        if draft.world.read(&Query::Object(draft.key(Kind::Claim, &name)))?.text("/status/phase") == "Pending" {
            return Ok(Some(format!("PersistentVolumeClaim {name} is still pending")));
        }
    }
    Ok(None)
}
