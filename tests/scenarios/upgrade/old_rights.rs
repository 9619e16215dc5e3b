//! What a release's Role does not cover says which right it lacks, and holds nothing else up.

use super::*;

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn under_the_released_role_each_new_kind_names_the_right_that_it_lacks() {
    let release = Release::build(RELEASES[RELEASES.len() - 1]);
    let builder = Cluster::private().with(Optional::Gateway).with(Optional::ListenerSet).with(Optional::Traefik);
    let cluster = builder.start().await;
    let ns = cluster.namespace("old-role").await;
    ns.configure(json!({"trustBundleDelay": "1s"})).await;
    ns.roll_out_automatically();
    let watched = [ns.name.clone()];
    let operator = release.start_with_its_rights(&cluster, &watched, ns.operator()).await;

    let listener = json!({"parentRefs": [{"name": "edge"}], "listener": {}, "certificateSecretRef": "public"});
    let rows = [
        ("report", json!({"cronJob": {"schedule": "@daily"}}), "Reconciled", "cronjobs.batch"),
        ("listener", json!({"expose": true, "route": listener}), "Reconciled", "listenersets.gateway"),
        ("traefik", json!({"expose": true, "route": {"ingressClassName": "traefik"}}), "Warning", "serverstransports"),
    ];
    for (name, spec, type_, resource) in rows {
        ns.create(component(name, spec)).await;
        ns.wait_message(COMPONENT, name, type_, &format!("lacks the right to list and watch {resource}")).await;
    }

    ns.create(component("web", json!({"connections": {"to": [{"name": "api"}]}}))).await;
    ns.create(component("api", json!({"connections": {"from": [{"name": "web"}]}}))).await;
    let before = ns.wait_condition(COMPONENT, "web", "Ready", "True").await["status"]["certificate"]["root"].take();
    ns.delete(SECRET, "rco-ca-tls").await;
    let has_moved = |it: &Value| it["status"]["certificate"]["root"] != before && it["status"]["rotation"].is_null();
    ns.wait_until(COMPONENT, "web", "finish a change of CA", has_moved).await;
    assert_eq!(operator.health("/readyz").await.0, 200);
}
