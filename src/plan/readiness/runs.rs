//! Whether a CronJob's next run could start, and how its last one went.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{
    finding::{Finding, if_available},
    pods::{self, TIME_TO_START},
};
use crate::{
    api::{LastRun, RunResult},
    json::Json,
    plan::{
        app::{given, is_on},
        draft::Draft,
        kind::Kind,
        observed::{Run, Schedule, Symptom, Workload},
        reason::Reason,
        world::{PodQuery, Query, Step},
    },
    time::later,
};

pub fn finding(draft: &mut Draft, live: &Workload, schedule: &Schedule) -> Step<Finding> {
    let asked = draft.app.spec.cron_job.clone().unwrap_or_default();
    report_last_run(draft, schedule)?;
    warn_of_long_run(draft, live, schedule);
    // A run of an earlier template says nothing about the next, unless it holds that back.
    let waits_for_earlier = given(&asked.concurrency_policy) == Some("Forbid");
    if let Some(run) = schedule.active.iter().filter(|run| waits_for_earlier || !run.is_earlier).min_by_key(|it| it.due)
        && let Some(mut finding) = failure_to_start(draft, live, run)?
    {
        if run.is_earlier {
            finding.notice.message = format!(
                "Job {} has an earlier template and cannot start, so it holds back the next run. Delete it",
                run.job
            );
        }
        return Ok(finding);
    }
    let state = if is_on(asked.suspend) { "is suspended" } else { "runs on its schedule" };
    Ok(Reason::Scheduled.because(format!("CronJob {} {state}", draft.app.name)).into())
}

/// The Job is read once, when it has ended.
fn report_last_run(draft: &mut Draft, schedule: &Schedule) -> Step {
    let Some(due) = schedule.last_due else { return Ok(()) };
    let job = Schedule::job_name(draft.app.name, due);
    let known = draft.app.component.status.last_run.as_ref().filter(|it| it.job == job);
    let (result, message) = match known {
        _ if schedule.active.iter().any(|run| *run.job == job) => (RunResult::Running, None),
        Some(LastRun { result: result @ (RunResult::Succeeded | RunResult::Failed), message, .. }) => {
            (*result, message.clone())
        }
        _ => match if_available(draft, draft.jobs())?.into_iter().find(|it| *it.name == job) {
            Some(found) => (found.result, found.failure),
            None if schedule.last_success >= Some(due) => (RunResult::Succeeded, None),
            None => (RunResult::Failed, Some("It has gone, and had not succeeded".to_owned())),
        },
    };
    if result == RunResult::Failed {
        draft.warn(Reason::JobFailed, format!("Job {job} has failed: {}", message.as_deref().unwrap_or_default()));
    }
    draft.plan.status_mut().last_run = Some(LastRun { job, schedule_time: Some(Time(due)), result, message });
    Ok(())
}

/// Any run may meet a renewal, so only one that outlasts it by far gets a warning.
fn warn_of_long_run(draft: &mut Draft, live: &Workload, schedule: &Schedule) {
    let Some(Run { job, .. }) = schedule.earlier().next() else { return };
    if draft.has_reached(later(live.rollout_began_at(), live.progress.deadline)) {
        let ends = live.kept_pods_expire(draft.app.component).map(|at| format!(". Its certificate may end at {at}"));
        let message = format!("Job {job} is still running on an earlier template{}", ends.unwrap_or_default());
        draft.warn(Reason::OldPodsKept, message);
    }
}

/// What its program does once it runs is the Job's result, and no matter of readiness.
fn failure_to_start(draft: &mut Draft, live: &Workload, run: &Run) -> Step<Option<Finding>> {
    if !draft.has_reached(later(run.due, TIME_TO_START)) {
        return Ok(None);
    }
    let pods = if_available(draft, draft.world.pods(PodQuery::ThisComponent))?;
    let mut own = pods.iter().filter(|pod| pod.revision == run.job).peekable();
    if own.peek().is_none() {
        return refusal(draft, run);
    }
    let now = draft.now;
    let mut symptoms = own.filter(|pod| pod.is_active()).filter_map(|pod| Some((pod, pod.symptom(now)?)));
    let Some((pod, symptom)) = symptoms.find(|(_, it)| !matches!(it, Symptom::Exited(_) | Symptom::Unready)) else {
        return Ok(None);
    };
    draft.plan.follow_up.needs_polling = true;
    Ok(pods::examine(draft, live, pod, symptom)?.map(|failing| failing.finding(draft)))
}

/// A Job says only in an Event that the server refuses its pods.
fn refusal(draft: &mut Draft, run: &Run) -> Step<Option<Finding>> {
    draft.plan.follow_up.needs_polling = true;
    let query = Query::PodEvents(draft.key(Kind::Job, &run.job), run.uid.clone());
    let events = if_available(draft, draft.world.read(&query))?;
    let refusals = events.items("").iter().filter(|event| event.text("/reason") == "FailedCreate");
    Ok(refusals.min_by_key(|event| event.text("/firstTimestamp")).map(|event| Finding {
        notice: Reason::PodNotStarted.because(format!("Job {} gets no pod: {}", run.job, event.text("/message"))),
        fails_from: Some(run.due),
    }))
}
