//! Every manifest in a page or a sample passes the API server's strict validation, and a component passes `render` too.
//!
//! In a `yaml` block, a document with `apiVersion` and `kind` is a whole manifest, and one with only `spec` is part of
//! a component. Any other just has to be YAML.

use tokio::process::Command;

use super::page::Page;
use crate::support::{helm::output_of, operator::PROGRAM, tools::files_under, *};

/// Other projects' APIs, for which the tests have no CRDs.
const UNCHECKED_GROUPS: [&str; 2] = ["kustomize.config.k8s.io", "policy.cert-manager.io"];

#[tokio::test]
async fn every_manifest_in_the_pages_is_valid() {
    let ns = Cluster::shared().await.namespace("pages").await;
    let (mut faults, mut checked) = (Vec::new(), 0);
    for page in Page::all() {
        checked += check_page(&ns, &page, &mut faults).await;
    }
    assert!(faults.is_empty(), "invalid manifests:\n{}", faults.join("\n"));
    assert!(checked > 0, "no page has a manifest");
}

#[tokio::test]
async fn every_sample_is_valid() {
    let ns = Cluster::shared().await.namespace("samples").await;
    let samples = files_under("samples", "yaml");
    assert!(!samples.is_empty());
    for sample in samples {
        for manifest in yaml_file(&sample) {
            assert_eq!(check(&ns, manifest).await, Ok(()), "{}", sample.display());
        }
    }
}

#[tokio::test]
async fn each_kind_of_invalid_manifest_is_found() {
    let ns = Cluster::shared().await.namespace("invalid").await;
    let cases = [
        ("spec: {replicas: 2}\n---\nspec: {replica: 2}", r#"unknown field "spec.replica""#),
        ("spec: {replicas: two}", "replicas"),
        ("spec: {trust: {runtime: node, mutual: true}}", "render: "),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: b}, date: {}}", r#"unknown field "date""#),
        ("{apiVersion: rc.app.stacks/v2, kind: RuntimeComponent, metadata: {name: a}}", "no such kind"),
        ("{apiVersion: rc.app.stacks/v1, kind: RuntimeComponent, metadata: {name: a}, spec: {}}", "applicationImage"),
        ("settings: [unclosed", "not YAML"),
    ];
    for (yaml, words) in cases {
        let mut faults = Vec::new();
        check_page(&ns, &Page::parse("example.md", &format!("Text\n\n```yaml\n{yaml}\n```\n")), &mut faults).await;
        let is_found = matches!(&faults[..], [only] if only.starts_with("example.md:3: ") && only.contains(words));
        assert!(is_found, "{yaml}: {faults:?}");
    }
}

/// Returns how many manifests the page has.
async fn check_page(ns: &Namespace, page: &Page, faults: &mut Vec<String>) -> usize {
    let mut checked = 0;
    for block in page.blocks.iter().filter(|block| matches!(&*block.language, "yaml" | "yml")) {
        let mut report = |why: String| faults.push(format!("{}: {why}", page.place(block.line)));
        let documents = serde_saphyr::from_multiple(&block.text).unwrap_or_else(|error| {
            report(format!("not YAML: {error}"));
            Vec::new()
        });
        for manifest in documents.into_iter().filter_map(as_manifest) {
            check(ns, manifest).await.unwrap_or_else(&mut report);
            checked += 1;
        }
    }
    checked
}

fn as_manifest(document: Value) -> Option<Value> {
    let has = |field| document.get(field).is_some();
    if has("apiVersion") && has("kind") {
        Some(document)
    } else if has("spec") {
        Some(merged(component("example", json!({})), document))
    } else {
        None
    }
}

async fn check(ns: &Namespace, manifest: Value) -> Result<(), String> {
    let group = text(&manifest["apiVersion"]).split('/').next().unwrap_or_default();
    if UNCHECKED_GROUPS.contains(&group) {
        return Ok(());
    }
    dry_run(ns, manifest.clone()).await?;
    if manifest["kind"] == COMPONENT.name || manifest["kind"] == OPERATION.name {
        render(ns, &manifest).await?;
    }
    Ok(())
}

async fn dry_run(ns: &Namespace, mut manifest: Value) -> Result<(), String> {
    // The namespace that it names does not exist here.
    if let Some(metadata) = manifest["metadata"].as_object_mut() {
        metadata.remove("namespace");
    }
    match ns.try_create_dry(&manifest).await {
        // The server looks for an object of the same name only after it has validated this one.
        Ok(_) | Err(Refusal { code: 409, .. }) => Ok(()),
        Err(Refusal { code: 404, .. }) => Err(format!("no such kind: {} {}", manifest["apiVersion"], manifest["kind"])),
        Err(refusal) => Err(refusal.message),
    }
}

async fn render(ns: &Namespace, manifest: &Value) -> Result<(), String> {
    let file = ns.cluster.plane().scratch.write(&format!("{}.json", ns.name), manifest.to_string());
    let rendered = output_of(Command::new(PROGRAM).env_clear().args(["render", "--filename"]).arg(file)).await;
    rendered.map(drop).map_err(|errors| format!("render: {errors}"))
}
