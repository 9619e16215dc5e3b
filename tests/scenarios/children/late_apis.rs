//! Optional APIs that arrive, and leave, while the operator runs.

use super::*;

async fn wait_not_served(ns: &Namespace, name: &str, group: &str) {
    let says_so = |app: &Value| {
        let reconciled = condition(app, "Reconciled");
        reconciled["reason"] == "ApiNotServed" && text(&reconciled["message"]).contains(group)
    };
    ns.wait_until(COMPONENT, name, &format!("miss {group}"), says_so).await;
}

#[tokio::test]
async fn each_is_named_while_missing_and_followed_once_served() {
    let cluster = Cluster::private().without_cert_manager().start().await;
    let ns = cluster.namespace("late").await;
    // No retry comes within the test, so only discovery can bring progress.
    ns.configure(json!({"reconcileIntervalMinimum": "200"})).await;
    let mut operator = ns.operator().start().await;
    deploy(&ns, plain("serverless", json!({}))).await;
    deploy(&ns, plain("exposed", json!({"expose": true}))).await;
    deploy(&ns, plain("streamed", json!({"applicationImage": "shop"}))).await;
    ns.apply(plain("serverless", json!({"createKnativeService": true}))).await;
    ns.apply(plain("monitored", json!({"monitoring": {}}))).await;
    ns.apply(component("secure", json!({}))).await;

    wait_not_served(&ns, "monitored", "ServiceMonitor (monitoring.coreos.com/v1)").await;
    ns.wait_for(DEPLOYMENT, "monitored").await;
    cluster.install_crds(Optional::ServiceMonitor.crds()).await;
    ns.wait_condition(COMPONENT, "monitored", "Reconciled", "True").await;
    ns.delete(SERVICE_MONITOR, "monitored").await;
    ns.wait_for(SERVICE_MONITOR, "monitored").await;

    wait_not_served(&ns, "serverless", "Knative Service (serving.knative.dev/v1)").await;
    for kind in [DEPLOYMENT, SERVICE, NETWORK_POLICY] {
        assert!(ns.find(kind, "serverless").await.is_some(), "{kind:?}");
    }
    cluster.install_crds(Optional::Knative.crds()).await;
    ns.wait_for(KNATIVE_SERVICE, "serverless").await;
    ns.wait_gone(DEPLOYMENT, "serverless").await;

    ns.wait_reason(COMPONENT, "secure", "Reconciled", "CertManagerUnavailable").await;
    ns.wait_for(INGRESS, "exposed").await;
    cluster.install_crds(Optional::Route.crds()).await;
    ns.wait_for(ROUTE, "exposed").await;
    ns.wait_gone(INGRESS, "exposed").await;
    the_service_ca_stands_in_for_cert_manager(&ns, &mut operator).await;

    cluster.install_crds(vec![crds::schemaless(IMAGE_STREAM)]).await;
    ns.create(object(IMAGE_STREAM, "shop", json!({"spec": {}}))).await;
    let tags = json!([{"tag": "latest", "items": [{"dockerImageReference": IMAGE}]}]);
    ns.patch_status(IMAGE_STREAM, "shop", json!({"tags": tags})).await;
    ns.wait_field(DEPLOYMENT, "streamed", &format!("{CONTAINER}/image"), IMAGE).await;

    cluster.remove_crds(Optional::ServiceMonitor.crds()).await;
    wait_not_served(&ns, "monitored", "ServiceMonitor").await;
    deploy(&ns, plain("monitored", json!({}))).await;
}

async fn the_service_ca_stands_in_for_cert_manager(ns: &Namespace, operator: &mut Operator) {
    const REQUEST: &str = "/metadata/annotations/service.beta.openshift.io~1serving-cert-secret-name";
    const SECRET_NAME: &str = "secure-svc-tls-ocp";
    ns.wait_field(SERVICE, "secure", REQUEST, SECRET_NAME).await;
    assert_eq!(ns.find(DEPLOYMENT, "secure").await, None);
    let issued = || Identity::self_signed(&["secure"], pki::VALID).secret(SECRET_NAME);
    ns.apply(issued()).await;
    let mounted = "/spec/template/spec/volumes/0/secret/secretName";
    let first = ns.wait_field(DEPLOYMENT, "secure", mounted, SECRET_NAME).await;
    ns.apply(issued()).await;
    let has_rolled = |it: &Value| it["spec"]["template"] != first["spec"]["template"];
    ns.wait_until(DEPLOYMENT, "secure", "roll", has_rolled).await;
    operator.assert_at_rest().await;

    deploy(ns, plain("secure", json!({}))).await;
    ns.wait_field(SERVICE, "secure", REQUEST, Value::Null).await;
}
