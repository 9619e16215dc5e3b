//! Today's build in place of each released one: no app notices, and what users rely on still works.
//!
//! The releases are built from git history, so these tests are ignored. `.ci/run upgrade` runs them.

mod chart;
mod corrections;
mod flags;
mod fleet;
mod healing;
mod members;
mod metrics;
mod migration;
mod old_rights;
mod reasons;
mod release;
mod settings;
mod snapshot;
mod swap;

use self::release::Release;
use crate::support::*;

/// The commit of every release. A new release adds its line.
const RELEASES: &[&str] = &[
    "191f06c", // The first, with format 1 of the annotations.
    "7165783", // The first with members.
];

fn releases() -> impl Iterator<Item = Release> {
    RELEASES.iter().map(|commit| Release::build(commit))
}

/// Waits until an operator has been over this many components, and has nothing left to do.
/// Silence alone could mean that it has not begun.
async fn wait_all_seen(operator: &Operator, components: usize) {
    eventually(&format!("a pass over each of {components} components"), || async {
        let known = operator.metric("rco_components", &[]).await.unwrap_or_default() as usize;
        let passes = operator.metric("rco_reconciles_total", &[]).await.unwrap_or_default() as usize;
        let waiting = operator.metric("rco_queue_depth", &[]).await;
        let is_done = known == components && passes >= components && waiting == Some(0.0);
        is_done.then_some(()).ok_or(format!("{known} known, {passes} passes, {waiting:?} in the queue"))
    })
    .await;
    operator.settle().await;
}

/// All that an operator has written, other than statuses of our own kinds and Events.
fn writes_to_children(operator: &Operator) -> Vec<Request> {
    let is_report = |write: &Request| match &*write.resource {
        "runtimecomponents" | "runtimeoperations" => write.subresource == "status",
        resource => resource == "events",
    };
    operator.writes_since(Mark::START).into_iter().filter(|write| !is_report(write)).collect()
}

/// The words in backticks in the first column of each table under a heading, which is given with its `#`s.
fn documented(page: &str, heading: &str) -> Vec<String> {
    let section = page.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.starts_with('#'));
    let cells = section.filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let words: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect();
    assert!(!words.is_empty(), "no table under {heading:?}");
    words
}

/// A file of today's checkout.
fn read_todays(path: &str) -> String {
    std::fs::read_to_string(repo_path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}
