//! The ListenerSet, which adds the app's own HTTPS listener to a Gateway that others own.

use serde::Serialize;

use crate::{
    api::ParentReference,
    json::Json,
    plan::{
        app::{App, given},
        certificate::Tls,
        draft::{Draft, child::CustomSpec},
        kind::Kind,
        observed::{Answer, Parent, excerpt::excerpt},
        reason::{Notice, Reason},
        world::{Query, Step},
    },
};

const HTTPS_PORT: i32 = 443;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SetSpec<'a> {
    parent_ref: GatewayName<'a>,
    listeners: [Listener<'a>; 1],
}

#[derive(Serialize)]
struct GatewayName<'a> {
    name: &'a str,
    namespace: Option<&'a str>,
}

#[derive(Serialize)]
struct Listener<'a> {
    name: &'a str,
    protocol: &'a str,
    port: i32,
    hostname: Option<&'a str>,
    tls: Termination<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Termination<'a> {
    certificate_refs: [SecretName<'a>; 1],
}

#[derive(Serialize)]
struct SecretName<'a> {
    name: &'a str,
}

impl CustomSpec for SetSpec<'_> {
    const KIND: Kind = Kind::ListenerSet;
}

/// How the HTTPRoute reaches the Gateway through the ListenerSet.
pub struct Attachment {
    pub parents: Vec<ParentReference>,
    /// The host, with any unusual port.
    pub address: Option<String>,
    /// Set until the Gateway has accepted the ListenerSet.
    pub objection: Option<Notice>,
}

pub fn as_parent(app: App) -> ParentReference {
    let info = Kind::ListenerSet.info();
    let (group, kind) = (Some(info.group.to_owned()), Some(info.kind.to_owned()));
    ParentReference { group, kind, name: app.name.to_owned(), ..ParentReference::default() }
}

/// `None` unless the spec asks for one.
pub fn plan(draft: &mut Draft, tls: &Tls, host: Option<&str>) -> Step<Option<Attachment>> {
    let app = draft.app;
    let (Some(asked), Some(secret), [gateway]) = (&app.route.listener, &tls.route_secret, &app.route.parent_refs[..])
    else {
        return Ok(None);
    };
    let port = asked.port.unwrap_or(HTTPS_PORT);
    let tls = Termination { certificate_refs: [SecretName { name: secret }] };
    let spec = SetSpec {
        parent_ref: GatewayName { name: &gateway.name, namespace: given(&gateway.namespace) },
        listeners: [Listener { name: "https", protocol: "HTTPS", port, hostname: host, tls }],
    };
    draft.write(app.name, spec.into_child())?;
    let mut parents = vec![as_parent(app)];
    parents.extend(parents_to_keep(draft)?);
    let address = host.map(|host| if port == HTTPS_PORT { host.to_owned() } else { format!("{host}:{port}") });
    Ok(Some(Attachment { parents, address, objection: objection(draft, gateway)? }))
}

/// A route that takes calls on the Gateway's own listeners goes on doing so until the ListenerSet has accepted it.
fn parents_to_keep(draft: &Draft) -> Step<Vec<ParentReference>> {
    let (app, own) = (draft.app, Parent::of(&as_parent(draft.app), draft.app.namespace));
    let Some(route) = draft.child(Kind::HttpRoute, app.name)? else { return Ok(Vec::new()) };
    if route.answers().unwrap_or_default().iter().any(|it| it.parent == own && it.refusal.is_none()) {
        return Ok(Vec::new());
    }
    let route = draft.world.read(&Query::Object(draft.key(Kind::HttpRoute, app.name)))?;
    let live: Vec<_> =
        route.items("/spec/parentRefs").iter().map(|it| Parent::of(&excerpt(it), app.namespace)).collect();
    Ok(app.route.parent_refs.iter().filter(|it| live.contains(&Parent::of(it, app.namespace))).cloned().collect())
}

fn objection(draft: &Draft, gateway: &ParentReference) -> Step<Option<Notice>> {
    let (name, gateway) = (draft.app.name, Parent::of(gateway, draft.app.namespace));
    let live = draft.child(Kind::ListenerSet, name)?;
    Ok(match live.as_ref().and_then(|live| live.answers()?.first()) {
        Some(Answer { refusal: None, .. }) => None,
        Some(Answer { refusal: Some(why), .. }) => {
            Some(Reason::RouteNotAccepted.because(format!("{gateway} refuses ListenerSet {name}: {why}")))
        }
        None => Some(Reason::RoutePending.because(format!(
            "Waiting for {gateway} to accept ListenerSet {name}. The Gateway must exist, its controller must \
             support that kind, and its allowedListeners must admit this namespace"
        ))),
    })
}
