//! The variables that each runtime gets, beside the user's own.

use serde_json::{Value, json};

use super::model::{Cluster, key};
use crate::{json::Json, plan::Kind};

const APP: &str = "shop/app";
const PEM: &str = "/etc/x509/trust/ca.crt";
const PUBLIC_PEM: &str = "/etc/x509/trust-public/ca.crt";
const TRUST: &str = "-Djavax.net.ssl.trustStore=/etc/x509/trust-public/truststore.p12";
const OWN_ROOTS: &str = "-Djavax.net.ssl.trustStore=/own";
const IDENTITY: &str =
    "-Djavax.net.ssl.keyStore=/etc/x509/certs/identity.p12 -Djavax.net.ssl.keyStorePassword=changeit";

fn running(runtime: &str, more: Value) -> Cluster {
    let mut cluster = Cluster::empty();
    cluster
        .put(&key(Kind::ConfigMap, "env"), json!({"data": {"JAVA_TOOL_OPTIONS": "-Xmx1g", "SSL_CERT_FILE": "/own"}}));
    cluster.put(&key(Kind::ConfigMap, "options"), json!({"data": {"JAVA_OPTS": OWN_ROOTS}}));
    cluster.put(&key(Kind::Secret, "binary"), json!({"data": {"keystore.jks": "AAAA"}}));
    cluster.add(APP, json!({"trust": {"runtime": runtime}}));
    cluster.change(APP, more);
    cluster.settle();
    cluster
}

fn own(name: &str, value: &str) -> Value {
    json!({"env": [{"name": name, "value": value}]})
}

fn mutual(mut more: Value) -> Value {
    more["trust"]["mutual"] = true.into();
    more
}

fn variables(runtime: &str, more: Value) -> Vec<String> {
    let cluster = running(runtime, more);
    let all = cluster.template_of(APP).items("/spec/containers/0/env").iter();
    all.map(|it| format!("{}={}", it.text("/name"), it.text("/value"))).filter(|it| !it.contains("_DIR=")).collect()
}

#[test]
fn each_runtime_is_pointed_at_the_roots_and_the_users_variable_wins() {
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
        ("liberty", json!({}), vec![format!("cert_defaultTrustStore={PUBLIC_PEM}")]),
        (
            "liberty",
            json!({"trust": {"publicRoots": false}}),
            vec![format!("cert_defaultTrustStore={PEM}"), "SEC_TLS_TRUSTDEFAULTCERTS=false".into()],
        ),
        ("java", json!({}), vec![format!("_JAVA_OPTIONS={TRUST} {IDENTITY}")]),
        ("go", own("SSL_CERT_FILE", "/own"), vec!["SSL_CERT_FILE=/own".into()]),
        ("go", own("TRUST_DIR", "/roots"), vec!["SSL_CERT_FILE=/roots/ca.crt".into()]),
        ("python", imported.clone(), vec![format!("REQUESTS_CA_BUNDLE={PUBLIC_PEM}")]),
        ("java", own("JAVA_TOOL_OPTIONS", "-Xmx1g"), vec![java(" -Xmx1g")]),
        ("java", imported, vec![java(" $(JAVA_TOOL_OPTIONS)")]),
        ("java", referred(false), vec!["RCO_USER_JAVA_TOOL_OPTIONS=".into(), java(" $(RCO_USER_JAVA_TOOL_OPTIONS)")]),
        ("java", referred(true), vec![format!("_JAVA_OPTIONS={TRUST} {IDENTITY}"), "JAVA_TOOL_OPTIONS=".into()]),
        ("java", own("_JAVA_OPTIONS", "-Xmx1g"), vec![format!("_JAVA_OPTIONS={TRUST} {IDENTITY} -Xmx1g")]),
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
fn a_java_option_in_the_component_wins_wherever_it_is() {
    let referred = json!({"configMapKeyRef": {"name": "options", "key": "JAVA_OPTS"}});
    let rows = [
        json!({"command": ["java", OWN_ROOTS]}),
        json!({"args": [OWN_ROOTS]}),
        own("JDK_JAVA_OPTIONS", OWN_ROOTS),
        json!({"env": [{"name": "JVM_ARGS", "valueFrom": referred}]}),
        json!({"envFrom": [{"configMapRef": {"name": "options"}}]}),
    ];
    for more in rows {
        assert_eq!(running("java", more.clone()).variable(APP, "_JAVA_OPTIONS"), Some(IDENTITY), "{more}");
    }
}

#[test]
fn a_framework_verifies_callers_and_servers_with_different_stores() {
    let (callers, public) = (Some("/etc/x509/trust/callers.p12"), Some("/etc/x509/trust-public/truststore.p12"));
    let (none, no_tls) = (json!({}), json!({"manageTLS": false, "trust": {"publicRoots": true}}));
    let (moved, demanding) = (json!({"service": {"port": 443, "targetPort": 8443}}), mutual(json!({})));
    let respelled = mutual(own("SERVER_SSL_CLIENT_AUTH", "need"));
    #[rustfmt::skip]
    let rows = [
        ("spring-boot", &none, "SPRING_SSL_BUNDLE_JKS_RCOSERVER_TRUSTSTORE_LOCATION", callers),
        ("spring-boot", &none, "SPRING_SSL_BUNDLE_JKS_RCOCLIENT_TRUSTSTORE_LOCATION", public),
        ("spring-boot", &none, "SERVER_SSL_CLIENTAUTH", None),
        ("spring-boot", &demanding, "SERVER_SSL_CLIENTAUTH", Some("need")),
        ("spring-boot", &respelled, "SERVER_SSL_CLIENTAUTH", None),
        ("spring-boot", &moved, "SERVER_PORT", Some("8443")),
        ("spring-boot", &own("SERVER_PORT", "81"), "SERVER_PORT", Some("81")),
        ("spring-boot", &moved, "SERVER_TOMCAT_MAXKEEPALIVEREQUESTS", Some("1")),
        ("spring-boot", &own("SERVER_TOMCAT_MAX_KEEP_ALIVE_REQUESTS", "100"), "SERVER_TOMCAT_MAXKEEPALIVEREQUESTS", None),
        ("spring-boot", &no_tls, "SERVER_SSL_BUNDLE", None),
        ("spring-boot", &no_tls, "SPRING_HTTP_CLIENTS_SSL_BUNDLE", Some("rcoclient")),
        ("quarkus", &none, "QUARKUS_TLS_RCOSERVER_TRUST_STORE_P12_PATH", callers),
        ("quarkus", &none, "QUARKUS_TLS_RCOCLIENT_TRUST_STORE_P12_PATH", public),
        ("quarkus", &none, "QUARKUS_CONFIG_BUILD_TIME_MISMATCH_AT_RUNTIME", None),
        ("quarkus", &demanding, "QUARKUS_CONFIG_BUILD_TIME_MISMATCH_AT_RUNTIME", Some("fail")),
        ("quarkus", &moved, "QUARKUS_HTTP_SSL_PORT", Some("8443")),
        ("quarkus", &no_tls, "QUARKUS_HTTP_INSECURE_REQUESTS", None),
    ];
    for (runtime, more, name, expected) in rows {
        assert_eq!(running(runtime, more.clone()).variable(APP, name), expected, "{name} with {more}");
    }
}

#[test]
fn libertys_drop_ins_close_the_plain_port_only_where_they_must() {
    let (callers, closed, demanding) = ("callers.p12", r#"httpPort="-1""#, r#"clientAuthentication="true""#);
    let rows = [
        (json!({}), vec![callers]),
        (json!({"service": {"port": 9080}}), vec![callers, closed]),
        (mutual(json!({})), vec![callers, closed, demanding]),
        (json!({"manageTLS": false, "trust": {"publicRoots": true}}), vec![]),
    ];
    for (more, expected) in rows {
        let cluster = running("liberty", more.clone());
        let file = |name: &str| cluster.template_of(APP).annotation(&format!("rc.app.stacks/liberty-{name}"));
        let found = [callers, closed, demanding].into_iter().filter(|it| file("overrides").unwrap_or("").contains(it));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{more}");
        assert!(file("defaults").unwrap().contains(r#"<keyStore id="defaultTrustStore""#), "{more}");
    }
}

#[test]
fn no_drop_in_is_mounted_into_a_config_map_of_the_users() {
    for (source, folder) in [("emptyDir", "defaults"), ("configMap", "overrides")] {
        let mounts = json!([{"name": "own", "mountPath": "/config/configDropins/defaults"}]);
        let volume =
            json!({"name": "own", source: if source == "emptyDir" { json!({}) } else { json!({"name": "env"}) }});
        let cluster = running("liberty", json!({"volumes": [volume], "volumeMounts": mounts}));
        let mounts = cluster.template_of(APP).items("/spec/containers/0/volumeMounts");
        let ours = mounts.iter().find(|mount| mount.text("/subPath") == "0-rco.xml").unwrap();
        assert_eq!(ours.text("/mountPath"), format!("/config/configDropins/{folder}/0-rco.xml"));
    }
}

#[test]
fn mutual_is_refused_where_it_would_be_untrue_or_fail_a_probe() {
    let probe = |probe: Value| json!({"probes": {"readiness": probe}});
    let get = |port: Value, scheme: &str| probe(json!({"httpGet": {"port": port, "scheme": scheme}}));
    let with = |mut one: Value, field: &str, value: Value| {
        one[field] = value;
        one
    };
    let spared = json!([{"name": "MANAGEMENT_SERVER_SSL_ENABLED", "value": "true"}]);
    let sidecar = json!([{"name": "health", "image": "health", "ports": [{"containerPort": 9080}]}]);
    let demands = Some("spec.probes.readiness: port 8080 demands a certificate");
    #[rustfmt::skip]
    let rows = [
        (None, json!({}), Some("spec.trust.mutual: needs a spec.trust.runtime that can enforce it: liberty, spring-boot, quarkus")),
        (Some("java"), json!({}), Some("can enforce it")),
        (Some("node"), json!({}), Some("$TRUST_DIR/callers.crt")),
        (Some("quarkus"), json!({"manageTLS": false}), Some("needs TLS; remove `manageTLS: false`")),
        (Some("quarkus"), json!({"createKnativeService": true}), Some("needs TLS")),
        (Some("quarkus"), probe(json!({})), demands),
        (Some("quarkus"), json!({"probes": {"liveness": {}}}), Some("write `tcpSocket: {port: 8080}`")),
        (Some("quarkus"), get(8080.into(), "HTTP"), demands),
        (Some("quarkus"), get("8080-tcp".into(), "HTTPS"), demands),
        (Some("quarkus"), probe(json!({"grpc": {"port": 8080}})), demands),
        (Some("quarkus"), probe(json!({"tcpSocket": {"port": 8080}})), None),
        (Some("quarkus"), probe(json!({"exec": {"command": ["true"]}})), None),
        (Some("quarkus"), get(9000.into(), "HTTP"), None),
        (Some("liberty"), get(9080.into(), "HTTP"), Some("closes the plain port 9080")),
        (Some("liberty"), with(get(9080.into(), "HTTP"), "sidecarContainers", sidecar), None),
        (Some("spring-boot"), get(9000.into(), "HTTPS"), Some("set MANAGEMENT_SERVER_SSL_ENABLED")),
        (Some("spring-boot"), with(get(9000.into(), "HTTPS"), "env", spared), None),
        (Some("spring-boot"), get(9000.into(), "HTTP"), None),
    ];
    for (runtime, more, expected) in rows {
        let mut cluster = running("go", json!({}));
        let before = cluster.template_of(APP).clone();
        cluster.change(APP, with(more.clone(), "trust", json!({"runtime": runtime, "mutual": true})));
        cluster.run_its_course();
        let blockers = cluster.plan().blockers;
        let is_named = |text| blockers.iter().any(|it| it.message.contains(text));
        assert!(expected.map_or(blockers.is_empty(), is_named), "{runtime:?} with {more}: {blockers:?}");
        assert_eq!(*cluster.template_of(APP) == before, expected.is_some(), "{runtime:?} with {more}");
    }
}

#[test]
fn a_mutual_app_does_not_start_on_a_secret_that_its_runtime_cannot_be_given() {
    let mut cluster = running("spring-boot", mutual(json!({"service": {"certificateSecretRef": "binary"}})));
    let blockers = cluster.plan().blockers;
    assert!(blockers.iter().any(|it| it.message.contains("needs tls.crt and tls.key")), "{blockers:?}");
    assert_eq!(cluster.keys(&[Kind::Deployment]), []);
}

#[test]
fn a_setting_of_the_users_that_undoes_mutual_is_pointed_out() {
    let rows = [
        ("spring-boot", own("SERVER_SSL_CLIENT_AUTH", "want"), Some("SERVER_SSL_CLIENTAUTH")),
        ("spring-boot", json!({"args": ["--server.ssl.enabled=false"]}), Some("SERVER_SSL_ENABLED")),
        ("spring-boot", own("MANAGEMENT_SERVER_SSL_ENABLED", "false"), None),
        ("quarkus", own("QUARKUS_HTTP_INSECURE_REQUESTS", "enabled"), Some("QUARKUS_HTTP_INSECURE_REQUESTS")),
        ("quarkus", own("QUARKUS_HTTP_SSL_CLIENT_AUTH", "REQUIRED"), None),
    ];
    for (runtime, more, expected) in rows {
        let warnings = running(runtime, mutual(more.clone())).plan().warnings;
        let is_named = |name| warnings.iter().any(|it| it.message.contains(name));
        assert!(expected.map_or(warnings.is_empty(), is_named), "{more}: {warnings:?}");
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
    for (runtime, variable, ours) in
        [("go", "SSL_CERT_FILE", "SSL_CERT_FILE"), ("java", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS")]
    {
        let mut cluster = Cluster::empty();
        cluster.put(&key(Kind::ConfigMap, "env"), json!({"data": {variable: "own"}}));
        cluster.add(APP, json!({"trust": {"runtime": runtime}, "envFrom": [{"configMapRef": {"name": "env"}}]}));
        cluster.run_its_course();
        cluster.has_rollout_slot = false;
        cluster.put(&key(Kind::ConfigMap, "env"), json!({"data": {"MODE": "on"}}));
        assert_eq!(cluster.run_its_course().len(), 0, "{runtime}");
        cluster.has_rollout_slot = true;
        assert_eq!(cluster.run_its_course().get(APP), Some(&1), "{runtime}");
        let value = cluster.variable(APP, ours).unwrap();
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
