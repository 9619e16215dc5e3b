//! `reissue`.

use super::*;
use crate::children::{deploy, kind_of, plain};

const LEAF: &str = "app-svc-tls-cm";
const URGENT: &str = "rc.app.stacks/urgent-revision";

async fn key(ns: &Namespace, secret: &str) -> Vec<u8> {
    Leaf::of(&ns.get(SECRET, secret).await).public_key
}

async fn launch(ns: &Namespace, component: Value) {
    let stored = deploy(ns, component).await;
    ns.roll_out(DEPLOYMENT, name_of(&stored)).await;
    ns.wait_condition(kind_of(&stored), name_of(&stored), "Ready", "True").await;
}

/// Someone with only the rights that the manual lists.
async fn keeper(ns: &Namespace) -> User {
    let rule = |group, resources: &[&str], verbs: &[&str]| json!({"apiGroups": [group], "resources": resources, "verbs": verbs});
    let rules = [
        rule("rc.app.stacks", &["runtimecomponents"], &["get"]),
        rule("cert-manager.io", &["certificates"], &["get", "patch"]),
        rule("cert-manager.io", &["certificates/status"], &["patch"]),
        rule("cert-manager.io", &["certificaterequests"], &["list", "delete"]),
        rule("", &["secrets"], &["get"]),
        rule("", &["pods"], &["list"]),
        rule("apps", &["deployments"], &["get"]),
    ];
    let user = User::with(Rights::None, &ns.cluster).await;
    rights::grant_rules(&ns.cluster, &user.name, Some(&ns.name), &rules).await;
    user
}

#[tokio::test]
async fn a_new_key_reaches_the_pods_and_no_secret_is_deleted() {
    let ns = Cluster::shared().await.namespace("reissue").await;
    let operator = ns.operator().start().await;
    ns.roll_out_automatically();
    launch(&ns, component("app", json!({}))).await;
    let (secret, old_key) = (ns.get(SECRET, LEAF).await, key(&ns, LEAF).await);
    let template = ns.get(DEPLOYMENT, "app").await["spec"]["template"].take();

    let command = format!("reissue app -n {} --now --wait", ns.name);
    let stranger = User::with(Rights::None, &ns.cluster).await;
    stranger.run(&command).await.assert(1, &["is forbidden"]);
    let rule = json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["get"]});
    rights::grant_rules(&ns.cluster, &stranger.name, Some(&ns.name), &[rule]).await;
    stranger.run(&command).await.assert(3, &["FAILED: cannot reissue", "cannot patch"]);

    let user = keeper(&ns).await;
    user.run(&command)
        .await
        .assert(0, &["revision 2 of Certificate app-svc-tls-cm", "every pod has the new certificate"]);
    assert_ne!(key(&ns, LEAF).await, old_key);
    assert_ne!(ns.get(DEPLOYMENT, "app").await["spec"]["template"], template);
    assert_eq!(ns.get(SECRET, LEAF).await["metadata"]["uid"], secret["metadata"]["uid"]);
    let requests = user.requests(Mark::START);
    let mut writes = requests.iter().filter(|request| request.is_write()).peekable();
    assert!(writes.peek().is_some() && writes.all(|it| it.verb == "patch" && it.name == LEAF), "{requests:#?}");

    // The operator's own next write to the Certificate leaves the mark alone.
    deploy(&ns, component("app", json!({"service": {"certificate": {"renewBefore": "100h"}}}))).await;
    operator.settle().await;
    assert_eq!(ns.get(CERTIFICATE, LEAF).await["metadata"]["annotations"][URGENT], "2");
}

#[tokio::test]
async fn a_selection_is_reissued_except_where_the_key_would_stay() {
    let ns = Cluster::shared().await.namespace("reissue").await;
    let _operator = ns.operator().start().await;
    ns.roll_out_automatically();
    ns.create(Identity::self_signed(&["own"], pki::VALID).secret("mine")).await;
    let certificate = |certificate| json!({"service": {"certificate": certificate}});
    for (component, tier) in [
        (component("app", json!({})), "good"),
        (legacy_component("old", certificate(json!({}))), "good"),
        (plain("plain", json!({})), "good"),
        (component("never", certificate(json!({"privateKey": {"rotationPolicy": "Never"}}))), "bad"),
        (component("own", json!({"service": {"certificateSecretRef": "mine"}})), "bad"),
        (component("reloads", json!({"rollout": {"onCertificateRenewal": false}})), "bad"),
    ] {
        launch(&ns, merged(component, json!({"metadata": {"labels": {"team": ns.name, "tier": tier}}}))).await;
    }
    let user = User::with(Rights::Admin, &ns.cluster).await;
    let run = async |arguments: &str| user.run(&format!("reissue -n {} {arguments}", ns.name)).await;
    let keys = async || [key(&ns, LEAF).await, key(&ns, "old-svc-tls").await, key(&ns, "reloads-svc-tls-cm").await];
    let before = keys().await;

    let good = user.run(&format!("reissue -A -l team={},tier=good --wait", ns.name)).await;
    good.assert(
        0,
        &["old (legacy): every pod has", "plain: skipped: it has no TLS", "3 in all, 2 done, 1 skipped, 0 NOT"],
    );
    let after = keys().await;
    assert_eq!([0, 1, 2].map(|index| before[index] == after[index]), [false, false, true]);

    let refusals =
        ["never: REFUSED: Certificate never-svc-tls-cm has the rotationPolicy Never", "your own Secret mine"];
    run("-l tier=bad --wait")
        .await
        .assert(3, &[refusals[0], refusals[1], "no pod restarts", "1 done, 0 skipped, 2 NOT"]);
    assert_ne!(keys().await[2], before[2]);
    let untouched = ns.get(CERTIFICATE, "never-svc-tls-cm").await;
    assert!(untouched["status"]["revision"] == 1 && !is_true(&untouched, "Issuing"), "{untouched}");

    run("plain").await.assert(3, &["REFUSED: it has no TLS"]);
    run("absent").await.assert(1, &["there is no RuntimeComponent absent"]);
    run("-l tier=typo").await.assert(1, &["There is no RuntimeComponent with the labels"]);
    run("--selector=").await.assert(1, &["the selector is empty"]);
    for arguments in ["--wait", "app -l tier=good", "app --timeout 1s", "app --wait --timeout soon"] {
        run(arguments).await.assert(2, &[]);
    }
}

#[tokio::test]
async fn the_hour_after_a_denial_is_cut_short() {
    let ns = Cluster::shared().await.namespace("reissue").await;
    let _operator = ns.operator().start().await;
    ns.roll_out_automatically();
    let ca = Identity::authority("company", pki::VALID).secret("company");
    ns.create(ca.clone()).await;
    ns.create(object(ISSUER, "company", json!({"spec": {"ca": {"secretName": "company"}}}))).await;
    launch(&ns, component("app", json!({"service": {"certificate": {"issuerRef": {"name": "company"}}}}))).await;
    let (user, old_key) = (keeper(&ns).await, key(&ns, LEAF).await);
    let command = format!("reissue app -n {}", ns.name);

    // An issuer without its CA leaves the request open, so that the test can play the approver.
    ns.delete(SECRET, "company").await;
    ns.wait_condition(ISSUER, "company", "Ready", "False").await;
    user.run(&command).await.assert(0, &["asked for a new key, as revision 2"]);
    user.run(&command).await.assert(0, &["already issuing revision 2"]);
    ns.wait_reason(CERTIFICATE_REQUEST, "app-svc-tls-cm-2", "Ready", "Pending").await;
    let denial = json!({"type": "Denied", "status": "True", "reason": "policy.example", "message": "not today"});
    ns.patch_status(CERTIFICATE_REQUEST, "app-svc-tls-cm-2", json!({"conditions": [denial]})).await;
    ns.wait_condition(CERTIFICATE, LEAF, "Issuing", "False").await;
    ns.create(ca).await;
    ns.wait_condition(ISSUER, "company", "Ready", "True").await;

    user.run(&format!("{command} --wait")).await.assert(0, &["revision 2", "every pod has the new certificate"]);
    assert_ne!(key(&ns, LEAF).await, old_key);
    let deleted = user.requests(Mark::START).into_iter().filter(|it| it.verb == "delete");
    assert_eq!(
        Vec::from_iter(deleted.map(|it| it.resource + "/" + &it.name)),
        ["certificaterequests/app-svc-tls-cm-2"]
    );
}

#[tokio::test]
async fn a_wait_says_what_holds_it() {
    let ns = Cluster::shared_stand_in().await.namespace("reissue").await;
    ns.configure(json!({"maxConcurrentRollouts": "1"})).await;
    let _operator = ns.operator().start().await;
    for name in ["app", "other"] {
        launch(&ns, component(name, json!({}))).await;
    }
    let user = User::with(Rights::Admin, &ns.cluster).await;
    let wait = async |name: &str, limit: &str| {
        user.run(&format!("reissue {name} -n {} --wait --timeout {limit}", ns.name)).await
    };

    ns.stand_in().deny("names not allowed");
    wait("app", "1m").await.assert(3, &["FAILED: Certificate app-svc-tls-cm was not issued", "names not allowed"]);
    ns.stand_in().leave_unapproved();
    wait("app", "3s").await.assert(3, &["TIMED OUT: cert-manager has not issued"]);
    ns.stand_in().reset();
    ns.wait_condition(COMPONENT, "app", "Ready", "False").await;
    let queued = eventually("a wait to outlast the issuance and the operator's next pass", || async {
        let outcome = wait("other", "3s").await;
        if outcome.stdout.contains("queued") { Ok(outcome) } else { Err(outcome.stdout) }
    });
    queued.await.assert(3, &["TIMED OUT", "--now skips the queue"]);
}

#[tokio::test]
async fn a_wait_lasts_until_the_last_old_pod_has_gone() {
    let ns = Cluster::shared().await.namespace("reissue").await;
    let _operator = ns.operator().start().await;
    ns.roll_out_automatically();
    launch(&ns, component("app", json!({}))).await;
    let mut template = ns.get(DEPLOYMENT, "app").await["spec"]["template"].take();
    template["metadata"]["labels"]["pod-template-hash"] = "old".into();
    let set = json!({"spec": {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}});
    let uid = &ns.create(object(REPLICA_SET, "app-old", set)).await["metadata"]["uid"];
    template["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "app-old", "uid": uid}]);
    // With a node and no kubelet, a deleted pod stays as one that is terminating.
    template["spec"]["nodeName"] = "node".into();
    ns.create(object(POD, "app-old-1", template)).await;
    ns.delete(POD, "app-old-1").await;

    let user = keeper(&ns).await;
    let command = format!("reissue app -n {} --wait", ns.name);
    let (outcome, pod_ended) = tokio::join!(async { (user.run(&command).await, std::time::Instant::now()) }, async {
        eventually("it to look at the pods twice", || async {
            let looks = user.requests(Mark::START).iter().filter(|request| request.resource == "pods").count();
            (looks >= 2).then_some(()).ok_or(format!("{looks} looks"))
        })
        .await;
        let moment = std::time::Instant::now();
        ns.patch_status(POD, "app-old-1", json!({"phase": "Succeeded"})).await;
        moment
    });
    outcome.0.assert(0, &["every pod has the new certificate"]);
    assert!(outcome.1 > pod_ended);
}
