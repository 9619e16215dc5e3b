//! What a plan concludes.

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{Key, workload::Readiness};
use crate::api::Status;

/// A child that is neither applied nor removed is kept as it is. That is the default, so that a step which
/// cannot finish never removes anything.
#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub applied: Vec<Desired>,
    pub removed: Vec<Key>,
    pub reissue: Option<Reissue>,
    pub blockers: Vec<Blocker>,
    pub warnings: Vec<Notice>,
    /// Why the operator is deliberately behind, when nothing is wrong.
    pub remark: Option<Notice>,
    /// `None` if the workload could not be looked at.
    pub readiness: Option<Readiness>,
    /// The status, short of its conditions.
    pub status: Status,
    /// What a retry should fetch afresh, in case its watch has lost an event.
    pub awaited: Vec<Key>,
    /// When the passing of time alone would change this plan.
    pub recheck_at: Option<Timestamp>,
    /// Something that no watch covers may change, so look again with backoff.
    pub needs_polling: bool,
    /// The workload has not been taken over from the Go operator yet.
    pub follows_predecessor: bool,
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

#[derive(Debug, PartialEq)]
pub struct Desired {
    pub key: Key,
    /// The fields that we keep in shape.
    pub object: Value,
    /// Laid over `object` in a write, but never the reason for one.
    pub once: Value,
    /// Pointers to parts that we may own, and that must stay as they are.
    pub kept: Vec<&'static str>,
    /// The plan has seen drift outside `object`.
    pub has_drifted: bool,
    /// Other components write it too.
    pub is_shared: bool,
    /// It holds Secret content, which an error message could echo.
    pub is_sensitive: bool,
    /// An Event to record once the write has succeeded.
    pub announcement: Option<Notice>,
}

impl Desired {
    /// All that a create would send.
    pub fn in_full(&self) -> Value {
        let mut object = self.object.clone();
        crate::json::merge(&mut object, self.once.clone());
        object
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Only an edit can help, so there is no retry.
    Stalled,
    /// A request failed.
    Failed,
    /// Something that someone else must provide or put right.
    Waiting,
    /// A wait that every component goes through, and that merits no Event.
    Routine,
}

/// A reason why the component is not reconciled.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub severity: Severity,
    pub reason: String,
    pub message: String,
}

impl Blocker {
    pub fn new(severity: Severity, reason: &str, message: impl Into<String>) -> Self {
        Self { severity, reason: reason.to_owned(), message: message.into() }
    }
}
