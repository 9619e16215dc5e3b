//! What a pod runs on, or would if it were started from a template.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    excerpt::{Meta, excerpt, excerpts},
    symptom::Symptom,
};
use crate::{
    api::Trust,
    json::Json,
    plan::{
        kind::Kind,
        names::{APP_CONTAINER, CERTIFICATE_VOLUME, INSTANCE, certificate_digest_key},
    },
    time::later,
};

/// A pod that outstays its grace period by this much has been killed, or its node has gone.
const OVERSTAY: Duration = Duration::from_secs(60);

/// A child that pods cannot do without.
#[derive(Clone, Copy)]
pub enum Dependency<'a> {
    Account(&'a str),
    TlsSecret(&'a str),
    Copy(&'a str),
    /// It gives the pods of a StatefulSet their names.
    HeadlessService,
    /// The Service and the NetworkPolicy lead to this port of the app's container.
    Port(i32),
}

/// The part that a pod and its template have in common.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodSetup {
    account: Box<str>,
    pub tls_secret: Option<String>,
    /// For a member, the copy that it mounts.
    pub copy: Option<Box<str>>,
    /// The ports of the app's container. The last is most likely ours, since a patch puts its own first.
    pub ports: Box<[i32]>,
    /// The name of that last port.
    pub port_name: Option<Box<str>>,
    /// How many seconds it has to stop.
    pub grace_period: u32,
    is_stateful: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub name: Box<str>,
    pub uid: Box<str>,
    pub created_at: Timestamp,
    pub component: Box<str>,
    /// The kind of the component's workload that made it. Other charts' pods may carry the same label.
    pub workload: Option<Kind>,
    /// Names the template that it was made from, as [`super::Progress::revision`] does, or else its Job.
    pub revision: Box<str>,
    /// The name and UID of the ReplicaSet that made it.
    pub replica_set: Option<(Box<str>, Box<str>)>,
    pub setup: PodSetup,
    /// The content of its TLS Secret for which it was started.
    pub certificate_digest: Option<Box<str>>,
    pub is_ready: bool,
    symptom: Option<Box<Symptom>>,
    phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Active,
    Terminating { deadline: Timestamp },
    Ended,
}

excerpts! {
    /// A pod or a template.
    pub(super) struct PodObject<'a> {
        metadata: Meta<'a>,
        spec: Spec<'a>,
        status: Status<'a>,
    }

    pub(super) struct Spec<'a> {
        service_account_name: &'a str,
        termination_grace_period_seconds: u32,
        containers: Vec<Container<'a>>,
        volumes: Vec<Volume<'a>>,
    }

    pub(super) struct Container<'a> {
        name: &'a str,
        ports: Vec<Port<'a>>,
    }

    pub(super) struct Port<'a> {
        name: Option<&'a str>,
        container_port: i32,
    }

    pub(super) struct Volume<'a> {
        name: &'a str,
        secret: SecretSource<'a>,
    }

    pub(super) struct SecretSource<'a> {
        secret_name: Option<&'a str>,
    }

    pub(super) struct Status<'a> {
        phase: &'a str,
    }
}

impl PodSetup {
    pub(super) fn read(pod: &PodObject, is_stateful: bool) -> Self {
        let Spec { service_account_name, termination_grace_period_seconds, containers, volumes } = &pod.spec;
        let app = containers.iter().find(|container| container.name == APP_CONTAINER);
        let secret = |name| volumes.iter().find(|volume| volume.name == name)?.secret.secret_name;
        Self {
            account: (*service_account_name).into(),
            tls_secret: secret(CERTIFICATE_VOLUME).map(str::to_owned),
            copy: secret(Trust::VOLUME).map(Into::into),
            ports: app.iter().flat_map(|app| &app.ports).map(|port| port.container_port).collect(),
            port_name: app.and_then(|app| app.ports.last()?.name).map(Into::into),
            grace_period: *termination_grace_period_seconds,
            is_stateful,
        }
    }

    pub fn depends_on(&self, dependency: Dependency) -> bool {
        match dependency {
            Dependency::Account(name) => *self.account == *name,
            Dependency::TlsSecret(name) => self.tls_secret.as_deref() == Some(name),
            Dependency::Copy(name) => self.copy.as_deref() == Some(name),
            Dependency::HeadlessService => self.is_stateful,
            Dependency::Port(number) => self.ports.contains(&number),
        }
    }
}

impl Pod {
    pub fn read(object: &Value) -> Self {
        let pod: PodObject = excerpt(object);
        let component = object.label(INSTANCE).unwrap_or_default();
        let label = |key| object.label(key).unwrap_or_default();
        let replica_set = format!("{component}-{}", label("pod-template-hash"));
        let owner = |kind, name| pod.metadata.owner_references.iter().find(|it| (it.kind, it.name) == (kind, name));
        let (workload, revision) = if owner("StatefulSet", component).is_some() {
            (Some(Kind::StatefulSet), label("controller-revision-hash"))
        } else if let Some(job) = pod.metadata.owner_references.iter().find(|it| it.kind == "Job") {
            (job.name.starts_with(component).then_some(Kind::CronJob), job.name)
        } else {
            (owner("ReplicaSet", &replica_set).map(|_| Kind::Deployment), replica_set.as_str())
        };
        let setup = PodSetup::read(&pod, workload == Some(Kind::StatefulSet));
        let digest = setup.tls_secret.as_deref().and_then(|secret| object.annotation(&certificate_digest_key(secret)));
        let phase = match pod.metadata.deletion_timestamp.and_then(|time| time.parse().ok()) {
            _ if matches!(pod.status.phase, "Succeeded" | "Failed") => Phase::Ended,
            Some(deadline) => Phase::Terminating { deadline },
            None => Phase::Active,
        };
        let is_ready = object.condition("Ready").is_some_and(|ready| ready.text("/status") == "True");
        Self {
            name: pod.metadata.name.into(),
            uid: pod.metadata.uid.into(),
            created_at: pod.metadata.creation_timestamp.parse().unwrap_or_default(),
            component: component.into(),
            workload,
            revision: revision.into(),
            replica_set: owner("ReplicaSet", &replica_set).map(|owner| (owner.name.into(), owner.uid.into())),
            setup,
            certificate_digest: digest.map(Into::into),
            is_ready,
            symptom: Symptom::read(object, is_ready).map(Box::new),
            phase,
        }
    }

    /// Whether it is neither terminating nor finished.
    pub fn is_active(&self) -> bool {
        self.phase == Phase::Active
    }

    /// `None` for a pod that is well.
    pub fn symptom(&self, now: Timestamp) -> Option<&Symptom> {
        match self.symptom.as_deref()? {
            Symptom::Exited(exit) if exit.is_past(self.is_ready, now) => (!self.is_ready).then_some(&Symptom::Unready),
            symptom => Some(symptom),
        }
    }

    pub fn may_be_running(&self, now: Timestamp) -> bool {
        match self.phase {
            Phase::Active => true,
            Phase::Terminating { deadline } => now < later(deadline, OVERSTAY),
            Phase::Ended => false,
        }
    }
}
