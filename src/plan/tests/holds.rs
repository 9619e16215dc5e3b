//! An edit that waits for a new callee to trust its member, and what may not wait behind it.

use serde_json::json;

use super::{
    addresses::{move_and_close_old_port, pairs_with_the_users_own_url},
    connections::{API, WEB, pair, rolls},
    fleet::connections,
    model::{Ca, Cluster, key},
};
use crate::plan::{Key, Kind};

const STORE: &str = "third/store";

fn add_store(cluster: &mut Cluster, callers: &[&str]) {
    cluster.put_ca_at(&Key::new(Kind::Secret, "third", "rco-custom-ca-tls"), Ca::Custom);
    cluster.add(STORE, connections(&[], callers));
    cluster.run_its_course();
}

/// Its new callee is suspended, and so never comes to trust it.
fn hold_an_edit(cluster: &mut Cluster) {
    add_store(cluster, &[WEB]);
    cluster.change(STORE, json!({"suspend": true}));
    cluster.change(WEB, connections(&[API, STORE], &[]));
    assert_eq!(rolls(cluster), json!({}));
}

fn with_held_edit() -> Cluster {
    let mut cluster = pair();
    hold_an_edit(&mut cluster);
    cluster
}

#[test]
fn three_members_that_are_connected_at_once_never_run_without_their_address() {
    let mut cluster = Cluster::empty();
    [WEB, API].into_iter().for_each(|name| cluster.add(name, json!({"trust": {}})));
    add_store(&mut cluster, &[API]);
    cluster.change(WEB, connections(&[API], &[]));
    cluster.change(API, connections(&[STORE], &[WEB]));
    assert_eq!(rolls(&mut cluster), json!({WEB: 1, API: 2, STORE: 1}), "one is for the caller's root");
    assert!(cluster.variable(WEB, "API_URL").is_some() && cluster.variable(API, "STORE_URL").is_some());
}

#[test]
fn another_callees_new_address_waits_while_the_old_one_works() {
    let mut cluster = with_held_edit();
    cluster.change(API, json!({"service": {"port": 9443}}));
    assert_eq!(rolls(&mut cluster), json!({API: 1}));
    assert!(cluster.condition_of(API, "Reconciled").1.starts_with("Port 8080 of the Service stays"));
}

#[test]
fn another_callees_new_address_does_not_wait() {
    let mut cluster = with_held_edit();
    move_and_close_old_port(&mut cluster);
    cluster.run_its_course();
    assert_eq!(cluster.variable(WEB, "API_URL"), Some("https://api.back.svc:9443"));
}

#[test]
fn nor_does_it_after_a_first_attempt_has_failed() {
    let mut cluster = with_held_edit();
    move_and_close_old_port(&mut cluster);
    cluster.refused.insert(Kind::Deployment);
    cluster.settle();
    cluster.refused.clear();
    cluster.run_its_course();
    assert_eq!(cluster.variable(WEB, "API_URL"), Some("https://api.back.svc:9443"));
}

#[test]
fn a_callee_whose_variable_is_the_users_own_does_not_lift_the_wait() {
    for (way, mut cluster) in pairs_with_the_users_own_url() {
        let before = cluster.template_of(WEB).clone();
        hold_an_edit(&mut cluster);
        move_and_close_old_port(&mut cluster);
        cluster.run_its_course();
        assert_eq!(*cluster.template_of(WEB), before, "{way}");
    }
}

#[test]
fn an_edit_that_gives_up_addresses_set_by_hand_waits_too() {
    let mut cluster = pair();
    let by_hand = ["API_URL", "STORE_URL"].map(|name| json!({"name": name, "value": "https://example.com"}));
    cluster.change(WEB, json!({"env": by_hand}));
    hold_an_edit(&mut cluster);
    cluster.change(WEB, json!({"env": null}));
    assert_eq!(rolls(&mut cluster), json!({}));
}

#[test]
fn a_new_address_is_delivered_although_another_variable_has_it_already() {
    let (mut cluster, next) = (pair(), "https://api.back.svc:9443");
    cluster.change(WEB, json!({"env": [{"name": "API_NEXT", "value": next}]}));
    hold_an_edit(&mut cluster);
    move_and_close_old_port(&mut cluster);
    cluster.run_its_course();
    assert_eq!(cluster.variable(WEB, "API_URL"), Some(next));
}

#[test]
fn a_caller_that_joins_meanwhile_keeps_its_root_when_it_is_passed_over() {
    let mut cluster = Cluster::empty();
    let add_caller = |cluster: &mut Cluster, name| {
        cluster.add(name, connections(&[API], &[]));
        cluster.change(
            name,
            json!({"service": {"certificate": {"issuerRef": {"kind": "ClusterIssuer", "name": "company"}}}}),
        );
    };
    cluster.put_company_ca(Ca::Other);
    cluster.add(API, connections(&[], &[WEB, "back/job"]));
    add_caller(&mut cluster, "back/job");
    add_store(&mut cluster, &[API]);
    cluster.change(STORE, json!({"suspend": true}));
    cluster.change(API, connections(&[STORE], &[WEB, "back/job"]));
    add_caller(&mut cluster, WEB);
    cluster.run_its_course();

    cluster.unlistable = Some("shop");
    cluster.pass_over("shop/*");
    cluster.change(STORE, json!({"suspend": false}));
    cluster.change("back/job", json!({"service": null}));
    cluster.run_its_course();
    assert!(cluster.holds(API).1.contains(&Ca::Other));
}

#[test]
fn a_renewal_does_not_wait() {
    let mut cluster = with_held_edit();
    cluster.renew(WEB);
    assert_eq!((rolls(&mut cluster), cluster.variable(WEB, "STORE_URL")), (json!({WEB: 1}), None));
    let mounted = cluster.holdings(&key(Kind::Component, "web"), cluster.template_of(WEB)).flatten().unwrap();
    assert_eq!(mounted.leaf, cluster.issued("web-svc-tls-cm"));
}

#[test]
fn a_change_of_root_under_a_working_connection_does_not_wait() {
    for (namespace, moving) in [("back", API), ("shop", WEB)] {
        let mut cluster = with_held_edit();
        cluster.put_ca_at(&Key::new(Kind::Secret, namespace, "rco-custom-ca-tls"), Ca::Other);
        cluster.run_its_course();
        assert_eq!(cluster.holds(moving).0, Some(Ca::Other), "{namespace}");
        assert!(cluster.status_of(WEB)["rotation"].is_null(), "{namespace}");
    }
}

#[test]
fn a_working_callers_change_of_root_does_not_wait() {
    let mut cluster = pair();
    add_store(&mut cluster, &[API]);
    cluster.change(STORE, json!({"suspend": true}));
    cluster.change(API, connections(&[STORE], &[WEB]));
    assert_eq!(rolls(&mut cluster), json!({}));
    cluster.put_ca_at(&key(Kind::Secret, "rco-custom-ca-tls"), Ca::Other);
    cluster.run_its_course();
    assert_eq!(cluster.holds(WEB).0, Some(Ca::Other));
}

#[test]
fn nothing_that_a_peer_does_lets_pods_start_without_their_listed_roots() {
    let changes: [fn(&mut Cluster); 2] = [
        |cluster| cluster.put_ca_at(&Key::new(Kind::Secret, "back", "rco-custom-ca-tls"), Ca::Other),
        |cluster| cluster.change(API, json!({"service": {"port": 9443}})),
    ];
    for change in changes {
        let mut cluster = pair();
        cluster.change(WEB, json!({"trust": {"runtime": "java", "configMaps": [{"name": "misspelt"}]}}));
        change(&mut cluster);
        cluster.run_its_course();
        assert_eq!(cluster.variable(WEB, "_JAVA_OPTIONS"), None);
    }
}
