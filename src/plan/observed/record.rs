//! The annotation in which a workload says what its pod template was rendered from.
//!
//! It is written in the same request as the template, so the two cannot disagree, whenever the
//! operator is killed. Later releases must keep reading this format.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::copy::Circle;
use crate::{
    certs::{Fingerprint, Leaf, RootId},
    json::{self, Json},
    plan::edition::{Correction, Edition},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// The digest of the template that the component rendered to, short of the two digests below.
    pub source: String,
    /// The same digest with what `envFrom` does to a member's variables, if it does anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_with_imports: Option<String>,
    #[serde(skip_serializing_if = "Edition::is_first")]
    pub edition: Edition,
    /// Set while the template is one that we took over: its digest, by which drift is seen.
    pub inherited: Option<String>,
    pub secret: Option<String>,
    /// For a member, the copy of it that the template names.
    pub copy: Option<Box<str>>,
    /// For a member, the callees' addresses that the template has. Older records do not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addresses: Option<Vec<String>>,
    /// For a member, those of our variables that the template leaves to `envFrom`, or takes from there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<String>,
    /// Those that `envFrom` has stopped defining. Its source may only be being replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lost_imports: Vec<String>,
    /// The content of that Secret for which pods were last restarted.
    #[serde(rename = "certificateMark")]
    pub certificate_digest: Option<String>,
    /// The part of that content whose change is worth a restart, unless all of it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub material: Option<String>,
    /// The passwords that the key stores in it had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store_passwords: Option<String>,
    /// The content of the ConfigMaps and Secrets that `rollout.onConfigChange` tracks.
    #[serde(rename = "configMark")]
    pub config_digest: Option<String>,
    /// The same for each of them, by which the cause of the next rollout is told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contents: Vec<String>,
    /// The new contents and roots for which the operator started the latest rollout, unless the app was broken already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// Those causes are from an earlier rollout, which failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_failed: bool,
    /// The shared root that pods of an earlier template may present.
    pub former_root: Option<RootId>,
    /// The digest of the pull secrets that others had added to the account, as last seen.
    pub pull_secrets_seen: Option<String>,
    /// The same, as pods were last restarted for it.
    pub pull_secrets_digest: Option<String>,
    /// What the pods serve, if it is a good certificate.
    pub served: Option<Served>,
    /// Whether the component decided the number of replicas, itself or through an autoscaler.
    pub is_scaled: Option<bool>,
    /// When the latest rollout began, unless it is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restarted_at: Option<Time>,
    /// When the operator started the latest rollout, unless the user did.
    pub paced_at: Option<Time>,
    /// Each restart for new content moves this one interval ahead, which limits their rate.
    pub renewals_until: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Served {
    pub leaf: Fingerprint,
    /// The key of its CA in `ca.crt`.
    pub anchor: Option<Fingerprint>,
    pub expires: Option<Time>,
    pub uses_trust_bundle: bool,
    /// Noted for a member, and under `serviceIssuer`.
    pub root: Option<RootId>,
    /// Noted under `serviceIssuer` for a component that is no member, and so has no copy to say it.
    pub circle: Option<Circle>,
}

impl Record {
    pub const ANNOTATION: &str = "rc.app.stacks/rollout";

    pub fn read(workload: &Value) -> Option<Self> {
        serde_json::from_str(workload.annotation(Self::ANNOTATION)?).ok()
    }

    pub fn encode(&self) -> String {
        json::encode(&json::tree(self))
    }

    /// The same, whenever it is written.
    pub fn without_times(self) -> Self {
        Self { restarted_at: None, paced_at: None, renewals_until: None, ..self }
    }

    /// An edit or a new address that `envFrom` overrides changes how a template is described, and nothing that pods get.
    pub fn follow_if_same_template(&mut self, fresh: &Self) {
        // An older record has no digest with imports, so only this tells that its template is the same.
        let has_same_parts = (&self.source, &self.imports) == (&fresh.source, &fresh.imports);
        if has_same_parts || self.whole_source() == fresh.whole_source() {
            self.source.clone_from(&fresh.source);
            self.source_with_imports.clone_from(&fresh.source_with_imports);
            self.imports.clone_from(&fresh.imports);
            self.addresses.clone_from(&fresh.addresses);
        }
    }

    fn whole_source(&self) -> &str {
        self.source_with_imports.as_ref().unwrap_or(&self.source)
    }

    /// Whether the TLS Secret differs between the two in a way that is worth a restart.
    pub fn has_other_certificate_than(&self, fresh: &Self) -> bool {
        if self.certificate_digest == fresh.certificate_digest {
            return false;
        }
        if !self.edition.has(Correction::CertificateMaterial) && self.material.is_none() {
            // Noting the material would be a write at the upgrade, so what is served stands in for it.
            let served = |record: &Self| record.served.clone().map(|served| (served.leaf, served.anchor));
            return fresh.material.is_none() || served(self) != served(fresh);
        }
        let material = |record: &Self| record.material.clone().or(record.certificate_digest.clone());
        let passwords = self.store_passwords.as_ref().zip(fresh.store_passwords.as_ref());
        material(self) != material(fresh) || passwords.is_some_and(|(before, now)| before != now)
    }

    /// The imports that have gone, as `-NAME`, and those that have come back, as `+NAME`.
    pub fn import_changes<'a>(&'a self, fresh: &'a Self) -> impl Iterator<Item = String> {
        let gone = self.imports.iter().filter(|name| !fresh.imports.contains(name));
        let back = self.lost_imports.iter().filter(|name| fresh.imports.contains(name));
        gone.map(|name| format!("-{name}")).chain(back.map(|name| format!("+{name}")))
    }

    pub fn served_until(&self) -> Option<Timestamp> {
        Some(self.served.as_ref()?.expires.as_ref()?.0)
    }
}

impl Served {
    pub fn of(leaf: &Leaf, uses_trust_bundle: bool) -> Self {
        let Leaf { fingerprint, anchor, expires, .. } = leaf;
        let (leaf, anchor, expires) = (fingerprint.clone(), anchor.clone(), Some(Time(*expires)));
        Self { leaf, anchor, expires, uses_trust_bundle, ..Self::default() }
    }
}
