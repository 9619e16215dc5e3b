//! What holds for every kind of child alike.

use super::*;

const ALWAYS: [(Kind, &str); 4] =
    [(SERVICE_ACCOUNT, "app"), (SERVICE, "app"), (DEPLOYMENT, "app"), (CERTIFICATE, "app-svc-tls-cm")];
const OPTIONAL: [(Kind, &str); 12] = [
    (NETWORK_POLICY, "app"),
    (AUTOSCALER, "app"),
    (DISRUPTION_BUDGET, "app"),
    (ROUTE, "app"),
    (SERVICE_MONITOR, "app"),
    (SECRET, "app-expose-binding"),
    (STATEFUL_SET, "set"),
    (SERVICE, "set-headless"),
    (INGRESS, "set"),
    (CERTIFICATE, "set-route-crt"),
    (SERVICE_ACCOUNT, "set"),
    (KNATIVE_SERVICE, "serverless"),
];

async fn deploy_every_kind(ns: &Namespace) {
    let app = json!({
        "expose": true,
        "autoscaling": {"maxReplicas": 2},
        "disruptionBudget": {"maxUnavailable": 1},
        "monitoring": {},
        "service": {"bindable": true},
    });
    let route = json!({"host": "shop.example", "ingressClassName": "nginx", "certificate": {}});
    let set = json!({"statefulSet": {"storage": {"size": "1Gi"}}, "expose": true, "route": route});
    deploy(ns, component("app", app)).await;
    deploy(ns, plain("set", set)).await;
    deploy(ns, component("serverless", json!({"createKnativeService": true}))).await;
}

#[tokio::test]
async fn a_child_that_is_deleted_or_stripped_of_its_labels_comes_back() {
    let ns = extended_cluster().await.namespace("repair").await;
    // No retry comes within the test, so each repair is the work of a watch.
    ns.configure(json!({"reconcileIntervalMinimum": "200"})).await;
    let mut operator = ns.operator().start().await;
    deploy_every_kind(&ns).await;
    operator.assert_at_rest().await;

    for (kind, name) in ALWAYS.into_iter().chain(OPTIONAL) {
        let labels = ns.get(kind, name).await["metadata"]["labels"].take();
        ns.patch(kind, name, json!({"metadata": {"labels": null}})).await;
        ns.wait_field(kind, name, "/metadata/labels", labels.clone()).await;
        ns.delete(kind, name).await;
        ns.wait_field(kind, name, "/metadata/labels", labels).await;
    }
    for name in ["app", "set", "serverless"] {
        ns.wait_condition(COMPONENT, name, "Reconciled", "True").await;
    }
}

#[tokio::test]
async fn what_was_turned_off_while_the_operator_was_down_goes_at_its_start() {
    let ns = extended_cluster().await.namespace("down").await;
    let mut operator = ns.operator().start().await;
    ns.roll_out_automatically();
    deploy_every_kind(&ns).await;
    operator.kill();

    ns.create(object(SERVICE_ACCOUNT, "custom", json!({}))).await;
    ns.apply(component("app", json!({"networkPolicy": {"disable": true}}))).await;
    ns.apply(plain("set", json!({"serviceAccountName": "custom"}))).await;
    ns.apply(plain("serverless", json!({}))).await;
    operator.restart().await;
    for (kind, name) in OPTIONAL {
        ns.wait_gone(kind, name).await;
    }
    for (kind, name) in ALWAYS {
        assert!(ns.find(kind, name).await.is_some(), "{kind:?}");
    }
}

#[tokio::test]
async fn an_object_that_only_shares_the_name_is_neither_pruned_nor_overwritten() {
    let ns = extended_cluster().await.namespace("foreign").await;
    let _operator = ns.operator().start().await;
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "other"});
    let theirs = [
        (AUTOSCALER, "app", json!({"spec": {"maxReplicas": 5, "scaleTargetRef": target}})),
        (ROUTE, "app", json!({"spec": {"to": {"kind": "Service", "name": "other"}}})),
        (SERVICE_MONITOR, "app", json!({"spec": {"selector": {}, "endpoints": []}})),
        (SERVICE, "app-headless", json!({"spec": {"clusterIP": "None"}})),
        (SECRET, "app-expose-binding", json!({"stringData": {"uri": "theirs"}})),
    ];
    let mut created = Vec::new();
    for (kind, name, fields) in theirs {
        created.push((kind, ns.create(object(kind, name, fields)).await));
    }

    deploy(&ns, plain("app", json!({}))).await;
    let wanting = json!({
        "autoscaling": {"maxReplicas": 2},
        "expose": true,
        "monitoring": {},
        "statefulSet": {},
        "service": {"bindable": true},
    });
    ns.apply(plain("app", wanting)).await;
    for (kind, theirs) in &created {
        let words = format!("{} {} already exists", kind.name, name_of(theirs));
        ns.wait_message(COMPONENT, "app", "Reconciled", &words).await;
    }
    deploy(&ns, plain("app", json!({}))).await;
    ns.wait_gone(STATEFUL_SET, "app").await;
    for (kind, theirs) in &created {
        assert_eq!(&ns.get(*kind, name_of(theirs)).await, theirs);
    }
}
