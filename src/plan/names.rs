//! The labels, annotations and names that are both written to children and read back from them.

pub const OPERATOR: &str = "runtime-component-operator";
pub const INSTANCE: &str = "app.kubernetes.io/instance";
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const PART_OF: &str = "app.kubernetes.io/part-of";
/// The component's name, on everything of a v1 component.
pub const COMPONENT: &str = "rc.app.stacks/name";

/// The prefix of the annotations in which the operator keeps its own notes.
pub const OUR_PREFIX: &str = "rc.app.stacks/";
/// The pull secrets that came from the component. A ServiceAccount's list is shared with other
/// controllers, and the server treats it as one value, so only this says which entries are ours.
pub const PULL_SECRETS: &str = "rc.app.stacks/pull-secrets";

/// On a child that differs from what earlier releases made of the same spec.
pub const CORRECTED: &str = "rc.app.stacks/corrected";

/// On a legacy provider's children and pods.
pub const BINDABLE: (&str, &str) = ("service.app.stacks/bindable", "true");

pub const APP_CONTAINER: &str = "app";
pub const TLS_DIR: &str = "TLS_DIR";
pub const DEFAULT_TLS_DIR: &str = "/etc/x509/certs";
pub const CERTIFICATE_VOLUME: &str = "svc-certificate";

/// The member's name, on each of its copies.
pub const COPY: &str = "rc.app.stacks/copy";
/// The keys in a copy that hold its roots, and their names in `$TRUST_DIR`. The dot hides them in `$TLS_DIR`.
pub const TRUST_FILES: [(&str, &str); 2] = [(".roots-pem", "ca.crt"), (".roots-p12", "truststore.p12")];
/// The same for the roots that verify callers.
pub const CALLERS_FILES: [(&str, &str); 2] = [(".callers-pem", "callers.crt"), (".callers-p12", "callers.p12")];
pub const IDENTITY_STORE: &str = "identity.p12";

pub const CA_ISSUER: &str = "rco-ca-issuer";
pub const CA_SECRET: &str = "rco-ca-tls";
pub const CUSTOM_CA_SECRET: &str = "rco-custom-ca-tls";
pub const CUSTOM_ISSUER: &str = "rco-custom-issuer";

/// The ConfigMap and key in which OpenShift publishes the root of its service CA, in every namespace.
pub const SERVICE_CA: (&str, &str) = ("openshift-service-ca.crt", "service-ca.crt");
pub const SERVICE_CA_ANNOTATIONS: [&str; 2] =
    ["service.beta.openshift.io/serving-cert-secret-name", "service.alpha.openshift.io/serving-cert-secret-name"];

/// The name of a v1 component's Certificate.
pub fn service_certificate(component: &str) -> String {
    format!("{component}-svc-tls-cm")
}

/// The annotation on a pod that holds the digest of its TLS Secret.
pub fn certificate_digest_key(secret: &str) -> String {
    const NAME_LIMIT: usize = 63;
    let mut name = format!("secret-{secret}");
    if name.len() > NAME_LIMIT {
        name = format!("secret-{}", crate::json::digest(secret));
    }
    format!("{OUR_PREFIX}{name}")
}

/// The namespaces that may consume a legacy provider, with commas between them. Its user sets this on the
/// component, and consumers read it from the Secret, where the Go operator kept it too.
pub const CONSENT: &str = "service.app.stacks/copied-to-namespaces";
