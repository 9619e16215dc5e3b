//! What the operator would do with a cluster, found out without a write.
//!
//! The plans, the rounds and the comparison are the operator's own. They run on a copy of the cluster
//! in memory, which takes the writes, and in which cert-manager issues at once. Where members or a shared issuer are
//! involved, each step waits for the rollouts before it, so those finish at once too.

mod autoscalers;
mod cast;
mod diff;
mod forecast;
mod issuance;
mod pass;
mod play;
mod server;
mod signers;
mod snapshot;
mod world;

use std::{collections::HashSet, time::Duration};

use anyhow::Context;
pub use diff::FieldChange;
pub use forecast::{Change, Consequence, Forecast, Verb};
use k8s_openapi::jiff::Timestamp;

use self::{
    cast::{Cast, Namespaces},
    pass::Subject,
    play::Play,
    snapshot::Snapshot,
};
use super::{
    discover,
    operator::{Operator, Options},
};
use crate::{
    api::Api,
    cluster::{Client, Reply, discovery::server_version},
    plan::Settings,
};

const MOST_SIDE_EFFECTS: usize = 10;

pub struct Rehearsal {
    pub forecasts: Vec<Forecast>,
    /// What could not be looked at, and what would happen to components that were not selected.
    pub gaps: Vec<String>,
}

/// `report_progress` is told how many components have been planned for, each time that this grows.
pub async fn rehearse(
    client: Client,
    settings: Settings,
    operator_namespace: Option<String>,
    components: &[(Api, Reply)],
    report_progress: &dyn Fn(usize),
) -> anyhow::Result<Rehearsal> {
    let longest_wait = settings.trust_bundle_delay.max(settings.min_rollout_interval) + Duration::from_secs(1);
    let has_service_issuer = settings.service_issuer.is_some();
    let operator = Operator::new(client, Options { concurrency: 1, legacy_api: true, ..Options::default() });
    operator.configure(settings);
    let subjects = components.iter().filter_map(|(api, reply)| Subject::read(*api, reply).transpose());
    let mut subjects = subjects.collect::<Result<Vec<_>, _>>().context("cannot read a component")?;
    subjects.sort_by_key(|it| (it.key.namespace.clone(), it.key.name.clone()));
    let selected: Namespaces = subjects.iter().map(|it| it.key.namespace.clone()).collect();
    let scope = match selected.first() {
        None => return Ok(Rehearsal { forecasts: Vec::new(), gaps: Vec::new() }),
        Some(only) if selected.len() == 1 => only,
        Some(_) => "",
    };

    tokio::try_join!(server_version(&operator.client), discover::once(&operator))
        .context("cannot tell what the cluster serves")?;
    let plays_rollouts = has_service_issuer || subjects.iter().any(Subject::is_or_was_member);
    let unwatched = subjects.iter().flat_map(Subject::unwatched_namespaces).collect();
    let cast = if plays_rollouts { Cast::gather(&operator, &subjects, &unwatched).await? } else { Cast::default() };
    let mut snapshot = Snapshot::new(&selected | &cast.namespaces, unwatched, plays_rollouts);
    let (filled, (autoscalers, mut gaps)) =
        tokio::join!(snapshot.fill(&operator), autoscalers::list(&operator.client, scope));
    filled?;
    if has_service_issuer || subjects.iter().any(Subject::is_member_on_shared_issuer) {
        gaps.extend(snapshot.add_distant_pods(&operator).await?);
    }
    snapshot.place_operator(&operator, operator_namespace).await;

    let (mut others, selected) = (Vec::new(), HashSet::<_>::from_iter(subjects.iter().map(|it| it.key.clone())));
    for (subject, reply) in cast.components {
        snapshot.learn(&subject.key, Some(reply))?;
        // One whose own peers cannot be seen stays as it is.
        if !selected.contains(&subject.key) && !subject.peer_namespaces().any(|it| cast.hidden.contains(&it)) {
            others.push(subject);
        }
    }
    let mut play = Play { operator: &operator, snapshot: &snapshot, subjects, others, now: Timestamp::now() };
    play.run(longest_wait, report_progress).await?;

    let mut side_effects = play.others.iter().filter_map(Subject::side_effect);
    gaps.extend(side_effects.by_ref().take(MOST_SIDE_EFFECTS));
    gaps.extend(Some(side_effects.count()).filter(|more| *more > 0).map(|more| format!("so would {more} more")));
    let forecasts = play.subjects.into_iter().map(|subject| subject.into_forecast(&snapshot, &autoscalers));
    Ok(Rehearsal { forecasts: forecasts.collect(), gaps })
}
