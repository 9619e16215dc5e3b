//! Whose objects the operator may touch, and what it leaves behind.

use super::stage::*;
use crate::support::*;

fn service(name: &str, metadata: Value) -> Value {
    object(SERVICE, name, json!({"metadata": metadata, "spec": {"ports": [{"name": "old", "port": 1234}]}}))
}

fn labels_of(name: &str) -> Value {
    json!({"app.kubernetes.io/instance": name, "app.kubernetes.io/managed-by": "runtime-component-operator"})
}

#[tokio::test]
async fn an_object_of_the_same_name_is_adopted_only_if_it_is_unowned_and_labelled_as_ours() {
    let stage = Stage::new(namespace("same-name").await).await;
    let owner = stage.apply(object(CONFIG_MAP, "owner", json!({}))).await;
    let owned = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid(&owner)}]);
    let backend = json!({"defaultBackend": {"service": {"name": "other", "port": {"number": 80}}}});
    let foreign = [
        (SERVICE, service("plain", json!({}))),
        (SERVICE, service("owned", json!({"labels": labels_of("owned"), "ownerReferences": owned}))),
        (
            INGRESS,
            object(
                INGRESS,
                "unneeded",
                json!({"metadata": {"labels": {"app.kubernetes.io/instance": "unneeded"}}, "spec": backend}),
            ),
        ),
    ];
    let mut before = Vec::new();
    for (kind, object) in foreign {
        before.push((kind, stage.create(object).await));
    }
    let orphan = stage.create(service("orphan", json!({"labels": labels_of("orphan")}))).await;

    for (name, words) in [("plain", "Service plain already exists"), ("owned", "belongs to ConfigMap owner")] {
        stage.apply(component(name, plaintext())).await;
        assert_says(message(&stage.wait_reason(COMPONENT, name, "Reconciled", "NameTaken").await, "Reconciled"), words);
    }
    stage.launch("unneeded", plaintext()).await;
    let adopter = stage.launch("orphan", plaintext()).await;
    let adopted = stage.get(SERVICE, "orphan").await;
    assert!(uid(&adopted) == uid(&orphan) && is_owned_by(&adopted, &adopter));
    assert_eq!(items(&adopted["spec"]["ports"]).len(), 1);

    stage.set_spec("unneeded", json!({"expose": true})).await;
    stage.wait_message(COMPONENT, "unneeded", "Reconciled", "Ingress unneeded already exists").await;
    stage.set_spec("unneeded", json!({"expose": false})).await;
    stage.wait_ready("unneeded").await;
    for (kind, object) in &before {
        assert_eq!(&stage.get(*kind, name_of(object)).await, object);
    }

    stage.delete(SERVICE, "plain").await;
    stage.wait_ready("plain").await;
}

#[tokio::test]
async fn labels_and_annotations_are_copied_and_removed_but_for_the_bookkeeping_of_tools() {
    let stage = Stage::new(namespace("copied").await).await;
    let metadata = json!({
        "labels": {"team": "blue", "helm.sh/chart": "app-1", "kustomize.toolkit.fluxcd.io/name": "apps"},
        "annotations": {"contact": "blue", "meta.helm.sh/release-name": "app", "argocd.argoproj.io/tracking-id": "app", "kubectl.kubernetes.io/last-applied-configuration": "{}"},
    });
    let applied = stage.create(merged(component("app", plaintext()), json!({"metadata": metadata}))).await;
    let app = stage.wait_ready("app").await;
    for part in ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/finalizers"] {
        assert_eq!(app.pointer(part), applied.pointer(part), "the operator wrote {part}");
    }
    let copies = async || {
        let mut copies = vec![stage.get(DEPLOYMENT, "app").await["spec"]["template"].take()];
        for kind in [DEPLOYMENT, SERVICE, SERVICE_ACCOUNT, NETWORK_POLICY] {
            copies.push(stage.get(kind, "app").await);
        }
        copies.iter().map(|it| json!([it["metadata"]["labels"], it["metadata"]["annotations"]])).collect::<Vec<_>>()
    };
    for copy in copies().await {
        assert!(copy[0]["team"] == "blue" && copy[1]["contact"] == "blue", "{copy}");
        assert!(["helm", "flux", "argo", "kubectl"].iter().all(|tool| !copy.to_string().contains(tool)), "{copy}");
    }

    stage.patch(COMPONENT, "app", json!({"metadata": {"labels": {"helm.sh/chart": "app-2"}}})).await;
    assert_eq!(stage.rollouts("app").await, 0);
    stage
        .patch(COMPONENT, "app", json!({"metadata": {"labels": {"team": null}, "annotations": {"contact": null}}}))
        .await;
    eventually("the copies to go", || async {
        let all = json!(copies().await).to_string();
        if all.contains("blue") { Err(all) } else { Ok(()) }
    })
    .await;
}

#[tokio::test]
async fn a_component_recreated_at_once_gets_children_of_its_own() {
    let stage = Stage::new(namespace("recreated").await).await;
    stage.launch("app", json!({})).await;
    let children = [
        (DEPLOYMENT, "app"),
        (SERVICE, "app"),
        (SERVICE_ACCOUNT, "app"),
        (NETWORK_POLICY, "app"),
        (CERTIFICATE, APP_TLS),
    ];
    let former = stage.get(DEPLOYMENT, "app").await;

    stage.delete(COMPONENT, "app").await;
    let recreated = stage.launch("app", json!({})).await;
    for (kind, name) in children {
        let child = stage.get(kind, name).await;
        assert!(is_owned_by(&child, &recreated) && uid(&child) != uid(&former), "{}", describe(&child));
        assert_eq!(items(&child["metadata"]["ownerReferences"]).len(), 1);
    }
}

#[tokio::test]
async fn deletion_spares_a_users_secret_and_needs_no_operator() {
    let stage = Stage::new(namespace("deletion").await).await;
    let secret = stage.apply(fresh_secret("own-tls")).await;
    stage.launch("own", mounting("own-tls")).await;
    stage.launch("app", json!({"expose": true, "service": {"bindable": true}})).await;
    stage.operator.settle().await;

    // In the foreground, the component lingers while its children go, which must not bring them back.
    let start = Mark::now();
    let foreground = json!({"propagationPolicy": "Foreground"});
    stage.request("DELETE", &stage.path(COMPONENT, "own"), "application/json", Some(&foreground)).await.unwrap();
    stage.wait_gone(COMPONENT, "own").await;
    assert_eq!(stage.find(DEPLOYMENT, "own").await, None);
    assert_eq!(stage.get(SECRET, "own-tls").await, secret);
    let writes = stage.operator.writes_since(start);
    assert!(writes.is_empty(), "{writes:#?}");

    stage.operator.terminate().await;
    stage.delete(NAMESPACE, &stage.name).await;
    stage.wait_gone(NAMESPACE, &stage.name).await;
}
