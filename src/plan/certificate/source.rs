//! Where the pods' certificate comes from.

use super::{
    gate,
    issuer::Reach,
    key_stores::KeyStores,
    mount::{Awaited, Delivery, Mounted},
    own,
};
use crate::plan::{
    app::given,
    draft::{Draft, removal::When},
    kind::Kind,
    names::SERVICE_CA_ANNOTATIONS,
    observed::{Dependency, Signing, Workload},
    reason::Reason,
    trust,
    world::{Serving, Step},
};

pub enum Source<'a> {
    NoTls,
    UsersSecret(&'a str),
    ServiceCa {
        annotation: &'a str,
        secret: String,
    },
    /// The legacy API waits for its Certificate even where the user's own Secret is mounted.
    CertManager {
        users_secret: Option<&'a str>,
    },
    /// A certificate is wanted, and the cluster has nothing to issue it.
    Missing,
}

impl<'a> Source<'a> {
    pub fn choose(draft: &Draft<'a>, trust: &'a trust::Facts, running: Option<&'a Workload>) -> Step<Self> {
        let app = draft.app;
        if draft.is_frozen() {
            return Ok(match (&trust.spec.signing, running.and_then(Workload::tls_secret)) {
                (Signing::Issued { .. }, _) => Self::CertManager { users_secret: None },
                (_, secret) => secret.map_or(Self::NoTls, |secret| Self::UsersSecret(secret)),
            });
        }
        let users_secret = given(&app.service.certificate_secret_ref);
        let asks_issuer = app.service.certificate.as_ref().is_some_and(|it| app.is_legacy() || it.issuer_ref.is_some());
        let is_managed = if app.is_legacy() { asks_issuer } else { app.assumes_https() && users_secret.is_none() };
        Ok(match app.service_ca_request() {
            _ if app.is_knative() => Self::NoTls,
            _ if !is_managed => users_secret.map_or(Self::NoTls, Self::UsersSecret),
            Some((annotation, secret)) if !app.is_legacy() => Self::ServiceCa { annotation, secret: secret.clone() },
            _ if draft.world.serves(Kind::Certificate)? => Self::CertManager { users_secret },
            // OpenShift issues a certificate only for a Service.
            _ if !asks_issuer && app.has_service() && draft.is_openshift()? => {
                let [annotation, _] = SERVICE_CA_ANNOTATIONS;
                Self::ServiceCa { annotation, secret: format!("{}-svc-tls-ocp", app.name) }
            }
            _ => Self::Missing,
        })
    }

    pub fn deliver(
        &self,
        draft: &mut Draft,
        running: Option<&Workload>,
        trust: &trust::Facts,
        stores: &KeyStores,
    ) -> Step<(Delivery, Reach)> {
        let delivery = match self {
            Self::CertManager { users_secret: None } => {
                return own::for_service(draft, trust, stores);
            }
            Self::CertManager { users_secret: Some(name) } => {
                let (issued, _) = own::for_service(draft, trust, stores)?;
                let awaited = |_| Awaited { secret: Some((*name).to_owned()), is_defect_reported: false };
                let provided = provided(draft, name, running)?;
                return Ok((provided.and_then(|mounted| issued.map(|_| mounted).map_err(awaited)), Reach::default()));
            }
            Self::NoTls => Ok(None),
            Self::UsersSecret(name) => provided(draft, name, running)?,
            Self::ServiceCa { secret, .. } => provided(draft, secret, running)?,
            Self::Missing => report_missing(draft).map(Err)?,
        };
        draft.plan.status_mut().certificate = None;
        if let (Ok(mounted), false) = (&delivery, draft.is_frozen()) {
            remove_certificate(draft, mounted.as_ref())?;
        }
        Ok((delivery, Reach::default()))
    }

    pub fn service_annotation(self) -> Option<(String, String)> {
        if let Self::ServiceCa { annotation, secret } = self { Some((annotation.to_owned(), secret)) } else { None }
    }
}

/// A Secret that someone else fills. It may hold a format that only the app understands, so bad
/// content blocks nothing, unless running pods would be moved to it from something better.
fn provided(draft: &mut Draft, name: &str, running: Option<&Workload>) -> Step<Delivery> {
    let secret = draft.lookup(Kind::Secret, name)?;
    let facts = secret.as_ref().and_then(|live| live.secret());
    let is_worse = running.is_some_and(Workload::had_good_certificate)
        || facts.is_some_and(|facts| facts.defect.is_some() && gate::would_spoil_pods(draft, name, facts));
    match gate::loadable(draft, name, secret.as_deref()) {
        Ok(_) => {}
        Err(defect) if facts.is_some_and(|facts| facts.has_data) && !is_worse => {
            draft.warn(Reason::SecretNotUsable, defect);
        }
        Err(defect) => {
            draft.wait_for(Kind::Secret, name);
            draft.block(Reason::SecretNotUsable, defect);
            return Ok(Err(Awaited { secret: Some(name.to_owned()), is_defect_reported: true }));
        }
    }
    Ok(Ok(secret.map(|secret| Mounted { name: name.to_owned(), secret })))
}

/// cert-manager may be set to delete a Secret with its Certificate, so that stays while pods mount it.
fn remove_certificate(draft: &mut Draft, successor: Option<&Mounted>) -> Step {
    let name = draft.app.certificate_name();
    let live = draft.get(Kind::Certificate, &name).ok().flatten();
    let Some(secret) = live.as_ref().and_then(|live| live.certificate()).map(|state| &state.secret_name) else {
        return Ok(());
    };
    let is_handed_over = successor.is_some_and(|successor| successor.name == *secret);
    let when = if is_handed_over { When::Now } else { When::Unused(Dependency::TlsSecret(secret)) };
    draft.remove(Kind::Certificate, &name, when)
}

fn report_missing(draft: &mut Draft) -> Step<Awaited> {
    let cause = match draft.world.serving(Kind::Certificate)? {
        Serving::OnlyIn(versions) => format!(
            "cert-manager serves only {}, which is not supported. Install a release that serves cert-manager.io {}",
            versions.join(", "),
            Kind::Certificate.info().versions.join(", "),
        ),
        _ => "TLS needs a certificate, but cert-manager is not installed. Install it".to_owned(),
    };
    let ways_out = if draft.app.is_legacy() {
        "or replace spec.service.certificate with your own Secret in spec.service.certificateSecretRef, \
         or remove it to turn TLS off"
    } else {
        "or name your own Secret in spec.service.certificateSecretRef, or set spec.manageTLS to false"
    };
    draft.block(Reason::CertManagerUnavailable, format!("{cause}, {ways_out}"));
    Ok(Awaited::default())
}
