//! No field is accepted and then ignored.
//!
//! This walks the schema of each API down to every scalar, those of embedded Kubernetes types
//! included, and previews a component with and without it. A new field is covered without being
//! listed: it fails here unless it changes a child, or a table below says why it does not.

use serde_json::{Value, json};

use crate::{
    api::{self, Api, Component},
    certs,
    json::{self, Json},
    sandbox::preview::{PreviewOptions, preview},
};

/// Fields that may change no child, as long as a refusal or a warning names them.
const NAMED: &[&str] =
    &["createAppDefinition", "bindings.autoDetect", "bindings.embedded", "service.certificate.commonName"];

/// Fields that say when children are written, which a preview cannot show. Scenarios cover them.
const ABOUT_TIMING: &[&str] = &["suspend", "rollout.onCertificateRenewal", "serviceAccount.skipPullSecretValidation"];

/// Fields that say where a value is read from, for which a preview has only a placeholder. Other tests cover them.
const ABOUT_SOURCES: &[&str] = &["service.provides.auth", "trust.configMaps", "trust.secrets"];

/// Fields that need a second component. The tests of connections cover them.
const ABOUT_PEERS: &[&str] = &["connections.to"];

/// Fields whose only value is the default. They are there so that a Certificate's block can be pasted.
const FIXED: &[&str] = &["service.certificate.renewal.policy", "route.certificate.renewal.policy"];

/// A claim template has the type of a whole claim, whose other parts ask for nothing.
const NOT_A_REQUEST: &[&str] =
    &["volumeClaimTemplate.apiVersion", "volumeClaimTemplate.kind", "volumeClaimTemplate.status"];

/// What a spec must say for the field at a path to be in play. Later rows are laid over earlier ones.
fn context(api: Api, path: &str) -> Value {
    let mut rows = vec![
        ("", json!({"applicationImage": "registry.example/app:1", "manageTLS": false})),
        ("autoscaling", json!({"autoscaling": {"maxReplicas": 9}})),
        ("connections.from", json!({"connections": {"from": [{"name": "base", "namespace": "base"}]}})),
        ("cronJob", json!({"cronJob": {"schedule": "0 3 * * *"}})),
        ("disruptionBudget.minAvailable", json!({"disruptionBudget": {"minAvailable": 9}})),
        ("disruptionBudget.maxUnavailable", json!({"disruptionBudget": {"maxUnavailable": 9}})),
        ("route", json!({"expose": true, "route": {"host": "base.example"}})),
        ("route.pathType", json!({"route": {"path": "/base"}})),
        ("route.listener", json!({"route": {"parentRefs": [{"name": "base"}], "certificateSecretRef": "base"}})),
        ("route.insecure", json!({"route": {"termination": "edge"}})),
        ("service.certificate.", json!({"manageTLS": true})),
        ("service.nodePort", json!({"service": {"type": "NodePort"}})),
        ("service.ports", json!({"service": {"type": "NodePort"}})),
        ("statefulSet.storage", json!({"statefulSet": {"storage": {"size": "1Gi"}}})),
        ("trust", json!({"manageTLS": true})),
        ("trust.mutual", json!({"trust": {"runtime": "spring-boot"}})),
        ("storage", json!({"storage": {"size": "1Gi"}})),
    ];
    if let [block, "certificate", "keystores", format, field, ..] = path.split('.').collect::<Vec<_>>()[..] {
        let store = match field {
            "password" => json!({"password": "base"}),
            _ => json!({"passwordSecretRef": {"name": "base"}}),
        };
        rows.push((block, json!({block: {"certificate": {"keystores": {format: store}}}})));
    }
    if let [block, "certificate", "isCA"] = path.split('.').collect::<Vec<_>>()[..] {
        rows.push((block, json!({block: {"certificate": {"issuerRef": {"kind": "Issuer", "name": "base"}}}})));
    }
    let mut spec = json!({});
    for (_, row) in rows.into_iter().filter(|(start, _)| path.starts_with(start)) {
        json::merge(&mut spec, row);
    }
    if api == Api::Legacy {
        json::take(&mut spec, "/manageTLS");
    }
    spec
}

/// Values for the fields that take less than their schema allows, by the end of their path.
fn special_values(path: &str) -> Option<Vec<Value>> {
    let rows = json!({
        "pullPolicy": ["Always"],
        "category": ["openapi", "other"],
        "cronJob.schedule": ["0 3 * * *", "@daily"],
        "cronJob.concurrencyPolicy": ["Forbid"],
        "dns.policy": ["Default"],
        "deployment.updateStrategy.type": ["Recreate"],
        "storage.size": ["2Gi"],
        "service.type": ["NodePort"],
        "service.ports.protocol": ["UDP"],
        "nodePort": [30001],
        "sessionAffinity.type": ["ClientIP"],
        "route.termination": ["edge"],
        "route.path": ["/telltale"],
        "route.pathType": ["Exact"],
        "route.paths.path": ["/base", "/telltale"],
        "certificate.duration": ["1000h"],
        "certificate.renewBefore": ["100h"],
        "windows.cron": ["0 3 * * *", "0 4 * * *"],
        "windows.windowDuration": ["1h", "2h"],
        "rollout.drain": ["9s"],
        "certificate.ipAddresses": ["192.0.2.1"],
        "certificate.emailAddresses": ["team@example.com"],
        "issuerRef.kind": ["Issuer", "ClusterIssuer"],
        "privateKey.size": [4096],
        "keySize": [4096],
    });
    let (_, values) = rows.as_object()?.iter().find(|(end, _)| path.ends_with(*end))?;
    values.as_array().cloned()
}

/// Values to try for a scalar. The first also stands in wherever the field is required.
fn values(path: &str, schema: &Value) -> Vec<Value> {
    special_values(path).unwrap_or_else(|| match schema.text("/type") {
        _ if !schema.items("/enum").is_empty() => schema.items("/enum").to_vec(),
        "boolean" => vec![json!(true), json!(false)],
        "string" if schema.text("/format") == "date-time" => vec![json!("2030-01-01T00:00:00Z")],
        "string" => vec![json!("base"), json!("telltale")],
        "object" => vec![json!({"tell": "tale"})],
        _ => vec![json!(2), json!(3)],
    })
}

/// A place in the schema, as a dotted path and as a pointer to a value there.
#[derive(Clone)]
struct Place<'a> {
    path: String,
    pointer: String,
    schema: &'a Value,
}

impl Place<'_> {
    fn members(&self) -> Vec<Self> {
        let below = |path: String, key: &str, schema| Self { path, pointer: format!("{}/{key}", self.pointer), schema };
        let named = self.schema.at("/properties").as_object().into_iter().flatten();
        let named = named
            .map(|(key, schema)| below(format!("{}.{key}", self.path).trim_start_matches('.').into(), key, schema));
        let unnamed = [("0", "items"), ("key", "additionalProperties")].into_iter();
        named
            .chain(unnamed.filter_map(|(key, member)| Some(below(self.path.clone(), key, self.schema.get(member)?))))
            .collect()
    }

    /// Makes this place exist in `spec`, with the least that the schema accepts. Its parent must exist.
    fn fill(&self, spec: &mut Value) {
        let members = self.members();
        if spec.pointer(&self.pointer).is_none() {
            let least = match self.schema.text("/type") {
                _ if members.is_empty() => values(&self.path, self.schema).remove(0),
                "array" => json!([]),
                _ => json!({}),
            };
            self.put(spec, least);
        }
        let is_required =
            |member: &&Self| self.schema.items("/required").contains(&json!(member.pointer.rsplit('/').next()));
        members.iter().filter(is_required).for_each(|member| member.fill(spec));
    }

    fn put(&self, spec: &mut Value, value: Value) {
        let (parent, key) = self.pointer.rsplit_once('/').unwrap();
        match spec.pointer_mut(parent).unwrap() {
            Value::Array(items) => *items = vec![value],
            members => members[key] = value,
        }
    }
}

struct Walk {
    api: Api,
    checked: usize,
    ignored: Vec<String>,
}

impl Walk {
    fn visit(&mut self, ancestors: &[Place], place: Place) {
        let path = place.path.as_str();
        if ABOUT_TIMING.contains(&path)
            || ABOUT_PEERS.contains(&path)
            || FIXED.contains(&path)
            || ABOUT_SOURCES.contains(&path)
            || NOT_A_REQUEST.iter().any(|end| path.ends_with(end))
        {
            return;
        }
        let members = place.members();
        if members.is_empty() {
            self.checked += 1;
            self.ignored.extend(self.check(ancestors, &place).err().map(|why| format!("{}: {why}", place.path)));
        }
        let ancestors = [ancestors, &[place]].concat();
        members.into_iter().for_each(|member| self.visit(&ancestors, member));
    }

    fn check(&self, ancestors: &[Place], field: &Place) -> Result<(), String> {
        let mut spec = context(self.api, &field.path);
        ancestors.iter().for_each(|ancestor| ancestor.fill(&mut spec));
        let name = NAMED.iter().find(|start| field.path.starts_with(*start));
        let openshift = ["route.termination", "route.insecureEdgeTerminationPolicy"].contains(&field.path.as_str());
        let options = PreviewOptions { cert_manager: Some(certs::Version::V1), openshift };
        let render = |spec: &Value| {
            let object = json!({"metadata": {"name": "app", "namespace": "ns"}, "spec": spec});
            preview(&Component::decode(self.api, &object.to_string()).map_err(|error| error.to_string())?, &options)
        };
        let without = render(&spec);
        let mut why = "changes nothing".to_owned();
        for value in values(&field.path, field.schema).into_iter().rev() {
            field.put(&mut spec, value);
            let said = match (&without, render(&spec)) {
                (Ok(without), Ok(with)) if without.children != with.children => return Ok(()),
                (_, Ok(with)) => with.warnings.join(" "),
                (_, Err(refusal)) => refusal,
            };
            if name.is_some_and(|name| said.contains(&format!("spec.{name}"))) {
                return Ok(());
            }
            why = format!("{why}. {said}");
        }
        Err(why)
    }
}

fn assert_no_field_is_ignored(api: Api, crds: &[Value], at_least: usize) {
    let versions = crds[0].items("/spec/versions");
    let version = versions.iter().find(|version| version.text("/name") == api.version()).unwrap();
    let schema = version.at("/schema/openAPIV3Schema/properties/spec");
    let mut walk = Walk { api, checked: 0, ignored: Vec::new() };
    walk.visit(&[], Place { path: String::new(), pointer: String::new(), schema });
    assert!(
        walk.ignored.is_empty() && walk.checked >= at_least,
        "of {} fields:\n{}",
        walk.checked,
        walk.ignored.join("\n")
    );
}

#[test]
fn every_v1_field_changes_a_child_or_is_named() {
    assert_no_field_is_ignored(Api::V1, &api::crds(Api::V1), 1000);
}

#[test]
fn every_legacy_field_changes_a_child_or_is_named() {
    assert_no_field_is_ignored(Api::Legacy, &api::crds(Api::Legacy), 500);
}
