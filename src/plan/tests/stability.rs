//! What must stay the same from release to release.
//!
//! A changed pod template, or a changed `source` in a workload's record, restarts every such pod
//! when the operator is upgraded. Don't accept a new snapshot for those: change the code.

use serde_json::{Value, json};

use super::{KUBERNETES, OPENSHIFT, component};
use crate::{
    api::Api,
    json::Json,
    plan::{self, PreviewOptions, preview::imagine},
};

fn children(api: Api, options: &PreviewOptions, spec: Value) -> String {
    let component = component(api, "app", &spec).unwrap();
    let (children, plan) = imagine(options, |world| plan::plan(&component, world)).unwrap();
    assert_eq!(plan.blockers, []);
    let shown = children.iter().filter(|child| child.text("/kind") != "ConfigMap");
    shown.map(|child| format!("---\n{}", serde_saphyr::to_string(child).unwrap())).collect()
}

#[test]
fn smallest() {
    insta::assert_snapshot!(children(Api::V1, &KUBERNETES, json!({"applicationImage": "app:1"})));
}

#[test]
fn legacy() {
    let spec = json!({
        "applicationImage": "osixia/openldap:1.3.0",
        "service": {"port": 389, "portName": "ldap-port", "certificate": {}},
        "readinessProbe": {"tcpSocket": {"port": 389}},
        "architecture": ["amd64", "arm64"],
    });
    insta::assert_snapshot!(children(Api::Legacy, &KUBERNETES, spec));
}

#[test]
fn stateful_on_openshift() {
    let spec = json!({
        "applicationImage": "registry.example:5000/team/app@sha256:0123",
        "applicationVersion": "2",
        "pullSecret": "first, second",
        "expose": true,
        "service": {"port": 9443, "targetPort": 8443},
        "env": [{"name": "TLS_DIR", "value": "/tls"}],
        "envFrom": [{"configMapRef": {"name": "settings"}}],
        "rollout": {"onConfigChange": true},
        "resources": {"limits": {"memory": "1Gi"}},
        "probes": {"startup": {}, "readiness": {"httpGet": {"port": 9000}}, "liveness": {"exec": {"command": ["true"]}}},
        "affinity": {"nodeAffinityLabels": {"disk": "ssd, nvme"}},
        "podSecurityContext": {"fsGroup": 1000},
        "sidecarContainers": [{"name": "proxy", "image": "proxy:1"}],
        "statefulSet": {"storage": {"size": "1Gi", "mountPath": "/data"}},
    });
    insta::assert_snapshot!(children(Api::V1, &OPENSHIFT, spec));
}

#[test]
fn knative() {
    let spec = json!({"applicationImage": "app:1", "createKnativeService": true, "probes": {"readiness": {}}});
    insta::assert_snapshot!(children(Api::V1, &KUBERNETES, spec));
}
