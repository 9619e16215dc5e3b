use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Api, Component, Operation, Spec, Status, component_schema};

fn component(api: Api, spec: &Value) -> Component {
    Component::decode(api, &json!({"spec": spec}).to_string()).unwrap()
}

/// An instance of a schema in which every field is set.
fn filled(schema: &Value) -> Value {
    if let Some(choice) = schema.pointer("/enum/0") {
        return choice.clone();
    }
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (_, Some(fields)) => fields.iter().map(|(name, s)| (name, filled(s))).collect(),
        (Some("object"), None) => json!({"key": filled(&schema["additionalProperties"])}),
        (Some("array"), _) => json!([filled(&schema["items"])]),
        (Some("integer"), _) => json!(7),
        (Some("boolean"), _) => json!(true),
        _ if schema["format"] == "date-time" => json!("2024-01-02T03:04:05Z"),
        _ => json!("7"),
    }
}

#[test]
fn every_field_of_the_schema_survives_decoding() {
    let mut spec = filled(&component_schema(Api::V1)["properties"]["spec"]);
    let decoded = component(Api::V1, &spec).spec;
    let claim = &mut spec["statefulSet"]["storage"]["volumeClaimTemplate"];
    claim["apiVersion"] = json!("v1");
    claim["kind"] = json!("PersistentVolumeClaim");
    assert_eq!(serde_json::to_value(decoded).unwrap(), spec);
}

#[test]
fn any_field_may_be_null_and_any_block_empty() {
    for api in Api::ALL {
        let schema = &component_schema(api)["properties"]["spec"];
        for (name, field) in schema["properties"].as_object().unwrap() {
            assert_eq!(component(api, &json!({name: null})).spec, Spec::default());
            if let Some(inner) = field["properties"].as_object() {
                let nulls: Value = inner.keys().map(|key| (key, Value::Null)).collect();
                let empty = component(api, &json!({name: {}}));
                assert_eq!(component(api, &json!({name: nulls})), empty, "{name}");
            }
        }
    }
}

#[test]
fn absent_and_empty_stay_distinct_in_a_network_policy() {
    let spec = json!({"networkPolicy": {"fromLabels": {}, "egress": []}});
    let decoded = component(Api::V1, &spec).spec;
    assert_eq!(serde_json::to_value(decoded).unwrap(), spec);
}

#[test]
fn a_legacy_spec_converts_by_renaming() {
    let legacy = json!({
        "version": "1.0",
        "resourceConstraints": {"limits": {"cpu": "1"}},
        "livenessProbe": {"periodSeconds": 1},
        "readinessProbe": {"periodSeconds": 2},
        "architecture": ["s390x"],
        "affinity": {"architecture": ["amd64"]},
        "storage": {"size": "1Gi"},
        "bindings": {"expose": {"enabled": true}},
        "service": {"certificate": {
            "organization": ["Shop"], "uriSANs": ["spiffe://shop"],
            "keyAlgorithm": "ecdsa", "keySize": 384, "keyEncoding": "pkcs8",
        }},
        "route": {"certificate": {}},
    });
    let v1 = json!({
        "applicationVersion": "1.0",
        "resources": {"limits": {"cpu": "1"}},
        "probes": {"liveness": {"periodSeconds": 1}, "readiness": {"periodSeconds": 2}},
        "affinity": {"architecture": ["s390x"]},
        "statefulSet": {"storage": {"size": "1Gi"}},
        "service": {"bindable": true, "certificate": {
            "subject": {"organizations": ["Shop"]}, "uris": ["spiffe://shop"],
            "privateKey": {"algorithm": "ECDSA", "size": 384, "encoding": "PKCS8"},
        }},
        "route": {"certificate": {}},
    });
    let converted = component(Api::Legacy, &legacy).spec;
    assert_eq!(serde_json::to_value(converted).unwrap(), v1);
}

#[test]
fn conversion_drops_no_legacy_field() {
    let schema = &component_schema(Api::Legacy)["properties"]["spec"];
    let blocks = ["autoscaling", "bindings", "route", "service"];
    let certificates = ["route/properties/certificate", "service/properties/certificate"];
    let pointers = blocks.iter().chain(&certificates);
    let pointers = pointers.map(|block| format!("/properties/{block}"));
    for pointer in pointers.chain([String::new()]) {
        let within = |value: Value| {
            let keys = pointer.rsplit('/').step_by(2).filter(|key| !key.is_empty());
            component(Api::Legacy, &keys.fold(value, |v, key| json!({key: v})))
        };
        let fields = schema.pointer(&pointer).unwrap()["properties"].as_object();
        for (name, field) in fields.unwrap() {
            let set = within(json!({name: filled(field)}));
            assert_ne!(set, within(json!({})), "{pointer}/{name}");
        }
    }
}

/// The pointer to every value in a tree.
fn pointers(value: &Value) -> Vec<String> {
    let members = value.as_object().into_iter().flatten().map(|(name, member)| (name.clone(), member));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let below =
        members.chain(items).flat_map(|(step, part)| pointers(part).into_iter().map(move |it| format!("/{step}{it}")));
    below.chain([String::new()]).collect()
}

#[test]
fn a_value_of_the_wrong_type_is_named_wherever_it_is() {
    let spec = filled(&component_schema(Api::V1)["properties"]["spec"]);
    let wrong =
        [json!("é\"x"), json!(-1), json!(1e30), json!(true), json!([]), json!([{}]), json!(["x"]), json!({"a": {}})];
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for (name, field) in spec.as_object().unwrap() {
        let pointers = pointers(field);
        for _ in 0..20 {
            let mut field = field.clone();
            *field.pointer_mut(random.choice(&pointers).unwrap()).unwrap() = random.choice(&wrong).unwrap().clone();
            let object = json!({"spec": {name: field}});
            let text = if random.bool() { format!("{object:#}") } else { object.to_string() };
            let Err(error) = Component::decode(Api::V1, &text) else { continue };
            let mut deserializer = serde_json::Deserializer::from_str(&text);
            let expected = serde_path_to_error::deserialize::<_, BTreeMap<String, Spec>>(&mut deserializer);
            assert_eq!(error.problem.field, expected.unwrap_err().path().to_string(), "{text}");
            refused += 1;
        }
    }
    assert!(refused > 400, "only {refused} were refused");
}

#[test]
fn a_bad_spec_keeps_metadata_and_status_and_names_the_field() {
    let json = json!({
        "metadata": {"name": "shop"},
        "spec": {"env": [{"name": "A"}, {"name": "B", "value": 1}]},
        "status": {"imageReference": "shop:1"},
    });
    let error = Component::decode(Api::V1, &json.to_string()).unwrap_err();
    assert_eq!(error.metadata.name.as_deref(), Some("shop"));
    assert_eq!(error.status.image_reference.as_deref(), Some("shop:1"));
    assert_eq!(error.to_string(), "spec.env[1].value: invalid type: integer `1`, expected a string");
    let error = Operation::decode(Api::V1, r#"{"spec": {"command": "ls"}}"#).unwrap_err();
    assert_eq!(error.problem.field, "spec.command");
}

#[test]
fn the_go_operators_status_is_read_and_a_broken_one_is_dropped() {
    let status = |status: Value| {
        let json = json!({"status": status}).to_string();
        Component::decode(Api::Legacy, &json).unwrap().status
    };
    let read = status(json!({
        "conditions": [{"type": "Reconciled", "status": "True", "lastUpdateTime": null}, {}],
        "consumedServices": {"openapi": ["db"]},
        "binding": {},
        "versions": {},
    }));
    assert_eq!(read.conditions[0].type_, "Reconciled");
    assert_eq!(status(json!({"conditions": 1})), Status::default());
}
