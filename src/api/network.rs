//! Blocks that decide how the app is reached.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ServicePort, SessionAffinityConfig};
use k8s_openapi::api::networking::v1::{NetworkPolicyEgressRule, NetworkPolicyIngressRule};

use super::CertificateSpec;
use super::block::blocks;

blocks! {
    pub struct Service {
        /// The Service's main port. Defaults to 8080, with or without TLS.
        #[schemars(range(min = 1, max = 65535))]
        pub port: Option<i32>,
        /// `ClusterIP` (the default), `NodePort` or `LoadBalancer`. With the last two, the
        /// NetworkPolicy admits callers from outside the cluster.
        #[serde(rename = "type")]
        pub type_: Option<String>,
        /// The port that the app listens on. Defaults to `port`.
        #[schemars(range(min = 1, max = 65535))]
        pub target_port: Option<i32>,
        /// Name of the main port, on the Service and on the container; at most 15 characters.
        /// Defaults to `<number>-tcp`.
        pub port_name: Option<String>,
        /// The main port's number on every node. If unset or 0, Kubernetes picks one.
        #[schemars(range(min = 0, max = 65535))]
        pub node_port: Option<i32>,
        /// Further ports of the Service. The NetworkPolicy opens them too.
        pub ports: Vec<ServicePort>,
        /// Annotations for the Service, but not for a StatefulSet's headless one.
        pub annotations: BTreeMap<String, String>,
        /// Your own TLS Secret to mount in place of an issued one. It is only ever read.
        pub certificate_secret_ref: Option<String>,
        /// What to ask cert-manager for. By default the namespace's own CA signs a certificate for
        /// the Service's names.
        pub certificate: Option<CertificateSpec>,
        /// Publishes the app's address in the Secret `<name>-expose-binding`.
        pub bindable: Option<bool>,
        /// Keeps each client on one pod.
        pub session_affinity: Option<SessionAffinity>,
        /// Stops the Service from preferring pods in the client's zone.
        pub disable_topology_routing: Option<bool>,
    }

    pub struct SessionAffinity {
        /// `None` (the default) or `ClientIP`.
        #[serde(rename = "type")]
        pub type_: Option<String>,
        /// How long a client stays on its pod.
        pub config: Option<SessionAffinityConfig>,
    }

    pub struct Route {
        /// The public host name. Defaults to `<name>-<namespace>.<defaultHostname>` where the
        /// operator has that setting.
        pub host: Option<String>,
        /// The one path that leads to the app.
        pub path: Option<String>,
        /// How a path is matched: `Exact`, `Prefix` or `ImplementationSpecific` (the default).
        pub path_type: Option<String>,
        /// Several paths that lead to the app, in place of `path`. On OpenShift each gets a Route.
        pub paths: Vec<RoutePath>,
        /// Annotations for the Ingress, Route or HTTPRoute.
        pub annotations: BTreeMap<String, String>,
        /// The IngressClass that should serve the Ingress.
        pub ingress_class_name: Option<String>,
        /// Gateways to attach to. With any, the app gets an HTTPRoute in place of an Ingress or
        /// Route, and a BackendTLSPolicy if it serves TLS.
        #[schemars(length(max = 32))]
        pub parent_refs: Vec<ParentReference>,
        /// If present, even as `{}`, a ListenerSet adds an HTTPS listener with the public host's
        /// certificate to the one Gateway in `parentRefs`, and the HTTPRoute attaches to that.
        pub listener: Option<Listener>,
        /// Where an OpenShift Route ends TLS: `edge`, `reencrypt` or `passthrough`.
        pub termination: Option<String>,
        /// What an OpenShift Route does with plain HTTP: `Allow`, `Redirect` or `None`.
        pub insecure_edge_termination_policy: Option<String>,
        /// Your own Secret for the public host, with `tls.crt` and `tls.key`. A Route also reads
        /// `ca.crt` and `destCA.crt`.
        pub certificate_secret_ref: Option<String>,
        /// Asks cert-manager for the public host's certificate, in place of
        /// `certificateSecretRef`.
        pub certificate: Option<CertificateSpec>,
    }

    pub struct Listener {
        /// The Gateway's port to listen on. Defaults to 443.
        #[schemars(range(min = 1, max = 65535))]
        pub port: Option<i32>,
    }

    #[schemars(extend("required" = ["path"]))]
    pub struct RoutePath {
        /// The path, starting with `/`.
        pub path: String,
        /// How this path is matched. Defaults to the route's `pathType`.
        #[schemars(extend("enum" = PATH_TYPES))]
        pub path_type: Option<String>,
    }

    #[schemars(extend("required" = ["name"]))]
    pub struct ParentReference {
        /// API group of the parent. Defaults to `gateway.networking.k8s.io`.
        pub group: Option<String>,
        /// Kind of the parent. Defaults to `Gateway`.
        pub kind: Option<String>,
        /// Namespace of the parent. Defaults to the component's.
        pub namespace: Option<String>,
        /// Name of the parent.
        #[schemars(length(min = 1, max = 253))]
        pub name: String,
        /// Attaches only to the listener of this name.
        pub section_name: Option<String>,
        /// Attaches only to listeners on this port.
        #[schemars(range(min = 1, max = 65535))]
        pub port: Option<i32>,
    }

    pub struct NetworkPolicy {
        /// Makes no NetworkPolicy.
        pub disable: Option<bool>,
        /// Labels of the namespaces that may connect. If absent, only the component's own; `{}`
        /// means all. For an exposed app, absent means all too, except on OpenShift.
        pub namespace_labels: Option<BTreeMap<String, String>>,
        /// Labels of the pods that may connect. If absent, those of the same application; `{}`
        /// means all. For an exposed app, absent means all too, except on OpenShift.
        pub from_labels: Option<BTreeMap<String, String>>,
        /// Further peers that may connect, and to which ports of the pods. These rules are added
        /// to the operator's own.
        pub ingress: Vec<NetworkPolicyIngressRule>,
        /// Where the pods may connect to. If absent, the policy says nothing about outgoing
        /// traffic; `[]` allows none.
        pub egress: Option<Vec<NetworkPolicyEgressRule>>,
    }
}

pub(super) const PATH_TYPES: &[&str] = &["Exact", "Prefix", "ImplementationSpecific"];

impl Service {
    pub const DEFAULT_PORT: i32 = 8080;

    pub fn main_port(&self) -> i32 {
        self.port.filter(|port| *port != 0).unwrap_or(Self::DEFAULT_PORT)
    }

    pub fn container_port(&self) -> i32 {
        self.target_port.filter(|port| *port != 0).unwrap_or(self.main_port())
    }
}
