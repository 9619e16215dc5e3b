//! The variables that each runtime gets, beside the user's own.

use serde_json::{Value, json};

use super::model::{Cluster, key};
use crate::{json::Json, plan::Kind};

const APP: &str = "shop/app";
const PEM: &str = "/etc/x509/trust/ca.crt";
const PUBLIC_PEM: &str = "/etc/x509/trust-public/ca.crt";
const TRUST: &str = "-Djavax.net.ssl.trustStore=/etc/x509/trust-public/truststore.p12";
const IDENTITY: &str =
    "-Djavax.net.ssl.keyStore=/etc/x509/certs/identity.p12 -Djavax.net.ssl.keyStorePassword=changeit";

fn variables(runtime: &str, more: Value) -> Vec<String> {
    let mut cluster = Cluster::empty();
    cluster
        .put(&key(Kind::ConfigMap, "env"), json!({"data": {"JAVA_TOOL_OPTIONS": "-Xmx1g", "SSL_CERT_FILE": "/own"}}));
    cluster.put(&key(Kind::Secret, "binary"), json!({"data": {"keystore.jks": "AAAA"}}));
    cluster.add(APP, json!({"trust": {"runtime": runtime}}));
    cluster.change(APP, more);
    cluster.settle();
    let all = cluster.template_of(APP).items("/spec/containers/0/env").iter();
    all.map(|it| format!("{}={}", it.text("/name"), it.text("/value"))).filter(|it| !it.contains("_DIR=")).collect()
}

#[test]
fn each_runtime_is_pointed_at_the_roots_and_the_users_variable_wins() {
    let own = |name: &str, value: &str| json!({"env": [{"name": name, "value": value}]});
    let imported = json!({"envFrom": [{"configMapRef": {"name": "env"}}]});
    let referred = |optional| {
        let source = json!({"configMapKeyRef": {"name": "env", "key": "JAVA_TOOL_OPTIONS", "optional": optional}});
        json!({"env": [{"name": "JAVA_TOOL_OPTIONS", "valueFrom": source}]})
    };
    let java = |rest: &str| format!("JAVA_TOOL_OPTIONS={TRUST} {IDENTITY}{rest}");
    let rows = [
        ("node", json!({}), vec![format!("NODE_EXTRA_CA_CERTS={PEM}")]),
        ("go", json!({}), vec![format!("SSL_CERT_FILE={PEM}")]),
        ("python", json!({}), vec![format!("SSL_CERT_FILE={PUBLIC_PEM}"), format!("REQUESTS_CA_BUNDLE={PUBLIC_PEM}")]),
        ("java", json!({}), vec![java("")]),
        ("go", own("SSL_CERT_FILE", "/own"), vec!["SSL_CERT_FILE=/own".into()]),
        ("go", own("TRUST_DIR", "/roots"), vec!["SSL_CERT_FILE=/roots/ca.crt".into()]),
        ("python", imported.clone(), vec![format!("REQUESTS_CA_BUNDLE={PUBLIC_PEM}")]),
        ("java", own("JAVA_TOOL_OPTIONS", "-Xmx1g"), vec![java(" -Xmx1g")]),
        ("java", imported, vec![java(" $(JAVA_TOOL_OPTIONS)")]),
        ("java", referred(false), vec!["RCO_USER_JAVA_TOOL_OPTIONS=".into(), java(" $(RCO_USER_JAVA_TOOL_OPTIONS)")]),
        ("java", referred(true), vec!["JAVA_TOOL_OPTIONS=".into()]),
        (
            "java",
            own("JAVA_TOOL_OPTIONS", "-Djavax.net.ssl.keyStore=/own"),
            vec![format!("JAVA_TOOL_OPTIONS={TRUST} -Djavax.net.ssl.keyStore=/own")],
        ),
        // No key store can be made from it, and Java would not start on one that is missing.
        ("java", json!({"service": {"certificateSecretRef": "binary"}}), vec![]),
        // An empty store would take the public roots away, and give nothing.
        ("java", json!({"manageTLS": false}), vec![]),
        ("python", json!({"manageTLS": false}), vec![]),
    ];
    for (runtime, more, expected) in rows {
        assert_eq!(variables(runtime, more.clone()), expected, "{runtime} with {more}");
    }
}

#[test]
fn a_new_key_in_a_shared_config_map_waits_for_the_next_rollout() {
    let mut cluster = Cluster::empty();
    cluster.put(&key(Kind::ConfigMap, "env"), json!({"data": {"MODE": "on"}}));
    cluster.add(APP, json!({"trust": {"runtime": "go"}, "envFrom": [{"configMapRef": {"name": "env"}}]}));
    cluster.run_its_course();
    cluster.put(&key(Kind::ConfigMap, "env"), json!({"data": {"SSL_CERT_FILE": "/own"}}));
    assert_eq!((cluster.run_its_course().len(), cluster.variable(APP, "SSL_CERT_FILE")), (0, Some(PEM)));
    cluster.renew(APP);
    assert_eq!((cluster.run_its_course()[APP], cluster.variable(APP, "SSL_CERT_FILE")), (1, None));
}

#[test]
fn pods_are_replaced_in_their_turn_when_a_key_that_their_template_relies_on_goes() {
    for (runtime, variable) in [("go", "SSL_CERT_FILE"), ("java", "JAVA_TOOL_OPTIONS")] {
        let mut cluster = Cluster::empty();
        cluster.put(&key(Kind::ConfigMap, "env"), json!({"data": {variable: "own"}}));
        cluster.add(APP, json!({"trust": {"runtime": runtime}, "envFrom": [{"configMapRef": {"name": "env"}}]}));
        cluster.run_its_course();
        cluster.has_rollout_slot = false;
        cluster.put(&key(Kind::ConfigMap, "env"), json!({"data": {"MODE": "on"}}));
        assert_eq!(cluster.run_its_course().len(), 0, "{runtime}");
        cluster.has_rollout_slot = true;
        assert_eq!(cluster.run_its_course().get(APP), Some(&1), "{runtime}");
        let value = cluster.variable(APP, variable).unwrap();
        assert!(value.contains("/etc/x509/trust") && !value.contains("$("), "{value}");
    }
}

#[test]
fn the_users_variable_wins_again_when_its_source_was_only_replaced() {
    let (mut cluster, source) = (Cluster::empty(), key(Kind::ConfigMap, "env"));
    let content = json!({"data": {"SSL_CERT_FILE": "/own"}});
    cluster.put(&source, content.clone());
    let imported = json!([{"configMapRef": {"name": "env", "optional": true}}]);
    cluster.add(APP, json!({"trust": {"runtime": "go"}, "envFrom": imported}));
    cluster.run_its_course();
    cluster.delete(&source);
    assert_eq!((cluster.run_its_course()[APP], cluster.variable(APP, "SSL_CERT_FILE")), (1, Some(PEM)));
    cluster.edit(json!({"applicationImage": "app:next"}));
    cluster.run_its_course();
    cluster.put(&source, content);
    assert_eq!((cluster.run_its_course().get(APP), cluster.variable(APP, "SSL_CERT_FILE")), (Some(&1), None));
}

#[test]
fn a_callees_address_comes_before_the_variables_that_use_it() {
    let itself = json!({"to": [{"name": "app", "env": "SELF"}], "from": [{"namespace": "shop"}]});
    let more = json!({"connections": itself, "env": [{"name": "ORDERS", "value": "$(SELF)/orders"}]});
    let expected = ["SELF=https://app.shop.svc:8080", &format!("SSL_CERT_FILE={PEM}"), "ORDERS=$(SELF)/orders"];
    assert_eq!(variables("go", more), expected);
}

#[test]
fn a_bad_block_is_refused_by_name() {
    let to = |entries: Value| json!({"connections": {"to": entries}});
    let rows = [
        (json!({"trust": {"runtime": "ruby"}}), "spec.trust.runtime: \"ruby\" must be one of java, node"),
        (json!({"trust": {"configMaps": [{"name": "a/b"}]}}), "spec.trust.configMaps[0].name"),
        (to(json!([{"name": "3d"}])), "spec.connections.to[0].env: \"3D_URL\" is no valid variable"),
        (to(json!([{"name": "../x"}])), "spec.connections.to[0].name"),
        (to(json!([{"name": "a"}, {"name": "a", "namespace": "b"}])), "item 0 also makes the variable \"A_URL\""),
        (to(json!([{"name": "a"}, {"name": "a", "namespace": "shop", "env": "B"}])), "an earlier item also names"),
        (to(json!([{"name": "a", "env": "TLS_DIR"}])), "the operator sets TLS_DIR itself"),
        (to((0..101).map(|it| json!({"name": format!("a{it}")})).collect()), "more than the limit of 100"),
        (json!({"connections": {"from": [{"name": "", "namespace": "a"}]}}), "spec.connections.from[0].name: is empty"),
        (json!({"connections": {"from": [{}]}}), "needs a name, a namespace or both"),
        (json!({"trust": {}, "volumes": [{"name": "rco-trust"}]}), "spec.volumes[0].name"),
        (
            json!({"trust": {}, "env": [{"name": "TRUST_DIR", "value": "/etc/x509/certs/"}]}),
            "spec.env: TRUST_DIR and TLS_DIR",
        ),
        (
            json!({"trust": {}, "volumes": [{"name": "v"}], "volumeMounts": [{"name": "v", "mountPath": "/etc/x509/trust"}]}),
            "spec.volumeMounts: something else is mounted",
        ),
    ];
    for (spec, expected) in rows {
        let blockers = Cluster::with(spec).plan().blockers;
        assert!(blockers.len() == 1 && blockers[0].message.contains(expected), "{expected}: {blockers:?}");
    }
}
