//! The component's status: what a plan concluded, and what became of its writes.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::{
    app::{App, GO_OPERATOR_REFERENCE},
    outcome::{Plan, Readiness},
    readiness::failure::Failure,
    reason::{Notice, Reason, Severity},
};
use crate::{
    api::{Api, Component, Condition, Status, Versions},
    time::whole_seconds,
};

pub const READY: &str = "Ready";
pub const RECONCILED: &str = "Reconciled";
pub const WARNING: &str = "Warning";
pub const STALLED: &str = "Stalled";
pub const RESOURCES_READY: &str = "ResourcesReady";
const DEPENDENCIES_SATISFIED: &str = "DependenciesSatisfied";

pub(super) const SECRET_REFERENCE: &str = "svcCertSecretName";
/// The copy that a member's template names.
pub const COPY_REFERENCE: &str = "copySecretName";
pub(super) const PULL_SECRET_REFERENCE: &str = "saPullSecretName";
pub(super) const ROUTE_HOST_REFERENCE: &str = "routeHost";
/// Present only from an edit to a workload that is not ready, until it is.
pub(super) const EDITED_AT_REFERENCE: &str = "editedAt";
/// Present only while the component is blocked. It is 0 if no generation has been carried out yet.
const RECONCILED_GENERATION_REFERENCE: &str = "reconciledGeneration";
/// Present only while a request fails and the reason of `Reconciled` is about the spec.
const FAILURE_REFERENCE: &str = "failure";

/// Errors can quote a whole object.
const MESSAGE_LIMIT: usize = 2048;

pub(super) fn set_reference(status: &mut Status, key: &str, value: Option<String>) {
    match value {
        _ if status.references.get(key) == value.as_ref() => None,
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

/// Why the component was not reconciled when this was written.
pub(super) fn blocker(status: &Status) -> Option<Reason> {
    let reconciled = find(&status.conditions, RECONCILED).filter(|condition| condition.status == "False");
    reconciled?.reason.as_deref().map(Reason::named)
}

/// Set if a request failed in the pass that wrote this.
pub(super) fn failing_since(status: &Status) -> Option<Timestamp> {
    blocker(status)
        .filter(|it| it.severity() == Severity::Failed || status.references.contains_key(FAILURE_REFERENCE))?;
    let since = find(&status.conditions, RECONCILED)?.last_transition_time.as_ref();
    Some(since.map_or(Timestamp::MIN, |time| time.0))
}

/// The last generation that was carried out in full.
///
/// We move `observedGeneration` even when we are blocked, and then note this one beside it. The Go operator and
/// release 0.1.0 note nothing, because they move `observedGeneration` only when they succeed.
pub fn reconciled_generation(status: &Status) -> Option<i64> {
    let observed = status.observed_generation?;
    let noted = status.references.get(RECONCILED_GENERATION_REFERENCE).and_then(|it| it.parse().ok());
    // They also leave our note in place, so it says nothing once one of them has succeeded.
    let generation = noted.filter(|_| !holds(&status.conditions, RECONCILED)).unwrap_or(observed);
    (generation > 0).then_some(generation)
}

impl App<'_> {
    /// Whether the status says that it has had pods.
    pub fn has_launched(self) -> bool {
        let status = &self.component.status;
        status.references.contains_key(SECRET_REFERENCE) || reconciled_generation(status).is_some()
    }

    /// Whether the spec has changed since it was last carried out in full.
    pub fn has_pending_edit(self) -> bool {
        reconciled_generation(&self.component.status) != self.component.metadata.generation
    }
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
    pub fn make(&self, type_: &str, holds: bool, reason: &Reason, message: &str) -> Condition {
        let (status, now) = (if holds { "True" } else { "False" }, Time(whole_seconds(self.now)));
        let previous = find(self.previous, type_).filter(|previous| previous.status == status);
        let (reason, message) = (Some(reason.to_string()), Some(message.chars().take(MESSAGE_LIMIT).collect()));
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
    pub fn blocked(component: &Component, blocker: Notice) -> Self {
        Self {
            blockers: vec![blocker],
            status: component.status.clone().into(),
            follows_go_operator: true,
            ..Self::default()
        }
    }

    /// The blocker that names the state: the most severe, and among those the first.
    pub fn main_blocker(&self) -> Option<&Notice> {
        // A routine wait ranks with the other waits, since the later ones often follow from it.
        self.blockers.iter().min_by_key(|blocker| blocker.reason.severity().min(Severity::Waiting))
    }

    pub fn is_blocked_by(&self, reason: &Reason) -> bool {
        self.blockers.iter().any(|blocker| blocker.reason == *reason)
    }

    /// Whether trying again could help.
    pub fn needs_retry(&self) -> bool {
        self.blockers.iter().any(|blocker| blocker.reason.severity() != Severity::Stalled)
    }

    /// Why only a person can help, if that is so. Helm and Flux stop waiting as soon as they see this.
    pub fn stall(&self) -> Option<Notice> {
        let refusal = self.blockers.iter().find(|it| matches!(it.reason, Reason::InvalidSpec | Reason::Invalid));
        // A blocker may be holding back the very edit that mends an overdue rollout.
        let overdue = self.readiness.as_ref().filter(|workload| workload.is_overdue && self.blockers.is_empty());
        refusal.cloned().or_else(|| {
            let message = format!("The rollout has passed its deadline. {}", overdue?.notice.message);
            Some(Reason::ProgressDeadlineExceeded.because(message))
        })
    }

    pub fn final_status(&self, component: &Component, now: Timestamp) -> Status {
        let (previous, generation) = (&component.status.conditions, component.metadata.generation);
        let is_legacy = component.api == Api::Legacy;
        let conditions = Conditions { previous, generation, now, has_update_time: is_legacy };
        let reconciled = self.reconciled(&conditions);
        // The printer column for the reason relies on the order of the first two.
        let ours = [
            Some(self.ready(&conditions, &reconciled)),
            Some(reconciled),
            is_legacy.then(|| self.dependencies(&conditions)),
            self.resources(&conditions),
            self.warning(&conditions),
            self.stall().map(|stall| conditions.make(STALLED, true, &stall.reason, &stall.message)),
        ];
        let is_ours = |type_: &str| {
            [READY, RECONCILED, RESOURCES_READY, WARNING, STALLED, DEPENDENCIES_SATISFIED].contains(&type_)
        };
        let foreign = previous.iter().filter(|condition| !is_ours(&condition.type_)).cloned();
        let mut status = Status::clone(&self.status);
        status.conditions = ours.into_iter().flatten().chain(foreign).collect();

        let blocker = self.main_blocker();
        status.observed_generation = generation;
        let last_complete = blocker.map(|_| reconciled_generation(&component.status).unwrap_or(0).to_string());
        set_reference(&mut status, RECONCILED_GENERATION_REFERENCE, last_complete);
        let failure = self.blockers.iter().find(|it| it.reason.severity() == Severity::Failed);
        let hidden = if failure == blocker { None } else { failure };
        set_reference(&mut status, FAILURE_REFERENCE, hidden.map(|it| it.reason.to_string()));
        if blocker.is_none() {
            status.versions = our_version();
        }
        if !self.follows_go_operator && blocker.is_none_or(|blocker| blocker.reason.severity() > Severity::Failed) {
            status.references.remove(GO_OPERATOR_REFERENCE);
        }
        status
    }

    fn reconciled(&self, conditions: &Conditions) -> Condition {
        if let Some(main) = self.main_blocker() {
            let why = sentences([main].into_iter().chain(&self.blockers).map(|blocker| &blocker.message));
            return conditions.make(RECONCILED, false, &main.reason, &why);
        }
        let reason = if self.slot_request.is_some() { Reason::RolloutQueued } else { Reason::ReconcileSucceeded };
        match self.remarks.as_slice() {
            [] => conditions.make(RECONCILED, true, &reason, "Every child is as the spec asks"),
            remarks => conditions.make(RECONCILED, true, &reason, &sentences(remarks.iter())),
        }
    }

    fn ready(&self, conditions: &Conditions, reconciled: &Condition) -> Condition {
        let (holds, reason, message) = match &self.readiness {
            _ if !self.blockers.is_empty() => {
                (false, Reason::ApplicationNotReconciled, reconciled.message.as_deref().unwrap_or_default())
            }
            Some(workload) if workload.is_ready => {
                let warns = |reason| self.warnings.iter().any(|warning| warning.reason == reason);
                let message = if self.slot_request.is_some() || warns(Reason::RolloutRateLimited) {
                    "The pods are ready, and their next rollout waits for its turn"
                } else if warns(Reason::RolloutsHalted) {
                    "The pods are ready, and their next rollout is halted"
                } else if warns(Reason::OldPodsKept) {
                    "This generation has rolled out as far as its update strategy allows"
                } else {
                    "This generation has rolled out"
                };
                (true, Reason::ApplicationReady, message)
            }
            Some(Readiness { notice, .. })
                if Failure::REASONS.contains(&notice.reason) || notice.reason == Reason::Starting =>
            {
                (false, notice.reason.clone(), notice.message.as_str())
            }
            Some(workload) => (false, Reason::ResourcesNotReady, workload.notice.message.as_str()),
            None => (false, Reason::ResourcesNotReady, ""),
        };
        conditions.make(READY, holds, &reason, message)
    }

    fn resources(&self, conditions: &Conditions) -> Option<Condition> {
        match &self.readiness {
            Some(it) => Some(conditions.make(RESOURCES_READY, it.is_ready, &it.notice.reason, &it.notice.message)),
            None => find(conditions.previous, RESOURCES_READY).cloned(),
        }
    }

    fn warning(&self, conditions: &Conditions) -> Option<Condition> {
        let all = sentences(self.warnings.iter().map(|warning| &warning.message));
        // The condition has room for one reason, and people and commands look for what holds a rollout back.
        let find = |reason| self.warnings.iter().find(|warning| warning.reason == reason);
        let main = find(Reason::RolloutsHalted).or(find(Reason::RolloutRateLimited));
        main.or(self.warnings.first()).map(|first| conditions.make(WARNING, true, &first.reason, &all))
    }

    fn dependencies(&self, conditions: &Conditions) -> Condition {
        match self.blockers.iter().chain(&self.warnings).find(|notice| notice.reason == Reason::DependencyMissing) {
            Some(missing) => conditions.make(DEPENDENCIES_SATISFIED, false, &missing.reason, &missing.message),
            None => conditions.make(DEPENDENCIES_SATISFIED, true, &Reason::NothingMissing, "No dependency is missing"),
        }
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
