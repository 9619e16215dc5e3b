//! What the operator would do with a cluster, found out without a write.
//!
//! The plans, the rounds and the comparison are the operator's own. They run in a sandbox that holds a copy of the
//! cluster. Where members or a shared issuer are involved, its rollouts finish at once.

mod autoscalers;
mod diff;
mod findings;
mod neighbours;
mod snapshot;
mod subject;

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, bail};
pub use diff::FieldChange;
pub use findings::{Change, Consequence, Forecast, Verb};
use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;

use self::{
    neighbours::Neighbours,
    snapshot::{Namespaces, Snapshot},
    subject::Subject,
};
use super::{
    discover,
    operator::{Operator, Options},
};
use crate::{
    api::Api,
    cluster::{Client, Reply, discovery},
    plan::{CONTROLLER_LAG, Kind, Settings},
    time::later,
};

const MOST_SIDE_EFFECTS: usize = 10;
/// So that the few objects which are read by name do not each cost a round trip in turn.
const PASSES_AT_ONCE: usize = 16;
/// One component's write to what a namespace shares can give the others something to do, but not for ever.
const SWEEPS: usize = 4;
/// A change of CA takes three rollouts, and a few waits between them.
const MOST_STEPS: usize = 32;
/// A wait may end in no write, and only begin the next one. This many in a row mean that nothing more will come.
const MOST_IDLE_WAITS: usize = 2;

/// Also returns what could not be looked at, and what would happen to components that were not selected.
///
/// `report_progress` is told how many components have been planned for, each time that this grows.
pub async fn forecast(
    client: Client,
    settings: Settings,
    operator_namespace: Option<String>,
    components: &[(Api, Reply)],
    report_progress: &dyn Fn(usize),
) -> anyhow::Result<(Vec<Forecast>, Vec<String>)> {
    let has_service_issuer = settings.service_issuer.is_some();
    let operator = Operator::new(client, Options { concurrency: 1, legacy_api: true, ..Options::default() });
    operator.configure(settings.clone());
    let subjects = components.iter().filter_map(|(api, reply)| Subject::read(*api, reply).transpose());
    let mut subjects = subjects.collect::<Result<Vec<_>, _>>().context("cannot read a component")?;
    subjects.sort_by_key(|it| (it.key.namespace.clone(), it.key.name.clone()));
    let selected: Namespaces = subjects.iter().map(|it| it.key.namespace.clone()).collect();
    let scope = match selected.first() {
        None => return Ok(Default::default()),
        Some(only) if selected.len() == 1 => only,
        Some(_) => "",
    };

    tokio::try_join!(discovery::server_version(&operator.client), discover::once(&operator))
        .context("cannot tell what the cluster serves")?;
    let finishes_rollouts = has_service_issuer || subjects.iter().any(Subject::is_or_was_member);
    let unwatched = subjects.iter().flat_map(Subject::unwatched_namespaces).collect();
    let neighbours = match finishes_rollouts {
        true => Neighbours::gather(&operator, &subjects, &unwatched).await?,
        false => Neighbours::default(),
    };
    let mut snapshot = Snapshot {
        namespaces: &selected | &neighbours.namespaces,
        unwatched,
        finishes_rollouts,
        ..Snapshot::default()
    };
    let (filled, (autoscalers, mut gaps)) =
        tokio::join!(snapshot.fill(&operator), autoscalers::list(&operator.client, scope));
    filled?;
    if has_service_issuer || subjects.iter().any(Subject::is_member_on_shared_issuer) {
        gaps.extend(snapshot.add_distant_pods(&operator).await?);
    }
    snapshot.sandbox.get_mut().operator_namespace = match operator_namespace {
        None if finishes_rollouts => snapshot.find_operator(&operator).await,
        known => known,
    };
    let sandbox = snapshot.sandbox.get_mut();
    (sandbox.now, sandbox.started) = (Timestamp::now(), Some(operator.started));
    sandbox.settings = settings;
    sandbox.kubernetes = discovery::known_release(&operator.client);
    sandbox.certificate_fields = operator.apis.certificate_fields(scope);

    let mut others = Vec::new();
    let selected = HashSet::<_>::from_iter(subjects.iter().map(|it| it.key.clone()));
    // The first answer stands, and a subject's may be an edit that the cluster does not have.
    for subject in subjects.iter().chain(&neighbours.components) {
        snapshot.learn(&subject.key, Ok(Some(subject.reply.clone())))?;
    }
    for subject in neighbours.components {
        // One whose own peers cannot be seen stays as it is.
        if !selected.contains(&subject.key) && !subject.peer_namespaces().any(|it| neighbours.hidden.contains(&it)) {
            others.push(subject);
        }
    }
    let mut fleet = Fleet { operator: &operator, snapshot: &snapshot, subjects, others };
    fleet.run(report_progress).await?;

    let mut side_effects = fleet.others.iter().filter_map(Subject::side_effect);
    gaps.extend(side_effects.by_ref().take(MOST_SIDE_EFFECTS));
    gaps.extend(Some(side_effects.count()).filter(|more| *more > 0).map(|more| format!("so would {more} more")));
    let forecasts = fleet.subjects.into_iter().map(|subject| subject.into_forecast(&snapshot, &autoscalers));
    Ok((forecasts.collect(), gaps))
}

struct Fleet<'a> {
    operator: &'a Operator,
    snapshot: &'a Snapshot,
    subjects: Vec<Subject>,
    /// Not selected, and planned for only because the subjects may wait for them.
    others: Vec<Subject>,
}

impl Fleet<'_> {
    /// Passes, rollouts and waits in turn, until nothing more happens.
    async fn run(&mut self, report_progress: &dyn Fn(usize)) -> anyhow::Result<()> {
        self.settle(report_progress).await?;
        let mut idle_waits = 0;
        for _ in 0..MOST_STEPS {
            // What the operator merely puts off, such as the reissues for a new CA, belongs to the forecast too.
            if !self.finish_rollouts() {
                if idle_waits == MOST_IDLE_WAITS || !self.all().any(|it| it.has_put_something_off) {
                    return Ok(());
                }
                idle_waits += 1;
                self.all().for_each(|it| it.log.is_deferred = true);
                let sandbox = &mut *self.snapshot.sandbox.borrow_mut();
                let longest_wait =
                    sandbox.settings.trust_bundle_delay.max(sandbox.settings.min_rollout_interval).max(CONTROLLER_LAG);
                sandbox.now = later(sandbox.now, longest_wait + Duration::from_secs(1));
            }
            if self.settle(&|_| {}).await? {
                idle_waits = 0;
            }
        }
        bail!("the plan does not come to rest; please report this")
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Subject> {
        self.subjects.iter_mut().chain(&mut self.others)
    }

    /// Returns whether there were any.
    fn finish_rollouts(&mut self) -> bool {
        let Snapshot { sandbox, finishes_rollouts, .. } = self.snapshot;
        let candidates = self.all().filter(|it| *finishes_rollouts && it.key.kind == Kind::Component);
        let finished = candidates.filter(|it| sandbox.borrow_mut().finish_rollout(&it.key));
        finished.map(|it| it.log.has_finished_rollout = true).count() > 0
    }

    /// Gives each component a pass, and again until none of them has anything left to do. Returns whether any had.
    async fn settle(&mut self, report_progress: &dyn Fn(usize)) -> anyhow::Result<bool> {
        let (operator, snapshot) = (self.operator, self.snapshot);
        for sweeps_before in 0..SWEEPS {
            let mut has_changed = false;
            // The subjects go first, so that what a namespace shares appears under one of them.
            for (group, is_selected) in [(&mut self.subjects, true), (&mut self.others, false)] {
                let passes = stream::iter(group).map(|subject| subject.pass(operator, snapshot));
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
