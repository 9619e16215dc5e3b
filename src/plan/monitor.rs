//! The Prometheus Operator's ServiceMonitor.

use k8s_openapi::api::core::v1::SecretKeySelector;
use serde_json::{Value, json};

use super::{App, Draft, Kind, Step, Tls, given, is_on, metadata};
use crate::{api::MonitoringEndpoint, json};

/// The label that sets the main Service apart from the headless one.
pub fn label(app: App) -> String {
    format!("monitor.{}/enabled", app.component.api.group())
}

pub fn plan(draft: &mut Draft, tls: &Tls) -> Step {
    let app = draft.app;
    let Some(monitoring) = app.spec.monitoring.as_ref().filter(|_| !app.is_knative()) else {
        return draft.remove(Kind::ServiceMonitor, app.name);
    };
    let mut all_exist = true;
    for (kind, name) in monitoring.endpoints.iter().flat_map(credentials).filter(|_| !app.is_legacy()) {
        all_exist &= draft.require(kind, name, "spec.monitoring.endpoints")?.is_some();
    }
    if !all_exist {
        return Ok(());
    }

    let default = [MonitoringEndpoint::default()];
    let endpoints = if monitoring.endpoints.is_empty() { &default[..] } else { &monitoring.endpoints };
    let mut labels = monitoring.labels.clone();
    labels.remove(metadata::INSTANCE);
    let content = json!({
        "metadata": {"labels": labels},
        "spec": {
            "selector": {"matchLabels": {metadata::INSTANCE: app.name, label(app): "true"}},
            "endpoints": endpoints.iter().map(|endpoint| complete(app, tls, endpoint)).collect::<Value>(),
        },
    });
    draft.apply(Kind::ServiceMonitor, app.name, content).map(drop)
}

fn complete(app: App, tls: &Tls, asked: &MonitoringEndpoint) -> Value {
    let mut endpoint = json!(asked);
    if given(&asked.port).is_some() {
        json::take(&mut endpoint, "/targetPort");
    } else if asked.target_port.is_none() {
        json::set(&mut endpoint, "/port", app.port_name().into());
    }
    if let Some(secret) = tls.secret_name.as_ref().filter(|_| app.assumes_https() && asked.tls_config.is_none()) {
        let trust = json!({"ca": {"secret": {"name": secret, "key": "tls.crt"}}, "serverName": app.service_host()});
        match asked.scheme.as_deref() {
            Some("http" | "HTTP") if given(&asked.port).is_some_and(|port| port != app.port_name()) => {}
            _ => json::merge(&mut endpoint, json!({"scheme": "https", "tlsConfig": trust})),
        }
    }
    endpoint
}

/// The Secrets and ConfigMaps without which Prometheus would drop the whole monitor.
fn credentials(endpoint: &MonitoringEndpoint) -> Vec<(Kind, &str)> {
    let (basic, oauth) = (endpoint.basic_auth.as_ref(), endpoint.oauth2.as_ref());
    let client_id = oauth.and_then(|oauth| oauth.client_id.as_ref());
    let secrets: [Option<&SecretKeySelector>; 6] = [
        basic.and_then(|basic| basic.username.as_ref()),
        basic.and_then(|basic| basic.password.as_ref()),
        endpoint.bearer_token_secret.as_ref(),
        endpoint.authorization.as_ref().and_then(|authorization| authorization.credentials.as_ref()),
        oauth.and_then(|oauth| oauth.client_secret.as_ref()),
        client_id.and_then(|id| id.secret.as_ref()),
    ];
    let secrets = secrets.into_iter().flatten().map(|it| (Kind::Secret, it.name.as_str(), it.optional));
    let config_map =
        client_id.and_then(|id| id.config_map.as_ref()).map(|it| (Kind::ConfigMap, it.name.as_str(), it.optional));
    let required = secrets.chain(config_map).filter(|(_, name, optional)| !name.is_empty() && !is_on(*optional));
    required.map(|(kind, name, _)| (kind, name)).collect()
}
