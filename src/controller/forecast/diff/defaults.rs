//! Differences that the API server would undo, by filling in a default or by writing a value its own way.

use serde_json::Value;

use crate::{api::quantities_are_equal, cluster::fields::UNSET_WHEN_ZERO, json};

/// What the API server, or the CRD of a child, fills in where a field is left out. Whoever creates an object
/// owns these too, so our first update drops them, and they come straight back.
const DEFAULTS: &[(&str, &str)] = &[
    ("action", r#""replace""#),
    ("allocateLoadBalancerNodePorts", "true"),
    ("apiVersion", r#""v1""#),
    ("concurrencyPolicy", r#""Allow""#),
    ("defaultMode", "420"),
    ("divisor", r#""0""#),
    ("dnsPolicy", r#""ClusterFirst""#),
    ("externalTrafficPolicy", r#""Cluster""#),
    ("failedJobsHistoryLimit", "1"),
    ("failureThreshold", "3"),
    ("group", r#""gateway.networking.k8s.io""#),
    ("internalTrafficPolicy", r#""Cluster""#),
    ("kind", r#""Gateway""#),
    ("kind", r#""Service""#),
    (
        "metrics",
        r#"[{"resource":{"name":"cpu","target":{"averageUtilization":80,"type":"Utilization"}},"type":"Resource"}]"#,
    ),
    ("minReplicas", "1"),
    ("partition", "0"),
    ("periodSeconds", "10"),
    ("podManagementPolicy", r#""OrderedReady""#),
    ("policies", r#"[{"periodSeconds":15,"type":"Percent","value":100}]"#),
    ("policies", r#"[{"periodSeconds":15,"type":"Pods","value":4},{"periodSeconds":15,"type":"Percent","value":100}]"#),
    ("progressDeadlineSeconds", "600"),
    ("protocol", r#""TCP""#),
    ("resources", "{}"),
    ("restartPolicy", r#""Always""#),
    ("revisionHistoryLimit", "10"),
    ("schedulerName", r#""default-scheduler""#),
    ("scheme", r#""HTTP""#),
    ("securityContext", "{}"),
    ("selectPolicy", r#""Max""#),
    ("sessionAffinity", r#""None""#),
    ("stabilizationWindowSeconds", "0"),
    ("successThreshold", "1"),
    ("successfulJobsHistoryLimit", "3"),
    ("suspend", "false"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", r#""/dev/termination-log""#),
    ("terminationMessagePolicy", r#""File""#),
    ("timeoutSeconds", "1"),
    ("timeoutSeconds", "10800"),
    ("type", r#""ClusterIP""#),
    ("weight", "1"),
    ("weight", "100"),
    ("whenDeleted", r#""Retain""#),
    ("whenScaled", r#""Retain""#),
    ("wildcardPolicy", r#""None""#),
];
/// Maps whose keys the user chooses, and which therefore have no defaults.
const FREE_FORM: [&str; 6] = ["annotations", "data", "labels", "matchLabels", "nodeSelector", "selector"];

/// `path` holds the names of the fields that lead to the two values. Null stands for a field that is left out.
pub fn are_stored_alike(path: &[&str], before: &Value, after: &Value) -> bool {
    match (path, before, after) {
        ([.., parent, _], ..) if FREE_FORM.contains(parent) => false,
        (_, Value::String(before), Value::String(after)) => {
            path.iter().any(|name| matches!(*name, "resources" | "sizeLimit" | "divisor" | "target"))
                && quantities_are_equal(before, after)
        }
        ([.., name], value, Value::Null) | ([.., name], Value::Null, value) => goes_without_saying(name, value),
        _ => false,
    }
}

fn goes_without_saying(name: &str, value: &Value) -> bool {
    match &*json::encode(value) {
        text if DEFAULTS.contains(&(name, text)) => true,
        r#""""# | "[]" => true,
        "0" | "false" => UNSET_WHEN_ZERO.contains(&name),
        "{}" => FREE_FORM.contains(&name),
        // The server's copy of `serviceAccountName`, under the name that the field once had.
        _ => name == "serviceAccount",
    }
}
