//! When the certificates that callers meet come to an end.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::order;
use crate::plan::{
    app::given,
    draft::Draft,
    kind::Kind,
    observed::{Topic, Workload},
    outcome::Expiries,
    world::{Step, unless_unavailable},
};

/// It reads what exists and not what was planned, so it holds for a suspended component or an expired Secret too.
/// A spec that is not valid is not asked for names.
pub fn note_expiries(draft: &mut Draft, is_spec_valid: bool) -> Step {
    let (app, mut expiries) = (draft.app, Expiries::default());
    if let Some(running) = unless_unavailable(draft.running())? {
        if let Some(name) = running.latest().and_then(Workload::tls_secret) {
            expiries.secret = end_of(draft, name)?;
        }
        // Pods that reload their certificate have what their copies have.
        let copies = unless_unavailable(draft.world.related(&Topic::member(draft.component())))?.unwrap_or_default();
        let named = running.latest().and_then(Workload::copy);
        let in_use = copies
            .iter()
            .filter(|(key, live)| named == Some(&key.name) || live.copy().is_some_and(|it| !it.is_immutable));
        let in_copies = in_use.filter_map(|(_, live)| Some(live.leaf()?.chain_expires));
        let pods = running.all().filter_map(|workload| workload.pods_expire(app.component)).chain(in_copies).min();
        expiries.pods = pods.filter(|pods| expiries.secret.is_none_or(|secret| *pods < secret));
        if let Some(certificate) = &mut draft.plan.status_mut().certificate {
            certificate.pods_not_after = if certificate.not_after.is_some() { expiries.pods } else { pods }.map(Time);
        }
    }
    if is_spec_valid && let Some(name) = public_secret(draft) {
        expiries.route = end_of(draft, &name)?;
    }
    draft.plan.expiries = expiries;
    Ok(())
}

fn public_secret(draft: &Draft) -> Option<String> {
    let app = draft.app;
    // An HTTPRoute ignores the user's Secret, whose name has then not been checked either.
    let users = given(&app.route.certificate_secret_ref).filter(|_| app.route.parent_refs.is_empty());
    let name = users.map(str::to_owned).or_else(|| order::for_route(app, draft.settings)?.secret_name);
    name.filter(|_| app.is_exposed() && !app.is_knative())
}

fn end_of(draft: &Draft, secret: &str) -> Step<Option<Timestamp>> {
    let secret = unless_unavailable(draft.lookup(Kind::Secret, secret))?.flatten();
    Ok(secret.and_then(|live| Some(live.leaf()?.chain_expires)))
}
