//! Every decision, as a pure function of a component and of what is known about the cluster.
//! No client and no clock.

mod app;
mod autoscaler;
mod binding;
mod disruption_budget;
mod draft;
mod exposure;
#[cfg(test)]
mod field_tests;
mod image;
mod ineffective;
mod kind;
mod live;
mod metadata;
mod monitor;
mod network_policy;
pub mod operation;
mod outcome;
mod pod;
mod preview;
mod service;
mod service_account;
mod settings;
pub mod status;
#[cfg(test)]
mod tests;
mod tls;
mod workload;
mod world;

use app::{App, given, is_on};
use draft::{Draft, Step};
pub use kind::{Kind, Role};
pub use live::{Facts, Live, Owner, Provenance};
pub use metadata::INSTANCE as INSTANCE_LABEL;
pub use outcome::{Blocker, Desired, Notice, Plan, Reissue, Severity};
pub use preview::{Preview, PreviewOptions, preview};
pub use settings::Settings;
use tls::Tls;
pub use world::{Key, Need, Query, Serving, World};

use crate::api::Component;

/// The children that nothing else depends on, in the order in which they are written.
/// The policy comes first, so that no pod ever runs without it.
const BEFORE_WORKLOAD: &[fn(&mut Draft) -> Step] = &[network_policy::plan];
const AFTER_WORKLOAD: &[fn(&mut Draft, &Tls) -> Step] =
    &[service::plan, autoscaler::plan, disruption_budget::plan, exposure::plan, monitor::plan, binding::plan];

pub fn plan(component: &Component, world: &dyn World) -> Result<Plan, Need> {
    let mut draft = Draft::new(App::new(component), world);
    let problems: Vec<_> = component.validate().iter().map(ToString::to_string).collect();
    if is_on(component.spec.suspend) {
        draft.block(Severity::Stalled, status::SUSPENDED, "spec.suspend is set, so no child is written");
    } else if !problems.is_empty() {
        draft.block(Severity::Stalled, status::INVALID_SPEC, problems.join("; "));
    } else {
        draft.attempt(children)?;
    }
    draft.plan.readiness = draft.attempt(workload::readiness)?;
    Ok(draft.plan)
}

/// Whether the Go operator was the last to reconcile this component.
pub fn follows_predecessor(component: &Component) -> bool {
    App::new(component).follows_predecessor()
}

fn children(draft: &mut Draft) -> Step {
    draft.annotations = metadata::annotations(draft)?;
    ineffective::warn(draft);
    let has_account = draft.attempt(service_account::plan)?.unwrap_or(false);
    for step in BEFORE_WORKLOAD {
        draft.attempt(step)?;
    }
    // Without knowing what runs, nothing that touches the pods can be decided.
    let Some(tls) = draft.attempt(tls::plan)? else {
        return Ok(());
    };
    draft.attempt(|draft| workload::plan(draft, &tls, has_account))?;
    if tls.is_gate_open {
        for step in AFTER_WORKLOAD {
            draft.attempt(|draft| step(draft, &tls))?;
        }
    } else if tls.needs_service() {
        draft.attempt(|draft| service::plan(draft, &tls))?;
    }
    Ok(())
}
