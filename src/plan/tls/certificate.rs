//! A component's own Certificates.

use serde_json::{Value, json};

use super::{Tls, chain, gate, order, reissue};
use crate::{
    api::{CertificateSpec, CertificateStatus, IssuerRef},
    certs::{CertificateState, Issuer, Version},
    json,
    plan::{Blocker, Draft, Kind, Need, Serving, Severity, Step, given, status, workload::WorkloadFacts},
};

/// Releases of the Go operator up to 1.3.3 asked for only this many of the default names.
const OLD_NAME_COUNT: usize = 2;

/// Returns whether the certificate has been issued as asked.
pub fn for_service(draft: &mut Draft, running: Option<&WorkloadFacts>, tls: &mut Tls) -> Step<bool> {
    let app = draft.app;
    let name = order::service_certificate_name(app);
    let asked = app.service.certificate.clone().unwrap_or_default();
    let mut spec = order::for_service(app, draft.settings);
    let live = draft.child(Kind::Certificate, &name)?;
    let live = live.as_ref().and_then(|live| live.certificate());
    // More names would mean a new certificate, which a takeover must not cause.
    if !app.is_legacy()
        && asked.dns_names.is_empty()
        && live.is_some_and(|live| live.dns_name_count == OLD_NAME_COUNT)
        && running.is_some_and(WorkloadFacts::is_inherited)
    {
        spec.dns_names.truncate(OLD_NAME_COUNT);
    }
    let secret_name = spec.secret_name.clone().unwrap_or_default();
    tls.mount(&secret_name, None);

    let mut chain = chain::Chain::default();
    if spec.issuer_ref.is_none() {
        chain = chain::plan(draft, running.map(|_| secret_name.as_str()))?;
        let issuer = live.filter(|_| chain.is_changing).map_or(chain.issuer, |live| &live.issuer.name);
        spec.issuer_ref = Some(IssuerRef { name: issuer.to_owned(), kind: None, group: None });
        tls.uses_trust_bundle = chain.has_bundle;
    }
    draft.plan.status.certificate = Some(CertificateStatus {
        name: Some(name.clone()),
        api_version: Some(draft.api_version(Kind::Certificate)?),
        issuer: spec.issuer_ref.as_ref().map(|issuer| Issuer::from(issuer).to_string()),
        ..CertificateStatus::default()
    });
    match (chain.pending, live) {
        (Some(pending), None) => {
            pending.report(draft, "service", &name);
            return Ok(false);
        }
        (Some(gate::Pending(Some(cause))), Some(_)) => draft.warn("IssuerNotReady", cause),
        _ => {}
    }

    place(draft, &name, &spec, &asked, live)?;
    let mut issued = gate::check(draft, &name, &spec)?;
    if let Ok(secret) = &issued
        && let Some(why) = reissue::plan(draft, &name, secret, running, !chain.is_changing)?
    {
        issued = Err(gate::Pending(Some(why)));
    }
    tls.mount(&secret_name, issued.map_err(|pending| pending.report(draft, "service", &name)).ok());
    Ok(tls.mounted.is_some())
}

/// Returns whether the public host has its certificate, or needs none from us.
pub fn for_route(draft: &mut Draft, tls: &mut Tls) -> Step<bool> {
    let app = draft.app;
    let name = order::route_certificate_name(app);
    tls.route_secret = given(&app.route.certificate_secret_ref).map(str::to_owned);
    let Some(asked) = app.route.certificate.as_ref().filter(|_| app.is_exposed() && !app.is_knative()) else {
        return draft.remove(Kind::Certificate, &name).map(|()| true);
    };
    let Some(spec) = order::for_route(app, asked, draft.settings) else {
        let message =
            "spec.route.certificate has no name to certify: set spec.route.host, or the operator's defaultHostname";
        draft.block(Severity::Stalled, status::INVALID_SPEC, message);
        return Ok(false);
    };
    tls.route_secret = tls.route_secret.take().or(spec.secret_name.clone());
    let live = draft.child(Kind::Certificate, &name)?;
    place(draft, &name, &spec, asked, live.as_ref().and_then(|live| live.certificate()))?;
    Ok(gate::check(draft, &name, &spec)?.map_err(|pending| pending.report(draft, "route", &name)).is_ok())
}

fn place(
    draft: &mut Draft,
    name: &str,
    spec: &CertificateSpec,
    asked: &CertificateSpec,
    live: Option<&CertificateState>,
) -> Step {
    let secret = spec.secret_name.as_deref().unwrap_or_default();
    let writers = draft.world.linked(&draft.key(Kind::Certificate, secret))?;
    if let Some((rival, _)) = writers.iter().find(|(key, _)| *key.name != *name) {
        let message = format!(
            "Certificate {} already writes Secret {secret}; remove it, or choose another secretName",
            rival.name
        );
        if live.is_none_or(|live| live.secret_name != secret) {
            return Err(Need::Unavailable(Blocker::new(Severity::Waiting, status::SECRET_CONFLICT, message)));
        }
        draft.warn(status::SECRET_CONFLICT, message);
    }

    let (mut encoded, left_out) = encode(draft, spec)?;
    // Our own defaults go without a word.
    let unsupported = if left_out.is_empty() { left_out } else { encode(draft, asked)?.1 };
    if !unsupported.is_empty() {
        let fields = unsupported.join(", ");
        draft.warn(
            "FieldUnsupported",
            format!("The installed cert-manager has no {fields}, so Certificate {name} goes without"),
        );
    }
    if let Some(mark) = live.and_then(|live| live.issuer_mark.as_ref()) {
        json::merge(&mut encoded, json!({"secretTemplate": {"annotations": {CertificateState::ISSUER_MARK: mark}}}));
    }
    let mut content = json::nest("/spec", encoded);
    if !spec.annotations.is_empty() {
        json::set(&mut content, "/metadata/annotations", json!(spec.annotations));
    }
    draft.apply(Kind::Certificate, name, content).map(drop)
}

pub fn version(draft: &Draft) -> Step<Version> {
    Ok(match draft.world.serving(Kind::Certificate)? {
        Serving::At(name) => Version::named(name).unwrap_or(Version::V1),
        _ => Version::V1,
    })
}

/// The spec as the installed CRD takes it, and the fields that had to be left out.
pub fn encode(draft: &Draft, spec: &CertificateSpec) -> Step<(Value, Vec<String>)> {
    let mut encoded = version(draft)?.encode(spec);
    let unsupported = draft.world.certificate_fields().strip(&mut encoded);
    Ok((encoded, unsupported))
}
