use super::{
    line::{Rollout, State},
    *,
};
use crate::api::{Api, Component};

const NOW: &str = "2030-01-01T00:00:00Z";
const SOON: &str = "2030-01-02T00:00:00Z";
const LATE: &str = "2030-03-01T00:00:00Z";

/// Each condition is written `Type=Status/Reason`. None names its generation, as with the Go operator.
fn component(observed: Option<i64>, conditions: &str, not_after: Option<&str>) -> Component {
    let condition = |text: &str| {
        let parts: Vec<_> = text.split(['=', '/']).collect();
        json!({"type": parts[0], "status": parts[1], "reason": parts.get(2)})
    };
    let conditions: Value = conditions.split_whitespace().map(condition).collect();
    let status =
        json!({"observedGeneration": observed, "conditions": conditions, "certificate": {"notAfter": not_after}});
    Component::decode(Api::V1, &json!({"metadata": {"generation": 2}, "status": status}).to_string()).unwrap()
}

fn deployment(serves_until: &str, updated: i32) -> Rc<Live> {
    let record = json!({"served": {"expires": serves_until}}).to_string();
    let object = json!({
        "metadata": {"annotations": {"rc.app.stacks/rollout": record}},
        "status": {"replicas": 1, "readyReplicas": 1, "updatedReplicas": updated},
    });
    Live::read(Kind::Deployment, &object, &Provenance::UNKNOWN).into()
}

fn line(component: &Component, workloads: &[Rc<Live>]) -> Line {
    Line::of(component, workloads, NOW.parse().unwrap())
}

#[test]
fn the_conditions_give_the_state_and_the_most_telling_reason() {
    let rolling = "Reconciled=True Ready=False/ResourcesNotReady ResourcesReady=False/ReplicaSetUpdating";
    for (observed, conditions, state, reason) in [
        (None, "", State::Unobserved, None),
        (Some(-1), "Reconciled=True Ready=True/ApplicationReady", State::Unobserved, None),
        (Some(1), "Reconciled=True Ready=True/ApplicationReady", State::Unobserved, None),
        (Some(2), "Reconciled=True Ready=True/ApplicationReady", State::Ready, Some("ApplicationReady")),
        (None, "Reconciled=True Ready=True", State::Ready, None),
        (Some(-1), "Reconciled=False/DependencyMissing", State::Waiting, Some("DependencyMissing")),
        (Some(2), "Reconciled=True Ready=True Warning=True/RenewalFailing", State::Warning, Some("RenewalFailing")),
        (Some(2), rolling, State::Progressing, Some("ReplicaSetUpdating")),
        (Some(2), "Reconciled=True Ready=False/Other ResourcesReady=False", State::Progressing, Some("Other")),
        (Some(2), "Reconciled=True Ready=False Stalled=True/Overdue", State::Stalled, Some("Overdue")),
        (Some(2), "Reconciled=False/InvalidSpec", State::Stalled, Some("InvalidSpec")),
        (Some(2), "Reconciled=False/Suspended Stalled=True", State::Suspended, Some("Suspended")),
        (Some(2), "Reconciled=False/WebhookRefused", State::Failed, Some("WebhookRefused")),
        (Some(2), "Reconciled=False/CertificateNotReady Warning=True", State::Waiting, Some("CertificateNotReady")),
    ] {
        let line = line(&component(observed, conditions, None), &[]);
        assert_eq!((line.state, line.reason.as_deref()), (state, reason), "{observed:?} {conditions}");
    }
}

#[test]
fn the_expiry_is_that_of_the_pods_and_not_of_the_secret() {
    let (ready, queued) = ("Reconciled=True Ready=True", "Reconciled=True/RolloutQueued Ready=True");
    let limited = "Reconciled=True Ready=True Warning=True/RolloutRateLimited";
    for (conditions, in_secret, workloads, expires, rollout) in [
        (ready, LATE, vec![], None, None),
        (ready, LATE, vec![deployment(LATE, 1)], Some(LATE), None),
        (ready, SOON, vec![deployment(LATE, 1)], Some(SOON), None),
        (queued, LATE, vec![deployment(SOON, 1)], Some(SOON), Some(Rollout::Queued)),
        (limited, SOON, vec![deployment(LATE, 1)], Some(LATE), Some(Rollout::RateLimited)),
        (ready, LATE, vec![deployment(LATE, 0)], Some(LATE), Some(Rollout::Unfinished)),
        (ready, LATE, vec![deployment(LATE, 1), deployment(SOON, 1)], Some(SOON), Some(Rollout::Unfinished)),
    ] {
        let line = line(&component(Some(2), conditions, Some(in_secret)), &workloads);
        let found = line.expires.map(|time| time.0.to_string());
        assert_eq!((found.as_deref(), line.rollout), (expires, rollout), "{conditions} {in_secret}");
    }
}

#[test]
fn an_old_certificate_counts_only_while_a_pod_serves_it() {
    let expires = |component: &Component, workload| line(component, &[workload]).expires.map(|at| at.0.to_string());
    let mut component = component(Some(2), "Reconciled=True", Some(LATE));
    component.status.certificate.as_mut().unwrap().pods_not_after = serde_json::from_value(json!(SOON)).unwrap();
    assert_eq!(expires(&component, deployment(LATE, 0)).as_deref(), Some(SOON));
    assert_eq!(expires(&component, deployment(LATE, 1)).as_deref(), Some(LATE));

    let without_pods = Live::read(Kind::Deployment, &json!({}), &Provenance::UNKNOWN);
    assert_eq!(expires(&component, without_pods.into()), None);
    component.spec.rollout = serde_json::from_value(json!({"onCertificateRenewal": false})).unwrap();
    assert_eq!(expires(&component, deployment(SOON, 0)).as_deref(), Some(LATE));
}

#[test]
fn the_worst_come_first_and_then_the_soonest_expiry() {
    let (ready, stalled) = ("Reconciled=True Ready=True", "Reconciled=False/InvalidSpec");
    let mut lines = [("a", ready, LATE), ("b", ready, SOON), ("c", stalled, LATE), ("d", ready, NOW)].map(
        |(name, conditions, expires)| {
            let mut line = line(&component(Some(2), conditions, None), &[deployment(expires, 1)]);
            line.name = name.to_owned();
            line
        },
    );
    line::sort(&mut lines);
    assert_eq!(lines.each_ref().map(|line| &*line.name), ["d", "c", "b", "a"]);
    assert_eq!(lines[0].state, State::Expired);
}

fn member(name: &str, conditions: &str, root: &str, status: Value) -> Line {
    let mut member = component(Some(2), conditions, None);
    (member.metadata.namespace, member.metadata.name) = (Some("shop".into()), Some(name.into()));
    member.status.certificate.as_mut().unwrap().root = Some(root.into());
    member.status.rotation = serde_json::from_value(status["rotation"].clone()).unwrap();
    member.status.connections = serde_json::from_value(status["connections"].clone()).unwrap_or_default();
    line(&member, &[])
}

#[test]
fn connections_and_rotations_get_a_column_only_where_there_are_some() {
    let entry = |direction, state| json!({"direction": direction, "namespace": "shop", "state": state});
    let connections = [entry("to", "Live"), entry("to", "Lost"), entry("from", "Live"), entry("from", "Allowed")];
    let ends = |status: Value, expected: [&str; 2]| {
        let table = table(&[member("a", "", "old", status)], false);
        let rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace().skip(5)).join(" "));
        assert_eq!(Vec::from_iter(rows), expected);
    };
    ends(json!({}), ["ROLLOUT", "-"]);
    let mutual = Component::decode(Api::V1, r#"{"spec": {"trust": {"mutual": true}}}"#).unwrap();
    assert!(table(&[Line::of(&mutual, &[], NOW.parse().unwrap())], false).trim_end().ends_with(" mutual"));
    ends(json!({"connections": connections}), ["ROLLOUT CONNECTIONS", "- to:1/2,from:1"]);
    ends(json!({"rotation": {"phase": "Use"}}), ["ROLLOUT ROTATION", "- Use"]);
}

#[test]
fn a_rotation_shows_its_phases_in_order_and_who_holds_each() {
    let (ready, suspended) = ("Reconciled=True Ready=True/ApplicationReady", "Reconciled=False/Suspended");
    let rotation = |retiring: &str, phase: &str, since: &str, waiting_for: &[&str], message: &str| {
        let fields = json!({"retiring": [retiring], "phase": phase, "since": since, "waitingFor": waiting_for, "message": message});
        json!({"rotation": fields})
    };
    let crowd = ["x/1", "x/2", "x/3", "x/4", "x/5", "x/6", "x/7"];
    let lines = [
        member("a", ready, "new", rotation("old", "Retire", LATE, &[], "Held\nby an administrator")),
        member("b", ready, "old", rotation("old", "Trust", SOON, &["shop/a", "shop/c"], "unsaid")),
        member("c", suspended, "old", rotation("old", "Trust", NOW, &["shop/c", "far/away"], "unsaid")),
        member("d", ready, "new", rotation("other", "Use", NOW, &crowd, "unsaid")),
        member("e", ready, "new", json!({})),
    ];
    let rotations = Rotation::all(&lines, &pace());
    let expected = format!(
        "Change of CA: 3 members, 2 still signed under an old root
  Roots that go:
    old
  Trust: 2 members, since {NOW}
    waits for far/away
    waits for shop/c (Suspended, Suspended)
    waits for shop/a (Ready, ApplicationReady)
  Retire: 1 member, since {LATE}
    Held by an administrator
  Time left: unknown until the waits above end
"
    );
    assert_eq!((rotations.len(), rotations[0].to_string()), (2, expected));
    assert!(rotations[1].to_string().contains("waits for x/5\n    and 2 more\n"), "{}", rotations[1]);
    let json = json!(rotations);
    assert_eq!(json[1]["phases"][0]["waitingFor"].as_array().unwrap().len(), crowd.len());
    assert_eq!((&json[0]["onRetiringRoot"], &json[0]["phases"][0]["since"]), (&json!(2), &json!(NOW)));
}

/// The default settings, and rollouts that mostly take a minute.
fn pace() -> Pace {
    Pace::new(&Default::default(), [10, 60, 900].map(Duration::from_secs).into(), NOW.parse().unwrap())
}

#[test]
fn a_move_to_one_issuer_is_one_block_with_its_roots_and_the_time_left() {
    let moving = |namespace: &str, others: &[&str], jobs: &[&str]| {
        let authorities = json!([
            {"id": "new", "subject": "CN=Company", "issuer": "ClusterIssuer/company"},
            {"id": namespace, "subject": "CN=Generated", "issuer": format!("Issuer/rco-ca-issuer in {namespace}")},
        ]);
        let rotation = json!({
            "phase": "Trust", "since": NOW, "roots": ["new"], "retiring": ([&[namespace], others].concat()),
            "authorities": authorities, "waitingFor": ["shop/back"], "jobs": jobs,
        });
        member(namespace, "Reconciled=True Ready=True", namespace, json!({"rotation": rotation}))
    };
    let lines = [moving("front", &["back"], &[]), moving("lab", &[], &[]), moving("back", &[], &[])];
    let expected = format!(
        r#"Change of CA: 3 members, 3 still signed under an old root
  Roots that go:
    back "CN=Generated" of Issuer/rco-ca-issuer in back
    front "CN=Generated" of Issuer/rco-ca-issuer in front
    lab "CN=Generated" of Issuer/rco-ca-issuer in lab
  Roots that stay:
    new "CN=Company" of ClusterIssuer/company
  Trust: 3 members, since {NOW}
    waits for shop/back (Ready)
  Time left: about 6 min
"#
    );
    assert_eq!(Vec::from_iter(Rotation::all(&lines, &pace()).iter().map(Rotation::to_string)), [expected]);
    let held = Rotation::all(&[moving("back", &[], &["back-1"])], &pace())[0].to_string();
    assert!(held.contains("shop/back (Job back-1 is still running)\n  Time left: unknown"), "{held}");
}

#[test]
fn the_time_left_has_a_third_delay_for_a_root_in_the_trust_bundle() {
    let minutes_left = |issuer: &str, phase: &str, waiting_for: &[&str]| {
        let authorities = ["old", "new"].map(|id| json!({"id": id, "issuer": format!("Issuer/{issuer} in shop")}));
        let rotation = json!({
            "phase": phase, "since": NOW, "roots": ["new"], "retiring": ["old"],
            "authorities": authorities, "waitingFor": waiting_for,
        });
        pace().time_left(&[&serde_json::from_value(rotation).unwrap()]).as_secs() / 60
    };
    assert_eq!(minutes_left("team", "Trust", &[]), 6);
    assert_eq!(minutes_left("rco-ca-issuer", "Trust", &[]), 8);
    assert_eq!(minutes_left("rco-ca-issuer", "Use", &["shop/cart"]), 6);
    assert_eq!(minutes_left("rco-ca-issuer", "Use", &[]), 6);
    assert_eq!(minutes_left("rco-ca-issuer", "Retire", &[]), 3);
}

#[test]
fn a_change_of_ca_names_the_apps_that_are_not_members() {
    let (ready, changing) = ("Reconciled=True Ready=True", "Reconciled=True Ready=True Warning=True/CaChanging");
    let app = |name, conditions, root, issuer: &str| {
        let mut line = member(name, conditions, root, json!({}));
        line.issuer = Some(issuer.into());
        line
    };
    let mut rotating = member("member", ready, "new", json!({"rotation": {"phase": "Use", "retiring": ["old"]}}));
    (rotating.is_member, rotating.issuer) = (true, Some("ca".into()));
    let rows = [
        (vec![app("a", ready, "old", "ca"), app("b", ready, "old", "ca")], ""),
        (vec![app("a", changing, "old", "ca"), app("b", ready, "old", "ca")], "shop/a shop/b"),
        (vec![app("a", ready, "old", "ca"), app("b", ready, "new", "ca")], "shop/a shop/b"),
        (vec![app("a", ready, "old", "ca"), rotating], "shop/a"),
    ];
    for (mut lines, expected) in rows {
        lines.push(app("elsewhere", ready, "other", "another"));
        let names = outsiders::all(&lines);
        assert_eq!(names.join(" "), expected);
        assert_eq!(outsiders::account(&names).contains("spec.connections.\n  shop/a\n"), !expected.is_empty());
    }
}
