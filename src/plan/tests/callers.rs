//! Whom an app lets in, apart from whom it may call.

use serde_json::{Value, json};

use super::{
    connections::{API, WEB, pair, rolls, states},
    fleet::{connections, member},
    model::{Ca, Cluster, mounted},
};
use crate::{
    certs::{self, secret_value},
    plan::Kind,
};

const PARTNER: Ca = Ca::Custom;

fn list_partner(cluster: &mut Cluster, callers: Option<bool>) {
    cluster.put(&member(WEB).sibling(Kind::ConfigMap, "partner"), json!({"data": {"ca.crt": PARTNER.pem()}}));
    cluster.change(WEB, json!({"trust": {"configMaps": [{"name": "partner", "callers": callers}]}}));
}

#[test]
fn a_callees_root_lets_nobody_in() {
    let cluster = pair();
    assert_eq!(cluster.lets_in(WEB), [Ca::Generated]);
    assert_eq!(cluster.lets_in(API), [Ca::Generated, Ca::Elsewhere]);
}

#[test]
fn a_listed_root_lets_callers_in_only_while_its_entry_says_so() {
    let mut cluster = pair();
    for (callers, lets_in) in
        [(None, &[Ca::Generated][..]), (Some(true), &[Ca::Generated, PARTNER]), (Some(false), &[Ca::Generated])]
    {
        list_partner(&mut cluster, callers);
        cluster.settle();
        assert_eq!(cluster.lets_in(WEB), lets_in, "at once, with {callers:?}");
        assert_eq!(cluster.holds(WEB).1, [Ca::Generated, PARTNER, Ca::Elsewhere]);
        assert_eq!(rolls(&mut cluster), json!({}));
    }
}

#[test]
fn both_formats_hold_the_same_callers() {
    let mut cluster = pair();
    list_partner(&mut cluster, None);
    cluster.settle();
    let copy = member(WEB).sibling(Kind::Copy, mounted(cluster.template_of(WEB), "rco-trust").unwrap());
    let store = certs::trusted_by(&secret_value(cluster.json(&copy), ".callers-p12").unwrap());
    assert_eq!(Ca::all_in(&store.into_iter().map(|it| it.pem).collect::<String>()), [Ca::Generated]);
}

#[test]
fn a_callee_that_begins_to_call_back_gets_the_address_only_once_it_is_let_in() {
    let mut cluster = pair();
    cluster.change(WEB, json!({"suspend": true, "connections": {"from": [{"name": "api", "namespace": "back"}]}}));
    cluster.change(API, connections(&[WEB], &[WEB]));
    cluster.run_its_course();
    assert_eq!((cluster.variable(API, "WEB_URL"), &*states(&cluster, API)[0]), (None, "AwaitingTrust"));
    cluster.change(WEB, json!({"suspend": null}));
    cluster.run_its_course();
    assert_eq!(cluster.lets_in(WEB), [Ca::Generated, Ca::Elsewhere]);
    assert!(cluster.variable(API, "WEB_URL").is_some());
}

#[test]
fn a_caller_that_has_left_is_shut_out_although_it_is_still_called() {
    let mut cluster = Cluster::empty();
    cluster.add(WEB, connections(&[API], &[API]));
    cluster.add(API, connections(&[WEB], &[WEB]));
    cluster.run_its_course();
    cluster.change(API, json!({"connections": {"to": Value::Null}}));
    cluster.settle();
    assert_eq!(cluster.lets_in(WEB), [Ca::Generated, Ca::Elsewhere], "it stays for the delay");
    assert_eq!(rolls(&mut cluster)[WEB], 1);
    assert_eq!((cluster.lets_in(WEB), cluster.holds(WEB).1), (vec![Ca::Generated], vec![Ca::Generated, Ca::Elsewhere]));
}

#[test]
fn a_listed_root_for_callers_stays_while_its_list_cannot_be_read() {
    let mut cluster = pair();
    list_partner(&mut cluster, Some(true));
    cluster.run_its_course();
    cluster.delete(&member(WEB).sibling(Kind::ConfigMap, "partner"));
    cluster.renew(WEB);
    assert_eq!((&rolls(&mut cluster)[WEB], cluster.lets_in(WEB)), (&json!(1), vec![Ca::Generated, PARTNER]));
}
