//! The Service, and the headless one beside a StatefulSet.

use k8s_openapi::{api::core::v1::ServicePort, apimachinery::pkg::util::intstr::IntOrString};
use serde_json::{Value, json};

use super::{App, Draft, Kind, Step, Tls, given, is_on, metadata, monitor, workload};
use crate::json;

pub fn plan(draft: &mut Draft, tls: &Tls) -> Step {
    let app = draft.app;
    if app.workload_kind() == Kind::StatefulSet {
        let mut headless = service(app, "ClusterIP");
        json::set(&mut headless, "/spec/clusterIP", "None".into());
        draft.attempt(|draft| draft.apply(Kind::Service, &app.headless_name(), headless).map(drop))?;
    } else if draft.child(Kind::StatefulSet, app.name)?.is_none() {
        draft.remove(Kind::Service, &app.headless_name())?;
    }
    if app.is_knative() {
        // Knative makes a Service of this name itself.
        return workload::remove_once_replaced(draft, Kind::Service);
    }

    let mut main = service(app, given(&app.service.type_).unwrap_or("ClusterIP"));
    let mut annotations = app.service.annotations.clone();
    annotations.extend(tls.service_annotation.clone());
    if !annotations.is_empty() {
        json::merge(&mut main, json!({"metadata": {"annotations": annotations}}));
    }
    if app.spec.monitoring.is_some() {
        json::merge(&mut main, json!({"metadata": {"labels": {monitor::label(app): "true"}}}));
    }
    draft.apply(Kind::Service, app.name, main).map(drop)
}

fn service(app: App, type_: &str) -> Value {
    let mut ports = ports(app);
    if !matches!(type_, "NodePort" | "LoadBalancer") {
        ports.iter_mut().for_each(|port| port.node_port = None);
    }
    let affinity = app.service.session_affinity.as_ref();
    let mut service = json!({"spec": {
        "type": type_,
        "selector": metadata::selector(&app),
        "ports": ports,
        "sessionAffinity": affinity.and_then(|affinity| given(&affinity.type_)).unwrap_or("None"),
        "sessionAffinityConfig": affinity.and_then(|affinity| affinity.config.as_ref()),
    }});
    const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";
    let is_chosen = app.component.metadata.annotations.as_ref().is_some_and(|all| all.contains_key(TOPOLOGY_MODE));
    if !app.is_legacy() && !is_on(app.service.disable_topology_routing) && !is_chosen {
        json::merge(&mut service, json!({"metadata": {"annotations": {TOPOLOGY_MODE: "Auto"}}}));
    }
    service
}

/// The main port and then the others, each with its name, target and protocol filled in.
pub fn ports(app: App) -> Vec<ServicePort> {
    let main = ServicePort {
        name: Some(app.port_name()),
        port: app.port(),
        target_port: Some(IntOrString::Int(app.container_port())),
        node_port: app.service.node_port,
        ..ServicePort::default()
    };
    let complete = |port: &ServicePort| {
        let protocol = given(&port.protocol).map_or("TCP".to_owned(), str::to_uppercase);
        let is_set =
            |target: &IntOrString| *target != IntOrString::Int(0) && *target != IntOrString::String(String::new());
        ServicePort {
            name: Some(
                given(&port.name).map_or_else(|| format!("{}-{}", port.port, protocol.to_lowercase()), str::to_owned),
            ),
            target_port: Some(port.target_port.clone().filter(is_set).unwrap_or(IntOrString::Int(port.port))),
            node_port: port.node_port.filter(|port| *port != 0),
            protocol: Some(protocol),
            ..port.clone()
        }
    };
    [&main].into_iter().chain(&app.service.ports).map(complete).collect()
}
