//! The ConfigMap that carries a namespace's clients through a change of CA.

use super::*;
use crate::support::pki::{DAY, HOUR};

const BUNDLE: &str = "rco-trust-bundle";

fn pem(bundle: &Value) -> &str {
    text(&bundle["data"]["ca.crt"])
}

/// Waits until the bundle holds so many CAs.
async fn wait_size(ns: &Namespace, size: usize) -> Value {
    let has_size = |bundle: &Value| pem(bundle).matches("BEGIN CERTIFICATE").count() == size;
    ns.wait_until(CONFIG_MAP, BUNDLE, &format!("hold {size} CAs"), has_size).await
}

async fn leaf(ns: &Namespace, component: &str) -> Leaf {
    Leaf::of(&ns.get(SECRET, &certificate_of(component)).await)
}

#[tokio::test]
async fn a_new_ca_enters_before_its_first_leaf_and_the_old_leaves_after_its_last_pod() {
    let ns = Cluster::shared().await.namespace("bundle").await;
    let settings = json!({"trustBundleDelay": "1h", "maxConcurrentRollouts": "1"});
    ns.configure(settings).await;
    let mut operator = ns.operator().start().await;
    // The first CA is nobody's change, so it is not waited for.
    let apps = [launch(&ns, "a", json!({})).await, launch(&ns, "b", json!({})).await];
    let old_leaf = leaf(&ns, "a").await;
    assert!(old_leaf.is_signed_by(pem(&wait_size(&ns, 1).await)));

    let requests = ns.record(CERTIFICATE_REQUEST).await;
    let earlier = requests.all().len();
    let new_ca = Identity::authority("new", -HOUR..365 * DAY);
    ns.apply(new_ca.secret("rco-custom-ca-tls")).await;
    let both = wait_size(&ns, 2).await;
    assert!(pem(&both).contains(new_ca.certificate.trim()));
    ns.wait_reason(COMPONENT, "a", "Warning", "CaChanging").await;
    operator.restart().await;
    assert_no_restart(&ns, &operator, &[&apps[0], &apps[1]]).await;

    // The end of the wait is on the ConfigMap, where it can be brought forward.
    let trusted_from = rfc3339(now() + 2);
    let sooner = json!({"metadata": {"annotations": {"rc.app.stacks/trusted-from": trusted_from}}});
    ns.patch(CONFIG_MAP, BUNDLE, sooner).await;
    let first = eventually("one of the two to restart", || async {
        for (index, app) in apps.iter().enumerate() {
            if template(&ns.get(DEPLOYMENT, name_of(app)).await) != template(app) {
                return Ok(index);
            }
        }
        Err("neither has".to_owned())
    })
    .await;
    let (first, second) = (&apps[first], &apps[1 - first]);
    let asked = requests.all().split_off(earlier);
    assert!(!asked.is_empty());
    for request in asked {
        assert!(text(&request["metadata"]["creationTimestamp"]) >= trusted_from.as_str());
    }

    ns.configure(json!({"trustBundleDelay": "0s", "maxConcurrentRollouts": "1"})).await;
    finish(&ns, name_of(first)).await;
    let rolling = wait_restart(&ns, second, "the new CA").await;
    let one_old_pod = json!({
        "observedGeneration": rolling["metadata"]["generation"],
        "replicas": 2, "updatedReplicas": 1, "readyReplicas": 2, "availableReplicas": 2,
    });
    ns.patch_status(DEPLOYMENT, name_of(second), one_old_pod).await;
    operator.settle().await;
    operator.restart().await;
    operator.settle().await;
    assert!(old_leaf.is_signed_by(pem(&ns.get(CONFIG_MAP, BUNDLE).await)));

    finish(&ns, name_of(second)).await;
    let bundle = wait_size(&ns, 1).await;
    assert!(!old_leaf.is_signed_by(pem(&bundle)));
    for name in ["a", "b"] {
        assert!(leaf(&ns, name).await.is_signed_by(pem(&bundle)));
    }
    operator.settle().await;
    operator.stays_silent(secs(1)).await;
}

#[tokio::test]
async fn a_regenerated_ca_takes_over_and_a_deleted_bundle_comes_back_whole() {
    let ns = Cluster::shared().await.namespace("bundle-lost").await;
    ns.configure(json!({"trustBundleDelay": "1s"})).await;
    let operator = ns.operator().start().await;
    let app = launch(&ns, "app", json!({})).await;
    let (original, old_leaf) = (wait_size(&ns, 1).await, leaf(&ns, "app").await);

    ns.delete(CONFIG_MAP, BUNDLE).await;
    assert_eq!(pem(&wait_size(&ns, 1).await), pem(&original));
    assert_no_restart(&ns, &operator, &[&app]).await;

    ns.delete(SECRET, "rco-ca-tls").await;
    wait_restart(&ns, &app, "the new CA").await;
    let (both, new_leaf) = (wait_size(&ns, 2).await, leaf(&ns, "app").await);
    assert!(old_leaf.is_signed_by(pem(&both)) && new_leaf.is_signed_by(pem(&both)));
    finish(&ns, "app").await;
    let bundle = wait_size(&ns, 1).await;
    assert!(new_leaf.is_signed_by(pem(&bundle)) && !old_leaf.is_signed_by(pem(&bundle)));
}

#[tokio::test]
async fn only_the_namespace_chain_has_a_bundle_and_another_owners_is_left_alone() {
    let ns = Cluster::shared().await.namespace("bundle-taken").await;
    let operator = ns.operator().start().await;
    let issuer = json!({"name": "self-signed", "kind": "ClusterIssuer"});
    let spec = json!({"service": {"certificate": {"issuerRef": issuer}}});
    launch(&ns, "own-issuer", spec).await;
    assert_eq!(ns.find(CONFIG_MAP, BUNDLE).await, None);

    let theirs = object(CONFIG_MAP, BUNDLE, json!({"data": {"ca.crt": "theirs"}}));
    let theirs = ns.create(theirs).await;
    launch(&ns, "chained", json!({})).await;
    ns.wait_reason(COMPONENT, "chained", "Warning", "NameTaken").await;
    operator.settle().await;
    assert_eq!(ns.get(CONFIG_MAP, BUNDLE).await, theirs);
}
