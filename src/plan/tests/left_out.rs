//! Roots that a member's runtime cannot load, and callers for whom a Java server has no room.

use serde_json::{Value, json};

use super::{
    fleet::{connections, member},
    model::{Ca, Cluster, mounted},
};
use crate::{
    certs::{self, Authority, secret_value},
    json::{self, Json},
    plan::{Key, Kind, World},
};

const API: &str = "back/api";
const WEB: &str = "front/web";
const ODD: &str = "edge/odd";
const COMPANY: Ca = Ca::Other;
const NEXT: Ca = Ca::Itself(1);
const NAMELESS: &str = "has an empty subject or issuer, so Java cannot load it";

fn named(number: u8, length: usize) -> Ca {
    Ca::Itself(10 + number).but(|it| it.name = format!("{number:0length$}"))
}

fn nameless(number: u8) -> Ca {
    Ca::Itself(10 + number).but(|it| it.name.clear())
}

/// `api` is called by `web`, and admits the namespace `edge`. Only the former's calls are checked at each step.
fn with_api(trust: Value) -> Cluster {
    let mut cluster = Cluster::on_company_ca(COMPANY);
    let from = json!([{"name": "web", "namespace": "front"}, {"namespace": "edge"}]);
    cluster.add(API, json!({"trust": trust, "connections": {"from": from}}));
    cluster.add(WEB, connections(&[API], &[]));
    cluster
}

fn give_certificate(cluster: &mut Cluster, app: &str, ca: Ca) {
    let (key, mut issued) = (member(app), cluster.leaf_from(ca));
    issued.names = vec![format!("{}.{}.svc", key.name, key.namespace)];
    cluster.put(&Key { kind: Kind::Secret, ..key }, issued.secret());
}

fn add_with_own_certificate(cluster: &mut Cluster, app: &str, ca: Ca, mut spec: Value) {
    give_certificate(cluster, app, ca);
    json::merge(&mut spec, json!({"service": {"certificateSecretRef": *member(app).name}}));
    cluster.add(app, spec);
}

fn add_caller(cluster: &mut Cluster, app: &str, ca: Ca) {
    add_with_own_certificate(cluster, app, ca, connections(&[API], &[]));
}

/// As `run_its_course`, where some calls are bound to fail.
fn rest(cluster: &mut Cluster) {
    for _ in 0..8 {
        cluster.settle();
        cluster.wait(300);
    }
}

/// The state and the message.
fn connection<'a>(cluster: &'a Cluster, app: &str, peer: &str) -> (&'a str, &'a str) {
    let all = cluster.status_of(app).items("/connections");
    let found = all.iter().find(|it| *it.text("/name") == *member(peer).name).unwrap();
    (found.text("/state"), found.text("/message"))
}

#[track_caller]
fn assert_both_ends_say(cluster: &Cluster, caller: &str, callee: &str, words: &str) {
    for (app, peer) in [(caller, callee), (callee, caller)] {
        let (state, message) = connection(cluster, app, peer);
        assert!(state == "Unverifiable" && message.contains(words), "{app}: {state}: {message}");
        assert_eq!(cluster.condition_of(app, "Warning").0, "CertificateUnverifiable", "{app}");
        assert_eq!(cluster.condition_of(app, "Ready").0, "ApplicationReady", "{app}");
    }
}

#[track_caller]
fn assert_is_live(cluster: &Cluster, caller: &str, callee: &str) {
    assert_eq!([connection(cluster, caller, callee).0, connection(cluster, callee, caller).0], ["Live"; 2], "{caller}");
}

#[track_caller]
fn assert_warns(cluster: &Cluster, app: &str, words: &[&str]) {
    let (_, message) = cluster.condition_of(app, "Warning");
    assert!(words.iter().all(|words| message.contains(words)), "{app}: {message}");
}

fn file(cluster: &Cluster, app: &str, volume: &str, key: &str) -> Vec<u8> {
    let secret = member(app).sibling(Kind::Copy, mounted(cluster.template_of(app), volume).unwrap());
    secret_value(cluster.json(&secret), key).unwrap()
}

fn change_company_ca(cluster: &mut Cluster) {
    cluster.put_company_ca(NEXT);
    cluster.renew_probes();
}

#[test]
fn a_callers_root_stays_out_of_the_stores_that_it_would_spoil() {
    let huge = named(0, 40_000);
    for (runtime, ca, why) in [
        ("java", nameless(0), Some(NAMELESS)),
        ("spring-boot", nameless(0), Some(NAMELESS)),
        ("quarkus", nameless(0), Some(NAMELESS)),
        ("liberty", nameless(0), Some(NAMELESS)),
        ("node", nameless(0), None),
        ("python", nameless(0), None),
        ("go", nameless(0), None),
        ("node", huge, Some("is larger than 64 KiB")),
        ("java", named(0, 5000), Some("room for only 4 KiB of names from one caller")),
        ("node", named(0, 5000), None),
    ] {
        let mut cluster = with_api(json!({"runtime": runtime}));
        cluster.run_its_course();
        let template = cluster.template_of(API).clone();
        add_caller(&mut cluster, ODD, ca);
        rest(&mut cluster);
        assert_eq!(*cluster.template_of(API) == template, why.is_some(), "{runtime}");
        assert_eq!(cluster.holds(API).1.contains(&ca), why.is_none(), "{runtime}");
        assert_is_live(&cluster, WEB, API);
        match why {
            Some(why) => assert_both_ends_say(&cluster, ODD, API, why),
            None => assert_is_live(&cluster, ODD, API),
        }
    }
}

#[test]
fn with_no_runtime_only_javas_files_lack_the_root() {
    let mut cluster = with_api(json!({}));
    add_caller(&mut cluster, ODD, nameless(0));
    cluster.run_its_course();
    assert_is_live(&cluster, ODD, API);
    assert_eq!(certs::trusted_by(&file(&cluster, API, "rco-trust", ".roots-p12")).len(), 1);
    assert!(cluster.condition_of(API, "Reconciled").1.contains("If the app runs on Java, set spec.trust.runtime"));
}

#[test]
fn a_caller_that_is_left_out_holds_up_nobody_and_gets_in_with_a_better_root() {
    let mut cluster = with_api(json!({"runtime": "java"}));
    add_caller(&mut cluster, ODD, nameless(0));
    cluster.run_its_course();
    change_company_ca(&mut cluster);
    cluster.run_its_course();
    for app in [API, WEB] {
        assert_eq!((cluster.holds(app), cluster.status_of(app).get("rotation")), ((Some(NEXT), vec![NEXT]), None));
    }

    // Its own renewals do not wait for a callee that will never take them.
    give_certificate(&mut cluster, ODD, nameless(1));
    cluster.run_its_course();
    assert_eq!(cluster.holds(ODD).0, Some(nameless(1)));
    cluster.keys(&[Kind::Copy]).iter().filter(|it| it.name.starts_with("odd")).for_each(|it| cluster.delete(it));
    rest(&mut cluster);
    assert_eq!(cluster.holds(ODD).0, Some(nameless(1)));

    give_certificate(&mut cluster, ODD, Ca::Custom);
    cluster.run_its_course();
    assert_is_live(&cluster, ODD, API);
    assert_eq!([API, ODD].map(|app| cluster.condition_of(app, "Warning").1), [""; 2]);
}

#[test]
fn a_caller_that_gets_in_is_not_moved_to_a_root_that_would_not() {
    let mut cluster = with_api(json!({"runtime": "java"}));
    add_caller(&mut cluster, ODD, Ca::Custom);
    cluster.run_its_course();
    give_certificate(&mut cluster, ODD, nameless(0));
    assert_eq!(cluster.run_its_course().get(API), None);
    assert_eq!((cluster.holds(ODD).0, cluster.lets_in(API)), (Some(Ca::Custom), vec![Ca::Custom, COMPANY]));
    assert_is_live(&cluster, ODD, API);
    assert_warns(&cluster, ODD, &["edge/odd cannot move", NAMELESS]);

    change_company_ca(&mut cluster);
    cluster.run_its_course();
    assert_eq!(cluster.holds(API), (Some(NEXT), vec![Ca::Custom, NEXT]));
}

#[test]
fn a_callees_root_stays_out_too_and_its_other_callers_have_it() {
    const JVM: &str = "front/jvm";
    let mut cluster = Cluster::on_company_ca(COMPANY);
    cluster.add(WEB, connections(&[ODD], &[]));
    cluster.add(JVM, connections(&[ODD], &[]));
    cluster.change(JVM, json!({"trust": {"runtime": "java", "publicRoots": false}}));
    add_with_own_certificate(&mut cluster, ODD, nameless(0), connections(&[], &[JVM, WEB]));
    rest(&mut cluster);
    give_certificate(&mut cluster, ODD, nameless(1));
    rest(&mut cluster);
    assert_eq!((cluster.holds(ODD).0, cluster.holds(JVM).1), (Some(nameless(1)), vec![COMPANY]));
    assert_both_ends_say(&cluster, JVM, ODD, "Calls fail: the store of front/jvm lacks the root");
    assert_is_live(&cluster, WEB, ODD);
}

#[test]
fn an_app_is_not_moved_to_a_root_of_its_own_that_it_cannot_load_and_others_on_its_issuer_go_on() {
    let mut cluster = with_api(json!({"runtime": "java"}));
    cluster.add("far/other", json!({"trust": {}}));
    cluster.run_its_course();
    cluster.put_company_ca(nameless(0));
    cluster.renew_probes();
    cluster.run_its_course();
    assert_eq!(cluster.holds(API), (Some(COMPANY), vec![COMPANY]));
    assert_eq!([cluster.holds(WEB).0, cluster.holds("far/other").0], [Some(COMPANY), Some(nameless(0))]);
    assert_warns(&cluster, API, &["back/api cannot move", NAMELESS]);
}

#[test]
fn one_such_root_among_an_issuers_holds_up_no_start_and_no_change_of_ca() {
    let list_roots = |cluster: &mut Cluster, ca: Ca| {
        let own_namespace = cluster.world(&member(API)).own_namespace();
        let roots = json!({"data": {"ca.crt": ca.pem() + &nameless(0).pem()}});
        cluster.put(&Key::new(Kind::ConfigMap, &own_namespace, "roots"), roots);
    };
    let mut cluster = with_api(json!({"runtime": "java"}));
    cluster.settings.service_issuer_roots = Some("roots".into());
    list_roots(&mut cluster, COMPANY);
    cluster.run_its_course();
    cluster.add(ODD, connections(&[API], &[]));
    cluster.run_its_course();
    assert_is_live(&cluster, ODD, API);
    assert_warns(&cluster, API, &[NAMELESS]);

    list_roots(&mut cluster, NEXT);
    change_company_ca(&mut cluster);
    cluster.run_its_course();
    assert_eq!(cluster.holds(API), (Some(NEXT), vec![NEXT]));
    assert_eq!([WEB, ODD].map(|app| cluster.holds(app).0), [Some(NEXT); 2]);
}

#[test]
fn a_listed_or_public_root_that_cannot_be_loaded_is_named() {
    let list = json!({"data": {"ca.crt": Ca::Custom.pem() + &nameless(0).pem()}});
    for (runtime, is_left_out) in [("spring-boot", true), ("python", false)] {
        let mut cluster = with_api(json!({"runtime": runtime, "configMaps": [{"name": "partners", "callers": true}]}));
        cluster.put(&member(API).sibling(Kind::ConfigMap, "partners"), list.clone());
        let public = json!({"data": {"ca.crt": nameless(1).pem() + &NEXT.pem()}});
        let own_namespace = cluster.world(&member(API)).own_namespace();
        cluster.put(&Key::new(Kind::ConfigMap, &own_namespace, "public"), public);
        cluster.settings.public_roots = Some("public".into());
        cluster.run_its_course();
        assert_eq!(cluster.condition_of(API, "Ready").0, "ApplicationReady");
        assert_eq!(cluster.lets_in(API).len(), if is_left_out { 2 } else { 3 });
        if is_left_out {
            assert_eq!(certs::trusted_by(&file(&cluster, API, "rco-trust-public", "truststore.p12")).len(), 3);
            let entry = r#"partners, named by spec.trust.configMaps, has a key "ca.crt" whose certificate number 2"#;
            assert_warns(
                &cluster,
                API,
                &[entry, r#"publicRoots, has a key "ca.crt" whose certificate number 1"#, NAMELESS],
            );
        } else {
            assert_eq!(Authority::parse_all(&file(&cluster, API, "rco-trust-public", "ca.crt")).len(), 5);
            assert_eq!(cluster.condition_of(API, "Warning").1, "");
        }
    }
}

#[test]
fn pods_that_fail_on_such_a_root_are_replaced_at_once() {
    for kind in [json!({}), json!({"statefulSet": {}})] {
        let mut cluster = with_api(json!({}));
        cluster.change(API, kind);
        cluster.broken = |cluster, pod| {
            let holds = cluster.holdings(&pod.workload, &pod.template).flatten();
            &*pod.workload.name == "api" && holds.is_some_and(|it| it.trusts.contains(&nameless(0)))
        };
        add_caller(&mut cluster, ODD, nameless(0));
        rest(&mut cluster);
        assert!(cluster.pods.iter().any(|pod| !pod.is_ready));
        cluster.change(API, json!({"trust": {"runtime": "java"}}));
        cluster.settle();
        assert_eq!(cluster.condition_of(API, "Ready").0, "ApplicationReady");
        assert!(cluster.pods.iter().all(|pod| pod.is_ready));
    }
}

#[test]
fn a_mistake_in_the_runtimes_name_brings_no_such_root_to_running_pods() {
    let mut cluster = with_api(json!({"runtime": "java"}));
    add_caller(&mut cluster, ODD, nameless(0));
    cluster.run_its_course();
    cluster.change(API, json!({"trust": {"runtime": "jaava"}}));
    assert_eq!((cluster.run_its_course().get(API), cluster.holds(API).1), (None, vec![COMPANY]));
}

/// Eight such names fill the room for newcomers.
const LONG: usize = 3000;

fn caller(number: u8) -> String {
    format!("edge/c{number:02}")
}

fn add_callers(cluster: &mut Cluster, numbers: std::ops::Range<u8>) {
    numbers.for_each(|number| add_caller(cluster, &caller(number), named(number, LONG)));
    cluster.run_its_course();
}

fn live_callers(cluster: &Cluster) -> Vec<u8> {
    let is_live = |app: &str| cluster.has(&member(app)) && connection(cluster, app, API).0 == "Live";
    (0..20).filter(|number| is_live(&caller(*number))).collect()
}

/// At each step, no pod of `api` names more than a Java caller takes.
fn rest_within_the_limit(cluster: &mut Cluster) {
    for _ in 0..12 {
        cluster.run_until_quiet(|cluster| {
            let size: usize = cluster.lets_in(API).iter().map(|ca| ca.profile().name.len() + 21).sum();
            assert!(size < 32_600, "{size}");
            cluster.run_operator() | cluster.run_cert_manager() | cluster.run_pods()
        });
        cluster.wait(300);
    }
}

#[test]
fn callers_keep_their_place_and_a_newcomer_gets_one_that_is_freed() {
    let mut cluster = with_api(json!({"runtime": "spring-boot", "publicRoots": false}));
    add_callers(&mut cluster, 1..10);
    assert_eq!(live_callers(&cluster), [1, 2, 3, 4, 5, 6, 7, 8]);
    let template = cluster.template_of(API).clone();
    add_callers(&mut cluster, 0..1);
    assert_eq!(cluster.template_of(API), &template);
    for number in [0, 9] {
        assert_both_ends_say(&cluster, &caller(number), API, "the 24 KiB that a Java server has for its roots' names");
    }

    // A root that has a place costs nothing more.
    add_caller(&mut cluster, &caller(10), named(1, LONG));
    cluster.delete(&member(&caller(2)));
    cluster.collect_garbage();
    rest_within_the_limit(&mut cluster);
    assert_eq!(live_callers(&cluster), [0, 1, 3, 4, 5, 6, 7, 8, 10]);
}

#[test]
fn a_full_store_has_room_for_everyones_change_of_ca() {
    let mut cluster = with_api(json!({"runtime": "java"}));
    add_callers(&mut cluster, 0..8);
    // Each step checks the calls of those that are named.
    let callers: Vec<_> = (0..8).map(caller).chain([WEB.to_owned()]).collect();
    cluster.change(API, connections(&[], &Vec::from_iter(callers.iter().map(String::as_str))));
    (0..8).for_each(|number| give_certificate(&mut cluster, &caller(number), named(20 + number, LONG)));
    change_company_ca(&mut cluster);
    for _ in 0..3 {
        cluster.run_its_course();
        assert!(cluster.holds(API).1.len() <= 12);
    }
    rest_within_the_limit(&mut cluster);
    assert_eq!((live_callers(&cluster).len(), cluster.holds(API).0, cluster.holds(API).1.len()), (8, Some(NEXT), 9));
    assert!((0..8).all(|number| cluster.holds(&caller(number)).0 == Some(named(20 + number, LONG))));
}

#[test]
fn a_store_past_the_limit_loses_callers_only_if_it_is_known_to_ask_for_certificates() {
    let mut cluster = with_api(json!({}));
    add_callers(&mut cluster, 0..12);
    cluster.change(API, json!({"trust": {"runtime": "spring-boot", "publicRoots": false}}));
    cluster.run_its_course();
    assert_eq!(live_callers(&cluster).len(), 12);
    assert_warns(&cluster, API, &["take more than 32 KiB, so Java callers give up"]);

    cluster.change(API, json!({"trust": {"mutual": true}}));
    cluster.settle();
    rest_within_the_limit(&mut cluster);
    assert_eq!(live_callers(&cluster), [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn a_list_with_too_many_names_lets_nobody_in_and_is_named() {
    let lists = json!([{"name": "many", "callers": true}, {"name": "few", "callers": true}]);
    let mut cluster = with_api(json!({"runtime": "quarkus", "publicRoots": false, "configMaps": lists}));
    let many: String = (0..12).map(|number| named(number, LONG).pem()).collect();
    for (name, roots) in [("many", many), ("few", Ca::Custom.pem())] {
        cluster.put(&member(API).sibling(Kind::ConfigMap, name), json!({"data": {"ca.crt": roots}}));
    }
    cluster.run_its_course();
    assert_eq!((cluster.lets_in(API), cluster.holds(API).1.len()), (vec![Ca::Custom, COMPANY], 14));
    assert_warns(&cluster, API, &["ConfigMap many, named by spec.trust.configMaps, has roots that let no caller in"]);
}
