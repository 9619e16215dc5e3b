//! The note that a workload carries about its own pod template.
//!
//! It is written in the same request as the template, so the two cannot disagree, whenever the
//! operator is killed. Later releases must keep reading this format.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{certs::Fingerprint, plan::Tls};

pub const RECORD: &str = "rc.app.stacks/rollout";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// The digest of the template that the component rendered to, short of the two marks below.
    pub source: String,
    /// Set while the template is one that we took over: its digest, by which drift is seen.
    pub inherited: Option<String>,
    pub secret: Option<String>,
    /// The content of that Secret for which pods were last restarted.
    pub certificate_mark: Option<String>,
    /// The same for the ConfigMaps and Secrets that `rollout.onConfigChange` tracks.
    pub config_mark: Option<String>,
    /// What the pods serve, if it is a good certificate.
    pub served: Option<Served>,
    /// Whether the component decided the number of replicas, itself or through an autoscaler.
    pub is_scaled: Option<bool>,
    /// When the operator started the latest rollout, unless the user did.
    #[serde(with = "seconds")]
    pub paced_at: Option<Timestamp>,
    /// Each renewal moves this one interval ahead, which limits their rate.
    #[serde(with = "seconds")]
    pub renewals_until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Served {
    pub leaf: Fingerprint,
    /// The key of the CA in `ca.crt`.
    pub anchor: Option<Fingerprint>,
    #[serde(with = "seconds")]
    pub expires: Option<Timestamp>,
    pub uses_trust_bundle: bool,
}

impl Record {
    pub fn encode(&self) -> String {
        let mut value = serde_json::json!(self);
        crate::json::drop_nulls(&mut value);
        crate::json::encode(&value)
    }
}

impl Served {
    pub fn of(tls: &Tls) -> Option<Self> {
        tls.leaf().map(|leaf| Self {
            leaf: leaf.fingerprint.clone(),
            anchor: leaf.anchor.clone(),
            expires: Some(leaf.expires),
            uses_trust_bundle: tls.uses_trust_bundle,
        })
    }
}

/// Times in the form that Kubernetes uses.
mod seconds {
    use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(time: &Option<Timestamp>, serializer: S) -> Result<S::Ok, S::Error> {
        time.map(Time).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
        Ok(Option::<Time>::deserialize(deserializer)?.map(|time| time.0))
    }
}
