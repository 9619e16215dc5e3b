//! How long a change of root has left, if nothing gets stuck.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::{
    api::{Phase, RotationStatus},
    json::Json,
    plan::{Live, Settings},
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
        Self {
            now,
            rollout: rollout_times.get(rollout_times.len() / 2).copied().unwrap_or(USUAL_ROLLOUT),
            slots: settings.max_concurrent_rollouts,
            delay: settings.trust_bundle_delay,
            is_held: settings.holds_rotation,
        }
    }

    /// Each member restarts once in each phase that it has not finished. Trust's delay runs beside its rollouts, and
    /// Retire's before them.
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
                Phase::Use | Phase::Unknown => rollouts,
            }
        };
        Phase::KNOWN.iter().copied().map(time_for).fold(Duration::ZERO, Duration::saturating_add)
    }
}
