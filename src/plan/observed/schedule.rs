//! What a CronJob's status says about its runs, and what is read of a Job.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{excerpt::excerpt, pod::PodSetup, record::Record};
use crate::{api::RunResult, json::Json, time::later};

/// For how long after a change the CronJob's controller may still make a Job from the earlier template.
pub const CONTROLLER_LAG: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// It leaves out Jobs that were made by hand.
    pub active: Box<[Run]>,
    pub last_due: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub job: Box<str>,
    pub uid: Box<str>,
    pub due: Timestamp,
    /// It was due before the CronJob had its present template.
    pub is_earlier: bool,
}

pub struct Job {
    pub name: Box<str>,
    pub uid: Box<str>,
    pub setup: PodSetup,
    pub result: RunResult,
    pub failure: Option<String>,
}

impl Schedule {
    pub fn read(cron_job: &Value) -> Self {
        let changed_at = Record::read(cron_job).and_then(|record| record.restarted_at);
        let run = |reference: &Value| {
            let job = reference.text("/name");
            let due = Self::due_time_in(job).unwrap_or_default();
            let is_earlier = changed_at.as_ref().is_some_and(|at| due < later(at.0, CONTROLLER_LAG));
            Run { job: job.into(), uid: reference.text("/uid").into(), due, is_earlier }
        };
        Self {
            active: cron_job.items("/status/active").iter().map(run).collect(),
            last_due: cron_job.time("/status/lastScheduleTime"),
            last_success: cron_job.time("/status/lastSuccessfulTime"),
        }
    }

    /// Kubernetes names a Job after the minute in which it was due.
    pub fn job_name(cron_job: &str, due: Timestamp) -> String {
        format!("{cron_job}-{}", due.as_second() / 60)
    }

    fn due_time_in(job: &str) -> Option<Timestamp> {
        let minute: i64 = job.rsplit('-').next()?.parse().ok()?;
        Timestamp::from_second(minute.checked_mul(60)?).ok()
    }

    pub fn earlier(&self) -> impl Iterator<Item = &Run> {
        self.active.iter().filter(|run| run.is_earlier)
    }
}

impl Job {
    pub fn read(job: &Value) -> Self {
        let holding = |type_| job.condition(type_).filter(|condition| condition.text("/status") == "True");
        let (result, failure) = match holding("Failed") {
            Some(failed) => (RunResult::Failed, Some(failed.text("/message").to_owned())),
            None if holding("Complete").is_some() => (RunResult::Succeeded, None),
            None => (RunResult::Running, None),
        };
        Self {
            name: job.text("/metadata/name").into(),
            uid: job.text("/metadata/uid").into(),
            setup: PodSetup::read(&excerpt(job.at("/spec/template")), false),
            result,
            failure,
        }
    }
}
