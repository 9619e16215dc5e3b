//! OpenShift's Route, which holds its certificates and key inline.

use serde_json::{Value, json};

use super::{Address, RouteFacts, metadata, paths};
use crate::{
    certs::{secret_value, split_chain},
    json::{self, Json, non_empty},
    plan::{
        Draft, Kind, Step, Tls, given, status,
        tls::{Bundle, TRUST_BUNDLE},
        workload,
    },
};

pub(super) fn plan(draft: &mut Draft, tls: &Tls) -> Step<Address> {
    let app = draft.app;
    let live = draft.child(Kind::Route, app.name)?;
    let live = live.as_ref().and_then(|live| live.route());
    let host = app.spec.route.as_ref().and_then(|_| app.public_host(draft.settings));
    let termination = given(&app.route.termination).or(app.assumes_https().then_some("reencrypt"));
    let address = Address {
        is_secure: termination.is_some(),
        host: host.clone().or(live.and_then(|live| non_empty(live.host.clone()))),
    };
    status::set_reference(&mut draft.plan.status, status::ROUTE_HOST_REFERENCE, host.clone());
    // OpenShift keeps a host that is taken away, and generates one only for a new Route.
    if host.is_none() && live.is_some_and(|live| live.is_host_ours) {
        return draft.remove(Kind::Route, app.name).map(|()| address);
    }

    let mut security = json!({"termination": termination, "insecureEdgeTerminationPolicy": given(&app.route.insecure_edge_termination_policy)});
    if let Some(termination @ ("edge" | "reencrypt")) = termination {
        let secret = match &tls.route_secret {
            Some(name) => draft.read_secret(name)?,
            None => Default::default(),
        };
        let material = public_certificate(&secret);
        // Until the operator's own certificate is issued, the router's default one serves.
        let is_awaited = app.route.certificate.is_some() && app.route.certificate_secret_ref.is_none();
        if let Some(name) =
            tls.route_secret.as_ref().filter(|_| material.is_none() && text(&secret, "destCA.crt").is_none())
        {
            if !is_awaited {
                let message = format!(
                    "Secret {name}, named by spec.route.certificateSecretRef, is missing or holds no certificate"
                );
                draft.wait_for(Kind::Secret, name, status::SECRET_NOT_USABLE, message);
            }
            if !is_awaited || live.is_some() {
                return Ok(address);
            }
        }
        json::merge(&mut security, material.unwrap_or(json!({})));
        if termination == "reencrypt" {
            let ca = match text(&secret, "destCA.crt") {
                Some(chosen) => Some(chosen),
                None => destination_ca(draft, tls, live)?,
            };
            json::set(&mut security, "/destinationCACertificate", ca.into());
        }
    }

    let is_sensitive = !security.text("/key").is_empty();
    let spec = json!({
        "host": host,
        "path": paths(app).first().and_then(|(path, _)| *path),
        "to": {"kind": "Service", "name": app.name, "weight": 100},
        "port": {"targetPort": app.port_name()},
        "tls": termination.map(|_| security),
    });
    draft.apply(Kind::Route, app.name, json!({"metadata": metadata(app), "spec": spec}))?.is_sensitive = is_sensitive;
    Ok(address)
}

fn text(secret: &Value, key: &str) -> Option<String> {
    non_empty(String::from_utf8(secret_value(secret, key)?).ok()?)
}

fn public_certificate(secret: &Value) -> Option<Value> {
    let chain = text(secret, "tls.crt")?;
    let (leaf, intermediates) = split_chain(&chain)?;
    let authorities: Vec<_> = text(secret, "ca.crt").into_iter().chain(non_empty(intermediates.to_owned())).collect();
    Some(
        json!({"certificate": leaf, "key": text(secret, "tls.key")?, "caCertificate": non_empty(authorities.join("\n"))}),
    )
}

/// What the router must trust to reach every pod, old and new.
fn destination_ca(draft: &Draft, tls: &Tls, live: Option<&RouteFacts>) -> Step<Option<String>> {
    let trusted = live.and_then(|live| non_empty(live.destination_ca.clone()));
    let current = match &tls.secret_name {
        None => return Ok(None),
        Some(_) if tls.uses_trust_bundle => {
            draft.lookup(Kind::ConfigMap, TRUST_BUNDLE)?.as_deref().and_then(Bundle::of).map(Bundle::pem)
        }
        Some(name) => text(&*draft.read_secret(name)?, "ca.crt"),
    };
    let running = workload::running(draft)?;
    let is_settled = |workload: &workload::WorkloadFacts| match tls.leaf() {
        Some(leaf) => tls.is_final && workload.has_settled_on(leaf),
        None => tls.is_final,
    };
    let is_settled = running.as_ref().and_then(|live| live.workload()).is_none_or(is_settled);
    Ok(match (trusted, current) {
        (Some(trusted), Some(current)) if !is_settled && !current.contains(&trusted) => {
            Some(if trusted.contains(&current) { trusted } else { format!("{}\n{current}", trusted.trim_end()) })
        }
        (trusted, None) if !is_settled => trusted,
        (_, current) => current,
    })
}
