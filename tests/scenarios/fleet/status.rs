//! `status`, on what a real operator has written.

use super::*;
use crate::children::{deploy, plain};

#[tokio::test]
async fn the_worst_come_first_with_the_expiry_that_their_pods_have() {
    let ns = Cluster::shared_stand_in().await.namespace("status").await;
    ns.configure(json!({"maxConcurrentRollouts": "1"})).await;
    let operator = ns.operator().start().await;
    let expiry = async |name: &str| ns.get(COMPONENT, name).await["status"]["certificate"]["notAfter"].take();
    for name in ["queued", "ready", "rolling"] {
        deploy(&ns, merged(component(name, json!({})), json!({"metadata": {"labels": {"team": ns.name}}}))).await;
        ns.roll_out(DEPLOYMENT, name).await;
        ns.wait_condition(COMPONENT, name, "Ready", "True").await;
    }
    let first_expiry = expiry("queued").await;
    ns.stand_in().lifetime(secs(200 * 24 * 3600));
    ns.renew("rolling-svc-tls-cm").await;
    ns.wait_condition(COMPONENT, "rolling", "Ready", "False").await;
    ns.renew("queued-svc-tls-cm").await;
    ns.wait_reason(COMPONENT, "queued", "Reconciled", "RolloutQueued").await;
    ns.create(legacy_component("invalid", json!({"bindings": {"autoDetect": true}}))).await;
    ns.create(plain("waits", json!({"pullSecret": "absent"}))).await;
    ns.wait_reason(LEGACY_COMPONENT, "invalid", "Reconciled", "InvalidSpec").await;
    ns.wait_reason(COMPONENT, "waits", "Reconciled", "DependencyMissing").await;
    operator.settle().await;
    operator.terminate().await;
    ns.create(plain("new", json!({}))).await;

    let user = User::with(Rights::Admin, &ns.cluster).await;
    let report = user.run(&format!("status -n {} -o json", ns.name)).await.json();
    let lines = items(&report["components"]);
    let brief = |line: &Value| ["name", "state", "rollout"].map(|field| text(&line[field])).join(" ");
    let expected = [
        "invalid Stalled ",
        "waits Waiting ",
        "new Unobserved ",
        "rolling Progressing Unfinished",
        "queued Ready Queued",
        "ready Ready ",
    ];
    assert_eq!(lines.iter().map(brief).collect::<Vec<_>>(), expected);
    assert_eq!(lines[4]["expires"], first_expiry);
    assert_eq!(lines[5]["expires"], expiry("ready").await);
    let requests = user.requests(Mark::START);
    let (crds, lists): (Vec<_>, Vec<_>) = requests.iter().partition(|it| it.resource == "customresourcedefinitions");
    assert!(crds.len() <= 4 && lists.len() <= 7 && lists.iter().all(|it| it.verb == "list"), "{requests:#?}");

    let selected = user.run(&format!("status -A -l team={}", ns.name)).await;
    let row = format!("{} queued Ready ApplicationReady Issuer/rco-ca-issuer {} Queued", ns.name, text(&first_expiry));
    selected.assert(0, &["NAMESPACE NAME STATE REASON ISSUER EXPIRES ROLLOUT", &row]);
    assert_eq!(selected.stdout.lines().count(), 4, "{}", selected.stdout);
    user.run("status -n default").await.assert(0, &["no RuntimeComponent in the namespace default"]);
    user.run("status -A -l a=b=c").await.assert(1, &["cannot list the components"]);

    let reader = User::with(Rights::None, &ns.cluster).await;
    let status = format!("status -n {}", ns.name);
    reader.run(&status).await.assert(1, &["is forbidden"]);
    let rule = json!({"apiGroups": ["rc.app.stacks"], "resources": ["runtimecomponents"], "verbs": ["list"]});
    rights::grant_rules(&ns.cluster, &reader.name, Some(&ns.name), &[rule]).await;
    let warnings = ["components of app.stacks", "the expiry and running rollouts are left out"];
    reader
        .run(&status)
        .await
        .assert(0, &["ready Ready ApplicationReady Issuer/rco-ca-issuer - -", warnings[0], warnings[1]]);
}
