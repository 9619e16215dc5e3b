//! New certificate content gives one rollout. Anything else that happens to a Secret gives none.

use std::time::Instant;

use super::stage::*;
use crate::support::*;

#[tokio::test]
async fn a_renewal_gives_one_rollout_and_an_event_even_while_the_operator_is_down() {
    let mut stage = Stage::new(namespace("renewal").await).await;
    stage.apply(fresh_secret("own-tls")).await;
    stage.apply(legacy_component("legacy", json!({"service": {"certificate": {}}}))).await;
    stage.apply(component("own", mounting("own-tls"))).await;
    stage.launch("app", json!({})).await;
    stage.wait_ready("own").await;
    stage.wait_condition(LEGACY_COMPONENT, "legacy", "Ready", "True").await;

    for (round, is_down) in [(1, false), (2, true)] {
        if is_down {
            stage.operator.kill();
        }
        let renewed = [
            ("app", stage.renew(APP_TLS).await),
            ("legacy", stage.renew("legacy-svc-crt").await),
            ("own", stage.apply(fresh_secret("own-tls")).await),
        ];
        if is_down {
            stage.operator.restart().await;
        }
        for (name, secret) in &renewed {
            stage.wait_serving(name, secret).await;
        }
        for (name, secret) in &renewed {
            assert_eq!(stage.rollouts(name).await, round, "{name}");
            let events = stage.event_messages(name, "reason", "CertificateRenewed").await;
            assert_eq!(events.len(), round, "{name}: {events:?}");
            assert_says(&events[0], name_of(secret));
        }
    }
    stage.assert_untroubled("app").await;
}

#[tokio::test]
async fn a_secret_that_goes_bad_is_named_and_never_rolled_onto() {
    let stage = Stage::new(without_retries(steered_namespace("bad-secret").await).await).await;
    stage.apply(fresh_secret("own-tls")).await;
    stage.launch("own", mounting("own-tls")).await;
    stage.launch("app", self_signed()).await;
    stage.stand_in().pause();

    for (name, secret) in [("app", APP_TLS), ("own", "own-tls")] {
        let good = Identity::from_secret(&stage.get(SECRET, secret).await);
        let with = |key: &str, certificate: &str| {
            Some(Identity { key: key.into(), certificate: certificate.into(), ca: String::new() })
        };
        let damage = [
            (None, "does not exist"),
            (with("", ""), "is empty"),
            (with(&pki::new_key().serialize_pem(), &good.certificate), "has a tls.key that does not match"),
            (with(&good.key, "not PEM"), "has a tls.crt that is not"),
            (Some(Identity::self_signed(&["app.example"], -pki::DAY..-pki::HOUR)), "holds a certificate that expired"),
        ];
        for (content, words) in damage {
            match content {
                Some(content) => drop(stage.apply(content.secret(secret)).await),
                None => stage.delete(SECRET, secret).await,
            }
            stage.wait_message(COMPONENT, name, "Reconciled", &format!("Secret {secret} {words}")).await;
            stage.apply(good.secret(secret)).await;
            stage.wait_ready(name).await;
        }
        assert_eq!(stage.rollouts(name).await, 0, "{name}");
    }
    let writes = stage.operator.writes_since(Mark::START);
    assert!(writes.iter().all(|write| write.resource != "secrets"), "{writes:#?}");
}

#[tokio::test]
async fn a_bad_secret_holds_only_the_pod_template() {
    let stage = Stage::new(namespace("held").await).await;
    let good = fresh_secret("own-tls");
    stage.apply(good.clone()).await;
    stage.launch("app", mounting("own-tls")).await;
    stage.delete(SECRET, "own-tls").await;
    stage.wait_condition(COMPONENT, "app", "Reconciled", "False").await;

    stage.set_spec("app", json!({"applicationImage": "registry.example/app:2", "replicas": 3, "expose": true})).await;
    stage.wait_field(DEPLOYMENT, "app", "/spec/replicas", 3).await;
    stage.wait_for(INGRESS, "app").await;
    assert_eq!(stage.rollouts("app").await, 0);

    stage.apply(good).await;
    stage.wait_image("app", "registry.example/app:2").await;
    assert_eq!(stage.rollouts("app").await, 1);
}

#[tokio::test]
async fn an_own_secret_in_an_unknown_format_is_only_a_warning() {
    let stage = Stage::new(namespace("keystore").await).await;
    let keystore = |content: &str| object(SECRET, "keystore", json!({"stringData": {"keystore.p12": content}}));
    stage.apply(keystore("first")).await;
    assert_says(message(&stage.launch("app", mounting("keystore")).await, "Warning"), "Secret keystore");
    stage.wait_serving("app", &stage.apply(keystore("second")).await).await;
    assert_eq!(stage.rollouts("app").await, 1);
}

#[tokio::test]
async fn an_issuer_that_renews_without_pause_is_rate_limited() {
    const INTERVAL: u64 = 5;
    let ns = namespace("eager").await;
    ns.configure(json!({"minRolloutInterval": format!("{INTERVAL}s")})).await;
    let stage = Stage::new(ns).await;
    stage.launch("app", self_signed()).await;

    let start = Instant::now();
    let is_limited = |state: &Value| condition(state, "Warning")["reason"] == "RolloutRateLimited";
    eventually("rollouts to be limited", || async {
        stage.renew(APP_TLS).await;
        stage.history("app").iter().any(is_limited).then_some(()).ok_or("no warning".into())
    })
    .await;
    for _ in 0..3 {
        stage.renew(APP_TLS).await;
    }
    stage.wait_serving("app", &stage.get(SECRET, APP_TLS).await).await;
    // The burst of three, and one for each interval that has begun.
    let allowed = 3 + start.elapsed().as_secs().div_ceil(INTERVAL) as usize;
    let rollouts = stage.rollouts("app").await;
    assert!(rollouts <= allowed, "{rollouts} rollouts, where {allowed} were allowed");
    assert!(!is_limited(&stage.wait_ready("app").await));
}

#[tokio::test]
async fn twenty_components_on_one_secret_all_follow_it_through_conflicts() {
    let stage = Stage::with(namespace("twenty").await, OperatorBuilder::behind_proxy).await;
    stage.apply(fresh_secret("shared-tls")).await;
    let names: Vec<_> = (0..20).map(|index| format!("app-{index}")).collect();
    futures::future::join_all(names.iter().map(|name| stage.launch(name, mounting("shared-tls")))).await;

    let conflicts =
        stage.operator.proxy().add(Rule::new(Fault::status(409)).writes().except("events").probability(0.3));
    let rotated = stage.apply(fresh_secret("shared-tls")).await;
    for name in &names {
        stage.wait_serving(name, &rotated).await;
        stage.wait_ready(name).await;
    }
    assert!(conflicts.hits() > 0);
    for rollouts in futures::future::join_all(names.iter().map(|name| stage.rollouts(name))).await {
        assert_eq!(rollouts, 1);
    }
}

#[tokio::test]
async fn a_recreated_component_waits_for_a_certificate_with_its_new_names() {
    let stage = Stage::new(steered_namespace("renamed").await).await;
    let for_host = |host: &str| merged(self_signed(), json!({"service": {"certificate": {"dnsNames": [host]}}}));
    // Nothing on the Certificate then shows that its Ready is left over.
    stage.stand_in().omit_observed_generation();
    stage.launch("app", for_host("old.example")).await;
    stage.stand_in().pause();
    let orphan = json!({"propagationPolicy": "Orphan"});
    stage.request("DELETE", &stage.path(COMPONENT, "app"), "application/json", Some(&orphan)).await.unwrap();
    stage.wait_gone(COMPONENT, "app").await;
    stage.delete(DEPLOYMENT, "app").await;

    stage.apply(component("app", for_host("new.example"))).await;
    stage.wait_message(COMPONENT, "app", "Reconciled", "does not cover new.example").await;
    assert!(is_true(&stage.get(CERTIFICATE, APP_TLS).await, "Ready"));
    stage.operator.settle().await;
    assert_eq!(stage.find(DEPLOYMENT, "app").await, None);

    stage.stand_in().resume();
    stage.wait_ready("app").await;
    let secret = stage.get(SECRET, APP_TLS).await;
    assert_eq!(Leaf::of(&secret).dns_names, ["new.example"]);
    stage.wait_serving("app", &secret).await;
}

#[tokio::test]
async fn names_follow_the_configured_cluster_domain() {
    let ns = namespace("domain").await;
    ns.configure(json!({"clusterDomain": "corp.example"})).await;
    let stage = Stage::new(ns).await;
    stage.launch("app", merged(self_signed(), json!({"service": {"bindable": true}}))).await;
    let host = format!("app.{}.svc.corp.example", stage.name);
    let names = Leaf::of(&stage.get(SECRET, APP_TLS).await).dns_names;
    assert!(names.contains(&host) && !names.concat().contains("cluster.local"), "{names:?}");
    assert_eq!(secret_entry(&stage.get(SECRET, "app-expose-binding").await, "host"), host);
}
