//! Getting, keeping and giving up the Secrets that a component consumes.

use k8s_openapi::api::core::v1::Secret;

use super::shared::{self, Data, Role, Shared};
use crate::{
    api::{Consumed, OPENAPI, Status},
    json::Json,
    plan::{
        draft::{Draft, metadata::strings},
        key::Key,
        kind::Kind,
        names::{BINDABLE, CONSENT, MANAGED_BY, OPERATOR},
        observed::{Live, Provenance, Workload, template},
        pod::references,
        reason::Reason,
        world::{Query, Step},
    },
};

/// The consumers of a copy. It also marks the copies that the Go operator made.
const CONSUMED_BY: &str = "service.app.stacks/consumed-by";
/// The namespace of the original, which the name alone leaves open: `a-b-c` may be from `a` or from `a-b`.
const COPIED_FROM: &str = "rc.app.stacks/copied-from";

/// The Secrets that pods can use, and those that are yet to be given up.
pub fn listed(status: &Status) -> &[String] {
    status.consumed_services.get(OPENAPI).map_or(&[], Vec::as_slice)
}

pub fn plan(draft: &mut Draft) -> Step {
    let app = draft.app;
    let (wanted, before) = (app.component.legacy.consumed(app.namespace), listed(&app.component.status));
    let mut held = Vec::new();
    for entry in &wanted {
        if draft.attempt(|draft| consume(draft, entry))?.unwrap_or_else(|| before.contains(&entry.secret)) {
            held.push(entry.secret.clone());
        }
    }
    for name in before.iter().filter(|name| wanted.iter().all(|it| it.secret != **name)) {
        if draft.attempt(|draft| give_up(draft, name))? != Some(true) {
            held.push(name.clone());
        }
    }
    // The Go operator binds pods in the order of this list, so on the way back another order would restart them.
    if held != before && draft.running().is_ok_and(|running| running.all().any(Workload::is_inherited)) {
        held.sort_by_key(|name| before.iter().position(|it| it == name).unwrap_or(usize::MAX));
    }
    if held != before {
        draft.plan.status_mut().consumed_services = [(OPENAPI.to_owned(), held)].into();
        draft.plan.status_mut().consumed_services.retain(|_, names| !names.is_empty());
    }
    Ok(())
}

/// Returns whether pods can use the Secret.
fn consume(draft: &mut Draft, entry: &Consumed) -> Step<bool> {
    let (app, Consumed { namespace, secret: name, .. }) = (draft.app, entry);
    let is_neighbour = *namespace == app.namespace;
    let source = Key::new(Kind::Secret, namespace, name);
    let local = Shared::read(draft, &draft.key(Kind::Secret, name))?;
    let is_watched = is_neighbour || draft.world.watches(namespace);
    let original = if is_watched { Shared::read(draft, &source)? } else { None };
    let is_offered = |it: &Shared| !it.live.is_terminating && !it.has_only_consumers();
    let Some(original) = original.filter(|it| is_offered(it) && (is_neighbour || admits(it, app.namespace))) else {
        let is_kept = local.is_some_and(|it| it.role(app) == Some(Role::Consumer) && !it.live.is_terminating);
        draft.plan.follow_up.awaited.extend(is_watched.then_some(source));
        report_missing(draft, entry, is_watched, is_kept);
        return Ok(is_kept);
    };

    if is_neighbour {
        // A Secret that someone made by hand gets no owner, which would take it along when it goes.
        if original.has_provider() && original.role(app).is_none() {
            original.join(draft)?;
        }
        return Ok(true);
    }
    if let Some(local) = &local
        && let Some(obstacle) = obstacle(local, namespace)
    {
        return Err(local.is_in_the_way(draft, &obstacle));
    }
    write_copy(draft, entry, original.data(), local.as_ref())?;
    if local.is_none() {
        draft.block(Reason::DependencyMissing, format!("Secret {name} has not been copied from {namespace} yet"));
    }
    Ok(local.is_some())
}

fn admits(original: &Shared, namespace: &str) -> bool {
    original.object.annotation(CONSENT).unwrap_or_default().split(',').any(|it| it.trim() == namespace)
}

/// Across namespaces it reads the same whether or not the provider exists, so that a stranger learns nothing.
fn report_missing(draft: &mut Draft, entry: &Consumed, is_watched: bool, is_kept: bool) {
    let (Consumed { index, name, namespace, secret, .. }, own) = (entry, draft.app.namespace);
    let why = if !is_watched {
        format!("the operator does not watch the namespace {namespace}")
    } else if *namespace == own {
        format!("no provider publishes Secret {secret}. That component needs spec.service.provides")
    } else {
        format!(
            "no provider offers Secret {secret} to this namespace. That component needs spec.service.provides, \
             and {own} in its annotation {CONSENT}"
        )
    };
    let message = format!("spec.service.consumes[{index}] names {namespace}/{name}, but {why}");
    if is_kept {
        draft.warn(Reason::DependencyMissing, format!("{message}. The pods keep the last values"));
    } else {
        draft.block(Reason::DependencyMissing, message);
    }
}

/// Why an existing Secret cannot be the copy of one in `namespace`.
fn obstacle(local: &Shared, namespace: &str) -> Option<String> {
    let annotation = |key| local.object.annotation(key);
    let is_copy = annotation(CONSUMED_BY).is_some()
        && annotation(CONSENT).is_none()
        && (local.owners.is_empty() || local.has_only_consumers());
    match annotation(COPIED_FROM) {
        _ if local.live.is_terminating => Some("is being deleted".to_owned()),
        Some(other) if other != namespace => Some(format!("is a copy from the namespace {other:?}")),
        _ => (!is_copy).then(|| "is not a copy of the provider's; remove it".to_owned()),
    }
}

/// A copy takes only the data. The provider's labels and annotations could mean something else here.
fn write_copy(draft: &mut Draft, entry: &Consumed, data: Data, found: Option<&Shared>) -> Step {
    let owners = shared::owners_with(draft.app, found, Role::Consumer);
    let consumers: Vec<_> = owners.iter().map(|owner| owner.name.as_str()).collect();
    let consumers = if consumers.is_empty() { draft.app.name.to_owned() } else { consumers.join(",") };
    let mut secret = Secret { data: Some(data), ..Secret::default() };
    secret.metadata.labels = Some(strings([(MANAGED_BY, OPERATOR), BINDABLE]));
    secret.metadata.annotations = Some(strings([(CONSUMED_BY, consumers.as_str()), (COPIED_FROM, entry.namespace)]));
    shared::write(draft, &entry.secret, secret, found, Role::Consumer)
}

/// Returns whether the component has nothing more to do with a Secret that its spec no longer names.
fn give_up(draft: &mut Draft, name: &str) -> Step<bool> {
    let found = Shared::read(draft, &draft.key(Kind::Secret, name))?;
    let Some(held) = found.filter(|it| it.role(draft.app) == Some(Role::Consumer) && !it.live.is_terminating) else {
        return Ok(true);
    };
    if may_be_needed(draft, name)? {
        draft.plan.remarks.push(format!("Secret {name} stays until no pod needs it"));
    } else {
        held.leave(draft)?;
    }
    Ok(false)
}

/// Whether a container could still start that reads this Secret. The cache has no templates, so they are read.
fn may_be_needed(draft: &Draft, name: &str) -> Step<bool> {
    for kind in draft.running()?.all().map(|workload| workload.kind) {
        let object = draft.world.read(&Query::Object(draft.key(kind, draft.app.name)))?;
        let live = Live::read(kind, &object, &Provenance::UNKNOWN);
        let has_older_pods = live.workload().is_some_and(|it| !it.progress.has_only_current_pods());
        if has_older_pods || references(template::of(&object)).contains_key(&(Kind::Secret, name)) {
            return Ok(true);
        }
    }
    Ok(false)
}
