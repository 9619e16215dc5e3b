//! The Secret that tells other apps how to reach this one.

use std::collections::BTreeMap;

use k8s_openapi::{
    ByteString,
    api::core::v1::{LocalObjectReference, Secret},
};

use crate::{
    certs::{Authority, Pem, secret_keys, secret_pem, secret_text, secret_value},
    plan::{
        app::is_on,
        certificate::{Mount, Tls},
        draft::{Draft, removal::When},
        kind::Kind,
        world::Step,
    },
};

pub fn plan(draft: &mut Draft, tls: &Tls) -> Step {
    let app = draft.app;
    let name = format!("{}-expose-binding", app.name);
    if !is_on(app.service.bindable) {
        // Secrets are not listed, so the status is what remembers that there is one to remove.
        if app.component.status.binding.is_some() {
            draft.remove(Kind::Secret, &name, When::Now)?;
            if draft.child(Kind::Secret, &name)?.is_none() {
                draft.plan.status_mut().binding = None;
            }
        }
        return Ok(());
    }
    // Better the last good address and certificate than none, while the pods cannot serve the new.
    if !app.is_legacy() && (tls.is_switching || matches!(tls.mount, Mount::Unusable(Some(_)))) {
        return Ok(());
    }

    if draft.lacks_settings(&["clusterDomain"], app.component.status.binding.is_some())? {
        return Ok(());
    }

    let overrides = draft.read_secret(&format!("{name}-override"))?;
    let mut data: BTreeMap<&str, Vec<u8>> =
        secret_keys(&overrides).filter_map(|key| Some((key, secret_value(&overrides, key)?))).collect();
    let mut fill =
        |key, default: String| String::from_utf8_lossy(data.entry(key).or_insert(default.into_bytes())).into_owned();

    let host = fill("host", format!("{}.{}", app.service_host(), draft.settings.cluster_domain));
    let protocol = fill("protocol", if app.assumes_https() { "https" } else { "http" }.to_owned());
    let base_path = fill("basePath", "/".to_owned());
    let port = fill("port", if app.is_knative() { String::new() } else { draft.ports.published.number.to_string() });
    let port = if port.is_empty() { port } else { format!(":{port}") };
    let slash = if base_path.is_empty() || base_path.starts_with('/') { "" } else { "/" };
    fill("uri", format!("{protocol}://{host}{port}{slash}{base_path}"));

    if !app.is_legacy() {
        if let Some(secret) = tls.mount.secret_name() {
            fill("certificates", certificates(draft, tls, secret, &name)?);
        }
        if let Some(uri) = draft.plan.status.endpoints.first().and_then(|endpoint| endpoint.uri.as_ref()) {
            fill("ingress-uri", format!("{}{base_path}", uri.replacen("://*", "://", 1)));
        }
    }

    let data = data.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value))).collect();
    let secret = Secret { type_: Some("Opaque".to_owned()), data: Some(data), ..Secret::default() };
    draft.write(&name, secret)?.is_sensitive = true;
    draft.plan.status_mut().binding = Some(LocalObjectReference { name });
    Ok(())
}

/// The pods' chain and roots, and no other part of their files.
fn certificates(draft: &Draft, tls: &Tls, secret: &str, binding: &str) -> Step<String> {
    let (secret, files) = (draft.read_secret(secret)?, ["tls.crt", "ca.crt"]);
    let chain = files.map(|file| secret_pem(&secret, file).text()).concat();
    let (own, changing) = (Authority::parse_all(chain.as_bytes()), tls.changing_roots(draft)?);
    let others = Authority::parse_all(changing.as_bytes()).into_iter().filter(|root| !own.contains(root));
    let others: String = others.map(|root| format!("\n{}", root.pem)).collect();

    // Apps that mount the binding may restart when it changes, so a sound text from before a takeover stays.
    let as_saved = files.map(|file| secret_text(&secret, file)).concat();
    if as_saved != chain {
        let (saved, published) =
            (Pem::read(as_saved.as_bytes()), secret_text(&*draft.read_secret(binding)?, "certificates"));
        if saved.defects.is_empty() && !saved.has_key() && published == as_saved + &others {
            return Ok(published);
        }
    }
    Ok(chain + &others)
}
