//! Children that others edit or delete are put back, and what others add to them stays.

use super::{stage::*, webhook::Webhook};
use crate::support::*;

/// Every kind of child that needs no Route, Knative or Gateway API.
fn everything() -> Value {
    json!({
        "expose": true,
        "autoscaling": {"maxReplicas": 3},
        "disruptionBudget": {"maxUnavailable": 1},
        "monitoring": {},
        "service": {"bindable": true},
    })
}

#[tokio::test]
async fn each_kind_of_child_comes_back_at_once_and_goes_when_turned_off() {
    let cluster = Cluster::private().with(Optional::ServiceMonitor).start().await;
    let mut stage = Stage::new(without_retries(cluster.namespace("children").await).await).await;
    stage.launch("db", json!({"statefulSet": {}})).await;
    stage.launch("app", everything()).await;
    let optional = [INGRESS, AUTOSCALER, DISRUPTION_BUDGET, SERVICE_MONITOR];
    let own =
        [DEPLOYMENT, SERVICE, SERVICE_ACCOUNT, NETWORK_POLICY].into_iter().chain(optional).map(|kind| (kind, "app"));
    let others =
        [(STATEFUL_SET, "db"), (SERVICE, "db-headless"), (SECRET, "app-expose-binding"), (CERTIFICATE, APP_TLS)];
    let shared = [
        (ISSUER, "rco-self-signed"),
        (ISSUER, "rco-ca-issuer"),
        (CERTIFICATE, "rco-ca-cert"),
        (CONFIG_MAP, "rco-trust-bundle"),
    ];

    for (kind, name) in own.chain(others) {
        let before = stage.get(kind, name).await;
        stage.patch(kind, name, json!({"metadata": {"labels": null}})).await;
        let relabelled = stage.wait_field(kind, name, "/metadata/labels", before["metadata"]["labels"].clone()).await;
        assert_eq!(uid(&relabelled), uid(&before));
        stage.delete(kind, name).await;
        let back = stage.wait_for(kind, name).await;
        assert_eq!(back["metadata"]["ownerReferences"], before["metadata"]["ownerReferences"]);
    }
    for (kind, name) in shared {
        stage.delete(kind, name).await;
        stage.wait_for(kind, name).await;
    }
    stage.wait_ready("app").await;
    assert_eq!(stage.rollouts("app").await, 0);

    stage.operator.kill();
    stage.apply(component("app", json!({}))).await;
    stage.operator.restart().await;
    for kind in optional {
        stage.wait_gone(kind, "app").await;
    }
    stage.wait_gone(SECRET, "app-expose-binding").await;
}

#[tokio::test]
async fn edits_are_undone_even_while_the_certificate_is_pending() {
    let stage = Stage::new(without_retries(steered_namespace("drift").await).await).await;
    stage
        .launch("app", merged(self_signed(), json!({"replicas": 2, "env": [{"name": "MODE", "value": "live"}]})))
        .await;
    stage.stand_in().pause();
    stage.set_spec("app", json!({"service": {"certificate": {"dnsNames": ["new.example"]}}})).await;
    stage.wait_reason(COMPONENT, "app", "Reconciled", "CertificateNotReady").await;

    // To the server, a mount at another path is another's item in a list that is still ours.
    let mounts = "/spec/template/spec/containers/0/volumeMounts";
    let mount = stage.get(DEPLOYMENT, "app").await.pointer(mounts).unwrap()[0].clone();
    let relocate = |it: &mut Value| it.pointer_mut(mounts).unwrap()[0]["mountPath"] = "/elsewhere".into();
    stage.edit(DEPLOYMENT, "app", relocate).await;
    stage
        .wait_until(DEPLOYMENT, "app", "have its mount back", |it| items(it.pointer(mounts).unwrap()).contains(&mount))
        .await;

    let edits = [
        (DEPLOYMENT, "app", "/spec/template/spec/containers/0/image", json!("registry.example/other:1")),
        (DEPLOYMENT, "app", "/spec/template/spec/containers/0/env", Value::Null),
        (DEPLOYMENT, "app", "/spec/replicas", json!(7)),
        (SERVICE, "app", "/spec/selector", json!({"other": "pods"})),
        (SERVICE, "app", "/spec/ports/0/port", json!(1234)),
        (NETWORK_POLICY, "app", "/spec/ingress", json!([{}])),
        (CERTIFICATE, APP_TLS, "/spec/dnsNames", json!(["other.example"])),
    ];
    for (kind, name, pointer, value) in edits {
        let right = stage.get(kind, name).await.pointer(pointer).unwrap().clone();
        stage.as_manager("kubectl-edit").edit(kind, name, |it| *it.pointer_mut(pointer).unwrap() = value.clone()).await;
        stage.wait_field(kind, name, pointer, right).await;
    }
    for kind in [DEPLOYMENT, SERVICE] {
        stage.delete(kind, "app").await;
        stage.wait_for(kind, "app").await;
    }
    assert!(!is_true(&stage.get(COMPONENT, "app").await, "Reconciled"));
}

#[tokio::test]
async fn what_others_add_stays_and_draws_no_write() {
    let stage = Stage::new(namespace("additions").await).await;
    stage.launch("app", plaintext()).await;
    stage.operator.settle().await;

    let (other, start) = (stage.as_manager("other"), Mark::now());
    let kinds = [DEPLOYMENT, SERVICE, SERVICE_ACCOUNT, NETWORK_POLICY];
    for kind in kinds {
        other
            .patch(kind, "app", json!({"metadata": {"labels": {"team": "blue"}, "annotations": {"note": "kept"}}}))
            .await;
    }
    let restart = json!({"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "today"}}});
    other.patch(DEPLOYMENT, "app", json!({"spec": {"minReadySeconds": 9, "template": restart}})).await;
    stage.operator.settle().await;
    let writes = stage.operator.writes_since(start);
    assert!(writes.iter().all(|write| write.subresource == "status"), "{writes:#?}");

    stage.set_spec("app", json!({"applicationVersion": "2"})).await;
    for kind in kinds {
        let child = stage.wait_field(kind, "app", "/metadata/labels/app.kubernetes.io~1version", "2").await;
        assert_eq!(child["metadata"]["labels"]["team"], "blue");
        assert_eq!(child["metadata"]["annotations"]["note"], "kept");
    }
    let spec = &stage.get(DEPLOYMENT, "app").await["spec"];
    assert_eq!(spec["minReadySeconds"], 9);
    assert_eq!(spec["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"], "today");
}

#[tokio::test]
async fn a_webhook_that_rewrites_the_image_and_injects_a_sidecar_causes_no_loop() {
    let mut stage = Stage::new(namespace("mutating").await).await;
    let mut webhook = Webhook::register(&stage, DEPLOYMENT).await;
    webhook
        .serve(|deployment| {
            let mut containers = items(&deployment["spec"]["template"]["spec"]["containers"]).to_vec();
            if containers.iter().all(|container| container["name"] != "mesh") {
                containers.insert(0, json!({"name": "mesh", "image": "mirror.example/mesh:1"}));
            }
            for container in &mut containers {
                container["image"] = text(&container["image"]).replace("registry.example", "mirror.example").into();
            }
            Ok(vec![json!({"op": "replace", "path": "/spec/template/spec/containers", "value": containers})])
        })
        .await;

    for tag in [1, 2] {
        stage
            .launch("app", json!({"manageTLS": false, "applicationImage": format!("registry.example/app:{tag}")}))
            .await;
        let deployment = stage.get(DEPLOYMENT, "app").await;
        let containers = items(&deployment["spec"]["template"]["spec"]["containers"]);
        let mut images: Vec<_> = containers.iter().map(|container| text(&container["image"])).collect();
        images.sort_unstable();
        assert_eq!(images, [&format!("mirror.example/app:{tag}"), "mirror.example/mesh:1"]);
    }
    assert_eq!(stage.rollouts("app").await, 1);
    let restarted = Mark::now();
    stage.operator.restart().await;
    stage.operator.settle().await;
    let writes = stage.operator.writes_since(restarted);
    assert!(writes.is_empty(), "{writes:#?}");
    assert_eq!(stage.event_messages("app", "type", "Warning").await, [""; 0]);
}

#[tokio::test]
async fn a_lagging_watch_loses_no_edit_and_reports_no_failure() {
    let stage = Stage::with(namespace("lag").await, OperatorBuilder::behind_proxy).await;
    stage.launch("app", plaintext()).await;
    stage.operator.settle().await;
    let lag = stage.operator.proxy().add(Rule::new(Fault::DelayEvents(secs(5))));

    // The later edits fall between the operator's reading of the first and its writes.
    stage.set_spec("app", json!({"replicas": 2})).await;
    stage.set_spec("app", json!({"expose": true})).await;
    stage.wait_field(DEPLOYMENT, "app", "/spec/replicas", 2).await;
    stage.set_spec("app", json!({"applicationImage": "registry.example/app:2"})).await;
    let edited = stage.patch(COMPONENT, "app", json!({"metadata": {"labels": {"team": "blue"}}})).await;
    stage.wait_field(DEPLOYMENT, "app", "/metadata/labels/team", "blue").await;
    lag.lift();

    let app = stage.wait_ready("app").await;
    assert_eq!((&app["spec"], &app["metadata"]["labels"]), (&edited["spec"], &edited["metadata"]["labels"]));
    assert_eq!(stage.wait_image("app", "registry.example/app:2").await["spec"]["replicas"], 2);
    stage.get(INGRESS, "app").await;
    stage.assert_untroubled("app").await;
}

#[tokio::test]
async fn a_child_that_goes_before_the_reply_to_its_update_arrives_comes_back() {
    let stage = Stage::with(without_retries(namespace("overtaken").await).await, OperatorBuilder::behind_proxy).await;
    stage.launch("app", plaintext()).await;
    stage.set_spec("app", json!({"service": {"annotations": {"edit": "first"}}})).await;
    stage.wait_ready("app").await;
    stage.operator.settle().await;

    // Only the first edit needs a write before its apply.
    stage.operator.proxy().add(Rule::new(Fault::DelayReply(secs(2))).writes().on("services/app").times(1));
    stage.set_spec("app", json!({"service": {"annotations": {"edit": "second"}}})).await;
    stage.wait_field(SERVICE, "app", "/metadata/annotations/edit", "second").await;
    stage.delete(SERVICE, "app").await;
    stage.wait_for(SERVICE, "app").await;
}

#[tokio::test]
async fn a_status_that_is_overwritten_during_a_pass_is_put_right() {
    let stage = Stage::with(without_retries(namespace("overwritten").await).await, OperatorBuilder::behind_proxy).await;
    stage.launch("app", plaintext()).await;
    stage.operator.settle().await;

    // This pass ends with the status that it began with, and so has none to write.
    let release = Release::default();
    let held = stage.operator.proxy().add(Rule::new(Fault::Hold(release.clone())).writes().on("services").times(1));
    stage.delete(SERVICE, "app").await;
    wait_struck(&held).await;
    stage.patch_status(COMPONENT, "app", json!({"conditions": []})).await;
    wait_for_the_watch_on_components(&stage).await;
    release.now();
    stage.wait_ready("app").await;
}

#[tokio::test]
async fn a_status_that_is_overwritten_before_the_reply_to_our_write_is_put_right() {
    let stage =
        Stage::with(without_retries(namespace("overtaken-status").await).await, OperatorBuilder::behind_proxy).await;
    stage.launch("app", plaintext()).await;
    stage.operator.settle().await;

    let release = Release::default();
    let held =
        stage.operator.proxy().add(Rule::new(Fault::HoldReply(release.clone())).writes().on("app/status").times(1));
    stage.patch_status(COMPONENT, "app", json!({"imageReference": "first"})).await;
    stage.wait_field(COMPONENT, "app", "/status/imageReference", IMAGE).await;
    stage.patch_status(COMPONENT, "app", json!({"imageReference": "second"})).await;
    wait_struck(&held).await;
    wait_for_the_watch_on_components(&stage).await;
    release.now();
    stage.wait_field(COMPONENT, "app", "/status/imageReference", IMAGE).await;
}

/// Events come in order, so an operator that acts on a new component has seen every earlier change.
async fn wait_for_the_watch_on_components(stage: &Stage) {
    stage.apply(component("later", plaintext())).await;
    stage.wait_for(SERVICE_ACCOUNT, "later").await;
}
