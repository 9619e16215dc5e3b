//! A root that a tenant makes up reaches nobody who does not follow that tenant.

use serde_json::{Value, json};

use super::{
    fleet::connections,
    model::{Ca, key},
    rotations::{API, NEW, OLD, WEB, on_company_ca, replace_company_ca},
};
use crate::{
    json::Json,
    plan::{Key, Kind},
};

#[test]
fn a_root_that_a_tenant_makes_up_stays_among_those_who_follow_its_namespace() {
    const FORGED: Ca = Ca::Itself(9);
    let mut cluster = on_company_ca();
    cluster.add("far/other", json!({"trust": {}}));
    cluster.run_its_course();
    let copy = cluster.keys(&[Kind::Copy]).into_iter().find(|key| key.name.starts_with("cart")).unwrap();
    let mut forged = cluster.json(&copy).clone();
    let mark = json!(crate::certs::Authority::parse_all(FORGED.pem().as_bytes())[0].mark);
    let mut notes: Value = serde_json::from_str(forged.annotation("rc.app.stacks/holds").unwrap()).unwrap();
    notes["trusts"].as_array_mut().unwrap().push(mark.clone());
    notes["root"] = mark;
    forged["metadata"] =
        json!({"labels": {"rc.app.stacks/copy": "ghost"}, "annotations": {"rc.app.stacks/holds": notes.to_string()}});
    forged["data"]["root"] = json!(k8s_openapi::ByteString(FORGED.pem().into()));
    cluster.put(&key(Kind::Copy, "ghost"), forged);
    cluster.forge(&key(Kind::Secret, "web-svc-tls-cm"), FORGED);
    cluster.patch(
        &key(Kind::ConfigMap, "rco-trust-bundle"),
        json!({"data": {"ca.crt": format!("{}{}", OLD.pem(), FORGED.pem())}}),
    );
    let plain = key(Kind::Deployment, "plain");
    let record = cluster.json(&plain).annotation("rc.app.stacks/rollout").unwrap();
    let forged_record = record.replace(&OLD.id().to_string(), &FORGED.id().to_string());
    assert_ne!(forged_record, record);
    cluster.patch(&plain, json!({"metadata": {"annotations": {"rc.app.stacks/rollout": forged_record}}}));

    let rolls = cluster.run_its_course();
    assert_eq!([cluster.holds("far/other").1, cluster.holds(API).1], [[OLD], [OLD]]);
    assert_eq!((rolls.get("far/other"), cluster.holds(WEB).0), (None, Some(OLD)));
    let elsewhere = cluster.keys(&[Kind::ConfigMap]).into_iter().filter(|key| &*key.namespace != "shop");
    assert!(elsewhere.map(|key| cluster.json(&key).text("/data/ca.crt")).all(|pem| pem == OLD.pem()));
}

#[test]
fn a_peer_with_no_root_or_a_made_up_one_holds_up_no_renewal_and_no_retirement() {
    let mut cluster = on_company_ca();
    cluster.change(API, json!({"connections": {"from": [{"namespace": "shop"}, {"namespace": "far"}]}}));
    cluster.add("far/rootless", connections(&[API], &[]));
    cluster.change("far/rootless", json!({"service": {"certificateSecretRef": "missing"}}));
    let mark = crate::certs::Authority::parse_all(Ca::Itself(9).pem().as_bytes())[0].mark;
    let notes = json!({"root": mark}).to_string();
    let metadata = json!({"labels": {"rc.app.stacks/copy": "rootless"}, "annotations": {"rc.app.stacks/holds": notes}});
    cluster.put(&Key::new(Kind::Copy, "far", "forged"), json!({"metadata": metadata}));
    replace_company_ca(&mut cluster);
    cluster.run_its_course();
    assert_eq!(cluster.holds(API), (Some(NEW), vec![NEW]));
}
