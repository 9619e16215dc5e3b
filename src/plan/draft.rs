//! A plan in the making, and the rules of ownership that every step goes through.

use std::rc::Rc;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    App, Blocker, Desired, Key, Kind, Live, Need, Notice, Owner, Plan, Query, Serving, Settings, Severity, World,
    metadata::{self, Strings},
};
use crate::json;

/// What a step gives back.
pub type Step<T = ()> = Result<T, Need>;

pub struct Draft<'a> {
    pub app: App<'a>,
    pub world: &'a dyn World,
    pub settings: &'a Settings,
    pub now: Timestamp,
    pub labels: Strings,
    pub annotations: Strings,
    pub plan: Plan,
    key: Key,
}

impl<'a> Draft<'a> {
    pub fn new(app: App<'a>, world: &'a dyn World) -> Self {
        let status = app.component.status.clone();
        Self {
            app,
            world,
            settings: world.settings(),
            now: world.now(),
            labels: metadata::labels(&app),
            annotations: Strings::new(),
            plan: Plan { status, follows_predecessor: app.follows_predecessor(), ..Plan::default() },
            key: Key::new(Kind::of_component(app.component.api), app.namespace, app.name),
        }
    }

    /// Runs a step. If it needs something that cannot be had, that is reported and the plan goes on.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        match step(self) {
            Ok(result) => Ok(Some(result)),
            Err(Need::Unavailable(blocker)) => {
                if !self.plan.blockers.contains(&blocker) {
                    self.plan.blockers.push(blocker);
                }
                Ok(None)
            }
            Err(need) => Err(need),
        }
    }

    pub fn key(&self, kind: Kind, name: &str) -> Key {
        self.key.sibling(kind, name)
    }

    pub fn serves(&self, kind: Kind) -> Step<bool> {
        Ok(matches!(self.world.serving(kind)?, Serving::At(_)))
    }

    pub fn is_openshift(&self) -> Step<bool> {
        self.serves(Kind::Route)
    }

    pub fn get(&self, kind: Kind, name: &str) -> Step<Option<Rc<Live>>> {
        self.world.get(&self.key(kind, name))
    }

    pub fn lookup(&self, kind: Kind, name: &str) -> Step<Option<Rc<Live>>> {
        self.world.lookup(&self.key(kind, name))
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
            self.wait_for(
                kind,
                name,
                super::status::DEPENDENCY_MISSING,
                format!("{kind} {name}, named by {named_by}, does not exist"),
            );
        }
        Ok(live)
    }

    /// The object of this name, if it is the component's own or may be adopted.
    pub fn child(&self, kind: Kind, name: &str) -> Step<Option<Rc<Live>>> {
        Ok(self.get(kind, name)?.filter(|live| self.obstacle(live).is_none()))
    }

    /// Asks for a child with the common labels and annotations, over which `content` is laid.
    pub fn apply(&mut self, kind: Kind, name: &str, content: Value) -> Step<&mut Desired> {
        if let Some(obstacle) = self.get(kind, name)?.and_then(|live| self.obstacle(&live)) {
            self.plan.awaited.push(self.key(kind, name));
            let message = format!("{kind} {name} already exists and {obstacle}");
            return Err(Need::Unavailable(Blocker::new(Severity::Waiting, "NameTaken", message)));
        }
        let mut metadata = json!({"labels": self.labels});
        if !self.annotations.is_empty() {
            json::set(&mut metadata, "/annotations", json!(self.annotations));
        }
        if let Some(owners) = metadata::owner_references(&self.app) {
            json::set(&mut metadata, "/ownerReferences", owners);
        }
        self.push(kind, name, metadata, content)
    }

    /// Asks for an object that the namespace shares. It has no owner, and nothing of any component's.
    pub fn apply_shared(&mut self, kind: Kind, name: &str, content: Value) -> Step {
        let metadata = json!({"labels": {metadata::MANAGED_BY: metadata::OPERATOR}});
        self.push(kind, name, metadata, content)?.is_shared = true;
        Ok(())
    }

    /// Removes a child if it exists and is ours. Where that cannot be known, nothing is removed.
    pub fn remove(&mut self, kind: Kind, name: &str) -> Step {
        match self.get(kind, name) {
            Ok(Some(live)) if self.owns(&live) && !live.is_terminating => {
                self.plan.removed.push(self.key(kind, name));
                Ok(())
            }
            Err(need @ Need::Lookup(_)) => Err(need),
            _ => Ok(()),
        }
    }

    pub fn block(&mut self, severity: Severity, reason: &str, message: impl Into<String>) {
        self.plan.blockers.push(Blocker::new(severity, reason, message));
    }

    pub fn wait_for(&mut self, kind: Kind, name: &str, reason: &str, message: String) {
        self.plan.awaited.push(self.key(kind, name));
        self.block(Severity::Waiting, reason, message);
    }

    pub fn warn(&mut self, reason: &'static str, message: impl Into<String>) {
        self.plan.warnings.push(Notice { reason, message: message.into() });
    }

    /// Whether `time` has come. If not, the plan is made again when it does.
    pub fn has_reached(&mut self, time: Timestamp) -> bool {
        if time > self.now {
            self.plan.recheck_at = Some(self.plan.recheck_at.map_or(time, |planned| planned.min(time)));
        }
        time <= self.now
    }

    fn owns(&self, live: &Live) -> bool {
        matches!(&live.owner, Owner::Component { uid, .. } if Some(&**uid) == self.app.component.metadata.uid.as_deref())
    }

    /// Why an existing object cannot be this component's child.
    fn obstacle(&self, live: &Live) -> Option<String> {
        let app = self.app;
        match &live.owner {
            _ if live.is_terminating => Some("is being deleted".to_owned()),
            _ if self.owns(live) => None,
            Owner::Component { api, name, .. } if (*api, &**name) == (app.component.api, app.name) => Some(
                "belongs to an earlier component of this name; the garbage collector has yet to remove it".to_owned(),
            ),
            Owner::Component { api, name, .. } => {
                Some(format!("belongs to RuntimeComponent {name} of {}", api.group()))
            }
            Owner::Other(owner) => Some(format!("belongs to {owner}")),
            Owner::None { instance, managed_by, .. } => {
                let ours =
                    [Some(metadata::OPERATOR), app.own_label(metadata::MANAGED_BY).filter(|tool| *tool != "Helm")];
                let is_labelled = instance.as_deref() == Some(app.name)
                    && managed_by.is_some()
                    && ours.contains(&managed_by.as_deref());
                (!is_labelled)
                    .then(|| "is not this component's; remove it, or give the component another name".to_owned())
            }
        }
    }

    fn push(&mut self, kind: Kind, name: &str, mut metadata: Value, mut content: Value) -> Step<&mut Desired> {
        json::set(&mut metadata, "/name", name.into());
        json::set(&mut metadata, "/namespace", self.app.namespace.into());
        let (api_version, kind_name) = (self.api_version(kind)?.into(), kind.info().kind.into());
        let mut object = json::object([("apiVersion", api_version), ("kind", kind_name), ("metadata", metadata)]);
        json::drop_nulls(&mut content);
        json::merge(&mut object, content);
        let desired = Desired {
            key: self.key(kind, name),
            object,
            once: json!({}),
            kept: Vec::new(),
            has_drifted: false,
            is_shared: false,
            is_sensitive: false,
            announcement: None,
        };
        Ok(self.plan.applied.push_mut(desired))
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
        Err(Need::Unavailable(Blocker::new(Severity::Waiting, super::status::API_NOT_SERVED, message)))
    }
}
