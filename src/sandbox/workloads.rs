//! Workloads that replace their pods at once, and Jobs that end at once.

use serde_json::json;

use super::world::Sandbox;
use crate::{
    json::{self, Json},
    plan::{Key, Kind, Strategy},
};

impl Sandbox {
    /// Returns whether the component had a rollout under way.
    ///
    /// One that is paused, keeps old pods by its strategy or has missed its deadline stays as it is.
    pub fn finish_rollout(&mut self, component: &Key) -> bool {
        let mut has_finished = false;
        for key in Kind::WORKLOADS.map(|kind| component.sibling(kind, &component.name)) {
            let Some(progress) = self.store.get(&key).and_then(|it| Some(&it.live.workload()?.progress)) else {
                continue;
            };
            if progress.strategy == Strategy::LetsFinish && !self.rolled_out.contains(component) {
                self.set_status(&key, json!({}));
                has_finished = true;
                continue;
            }
            if !progress.is_moving() || progress.strategy != Strategy::ReplacesAll {
                continue;
            }
            let workload = self.store.json(&key);
            let (generation, ready) = (workload.at("/metadata/generation"), json!({"type": "Ready", "status": "True"}));
            let mut status = json!({"observedGeneration": generation, "conditions": [ready]});
            for count in ["/replicas", "/readyReplicas", "/availableReplicas", "/updatedReplicas"] {
                json::set(&mut status, count, progress.desired.into());
            }
            has_finished |= *workload.at("/spec/paused") != true && self.set_status(&key, status);
        }
        if has_finished {
            self.rolled_out.insert(component.clone());
        }
        has_finished
    }
}
