//! The controllers of CronJobs and Jobs. A test says when a run begins, and how long it takes.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{Cluster, Revision, template_of};
use crate::{
    json::Json,
    plan::{Key, Kind},
};

/// What a Job has beside its template.
#[derive(Clone, Debug)]
pub struct Run {
    /// It ends then, if it has a pod that could start.
    pub ends_at: i64,
    /// `None` for one that was made by hand, which its CronJob's status leaves out.
    due: Option<String>,
}

impl Cluster {
    /// Does nothing if this minute has had its run.
    pub fn start_run(&mut self, cron_job: &Key, seconds: i64) {
        let minute = self.now.as_second() / 60;
        let due = Timestamp::from_second(minute * 60).unwrap().to_string();
        if self.has(cron_job) && self.json(cron_job).text("/status/lastScheduleTime") != due {
            self.create_job(cron_job, &minute.to_string(), seconds, Some(due));
        }
    }

    /// As `kubectl create job --from`.
    pub fn start_run_by_hand(&mut self, cron_job: &Key, seconds: i64) {
        self.create_job(cron_job, "by-hand", seconds, None);
    }

    fn create_job(&mut self, key: &Key, suffix: &str, seconds: i64, due: Option<String>) {
        let (uid, cron_job) = (self.new_uid(), self.json(key).clone());
        self.revisions.push(Revision {
            workload: key.clone(),
            workload_uid: cron_job.text("/metadata/uid").to_owned(),
            name: format!("{}-{suffix}", key.name),
            uid,
            template: template_of(&cron_job).clone().into(),
            annotations: Default::default(),
            replicas: 1,
            run: Some(Run { ends_at: self.now.as_second().saturating_add(seconds), due }),
        });
        self.step_workload(key);
    }

    /// Those that have not ended.
    pub fn jobs_of<'a>(&'a self, cron_job: &'a Key) -> impl Iterator<Item = &'a Revision> {
        let uid = self.json(cron_job).text("/metadata/uid");
        self.revisions.iter().filter(move |it| it.workload == *cron_job && it.workload_uid == uid)
    }

    /// Makes every Job of a CronJob end at this time.
    pub fn end_runs_at(&mut self, cron_job: &Key, time: i64) {
        let runs = self.revisions.iter_mut().filter(|it| it.workload == *cron_job).flat_map(|it| &mut it.run);
        runs.for_each(|run| run.ends_at = time);
    }

    /// Returns the CronJob's status.
    pub(super) fn step_jobs(&mut self, cron_job: &Value, jobs: &mut Vec<Revision>) -> Value {
        let (now, mut status) = (self.now, cron_job.at("/status").clone());
        if let Some(due) = jobs.iter().flat_map(|job| &job.run).filter_map(|run| run.due.clone()).max() {
            status["lastScheduleTime"] = due.max(status.text("/lastScheduleTime").to_owned()).into();
        }
        for job in std::mem::take(jobs) {
            let own = self.pods.iter().position(|pod| pod.revision.uid == job.uid && !pod.is_terminating);
            let is_over = job.run.as_ref().is_some_and(|run| run.ends_at <= now.as_second());
            match own {
                Some(index) if is_over && self.pods[index].files.is_some() => {
                    self.pods.remove(index);
                    status["lastSuccessfulTime"] = now.to_string().into();
                    continue;
                }
                Some(_) => {}
                None => self.create_pod(&job, None),
            }
            jobs.push(job);
        }
        let scheduled = jobs.iter().filter(|job| job.run.as_ref().is_some_and(|run| run.due.is_some()));
        status["active"] = scheduled.map(|job| json!({"name": job.name, "uid": job.uid})).collect();
        status
    }

    pub(super) fn list_jobs(&self, cron_job: &Key) -> Value {
        let listed = |job: &Revision| json!({"metadata": {"name": job.name, "uid": job.uid}, "spec": {"template": *job.template}});
        // A test puts a Job among the objects to give it an end that this controller never would.
        let scripted = self.keys(&[Kind::Job]).into_iter().map(|job| self.json(&job).clone());
        self.jobs_of(cron_job).map(listed).chain(scripted).collect()
    }
}
