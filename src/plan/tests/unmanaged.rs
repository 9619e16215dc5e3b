//! A root stays while someone else's Certificate is under it.

use serde_json::{Value, json};

use super::{
    fleet::member,
    model::{Ca, Cluster, Issued, key},
    rotations::{NEW, OLD, replace_company_ca},
};
use crate::{
    json::Json,
    plan::{Key, Kind, observed::Census},
};

const APP: &str = "shop/app";

fn certificate(name: &str) -> Key {
    Key { kind: Kind::Certificate, ..member(name) }
}

fn order(cluster: &mut Cluster, name: &str, issuer: &str) {
    let (key, (kind, issuer)) = (certificate(name), issuer.split_once('/').unwrap());
    let spec = json!({"secretName": *key.name, "dnsNames": [*key.name], "issuerRef": {"kind": kind, "name": issuer}});
    if cluster.has(&key) {
        cluster.patch(&key, json!({"spec": spec}))
    } else {
        cluster.put(&key, json!({"spec": spec}))
    }
}

fn signer(cluster: &Cluster, name: &str) -> Ca {
    Issued::read(cluster.json(&Key { kind: Kind::Secret, ..member(name) })).unwrap().signer
}

fn rotation(cluster: &Cluster) -> &Value {
    cluster.status_of(APP).at("/rotation")
}

fn awaited(cluster: &Cluster) -> Vec<&str> {
    rotation(cluster).items("/certificates").iter().map(|it| it.text("/name")).collect()
}

fn keeps(cluster: &Cluster, name: &str, ca: Ca) -> bool {
    let (trusts, lets_in) = (cluster.holds(name).1.contains(&ca), cluster.lets_in(name).contains(&ca));
    assert_eq!(trusts, lets_in);
    trusts
}

fn start(mut cluster: Cluster, spec: Value, database: &str, issuer: &str) -> Cluster {
    cluster.add(APP, spec);
    cluster.settle();
    cluster.renews_on_time = true;
    order(&mut cluster, database, issuer);
    cluster.run_its_course();
    cluster
}

fn on_company_ca(database: &str) -> Cluster {
    start(Cluster::on_company_ca(OLD), json!({"trust": {}}), database, "ClusterIssuer/company")
}

fn put_second_issuer(cluster: &mut Cluster) {
    cluster.put_ca_at(&Key::new(Kind::Secret, "", "second"), NEW);
    cluster.put(&Key::new(Kind::ClusterIssuer, "", "second"), json!({"spec": {"ca": {"secretName": "second"}}}));
    cluster.settings.service_issuer = "ClusterIssuer/second".parse().ok();
}

#[test]
fn a_root_stays_until_the_certificate_has_left_it_in_whichever_way_the_ca_changes() {
    struct Row(&'static str, fn() -> Cluster, fn(&mut Cluster), Option<&'static str>);
    fn on_namespace_ca() -> Cluster {
        start(Cluster::empty(), json!({"trust": {}}), "shop/db", "Issuer/rco-ca-issuer")
    }
    fn on_own_issuer() -> Cluster {
        let mut cluster = Cluster::empty();
        cluster.put_ca("own", OLD);
        cluster.put(&key(Kind::Issuer, "own"), json!({"spec": {"ca": {"secretName": "own"}}}));
        let spec = json!({"trust": {}, "service": {"certificate": {"issuerRef": {"kind": "Issuer", "name": "own"}}}});
        start(cluster, spec, "shop/db", "Issuer/own")
    }
    let second = Some("ClusterIssuer/second");
    let rows = [
        Row("shop/db", || on_company_ca("shop/db"), replace_company_ca, None),
        Row("data/db", || on_company_ca("data/db"), replace_company_ca, None),
        Row("shop/db", on_namespace_ca, |it| it.delete(&key(Kind::Secret, "rco-ca-tls")), None),
        Row("shop/db", on_namespace_ca, |it| it.put_ca("rco-custom-ca-tls", NEW), None),
        Row("shop/db", on_own_issuer, |it| it.put_ca("own", NEW), None),
        Row("shop/db", on_namespace_ca, put_second_issuer, second),
        Row("shop/db", || on_company_ca("shop/db"), put_second_issuer, second),
        Row("data/db", || on_company_ca("data/db"), put_second_issuer, second),
    ];
    for (index, Row(database, begin, change, new_issuer)) in rows.into_iter().enumerate() {
        let mut cluster = begin();
        let old = signer(&cluster, database);
        change(&mut cluster);
        cluster.run_its_course();
        // An edit drops the roots that nobody needs.
        cluster.change(APP, json!({"connections": {"from": [{"name": "web"}]}}));
        cluster.run_its_course();
        assert!(cluster.holds(APP).0 != Some(old) && keeps(&cluster, APP, old), "row {index}");
        assert_eq!((signer(&cluster, database), awaited(&cluster)), (old, vec![database]), "row {index}");
        let (namespace, message) = (member(database).namespace, rotation(&cluster).text("/message"));
        let way_out = new_issuer.map_or(format!("cmctl renew -n {namespace} db"), |it| format!("issuerRef names {it}"));
        assert!(message.contains(&way_out), "row {index}: {message}");
        let writes = cluster.writes;
        assert_eq!((cluster.run_its_course().len(), cluster.writes), (0, writes), "row {index}");

        match new_issuer {
            Some(issuer) => order(&mut cluster, database, issuer),
            None => cluster.start_issuance(&certificate(database)),
        }
        cluster.run_its_course();
        assert!(!keeps(&cluster, APP, old) && rotation(&cluster).is_null(), "row {index}: {}", rotation(&cluster));
        assert!(!cluster.trusted().contains(&old), "row {index}");
    }
}

#[test]
fn a_root_stays_although_a_peer_was_the_last_app_to_leave_its_issuer() {
    let mut cluster = Cluster::on_company_ca(OLD);
    cluster.add("back/api", json!({"connections": {"from": [{"name": "app", "namespace": "shop"}]}}));
    let calls = json!({"connections": {"to": [{"name": "api", "namespace": "back"}]}});
    let mut cluster = start(cluster, calls, "data/db", "ClusterIssuer/company");
    cluster.put_ca("rco-custom-ca-tls", NEW);
    cluster.run_its_course();
    assert_eq!(
        (cluster.holds(APP).0, keeps(&cluster, APP, OLD), awaited(&cluster)),
        (Some(NEW), true, vec!["data/db"])
    );
    cluster.change(APP, json!({"trust": {}, "connections": null}));
    cluster.run_its_course();
    assert_eq!((keeps(&cluster, APP, OLD), awaited(&cluster)), (true, vec!["data/db"]));
    assert!(rotation(&cluster).text("/message").contains("It cannot follow to an Issuer of shop"));
}

#[test]
fn a_member_that_never_had_the_issuer_names_what_keeps_its_root_in_the_bundle() {
    let mut cluster = on_company_ca("shop/db");
    (cluster.settings.service_issuer, cluster.renews_on_time) = (None, false);
    cluster.add("shop/late", json!({"trust": {}}));
    cluster.run_its_course();
    let rotation = cluster.status_of("shop/late").at("/rotation");
    assert_eq!(rotation.text("/certificates/0/name"), "shop/db", "{rotation}");
}

#[test]
fn the_bundle_and_a_new_member_have_the_root_too() {
    let mut cluster = start(Cluster::empty(), json!({"trust": {}}), "shop/db", "Issuer/rco-ca-issuer");
    cluster.put_ca("rco-custom-ca-tls", NEW);
    cluster.run_its_course();
    cluster.add("shop/late", json!({"trust": {}}));
    cluster.run_its_course();
    assert!(cluster.trusted().contains(&Ca::Generated) && keeps(&cluster, "shop/late", Ca::Generated));
}

#[test]
fn a_root_stays_while_the_new_issuer_has_yet_to_answer() {
    let mut cluster = start(Cluster::empty(), json!({"trust": {}}), "shop/db", "Issuer/rco-ca-issuer");
    put_second_issuer(&mut cluster);
    order(&mut cluster, "shop/db", "Issuer/missing");
    cluster.run_its_course();
    assert_eq!((keeps(&cluster, APP, Ca::Generated), awaited(&cluster)), (true, vec!["shop/db"]));
}

#[test]
fn nobody_waits_for_a_certificate_that_needs_no_old_root() {
    type Act = fn(&mut Cluster);
    let ways: [(&str, Act); 6] = [
        ("passed over", |it| it.pass_over("data/db")),
        ("distrusted", |it| it.settings.distrusted_roots.push(OLD.id())),
        ("deleted", |it| it.delete(&certificate("data/db"))),
        ("another issuer's", |it| order(it, "data/db", "ClusterIssuer/unrelated")),
        ("renewed before the probe", |it| it.start_issuance(&certificate("data/db"))),
        ("one of a crowd that has renewed", |it| {
            it.renew_probes();
            it.settle();
            it.wait(5);
            (0..30).for_each(|index| order(it, &format!("data/db{index}"), "ClusterIssuer/company"));
            it.start_issuance(&certificate("data/db"));
        }),
    ];
    for (way, act) in ways {
        let mut cluster = on_company_ca("data/db");
        cluster.put_company_ca(NEW);
        act(&mut cluster);
        cluster.run_until_quiet(Cluster::run_cert_manager);
        cluster.renew_probes();
        for _ in 0..8 {
            cluster.settle();
            cluster.wait(300);
        }
        assert!(!keeps(&cluster, APP, OLD) && rotation(&cluster).is_null(), "{way}: {}", rotation(&cluster));
    }
}

#[test]
fn of_a_crowd_those_that_renew_last_are_named_so_the_others_cost_no_write() {
    let mut cluster = on_company_ca("data/db");
    let names: Vec<_> = (0..Census::MOST_CERTIFICATES + 5).map(|index| format!("data/db{index:02}")).collect();
    for name in &names {
        order(&mut cluster, name, "ClusterIssuer/company");
        cluster.run_until_quiet(Cluster::run_cert_manager);
        cluster.wait(1);
    }
    replace_company_ca(&mut cluster);
    cluster.run_its_course();
    let before = cluster.status_of(APP).clone();
    assert!(awaited(&cluster).iter().eq(names.iter().rev().take(5)), "{before}");
    for name in names[..names.len() - 5].iter().map(String::as_str).chain(["data/db"]) {
        cluster.start_issuance(&certificate(name));
    }
    cluster.run_its_course();
    assert_eq!((cluster.status_of(APP), keeps(&cluster, APP, OLD)), (&before, true));
    names.iter().for_each(|name| cluster.start_issuance(&certificate(name)));
    cluster.run_its_course();
    assert!(!keeps(&cluster, APP, OLD));
}
