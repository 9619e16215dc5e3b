//! What would happen to one component. This is also the format of `plan -o json`.

use serde::Serialize;
use serde_json::Value;

use super::diff::{self, FieldChange};
use crate::{
    api::Api,
    plan::{Key, Notice, Plan, Reason},
};

/// Blockers by which the operator declines what the spec asks for. With any other, it waits.
const REFUSALS: [Reason; 5] = [
    Reason::InvalidSpec,
    Reason::ApiNotServed,
    Reason::CertManagerUnavailable,
    Reason::NameTaken,
    Reason::SecretConflict,
];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    pub api_version: &'static str,
    pub namespace: String,
    pub name: String,
    pub changes: Vec<Change>,
    pub restarts: Vec<Consequence>,
    pub reissues: Vec<Consequence>,
    pub refusals: Vec<Message>,
    pub waits: Vec<Message>,
    pub warnings: Vec<Message>,
    /// What stays for now, such as a workload until its successor is ready.
    pub remarks: Vec<String>,
    /// Others' autoscalers that would work differently, or not at all.
    pub autoscalers: Vec<Consequence>,
    /// The members at which its change of root would stop, as `namespace/name`.
    pub held_up_by: Vec<String>,
    /// The Certificates of others for which it would keep an old root.
    pub awaited_certificates: Vec<Awaited>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Awaited {
    pub name: String,
    pub way_out: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub action: Verb,
    pub group: &'static str,
    pub kind: &'static str,
    /// The component's own, except for what the operator keeps in its namespace.
    pub namespace: String,
    pub name: String,
    /// Empty for an update that changes only the operator's own annotations.
    pub fields: Vec<FieldChange>,
    /// It comes only after one of the operator's timed waits.
    pub deferred: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Create,
    Update,
    Delete,
}

/// Something that would happen to an object.
#[derive(Serialize)]
pub struct Consequence {
    pub kind: String,
    pub name: String,
    pub message: String,
    pub deferred: bool,
    /// How often, at most. The message is about the first time.
    pub times: usize,
}

#[derive(Serialize)]
pub struct Message {
    pub reason: String,
    pub message: String,
}

impl Forecast {
    pub(super) fn new(api: Api, component: &Key) -> Self {
        let (namespace, name) = (component.namespace.to_string(), component.name.to_string());
        Self { api_version: api.api_version(), namespace, name, ..Self::default() }
    }

    pub fn is_disruptive(&self) -> bool {
        !(self.restarts.is_empty() && self.reissues.is_empty() && self.refusals.is_empty())
    }

    /// Replaces those of any earlier plan.
    pub(super) fn take_notices(&mut self, plan: Plan) {
        let messages = |notices: Vec<Notice>| {
            notices.into_iter().map(|it| Message { reason: it.reason.to_string(), message: it.message }).collect()
        };
        let (refusals, waits) = plan.blockers.into_iter().partition(|it| REFUSALS.contains(&it.reason));
        (self.refusals, self.waits) = (messages(refusals), messages(waits));
        (self.warnings, self.remarks) = (messages(plan.warnings), plan.remarks);
    }
}

impl Change {
    /// The sum of all that has been done to an object.
    pub(super) fn of(key: &Key, before: &Value, after: &Value, deferred: bool) -> Option<Self> {
        let (action, fields) = match (before, after) {
            (Value::Null, Value::Null) => return None,
            (Value::Null, _) => (Verb::Create, Vec::new()),
            (_, Value::Null) => (Verb::Delete, Vec::new()),
            _ => (Verb::Update, diff::between(key.kind, before, after)),
        };
        let info = key.kind.info();
        Some(Self {
            action,
            group: info.group,
            kind: info.kind,
            namespace: key.namespace.to_string(),
            name: key.name.to_string(),
            fields,
            deferred,
        })
    }
}

impl Consequence {
    /// Keeps the first for each object.
    pub(super) fn add(all: &mut Vec<Self>, key: &Key, message: String, deferred: bool) {
        if !all.iter().any(|it| it.is_about(key)) {
            all.push(Self { kind: key.kind.to_string(), name: key.name.to_string(), message, deferred, times: 1 });
        }
    }

    pub(super) fn is_about(&self, key: &Key) -> bool {
        self.kind == key.kind.to_string() && self.name == *key.name
    }
}
