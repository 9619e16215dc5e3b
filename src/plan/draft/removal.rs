//! When a child that the spec no longer asks for may go. Every removal names one of these conditions.

use std::fmt;

use super::{Draft, ownership};
use crate::plan::{
    app::App,
    key::Key,
    kind::Kind,
    observed::{Dependency, Workload},
    outcome::{Prerequisite, Removal},
    world::{Need, PodQuery, Step},
};

#[derive(Clone, Copy)]
pub enum When<'a> {
    /// Neither pods nor their callers depend on it.
    Now,
    /// These children, which take over its job, are in place.
    InPlace(&'a [Key]),
    /// No pod depends on it, not even one that is terminating, and no template would start one that does.
    Unused(Dependency<'a>),
    /// The workload that the spec asks for has all its pods ready.
    WorkloadReplaced,
    /// Knative has a revision that could take the calls. Its Service turns ready only once ours has gone.
    RevisionReady,
}

impl When<'_> {
    /// For a child that goes with a Deployment or StatefulSet, and that Knative has no use for.
    pub fn dropped_from(app: App) -> Self {
        if app.is_knative() { Self::WorkloadReplaced } else { Self::Now }
    }
}

impl Draft<'_> {
    /// Removes a child once `when` holds, if it is ours. Where either cannot be known, it stays.
    pub fn remove(&mut self, kind: Kind, name: &str, when: When) -> Step {
        match self.world.get_own(&self.key(kind, name)) {
            Ok(Some(live)) if live.is_owned_by(self.app.component) && !live.is_terminating => {}
            // An orphaned copy is never written again, so never adopted, and would hold up every change of root.
            Ok(Some(live)) if kind == Kind::Copy && ownership::obstacle(self.app, &live).is_none() => {}
            Err(need @ Need::Lookup(_)) => return Err(need),
            _ => return Ok(()),
        }
        match self.prerequisites(when) {
            Ok(Some(after)) => self.plan.removals.push(Removal { key: self.key(kind, name), after }),
            Ok(None) => self.plan.remarks.push(format!("{kind} {name} stays until {when}")),
            Err(Need::Unavailable(cause)) => {
                self.plan.follow_up.needs_polling = true;
                self.plan.remarks.push(format!("{kind} {name} stays until {when}. {}", cause.message));
            }
            Err(need) => return Err(need),
        }
        Ok(())
    }

    pub fn is_removing(&self, key: &Key) -> bool {
        self.plan.removals.iter().any(|removal| removal.key == *key)
    }

    /// `None` while the condition does not hold.
    fn prerequisites(&mut self, when: When) -> Step<Option<Vec<Prerequisite>>> {
        match when {
            When::Now => Ok(Some(Vec::new())),
            When::InPlace(successors) => Ok(Some(successors.iter().cloned().map(Prerequisite::InPlace).collect())),
            When::Unused(dependency) => Ok((!self.is_in_use(dependency)?).then(Vec::new)),
            When::WorkloadReplaced => self.once_wanted_workload(|it| it.progress.is_complete()),
            When::RevisionReady => self.once_wanted_workload(|it| it.progress.has_ready_revision),
        }
    }

    fn once_wanted_workload(&self, is_ready: impl Fn(&Workload) -> bool) -> Step<Option<Vec<Prerequisite>>> {
        let running = self.running()?;
        let may_go_at_once =
            running.all().any(|it| it.is_exclusive) || !running.former().any(|it| it.progress.is_active());
        let can_take_over = running.wanted().is_some_and(|it| is_ready(it) || may_go_at_once);
        Ok(can_take_over.then(|| vec![Prerequisite::Unchanged(self.key(self.app.workload_kind(), self.app.name))]))
    }

    pub fn is_in_use(&mut self, dependency: Dependency) -> Step<bool> {
        let running = self.running()?;
        if running.all().any(|workload| workload.may_depend_on(dependency)) {
            return Ok(true);
        }
        if let Some(cron_job) = running.all().find(|it| it.kind == Kind::CronJob)
            && self.may_a_job_need(cron_job, dependency)?
        {
            return Ok(true);
        }
        // A workload's status leaves out the pods that are terminating, and no watch says when they end.
        let pods = self.world.pods(PodQuery::ThisComponent)?;
        let is_copy = matches!(dependency, Dependency::Copy(_));
        let is_in_use = pods.iter().any(|pod| pod.may_be_running(self.now) && pod.setup.depends_on(dependency))
            || (is_copy && running.all().any(|workload| workload.may_replace_old_pod(&pods)));
        self.plan.follow_up.needs_polling |= is_in_use;
        Ok(is_in_use)
    }
}

impl fmt::Display for When<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Now | Self::InPlace(_) => "it has been replaced",
            Self::Unused(_) => "no pod needs it",
            Self::WorkloadReplaced => "the new workload is ready",
            Self::RevisionReady => "Knative has a ready revision",
        })
    }
}
