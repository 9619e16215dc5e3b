//! The NetworkPolicy, which a v1 component has unless it opts out.

use serde_json::{Value, json};

use super::{
    Draft, Kind, Step, ineffective, is_on,
    metadata::{self, Strings},
    service, workload,
};
use crate::json::{self, non_empty};

pub fn plan(draft: &mut Draft) -> Step {
    let app = draft.app;
    let policy = app.spec.network_policy.clone().unwrap_or_default();
    if app.is_legacy() || is_on(policy.disable) {
        return draft.remove(Kind::NetworkPolicy, app.name);
    }
    if app.is_knative() {
        return workload::remove_once_replaced(draft, Kind::NetworkPolicy);
    }

    let everyone = || json!({"namespaceSelector": {}});
    let peers = json::object([
        ("namespaceSelector", selector(&policy.namespace_labels, "kubernetes.io/metadata.name", app.namespace)),
        ("podSelector", selector(&policy.from_labels, metadata::PART_OF, app.application_name())),
    ]);
    let chosen = [&policy.namespace_labels, &policy.from_labels];
    let from = if chosen.iter().all(|labels| labels.as_ref().is_some_and(Strings::is_empty)) {
        vec![everyone()]
    } else if draft.is_openshift()? {
        let routers = [namespaces("policy-group.network.openshift.io/ingress", ""), policy_group("ingress")];
        routers.into_iter().filter(|_| app.is_exposed()).chain([peers, policy_group("monitoring")]).collect()
    } else if app.is_exposed() {
        if chosen.iter().any(|labels| labels.is_some()) {
            let message =
                "spec.networkPolicy's labels have no effect while spec.expose is set: every namespace is admitted";
            draft.warn(ineffective::REASON, message);
        }
        vec![everyone()]
    } else {
        vec![peers]
    };

    let ports: Value =
        service::ports(app).iter().map(|port| json!({"port": port.target_port, "protocol": port.protocol})).collect();
    let mut spec = json!({
        "podSelector": {"matchLabels": {metadata::NAME: draft.labels.get(metadata::NAME)}},
        "policyTypes": if policy.egress.is_some() { &["Ingress", "Egress"][..] } else { &["Ingress"] },
        "egress": policy.egress.and_then(non_empty),
    });
    json::set(&mut spec, "/ingress", vec![json::object([("from", from.into()), ("ports", ports)])].into());
    draft.apply(Kind::NetworkPolicy, app.name, json::nest("/spec", spec)).map(drop)
}

/// Absent labels mean the default, and empty ones mean everything.
fn selector(labels: &Option<Strings>, default_key: &str, default_value: &str) -> Value {
    match labels {
        None => json!({"matchLabels": {default_key: default_value}}),
        Some(labels) if labels.is_empty() => json!({}),
        Some(labels) => json!({"matchLabels": labels}),
    }
}

fn namespaces(key: &str, value: &str) -> Value {
    json!({"namespaceSelector": {"matchLabels": {key: value}}})
}

fn policy_group(name: &str) -> Value {
    namespaces("network.openshift.io/policy-group", name)
}
