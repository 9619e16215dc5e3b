//! What lets new pods take over from old ones with no request lost.
//!
//! It is noted in the workload's record and left out of the template's digest. So it comes with a rollout that
//! happens anyway, whether the template is ours, an earlier release's or the Go operator's.

use k8s_openapi::{api::networking::v1::NetworkPolicyPort, apimachinery::pkg::util::intstr::IntOrString};
use semver::Version;
use serde_json::{Value, json};

use crate::{
    json::{self, Json},
    plan::{
        app::{App, given, is_on},
        draft::Draft,
        observed::Handover,
        reason::Reason,
    },
};

const DEFAULT_DRAIN_SECONDS: u64 = 5;
const DEFAULT_GRACE_SECONDS: i64 = 30;
const GRACE: &str = "/spec/terminationGracePeriodSeconds";
const FIRST_WITH_SLEEP: Version = Version::new(1, 30, 0);

/// What the spec asks for, and the server can do. The user's own probe or hook wins.
pub fn wanted(draft: &Draft) -> Handover {
    let probes = draft.app.spec.probes.as_ref();
    let has_own_probe = probes.is_some_and(|it| it.startup.is_some() || it.readiness.is_some());
    Handover {
        awaits_port: is_called(draft.app) && !has_own_probe,
        drain_seconds: if can_sleep(draft) { drain_seconds(draft.app) } else { None },
    }
}

pub fn warn_if_undrained(draft: &mut Draft) {
    let app = draft.app;
    if !can_sleep(draft) && drain_seconds(app).is_some() && (is_called(app) || app.drain().is_some()) {
        let message = "Before 1.30, Kubernetes cannot keep a stopping pod serving, so a restart may lose requests. \
                       Run `sleep 5` in spec.lifecycle.preStop and in each sidecar's, or set spec.rollout.drain to 0s";
        draft.warn(Reason::FieldUnsupported, message);
    }
}

/// Whether the user waits for this change: a drain of their choice, or pods that are not held for a port any more.
pub fn is_edited(app: App, live: Handover, wanted: Handover, is_rolling: bool) -> bool {
    let is_chosen = app.drain().is_some() || live.drain_seconds.is_some();
    (is_chosen && live.drain_seconds != wanted.drain_seconds) || (is_rolling && live.awaits_port && !wanted.awaits_port)
}

/// What the live template gains with its next rollout, in a sentence each.
pub fn awaited(live: Handover, wanted: Handover) -> impl Iterator<Item = String> {
    let gains = [
        (wanted.awaits_port && !live.awaits_port, "The check that a new pod listens"),
        (wanted.drain_seconds.is_some() && live.drain_seconds.is_none(), "The drain of a stopping pod"),
    ];
    gains.into_iter().filter(|(is_gained, _)| *is_gained).map(|(_, what)| format!("{what} waits for the next rollout"))
}

/// The part of `wanted` that a template has already.
pub fn found_in(template: &Value, wanted: Handover) -> Handover {
    let hooks = || template.items("/spec/containers").iter().map(|container| container.at("/lifecycle/preStop"));
    let is_drained = hooks().all(|hook| !hook.is_null())
        && hooks().any(|hook| hook.at("/sleep/seconds").as_u64() == wanted.drain_seconds);
    Handover {
        awaits_port: wanted.awaits_port && has_probe(template.at("/spec/containers/0")),
        drain_seconds: if is_drained { wanted.drain_seconds } else { None },
    }
}

/// Adds what the template lacks, so a second call changes nothing.
pub fn add_to(template: &mut Value, handover: Handover) {
    let Some(containers) = template.pointer_mut("/spec/containers").and_then(Value::as_array_mut) else { return };
    let Some(app) = containers.first_mut() else { return };
    if handover.awaits_port && !has_probe(app) {
        await_port(app);
    }
    // A sidecar may be the one that takes the requests.
    let hookless: Vec<_> = containers.iter_mut().filter(|it| it.at("/lifecycle/preStop").is_null()).collect();
    let (Some(seconds), false) = (handover.drain_seconds, hookless.is_empty()) else { return };
    for container in hookless {
        json::set(container, "/lifecycle/preStop/sleep/seconds", seconds.into());
    }
    let grace = template.at(GRACE).as_i64().unwrap_or(DEFAULT_GRACE_SECONDS);
    json::set(template, GRACE, grace.saturating_add_unsigned(seconds).into());
}

fn has_probe(container: &Value) -> bool {
    ["startupProbe", "readinessProbe"].iter().any(|field| container.get(field).is_some())
}

/// A connection needs no client certificate. A startup probe makes none once the app listens, but would hold back a
/// liveness probe for ever.
fn await_port(container: &mut Value) {
    let Some(port) = container.items("/ports").last().and_then(|it| it.number("/containerPort")) else { return };
    let (field, period, failures) = match container.get("livenessProbe") {
        None => ("/startupProbe", 2, i32::MAX),
        Some(_) => ("/readinessProbe", 5, 3),
    };
    let probe = json!({
        "tcpSocket": {"port": port},
        "periodSeconds": period,
        "timeoutSeconds": 1,
        "successThreshold": 1,
        "failureThreshold": failures,
    });
    json::set(container, field, probe);
}

/// The Go operator writes port 8080 and the type ClusterIP into every spec, a worker's too.
fn is_called(app: App) -> bool {
    let has_callers = app.spec.connections.as_ref().is_some_and(|it| !it.from.is_empty());
    let is_bound = is_on(app.service.bindable) || app.component.legacy.provides.is_some();
    // The main port is always TCP, so a server of datagrams has one that it does not use.
    let is_all_tcp = app.service.ports.iter().all(|it| given(&it.protocol).is_none_or(|it| it == "TCP"));
    let is_published = app.is_exposed() || (app.has_node_ports() && is_all_tcp);
    let is_main = |it: &NetworkPolicyPort| it.port == Some(IntOrString::Int(app.container_port()));
    let rules = app.spec.network_policy.iter().flat_map(|policy| &policy.ingress);
    let is_opened =
        rules.map(|rule| rule.ports.as_deref().unwrap_or_default()).any(|it| it.is_empty() || it.iter().any(is_main));
    let has_own_port = [app.port(), app.container_port()] != [App::DEFAULT_PORT; 2];
    // Knative has a check and a drain of its own.
    app.has_service() && (has_callers || is_bound || is_published || is_opened || has_own_port)
}

fn drain_seconds(app: App) -> Option<u64> {
    let seconds = app.drain().map_or(DEFAULT_DRAIN_SECONDS, |it| it.as_secs());
    (seconds > 0 && !app.has_own_hooks() && app.has_service()).then_some(seconds)
}

fn can_sleep(draft: &Draft) -> bool {
    draft.world.kubernetes().is_none_or(|release| release >= FIRST_WITH_SLEEP)
}
