//! `plan -f` and `plan --set` try a change before it is made, beside an operator that runs.

use super::{
    members::{Fleet, admits, calls, names},
    prediction::Prediction,
    *,
};
use crate::support::process::Scratch;

fn file(scratch: &Scratch, components: &[Value]) -> String {
    let documents: Vec<_> = components.iter().map(Value::to_string).collect();
    format!("-f {}", scratch.write("components.yaml", documents.join("\n---\n")).display())
}

#[tokio::test]
async fn what_a_file_is_predicted_to_do_is_what_applying_it_does() {
    let (fleet, scratch) = (Fleet::start().await, Scratch::create());
    let Fleet { front, back, .. } = &fleet;
    let edits = [
        component("web", merged(calls(back, "api"), json!({"applicationImage": "registry.example/app:2"}))),
        component("report", merged(calls(back, "api"), json!({"cronJob": {"schedule": "@daily"}}))),
    ];
    let prediction =
        Prediction::make(&[front, back], &format!("{} {}", fleet.flags(front), file(&scratch, &edits))).await;
    assert_eq!(prediction.names("restarts"), names(front, &["web"]));
    assert!(prediction.names("changes").contains(&names(front, &["report"])[0]));
    for edit in &edits {
        front.apply(edit.clone()).await;
    }
    fleet.rest().await;
    prediction.assert_disruptions_came_true(&[front, back]).await;
    prediction.assert_came_true(&[back]).await;

    let next = [
        merged(edits[0].clone(), json!({"spec": {"replicas": 2, "disruptionBudget": {"minAvailable": 1}}})),
        merged(edits[1].clone(), json!({"spec": {"args": ["--all"], "cronJob": {"schedule": "@hourly"}}})),
    ];
    let prediction = Prediction::make(&[front], &format!("{} {}", fleet.flags(front), file(&scratch, &next))).await;
    assert!(prediction.names("restarts").is_empty());
    for edit in next {
        front.apply(edit).await;
    }
    fleet.rest().await;
    prediction.assert_came_true(&[front]).await;
}

#[tokio::test]
async fn a_file_may_name_a_peer_that_the_cluster_has_yet_to_agree_with() {
    let (fleet, scratch) = (Fleet::start().await, Scratch::create());
    let Fleet { front, back, .. } = &fleet;
    let within = |ns: &Namespace, it: Value| merged(it, json!({"metadata": {"namespace": ns.name}}));
    let edits =
        [within(front, component("web", calls(back, "plain"))), within(back, component("plain", admits(front)))];
    let user = User::with(Rights::Admin, &front.cluster).await;
    let flags = format!("plan --operator-namespace {}", fleet.own.name);
    let outcome = user.run(&format!("{flags} {}", file(&scratch, &edits))).await;
    outcome.assert(3, &["+ spec.template.spec.containers[app].env[PLAIN_URL]", "RESTART Deployment plain", "2 in all"]);
    user.run(&format!("{flags} {}", file(&scratch, &edits[..1]))).await.assert(3, &["lacks {name: web"]);

    let typo = within(front, component("web", json!({"replica": 2})));
    let rows = [
        (vec![typo], "", "components.yaml:1: spec.replica: unknown field; did you mean replicas?"),
        (vec![edits[0].clone(); 2], "", "components.yaml:3: "),
        (vec![object(CONFIG_MAP, "other", json!({}))], "", "the input holds no RuntimeComponent"),
        (edits.into(), " -n elsewhere", "differs from --namespace elsewhere"),
        (vec![component("web", json!({}))], " -n elsewhere", "there is no namespace elsewhere"),
    ];
    for (components, more, words) in rows {
        user.run(&format!("{flags} {}{more}", file(&scratch, &components))).await.assert(1, &[words]);
    }
    for (setting, words) in
        [("serviceIssuer", "KEY=VALUE"), ("issuer=x", "no such setting"), ("holdRotation=2", "true")]
    {
        user.run(&format!("{flags} --set {setting}")).await.assert(2, &[words]);
    }
    assert!(!user.requests(Mark::START).iter().any(Request::is_write));
}

#[tokio::test]
async fn a_new_service_issuer_is_predicted_with_all_that_it_would_wait_for() {
    let fleet = Fleet::start().await;
    let (Fleet { front, back, own, .. }, issuer) = (&fleet, fleet.found_company().await);
    let spec = json!({"secretName": "db", "dnsNames": ["db"], "issuerRef": {"name": "rco-ca-issuer"}});
    back.create(object(CERTIFICATE, "db", json!({"spec": spec}))).await;
    back.wait_condition(CERTIFICATE, "db", "Ready", "True").await;
    let flags = format!("{} --set serviceIssuer={issuer}", fleet.flags(back));
    let user = User::with(Rights::Admin, &back.cluster).await;
    let database = format!("these Certificates of others: {}/db: See that it is Ready, and that its", back.name);

    user.run(&format!("plan {flags}x")).await.assert(0, &[&format!("the roots of {issuer}x: it does not exist")]);

    front.patch(COMPONENT, "web", json!({"spec": {"suspend": true}})).await;
    front.wait_reason(COMPONENT, "web", "Reconciled", "Suspended").await;
    let member = format!("would wait for these members: {}/web", front.name);
    user.run(&format!("plan {flags}")).await.assert(3, &[&member, &database, &format!("and serviceIssuer={issuer}.")]);
    front.patch(COMPONENT, "web", json!({"spec": {"suspend": null}})).await;
    fleet.rest().await;

    let prediction = Prediction::make(&[back], &flags).await;
    assert_eq!(prediction.names("awaitedCertificates"), [format!("{0}/{0}/db", back.name)]);
    assert_eq!(prediction.names("restarts"), names(back, &["api", "plain"]));
    own.patch(CONFIG_MAP, "runtime-component-operator", json!({"data": {"serviceIssuer": issuer}})).await;
    for name in ["api", "plain"] {
        back.wait_field(COMPONENT, name, "/status/certificate/issuer", issuer.as_str()).await;
    }
    back.wait_until(COMPONENT, "api", "wait for the database alone", |it| {
        text(&it["status"]["rotation"]["message"]).contains(&format!("Certificate {}/db", back.name))
    })
    .await;
    prediction.assert_disruptions_came_true(&[back]).await;
    let outcome = user.run(&format!("status -n {} --operator-namespace {}", back.name, own.name)).await;
    let roots = [format!("of Issuer/rco-ca-issuer in {}", back.name), format!("\"CN=company\" of {issuer}")];
    outcome.assert(0, &[&roots[0], &roots[1], "Time left: about ", " min, beside the wait for those Certificates"]);
}
