//! The workload's own fields, around its pod template.

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, DeploymentSpec, StatefulSet, StatefulSetSpec},
        batch::v1::{CronJob, CronJobSpec, JobSpec, JobTemplateSpec},
    },
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, util::intstr::IntOrString},
};
use serde::Serialize;
use serde_json::Value;

use super::{cause::Cause, storage, version::Version};
use crate::{
    json,
    plan::{
        app::{App, Strings, given},
        children::legacy_bindings,
        draft::{
            Draft,
            child::{Child, Custom, CustomSpec},
            metadata::{matching, pod_labels, strings},
            running::Running,
        },
        kind::Kind,
        observed::{Record, Strategy, Workload, template},
        outcome::Write,
        world::{Query, Step},
    },
};

const REPLICAS: &str = "/spec/replicas";
/// Kubernetes refuses a change to these, so they are stated once and then left alone.
const IMMUTABLE: [&str; 2] = ["/spec/selector", "/spec/volumeClaimTemplates"];
const ROLLING_UPDATE: &str = "RollingUpdate";
const KNATIVE_AUTOSCALING: &str = "autoscaling.knative.dev/";

/// It has nothing but the template.
#[derive(Serialize)]
struct KnativeSpec;

impl CustomSpec for KnativeSpec {
    const KIND: Kind = Kind::KnativeService;
}

#[derive(Clone, Copy)]
enum Replicas {
    Stated(i32),
    /// Sent with this write, and from then on someone else's to change.
    Initial(i32),
    AsTheyAre,
}

/// The workload as the spec asks. `cause` says why its pods restart, if they do.
pub fn write<'d>(
    draft: &'d mut Draft,
    running: &Running,
    version: &Version,
    cause: Option<&Cause>,
) -> Step<&'d mut Write> {
    let (app, pointer) = (draft.app, draft.app.workload_kind().template_pointer());
    let (restarted, record) = match (&version.rendered, cause) {
        (None, Some(_)) => marked(draft, app.workload_kind(), version).map(|(it, record)| (Some(it), record))?,
        _ => (None, version.record.clone()),
    };
    let record = Record { is_scaled: (is_scaled(app) && !app.is_knative()).then_some(true), ..record };
    let mut annotations = app.workload_annotations();
    annotations.insert(Record::ANNOTATION.to_owned(), record.encode());

    let replicas = replicas(app, running);
    let write = match app.workload_kind() {
        Kind::KnativeService => annotate_and_write(draft, knative(app), annotations)?,
        Kind::StatefulSet => annotate_and_write(draft, stateful_set(draft, replicas), annotations)?,
        Kind::CronJob => annotate_and_write(draft, cron_job(draft), annotations)?,
        _ => annotate_and_write(draft, deployment(app, replicas), annotations)?,
    };
    if app.is_knative() {
        // Knative takes these on the template only.
        let annotations = json::members_mut(&mut write.object, "/metadata/annotations");
        annotations.into_iter().for_each(|all| all.retain(|key, _| !key.starts_with(KNATIVE_AUTOSCALING)));
    } else if !app.is_scheduled() {
        if let Replicas::Initial(_) = replicas {
            write.do_not_enforce(REPLICAS);
        }
        // Leaving out a field that we own would reset it, so an unstated count is sent back as it is.
        write.preserved.push(REPLICAS);
        for pointer in IMMUTABLE {
            if cause == Some(&Cause::Start) {
                write.do_not_enforce(pointer);
            }
            write.preserve(pointer);
        }
    }
    match version.template() {
        Some(mut template) => {
            legacy_bindings::set_revision(app, &mut template, record.config_digest.as_deref());
            json::set(&mut write.object, pointer, template);
        }
        None => {
            write.preserve(pointer);
            if let Some(template) = restarted {
                json::set(&mut write.unenforced, pointer, template);
            }
        }
    }
    write.event = cause.and_then(|cause| cause.notice(Strategy::of(&write.object)));
    Ok(write)
}

/// Gives the live template another certificate or copy. Nothing else changes, and nothing is taken from the spec.
pub fn refresh<'d>(draft: &'d mut Draft, live: &Workload, next: &Version, cause: &Cause) -> Step<&'d mut Write> {
    let (name, (template, record)) = (draft.app.name, marked(draft, live.kind, next)?);
    let write = match live.kind {
        Kind::KnativeService => draft.push(name, KnativeSpec.into_child())?,
        Kind::StatefulSet => draft.push(name, StatefulSet::default())?,
        Kind::CronJob => draft.push(name, CronJob::default())?,
        _ => draft.push(name, Deployment::default())?,
    };
    write.preserve_metadata();
    write.preserve("/spec");
    json::set_below(&mut write.object, ["metadata", "annotations", Record::ANNOTATION], record.encode().into());
    json::set(&mut write.unenforced, live.kind.template_pointer(), template);
    write.event = cause.notice(live.progress.strategy);
    Ok(write)
}

/// The live template as a version changes it, and the record that then describes it.
fn marked(draft: &Draft, kind: Kind, next: &Version) -> Step<(Value, Record)> {
    let owned = draft.world.read(&Query::Owned(draft.key(kind, draft.app.name)))?;
    let mut template = template::of(&owned).clone();
    next.mark(&mut template);
    let inherited = next.record.inherited.as_ref().map(|_| template::digest(&template));
    Ok((template, Record { inherited, ..next.record.clone() }))
}

fn annotate_and_write<'d>(draft: &'d mut Draft, mut child: impl Child, annotations: Strings) -> Step<&'d mut Write> {
    child.metadata().annotations = Some(annotations);
    draft.write(draft.app.name, child)
}

/// Whether the component decides the number of replicas, itself or through an autoscaler.
fn is_scaled(app: App) -> bool {
    app.spec.replicas.is_some() || app.spec.autoscaling.is_some()
}

fn replicas(app: App, running: &Running) -> Replicas {
    match (app.spec.replicas, running.latest()) {
        (Some(count), _) if app.spec.autoscaling.is_none() => Replicas::Stated(count),
        // Whoever removes `replicas: 0` wants the app to run. Any other size stays.
        (_, latest) if !is_scaled(app) && latest.is_none_or(|it| it.was_scaled() && it.progress.desired == 0) => {
            Replicas::Initial(1)
        }
        // A successor must be able to take all the calls that the former workload did.
        (_, Some(former)) if running.awaits_successor() => Replicas::Initial(former.progress.desired),
        _ => Replicas::AsTheyAre,
    }
}

impl Replicas {
    fn count(self) -> Option<i32> {
        match self {
            Self::Stated(count) | Self::Initial(count) => Some(count),
            Self::AsTheyAre => None,
        }
    }
}

fn deployment(app: App, replicas: Replicas) -> Deployment {
    let mut strategy = app.spec.deployment.as_ref().and_then(|it| it.update_strategy.clone()).unwrap_or_default();
    strategy.type_ = Some(given(&strategy.type_).unwrap_or(ROLLING_UPDATE).to_owned());
    // Unless we own these, the server's defaults stay behind and make a later Recreate invalid.
    if strategy.type_.as_deref() == Some(ROLLING_UPDATE) {
        let rolling = strategy.rolling_update.get_or_insert_default();
        for limit in [&mut rolling.max_surge, &mut rolling.max_unavailable] {
            limit.get_or_insert_with(|| IntOrString::String("25%".to_owned()));
        }
    }
    let spec = DeploymentSpec {
        replicas: replicas.count(),
        selector: matching(pod_labels(app)),
        strategy: Some(strategy),
        ..DeploymentSpec::default()
    };
    Deployment { spec, ..Deployment::default() }
}

fn stateful_set(draft: &Draft, replicas: Replicas) -> StatefulSet {
    let app = draft.app;
    let mut strategy = app.spec.stateful_set.as_ref().and_then(|it| it.update_strategy.clone()).unwrap_or_default();
    strategy.type_ = Some(given(&strategy.type_).unwrap_or(ROLLING_UPDATE).to_owned());
    let spec = StatefulSetSpec {
        replicas: replicas.count(),
        selector: matching(pod_labels(app)),
        service_name: Some(app.headless_name()),
        update_strategy: Some(strategy),
        volume_claim_templates: storage::claim_template(draft).map(|claim| vec![claim]),
        ..StatefulSetSpec::default()
    };
    StatefulSet { spec, ..StatefulSet::default() }
}

fn cron_job(draft: &Draft) -> CronJob {
    let asked = draft.app.spec.cron_job.clone().unwrap_or_default();
    let job = JobSpec {
        active_deadline_seconds: asked.active_deadline_seconds,
        backoff_limit: asked.backoff_limit,
        ..JobSpec::default()
    };
    // Its Jobs are found by these labels.
    let metadata = ObjectMeta { labels: Some(draft.metadata.labels.clone()), ..ObjectMeta::default() };
    let spec = CronJobSpec {
        time_zone: given(&asked.time_zone).map(str::to_owned),
        concurrency_policy: given(&asked.concurrency_policy).map(str::to_owned),
        schedule: asked.schedule,
        suspend: asked.suspend,
        starting_deadline_seconds: asked.starting_deadline_seconds,
        successful_jobs_history_limit: asked.successful_jobs_history_limit,
        failed_jobs_history_limit: asked.failed_jobs_history_limit,
        job_template: JobTemplateSpec { metadata: Some(metadata), spec: Some(job) },
    };
    CronJob { spec, ..CronJob::default() }
}

fn knative(app: App) -> Custom<KnativeSpec> {
    let mut service = KnativeSpec.into_child();
    let keys = ["networking.knative.dev/visibility", "serving.knative.dev/visibility"];
    service.metadata.labels = (!app.is_exposed()).then(|| strings(keys.map(|key| (key, "cluster-local"))));
    service
}
