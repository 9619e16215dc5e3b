//! How long a change of root has left, if nothing gets stuck.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::{
    api::{Phase, RotationStatus},
    json::Json,
    plan::{
        Live, Settings,
        names::{CA_ISSUER, CUSTOM_ISSUER},
    },
    time::{later, until},
};

/// For a fleet in which no Deployment shows how long its last rollout took.
const USUAL_ROLLOUT: Duration = Duration::from_secs(30);

pub struct Pace {
    now: Timestamp,
    rollout: Duration,
    /// 0 means no limit.
    slots: usize,
    delay: Duration,
    /// The issuers whose roots a namespace's trust bundle holds.
    bundled_issuers: Vec<String>,
    pub is_held: bool,
}

/// From the change of a Deployment's template until its old pods had stopped.
pub fn last_rollout(deployment: &Value, live: &Live) -> Option<Duration> {
    let workload = live.workload().filter(|it| it.progress.is_complete())?;
    let completed = deployment.condition("Progressing")?.time("/lastUpdateTime")?;
    let drain = workload.record.as_ref()?.handover.drain_seconds.unwrap_or_default();
    Some(until(completed, workload.rollout_began_at()).saturating_add(Duration::from_secs(drain)))
}

impl Pace {
    pub fn new(settings: &Settings, mut rollout_times: Vec<Duration>, now: Timestamp) -> Self {
        rollout_times.sort_unstable();
        let own_issuers = [CA_ISSUER, CUSTOM_ISSUER].map(|name| format!("Issuer/{name}"));
        Self {
            now,
            rollout: rollout_times.get(rollout_times.len() / 2).copied().unwrap_or(USUAL_ROLLOUT),
            slots: settings.max_concurrent_rollouts,
            delay: settings.trust_bundle_delay,
            bundled_issuers: settings.service_issuer.iter().map(ToString::to_string).chain(own_issuers).collect(),
            is_held: settings.holds_rotation,
        }
    }

    /// Each member restarts once in each phase that it has not finished. Trust's delay runs beside its rollouts, Use's
    /// after them, and Retire's before them.
    pub fn time_left(&self, members: &[&RotationStatus]) -> Duration {
        let time_for = |phase: Phase| {
            let due: Vec<_> = members.iter().filter(|member| member.phase <= phase).collect();
            let waves = if self.slots == 0 { due.len().min(1) } else { due.len().div_ceil(self.slots) };
            let rollouts = self.rollout.saturating_mul(waves.try_into().unwrap_or(u32::MAX));
            let began =
                |it: &&&RotationStatus| it.since.as_ref().filter(|_| it.phase == phase).map_or(self.now, |at| at.0);
            let delay = due.iter().map(began).max().map(|began| until(later(began, self.delay), self.now));
            match phase {
                Phase::Trust => rollouts.max(delay.unwrap_or_default()),
                Phase::Retire => rollouts.saturating_add(delay.unwrap_or_default()),
                Phase::Use if due.iter().any(|member| self.awaits_bundle(member)) => {
                    if due.iter().all(|member| member.phase == phase && member.waiting_for.is_empty()) {
                        // The status does not say when the rollouts ended, so take them to have been one wave.
                        let end = |began| later(began, self.rollout.saturating_add(self.delay));
                        due.iter().map(began).map(|at| until(end(at), self.now)).max().unwrap_or_default()
                    } else {
                        rollouts.saturating_add(self.delay)
                    }
                }
                Phase::Use | Phase::Unknown => rollouts,
            }
        };
        Phase::KNOWN.iter().copied().map(time_for).fold(Duration::ZERO, Duration::saturating_add)
    }

    /// Whether its old root stays in the trust bundle for a delay after the last pod has left that root.
    fn awaits_bundle(&self, member: &RotationStatus) -> bool {
        let is_any_bundled = |roots: &[String]| {
            let described = member.authorities.iter().filter(|it| roots.contains(&it.id));
            // A namespaced issuer is described as `KIND/NAME in NAMESPACE`.
            let mut issuers = described.filter_map(|it| it.issuer.as_deref()?.split(' ').next());
            issuers.any(|issuer| self.bundled_issuers.iter().any(|bundled| bundled == issuer))
        };
        is_any_bundled(&member.retiring) && is_any_bundled(&member.roots)
    }
}
