//! What a rollout that the user did not ask for waits for: a halt after failed ones, the app's own rate, and a slot.

use std::collections::BTreeSet;

use k8s_openapi::jiff::Timestamp;

use crate::{
    json,
    plan::{
        app::App,
        draft::Draft,
        key::Key,
        kind::Kind,
        observed::{Record, Topic},
        policy::Wait,
        trust::{self, contents::Contents},
        world::Step,
    },
    time::{earlier, later, whole_seconds},
};

/// How many times in a row new content may restart pods before `minRolloutInterval` spaces that out.
const BURST: u32 = 3;
const MOST_NAMED: usize = 10;
/// A list of public roots can add hundreds at once, and the first few tell that change from any other.
const MOST_ROOTS_NOTED: usize = 8;

/// Each new content and each root that other components may be restarted for too.
pub fn changes(
    app: App,
    trust: &trust::Facts,
    copy: Option<&Contents>,
    before: &Record,
    fresh: &Record,
) -> Vec<String> {
    let mut changes = Vec::new();
    if before.config_digest != fresh.config_digest {
        changes.extend(fresh.contents.iter().filter(|it| !before.contents.contains(it)).cloned());
    }
    if let Some(served) = &fresh.served
        && !before.served.as_ref().is_some_and(|before| before.has_root_of(served))
    {
        changes.extend(served.root.map(String::from).or(served.anchor.clone()));
    }
    if let Some((copy, held)) = copy.zip(trust.held_notes()) {
        changes.extend(copy.root_changes(held).into_iter().take(MOST_ROOTS_NOTED));
    }
    changes.extend(before.import_changes(fresh).map(|change| json::digest([app.namespace, &change].join("/"))));
    changes.sort_unstable();
    changes.dedup();
    changes
}

pub fn waits(draft: &Draft, live: &Record, changes: &[String]) -> Step<Vec<Wait>> {
    // A CronJob's new template restarts nothing.
    let slot = (!draft.app.is_scheduled() && !draft.world.has_rollout_slot()).then_some(Wait::Slot);
    Ok([halt(draft, changes)?, rate_limit(draft, live), slot].into_iter().flatten().collect())
}

fn halt(draft: &Draft, changes: &[String]) -> Step<Option<Wait>> {
    let limit = draft.settings.max_failed_rollouts;
    if limit == 0 {
        return Ok(None);
    }
    for topic in changes.iter().map(|change| Topic::cause(change)) {
        let mut failed = BTreeSet::new();
        for (key, live) in draft.world.related(&topic)? {
            let component = Key { kind: Kind::Component, ..key };
            if live.workload().is_some_and(|it| it.has_failed(draft.now))
                && !draft.settings.passed_over.contains(&component)
            {
                failed.insert(component);
            }
        }
        if failed.len() >= limit {
            draft.world.follow(&topic);
            return Ok(Some(Wait::Halted(failed.into_iter().take(MOST_NAMED).collect())));
        }
    }
    Ok(None)
}

fn rate_limit(draft: &Draft, live: &Record) -> Option<Wait> {
    let (until, last, interval) =
        (live.renewals_until.as_ref()?, live.paced_at.as_ref()?, draft.settings.min_rollout_interval);
    // The second bound matters when the interval has been shortened since.
    let end = earlier(until.0, interval.saturating_mul(BURST - 1)).min(later(last.0, interval));
    (draft.now < end).then_some(Wait::RateLimit(end))
}

/// The record's `renewals_until` after one more restart.
pub fn count_restart(draft: &Draft, record: &Record) -> Timestamp {
    let now = whole_seconds(draft.now);
    later(record.renewals_until.as_ref().map_or(now, |until| until.0.max(now)), draft.settings.min_rollout_interval)
}
