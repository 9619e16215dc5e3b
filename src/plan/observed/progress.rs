//! How far a workload has rolled out. The status, removals, pacing, trust and `diagnose` all go by this.

use std::time::Duration;

use serde_json::Value;

use super::{
    excerpt::{Condition, Meta, excerpt, excerpts},
    pod::Pod,
    schedule::Schedule,
};
use crate::{json::Json, plan::kind::Kind};

/// Kubernetes' default for a Deployment, which serves for the other kinds too.
pub const PROGRESS_DEADLINE: Duration = Duration::from_secs(600);
const DEADLINE_EXCEEDED: &str = "ProgressDeadlineExceeded";

#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub stage: Stage,
    pub desired: i32,
    /// These three counts leave out the pods that are terminating. Knative gives none of them, and a CronJob counts Jobs.
    pub total: i32,
    pub ready: i32,
    pub updated: i32,
    pub strategy: Strategy,
    pub is_paused: bool,
    /// Names the current template, while some pod runs another.
    pub revision: Option<Box<str>>,
    pub trouble: Option<Box<Trouble>>,
    pub deadline: Duration,
    /// Knative has a revision of the current template that could take calls.
    pub has_ready_revision: bool,
    /// The current template has been rolled out in full, whatever has become of its pods since.
    pub was_completed: bool,
    is_reported_by_knative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Its controller has not looked at this generation, so the counts are about an earlier one.
    Unobserved,
    Rolling,
    /// Someone has paused the Deployment before its end.
    Paused,
    /// Every pod is ready, and the [`Strategy`] keeps some on an earlier template.
    KeepsOldPods,
    /// Every pod is ready and runs the current template.
    Complete,
}

/// Which pods of an earlier template the workload's controller leaves alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    ReplacesAll,
    /// Those whose ordinal is below this.
    Partition(i32),
    OnDelete,
    /// A CronJob's run ends on the template that it began with.
    LetsFinish,
}

/// The workload's own word on what is wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub reason: String,
    pub message: String,
    /// The server refuses its pods, as for a quota.
    pub is_refusal: bool,
    /// False where Knative is only saying what it waits for.
    pub is_failure: bool,
}

excerpts! {
    struct Object<'a> {
        metadata: Meta<'a>,
        spec: Spec,
        status: Status<'a>,
    }

    struct Spec {
        replicas: Option<i32>,
        paused: bool,
        progress_deadline_seconds: Option<u64>,
        min_ready_seconds: i32,
    }

    struct UpdateStrategy<'a> {
        #[serde(rename = "type")]
        type_: &'a str,
        rolling_update: RollingUpdate,
    }

    struct RollingUpdate {
        partition: i32,
    }

    struct Status<'a> {
        observed_generation: i64,
        replicas: i32,
        ready_replicas: i32,
        available_replicas: i32,
        updated_replicas: i32,
        update_revision: Option<&'a str>,
        current_revision: Option<&'a str>,
        conditions: Vec<Condition<'a>>,
    }
}

impl Progress {
    pub fn read(kind: Kind, workload: &Value) -> Self {
        if kind == Kind::CronJob {
            return Self::of_runs(&Schedule::read(workload));
        }
        let Object { metadata, spec, status } = excerpt(workload);
        let is_observed = status.observed_generation >= metadata.generation;
        let current = if is_observed { &status.conditions[..] } else { &[] };
        let is_knative = kind == Kind::KnativeService;
        let strategy = Strategy::of(workload);
        // Like kubectl, wait out a Deployment's `minReadySeconds`, and not a StatefulSet's.
        let waits = kind == Kind::Deployment && spec.min_ready_seconds > 0;
        let ready = if waits { status.available_replicas } else { status.ready_replicas };
        let revision = status.update_revision.or_else(|| new_replica_set(current));
        let stage = match find(current, "Ready", "True") {
            _ if !is_observed => Stage::Unobserved,
            _ if !is_knative => counted_stage(&spec, strategy, [status.replicas, ready, status.updated_replicas]),
            Some(_) => Stage::Complete,
            None => Stage::Rolling,
        };
        Self {
            stage,
            desired: spec.replicas.unwrap_or(1),
            total: status.replicas,
            ready: status.ready_replicas,
            updated: status.updated_replicas,
            strategy,
            is_paused: spec.paused,
            revision: revision.filter(|_| status.replicas > status.updated_replicas).map(Into::into),
            trouble: if is_knative { knative_trouble(current) } else { trouble(current) }.map(Box::new),
            deadline: spec.progress_deadline_seconds.map_or(PROGRESS_DEADLINE, Duration::from_secs),
            has_ready_revision: is_knative
                && (stage == Stage::Complete || find(current, "ConfigurationsReady", "True").is_some()),
            was_completed: find(current, "Progressing", "True").is_some_and(|it| it.reason == "NewReplicaSetAvailable")
                || (is_observed
                    && status.current_revision.is_some()
                    && status.current_revision == status.update_revision),
            is_reported_by_knative: is_knative && !status.conditions.is_empty(),
        }
    }

    fn of_runs(schedule: &Schedule) -> Self {
        let [total, earlier] =
            [schedule.active.len(), schedule.earlier().count()].map(|count| count.try_into().unwrap_or(i32::MAX));
        Self {
            stage: if earlier == 0 { Stage::Complete } else { Stage::KeepsOldPods },
            desired: 1,
            total,
            ready: total,
            updated: total - earlier,
            strategy: Strategy::LetsFinish,
            is_paused: false,
            revision: None,
            trouble: None,
            deadline: PROGRESS_DEADLINE,
            has_ready_revision: false,
            was_completed: earlier == 0,
            is_reported_by_knative: false,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.stage == Stage::Complete
    }

    /// Whether its controller is replacing pods, or is about to, and has not given up.
    pub fn is_moving(&self) -> bool {
        !self.is_done() && !self.has_missed_deadline()
    }

    /// Whether its controller has nothing left to do.
    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Complete | Stage::KeepsOldPods)
    }

    pub fn has_missed_deadline(&self) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| trouble.reason == DEADLINE_EXCEEDED)
    }

    /// Whether it has pods of an earlier template that its controller means to replace.
    pub fn has_pods_to_replace(&self) -> bool {
        self.total.saturating_sub(self.updated) > self.strategy.spared()
    }

    /// Whether this pod of the workload is known to run an earlier template.
    pub fn is_outdated(&self, pod: &Pod) -> bool {
        self.total > self.updated && (self.updated == 0 || self.revision.as_ref().is_some_and(|it| *it != pod.revision))
    }

    pub fn may_have_pods(&self) -> bool {
        self.total > 0 || self.is_reported_by_knative
    }

    /// Whether it has pods, or its controller is about to replace the last that it had.
    pub fn is_active(&self) -> bool {
        self.may_have_pods() || (self.stage != Stage::Unobserved && self.desired > 0)
    }

    /// A CronJob counts as having one, since a run may start at any moment.
    pub fn has_ready_pod(&self) -> bool {
        self.ready > 0 || self.has_ready_revision || self.strategy == Strategy::LetsFinish
    }

    /// Whether the pods that take calls may all run an earlier template.
    pub fn may_serve_only_from_old_pods(&self) -> bool {
        let old = self.total.saturating_sub(self.updated);
        self.stage == Stage::Unobserved || (old > 0 && self.ready <= old)
    }

    /// Whether every pod that the status counts is known to run the current template.
    pub fn has_only_current_pods(&self) -> bool {
        match self.stage {
            Stage::Unobserved => false,
            _ if self.is_reported_by_knative => self.is_complete(),
            _ => self.total == self.updated,
        }
    }
}

impl Strategy {
    pub fn of(workload: &Value) -> Self {
        let UpdateStrategy { type_, rolling_update } = excerpt(workload.at("/spec/updateStrategy"));
        match rolling_update.partition {
            _ if workload.pointer("/spec/jobTemplate").is_some() => Self::LetsFinish,
            _ if type_ == "OnDelete" => Self::OnDelete,
            first_updated @ 1.. => Self::Partition(first_updated),
            _ => Self::ReplacesAll,
        }
    }

    /// How many pods may stay on an earlier template.
    fn spared(self) -> i32 {
        match self {
            Self::ReplacesAll => 0,
            Self::Partition(first_updated) => first_updated,
            Self::OnDelete | Self::LetsFinish => i32::MAX,
        }
    }
}

/// A Deployment names the ReplicaSet of its current template only in this message, where it is the one quoted word.
fn new_replica_set<'a>(conditions: &[Condition<'a>]) -> Option<&'a str> {
    conditions.iter().find(|condition| condition.type_ == "Progressing")?.message.split('"').nth(1)
}

fn counted_stage(spec: &Spec, strategy: Strategy, [total, ready, updated]: [i32; 3]) -> Stage {
    let desired = spec.replicas.unwrap_or(1);
    let is_all_ready = [total, ready] == [desired; 2];
    if is_all_ready && updated == desired {
        Stage::Complete
    } else if is_all_ready && (1..=strategy.spared()).contains(&desired.saturating_sub(updated)) {
        Stage::KeepsOldPods
    } else if spec.paused {
        Stage::Paused
    } else {
        Stage::Rolling
    }
}

fn trouble(conditions: &[Condition]) -> Option<Trouble> {
    let (refusal, stuck) = (find(conditions, "ReplicaFailure", "True"), find(conditions, "Progressing", "False"));
    let overdue = stuck.filter(|it| it.reason == DEADLINE_EXCEEDED);
    Some(Trouble {
        reason: overdue.or(refusal).or(stuck)?.reason.to_owned(),
        // A refusal explains a missed deadline better than the deadline does.
        message: refusal.or(stuck)?.message.to_owned(),
        is_refusal: refusal.is_some(),
        is_failure: true,
    })
}

fn knative_trouble(conditions: &[Condition]) -> Option<Trouble> {
    let ready = find(conditions, "Ready", "False").or(find(conditions, "Ready", "Unknown"))?;
    let (reason, message) = (ready.reason.to_owned(), ready.message.to_owned());
    Some(Trouble { reason, message, is_refusal: false, is_failure: ready.status == "False" })
}

fn find<'a>(conditions: &'a [Condition], type_: &str, status: &str) -> Option<&'a Condition<'a>> {
    conditions.iter().find(|condition| (condition.type_, condition.status) == (type_, status))
}
