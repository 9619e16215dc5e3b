//! One component's passes in the sandbox, and the record of what they did.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use anyhow::{Context, bail};
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    autoscalers::{self, Autoscalers},
    diff,
    findings::{Awaited, Change, Consequence, Forecast, Message},
    snapshot::Snapshot,
};
use crate::{
    api::{Api, AwaitedCertificate, Component, ConnectionState, is_lower_case_dns_name},
    certs::Issuer,
    cluster::{
        Error, Reply,
        fields::{Takeover, Wanted},
    },
    controller::{
        act::Actor,
        cache::{Entry, Outcome},
        operator::Operator,
        reconcile::takeover,
        view::View,
    },
    json::{self, Json},
    plan::{
        self, Action, Key, Kind, Need, Notice, Plan, Pod, PodQuery, Probe, Query, Reason, Serving, Severity, Step,
        World, Write, status,
    },
    sandbox::{Outside, Sandbox},
};

const TEMPLATE: &str = "/spec/template";

pub struct Subject {
    pub key: Key,
    /// As the cluster has it, or would after an edit that is being tried.
    pub reply: Reply,
    component: Component,
    /// As it was found. The status that ends a takeover comes only after the writes.
    takeover: Takeover,
    pub log: Log,
    pub has_put_something_off: bool,
    /// From any plan, since the last no longer has an edit to warn of.
    interruptions: RefCell<BTreeSet<String>>,
}

#[derive(Default)]
pub struct Log {
    pub forecast: Forecast,
    /// The objects that it has written or deleted, in order, and whether that was deferred.
    touched: Vec<(Key, bool)>,
    /// The clock has been put forward, past the operator's waits.
    pub is_deferred: bool,
    /// A rollout has finished since the last restart, so the next one counts as another.
    pub has_finished_rollout: bool,
    has_acted: bool,
}

impl Subject {
    /// `None` for a component that is being deleted, which the operator leaves alone.
    pub fn read(api: Api, reply: &Reply) -> Result<Option<Self>, Error> {
        let kind = Kind::of_component(api);
        let entry = Rc::new(Entry::read(kind, reply.parse()?));
        let component = Component::salvage(api, entry.json());
        let [namespace, name] = [&component.metadata.namespace, &component.metadata.name].map(Option::as_deref);
        let key = Key::new(kind, namespace.unwrap_or_default(), name.unwrap_or_default());
        Ok((!entry.live.is_terminating).then(|| Self {
            log: Log { forecast: Forecast::new(api, &key), ..Log::default() },
            takeover: takeover(&component),
            reply: reply.clone(),
            key,
            component,
            has_put_something_off: false,
            interruptions: RefCell::default(),
        }))
    }

    /// Plans and acts until nothing is left to do. Returns whether anything was.
    pub async fn pass(&mut self, operator: &Operator, snapshot: &Snapshot) -> anyhow::Result<bool> {
        let (key, component) = (&self.key, &self.component);
        let view = View::new(operator, key, self.takeover);
        let interruptions = &self.interruptions;
        let make_plan = |world: &dyn World| {
            let plan = plan::plan(component, world)?;
            let found = plan.warnings.iter().filter(|it| it.reason == Reason::CallsInterrupted);
            interruptions.borrow_mut().extend(found.map(|it| it.message.clone()));
            Ok(plan)
        };
        let plan = loop {
            let mut cluster = RealCluster { view: &view, snapshot, component, log: &mut self.log };
            let result = snapshot.sandbox.borrow_mut().pass(key, &mut cluster, &make_plan);
            match result {
                Ok(plan) => {
                    break plan
                        .with_context(|| format!("the plan for {key} does not come to rest; please report this"))?;
                }
                Err(Need::Lookup(key)) => snapshot.learn(&key, view.fetch(&key).await)?,
                Err(Need::Lookups(keys)) => {
                    for key in &keys {
                        snapshot.learn(key, view.fetch(key).await)?;
                    }
                }
                Err(Need::Read(query)) => {
                    // The view asks for an object's Events by the UID that its cache has, so it is shown the object first.
                    if let (Some((_, reply)), None) = (snapshot.original(query.key()), view.entry(query.key())) {
                        view.take_in(query.key(), operator.cache.ticket(query.key()), Outcome::Found(&reply))?;
                    }
                    view.answer(query).await;
                }
                Err(Need::Pods(query)) => view.list_pods(query).await,
                Err(Need::Sync) => bail!("cannot tell what the cluster serves"),
                Err(Need::Unavailable(blocker)) => break Plan::blocked(component, blocker),
            }
        };
        // Nothing has been sent, so what failed is a read of ours, which the operator may well be allowed.
        if let Some(failure) = plan.blockers.iter().find(|it| it.reason.severity() == Severity::Failed) {
            bail!("cannot plan for {key}: {}", failure.message);
        }
        if let Some(write) = plan.writes.iter().find(|write| snapshot.hidden.borrow().contains(&write.key.kind)) {
            bail!("cannot plan for {key}: you may not list {}", write.key.kind.info().plural);
        }
        self.conclude(plan, snapshot.sandbox.borrow().now, snapshot.finishes_rollouts);
        Ok(std::mem::take(&mut self.log.has_acted))
    }

    /// Takes the plan that found nothing to do.
    fn conclude(&mut self, plan: Plan, now: Timestamp, finishes_rollouts: bool) {
        self.component.status = plan.final_status(&self.component, now);
        let rotation = self.component.status.rotation.as_ref();
        let is_timed = |it: &Notice| matches!(it.reason, Reason::CaChanging | Reason::RolloutRateLimited);
        // Where rollouts finish, what is left at the very end is what needs someone's help.
        let counts = finishes_rollouts || !self.log.is_deferred;
        self.has_put_something_off = counts && (plan.warnings.iter().any(is_timed) || rotation.is_some());
        if counts {
            let issuer = self.component.status.certificate.as_ref().and_then(|it| it.issuer.as_deref());
            let awaited = |it: &AwaitedCertificate| Awaited {
                name: it.name.clone(),
                way_out: it.way_out(&self.key.namespace, issuer),
            };
            self.log.forecast.awaited_certificates = plan.other_certificates.iter().map(awaited).collect();
            self.log.forecast.held_up_by = rotation.map(|it| it.waiting_for.clone()).unwrap_or_default();
            self.log.forecast.take_notices(plan);
            self.log.forecast.remarks.extend(rotation.map(|it| {
                let (phase, message) = (&it.phase, it.message.as_deref().unwrap_or_default());
                format!("The change of root stays in the phase {phase}: {message}")
            }));
        }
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
        let unwatched = self.component.status.connections.iter().filter(|it| it.state == ConnectionState::Unwatched);
        unwatched.map(|it| it.namespace.as_str().into())
    }

    /// For a component that was not selected.
    pub fn side_effect(&self) -> Option<String> {
        let Forecast { restarts, reissues, .. } = &self.log.forecast;
        let effect = if restarts.is_empty() { reissues.first().map(|_| "be reissued")? } else { "restart" };
        Some(format!("{} is not selected, and would {effect} too", self.key))
    }

    pub fn into_forecast(self, snapshot: &Snapshot, autoscalers: &Autoscalers) -> Forecast {
        let (sandbox, Log { mut forecast, touched, .. }) = (snapshot.sandbox.borrow(), self.log);
        for (key, is_deferred) in &touched {
            let before = snapshot.original(key).and_then(|(_, reply)| reply.parse().ok()).unwrap_or_default();
            forecast.changes.extend(Change::of(key, &before, &sandbox.store.json(key), *is_deferred));
        }
        for Change { name, fields, .. } in &mut forecast.changes {
            *name = sandbox.placeholders.within(name).unwrap_or(name.clone());
            fields.iter_mut().for_each(|field| sandbox.placeholders.put_in(&mut field.to));
        }
        let reason = Reason::CallsInterrupted.name();
        forecast.warnings.retain(|warning| warning.reason != reason);
        let warning = |message| Message { reason: reason.to_owned(), message };
        forecast.warnings.extend(self.interruptions.into_inner().into_iter().map(warning));
        if self.component.unreadable.is_none() {
            forecast.autoscalers = autoscalers::affected_by(autoscalers, &self.key, &self.component);
        }
        forecast
    }
}

impl Log {
    fn note_restart(&mut self, workload: &Key, why: String) {
        let is_another = std::mem::take(&mut self.has_finished_rollout);
        let earlier = self.forecast.restarts.iter_mut().find(|it| it.is_about(workload));
        earlier.into_iter().for_each(|earlier| earlier.times += usize::from(is_another));
        Consequence::add(&mut self.forecast.restarts, workload, why, self.is_deferred);
    }
}

/// Answers from the real cluster what the sandbox cannot, and keeps the log.
struct RealCluster<'a> {
    view: &'a View<'a>,
    snapshot: &'a Snapshot,
    component: &'a Component,
    log: &'a mut Log,
}

impl Outside for RealCluster<'_> {
    fn serving(&self, kind: Kind) -> Step<Serving> {
        self.view.serving(kind)
    }

    fn watches(&self, namespace: &str) -> bool {
        !self.snapshot.unwatched.contains(namespace)
    }

    fn check(&self, key: &Key) -> Step {
        self.snapshot.check(key)
    }

    fn read(&self, query: &Query) -> Step<Rc<Value>> {
        let is_gone = matches!(query, Query::Object(key) | Query::Owned(key) if self.check(key).is_ok());
        if is_gone { Ok(Rc::default()) } else { self.view.read(query) }
    }

    fn pods(&self, _: &Key, query: PodQuery) -> Step<Rc<[Pod]>> {
        self.view.pods(query)
    }

    fn takeover(&self) -> Takeover {
        self.view.takeover
    }

    fn is_in_place(&self, write: &Write) -> bool {
        let is_in_place =
            |entry: Rc<Entry>| Actor::new(self.view).is_in_place(write, &entry, &Wanted::new(&write.object));
        self.snapshot.original(&write.key).is_some_and(|(entry, _)| is_in_place(entry))
    }

    fn admit(&mut self, write: &Write, before: &Value, after: &mut Value) {
        let key = &write.key;
        let (Some((entry, _)), false) = (self.snapshot.original(key), before.is_null()) else { return };
        // A CronJob's new template restarts nothing.
        if Kind::WORKLOADS.contains(&key.kind) && key.kind != Kind::CronJob {
            let template = json::nest(TEMPLATE, write.object.at(TEMPLATE).clone());
            let is_repair = self.log.touched.iter().all(|(other, _)| other != key)
                && !entry.owned_fields.are_intact_in(&Wanted::new(&template))
                && !diff::between(key.kind, before.at(TEMPLATE), after.at(TEMPLATE)).is_empty();
            let repair = is_repair.then_some("Replacing the pods, because someone else has changed their template");
            if let Some(why) = write.event.as_ref().map(|event| &*event.message).or(repair) {
                return self.log.note_restart(key, why.to_owned());
            }
            // The plan means no change, so a difference is a webhook's work, and the webhook will do it again.
            json::set(after, TEMPLATE, before.at(TEMPLATE).clone());
        }
        // Only a rollout takes time. After any other write, the object's status still counts.
        json::set(after, "/metadata/generation", before.at("/metadata/generation").clone());
    }

    fn note(&mut self, sandbox: &Sandbox, action: Action, reissue: Option<String>) {
        let (Some(key), log) = (action.child(), &mut *self.log) else { return };
        let is_first = log.touched.iter().all(|(other, _)| other != key);
        let is_new = self.snapshot.original(key).is_none();
        let is_trigger = matches!(action, Action::Reissue(_));
        log.has_acted = true;
        if is_first && !is_trigger {
            log.touched.push((key.clone(), log.is_deferred));
        }
        // No pod has a probe's certificate, or one that is only about to be created.
        if let Some(why) = reissue
            && !(is_trigger && is_new || Probe::is_named(&key.name))
        {
            Consequence::add(&mut log.forecast.reissues, key, why, log.is_deferred);
        }
        if !Kind::WORKLOADS.contains(&key.kind) {
            return;
        }
        if sandbox.store.get(key).is_none() {
            log.note_restart(key, "Ending the pods, because another kind of workload has taken over".into());
        }
        // A new workload ends the pods of the component's former one, although only once its own are ready.
        for former in Kind::WORKLOADS.map(|kind| key.sibling(kind, &key.name)) {
            let is_own = sandbox.store.get(&former).is_some_and(|it| it.live.is_owned_by(self.component));
            if is_first && is_new && is_own && former != *key {
                log.note_restart(&former, format!("Replacing the pods with those of a new {}", key.kind));
            }
        }
    }
}
