//! The store with the public roots, which nothing owns.

use super::*;

async fn stores(ns: &Namespace) -> Vec<String> {
    let secrets = ns.list(SECRET).await;
    secrets.iter().map(name_of).filter(|name| name.starts_with("rco-public-")).map(str::to_owned).collect()
}

fn store_named_by(deployment: &Value) -> &str {
    let volumes = items(&deployment["spec"]["template"]["spec"]["volumes"]);
    volumes.iter().find(|it| it["name"] == "rco-trust-public").map_or("", |it| text(&it["secret"]["secretName"]))
}

#[tokio::test]
async fn a_store_is_shared_comes_back_if_it_is_lost_and_goes_with_its_last_member() {
    let Estate { front: ns, mut operator, .. } = Estate::open(json!({})).await;
    ns.roll_out_automatically();
    for name in ["one", "two"] {
        ns.apply(component(name, json!({"trust": {"runtime": "python"}}))).await;
        ns.wait_condition(COMPONENT, name, "Ready", "True").await;
    }
    let deployment = ns.get(DEPLOYMENT, "two").await;
    let store = store_named_by(&deployment);
    assert_eq!(stores(&ns).await, [store]);
    let roots = secret_entry(&ns.get(SECRET, store).await, "ca.crt");
    assert!(roots.contains(&super::roots(&copy_of(&ns, "two").await)) && roots.matches("BEGIN").count() > 100);
    operator.assert_at_rest().await;

    ns.delete(COMPONENT, "one").await;
    ns.delete(SECRET, store).await;
    assert_eq!(secret_entry(&ns.wait_for(SECRET, store).await, "ca.crt"), roots);
    assert_eq!(ns.get(DEPLOYMENT, "two").await["spec"], deployment["spec"]);

    operator.kill();
    ns.delete(COMPONENT, "two").await;
    operator.restart().await;
    ns.wait_gone(SECRET, store).await;
}

#[tokio::test]
async fn a_new_list_waits_for_a_rollout_and_the_old_store_then_goes() {
    let Estate { front: ns, own, mut operator, .. } = Estate::open(json!({})).await;
    ns.roll_out_automatically();
    ns.apply(component("app", json!({"trust": {"runtime": "python"}}))).await;
    ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    let before = ns.get(DEPLOYMENT, "app").await;

    let root = new_ca("public").certificate;
    own.apply(object(CONFIG_MAP, "public", json!({"data": {"ca.crt": root}}))).await;
    own.patch(CONFIG_MAP, "runtime-component-operator", json!({"data": {"publicRoots": "public"}})).await;
    operator.wait_log("the settings have changed").await;
    operator.assert_at_rest().await;
    assert_eq!(ns.get(DEPLOYMENT, "app").await["spec"], before["spec"]);

    ns.renew("app-svc-tls-cm").await;
    let has_other_store = |it: &Value| store_named_by(it) != store_named_by(&before);
    let after = ns.wait_until(DEPLOYMENT, "app", "name another store", has_other_store).await;
    let roots = secret_entry(&ns.get(SECRET, store_named_by(&after)).await, "ca.crt");
    assert!(roots.contains(root.trim()) && roots.matches("BEGIN").count() == 2, "{roots}");

    // The copy for a rollback keeps it until the rollout after that.
    ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    ns.renew("app-svc-tls-cm").await;
    ns.wait_gone(SECRET, store_named_by(&before)).await;
    assert_eq!(stores(&ns).await, [store_named_by(&after)]);
}
