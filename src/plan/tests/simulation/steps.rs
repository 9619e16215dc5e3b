//! Takes the cluster's parts through one small step at a time, in any order, and lets time pass.

use std::mem;

use super::{
    apps::BAD_IMAGE,
    authorities::{GOOD_TIME, company},
    coverage,
    history::History,
    operator::Operator,
    rules::{Outcome, Rule},
};
use crate::{
    json::Json,
    plan::{Key, Kind, tests::model::Fault},
};

/// Far more than any change needs while time stands still.
const MOST_STEPS: usize = 3000;

#[derive(Clone, PartialEq)]
pub enum Task {
    /// Each watch lags by itself, so plans are made from stale reads.
    Watch(Kind),
    Certificate(Key),
    Workload(Key),
    Pods(Key),
}

impl History {
    pub fn add(&mut self, task: Task) {
        if !self.tasks.contains(&task) {
            self.tasks.push(task);
        }
    }

    fn wake_certificates(&mut self) {
        self.cluster.keys(&[Kind::Certificate]).into_iter().for_each(|key| self.add(Task::Certificate(key)));
    }

    pub fn wake_workload(&mut self, workload: Key) {
        self.add(Task::Workload(workload.clone()));
        self.add(Task::Pods(workload));
    }

    pub fn absorb_disturbance(&mut self) {
        self.disturbed_at = self.now();
        self.waiting.clear();
        self.issuances.clear();
        self.cluster.stale().iter().for_each(|key| self.add(Task::Watch(key.kind)));
        self.wake_certificates();
        (0..self.apps.len()).for_each(|app| self.wake_workload(self.apps[app].workload()));
        self.spread_news(None);
        self.remember();
    }

    /// Returns whether there was anything to do.
    pub fn step(&mut self) -> Outcome<bool> {
        if self.has_faults && self.rng.u8(..25) == 0 {
            let seconds = self.rng.i64(1..20);
            self.advance(self.now() + seconds);
        }
        if self.has_faults {
            self.perhaps_start_runs(30);
        }
        let passes: Vec<_> = self.operator.busy().filter(|key| self.hung.as_ref() != Some(key)).collect();
        // Without faults the operator mostly comes last, which saves plans that would find nothing to do.
        let is_passes_turn = self.tasks.is_empty() || self.rng.u8(..20) < if self.has_faults { 8 } else { 1 };
        let has_changed_pods = match self.rng.choice(passes).cloned() {
            Some(component) if is_passes_turn => self.step_pass(&component),
            _ if self.tasks.is_empty() => return Ok(false),
            _ => {
                let task = self.tasks.swap_remove(self.rng.usize(..self.tasks.len()));
                self.carry_out(task)
            }
        };
        if has_changed_pods {
            self.check_safety()?;
        }
        Ok(true)
    }

    fn step_pass(&mut self, component: &Key) -> bool {
        if self.operator.planned(component).is_none() {
            self.operator.plan(&self.cluster, component);
            let Some(planned) = self.operator.planned(component) else { return false };
            self.reached.extend(coverage::cases(&planned.plan.verdicts));
            // The longest races are those of a copy that others do not see yet.
            let is_new_copy = |key: &Key| key.kind == Kind::Copy && !self.cluster.has(key);
            let creates_copy = planned.plan.writes.iter().any(|write| is_new_copy(&write.key));
            if self.has_faults && self.hung.is_none() && creates_copy && self.rng.u8(..8) == 0 {
                self.hung = Some(component.clone());
                self.note(format!("the pass of {component} hangs"));
                return false;
            }
            if self.rng.u8(..4) == 0 {
                return false;
            }
        }
        let (rng, has_faults, mut faults) = (&mut self.rng, self.has_faults, Vec::new());
        let changes = self.operator.act(&mut self.cluster, component, &mut || {
            let fault = [Fault::Crash, Fault::Refusal, Fault::Refusal].get(rng.usize(..60)).copied();
            let fault = if has_faults { fault } else { None };
            faults.extend(fault);
            fault
        });
        changes.iter().for_each(|change| self.note(format!("  {component}: {change}")));
        self.spread_news(Some(component));
        if faults.contains(&Fault::Crash) {
            self.note("the operator crashes".to_owned());
            self.restart_operator();
        } else if !faults.is_empty() {
            self.note(format!("  {component}: a request is refused"));
        }
        if changes.is_empty() {
            return false;
        }
        // The component may have been deleted since the plan was made, and only a watch shows a discard.
        if changes.iter().any(|change| change.starts_with("create") || change.starts_with("delete")) {
            self.cluster.collect_garbage();
            self.cluster.stale().iter().for_each(|key| self.add(Task::Watch(key.kind)));
        }
        let app = self.apps.iter().find(|app| app.key == *component).unwrap();
        self.wake_workload(app.workload());
        true
    }

    fn note_issuance(&mut self, certificate: &Key) {
        self.note(format!("    cert-manager has {certificate} ready"));
        let now = self.now();
        self.issuances.entry(certificate.clone()).or_default().push(now);
    }

    pub fn restart_operator(&mut self) {
        (self.operator, self.hung) = (Operator::default(), None);
        self.cluster.stale().iter().for_each(|key| _ = self.cluster.refresh(key));
        self.spread_news(None);
        self.operator.wake_all(&self.cluster);
    }

    fn spread_news(&mut self, learnt_by: Option<&Key>) {
        for news in mem::take(&mut self.cluster.news) {
            self.operator.hear(&self.cluster, &news, learnt_by);
            match news.key.kind {
                Kind::Certificate => self.add(Task::Certificate(news.key)),
                Kind::Issuer => self.wake_certificates(),
                Kind::Secret if news.after.is_none() => self.wake_certificates(),
                _ => {}
            }
        }
        self.operator.run_timers(&self.cluster);
    }

    /// Returns whether a pod has changed.
    fn carry_out(&mut self, task: Task) -> bool {
        match task {
            Task::Watch(kind) => {
                self.cluster.deliver_events(kind);
                self.spread_news(None);
            }
            Task::Certificate(key) if self.cluster.has(&key) && self.cluster.step_certificate(&key) => {
                self.add(Task::Watch(Kind::Certificate));
                self.add(Task::Certificate(key.clone()));
                if self.cluster.json(&key).condition("Issuing").is_none() {
                    self.note_issuance(&key);
                    self.add(Task::Watch(Kind::Secret));
                    match self.apps.iter().find(|app| app.tls(Kind::Certificate) == key) {
                        Some(app) => self.add(Task::Pods(app.workload())),
                        None => self.wake_certificates(),
                    }
                }
            }
            Task::Workload(key) if self.cluster.has(&key) && self.cluster.step_workload(&key) => {
                self.add(Task::Watch(key.kind));
                self.wake_workload(key);
            }
            Task::Pods(workload) => {
                let mut pods: Vec<_> = (0..self.cluster.pods.len()).collect();
                pods.retain(|pod| self.cluster.pods[*pod].workload == workload);
                self.rng.shuffle(&mut pods);
                if pods.into_iter().any(|pod| self.cluster.step_pod(pod)) {
                    self.wake_workload(workload);
                    return true;
                }
            }
            Task::Certificate(_) | Task::Workload(_) => {}
        }
        false
    }

    /// With no fault and no lag. It stops at each moment at which anything is due, and checks every rule.
    pub fn run_for(&mut self, seconds: i64) -> Outcome {
        let end = self.now() + seconds;
        loop {
            self.settle()?;
            let next_end = self.check_at_rest()?;
            let now = self.now();
            if now >= end {
                return Ok(());
            }
            // A timer may be late, and the many for a pod that is not ready would cost most of a history's time.
            let earliest = now + if self.cluster.pods.iter().all(|pod| pod.is_ready) { 1 } else { 90 };
            let due = self.operator.next_timer(now).into_iter().chain(self.due().into_iter().map(|(at, _)| at));
            let next = due.map(|at| at.max(earliest)).chain(next_end).chain(self.replacement_due()).chain([end]);
            self.advance(next.filter(|at| *at > now).min().unwrap());
            self.perhaps_start_runs(8);
        }
    }

    fn settle(&mut self) -> Outcome {
        for _ in 0..MOST_STEPS {
            self.no_certificate_is_issued_in_a_loop()?;
            if !self.step()? && !self.delete_pods_of_a_mended_image() {
                return Ok(());
            }
        }
        Err(Rule::WaitsEnd.broken("the cluster never comes to rest".to_owned()))
    }

    /// Inherent: Kubernetes leaves it to the user to delete a StatefulSet's pod that never became ready.
    fn delete_pods_of_a_mended_image(&mut self) -> bool {
        let is_bad = |template: &serde_json::Value| template.text("/spec/containers/0/image") == BAD_IMAGE;
        let Some(index) = self.cluster.pods.iter().position(|pod| {
            pod.ordinal.is_some()
                && is_bad(&pod.template)
                && !is_bad(self.cluster.json(&pod.workload).at("/spec/template"))
        }) else {
            return false;
        };
        let pod = self.cluster.pods.remove(index);
        self.wake_workload(pod.workload);
        true
    }

    /// When cert-manager renews a certificate, when a Deployment passes its deadline, and when a Job ends.
    fn due(&self) -> Vec<(i64, Task)> {
        let due = |key: Key| {
            let object = self.cluster.json(&key);
            if key.kind == Kind::Certificate {
                let renewal = object.time("/status/renewalTime").filter(|_| object.condition("Issuing").is_none());
                return Some((renewal?.as_second(), Task::Certificate(key)));
            }
            let progressing = object.condition("Progressing").filter(|it| it.text("/reason") == "ReplicaSetUpdated")?;
            Some((progressing.time("/lastUpdateTime")?.as_second() + 601, Task::Workload(key)))
        };
        self.cluster
            .keys(&[Kind::Certificate, Kind::Deployment])
            .into_iter()
            .filter_map(due)
            .chain(self.ends_of_runs())
            .collect()
    }

    /// Inherent: nothing helps against a CA that ends before it has a successor.
    pub fn replacement_due(&self) -> Option<i64> {
        Some(self.ca_in(&company())?.chain().map(|ca| ca.profile().expires).min()? - GOOD_TIME)
    }

    pub fn advance(&mut self, to: i64) {
        self.cluster.wait((to - self.now()).unsigned_abs());
        self.due().into_iter().filter(|(at, _)| *at <= to).for_each(|(_, task)| self.add(task));
        self.operator.run_timers(&self.cluster);
        if self.replacement_due().is_some_and(|at| at <= to) {
            self.replace_ca(&company());
            self.absorb_disturbance();
        }
        self.remember();
    }
}
