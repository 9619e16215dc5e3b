//! Telling the user: the status if it differs, and an Event and a log line for each real change.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Operator, cache::Origin, entry::Entry, queue::Lane, view::View};
use crate::{
    api::{Component, Condition, Status},
    cluster::{Error, events},
    json,
    plan::{Key, Plan, Severity, status},
    telemetry::metrics,
};

impl Operator {
    /// Returns whether the stored status now says what the plan concluded.
    pub(super) async fn report(&self, view: &View<'_>, component: &Component, entry: &Entry, plan: &mut Plan) -> bool {
        let (key, settings) = (view.component, self.settings());
        let is_retrying = plan.blockers.iter().any(|blocker| blocker.severity != Severity::Stalled);
        plan.status.reconcile_interval = (settings.show_reconcile_interval && is_retrying).then(|| {
            let retries = self.remember(key, |memory| memory.retries.saturating_sub(u32::from(!memory.is_retry_due())));
            settings.backoff.nominal(retries).as_secs().try_into().unwrap_or(i32::MAX)
        });
        let status = plan.final_status(component.api, component.metadata.generation, Timestamp::now());
        self.measure(key, plan, &status);
        if status == component.status {
            return true;
        }
        let encoded = json!(status);
        let digest = json::digest(json::encode(&encoded));
        if self.remember(key, |memory| memory.accepted_status == Some((digest.clone(), entry.version))) {
            return true;
        }
        match self.store_status(key, entry, encoded).await {
            Ok(version) => {
                self.remember(key, |memory| memory.accepted_status = Some((digest, version)));
                self.tell_of_changes(key, component, plan, &status).await;
                true
            }
            Err(_) => false,
        }
    }

    /// Returns the object's new version. A conflict brings a new pass on a fresh copy.
    pub(super) async fn store_status(&self, key: &Key, entry: &Entry, status: Value) -> Result<u64, Error> {
        let (resource, origin) = (self.resource(key.kind), Origin::Pass(key));
        let error = match entry.target(resource, key).replace_status(&self.client, status).await {
            Ok(stored) => return Ok(self.store_reply(key, &stored, origin)?.version),
            Err(error) => error,
        };
        if !error.is_conflict() && !error.is_not_found() {
            tracing::warn!(component = %key, %error, "cannot write the status");
            return Err(error);
        }
        match self.client.fetch(resource, &key.namespace, &key.name).await? {
            Some(fresh) if error.is_conflict() => {
                if self.store_reply(key, &fresh, origin)?.version != entry.version {
                    self.queue.push(key, Lane::Event);
                }
            }
            Some(_) => {
                tracing::warn!(component = %key, "cannot write the status: the CRD has no status subresource")
            }
            None => self.discard(key, entry.version, origin),
        }
        Err(error)
    }

    async fn tell_of_changes(&self, key: &Key, component: &Component, plan: &Plan, status: &Status) {
        let (before, after) = (&component.status.conditions, &status.conditions);
        let words = |condition: &Condition| {
            (condition.reason.clone().unwrap_or_default(), condition.message.clone().unwrap_or_default())
        };
        let [was, is] = [before, after].map(|conditions| status::find(conditions, status::RECONCILED).map(words));
        let notable = plan
            .blockers
            .iter()
            .map(|blocker| blocker.severity)
            .min()
            .filter(|severity| *severity != Severity::Routine);
        if let (Some(severity), Some((reason, message))) = (notable, &is) {
            // The text of an error can differ at each attempt, so there only a new reason is news.
            let is_news =
                was.as_ref().is_none_or(|was| was.0 != *reason || (severity != Severity::Failed && was.1 != *message));
            if is_news {
                self.tell(key, component, reason != status::SUSPENDED, reason, message).await;
            }
        }
        let [was, is] = [before, after].map(|conditions| status::find(conditions, status::WARNING).map(words));
        if let Some((reason, message)) = is.as_ref().filter(|_| was != is) {
            self.tell(key, component, true, reason, message).await;
        }
        if status::holds(after, status::READY) && !status::holds(before, status::READY) {
            tracing::info!(component = %key, "ready");
        }
    }

    pub(super) async fn tell(&self, key: &Key, component: &Component, is_warning: bool, reason: &str, message: &str) {
        match is_warning {
            true => tracing::warn!(component = %key, reason, "{message}"),
            false => tracing::info!(component = %key, reason, "{message}"),
        }
        events::post(&self.client, reference(component), is_warning, reason, message).await;
    }

    fn measure(&self, key: &Key, plan: &Plan, status: &Status) {
        let waits = plan.blockers.iter().any(|blocker| blocker.reason == status::CERTIFICATE_NOT_READY);
        let expiry = status
            .certificate
            .as_ref()
            .map(|certificate| certificate.not_after.as_ref().map(|time| time.0.as_second()));
        self.remember(key, |memory| {
            // An expired certificate has no date in the status, and must not drop out of the metric.
            memory.certificate_expiry = expiry.and_then(|expiry| expiry.or(memory.certificate_expiry));
            if waits {
                memory.waits_for_certificate_since.get_or_insert_with(Instant::now);
            } else if let Some(since) = memory.waits_for_certificate_since.take() {
                metrics().count_certificate_wait(since.elapsed());
            }
        });
    }
}

fn reference(component: &Component) -> Value {
    let metadata = &component.metadata;
    json!({
        "apiVersion": component.api.api_version(),
        "kind": Component::KIND,
        "namespace": metadata.namespace,
        "name": metadata.name,
        "uid": metadata.uid,
    })
}
