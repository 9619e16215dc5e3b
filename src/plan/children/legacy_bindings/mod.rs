//! The legacy API's `service.provides`, `service.consumes` and `bindings.resourceRef`.
//!
//! A provider publishes the Secret `<namespace>-<name>`. Consumers beside it use that one, and those in
//! another namespace share a copy there. Each consumer is among the owners of the Secret that its pods
//! use, so that it outlives the provider. No component writes outside its own namespace.

mod consumer;
mod pod;
mod provider;
mod shared;

use std::rc::Rc;

pub use pod::{add_to_pod, normalize, set_revision};

use crate::{
    api::OPENAPI,
    plan::{draft::Draft, kind::Kind, observed::Live, reason::Reason, world::Step},
};

pub fn plan(draft: &mut Draft) -> Step {
    if !draft.app.is_legacy() {
        return Ok(());
    }
    warn_of_ignored_entries(draft);
    draft.attempt(provider::plan)?;
    consumer::plan(draft)?;
    draft.attempt(resolve_reference)?;
    Ok(())
}

/// Whether new pods would find every Secret that they are bound to. [`plan`] must have run.
pub fn are_in_place(draft: &Draft) -> bool {
    let (app, status) = (draft.app, &draft.plan.status);
    let (legacy, listed) = (&app.component.legacy, consumer::listed(status));
    legacy.consumed(app.namespace).iter().all(|it| listed.contains(&it.secret))
        && legacy.resource_ref.iter().all(|name| status.resolved_bindings.contains(name))
}

/// The Secret that `bindings.resourceRef` names. Pods restart, in their turn, when it changes.
pub fn referenced_secret(draft: &Draft) -> Step<Option<Rc<Live>>> {
    let Some(name) = &draft.app.component.legacy.resource_ref else {
        return Ok(None);
    };
    draft.lookup(Kind::Secret, name)
}

fn resolve_reference(draft: &mut Draft) -> Step {
    let mut resolved = Vec::new();
    if let Some(name) = &draft.app.component.legacy.resource_ref
        && draft.require(Kind::Secret, name, "spec.bindings.resourceRef")?.is_some()
    {
        resolved.push(name.clone());
    }
    draft.plan.status_mut().resolved_bindings = resolved;
    Ok(())
}

fn warn_of_ignored_entries(draft: &mut Draft) {
    let (legacy, namespace) = (&draft.app.component.legacy, draft.app.namespace);
    if legacy.provides.as_ref().is_some_and(|it| it.category != OPENAPI) {
        let message = format!("spec.service.provides publishes nothing unless its category is {OPENAPI}");
        draft.warn(Reason::FieldIgnored, message);
    }
    let effective = legacy.consumed(namespace);
    for (index, entry) in legacy.consumes.iter().enumerate() {
        let why = match entry.category.as_str() {
            _ if effective.iter().any(|it| it.index == index) => continue,
            OPENAPI => "an earlier entry names the same provider".to_owned(),
            _ => format!("its category is not {OPENAPI}"),
        };
        draft.warn(Reason::FieldIgnored, format!("spec.service.consumes[{index}] has no effect: {why}"));
    }
}
