//! A correction reaches a running app with its next rollout or edit, and never with the upgrade.

use super::{
    fleet::{ANNOTATED, annotated_component},
    snapshot::Snapshot,
    swap::restarts,
    *,
};
use crate::{
    children::{CONTAINER, at, deploy, ordinary_lines, wait_reconciled},
    fleet::prediction::Prediction,
};

const POD_ANNOTATIONS: &str = "/spec/template/metadata/annotations";
const USERS_OWN: &str = "example.com/team";

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn config_syncs_and_kapps_annotations_leave_the_pods_with_their_next_rollout() {
    // The first release is the one that copied them.
    let release = Release::build(RELEASES[0]);
    let ns = Cluster::shared().await.namespace("correction").await;
    ns.roll_out_automatically();
    let app = annotated_component();
    let tools: Vec<_> =
        app["metadata"]["annotations"].as_object().unwrap().keys().filter(|key| *key != USERS_OWN).collect();
    let tools_in = |annotations: &Value| tools.iter().filter(|key| annotations.get(key).is_some()).count();

    let old = release.start_in(&ns).await;
    deploy(&ns, app.clone()).await;
    ns.wait_condition(COMPONENT, ANNOTATED, "Ready", "True").await;
    wait_all_seen(&old, 1).await;
    assert!(old.terminate().await.success());
    let history = ns.record(DEPLOYMENT).await;
    assert_eq!(tools_in(at(&history.all()[0], POD_ANNOTATIONS)), tools.len());

    let mut new = ns.operator().start().await;
    wait_all_seen(&new, 1).await;
    new.assert_at_rest().await;
    assert_eq!(restarts(&history.all()), [""; 0]);

    let image = "registry.example/app:2";
    ns.patch(COMPONENT, ANNOTATED, json!({"spec": {"applicationImage": image}})).await;
    let edited = ns.wait_field(DEPLOYMENT, ANNOTATED, &format!("{CONTAINER}/image"), image).await;
    let annotations = at(&edited, POD_ANNOTATIONS);
    assert_eq!(tools_in(annotations), 0, "{annotations:#}");
    assert_eq!(annotations[USERS_OWN], "shop");
    new.assert_at_rest().await;
    assert_eq!(restarts(&history.all()), [format!("{}/{ANNOTATED}", ns.name)]);
}

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn repeated_variables_stay_until_the_next_rollout_and_hold_up_no_edit() {
    let release = Release::build(RELEASES[0]);
    let ns = Cluster::shared().await.namespace("variables").await;
    ns.roll_out_automatically();
    let env = json!([{"name": "OPTS", "value": "-a"}, {"name": "OPTS", "value": "$(OPTS) -b"}]);
    let spec = json!({"env": env, "sidecarContainers": [{"name": "sidecar", "image": IMAGE, "env": env}]});

    let old = release.start_in(&ns).await;
    ns.create(legacy_component("app", spec)).await;
    ns.wait_condition(LEGACY_COMPONENT, "app", "Ready", "True").await;
    assert!(old.terminate().await.success());
    let history = ns.record(DEPLOYMENT).await;

    let new = ns.operator().start().await;
    ns.patch(LEGACY_COMPONENT, "app", json!({"spec": {"replicas": 2}})).await;
    ns.wait_field(DEPLOYMENT, "app", "/spec/replicas", 2).await;
    new.settle().await;
    assert_eq!(restarts(&history.all()), [""; 0]);

    ns.patch(LEGACY_COMPONENT, "app", json!({"spec": {"applicationImage": "registry.example/app:2"}})).await;
    let corrected = json!([{"name": "OPTS", "value": "-a -b"}]);
    let edited = ns.wait_field(DEPLOYMENT, "app", &format!("{CONTAINER}/env"), corrected.clone()).await;
    assert_eq!(*at(&edited, "/spec/template/spec/containers/1/env"), corrected);
    new.settle().await;
    assert_eq!(restarts(&history.all()), [format!("{}/app", ns.name)]);
}

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn other_children_are_corrected_with_the_next_edit_and_say_so_until_then() {
    const WAITING: &str = "With the next edit of the spec";
    let release = Release::build(RELEASES[1]);
    let (ns, names) =
        (ordinary_lines::namespace().await, Vec::from_iter(ordinary_lines::lines().iter().map(|it| it.name)));
    let old = release.start_in(&ns).await;
    ordinary_lines::bring_up(&ns).await;
    ordinary_lines::wait_broken(&ns, &names).await;
    wait_all_seen(&old, names.len()).await;
    assert!(old.terminate().await.success());

    let report = Prediction::of(&ns).await.report;
    let is_named = |it: &&Value| items(&it["remarks"]).iter().any(|remark| text(remark).starts_with(WAITING));
    assert_eq!(items(&report["components"]).iter().filter(is_named).count(), names.len(), "{report:#}");
    let before = Snapshot::take(&[&ns]).await;
    let new = ns.operator().start().await;
    wait_all_seen(&new, names.len()).await;
    before.assert_same_as(&Snapshot::take(&[&ns]).await);
    ordinary_lines::wait_broken(&ns, &names).await;

    for name in names {
        ns.wait_message(COMPONENT, name, "Reconciled", WAITING).await;
        let edited = ns.patch(COMPONENT, name, json!({"spec": {"applicationVersion": "2"}})).await;
        assert!(!text(&condition(&wait_reconciled(&ns, &edited).await, "Reconciled")["message"]).contains(WAITING));
    }
    ordinary_lines::wait_broken(&ns, &[]).await;
}

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn another_namespaces_name_stays_where_a_release_has_ordered_it() {
    let release = Release::build(RELEASES[1]);
    let ns = Cluster::shared().await.namespace("foreign").await;
    ns.roll_out_automatically();
    let certificate =
        json!({"dnsNames": ["web.front.svc"], "issuerRef": {"kind": "ClusterIssuer", "name": "self-signed"}});
    let annotations = json!({"cert-manager.io/cluster-issuer": "self-signed"});
    let route = json!({"host": "api.back.svc", "certificateSecretRef": "public", "annotations": annotations});
    let spec = json!({"service": {"certificate": certificate}, "expose": true, "route": route});

    let old = release.start_in(&ns).await;
    ns.apply(component("app", spec.clone())).await;
    ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    wait_all_seen(&old, 1).await;
    assert!(old.terminate().await.success());

    let before = Snapshot::take(&[&ns]).await;
    let mut new = ns.operator().start().await;
    for name in ["for web.front.svc", "for api.back.svc"] {
        assert!(is_true(&ns.wait_message(COMPONENT, "app", "Warning", name).await, "Ready"));
    }
    new.assert_at_rest().await;
    before.assert_same_as(&Snapshot::take(&[&ns]).await);

    ns.apply(component("newcomer", spec)).await;
    ns.wait_message(COMPONENT, "newcomer", "Stalled", "for web.front.svc").await;
    assert!(ns.find(CERTIFICATE, "newcomer-svc-tls-cm").await.is_none());
}

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn callers_roots_and_public_roots_come_with_the_next_rollout() {
    let release = Release::build(RELEASES[1]);
    let ns = Cluster::shared().await.namespace("roots").await;
    ns.roll_out_automatically();
    let database = Identity::authority("database", pki::VALID).certificate;
    ns.apply(object(CONFIG_MAP, "database", json!({"data": {"ca.crt": database}}))).await;
    let runtimes = ["go", "java", "liberty", "node", "python"];

    let old = release.start_in(&ns).await;
    for runtime in runtimes {
        ns.apply(component(runtime, json!({"trust": {"runtime": runtime, "configMaps": [{"name": "database"}]}})))
            .await;
        ns.wait_condition(COMPONENT, runtime, "Ready", "True").await;
    }
    wait_all_seen(&old, runtimes.len()).await;
    assert!(old.terminate().await.success());
    let (before, history) = (Snapshot::take(&[&ns]).await, ns.record(DEPLOYMENT).await);

    let mut new = ns.operator().start().await;
    wait_all_seen(&new, runtimes.len()).await;
    new.assert_at_rest().await;
    before.assert_same_as(&Snapshot::take(&[&ns]).await);

    for runtime in runtimes {
        let said = ns.get(COMPONENT, runtime).await["status"]["conditions"].to_string();
        assert!(said.contains("With the next rollout, the pods get callers.crt"), "{said}");
        ns.renew(&format!("{runtime}-svc-tls-cm")).await;
        let has_callers = |it: &Value| it["spec"]["template"].to_string().contains("callers.crt");
        let deployment = ns.wait_until(DEPLOYMENT, runtime, "mount callers.crt", has_callers).await;
        let volumes = items(at(&deployment, "/spec/template/spec/volumes"));
        let secret = |name: &str| Some(text(&volumes.iter().find(|it| it["name"] == name)?["secret"]["secretName"]));
        let copy = ns.get(SECRET, secret("rco-trust").unwrap()).await;
        let has_database = [".roots-pem", ".callers-pem"].map(|key| secret_entry(&copy, key).contains(database.trim()));
        assert_eq!(has_database, [true, false], "{runtime}");
        assert_eq!(secret("rco-trust-public").is_none(), ["go", "node"].contains(&runtime), "{runtime}");
    }
    new.assert_at_rest().await;
    assert_eq!(restarts(&history.all()), runtimes.map(|name| format!("{}/{name}", ns.name)));
}
