//! The spec of `app.stacks/v1beta1`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Container, EnvFromSource, EnvVar, Probe, ResourceRequirements, ServicePort, Volume, VolumeMount,
};
use serde_json::{Map, Value};

use crate::api::block::blocks;
use crate::api::certificate::KEY_USAGES;
use crate::api::{Affinity, BasicAuth, IssuerRef, Monitoring, Storage};

blocks! {
    /// The app to run. The operator never writes to it: defaults are applied in memory.
    #[schemars(extend("required" = ["applicationImage"]))]
    pub struct LegacySpec {
        /// Image of the `app` container. On OpenShift it may also name an image stream tag.
        pub application_image: String,
        /// Value of the `app.kubernetes.io/part-of` label. Defaults to the component's own label
        /// of that name, then to its name.
        pub application_name: Option<String>,
        /// Value of the `app.kubernetes.io/version` label.
        pub version: Option<String>,
        /// When to pull the image: `Always`, `IfNotPresent` (the default) or `Never`.
        pub pull_policy: Option<String>,
        /// An image pull Secret for the generated ServiceAccount.
        pub pull_secret: Option<String>,
        /// An existing ServiceAccount to use in place of a generated one.
        pub service_account_name: Option<String>,
        /// Runs the app as a Knative Service, in place of a workload and a Service.
        pub create_knative_service: Option<bool>,
        /// Once asked for Application Navigator's labels. Setting it to true gives a warning.
        pub create_app_definition: Option<bool>,
        /// Makes the app reachable from outside the cluster, as `route` describes.
        pub expose: Option<bool>,
        /// Number of pods; not applied under `autoscaling`.
        pub replicas: Option<i32>,
        /// Scales the workload with a HorizontalPodAutoscaler.
        pub autoscaling: Option<LegacyAutoscaling>,
        /// Resource requests and limits of the `app` container.
        pub resource_constraints: Option<ResourceRequirements>,
        /// Restarts the container when it fails. Used as written, with no defaults.
        pub liveness_probe: Option<Probe>,
        /// Keeps traffic away while it fails. Used as written, with no defaults.
        pub readiness_probe: Option<Probe>,
        /// If present, the app runs as a StatefulSet with a persistent volume for each pod.
        pub storage: Option<Storage>,
        /// The Service in front of the pods, and its certificate.
        pub service: Option<LegacyService>,
        /// How an exposed app is reached: by an Ingress or an OpenShift Route.
        pub route: Option<LegacyRoute>,
        /// If present, a ServiceMonitor has Prometheus scrape the app.
        pub monitoring: Option<Monitoring>,
        /// Publishes the app's address, or gives the app a Secret's keys as variables.
        pub bindings: Option<Bindings>,
        /// Environment variables of the `app` container.
        pub env: Vec<EnvVar>,
        /// ConfigMaps and Secrets whose keys all become variables of the `app` container.
        pub env_from: Vec<EnvFromSource>,
        /// Volumes of the pod.
        pub volumes: Vec<Volume>,
        /// Where the `app` container mounts volumes.
        pub volume_mounts: Vec<VolumeMount>,
        /// Containers that run before the app.
        pub init_containers: Vec<Container>,
        /// Containers that run beside the app.
        pub sidecar_containers: Vec<Container>,
        /// Where the pods are scheduled.
        pub affinity: Option<Affinity>,
        /// Older form of `affinity.architecture`, over which it wins.
        pub architecture: Vec<String>,
    }

    pub struct LegacyAutoscaling {
        /// The most pods to run. Needed.
        #[schemars(range(min = 1))]
        pub max_replicas: Option<i32>,
        /// The fewest pods to run. Defaults to 1.
        pub min_replicas: Option<i32>,
        /// Average CPU use to aim for, as a percentage of the request.
        #[serde(rename = "targetCPUUtilizationPercentage")]
        pub target_cpu_utilization_percentage: Option<i32>,
    }

    pub struct LegacyService {
        /// The Service's main port. Defaults to 8080.
        #[schemars(range(min = 1, max = 65535))]
        pub port: Option<i32>,
        /// `ClusterIP` (the default), `NodePort` or `LoadBalancer`.
        #[serde(rename = "type")]
        pub type_: Option<String>,
        /// The port that the app listens on. Defaults to `port`.
        #[schemars(range(min = 1, max = 65535))]
        pub target_port: Option<i32>,
        /// Name of the main port, on the Service and on the container; at most 15 characters.
        pub port_name: Option<String>,
        /// The main port's number on every node. If unset or 0, Kubernetes picks one.
        #[schemars(range(min = 0, max = 65535))]
        pub node_port: Option<i32>,
        /// Further ports of the Service.
        pub ports: Vec<ServicePort>,
        /// Annotations for the Service.
        pub annotations: BTreeMap<String, String>,
        /// Your own TLS Secret to mount. It wins over the one that `certificate` gives.
        pub certificate_secret_ref: Option<String>,
        /// If present, even as `{}`, the app waits for the Certificate `<name>-svc-crt` and mounts
        /// it at `/etc/x509/certs`.
        pub certificate: Option<LegacyCertificate>,
        /// Publishes the app's address and credentials in the Secret `<namespace>-<name>`. Another namespace
        /// may consume it if the component's annotation `service.app.stacks/copied-to-namespaces` lists it.
        pub provides: Option<Provides>,
        /// The providers whose address and credentials the app gets. The first pods wait for them.
        pub consumes: Vec<Consumes>,
    }

    pub struct LegacyRoute {
        /// The public host name.
        pub host: Option<String>,
        /// The path that leads to the app.
        pub path: Option<String>,
        /// Annotations for the Ingress or Route.
        pub annotations: BTreeMap<String, String>,
        /// Where an OpenShift Route ends TLS: `edge`, `reencrypt` or `passthrough`. If unset, it
        /// serves plain HTTP.
        pub termination: Option<String>,
        /// What an OpenShift Route does with plain HTTP: `Allow`, `Redirect` or `None`.
        pub insecure_edge_termination_policy: Option<String>,
        /// Your own TLS Secret for the public host.
        pub certificate_secret_ref: Option<String>,
        /// If present, an exposed app gets the Certificate `<name>-route-crt` for its public host.
        pub certificate: Option<LegacyCertificate>,
    }

    pub struct LegacyCertificate {
        /// The issuer that signs the certificate. Defaults to the ClusterIssuer `self-signed`.
        pub issuer_ref: Option<IssuerRef>,
        /// The Secret to write to. Defaults to `<name>-svc-tls` or `<name>-route-tls`.
        pub secret_name: Option<String>,
        /// The subject's common name. A Service's is always `<name>.<namespace>.svc`.
        pub common_name: Option<String>,
        /// Values of the subject's O attribute.
        pub organization: Vec<String>,
        /// Host names that the certificate is valid for. Defaults to the common name.
        pub dns_names: Vec<String>,
        /// IP addresses that the certificate is valid for.
        pub ip_addresses: Vec<String>,
        /// URIs that the certificate is valid for.
        #[serde(rename = "uriSANs")]
        pub uri_sans: Vec<String>,
        /// Lifetime of the certificate; at least `1h`. Defaults to `8760h`.
        pub duration: Option<String>,
        /// How long before expiry to renew; at least `5m`. Defaults to `744h`.
        pub renew_before: Option<String>,
        /// Asks for a certificate that can sign others.
        #[serde(rename = "isCA")]
        pub is_ca: Option<bool>,
        /// What the key may be used for, such as `server auth` and `client auth`.
        #[schemars(extend("items" = {"type": "string", "enum": KEY_USAGES}))]
        pub usages: Vec<String>,
        /// The key's algorithm. Defaults to `rsa`.
        #[schemars(extend("enum" = ["rsa", "ecdsa"]))]
        pub key_algorithm: Option<String>,
        /// Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA.
        pub key_size: Option<i64>,
        /// Format of `tls.key`. Defaults to `pkcs1`.
        #[schemars(extend("enum" = ["pkcs1", "pkcs8"]))]
        pub key_encoding: Option<String>,
    }

    pub struct Bindings {
        /// Publishes the app's address for others to bind to.
        pub expose: Option<ExposeBinding>,
        /// Not supported: a component that sets it to true is refused.
        pub auto_detect: Option<bool>,
        /// A Secret whose keys all become variables of the app. The first pods wait for it, and a change
        /// to its content restarts them.
        pub resource_ref: Option<String>,
        /// Not supported: a component that sets it is refused.
        pub embedded: Option<Map<String, Value>>,
    }

    pub struct ExposeBinding {
        /// Writes the Secret `<name>-expose-binding`.
        pub enabled: Option<bool>,
    }

    #[schemars(extend("required" = ["category"]))]
    pub struct Provides {
        /// The kind of API on offer. Only `openapi` has an effect.
        pub category: String,
        /// The protocol that it speaks. Defaults to `http`.
        pub protocol: Option<String>,
        /// The path that it is served under.
        pub context: Option<String>,
        /// The credentials that it expects.
        pub auth: Option<BasicAuth>,
    }

    #[schemars(extend("required" = ["category", "name"]))]
    pub struct Consumes {
        /// The kind of API wanted. Only `openapi` has an effect.
        pub category: String,
        /// The component that offers it.
        pub name: String,
        /// That component's namespace. Defaults to this one's.
        pub namespace: Option<String>,
        /// Mounts its details as files in `<mountPath>/<namespace>/<name>`. Without this they are variables,
        /// such as `<NAMESPACE>_<NAME>_URL`. A namespace that is left out above is left out of both.
        pub mount_path: Option<String>,
    }
}
