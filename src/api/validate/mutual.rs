//! Refuses a `trust.mutual` that would not be true, or that would fail the app's own probes.

use k8s_openapi::{api::core::v1::Probe, apimachinery::pkg::util::intstr::IntOrString};

use super::report::Report;
use crate::api::{Component, Runtime, Service, Spec, given};

const FIELD: &str = "spec.trust.mutual";

pub(super) fn check(component: &Component, report: &mut Report) {
    let spec = &component.spec;
    if !component.is_mutual() {
        return;
    }
    let able: Vec<_> = Runtime::all().filter(|it| it.can_demand_certificates()).map(|it| it.name).collect();
    let Some(runtime) = component.runtime().filter(|it| it.can_demand_certificates()) else {
        let message = format!(
            "needs a spec.trust.runtime that can enforce it: {}. With any other, remove it, and have the app's \
             server demand a certificate under $TRUST_DIR/callers.crt",
            able.join(", ")
        );
        return report.refuse(FIELD, message);
    };
    let has_own_secret = spec.service.as_ref().is_some_and(|it| given(&it.certificate_secret_ref).is_some());
    if spec.create_knative_service == Some(true) {
        return report.refuse(FIELD, "needs TLS, which a pod on Knative does not serve; remove one of the two");
    }
    if spec.manage_tls == Some(false) && !has_own_secret {
        return report.refuse(FIELD, "needs TLS; remove `manageTLS: false`, or set spec.service.certificateSecretRef");
    }
    let Some(probes) = &spec.probes else { return };
    for (name, probe) in
        [("startup", &probes.startup), ("readiness", &probes.readiness), ("liveness", &probes.liveness)]
    {
        if let Some(message) = probe.as_ref().and_then(|probe| obstacle(spec, runtime, probe)) {
            report.refuse(format_args!("spec.probes.{name}"), message);
        }
    }
}

/// Why the kubelet, which has no certificate, would get no answer.
fn obstacle(spec: &Spec, runtime: &Runtime, probe: &Probe) -> Option<String> {
    let main = spec.service.as_ref().map_or(Service::DEFAULT_PORT, Service::container_port);
    let get = probe.http_get.clone().unwrap_or_default();
    // One that names no action gets an HTTPS request to the main port.
    let port = match (probe, &get.port) {
        (Probe { exec: Some(_), .. } | Probe { http_get: None, tcp_socket: Some(_), grpc: None, .. }, _) => {
            return None;
        }
        (Probe { grpc: Some(grpc), .. }, _) => grpc.port,
        (_, IntOrString::Int(0) | IntOrString::String(_)) => main,
        (_, IntOrString::Int(port)) => *port,
    };
    let mut sidecars_ports = spec.sidecar_containers.iter().flat_map(|it| &it.ports).flatten();
    let is_https = probe.grpc.is_none() && given(&get.scheme).is_none_or(|scheme| scheme == "HTTPS");
    let instead = format!("write `tcpSocket: {{port: {main}}}`, use exec, or probe a management port");
    match runtime.management_tls {
        _ if port == main => Some(format!(
            "port {port} demands a certificate under {FIELD}, and the kubelet's requests have none; {instead}"
        )),
        _ if sidecars_ports.any(|it| it.container_port == port) => None,
        _ if runtime.plain_port == Some(port) => Some(format!("{FIELD} closes the plain port {port}; {instead}")),
        Some(variable) if is_https && !spec.env.iter().any(|it| it.name == variable) => Some(format!(
            "under {FIELD} the management port demands a certificate too; set {variable} to \"false\" in spec.env, \
             and give the probe `scheme: HTTP`"
        )),
        _ => None,
    }
}
