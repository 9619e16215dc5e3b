//! Components that Argo CD's real controller deploys, judges and prunes.

use super::{
    argo_cd_servers::{ArgoCd, NAME},
    *,
};

const CLAIM: Kind = Kind::new("v1", "PersistentVolumeClaim");

#[tokio::test]
#[ignore = "needs a network with only loopback: see `.ci/run real_tools`"]
async fn waves_wait_for_health_and_pruning_takes_only_what_left_git() {
    let cluster = Cluster::private().controllers(&["garbagecollector"]).any_issuer().start().await;
    let ns = cluster.namespace("shop").await;
    ns.configure(json!({"trustBundleDelay": "1s"})).await;
    let _operator = ns.operator().start().await;
    let argo = ArgoCd::start(&ns, json!({})).await;

    let api = in_wave("0", component("api", json!({"connections": {"from": [{"name": "web"}]}})));
    let web = in_wave("1", component("web", json!({"connections": {"to": [{"name": "api"}]}})));
    a_wave_waits_for_the_one_before(&argo, &ns, &api, &web).await;
    each_state_has_its_health(&argo, &api, &web).await;

    assert_eq!(prune_to(&argo, &[&api]).await, ["RuntimeComponent web"]);
    for kind in [COMPONENT, DEPLOYMENT, SERVICE] {
        ns.wait_gone(kind, "web").await;
        assert!(ns.get(kind, "api").await["metadata"]["deletionTimestamp"].is_null());
    }
}

/// A claim has no owner, and its label `instance` makes it look like part of an Application of the component's name.
#[tokio::test]
#[ignore = "needs a network with only loopback: see `.ci/run real_tools`"]
async fn tracking_by_label_does_not_prune_a_components_claims() {
    let cluster = Cluster::private().controllers(&["garbagecollector", "statefulset"]).any_issuer().start().await;
    let ns = cluster.namespace("claims").await;
    let _operator = ns.operator().start().await;
    let argo = ArgoCd::start(&ns, json!({"application.resourceTrackingMethod": "label"})).await;

    let storage = json!({"statefulSet": {"storage": {"size": "1Gi", "mountPath": "/data"}}});
    argo.sync(&[&component(NAME, storage)]).await;
    let claim = eventually("a claim", || async { ns.list(CLAIM).await.pop().ok_or_else(String::new) }).await;
    let rest = |round: &str| object(CONFIG_MAP, "rest", json!({"data": {"round": round}}));
    assert_eq!(prune_to(&argo, &[&rest("1")]).await, ["RuntimeComponent shop"]);
    ns.wait_gone(STATEFUL_SET, NAME).await;

    // The same claim without the operator's annotations shows that they are what saves it.
    let unmarked = json!({"metadata": {"labels": claim["metadata"]["labels"]}, "spec": claim["spec"]});
    ns.create(object(CLAIM, "unmarked", unmarked)).await;
    // No controller here would remove this finalizer.
    ns.patch(CLAIM, "unmarked", json!({"metadata": {"finalizers": null}})).await;
    // Argo CD takes the claim for the StatefulSet's child, until it sees it change after that has gone.
    eventually("Argo CD to track both claims", || async {
        ns.patch(CLAIM, name_of(&claim), json!({"metadata": {"annotations": {"touched": now().to_string()}}})).await;
        let status = argo.status().await;
        let claims = items(&status["resources"]).iter().filter(|it| it["kind"] == CLAIM.name);
        (claims.count() == 2).then_some(()).ok_or_else(|| describe(&status["resources"]))
    })
    .await;

    assert_eq!(prune_to(&argo, &[&rest("2")]).await, ["PersistentVolumeClaim unmarked"]);
    assert!(ns.get(CLAIM, name_of(&claim)).await["metadata"]["deletionTimestamp"].is_null());
}

fn in_wave(wave: &str, component: Value) -> Value {
    merged(component, json!({"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": wave}}}))
}

/// Waits until Argo CD gives a component this health, and the Application with it.
async fn wait_health(argo: &ArgoCd, name: &str, health: &str, words: &str) -> Value {
    argo.wait(&format!("call {name} {health}, with {words:?}"), |status| {
        let is_it = |it: &&Value| it["kind"] == COMPONENT.name && it["name"] == name;
        let found = items(&status["resources"]).iter().find(is_it).map(|it| &it["health"]);
        status["health"]["status"] == health
            && found.is_some_and(|it| it["status"] == health && text(&it["message"]).contains(words))
    })
    .await
}

/// The operator's children and its status must not count as a difference from git.
async fn wait_synced_and_healthy(argo: &ArgoCd) {
    argo.wait("be synced and healthy", |status| {
        status["operationState"]["phase"] == "Succeeded"
            && status["sync"]["revision"] == status["operationState"]["syncResult"]["revision"]
            && status["sync"]["status"] == "Synced"
            && status["health"]["status"] == "Healthy"
    })
    .await;
}

async fn a_wave_waits_for_the_one_before(argo: &ArgoCd, ns: &Namespace, api: &Value, web: &Value) {
    argo.sync(&[api, web]).await;
    let status = wait_health(argo, "api", "Progressing", "0/1").await;
    assert_eq!(status["operationState"]["phase"], "Running");
    // Longer than Argo CD's pause of two seconds between waves.
    ns.stays_absent(COMPONENT, "web", secs(5)).await;

    ns.roll_out_automatically();
    wait_synced_and_healthy(argo).await;
    assert!(ns.find(DEPLOYMENT, "web").await.is_some());
}

async fn each_state_has_its_health(argo: &ArgoCd, api: &Value, web: &Value) {
    for (spec, health, words) in [
        (too_short_a_duration(), "Degraded", "spec.service.certificate.duration"),
        (json!({"suspend": true}), "Suspended", "spec.suspend"),
        (missing_issuer(), "Progressing", "Issuer absent does not exist"),
        (json!({}), "Healthy", "rolled out"),
    ] {
        argo.sync(&[api, &merged(web.clone(), json!({"spec": spec}))]).await;
        wait_health(argo, "web", health, words).await;
    }
    wait_synced_and_healthy(argo).await;
}

/// Syncs to these objects, and returns the kind and name of each that was pruned.
async fn prune_to(argo: &ArgoCd, objects: &[&Value]) -> Vec<String> {
    argo.sync(objects).await;
    let status = argo.wait("end the sync", |status| status["operationState"]["phase"] == "Succeeded").await;
    let results = items(&status["operationState"]["syncResult"]["resources"]);
    let pruned = results.iter().filter(|it| it["status"] == "Pruned");
    let mut names: Vec<_> = pruned.map(|it| format!("{} {}", text(&it["kind"]), text(&it["name"]))).collect();
    names.sort();
    names
}
