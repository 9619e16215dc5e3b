//! Blocks that shape the pod.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    NodeAffinity, PodAffinity, PodAntiAffinity, PodDNSConfig, Probe, TopologySpreadConstraint,
};

use super::block::blocks;

blocks! {
    pub struct ServiceAccount {
        /// An existing ServiceAccount to use in place of a generated one.
        pub name: Option<String>,
        /// Whether the account's token is mounted in the pods. Defaults to true.
        pub mount_token: Option<bool>,
        /// Deploys even if the pull Secret that the existing account lists is missing.
        pub skip_pull_secret_validation: Option<bool>,
    }

    pub struct Probes {
        /// Restarts the container when it fails. `{}` checks `/health/live` on the app's port.
        pub liveness: Option<Probe>,
        /// Keeps traffic away while it fails. `{}` checks `/health/ready` on the app's port.
        pub readiness: Option<Probe>,
        /// Holds the other probes back until it passes. `{}` checks `/health/started` on the app's
        /// port.
        pub startup: Option<Probe>,
    }

    pub struct Affinity {
        /// Rules about the nodes that the pods run on.
        pub node_affinity: Option<NodeAffinity>,
        /// Rules that draw the pods towards other pods.
        pub pod_affinity: Option<PodAffinity>,
        /// Rules that keep the pods away from other pods.
        pub pod_anti_affinity: Option<PodAntiAffinity>,
        /// Node labels to require, each with a comma-separated list of accepted values.
        pub node_affinity_labels: BTreeMap<String, String>,
        /// Processor architectures that the image runs on, most preferred first.
        #[schemars(extend("x-kubernetes-list-type" = "set"))]
        pub architecture: Vec<String>,
    }

    pub struct TopologySpreadConstraints {
        /// Added to the default constraints. One with a default's `topologyKey` replaces it.
        pub constraints: Vec<TopologySpreadConstraint>,
        /// Drops the defaults, which spread the pods over zones and nodes where possible.
        pub disable_operator_defaults: Option<bool>,
    }

    pub struct Dns {
        /// `ClusterFirst` (the default), `ClusterFirstWithHostNet`, `Default` or `None`.
        pub policy: Option<String>,
        /// Name servers, search domains and resolver options to add.
        pub config: Option<PodDNSConfig>,
    }
}
