//! What there is to say about one component. This is also the format of `status -o json`.

use std::rc::Rc;

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde::Serialize;

use crate::{
    api::{Api, Component, Condition, ConnectionState, ConnectionStatus, Direction, RotationStatus},
    plan::{
        Live, Reason, Severity,
        status::{self, READY, RECONCILED, RESOURCES_READY, STALLED, WARNING},
    },
};

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum State {
    Expired,
    Stalled,
    Failed,
    Waiting,
    Unobserved,
    Progressing,
    Warning,
    Suspended,
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Rollout {
    Queued,
    RateLimited,
    /// Some pods were started from an earlier template, and may have an earlier certificate.
    Unfinished,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    api_version: &'static str,
    pub namespace: String,
    pub name: String,
    pub state: State,
    pub reason: Option<String>,
    message: Option<String>,
    pub issuer: Option<String>,
    pub expires: Option<Time>,
    pub rollout: Option<Rollout>,
    pub root: Option<String>,
    pub connections: Vec<ConnectionStatus>,
    pub mutual: bool,
    pub rotation: Option<RotationStatus>,
    #[serde(skip)]
    pub is_member: bool,
    #[serde(skip)]
    pub awaits_new_root: bool,
}

impl Line {
    pub fn of(component: &Component, workloads: &[Rc<Live>], now: Timestamp) -> Self {
        let rollout = rollout(component, workloads);
        let expires = expiry(component, workloads, rollout);
        let (state, cause) = state(component);
        Self {
            api_version: component.api.api_version(),
            namespace: component.metadata.namespace.clone().unwrap_or_default(),
            name: component.metadata.name.clone().unwrap_or_default(),
            // The clock shows this even if no operator is running.
            state: if expires.is_some_and(|time| time <= now) { State::Expired } else { state },
            reason: cause.and_then(|it| it.reason.clone()),
            message: cause.and_then(|it| it.message.clone()),
            issuer: component.status.certificate.as_ref().and_then(|it| it.issuer.clone()),
            expires: expires.map(Time),
            rollout,
            root: component.status.certificate.as_ref().and_then(|it| it.root.clone()),
            connections: component.status.connections.clone(),
            mutual: component.is_mutual(),
            rotation: component.status.rotation.clone(),
            is_member: component.is_member(),
            awaits_new_root: status::find(&component.status.conditions, WARNING)
                .is_some_and(|it| matches!(reason(it), Reason::CaChanging | Reason::IssuerRootChanged)),
        }
    }

    pub fn cells(&self) -> [String; 9] {
        let or_dash = |cell: Option<String>| cell.filter(|text| !text.is_empty()).unwrap_or_else(|| "-".to_owned());
        let is_legacy = self.api_version == Api::Legacy.api_version();
        [
            self.namespace.clone(),
            format!("{}{}", self.name, if is_legacy { " (legacy)" } else { "" }),
            format!("{:?}", self.state),
            or_dash(self.reason.clone()),
            or_dash(self.issuer.clone()),
            or_dash(self.expires.as_ref().map(|time| time.0.to_string())),
            or_dash(self.rollout.map(|rollout| format!("{rollout:?}"))),
            or_dash(Some(self.connection_counts())),
            or_dash(self.rotation.as_ref().map(|rotation| rotation.phase.to_string())),
        ]
    }

    /// How many of its callees are live, how many callers, and whether those need a certificate.
    fn connection_counts(&self) -> String {
        let count = |direction| {
            let all = self.connections.iter().filter(|it| it.direction == direction);
            (all.clone().filter(|it| it.state == ConnectionState::Live).count(), all.count())
        };
        let ((live, callees), (callers, entries)) = (count(Direction::To), count(Direction::From));
        let parts = [
            (callees > 0).then(|| format!("to:{live}/{callees}")),
            (entries > 0).then(|| format!("from:{callers}")),
            self.mutual.then(|| "mutual".to_owned()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(",")
    }
}

/// Within a state, the certificate that ends first comes first.
pub fn sort(lines: &mut [Line]) {
    let urgency = |line: &Line| (line.state, line.expires.as_ref().map_or(Timestamp::MAX, |time| time.0));
    lines.sort_by(|a, b| (urgency(a), &a.namespace, &a.name).cmp(&(urgency(b), &b.namespace, &b.name)));
}

/// The state, and the condition that explains it.
fn state(component: &Component) -> (State, Option<&Condition>) {
    let conditions = &component.status.conditions;
    let find = |type_| status::find(conditions, type_);
    let holds = |type_| status::holds(conditions, type_);
    let blocker = find(RECONCILED).filter(|_| !holds(RECONCILED)).map(reason);
    match blocker {
        _ if !is_observed(component) => (State::Unobserved, None),
        Some(Reason::Suspended) => (State::Suspended, find(RECONCILED)),
        _ if holds(STALLED) => (State::Stalled, find(STALLED)),
        Some(reason) if reason.severity() == Severity::Stalled => (State::Stalled, find(RECONCILED)),
        Some(reason) if reason.severity() == Severity::Failed => (State::Failed, find(RECONCILED)),
        Some(_) => (State::Waiting, find(RECONCILED)),
        None if !holds(READY) => {
            let telling = find(READY).filter(|ready| reason(ready) != Reason::ResourcesNotReady);
            (State::Progressing, telling.or(find(RESOURCES_READY)).or(find(READY)))
        }
        None if holds(WARNING) => (State::Warning, find(WARNING)),
        None => (State::Ready, find(READY)),
    }
}

fn reason(condition: &Condition) -> Reason {
    Reason::named(condition.reason.as_deref().unwrap_or_default())
}

/// Whether the conditions are about the present spec. The first release says so only on the conditions of a
/// blocked component. The Go operator never says which generation has failed, and its early releases name none at all.
fn is_observed(Component { metadata, status, .. }: &Component) -> bool {
    let Some(reconciled) = status::find(&status.conditions, RECONCILED) else { return false };
    let seen = status.observed_generation.max(reconciled.observed_generation);
    let has_go_operator_failed = reconciled.status == "False" && reconciled.observed_generation.is_none();
    has_go_operator_failed || seen.is_none_or(|seen| Some(seen) >= metadata.generation)
}

fn rollout(component: &Component, workloads: &[Rc<Live>]) -> Option<Rollout> {
    let find = |type_| status::find(&component.status.conditions, type_);
    let mut progress = workloads.iter().filter_map(|live| live.workload()).map(|workload| &workload.progress);
    if find(RECONCILED).is_some_and(|it| reason(it) == Reason::RolloutQueued) {
        Some(Rollout::Queued)
    } else if find(WARNING).is_some_and(|it| reason(it) == Reason::RolloutRateLimited) {
        Some(Rollout::RateLimited)
    } else {
        let has_old_pods = workloads.len() > 1 || progress.any(|it| it.may_have_pods() && !it.has_only_current_pods());
        has_old_pods.then_some(Rollout::Unfinished)
    }
}

/// The status describes the Secret, and most pods keep the certificate that they started with.
fn expiry(component: &Component, workloads: &[Rc<Live>], rollout: Option<Rollout>) -> Option<Timestamp> {
    let workloads = || workloads.iter().filter_map(|live| live.workload());
    let served = workloads().filter_map(|workload| workload.pods_expire(component)).min();
    // Only the status knows of a CA that ends sooner. It speaks for the pods unless they wait for a rollout.
    let has_latest = served.is_none() || !matches!(rollout, Some(Rollout::Queued | Rollout::RateLimited));
    let has_pods = workloads().any(|workload| workload.progress.may_have_pods());
    let secret = component.status.certificate.as_ref().and_then(|it| Some(it.not_after.as_ref()?.0));
    served.into_iter().chain(secret.filter(|_| has_pods && has_latest)).min()
}
