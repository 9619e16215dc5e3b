//! The Ingress.

use serde_json::{Value, json};

use super::{Address, metadata, paths};
use crate::plan::{Draft, Kind, Step, Tls, given};

pub(super) fn plan(draft: &mut Draft, tls: &Tls) -> Step<Address> {
    let app = draft.app;
    let host = app.public_host(draft.settings);
    let backend = json!({"service": {"name": app.name, "port": {"name": app.port_name()}}});
    let paths: Value = paths(app)
        .into_iter()
        .map(|(path, type_)| json!({"path": path, "pathType": type_.unwrap_or("ImplementationSpecific"), "backend": backend}))
        .collect();
    let certificate = host
        .as_ref()
        .zip(tls.route_secret.as_ref())
        .map(|(host, secret)| json!([{"hosts": [host], "secretName": secret}]));
    let spec = json!({
        "ingressClassName": given(&app.route.ingress_class_name),
        "rules": [{"host": host, "http": {"paths": paths}}],
        "tls": certificate,
    });
    draft.apply(Kind::Ingress, app.name, json!({"metadata": metadata(app), "spec": spec}))?;
    Ok(Address { is_secure: certificate.is_some(), host })
}
