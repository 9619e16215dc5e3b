//! The Gateway API's HTTPRoute, and the BackendTLSPolicy that makes a gateway speak TLS to the app.

use serde_json::{Value, json};

use super::{Address, metadata, paths};
use crate::{
    json::{self, Json, non_empty},
    plan::{Draft, Kind, Severity, Step, Tls, tls::TRUST_BUNDLE},
};

const NOT_ACCEPTED: &str = "RouteNotAccepted";

/// What one parent says about the current generation of an HTTPRoute.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Verdict {
    parent: Parent,
    refusal: Option<String>,
}

/// A parent reference with its defaults filled in, since a controller may repeat it either way.
#[derive(Clone, Debug, PartialEq)]
struct Parent {
    kind: String,
    namespace: String,
    name: String,
    section: String,
    port: Option<i64>,
}

impl Parent {
    fn read(reference: &Value, route_namespace: &str) -> Self {
        let text_or = |pointer, default| non_empty(reference.text(pointer)).unwrap_or(default);
        Self {
            kind: text_or("/kind", "Gateway").to_owned(),
            namespace: text_or("/namespace", route_namespace).to_owned(),
            name: reference.text("/name").to_owned(),
            section: reference.text("/sectionName").to_owned(),
            port: reference.number("/port"),
        }
    }
}

impl Verdict {
    pub fn read_all(route: &Value) -> Vec<Self> {
        let generation = route.number("/metadata/generation");
        let verdict = |parent: &Value| {
            let is_current =
                |it: &&Value| it.number("/observedGeneration").is_none_or(|observed| Some(observed) >= generation);
            let find =
                |type_| parent.items("/conditions").iter().filter(is_current).find(|it| it.text("/type") == type_);
            let accepted = find("Accepted").filter(|it| it.text("/status") != "Unknown")?;
            let refusal =
                [Some(accepted), find("ResolvedRefs")].into_iter().flatten().find(|it| it.text("/status") == "False");
            Some(Self {
                parent: Parent::read(parent.at("/parentRef"), route.text("/metadata/namespace")),
                refusal: refusal.map(|it| format!("{}: {}", it.text("/reason"), it.text("/message"))),
            })
        };
        route.items("/status/parents").iter().filter_map(verdict).collect()
    }
}

pub(super) fn plan(draft: &mut Draft, tls: &Tls) -> Step<Address> {
    let app = draft.app;
    draft.attempt(|draft| backend_policy(draft, tls))?;
    let host = app.public_host(draft.settings);
    let matches: Value = paths(app)
        .into_iter()
        .map(|(path, type_)| json!({"path": {"type": if type_ == Some("Exact") { "Exact" } else { "PathPrefix" }, "value": path.unwrap_or("/")}}))
        .collect();
    let spec = json!({
        "parentRefs": app.route.parent_refs,
        "hostnames": non_empty(host.as_slice()),
        "rules": [{"matches": matches, "backendRefs": [{"name": app.name, "port": app.port()}]}],
    });
    draft.apply(Kind::HttpRoute, app.name, json!({"metadata": metadata(app), "spec": spec}))?;

    let live = draft.child(Kind::HttpRoute, app.name)?;
    let verdicts = live.as_ref().and_then(|live| live.route()).map_or(&[][..], |route| &route.parents);
    for reference in &app.route.parent_refs {
        let parent = Parent::read(&json!(reference), app.namespace);
        let name = format!("{} {}/{}", parent.kind, parent.namespace, parent.name);
        match verdicts.iter().find(|verdict| verdict.parent == parent) {
            Some(Verdict { refusal: None, .. }) => {}
            Some(Verdict { refusal: Some(why), .. }) => {
                draft.block(Severity::Waiting, NOT_ACCEPTED, format!("{name} refuses HTTPRoute {}: {why}", app.name));
            }
            None => draft.block(
                Severity::Routine,
                NOT_ACCEPTED,
                format!("Waiting for {name} to accept HTTPRoute {}", app.name),
            ),
        }
    }
    // The listener is the Gateway's, so a certificate for the host is the only sign of HTTPS.
    Ok(Address { is_secure: tls.route_secret.is_some(), host })
}

fn backend_policy(draft: &mut Draft, tls: &Tls) -> Step {
    let app = draft.app;
    let Some(secret) = &tls.secret_name else {
        return draft.remove(Kind::BackendTlsPolicy, app.name);
    };
    // What to trust follows from the certificate, so the policy stays as it is while that is in doubt.
    if !tls.is_final && draft.child(Kind::BackendTlsPolicy, app.name)?.is_some() {
        return Ok(());
    }
    let host = app.service_host();
    let other_name = tls.leaf().filter(|leaf| !leaf.covers(&host)).and_then(|leaf| leaf.first_name());
    let mut validation = json!({"hostname": other_name.unwrap_or(&host)});
    let trust = if tls.uses_trust_bundle {
        json!({"caCertificateRefs": [{"group": "", "kind": "ConfigMap", "name": TRUST_BUNDLE}]})
    } else if tls.leaf().is_some_and(|leaf| leaf.anchor.is_some()) {
        json!({"caCertificateRefs": [{"group": "", "kind": "Secret", "name": secret}]})
    } else {
        json!({"wellKnownCACertificates": "System"})
    };
    json::merge(&mut validation, trust);
    let target = json!({"group": "", "kind": "Service", "name": app.name, "sectionName": app.port_name()});
    draft
        .apply(Kind::BackendTlsPolicy, app.name, json!({"spec": {"targetRefs": [target], "validation": validation}}))
        .map(drop)
}
