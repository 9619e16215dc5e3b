//! Blocks that choose the kind of workload, and how it scales and rolls.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::{DeploymentStrategy, StatefulSetUpdateStrategy};
use k8s_openapi::api::autoscaling::v2::{HorizontalPodAutoscalerBehavior, MetricSpec};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::block::blocks;

pub(super) const SIZE_PATTERN: &str = "^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$";

blocks! {
    pub struct Deployment {
        /// How old pods give way to new ones. Defaults to a rolling update.
        pub update_strategy: Option<DeploymentStrategy>,
        /// Annotations for the Deployment and its pods.
        pub annotations: BTreeMap<String, String>,
    }

    pub struct StatefulSet {
        /// How old pods give way to new ones. Defaults to a rolling update.
        pub update_strategy: Option<StatefulSetUpdateStrategy>,
        /// Annotations for the StatefulSet and its pods.
        pub annotations: BTreeMap<String, String>,
        /// A persistent volume for each pod. The claim is fixed once the StatefulSet exists, and
        /// the volumes outlive the component.
        pub storage: Option<Storage>,
    }

    #[schemars(extend("required" = ["schedule"]))]
    pub struct CronJob {
        /// When to run, as five cron fields such as `0 3 * * *`, or a word such as `@hourly`.
        pub schedule: String,
        /// The zone in which to read the schedule, such as `Europe/Lisbon`. Defaults to that of
        /// kube-controller-manager.
        pub time_zone: Option<String>,
        /// What happens if the last run has not ended: `Allow` (the default) starts another beside it,
        /// `Forbid` holds the new one back, and `Replace` stops the old one.
        pub concurrency_policy: Option<String>,
        /// Starts no further runs. Unlike with `spec.suspend`, edits and renewals go on.
        pub suspend: Option<bool>,
        /// How late a run may start before it is skipped.
        #[schemars(range(min = 0))]
        pub starting_deadline_seconds: Option<i64>,
        /// How long a run may last, with its retries, before it is stopped.
        #[schemars(range(min = 1))]
        pub active_deadline_seconds: Option<i64>,
        /// How often a run gets a new pod after one has failed. Kubernetes' default is 6.
        #[schemars(range(min = 0))]
        pub backoff_limit: Option<i32>,
        /// How many Jobs that succeeded are kept, with their logs. Kubernetes' default is 3.
        #[schemars(range(min = 0))]
        pub successful_jobs_history_limit: Option<i32>,
        /// How many Jobs that failed are kept. Kubernetes' default is 1.
        #[schemars(range(min = 0))]
        pub failed_jobs_history_limit: Option<i32>,
        /// Annotations for the CronJob and its pods.
        pub annotations: BTreeMap<String, String>,
    }

    pub struct Autoscaling {
        /// The most pods to run. Needed.
        #[schemars(range(min = 1))]
        pub max_replicas: Option<i32>,
        /// The fewest pods to run. Defaults to 1.
        pub min_replicas: Option<i32>,
        /// Average CPU use to aim for, as a percentage of the request.
        #[serde(rename = "targetCPUUtilizationPercentage")]
        pub target_cpu_utilization_percentage: Option<i32>,
        /// Average memory use to aim for, as a percentage of the request.
        pub target_memory_utilization_percentage: Option<i32>,
        /// Further metrics to scale on, after CPU and memory.
        pub metrics: Vec<MetricSpec>,
        /// How fast to scale up and down.
        pub behavior: Option<HorizontalPodAutoscalerBehavior>,
    }

    pub struct DisruptionBudget {
        /// Pods that an eviction must leave running: a number or a percentage.
        pub min_available: Option<IntOrString>,
        /// Pods that may be down after an eviction: a number or a percentage.
        pub max_unavailable: Option<IntOrString>,
    }

    pub struct Rollout {
        /// Restarts the pods when the content of a ConfigMap or Secret that they use changes.
        /// Defaults to false.
        pub on_config_change: Option<bool>,
        /// Restarts the pods when their certificate is renewed. Defaults to true; turn it off for
        /// an app that reloads the files by itself.
        pub on_certificate_renewal: Option<bool>,
        /// How long a pod goes on serving after it has left the Service, in whole seconds, such as
        /// `15s`. It is added to the time that the pod has to stop. Defaults to `5s`, and `0s`
        /// turns it off. Needs Kubernetes 1.30, and gives way to `lifecycle.preStop`.
        pub drain: Option<String>,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Storage {
    /// Size of each volume, such as `10Gi`. Needed unless there is a `volumeClaimTemplate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("pattern" = SIZE_PATTERN))]
    pub size: Option<String>,
    /// The StorageClass of the volumes. Defaults to the cluster's default class.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub class_name: Option<String>,
    /// Where the `app` container mounts the volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mount_path: Option<String>,
    /// A whole PersistentVolumeClaim, used in place of `size` and `className`.
    #[serde(deserialize_with = "claim_of_any_kind", skip_serializing_if = "Option::is_none")]
    pub volume_claim_template: Option<PersistentVolumeClaim>,
}

/// Reads a claim whatever its `apiVersion` and `kind` say. Kubernetes ignores both in a template,
/// while `PersistentVolumeClaim`'s own decoder insists on them.
fn claim_of_any_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PersistentVolumeClaim>, D::Error> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Claim {
        metadata: Option<ObjectMeta>,
        spec: Option<PersistentVolumeClaimSpec>,
        status: Option<PersistentVolumeClaimStatus>,
    }

    let claim = Option::<Claim>::deserialize(deserializer)?;
    Ok(claim.map(|claim| PersistentVolumeClaim {
        metadata: claim.metadata.unwrap_or_default(),
        spec: claim.spec,
        status: claim.status,
    }))
}
