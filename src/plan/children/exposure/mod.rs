//! The way in from outside: an HTTPRoute, an OpenShift Route or an Ingress.

mod entrance;
mod gateway;
mod ingress;
mod listener;
mod listener_set;
mod route;

use entrance::{Entrance, paths};

use super::verification::Verification;
use crate::{
    api::StatusEndpoint,
    plan::{
        app::given,
        certificate::Tls,
        draft::{Draft, removal::When},
        kind::Kind,
        reason::Reason,
        status,
        world::Step,
    },
};

const KINDS: [Kind; 5] = [Kind::HttpRoute, Kind::BackendTlsPolicy, Kind::ListenerSet, Kind::Route, Kind::Ingress];

/// Returns whether the way in has been refused.
pub fn plan(draft: &mut Draft, tls: &Tls, verification: Option<&Verification>) -> Step<bool> {
    let app = draft.app;
    status::set_reference(draft.plan.status_mut(), status::ROUTE_HOST_REFERENCE, None);
    if !app.is_exposed() || app.is_knative() {
        draft.plan.status_mut().endpoints = Vec::new();
        let when = if app.is_exposed() { When::RevisionReady } else { When::Now };
        route::remove_further(draft, &[], when)?;
        return KINDS.into_iter().try_for_each(|kind| draft.remove(kind, app.name, when)).map(|()| false);
    }

    let has_gateway = !app.route.parent_refs.is_empty();
    let (kind, entrance) = if !has_gateway && given(&app.route.ingress_class_name).is_none() && draft.is_openshift()? {
        (Kind::Route, route::plan(draft, tls)?)
    } else if app.route.certificate.is_some() && tls.route_secret.is_none() {
        // The certificate has no name. Unlike a Route, these would then be open on every host and in plain HTTP.
        return Ok(false);
    } else if has_gateway {
        (Kind::HttpRoute, gateway::plan(draft, tls, verification)?)
    } else {
        (Kind::Ingress, ingress::plan(draft, tls)?)
    };
    warn_of_unused_fields(draft, kind, &entrance, tls);
    if entrance.may_take_calls {
        let needs_policy = kind == Kind::HttpRoute && tls.mount.secret_name().is_some();
        let successors = [kind].into_iter().chain(needs_policy.then_some(Kind::BackendTlsPolicy));
        let successors: Vec<_> = successors.map(|kind| draft.key(kind, app.name)).collect();
        let is_in_use = |other: &Kind| match other {
            Kind::BackendTlsPolicy => kind == Kind::HttpRoute,
            Kind::ListenerSet => app.route.listener.is_some(),
            _ => *other == kind,
        };
        for former in KINDS.into_iter().filter(|other| !is_in_use(other)) {
            draft.remove(former, app.name, When::InPlace(&successors))?;
        }
        if kind != Kind::Route {
            route::remove_further(draft, &[], When::InPlace(&successors))?;
        }
    }

    let scheme = if entrance.is_secure { "https" } else { "http" };
    let path = paths(app).first().and_then(|(path, _)| *path).unwrap_or_default();
    draft.plan.status_mut().endpoints = vec![StatusEndpoint {
        name: Some("Ingress".to_owned()),
        scope: Some("External".to_owned()),
        type_: Some("Application".to_owned()),
        uri: Some(format!("{scheme}://{}{path}", entrance.host.as_deref().unwrap_or("*"))),
    }];
    Ok(entrance.is_refused)
}

fn warn_of_unused_fields(draft: &mut Draft, kind: Kind, entrance: &Entrance, tls: &Tls) {
    let route = draft.app.route;
    let unused = [
        (kind != Kind::Route && route.termination.is_some(), "spec.route.termination"),
        (
            kind != Kind::Route && route.insecure_edge_termination_policy.is_some(),
            "spec.route.insecureEdgeTerminationPolicy",
        ),
        (kind == Kind::Route && route.path_type.is_some(), "spec.route.pathType"),
        (
            kind == Kind::HttpRoute && route.listener.is_none() && route.certificate_secret_ref.is_some(),
            "spec.route.certificateSecretRef",
        ),
        (kind != Kind::HttpRoute && tls.route_secret.is_some() && !entrance.is_secure, "The certificate in spec.route"),
    ];
    for (_, field) in unused.into_iter().filter(|(is_unused, _)| *is_unused) {
        draft.warn(Reason::FieldIgnored, format!("{field} has no effect on this {kind}"));
    }
}
