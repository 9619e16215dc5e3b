//! A CronJob's Jobs. They are not watched, and are listed only when something depends on them.

use super::Draft;
use crate::{
    api::RunResult,
    json::Json,
    plan::{
        kind::Kind,
        observed::{CONTROLLER_LAG, Dependency, Job, Workload},
        world::{Query, Step},
    },
    time::later,
};

impl Draft<'_> {
    pub fn jobs(&self) -> Step<Vec<Job>> {
        let jobs = self.world.read(&Query::Jobs(self.key(Kind::CronJob, self.app.name)))?;
        Ok(jobs.items("").iter().map(Job::read).collect())
    }

    /// Each may start a further pod, even if it has none now.
    pub fn unfinished_jobs(&self) -> Step<impl Iterator<Item = Job> + use<>> {
        Ok(self.jobs()?.into_iter().filter(|job| job.result == RunResult::Running))
    }

    /// The names of the unfinished Jobs that have an earlier template. One made by hand shows only by its copy.
    pub fn earlier_jobs(&self, workload: &Workload, has_other_copies: bool) -> Step<Vec<String>> {
        let Some(schedule) = &workload.schedule else { return Ok(Vec::new()) };
        let mut names: Vec<_> = schedule.earlier().map(|run| run.job.to_string()).collect();
        if has_other_copies {
            let others = self.unfinished_jobs()?.filter(|job| job.setup.copy != workload.template.copy);
            names.extend(others.map(|job| job.name.into()));
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Whether a Job needs this, or one that is just being made from the earlier template could.
    pub(super) fn may_a_job_need(&mut self, cron_job: &Workload, dependency: Dependency) -> Step<bool> {
        if !self.has_reached(later(cron_job.rollout_began_at(), CONTROLLER_LAG)) {
            return Ok(true);
        }
        let is_needed = self.unfinished_jobs()?.any(|job| job.setup.depends_on(dependency));
        self.plan.follow_up.needs_polling |= is_needed;
        Ok(is_needed)
    }
}
