//! The last links: the pods, and the claims that they wait for.

use serde_json::Value;

use super::reader::Reader;
use super::report::{Link, State, Subject};
use crate::json::Json;
use crate::plan::{INSTANCE_LABEL, Kind};

/// Replicas tend to fail alike, so a few stand for all.
const MOST_PODS_SHOWN: usize = 3;

pub(super) async fn links(reader: &Reader, component: &str) -> Vec<Link> {
    let selector = format!("{INSTANCE_LABEL}={component}");
    let all = Subject("Pods", &selector);
    let pods = match reader.list(Kind::Pod, &[("labelSelector", &selector)]).await {
        Ok(pods) => pods,
        Err(error) => return vec![all.is_unreadable(&error)],
    };
    let (ready, mut unready): (Vec<_>, Vec<_>) = (pods.iter())
        .filter(|pod| pod.at("/metadata/deletionTimestamp").is_null())
        .filter(|pod| !["Succeeded", "Failed"].contains(&pod.text("/status/phase")))
        .partition(|pod| pod.condition("Ready").is_some_and(|it| it.text("/status") == "True"));

    let mut links = Vec::new();
    if !ready.is_empty() {
        links.push(all.is(State::Ok, format!("{} ready", ready.len())));
    }
    unready.sort_by_key(|pod| container_failure(reader, pod).is_none());
    for pod in unready.iter().take(MOST_PODS_SHOWN) {
        links.extend(examine(reader, pod).await);
    }
    links
}

fn subject(pod: &Value) -> Subject<'_, Kind> {
    Subject(Kind::Pod, pod.text("/metadata/name"))
}

async fn examine(reader: &Reader, pod: &Value) -> Vec<Link> {
    if let Some(link) = container_failure(reader, pod) {
        return vec![link];
    }
    let subject = subject(pod);
    if pod.text("/spec/nodeName").is_empty() {
        return unscheduled(reader, pod).await;
    }
    let link = if pod.text("/status/phase") == "Running" {
        match reader.last_warning(pod, &["Unhealthy"]).await {
            Some(probe) => subject
                .is(State::Blocked, format!("is not ready: {probe}"))
                .advise("Check the probe's port, path and scheme. It uses HTTPS unless manageTLS is false."),
            None => (subject.is(State::Waiting, "is running, but not ready yet"))
                .advise("Wait for its probes to pass. If they do not, read its log."),
        }
    } else {
        let reasons = ["FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"];
        match reader.last_warning(pod, &reasons).await {
            Some(warning) => (subject.is(State::Blocked, format!("cannot start: {warning}")))
                .advise("Create or repair what the message names. The node keeps retrying."),
            None => (subject.is(State::Waiting, "is starting"))
                .advise("Wait for its images and init containers. Its Events show the progress."),
        }
    };
    vec![link]
}

async fn unscheduled(reader: &Reader, pod: &Value) -> Vec<Link> {
    let scheduled = pod.condition("PodScheduled");
    let Some(verdict) = scheduled.filter(|condition| condition.text("/status") == "False") else {
        let link = subject(pod).is(State::Waiting, "has not been scheduled");
        return vec![link.advise("If this lasts, check that kube-scheduler is running.")];
    };
    let why = verdict.text("/message");
    let mut claims = Vec::new();
    // A claim may also be pending only because its pod has no node yet.
    if why.to_lowercase().contains("persistentvolumeclaim") {
        for volume in pod.items("/spec/volumes") {
            claims.extend(unbound_claim(reader, volume.text("/persistentVolumeClaim/claimName")).await);
        }
    }
    let state = if claims.is_empty() { State::Blocked } else { State::Waiting };
    let own = subject(pod)
        .is(state, format!("fits no node: {why}"))
        .advise("Lower its resource requests, relax its nodeSelector, affinity or tolerations, or add a node.");
    [own].into_iter().chain(claims).collect()
}

async fn unbound_claim(reader: &Reader, name: &str) -> Option<Link> {
    if name.is_empty() {
        return None;
    }
    let subject = Subject(Kind::Claim, name);
    let Some(claim) = reader.get(Kind::Claim, name).await.ok()? else {
        let link = subject.is(State::Blocked, "does not exist");
        return Some(link.advise("Create it, or correct the claimName in spec.volumes."));
    };
    if claim.text("/status/phase") == "Bound" {
        return None;
    }
    let reasons = ["ProvisioningFailed", "FailedBinding", "ExternalProvisioning"];
    let message = match reader.last_warning(&claim, &reasons).await {
        Some(why) => format!("has no volume: {why}"),
        None => "has no volume".to_owned(),
    };
    let link = subject.is(State::Blocked, message);
    Some(link.advise("Check that its StorageClass exists, and that its provisioner is running."))
}

/// The first container that the node has tried to run and could not.
fn container_failure(reader: &Reader, pod: &Value) -> Option<Link> {
    let init = pod.items("/status/initContainerStatuses").iter();
    let mut containers = init.chain(pod.items("/status/containerStatuses"));
    let (container, (trouble, advice)) =
        containers.find_map(|container| Some((container, trouble(reader, pod, container)?)))?;
    let message = format!("container {} {trouble}", container.text("/name"));
    Some(subject(pod).is(State::Blocked, message).advise(advice))
}

fn trouble(reader: &Reader, pod: &Value, container: &Value) -> Option<(String, String)> {
    let waiting = container.at("/state/waiting");
    let detail = waiting.text("/message");
    let exit = match waiting.text("/reason") {
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => {
            let advice = "Check the image's name and tag, and spec.pullSecret.";
            return Some((format!("cannot get its image: {detail}"), advice.to_owned()));
        }
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
            let advice = if detail.contains("runAsNonRoot") {
                "Use an image with a numeric non-root user, or set spec.securityContext.runAsUser."
            } else {
                "Create what the message names, or correct the container's settings."
            };
            return Some((format!("cannot be started: {detail}"), advice.to_owned()));
        }
        "CrashLoopBackOff" => container.at("/lastState/terminated"),
        // Between two restarts, a crashing container shows as terminated.
        _ => Some(container.at("/state/terminated"))
            .filter(|exit| exit.number("/exitCode").is_some_and(|code| code != 0))?,
    };
    if exit.text("/reason") == "OOMKilled" {
        let advice = "Raise its memory limit, or make it use less.";
        return Some(("ran out of memory".to_owned(), advice.to_owned()));
    }
    let code = exit.number("/exitCode").map(|code| format!(" with code {code}"));
    let (namespace, pod) = (&reader.namespace, pod.text("/metadata/name"));
    let name = container.text("/name");
    Some((
        format!("keeps exiting{}", code.unwrap_or_default()),
        format!("Read `kubectl -n {namespace} logs {pod} -c {name} --previous`."),
    ))
}
