//! What the probes and the metrics say about the operator itself.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use tokio::time::Instant;

use super::{Operator, apis::Watched, memory::State};
use crate::{plan::Kind, telemetry::Gauges};

/// After this long without seeing its components, a restart is worth a try.
const BLIND_LIMIT: Duration = Duration::from_secs(300);

impl Operator {
    pub(super) fn liveness(&self) -> Result<String, String> {
        let apis = self.apis.borrow();
        let is_vital = |watched: &Watched| matches!(watched, Watched::Objects(kind, _) if kind.is_component());
        let blind: Vec<_> =
            apis.failing().filter(|(watched, _, since)| is_vital(watched) && since.elapsed() > BLIND_LIMIT).collect();
        match blind.first() {
            Some((watched, error, _)) if blind.len() == apis.watches.keys().filter(|it| is_vital(it)).count() => {
                Err(format!("the watch on {watched} has failed for over {BLIND_LIMIT:?}: {error}"))
            }
            _ => Ok("ok".to_owned()),
        }
    }

    pub(super) fn readiness(&self) -> Result<String, String> {
        if !self.is_leading.get() {
            // A standby has to count as ready, or a rolling update of the operator would never end.
            return if self.options.lease_duration.is_some() {
                Ok("standing by".to_owned())
            } else {
                Err("starting".to_owned())
            };
        }
        let apis = self.apis.borrow();
        let mut problems: Vec<_> =
            apis.failing().map(|(watched, error, _)| format!("the watch on {watched} fails: {error}")).collect();
        problems.extend(apis.undiscovered.iter().map(|(group, error)| format!("discovery of {group} fails: {error}")));
        if !apis.have_all_reported() {
            problems.push("the caches are still filling".to_owned());
        } else if !self.serves_components() {
            problems.push("no RuntimeComponent CRD is installed".to_owned());
        }
        if problems.is_empty() { Ok("ok".to_owned()) } else { Err(problems.join("\n")) }
    }

    pub(super) fn serves_components(&self) -> bool {
        Kind::ALL.iter().any(|kind| kind.is_component() && self.apis.borrow().version(*kind).is_some())
    }

    pub(super) fn gauges(&self) -> Gauges {
        let (apis, (active_rollouts, queued_rollouts)) =
            (self.apis.borrow(), self.pacer.borrow().counts(Timestamp::now()));
        let mut gauges = Gauges {
            is_leader: self.is_leading.get(),
            queue_depth: self.queue.depth(),
            components: State::ALL.map(|state| (state.name(), 0)).into(),
            cert_manager_version: apis.version(Kind::Certificate),
            children_held: self.memories.borrow().values().map(|memory| memory.fights.held(Instant::now())).sum(),
            watches_failing: apis.failing().count(),
            active_rollouts,
            queued_rollouts,
            ..Gauges::default()
        };
        for (key, memory) in self.memories.borrow().iter().filter(|(key, _)| key.kind.is_component()) {
            *gauges.components.entry(memory.state.name()).or_default() += 1;

            if let Some(expiry) = memory.certificate_expiry {
                let soonest = gauges.soonest_expiry.entry(key.namespace.to_string()).or_insert(expiry);
                *soonest = expiry.min(*soonest);
            }
        }
        gauges
    }
}
