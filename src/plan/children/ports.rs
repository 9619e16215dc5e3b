//! The ports that the Services publish and the NetworkPolicy opens. When the main one changes, the old way stays open
//! until nothing uses it.
//!
//! A Service reaches pods on different ports only by a name that they all have. So new pods take the name of the old
//! pods' port, and the Service goes by that name until the old pods have gone.

use std::{collections::BTreeSet, rc::Rc, time::Duration};

use k8s_openapi::{
    api::core::v1::ServicePort,
    apimachinery::pkg::{apis::meta::v1::Time, util::intstr::IntOrString},
};

use crate::{
    plan::{
        app::{App, given},
        draft::{Draft, ports::Ports},
        kind::Kind,
        observed::{Address, Awaited, Dependency, FormerPorts, Live, Port, Service, Workload},
        trust::{self, peers},
        world::{PodQuery, Step, unless_unavailable},
    },
    time::{later, whole_seconds},
};

/// For ingress controllers, gateways and other clients, which cannot say that they have the new port.
const FORMER_PORT_DELAY: Duration = Duration::from_mins(2);

pub fn plan(draft: &mut Draft, trust: &trust::Facts) -> Step<Ports> {
    let (app, live) = (draft.app, live_service(draft)?);
    let live = live.as_deref().and_then(Live::service);
    let before = live.and_then(|live| live.former.as_deref()).cloned().unwrap_or_default();
    // Without an edit, a Service that lacks the port has drifted, and is only put back.
    let edited = live.filter(|_| app.has_pending_edit());
    let mut former = before.clone();
    if app.has_service() {
        keep_pods_reachable(draft, &mut former)?;
        keep_published(draft, trust, edited, &mut former)?;
    }
    let own_name = app.name_for_port(app.container_port());
    let uncorrected = uncorrected(draft, live)?;
    Ok(Ports {
        all: all(app, &former, &uncorrected, live),
        published: published(app, edited),
        borrowed_name: former.target.clone().or(before.target).filter(|name| *name != own_name && app.has_service()),
        awaits_service: live.is_some() && !former.listening.is_subset(&before.listening),
        former,
        uncorrected,
    })
}

/// The Go operator ignores an extra port's protocols, and a target that is a name.
fn as_the_go_operator_serves(port: &ServicePort) -> ServicePort {
    let target_port = port.target_port.clone().filter(|target| matches!(target, IntOrString::Int(_)));
    complete(&ServicePort { protocol: None, app_protocol: None, target_port, ..port.clone() })
}

/// The numbers of the extra ports that stay so until the next edit.
pub fn uncorrected(draft: &mut Draft, live: Option<&Service>) -> Step<BTreeSet<i32>> {
    let (app, mut numbers) = (draft.app, BTreeSet::new());
    for port in &app.service.ports {
        let served = as_the_go_operator_serves(port);
        let is_served = |it: &Port| it.is_plain_tcp && it.number == served.port && it.target_port == served.target_port;
        // The Go operator cannot serve one number twice.
        if served != complete(port)
            && live.is_some_and(|live| live.ports.iter().any(is_served))
            && asked(app).filter(|it| it.port == port.port).count() == 1
        {
            let effect = format!("serves port {} with the protocols and the target in spec.service.ports", port.port);
            if !draft.corrects(Kind::Service, app.name, &effect)? {
                numbers.insert(port.port);
            }
        }
    }
    Ok(numbers)
}

pub fn live_service(draft: &Draft) -> Step<Option<Rc<Live>>> {
    Ok(unless_unavailable(draft.child(Kind::Service, draft.app.name))?.flatten())
}

fn keep_pods_reachable(draft: &mut Draft, former: &mut FormerPorts) -> Step {
    let (app, running) = (draft.app, draft.running()?);
    let wanted = app.container_port();
    if app.has_pending_edit() || running.former().next().is_some() {
        for workload in
            running.all().filter(|it| it.kind != Kind::KnativeService && !it.template.ports.contains(&wanted))
        {
            former.listening.extend(workload.template.ports.last());
            if former.target.is_none() {
                former.target = name_in_use(draft, workload)?;
            }
        }
    }
    for port in former.listening.clone() {
        if port == wanted || unless_unavailable(draft.is_in_use(Dependency::Port(port)))? == Some(false) {
            former.listening.remove(&port);
        } else {
            draft.plan.remarks.push(format!("Port {port} of the pods stays open until no pod listens on it"));
        }
    }
    former.target.take_if(|_| former.listening.is_empty());
    Ok(())
}

/// The pods that take the calls may be from an earlier template, whose port had another name.
fn name_in_use(draft: &Draft, workload: &Workload) -> Step<Option<String>> {
    let has_old_pods = workload.progress.may_have_pods() && !workload.progress.has_only_current_pods();
    let pods = if has_old_pods { unless_unavailable(draft.world.pods(PodQuery::ThisComponent))? } else { None };
    let serving = pods
        .iter()
        .flat_map(|pods| pods.iter())
        .find(|pod| pod.workload == Some(workload.kind) && pod.is_ready && pod.is_active());
    Ok(serving.map_or(&workload.template, |pod| &pod.setup).port_name.as_deref().map(str::to_owned))
}

fn keep_published(draft: &mut Draft, trust: &trust::Facts, edited: Option<&Service>, former: &mut FormerPorts) -> Step {
    let is_former = |port: &Port| former.published.iter().any(|it| it.number == port.number);
    let may_be_called = !trust.callers.is_empty() || draft.running()?.all().any(|it| it.progress.may_have_pods());
    let asked: Vec<_> = asked(draft.app).collect();
    let is_asked = |port: &Port| asked.iter().any(|it| it.port == port.number && it.protocol.as_deref() == Some("TCP"));
    if let Some(main) = edited.and_then(|live| live.ports.iter().find(|port| !is_former(port)))
        && may_be_called
        && !is_asked(main)
    {
        former.published.push(main.clone());
        former.unused_since = None;
    }
    former.published.retain(|port| !is_asked(port));
    if former.published.is_empty() {
        former.unused_since = None;
        return Ok(());
    }

    let (callers, grace_period) = callers_on(draft, trust, &former.published)?;
    let since = former.unused_since.take().map_or(whole_seconds(draft.now), |since| since.0);
    let end = later(since, grace_period + FORMER_PORT_DELAY);
    let until = if !callers.is_empty() {
        format!("every pod of {callers} has the new address")
    } else if draft.has_reached(end) {
        former.published.clear();
        return Ok(());
    } else {
        former.unused_since = Some(Time(since));
        end.to_string()
    };
    let remark = |port: &Port| format!("Port {} of the Service stays until {until}", port.number);
    draft.plan.remarks.extend(former.published.iter().map(remark));
    Ok(())
}

/// The callers that may have one of these ports, and the longest that any caller's pod goes on calling while it stops.
fn callers_on(draft: &Draft, trust: &trust::Facts, ports: &[Port]) -> Step<(Awaited, Duration)> {
    let (mut awaited, mut grace_period) = (Awaited::default(), 0);
    trust.unlisted_callers.iter().for_each(|it| awaited.add(&it.key));
    for caller in trust.callers.iter().filter(|it| it.exchanges_calls) {
        for workload in peers::follow_workloads(draft.world, &caller.key)?.iter().filter_map(|live| live.workload()) {
            let port = workload.address_of(&trust.own).and_then(Address::port_in);
            if ports.iter().any(|it| Some(it.number) == port) || !workload.progress.has_only_current_pods() {
                awaited.add(&caller.key);
            }
            grace_period = grace_period.max(workload.template.grace_period);
        }
    }
    Ok((awaited, Duration::from_secs(grace_period.into())))
}

fn published(app: App, edited: Option<&Service>) -> Port {
    let asked = Port { name: app.port_name(), number: app.port(), ..Port::default() };
    let Some((ports, main)) = edited.and_then(|live| Some((&live.ports, live.ports.first()?))) else { return asked };
    Port {
        name: ports.iter().find(|port| port.name == asked.name).unwrap_or(main).name.clone(),
        number: ports.iter().find(|port| port.number == asked.number).unwrap_or(main).number,
        ..Port::default()
    }
}

/// The spec's main port and then its others, each with its name, target and protocol filled in.
pub fn asked(app: App) -> impl Iterator<Item = ServicePort> {
    let main = ServicePort {
        name: Some(app.port_name()),
        port: app.port(),
        target_port: Some(IntOrString::Int(app.container_port())),
        node_port: app.service.node_port,
        ..ServicePort::default()
    };
    [complete(&main)].into_iter().chain(app.service.ports.iter().map(complete))
}

/// The same, with what leads to earlier pods and what earlier callers use.
fn all(app: App, former: &FormerPorts, uncorrected: &BTreeSet<i32>, live: Option<&Service>) -> Vec<ServicePort> {
    let mut ports = Vec::from_iter(asked(app));
    let [main, others @ ..] = &mut ports[..] else { return ports };
    for (port, asked) in others.iter_mut().zip(&app.service.ports) {
        if uncorrected.contains(&asked.port) {
            *port = as_the_go_operator_serves(asked);
        }
    }
    if let Some(name) = &former.target {
        main.target_port = Some(IntOrString::String(name.clone()));
    }
    // Callers from outside know the node port, so that stays with the main port.
    let had_former = live.and_then(|live| live.former.as_ref()).is_some_and(|it| !it.published.is_empty());
    if main.node_port.is_none() && (had_former || !former.published.is_empty()) {
        let is_free = |number: &i32| others.iter().all(|it| it.node_port != Some(*number));
        main.node_port = live.and_then(|live| live.ports.first()?.node_port).filter(is_free);
    }
    // A port that is renamed has no endpoints for a moment, so the one in use keeps its name.
    if former.published.iter().any(|port| Some(&port.name) == main.name.as_ref()) {
        main.name = Some(format!("next-{}", main.port));
    }
    let kept = former.published.iter().map(|Port { name, number, .. }| {
        let is_taken = others.iter().any(|it| it.name.as_ref() == Some(name));
        let name = if is_taken { format!("former-{number}") } else { name.clone() };
        ServicePort { name: Some(name), port: *number, node_port: Some(0), ..main.clone() }
    });
    let kept: Vec<_> = kept.collect();
    [ports, kept].concat()
}

/// The names of the Service's main port and of its earlier ones. A way in may lead to any of them.
pub fn main_names(draft: &Draft) -> Vec<String> {
    let asked = 1..=draft.app.service.ports.len();
    let main = draft.ports.all.iter().enumerate().filter(|(index, _)| !asked.contains(index));
    main.filter_map(|(_, port)| port.name.clone()).collect()
}

/// Whether the spec relies on the name of the app's port, so that pods may not keep a borrowed one.
pub fn is_name_asked_for(app: App) -> bool {
    let name = Some(IntOrString::String(app.name_for_port(app.container_port())));
    let mut endpoints = app.spec.monitoring.iter().flat_map(|monitoring| &monitoring.endpoints);
    given(&app.service.port_name).is_some()
        || app.service.ports.iter().any(|port| port.target_port == name)
        || endpoints.any(|endpoint| endpoint.target_port == name)
}

fn complete(port: &ServicePort) -> ServicePort {
    let protocol = given(&port.protocol).map_or("TCP".to_owned(), str::to_uppercase);
    let default_name = || format!("{}-{}", port.port, protocol.to_lowercase());
    let is_set = |target: &IntOrString| *target != IntOrString::Int(0) && *target != IntOrString::String(String::new());
    ServicePort {
        name: Some(given(&port.name).map_or_else(default_name, str::to_owned)),
        target_port: Some(port.target_port.clone().filter(is_set).unwrap_or(IntOrString::Int(port.port))),
        node_port: port.node_port.filter(|port| *port != 0),
        protocol: Some(protocol),
        ..port.clone()
    }
}
