//! The Prometheus Operator's ServiceMonitor.

use k8s_openapi::{
    api::core::v1::{ConfigMapKeySelector, SecretKeySelector},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use serde::Serialize;

use super::verification::{self, ROOTS_KEY, Roots, Verification};
use crate::{
    api::{KeySource, MonitoringEndpoint, ScrapeTls},
    plan::{
        app::{App, given, is_on},
        certificate::Tls,
        draft::{
            Draft,
            child::CustomSpec,
            metadata::{matching, strings},
            removal::When,
        },
        kind::Kind,
        names::INSTANCE,
        world::Step,
    },
};

/// By default the Prometheus Operator watches no ConfigMap outside its own namespaces. A new label has it read ours again.
const ROOTS_LABEL: &str = "rc.app.stacks/roots";

#[derive(Serialize)]
struct MonitorSpec {
    selector: LabelSelector,
    endpoints: Vec<MonitoringEndpoint>,
}

impl CustomSpec for MonitorSpec {
    const KIND: Kind = Kind::ServiceMonitor;
}

/// The label that sets the main Service apart from the headless one.
pub fn label(app: App) -> String {
    format!("monitor.{}/enabled", app.component.api.group())
}

pub fn plan(draft: &mut Draft, tls: &Tls, verification: Option<&Verification>) -> Step {
    let app = draft.app;
    let Some(monitoring) = app.spec.monitoring.as_ref().filter(|_| !app.is_knative()) else {
        return draft.remove(Kind::ServiceMonitor, app.name, When::dropped_from(app));
    };
    let checked = if app.is_legacy() { &[][..] } else { &monitoring.endpoints };
    draft.prefetch(checked.iter().flat_map(credentials))?;
    let mut all_exist = true;
    for (kind, name) in checked.iter().flat_map(credentials) {
        all_exist &= draft.require(kind, name, "spec.monitoring.endpoints")?.is_some();
    }
    let secret = tls.mount.secret_name().filter(|_| app.assumes_https());
    if !all_exist || tls.is_switching || (secret.is_some() && verification.is_none() && verification::is_needed(draft)?)
    {
        return Ok(());
    }
    let trust = secret.zip(verification).map(|(secret, verification)| trust(secret, verification));

    let completes_own = verification::completes_tls_configs(draft)?;
    let client_secret = verification::client_secret(draft)?;
    let default = [MonitoringEndpoint::default()];
    let endpoints = if monitoring.endpoints.is_empty() { &default[..] } else { &monitoring.endpoints };
    let spec = MonitorSpec {
        selector: matching(strings([(INSTANCE, app.name), (&label(app), "true")])),
        endpoints: endpoints
            .iter()
            .map(|endpoint| complete(app, trust.as_ref(), completes_own, endpoint.clone()))
            .map(|endpoint| identify(endpoint, client_secret.as_deref()))
            .collect(),
    };
    let mut monitor = spec.into_child();
    let labels = monitor.metadata.labels.insert(monitoring.labels.clone());
    labels.remove(INSTANCE);
    labels.extend(verification.and_then(|it| Some((ROOTS_LABEL.to_owned(), it.change.clone()?))));
    let roots = verification.and_then(|verification| verification.roots.as_ref());
    draft.write(app.name, monitor)?.after.extend(roots.and_then(Roots::prerequisite));
    Ok(())
}

/// Where no root is known, the certificate's own chain has to do.
fn trust(secret: &str, Verification { host, roots, .. }: &Verification) -> ScrapeTls {
    let config_map =
        |roots: &Roots| ConfigMapKeySelector { name: roots.name().into(), key: ROOTS_KEY.into(), optional: None };
    let chain = || SecretKeySelector { name: secret.to_owned(), key: "tls.crt".to_owned(), optional: None };
    let ca = KeySource { config_map: roots.as_ref().map(config_map), secret: roots.is_none().then(chain) };
    ScrapeTls { ca: Some(ca), server_name: Some(host.clone()), ..ScrapeTls::default() }
}

fn complete(
    app: App,
    trust: Option<&ScrapeTls>,
    completes_own: bool,
    mut endpoint: MonitoringEndpoint,
) -> MonitoringEndpoint {
    let is_plain = endpoint.is_plain();
    let is_plain_by_choice = is_plain && given(&endpoint.port).is_some_and(|port| port != app.port_name());
    if given(&endpoint.port).is_some() {
        endpoint.target_port = None;
    } else if endpoint.target_port.is_none() {
        endpoint.port = Some(app.port_name());
    }
    match (trust, &mut endpoint.tls_config) {
        (Some(trust), None) if !is_plain_by_choice => {
            (endpoint.scheme, endpoint.tls_config) = (Some("https".to_owned()), Some(trust.clone()));
        }
        (Some(trust), Some(own)) if completes_own && !is_plain => {
            endpoint.scheme.get_or_insert("https".to_owned());
            own.server_name = own.server_name.take().or(trust.server_name.clone());
            if !own.settles_trust() {
                own.ca.clone_from(&trust.ca);
            }
        }
        _ => {}
    }
    endpoint
}

/// Has Prometheus present the certificate in this Secret, unless the endpoint names another.
fn identify(mut endpoint: MonitoringEndpoint, secret: Option<&str>) -> MonitoringEndpoint {
    if let Some((name, tls)) = secret.zip(endpoint.tls_config.as_mut())
        && tls.cert.is_none()
        && tls.cert_file.is_none()
    {
        let file = |key: &str| Some(SecretKeySelector { name: name.to_owned(), key: key.to_owned(), optional: None });
        tls.cert = Some(KeySource { secret: file("tls.crt"), config_map: None });
        tls.key_secret = file("tls.key");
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
