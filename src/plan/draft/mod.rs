//! A plan in the making, and the tools that every step builds it with.

pub mod child;
mod corrections;
mod jobs;
pub mod metadata;
pub mod ownership;
pub mod ports;
pub mod removal;
pub mod running;

use std::{cell::OnceCell, collections::BTreeSet, mem, ops::ControlFlow, rc::Rc};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value};

use self::{child::Child, metadata::Metadata, ports::Ports, running::Running};
use super::{
    app::{App, Strings},
    key::Key,
    kind::Kind,
    names::{CORRECTED, MANAGED_BY, OPERATOR},
    observed::{Census, Live, Question, Topic, Workload},
    outcome::{FollowUp, Plan, Prerequisite, SlotRequest, Write},
    policy::{Verdicts, Wait},
    reason::Reason,
    settings::Settings,
    world::{Need, Query, Serving, Step, World},
};
use crate::{api::Status, certs::RootId, json};

pub struct Draft<'a> {
    pub app: App<'a>,
    pub world: &'a dyn World,
    pub settings: &'a Settings,
    pub now: Timestamp,
    pub metadata: Metadata,
    pub ports: Ports,
    pub plan: Plan,
    component: Key,
    /// The children that get a correction, and a sentence on each correction that waits.
    corrected: Vec<Key>,
    waiting_corrections: BTreeSet<String>,
    is_frozen: bool,
    running: OnceCell<Step<Rc<Running>>>,
}

impl<'a> Draft<'a> {
    pub fn new(app: App<'a>, world: &'a dyn World) -> Self {
        let status = Rc::new(Status { conditions: Vec::new(), ..app.component.status.clone() });
        Self {
            app,
            world,
            settings: world.settings(),
            now: world.now(),
            metadata: Metadata::default(),
            ports: Ports::default(),
            plan: Plan { status, follows_go_operator: app.follows_go_operator(), ..Plan::default() },
            component: Key::new(Kind::of_component(app.component.api), app.namespace, app.name),
            corrected: Vec::new(),
            waiting_corrections: BTreeSet::new(),
            is_frozen: false,
            running: OnceCell::new(),
        }
    }

    /// Runs a step, whose effects count only if it finishes. If it needs something that cannot be had,
    /// it leaves just that as a blocker, with what to look at again, and the plan goes on.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        let fork = self.plan.fork();
        let before = mem::replace(&mut self.plan, fork);
        let result = step(self);
        let fork = mem::replace(&mut self.plan, before);
        match result {
            Ok(result) => {
                self.plan.join(fork);
                Ok(Some(result))
            }
            Err(Need::Unavailable(blocker)) => {
                self.plan.follow_up.join(fork.follow_up);
                self.plan.blockers.push(blocker);
                Ok(None)
            }
            Err(need) => Err(need),
        }
    }

    pub fn key(&self, kind: Kind, name: &str) -> Key {
        self.component.sibling(kind, name)
    }

    pub fn component(&self) -> &Key {
        &self.component
    }

    /// Stops following the spec, which is suspended or invalid.
    pub fn freeze(&mut self, reason: Reason, message: impl Into<String>) {
        self.is_frozen = true;
        self.block(reason, message);
    }

    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// Who in a group lacks one of `roots`, and who presents any other. The error is a namespace that cannot be
    /// listed, which holds up a change of root, and must not stop renewals.
    pub fn census(
        &self,
        group: &Topic,
        also_in: Option<&Topic>,
        roots: &[RootId],
    ) -> Step<Result<Rc<Census>, Rc<str>>> {
        let question = Question::about(group.clone(), self.settings.passed_over.clone());
        self.ask(&Question { also_in: also_in.cloned(), roots: roots.to_vec(), ..question })
    }

    /// The same for any question.
    pub fn ask(&self, question: &Question) -> Step<Result<Rc<Census>, Rc<str>>> {
        match self.world.unlisted(&question.group)?.into_iter().find(|it| !question.passed_over.has_all_of(it)) {
            Some(namespace) => Ok(Err(namespace)),
            None => self.world.census(question).map(Ok),
        }
    }

    pub fn is_openshift(&self) -> Step<bool> {
        self.world.serves(Kind::Route)
    }

    pub fn get(&self, kind: Kind, name: &str) -> Step<Option<Rc<Live>>> {
        self.world.get(&self.key(kind, name))
    }

    pub fn lookup(&self, kind: Kind, name: &str) -> Step<Option<Rc<Live>>> {
        self.world.lookup(&self.key(kind, name))
    }

    /// Has a list of objects fetched in one go. Looking each up in turn would cost a plan for each.
    pub fn prefetch<'n>(&self, objects: impl Iterator<Item = (Kind, &'n str)>) -> Step {
        let is_unknown = |key: &Key| matches!(self.world.lookup(key), Err(Need::Lookup(_)));
        let unknown: Vec<_> = objects.map(|(kind, name)| self.key(kind, name)).filter(is_unknown).collect();
        if unknown.is_empty() { Ok(()) } else { Err(Need::Lookups(unknown)) }
    }

    /// The object of this name, if it is the component's own or may be adopted.
    pub fn child(&self, kind: Kind, name: &str) -> Step<Option<Rc<Live>>> {
        ownership::child(self.app, self.world, &self.key(kind, name))
    }

    pub fn running(&self) -> Step<Rc<Running>> {
        self.running.get_or_init(|| Running::read(self.app, self.world, &self.component).map(Rc::new)).clone()
    }

    /// Visits the workloads, short of Knative's, of all components in the namespace.
    pub fn scan_workloads(&self, mut visit: impl FnMut(&Live, &Workload) -> ControlFlow<()>) -> Step<ControlFlow<()>> {
        let mut visit = |live: &Live| live.workload().map_or(ControlFlow::Continue(()), |it| visit(live, it));
        for kind in Kind::PRESENTING {
            if self.world.scan(kind, &mut visit)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// The same with each one's component, short of those that `passOver` names.
    pub fn scan_awaited_workloads(
        &self,
        mut visit: impl FnMut(Key, &Workload) -> ControlFlow<()>,
    ) -> Step<ControlFlow<()>> {
        self.scan_workloads(|live, workload| match live.owner_key(&self.component) {
            Some(owner) if !self.settings.passed_over.contains(&owner) => visit(owner, workload),
            _ => ControlFlow::Continue(()),
        })
    }

    /// The whole of a Secret, or null. The lookup is what brings a new pass when it changes.
    pub fn read_secret(&self, name: &str) -> Step<Rc<Value>> {
        match self.lookup(Kind::Secret, name)? {
            Some(_) => self.world.read(&Query::Object(self.key(Kind::Secret, name))),
            None => Ok(Rc::default()),
        }
    }

    /// Something that the user named, which must exist.
    pub fn require(&mut self, kind: Kind, name: &str, named_by: &str) -> Step<Option<Rc<Live>>> {
        let live = self.lookup(kind, name)?;
        if live.is_none() {
            self.wait_for(kind, name);
            self.block(Reason::DependencyMissing, format!("{kind} {name}, named by {named_by}, does not exist"));
        }
        Ok(live)
    }

    /// Asks for a child. Its own labels and annotations are laid over those of the component.
    pub fn write<C: Child>(&mut self, name: &str, mut child: C) -> Step<&mut Write> {
        let live = self.get(C::KIND, name)?;
        if let Some(obstacle) = live.as_ref().and_then(|live| ownership::obstacle(self.app, live)) {
            self.wait_for(C::KIND, name);
            let message = format!("{} {name} already exists and {obstacle}", C::KIND);
            return Err(Need::Unavailable(Reason::NameTaken.because(message)));
        }
        let laid_over = |common: &Strings, own: Option<Strings>| {
            let mut all = common.clone();
            all.extend(own.into_iter().flatten());
            metadata::unless_empty(all)
        };
        let own = child.metadata();
        own.labels = laid_over(&self.metadata.labels, own.labels.take());
        own.annotations = laid_over(&self.metadata.annotations, own.annotations.take());
        if self.corrected.contains(&self.key(C::KIND, name)) {
            own.annotations.get_or_insert_default().insert(CORRECTED.to_owned(), "true".to_owned());
        }
        own.owner_references = metadata::owner_reference(self.app).map(|owner| vec![owner]);

        let is_adoption = live.is_some_and(|live| !live.is_owned_by(self.app.component));
        let write = self.push(name, child)?;
        write.after.extend(is_adoption.then_some(Prerequisite::ComponentExists));
        Ok(write)
    }

    /// Asks for an object that the namespace shares. It has no owner, and nothing of any component's.
    pub fn write_shared<C: Child>(&mut self, name: &str, child: C) -> Step {
        self.write_shared_at(&self.key(C::KIND, name), child)
    }

    /// The same in any namespace.
    pub fn write_shared_at(&mut self, key: &Key, mut child: impl Child) -> Step {
        child.metadata().labels.get_or_insert_default().insert(MANAGED_BY.to_owned(), OPERATOR.to_owned());
        self.push_at(key.clone(), child)?.is_shared = true;
        Ok(())
    }

    /// Whether this step has asked for the object already.
    pub fn is_writing(&self, key: &Key) -> bool {
        self.plan.writes.iter().any(|write| write.key == *key)
    }

    pub fn block(&mut self, reason: Reason, message: impl Into<String>) {
        self.plan.blockers.push(reason.because(message));
    }

    pub fn warn(&mut self, reason: Reason, message: impl Into<String>) {
        self.plan.warnings.push(reason.because(message));
    }

    /// Whether something that depends on these settings must stay as it is, because the value of one is not known.
    /// If it does not exist yet, the step waits.
    pub fn lacks_settings(&mut self, keys: &[&str], exists: bool) -> Step<bool> {
        match self.settings.doubt(keys) {
            None => Ok(false),
            Some(doubt) if !exists => Err(Need::Unavailable(doubt)),
            Some(doubt) => {
                self.plan.warnings.push(doubt);
                Ok(true)
            }
        }
    }

    /// Keeps what the rules have said, and has the plan made again when a wait ends.
    pub fn note(&mut self, verdicts: &Verdicts) {
        for end in verdicts.0.iter().filter_map(|(wait, _)| wait.end()) {
            self.has_reached(end);
        }
        self.plan.verdicts.0.extend(verdicts.0.iter().cloned());
    }

    /// `expires` is the end of the certificate that the rollout would replace. The soonest goes first.
    pub fn ask_for_slot(&mut self, expires: Option<Timestamp>) {
        let limit = self.settings.max_concurrent_rollouts;
        self.plan.slot_request = Some(SlotRequest { expires: expires.unwrap_or(Timestamp::MAX) });
        self.plan.remarks.push(format!("{}: at most {limit} run at once (maxConcurrentRollouts)", Wait::Slot));
    }

    /// Has a retry read this object afresh.
    pub fn wait_for(&mut self, kind: Kind, name: &str) {
        self.plan.follow_up.awaited.push(self.key(kind, name));
    }

    /// Whether `time` has come. If not, the plan is made again when it does.
    pub fn has_reached(&mut self, time: Timestamp) -> bool {
        if time > self.now {
            self.plan.follow_up.join(FollowUp { recheck_at: Some(time), ..FollowUp::default() });
        }
        time <= self.now
    }

    pub fn api_version(&self, kind: Kind) -> Step<String> {
        let info = kind.info();
        let instead = match self.world.serving(kind)? {
            Serving::At(version) if info.group.is_empty() => return Ok(version.to_owned()),
            Serving::At(version) => return Ok(format!("{}/{version}", info.group)),
            Serving::OnlyIn(versions) => format!(": it serves only {}", versions.join(", ")),
            Serving::Absent => String::new(),
        };
        let wanted = info.versions.join(" or ");
        let message =
            format!("The spec needs {kind} ({}/{wanted}), which this cluster does not serve{instead}", info.group);
        Err(Need::Unavailable(Reason::ApiNotServed.because(message)))
    }

    /// Asks for an object exactly as it is given, whoever owns the one that is there.
    pub fn push<C: Child>(&mut self, name: &str, child: C) -> Step<&mut Write> {
        self.push_at(self.key(C::KIND, name), child)
    }

    fn push_at<C: Child>(&mut self, key: Key, mut child: C) -> Step<&mut Write> {
        let metadata = child.metadata();
        (metadata.name, metadata.namespace) = (Some(key.name.to_string()), Some(key.namespace.to_string()));
        let mut object = json::tree(&child);
        json::set(&mut object, "/apiVersion", self.api_version(C::KIND)?.into());
        json::set(&mut object, "/kind", C::KIND.info().kind.into());
        let write = Write {
            key,
            object,
            unenforced: Map::new().into(),
            preserved: Vec::new(),
            after: Vec::new(),
            has_drifted: false,
            is_shared: false,
            is_sensitive: false,
            event: None,
        };
        Ok(self.plan.writes.push_mut(write))
    }
}
