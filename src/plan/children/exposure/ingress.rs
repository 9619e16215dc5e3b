//! The Ingress.

use k8s_openapi::api::networking::v1::{
    HTTPIngressPath, HTTPIngressRuleValue, Ingress, IngressBackend, IngressRule, IngressServiceBackend, IngressSpec,
    IngressTLS, ServiceBackendPort,
};

use super::entrance::{self, Entrance, paths};
use crate::plan::{
    app::given, certificate::Tls, children::ingress_controller, draft::Draft, kind::Kind, observed::Challenge,
    world::Step,
};

pub fn plan(draft: &mut Draft, tls: &Tls) -> Step<Entrance> {
    let app = draft.app;
    let host = app.public_host(draft.settings);
    let port = ServiceBackendPort { name: Some(draft.ports.published.name.clone()), number: None };
    let service = IngressServiceBackend { name: app.name.to_owned(), port: Some(port) };
    let paths = paths(app).into_iter().map(|(path, type_)| HTTPIngressPath {
        path: path.map(str::to_owned),
        path_type: type_.unwrap_or("ImplementationSpecific").to_owned(),
        backend: IngressBackend { service: Some(service.clone()), resource: None },
    });
    let mut rules =
        vec![IngressRule { host: host.clone(), http: Some(HTTPIngressRuleValue { paths: paths.collect() }) }];
    let live = draft.child(Kind::Ingress, app.name)?;
    carry_over(live.as_ref().and_then(|live| live.ingress()).map_or(&[], |live| &live.challenges), &mut rules);

    let effect = "serves the certificate in spec.route, as the default for any host";
    let is_secure =
        tls.route_secret.is_some() && (host.is_some() || draft.corrects(Kind::Ingress, app.name, effect)?);
    let certificate = IngressTLS { hosts: host.clone().map(|host| vec![host]), secret_name: tls.route_secret.clone() };
    let spec = IngressSpec {
        ingress_class_name: given(&app.route.ingress_class_name).map(str::to_owned),
        rules: Some(rules),
        tls: is_secure.then(|| vec![certificate]),
        default_backend: None,
    };
    let mut ingress = Ingress { spec: Some(spec), ..Ingress::default() };
    ingress.metadata.annotations = Some(ingress_controller::annotations(draft, tls, Kind::Ingress)?);
    entrance::write(draft, app.name, ingress)?;
    Ok(Entrance { host, is_secure, may_take_calls: true, is_refused: false })
}

/// The server treats the rules as one value, so cert-manager's paths stay only if we send them too.
/// They go where cert-manager puts them: ahead of their host's paths, or in a rule at the end.
fn carry_over(challenges: &[Challenge], rules: &mut Vec<IngressRule>) {
    for for_host in challenges.chunk_by(|one, next| one.host == next.host) {
        let host = for_host.first().and_then(|challenge| challenge.host.clone());
        let rule = match rules.iter_mut().find(|rule| rule.host == host) {
            Some(rule) => rule,
            None => rules.push_mut(IngressRule { host, http: None }),
        };
        rule.http.get_or_insert_default().paths.splice(..0, for_host.iter().map(|challenge| challenge.path.clone()));
    }
}
