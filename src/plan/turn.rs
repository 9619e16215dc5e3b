//! Whether something that the user did not ask for may start: the limit on rollouts, and the halt after failed ones.

use std::collections::BTreeSet;

use k8s_openapi::jiff::Timestamp;

use super::{
    draft::Draft,
    key::Key,
    kind::Kind,
    observed::{PROGRESS_DEADLINE, Topic},
    outcome::SlotRequest,
    reason::Reason,
    world::Step,
};
use crate::time::earlier;

const MOST_NAMED: usize = 10;

/// Whether it may start under `maxConcurrentRollouts`. If not, the plan asks for a slot.
/// `expires` is the end of the certificate that it would replace.
pub fn has_slot(draft: &mut Draft, expires: Option<Timestamp>) -> bool {
    if draft.world.has_rollout_slot() || is_near(draft, expires) {
        return true;
    }
    let limit = draft.settings.max_concurrent_rollouts;
    draft.plan.slot_request = Some(SlotRequest { expires: expires.unwrap_or(Timestamp::MAX) });
    draft.plan.remarks.push(format!("A rollout is queued: at most {limit} run at once (maxConcurrentRollouts)"));
    false
}

/// Whether too many rollouts for one of these causes have failed. If so, a warning names them.
pub fn is_halted(draft: &mut Draft, causes: &[String], expires: Option<Timestamp>) -> Step<bool> {
    let limit = draft.settings.max_failed_rollouts;
    for topic in causes.iter().filter(|_| limit > 0).map(|cause| Topic::cause(cause)) {
        let mut failed = BTreeSet::new();
        for (key, live) in draft.world.related(&topic)? {
            let component = Key { kind: Kind::Component, ..key };
            if live.workload().is_some_and(|it| it.has_failed(draft.now))
                && !draft.settings.passed_over.contains(&component)
            {
                failed.insert(component);
            }
        }
        if failed.len() < limit || is_near(draft, expires) {
            continue;
        }
        draft.world.follow(&topic);
        let names: Vec<_> = failed.iter().take(MOST_NAMED).map(Key::to_string).collect();
        let message = format!(
            "A rollout waits, because the same change has failed in {} (maxFailedRollouts). \
             It goes on once they recover, or with new content",
            names.join(", ")
        );
        draft.warn(Reason::RolloutsHalted, message);
        return Ok(true);
    }
    Ok(false)
}

/// A rollout takes time, so waiting ends that long before the expiry.
fn is_near(draft: &mut Draft, expires: Option<Timestamp>) -> bool {
    expires.is_some_and(|at| draft.has_reached(earlier(at, PROGRESS_DEADLINE)))
}
