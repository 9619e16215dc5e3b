//! What the status says about the pods' certificate.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::mount::Mount;
use crate::{
    api::CertificateStatus,
    certs::RootId,
    plan::{draft::Draft, reason::Reason, status, trust},
};

/// No restart helps until the issuer has another CA, so the component is not Ready.
pub fn distrust(draft: &mut Draft, trust: &trust::Facts, in_secret: Option<RootId>) {
    let (root, remedy) = match (trust.origin.distrusted, in_secret.filter(|root| trust.is_distrusted(*root))) {
        (Some(root), _) => (root, "Its issuer still signs under that root, so replace the CA"),
        (None, Some(root)) => (root, "It is replaced once its issuer has another CA"),
        (None, None) => return,
    };
    let message = format!("The root {root} of this app's certificate is in the setting distrustedRoots. {remedy}");
    draft.block(Reason::RootDistrusted, message);
}

/// A former workload gets no renewals, and nor do pods that a strategy keeps, so theirs may be the first to expire.
pub fn report(
    draft: &mut Draft,
    mount: &Mount,
    is_running: bool,
    former_expiry: Option<Timestamp>,
    root: Option<RootId>,
) {
    if is_running {
        status::set_reference(draft.plan.status_mut(), status::SECRET_REFERENCE, mount.secret_name().map(Into::into));
    }
    let Some(name) = mount.secret_name() else { return };
    let certificate = draft.plan.status_mut().certificate.get_or_insert_with(CertificateStatus::default);
    certificate.secret_name = Some(name.to_owned());
    certificate.root = root.map(|root| root.to_string());
    certificate.not_after =
        mount.leaf().map(|leaf| Time(leaf.chain_expires.min(former_expiry.unwrap_or(Timestamp::MAX))));
    if let Some(leaf) = mount.leaf().filter(|leaf| leaf.chain_expires < leaf.expires) {
        let (ca, own) = (leaf.chain_expires, leaf.expires);
        let message = match draft.has_reached(ca) {
            false => format!(
                "A CA above the certificate in Secret {name} expires at {ca}, before the certificate does at {own}"
            ),
            true => format!(
                "A CA above the certificate in Secret {name} expired at {ca}, so clients that have no later copy of it refuse the pods"
            ),
        };
        draft.warn(Reason::CaExpiresFirst, message);
    }
    if mount.leaf().is_some_and(|leaf| leaf.has_ca_without_key_usage) {
        let message = format!(
            "A CA above the certificate in Secret {name} has no key usage, so strict clients such as Python 3.13 \
             refuse it. Issue that CA again with keyUsage=critical,keyCertSign"
        );
        draft.warn(Reason::CertificateUnverifiable, message);
    }
    if let (Some(_), Some(defect)) = (mount.leaf(), mount.facts().and_then(|facts| facts.defect.as_ref())) {
        draft.warn(Reason::SecretNotUsable, format!("Secret {name} {defect}"));
    }
    if mount.leaf().is_some_and(|leaf| !leaf.is_key_checked) {
        let message = format!(
            "Cannot tell whether the tls.key in Secret {name} matches its tls.crt, so it is taken to. \
             That can be told for Ed25519, RSA, P-256 and P-384, and for any EC key that includes its public half"
        );
        draft.warn(Reason::KeyNotChecked, message);
    }
}
