//! What a spec says reaches the pods with the same meaning.

use serde_json::{Value, json};

use super::{
    KUBERNETES, OPENSHIFT, component,
    model::{Cluster, reasons},
};
use crate::{
    api::{Api, Operation},
    json::{self, Json},
    plan::{
        app::App,
        draft::metadata::Metadata,
        edition::Edition,
        operation,
        pod::{self, Parts},
    },
    sandbox::preview::preview,
};

const VARIABLES: &str = "/containers/0/env";
const SECURITY: &str = "/containers/0/securityContext";

fn pod_on(minor: u64, api: Api, spec: &Value, edition: Edition) -> Value {
    let component = component(api, "app", spec).unwrap();
    let kubernetes = Some(semver::Version::new(1, minor, 0));
    let parts = Parts { image: "app:1", tls_secret: Some("tls"), claim: None, kubernetes };
    json::tree(&pod::template(App::new(&component), Metadata::default(), &parts, None, edition).spec)
}

/// One part of the pod, as the first edition and the latest render it.
fn editions(api: Api, spec: Value, pointer: &str) -> [Value; 2] {
    [Edition::FIRST, Edition::LATEST].map(|edition| pod_on(34, api, &spec, edition).at(pointer).clone())
}

fn env(variables: &[(&str, &str)]) -> Value {
    variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

#[test]
fn a_tls_dir_that_only_the_kubelet_can_compute_is_warned_of() {
    let from_map = json!([{"name": "TLS_DIR", "valueFrom": {"configMapKeyRef": {"name": "paths", "key": "tls"}}}]);
    for (env, warns) in
        [(env(&[("TLS_DIR", "/tls")]), false), (env(&[("TLS_DIR", "$(BASE)/tls")]), true), (from_map, true)]
    {
        let plan = Cluster::running(json!({"env": env})).plan();
        assert_eq!(reasons(&plan) == ["FieldIgnored"], warns, "{env}");
    }
}

#[test]
fn tls_dir_comes_first_only_if_a_variable_refers_to_it() {
    let (ours, key, other) = (("TLS_DIR", "/etc/x509/certs"), ("KEY", "$(TLS_DIR)/tls.key"), ("A", "$$(TLS_DIR)"));
    for api in Api::ALL {
        assert_eq!(editions(api, json!({"env": env(&[key])}), VARIABLES), [env(&[key, ours]), env(&[ours, key])]);
        assert_eq!(editions(api, json!({"env": env(&[other])}), VARIABLES), [env(&[other, ours]), env(&[other, ours])]);
    }
}

#[test]
fn a_repeated_variable_builds_on_its_earlier_value_in_every_container() {
    let asked = env(&[("OPTS", "-a"), ("OPTS", "$(OPTS) -b")]);
    let spec = json!({"env": asked, "sidecarContainers": [{"name": "sidecar", "env": asked}]});
    let values = editions(Api::Legacy, spec.clone(), "/containers/0/env/0/value");
    assert_eq!(values, ["$(OPTS) -b", "-a -b"]);
    assert_eq!(editions(Api::Legacy, spec, "/containers/1/env"), [asked, env(&[("OPTS", "-a -b")])]);
}

#[test]
fn a_hard_and_a_soft_spread_on_one_key_both_stay() {
    let on =
        |action, skew| json!({"topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": action, "maxSkew": skew});
    let (hard, soft) = (on("DoNotSchedule", 3), on("ScheduleAnyway", 2));
    let spec = json!({"topologySpreadConstraints": {"constraints": [on("DoNotSchedule", 9), hard, soft]}});
    let [first, latest] = editions(Api::V1, spec, "/topologySpreadConstraints");
    assert_eq!(first.items("")[1..], *std::slice::from_ref(&soft));
    assert_eq!(latest.items("")[1..], [hard, soft]);
}

#[test]
fn a_security_default_gives_way_to_what_contradicts_it() {
    let rows = [
        (json!({"securityContext": {"privileged": true}}), "allowPrivilegeEscalation", false),
        (json!({"securityContext": {"capabilities": {"add": ["CAP_SYS_ADMIN"]}}}), "allowPrivilegeEscalation", false),
        (json!({"securityContext": {"runAsUser": 0}}), "runAsNonRoot", true),
        (json!({"podSecurityContext": {"runAsUser": 0}}), "runAsNonRoot", true),
    ];
    for (spec, field, default) in rows {
        assert_eq!(editions(Api::V1, spec, &format!("{SECURITY}/{field}")), [json!(default), Value::Null]);
    }
}

#[test]
fn the_seccomp_default_is_left_out_where_the_server_has_no_such_field() {
    let has_profile =
        |minor, edition| pod_on(minor, Api::V1, &json!({}), edition).at(SECURITY).get("seccompProfile").is_some();
    assert!(!has_profile(18, Edition::LATEST));
    assert!(has_profile(19, Edition::LATEST) && has_profile(18, Edition::FIRST));
}

#[test]
fn an_operation_runs_in_a_native_sidecar_and_not_in_a_finished_init_container() {
    let init = json!([{"name": "setup"}, {"name": "proxy", "restartPolicy": "Always"}]);
    let pod =
        json!({"spec": {"containers": [{"name": "app"}], "initContainers": init}, "status": {"phase": "Running"}});
    let container = |name| {
        let spec = json!({"spec": {"podName": "pod", "containerName": name, "command": ["true"]}});
        operation::container(&Operation::decode(Api::V1, &spec.to_string()).unwrap(), Some(&pod)).map(str::to_owned)
    };
    assert_eq!(container("proxy").unwrap(), "proxy");
    assert_eq!(container("setup").unwrap_err(), "Pod pod has no container setup, only app, proxy");
}

#[test]
fn a_preview_refuses_the_hosts_and_paths_that_its_kind_of_entrance_would() {
    let gateway = json!([{"name": "edge"}]);
    let rows = [
        (&KUBERNETES, json!({"host": "https://shop.example"}), Some("spec.route.host")),
        (&OPENSHIFT, json!({"host": "shop.example:443"}), Some("spec.route.host")),
        (&KUBERNETES, json!({"host": "192.0.2.1"}), Some("spec.route.host")),
        (&KUBERNETES, json!({"host": "*.shop.example"}), None),
        (&KUBERNETES, json!({"pathType": "Prefix"}), Some("spec.route.path")),
        (&OPENSHIFT, json!({"pathType": "Prefix"}), None),
        (&KUBERNETES, json!({"pathType": "Prefix", "parentRefs": gateway}), None),
        (&KUBERNETES, json!({"path": "shop"}), Some("spec.route.path")),
        (&KUBERNETES, json!({"paths": [{"path": "/a//b", "pathType": "Exact"}]}), Some("spec.route.paths[0].path")),
        (&KUBERNETES, json!({"path": "/a//b"}), None),
        (&OPENSHIFT, json!({"path": "/a", "termination": "passthrough"}), Some("spec.route.path")),
    ];
    for (options, route, field) in rows {
        let spec = json!({"applicationImage": "app:1", "manageTLS": false, "expose": true, "route": route});
        let refusal = preview(&component(Api::V1, "app", &spec).unwrap(), options).err();
        assert_eq!(refusal.as_ref().and_then(|it| it.split(':').next()), field, "{route}: {refusal:?}");
    }
}
