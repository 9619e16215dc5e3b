//! Changes of the CA above a component's certificate.

use super::stage::*;
use crate::support::*;

async fn wait_signed_by(stage: &Stage, ca: &Identity) -> Value {
    stage.wait_until(SECRET, APP_TLS, "be signed by the new CA", |it| Leaf::of(it).is_signed_by(&ca.certificate)).await
}

#[tokio::test]
async fn leaves_from_before_and_after_a_renewal_of_the_namespace_ca_trust_each_other() {
    let stage = Stage::new(namespace("ca-renewal").await).await;
    stage.launch("app", json!({})).await;
    let old = stage.get(SECRET, APP_TLS).await;
    let ca = stage.renew("rco-ca-cert").await;
    stage.launch("later", json!({})).await;
    let new = stage.get(SECRET, "later-svc-tls-cm").await;

    assert_eq!(secret_entry(&new, "ca.crt"), secret_entry(&ca, "tls.crt"));
    assert_ne!(secret_entry(&new, "ca.crt"), secret_entry(&old, "ca.crt"));
    for (leaf, trusted) in [(&old, &old), (&old, &new), (&new, &old), (&new, &new)] {
        assert!(Leaf::of(leaf).is_signed_by(&secret_entry(trusted, "ca.crt")));
    }
    assert_eq!(stage.rollouts("app").await, 0);
    assert_eq!(stage.requests(APP_TLS), 1);
}

#[tokio::test]
async fn a_new_ca_behind_an_issuer_gives_one_reissue_and_the_secret_is_never_deleted() {
    let stage = Stage::new(without_retries(namespace("ca-swap").await).await).await;
    stage.apply(Identity::authority("first", pki::VALID).secret("corporate")).await;
    stage.apply(ca_issuer("corporate")).await;
    let month = json!({"service": {"certificate": {"duration": "720h"}}});
    stage.launch("app", merged(issued_by(json!({"name": "corporate"})), month)).await;
    let before = stage.get(SECRET, APP_TLS).await;

    let second = Identity::authority("second", pki::VALID);
    stage.apply(second.secret("corporate")).await;
    let after = wait_signed_by(&stage, &second).await;
    stage.wait_serving("app", &after).await;
    stage.wait_ready("app").await;
    assert_eq!(uid(&after), uid(&before));
    assert_eq!(stage.rollouts("app").await, 1);
    assert_eq!(stage.requests(APP_TLS), 2);
}

#[tokio::test]
async fn a_custom_ca_is_done_only_when_it_has_really_signed() {
    let ns = steered_namespace("custom-ca").await;
    ns.configure(json!({"trustBundleDelay": "0s"})).await;
    let stage = Stage::new(ns).await;
    stage.launch("app", json!({})).await;
    let generated = Identity::from_secret(&stage.get(SECRET, "rco-ca-tls").await);

    stage.stand_in().leave_unapproved();
    let custom = Identity::authority("custom", -pki::HOUR..365 * pki::DAY);
    stage.apply(custom.secret("rco-custom-ca-tls")).await;
    let certificate = stage.wait_condition(CERTIFICATE, APP_TLS, "Issuing", "True").await;
    stage.wait_message(COMPONENT, "app", "Reconciled", "has changed").await;

    // A cert-manager that lags behind the Issuer finishes the issuance, but with the former CA.
    stage.stand_in().pause();
    let names: Vec<_> = items(&certificate["spec"]["dnsNames"]).iter().map(text).collect();
    stage.apply(generated.issue(&names, pki::VALID).secret(APP_TLS)).await;
    let finished = json!({"revision": 2, "conditions": [condition(&certificate, "Ready")]});
    stage.patch_status(CERTIFICATE, APP_TLS, finished).await;
    stage.wait_condition(CERTIFICATE, APP_TLS, "Issuing", "True").await;
    assert_eq!(stage.rollouts("app").await, 0);
    assert!(!is_true(&stage.get(COMPONENT, "app").await, "Ready"));

    stage.stand_in().reset();
    stage.wait_serving("app", &wait_signed_by(&stage, &custom).await).await;
    stage.wait_ready("app").await;
    assert_eq!(stage.rollouts("app").await, 1);
}

#[tokio::test]
async fn a_ca_that_expires_before_its_leaf_sets_the_expiry_and_a_warning() {
    let stage = Stage::new(namespace("short-ca").await).await;
    let ca = stage.apply(Identity::authority("brief", -pki::HOUR..pki::HOUR).secret("brief")).await;
    stage.apply(ca_issuer("brief")).await;
    let app = stage.launch("app", issued_by(json!({"name": "brief"}))).await;

    let expiry = Leaf::of(&ca).not_after;
    assert!(Leaf::of(&stage.get(SECRET, APP_TLS).await).not_after > expiry + 80 * pki::DAY);
    assert_eq!(app["status"]["certificate"]["notAfter"], rfc3339(expiry));
    assert_says(message(&app, "Warning"), &rfc3339(expiry));
}

#[tokio::test]
async fn an_issuer_that_stops_giving_a_ca_is_asked_again_only_once() {
    let stage = Stage::new(steered_namespace("no-ca").await).await;
    stage.launch("app", self_signed()).await;
    stage.stand_in().omit_ca();
    stage.patch(SECRET, APP_TLS, json!({"data": {"ca.crt": null}})).await;
    stage.wait_field(CERTIFICATE, APP_TLS, "/status/revision", 2).await;
    stage.wait_serving("app", &stage.get(SECRET, APP_TLS).await).await;
    stage.wait_ready("app").await;
    assert_eq!(stage.rollouts("app").await, 1);
    assert_eq!(stage.requests(APP_TLS), 2);
}
