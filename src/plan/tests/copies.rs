//! What a member's pods mount: the certificate that is promoted, and the roots beside it.

use serde_json::{Value, json};

use super::{
    connections::{API, WEB, pair, rolls, states},
    fleet::{connections, member},
    model::{Ca, Cluster, Issued, key},
};
use crate::{
    json::Json,
    plan::{Key, Kind},
};

const OWN: &str = "shop/own";

fn list(cluster: &mut Cluster, ca: Ca) {
    cluster.put(&key(Kind::ConfigMap, "roots"), json!({"data": {"ca.crt": ca.pem()}}));
}

pub fn put_own(cluster: &mut Cluster, ca: Ca, has_ca_crt: bool) {
    cluster.put_secret("own", Issued { has_ca_crt, names: vec!["own.shop.svc".into()], ..cluster.leaf_from(ca) });
}

/// The callee's certificate is in a Secret that the user fills.
fn with_own_secret(has_ca_crt: bool) -> Cluster {
    let mut cluster = Cluster::empty();
    put_own(&mut cluster, Ca::Custom, has_ca_crt);
    list(&mut cluster, Ca::Elsewhere);
    cluster.add(OWN, json!({"service": {"certificateSecretRef": "own"}, "connections": {"from": [{"name": "web"}]}}));
    cluster.add(WEB, connections(&[OWN], &[]));
    cluster.change(WEB, json!({"trust": {"configMaps": [{"name": "roots"}]}}));
    cluster.settle();
    cluster
}

#[test]
fn a_certificate_that_comes_without_its_root_waits_until_every_pod_of_the_callers_has_that() {
    let mut cluster = with_own_secret(true);
    put_own(&mut cluster, Ca::Other, false);
    assert_eq!(rolls(&mut cluster), json!({}));
    assert!(cluster.condition_of(OWN, "Warning").1.contains("have shop/web list the root"));

    list(&mut cluster, Ca::Other);
    cluster.settle_without_pods();
    assert_eq!((cluster.holds(OWN).0, cluster.holds(WEB).1.contains(&Ca::Other)), (Some(Ca::Custom), true));
    cluster.settle();
    assert_eq!((cluster.holds(OWN).0, cluster.condition_of(WEB, "Warning").0), (Some(Ca::Other), ""));
}

#[test]
fn a_caller_is_told_while_it_lacks_the_root_of_a_certificate_that_comes_without() {
    let mut cluster = with_own_secret(false);
    let (reason, message) = cluster.condition_of(WEB, "Warning");
    assert!(reason == "CertificateUnverifiable" && message.contains("shop/own comes without its root"), "{message}");
    list(&mut cluster, Ca::Custom);
    cluster.settle();
    assert!(!cluster.condition_of(WEB, "Warning").1.contains("shop/own"));
    cluster.change(WEB, json!({"trust": null}));
    cluster.settle();
    assert_eq!(states(&cluster, WEB), ["AwaitingRoot"]);
}

#[test]
fn a_callees_certificate_keeps_the_name_in_its_address() {
    let rows = [("api.example.com", json!(["api.example.com", "api.back.svc"])), ("*.back.svc", json!(["*.back.svc"]))];
    for (name, names) in rows {
        let mut cluster = pair();
        cluster.change(API, json!({"service": {"certificate": {"dnsNames": [name]}}}));
        cluster.run_its_course();
        assert_eq!(cluster.json(&Key::new(Kind::Certificate, "back", "api-svc-tls-cm")).at("/spec/dnsNames"), &names);
        assert_eq!([WEB, API].map(|side| cluster.condition_of(side, "Warning").0), [""; 2]);
        assert_eq!(states(&cluster, WEB), ["Live"]);
    }
}

#[test]
fn both_sides_are_told_of_a_name_that_the_issuer_cannot_certify() {
    let mut cluster = pair();
    cluster.put_company_ca(Ca::Custom);
    cluster.patch(&Key::new(Kind::ClusterIssuer, "", "company"), json!({"spec": {"acme": {}}}));
    let certificate =
        json!({"dnsNames": ["api.example.com"], "issuerRef": {"kind": "ClusterIssuer", "name": "company"}});
    cluster.change(API, json!({"service": {"certificate": certificate}}));
    cluster.run_its_course();
    for (_, message) in [WEB, API].map(|side| cluster.condition_of(side, "Warning")) {
        assert!(message.contains("lacks the name api.back.svc"), "{message}");
    }
}

#[test]
fn both_sides_are_told_of_a_certificate_that_may_not_serve() {
    let mut cluster = with_own_secret(true);
    cluster.change_secret("own", |it| it.may_serve = false);
    cluster.run_its_course();
    for (reason, message) in [WEB, OWN].map(|side| cluster.condition_of(side, "Warning")) {
        assert!(reason == "CertificateUnverifiable" && message.contains("server authentication"), "{message}");
    }
}

#[test]
fn a_live_connection_says_why_mutual_tls_would_fail_and_warns_of_nothing() {
    for (may_call, has_ca_crt, listed, callers, words) in [
        (true, true, Ca::Other, true, None),
        (false, true, Ca::Other, true, Some("client authentication")),
        (true, false, Ca::Other, true, Some("without its root")),
        (true, false, Ca::Custom, false, Some("`callers: true`")),
        (true, false, Ca::Custom, true, None),
    ] {
        let mut cluster = Cluster::empty();
        cluster.put_secret("own", Issued { may_call, has_ca_crt, ..cluster.leaf_from(Ca::Custom) });
        list(&mut cluster, listed);
        cluster.add(
            WEB,
            json!({"connections": {"from": [{"name": "own"}]}, "trust": {"configMaps": [{"name": "roots", "callers": callers}]}}),
        );
        cluster.add(OWN, json!({"service": {"certificateSecretRef": "own"}, "connections": {"to": [{"name": "web"}]}}));
        cluster.settle();
        let message = cluster.status_of(OWN)["connections"][0]["message"].as_str();
        assert_eq!(message.map(|it| words.is_some_and(|words| it.contains(words))), words.map(|_| true), "{message:?}");
        assert_eq!((&*states(&cluster, OWN)[0], cluster.condition_of(OWN, "Warning").0), ("Live", ""));
    }
}

#[test]
fn an_edit_that_lists_roots_waits_until_they_can_be_read() {
    let mut cluster = pair();
    cluster.change(WEB, json!({"trust": {"runtime": "java", "configMaps": [{"name": "roots"}]}}));
    assert_eq!((rolls(&mut cluster), cluster.condition_of(WEB, "Reconciled").0), (json!({}), "DependencyMissing"));
    list(&mut cluster, Ca::Custom);
    assert_eq!((rolls(&mut cluster), cluster.holds(WEB).1.contains(&Ca::Custom)), (json!({WEB: 1}), true));
}

#[test]
fn a_waiting_edit_does_not_keep_a_distrusted_root() {
    let mut cluster = pair();
    cluster.change(WEB, json!({"trust": {"configMaps": [{"name": "missing"}]}}));
    cluster.settle();
    cluster.settings.distrusted_roots = vec![Ca::Elsewhere.id()];
    cluster.settle();
    assert!(!cluster.holds(WEB).1.contains(&Ca::Elsewhere));
}

#[test]
fn a_renewal_in_place_goes_on_while_an_edit_waits() {
    for edit in
        [json!({"envFrom": [{"secretRef": {"name": "no"}}]}), json!({"trust": {"configMaps": [{"name": "no"}]}})]
    {
        let mut cluster = Cluster::empty();
        cluster.add(WEB, json!({"trust": {}, "rollout": {"onCertificateRenewal": false}}));
        cluster.run_its_course();
        cluster.change(WEB, edit);
        cluster.renew(WEB);
        assert_eq!(rolls(&mut cluster), json!({}));
        let mounted = cluster.holdings(&member(WEB), cluster.template_of(WEB)).flatten().unwrap().leaf.clone();
        assert_eq!(mounted, cluster.issued("web-svc-tls-cm"));
    }
}

#[test]
fn a_bad_list_of_roots_never_shrinks_the_store_and_never_stops_a_renewal() {
    let roots = key(Kind::ConfigMap, "roots");
    let damaged = format!("{}{}", Ca::Other.pem(), Ca::Custom.pem().replace("MII", "###"));
    let rows = [
        (Value::Null, "does not exist"),
        (json!({"data": {"other": Ca::Custom.pem()}}), "has no key \"ca.crt\" with a PEM"),
        (json!({"data": {"ca.crt": "hello"}}), "has no key \"ca.crt\" with a PEM"),
        (json!({"data": {"ca.crt": damaged}}), "has a damaged certificate"),
    ];
    for (bad, cause) in rows {
        let spoil = |cluster: &mut Cluster| {
            if bad.is_null() { cluster.delete(&roots) } else { cluster.put(&roots, bad.clone()) }
        };
        let mut cluster = Cluster::empty();
        cluster.add(WEB, json!({"trust": {"configMaps": [{"name": "roots"}]}}));
        spoil(&mut cluster);
        cluster.run_its_course();
        assert!(cluster.template_of(WEB).is_null());

        let as_saved = format!("\u{feff}# Our root\n{}", Ca::Custom.pem()).replace('\n', "\r\n");
        cluster.put(&roots, json!({"data": {"ca.crt": as_saved}}));
        cluster.run_its_course();
        spoil(&mut cluster);
        assert_eq!(rolls(&mut cluster), json!({}));
        assert!(cluster.condition_of(WEB, "Reconciled").1.contains(cause), "{}", cluster.status_of(WEB));
        cluster.renew(WEB);
        assert_eq!(rolls(&mut cluster), json!({WEB: 1}));
        assert_eq!(cluster.holds(WEB).1, [Ca::Generated, Ca::Custom]);
    }
}

#[test]
fn pods_that_stay_on_an_earlier_copy_still_get_renewals_in_place() {
    let mut cluster = pair();
    cluster.change(API, json!({"rollout": {"onCertificateRenewal": false}}));
    cluster.run_its_course();
    let template = cluster.template_of(API).clone();
    cluster.put_ca("rco-custom-ca-tls", Ca::Custom);
    cluster.settle_without_pods();
    cluster.renew(API);
    cluster.settle_without_pods();
    assert_ne!(*cluster.template_of(API), template);
    let renewed = Issued::read(cluster.json(&Key::new(Kind::Secret, "back", "api-svc-tls-cm")));
    assert_eq!(cluster.holdings(&member(API), &template).flatten().unwrap().leaf, renewed);
}

#[test]
fn a_renewal_is_one_rollout_or_a_change_in_place_and_keeps_only_the_previous_copy() {
    for (restarts, expected, copies) in [(true, json!({WEB: 1}), 2), (false, json!({}), 1)] {
        let mut cluster = Cluster::empty();
        cluster.add(WEB, json!({"trust": {}, "rollout": {"onCertificateRenewal": restarts}}));
        cluster.run_its_course();
        for _ in 0..2 {
            cluster.renew(WEB);
            assert_eq!(rolls(&mut cluster), expected);
        }
        let mounted = cluster.holdings(&member(WEB), cluster.template_of(WEB)).flatten().unwrap().leaf.clone();
        assert_eq!((mounted, cluster.keys(&[Kind::Copy]).len()), (cluster.issued("web-svc-tls-cm"), copies));
    }
}

#[test]
fn a_lost_copy_or_record_comes_back_with_no_restart() {
    let mut cluster = pair();
    cluster.keys(&[Kind::Copy]).iter().for_each(|copy| cluster.delete(copy));
    cluster.settle_without_pods();
    cluster.patch(&Key { kind: Kind::Deployment, ..member(WEB) }, json!({"metadata": {"annotations": null}}));
    let before = [WEB, API].map(|name| cluster.template_of(name).clone());
    cluster.run_its_course();
    assert_eq!([WEB, API].map(|name| cluster.template_of(name).clone()), before);
    assert!(cluster.pods.iter().all(|pod| before.contains(&pod.template)));
    cluster.renew(WEB);
    assert_eq!(rolls(&mut cluster), json!({WEB: 1}));
}
