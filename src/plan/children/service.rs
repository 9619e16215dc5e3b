//! The Service, and the headless one beside a StatefulSet.

use k8s_openapi::api::core::v1::{Service, ServiceSpec};

use super::{ingress_controller, monitor, network_policy};
use crate::json;
use crate::plan::{
    app::{given, is_on},
    certificate::Tls,
    draft::{
        Draft,
        metadata::{pod_labels, strings},
        removal::When,
    },
    kind::Kind,
    observed::{Dependency, FormerPorts},
    outcome::Prerequisite,
    world::Step,
};

const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";

pub fn main(draft: &mut Draft, tls: &Tls) -> Step {
    let app = draft.app;
    if app.is_knative() {
        // Knative makes a Service of this name itself.
        return draft.remove(Kind::Service, app.name, When::RevisionReady);
    }
    if app.is_scheduled() {
        return draft.remove(Kind::Service, app.name, When::WorkloadReplaced);
    }
    let mut main = service(draft, given(&app.service.type_).unwrap_or("ClusterIP"));
    let annotations = app.service.annotations.clone().into_iter().chain(tls.service_annotation.clone());
    let annotations = annotations.chain(ingress_controller::annotations(draft, tls, Kind::Service)?);
    let former = &draft.ports.former;
    let note = (!former.is_empty()).then(|| (FormerPorts::ANNOTATION.to_owned(), json::encode(&json::tree(former))));
    main.metadata.annotations.get_or_insert_default().extend(annotations.chain(note));
    main.metadata.labels = app.spec.monitoring.as_ref().map(|_| strings([(&*monitor::label(app), "true")]));
    // The new pods wait for this write, and must not be shut out.
    let needs_policy = draft.ports.awaits_service && network_policy::is_wanted(app);
    let policy = needs_policy.then(|| Prerequisite::InPlace(draft.key(Kind::NetworkPolicy, app.name)));
    draft.write(app.name, main)?.after.extend(policy);
    Ok(())
}

pub fn headless(draft: &mut Draft) -> Step {
    let name = draft.app.headless_name();
    if draft.app.workload_kind() != Kind::StatefulSet {
        return draft.remove(Kind::Service, &name, When::Unused(Dependency::HeadlessService));
    }
    let mut headless = service(draft, "ClusterIP");
    headless.spec.get_or_insert_default().cluster_ip = Some("None".to_owned());
    draft.write(&name, headless).map(drop)
}

fn service(draft: &Draft, type_: &str) -> Service {
    let (app, mut ports) = (draft.app, draft.ports.all.clone());
    if !matches!(type_, "NodePort" | "LoadBalancer") {
        ports.iter_mut().for_each(|port| port.node_port = None);
    }
    let affinity = app.service.session_affinity.clone().unwrap_or_default();
    let spec = ServiceSpec {
        type_: Some(type_.to_owned()),
        selector: Some(pod_labels(app)),
        ports: Some(ports),
        session_affinity: Some(given(&affinity.type_).unwrap_or("None").to_owned()),
        session_affinity_config: affinity.config,
        ..ServiceSpec::default()
    };
    let mut service = Service { spec: Some(spec), ..Service::default() };
    let is_chosen = app.component.metadata.annotations.as_ref().is_some_and(|all| all.contains_key(TOPOLOGY_MODE));
    if !app.is_legacy() && !is_on(app.service.disable_topology_routing) && !is_chosen {
        service.metadata.annotations = Some(strings([(TOPOLOGY_MODE, "Auto")]));
    }
    service
}
