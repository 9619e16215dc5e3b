//! What a plan concludes.

use std::rc::Rc;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{key::Key, observed::Record, policy::Verdicts, reason::Notice};
use crate::{
    api::{AwaitedCertificate, Status},
    json,
};

/// A child that is neither written nor removed stays as it is.
#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub writes: Vec<Write>,
    pub removals: Vec<Removal>,
    pub discards: Vec<Discard>,
    pub reissue: Option<Reissue>,
    /// A rollout is due and has no slot. Once it is given one, the next plan starts it.
    pub slot_request: Option<SlotRequest>,
    /// Why the component is not reconciled.
    pub blockers: Vec<Notice>,
    pub warnings: Vec<Notice>,
    /// What has been put off on purpose, although nothing is wrong.
    pub remarks: Vec<String>,
    /// The Certificates of others that a change of root waits for, or will.
    pub other_certificates: Vec<AwaitedCertificate>,
    /// Each wait that the rules found, and what overrode it.
    pub verdicts: Verdicts,
    /// `None` if the workload could not be looked at.
    pub readiness: Option<Readiness>,
    /// The status, short of its conditions. Most steps leave it alone, and so share it with the plan.
    pub status: Rc<Status>,
    /// The workload has not been taken over from the Go operator yet.
    pub follows_go_operator: bool,
    pub follow_up: FollowUp,
    pub expiries: Expiries,
}

/// When a component's certificates end, or ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expiries {
    /// The one in the Secret that its pods mount.
    pub secret: Option<Timestamp>,
    /// An earlier one that some pods still serve.
    pub pods: Option<Timestamp>,
    /// The public host's.
    pub route: Option<Timestamp>,
}

/// When and how to look again.
#[derive(Debug, Default, PartialEq)]
pub struct FollowUp {
    /// What a retry should fetch afresh, in case its watch has lost an event.
    pub awaited: Vec<Key>,
    /// When the passing of time alone would change this plan.
    pub recheck_at: Option<Timestamp>,
    /// Something that no watch covers may change, so look again with backoff.
    pub needs_polling: bool,
}

#[derive(Debug, PartialEq)]
pub struct Write {
    pub key: Key,
    /// The fields that we keep in shape. Carrying the plan out makes this null if the child needs no write.
    pub object: Value,
    /// Fields that go along with a write, and are never the reason for one.
    pub unenforced: Value,
    /// Pointers to parts that we may own, and whose live value must stay.
    pub preserved: Vec<&'static str>,
    pub after: Vec<Prerequisite>,
    /// The plan has seen drift outside `object`.
    pub has_drifted: bool,
    /// Other components write it too.
    pub is_shared: bool,
    /// It holds Secret content, which an error message could echo.
    pub is_sensitive: bool,
    /// An Event to record once the write has succeeded.
    pub event: Option<Notice>,
}

impl Write {
    /// A digest of a workload that is the same whenever the write is repeated. `None` for a child that
    /// holds no times, since its stamp serves.
    pub fn intent(&self) -> Option<String> {
        let timed = Record::read(&self.object)?;
        let record = Some(timed.clone().without_times()).filter(|record| *record != timed)?;
        let mut object = self.object.clone();
        json::set_below(&mut object, ["metadata", "annotations", Record::ANNOTATION], record.encode().into());
        Some(json::digest_of(&object))
    }
}

#[derive(Debug, PartialEq)]
pub struct Removal {
    pub key: Key,
    pub after: Vec<Prerequisite>,
}

/// Deletes an object that is no child of the component, and that its own controller makes again.
#[derive(Debug, PartialEq)]
pub struct Discard {
    pub key: Key,
    pub uid: Box<str>,
}

/// What must be true, earlier in the same round, before a write or a removal may go ahead.
#[derive(Clone, Debug, PartialEq)]
pub enum Prerequisite {
    /// This child is as the plan wants it, whether or not that took a write.
    InPlace(Key),
    /// This child needed no write, so what its status says is about the present spec.
    Unchanged(Key),
    /// This child could not be written.
    Refused(Key),
    /// A fresh read shows that the component is still there. An owner reference to one that has gone
    /// would hand the child to the garbage collector.
    ComponentExists,
}

/// Asks cert-manager to issue a certificate again.
#[derive(Debug, PartialEq)]
pub struct Reissue {
    pub certificate: Key,
    pub secret: Key,
    /// The content that was found wanting. If the Secret has moved on, there is nothing to ask.
    pub content: String,
    pub why: String,
    /// The JSON Patch operation on the Certificate's status.
    pub trigger: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlotRequest {
    /// When the pods' certificate ends. The soonest goes first.
    pub expires: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Readiness {
    pub is_ready: bool,
    /// The rollout has failed for longer than its deadline.
    pub is_overdue: bool,
    pub notice: Notice,
}

impl Plan {
    pub fn status_mut(&mut self) -> &mut Status {
        Rc::make_mut(&mut self.status)
    }

    /// Every child that it acts on.
    pub fn children(&self) -> impl Iterator<Item = &Key> {
        let (written, removed) = (self.writes.iter().map(|it| &it.key), self.removals.iter().map(|it| &it.key));
        written.chain(removed).chain(self.reissue.iter().map(|it| &it.certificate))
    }

    /// An empty plan for one step, which starts from what the steps before it have concluded.
    pub(super) fn fork(&self) -> Self {
        Self { status: self.status.clone(), follows_go_operator: self.follows_go_operator, ..Self::default() }
    }

    /// Takes in what a step that finished has added to its fork.
    pub(super) fn join(&mut self, step: Self) {
        let Self {
            writes,
            removals,
            discards,
            reissue,
            slot_request,
            blockers,
            warnings,
            remarks,
            other_certificates,
            verdicts,
            readiness,
            status,
            follows_go_operator,
            follow_up,
            // They are read after the last step.
            expiries: _,
        } = step;
        self.writes.extend(writes);
        self.removals.extend(removals);
        self.discards.extend(discards);
        self.verdicts.0.extend(verdicts.0);
        self.reissue = reissue.or(self.reissue.take());
        self.slot_request = slot_request.or(self.slot_request);
        self.blockers.extend(blockers);
        self.warnings.extend(warnings);
        self.remarks.extend(remarks);
        self.other_certificates.extend(other_certificates);
        self.readiness = readiness.or(self.readiness.take());
        (self.status, self.follows_go_operator) = (status, follows_go_operator);
        self.follow_up.join(follow_up);
    }
}

impl FollowUp {
    pub(super) fn join(&mut self, other: Self) {
        self.awaited.extend(other.awaited);
        self.recheck_at = self.recheck_at.into_iter().chain(other.recheck_at).min();
        self.needs_polling |= other.needs_polling;
    }
}

impl Write {
    /// Whether this is sent only after the server has refused another write of the same child.
    pub fn is_second_choice(&self) -> bool {
        self.after.iter().any(|it| matches!(it, Prerequisite::Refused(key) if *key == self.key))
    }

    /// All that a create would send.
    pub fn in_full(&self) -> Value {
        let mut object = self.object.clone();
        json::merge(&mut object, self.unenforced.clone());
        object
    }

    /// Sends this part of the object with the write, and does not keep it in shape.
    pub(super) fn do_not_enforce(&mut self, pointer: &'static str) {
        if let Some(part) = json::take(&mut self.object, pointer) {
            json::set(&mut self.unenforced, pointer, part);
        }
    }

    /// Leaves the live object's labels, annotations and owners as they are.
    pub(super) fn preserve_metadata(&mut self) {
        self.preserved.extend(["/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences"]);
    }

    /// Leaves this part of the live object as it is.
    pub(super) fn preserve(&mut self, pointer: &'static str) {
        json::take(&mut self.object, pointer);
        self.preserved.push(pointer);
    }
}
