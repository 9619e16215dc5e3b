//! Keeps another namespace's names out of what a cluster-wide issuer signs. Whoever trusts that issuer would take the
//! holder for that namespace's Service.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    api::{CertificateSpec, IssuerRef, is_lower_case_dns_name},
    certs::{GROUP, Issuer},
    json::{self, Json},
    plan::{
        draft::Draft,
        key::Key,
        kind::Kind,
        reason::{Notice, Reason},
        trust::origin::issuer_state,
        world::{Need, Query, Step, unless_unavailable},
    },
};

/// Every field of a Certificate's spec that ends up in a name, in any API version.
const NAMING_FIELDS: [&str; 8] =
    ["/dnsNames", "/commonName", "/uris", "/uriSANs", "/emailAddresses", "/emailSANs", "/subject", "/organization"];
/// How many short names are looked up on the server, so that a long list does not hold up the other components.
const REQUEST_LIMIT: usize = 16;
const A_CA: &str = "a CA (isCA), which can sign any name";

/// What a child asks of an issuer.
pub struct Order {
    issuer: Issuer,
    texts: Vec<String>,
    is_ca: bool,
}

impl Order {
    pub fn of(spec: &CertificateSpec) -> Self {
        Self::of_certificate(&json::tree(spec))
    }

    fn of_certificate(spec: &Value) -> Self {
        let texts = NAMING_FIELDS.into_iter().flat_map(|field| texts_in(spec.at(field))).collect();
        Self { issuer: Issuer::of(spec), texts, is_ca: *spec.at("/isCA") == true }
    }

    /// cert-manager orders a certificate for an Ingress, a ListenerSet or a Route whose annotations name an issuer.
    pub fn of_annotated(object: &Value) -> Option<Self> {
        let said = |key: &str| object.annotation(&format!("{GROUP}/{key}"));
        let (name, kind) = match (said("cluster-issuer"), said("issuer"), object.annotation("kubernetes.io/tls-acme")) {
            (Some(name), ..) => (name, Some("ClusterIssuer")),
            (_, Some(name), _) => (name, said("issuer-kind")),
            // Only cert-manager's flags say which issuer that is.
            (.., Some(_)) => ("(default)", said("issuer-kind").or(Some("ClusterIssuer"))),
            _ => (said("issuer-name")?, said("issuer-kind")),
        };
        let (kind, group) = (kind.map(str::to_owned), said("issuer-group").map(str::to_owned));
        let hosts = (object.items("/spec/tls").iter().map(|it| it.at("/hosts")))
            .chain(object.items("/spec/listeners").iter().map(|it| it.at("/hostname")))
            .chain([object.at("/spec/host")]);
        let is_naming = |key: &str| {
            let field = key.strip_prefix(GROUP).unwrap_or_default();
            field.starts_with("/subject-")
                || field.ends_with("-sans")
                || ["/common-name", "/alt-names"].contains(&field)
        };
        let annotations = object.at("/metadata/annotations").as_object().into_iter().flatten();
        let names = annotations.filter(|(key, _)| is_naming(key)).map(|(_, value)| value);
        let issuer = Issuer::from(&IssuerRef { name: name.to_owned(), kind, group });
        Some(Self { issuer, texts: hosts.chain(names).flat_map(texts_in).collect(), is_ca: false })
    }

    /// What the child in the cluster asks for now.
    pub fn placed(draft: &Draft, kind: Kind, name: &str) -> Step<Option<Self>> {
        if draft.child(kind, name)?.is_none() {
            return Ok(None);
        }
        let object = draft.world.read(&Query::Object(draft.key(kind, name)))?;
        Ok(if kind == Kind::Certificate {
            Some(Self::of_certificate(object.at("/spec")))
        } else {
            Self::of_annotated(&object)
        })
    }

    pub fn sent_to(self, issuer: Issuer) -> Self {
        Self { issuer, ..self }
    }

    /// Why the child may not be written, if it may not. What it has from this issuer already stays, with a warning:
    /// its callers may depend on that name, and taking it away would not revoke the certificate.
    pub fn refusal(&self, draft: &mut Draft, kind: Kind, name: &str) -> Step<Option<Notice>> {
        let foreign = self.foreign(draft)?;
        if foreign.is_empty() {
            return Ok(None);
        }
        let (issuer, namespace) = (&self.issuer, draft.app.namespace);
        let granted = granted(draft, kind, name, issuer)?;
        let field = match kind {
            Kind::Certificate if name == draft.app.certificate_name() => "spec.service.certificate",
            Kind::Certificate => "spec.route.host or spec.route.certificate",
            _ => "spec.route.host or cert-manager's annotations",
        };
        let advice = format!(
            "In {field}, write only public names and those that end in .{namespace}.svc, or name an Issuer of this namespace"
        );
        let list = |names: Vec<&str>| {
            format!(
                "{}, and could then pass for another namespace's Service",
                names.into_iter().take(5).collect::<Vec<_>>().join(", ")
            )
        };
        let (kept, new): (Vec<_>, Vec<_>) = foreign.iter().map(String::as_str).partition(|it| granted.contains(*it));
        if !new.is_empty() {
            let message = format!("{kind} {name} would ask {issuer} for {}. {advice}", list(new));
            return Ok(Some(Reason::InvalidSpec.because(message)));
        }
        draft.warn(Reason::ForeignName, format!("{kind} {name} asks {issuer} for {}. {advice}", list(kept)));
        Ok(None)
    }

    /// All in it that is not this namespace's to ask for.
    fn foreign(&self, draft: &Draft) -> Step<BTreeSet<String>> {
        let mut foreign = BTreeSet::new();
        if !self.issuer.is_cluster_wide() {
            return Ok(foreign);
        }
        let state = || issuer_state(draft.world, draft.app.namespace, &self.issuer);
        if self.is_ca && !state()?.is_some_and(|it| it.is_self_signed) {
            foreign.insert(A_CA.to_owned());
        }
        // Some comparisons take characters such as ſ for letters of ASCII.
        let texts: Vec<_> = self.texts.iter().map(|text| text.to_uppercase().to_lowercase()).collect();
        let is_others = |uri: &&String| spiffe_namespace(uri).is_some_and(|it| it != draft.app.namespace);
        foreign.extend(texts.iter().filter(is_others).map(|uri| format!("{uri:?}")));

        // Apps pick a host out of a URI, an address or a whole subject.
        let hosts = texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"-_.*".contains(c)));
        let (certain, others): (BTreeSet<_>, _) = hosts.partition(|host| is_foreign(draft, host));
        foreign.extend(certain.into_iter().map(str::to_owned));
        let doubtful: Vec<_> =
            others.into_iter().filter_map(|host| Some((host, service_named(draft, host)?))).collect();
        // An ACME issuer signs only for whoever controls the name, which may be a domain such as shop.dev.
        if !doubtful.is_empty() && !state()?.is_some_and(|it| it.is_acme) {
            for (index, (host, service)) in doubtful.into_iter().enumerate() {
                if exists(draft, service, index < REQUEST_LIMIT)? {
                    foreign.insert(host.to_owned());
                }
            }
        }
        Ok(foreign)
    }
}

/// In the namespace `svc`, a short name that the operator chose looks like the full name of another's Service.
pub fn leave_out_defaults(draft: &Draft, spec: &mut CertificateSpec, issuer: &Issuer) -> Step {
    let app = draft.app;
    let is_asked = |name: &String| {
        let asked = app.service.certificate.iter();
        asked.flat_map(|it| it.dns_names.iter().chain(&it.common_name)).any(|it| it == name)
    };
    let is_unfit = |name: &String| !is_asked(name) && is_foreign(draft, name);
    if issuer.is_cluster_wide() && spec.dns_names.iter().chain(&spec.common_name).any(is_unfit) {
        let granted = granted(draft, Kind::Certificate, &app.certificate_name(), issuer)?;
        spec.dns_names.retain(|name| !is_unfit(name) || granted.contains(name));
        spec.common_name.take_if(|name| is_unfit(name) && !granted.contains(name));
    }
    Ok(())
}

fn granted(draft: &Draft, kind: Kind, name: &str, issuer: &Issuer) -> Step<BTreeSet<String>> {
    match Order::placed(draft, kind, name)? {
        Some(placed) if placed.issuer == *issuer => placed.foreign(draft),
        _ => Ok(BTreeSet::new()),
    }
}

/// Whether a host in lower case can match the name of a Service in another namespace.
fn is_foreign(draft: &Draft, host: &str) -> bool {
    let labels: Vec<_> = host.trim_end_matches('.').split('.').collect();
    let is_under = |domain: &str| {
        let zone: Vec<_> = ["svc"].into_iter().chain(domain.split_terminator('.')).collect();
        let parts = labels.len().checked_sub(zone.len()).and_then(|at| labels.split_at_checked(at));
        matches!(parts, Some(([.., namespace], end))
            if *namespace != draft.app.namespace && end.iter().zip(zone).all(|(label, it)| can_match(label, it)))
    };
    // No public domain is a wildcard over one label. The operator gives a StatefulSet this one, for its pods.
    let is_wild_and_short = matches!(short_form(&labels), Some((service, namespace))
        if [service, namespace].concat().contains('*')
            && namespace != draft.app.namespace
            && host != format!("*.{}", draft.app.headless_name()));
    // While the setting has no good value, any domain may be the cluster's.
    let is_in_doubt = draft.settings.doubt(&["clusterDomain"]).is_some();
    is_wild_and_short
        || (is_in_doubt && host.rsplit_once(".svc.").is_some_and(|(_, domain)| is_under(domain)))
        || ["", &draft.settings.cluster_domain, "cluster.local", "clusterset.local"].into_iter().any(is_under)
}

/// Java takes a wildcard in any label, and beside other characters.
fn can_match(pattern: &str, label: &str) -> bool {
    match pattern.split_once('*').zip(pattern.rsplit_once('*')) {
        Some(((start, _), (_, end))) => label.starts_with(start) && label.ends_with(end),
        None => pattern == label,
    }
}

/// The Service and the namespace, if these labels could be such a pair, or one of its pods.
fn short_form<'a>(labels: &[&'a str]) -> Option<(&'a str, &'a str)> {
    match *labels {
        [service, namespace] => Some((service, namespace)),
        [_, service, namespace] if service.ends_with("-headless") => Some((service, namespace)),
        _ => None,
    }
}

/// The Service of another namespace whose short name this would be. `web.front` looks like any public domain.
fn service_named(draft: &Draft, host: &str) -> Option<Key> {
    let (service, namespace) = short_form(&host.trim_end_matches('.').split('.').collect::<Vec<_>>())?;
    let could_exist = [service, namespace].into_iter().all(|name| name.len() < 64 && is_lower_case_dns_name(name));
    let is_seen = could_exist && namespace != draft.app.namespace && draft.world.watches(namespace);
    is_seen.then(|| Key::new(Kind::Service, namespace, service))
}

/// Without a request, only the Services of components are known.
fn exists(draft: &Draft, service: Key, may_request: bool) -> Step<bool> {
    if !may_request {
        return Ok(unless_unavailable(draft.world.get(&service))?.flatten().is_some());
    }
    match draft.world.read(&Query::Object(service)) {
        Err(Need::Unavailable(refusal)) if refusal.reason == Reason::Forbidden => Ok(false),
        found => Ok(!found?.is_null()),
    }
}

/// Service meshes name a workload `spiffe://DOMAIN/ns/NAMESPACE/sa/ACCOUNT`.
fn spiffe_namespace(uri: &str) -> Option<&str> {
    uri.split_once("spiffe://")?.1.split_once('/')?.1.strip_prefix("ns/")?.split('/').next()
}

fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}
