//! Each way in which a root can change, and what holds a change up.

use serde_json::{Value, json};

use super::{
    fleet::{connections, member},
    model::{Ca, Cluster, key},
};
use crate::{
    certs::secret_value,
    json::Json,
    plan::{Key, Kind},
};

pub const WEB: &str = "shop/web";
pub const CART: &str = "shop/cart";
pub const API: &str = "back/api";
pub const PLAIN: &str = "shop/plain";
pub const OLD: Ca = Ca::Other;
pub const NEW: Ca = Ca::Itself(1);

/// Two that call each other, one with no connection, and one that is no member.
fn fleet(mut cluster: Cluster, certificate: Value) -> Cluster {
    cluster.add(WEB, connections(&[API], &[API]));
    cluster.add(API, connections(&[WEB], &[WEB]));
    cluster.add(CART, json!({"trust": {}}));
    cluster.add(PLAIN, json!({}));
    [WEB, CART].into_iter().for_each(|name| cluster.change(name, json!({"service": {"certificate": certificate}})));
    cluster.run_its_course();
    cluster
}

pub fn on_company_ca() -> Cluster {
    fleet(Cluster::on_company_ca(OLD), Value::Null)
}

pub fn replace_company_ca(cluster: &mut Cluster) {
    cluster.put_company_ca(NEW);
    cluster.renew_probes();
}

fn put_issuer(cluster: &mut Cluster, name: &str, ca: Ca) {
    cluster.put_ca(name, ca);
    cluster.put(&key(Kind::Issuer, name), json!({"spec": {"ca": {"secretName": name}}}));
}

fn phase<'a>(cluster: &'a Cluster, name: &str) -> (&'a str, &'a Value) {
    let rotation = cluster.status_of(name).at("/rotation");
    (rotation.text("/phase"), rotation.at("/waitingFor"))
}

fn is_trusted_anywhere(cluster: &Cluster, ca: Ca) -> bool {
    let in_copy = |key: &Key| secret_value(cluster.json(key), ".roots-pem").map(|pem| String::from_utf8(pem).unwrap());
    let texts = cluster.keys(&[Kind::Copy, Kind::ConfigMap]).into_iter();
    texts
        .map(|key| in_copy(&key).unwrap_or(cluster.json(&key).text("/data/ca.crt").into()))
        .any(|it| it.contains(&ca.pem()))
}

#[test]
fn every_change_of_root_ends_by_itself_within_three_rollouts() {
    let company = || json!({"issuerRef": {"kind": "ClusterIssuer", "name": "company"}});
    let with = |prepare: fn(&mut Cluster), certificate| {
        let mut cluster = Cluster::empty();
        cluster.put_company_ca(OLD);
        prepare(&mut cluster);
        fleet(cluster, certificate)
    };
    let plain = || with(|_| {}, Value::Null);
    type Change = fn(&mut Cluster);
    let rows: [(&str, Cluster, Change, Ca, Ca); 9] = [
        ("generated CA", plain(), |it| it.put_ca("rco-ca-tls", NEW), Ca::Generated, NEW),
        ("custom CA", plain(), |it| it.put_ca("rco-custom-ca-tls", NEW), Ca::Generated, NEW),
        ("custom Issuer", plain(), |it| put_issuer(it, "rco-custom-issuer", NEW), Ca::Generated, NEW),
        ("serviceIssuer's CA", on_company_ca(), replace_company_ca, OLD, NEW),
        ("own ClusterIssuer's CA", with(|_| {}, company()), replace_company_ca, OLD, NEW),
        (
            "own Issuer's CA",
            with(|it| put_issuer(it, "own", OLD), json!({"issuerRef": {"name": "own"}})),
            |it| it.put_ca("own", NEW),
            OLD,
            NEW,
        ),
        (
            "another issuer",
            with(|it| put_issuer(it, "own", Ca::Custom), json!({"issuerRef": {"name": "own"}})),
            |it| [WEB, CART].into_iter().for_each(|name| it.change(name, json!({"service": null}))),
            Ca::Custom,
            Ca::Generated,
        ),
        (
            "to serviceIssuer",
            plain(),
            |it| it.settings.service_issuer = "ClusterIssuer/company".parse().ok(),
            Ca::Generated,
            OLD,
        ),
        ("from serviceIssuer", on_company_ca(), |it| it.settings.service_issuer = None, OLD, Ca::Generated),
    ];
    for (way, mut cluster, change, old, new) in rows {
        assert_eq!(cluster.holds(WEB).0, Some(old), "{way}");
        change(&mut cluster);
        let rolls = cluster.run_its_course();
        assert!(rolls.values().all(|rolls| *rolls <= 3) && rolls.get(PLAIN) <= Some(&1), "{way}: {rolls:?}");
        assert_eq!([cluster.holds(WEB).0, cluster.holds(CART).0], [Some(new); 2], "{way}");
        // The ledger of an issuer that nobody uses any more is read by nobody.
        let ledgers = cluster.keys(&[Kind::ConfigMap]).into_iter().filter(|key| key.name.starts_with("rco-roots-"));
        ledgers.filter(|_| way == "from serviceIssuer").for_each(|ledger| cluster.delete(&ledger));
        assert!(!is_trusted_anywhere(&cluster, old), "{way}");
        assert_eq!(cluster.keys(&[Kind::Copy]).len(), 3, "{way}");
        for name in [WEB, CART, API, PLAIN] {
            let said = (
                cluster.condition_of(name, "Ready").0,
                cluster.condition_of(name, "Warning").0,
                phase(&cluster, name).0,
            );
            assert_eq!(said, ("ApplicationReady", "", ""), "{way}: {name}");
        }
    }
}

#[test]
fn a_member_moves_although_its_old_root_stays_for_a_peer() {
    let mut cluster = on_company_ca();
    put_issuer(&mut cluster, "own", NEW);
    cluster.change(WEB, json!({"service": {"certificate": {"issuerRef": {"name": "own"}}}}));
    cluster.run_its_course();
    assert_eq!((cluster.holds(WEB), phase(&cluster, WEB).0), ((Some(NEW), vec![OLD, NEW]), ""));
}

#[test]
fn a_member_that_is_leaving_its_issuer_follows_it_until_it_has_left() {
    let mut cluster = fleet(Cluster::empty(), Value::Null);
    cluster.change(CART, json!({"service": {"certificate": {"issuerRef": {"name": "missing"}}}}));
    cluster.run_its_course();
    cluster.put_ca("rco-custom-ca-tls", NEW);
    cluster.run_its_course();
    assert_eq!((phase(&cluster, WEB), cluster.holds(WEB).0), (("Use", &json!([CART])), Some(NEW)));
    assert_eq!(cluster.holds(CART), (Some(Ca::Generated), vec![Ca::Generated, NEW]));
}

#[test]
fn members_that_swap_issuers_while_both_cas_change_do_not_wait_for_each_other() {
    let own = json!({"service": {"certificate": {"issuerRef": {"name": "own"}}}});
    let mut cluster = Cluster::empty();
    put_issuer(&mut cluster, "own", OLD);
    [WEB, CART].into_iter().for_each(|name| cluster.add(name, json!({"trust": {}})));
    cluster.change(WEB, own.clone());
    cluster.run_its_course();
    cluster.change(WEB, json!({"service": null}));
    cluster.change(CART, own);
    cluster.put_ca("own", NEW);
    cluster.put_ca("rco-custom-ca-tls", Ca::Custom);
    cluster.run_its_course();
    assert_eq!([WEB, CART].map(|name| cluster.holds(name)), [Ca::Custom, NEW].map(|ca| (Some(ca), vec![ca])));
}

#[test]
fn a_new_member_does_not_start_on_a_leftover_certificate_from_an_outgoing_root() {
    let mut cluster = on_company_ca();
    cluster.delete(&member(CART));
    cluster.collect_garbage();
    replace_company_ca(&mut cluster);
    cluster.settle();
    cluster.add(CART, json!({"trust": {}}));
    cluster.settle();
    assert_eq!(cluster.holds(CART).0, Some(NEW));
    cluster.run_its_course();
    assert_eq!(cluster.holds(CART), (Some(NEW), vec![NEW]));
}

#[test]
fn with_a_service_issuer_no_namespace_gets_a_ca_and_each_bundle_has_the_root() {
    let cluster = on_company_ca();
    assert_eq!((cluster.keys(&[Kind::Issuer]).len(), cluster.trusted()), (0, vec![OLD]));
    assert_eq!(cluster.issued("plain-svc-tls-cm").unwrap().signer, OLD);
}

#[test]
fn a_leaf_on_an_unknown_root_is_held_back_and_prompts_a_new_probe() {
    let mut cluster = on_company_ca();
    cluster.put_company_ca(NEW);
    cluster.renew(WEB);
    cluster.settle();
    assert_eq!((cluster.holds(WEB), cluster.condition_of(WEB, "Warning").0), ((Some(OLD), vec![OLD]), "RootUnknown"));
    cluster.run_its_course();
    assert_eq!([WEB, CART, API].map(|name| cluster.holds(name)), [(); 3].map(|()| (Some(NEW), vec![NEW])));
}

#[test]
fn a_member_that_cannot_roll_holds_up_only_its_peers_and_its_own_root_until_it_is_passed_over() {
    let mut cluster = on_company_ca();
    cluster.change(WEB, json!({"suspend": true}));
    replace_company_ca(&mut cluster);
    cluster.add("back/late", json!({"trust": {}}));
    cluster.run_its_course();
    assert_eq!((phase(&cluster, API), cluster.holds(API).0), (("Trust", &json!([WEB])), Some(OLD)));
    assert_eq!([CART, "back/late"].map(|name| cluster.holds(name)), [(); 2].map(|()| (Some(NEW), vec![OLD, NEW])));
    assert_eq!((phase(&cluster, CART).0, cluster.issued("plain-svc-tls-cm").unwrap().signer), ("Use", NEW));

    cluster.pass_over(WEB);
    cluster.run_its_course();
    assert_eq!([CART, API, "back/late"].map(|name| cluster.holds(name)), [(); 3].map(|()| (Some(NEW), vec![NEW])));
    cluster.change(WEB, json!({"suspend": null}));
    cluster.run_its_course();
    assert!(!is_trusted_anywhere(&cluster, OLD));
}

#[test]
fn a_component_that_is_no_member_is_named_while_it_keeps_the_old_root_in_use() {
    let mut cluster = fleet(Cluster::empty(), Value::Null);
    cluster.change(PLAIN, json!({"suspend": true}));
    cluster.put_ca("rco-custom-ca-tls", NEW);
    cluster.run_its_course();
    assert_eq!(phase(&cluster, CART), ("Use", &json!([PLAIN])));
    cluster.add("shop/rolling", json!({}));
    cluster.settle();
    cluster.change("shop/rolling", json!({"applicationImage": "app:next"}));
    cluster.settle_without_pods();
    assert_eq!(phase(&cluster, CART).1, &json!([PLAIN]), "one on the new root has displaced it");

    cluster.pass_over(PLAIN);
    cluster.run_its_course();
    assert_eq!(cluster.holds(CART), (Some(NEW), vec![NEW]));
}

#[test]
fn an_administrator_can_hold_a_rotation_after_trust() {
    let mut cluster = on_company_ca();
    cluster.settings.holds_rotation = true;
    replace_company_ca(&mut cluster);
    assert_eq!(json!(cluster.run_its_course()), json!({WEB: 1, CART: 1, API: 1}));
    assert!(cluster.status_of(WEB).text("/rotation/message").contains("holdRotation"));
    cluster.settings.holds_rotation = false;
    cluster.run_its_course();
    assert!(!is_trusted_anywhere(&cluster, OLD));
}

#[test]
fn each_phase_waits_out_the_delay_and_a_member_with_no_pods_needs_only_its_template() {
    let mut cluster = on_company_ca();
    cluster.change(CART, json!({"replicas": 0}));
    cluster.delete(&member(PLAIN));
    cluster.collect_garbage();
    replace_company_ca(&mut cluster);
    let mut seen = Vec::new();
    for _ in 0..8 {
        cluster.settle();
        seen.push((phase(&cluster, API).0.to_owned(), cluster.holds(API)));
        cluster.wait(70);
    }
    seen.dedup();
    let (both, new) = (vec![OLD, NEW], Some(NEW));
    let phases = [
        ("Trust", (Some(OLD), both.clone())),
        ("Use", (new, both.clone())),
        ("Retire", (new, both)),
        ("", (new, vec![NEW])),
    ];
    assert_eq!(seen, phases.map(|(phase, holds)| (phase.to_owned(), holds)));
}

#[test]
fn expiry_beats_the_gate() {
    let mut cluster = on_company_ca();
    cluster.change(API, json!({"suspend": true}));
    replace_company_ca(&mut cluster);
    cluster.run_its_course();
    let ends = cluster.status_of(WEB).time("/certificate/notAfter").unwrap();
    cluster.wait((ends.as_second() - cluster.now.as_second() - 3700).unsigned_abs());
    cluster.renew_probes();
    cluster.settle();
    assert_eq!(cluster.holds(WEB).0, Some(OLD));
    cluster.wait(200);
    cluster.settle();
    assert_eq!(cluster.holds(WEB).0, Some(NEW));
    assert!(cluster.events.iter().any(|event| event.contains("PromotedEarly")), "{:?}", cluster.events);
}

#[test]
fn a_distrusted_root_goes_from_every_store_at_once() {
    let mut cluster = on_company_ca();
    cluster.has_rollout_slot = false;
    cluster.settings.distrusted_roots = vec![OLD.id()];
    cluster.put_company_ca(NEW);
    cluster.settle();
    cluster.wait(1);
    cluster.settle();
    assert!(!is_trusted_anywhere(&cluster, OLD));
    assert_eq!([WEB, CART, API].map(|name| cluster.holds(name)), [(); 3].map(|()| (Some(NEW), vec![NEW])));
    cluster.has_rollout_slot = true;
    cluster.settle();
    assert_eq!(cluster.issued("plain-svc-tls-cm").unwrap().signer, NEW);
}

#[test]
fn the_rollout_that_ends_the_outage_needs_no_slot_even_if_the_root_is_distrusted_after_trust() {
    let mut cluster = on_company_ca();
    replace_company_ca(&mut cluster);
    cluster.settle();
    cluster.has_rollout_slot = false;
    cluster.settings.distrusted_roots = vec![OLD.id()];
    cluster.run_until_quiet(|cluster| cluster.run_operator() | cluster.run_pods());
    cluster.settle();
    assert_eq!([WEB, CART, API].map(|name| cluster.holds(name)), [(); 3].map(|()| (Some(NEW), vec![NEW])));
}

#[test]
fn a_change_is_not_reported_as_over_while_a_missing_list_keeps_the_old_root() {
    let (mut cluster, roots) = (on_company_ca(), key(Kind::ConfigMap, "roots"));
    cluster.put(&roots, json!({"data": {"ca.crt": Ca::Custom.pem()}}));
    cluster.change(CART, json!({"trust": {"configMaps": [{"name": "roots"}]}}));
    cluster.run_its_course();
    cluster.delete(&roots);
    cluster.run_its_course();
    assert_eq!(phase(&cluster, CART).0, "", "a listed root is not on its way out");
    replace_company_ca(&mut cluster);
    cluster.run_its_course();
    let rotation = cluster.status_of(CART).at("/rotation");
    assert_eq!((rotation.text("/phase"), rotation.at("/retiring")), ("Retire", &json!([OLD.id().to_string()])));
    assert!(rotation.text("/message").contains("can be read") && cluster.holds(CART).1.contains(&OLD));
    cluster.put(&roots, json!({"data": {"ca.crt": Ca::Custom.pem()}}));
    cluster.run_its_course();
    assert!(phase(&cluster, CART).0.is_empty() && !is_trusted_anywhere(&cluster, OLD));
}

#[test]
fn listed_roots_take_the_place_of_the_probe() {
    let roots = Key::new(Kind::ConfigMap, "runtime-component-operator", "company-roots");
    let mut cluster = Cluster::on_company_ca(OLD);
    cluster.patch(&Key::new(Kind::ClusterIssuer, "", "company"), json!({"spec": {"acme": {}}}));
    cluster.add(WEB, json!({"trust": {}}));
    cluster.run_its_course();
    assert!(cluster.condition_of(WEB, "Reconciled").1.contains("name that in serviceIssuerRoots"));
    cluster.settings.service_issuer_roots = Some("company-roots".into());
    cluster.run_its_course();
    assert!(
        cluster
            .condition_of(WEB, "Reconciled")
            .1
            .contains("company-roots, named by serviceIssuerRoots, does not exist")
    );

    let list = |cluster: &mut Cluster, cas: &[Ca]| {
        cluster.put(&roots, json!({"data": {"ca.crt": cas.iter().map(|ca| ca.pem()).collect::<String>()}}));
        cluster.run_its_course();
        cluster.holds(WEB)
    };
    assert_eq!(list(&mut cluster, &[OLD]), (Some(OLD), vec![OLD]));
    assert_eq!(list(&mut cluster, &[]), (Some(OLD), vec![OLD]));
    assert_eq!(list(&mut cluster, &[OLD, NEW]), (Some(OLD), vec![OLD, NEW]));
    assert_eq!(cluster.keys(&[Kind::Certificate]).len(), 1, "no probe is ordered from an ACME issuer");
    cluster.put_company_ca(NEW);
    cluster.settings.holds_rotation = true;
    cluster.renew(WEB);
    assert_eq!((list(&mut cluster, &[OLD, NEW]).0, phase(&cluster, WEB).0), (Some(OLD), "Trust"));
    cluster.settings.holds_rotation = false;
    assert_eq!(list(&mut cluster, &[OLD, NEW]).0, Some(NEW));
    assert_eq!(list(&mut cluster, &[NEW]), (Some(NEW), vec![NEW]));
}

#[test]
fn a_wrong_list_of_roots_costs_one_reissue_even_if_the_issuer_dates_certificates_back() {
    let roots = Key::new(Kind::ConfigMap, "runtime-component-operator", "company-roots");
    let mut cluster = Cluster::on_company_ca(OLD);
    (cluster.settings.service_issuer_roots, cluster.backdating) = (Some("company-roots".into()), 3600);
    cluster.put(&roots, json!({"data": {"ca.crt": OLD.pem()}}));
    cluster.add(WEB, json!({"trust": {}}));
    cluster.run_its_course();
    let serial = |cluster: &Cluster| cluster.issued("web-svc-tls-cm").unwrap().serial;
    let mut serials = vec![serial(&cluster)];
    cluster.put(&roots, json!({"data": {"ca.crt": NEW.pem()}}));
    for _ in 0..3 {
        cluster.run_its_course();
        serials.push(serial(&cluster));
    }
    serials.dedup();
    assert_eq!(serials.len(), 2);
}

#[test]
fn a_component_with_its_own_issuer_that_is_no_member_is_only_warned() {
    let mut cluster = on_company_ca();
    cluster.add(
        "shop/own",
        json!({"service": {"certificate": {"issuerRef": {"kind": "ClusterIssuer", "name": "company"}}}}),
    );
    cluster.run_its_course();
    replace_company_ca(&mut cluster);
    assert_eq!(cluster.run_its_course().get("shop/own"), None);
    assert_eq!(cluster.condition_of("shop/own", "Warning").0, "IssuerRootChanged");
}

#[test]
fn the_status_names_each_root_and_its_issuer_for_as_long_as_the_change_lasts() {
    let mut cluster = Cluster::empty();
    cluster.add("shop/web", json!({"trust": {}}));
    cluster.settle();
    cluster.put_company_ca(NEW);
    cluster.settings.service_issuer = "ClusterIssuer/company".parse().ok();
    for phase in ["Trust", "Use"] {
        cluster.settle();
        let rotation = cluster.status_of("shop/web").at("/rotation");
        let described = rotation.items("/authorities");
        assert_eq!(rotation["phase"], phase);
        assert!(described.iter().all(|root| root.text("/subject").contains("CN=")), "{rotation}");
        let issuers: Vec<_> = described.iter().map(|root| root.text("/issuer")).collect();
        assert_eq!(issuers, ["ClusterIssuer/company", "Issuer/rco-ca-issuer in shop"]);
        cluster.wait(130);
    }
}
