//! By the audit log, the operator does no more than a change calls for.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{stage::*, webhook::Webhook};
use crate::support::*;

#[tokio::test]
async fn at_rest_there_are_only_watches_and_the_lease_and_a_restart_writes_nothing() {
    // Watches end and resume several times within the period of silence.
    let set_up = |operator: OperatorBuilder| operator.arg("--enable-leader-election").arg("--watch-timeout=2s");
    let mut stage = Stage::with(namespace("rest").await, set_up).await;
    stage.apply(fresh_secret("own-tls")).await;
    let specs = [
        ("plain", plaintext()),
        ("own", mounting("own-tls")),
        (
            "exposed",
            json!({"expose": true, "service": {"bindable": true, "type": "NodePort"}, "disruptionBudget": {"minAvailable": "50%"}}),
        ),
        ("stateful", json!({"statefulSet": {"storage": {"size": "1024Mi", "mountPath": "/data"}}})),
        // The server rewrites these quantities, and fills in the probe.
        (
            "scaled",
            json!({"autoscaling": {"maxReplicas": 3}, "resources": {"limits": {"cpu": "0.5", "memory": "1024Mi"}}, "probes": {"liveness": {"httpGet": {"port": 9443}}}}),
        ),
    ];
    stage.apply(legacy_component("legacy", json!({"service": {"certificate": {}}}))).await;
    stage.apply(component("invalid", json!({"service": {"certificate": {"duration": "90d"}}}))).await;
    futures::future::join_all(specs.iter().map(|(name, spec)| stage.launch(name, spec.clone()))).await;
    stage.wait_condition(LEGACY_COMPONENT, "legacy", "Ready", "True").await;
    stage.operator.settle().await;

    let rest = Mark::now();
    stage.operator.stays_silent(secs(5)).await;
    let upkeep = stage.operator.requests_since(rest);
    assert!(upkeep.iter().any(|it| it.verb == "watch"), "{upkeep:#?}");
    stage.get(LEASE, "c407d44e.rc.app.stacks").await;

    stage.operator.terminate().await;
    stage.operator.restart().await;
    eventually("the new process to have seen every component", || async {
        let ready = stage.operator.metric("rco_components", &[r#"state="ready""#]).await;
        (ready == Some(specs.len() as f64 + 1.0)).then_some(()).ok_or(format!("{ready:?}"))
    })
    .await;
    stage.operator.settle().await;
    let writes = stage.operator.writes_since(rest);
    assert!(writes.is_empty(), "{writes:#?}");
}

#[tokio::test]
async fn pods_are_replaced_only_for_a_cause_that_an_event_names() {
    let stage = Stage::new(namespace("causes").await).await;
    let settings = |mode: &str| object(CONFIG_MAP, "settings", json!({"data": {"mode": mode}}));
    stage.apply(settings("first")).await;
    let tracking = json!({"envFrom": [{"configMapRef": {"name": "settings"}}], "rollout": {"onConfigChange": true}});
    stage.launch("app", merged(self_signed(), tracking)).await;
    stage.operator.settle().await;

    let start = Mark::now();
    for (kind, name) in [(SECRET, APP_TLS), (SERVICE_ACCOUNT, "app"), (CONFIG_MAP, "settings")] {
        stage.patch(kind, name, json!({"metadata": {"annotations": {"backup": "done"}}})).await;
    }
    assert_eq!(stage.rollouts("app").await, 0);
    let writes = stage.operator.writes_since(start);
    assert!(writes.is_empty(), "{writes:#?}");

    stage.apply(settings("second")).await;
    stage.wait_event("app", "ConfigChanged").await;
    stage.set_spec("app", json!({"applicationImage": "registry.example/app:2"})).await;
    stage.wait_event("app", "SpecChanged").await;
    assert_eq!(stage.rollouts("app").await, 2);

    let start = Mark::now();
    stage.set_spec("app", json!({"deployment": {"annotations": {"owner": "blue"}}})).await;
    stage.wait_field(DEPLOYMENT, "app", "/metadata/annotations/owner", "blue").await;
    stage.operator.settle().await;
    let writes = stage.operator.writes_since(start);
    let is_expected = |write: &Request| ["deployments", "runtimecomponents", "events"].contains(&&*write.resource);
    assert!(writes.iter().all(is_expected), "{writes:#?}");
}

#[tokio::test]
async fn an_error_whose_text_differs_each_time_still_backs_off() {
    static REFUSALS: AtomicUsize = AtomicUsize::new(0);
    let ns = namespace("varying").await;
    ns.configure(json!({"reconcileIntervalFailureMaximum": "2"})).await;
    let stage = Stage::with(ns, |operator| operator.env("RUST_LOG", "debug")).await;
    let mut webhook = Webhook::register(&stage, DEPLOYMENT).await;
    webhook.serve(|_| Err(format!("refused, ticket {}", REFUSALS.fetch_add(1, Ordering::SeqCst)))).await;
    stage.apply(component("app", plaintext())).await;
    stage.wait_message(COMPONENT, "app", "Reconciled", "refused, ticket").await;
    // By now the events of the other children have had their passes.
    stage.operator.settle().await;

    let (before, start) = (REFUSALS.load(Ordering::SeqCst), std::time::Instant::now());
    eventually("three more attempts", || async {
        let attempts = REFUSALS.load(Ordering::SeqCst) - before;
        (attempts >= 3).then_some(()).ok_or(attempts.to_string())
    })
    .await;
    assert!(start.elapsed() > secs(3), "three attempts within {:?}", start.elapsed());
    let log = stage.operator.log();
    let delays = log.lines().filter_map(|line| line.split_once("delay_ms=")?.1.split(' ').next()?.parse().ok());
    let longest: u64 = delays.max().unwrap();
    assert!((1600..=2400).contains(&longest), "the longest delay was {longest} ms");
    let warnings = stage.event_messages("app", "type", "Warning").await;
    assert_eq!(warnings.len(), 1, "{warnings:#?}");

    webhook.serve(|_| Ok(Vec::new())).await;
    stage.wait_ready("app").await;
}
