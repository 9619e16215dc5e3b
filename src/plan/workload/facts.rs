//! What is remembered of a Deployment, StatefulSet or Knative Service.

use std::{cell::LazyCell, time::Duration};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    inherit,
    record::{RECORD, Record},
    storage::Claim,
};
use crate::{certs::Leaf, json::Json, plan::Kind, time::later};

/// Kubernetes' default for a Deployment, which serves for the other kinds too.
pub const PROGRESS_DEADLINE: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadFacts {
    pub record: Option<Record>,
    /// The digest of our part of the template, while that is inherited.
    pub template_digest: Option<String>,
    /// The Go operator has written the template since we last did.
    pub is_rewritten: bool,
    /// The TLS Secret in a template that we have no record of.
    unrecorded_secret: Option<String>,
    pub account: Box<str>,
    pub claims: Box<[Claim]>,
    pub progress: Progress,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    /// The status is about the current generation.
    pub is_current: bool,
    pub desired: i64,
    pub total: i64,
    pub ready: i64,
    pub updated: i64,
    pub is_finished: bool,
    /// The workload's own word on what is wrong: a reason and a message.
    pub trouble: Option<Box<(String, String)>>,
    deadline: Duration,
}

impl WorkloadFacts {
    pub fn read(kind: Kind, workload: &Value, owned: &dyn Fn() -> Value) -> Self {
        let owned = LazyCell::new(owned);
        let record: Option<Record> = workload.annotation(RECORD).and_then(|text| serde_json::from_str(text).ok());
        let is_inherited = record.as_ref().is_some_and(|record| record.inherited.is_some());
        let template = workload.at("/spec/template");
        Self {
            template_digest: is_inherited.then(|| inherit::digest(owned.at("/spec/template"))),
            is_rewritten: inherit::leftovers(template).next().is_some()
                && inherit::leftovers(template).ne(inherit::leftovers(owned.at("/spec/template"))),
            unrecorded_secret: inherit::tls_secret(template).filter(|_| record.is_none()).map(str::to_owned),
            account: template.text("/spec/serviceAccountName").into(),
            claims: workload.items("/spec/volumeClaimTemplates").iter().map(Claim::read).collect(),
            progress: Progress::read(kind, workload),
            record,
        }
    }

    pub fn tls_secret(&self) -> Option<&String> {
        self.record.as_ref().map_or(self.unrecorded_secret.as_ref(), |record| record.secret.as_ref())
    }

    /// Whether the pods run a template that someone else rendered.
    pub fn is_inherited(&self) -> bool {
        self.record.as_ref().is_none_or(|record| record.inherited.is_some())
    }

    /// Of pods that we did not start, that has to be assumed.
    pub fn had_good_certificate(&self) -> bool {
        self.record.as_ref().map_or(self.unrecorded_secret.is_some(), |record| record.served.is_some())
    }

    /// Whether this very certificate came with a `ca.crt`.
    pub fn had_ca_with(&self, leaf: &Leaf) -> bool {
        let served = self.record.as_ref().and_then(|record| record.served.as_ref());
        served.is_some_and(|served| served.leaf == leaf.fingerprint && served.anchor.is_some())
    }

    /// Whether every pod has this content of the TLS Secret.
    pub fn has_settled_on(&self, leaf: &Leaf) -> bool {
        let served = self.record.as_ref().and_then(|record| record.served.as_ref());
        self.progress.has_no_old_pods()
            && served.is_some_and(|it| it.leaf == leaf.fingerprint && it.anchor == leaf.anchor)
    }

    /// Whether some pod may serve a certificate from the trust bundle that `anchor` did not sign.
    pub fn needs_trust_beyond(&self, anchor: &str) -> bool {
        let Some(record) = &self.record else {
            return false;
        };
        let served = record.served.as_ref().filter(|served| served.uses_trust_bundle);
        served.is_some_and(|served| served.anchor.as_deref() != Some(anchor) || !self.progress.has_no_old_pods())
    }

    /// Until when a rollout that the operator started counts against the limit.
    pub fn holds_slot_until(&self) -> Option<Timestamp> {
        let is_overdue = self.progress.trouble.as_ref().is_some_and(|trouble| trouble.0 == DEADLINE_EXCEEDED);
        let started = self.record.as_ref()?.paced_at.filter(|_| !self.progress.is_finished && !is_overdue)?;
        Some(later(started, self.progress.deadline))
    }
}

const DEADLINE_EXCEEDED: &str = "ProgressDeadlineExceeded";

impl Progress {
    fn read(kind: Kind, workload: &Value) -> Self {
        let count = |pointer| workload.number(pointer).unwrap_or_default();
        let is_current = count("/status/observedGeneration") >= count("/metadata/generation");
        let desired = workload.number("/spec/replicas").unwrap_or(1);
        let [total, ready, updated] =
            ["/status/replicas", "/status/readyReplicas", "/status/updatedReplicas"].map(count);
        let with_status =
            |type_, status| workload.condition(type_).filter(|it| is_current && it.text("/status") == status);
        let (is_finished, trouble) = match kind {
            Kind::KnativeService => (
                with_status("Ready", "True").is_some(),
                with_status("Ready", "False").or(with_status("Ready", "Unknown")),
            ),
            _ => (
                is_current && [total, ready, updated] == [desired; 3],
                with_status("Progressing", "False")
                    .filter(|it| it.text("/reason") == DEADLINE_EXCEEDED)
                    .or(with_status("ReplicaFailure", "True"))
                    .or(with_status("Progressing", "False")),
            ),
        };
        // A refusal explains a missed deadline better than the deadline does.
        let words = with_status("ReplicaFailure", "True").or(trouble).map(|it| it.text("/message"));
        let seconds = workload.number("/spec/progressDeadlineSeconds").map(i64::unsigned_abs);
        Self {
            is_current,
            desired,
            total,
            ready,
            updated,
            is_finished,
            trouble: trouble.zip(words).map(|(it, words)| Box::new((it.text("/reason").to_owned(), words.to_owned()))),
            deadline: seconds.map_or(PROGRESS_DEADLINE, Duration::from_secs),
        }
    }

    pub fn has_no_old_pods(&self) -> bool {
        self.is_current && self.total == self.updated
    }
}
