//! The ServersTransport, the ListenerSet and the further Routes, against their CRDs.

use super::*;

fn accepted() -> Value {
    json!([{"type": "Accepted", "status": "True", "reason": "Accepted", "message": "", "lastTransitionTime": rfc3339(now())}])
}

async fn wait_for_count(ns: &Namespace, kind: Kind, count: usize) -> Vec<Value> {
    eventually(&format!("{count} of the kind {}", kind.name), || async {
        let all = ns.list(kind).await;
        if all.len() == count { Ok(all) } else { Err(format!("{all:?}")) }
    })
    .await
}

#[tokio::test]
async fn one_way_in_follows_another_and_leaves_nothing_behind() {
    let ns = extended_cluster().await.namespace("ways-in").await;
    let mut operator = ns.operator().start().await;
    ns.roll_out_automatically();
    let exposed = |route: Value| {
        let route = merged(json!({"host": "shop.example", "paths": [{"path": "/a"}, {"path": "/b"}]}), route);
        let trust = json!({"runtime": "spring-boot", "mutual": true});
        component("app", json!({"expose": true, "route": route, "trust": trust, "monitoring": {}}))
    };

    deploy(&ns, exposed(json!({}))).await;
    let routes = wait_for_count(&ns, ROUTE, 2).await;
    assert_eq!([&routes[0]["spec"]["path"], &routes[1]["spec"]["path"]], ["/a", "/b"]);
    assert_eq!(merged(routes[1]["spec"].clone(), json!({"path": "/a"})), routes[0]["spec"]);
    let monitor = ns.get(SERVICE_MONITOR, "app").await;
    let client = text(at(&monitor, "/spec/endpoints/0/tlsConfig/keySecret/name"));
    let copy = ns.get(SECRET, client).await;
    assert!(Leaf::of(&copy).is_signed_by(&secret_entry(&copy, ".callers-pem")));
    operator.assert_at_rest().await;

    deploy(&ns, exposed(json!({"ingressClassName": "traefik"}))).await;
    let transport = wait_for_count(&ns, SERVERS_TRANSPORT, 1).await.remove(0);
    assert_eq!(transport["spec"]["certificatesSecrets"], json!([client]));
    wait_for_count(&ns, ROUTE, 0).await;
    operator.assert_at_rest().await;

    let certificate = json!({"issuerRef": {"kind": "Issuer", "name": "rco-ca-issuer"}});
    ns.apply(exposed(json!({"parentRefs": [{"name": "edge"}], "listener": {}, "certificate": certificate}))).await;
    ns.wait_message(COMPONENT, "app", "Reconciled", "to accept ListenerSet app").await;
    let listener = ns.get(LISTENER_SET, "app").await["spec"]["listeners"][0].take();
    let public = ns.wait_for(SECRET, text(at(&listener, "/tls/certificateRefs/0/name"))).await;
    assert_eq!(Leaf::of(&public).dns_names, [text(&listener["hostname"])]);
    ns.patch_status(LISTENER_SET, "app", json!({"conditions": accepted()})).await;
    let parent = ns.get(HTTP_ROUTE, "app").await["spec"]["parentRefs"][0].take();
    let answer = json!({"parentRef": parent, "controllerName": "example.com/gateway", "conditions": accepted()});
    ns.patch_status(HTTP_ROUTE, "app", json!({"parents": [answer]})).await;
    let app = ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    assert_eq!(app["status"]["endpoints"][0]["uri"], "https://shop.example/a");
    ns.wait_gone(INGRESS, "app").await;
    wait_for_count(&ns, SERVERS_TRANSPORT, 0).await;
    operator.assert_at_rest().await;

    deploy(&ns, component("app", json!({}))).await;
    ns.wait_gone(LISTENER_SET, "app").await;
}
