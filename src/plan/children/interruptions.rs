//! Warnings for the edits that cannot be carried out without failed calls.

use super::ports;
use crate::plan::{
    app::{App, given},
    draft::Draft,
    kind::Kind,
    observed::{Live, Signing},
    reason::Reason,
    world::{Step, unless_unavailable},
};

/// Also while the component is suspended, which is how to look at an edit beforehand.
pub fn warn(draft: &mut Draft) -> Step {
    let (app, Some(running)) = (draft.app, unless_unavailable(draft.running())?) else { return Ok(()) };
    let Some(serving) = running.serving().filter(|it| app.has_pending_edit() && it.progress.may_have_pods()) else {
        return Ok(());
    };
    if serving.kind == Kind::CronJob {
        return Ok(());
    }
    let mut causes = Vec::new();
    if (serving.kind == Kind::KnativeService) != app.is_knative() {
        causes.push("while Knative and the operator hand over the Service's name".to_owned());
    } else if app.is_scheduled() {
        causes.push("from when the Service goes, since a CronJob has none".to_owned());
    } else if serving.tls_secret().is_some() != wants_tls(app) {
        let state = if wants_tls(app) { "on" } else { "off" };
        causes.push(format!("while TLS is turned {state}, until every pod and every caller has changed"));
    }
    let live = ports::live_service(draft)?;
    let live = live.as_deref().and_then(Live::service);
    let uncorrected = ports::uncorrected(draft, live)?;
    let others = live.into_iter().flat_map(|live| live.ports.iter().skip(1));
    for port in others.filter(|port| !uncorrected.contains(&port.number)) {
        let mut asked = ports::asked(app).skip(1);
        if asked.any(|it| it.name.as_ref() == Some(&port.name) && it.target_port != port.target_port) {
            causes.push(format!("on port {} of the Service, until every pod listens on its new target", port.number));
        }
    }
    causes.iter().for_each(|cause| draft.warn(Reason::CallsInterrupted, format!("Calls will fail {cause}")));
    Ok(())
}

fn wants_tls(app: App) -> bool {
    match app.is_legacy() && !app.is_knative() {
        true => app.service.certificate.is_some() || given(&app.service.certificate_secret_ref).is_some(),
        false => Signing::of(app) != Signing::Nobody,
    }
}
