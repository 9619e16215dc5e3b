//! Passes, rollouts and waits in turn, until nothing more happens.

use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;

use super::{pass::Subject, server, snapshot::Snapshot};
use crate::{controller::operator::Operator, time::later};

/// So that the few objects which are read by name do not each cost a round trip in turn.
const PASSES_AT_ONCE: usize = 16;
/// One component's write to what a namespace shares can give the others something to do, but not for ever.
const SWEEPS: usize = 4;
/// A change of CA takes three rollouts, and a few waits between them.
const MOST_STEPS: usize = 32;
/// A wait may end in no write, and only begin the next one. This many in a row mean that nothing more will come.
const MOST_IDLE_WAITS: usize = 2;

pub struct Play<'a> {
    pub operator: &'a Operator,
    pub snapshot: &'a Snapshot,
    pub subjects: Vec<Subject>,
    /// Not selected, and played only for what the subjects need of them.
    pub others: Vec<Subject>,
    pub now: Timestamp,
}

impl Play<'_> {
    pub async fn run(&mut self, longest_wait: Duration, report_progress: &dyn Fn(usize)) -> anyhow::Result<()> {
        self.settle(report_progress).await?;
        let mut idle_waits = 0;
        for _ in 0..MOST_STEPS {
            // What the operator merely puts off, such as the reissues for a new CA, belongs to the forecast too.
            if !self.finish_rollouts() {
                if idle_waits == MOST_IDLE_WAITS || !self.everyone().any(|it| it.has_put_something_off()) {
                    return Ok(());
                }
                (self.now, idle_waits) = (later(self.now, longest_wait), idle_waits + 1);
                self.everyone().for_each(Subject::defer_the_rest);
            }
            if self.settle(&|_| {}).await? {
                idle_waits = 0;
            }
        }
        anyhow::bail!("the plan does not come to rest; please report this")
    }

    fn everyone(&mut self) -> impl Iterator<Item = &mut Subject> {
        self.subjects.iter_mut().chain(&mut self.others)
    }

    /// Returns whether there were any.
    fn finish_rollouts(&mut self) -> bool {
        let snapshot = self.snapshot;
        let finished =
            self.everyone().filter(|it| snapshot.plays_rollouts && server::finish_rollout(snapshot, &it.key));
        finished.map(Subject::note_finished_rollout).count() > 0
    }

    /// Gives each component a pass, and again until none of them has anything left to do. Returns whether any had.
    async fn settle(&mut self, report_progress: &dyn Fn(usize)) -> anyhow::Result<bool> {
        let (operator, snapshot, now) = (self.operator, self.snapshot, self.now);
        for sweeps_before in 0..SWEEPS {
            let mut has_changed = false;
            // The subjects go first, so that what a namespace shares appears under one of them.
            for (group, is_selected) in [(&mut self.subjects, true), (&mut self.others, false)] {
                let passes = stream::iter(group).map(|subject| subject.pass(operator, snapshot, now));
                let mut passes = passes.buffer_unordered(PASSES_AT_ONCE).enumerate();
                while let Some((index, has_acted)) = passes.next().await {
                    // Another that cannot be planned for stays as it is, and a subject that waits for it says so.
                    has_changed |= if is_selected { has_acted? } else { has_acted.unwrap_or(false) };
                    if sweeps_before == 0 && is_selected {
                        report_progress(index + 1);
                    }
                    // Most passes never wait, and whoever shows the progress needs a turn.
                    tokio::task::yield_now().await;
                }
            }
            if !has_changed {
                return Ok(sweeps_before > 0);
            }
        }
        Ok(true)
    }
}
