//! What the operator reports about a component, in either API.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::LocalObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::block::blocks;

blocks! {
    /// What the operator last saw and did.
    pub struct Status {
        /// `Ready` is true once this generation has rolled out. `Reconciled` and `ResourcesReady`
        /// say which half is missing. `Stalled` is present when only a person can help, and
        /// `Warning` when something deserves a look.
        pub conditions: Vec<Condition>,
        /// Addresses at which an exposed app is reached.
        pub endpoints: Vec<StatusEndpoint>,
        /// The image in use, after any image stream lookup.
        pub image_reference: Option<String>,
        /// Versions of what acted on this component.
        pub versions: Option<Versions>,
        /// The generation that the conditions describe, or -1 until an operator has looked.
        pub observed_generation: Option<i64>,
        /// The Secret that publishes a bindable app's address.
        pub binding: Option<LocalObjectReference>,
        /// The Secrets of `service.consumes` that the pods can use, by category.
        pub consumed_services: BTreeMap<String, Vec<String>>,
        /// The Secret of `bindings.resourceRef`, while it exists.
        pub resolved_bindings: Vec<String>,
        /// Names that the operator remembers between passes, such as `svcCertSecretName`.
        pub references: BTreeMap<String, String>,
        /// Seconds until the next retry, where the operator is set to show it.
        pub reconcile_interval: Option<i32>,
        /// The certificate that the pods are given.
        pub certificate: Option<CertificateStatus>,
        /// The state of each entry in `spec.connections`, and of each caller that a namespace's entry admits.
        pub connections: Vec<ConnectionStatus>,
        /// Present while a root that this member follows is being replaced or dropped.
        pub rotation: Option<RotationStatus>,
        /// The latest run that a CronJob's schedule has started.
        pub last_run: Option<LastRun>,
        /// Number of pods that the workload has.
        pub replicas: Option<i32>,
        /// Label selector of those pods, for autoscalers.
        pub selector: Option<String>,
    }

    pub struct Condition {
        /// What the condition is about.
        #[serde(rename = "type")]
        pub type_: String,
        /// `True`, `False` or `Unknown`.
        pub status: String,
        /// The cause, as one word for programs to match.
        pub reason: Option<String>,
        /// The cause, and what to do about it.
        pub message: Option<String>,
        /// When `status` last changed.
        pub last_transition_time: Option<Time>,
        /// When the condition was last written.
        pub last_update_time: Option<Time>,
        /// The generation that the condition describes.
        pub observed_generation: Option<i64>,
    }

    pub struct StatusEndpoint {
        /// Name of the endpoint.
        pub name: Option<String>,
        /// `External` or `Internal`.
        pub scope: Option<String>,
        /// What answers there.
        #[serde(rename = "type")]
        pub type_: Option<String>,
        /// The address.
        pub uri: Option<String>,
    }

    pub struct Versions {
        /// Version of the operator that made the last complete pass.
        pub reconciled: Option<String>,
    }

    pub struct CertificateStatus {
        /// Name of the Certificate, if there is one.
        pub name: Option<String>,
        /// The cert-manager API version that it is written in.
        pub api_version: Option<String>,
        /// The issuer that signs it.
        pub issuer: Option<String>,
        /// The Secret that the pods mount. A member's pods mount a copy of it.
        pub secret_name: Option<String>,
        /// The ID of the root above the certificate that new pods get.
        pub root: Option<String>,
        /// When the first certificate of the chain expires.
        pub not_after: Option<Time>,
        /// When an older certificate expires that some pods still serve. It is absent once they have been replaced.
        pub pods_not_after: Option<Time>,
    }

    pub struct ConnectionStatus {
        /// `to` for a callee, and `from` for a caller.
        #[schemars(with = "String")]
        pub direction: Direction,
        /// The peer's name. It is absent for an entry that admits a whole namespace.
        pub name: Option<String>,
        /// The peer's namespace.
        pub namespace: String,
        /// `Live` once both sides agree. Until then a callee is `AwaitingConsent`, `AwaitingRoot` or
        /// `AwaitingTrust`, and a caller is `Allowed` or `AwaitingTrust`. A callee that was live and has gone is `Lost`,
        /// and one whose new address the pod template lacks is `Moved`. A peer in a namespace that the operator does not
        /// watch, or cannot list, is `Unwatched`. `Unverifiable` means that one side would refuse the other's certificate.
        #[schemars(with = "String")]
        pub state: ConnectionState,
        /// The callee's address, which the operator puts in the pod template.
        pub url: Option<String>,
        /// Why it is not live, and what to do about it. For a live one, why mutual TLS would fail.
        pub message: Option<String>,
    }

    pub struct LastRun {
        /// Name of its Job.
        pub job: String,
        /// When it was due.
        pub schedule_time: Option<Time>,
        /// `Running`, `Succeeded` or `Failed`.
        #[schemars(with = "String")]
        pub result: RunResult,
        /// Why it failed.
        pub message: Option<String>,
    }

    pub struct RotationStatus {
        /// `Trust` while stores gain the new root, `Use` while certificates move to it, and `Retire` while
        /// stores drop the old one.
        #[schemars(with = "String")]
        pub phase: Phase,
        /// When this member entered the phase.
        pub since: Option<Time>,
        /// IDs of the roots that this member's issuer signs under now.
        pub roots: Vec<String>,
        /// IDs of the roots that will go.
        pub retiring: Vec<String>,
        /// Components that hold the phase up, as `namespace/name`. Of many that share an issuer, one is named.
        pub waiting_for: Vec<String>,
        /// What is known of the first ten roots in `roots` and `retiring`.
        pub authorities: Vec<RootDescription>,
        /// This member's Jobs that began before its latest roots or certificate, and hold the phase up.
        pub jobs: Vec<String>,
        /// Certificates that are no component's, and that keep a root from going. At most five are named.
        pub certificates: Vec<AwaitedCertificate>,
        /// What it waits for.
        pub message: Option<String>,
    }

    pub struct RootDescription {
        /// The root's ID.
        pub id: String,
        /// The name in its certificate.
        pub subject: Option<String>,
        /// The issuer that signs or signed under it. Absent for a root that only a peer uses.
        pub issuer: Option<String>,
    }

    pub struct AwaitedCertificate {
        /// As `namespace/name`.
        pub name: String,
        /// When cert-manager will renew it. Absent if it will not leave the old root by itself.
        pub renewal_time: Option<Time>,
    }
}

impl AwaitedCertificate {
    /// What ends the wait. `issuer` is the one that the member has now.
    pub fn way_out(&self, member_namespace: &str, issuer: Option<&str>) -> String {
        let (namespace, name) = self.name.split_once('/').unwrap_or_default();
        match (&self.renewal_time, issuer.unwrap_or("the new issuer")) {
            (Some(time), _) => {
                format!("It renews by itself at {}, or now with `cmctl renew -n {namespace} {name}`", time.0)
            }
            (None, issuer) if issuer.starts_with("Issuer/") && namespace != member_namespace => format!(
                "It cannot follow to an Issuer of {member_namespace}. Have the apps there list its root in \
                 spec.trust with callers: true, or add it to the setting passOver"
            ),
            (None, issuer) => format!("See that it is Ready, and that its issuerRef names {issuer}"),
        }
    }
}

/// Declares the words that a field of the status may hold. Anyone may have written another, which reads as `Unknown`.
macro_rules! words {
    ($($name:ident { $($variant:ident $(as $word:ident)?),* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
        #[serde(from = "String")]
        pub enum $name {
            $($variant,)*
            #[default]
            Unknown,
        }

        impl $name {
            pub const KNOWN: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => [$(stringify!($word),)? stringify!($variant)][0],)*
                    Self::Unknown => "Unknown",
                }
            }
        }

        impl From<String> for $name {
            fn from(word: String) -> Self {
                Self::KNOWN.iter().copied().find(|known| known.name() == word).unwrap_or_default()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    )*};
}

words! {
    Direction { To as to, From as from }
    ConnectionState { Live, Allowed, AwaitingConsent, AwaitingRoot, AwaitingTrust, Lost, Moved, Unverifiable, Unwatched }
    Phase { Trust, Use, Retire }
    RunResult { Running, Succeeded, Failed }
}
