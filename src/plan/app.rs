//! A component with its defaults filled in. They live here and are never written back.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use super::{
    kind::Kind,
    names::{PART_OF, SERVICE_CA_ANNOTATIONS, service_certificate},
    settings::Settings,
};
pub use crate::api::given;
use crate::api::{Api, Component, RootsReference, Route, Service, Spec, parse_duration};

pub type Strings = BTreeMap<String, String>;

/// The key in `status.references` that only the Go operator writes.
pub const GO_OPERATOR_REFERENCE: &str = "saResourceVersion";

static NO_SERVICE: LazyLock<Service> = LazyLock::new(Service::default);
static NO_ROUTE: LazyLock<Route> = LazyLock::new(Route::default);

pub fn is_on(flag: Option<bool>) -> bool {
    flag == Some(true)
}

#[derive(Clone, Copy)]
pub struct App<'a> {
    pub component: &'a Component,
    pub name: &'a str,
    pub namespace: &'a str,
    pub spec: &'a Spec,
    pub service: &'a Service,
    pub route: &'a Route,
    /// Earlier releases ignored `serviceAccountName` beside any `serviceAccount`.
    pub ignores_account_name: bool,
}

impl<'a> App<'a> {
    pub const DEFAULT_PORT: i32 = Service::DEFAULT_PORT;

    pub fn new(component: &'a Component) -> Self {
        let Component { metadata, spec, .. } = component;
        Self {
            component,
            name: metadata.name.as_deref().unwrap_or_default(),
            namespace: given(&metadata.namespace).unwrap_or("default"),
            spec,
            service: spec.service.as_ref().unwrap_or(&NO_SERVICE),
            route: spec.route.as_ref().unwrap_or(&NO_ROUTE),
            ignores_account_name: false,
        }
    }

    pub fn is_legacy(self) -> bool {
        self.component.api == Api::Legacy
    }

    pub fn is_exposed(self) -> bool {
        is_on(self.spec.expose)
    }

    pub fn is_knative(self) -> bool {
        is_on(self.spec.create_knative_service)
    }

    pub fn is_scheduled(self) -> bool {
        self.spec.cron_job.is_some()
    }

    /// Whether the operator makes one. Knative makes its own.
    pub fn has_service(self) -> bool {
        !self.is_knative() && !self.is_scheduled()
    }

    pub fn workload_kind(self) -> Kind {
        match self.spec.stateful_set {
            _ if self.is_knative() => Kind::KnativeService,
            _ if self.is_scheduled() => Kind::CronJob,
            Some(_) => Kind::StatefulSet,
            None => Kind::Deployment,
        }
    }

    /// Whether probes, routes, monitors and bindings assume HTTPS. The legacy API never did.
    pub fn assumes_https(self) -> bool {
        !self.is_legacy() && self.spec.manage_tls != Some(false)
    }

    pub fn own_label(self, key: &str) -> Option<&'a str> {
        self.component.metadata.labels.as_ref()?.get(key).map(String::as_str)
    }

    pub fn application_name(self) -> &'a str {
        let label = self.own_label(PART_OF).filter(|label| !label.is_empty());
        given(&self.spec.application_name).or(label).unwrap_or(self.name)
    }

    pub fn version(self) -> Option<&'a str> {
        given(&self.spec.application_version)
    }

    pub fn port(self) -> i32 {
        self.service.main_port()
    }

    pub fn container_port(self) -> i32 {
        self.service.container_port()
    }

    /// The name of the Service's main port.
    pub fn port_name(self) -> String {
        self.name_for_port(self.port())
    }

    pub fn name_for_port(self, port: i32) -> String {
        given(&self.service.port_name).map_or_else(|| format!("{port}-tcp"), str::to_owned)
    }

    /// Whether the Service's type gives it an address outside the cluster.
    pub fn has_node_ports(self) -> bool {
        matches!(given(&self.service.type_), Some("NodePort" | "LoadBalancer"))
    }

    /// Whether every container has a `preStop` of the user's, which leaves none for the drain.
    pub fn has_own_hooks(self) -> bool {
        let mut lifecycles = self.spec.sidecar_containers.iter().map(|it| &it.lifecycle).chain([&self.spec.lifecycle]);
        lifecycles.all(|lifecycle| lifecycle.as_ref().is_some_and(|it| it.pre_stop.is_some()))
    }

    pub fn drain(self) -> Option<Duration> {
        parse_duration(given(&self.spec.rollout.as_ref()?.drain)?).ok()
    }

    pub fn headless_name(self) -> String {
        format!("{}-headless", self.name)
    }

    /// The name of the Service's Certificate.
    pub fn certificate_name(self) -> String {
        if self.is_legacy() { format!("{}-svc-crt", self.name) } else { service_certificate(self.name) }
    }

    /// Changes with each edit of `connections` or `trust`.
    pub fn trust_digest(self) -> String {
        crate::json::digest_of(&(&self.spec.connections, &self.spec.trust))
    }

    /// The entries of `trust.configMaps` and `trust.secrets`.
    pub fn listed_roots(self) -> impl Iterator<Item = (Kind, &'a RootsReference)> {
        let lists =
            self.spec.trust.iter().flat_map(|it| [(Kind::ConfigMap, &it.config_maps), (Kind::Secret, &it.secrets)]);
        lists.flat_map(|(kind, entries)| entries.iter().map(move |entry| (kind, entry)))
    }

    /// The annotation with which the user asks OpenShift's service CA for a certificate, and the Secret that it names.
    pub fn service_ca_request(self) -> Option<(&'static str, &'a String)> {
        SERVICE_CA_ANNOTATIONS.into_iter().find_map(|key| Some((key, self.service.annotations.get(key)?)))
    }

    /// The Service's name inside the cluster, short of the cluster's domain.
    pub fn service_host(self) -> String {
        format!("{}.{}.svc", self.name, self.namespace)
    }

    pub fn public_host(self, settings: &Settings) -> Option<String> {
        let domain = Some(&settings.default_hostname).filter(|domain| !domain.is_empty());
        let default = || domain.map(|domain| format!("{}-{}.{domain}", self.name, self.namespace));
        given(&self.route.host).map(str::to_owned).or_else(default)
    }

    pub fn custom_account(self) -> Option<&'a str> {
        let named = self.spec.service_account.as_ref().and_then(|account| given(&account.name));
        if self.ignores_account_name { named } else { named.or(given(&self.spec.service_account_name)) }
    }

    pub fn pull_secrets(self) -> Vec<&'a str> {
        let mut names = Vec::new();
        for name in given(&self.spec.pull_secret).unwrap_or_default().split(',').map(str::trim) {
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// The annotations that the workload's own block adds to it and to its pods.
    pub fn workload_annotations(self) -> Strings {
        let annotations = match self.workload_kind() {
            Kind::StatefulSet => self.spec.stateful_set.as_ref().map(|block| &block.annotations),
            Kind::CronJob => self.spec.cron_job.as_ref().map(|block| &block.annotations),
            Kind::Deployment => self.spec.deployment.as_ref().map(|block| &block.annotations),
            _ => None,
        };
        annotations.cloned().unwrap_or_default()
    }

    /// Whether the Go operator wrote the last status.
    pub fn follows_go_operator(self) -> bool {
        self.component.status.references.contains_key(GO_OPERATOR_REFERENCE)
    }
}
