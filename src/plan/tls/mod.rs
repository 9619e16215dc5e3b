//! Where the pods' certificate comes from, and the gate that holds the first rollout until it is usable.

mod certificate;
mod chain;
mod gate;
mod order;
mod reissue;
mod trust_bundle;

use std::rc::Rc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
pub use trust_bundle::{Bundle, NAME as TRUST_BUNDLE};

use super::{
    Draft, Kind, Live, Serving, Severity, Step, given, status,
    workload::{self, WorkloadFacts},
};
use crate::{
    api::CertificateStatus,
    certs::{Leaf, SecretFacts},
};

const SERVICE_CA_ANNOTATIONS: [&str; 2] =
    ["service.beta.openshift.io/serving-cert-secret-name", "service.alpha.openshift.io/serving-cert-secret-name"];

/// What the other steps need to know.
#[derive(Default)]
pub struct Tls {
    /// The Secret that the pods mount.
    pub secret_name: Option<String>,
    /// That Secret, if a pod could start on it.
    pub mounted: Option<Rc<Live>>,
    /// Its content is final, and so worth restarting pods for.
    pub is_final: bool,
    /// The pod template must stay as it is, because new pods would have no certificate to serve.
    pub holds_template: bool,
    /// Either the certificate is usable or the first rollout is behind us.
    pub is_gate_open: bool,
    pub uses_trust_bundle: bool,
    /// Asks OpenShift's service CA for the Secret.
    pub service_annotation: Option<(String, String)>,
    /// The Secret for the public host.
    pub route_secret: Option<String>,
}

impl Tls {
    pub fn facts(&self) -> Option<&SecretFacts> {
        self.mounted.as_ref()?.secret()
    }

    pub fn leaf(&self) -> Option<&Leaf> {
        self.facts()?.leaf.as_ref().ok()
    }

    /// OpenShift issues a certificate only for a Service that exists.
    pub fn needs_service(&self) -> bool {
        self.service_annotation.is_some()
    }

    fn mount(&mut self, name: &str, secret: Option<Rc<Live>>) {
        self.secret_name = Some(name.to_owned());
        self.is_final = secret.is_some();
        self.mounted = secret;
    }
}

pub fn plan(draft: &mut Draft) -> Step<Tls> {
    let running = workload::running(draft)?;
    let running = running.as_ref().and_then(|live| live.workload());
    let status = &draft.app.component.status;
    let former = running.map_or(status.references.get(status::SECRET_REFERENCE), WorkloadFacts::tls_secret);
    let has_launched = running.is_some() || former.is_some() || status.observed_generation.is_some();

    let mut tls = Tls::default();
    let is_ready = draft.attempt(|draft| service_certificate(draft, running, &mut tls))?.unwrap_or(false);
    if !is_ready {
        fall_back(draft, former, &mut tls)?;
    }
    report(draft, &tls, running.is_some());

    let is_route_ready = draft.attempt(|draft| certificate::for_route(draft, &mut tls))?.unwrap_or(false);
    // The legacy API waits for both. In v1 an ACME challenge may need the Ingress first.
    tls.is_gate_open = has_launched || (is_ready && (is_route_ready || !draft.app.is_legacy()));
    Ok(tls)
}

/// Settles on a source, and returns whether it has delivered.
fn service_certificate(draft: &mut Draft, running: Option<&WorkloadFacts>, tls: &mut Tls) -> Step<bool> {
    let app = draft.app;
    let own = given(&app.service.certificate_secret_ref).filter(|_| !app.is_knative());
    let annotated = SERVICE_CA_ANNOTATIONS.into_iter().find_map(|key| Some((key, app.service.annotations.get(key)?)));
    let asks_issuer = app.service.certificate.as_ref().is_some_and(|it| app.is_legacy() || it.issuer_ref.is_some());
    let is_wanted =
        !app.is_knative() && if app.is_legacy() { asks_issuer } else { app.assumes_https() && own.is_none() };

    if !is_wanted {
        draft.plan.status.certificate = None;
    } else if let Some((key, name)) = annotated.filter(|_| !app.is_legacy()) {
        service_ca(draft, key, name, running, tls)?;
    } else if draft.serves(Kind::Certificate)? {
        let is_issued = certificate::for_service(draft, running, tls)?;
        // The legacy API waits for its Certificate even where another Secret is mounted.
        return Ok(own.map_or(Ok(true), |name| provided(draft, name, running, tls))? && is_issued);
    } else if !asks_issuer && draft.is_openshift()? {
        let [key, _] = SERVICE_CA_ANNOTATIONS;
        service_ca(draft, key, &format!("{}-svc-tls-ocp", app.name), running, tls)?;
    } else {
        return no_source(draft).map(|()| false);
    }
    if let Some(name) = own {
        provided(draft, name, running, tls)?;
    }
    let is_ready = tls.secret_name.is_none() || tls.mounted.is_some();
    if is_ready {
        draft.remove(Kind::Certificate, &order::service_certificate_name(app))?;
    }
    Ok(is_ready)
}

fn service_ca(draft: &mut Draft, key: &str, name: &str, running: Option<&WorkloadFacts>, tls: &mut Tls) -> Step {
    draft.plan.status.certificate = None;
    tls.service_annotation = Some((key.to_owned(), name.to_owned()));
    provided(draft, name, running, tls).map(drop)
}

/// A Secret that someone else fills. It may hold a format that only the app understands, so bad
/// content blocks nothing, unless it would replace a good certificate.
fn provided(draft: &mut Draft, name: &str, running: Option<&WorkloadFacts>, tls: &mut Tls) -> Step<bool> {
    let secret = draft.lookup(Kind::Secret, name)?;
    let facts = secret.as_ref().and_then(|live| live.secret());
    let is_tolerable =
        facts.is_some_and(|facts| facts.has_data) && !running.is_some_and(WorkloadFacts::had_good_certificate);
    match gate::usable(draft, name, facts) {
        Ok(_) => {}
        Err(defect) if is_tolerable => draft.warn(status::SECRET_NOT_USABLE, defect),
        Err(defect) => {
            draft.wait_for(Kind::Secret, name, status::SECRET_NOT_USABLE, defect);
            tls.mount(name, None);
            return Ok(false);
        }
    }
    tls.mount(name, secret);
    Ok(true)
}

fn no_source(draft: &mut Draft) -> Step {
    let cause = match draft.world.serving(Kind::Certificate)? {
        Serving::OnlyIn(versions) => format!(
            "cert-manager serves only {}, which is not supported. Install a release that serves cert-manager.io {}",
            versions.join(", "),
            Kind::Certificate.info().versions.join(", "),
        ),
        _ => "TLS needs a certificate, but cert-manager is not installed. Install it".to_owned(),
    };
    let ways_out = match draft.app.is_legacy() {
        true => {
            "or replace spec.service.certificate with your own Secret in spec.service.certificateSecretRef, or remove it to turn TLS off"
        }
        false => "or name your own Secret in spec.service.certificateSecretRef, or set spec.manageTLS to false",
    };
    draft.plan.status.certificate = None;
    draft.block(Severity::Waiting, status::CERT_MANAGER_UNAVAILABLE, format!("{cause}, {ways_out}"));
    Ok(())
}

/// While the wanted certificate is not there, edits go ahead on the one that pods mount already.
fn fall_back(draft: &mut Draft, former: Option<&String>, tls: &mut Tls) -> Step {
    (tls.mounted, tls.is_final, tls.holds_template) = (None, false, true);
    let Some(name) = former else { return Ok(()) };
    tls.secret_name = Some(name.clone());
    let Some(secret) = draft.attempt(|draft| draft.lookup(Kind::Secret, name))? else {
        return Ok(());
    };
    match gate::usable(draft, name, secret.as_ref().and_then(|live| live.secret())) {
        Ok(_) => (tls.mounted, tls.holds_template) = (secret, false),
        Err(defect) if draft.plan.blockers.iter().any(|blocker| blocker.message.contains(&defect)) => {}
        Err(defect) => draft.wait_for(Kind::Secret, name, status::CERTIFICATE_NOT_READY, defect),
    }
    Ok(())
}

fn report(draft: &mut Draft, tls: &Tls, is_running: bool) {
    if is_running {
        status::set_reference(&mut draft.plan.status, status::SECRET_REFERENCE, tls.secret_name.clone());
    }
    let Some(name) = &tls.secret_name else { return };
    let certificate = draft.plan.status.certificate.get_or_insert_with(CertificateStatus::default);
    certificate.secret_name = Some(name.clone());
    certificate.not_after = tls.leaf().map(|leaf| Time(leaf.chain_expires));
    if let Some(leaf) = tls.leaf().filter(|leaf| leaf.chain_expires < leaf.expires) {
        let (ca, own) = (leaf.chain_expires, leaf.expires);
        draft.warn(
            "CaExpiresFirst",
            format!(
                "A CA above the certificate in Secret {name} expires at {ca}, before the certificate does at {own}"
            ),
        );
    }
}
