//! The top level of a component's spec.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Container, EnvFromSource, EnvVar, HostAlias, Lifecycle, PodSecurityContext, ResourceRequirements, SecurityContext,
    Toleration, Volume, VolumeMount,
};

use super::block::blocks;
use super::{
    Affinity, Autoscaling, Connections, CronJob, Deployment, DisruptionBudget, Dns, Monitoring, NetworkPolicy, Probes,
    Rollout, Route, Service, ServiceAccount, StatefulSet, TopologySpreadConstraints, Trust,
};

blocks! {
    /// The app to run. The operator never writes to it: defaults are applied in memory.
    #[schemars(extend("required" = ["applicationImage"]))]
    pub struct Spec {
        /// Image of the `app` container. On OpenShift it may also name an image stream tag, as
        /// `[namespace/]name[:tag]`.
        pub application_image: String,
        /// The application that this component belongs to, set as the `app.kubernetes.io/part-of`
        /// label. Defaults to the component's own label of that name, then to its name.
        pub application_name: Option<String>,
        /// Value of the `app.kubernetes.io/version` label.
        pub application_version: Option<String>,
        /// When to pull the image: `Always`, `IfNotPresent` (the default) or `Never`.
        pub pull_policy: Option<String>,
        /// Comma-separated names of image pull Secrets, added to the generated ServiceAccount.
        pub pull_secret: Option<String>,
        /// Older form of `serviceAccount.name`. If both are set, that one wins.
        pub service_account_name: Option<String>,
        /// The account that the pods run as. By default one is made with the component's name.
        pub service_account: Option<ServiceAccount>,
        /// Runs the app as a Knative Service, in place of a workload and a Service.
        pub create_knative_service: Option<bool>,
        /// Makes the app reachable from outside the cluster, as `route` describes.
        pub expose: Option<bool>,
        /// Whether to obtain a certificate for the Service and mount it at `$TLS_DIR`
        /// (`/etc/x509/certs`). Defaults to true.
        #[serde(rename = "manageTLS")]
        pub manage_tls: Option<bool>,
        /// Number of pods; not applied under `autoscaling`. If unset, the workload starts with one
        /// and is left to whoever scales it. Removing it keeps the size, unless that is 0. Set it before pointing an outside autoscaler at the
        /// component.
        pub replicas: Option<i32>,
        /// Scales the workload with a HorizontalPodAutoscaler.
        pub autoscaling: Option<Autoscaling>,
        /// Limits voluntary evictions with a PodDisruptionBudget.
        pub disruption_budget: Option<DisruptionBudget>,
        /// Which changes outside this spec restart the pods, and how old pods stop.
        pub rollout: Option<Rollout>,
        /// While true, the operator carries out no edit and repairs no child. It still replaces a certificate that is
        /// about to expire or has leaked.
        pub suspend: Option<bool>,
        /// Resource requests and limits of the `app` container.
        pub resources: Option<ResourceRequirements>,
        /// Health checks of the `app` container. With no startup or readiness probe, a pod of an app
        /// that is called is ready once it listens.
        pub probes: Option<Probes>,
        /// Settings of the Deployment. Not used when `statefulSet` is present.
        pub deployment: Option<Deployment>,
        /// If present, even as `{}`, the app runs as a StatefulSet with a headless Service.
        pub stateful_set: Option<StatefulSet>,
        /// If present, the app runs on a schedule, as a CronJob. It may call others, and has no Service.
        pub cron_job: Option<CronJob>,
        /// The Service in front of the pods, and its certificate.
        pub service: Option<Service>,
        /// How an exposed app is reached: by an Ingress, an OpenShift Route or an HTTPRoute.
        pub route: Option<Route>,
        /// The pods' NetworkPolicy. Unless it is disabled there always is one.
        pub network_policy: Option<NetworkPolicy>,
        /// Whom the app calls and who may call it. With this block or `trust`, even as `{}`, the
        /// component is a member: its pods get the roots that they need at `$TRUST_DIR`
        /// (`/etc/x509/trust`), and keep working through a change of CA.
        pub connections: Option<Connections>,
        /// How the app finds the roots that it trusts, and which further ones it needs.
        pub trust: Option<Trust>,
        /// If present, a ServiceMonitor has Prometheus scrape the app.
        pub monitoring: Option<Monitoring>,
        /// Replaces the image's entrypoint. No shell is involved.
        pub command: Vec<String>,
        /// Replaces the arguments that the image gives its entrypoint.
        pub args: Vec<String>,
        /// Environment variables of the `app` container.
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
        pub env: Vec<EnvVar>,
        /// ConfigMaps and Secrets whose keys all become variables of the `app` container.
        pub env_from: Vec<EnvFromSource>,
        /// Volumes of the pod.
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
        pub volumes: Vec<Volume>,
        /// Where the `app` container mounts volumes.
        pub volume_mounts: Vec<VolumeMount>,
        /// Containers that run before the app. They get no certificate mount and no security
        /// defaults.
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
        pub init_containers: Vec<Container>,
        /// Containers that run beside the app. They get no certificate mount and no security
        /// defaults.
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
        pub sidecar_containers: Vec<Container>,
        /// Hooks that run after the `app` container starts and before it stops.
        pub lifecycle: Option<Lifecycle>,
        /// Seconds that a pod has to stop before it is killed, beside `rollout.drain`. Kubernetes'
        /// default is 30.
        #[schemars(range(min = 0))]
        pub termination_grace_period_seconds: Option<i64>,
        /// Security context of the `app` container. Keys left out default to a non-root,
        /// unprivileged process with no capabilities and the runtime's seccomp profile.
        pub security_context: Option<SecurityContext>,
        /// Security context of the whole pod, for settings such as `fsGroup`.
        pub pod_security_context: Option<PodSecurityContext>,
        /// Where the pods are scheduled. By default they prefer different zones and nodes.
        pub affinity: Option<Affinity>,
        /// Labels that a node must have to run the pods.
        pub node_selector: BTreeMap<String, String>,
        /// How evenly the pods are spread over the cluster.
        pub topology_spread_constraints: Option<TopologySpreadConstraints>,
        /// Node taints that the pods put up with.
        pub tolerations: Vec<Toleration>,
        /// The PriorityClass of the pods.
        pub priority_class_name: Option<String>,
        /// Stops Kubernetes from setting variables for every Service in the namespace.
        pub disable_service_links: Option<bool>,
        /// Name resolution inside the pods.
        pub dns: Option<Dns>,
        /// Extra lines for the pods' `/etc/hosts`.
        pub host_aliases: Vec<HostAlias>,
    }
}
