//! Checks of the Service and of how the app is exposed.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::report::Report;
use super::syntax;
use crate::api::{Route, Service, Spec};
use crate::api::{given, network::PATH_TYPES};

pub(super) fn check(spec: &Spec, report: &mut Report) {
    if let Some(service) = &spec.service {
        check_service(service, report);
        check_extra_ports(service, report);
    }
    if let Some(route) = &spec.route
        && spec.expose == Some(true)
    {
        check_route(route, report);
    }
}

fn check_service(service: &Service, report: &mut Report) {
    report.choice("spec.service.type", &service.type_, &["ClusterIP", "NodePort", "LoadBalancer"]);
    report.annotations("spec.service", &service.annotations);
    report.text("spec.service.certificateSecretRef", &service.certificate_secret_ref, syntax::reference);
    report.text("spec.service.portName", &service.port_name, syntax::container_port_name);
    for (field, port) in [("spec.service.port", service.port), ("spec.service.targetPort", service.target_port)] {
        if let Some(port) = port {
            report.check(field, syntax::port_number(port));
        }
    }
    if let Some(affinity) = &service.session_affinity {
        report.choice("spec.service.sessionAffinity.type", &affinity.type_, &["None", "ClientIP"]);
    }
}

fn check_extra_ports(service: &Service, report: &mut Report) {
    let name_of = |name: &Option<String>, port: i32, protocol: &str| match given(name) {
        Some(name) => name.to_owned(),
        None => format!("{port}-{}", protocol.to_ascii_lowercase()),
    };
    let main_port = service.port.unwrap_or(Service::DEFAULT_PORT);
    let mut ports = BTreeSet::from([(main_port, "TCP")]);
    let mut names = BTreeSet::from([name_of(&service.port_name, main_port, "TCP")]);

    for (index, extra) in service.ports.iter().enumerate() {
        let mut check = |field, verdict| report.check(format_args!("spec.service.ports[{index}].{field}"), verdict);
        let port = extra.port;
        let protocol = given(&extra.protocol).unwrap_or("TCP");
        let name = name_of(&extra.name, port, protocol);

        check("port", syntax::port_number(port));
        if !ports.insert((port, protocol)) {
            check("port", Err(format!("the Service already has the port {port}/{protocol}")));
        } else if !names.insert(name.clone()) {
            check("name", Err(format!("the Service already has a port named {name:?}")));
        }
        if let Some(name) = given(&extra.name) {
            check("name", syntax::dns_label(name));
        }
        // In both of these, 0 means unset.
        if let Some(IntOrString::Int(target)) = extra.target_port
            && target != 0
        {
            check("targetPort", syntax::port_number(target));
        }
        if let Some(node_port) = extra.node_port.filter(|&port| port != 0)
            && given(&service.type_) == Some("NodePort")
        {
            check("nodePort", syntax::port_number(node_port));
        }
    }
}

/// What `host`, `path` and `termination` may hold depends on the kind of cluster, so they are left
/// to the server, and to `entrance` where there is none.
fn check_route(route: &Route, report: &mut Report) {
    report.annotations("spec.route", &route.annotations);
    if route.listener.is_some() {
        check_listener(route, report);
    }
    // An HTTPRoute ignores it.
    if route.parent_refs.is_empty() || route.listener.is_some() {
        report.text("spec.route.certificateSecretRef", &route.certificate_secret_ref, syntax::reference);
    }
    report.text("spec.route.ingressClassName", &route.ingress_class_name, syntax::object_name);
    for (index, entry) in route.paths.iter().enumerate() {
        let at = format_args!("spec.route.paths[{index}]");
        report.check(format_args!("{at}.path"), syntax::absolute_path(&entry.path));
        report.choice(format_args!("{at}.pathType"), &entry.path_type, PATH_TYPES);
    }
    for (index, parent) in route.parent_refs.iter().enumerate() {
        let at = format_args!("spec.route.parentRefs[{index}]");
        report.check(format_args!("{at}.name"), syntax::object_name(&parent.name));
        report.text(format_args!("{at}.namespace"), &parent.namespace, syntax::dns_label);
        report.text(format_args!("{at}.sectionName"), &parent.section_name, syntax::object_name);
    }
}

fn check_listener(route: &Route, report: &mut Report) {
    const FIELD: &str = "spec.route.listener";
    match &route.parent_refs[..] {
        [only] if given(&only.kind).is_none_or(|kind| kind == "Gateway") => {}
        _ => report.refuse(FIELD, "needs exactly one Gateway in spec.route.parentRefs"),
    }
    if route.certificate.is_none() && given(&route.certificate_secret_ref).is_none() {
        report.refuse(FIELD, "needs spec.route.certificate or spec.route.certificateSecretRef");
    }
}
