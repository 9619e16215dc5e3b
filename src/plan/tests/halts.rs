//! A change that has broken a few apps goes no further.

use serde_json::{Value, json};

use super::{
    fleet::member,
    model::{Ca, Cluster, key},
};
use crate::{json::Json, plan::Kind};

const LAST: &str = "shop/last";
const EARLY: [&str; 3] = ["shop/a", "shop/b", "shop/c"];

fn configure(cluster: &mut Cluster, name: &str, value: &str) {
    cluster.put(&key(Kind::ConfigMap, name), json!({"data": {"value": value}}));
}

/// Each app reads the ConfigMap `shared`, and one of its own name.
fn fleet() -> Cluster {
    let mut cluster = Cluster::on_company_ca(Ca::Other);
    configure(&mut cluster, "shared", "good");
    for name in EARLY.into_iter().chain([LAST]) {
        let own = member(name).name;
        configure(&mut cluster, &own, "good");
        let sources = ["shared", &own].map(|name| json!({"configMapRef": {"name": name}}));
        cluster.add(name, json!({"rollout": {"onConfigChange": true}, "envFrom": sources, "trust": {}}));
    }
    cluster.run_its_course();
    cluster
}

/// The early ones meet the change and fail, and only then does the last get its turn. Returns whether it rolls.
fn does_last_roll(cluster: &mut Cluster, change: impl Fn(&mut Cluster)) -> bool {
    cluster.change(LAST, json!({"suspend": true}));
    cluster.broken = |_, _| true;
    change(cluster);
    cluster.run_its_course();
    cluster.change(LAST, json!({"suspend": null}));
    cluster.run_its_course().contains_key(LAST)
}

fn spoil_shared(cluster: &mut Cluster) {
    configure(cluster, "shared", "bad");
}

#[test]
fn only_failures_of_the_same_cause_halt_a_rollout() {
    type Change = fn(&mut Cluster);
    let rows: [(&str, Change, bool); 7] = [
        ("one ConfigMap", spoil_shared, false),
        (
            "one root",
            |it| {
                it.put_company_ca(Ca::Custom);
                it.renew_probes();
            },
            false,
        ),
        (
            "each its own ConfigMap",
            |it| ["a", "b", "c", "last"].into_iter().for_each(|name| configure(it, name, "bad")),
            true,
        ),
        (
            "one was broken already",
            |it| {
                it.change(EARLY[0], json!({"applicationImage": "app:broken"}));
                it.settle();
                spoil_shared(it);
            },
            true,
        ),
        (
            "one is passed over",
            |it| {
                it.pass_over(EARLY[0]);
                spoil_shared(it);
            },
            true,
        ),
        (
            "a limit of 4",
            |it| {
                it.settings.max_failed_rollouts = 4;
                spoil_shared(it);
            },
            true,
        ),
        (
            "no limit",
            |it| {
                it.settings.max_failed_rollouts = 0;
                spoil_shared(it);
            },
            true,
        ),
    ];
    for (case, change, rolls) in rows {
        assert_eq!(does_last_roll(&mut fleet(), change), rolls, "{case}");
    }
}

#[test]
fn a_halt_names_the_failed_and_ends_with_new_content_a_recovery_an_edit_or_an_expiry() {
    type Way = fn(&mut Cluster);
    let ways: [Way; 4] = [
        |it| configure(it, "shared", "cured"),
        |it| it.broken = |_, pod| &*pod.workload.name != "a",
        |it| it.change(LAST, json!({"applicationImage": "app:2"})),
        |it| {
            it.renew(LAST);
            assert_eq!(json!(it.run_its_course()), json!({}), "a renewal would take the bad content along");
            let ends = it.status_of(LAST).time("/certificate/podsNotAfter").unwrap();
            it.wait((ends.as_second() - it.now.as_second() - 500).unsigned_abs());
            it.settle();
        },
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let mut cluster = fleet();
        assert!(!does_last_roll(&mut cluster, spoil_shared));
        let (reason, message) = cluster.condition_of(LAST, "Warning");
        assert!(reason == "RolloutsHalted" && message.contains("shop/a, shop/b, shop/c"), "{reason}: {message}");
        let before: Value = cluster.template_of(LAST).clone();
        way(&mut cluster);
        cluster.settle();
        assert_ne!(*cluster.template_of(LAST), before, "way {index}");
    }
}

#[test]
fn another_restart_of_a_broken_app_does_not_lift_the_halt() {
    let mut cluster = fleet();
    assert!(!does_last_roll(&mut cluster, spoil_shared));
    cluster.change(EARLY[0], json!({"env": [{"name": "DEBUG"}]}));
    cluster.renew(EARLY[1]);
    assert_eq!(json!(cluster.run_its_course()), json!({EARLY[0]: 1, EARLY[1]: 1}));
}

#[test]
fn undoing_a_change_of_roots_is_not_halted_by_the_apps_that_it_broke() {
    let list = |cluster: &mut Cluster, cas: &[Ca]| {
        let pem: String = cas.iter().map(|ca| ca.pem()).collect();
        cluster.put(&key(Kind::ConfigMap, "roots"), json!({"data": {"ca.crt": pem}}));
    };
    let (one, two) = (&[Ca::Custom][..], &[Ca::Custom, Ca::Elsewhere][..]);
    for (good, bad) in [(two, one), (one, two)] {
        let mut cluster = fleet();
        list(&mut cluster, good);
        for name in EARLY.into_iter().chain([LAST]) {
            cluster.change(name, json!({"trust": {"configMaps": [{"name": "roots"}]}}));
        }
        cluster.run_its_course();
        let before = cluster.holds(EARLY[0]);
        assert!(!does_last_roll(&mut cluster, |it| list(it, bad)));
        assert_ne!(cluster.holds(EARLY[0]), before);
        list(&mut cluster, good);
        cluster.run_its_course();
        assert_eq!(EARLY.map(|name| cluster.holds(name)), [(); 3].map(|()| before.clone()));
    }
}

#[test]
fn the_loss_of_a_shared_variable_is_a_cause_although_no_app_tracks_its_config() {
    let mut cluster = fleet();
    cluster.put(&key(Kind::ConfigMap, "shared"), json!({"data": {"SSL_CERT_FILE": "/own"}}));
    for name in EARLY.into_iter().chain([LAST]) {
        cluster.change(name, json!({"rollout": null, "trust": {"runtime": "go"}}));
    }
    cluster.run_its_course();
    assert!(!does_last_roll(&mut cluster, spoil_shared));
}
