//! Telling the user: the status if it differs, and an Event and a log line for each real change.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    cache::{Entry, Outcome},
    component_metrics::ComponentMetrics,
    memory::Memory,
    operator::Operator,
    scheduler::Lane,
};
use crate::{
    api::{Component, Condition, Status},
    cluster::{Error, events},
    json,
    plan::{Failure, Key, Notice, Plan, Reason, Severity, status},
    telemetry::metrics,
};

/// Returns the version of the component whose status says what the plan concluded, unless the write failed.
pub async fn report(
    operator: &Operator,
    key: &Key,
    component: &Component,
    entry: &Entry,
    plan: &mut Plan,
) -> Option<u64> {
    let (memories, settings) = (&operator.memories, operator.settings());
    plan.status_mut().reconcile_interval = (settings.show_reconcile_interval && plan.needs_retry()).then(|| {
        let retries = memories.with(key, |memory| memory.retries.saturating_sub(u32::from(!memory.is_retry_due())));
        settings.backoff.nominal(retries).as_secs().try_into().unwrap_or(i32::MAX)
    });
    let status = plan.final_status(component, Timestamp::now());
    memories.with(key, |memory| measure(memory, plan, &status));
    if status == component.status {
        return Some(entry.version);
    }
    let encoded = json!(status);
    let digest = json::digest_of(&encoded);
    if memories.with(key, |memory| memory.accepted_status == Some((digest.clone(), entry.version))) {
        return Some(entry.version);
    }
    let version = store_status(operator, key, entry, encoded).await.ok()?;
    memories.with(key, |memory| memory.accepted_status = Some((digest, version)));
    let (before, after) = (&component.status.conditions, &status.conditions);
    for notice in news(plan, before, after) {
        announce(operator, component, &notice).await;
    }
    if status::holds(after, status::READY) && !status::holds(before, status::READY) {
        tracing::info!("ready");
    }
    Some(version)
}

/// Returns the version that this write made. A conflict brings a new pass on a fresh copy.
pub async fn store_status(operator: &Operator, key: &Key, entry: &Entry, status: Value) -> Result<u64, Error> {
    let (resource, ticket) = (operator.apis.resource(key.kind), operator.cache.ticket(key));
    let take_in = |outcome: Outcome| operator.take_in(key, key, ticket, outcome);
    let error = match entry.target(resource, key).replace_status(&operator.client, status).await {
        Ok(stored) => return take_in(Outcome::Found(&stored)).and_then(|_| stored.version()),
        Err(error) => error,
    };
    if !error.is_conflict() && !error.is_not_found() {
        tracing::warn!(%error, "cannot write the status");
        return Err(error);
    }
    match operator.client.fetch(resource, &key.namespace, &key.name).await? {
        Some(fresh) if error.is_conflict() => {
            if take_in(Outcome::Found(&fresh))?.is_none_or(|latest| latest.version != entry.version) {
                operator.scheduler.queue.push(key, Lane::Event);
            }
        }
        Some(_) => tracing::warn!("cannot write the status: the CRD has no status subresource"),
        None => drop(take_in(Outcome::Gone(Some(entry.version)))?),
    }
    Err(error)
}

/// The changes to the conditions that merit an Event.
fn news(plan: &Plan, before: &[Condition], after: &[Condition]) -> Vec<Notice> {
    let notice = |conditions, type_| {
        let condition = status::find(conditions, type_)?;
        Some(Reason::named(condition.reason.as_deref()?).because(condition.message.clone().unwrap_or_default()))
    };
    let (was, is) = (notice(before, status::RECONCILED), notice(after, status::RECONCILED));
    let blocked = match plan.blockers.iter().map(|blocker| blocker.reason.severity()).min() {
        None | Some(Severity::Routine) => None,
        // The text of an error can differ at each attempt, so there only a new reason is news.
        Some(Severity::Failed) => is.filter(|is| was.is_none_or(|was| was.reason != is.reason)),
        Some(_) => is.filter(|is| was.as_ref() != Some(is)),
    };
    let warned = notice(after, status::WARNING).filter(|is| notice(before, status::WARNING).as_ref() != Some(is));
    let with_new_reason =
        |type_| notice(after, type_).filter(|is| notice(before, type_).is_none_or(|was| was.reason != is.reason));
    // Many an app fails its probes for a while as it starts.
    let failed = with_new_reason(status::READY)
        .filter(|is| Failure::REASONS.contains(&is.reason) && is.reason != Reason::ProbeFailing);
    let overdue = with_new_reason(status::STALLED).filter(|is| is.reason == Reason::ProgressDeadlineExceeded);
    [blocked, warned, failed, overdue].into_iter().flatten().collect()
}

/// Records a notice as an Event, and logs it. Losing the Event is no reason to fail.
pub async fn announce(operator: &Operator, component: &Component, notice: &Notice) {
    let (is_warning, reason, message) = (notice.reason.is_warning(), notice.reason.name(), &notice.message);
    match events::post(&operator.client, reference(component), is_warning, reason, message).await {
        // Children and Secrets are expected to vanish then. We may not read namespaces, so this is how we know.
        Err(error) if error.is_namespace_deleted() => tracing::debug!(reason, "{message}"),
        _ if is_warning => tracing::warn!(reason, "{message}"),
        _ => tracing::info!(reason, "{message}"),
    }
}

fn measure(memory: &mut Memory, plan: &Plan, status: &Status) {
    memory.metrics = ComponentMetrics::of(plan, status);
    if plan.is_blocked_by(&Reason::CertificatePending) || plan.is_blocked_by(&Reason::CertificateNotReady) {
        memory.waits_for_certificate_since.get_or_insert_with(Instant::now);
    } else if let Some(since) = memory.waits_for_certificate_since.take() {
        metrics().count_certificate_wait(since.elapsed());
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
