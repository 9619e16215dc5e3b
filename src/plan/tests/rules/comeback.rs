//! Rule 6: an app that has run comes back.

use serde_json::{Value, json};

use super::deployment;
use crate::{
    json::Json,
    plan::{
        Key, Kind,
        observed::Record,
        tests::{
            connections::{API, URL, WEB, pair},
            fleet::member,
            model::{Ca, Cluster},
            rotations::{CART, NEW, OLD, PLAIN, on_company_ca, replace_company_ca},
        },
    },
};

/// Loses an object of ours, or damages it.
type Loss = fn(&mut Cluster);

fn delete_all(cluster: &mut Cluster, kind: Kind, prefix: &str) {
    cluster.keys(&[kind]).iter().filter(|key| key.name.starts_with(prefix)).for_each(|key| cluster.delete(key));
}

#[test]
fn members_start_after_a_restore_without_secrets() {
    for mut cluster in [pair(), on_company_ca()] {
        cluster
            .keys(&[Kind::Copy, Kind::Secret])
            .iter()
            .filter(|key| !key.name.starts_with("company"))
            .for_each(|key| cluster.delete(key));
        cluster.pods.clear();
        [WEB, API].into_iter().for_each(|name| _ = cluster.set_status(&member(name), Value::Null));
        cluster.run_for(9);
        assert!(cluster.is_up(WEB) && cluster.is_up(API), "{} {}", cluster.status_of(WEB), cluster.status_of(API));
        assert_eq!((cluster.variable(WEB, "API_URL"), cluster.check_trust()), (URL, Ok(())));
    }
}

#[test]
fn a_stateful_set_gets_past_a_pod_whose_copy_is_lost_although_its_spec_cannot_be_read() {
    let mut cluster = Cluster::empty();
    cluster.add(WEB, json!({"statefulSet": {}, "trust": {}}));
    cluster.settle();
    cluster.change(WEB, json!({"args": vec![""; 1001]}));
    cluster.copies_of(WEB).iter().for_each(|copy| cluster.delete(copy));
    delete_all(&mut cluster, Kind::Secret, "web-");
    cluster.pods.clear();
    cluster.run_pods();
    cluster.run_for(9);
    assert_eq!(Vec::from_iter(cluster.pods.iter().map(|pod| pod.is_ready)), [true]);
}

#[test]
fn a_change_of_ca_ends_whatever_is_lost_in_whichever_phase() {
    let losses: [(&str, Loss); 7] = [
        ("copies", |it| it.copies_of(WEB).iter().for_each(|copy| it.delete(copy))),
        ("files", |it| it.copies_of(WEB).iter().for_each(|copy| it.patch(copy, json!({"data": null})))),
        ("ledger", |it| {
            it.delete(it.keys(&[Kind::ConfigMap]).iter().find(|key| key.name.starts_with("rco-roots-")).unwrap())
        }),
        ("probe", |it| {
            [Kind::Certificate, Kind::Secret].into_iter().for_each(|kind| delete_all(it, kind, "rco-probe"))
        }),
        ("bundle", |it| delete_all(it, Kind::ConfigMap, "rco-trust-bundle")),
        ("status", |it| _ = it.set_status(&member(WEB), Value::Null)),
        ("workload", |it| it.delete(&deployment(WEB))),
    ];
    for ((what, lose), phase) in losses.into_iter().flat_map(|loss| ["Trust", "Use", "Retire"].map(|it| (loss, it))) {
        let mut cluster = on_company_ca();
        replace_company_ca(&mut cluster);
        while cluster.status_of(WEB).text("/rotation/phase") != phase {
            if !(cluster.run_operator() | cluster.run_cert_manager() | cluster.run_pods()) {
                cluster.wait(70);
            }
        }
        lose(&mut cluster);
        cluster.run_for(18);
        let all = [WEB, API, CART].map(|name| (cluster.holds(name), cluster.is_up(name)));
        assert_eq!(all, [(); 3].map(|()| ((Some(NEW), vec![NEW]), true)), "{what} in {phase}");
        assert_eq!(cluster.trusted(), [NEW], "{what} in {phase}");
    }
}

#[test]
fn a_root_that_is_still_served_survives_the_ledger() {
    let mut cluster = on_company_ca();
    cluster.change(PLAIN, json!({"suspend": true}));
    replace_company_ca(&mut cluster);
    cluster.run_for(9);
    let ledgers: Vec<Key> =
        cluster.keys(&[Kind::ConfigMap]).into_iter().filter(|key| key.name.starts_with("rco-roots-")).collect();
    for ledger in &ledgers {
        cluster.delete(ledger);
        cluster.settle();
    }
    cluster.add("prod/late", json!({"trust": {}}));
    cluster.settle();
    assert_eq!((ledgers.len(), cluster.holds("prod/late")), (2, (Some(NEW), vec![OLD, NEW])));
}

#[test]
fn a_paused_deployment_that_was_scaled_to_nothing_finds_its_copy() {
    let mut cluster = pair();
    cluster.patch(&deployment(WEB), json!({"spec": {"paused": true, "replicas": 0}}));
    cluster.settle();
    cluster.renew(WEB);
    cluster.change(WEB, json!({"applicationImage": "app:2"}));
    cluster.run_for(6);
    cluster.patch(&deployment(WEB), json!({"spec": {"replicas": 1}}));
    cluster.settle();
    assert!(cluster.pods.iter().any(|pod| pod.workload == deployment(WEB) && pod.is_ready));
}

#[test]
fn a_rollback_under_suspension_finds_its_copy_or_gets_the_present_one() {
    for is_lost in [false, true] {
        let mut cluster = pair();
        let (before, previous) = (cluster.template_of(WEB).clone(), cluster.copies_of(WEB));
        cluster.renew(WEB);
        cluster.run_for(6);
        cluster.change(WEB, json!({"suspend": true}));
        if is_lost {
            cluster.delete(&previous[0]);
        }
        assert!(cluster.undo_rollout(&deployment(WEB)));
        cluster.run_for(6);
        assert_eq!(*cluster.template_of(WEB) != before, is_lost);
        assert!(cluster.pods.iter().all(|pod| pod.is_ready) && cluster.next_pod(WEB).is_some());
    }
}

#[test]
fn a_knative_revision_with_pinned_traffic_keeps_its_copy() {
    let (mut cluster, service) = (Cluster::empty(), Key { kind: Kind::KnativeService, ..member(WEB) });
    let list = |cluster: &mut Cluster, pem: String| {
        cluster.put(&service.sibling(Kind::ConfigMap, "roots"), json!({"data": {"ca.crt": pem}}));
        cluster.settle();
        let generation = cluster.json(&service).at("/metadata/generation").clone();
        cluster.set_status(
            &service,
            json!({"observedGeneration": generation, "conditions": [{"type": "Ready", "status": "True"}]}),
        );
        cluster.settle();
        cluster.copies_of(WEB).len()
    };
    cluster.add(WEB, json!({"createKnativeService": true, "trust": {"configMaps": [{"name": "roots"}]}}));
    assert_eq!(list(&mut cluster, OLD.pem()), 1);
    cluster.patch(&service, json!({"spec": {"traffic": [{"revisionName": "web-00001", "percent": 100}]}}));
    assert_eq!(list(&mut cluster, OLD.pem() + &NEW.pem()), 2);
    cluster.patch(&service, json!({"spec": {"traffic": null}}));
    assert_eq!(list(&mut cluster, OLD.pem() + &NEW.pem()), 1);
}

#[test]
fn an_app_with_only_a_new_root_waits_for_a_peer_that_can_come_back_on_its_old_one() {
    let mut cluster = pair();
    let account = member(API).sibling(Kind::ServiceAccount, "own");
    cluster.put(&account, json!({}));
    cluster.change(API, json!({"serviceAccount": {"name": "own"}}));
    cluster.run_for(3);
    cluster.delete(&account);
    [WEB, API]
        .iter()
        .flat_map(|name| cluster.copies_of(name))
        .collect::<Vec<_>>()
        .iter()
        .for_each(|it| cluster.delete(it));
    cluster.put_ca("rco-ca-tls", NEW);
    cluster.renew(WEB);
    cluster.run_cert_manager();
    cluster.run_for(9);
    assert!(cluster.next_pod(WEB).is_none() && cluster.status_of(WEB).to_string().contains(API));
    cluster.put(&account, json!({}));
    cluster.run_for(12);
    assert_eq!((cluster.holds(WEB).0, cluster.check_trust()), (Some(NEW), Ok(())));
}

#[test]
fn an_app_that_has_lost_its_copy_keeps_its_old_root_for_a_peer_that_cannot_be_listed() {
    let mut cluster = pair();
    cluster.unlistable = Some("back");
    cluster.put_ca("rco-ca-tls", NEW);
    cluster.run_for(6);
    cluster.copies_of(WEB).iter().for_each(|copy| cluster.delete(copy));
    cluster.run_for(6);
    assert_eq!(cluster.issued("web-svc-tls-cm").unwrap().signer, Ca::Generated);
}

#[test]
fn pods_that_reload_are_not_said_to_have_a_renewal_while_their_copy_is_lost() {
    let mut cluster = on_company_ca();
    cluster.change(WEB, json!({"rollout": {"onCertificateRenewal": false}}));
    cluster.run_for(3);
    let served = |cluster: &Cluster| Record::read(cluster.json(&deployment(WEB))).unwrap().served;
    let before = served(&cluster);
    cluster.unlistable = Some("back");
    cluster.copies_of(WEB).iter().for_each(|copy| cluster.delete(copy));
    cluster.renew(WEB);
    cluster.run_for(3);
    assert_eq!(served(&cluster), before);
}

#[test]
fn pods_that_still_call_keep_both_roots_when_their_copy_is_lost_as_the_callee_is_dropped() {
    for is_edit_waiting in [false, true] {
        let mut cluster = pair();
        let both = cluster.holds(API).1;
        cluster.copies_of(WEB).iter().for_each(|copy| cluster.delete(copy));
        let account = is_edit_waiting.then(|| json!({"name": "missing"}));
        cluster.change(WEB, json!({"connections": null, "trust": {}, "serviceAccount": account}));
        for _ in 0..3 {
            cluster.settle_without_pods();
            cluster.wait(3600);
        }
        assert_eq!((cluster.holds(API).1, cluster.holds(WEB).1.len()), (both, 1 + usize::from(is_edit_waiting)));

        cluster.change(WEB, json!({"serviceAccount": null}));
        cluster.run_for(12);
        assert_eq!([WEB, API].map(|name| cluster.holds(name).1.len()), [1, 1]);
        let record = Record::read(cluster.json(&deployment(WEB))).unwrap();
        assert!(!record.encode().contains("api.back"), "scaling would make it a caller again");
    }
}

#[test]
fn a_store_that_is_made_again_has_the_root_of_pods_whose_copy_and_certificate_have_gone() {
    let mut cluster = pair();
    let both = cluster.holds(API).1;
    cluster.put_ca("rco-custom-ca-tls", NEW);
    cluster.put(&member(WEB).sibling(Kind::Secret, "web-svc-tls-cm"), cluster.leaf_from(NEW).secret());
    cluster.keys(&[Kind::Copy]).iter().for_each(|copy| cluster.delete(copy));
    cluster.settle_without_pods();
    assert!(both.iter().all(|root| cluster.holds(API).1.contains(root)), "{:?}", cluster.holds(API));
}
