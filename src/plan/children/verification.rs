//! How a gateway or Prometheus verifies the pods: which host to expect, and which roots to trust.

use k8s_openapi::api::core::v1::ConfigMap;

use crate::{
    api::{MonitoringEndpoint, ScrapeTls, is_lower_case_dns_name},
    certs::{Authority, Leaf},
    json::{self, Json},
    plan::{
        app::App,
        certificate::Tls,
        draft::{Draft, metadata::strings},
        key::Key,
        kind::Kind,
        names::SERVICE_CA,
        observed::{Bundle, Live, Workload},
        outcome::Prerequisite,
        reason::Reason,
        world::{Query, Step, unless_unavailable},
    },
};

pub const ROOTS_KEY: &str = "ca.crt";

pub struct Verification {
    pub host: String,
    /// `None` if the certificate came without its root.
    pub roots: Option<Roots>,
    /// A digest of the roots, while there are several.
    pub change: Option<String>,
}

/// A ConfigMap with [`ROOTS_KEY`]. Many gateways take no other kind of object.
pub enum Roots {
    TrustBundle,
    Own(Key),
}

impl Roots {
    pub fn name(&self) -> &str {
        match self {
            Self::TrustBundle => Bundle::NAME,
            Self::Own(key) => &key.name,
        }
    }

    pub fn prerequisite(&self) -> Option<Prerequisite> {
        if let Self::Own(key) = self { Some(Prerequisite::InPlace(key.clone())) } else { None }
    }
}

/// `None` if no child needs it, or while the certificate is in doubt and such children must stay as they are.
pub fn plan(draft: &mut Draft, tls: &Tls, has_transport: bool) -> Step<Option<Verification>> {
    let app = draft.app;
    let is_needed = is_needed(draft)? || has_transport;
    let (Some(secret), Some(_), true) = (tls.mount.secret_name(), tls.mount.facts(), is_needed) else {
        return Ok(None);
    };
    // Roots of its own would be needed for just one round, and stay for good.
    if tls.awaits_trust_bundle {
        return Ok(None);
    }
    let host = tls.mount.leaf().map_or(Some(app.service_host()), |leaf| covered_host(app, leaf));
    let host = host.unwrap_or_else(|| {
        let message =
            format!("The certificate in Secret {secret} has no DNS name, which gateways and Prometheus check");
        draft.warn(Reason::CallersShutOut, message);
        app.service_host()
    });
    let (roots, authorities) = if tls.uses_trust_bundle {
        let bundle = draft.lookup(Kind::ConfigMap, Bundle::NAME)?;
        let authorities = bundle.as_deref().and_then(Live::bundle).map(|it| it.authorities.clone());
        (Some(Roots::TrustBundle), authorities.unwrap_or_default())
    } else {
        publish_roots(draft, tls, secret)?.map_or((None, Vec::new()), |(roots, all)| (Some(roots), all))
    };
    let digest = || json::digest_of(&Vec::from_iter(authorities.iter().map(|it| it.mark)));
    Ok(Some(Verification { host, roots, change: (authorities.len() > 1).then(digest) }))
}

/// Under `trust.mutual`, the Secret with a certificate that every pod lets in. That is the copy in the template: the
/// one from cert-manager may be under a root that they do not trust yet.
pub fn client_secret(draft: &Draft) -> Step<Option<String>> {
    let running = draft.running()?;
    let workload = running.latest().filter(|it| draft.app.component.is_mutual() && it.mounts_copy_of_certificate());
    Ok(workload.and_then(Workload::copy).map(str::to_owned))
}

pub fn is_needed(draft: &mut Draft) -> Step<bool> {
    let app = draft.app;
    let is_scraped = app.spec.monitoring.as_ref().is_some_and(|monitoring| {
        monitoring.endpoints.is_empty() || monitoring.endpoints.iter().any(|endpoint| endpoint.tls_config.is_none())
    });
    Ok(completes_tls_configs(draft)?
        || (is_scraped && app.assumes_https())
        || (app.is_exposed() && !app.route.parent_refs.is_empty()))
}

/// Whether some endpoint's own `tlsConfig` gets what it lacks from ours.
pub fn completes_tls_configs(draft: &mut Draft) -> Step<bool> {
    let app = draft.app;
    let is_partial = |endpoint: &MonitoringEndpoint| {
        let lacks = |own: &ScrapeTls| endpoint.scheme.is_none() || !own.settles_trust() || own.server_name.is_none();
        !endpoint.is_plain() && endpoint.tls_config.as_ref().is_some_and(lacks)
    };
    let has_partial = app.spec.monitoring.iter().flat_map(|monitoring| &monitoring.endpoints).any(is_partial);
    let effect = "gets the scheme, CA and server name that its tlsConfig lacks";
    let is_due = has_partial && app.assumes_https() && !app.is_knative();
    Ok(is_due && unless_unavailable(draft.corrects(Kind::ServiceMonitor, app.name, effect))? == Some(true))
}

/// The Service's name if the certificate has it, then its first other host, and last a host under a wildcard.
fn covered_host(app: App, leaf: &Leaf) -> Option<String> {
    let own = app.service_host();
    let hosts = || leaf.names().map(str::to_ascii_lowercase);
    let under_wildcards = || hosts().filter_map(|name| Some(format!("{}.{}", app.name, name.strip_prefix("*.")?)));
    let candidates = || hosts().chain(under_wildcards());
    let is_host = |name: &String| is_lower_case_dns_name(name) && name.parse::<std::net::IpAddr>().is_err();
    candidates().find(|name| *name == own).or_else(|| candidates().find(is_host))
}

/// Earlier roots stay until every pod has the present certificate.
fn publish_roots(draft: &mut Draft, tls: &Tls, secret: &str) -> Step<Option<(Roots, Vec<Authority>)>> {
    let current = match tls.service_annotation {
        Some(_) => roots_in_config_map(draft, SERVICE_CA)?,
        // Such a `ca.crt` is often the CA of the app's clients, and could verify nothing that the pods serve.
        None if tls.mount.leaf().is_some_and(|leaf| leaf.anchor.is_none()) && tls.root.is_none() => Vec::new(),
        None => Authority::parse_all(tls.roots(draft, secret)?.as_bytes()),
    };
    if current.is_empty() && tls.mount.is_final() {
        return Ok(None);
    }
    let (name, running) = (format!("{}-rco-roots", draft.app.name), draft.running()?);
    let mut roots = Bundle::default();
    if tls.may_have_old_pods(&running) {
        roots.authorities = roots_in_config_map(draft, (&name, ROOTS_KEY))?;
    }
    let from_bundle = match running.all().any(Workload::uses_trust_bundle) {
        true => roots_in_config_map(draft, (Bundle::NAME, ROOTS_KEY))?,
        false => Vec::new(),
    };
    for root in from_bundle.into_iter().chain(current) {
        if !roots.authorities.contains(&root) {
            roots.authorities.push(root);
        }
    }
    if roots.authorities.is_empty() {
        return Ok(None);
    }
    let config_map = ConfigMap { data: Some(strings([(ROOTS_KEY, &*roots.pem())])), ..ConfigMap::default() };
    Ok(Some((Roots::Own(draft.write(&name, config_map)?.key.clone()), roots.authorities)))
}

fn roots_in_config_map(draft: &Draft, (name, key): (&str, &str)) -> Step<Vec<Authority>> {
    if draft.lookup(Kind::ConfigMap, name)?.is_none() {
        return Ok(Vec::new());
    }
    let config_map = draft.world.read(&Query::Object(draft.key(Kind::ConfigMap, name)))?;
    Ok(Authority::parse_all(config_map.at("/data").get(key).map_or("", |pem| pem.text("")).as_bytes()))
}
