//! What the controller of an Ingress needs in order to reach the pods. That API cannot say that they serve TLS, so
//! each controller has an annotation of its own.

use super::{ports, servers_transport};
use crate::{
    json,
    plan::{
        app::{App, Strings, given},
        certificate::Tls,
        draft::Draft,
        kind::Kind,
        reason::Reason,
        world::{Step, unless_unavailable},
    },
};

#[derive(Clone, Copy)]
struct Controller {
    /// A word in the name of its ingress class.
    word: &'static str,
    reads: Kind,
    annotations: &'static [(&'static str, Value)],
    /// It verifies the pods, and so must also be given their roots. The annotation alone would not help.
    needs_roots: bool,
    /// Its calls come from a load balancer, and not from a pod.
    is_outside: bool,
}

#[derive(Clone, Copy)]
enum Value {
    Text(&'static str),
    ServiceName,
    PortNames,
    Transport,
    ProtocolByPortName,
}

const NGINX: Controller = Controller::new(
    "nginx",
    Kind::Ingress,
    // Two controllers go by that name.
    &[
        ("nginx.ingress.kubernetes.io/backend-protocol", Value::Text("HTTPS")),
        ("nginx.org/ssl-services", Value::ServiceName),
    ],
);

const TRAEFIK_SCHEME: &str = "traefik.ingress.kubernetes.io/service.serversscheme";
const TRAEFIK: Controller = Controller::new(
    "traefik",
    Kind::Service,
    &[(TRAEFIK_SCHEME, Value::Text("https")), (servers_transport::ANNOTATION, Value::Transport)],
);

#[rustfmt::skip]
const CONTROLLERS: [Controller; 9] = {
    use {Kind::{Ingress, Service}, Value::*};
    [
        NGINX,
        Controller::new("haproxy", Ingress, &[("haproxy.org/server-ssl", Text("true"))]),
        Controller::new("contour", Service, &[("projectcontour.io/upstream-protocol.tls", PortNames)]),
        Controller::new("kong", Service, &[("konghq.com/protocol", Text("https"))]),
        Controller::new("alb", Ingress, &[("alb.ingress.kubernetes.io/backend-protocol", Text("HTTPS"))]).outside(),
        Controller::new("gce", Service, &[("cloud.google.com/app-protocols", ProtocolByPortName)]).outside(),
        Controller::new("azure", Ingress, &[("appgw.ingress.kubernetes.io/backend-protocol", Text("https"))]).outside().verifying(),
        TRAEFIK,
        Controller::new("openshift", Ingress, &[("route.openshift.io/termination", Text("reencrypt"))]).verifying(),
    ]
};

const EFFECT: &str = "tells the ingress controller to call the pods over HTTPS";

/// The ends of other annotations that settle the matter, under any controller's prefix.
const OTHER_HINTS: [&str; 5] =
    ["/backend-protocol", "/secure-backends", "/ssl-services", "/ssl-passthrough", "/tls-passthrough"];

impl Controller {
    const fn new(word: &'static str, reads: Kind, annotations: &'static [(&'static str, Value)]) -> Self {
        Self { word, reads, annotations, needs_roots: false, is_outside: false }
    }

    const fn outside(self) -> Self {
        Self { is_outside: true, ..self }
    }

    const fn verifying(self) -> Self {
        Self { needs_roots: true, ..self }
    }

    /// `None` unless the app has an Ingress of a known class. `child` is the kind that depends on the answer.
    fn of(draft: &mut Draft, child: Kind) -> Step<Option<Self>> {
        let app = draft.app;
        let annotated = [&app.route.annotations, &draft.metadata.annotations];
        let annotated = annotated.into_iter().find_map(|all| all.get("kubernetes.io/ingress.class"));
        let class = match (given(&app.route.ingress_class_name), annotated) {
            _ if !app.is_exposed() || app.is_knative() || !app.route.parent_refs.is_empty() => return Ok(None),
            (Some(class), _) => class.to_owned(),
            _ if draft.is_openshift()? => return Ok(None),
            (None, Some(class)) => class.clone(),
            // While Ingresses cannot be listed, that child stays as it is. A new app starts without the answer.
            (None, None) if draft.child(child, app.name)?.is_some() => default_class(draft)?,
            (None, None) => unless_unavailable(default_class(draft))?.unwrap_or_default(),
        };
        Ok(CONTROLLERS.into_iter().find(|it| class.split('-').any(|word| word == it.word)))
    }

    fn annotations(self, draft: &Draft) -> Strings {
        let names = ports::main_names(draft);
        let text = |value| match value {
            Value::Text(text) => text.to_owned(),
            Value::ServiceName => draft.app.name.to_owned(),
            Value::Transport => servers_transport::reference(draft.app),
            Value::PortNames => names.join(","),
            Value::ProtocolByPortName => {
                json::encode(&Strings::from_iter(names.iter().map(|it| (it.clone(), "HTTPS".into()))))
            }
        };
        self.annotations.iter().map(|(key, value)| ((*key).to_owned(), text(*value))).collect()
    }
}

/// The server fills that in when it creates the Ingress. By then only the mark may show that the component is new.
fn default_class(draft: &mut Draft) -> Step<String> {
    if !draft.app.is_legacy() {
        draft.mark_if_due(Kind::Ingress, draft.app.name)?;
    }
    let live = draft.child(Kind::Ingress, draft.app.name)?;
    Ok(live.and_then(|live| Some(live.ingress()?.class.to_string())).unwrap_or_default())
}

pub fn calls_from_outside(draft: &mut Draft) -> Step<bool> {
    Ok(Controller::of(draft, Kind::NetworkPolicy)?.is_some_and(|controller| controller.is_outside))
}

/// What the Ingress or the Service must say so that the controller calls the pods over HTTPS.
pub fn annotations(draft: &mut Draft, tls: &Tls, kind: Kind) -> Step<Strings> {
    let (app, controller) = (draft.app, Controller::of(draft, kind)?);
    match controller {
        Some(it) if it.word == TRAEFIK.word => {
            let is_annotated = kind == Kind::Service && transport(draft, tls)? == Transport::Ours;
            return Ok(if is_annotated { it.annotations(draft) } else { Strings::new() });
        }
        _ if is_stated(draft) => {}
        Some(it) if serves_https(app, tls) && !it.needs_roots && draft.corrects(it.reads, app.name, EFFECT)? => {
            return Ok(if it.reads == kind { it.annotations(draft) } else { Strings::new() });
        }
        _ if kind == Kind::Ingress && tls.mount.is_wanted() => warn_of_plain_text(draft, controller),
        _ => {}
    }
    Ok(Strings::new())
}

fn serves_https(app: App, tls: &Tls) -> bool {
    if tls.is_switching { !tls.mount.is_wanted() && !app.is_legacy() } else { app.assumes_https() }
}

/// What becomes of the ServersTransport that Traefik needs.
#[derive(PartialEq)]
enum Transport {
    Needless,
    Ours,
    /// With the reason.
    Missing(String),
}

fn transport(draft: &mut Draft, tls: &Tls) -> Step<Transport> {
    let app = draft.app;
    let stated = |key| app.service.annotations.get(key).or(draft.metadata.annotations.get(key));
    let is_users =
        stated(servers_transport::ANNOTATION).is_some() || stated(TRAEFIK_SCHEME).is_some_and(|it| it != "https");
    if is_users || Controller::of(draft, Kind::Service)?.is_none_or(|it| it.word != TRAEFIK.word) {
        return Ok(Transport::Needless);
    }
    Ok(match servers_transport::obstacle(draft)? {
        _ if app.is_legacy() && tls.mount.is_wanted() => Transport::Missing("The legacy API gets none".to_owned()),
        _ if !serves_https(app, tls) => Transport::Needless,
        Some(obstacle) => Transport::Missing(obstacle),
        None if draft.corrects(Kind::Service, app.name, EFFECT)? => Transport::Ours,
        None => Transport::Missing("It comes with the next edit of the spec".to_owned()),
    })
}

/// Returns whether the app gets a ServersTransport of ours.
pub fn report_transport(draft: &mut Draft, tls: &Tls) -> Step<bool> {
    let transport = transport(draft, tls)?;
    if let Transport::Missing(why) = &transport {
        let message = format!("Traefik needs a ServersTransport in order to verify the pods. {why}");
        draft.warn(Reason::PlainTextIngress, message);
    }
    Ok(transport == Transport::Ours)
}

/// Any value counts, which leaves a way to say that this port is plain on purpose.
fn is_stated(draft: &Draft) -> bool {
    let known = || CONTROLLERS.iter().flat_map(|controller| controller.annotations);
    let is_hint = |key: &str| known().any(|(hint, _)| key == *hint) || OTHER_HINTS.iter().any(|end| key.ends_with(end));
    let all = [&draft.app.route.annotations, &draft.metadata.annotations, &draft.app.service.annotations];
    all.into_iter().flat_map(Strings::keys).any(|key| is_hint(key))
}

fn warn_of_plain_text(draft: &mut Draft, controller: Option<Controller>) {
    let app = draft.app;
    // A controller that we do not know may go by the port, as Traefik does.
    if controller.is_none() && (app.port() == 443 || app.port_name().starts_with("https")) {
        return;
    }
    let controller = controller.unwrap_or(NGINX);
    let field = if controller.reads == Kind::Ingress { "route" } else { "service" };
    let (key, value) = controller.annotations(draft).pop_first().unwrap_or_default();
    let rest = if controller.needs_roots { "and have it trust their CA" } else { "or your controller's equivalent" };
    let message = format!(
        "The pods have a TLS certificate, but nothing tells the controller of Ingress {} to call them over HTTPS. \
         Add `{key}: {value:?}` to spec.{field}.annotations, {rest}",
        app.name
    );
    draft.warn(Reason::PlainTextIngress, message);
}
