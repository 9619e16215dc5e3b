//! The HorizontalPodAutoscaler.

use serde_json::{Value, json};

use super::{Draft, Kind, Step, Tls, workload};
use crate::json::non_empty;

pub fn plan(draft: &mut Draft, _: &Tls) -> Step {
    let app = draft.app;
    let Some(autoscaling) = app.spec.autoscaling.as_ref().filter(|_| !app.is_knative()) else {
        return draft.remove(Kind::Autoscaler, app.name);
    };
    // While the kind of workload is being switched, it stays with the one that runs.
    let kind = app.workload_kind();
    if draft.child(kind, app.name)?.is_none() && workload::running(draft)?.is_some() {
        return Ok(());
    }
    let targets = [
        ("cpu", autoscaling.target_cpu_utilization_percentage),
        ("memory", autoscaling.target_memory_utilization_percentage),
    ];
    let metrics: Vec<Value> = targets
        .into_iter()
        .filter_map(|(resource, percent)| Some(utilization(resource, percent?)))
        .chain(autoscaling.metrics.iter().map(|metric| json!(metric)))
        .collect();
    let spec = json!({
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": kind.info().kind, "name": app.name},
        "minReplicas": autoscaling.min_replicas,
        "maxReplicas": autoscaling.max_replicas,
        "metrics": non_empty(metrics),
        "behavior": autoscaling.behavior,
    });
    draft.apply(Kind::Autoscaler, app.name, json!({"spec": spec})).map(drop)
}

fn utilization(resource: &str, percent: i32) -> Value {
    json!({"type": "Resource", "resource": {"name": resource, "target": {"type": "Utilization", "averageUtilization": percent}}})
}
