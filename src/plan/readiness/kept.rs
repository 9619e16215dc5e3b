//! The pods that a StatefulSet's update strategy keeps on an earlier template. As for kubectl, they do not
//! keep a rollout from being finished. They do miss edits and renewals, so they get a warning.

use super::finding::if_available;
use crate::plan::{
    draft::Draft,
    observed::{Stage, Strategy, Workload},
    reason::Reason,
    world::{PodQuery, Step},
};

const MOST_PODS_NAMED: usize = 10;

pub fn warn(draft: &mut Draft, live: &Workload) -> Step {
    let progress = &live.progress;
    if progress.stage == Stage::Unobserved || progress.has_only_current_pods() || progress.has_pods_to_replace() {
        return Ok(());
    }
    let (strategy, remedy) = match progress.strategy {
        Strategy::ReplacesAll | Strategy::LetsFinish => return Ok(()),
        Strategy::Partition(first) => (format!("partition of {first}"), "Lower the partition to update them"),
        Strategy::OnDelete => ("update strategy OnDelete".to_owned(), "Delete them, one at a time, to update them"),
    };
    let pods = if_available(draft, draft.world.pods(PodQuery::ThisComponent))?;
    let kept =
        pods.iter().filter(|pod| pod.workload == Some(live.kind) && pod.is_active() && progress.is_outdated(pod));
    let mut names: Vec<_> = kept.map(|pod| &*pod.name).collect();
    names.sort_by_key(|name| (name.len(), *name));
    let which = match names.split_at_checked(MOST_PODS_NAMED) {
        _ if names.is_empty() => String::new(),
        Some((first, rest @ [_, ..])) => format!(": {} and {} more", first.join(", "), rest.len()),
        _ => format!(": {}", names.join(", ")),
    };
    let ends = live.kept_pods_expire(draft.app.component);
    let ends = ends.map(|at| format!(". The oldest certificate that they may serve ends at {at}"));
    let message =
        format!("The {strategy} keeps pods on an earlier template{which}. {remedy}{}", ends.unwrap_or_default());
    draft.warn(Reason::OldPodsKept, message);
    Ok(())
}
