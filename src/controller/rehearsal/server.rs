//! What the API server would make of a write.

use std::rc::Rc;

use serde_json::{Value, json};

use super::{
    diff,
    issuance::{self, Issuance},
    snapshot::{Fate, Slot, Snapshot, Written},
    world::Stage,
};
use crate::{
    cluster::{
        fields::{self, Takeover, Wanted},
        write::Update,
    },
    json::{self, Json},
    plan::{Facts, Key, Kind, Live, Progress, Provenance, Strategy, Write},
};

const TEMPLATE: &str = "/spec/template";
const GENERATION: &str = "/metadata/generation";

/// What a write sets off, and why.
#[derive(Default)]
pub struct Aftermath {
    pub restart: Option<String>,
    pub reissue: Option<String>,
}

/// Makes the write in the snapshot.
pub fn write(stage: &Stage, desired: &Write, stamp: String, takeover: Takeover) -> Aftermath {
    let (key, slot) = (&desired.key, stage.snapshot.get(&desired.key).unwrap_or_default());
    let (before, mut aftermath) = (slot.object(), Aftermath::default());
    let (mut object, owned) = stored(&slot, desired, takeover);

    if Kind::WORKLOADS.contains(&key.kind) {
        aftermath.restart = restart(&slot, desired, &before, &object);
        if before.is_null() || aftermath.restart.is_some() {
            // Its controller has yet to see the template, so no plan takes the rollout for finished.
            json::set(&mut object, GENERATION, before.number(GENERATION).unwrap_or(0).saturating_add(1).into());
        } else {
            json::set(&mut object, TEMPLATE, before.at(TEMPLATE).clone());
            json::set(&mut object, GENERATION, before.at(GENERATION).clone());
        }
    }
    if key.kind == Kind::Certificate
        && let Issuance::Again { why } = issuance::answer(stage, key, &before, &mut object)
    {
        aftermath.reissue = Some(why);
    }

    let provenance = Provenance { is_stamped: true, last_write: &stage.now.to_string(), owned: &|| owned.clone() };
    let mut live = Live::read(key.kind, &object, &provenance);
    if let Facts::Copy(copy) = &mut live.facts
        && let Some(facts) = stage.snapshot.imagined.borrow().get(object.text("/data/tls.crt"))
    {
        Rc::make_mut(copy).secret = facts.clone();
    }
    stage.snapshot.set_fate(key, Fate::Written(Rc::new(Written { live: live.into(), object, owned, stamp })));
    aftermath
}

/// Has a component's workload replace its pods, if it is about that. Returns whether it was.
///
/// One that is paused, keeps old pods by its strategy or has missed its deadline stays as it is, and holds others up.
pub fn finish_rollout(snapshot: &Snapshot, component: &Key) -> bool {
    let mut has_finished = false;
    for kind in Kind::WORKLOADS.into_iter().filter(|_| component.kind == Kind::Component) {
        let key = component.sibling(kind, &component.name);
        let Some((slot, mut live)) = snapshot.get(&key).and_then(|slot| Some((slot.clone(), slot.live()?))) else {
            continue;
        };
        let Facts::Workload(workload) = &mut Rc::make_mut(&mut live).facts else { continue };
        let Progress { desired, strategy, .. } = workload.progress;
        let is_rolling = workload.progress.is_moving() && strategy == Strategy::ReplacesAll;
        let Some(mut object) = is_rolling.then(|| slot.object()).filter(|it| *it.at("/spec/paused") != true) else {
            continue;
        };
        let mut status =
            json!({"observedGeneration": object.at(GENERATION), "conditions": [{"type": "Ready", "status": "True"}]});
        for count in ["/replicas", "/readyReplicas", "/availableReplicas", "/updatedReplicas"] {
            json::set(&mut status, count, desired.into());
        }
        json::set(&mut object, "/status", status);
        workload.progress = Progress::read(kind, &object);
        snapshot.set_status(&key, live, object.at("/status").clone());
        has_finished = true;
    }
    if has_finished {
        snapshot.rolled_out.borrow_mut().insert(component.clone());
    }
    has_finished
}

/// The whole object after the write, and the operator's part of it.
fn stored(slot: &Slot, desired: &Write, takeover: Takeover) -> (Value, Value) {
    // Only the original has `managedFields`, so a second write is applied to that in place of the first.
    let original = if let Fate::Deleted = slot.fate { Value::Null } else { slot.original() };
    let mut update = Update { object: desired.in_full(), preserved: &desired.preserved, is_repair: false, takeover };
    update.fill_in_preserved(|| match &slot.fate {
        Fate::Written(earlier) => earlier.owned.clone(),
        _ => fields::owned(&original, takeover),
    });
    let mut object = if original.is_null() { update.object.clone() } else { update.applied_to(&original) };
    // The server replaces these parts whole, as it does an account's list of pull secrets.
    json::merge(&mut object, desired.unenforced.clone());
    if matches!(slot.fate, Fate::Written(_)) || slot.rolled_out.is_some() {
        json::set(&mut object, "/status", slot.object().at("/status").clone());
    }
    (object, update.object)
}

/// Why a write to a workload replaces its pods, if it does.
fn restart(slot: &Slot, desired: &Write, before: &Value, after: &Value) -> Option<String> {
    if let Some(event) = &desired.event {
        return Some(event.message.clone());
    }
    // The plan means no change. Unless someone has taken a field from us, a difference is a webhook's work,
    // and the webhook will do it again.
    let (Some((entry, _)), Fate::Untouched) = (&slot.found, &slot.fate) else { return None };
    let template = json::nest(TEMPLATE, desired.object.at(TEMPLATE).clone());
    let is_repair = !entry.owned_fields.are_intact_in(&Wanted::new(&template))
        && !diff::between(desired.key.kind, before.at(TEMPLATE), after.at(TEMPLATE)).is_empty();
    is_repair.then(|| "Replacing the pods, because someone else has changed their template".to_owned())
}
