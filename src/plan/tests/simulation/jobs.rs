//! Apps that run on a schedule. Their Jobs begin at any moment, and keep the template that they began with.

use super::{
    apps::Trouble,
    history::History,
    observation::Observation,
    rules::{PATIENCE, Unmet, unmet},
    steps::Task,
};
use crate::plan::Kind;

/// Well below the time after which an app counts as stuck.
const LONGEST_RUN: i64 = 150;
const MOST_AT_ONCE: usize = 2;

impl History {
    pub fn perhaps_start_runs(&mut self, one_in: u8) {
        for index in 0..self.apps.len() {
            let (app, workload) = (&self.apps[index], self.apps[index].workload());
            let has_room = self.cluster.has(&workload) && self.cluster.jobs_of(&workload).count() < MOST_AT_ONCE;
            if app.is_scheduled() && has_room && !self.is_ending && self.rng.u8(..one_in) == 0 {
                let seconds = if app.has(Trouble::KeepsPods) { i64::MAX } else { self.rng.i64(0..LONGEST_RUN) };
                self.cluster.start_run(&workload, seconds);
                self.add(Task::Watch(Kind::CronJob));
                self.wake_workload(workload);
                self.tell(index, "starts a run, unless this minute has had one");
            }
        }
    }

    /// When each Job ends.
    pub fn ends_of_runs(&self) -> impl Iterator<Item = (i64, Task)> {
        let jobs = self.cluster.revisions.iter();
        jobs.filter_map(|job| Some((job.run.as_ref()?.ends_at, Task::Workload(job.workload.clone()))))
    }
}

impl Observation<'_> {
    /// Rule 6. Under `Forbid`, such a Job would hold back every later one.
    pub fn no_job_waits_for_a_lost_copy(&self, app: usize) -> Option<Unmet> {
        let (cluster, it) = (&self.history.cluster, &self.history.apps[app]);
        let stranded = cluster.pods.iter().find(|pod| pod.workload == it.workload() && pod.files.is_none())?;
        let can_help = it.is_scheduled() && self.template(app).is_some() && !self.is_stuck(app);
        if can_help { unmet(PATIENCE, format!("has {}, which cannot start", stranded.name)) } else { None }
    }
}
