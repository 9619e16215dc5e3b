//! `maxFailedRollouts`.

use std::collections::BTreeSet;

use super::*;

async fn rolling(ns: &Namespace, before: &[Value]) -> BTreeSet<String> {
    let has_rolled = |now: &&Value| before.iter().all(|it| it["spec"]["template"] != now["spec"]["template"]);
    ns.list(DEPLOYMENT).await.iter().filter(has_rolled).map(|it| name_of(it).to_owned()).collect()
}

async fn fail(ns: &Namespace, name: &str) {
    let status = json!({
        "observedGeneration": ns.get(DEPLOYMENT, name).await["metadata"]["generation"],
        "replicas": 2, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
        "conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}],
    });
    ns.patch_status(DEPLOYMENT, name, status).await;
}

#[tokio::test]
async fn a_config_map_that_breaks_twelve_apps_reaches_five_and_the_cure_reaches_all() {
    let ns = Cluster::shared().await.namespace("halt").await;
    let configure = async |value: &str| ns.apply(object(CONFIG_MAP, "shared", json!({"data": {"MODE": value}}))).await;
    ns.configure(json!({"maxConcurrentRollouts": "3", "maxFailedRollouts": "3"})).await;
    configure("good").await;
    let mut operator = ns.operator().start().await;
    let names: Vec<_> = (1..=12).map(|number| format!("app-{number}")).collect();
    let spec = json!({"manageTLS": false, "rollout": {"onConfigChange": true}, "envFrom": [{"configMapRef": {"name": "shared"}}]});
    for name in &names {
        ns.apply(component(name, spec.clone())).await;
        ns.roll_out(DEPLOYMENT, name).await;
        ns.wait_condition(COMPONENT, name, "Ready", "True").await;
    }
    let before = ns.list(DEPLOYMENT).await;

    // One fails at a time, which is the worst case: each of the first two frees a slot.
    configure("bad").await;
    let mut failed = BTreeSet::new();
    for expected in [3, 4, 5] {
        let started = eventually(&format!("{expected} rollouts"), || async {
            let started = rolling(&ns, &before).await;
            if started.len() == expected { Ok(started) } else { Err(format!("{started:?}")) }
        })
        .await;
        let next = started.difference(&failed).next().unwrap().clone();
        fail(&ns, &next).await;
        failed.insert(next);
    }
    let reached = rolling(&ns, &before).await;
    for name in names.iter().filter(|name| !reached.contains(*name)) {
        let halted = ns.wait_reason(COMPONENT, name, "Warning", "RolloutsHalted").await;
        let message = text(&condition(&halted, "Warning")["message"]);
        assert!(
            failed.iter().all(|name| message.contains(&format!("/{name}"))) && is_true(&halted, "Ready"),
            "{message}"
        );
    }
    for name in reached.difference(&failed) {
        fail(&ns, name).await;
    }
    operator.restart().await;
    operator.settle().await;
    assert_eq!((reached.len(), rolling(&ns, &before).await), (5, reached));

    configure("cured").await;
    ns.roll_out_automatically();
    for name in &names {
        ns.wait_until(COMPONENT, name, "recover", |it| is_true(it, "Ready") && condition(it, "Warning").is_null())
            .await;
    }
    eventually("the cure to reach every app", || async {
        let digest = |it: &Value| it["spec"]["template"]["metadata"]["annotations"]["rc.app.stacks/config"].to_string();
        let digests: BTreeSet<_> = ns.list(DEPLOYMENT).await.iter().map(digest).collect();
        let is_cured = digests.len() == 1 && !digests.contains(&digest(&before[0]));
        is_cured.then_some(()).ok_or(format!("{digests:?}"))
    })
    .await;
}
