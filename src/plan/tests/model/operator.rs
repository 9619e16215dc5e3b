//! The operator: the real plan and the real round, over a cache that may lag.

use std::{collections::BTreeMap, rc::Rc};

use serde_json::{Value, json};

use super::{APP, Cluster};
use crate::{
    api::Component,
    certs,
    json::{self, Json},
    plan::{
        self, Action, Effect, Key, Kind, Live, Need, Plan, Pod, PodQuery, Query, Reason, Round, Serving, Step, World,
        Write,
    },
    sandbox::{Object, Outside, View},
};

/// What goes wrong with one request.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Refusal,
    /// The operator dies before it sends it.
    Crash,
}

pub struct Planned {
    pub key: Key,
    component: Rc<Component>,
    pub plan: Plan,
    /// What each request must find unchanged.
    versions: BTreeMap<Key, Option<Rc<Object>>>,
}

/// A change in the cache that is more than a new resource version.
pub struct News {
    pub key: Key,
    pub before: Option<Rc<Live>>,
    pub after: Option<Rc<Live>>,
}

impl Planned {
    pub fn writes(&self, kind: Kind) -> bool {
        self.plan.writes.iter().any(|write| write.key.kind == kind)
    }
}

impl Cluster {
    /// The plan for [`APP`], from a cache that has caught up.
    pub fn plan(&mut self) -> Plan {
        self.catch_up();
        self.begin_round(&self.component_key(APP)).unwrap().plan
    }

    /// One round for [`APP`]. Returns what it changed, in order, such as "create Deployment app".
    pub fn act(&mut self) -> Vec<String> {
        self.catch_up();
        self.round(&self.component_key(APP), &mut || None)
    }

    /// A round for every component. Returns whether anything was written.
    pub fn run_operator(&mut self) -> bool {
        let before = (self.writes, self.store.objects.len());
        for component in self.keys(&[Kind::Component, Kind::LegacyComponent]) {
            if self.unlistable != Some(&component.namespace) {
                self.catch_up();
                self.round(&component, &mut || None);
            }
        }
        before != (self.writes, self.store.objects.len())
    }

    /// Lets the watch on one kind catch up.
    pub fn deliver_events(&mut self, kind: Kind) {
        for key in self.stale().iter().filter(|key| key.kind == kind) {
            self.refresh(key);
        }
    }

    /// The objects about which the cache is behind.
    pub fn stale(&self) -> Vec<Key> {
        // Both are in order, so one walk compares them.
        let (mut cached, mut stale) = (self.cache.objects.iter().peekable(), Vec::new());
        for (key, object) in &self.store.objects {
            if cached.next_if(|(_, it)| Rc::ptr_eq(it, object)).is_some() {
                continue;
            }
            while let Some((gone, _)) = cached.next_if(|(other, _)| *other < key) {
                stale.push(gone.clone());
            }
            if cached.next_if(|(other, _)| *other == key).is_none_or(|(_, it)| !Rc::ptr_eq(it, object)) {
                stale.push(key.clone());
            }
        }
        stale.extend(cached.map(|(gone, _)| gone.clone()));
        stale
    }

    /// Wakes nobody.
    fn catch_up(&mut self) {
        for key in self.stale() {
            self.cache.set(&key, self.sandbox.store.get(&key).cloned());
        }
    }

    /// One round from the cache as it is. Like a pass, it writes the status only if nothing else was due.
    pub fn round(&mut self, key: &Key, fault: &mut dyn FnMut() -> Option<Fault>) -> Vec<String> {
        self.begin_round(key).map(|planned| self.finish_round(planned, fault)).unwrap_or_default()
    }

    /// Plans now, to act later. Other components' passes run meanwhile, as they do in the operator.
    pub fn begin_round(&self, key: &Key) -> Option<Planned> {
        self.begin_round_with(key, &|component, world| plan::plan(component, world).unwrap())
    }

    /// The same, for a caller that wants to see what the plan asks of the world.
    pub fn begin_round_with(&self, key: &Key, plan: &dyn Fn(&Component, &dyn World) -> Plan) -> Option<Planned> {
        let decode = |json: &Value| Some(Component::salvage(key.kind.api()?, &json::encode(json)));
        let component = self.components.get(&self.cache, key, decode)?;
        let plan = plan(&component, &self.world(key));
        let versions = plan.children().chain([key]).map(|key| (key.clone(), self.cache.get(key).cloned()));
        Some(Planned { key: key.clone(), versions: versions.collect(), component, plan })
    }

    pub fn finish_round(&mut self, planned: Planned, fault: &mut dyn FnMut() -> Option<Fault>) -> Vec<String> {
        self.carry_out(planned, fault).0
    }

    /// Returns what it changed, and the plan with all its blockers if that has ended the pass.
    pub fn carry_out(
        &mut self,
        planned: Planned,
        fault: &mut dyn FnMut() -> Option<Fault>,
    ) -> (Vec<String>, Option<Plan>) {
        let Planned { ref key, component, mut plan, versions } = planned;
        let is_as_planned = |cluster: &Self, key: &Key| is_same(versions[key].as_ref(), cluster.cache.get(key));
        let (mut round, mut changes, mut failures) = (Round::new(&plan), Vec::new(), Vec::new());
        while let Some(action) = round.next_action() {
            let target = action.child().unwrap_or(key);
            if matches!(action, Action::Write(write) if self.cache.get(target).is_some_and(|it| it.satisfies(write))) {
                round.record(action, Effect::Unchanged);
                continue;
            }
            let is_refused = self.refused.contains(&target.kind)
                || matches!(action, Action::Write(write) if (self.is_unacceptable)(&write.in_full()));
            let effect = match fault().or(is_refused.then_some(Fault::Refusal)) {
                Some(Fault::Crash) => return (changes, None),
                Some(Fault::Refusal) => {
                    failures.push(Reason::WebhookRefused.because(format!("Cannot write {}", target.kind)));
                    Effect::Failed
                }
                None if let Action::Discard(discard) = action => {
                    changes.extend(
                        self.discard(target, &discard.uid).then(|| format!("delete {} {}", target.kind, target.name)),
                    );
                    Effect::Unchanged
                }
                None if !is_as_planned(self, target) => Effect::Outdated,
                None if matches!(action, Action::Write(_)) && self.exceeds_quota(target) => {
                    let message = format!("Cannot write {} {}: exceeded quota: secrets", target.kind, target.name);
                    failures.push(Reason::QuotaExceeded.because(message));
                    Effect::Failed
                }
                None => self.send(action, target, &mut changes),
            };
            round.record(action, effect);
        }
        if !round.needs_new_plan() && is_as_planned(self, key) && self.refresh(key) {
            let postponed = round.into_postponed();
            plan.blockers.extend(failures.into_iter().chain(postponed));
            self.set_status(key, json!(plan.final_status(&component, self.now)));
            self.refresh(key);
            return (changes, Some(plan));
        }
        (changes, None)
    }

    /// The cluster as a component's plan sees it.
    pub fn world<'a>(&'a self, component: &'a Key) -> impl World {
        View { cache: &self.cache, ..self.view(component, self) }
    }

    fn exceeds_quota(&self, key: &Key) -> bool {
        key.kind.info().kind == "Secret" && self.out_of_quota == Some(&key.namespace) && !self.has(key)
    }

    /// As the cache has it.
    pub fn has_free_slot(&self) -> bool {
        let limit = self.settings.max_concurrent_rollouts;
        let held =
            self.cache.objects.values().filter(|it| it.live.holds_slot_until().is_some_and(|until| self.now < until));
        self.has_rollout_slot && (!self.counts_slots || limit == 0 || held.count() < limit)
    }

    /// Every request has a precondition, and fails if the cache was behind.
    fn send(&mut self, action: Action, target: &Key, changes: &mut Vec<String>) -> Effect {
        let is_secret_current = !matches!(action, Action::Reissue(reissue) if !self.refresh(&reissue.secret));
        if !(self.refresh(target) && is_secret_current) {
            return Effect::Outdated;
        }
        let verb = match action {
            Action::ConfirmComponent => return Effect::Unchanged,
            Action::Write(_) if self.has(target) => "update",
            Action::Write(_) => "create",
            Action::Remove(_) | Action::Discard(_) => "delete",
            Action::Reissue(_) => "reissue",
        };
        changes.push(format!("{verb} {} {}", target.kind, target.name));
        self.sandbox.act(action, &mut Admission { events: &mut self.events, ingress_class: self.ingress_class });
        self.refresh(target);
        Effect::Changed
    }

    /// Returns whether the cache had it right.
    pub fn refresh(&mut self, key: &Key) -> bool {
        let latest = self.store.get(key).cloned();
        if is_same(self.cache.get(key), latest.as_ref()) {
            return true;
        }
        let cached = self.cache.set(key, latest.clone());
        let [before, after] =
            [&cached, &latest].map(|it| it.as_ref().map(|it| (&it.live, it.sent.as_ref().map(|it| &it.enforced))));
        if before != after {
            let [before, after] = [before, after].map(|it| it.map(|(live, _)| live.clone()));
            self.news.push(News { key: key.clone(), before, after });
        }
        false
    }
}

/// Each write makes a new object, so this is what comparing resource versions would say.
fn is_same(one: Option<&Rc<Object>>, other: Option<&Rc<Object>>) -> bool {
    one.map(Rc::as_ptr) == other.map(Rc::as_ptr)
}

struct Admission<'a> {
    events: &'a mut Vec<String>,
    ingress_class: Option<&'a str>,
}

impl Outside for Admission<'_> {
    fn serving(&self, kind: Kind) -> Step<Serving> {
        panic!("a write asks whether {kind} is served")
    }

    fn admit(&mut self, write: &Write, before: &Value, after: &mut Value) {
        assert!(
            *before.at("/immutable") != true || before.at("/data") == after.at("/data"),
            "{} is immutable",
            write.key
        );
        // Others set these, and an apply leaves them.
        for pointer in ["/spec/paused", "/spec/traffic"] {
            before.pointer(pointer).inspect(|value| json::set(after, pointer, (*value).clone()));
        }
        if let (Kind::Ingress, Some(class)) = (write.key.kind, self.ingress_class)
            && after.at("/spec/ingressClassName").is_null()
        {
            json::set(after, "/spec/ingressClassName", class.into());
        }
        self.events.extend(write.event.iter().map(|event| event.reason.to_string()));
    }
}

impl Cluster {
    fn check_readable(&self, kind: Kind) -> Step {
        let failure = || Need::Unavailable(Reason::ApiUnavailable.because(format!("Cannot read {kind}")));
        if self.unreadable.contains(&kind) { Err(failure()) } else { Ok(()) }
    }
}

/// The faults that a plan gets in place of an answer, and what no store holds.
impl Outside for Cluster {
    fn serving(&self, kind: Kind) -> Step<Serving> {
        Ok(match kind.info() {
            _ if self.absent.contains(&kind) => Serving::Absent,
            info if info.group == certs::GROUP => Serving::At(self.cert_manager_version),
            info => Serving::At(info.versions[0]),
        })
    }

    fn watches(&self, namespace: &str) -> bool {
        self.unwatched != Some(namespace)
    }

    fn unlistable(&self) -> Option<&str> {
        self.unlistable
    }

    fn check(&self, key: &Key) -> Step {
        self.check_readable(key.kind)?;
        let failure = || Need::Unavailable(Reason::ApiUnavailable.because(format!("Cannot list in {}", key.namespace)));
        if self.unlistable() == Some(&key.namespace) { Err(failure()) } else { Ok(()) }
    }

    fn read(&self, query: &Query) -> Step<Rc<Value>> {
        if let Query::PodEvents(..) = query {
            self.check_readable(Kind::Event)?;
            let events = self.keys(&[Kind::Event]);
            return Ok(Rc::new(events.iter().map(|event| self.json(event).clone()).collect()));
        }
        let answer = match query {
            Query::Events(_) => self.check_readable(Kind::Event).map(|()| self.certificate_events.as_ref())?,
            Query::Jobs(cron_job) => return self.check_readable(Kind::Job).map(|()| self.list_jobs(cron_job).into()),
            Query::IssuerKinds(..) => self.issuer_kinds.as_ref(),
            _ => Some(self.json(query.key())),
        };
        Ok(answer.unwrap_or_else(|| panic!("a needless request: {query:?}")).clone().into())
    }

    fn pods(&self, component: &Key, query: PodQuery) -> Step<Rc<[Pod]>> {
        self.check_readable(Kind::Pod)?;
        let pods = self.pods.iter().filter(|pod| self.may_list_pods && pod.workload.namespace == component.namespace);
        let selected = pods.filter(|pod| query == PodQuery::EveryV1Component || pod.workload.name == component.name);
        // A test puts a pod among the objects to give it a status that the model's kubelet never would.
        let scripted = self.keys(&[Kind::Pod]).into_iter().map(|pod| Pod::read(self.json(&pod)));
        Ok(selected.map(|pod| self.as_listed(pod)).chain(scripted).collect())
    }

    fn has_rollout_slot(&self) -> bool {
        self.has_free_slot()
    }
}
