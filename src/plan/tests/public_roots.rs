//! The store with the public roots: who gets it, what it holds, and what never takes it away.

use serde_json::{Value, json};

use super::{
    connections::rolls,
    fleet::member,
    model::{Ca, Cluster, mounted},
};
use crate::{
    certs::{self, Authority, secret_value},
    json::{self, Json},
    plan::{Key, Kind, PublicStore},
};

const APP: &str = "shop/app";
const FIRST: Ca = Ca::Itself(1);
const SECOND: Ca = Ca::Itself(2);
const RUNTIMES: [&str; 2] = ["python", "spring-boot"];

fn list() -> Key {
    Key::new(Kind::ConfigMap, "runtime-component-operator", "public")
}

fn put_list(cluster: &mut Cluster, text: &str) {
    cluster.settings.public_roots = Some(list().name.to_string());
    cluster.put(&list(), json!({"data": {"ca.crt": text}}));
}

fn running(runtime: &str, public: &[Ca]) -> Cluster {
    let mut cluster = Cluster::empty();
    put_list(&mut cluster, &public.iter().map(|it| it.pem()).collect::<String>());
    cluster.add(APP, json!({"trust": {"runtime": runtime}}));
    cluster.run_its_course();
    cluster
}

fn store(cluster: &Cluster, name: &str) -> Option<Key> {
    Some(member(name).sibling(Kind::Copy, mounted(cluster.template_of(name), "rco-trust-public")?))
}

fn certificates(cluster: &Cluster, store: &Key) -> Vec<Authority> {
    match secret_value(cluster.json(store), "truststore.p12") {
        Some(file) => certs::trusted_by(&file),
        None => Authority::parse_all(&secret_value(cluster.json(store), "ca.crt").unwrap()),
    }
}

/// The model's CAs that the app's next pod calls out with.
fn calls_out_with(cluster: &Cluster) -> Vec<Ca> {
    let all = certificates(cluster, &store(cluster, APP).unwrap());
    Ca::all_in(&all.into_iter().map(|it| it.pem).collect::<String>())
}

#[test]
fn a_runtime_that_would_lose_its_public_roots_gets_them() {
    let called = json!({"connections": {"from": [{"name": "web"}]}});
    let exposed = json!({"expose": true, "route": {"host": "a.example"}});
    let rows = [
        (json!({"runtime": "python"}), &called, true),
        (json!({"runtime": "spring-boot"}), &called, true),
        (json!({"runtime": "quarkus"}), &exposed, true),
        (json!({"runtime": "java"}), &json!({}), true),
        (json!({"runtime": "java"}), &called, false),
        (json!({"runtime": "java"}), &exposed, false),
        (json!({"runtime": "java", "publicRoots": true}), &called, true),
        (json!({"runtime": "python", "publicRoots": false}), &json!({}), false),
        (json!({"runtime": "node"}), &json!({}), false),
        (json!({}), &json!({}), false),
        (json!({"publicRoots": true}), &json!({}), true),
    ];
    for (trust, more, has_store) in rows {
        let (mut cluster, mut spec) = (Cluster::empty(), json!({"trust": trust}));
        json::merge(&mut spec, more.clone());
        cluster.add(APP, spec.clone());
        cluster.settle();
        let count = store(&cluster, APP).map(|store| certificates(&cluster, &store).len());
        assert_eq!(count, has_store.then(|| certs::mozilla_roots().count() + 1), "{spec}");
        assert_eq!((cluster.holds(APP).1, cluster.lets_in(APP)), (vec![Ca::Generated], vec![Ca::Generated]));
        let says_why = cluster.condition_of(APP, "Reconciled").1.contains("a bare JVM would let their clients in");
        assert_eq!(says_why, trust["runtime"] == "java" && !has_store, "{spec}");
    }
}

#[test]
fn members_of_a_namespace_share_a_store_if_they_need_the_same() {
    let mut cluster = running("python", &[FIRST]);
    cluster.put(&member(APP).sibling(Kind::ConfigMap, "partner"), json!({"data": {"ca.crt": Ca::Custom.pem()}}));
    cluster.add("shop/same", json!({"trust": {"runtime": "python"}}));
    cluster.add("shop/more", json!({"trust": {"runtime": "python", "configMaps": [{"name": "partner"}]}}));
    cluster.settle();
    assert_eq!(store(&cluster, APP), store(&cluster, "shop/same"));
    assert_eq!(cluster.keys(&[Kind::Copy]).iter().filter(|key| PublicStore::is_named(&key.name)).count(), 2);
    assert_eq!(calls_out_with(&cluster), [Ca::Generated, FIRST]);
    let shared = cluster.json(&store(&cluster, APP).unwrap());
    assert_eq!((shared.at("/immutable"), shared.at("/metadata/ownerReferences")), (&json!(true), &Value::Null));
}

#[test]
fn a_newer_list_restarts_nothing_and_comes_with_the_next_rollout() {
    let occasions: [fn(&mut Cluster); 2] =
        [|cluster| cluster.renew(APP), |cluster| cluster.change(APP, json!({"applicationImage": "app:2"}))];
    for (runtime, occasion) in RUNTIMES.into_iter().flat_map(|runtime| occasions.map(|it| (runtime, it))) {
        let mut cluster = running(runtime, &[FIRST]);
        let writes = cluster.writes;
        // To the built-in list it makes no difference which list came before: another release's, or this.
        cluster.settings.public_roots = None;
        assert_eq!((rolls(&mut cluster), cluster.writes), (json!({}), writes));
        put_list(&mut cluster, &SECOND.pem());
        assert_eq!((rolls(&mut cluster), calls_out_with(&cluster)), (json!({}), vec![Ca::Generated, FIRST]));
        occasion(&mut cluster);
        assert_eq!((rolls(&mut cluster), calls_out_with(&cluster)), (json!({APP: 1}), vec![Ca::Generated, SECOND]));
    }
}

#[test]
fn a_bad_list_is_named_and_takes_nothing_from_an_app_that_runs() {
    type Damage = fn(&mut Cluster);
    let defects: [(Damage, &str); 5] = [
        (|cluster| cluster.delete(&list()), "does not exist"),
        (|cluster| cluster.put(&list(), json!({"data": {"roots.pem": SECOND.pem()}})), "ca.crt"),
        (|cluster| put_list(cluster, ""), "ca.crt"),
        (|cluster| put_list(cluster, &(SECOND.pem() + &FIRST.pem()[..200])), "ca.crt"),
        (|cluster| put_list(cluster, &SECOND.pem().replace('M', "!")), "ca.crt"),
    ];
    for (runtime, (damage, words)) in RUNTIMES.into_iter().flat_map(|runtime| defects.map(|it| (runtime, it))) {
        let mut cluster = running(runtime, &[FIRST]);
        damage(&mut cluster);
        cluster.add("shop/new", json!({"trust": {"runtime": runtime}}));
        assert_eq!(rolls(&mut cluster), json!({}));
        for (reason, message) in [cluster.condition_of(APP, "Warning"), cluster.condition_of("shop/new", "Reconciled")]
        {
            assert!(reason == "DependencyMissing" && message.contains(words), "{reason}: {message}");
            assert!(message.contains("named by the setting publicRoots"), "{message}");
        }
        assert!(cluster.template_of("shop/new").is_null());

        // A change of CA makes new stores, and they get the list of the old one.
        cluster.put_ca("rco-custom-ca-tls", Ca::Custom);
        cluster.run_its_course();
        assert_eq!((cluster.holds(APP).0, calls_out_with(&cluster)), (Some(Ca::Custom), vec![Ca::Custom, FIRST]));
    }
}

#[test]
fn no_store_is_made_from_a_list_that_has_changed_since_the_cache_saw_it() {
    let mut cluster = running("python", &[FIRST]);
    let store = store(&cluster, APP).unwrap();
    cluster.delete(&store);
    cluster.deliver_events(Kind::Copy);
    cluster.delete(&list());
    cluster.round(&member(APP), &mut || None);
    assert!(!cluster.has(&store));
}

#[test]
fn a_distrusted_public_root_goes_at_once() {
    for runtime in RUNTIMES {
        let mut cluster = running(runtime, &[FIRST, SECOND]);
        cluster.settings.distrusted_roots.push(FIRST.id());
        cluster.has_rollout_slot = false;
        assert_eq!((rolls(&mut cluster), calls_out_with(&cluster)), (json!({APP: 1}), vec![Ca::Generated, SECOND]));
    }
}

#[test]
fn a_store_that_is_lost_comes_back_with_no_restart() {
    for more in [json!({}), json!({"suspend": true}), json!({"pullPolicy": "mistyped"})] {
        let mut cluster = running("spring-boot", &[FIRST]);
        cluster.change(APP, more.clone());
        cluster.delete(&store(&cluster, APP).unwrap());
        assert_eq!((rolls(&mut cluster), calls_out_with(&cluster)), (json!({}), vec![Ca::Generated, FIRST]), "{more}");
    }
}

#[test]
fn a_bare_jvm_loses_its_public_roots_with_the_edit_that_admits_callers() {
    let mut cluster = running("java", &[FIRST]);
    cluster.change(APP, json!({"connections": {"from": [{"name": "web"}]}}));
    assert_eq!((rolls(&mut cluster), store(&cluster, APP)), (json!({APP: 1}), None));
}
