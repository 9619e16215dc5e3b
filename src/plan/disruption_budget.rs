//! The PodDisruptionBudget.

use serde_json::json;

use super::{Draft, Kind, Step, Tls, metadata};

pub fn plan(draft: &mut Draft, _: &Tls) -> Step {
    let app = draft.app;
    let Some(budget) = app.spec.disruption_budget.as_ref().filter(|_| !app.is_knative()) else {
        return draft.remove(Kind::DisruptionBudget, app.name);
    };
    let spec = json!({
        "selector": {"matchLabels": metadata::selector(&app)},
        "minAvailable": budget.min_available,
        "maxUnavailable": budget.max_unavailable,
    });
    draft.apply(Kind::DisruptionBudget, app.name, json!({"spec": spec})).map(drop)
}
