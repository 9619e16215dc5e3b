//! A company's CA, behind a ClusterIssuer of one test's own.

use super::site::connect;
use crate::support::{cluster::CLUSTER_RESOURCE_NAMESPACE, *};

pub struct Company {
    /// Of the ClusterIssuer and its Secret.
    pub name: String,
    api: Api,
    new_signer: fn() -> Identity,
}

/// A CA that outlasts the certificates that it signs.
pub fn authority(name: &str) -> Identity {
    Identity::authority(name, -pki::HOUR..365 * pki::DAY)
}

impl Company {
    /// Returns the root too.
    pub async fn found() -> (Self, String) {
        Self::signing_with(|| authority("Company")).await
    }

    /// The same, but each of its roots signs through an intermediate.
    pub async fn found_with_intermediates() -> (Self, String) {
        Self::signing_with(|| authority("Company").intermediate("Services", -pki::HOUR..300 * pki::DAY)).await
    }

    async fn signing_with(new_signer: fn() -> Identity) -> (Self, String) {
        let name = format!("real-pods-{:08x}", fastrand::u32(..));
        let api = connect().await.within(CLUSTER_RESOURCE_NAMESPACE);
        let authority = new_signer();
        api.apply(authority.secret(&name)).await;
        api.create(object(CLUSTER_ISSUER, &name, json!({"spec": {"ca": {"secretName": name}}}))).await;
        api.wait_condition(CLUSTER_ISSUER, &name, "Ready", "True").await;
        (Self { name, api, new_signer }, authority.ca)
    }

    /// The operator's settings that make it sign for the whole fleet.
    pub fn settings(&self) -> Value {
        json!({"serviceIssuer": format!("ClusterIssuer/{}", self.name)})
    }

    /// Puts a new CA of the same subject behind the issuer, and returns its root once the issuer signs with it.
    pub async fn replace_ca(&self) -> String {
        self.sign_with((self.new_signer)()).await
    }

    /// The same with a given CA.
    pub async fn sign_with(&self, authority: Identity) -> String {
        self.api.apply(authority.secret(&self.name)).await;

        // Only a certificate can show that cert-manager has seen the change. The operator does not see this one.
        let trial = format!("{}-trial", self.name);
        let issuer = json!({"kind": "ClusterIssuer", "name": self.name});
        let spec = json!({"secretName": trial, "commonName": "trial", "issuerRef": issuer});
        self.api.create(object(CERTIFICATE, &trial, json!({"spec": spec}))).await;
        eventually("the issuer to sign with the new CA", || async {
            let leaf = Leaf::of(&self.api.renew(&trial).await);
            leaf.is_signed_by(&authority.certificate).then_some(()).ok_or(leaf.serial)
        })
        .await;
        self.api.delete(CERTIFICATE, &trial).await;
        self.api.delete(SECRET, &trial).await;
        authority.ca
    }

    pub async fn close(self) {
        self.api.delete(CLUSTER_ISSUER, &self.name).await;
        self.api.delete(SECRET, &self.name).await;
    }
}
