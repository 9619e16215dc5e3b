//! What one pass has learnt from its writes, and the checks that several kinds of write share.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tokio::time::Instant;

use crate::{
    cluster::{Error, fields},
    controller::{
        fights::{Decision, Repair},
        operator::Operator,
        scheduler::Permit,
        view::View,
    },
    plan::{Effect, Key, Notice, Reason},
    telemetry::metrics,
};

/// In place of an intent, for counting requests to reissue as repairs.
pub(super) const REISSUE: &str = "reissue";

pub struct Actor<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) started: Instant,
    /// For the action under way, once that has turned out to need a write.
    pub(super) permit: Option<Permit<'a>>,
    /// The UIDs of what this pass has discarded.
    pub(super) discarded: BTreeSet<Box<str>>,
    /// The children whose write the server has turned down for what it said, so that another might pass.
    pub(super) refused: BTreeSet<Key>,
    /// A write has to wait for others like it, so the pass ends without a conclusion.
    pub is_put_off: bool,
    /// Children that are not tried again in this pass.
    pub failures: BTreeMap<Key, Notice>,
    /// What the last round left out for want of a prerequisite.
    pub postponed: Vec<Notice>,
    /// For each child that is stored without some of its fields, a warning that names them.
    pub dropped_fields: BTreeMap<Key, Notice>,
    pub events: Vec<Notice>,
    pub held_until: Option<Instant>,
    /// A write may have gone through although it failed.
    pub is_in_doubt: bool,
    /// The workload has been put back as it was, after someone else's change.
    pub has_restored_workload: bool,
}

impl<'a> Actor<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self {
            view,
            started: Instant::now(),
            permit: None,
            discarded: BTreeSet::new(),
            refused: BTreeSet::new(),
            is_put_off: false,
            failures: BTreeMap::new(),
            postponed: Vec::new(),
            dropped_fields: BTreeMap::new(),
            events: Vec::new(),
            held_until: None,
            is_in_doubt: false,
            has_restored_workload: false,
        }
    }

    pub(super) async fn confirm_component(&self) -> Result<Effect, Error> {
        let before = self.view.entry(self.view.component);
        let after = self.view.refresh(self.view.component).await?;
        let is_same = before.zip(after).is_some_and(|(before, after)| !after.differs_from(&before));
        Ok(if is_same { Effect::Unchanged } else { Effect::Outdated })
    }

    /// Whether this write has been needed too often. If so it is reported in place of being made.
    pub(super) async fn is_held(&mut self, fighter: &Key, repair: &Repair<'_>, wanted: &Value) -> bool {
        let (Operator { apis, client, memories, .. }, key) = (self.view.operator, repair.child);
        let decide = || memories.with(fighter, |memory| memory.fights.decide(repair, Instant::now()));
        if let Decision::Hold = decide() {
            let object = client.get(apis.resource(key.kind), &key.namespace, &key.name).await;
            let rival = match &object {
                _ if repair.intent == REISSUE => "is reissued again and again, without the expected result".to_owned(),
                Ok(None) => "keeps being deleted".to_owned(),
                _ => match object.iter().flatten().find_map(|object| fields::rival(object, wanted)) {
                    Some(manager) => format!("keeps being changed by the field manager {manager:?}"),
                    None => "keeps being changed by a writer that leaves no name".to_owned(),
                },
            };
            memories.with(fighter, |memory| memory.fights.hold(key, rival, Instant::now()));
            metrics().count_fight(key.kind.info().kind);
        }
        let Decision::Held { until, rival } = decide() else {
            return false;
        };
        let message = format!("{} {} {rival}, so repairs to it are paused for a while", key.kind, key.name);
        self.failures.insert(key.clone(), Reason::Contested.because(message));
        self.held_until = Some(self.held_until.map_or(until, |other| other.min(until)));
        true
    }
}
