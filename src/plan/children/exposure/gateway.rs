//! The Gateway API's HTTPRoute, and the BackendTLSPolicy that makes a gateway speak TLS to the app.

use serde::Serialize;

use super::{
    entrance::{self, Entrance, paths},
    listener, listener_set,
};
use crate::{
    api::ParentReference,
    plan::{
        app::is_on,
        certificate::Tls,
        children::{
            ports,
            verification::{Roots, Verification},
        },
        draft::{Draft, child::CustomSpec, removal::When},
        kind::Kind,
        observed::{Answer, Parent},
        outcome::Prerequisite,
        reason::{Notice, Reason},
        world::Step,
    },
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RouteSpec<'a> {
    parent_refs: &'a [ParentReference],
    hostnames: Option<[&'a str; 1]>,
    rules: [Rule<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule<'a> {
    matches: Vec<Match<'a>>,
    backend_refs: [Backend<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Match<'a> {
    Path { r#type: &'a str, value: &'a str },
}

#[derive(Serialize)]
struct Backend<'a> {
    name: &'a str,
    port: i32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PolicySpec<'a> {
    target_refs: Vec<Reference<'a>>,
    validation: Validation<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Validation<'a> {
    hostname: &'a str,
    ca_certificate_refs: Option<[Reference<'a>; 1]>,
    #[serde(rename = "wellKnownCACertificates")]
    well_known_ca_certificates: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reference<'a> {
    group: &'a str,
    kind: &'a str,
    name: &'a str,
    section_name: Option<String>,
}

impl CustomSpec for RouteSpec<'_> {
    const KIND: Kind = Kind::HttpRoute;
}

impl CustomSpec for PolicySpec<'_> {
    const KIND: Kind = Kind::BackendTlsPolicy;
}

impl<'a> Reference<'a> {
    fn to(kind: Kind, name: &'a str) -> Self {
        Self { group: kind.info().group, kind: kind.info().kind, name, section_name: None }
    }
}

pub fn plan(draft: &mut Draft, tls: &Tls, verification: Option<&Verification>) -> Step<Entrance> {
    let app = draft.app;
    let host = app.public_host(draft.settings);
    let matches = paths(app).into_iter().map(|(path, type_)| Match::Path {
        r#type: if type_ == Some("Exact") { "Exact" } else { "PathPrefix" },
        value: path.unwrap_or("/"),
    });
    let backend = Backend { name: app.name, port: draft.ports.published.number };
    let attachment = listener_set::plan(draft, tls, host.as_deref())?;
    let parents = attachment.as_ref().map_or(&app.route.parent_refs, |it| &it.parents);
    let spec = RouteSpec {
        parent_refs: parents,
        hostnames: host.as_deref().map(|host| [host]),
        rules: [Rule { matches: matches.collect(), backend_refs: [backend] }],
    };
    let (host, is_secure) = match attachment.as_ref().filter(|it| it.parents == [listener_set::as_parent(app)]) {
        Some(attachment) => (attachment.address.clone(), true),
        None => public_address(draft, host.clone(), tls.route_secret.is_some())?,
    };
    entrance::write(draft, app.name, spec.into_child())?;
    draft.attempt(|draft| backend_policy(draft, tls, verification))?;
    let objections = match attachment.as_ref().map(|it| &it.objection) {
        Some(Some(objection)) => vec![objection.clone()],
        Some(None) => objections(draft, tls, &[listener_set::as_parent(app)])?,
        None => objections(draft, tls, parents)?,
    };
    let refusals = objections.iter().filter(|objection| objection.reason == Reason::RouteNotAccepted).count();
    let (may_take_calls, is_refused) = (objections.is_empty(), refusals == app.route.parent_refs.len());
    draft.plan.blockers.extend(objections);
    Ok(Entrance { host, is_secure, may_take_calls, is_refused })
}

/// Where no listener can be read, a certificate for the host is the only sign of HTTPS.
fn public_address(draft: &mut Draft, host: Option<String>, has_certificate: bool) -> Step<(Option<String>, bool)> {
    let (app, assumed) = (draft.app, (host, has_certificate));
    let found = listener::address(draft, assumed.0.as_deref(), has_certificate)?.unwrap_or_else(|| assumed.clone());
    // A change to the binding could restart the apps that use it.
    let effect = "is published at the address of its Gateway's listener";
    let is_held =
        found != assumed && is_on(app.service.bindable) && !draft.corrects(Kind::HttpRoute, app.name, effect)?;
    Ok(if is_held { assumed } else { found })
}

/// One for each parent that has not accepted the HTTPRoute, or that refuses the BackendTLSPolicy.
/// Many gateways never report on a policy, so its acceptance is not waited for.
fn objections(draft: &Draft, tls: &Tls, parents: &[ParentReference]) -> Step<Vec<Notice>> {
    let (app, name) = (draft.app, draft.app.name);
    let route = draft.child(Kind::HttpRoute, name)?;
    let policy = draft.child(Kind::BackendTlsPolicy, name).ok().flatten().filter(|_| tls.mount.is_wanted());
    let [on_route, on_policy] =
        [&route, &policy].map(|live| live.as_ref().and_then(|it| it.answers()).unwrap_or_default());
    let objection = |reference| {
        let parent = Parent::of(reference, app.namespace);
        let refuses = |kind, why| Reason::RouteNotAccepted.because(format!("{parent} refuses {kind} {name}: {why}"));
        match on_route.iter().find(|answer| answer.parent == parent) {
            None => Some(Reason::RoutePending.because(format!("Waiting for {parent} to accept HTTPRoute {name}"))),
            Some(Answer { refusal: Some(why), .. }) => Some(refuses(Kind::HttpRoute, why)),
            Some(_) => (on_policy.iter().filter(|answer| answer.parent.includes(&parent)))
                .find_map(|answer| Some(refuses(Kind::BackendTlsPolicy, answer.refusal.as_ref()?))),
        }
    };
    Ok(parents.iter().filter_map(objection).collect())
}

fn backend_policy(draft: &mut Draft, tls: &Tls, verification: Option<&Verification>) -> Step {
    let app = draft.app;
    if tls.is_switching {
        return Ok(());
    }
    if tls.mount.secret_name().is_none() {
        return draft.remove(Kind::BackendTlsPolicy, app.name, When::Now);
    }
    let Some(Verification { host, roots, .. }) = verification else {
        return Ok(());
    };
    let target = |name| Reference { section_name: Some(name), ..Reference::to(Kind::Service, app.name) };
    let spec = PolicySpec {
        target_refs: ports::main_names(draft).into_iter().map(target).collect(),
        validation: Validation {
            hostname: host,
            ca_certificate_refs: roots.as_ref().map(|roots| [Reference::to(Kind::ConfigMap, roots.name())]),
            well_known_ca_certificates: roots.is_none().then_some("System"),
        },
    };
    // It would also apply to someone else's route of that name.
    let is_new = draft.child(Kind::BackendTlsPolicy, app.name)?.is_none();
    let route = is_new.then(|| Prerequisite::InPlace(draft.key(Kind::HttpRoute, app.name)));
    let after = route.into_iter().chain(roots.as_ref().and_then(Roots::prerequisite));
    draft.write(app.name, spec.into_child())?.after.extend(after);
    Ok(())
}
