//! Turns the JSON Schema of a Rust type into the structural schema that a CRD needs.
//!
//! kube's derive would do most of this, but it inlines types before we can tell Kubernetes' from
//! our own. That difference is what keeps a CRD small: embedded types lose their descriptions and
//! keep their validation.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::schema::Object;

/// k8s-openapi names its schemas after their API packages, as in `io.k8s.api.core.v1.Probe`.
const KUBERNETES_PREFIX: &str = "io.k8s.";

const QUANTITY_PATTERN: &str =
    r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$";

/// Lists that server-side apply merges item by item: type, field, and the keys of an item.
/// k8s-openapi carries no such markers.
const KEYED_LISTS: [(&str, &str, &[&str]); 6] = [
    ("Container", "env", &["name"]),
    ("Container", "ports", &["containerPort", "protocol"]),
    ("Container", "volumeDevices", &["devicePath"]),
    ("Container", "volumeMounts", &["mountPath"]),
    ("PersistentVolumeClaimStatus", "conditions", &["type"]),
    ("ResourceRequirements", "claims", &["name"]),
];

/// Types that server-side apply replaces whole.
const ATOMIC_TYPES: [&str; 15] = [
    "ConfigMapEnvSource",
    "ConfigMapKeySelector",
    "ConfigMapProjection",
    "ConfigMapVolumeSource",
    "FileKeySelector",
    "LabelSelector",
    "LocalObjectReference",
    "NodeSelector",
    "NodeSelectorTerm",
    "ObjectFieldSelector",
    "ResourceFieldSelector",
    "SecretEnvSource",
    "SecretKeySelector",
    "SecretProjection",
    "TypedLocalObjectReference",
];

/// The part of an object's metadata that a template may set, or that Go clients send regardless.
const TEMPLATE_METADATA: [&str; 6] = ["annotations", "creationTimestamp", "finalizers", "labels", "name", "namespace"];

/// k8s-openapi requires the `name` of these, which Kubernetes itself leaves optional.
const OPTIONALLY_NAMED_TYPES: [&str; 8] = [
    "ConfigMapEnvSource",
    "ConfigMapKeySelector",
    "ConfigMapProjection",
    "ConfigMapVolumeSource",
    "LocalObjectReference",
    "SecretEnvSource",
    "SecretKeySelector",
    "SecretProjection",
];

pub(super) fn of<T: JsonSchema>() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let root = generator.subschema_for::<T>().to_value();
    let definitions = generator.take_definitions(false);
    inline(&root, &definitions, true).into()
}

fn inline(schema: &Value, definitions: &Object, describe: bool) -> Object {
    let mut result = referenced_type(schema, definitions, describe).unwrap_or_default();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let (keyword, value) = match (keyword.as_str(), value) {
            ("$ref" | "anyOf", _) => continue,
            ("description", Value::String(text)) if describe => ("description", text.replace('\n', " ").into()),
            ("description", _) => continue,
            // An Option adds "null" after the real type. The API server drops nulls by itself.
            ("type", Value::Array(types)) => ("type", types.first().cloned().unwrap_or_default()),
            ("properties", Value::Object(properties)) => {
                let inlined = properties
                    .iter()
                    .map(|(name, schema)| (name, Value::Object(inline(schema, definitions, describe))));
                ("properties", inlined.collect())
            }
            ("additionalProperties", Value::Bool(true)) => ("x-kubernetes-preserve-unknown-fields", true.into()),
            (keyword @ ("items" | "additionalProperties"), schema) => {
                (keyword, inline(schema, definitions, describe).into())
            }
            (keyword, value) => (keyword, value.clone()),
        };
        result.insert(keyword.to_owned(), value);
    }
    result
}

/// The inlined schema of the named type that `schema` stands for, directly or as an Option.
fn referenced_type(schema: &Value, definitions: &Object, describe: bool) -> Option<Object> {
    let reference = schema.get("$ref").or(schema.pointer("/anyOf/0/$ref"))?;
    let name = reference.as_str()?.rsplit('/').next()?;
    let definition = definitions.get(name)?;
    if !name.starts_with(KUBERNETES_PREFIX) {
        return Some(inline(definition, definitions, describe));
    }
    let mut schema = inline(definition, definitions, false);
    add_kubernetes_markers(name.rsplit('.').next()?, &mut schema);
    Some(schema)
}

fn add_kubernetes_markers(type_name: &str, schema: &mut Object) {
    if ATOMIC_TYPES.contains(&type_name) {
        schema.insert("x-kubernetes-map-type".into(), json!("atomic"));
    }
    if OPTIONALLY_NAMED_TYPES.contains(&type_name) {
        make_optional(schema, "name");
    }
    if type_name == "PersistentVolumeClaim" {
        make_optional(schema, "metadata");
    }
    if type_name == "Quantity" {
        schema.insert("pattern".into(), json!(QUANTITY_PATTERN));
    }
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return;
    };
    if type_name == "ObjectMeta" {
        properties.retain(|name, _| TEMPLATE_METADATA.contains(&name.as_str()));
    }

    let mut mark = |field: &str, keyword: &str, value: Value| {
        if let Some(Value::Object(field)) = properties.get_mut(field) {
            field.insert(keyword.to_owned(), value);
        }
    };
    for (_, field, keys) in KEYED_LISTS.iter().filter(|list| list.0 == type_name) {
        mark(field, "x-kubernetes-list-type", json!("map"));
        mark(field, "x-kubernetes-list-map-keys", json!(keys));
    }
    match type_name {
        "ContainerPort" | "ServicePort" => mark("protocol", "default", json!("TCP")),
        "ContainerRestartRuleOnExitCodes" => mark("values", "x-kubernetes-list-type", json!("set")),
        "ObjectMeta" => mark("creationTimestamp", "nullable", json!(true)),
        _ => {}
    }
}

fn make_optional(schema: &mut Object, field: &str) {
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| name != field);
        if required.is_empty() {
            schema.remove("required");
        }
    }
}
