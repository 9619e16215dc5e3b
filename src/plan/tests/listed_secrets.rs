//! Roots from a Secret that someone else's operator keeps, and that may hold the CA's key.

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    connections::rolls,
    model::{Ca, Cluster, DAY, key},
};
use crate::{
    certs::{secret_keys, secret_text},
    plan::Kind,
};

const APP: &str = "shop/app";
const OLD: Ca = Ca::Custom;
const NEW: Ca = Ca::Other;

fn publish(cluster: &mut Cluster, files: &[(&str, String)]) {
    let data: Value = files.iter().map(|(name, text)| (*name, BASE64_STANDARD.encode(text))).collect();
    cluster.put(&key(Kind::Secret, "pg-ca"), json!({"data": data}));
}

fn listing(pattern: &str, files: &[(&str, String)]) -> Cluster {
    let mut cluster = Cluster::empty();
    publish(&mut cluster, files);
    cluster.add(APP, json!({"trust": {"secrets": [{"name": "pg-ca", "key": pattern}]}}));
    cluster.run_its_course();
    cluster
}

#[test]
fn a_pattern_follows_a_root_that_moves_to_another_key_and_then_goes() {
    let mut cluster = listing("*.crt", &[("ca.crt", OLD.pem()), ("ca.password", "secret".into())]);
    assert_eq!((cluster.holds(APP).1, cluster.lets_in(APP)), (vec![Ca::Generated, OLD], vec![Ca::Generated]));
    publish(&mut cluster, &[("ca.crt", NEW.pem()), ("ca-2027-01-15T08-00-00Z.crt", OLD.pem())]);
    assert_eq!((rolls(&mut cluster), cluster.holds(APP).1), (json!({APP: 1}), vec![Ca::Generated, OLD, NEW]));
    publish(&mut cluster, &[("ca.crt", NEW.pem())]);
    cluster.settle();
    assert_eq!(cluster.holds(APP).1, [Ca::Generated, OLD, NEW], "it stays for the delay");
    assert_eq!((rolls(&mut cluster), cluster.holds(APP).1), (json!({APP: 1}), vec![Ca::Generated, NEW]));

    let renewed = NEW.but(|it| it.expires += DAY);
    publish(&mut cluster, &[("ca.crt", renewed.pem())]);
    assert_eq!(rolls(&mut cluster), json!({APP: 1}));
    let has_renewal = |copy| secret_text(cluster.json(copy), ".roots-pem").contains(&renewed.pem());
    assert!(cluster.keys(&[Kind::Copy]).iter().any(has_renewal));
}

#[test]
fn the_cas_key_goes_nowhere_although_it_is_in_the_same_file() {
    let private = rcgen::KeyPair::generate().unwrap().serialize_pem();
    let mut cluster = listing("", &[("ca.crt", private.clone() + &OLD.pem()), ("ca.key", private.clone())]);
    assert_eq!(cluster.holds(APP).1, [Ca::Generated, OLD]);
    cluster.delete(&key(Kind::Secret, "pg-ca"));
    let line = private.lines().nth(2).unwrap();
    for object in cluster.keys(Kind::ALL).iter().map(|key| cluster.json(key)) {
        let files: String = secret_keys(object).map(|key| secret_text(object, key)).collect();
        assert!(!files.contains(line) && !object.to_string().contains(line), "{object}");
    }
}

#[test]
fn a_bad_secret_is_named_and_takes_no_root_away() {
    type Act = fn(&mut Cluster);
    let rows: [(Act, &str); 4] = [
        (|it| it.delete(&key(Kind::Secret, "pg-ca")), "does not exist"),
        (|it| publish(it, &[("ca.pem", NEW.pem())]), "has no key \"*.crt\" with a PEM certificate"),
        (|it| publish(it, &[("ca.crt", String::new()), ("next.crt", NEW.pem())]), "has no key \"ca.crt\" with"),
        (|it| publish(it, &[("ca.crt", OLD.pem()[..200].into())]), "has a key \"ca.crt\" that"),
    ];
    for (damage, words) in rows {
        let mut cluster = listing("*.crt", &[("ca.crt", OLD.pem())]);
        damage(&mut cluster);
        cluster.renew(APP);
        assert_eq!((rolls(&mut cluster), cluster.holds(APP).1), (json!({APP: 1}), vec![Ca::Generated, OLD]));
        let (reason, message) = cluster.condition_of(APP, "Reconciled");
        let expected = format!("Secret pg-ca, named by spec.trust.secrets, {words}");
        assert!(reason == "DependencyMissing" && message.contains(&expected), "{message}");
    }
}

#[test]
fn a_new_listed_root_is_first_in_the_queue() {
    let mut cluster = listing("", &[("ca.crt", OLD.pem())]);
    cluster.has_rollout_slot = false;
    publish(&mut cluster, &[("ca.crt", NEW.pem())]);
    cluster.settle();
    assert_eq!(cluster.plan().slot_request.map(|it| it.expires), Some(Timestamp::MIN));
}

#[test]
fn a_bad_pattern_is_refused() {
    for (field, pattern, words) in [
        ("secrets", "*.*", "spec.trust.secrets[0].key: only a Secret's key may have a `*`, and only one"),
        ("configMaps", "*.crt", "spec.trust.configMaps[0].key: only a Secret's key"),
        ("secrets", "ca/*", "spec.trust.secrets[0].key"),
    ] {
        let blockers = Cluster::with(json!({"trust": {field: [{"name": "ca", "key": pattern}]}})).plan().blockers;
        assert!(blockers.len() == 1 && blockers[0].message.contains(words), "{blockers:?}");
    }
}
