//! The probes tell the truth, a broken API stops only those who need it, and shutdown is orderly.

use super::stage::*;
use crate::support::*;

/// Waits for `/readyz` to fail, and returns why. A restart would not help, so `/healthz` must pass.
async fn wait_unready(operator: &Operator) -> String {
    let why = eventually("/readyz to fail", || async {
        match operator.health("/readyz").await {
            (500.., body) => Ok(body),
            reply => Err(format!("{reply:?}")),
        }
    })
    .await;
    assert_eq!(operator.health("/healthz").await.0, 200);
    why
}

#[tokio::test]
async fn readiness_follows_the_watches() {
    let ns = namespace("probes").await;
    let mut operator = ns.operator().behind_proxy().prepare().await;
    let unlisted = operator.proxy().add(Rule::new(Fault::status(500)).on("deployments"));
    operator.launch();
    wait_struck(&unlisted).await;
    wait_unready(&operator).await;
    consistently(secs(1), "no readiness without Deployments", || async {
        let (code, body) = operator.health("/readyz").await;
        if code == 200 { Err(body) } else { Ok(()) }
    })
    .await;
    unlisted.lift();
    operator.wait_ready().await;

    let outage = operator.proxy().cut_off();
    wait_unready(&operator).await;
    assert!(operator.metric("rco_watches_failing", &[]).await > Some(0.0));
    ns.apply(component("app", plaintext())).await;
    outage.lift();
    operator.wait_ready().await;
    ns.wait_condition(COMPONENT, "app", "Reconciled", "True").await;
}

#[tokio::test]
async fn a_broken_api_holds_up_only_the_components_that_need_it() {
    let ns = namespace("broken-api").await;
    let mut operator = ns.operator().behind_proxy().prepare().await;
    for path in ["ingresses", "cert-manager.io"] {
        operator.proxy().add(Rule::new(Fault::refusal(503, "the backend is away")).on(path));
    }
    operator.launch();
    ns.apply(component("plain", plaintext())).await;
    ns.apply(component("exposed", merged(plaintext(), json!({"expose": true})))).await;
    ns.apply(component("app", self_signed())).await;

    ns.wait_condition(COMPONENT, "plain", "Reconciled", "True").await;
    for name in ["exposed", "app"] {
        ns.wait_message(COMPONENT, name, "Reconciled", "the backend is away").await;
    }
    ns.wait_for(DEPLOYMENT, "exposed").await;
    assert_eq!(ns.find(DEPLOYMENT, "app").await, None);

    operator.proxy().heal();
    for name in ["exposed", "app"] {
        ns.wait_condition(COMPONENT, name, "Reconciled", "True").await;
    }
}

#[tokio::test]
async fn sigterm_lets_the_pass_under_way_finish() {
    let stage = Stage::with(namespace("shutdown").await, OperatorBuilder::behind_proxy).await;
    // The proxy drops a delayed request if its sender has gone.
    let slow = stage.operator.proxy().add(Rule::new(Fault::Delay(secs(2))).writes().on("deployments"));
    stage.apply(component("app", plaintext())).await;
    wait_struck(&slow).await;
    assert!(stage.operator.terminate().await.success());
    stage.get(DEPLOYMENT, "app").await;
    assert!(is_true(&stage.get(COMPONENT, "app").await, "Reconciled"));
    assert_eq!(stage.operator.complaints(), [""; 0]);
}
