//! The steps of a plan. Children are written in the order of their steps.

use super::{
    app::{App, given, is_on},
    certificate::{self, Tls},
    children::{
        autoscaler, binding, disruption_budget, exposure, ineffective, ingress_controller, interruptions,
        legacy_bindings, monitor, network_policy, ports, servers_transport, service,
        service_account::{self, AccountState},
        verification,
    },
    draft::{Draft, metadata::Metadata},
    edition::Edition,
    kind::Kind,
    outcome::Plan,
    pod::handover,
    readiness,
    reason::Reason,
    rollout::{self, Decision},
    trust::{
        self,
        upkeep::{self, Upkeep},
    },
    world::{Step, World, unless_unavailable},
};
use crate::api::Component;

pub fn plan(component: &Component, world: &dyn World) -> Step<Plan> {
    let mut draft = Draft::new(App::new(component), world);
    let problems: Vec<_> = component.validate().iter().map(ToString::to_string).collect();
    if is_on(component.spec.suspend) {
        draft.freeze(Reason::Suspended, "spec.suspend is set, so no edit is carried out");
    } else if !problems.is_empty() {
        draft.freeze(Reason::InvalidSpec, problems.join("; "));
    }
    draft.admit_corrections()?;
    if problems.is_empty() {
        interruptions::warn(&mut draft)?;
    }
    draft.attempt(if draft.is_frozen() { certificate_and_roots } else { children })?;
    draft.name_waiting_corrections();
    draft.plan.readiness = draft.attempt(readiness::readiness)?;
    certificate::note_expiries(&mut draft, problems.is_empty())?;
    Ok(draft.plan)
}

/// Whether the Go operator was the last to reconcile this component.
pub fn follows_go_operator(component: &Component) -> bool {
    App::new(component).follows_go_operator()
}

pub fn workload_kind(component: &Component) -> Kind {
    App::new(component).workload_kind()
}

pub(super) fn children(draft: &mut Draft) -> Step {
    certificate::prefetch_secret(draft)?;
    draft.metadata = Metadata::of(draft.app, draft.world, Edition::LATEST)?;
    service_account::choose(draft)?;
    ineffective::warn(draft);
    handover::warn_if_undrained(draft);
    let account = draft.attempt(service_account::plan)?.unwrap_or(AccountState::Unusable);
    // Without knowing what runs, nothing that touches the pods can be decided.
    let Some(trust) = draft.attempt(trust::gather)? else { return Ok(()) };
    draft.ports = ports::plan(draft, &trust)?;
    draft.attempt(|draft| network_policy::plan(draft, &trust))?;
    legacy_bindings::plan(draft)?;
    let Some(tls) = draft.attempt(|draft| certificate::plan(draft, &trust))? else {
        return upkeep::plan(draft, &trust, &Upkeep::STUCK);
    };
    // OpenShift issues a certificate only for a Service that exists.
    let needs_service = tls.is_open || tls.service_annotation.is_some();
    if needs_service {
        draft.attempt(service::headless)?;
    }
    let decision = draft.attempt(|draft| rollout::plan(draft, &trust, &tls, account))?;
    if tls.is_open && (trust.has_run || decision != Some(Decision::Stage)) {
        after_workload(draft, &tls)?;
    } else if tls.service_annotation.is_some() {
        draft.attempt(|draft| service::main(draft, &tls))?;
    }
    Ok(())
}

/// Rule 4: these go on while the spec is not being followed.
fn certificate_and_roots(draft: &mut Draft) -> Step {
    let is_running = draft.running()?.latest().is_some();
    if !is_running && !upkeep::has_copies(draft)? {
        return Ok(());
    }
    draft.metadata = Metadata::minimal(draft.app);
    let trust = trust::gather(draft)?;
    if !is_running {
        return upkeep::plan(draft, &trust, &Upkeep::STUCK);
    }
    let tls = certificate::plan(draft, &trust)?;
    rollout::plan(draft, &trust, &tls, AccountState::Usable).map(drop)
}

/// The children that no pod needs in order to start.
fn after_workload(draft: &mut Draft, tls: &Tls) -> Step {
    let has_transport = unless_unavailable(ingress_controller::report_transport(draft, tls))?;
    let verification = draft.attempt(|draft| verification::plan(draft, tls, has_transport == Some(true)))?.flatten();
    if let Some(is_wanted) = has_transport {
        draft.attempt(|draft| servers_transport::plan(draft, is_wanted, verification.as_ref()))?;
    }
    draft.attempt(|draft| service::main(draft, tls))?;
    draft.attempt(autoscaler::plan)?;
    draft.attempt(disruption_budget::plan)?;
    let is_refused = draft
        .attempt(|draft| Ok(!lacks_host(draft)? && exposure::plan(draft, tls, verification.as_ref())?))?
        == Some(true);
    draft.attempt(|draft| monitor::plan(draft, tls, verification.as_ref()))?;
    draft.attempt(|draft| binding::plan(draft, tls))?;
    // The binding keeps the address, since a change to it could restart the apps that use it.
    if is_refused {
        draft.plan.status_mut().endpoints.clear();
    }
    Ok(())
}

/// Whether the public host would come from a setting whose value is not known.
fn lacks_host(draft: &mut Draft) -> Step<bool> {
    let app = draft.app;
    let has_default_host = app.is_exposed() && !app.is_knative() && given(&app.route.host).is_none();
    let is_exposed_already = app.component.status.endpoints.iter().any(|endpoint| endpoint.uri.is_some());
    Ok(has_default_host && draft.lacks_settings(&["defaultHostname"], is_exposed_already)?)
}
