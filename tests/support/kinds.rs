//! The kinds that tests speak of. For any other, use [`Kind::new`].

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
}

impl Kind {
    pub const fn new(api_version: &'static str, name: &'static str) -> Self {
        Self { api_version, name }
    }

    /// The same kind in another version, such as `cert-manager.io/v1alpha2`.
    pub const fn at(self, api_version: &'static str) -> Self {
        Self::new(api_version, self.name)
    }
}

pub const COMPONENT: Kind = Kind::new("rc.app.stacks/v1", "RuntimeComponent");
pub const OPERATION: Kind = Kind::new("rc.app.stacks/v1", "RuntimeOperation");
pub const LEGACY_COMPONENT: Kind = COMPONENT.at("app.stacks/v1beta1");
pub const LEGACY_OPERATION: Kind = OPERATION.at("app.stacks/v1beta1");

pub const CONFIG_MAP: Kind = Kind::new("v1", "ConfigMap");
pub const EVENT: Kind = Kind::new("v1", "Event");
pub const NAMESPACE: Kind = Kind::new("v1", "Namespace");
pub const POD: Kind = Kind::new("v1", "Pod");
pub const SECRET: Kind = Kind::new("v1", "Secret");
pub const SERVICE: Kind = Kind::new("v1", "Service");
pub const SERVICE_ACCOUNT: Kind = Kind::new("v1", "ServiceAccount");
pub const DEPLOYMENT: Kind = Kind::new("apps/v1", "Deployment");
pub const REPLICA_SET: Kind = Kind::new("apps/v1", "ReplicaSet");
pub const STATEFUL_SET: Kind = Kind::new("apps/v1", "StatefulSet");
pub const CRON_JOB: Kind = Kind::new("batch/v1", "CronJob");
pub const JOB: Kind = Kind::new("batch/v1", "Job");
pub const AUTOSCALER: Kind = Kind::new("autoscaling/v2", "HorizontalPodAutoscaler");
pub const DISRUPTION_BUDGET: Kind = Kind::new("policy/v1", "PodDisruptionBudget");
pub const INGRESS: Kind = Kind::new("networking.k8s.io/v1", "Ingress");
pub const NETWORK_POLICY: Kind = Kind::new("networking.k8s.io/v1", "NetworkPolicy");
pub const LEASE: Kind = Kind::new("coordination.k8s.io/v1", "Lease");
pub const CRD: Kind = Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");

pub const CERTIFICATE: Kind = Kind::new("cert-manager.io/v1", "Certificate");
pub const CERTIFICATE_REQUEST: Kind = Kind::new("cert-manager.io/v1", "CertificateRequest");
pub const ISSUER: Kind = Kind::new("cert-manager.io/v1", "Issuer");
pub const CLUSTER_ISSUER: Kind = Kind::new("cert-manager.io/v1", "ClusterIssuer");

pub const ROUTE: Kind = Kind::new("route.openshift.io/v1", "Route");
pub const SERVICE_MONITOR: Kind = Kind::new("monitoring.coreos.com/v1", "ServiceMonitor");
pub const KNATIVE_SERVICE: Kind = Kind::new("serving.knative.dev/v1", "Service");
pub const GATEWAY: Kind = Kind::new("gateway.networking.k8s.io/v1", "Gateway");
pub const HTTP_ROUTE: Kind = Kind::new("gateway.networking.k8s.io/v1", "HTTPRoute");
pub const BACKEND_TLS_POLICY: Kind = Kind::new("gateway.networking.k8s.io/v1", "BackendTLSPolicy");
pub const LISTENER_SET: Kind = Kind::new("gateway.networking.k8s.io/v1", "ListenerSet");
pub const SERVERS_TRANSPORT: Kind = Kind::new("traefik.io/v1alpha1", "ServersTransport");

/// The resource name of a kind, by the rules of English that all of ours follow.
pub fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix("cy") {
        Some(stem) => format!("{stem}cies"),
        None if singular.ends_with('s') => format!("{singular}es"),
        None => format!("{singular}s"),
    }
}

pub fn is_cluster_scoped(kind: &str) -> bool {
    const OTHERS: [&str; 9] = [
        "APIService",
        "CustomResourceDefinition",
        "GatewayClass",
        "IngressClass",
        "Namespace",
        "Node",
        "PriorityClass",
        "StorageClass",
        "SubjectAccessReview",
    ];
    kind.starts_with("Cluster")
        || kind.ends_with("WebhookConfiguration")
        || kind.contains("AdmissionPolicy")
        || OTHERS.contains(&kind)
}
