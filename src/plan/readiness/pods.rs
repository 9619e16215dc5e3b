//! When to look at a workload's pods, and how to put their failure in the status.
//!
//! Pods are not watched. They are listed only while one is not ready, and not before it has had time to start.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::{
    failure::{Failure, suspects},
    finding::{Finding, if_available, previous, unready_since},
};
use crate::{
    json::Json,
    plan::{
        draft::Draft,
        kind::Kind,
        observed::{Pod, Symptom, Workload},
        reason::Reason,
        world::{PodQuery, Query, Step},
    },
    time::later,
};

const FIRST_LOOK: Duration = Duration::from_secs(5);
/// Once nothing has moved for as long as the rollout's deadline, the looks back off like any retry.
const BETWEEN_LOOKS: Duration = Duration::from_secs(10);
/// A healthy pod may fail a probe or a mount at first, so its Events count only from this age.
pub const TIME_TO_START: Duration = Duration::from_secs(15);

pub struct Failing {
    pod: Box<str>,
    created_at: Timestamp,
    pub failure: Failure,
}

/// The failure of the likeliest pod, for a workload that is not ready.
pub fn failing(draft: &mut Draft, live: &Workload) -> Step<Option<Failing>> {
    let (progress, since) = (&live.progress, unready_since(draft, live));
    if progress.ready >= progress.total || !draft.has_reached(later(since, FIRST_LOOK)) {
        return Ok(None);
    }
    let pods = if_available(draft, draft.world.pods(PodQuery::ThisComponent))?;
    // The list is empty without the right to list pods, and then there will never be anything to see.
    let Some(newest) = pods.iter().map(|pod| pod.created_at).max() else {
        return Ok(None);
    };
    if draft.now < later(since.max(newest), progress.deadline) {
        draft.has_reached(later(draft.now, BETWEEN_LOOKS));
    } else {
        draft.plan.follow_up.needs_polling = true;
    }
    match suspects(live.kind, progress, &pods, draft.now).first() {
        Some((pod, Symptom::Unready | Symptom::Starting))
            if !draft.has_reached(later(pod.created_at, TIME_TO_START)) =>
        {
            Ok(None)
        }
        Some((pod, symptom)) => examine(draft, live, pod, symptom),
        None => Ok(None),
    }
}

/// The same for a workload that is ready again. With no readiness probe, a pod is ready between any two crashes.
pub fn relapse(draft: &mut Draft, live: &Workload) -> Step<Option<Failing>> {
    let reason = previous(draft).and_then(|it| it.reason.as_deref()).map(Reason::named);
    if !reason.is_some_and(|reason| Failure::REASONS.contains(&reason)) {
        return Ok(None);
    }
    let pods = if_available(draft, draft.world.pods(PodQuery::ThisComponent))?;
    let suspects = suspects(live.kind, &live.progress, &pods, draft.now);
    let Some((pod, symptom)) = suspects.into_iter().find(|(pod, _)| pod.is_ready) else {
        return Ok(None);
    };
    draft.has_reached(later(draft.now, BETWEEN_LOOKS));
    examine(draft, live, pod, symptom)
}

pub fn examine(draft: &mut Draft, live: &Workload, pod: &Pod, symptom: &Symptom) -> Step<Option<Failing>> {
    let query = Query::PodEvents(draft.key(Kind::Pod, &pod.name), pod.uid.clone());
    let events = if_available(draft, draft.world.read(&query))?;
    let failure = Failure::of(draft.app.namespace, &live.progress, (pod, symptom), events.items(""), draft.now);
    Ok(failure.map(|failure| Failing { pod: pod.name.clone(), created_at: pod.created_at, failure }))
}

impl Failing {
    /// Its message has no counts, and keeps the first report of this failure, so that a kubelet's retries cause no write.
    pub fn finding(self, draft: &Draft) -> Finding {
        let Failure { reason, summary, advice, report } = self.failure;
        let mut message = format!("Pod {}: {summary}. {}", self.pod, advice.trim_end_matches('.'));
        if let Some(report) = report {
            message += ". First report: ";
            let earlier = previous(draft).and_then(|it| it.message.clone()).filter(|it| it.starts_with(&message));
            message = earlier.unwrap_or(message + &report);
        }
        Finding { notice: reason.because(message), fails_from: Some(self.created_at) }
    }
}
