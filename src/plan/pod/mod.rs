//! The pod template.
//!
//! What an edition renders for an unchanged component must never change between releases: that would
//! restart every such pod on an upgrade. A correction goes into a new edition.

mod copy;
mod drop_ins;
pub mod handover;
pub mod image;
mod placement;
mod port;
mod probes;
mod references;
mod security;
mod variables;

use std::collections::HashMap;

use copy::mount;
pub use copy::name_copy;
use k8s_openapi::api::core::v1::{
    Container, ContainerPort, EnvVar, HostAlias, PodSpec, PodTemplateSpec, SecretVolumeSource, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
pub use port::name_port;
pub use references::references;

use super::{
    app::{App, given, is_on},
    children::legacy_bindings,
    draft::metadata::{Metadata, unless_empty},
    edition::{Correction, Edition},
    names::{APP_CONTAINER, CERTIFICATE_VOLUME, DEFAULT_TLS_DIR, PULL_SECRETS, TLS_DIR},
    trust::environment::Environment,
};
use crate::json::non_empty;

pub struct Parts<'a> {
    pub image: &'a str,
    pub tls_secret: Option<&'a str>,
    /// The claim to mount at the storage's `mountPath`.
    pub claim: Option<&'a str>,
    /// The server's release, if it is known.
    pub kubernetes: Option<semver::Version>,
}

pub fn template(
    app: App,
    Metadata { labels, mut annotations }: Metadata,
    parts: &Parts,
    member: Option<&Environment>,
    edition: Edition,
) -> PodTemplateSpec {
    annotations.extend(app.workload_annotations());
    // Pods take their account's pull secrets only when they are created.
    if let Some(names) = non_empty(app.pull_secrets().join(",")).filter(|_| app.custom_account().is_none()) {
        annotations.insert(PULL_SECRETS.to_owned(), names);
    }
    let container = container(app, parts, member.map_or(&app.spec.env, |member| &member.variables), edition);
    let mut spec = if app.is_knative() { knative_pod(app, container) } else { pod(app, container, parts, edition) };
    if let Some(member) = member {
        copy::mount_roots(&mut spec, member);
        drop_ins::mount_all(&mut spec, &mut annotations, &member.drop_ins);
    }
    let metadata = ObjectMeta { labels: Some(labels), annotations: unless_empty(annotations), ..ObjectMeta::default() };
    PodTemplateSpec { metadata: Some(metadata), spec: Some(legacy_bindings::add_to_pod(app, spec)) }
}

/// What Knative admits without its feature flags, and the rest of what the Go operator passed on.
fn knative_pod(app: App, mut container: Container) -> PodSpec {
    container.ports.iter_mut().flatten().for_each(|port| port.name = given(&app.service.port_name).map(str::to_owned));
    let probes = [&mut container.liveness_probe, &mut container.readiness_probe, &mut container.startup_probe];
    probes.into_iter().flatten().filter_map(|probe| probe.http_get.as_mut()).for_each(|get| get.scheme = None);
    PodSpec {
        containers: vec![container],
        automount_service_account_token: Some(false).filter(|_| !mounts_token(app)),
        ..common_pod(app)
    }
}

fn pod(app: App, container: Container, parts: &Parts, edition: Edition) -> PodSpec {
    let spec = app.spec;
    let dns = spec.dns.as_ref();
    let mut container = Container { lifecycle: spec.lifecycle.clone(), ..container };
    let mut pod = PodSpec {
        init_containers: non_empty(other_containers(&spec.init_containers, edition)),
        restart_policy: Some("Always".to_owned()),
        dns_policy: Some(dns.and_then(|dns| given(&dns.policy)).unwrap_or("ClusterFirst").to_owned()),
        dns_config: dns.and_then(|dns| dns.config.clone()),
        automount_service_account_token: (!app.is_legacy()).then(|| mounts_token(app)),
        enable_service_links: is_on(spec.disable_service_links).then_some(false),
        security_context: spec.pod_security_context.clone(),
        termination_grace_period_seconds: spec.termination_grace_period_seconds,
        node_selector: (!spec.node_selector.is_empty()).then(|| spec.node_selector.clone()),
        tolerations: non_empty(spec.tolerations.clone()),
        affinity: placement::affinity(app),
        topology_spread_constraints: non_empty(placement::spread(app, edition)),
        ..common_pod(app)
    };
    if let Some(secret) = parts.tls_secret {
        mount_certificate(&mut pod, &mut container, secret);
    }
    let storage = spec.stateful_set.as_ref().and_then(|set| set.storage.as_ref());
    if let Some((claim, path)) = parts.claim.zip(storage.and_then(|storage| given(&storage.mount_path)))
        && !spec.volume_mounts.iter().any(|mount| mount.name == claim)
    {
        container.volume_mounts.get_or_insert_default().push(mount(claim, path));
    }
    pod.containers = [container].into_iter().chain(other_containers(&spec.sidecar_containers, edition)).collect();
    if app.is_scheduled() {
        run_once(&mut pod, parts);
    }
    pod
}

/// A Job ends when all its containers have. Kubernetes stops a sidecar for it only if that is an init container.
fn run_once(pod: &mut PodSpec, parts: &Parts) {
    const FIRST_WITH_SIDECARS: semver::Version = semver::Version::new(1, 29, 0);
    pod.restart_policy = Some("Never".to_owned());
    if pod.containers.len() > 1 && parts.kubernetes.as_ref().is_none_or(|release| *release >= FIRST_WITH_SIDECARS) {
        let sidecars = pod.containers.drain(1..).map(|it| Container { restart_policy: Some("Always".into()), ..it });
        pod.init_containers.get_or_insert_default().extend(sidecars);
    }
}

fn common_pod(app: App) -> PodSpec {
    PodSpec {
        service_account_name: Some(app.custom_account().unwrap_or(app.name).to_owned()),
        volumes: non_empty(app.spec.volumes.clone()),
        host_aliases: non_empty(host_aliases(app)),
        priority_class_name: given(&app.spec.priority_class_name).map(str::to_owned),
        ..PodSpec::default()
    }
}

fn container(app: App, parts: &Parts, variables: &[EnvVar], edition: Edition) -> Container {
    let spec = app.spec;
    let port = ContainerPort {
        container_port: app.container_port(),
        name: Some(app.name_for_port(app.container_port())),
        protocol: Some("TCP".to_owned()),
        ..ContainerPort::default()
    };
    let [startup_probe, readiness_probe, liveness_probe] = probes::all(app);
    Container {
        name: APP_CONTAINER.to_owned(),
        image: Some(parts.image.to_owned()),
        image_pull_policy: Some(given(&spec.pull_policy).unwrap_or("IfNotPresent").to_owned()),
        command: non_empty(spec.command.clone()),
        args: non_empty(spec.args.clone()),
        ports: (!app.is_scheduled()).then(|| vec![port]),
        env: non_empty(env(app, parts, variables.to_vec(), edition)),
        env_from: non_empty(spec.env_from.clone()),
        resources: spec.resources.clone().filter(|resources| *resources != Default::default()),
        volume_mounts: non_empty(spec.volume_mounts.clone()),
        security_context: (!app.is_legacy()).then(|| security::context(app, parts.kubernetes.as_ref(), edition)),
        startup_probe,
        readiness_probe,
        liveness_probe,
        ..Container::default()
    }
}

fn env(app: App, parts: &Parts, mut env: Vec<EnvVar>, edition: Edition) -> Vec<EnvVar> {
    let has_certificate = parts.tls_secret.is_some() && !app.is_knative();
    if has_certificate && app.is_legacy() {
        env.retain(|variable| variable.name != TLS_DIR);
    }
    let is_corrected = edition.has(Correction::VariablesInOrder);
    let mut env = if is_corrected { variables::simplified(&env) } else { variables::last_of_each_name(&env) };
    if has_certificate && !env.iter().any(|variable| variable.name == TLS_DIR) {
        let position = if is_corrected && variables::refer_to(&env, TLS_DIR) { 0 } else { env.len() };
        let value = Some(DEFAULT_TLS_DIR.to_owned());
        env.insert(position, EnvVar { name: TLS_DIR.to_owned(), value, value_from: None });
    }
    env
}

/// Sidecars or init containers.
fn other_containers(containers: &[Container], edition: Edition) -> Vec<Container> {
    let mut containers = containers.to_vec();
    if edition.has(Correction::VariablesInOrder) {
        containers.iter_mut().flat_map(|it| &mut it.env).for_each(|env| *env = variables::simplified(env));
    }
    containers
}

/// Server-side apply refuses an address that is given twice.
fn host_aliases(app: App) -> Vec<HostAlias> {
    let (mut aliases, mut positions) = (Vec::<HostAlias>::new(), HashMap::new());
    for alias in &app.spec.host_aliases {
        let position = *positions.entry(&alias.ip).or_insert(aliases.len());
        match aliases.get_mut(position) {
            Some(earlier) => {
                earlier.hostnames.get_or_insert_default().extend(alias.hostnames.iter().flatten().cloned())
            }
            None => aliases.push(alias.clone()),
        }
    }
    aliases
}

fn mounts_token(app: App) -> bool {
    app.spec.service_account.as_ref().and_then(|account| account.mount_token) != Some(false)
}

fn mount_certificate(pod: &mut PodSpec, container: &mut Container, secret: &str) {
    let chosen = container.env.iter().flatten().rfind(|variable| variable.name == TLS_DIR);
    let directory = chosen.and_then(|variable| variable.value.clone());
    let mount = mount(CERTIFICATE_VOLUME, given(&directory).unwrap_or(DEFAULT_TLS_DIR));
    container.volume_mounts.get_or_insert_default().push(VolumeMount { read_only: Some(true), ..mount });
    pod.volumes.get_or_insert_default().push(Volume {
        name: CERTIFICATE_VOLUME.to_owned(),
        secret: Some(SecretVolumeSource { secret_name: Some(secret.to_owned()), ..SecretVolumeSource::default() }),
        ..Volume::default()
    });
}
