//! One component's passes over the snapshot, and the record of what they did.

use std::rc::Rc;

use anyhow::bail;
use k8s_openapi::jiff::Timestamp;

use super::{
    autoscalers::Autoscalers,
    forecast::{Change, Consequence, Forecast},
    issuance, server,
    snapshot::{Fate, Snapshot},
    world::Stage,
};
use crate::{
    api::{Api, Component, is_lower_case_dns_name},
    certs::Issuer,
    cluster::{
        Error, Reply,
        fields::{Takeover, Wanted},
    },
    controller::{
        act::Actor,
        cache::Entry,
        operator::Operator,
        reconcile::{decode, takeover},
        view::View,
    },
    json::Json,
    plan::{Action, Effect, Key, Kind, Notice, Plan, Probe, Reason, Round, Severity, Write, status},
};

/// A first component needs a round for each link of its namespace's chain, and a few for itself.
const ROUNDS: usize = 16;

pub struct Subject {
    pub key: Key,
    component: Component,
    /// Why its spec cannot be read.
    problem: Option<Notice>,
    /// As it was found. The status that ends a takeover comes only after the writes.
    takeover: Takeover,
    forecast: Forecast,
    /// The objects that it has written or deleted, in order, and whether that was deferred.
    touched: Vec<(Key, bool)>,
    /// The clock has been put forward, past the operator's waits.
    is_deferred: bool,
    has_put_something_off: bool,
    /// A rollout has been played to its end since the last restart, so the next one counts as another.
    has_finished_rollout: bool,
}

impl Subject {
    /// `None` for a component that is being deleted, which the operator leaves alone.
    pub fn read(api: Api, reply: &Reply) -> Result<Option<Self>, Error> {
        let kind = Kind::of_component(api);
        let entry = Rc::new(Entry::read(kind, reply.parse()?));
        let (component, problem) = decode(api, &entry);
        let [namespace, name] = [&component.metadata.namespace, &component.metadata.name].map(Option::as_deref);
        let key = Key::new(kind, namespace.unwrap_or_default(), name.unwrap_or_default());
        Ok((!entry.live.is_terminating).then(|| Self {
            forecast: Forecast::new(api, &key),
            takeover: takeover(&component),
            key,
            component,
            problem,
            touched: Vec::new(),
            is_deferred: false,
            has_put_something_off: false,
            has_finished_rollout: false,
        }))
    }

    /// Plans and acts until nothing is left to do. Returns whether anything was.
    pub async fn pass(&mut self, operator: &Operator, snapshot: &Snapshot, now: Timestamp) -> anyhow::Result<bool> {
        let key = self.key.clone();
        let view = View::new(operator, &key, self.takeover);
        let stage = Stage { view: &view, snapshot, now };
        for rounds_before in 0..ROUNDS {
            let mut plan = match &self.problem {
                Some(problem) => Plan::blocked(&self.component, problem.clone()),
                None => stage.make_plan(&self.component).await?,
            };
            // Nothing has been written, so what failed is a read of ours, which the operator may well be allowed.
            if let Some(failure) = plan.blockers.iter().find(|it| it.reason.severity() == Severity::Failed) {
                bail!("cannot plan for {key}: {}", failure.message);
            }
            let mut round = Round::new(&plan);
            while let Some(action) = round.next_action() {
                round.record(action, self.act(&stage, action));
            }
            if !round.needs_new_plan() {
                let postponed = round.into_postponed();
                plan.blockers.extend(postponed);
                self.conclude(plan, now, snapshot.plays_rollouts);
                return Ok(rounds_before > 0);
            }
        }
        bail!("the plan for {key} does not come to rest; please report this")
    }

    fn act(&mut self, stage: &Stage, action: Action) -> Effect {
        match action {
            Action::ConfirmComponent => return Effect::Unchanged,
            Action::Write(write) => return self.write(stage, write),
            Action::Remove(key) => {
                stage.snapshot.set_fate(key, Fate::Deleted);
                self.touch(key);
                if Kind::WORKLOADS.contains(&key.kind) {
                    self.note_restart(key, "Ending the pods, because another kind of workload has taken over".into());
                }
            }
            Action::Reissue(reissue) => {
                let key = &reissue.certificate;
                let content = || stage.snapshot.get(&reissue.secret).map(|slot| slot.object());
                let (before, certificate) = (content(), stage.snapshot.get(key).unwrap_or_default());
                // No pod has a probe's certificate, or one that is only about to be created.
                if certificate.found.is_some() && !Probe::is_named(&key.name) {
                    self.note_reissue(key, reissue.why.clone());
                }
                if !issuance::issue(stage, key, certificate.object().at("/spec")) || content() == before {
                    return Effect::Unchanged;
                }
            }
        }
        Effect::Changed
    }

    fn write(&mut self, stage: &Stage, desired: &Write) -> Effect {
        let (key, actor, wanted) = (&desired.key, Actor::new(stage.view), Wanted::new(&desired.object));
        let slot = stage.snapshot.get(key).unwrap_or_default();
        let is_in_place = match (&slot.fate, &slot.found) {
            (Fate::Untouched, Some((entry, _))) => actor.is_in_place(desired, entry, &wanted),
            (Fate::Written(written), _) => written.stamp == wanted.stamp && !desired.has_drifted,
            _ => false,
        };
        if is_in_place {
            return Effect::Unchanged;
        }
        let aftermath = server::write(stage, desired, wanted.stamp, actor.takeover(desired));
        self.touch(key);
        aftermath.restart.into_iter().filter(|_| slot.found.is_some()).for_each(|why| self.note_restart(key, why));
        aftermath.reissue.into_iter().for_each(|why| self.note_reissue(key, why));
        if Kind::WORKLOADS.contains(&key.kind) && slot.live().is_none() {
            self.note_succession(stage, key);
        }
        Effect::Changed
    }

    /// A new workload ends the pods of the component's former one, although only once its own are ready.
    fn note_succession(&mut self, stage: &Stage, successor: &Key) {
        for kind in Kind::WORKLOADS.into_iter().filter(|kind| *kind != successor.kind) {
            let former = successor.sibling(kind, &successor.name);
            let live = stage.snapshot.get(&former).and_then(|slot| slot.live());
            if live.is_some_and(|live| live.is_owned_by(&self.component)) {
                self.note_restart(&former, format!("Replacing the pods with those of a new {}", successor.kind));
            }
        }
    }

    fn touch(&mut self, key: &Key) {
        if self.touched.iter().all(|(other, _)| other != key) {
            self.touched.push((key.clone(), self.is_deferred));
        }
    }

    fn note_restart(&mut self, workload: &Key, why: String) {
        let is_another = std::mem::take(&mut self.has_finished_rollout);
        let earlier = self.forecast.restarts.iter_mut().find(|it| it.is_about(workload));
        earlier.into_iter().for_each(|earlier| earlier.times += usize::from(is_another));
        Consequence::add(&mut self.forecast.restarts, workload, why, self.is_deferred);
    }

    fn note_reissue(&mut self, certificate: &Key, why: String) {
        Consequence::add(&mut self.forecast.reissues, certificate, why, self.is_deferred);
    }

    /// Takes the plan that found nothing to do.
    fn conclude(&mut self, plan: Plan, now: Timestamp, plays_rollouts: bool) {
        self.component.status = plan.final_status(&self.component, now);
        let is_timed = |it: &Notice| matches!(it.reason, Reason::CaChanging | Reason::RolloutRateLimited);
        let is_waiting = plan.warnings.iter().any(is_timed) || self.component.status.rotation.is_some();
        self.has_put_something_off = is_waiting && (plays_rollouts || !self.is_deferred);
        // Where all is played to the end, what is left at the end is what needs someone's help.
        if plays_rollouts || !self.is_deferred {
            self.forecast.take_notices(plan);
            let rotation = self.component.status.rotation.as_ref();
            self.forecast.remarks.extend(rotation.map(|it| {
                format!(
                    "The change of root stays in the phase {}: {}",
                    it.phase,
                    it.message.as_deref().unwrap_or_default()
                )
            }));
        }
    }

    pub fn note_finished_rollout(&mut self) {
        self.has_finished_rollout = true;
    }

    pub fn is_or_was_member(&self) -> bool {
        self.component.is_member() || self.component.status.references.contains_key(status::COPY_REFERENCE)
    }

    pub fn is_member_on_shared_issuer(&self) -> bool {
        let asked = self.component.spec.service.as_ref().and_then(|it| it.certificate.as_ref()?.issuer_ref.as_ref());
        self.component.is_member() && asked.is_some_and(|issuer| Issuer::from(issuer).is_cluster_wide())
    }

    /// Those that its connections name.
    pub fn peer_namespaces(&self) -> impl Iterator<Item = Rc<str>> {
        let connections = self.component.spec.connections.iter();
        let named = connections
            .flat_map(|it| it.to.iter().map(|it| &it.namespace).chain(it.from.iter().map(|it| &it.namespace)));
        named.flatten().filter(|name| is_lower_case_dns_name(name)).map(|name| name.as_str().into())
    }

    pub fn unwatched_namespaces(&self) -> impl Iterator<Item = Rc<str>> {
        let unwatched = self.component.status.connections.iter().filter(|it| it.state == "Unwatched");
        unwatched.map(|it| it.namespace.as_str().into())
    }

    /// For a component that was not selected.
    pub fn side_effect(&self) -> Option<String> {
        let Forecast { restarts, reissues, .. } = &self.forecast;
        let effect = if restarts.is_empty() { reissues.first().map(|_| "be reissued")? } else { "restart" };
        Some(format!("{} is not selected, and would {effect} too", self.key))
    }

    pub fn has_put_something_off(&self) -> bool {
        self.has_put_something_off
    }

    pub fn defer_the_rest(&mut self) {
        self.is_deferred = true;
    }

    pub fn into_forecast(self, snapshot: &Snapshot, autoscalers: &Autoscalers) -> Forecast {
        let change = |(key, is_deferred): &(Key, bool)| Change::of(key, &snapshot.get(key)?, *is_deferred);
        let mut changes: Vec<_> = self.touched.iter().filter_map(change).collect();
        for (copy, _) in self.touched.iter().filter(|(key, _)| snapshot.is_imagined_copy(key)) {
            let unknown = format!("{}-tls-{}", self.key.name, issuance::PLACEHOLDER);
            changes.iter_mut().for_each(|change| change.rename_copy(&copy.name, &unknown));
        }
        Forecast {
            changes,
            autoscalers: if self.problem.is_none() { autoscalers.affected_by(&self.component) } else { Vec::new() },
            ..self.forecast
        }
    }
}
