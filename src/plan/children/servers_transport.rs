//! Traefik's ServersTransport. Behind an Ingress, Traefik would otherwise expect the pod's IP in its certificate.

use serde::Serialize;

use super::verification::{self, Roots, Verification};
use crate::{
    json,
    plan::{
        app::App,
        draft::{Draft, child::CustomSpec, removal::When},
        kind::Kind,
        reason::Reason,
        world::{Need, Step},
    },
};

pub const ANNOTATION: &str = "traefik.ingress.kubernetes.io/service.serverstransport";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TransportSpec<'a> {
    server_name: &'a str,
    /// Without any, Traefik goes by its system's roots.
    #[serde(rename = "rootCAs")]
    root_cas: Option<[RootSource<'a>; 1]>,
    certificates_secrets: Option<[String; 1]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RootSource<'a> {
    config_map: &'a str,
}

impl CustomSpec for TransportSpec<'_> {
    const KIND: Kind = Kind::ServersTransport;
}

/// Traefik joins namespace and name with a hyphen, so `a-b/c` and `a/b-c` would share one transport.
fn name(app: App) -> String {
    format!("{}-{:.8}", app.name, json::digest(app.service_host()))
}

/// The value of [`ANNOTATION`]. Traefik reads several hyphens in a row as one.
pub fn reference(app: App) -> String {
    let joined = format!("{}-{}", app.namespace, name(app));
    let words: Vec<_> = joined.split('-').filter(|word| !word.is_empty()).collect();
    format!("{}@kubernetescrd", words.join("-"))
}

/// Why the operator cannot write one, if it cannot.
pub fn obstacle(draft: &Draft) -> Step<Option<String>> {
    match draft.world.serves(Kind::ServersTransport) {
        Ok(true) => Ok(None),
        Ok(false) => Ok(Some("This cluster lacks Traefik's CRDs (traefik.io/v1alpha1)".to_owned())),
        Err(Need::Unavailable(refusal)) if refusal.reason == Reason::Forbidden => Ok(Some(refusal.message)),
        Err(need) => Err(need),
    }
}

/// While the certificate is in doubt, there is no `verification`, and it stays as it is.
pub fn plan(draft: &mut Draft, is_wanted: bool, verification: Option<&Verification>) -> Step {
    let name = name(draft.app);
    if !is_wanted {
        return draft.remove(Kind::ServersTransport, &name, When::InPlace(&[draft.key(Kind::Service, draft.app.name)]));
    }
    let Some(Verification { host, roots, .. }) = verification else { return Ok(()) };
    let spec = TransportSpec {
        server_name: host,
        root_cas: roots.as_ref().map(|roots| [RootSource { config_map: roots.name() }]),
        certificates_secrets: verification::client_secret(draft)?.map(|secret| [secret]),
    };
    draft.write(&name, spec.into_child())?.after.extend(roots.as_ref().and_then(Roots::prerequisite));
    Ok(())
}
