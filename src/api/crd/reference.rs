//! Generates `docs/reference.md` from the schemas.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::Value;

use super::{component_schema, operation_schema};
use crate::api::Api;
use crate::api::validate::CONTRADICTIONS;
use crate::generated::assert_current;

const INTRODUCTION: &str = "\
# Field reference

<!-- Generated from src/api by scripts/regenerate. Do not edit. -->

Every field of the custom resources. `kubectl explain runtimecomponents.spec
--api-version=rc.app.stacks/v1` shows the same text.

A field of type *Kubernetes object* has the same shape as its counterpart in a Pod, Service or other
built-in resource, and the CRD validates it in full. `kubectl explain --recursive` lists its keys.
`rc.app.stacks/v1beta2` is served with the same fields as `v1`.
";

/// The page so far, and the first place at which each block was listed.
#[derive(Default)]
struct Page {
    text: String,
    listed: HashMap<String, String>,
}

impl Page {
    fn resource(&mut self, title: &str, schema: &Value, parts: &[&str]) {
        let description = schema["description"].as_str().unwrap();
        writeln!(self.text, "\n## {title}\n\n{description}").unwrap();
        self.listed.clear();
        for part in parts {
            self.block(part, &schema["properties"][part]);
        }
    }

    /// One table for the block's own fields, then one for each block within it.
    fn block(&mut self, path: &str, block: &Value) {
        writeln!(self.text, "\n### `{path}`\n").unwrap();
        if let Some(first) = self.listed.get(&block["properties"].to_string()) {
            writeln!(self.text, "The same fields as `{first}`.").unwrap();
            return;
        }
        self.listed.insert(block["properties"].to_string(), path.to_owned());

        self.text += "| Field | Type | Description |\n|---|---|---|\n";
        let fields = block["properties"].as_object().unwrap();
        for (name, field) in fields {
            let description =
                field["description"].as_str().unwrap_or_else(|| panic!("{path}.{name} has no doc comment"));
            let required =
                block["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name));
            let required = if required { ", required" } else { "" };
            let (type_, limits) = (type_name(field), limits(field));
            let row = format!("| `{name}` | {type_}{required} | {description}{limits} |");
            writeln!(self.text, "{row}").unwrap();
        }
        for (name, field) in fields {
            if is_ours(field) {
                self.block(&format!("{path}.{name}"), field);
            } else if is_ours(&field["items"]) {
                self.block(&format!("{path}.{name}[]"), &field["items"]);
            }
        }
    }
}

/// Only our own blocks describe their fields.
fn is_ours(schema: &Value) -> bool {
    let fields = schema["properties"].as_object();
    fields.is_some_and(|fields| fields.values().any(|f| f.get("description").is_some()))
}

fn type_name(schema: &Value) -> String {
    match (schema["type"].as_str(), schema.get("additionalProperties")) {
        (None, _) => "integer or string".to_owned(),
        (Some("array"), _) => format!("list of {}", type_name(&schema["items"])),
        (Some("object"), Some(values)) => format!("map of {}", type_name(values)),
        (Some("object"), None) if schema.get("properties").is_some() && !is_ours(schema) => {
            "Kubernetes object".to_owned()
        }
        (Some(other), _) => other.to_owned(),
    }
}

fn limits(schema: &Value) -> String {
    let choices = schema.get("enum").or(schema.pointer("/items/enum"));
    match (choices, schema.get("minimum"), schema.get("maximum")) {
        (Some(Value::Array(choices)), ..) => {
            let choices: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
            format!(" Values: `{}`.", choices.join("`, `"))
        }
        (_, Some(least), Some(most)) => format!(" From {least} to {most}."),
        (_, Some(least), None) => format!(" At least {least}."),
        _ => String::new(),
    }
}

#[test]
fn the_committed_reference_is_current() {
    let mut page = Page::default();
    page.text += INTRODUCTION;
    let both = ["spec", "status"];
    let v1 = component_schema(Api::V1);
    page.resource("RuntimeComponent (`rc.app.stacks/v1`)", &v1, &both);

    page.text += "\n### Fields that exclude each other\n\n\
        The API server refuses these. One without CEL (before Kubernetes 1.25) admits them, and the\n\
        component's status refuses them instead.\n\n| Block | Rule |\n|---|---|\n";
    for rule in &CONTRADICTIONS {
        writeln!(page.text, "| `spec.{}` | {} |", rule.block, rule.message).unwrap();
    }

    let title = "RuntimeOperation (`rc.app.stacks/v1` and `app.stacks/v1beta1`)";
    page.resource(title, &operation_schema(), &both);

    let mut legacy = component_schema(Api::Legacy);
    legacy["description"] = "The API of the Go operator up to 0.7, installed from `crds/legacy/`. \
        Its `status`, `spec.affinity` and `spec.monitoring` have the same fields as in `v1`. \
        The status also has `consumedServices` and `resolvedBindings`, which list the Secrets that the app is bound to."
        .into();
    for shared in ["affinity", "monitoring"] {
        let block = &mut legacy["properties"]["spec"]["properties"][shared];
        block.as_object_mut().unwrap().remove("properties");
    }
    let title = "Legacy RuntimeComponent (`app.stacks/v1beta1`)";
    page.resource(title, &legacy, &["spec"]);

    assert_current("docs/reference.md", &page.text);
}
