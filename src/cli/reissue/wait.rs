//! Follows each new certificate to the pods.

use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::trigger::Order;
use crate::{
    api::Component,
    certs::{CertificateState, Leaf, SecretFacts},
    cli::{
        diagnose,
        reader::Reader,
        selection::full_name,
        terminal::{self, Progress, one_line},
    },
    cluster::Error,
    json::Json,
    plan::{self, INSTANCE_LABEL, Kind, Live, Pod, Provenance, Reason, status},
};

/// How many components are dealt with at a time.
pub const AT_ONCE: usize = 8;
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// Keeps a wait for a whole fleet to about a hundred requests a second.
const PAUSE_FOR_EACH: Duration = Duration::from_millis(30);
/// A diagnosis takes a dozen requests, and apps that are stuck tend to be stuck alike.
const MOST_DIAGNOSED: usize = 20;

/// Why not every pod has the new certificate.
enum Unfinished {
    Pending(String),
    /// Waiting will not help.
    Final(String),
}

impl From<Error> for Unfinished {
    fn from(error: Error) -> Self {
        let words = format!("it cannot be followed: {error}");
        if error.is_forbidden() { Self::Final(words) } else { Self::Pending(words) }
    }
}

pub fn say(component: &Component, words: &str) -> anyhow::Result<()> {
    terminal::print((one_line(&format!("{}: {words}", full_name(component))) + "\n").as_bytes())
}

/// Prints the outcome of each order, and returns how many have not reached all their pods.
pub async fn follow(reader: &Reader, mut orders: Vec<Order<'_>>, timeout: Duration) -> anyhow::Result<usize> {
    let (started, progress, mut unfinished) = (Instant::now(), Progress::default(), 0);
    while !orders.is_empty() {
        progress.set("Following the new certificates");
        let (outcomes, is_overdue) = progress
            .during(async {
                loop {
                    let looks = stream::iter(&orders).map(|order| look(reader, order));
                    let outcomes: Vec<_> = looks.buffered(AT_ONCE).collect().await;
                    let left = timeout.saturating_sub(started.elapsed());
                    if left.is_zero() || outcomes.iter().any(|it| !matches!(it, Err(Unfinished::Pending(_)))) {
                        break (outcomes, left.is_zero());
                    }
                    if let Some((order, Err(Unfinished::Pending(why)))) = orders.iter().zip(&outcomes).next() {
                        let first = one_line(&format!("{}: {why}", full_name(order.component)));
                        progress.set(format!("{} to go. {first:.56}", orders.len()));
                    }
                    sleep(pause(orders.len()).min(left)).await;
                }
            })
            .await;
        for (order, outcome) in std::mem::take(&mut orders).into_iter().zip(outcomes) {
            let words = match &outcome {
                Ok(words) => (*words).to_owned(),
                Err(Unfinished::Final(why)) => format!("FAILED: {why}"),
                Err(Unfinished::Pending(why)) if is_overdue => {
                    let cause = if unfinished < MOST_DIAGNOSED { cause(reader, order.component).await } else { None };
                    format!("TIMED OUT: {why}{}", cause.map(|cause| format!(". {cause}")).unwrap_or_default())
                }
                Err(Unfinished::Pending(_)) => {
                    orders.push(order);
                    continue;
                }
            };
            unfinished += usize::from(outcome.is_err());
            say(order.component, &words)?;
        }
        if !orders.is_empty() {
            sleep(pause(orders.len()).min(timeout.saturating_sub(started.elapsed()))).await;
        }
    }
    Ok(unfinished)
}

fn pause(orders: usize) -> Duration {
    PAUSE_FOR_EACH.saturating_mul(orders.try_into().unwrap_or(u32::MAX)).max(SHORTEST_PAUSE)
}

async fn look(reader: &Reader, order: &Order<'_>) -> Result<&'static str, Unfinished> {
    let component = order.component;
    let reader = &reader.within(component.metadata.namespace.as_deref().unwrap_or_default());
    let leaf = issued(reader, order).await?;

    let (kind, name) = (plan::workload_kind(component), component.metadata.name.as_deref().unwrap_or_default());
    let live = reader.get(kind, name).await?.map(|object| Live::read(kind, &object, &Provenance::UNKNOWN));
    let Some(workload) = live.as_ref().and_then(Live::workload) else {
        return Err(Unfinished::Pending(format!("{kind} {name} has not been created")));
    };
    if workload.served().is_none_or(|served| served.leaf != leaf.fingerprint) {
        return Err(Unfinished::Pending("the certificate is issued, and the rollout has not started".to_owned()));
    }
    if component.reloads_certificate() {
        return Ok(
            "the mounted Secret has the new certificate. The kubelet updates the pods' files, and no pod restarts",
        );
    }
    if let Some(run) = workload.schedule.iter().flat_map(|schedule| schedule.earlier()).next() {
        return Err(Unfinished::Pending(format!("Job {} still has the old key", run.job)));
    }
    let progress = &workload.progress;
    if !progress.is_complete() {
        let plan::Progress { ready, desired, updated, .. } = progress;
        return Err(Unfinished::Pending(format!(
            "the rollout is unfinished: {ready}/{desired} pods ready, {updated} up to date"
        )));
    }

    // The workload's counts leave out a pod that is terminating, and that still holds the old key.
    let digest = workload.record.as_ref().and_then(|record| record.certificate_digest.as_deref());
    let is_old = |pod: &Pod| {
        let has_other_content = pod.certificate_digest.as_deref().map_or(!pod.is_active(), |own| Some(own) != digest);
        pod.setup.tls_secret != workload.template.tls_secret || has_other_content
    };
    let pods = reader.list(Kind::Pod, &[("labelSelector", &format!("{INSTANCE_LABEL}={name}"))]).await?;
    match pods.iter().map(Pod::read).find(|pod| pod.workload.is_some() && pod.may_be_running(reader.now) && is_old(pod))
    {
        Some(pod) => Err(Unfinished::Pending(format!("Pod {} still has the old key", pod.name))),
        None => Ok("every pod has the new certificate"),
    }
}

/// The new certificate, or one that has replaced it since.
async fn issued(reader: &Reader, order: &Order<'_>) -> Result<Leaf, Unfinished> {
    let name = order.certificate;
    let certificate = reader.get(Kind::Certificate, name).await?;
    let certificate = certificate.ok_or_else(|| Unfinished::Final(format!("Certificate {name} has been deleted")))?;
    let state = CertificateState::read(&certificate, "");
    if certificate.number("/status/revision") < Some(order.revision) {
        return Err(match state.failure {
            Some(failure) => Unfinished::Final(format!("Certificate {name} was not issued: {}", failure.message)),
            None => Unfinished::Pending("cert-manager has not issued the certificate".to_owned()),
        });
    }
    let secret = reader.get(Kind::Secret, &state.secret_name).await?.unwrap_or(Value::Null);
    match SecretFacts::read(&secret).leaf {
        Err(defect) => Err(Unfinished::Pending(format!("Secret {} {defect}", state.secret_name))),
        Ok(leaf) if order.old_key.as_ref() == Some(&leaf.key) => {
            Err(Unfinished::Final(format!("Certificate {name} was issued with the same key as before")))
        }
        Ok(leaf) => Ok(leaf),
    }
}

/// What `diagnose` finds, or else the queue, which it does not count as a fault.
async fn cause(reader: &Reader, earlier: &Component) -> Option<String> {
    let reader = &reader.within(earlier.metadata.namespace.as_deref()?);
    let object = reader.get(Kind::of_component(earlier.api), earlier.metadata.name.as_deref()?).await.ok()??;
    let component = Component::salvage(earlier.api, &object.to_string());
    let reconciled = status::find(&component.status.conditions, status::RECONCILED);
    if reconciled.and_then(|it| it.reason.as_deref()) == Some(Reason::RolloutQueued.name()) {
        return Some("It is queued behind other rollouts (maxConcurrentRollouts). --now skips the queue".to_owned());
    }
    diagnose::obstacle(reader, &component).await
}
