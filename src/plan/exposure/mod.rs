//! The way in from outside: an HTTPRoute, an OpenShift Route or an Ingress.

mod gateway;
mod ingress;
mod route;

use serde_json::Value;

use super::{App, Draft, Kind, Step, Tls, given, ineffective, status, workload};
use crate::{api::StatusEndpoint, json::Json};

/// What is remembered of a Route or an HTTPRoute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RouteFacts {
    host: String,
    /// We set the host, as opposed to the router having generated it.
    is_host_ours: bool,
    destination_ca: String,
    parents: Vec<gateway::Verdict>,
}

impl RouteFacts {
    pub fn read(route: &Value, owned: &Value) -> Self {
        Self {
            host: route.text("/spec/host").to_owned(),
            is_host_ours: !owned.text("/spec/host").is_empty()
                && route.annotation("openshift.io/host.generated").is_none(),
            destination_ca: route.text("/spec/tls/destinationCACertificate").to_owned(),
            parents: gateway::Verdict::read_all(route),
        }
    }
}

/// Where the app can be reached.
struct Address {
    is_secure: bool,
    host: Option<String>,
}

pub fn plan(draft: &mut Draft, tls: &Tls) -> Step {
    let app = draft.app;
    const KINDS: [Kind; 4] = [Kind::HttpRoute, Kind::BackendTlsPolicy, Kind::Route, Kind::Ingress];
    status::set_reference(&mut draft.plan.status, status::ROUTE_HOST_REFERENCE, None);
    if !app.is_exposed() || app.is_knative() {
        draft.plan.status.endpoints.clear();
        let remove = |kind| {
            if app.is_knative() { workload::remove_once_replaced(draft, kind) } else { draft.remove(kind, app.name) }
        };
        return KINDS.into_iter().try_for_each(remove);
    }

    let (kind, address) = if !app.route.parent_refs.is_empty() {
        (Kind::HttpRoute, gateway::plan(draft, tls)?)
    } else if given(&app.route.ingress_class_name).is_none() && draft.is_openshift()? {
        (Kind::Route, route::plan(draft, tls)?)
    } else {
        (Kind::Ingress, ingress::plan(draft, tls)?)
    };
    warn_of_unused_fields(draft, kind, &address, tls);
    // The former way in goes only once the new one exists.
    if draft.child(kind, app.name)?.is_some() {
        let is_needed = |other| other == kind || (kind, other) == (Kind::HttpRoute, Kind::BackendTlsPolicy);
        KINDS.into_iter().filter(|other| !is_needed(*other)).try_for_each(|other| draft.remove(other, app.name))?;
    }

    let scheme = if address.is_secure { "https" } else { "http" };
    let path = paths(app).first().and_then(|(path, _)| *path).unwrap_or_default();
    draft.plan.status.endpoints = vec![StatusEndpoint {
        name: Some("Ingress".to_owned()),
        scope: Some("External".to_owned()),
        type_: Some("Application".to_owned()),
        uri: Some(format!("{scheme}://{}{path}", address.host.as_deref().unwrap_or("*"))),
    }];
    Ok(())
}

/// Each path and its type. There is always one.
fn paths<'a>(app: App<'a>) -> Vec<(Option<&'a str>, Option<&'a str>)> {
    let default_type = given(&app.route.path_type);
    match app.route.paths.as_slice() {
        [] => vec![(given(&app.route.path), default_type)],
        paths => {
            paths.iter().map(|entry| (Some(entry.path.as_str()), given(&entry.path_type).or(default_type))).collect()
        }
    }
}

fn warn_of_unused_fields(draft: &mut Draft, kind: Kind, address: &Address, tls: &Tls) {
    let route = draft.app.route;
    let unused = [
        (kind != Kind::Route && route.termination.is_some(), "spec.route.termination"),
        (
            kind != Kind::Route && route.insecure_edge_termination_policy.is_some(),
            "spec.route.insecureEdgeTerminationPolicy",
        ),
        (kind == Kind::Route && route.path_type.is_some(), "spec.route.pathType"),
        (kind == Kind::Route && route.paths.len() > 1, "spec.route.paths, beyond the first,"),
        (kind == Kind::HttpRoute && route.certificate_secret_ref.is_some(), "spec.route.certificateSecretRef"),
        (kind != Kind::HttpRoute && tls.route_secret.is_some() && !address.is_secure, "The certificate in spec.route"),
    ];
    for (_, field) in unused.into_iter().filter(|(is_unused, _)| *is_unused) {
        draft.warn(ineffective::REASON, format!("{field} has no effect on this {kind}"));
    }
}

/// The metadata that `route` adds to whichever kind is used.
fn metadata(app: App) -> Value {
    serde_json::json!({"annotations": (!app.route.annotations.is_empty()).then_some(&app.route.annotations)})
}
