//! SelfSigned and CA issuers. Those of other types are left as a test wrote them.

use serde_json::Value;

use super::{Controller, new_condition, set_condition, spec::IssuerRef};
use crate::support::{
    api::Refusal,
    cluster::CLUSTER_RESOURCE_NAMESPACE,
    kinds::*,
    objects::*,
    pki::{Identity, Leaf},
};

pub enum Signer {
    OwnKey,
    Ca(Identity),
    /// Why the request has to wait.
    Pending(String),
    /// Another controller's business.
    Foreign,
}

impl Controller {
    pub(super) async fn reconcile_issuer(&self, kind: Kind, issuer: &Value) -> Result<(), Refusal> {
        let mut ready = if issuer["spec"]["selfSigned"].is_object() {
            new_condition("Ready", true, "IsReady", "The issuer needs no set-up")
        } else if issuer["spec"]["ca"].is_object() {
            match self.ca_of(issuer) {
                Ok(_) => new_condition("Ready", true, "KeyPairVerified", "The CA is usable"),
                Err((reason, message)) => new_condition("Ready", false, reason, &message),
            }
        } else {
            return Ok(());
        };
        if self.reports_generation(namespace_of(issuer)) {
            ready["observedGeneration"] = issuer["metadata"]["generation"].clone();
        }
        let mut updated = issuer.clone();
        set_condition(&mut updated, ready);
        self.write_status(kind, issuer, updated).await.map(drop)
    }

    fn ca_of(&self, issuer: &Value) -> Result<Identity, (&'static str, String)> {
        let namespace = issuer["metadata"]["namespace"].as_str().unwrap_or(CLUSTER_RESOURCE_NAMESPACE);
        let name = text(&issuer["spec"]["ca"]["secretName"]);
        let secret = self.cache.get(SECRET, &(namespace.into(), name.into()));
        let ca = Identity::from_secret(&*secret.ok_or(("ErrGetKeyPair", format!("secrets {name:?} not found")))?);
        match Leaf::parse(&ca.certificate).filter(|_| ca.as_issuer().is_some()) {
            Some(certificate) if certificate.is_ca => Ok(ca),
            Some(_) => Err(("ErrInvalidKeyPair", format!("The certificate in {name:?} is not a CA"))),
            None => Err(("ErrGetKeyPair", format!("Secret {name:?} holds no usable key pair"))),
        }
    }

    pub(super) fn signer(&self, namespace: &str, reference: &IssuerRef) -> Signer {
        let (kind, namespace) = match (&*reference.group, &*reference.kind) {
            ("cert-manager.io", "Issuer") => (ISSUER, namespace),
            ("cert-manager.io", "ClusterIssuer") => (CLUSTER_ISSUER, ""),
            _ => return Signer::Foreign,
        };
        let IssuerRef { name, kind: kind_name, .. } = reference;
        match self.cache.get(kind, &(namespace.into(), name.clone())) {
            None => Signer::Pending(format!("The referenced {kind_name:?} does not exist: {name:?} not found")),
            Some(issuer) if !is_true(&issuer, "Ready") => {
                Signer::Pending("The referenced issuer lacks a Ready condition".into())
            }
            Some(issuer) if issuer["spec"]["selfSigned"].is_object() => Signer::OwnKey,
            Some(issuer) if issuer["spec"]["ca"].is_object() => {
                self.ca_of(&issuer).map_or_else(|(_, why)| Signer::Pending(why), Signer::Ca)
            }
            Some(_) => Signer::Foreign,
        }
    }
}
