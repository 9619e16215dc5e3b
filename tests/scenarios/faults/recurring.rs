//! The four faults that recur in controllers around cert-manager, one test for each.

use super::stage::*;
use crate::support::{process::Task, *};

/// Long enough for the test to get a write in first.
const HEAD_START: Duration = secs(2);
const RIVAL: &str = "config-enforcer";

fn foreign_condition() -> Value {
    json!({"type": "Audited", "status": "True", "reason": "Passed", "message": "Set by another controller"})
}

async fn add_foreign_condition(ns: &Namespace, kind: Kind, name: &str) {
    eventually("the status to take a condition", || async {
        let mut object = ns.get(kind, name).await;
        stand_in::set_condition(&mut object, foreign_condition());
        ns.as_manager("auditor").try_replace_status(&object).await.map_err(|refusal| refusal.message)
    })
    .await;
}

async fn remove_ca(ns: &Namespace) {
    ns.patch(SECRET, APP_TLS, json!({"data": {"ca.crt": null}})).await;
}

/// Each write is held up in the proxy until someone else has changed its object.
#[tokio::test]
async fn a_stale_write_neither_overwrites_nor_co_owns_and_never_reaches_the_user() {
    let stage = Stage::with(steered_namespace("stale").await, OperatorBuilder::behind_proxy).await;
    let hold = |path| stage.operator.proxy().add(Rule::new(Fault::Delay(HEAD_START)).writes().on(path).times(1));
    stage.launch("app", self_signed()).await;
    stage.operator.settle().await;

    let held = hold("runtimecomponents/app/status");
    stage.set_spec("app", json!({"applicationImage": "registry.example/app:2"})).await;
    wait_struck(&held).await;
    add_foreign_condition(&stage, COMPONENT, "app").await;
    assert!(is_true(&stage.wait_ready("app").await, "Audited"), "a stale status write removed another's condition");

    let held = hold("deployments/app");
    stage.set_spec("app", json!({"applicationImage": "registry.example/app:3"})).await;
    wait_struck(&held).await;
    stage.as_manager("scaler").patch(DEPLOYMENT, "app", json!({"spec": {"replicas": 5}})).await;
    let deployment = stage.wait_image("app", "registry.example/app:3").await;
    assert_eq!(deployment["spec"]["replicas"], 5, "a stale apply undid another's scaling");
    stage.wait_ready("app").await;
    stage.assert_untroubled("app").await;

    stage.stand_in().pause();
    let held = hold("certificates/app-svc-tls-cm/status");
    remove_ca(&stage).await;
    wait_struck(&held).await;
    add_foreign_condition(&stage, CERTIFICATE, APP_TLS).await;
    let certificate = stage.wait_condition(CERTIFICATE, APP_TLS, "Issuing", "True").await;
    assert!(is_true(&certificate, "Audited") && is_true(&certificate, "Ready"));
    let is_ours = |entry: &&Value| entry["manager"] == "runtime-component-operator" && entry["subresource"] == "status";
    let ours = items(&certificate["metadata"]["managedFields"]).iter().find(is_ours).unwrap();
    let owned = ours["fieldsV1"]["f:status"]["f:conditions"].as_object().unwrap();
    assert_eq!(owned.keys().collect::<Vec<_>>(), [r#"k:{"type":"Issuing"}"#]);

    stage.stand_in().resume();
    stage.wait_field(CERTIFICATE, APP_TLS, "/status/revision", 2).await;
    stage.wait_ready("app").await;
    let writes = stage.operator.writes_since(Mark::START);
    for resource in ["runtimecomponents", "deployments", "certificates"] {
        let met_conflict = writes.iter().any(|write| write.resource == resource && write.code == 409);
        assert!(met_conflict, "no write to {resource} was refused as stale: {writes:#?}");
    }
    let shown = json!([stage.history("app"), stage.events("app").await]).to_string();
    assert!(!shown.contains("Conflict") && !shown.contains("has been modified"), "{shown}");
}

#[tokio::test]
async fn no_crash_conflict_or_lag_orders_a_certificate_twice() {
    let mut stage = Stage::with(steered_namespace("twice").await, OperatorBuilder::behind_proxy).await;
    let certificates = stage.record(CERTIFICATE).await;
    let on_certificates = |fault| Rule::new(fault).writes().on("certificates").times(1);

    // The operator dies before it learns that its Certificate was stored.
    stage.operator.proxy().add(on_certificates(Fault::status(409)));
    stage.operator.proxy().add(on_certificates(Fault::WithholdReply));
    stage.apply(component("app", self_signed())).await;
    stage.wait_for(CERTIFICATE, APP_TLS).await;
    stage.operator.restart().await;
    stage.wait_ready("app").await;
    assert_eq!(stage.rollouts("app").await, 0);
    assert_eq!(stage.requests(APP_TLS), 1);

    // It hears that the reissue is over while its view of the Secret still calls for one.
    stage.operator.proxy().add(Rule::new(Fault::DelayEvents(secs(2))).on("secrets"));
    let conflict = stage.operator.proxy().add(on_certificates(Fault::status(409)));
    remove_ca(&stage).await;
    stage.wait_until(CERTIFICATE, APP_TLS, "be reissued", |it| it["status"]["revision"].as_u64() > Some(1)).await;
    stage.wait_serving("app", &stage.get(SECRET, APP_TLS).await).await;
    assert_eq!(conflict.hits(), 1);
    stage.operator.proxy().heal();
    assert_eq!(stage.rollouts("app").await, 1);
    assert_eq!(stage.requests(APP_TLS), 2, "a lagging watch led to a second order");

    // It dies before it learns that its trigger was stored, and comes back in mid-issuance.
    stage.stand_in().leave_unapproved();
    stage.operator.proxy().add(on_certificates(Fault::WithholdReply));
    remove_ca(&stage).await;
    stage.wait_condition(CERTIFICATE, APP_TLS, "Issuing", "True").await;
    let restarted = Mark::now();
    stage.operator.restart().await;
    stage.wait_message(COMPONENT, "app", "Reconciled", "ca.crt").await;
    stage.stand_in().reset();
    stage.wait_field(CERTIFICATE, APP_TLS, "/status/revision", 3).await;
    stage.wait_serving("app", &stage.get(SECRET, APP_TLS).await).await;
    assert_eq!(stage.rollouts("app").await, 2);
    assert_eq!(stage.requests(APP_TLS), 3);

    let again = stage.operator.writes_since(restarted);
    assert!(again.iter().all(|write| write.resource != "certificates"), "{again:#?}");
    let writes = stage.operator.writes_since(Mark::START);
    let is_forbidden =
        |write: &Request| write.verb == "delete" || ["certificaterequests", "secrets"].contains(&&*write.resource);
    assert!(!writes.iter().any(is_forbidden), "{writes:#?}");
    let states = certificates.all();
    assert!(states.iter().all(|state| uid(state) == uid(&states[0])), "the Certificate was recreated");
}

/// Lets a rival `spoil` the component's child of this kind whenever it can, for 15 seconds and on.
async fn fight(kind: Kind, spoil: fn(&mut Value)) -> (Stage, Task) {
    let stage = Stage::new(namespace("fight").await).await;
    stage.launch("app", plaintext()).await;
    stage.operator.settle().await;

    let (start, api) = (Mark::now(), stage.as_manager(RIVAL));
    let rival = stage.watch(kind, move |change| {
        let children = match change {
            Change::Listed(all, _) => all,
            Change::Written(one) => vec![one],
            Change::Deleted(_) => return,
        };
        for child in children {
            let (api, mut spoiled) = (api.clone(), child.clone());
            spoil(&mut spoiled);
            if spoiled != child {
                tokio::spawn(async move { api.try_replace(&spoiled).await });
            }
        }
    });
    tokio::time::sleep(secs(15)).await;
    let writes = stage.operator.writes_since(start);
    assert!(writes.len() <= 8, "{} writes in 15 s: {writes:#?}", writes.len());
    assert!(writes.iter().any(|write| write.resource == plural(kind.name)), "it never tried a repair");
    stage.wait_message(COMPONENT, "app", "Reconciled", RIVAL).await;
    assert_eq!(stage.operator.metric("rco_children_held", &[]).await, Some(1.0));
    (stage, rival)
}

fn pin_image(deployment: &mut Value) {
    let image = &mut deployment["spec"]["template"]["spec"]["containers"][0]["image"];
    if image == IMAGE {
        *image = "registry.example/rival:1".into();
    }
}

/// The pods' controller answers each change, and status writes and Events count as writes.
#[tokio::test]
async fn a_rival_that_undoes_every_repair_draws_few_writes_and_is_named() {
    let ((stage, _rival), ..) = tokio::join!(
        fight(DEPLOYMENT, pin_image),
        // As a tool does that replaces the whole object with its own copy.
        fight(DEPLOYMENT, |deployment| {
            pin_image(deployment);
            deployment["metadata"].as_object_mut().unwrap().remove("annotations");
        }),
        fight(SERVICE, |service| service["spec"]["ports"][0]["port"] = 1234.into()),
        fight(NETWORK_POLICY, |policy| policy["metadata"]["labels"] = json!({"team": "blue"})),
    );

    // The hold is on that one child, and only for as long as we want the same of it.
    stage.delete(SERVICE, "app").await;
    stage.wait_for(SERVICE, "app").await;
    stage.set_spec("app", json!({"applicationImage": "registry.example/app:2"})).await;
    stage.wait_image("app", "registry.example/app:2").await;
    stage.wait_ready("app").await;
}

#[tokio::test]
async fn an_emptied_secret_is_noticed_at_once_never_rolled_onto_and_healed() {
    let stage = Stage::new(without_retries(steered_namespace("emptied").await).await).await;
    stage.launch("app", self_signed()).await;
    stage.operator.settle().await;

    stage.stand_in().pause();
    stage.patch(SECRET, APP_TLS, json!({"data": {"tls.crt": "", "tls.key": "", "ca.crt": ""}})).await;
    let noticed = stage.wait_message(COMPONENT, "app", "Reconciled", &format!("Secret {APP_TLS} is empty")).await;
    assert!(!is_true(&noticed, "Ready"));
    assert!(is_true(&stage.get(CERTIFICATE, APP_TLS).await, "Ready"), "cert-manager gave it away");
    assert_eq!(stage.rollouts("app").await, 0);

    stage.stand_in().resume();
    stage.wait_field(CERTIFICATE, APP_TLS, "/status/revision", 2).await;
    stage.wait_serving("app", &stage.get(SECRET, APP_TLS).await).await;
    stage.wait_ready("app").await;
    assert_eq!(stage.rollouts("app").await, 1);
}
