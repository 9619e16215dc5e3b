//! The CA that a namespace's components share: a self-signed Issuer, a CA Certificate from it, and
//! the Issuer that signs with that. Nothing owns them, and they are never deleted.

use std::rc::Rc;

use serde_json::{Value, json};

use super::{
    certificate,
    gate::{self, Pending},
    order, trust_bundle,
};
use crate::{
    api::{CertificateSpec, IssuerRef, PrivateKey},
    certs::{Authority, IssuerState},
    json,
    plan::{Draft, Kind, Live, Step},
};

const ROOT_ISSUER: &str = "rco-self-signed";
const CA_CERTIFICATE: &str = "rco-ca-cert";
const CA_SECRET: &str = "rco-ca-tls";
const CA_ISSUER: &str = "rco-ca-issuer";
const CUSTOM_CA_SECRET: &str = "rco-custom-ca-tls";
const CUSTOM_ISSUER: &str = "rco-custom-issuer";

#[derive(Default)]
pub struct Chain {
    /// The Issuer to sign with.
    pub issuer: &'static str,
    /// Set while a first certificate cannot be asked for.
    pub pending: Option<Pending>,
    /// Clients may not trust the current CA yet, so existing certificates must stay as they are.
    pub is_changing: bool,
    pub has_bundle: bool,
}

/// `served_secret` is the Secret that this component's pods mount, once there are any.
pub fn plan(draft: &mut Draft, served_secret: Option<&str>) -> Step<Chain> {
    ensure_issuer(draft, ROOT_ISSUER, |issuer| issuer.is_self_signed, || json!({"selfSigned": {}}))?;
    let (ca_secret, ca) = match draft.lookup(Kind::Secret, CUSTOM_CA_SECRET)? {
        Some(custom) => (CUSTOM_CA_SECRET, Ok(custom)),
        None => (CA_SECRET, generated_ca(draft)?),
    };
    let own_root = ca.and_then(|secret| root(draft, ca_secret, Some(&secret)));

    let custom = draft.get(Kind::Issuer, CUSTOM_ISSUER)?;
    let root = match custom.as_ref().and_then(|live| live.issuer()) {
        Some(IssuerState { ca_secret: Some(name), .. }) => {
            let secret = draft.lookup(Kind::Secret, name)?;
            root(draft, name, secret.as_deref()).ok()
        }
        // The root of any other kind of issuer shows only in what it issues.
        Some(_) => None,
        None => own_root.as_ref().ok().cloned(),
    };
    let trust = trust_bundle::plan(draft, root, served_secret)?;

    let signer = draft.get(Kind::Issuer, CA_ISSUER)?;
    let signer = signer.as_ref().and_then(|live| live.issuer());
    if own_root.is_ok() && (trust.is_settled || signer.is_none() || custom.is_some()) {
        let is_right = |issuer: &IssuerState| issuer.ca_secret.as_deref() == Some(ca_secret);
        ensure_issuer(draft, CA_ISSUER, is_right, || json!({"ca": {"secretName": ca_secret}}))?;
    }

    let pending = match (own_root, signer) {
        _ if !trust.is_published => Some(Pending(None)),
        _ if custom.is_some() => None,
        (Err(pending), _) => Some(pending),
        (_, Some(signer)) if signer.is_ready() => None,
        (_, signer) => {
            draft.plan.awaited.push(draft.key(Kind::Issuer, CA_ISSUER));
            Some(Pending(
                signer.and_then(|it| Some(format!("Issuer {CA_ISSUER} is not ready: {}", it.complaint.as_ref()?))),
            ))
        }
    };
    let issuer = if custom.is_some() { CUSTOM_ISSUER } else { CA_ISSUER };
    Ok(Chain { issuer, is_changing: !trust.is_settled || pending.is_some(), pending, has_bundle: trust.exists })
}

/// An Issuer that is already right is left unwritten: the Go operator, should it come back, reissues
/// every certificate when it finds a new resource version there.
fn ensure_issuer(
    draft: &mut Draft,
    name: &str,
    is_right: impl Fn(&IssuerState) -> bool,
    spec: impl Fn() -> Value,
) -> Step {
    match draft.get(Kind::Issuer, name)? {
        Some(live) if live.issuer().is_some_and(is_right) || !live.is_shared_by_us() => Ok(()),
        _ => draft.apply_shared(Kind::Issuer, name, json::nest("/spec", spec())),
    }
}

fn generated_ca(draft: &mut Draft) -> Step<Result<Rc<Live>, Pending>> {
    let mut spec = CertificateSpec {
        is_ca: Some(true),
        common_name: Some("Runtime Component Operator".to_owned()),
        secret_name: Some(CA_SECRET.to_owned()),
        issuer_ref: Some(IssuerRef { name: ROOT_ISSUER.to_owned(), kind: None, group: None }),
        duration: Some(draft.settings.ca_duration.clone()),
        // With the same key, the certificates that it signed stay valid when it is renewed.
        private_key: Some(PrivateKey { rotation_policy: Some("Never".to_owned()), ..PrivateKey::default() }),
        ..CertificateSpec::default()
    };
    spec.renew_before = order::renew_before(&spec, false);
    if draft.get(Kind::Certificate, CA_CERTIFICATE)?.is_some_and(|live| !live.is_shared_by_us()) {
        let taken = format!(
            "Certificate {CA_CERTIFICATE} is not the operator's; remove it, or supply Secret {CUSTOM_CA_SECRET}"
        );
        return Ok(Err(Pending(Some(taken))));
    }
    let (encoded, _) = certificate::encode(draft, &spec)?;
    draft.apply_shared(Kind::Certificate, CA_CERTIFICATE, json::nest("/spec", encoded))?;
    let explain = |Pending(cause)| {
        Pending(cause.map(|cause| format!("the namespace's CA {CA_CERTIFICATE} is not ready: {cause}")))
    };
    Ok(gate::check(draft, CA_CERTIFICATE, &spec)?.map_err(explain))
}

fn root(draft: &mut Draft, name: &str, secret: Option<&Live>) -> Result<Authority, Pending> {
    let ca = gate::usable(draft, name, secret.and_then(Live::secret)).map_err(|defect| Pending(Some(defect)))?;
    ca.root
        .as_deref()
        .cloned()
        .ok_or_else(|| Pending(Some(format!("Secret {name} holds a certificate that is not a CA"))))
}
