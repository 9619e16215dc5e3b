//! Every kind of object that the operator touches. This one table drives discovery, the watches
//! and the RBAC rules.

use super::names::{COPY, INSTANCE};
use crate::{
    api::{Api, Component, Operation},
    certs,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of our own resources: watched, and given a status.
    Primary,
    /// Written for components. Those with the instance label are watched.
    Child,
    /// Written for components, and others' are of interest too, so all are watched.
    ChildAmongOthers,
    /// Watched, and never written.
    Observed,
    /// Fetched by name, with a watch that only says when to fetch again. Some are children.
    Referenced { written: bool },
    /// Not watched. Each use is a request with one of these verbs.
    Queried(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct KindInfo {
    pub group: &'static str,
    /// The versions that we can read and write, best first.
    pub versions: &'static [&'static str],
    pub kind: &'static str,
    pub plural: &'static str,
    pub role: Role,
}

macro_rules! kinds {
    ($($name:ident: $group:expr, $versions:expr, $kind:expr, $plural:expr, $role:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($name),* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub const fn info(self) -> KindInfo {
                use Role::*;
                match self {
                    $(Self::$name => KindInfo { group: $group, versions: $versions, kind: $kind, plural: $plural, role: $role }),*
                }
            }
        }
    };
}

const V1: &[&str] = &["v1"];
const LEGACY: &[&str] = &[Api::Legacy.version()];
const CERTS: &[&str] = certs::Version::NAMES;
const GATEWAY: &str = "gateway.networking.k8s.io";

kinds! {
    Component:        Api::V1.group(),         V1,      Component::KIND,           Component::PLURAL,          Primary;
    Operation:        Api::V1.group(),         V1,      Operation::KIND,           Operation::PLURAL,          Primary;
    LegacyComponent:  Api::Legacy.group(),     LEGACY,  Component::KIND,           Component::PLURAL,          Primary;
    LegacyOperation:  Api::Legacy.group(),     LEGACY,  Operation::KIND,           Operation::PLURAL,          Primary;
    Secret:           "",                      V1,      "Secret",                  "secrets",                  Referenced { written: true };
    Copy:             "",                      V1,      "Secret",                  "secrets",                  Child;
    ConfigMap:        "",                      V1,      "ConfigMap",               "configmaps",               Referenced { written: true };
    ServiceAccount:   "",                      V1,      "ServiceAccount",          "serviceaccounts",          ChildAmongOthers;
    Service:          "",                      V1,      "Service",                 "services",                 Child;
    Claim:            "",                      V1,      "PersistentVolumeClaim",   "persistentvolumeclaims",   Queried(&["get"]);
    Event:            "",                      V1,      "Event",                   "events",                   Queried(&["list"]);
    Pod:              "",                      V1,      "Pod",                     "pods",                     Queried(&["delete", "list"]);
    ReplicaSet:       "apps",                  V1,      "ReplicaSet",              "replicasets",              Queried(&["delete"]);
    Deployment:       "apps",                  V1,      "Deployment",              "deployments",              Child;
    StatefulSet:      "apps",                  V1,      "StatefulSet",             "statefulsets",             Child;
    CronJob:          "batch",                 V1,      "CronJob",                 "cronjobs",                 Child;
    Job:              "batch",                 V1,      "Job",                     "jobs",                     Queried(&["delete", "list"]);
    Autoscaler:       "autoscaling",           &["v2"], "HorizontalPodAutoscaler", "horizontalpodautoscalers", Child;
    DisruptionBudget: "policy",                V1,      "PodDisruptionBudget",     "poddisruptionbudgets",     Child;
    NetworkPolicy:    "networking.k8s.io",     V1,      "NetworkPolicy",           "networkpolicies",          Child;
    Ingress:          "networking.k8s.io",     V1,      "Ingress",                 "ingresses",                Child;
    Certificate:      certs::GROUP,            CERTS,   "Certificate",             "certificates",             ChildAmongOthers;
    Issuer:           certs::GROUP,            CERTS,   "Issuer",                  "issuers",                  ChildAmongOthers;
    ClusterIssuer:    certs::GROUP,            CERTS,   "ClusterIssuer",           "clusterissuers",           Observed;
    Request:          certs::GROUP,            CERTS,   "CertificateRequest",      "certificaterequests",      Observed;
    Route:            "route.openshift.io",    V1,      "Route",                   "routes",                   Child;
    ImageStream:      "image.openshift.io",    V1,      "ImageStream",             "imagestreams",             Referenced { written: false };
    ServiceMonitor:   "monitoring.coreos.com", V1,      "ServiceMonitor",          "servicemonitors",          Child;
    KnativeService:   "serving.knative.dev",   V1,      "Service",                 "services",                 Child;
    Gateway:          GATEWAY,        &["v1", "v1beta1"],  "Gateway",              "gateways",                 Queried(&["get"]);
    HttpRoute:        GATEWAY,        &["v1", "v1beta1"],  "HTTPRoute",            "httproutes",               Child;
    BackendTlsPolicy: GATEWAY,        &["v1", "v1alpha3"], "BackendTLSPolicy",     "backendtlspolicies",       Child;
    ListenerSet:      GATEWAY,                 V1,      "ListenerSet",             "listenersets",             Child;
    ServersTransport: "traefik.io",     &["v1alpha1"],  "ServersTransport",        "serverstransports",        Child;
}

impl Kind {
    pub const WORKLOADS: [Self; 4] = [Self::Deployment, Self::StatefulSet, Self::CronJob, Self::KnativeService];
    /// The workloads whose pods can present our certificates.
    pub const PRESENTING: [Self; 3] = [Self::Deployment, Self::StatefulSet, Self::CronJob];

    pub fn of_component(api: Api) -> Self {
        match api {
            Api::V1 => Self::Component,
            Api::Legacy => Self::LegacyComponent,
        }
    }

    /// The API that one of our own kinds belongs to.
    pub fn api(self) -> Option<Api> {
        Api::ALL.into_iter().find(|api| api.group() == self.info().group)
    }

    pub fn is_component(self) -> bool {
        matches!(self, Self::Component | Self::LegacyComponent)
    }

    pub fn is_operation(self) -> bool {
        matches!(self, Self::Operation | Self::LegacyOperation)
    }

    pub fn is_referenced(self) -> bool {
        matches!(self.info().role, Role::Referenced { .. })
    }

    /// The label that the watch on a kind of child selects by. Of all Secrets, only members' copies are listed.
    pub fn watched_label(self) -> &'static str {
        if self == Self::Copy { COPY } else { INSTANCE }
    }

    /// Only a component that uses one of these needs the operator to have rights on it.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::CronJob | Self::ListenerSet | Self::ServersTransport)
    }

    /// Where a workload has its pod template.
    pub fn template_pointer(self) -> &'static str {
        if self == Self::CronJob { "/spec/jobTemplate/spec/template" } else { "/spec/template" }
    }

    pub fn is_namespaced(self) -> bool {
        self != Self::ClusterIssuer
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::KnativeService { "Knative Service" } else { self.info().kind })
    }
}
