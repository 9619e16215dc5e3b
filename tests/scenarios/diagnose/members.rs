//! Connections, roots and rotations.

use super::*;

fn calls_api() -> Value {
    json!({"connections": {"to": [{"name": "api"}]}})
}

#[tokio::test]
async fn a_connection_from_a_missing_callee_to_a_lost_one() {
    let scene = Scene::with(calls_api()).await;
    scene.ns.roll_out_automatically();
    let connection = &format!("Connection to {}/api", scene.ns.name);
    scene.is_blocked_by(connection, "AwaitingConsent", "There is no RuntimeComponent api").await;
    scene.ns.apply(component("api", json!({}))).await;
    scene.is_blocked_by(connection, "AwaitingConsent", "exists, and needs {name: app").await;

    scene.ns.apply(component("api", json!({"connections": {"from": [{"name": "app"}]}}))).await;
    scene.finds("ok", connection, "is live, at https://api.", "").await;
    scene.finds("ok", "Secret app-tls-", "is the copy that the pods mount, with 1 root to trust", "").await;
    scene.ns.delete(COMPONENT, "api").await;
    scene.finds("warning", connection, "Lost", "There is no RuntimeComponent api").await;
}

#[tokio::test]
async fn a_callee_in_a_namespace_that_is_not_watched() {
    let scene = Scene::with(json!({"connections": {"to": [{"name": "api", "namespace": "far"}]}})).await;
    scene.is_blocked_by("Connection to far/api", "Unwatched", "WATCH_NAMESPACE").await;
}

#[tokio::test]
async fn a_config_map_of_roots_that_is_missing_or_bad() {
    let scene = Scene::with(json!({"trust": {"configMaps": [{"name": "roots"}]}})).await;
    scene.ns.roll_out_automatically();
    scene.is_blocked_by("ConfigMap roots", "does not exist", "create configmap roots").await;
    let root = Identity::authority("company", pki::VALID).certificate;
    for data in [json!({"other.crt": root}), json!({"ca.crt": "not PEM"})] {
        scene.ns.apply(object(CONFIG_MAP, "roots", json!({"data": data}))).await;
        scene.is_blocked_by("ConfigMap roots", "has no key \"ca.crt\" with a PEM certificate", "as PEM").await;
    }
    scene.ns.apply(object(CONFIG_MAP, "roots", json!({"data": {"ca.crt": root}}))).await;
    scene.finds("ok", "ConfigMap roots", "holds 1 root under ca.crt, only for calling out", "").await;
    scene.finds("ok", "Secret app-tls-", "with 2 roots to trust, 1 of them for callers", "").await;
    scene.ns.apply(component("app", json!({"trust": {"configMaps": [{"name": "roots", "callers": true}]}}))).await;
    scene.finds("ok", "ConfigMap roots", "for callers too", "").await;
    scene.finds("ok", "Secret app-tls-", "2 of them for callers", "").await;
}

#[tokio::test]
async fn a_secret_of_roots_that_is_missing_or_matches_nothing() {
    let scene = Scene::with(json!({"trust": {"secrets": [{"name": "pg-ca", "key": "*.crt"}]}})).await;
    scene.ns.roll_out_automatically();
    scene.is_blocked_by("Secret pg-ca", "does not exist", "spec.trust.secrets").await;
    let [old, new] = ["old", "new"].map(|name| Identity::authority(name, pki::VALID).certificate);
    scene.ns.apply(object(SECRET, "pg-ca", json!({"stringData": {"ca.pem": old}}))).await;
    scene.is_blocked_by("Secret pg-ca", "has no key \"*.crt\"", "spec.trust.secrets").await;
    scene.ns.patch(SECRET, "pg-ca", json!({"stringData": {"ca.crt": new, "ca-old.crt": old}})).await;
    scene.finds("ok", "Secret pg-ca", "holds 2 roots under *.crt", "").await;
    scene.finds("ok", "Secret app-tls-", "with 3 roots to trust, 1 of them for callers", "").await;
}

#[tokio::test]
async fn public_roots_that_have_no_list_and_then_no_store() {
    let scene = Scene::new().await;
    scene.ns.roll_out_automatically();
    scene.ns.configure(json!({"publicRoots": "public"})).await;
    scene.operator.wait_log("the settings have changed").await;
    scene.ns.apply(component("app", json!({"trust": {"runtime": "python"}}))).await;
    scene.is_blocked_by("RuntimeComponent app", "named by the setting publicRoots, does not exist", "Create").await;
    let root = Identity::authority("public", pki::VALID).certificate;
    scene.ns.apply(object(CONFIG_MAP, "public", json!({"data": {"ca.crt": root}}))).await;
    scene.finds("ok", "Secret rco-public-", "with 1 root, for calling out", "").await;

    scene.ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    scene.operator.terminate().await;
    let secrets = scene.ns.list(SECRET).await;
    scene.ns.delete(SECRET, secrets.iter().map(name_of).find(|name| name.starts_with("rco-public-")).unwrap()).await;
    scene.is_blocked_by("Secret rco-public-", "does not exist", "The operator makes").await;
}

#[tokio::test]
async fn a_copy_that_has_gone() {
    let scene = Scene::with(json!({"trust": {}})).await;
    scene.ns.roll_out_automatically();
    scene.ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    scene.operator.terminate().await;
    scene.ns.renew(LEAF).await;
    scene.finds("ok", "Secret app-tls-", "the later one in Secret app-svc-tls-cm awaits its turn", "").await;
    let secrets = scene.ns.list(SECRET).await;
    scene.ns.delete(SECRET, secrets.iter().map(name_of).find(|name| name.starts_with("app-tls-")).unwrap()).await;
    scene.is_blocked_by("Secret app-tls-", "does not exist", "The operator makes").await;
}

#[tokio::test]
async fn a_rotation_that_a_suspended_member_of_the_same_application_holds() {
    let scene = Scene::with(json!({"trust": {}})).await;
    let ns = &scene.ns;
    ns.roll_out_automatically();
    ns.apply(component("idle", json!({"trust": {}, "applicationName": "app"}))).await;
    for name in ["app", "idle"] {
        ns.wait_condition(COMPONENT, name, "Ready", "True").await;
    }
    let old_root = ns.get(COMPONENT, "app").await["status"]["certificate"]["root"].take();
    ns.patch(COMPONENT, "idle", json!({"spec": {"suspend": true}})).await;
    ns.wait_reason(COMPONENT, "idle", "Reconciled", "Suspended").await;
    ns.create(Identity::authority("next", -HOUR..900 * DAY).secret("rco-custom-ca-tls")).await;
    scene
        .finds("warning", "Rotation Trust", &format!("{}/idle", ns.name), &format!("diagnose -n {} idle", ns.name))
        .await;

    let mut status = tokio::process::Command::new(PROGRAM);
    status.env_clear().env("KUBECONFIG", ns.cluster.plane().admin_kubeconfig()).args(["status", "-n", &ns.name]);
    let printed = String::from_utf8(status.output().await.unwrap().stdout).unwrap();
    let phrases =
        [format!("Roots that go:\n    {}", text(&old_root)), format!("waits for {}/idle (Suspended", ns.name)];
    assert!(phrases.iter().all(|phrase| printed.contains(phrase)), "{printed}");
}

#[tokio::test]
async fn a_rollout_that_is_halted() {
    let scene = Scene::new().await;
    let ns = &scene.ns;
    ns.configure(json!({"maxFailedRollouts": "1", "maxConcurrentRollouts": "1"})).await;
    let shared = |value| object(CONFIG_MAP, "shared", json!({"data": {"key": value}}));
    ns.apply(shared("good")).await;
    let spec = json!({"manageTLS": false, "envFrom": [{"configMapRef": {"name": "shared"}}], "rollout": {"onConfigChange": true}});
    for name in ["app", "first"] {
        ns.apply(component(name, spec.clone())).await;
        ns.roll_out(DEPLOYMENT, name).await;
        ns.wait_condition(COMPONENT, name, "Ready", "True").await;
    }
    // Suspended for a moment, so that the other one goes first.
    ns.patch(COMPONENT, "app", json!({"spec": {"suspend": true}})).await;
    ns.wait_reason(COMPONENT, "app", "Reconciled", "Suspended").await;
    ns.apply(shared("bad")).await;
    let rolling = |it: &Value| it["metadata"]["generation"] != it["status"]["observedGeneration"];
    let generation = ns.wait_until(DEPLOYMENT, "first", "restart", rolling).await["metadata"]["generation"].take();
    let overdue = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    ns.patch_status(
        DEPLOYMENT,
        "first",
        json!({"observedGeneration": generation, "replicas": 2, "conditions": [overdue]}),
    )
    .await;
    ns.patch(COMPONENT, "app", json!({"spec": {"suspend": null}})).await;
    scene
        .finds("warning", "RuntimeComponent app", &format!("has failed in {}/first", ns.name), "rollouts have failed")
        .await;
}
