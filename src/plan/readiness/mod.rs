//! Whether the workload has rolled out, and if not, what holds it up.

pub mod failure;
mod finding;
mod hidden;
mod kept;
mod pods;
mod runs;

use k8s_openapi::jiff::Timestamp;

use self::finding::{Finding, previous, unready_since};
use super::{
    draft::Draft,
    kind::Kind,
    names::INSTANCE,
    observed::{Progress, Stage, Workload},
    outcome::Readiness,
    reason::{Notice, Reason},
    status,
    world::Step,
};
use crate::{
    api::{Autoscaling, Component},
    time::{later, whole_seconds},
};

pub fn readiness(draft: &mut Draft) -> Step<Readiness> {
    let (app, running) = (draft.app, draft.running()?);
    let status = draft.plan.status_mut();
    (status.replicas, status.selector, status.last_run) = (None, None, None);
    let not_created = || Reason::NotCreated.because(format!("{} has not been created", app.workload_kind())).into();
    let Finding { mut notice, fails_from } = if app.is_knative() {
        let failed = running.wanted().filter(|live| live.progress.trouble.as_ref().is_some_and(|it| it.is_failure));
        let notice = knative(running.wanted().map(|live| &live.progress));
        Finding { notice, fails_from: failed.map(Workload::rollout_began_at) }
    } else if app.is_scheduled() {
        match running.wanted().and_then(|live| Some((live, live.schedule.as_ref()?))) {
            Some((live, schedule)) => runs::finding(draft, live, schedule)?,
            None => not_created(),
        }
    } else {
        draft.plan.status_mut().selector = Some(format!("{INSTANCE}={}", app.name));
        let replicas = running.all().fold(0, |sum: i32, live| sum.saturating_add(live.progress.total));
        draft.plan.status_mut().replicas = Some(replicas);
        match running.wanted() {
            Some(live) => counted(draft, live, running.former().next().is_some())?,
            None => not_created(),
        }
    };
    let is_ready = matches!(notice.reason, Reason::ServiceReady | Reason::MinimumReplicasAvailable | Reason::Scheduled);
    // Once Knative has a ready revision, the former pods have lost their Service.
    let is_cut_off = running.wanted().is_some_and(|live| live.progress.has_ready_revision);
    if let Some(former) = running.former().find(|it| it.progress.has_ready_pod()).filter(|_| !is_ready && !is_cut_off) {
        let serving = format!(". {} {} keeps serving until then", former.kind, app.name);
        // A pod's message may be the previous one, which says so already.
        notice.message = notice.message.trim_end_matches(&serving).to_owned() + &serving;
    }
    let edited_at = edited_while_unready(draft).filter(|_| !is_ready);
    status::set_reference(draft.plan.status_mut(), status::EDITED_AT_REFERENCE, edited_at.map(|at| at.to_string()));
    let is_overdue = !is_ready && running.wanted().is_some_and(|live| is_overdue(draft, live, fails_from, edited_at));
    Ok(Readiness { is_ready, is_overdue, notice })
}

/// Only a Deployment has a deadline of its own. The other kinds are given as long for any one failure.
fn is_overdue(draft: &mut Draft, live: &Workload, fails_from: Option<Timestamp>, edited_at: Option<Timestamp>) -> bool {
    let since = match live.kind {
        // After a rollback a Deployment keeps its verdict on the failed rollout for a moment. Helm would act on it.
        Kind::Deployment => live.progress.has_missed_deadline().then(|| live.rollout_began_at()),
        _ => fails_from.map(|from| from.max(unready_since(draft, live))),
    };
    let since = since.map(|since| since.max(edited_at.unwrap_or(since)));
    since.is_some_and(|since| draft.has_reached(later(since, live.progress.deadline)))
}

/// An edit can mend a rollout and leave the template alone, as fewer replicas do under a quota. So each gets
/// a deadline of its own.
fn edited_while_unready(draft: &Draft) -> Option<Timestamp> {
    let Component { metadata, status, .. } = draft.app.component;
    let unready_generation = previous(draft).filter(|it| it.status == "False").and_then(|it| it.observed_generation);
    match unready_generation {
        Some(_) if unready_generation != metadata.generation => Some(whole_seconds(draft.now)),
        _ => status.references.get(status::EDITED_AT_REFERENCE)?.parse().ok(),
    }
}

fn counted(draft: &mut Draft, live: &Workload, is_successor: bool) -> Step<Finding> {
    // A successor is not done until all its pods are ready, however few an autoscaler would accept.
    let autoscaling = draft.app.spec.autoscaling.as_ref().filter(|_| !is_successor);
    let (progress, reason) = (&live.progress, reason_by_count(autoscaling, &live.progress));
    let counts = format!("{} replicas {}", live.kind, counts(autoscaling, progress));
    let plain = || Finding::from(reason.clone().because(&counts));
    let with = |cause: &str| Finding::from(reason.clone().because(format!("{counts}. {cause}")));
    kept::warn(draft, live)?;

    if reason == Reason::MinimumReplicasAvailable {
        return Ok(pods::relapse(draft, live)?.map_or_else(plain, |failing| failing.finding(draft)));
    }
    let trouble = progress.trouble.as_deref();
    match (trouble, progress.stage) {
        (_, Stage::Unobserved) if progress.total == 0 => return Ok(plain()),
        (_, Stage::Unobserved) => return Ok(with("Its controller has not seen the latest change yet")),
        (Some(trouble), _) if trouble.is_refusal => return Ok(with(&trouble.message)),
        (_, Stage::Paused) => return Ok(with("Its rollout is paused")),
        _ => {}
    }
    let failing = pods::failing(draft, live)?;
    let may_hide_cause = failing.as_ref().is_none_or(|it| it.failure.is_about_a_claim());
    let hidden = if may_hide_cause { hidden::cause(draft, live)? } else { None };
    Ok(match (hidden, failing.map(|failing| failing.finding(draft))) {
        (Some(cause), Some(of_pod)) => Finding { fails_from: of_pod.fails_from, ..with(&cause) },
        // In a rollout that has got anywhere, this may be a claim that is about to be bound.
        (Some(cause), None) => {
            Finding { fails_from: (progress.updated == 0).then(|| live.rollout_began_at()), ..with(&cause) }
        }
        (None, Some(of_pod)) => of_pod,
        (None, None) => trouble.map_or_else(plain, |trouble| with(&trouble.message)),
    })
}

/// Whether the counts of a Deployment or StatefulSet are enough for Ready.
pub fn has_rolled_out(component: &Component, progress: &Progress) -> bool {
    reason_by_count(component.spec.autoscaling.as_ref(), progress) == Reason::MinimumReplicasAvailable
}

fn reason_by_count(autoscaling: Option<&Autoscaling>, progress: &Progress) -> Reason {
    let (is_ready, is_replacing) = match autoscaling {
        None => (progress.is_done(), progress.total > progress.desired),
        // An autoscaler adds pods all the time, which must not make the component flap.
        Some(limits) => {
            let is_replacing =
                progress.has_pods_to_replace() || limits.max_replicas.is_some_and(|most| progress.total > most);
            let has_minimum = progress.ready >= limits.min_replicas.unwrap_or(1);
            (progress.stage != Stage::Unobserved && has_minimum && !is_replacing, is_replacing)
        }
    };
    match (is_ready, is_replacing) {
        (true, _) => Reason::MinimumReplicasAvailable,
        (false, true) => Reason::ReplicaSetUpdating,
        (false, false) => Reason::MinimumReplicasUnavailable,
    }
}

fn counts(autoscaling: Option<&Autoscaling>, progress: &Progress) -> String {
    let Progress { desired, total, ready, updated, .. } = *progress;
    match autoscaling {
        // The workload does not say whether the ready pods are old or new.
        _ if total > updated => format!("ready: {ready}/{total}, up to date: {updated}/{total}"),
        None => format!("ready: {ready}/{desired}"),
        Some(_) => format!("ready: {ready}"),
    }
}

fn knative(progress: Option<&Progress>) -> Notice {
    match progress {
        None => Reason::ServiceNotCreated.because("Knative Service has not been created"),
        Some(progress) if progress.is_complete() => Reason::ServiceReady.because("Knative Service is ready"),
        Some(Progress { trouble: Some(trouble), .. }) => match trouble.reason.as_str() {
            "" => Reason::ServiceNotReady.because(&trouble.message),
            reason => Reason::Knative(reason.into()).because(&trouble.message),
        },
        Some(_) => Reason::ServiceStatusNotFound.because("Knative has not reported on the Service yet"),
    }
}
