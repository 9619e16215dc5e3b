//! OpenShift's Routes, which hold their certificates and key inline. Each has one path.

use serde::Serialize;
use serde_json::Value;

use super::entrance::{self, Entrance, paths};
use crate::{
    api::RoutePath,
    certs::{Pem, secret_pem},
    json::{self, non_empty},
    plan::{
        app::given,
        certificate::Tls,
        draft::{Draft, child::CustomSpec, removal::When},
        key::Key,
        kind::Kind,
        observed::{Bundle, Live, Route},
        reason::Reason,
        status,
        world::{Step, unless_unavailable},
    },
};

#[derive(Clone, Serialize)]
struct RouteSpec<'a> {
    host: Option<String>,
    path: Option<&'a str>,
    to: Target<'a>,
    port: Port,
    tls: Option<Security<'a>>,
}

#[derive(Clone, Serialize)]
struct Target<'a> {
    kind: &'a str,
    name: &'a str,
    weight: i32,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Port {
    target_port: String,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Security<'a> {
    termination: &'a str,
    insecure_edge_termination_policy: Option<&'a str>,
    certificate: Option<String>,
    key: Option<String>,
    ca_certificate: Option<String>,
    #[serde(rename = "destinationCACertificate")]
    destination_ca_certificate: Option<String>,
}

impl CustomSpec for RouteSpec<'_> {
    const KIND: Kind = Kind::Route;
}

pub fn plan(draft: &mut Draft, tls: &Tls) -> Step<Entrance> {
    let app = draft.app;
    let live = draft.child(Kind::Route, app.name)?;
    let live = live.as_ref().and_then(|live| live.route());
    let host = app.spec.route.as_ref().and_then(|_| app.public_host(draft.settings));
    let termination = given(&app.route.termination).or(app.assumes_https().then_some("reencrypt"));
    let unwritten = Entrance {
        host: host.clone().or(live.and_then(|live| non_empty(live.host.clone()))),
        is_secure: termination.is_some(),
        may_take_calls: false,
        is_refused: live.is_some_and(|live| report_refusals(draft, app.name, live)),
    };
    status::set_reference(draft.plan.status_mut(), status::ROUTE_HOST_REFERENCE, host.clone());
    if tls.is_switching {
        return Ok(Entrance { is_secure: live.is_some_and(|live| live.is_secure), ..unwritten });
    }
    let security = match termination {
        None => None,
        Some(termination) => match security(draft, tls, termination, live)? {
            None => return Ok(unwritten),
            security => security,
        },
    };
    // OpenShift keeps a host that is taken away, and generates one only for a new Route.
    if host.is_none() && live.is_some_and(|live| live.is_host_ours) {
        return draft.remove(Kind::Route, app.name, When::Now).map(|()| unwritten);
    }

    let spec = RouteSpec {
        host,
        path: paths(app).first().and_then(|(path, _)| *path),
        to: Target { kind: "Service", name: app.name, weight: 100 },
        port: Port { target_port: draft.ports.published.name.clone() },
        tls: security,
    };
    let has_further = app.route.paths.len() > 1
        && draft.corrects(Kind::Route, app.name, "is joined by a Route for each further path")?;
    write(draft, app.name, spec.clone())?;
    match (has_further, &unwritten.host) {
        (false, _) => remove_further(draft, &[], When::InPlace(&[draft.key(Kind::Route, app.name)]))?,
        (true, Some(host)) => plan_further(draft, RouteSpec { host: Some(host.clone()), ..spec })?,
        // They share the host that OpenShift has yet to generate.
        (true, None) => {}
    }
    // Even if it is refused: OpenShift makes a Route of a former Ingress, and that one holds the host.
    Ok(Entrance { may_take_calls: true, ..unwritten })
}

fn write(draft: &mut Draft, name: &str, spec: RouteSpec) -> Step {
    let is_sensitive = spec.tls.as_ref().is_some_and(|security| security.key.is_some());
    entrance::write(draft, name, spec.into_child())?.is_sensitive = is_sensitive;
    Ok(())
}

/// The Routes for the paths after the first. Each is named after its path, so that other paths can come and go.
fn plan_further(draft: &mut Draft, first: RouteSpec) -> Step {
    let app = draft.app;
    let mut keys = vec![draft.key(Kind::Route, app.name)];
    for RoutePath { path, .. } in app.route.paths.iter().filter(|it| Some(&*it.path) != first.path) {
        let key = draft.key(Kind::Route, &format!("{:.54}-{:.8}", app.name, json::digest([app.name, path].concat())));
        if !keys.contains(&key) {
            let live = draft.child(Kind::Route, &key.name)?;
            live.as_deref().and_then(Live::route).inspect(|live| _ = report_refusals(draft, &key.name, live));
            write(draft, &key.name, RouteSpec { path: Some(path), ..first.clone() })?;
            keys.push(key);
        }
    }
    remove_further(draft, &keys, When::InPlace(&keys))
}

/// Removes the Routes for further paths, short of those that are `kept`.
pub fn remove_further(draft: &mut Draft, kept: &[Key], when: When) -> Step {
    let first = draft.key(Kind::Route, draft.app.name);
    for (key, _) in unless_unavailable(draft.world.linked(&first))?.unwrap_or_default() {
        if key != first && !kept.contains(&key) {
            draft.remove(Kind::Route, &key.name, when)?;
        }
    }
    Ok(())
}

/// Returns whether callers are shut out. One router that admits the Route is enough, since the answer
/// of a router that has been removed stays in the status.
fn report_refusals(draft: &mut Draft, name: &str, live: &Route) -> bool {
    let notices = if live.is_admitted { &mut draft.plan.warnings } else { &mut draft.plan.blockers };
    for (router, why) in &live.refusals {
        notices.push(Reason::RouteNotAccepted.because(format!("Router {router} refuses Route {name}: {why}")));
    }
    !live.is_admitted && !live.refusals.is_empty()
}

/// `None` while the public host's certificate is missing, and the Route must stay as it is.
fn security<'a>(
    draft: &mut Draft<'a>,
    tls: &Tls,
    termination: &'a str,
    live: Option<&Route>,
) -> Step<Option<Security<'a>>> {
    let route = draft.app.route;
    let insecure_edge_termination_policy = given(&route.insecure_edge_termination_policy);
    if !matches!(termination, "edge" | "reencrypt") {
        return Ok(Some(Security { termination, insecure_edge_termination_policy, ..Security::default() }));
    }
    let secret = tls.route_secret.as_ref().map(|name| draft.read_secret(name)).transpose()?.unwrap_or_default();
    let (public, chosen_ca) = match (&tls.route_secret, read_files(&secret)) {
        (Some(name), Err(defect)) => {
            draft.wait_for(Kind::Secret, name);
            draft.block(Reason::SecretNotUsable, format!("Secret {name} {defect}"));
            return Ok(None);
        }
        (_, files) => files.unwrap_or_default(),
    };
    if let Some(name) = tls.route_secret.as_ref().filter(|_| public.is_none() && chosen_ca.is_none()) {
        if route.certificate.is_none() || route.certificate_secret_ref.is_some() {
            let message =
                format!("Secret {name}, named by spec.route.certificateSecretRef, is missing or holds no certificate");
            draft.wait_for(Kind::Secret, name);
            draft.block(Reason::SecretNotUsable, message);
            return Ok(None);
        }
        // Until our own certificate is issued, a new Route gets the router's default one.
        if live.is_some() {
            return Ok(None);
        }
    }
    let destination_ca_certificate = match chosen_ca {
        _ if termination != "reencrypt" => None,
        None => destination_ca(draft, tls, live)?,
        chosen => chosen,
    };
    let public = public.unwrap_or_default();
    Ok(Some(Security { termination, insecure_edge_termination_policy, destination_ca_certificate, ..public }))
}

/// The public host's certificate and the chosen `destCA.crt`, encoded afresh. The error ends a sentence about the Secret.
fn read_files(secret: &Value) -> Result<(Option<Security<'static>>, Option<String>), String> {
    let read = |name| {
        let file = secret_pem(secret, name);
        file.loss().map_or(Ok(file), |defect| Err(format!("has a {name} that {defect}")))
    };
    let (chain, key, chosen_ca) = (read("tls.crt")?, read("tls.key")?, non_empty(read("destCA.crt")?.text()));
    let mut chain = chain.certificates();
    let (Some(leaf), true) = (chain.next(), key.has_key()) else { return Ok((None, chosen_ca)) };
    let authorities: Vec<String> =
        [read("ca.crt")?.text(), chain.collect()].into_iter().filter_map(non_empty).collect();
    let public = Security {
        certificate: Some(leaf),
        key: Some(key.key_text().map_err(|why| format!("has a tls.key that {why}"))?),
        ca_certificate: non_empty(authorities.join("\n")),
        ..Security::default()
    };
    Ok((Some(public), chosen_ca))
}

/// What the router must trust to reach every pod, old and new.
fn destination_ca(draft: &Draft, tls: &Tls, live: Option<&Route>) -> Step<Option<String>> {
    let trusted = live.and_then(|live| non_empty(Pem::read(live.destination_ca.as_bytes()).text()));
    let current = match tls.mount.secret_name() {
        None => return Ok(None),
        Some(_) if tls.uses_trust_bundle => {
            draft.lookup(Kind::ConfigMap, Bundle::NAME)?.as_deref().and_then(Live::bundle).map(Bundle::pem)
        }
        Some(name) => non_empty(tls.roots(draft, name)?),
    };
    let has_old_pods = tls.may_have_old_pods(&*draft.running()?);
    Ok(match (trusted, current) {
        (Some(trusted), Some(current)) if has_old_pods && !current.contains(&trusted) => {
            Some(if trusted.contains(&current) { trusted } else { format!("{}\n{current}", trusted.trim_end()) })
        }
        (trusted, None) if has_old_pods => trusted,
        (_, current) => current,
    })
}
