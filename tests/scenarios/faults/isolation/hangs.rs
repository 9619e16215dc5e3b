//! Requests that get no answer.

use futures::future::join_all;

use super::start_for_both;
use crate::{
    faults::{stage::*, webhook::Webhook},
    support::{proxy::ActiveRule, watch::resource_version, *},
};

const WORKERS: usize = 16;

async fn create_all(ns: &Namespace, count: usize, make: impl Fn(&str) -> Value) {
    join_all((0..count).map(|index| ns.create(make(&format!("stuck-{index}"))))).await;
}

async fn wait_hits(rule: &ActiveRule, least: usize) {
    let check = || async { (rule.hits() >= least).then_some(()).ok_or(rule.hits().to_string()) };
    eventually(&format!("{least} requests to hang"), check).await;
}

#[tokio::test]
async fn a_namespace_whose_requests_hang_holds_up_no_other() {
    // Writes of a child are limited by kind, and everything else by namespace.
    for (hanging, most) in [("deployments", WORKERS), ("runtimecomponents", 2 * WORKERS)] {
        let (sound, slow) = (namespace("sound").await, namespace("slow").await);
        let operator = start_for_both(&sound, &slow, |it| it.behind_proxy().arg("--request-timeout=10m")).await;
        let hang = operator.proxy().add(Rule::new(Fault::Swallow).writes().on(&format!("{}/{hanging}", slow.name)));
        create_all(&slow, 2 * WORKERS, |name| component(name, plaintext())).await;
        wait_hits(&hang, most).await;

        sound.create(component("app", plaintext())).await;
        sound.wait_condition(COMPONENT, "app", "Reconciled", "True").await;
        assert_eq!(hang.hits(), most);
    }
}

#[tokio::test]
async fn large_components_that_hang_in_some_namespaces_leave_room_for_another() {
    let env: Vec<_> = (0..400).map(|index| json!({"name": format!("V{index}")})).collect();
    let large = |name| component(name, merged(plaintext(), json!({"env": env})));
    let (sound, slow) = (namespace("sound").await, join_all([(); 4].map(|()| namespace("slow"))).await);
    let names: Vec<_> = slow.iter().chain([&sound]).map(|ns| ns.name.as_str()).collect();
    let operator = sound.operator().watching(&names).behind_proxy().arg("--request-timeout=10m").start().await;
    for ns in &slow {
        let hang = operator.proxy().add(Rule::new(Fault::Swallow).writes().on(&format!("{}/deployments", ns.name)));
        ns.create(large("stuck")).await;
        wait_hits(&hang, 1).await;
    }
    for (ns, name) in [(&sound, "app"), (&slow[0], "neighbour")] {
        ns.create(large(name)).await;
        ns.wait_for(SERVICE_ACCOUNT, name).await;
    }
}

#[tokio::test]
async fn writes_that_had_to_wait_behind_slow_ones_follow_without_a_retry_or_a_warning() {
    let ns = without_retries(namespace("slow-writes").await).await;
    let operator = ns.operator().behind_proxy().arg("--max-concurrent-reconciles=2").start().await;
    operator.proxy().add(Rule::new(Fault::Delay(secs(2))).writes().on("deployments").times(4));
    create_all(&ns, 8, |name| component(name, plaintext())).await;
    for index in 0..8 {
        ns.wait_condition(COMPONENT, &format!("stuck-{index}"), "Reconciled", "True").await;
    }
    assert_eq!(operator.complaints(), [""; 0]);
}

#[tokio::test]
async fn cert_managers_hanging_webhook_is_named_and_holds_up_no_app_without_tls() {
    const COUNT: usize = WORKERS + 4;
    let stage = Stage::new(namespace("hanging-webhook").await).await;
    let mut webhook = Webhook::register(&stage, ISSUER).await;
    webhook.hang().await;
    create_all(&stage, COUNT, |name| component(name, json!({}))).await;
    stage.wait_for(SERVICE_ACCOUNT, "stuck-0").await;

    stage.create(component("plain", plaintext())).await;
    let plain = stage.wait_for(DEPLOYMENT, "plain").await;
    for name in (0..COUNT).map(|index| format!("stuck-{index}")) {
        let stuck = stage.wait_reason(COMPONENT, &name, "Reconciled", "WebhookUnavailable").await;
        assert_says(message(&stuck, "Reconciled"), "webhook.example.com");
        assert!(resource_version(&plain) < resource_version(&stuck), "the plain app waited for {name}");
    }
}

#[tokio::test]
async fn hanging_operations_take_only_their_namespaces_share_and_a_deleted_one_frees_its_slot() {
    const SHARE: usize = 16;
    let (sound, slow) = (without_retries(namespace("sound").await).await, namespace("slow").await);
    let operator = start_for_both(&sound, &slow, OperatorBuilder::behind_proxy).await;
    let hang = operator.proxy().add(Rule::new(Fault::Swallow).on(&format!("{}/pods/pod/exec", slow.name)));
    let operation = |name: &str| object(OPERATION, name, json!({"spec": {"podName": "pod", "command": ["true"]}}));
    for ns in [&sound, &slow] {
        crate::operations::create_pod(ns, "Running").await;
    }
    create_all(&slow, 40, operation).await;
    let started = eventually("every operation to have a status", || async {
        let all = slow.list(OPERATION).await;
        let has_status = all.iter().all(|it| !condition(it, "Started").is_null());
        has_status
            .then(|| Vec::from_iter(all.into_iter().filter(|it| is_true(it, "Started"))))
            .ok_or("some lack it".into())
    })
    .await;
    assert_eq!(started.len(), SHARE);

    sound.create(operation("own")).await;
    sound.wait_condition(OPERATION, "own", "Started", "True").await;
    wait_hits(&hang, SHARE).await;
    slow.delete(OPERATION, name_of(&started[0])).await;
    wait_hits(&hang, SHARE + 1).await;
    operator.settle().await;
    assert_eq!(hang.hits(), SHARE + 1);
}
