//! The component's status: what a plan concluded, and what became of its writes.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::{Blocker, Notice, Plan, Severity};
use crate::{
    api::{Api, Component, Condition, Status, Versions},
    time::whole_seconds,
};

pub const CERTIFICATE_NOT_READY: &str = "CertificateNotReady";
pub const CERT_MANAGER_UNAVAILABLE: &str = "CertManagerUnavailable";
pub const SECRET_NOT_USABLE: &str = "SecretNotUsable";
pub const SECRET_CONFLICT: &str = "SecretConflict";
pub const DEPENDENCY_MISSING: &str = "DependencyMissing";
pub const API_NOT_SERVED: &str = "ApiNotServed";
pub const INVALID_SPEC: &str = "InvalidSpec";
pub const SUSPENDED: &str = "Suspended";

pub const READY: &str = "Ready";
pub const RECONCILED: &str = "Reconciled";
pub const WARNING: &str = "Warning";
const RESOURCES_READY: &str = "ResourcesReady";
const DEPENDENCIES_SATISFIED: &str = "DependenciesSatisfied";

pub(super) const SECRET_REFERENCE: &str = "svcCertSecretName";
pub(super) const PULL_SECRET_REFERENCE: &str = "saPullSecretName";
pub(super) const ROUTE_HOST_REFERENCE: &str = "routeHost";
pub(super) const PREDECESSOR_REFERENCE: &str = "saResourceVersion";

/// Errors can quote a whole object.
const MESSAGE_LIMIT: usize = 2048;

pub(super) fn set_reference(status: &mut Status, key: &str, value: Option<String>) {
    match value {
        Some(value) => status.references.insert(key.to_owned(), value),
        None => status.references.remove(key),
    };
}

pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

pub fn holds(conditions: &[Condition], type_: &str) -> bool {
    find(conditions, type_).is_some_and(|condition| condition.status == "True")
}

pub(super) fn our_version() -> Option<Versions> {
    Some(Versions { reconciled: Some(env!("CARGO_PKG_VERSION").to_owned()) })
}

/// Makes conditions that carry on from the previous ones.
pub(super) struct Conditions<'a> {
    pub previous: &'a [Condition],
    pub generation: Option<i64>,
    pub now: Timestamp,
    pub has_update_time: bool,
}

impl Conditions<'_> {
    pub fn make(&self, type_: &str, holds: bool, reason: &str, message: &str) -> Condition {
        let (status, now) = (if holds { "True" } else { "False" }, Time(whole_seconds(self.now)));
        let previous = find(self.previous, type_).filter(|previous| previous.status == status);
        let (reason, message) = (Some(reason.to_owned()), Some(message.chars().take(MESSAGE_LIMIT).collect()));
        let unchanged = previous.filter(|previous| previous.reason == reason && previous.message == message);
        Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            last_transition_time: previous.and_then(|it| it.last_transition_time.clone()).or(Some(now.clone())),
            last_update_time: unchanged
                .and_then(|it| it.last_update_time.clone())
                .or(Some(now))
                .filter(|_| self.has_update_time),
            observed_generation: self.generation,
            reason,
            message,
        }
    }
}

impl Plan {
    /// A plan that could not be made, and so changes nothing.
    pub fn blocked(component: &Component, blocker: Blocker) -> Self {
        Self { blockers: vec![blocker], status: component.status.clone(), follows_predecessor: true, ..Self::default() }
    }

    /// The blocker that names the state: the most severe, and among those the first.
    pub fn main_blocker(&self) -> Option<&Blocker> {
        // A routine wait outranks what merely follows from it.
        self.blockers.iter().min_by_key(|blocker| blocker.severity.min(Severity::Waiting))
    }

    pub fn final_status(&self, api: Api, generation: Option<i64>, now: Timestamp) -> Status {
        let previous = &self.status.conditions;
        let conditions = Conditions { previous, generation, now, has_update_time: api == Api::Legacy };
        let blocker = self.main_blocker();
        let others = self.blockers.iter().filter(|other| Some(*other) != blocker);
        let why = sentences(blocker.into_iter().chain(others).map(|blocker| &blocker.message));

        let reconciled = match (blocker, &self.remark) {
            (Some(blocker), _) => conditions.make(RECONCILED, false, &blocker.reason, &why),
            (None, Some(Notice { reason, message })) => conditions.make(RECONCILED, true, reason, message),
            (None, None) => conditions.make(RECONCILED, true, "ReconcileSucceeded", "Every child is as the spec asks"),
        };
        let ready = match &self.readiness {
            _ if blocker.is_some() => conditions.make(READY, false, "ApplicationNotReconciled", &why),
            Some(workload) if workload.is_ready => {
                conditions.make(READY, true, "ApplicationReady", "This generation has rolled out")
            }
            workload => {
                conditions.make(READY, false, "ResourcesNotReady", workload.as_ref().map_or("", |it| &it.message))
            }
        };
        let resources = match &self.readiness {
            Some(it) => Some(conditions.make(RESOURCES_READY, it.is_ready, &it.reason, &it.message)),
            None => find(previous, RESOURCES_READY).cloned(),
        };
        let warnings = sentences(self.warnings.iter().map(|warning| &warning.message));
        let warning = self.warnings.first().map(|first| conditions.make(WARNING, true, first.reason, &warnings));
        let dependencies =
            (api == Api::Legacy).then(|| match self.blockers.iter().find(|it| it.reason == DEPENDENCY_MISSING) {
                Some(missing) => conditions.make(DEPENDENCIES_SATISFIED, false, &missing.reason, &missing.message),
                None => conditions.make(DEPENDENCIES_SATISFIED, true, "NothingMissing", "No dependency is missing"),
            });
        let is_ours =
            |type_: &str| [READY, RECONCILED, RESOURCES_READY, WARNING, DEPENDENCIES_SATISFIED].contains(&type_);
        let foreign = previous.iter().filter(|condition| !is_ours(&condition.type_)).cloned();

        let ours = [Some(ready), dependencies, Some(reconciled), resources, warning];
        let mut status =
            Status { conditions: ours.into_iter().flatten().chain(foreign).collect(), ..self.status.clone() };
        if blocker.is_none() {
            (status.observed_generation, status.versions) = (generation, our_version());
        }
        if !self.follows_predecessor && blocker.is_none_or(|blocker| blocker.severity > Severity::Failed) {
            status.references.remove(PREDECESSOR_REFERENCE);
        }
        status
    }
}

fn sentences<'a>(messages: impl Iterator<Item = &'a String>) -> String {
    let mut distinct: Vec<&str> = Vec::new();
    for message in messages {
        if !distinct.contains(&message.as_str()) {
            distinct.push(message);
        }
    }
    distinct.join(". ")
}
