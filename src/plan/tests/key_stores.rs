//! A new salt restarts nothing, and no pod starts with a password that its store lacks.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::model::{APP, Ca, Cluster, Issued, key, reasons};
use crate::plan::{
    Kind,
    edition::Edition,
    observed::{Copy, Record},
};

const SECRET: &str = "app-svc-tls-cm";
const REISSUE: &str = "reissue Certificate app-svc-tls-cm";
const RESTART: &str = "update Deployment app";

type Script = fn(&mut Cluster);

fn set_password(cluster: &mut Cluster, password: &str) {
    cluster.put(&key(Kind::Secret, "password"), json!({"data": {"value": BASE64_STANDARD.encode(password)}}));
}

fn with_store(jks: Value) -> Value {
    json!({"service": {"certificate": {"keystores": {"jks": jks}}}})
}

fn java_app() -> Cluster {
    let mut cluster =
        Cluster::with(with_store(json!({"create": true, "passwordSecretRef": {"name": "password", "key": "value"}})));
    cluster.edit(json!({"envFrom": [{"secretRef": {"name": "password"}}], "rollout": {"onConfigChange": true}}));
    set_password(&mut cluster, "first");
    cluster.settle();
    cluster
}

fn from_first_release() -> Cluster {
    as_from_first_release(java_app())
}

fn as_from_first_release(mut cluster: Cluster) -> Cluster {
    let deployment = key(Kind::Deployment, APP);
    let record = Record::read(cluster.json(&deployment)).unwrap();
    let mut record = Record { edition: Edition::FIRST, material: None, store_passwords: None, ..record };
    if record.config_digest.is_some() {
        let unsalted = crate::certs::content_digest(cluster.json(&key(Kind::Secret, "password")));
        record.config_digest = Some(crate::json::digest(format!("Secret/password={unsalted}\n")));
    }
    let record = record.encode();
    cluster.patch(&deployment, json!({"metadata": {"annotations": {Record::ANNOTATION: record}}}));
    cluster.settle();
    assert_eq!(cluster.json(&deployment)["metadata"]["annotations"][Record::ANNOTATION], record);
    cluster
}

fn taken_over() -> Cluster {
    let mut cluster = java_app();
    let before = cluster.template(Kind::Deployment);
    cluster.patch(&key(Kind::Deployment, APP), json!({"metadata": {"annotations": null}}));
    cluster.settle();
    assert_eq!(cluster.template(Kind::Deployment), before);
    cluster
}

const HISTORIES: [fn() -> Cluster; 3] = [java_app, from_first_release, taken_over];

#[test]
fn a_new_salt_restarts_nothing_and_a_renewal_does() {
    for history in HISTORIES {
        let mut cluster = history();
        for _ in 0..2 {
            cluster.change_secret(SECRET, |issued| issued.salt += 1);
            assert_eq!(cluster.act(), [""; 0]);
            cluster.change_secret(SECRET, |issued| issued.serial += 1);
            assert_eq!(cluster.act(), [RESTART]);
        }
    }
}

#[test]
fn a_new_password_brings_a_reissue_and_then_one_rollout() {
    let in_secret: Script = |it| set_password(it, "second");
    let in_spec: Script = |it| it.edit(with_store(json!({"passwordSecretRef": null, "password": "second"})));
    for (history, change) in HISTORIES.into_iter().flat_map(|it| [(it, in_secret), (it, in_spec)]) {
        let mut cluster = history();
        let before = cluster.template(Kind::Deployment);
        change(&mut cluster);
        cluster.edit(json!({"args": ["--password=second"]}));
        let mut changes = Vec::new();
        for _ in 0..5 {
            changes.extend(cluster.act().into_iter().filter(|it| it == REISSUE || it == RESTART));
            let is_rewritten = cluster.issued(SECRET).unwrap().store_password.unwrap() == "second";
            assert_eq!(cluster.template(Kind::Deployment) != before, is_rewritten);
            cluster.run_cert_manager();
        }
        assert_eq!(changes.iter().filter(|it| *it == REISSUE).count(), 1, "{changes:?}");
        assert_eq!(cluster.act(), [""; 0]);
    }
}

#[test]
fn a_password_from_before_the_upgrade_is_named_and_waits_for_the_next_rollout() {
    let by_edit: Script = |it| it.edit(json!({"applicationImage": "app:2"}));
    let by_label: Script = |it| it.patch(&it.component_key(APP), json!({"metadata": {"labels": {"team": "a"}}}));
    for cause in [by_edit, by_label] {
        let mut cluster = java_app();
        cluster.edit(json!({"rollout": null}));
        cluster.settle();
        let mut cluster = as_from_first_release(cluster);
        let before = cluster.template(Kind::Deployment);
        set_password(&mut cluster, "second");
        let written = json!({"metadata": {"managedFields": [{"time": "2020-01-01T00:00:00Z"}]}});
        cluster.patch(&key(Kind::Secret, "password"), written);
        assert_eq!((reasons(&cluster.plan()), cluster.plan().blockers.len()), (vec!["SecretNotUsable"], 0));
        assert_eq!(cluster.act(), [""; 0]);

        cause(&mut cluster);
        let is_rewritten = |it: &Cluster| it.issued(SECRET).unwrap().store_password.unwrap() == "second";
        for _ in 0..5 {
            cluster.act();
            assert_eq!(cluster.template(Kind::Deployment) != before, is_rewritten(&cluster));
            cluster.run_cert_manager();
        }
        assert!(is_rewritten(&cluster));
    }
}

#[test]
fn a_store_that_cert_manager_has_given_the_new_password_needs_only_the_rollout() {
    let mut cluster = Cluster::running(with_store(json!({"create": true, "password": "first"})));
    cluster.edit(with_store(json!({"password": "second"})));
    cluster.act();
    cluster.change_secret(SECRET, |issued| issued.store_password = Some("second".to_owned()));
    cluster.run_cert_manager();
    assert_eq!(cluster.act(), [RESTART]);
}

#[test]
fn a_missing_password_brings_neither() {
    let mut cluster = java_app();
    cluster.delete(&key(Kind::Secret, "password"));
    let plan = cluster.plan();
    // Once for cert-manager, and once for the pods, which also refer to it.
    assert_eq!(reasons(&plan), ["DependencyMissing"; 2]);
    assert!(plan.warnings[0].message.contains("can neither write the store nor renew"), "{:?}", plan.warnings);
    assert_eq!(cluster.act(), [""; 0]);
}

#[test]
fn in_a_secret_of_the_users_every_byte_counts() {
    let mut cluster = Cluster::with(json!({"service": {"certificateSecretRef": "own"}}));
    cluster.put_secret("own", Issued { store_password: Some("first".to_owned()), ..cluster.leaf_from(Ca::Other) });
    cluster.settle();
    cluster.change_secret("own", |issued| issued.salt += 1);
    assert_eq!(cluster.act(), [RESTART]);
}

#[test]
fn a_member_is_waited_for_while_its_store_is_reissued_unless_that_never_ends() {
    let mut cluster = java_app();
    cluster.certificate_events = Some(json!([]));
    cluster.edit(json!({"trust": {}}));
    cluster.settle();
    set_password(&mut cluster, "second");
    cluster.put_ca("rco-custom-ca-tls", Ca::Custom);
    cluster.run_until_quiet(Cluster::run_operator);
    for expected in [false, true] {
        let is_stuck = |copy| Copy::read(cluster.json(copy)).unwrap().notes.is_stuck;
        assert_eq!(Vec::from_iter(cluster.keys(&[Kind::Copy]).iter().map(is_stuck)), [expected]);
        cluster.wait(601);
        cluster.run_until_quiet(Cluster::run_operator);
    }
}
