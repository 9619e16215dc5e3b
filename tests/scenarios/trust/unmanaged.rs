//! A server that is no component, with a plain Certificate from the members' issuer.

use super::{platform::*, *};
use crate::support::{
    operator::PROGRAM,
    verifiers::{Handshake, Roots, Verifier},
};

const HOST: &str = "db.example";

async fn order(ns: &Namespace, kind: &str, issuer: &str) -> Value {
    let spec = json!({"secretName": "db", "dnsNames": [HOST], "issuerRef": {"kind": kind, "name": issuer}});
    ns.apply(object(CERTIFICATE, "db", json!({"spec": spec}))).await;
    ns.wait_until(SECRET, "db", "be issued", |it| {
        it["metadata"]["annotations"]["cert-manager.io/issuer-name"] == issuer
    })
    .await
}

fn assert_every_pod_has_accepted(app: &App, secret: &Value) {
    let handshake =
        |roots: Roots| Handshake { chain: secret_entry(secret, "tls.crt"), host: HOST.into(), roots, time: now() };
    let handshakes: Vec<_> = app.history().into_iter().filter_map(|pod| Some(handshake(pod.files?.roots))).collect();
    for verifier in [Verifier::StrictOpenSsl, Verifier::Jdk] {
        assert_eq!(verifier.judge(&handshakes), vec![Ok(()); handshakes.len()], "{verifier:?}");
    }
}

async fn wait_kept_for(app: &App, database: &Namespace, way_out: &str) {
    let is_named = |it: &Value| {
        let message = text(&it["status"]["rotation"]["message"]);
        message.contains(&format!("Certificate {}/db", database.name)) && message.contains(way_out)
    };
    app.wait_until("name the database's Certificate", is_named).await;
}

#[tokio::test]
async fn the_old_root_stays_in_silence_until_its_owner_renews() {
    let (old, new) = (new_ca("old"), new_ca("new"));
    let (mut platform, issuer) = Platform::open_with_issuer(&old, json!({})).await;
    let api = platform.launch(&platform.back, "api", json!({"trust": {}})).await;
    let data = platform.side.clone();
    let secret = order(&data, "ClusterIssuer", &issuer).await;

    platform.replace_ca(&issuer, &new).await;
    platform.renew_probes().await;
    let command = format!("cmctl renew -n {} db", data.name);
    wait_kept_for(&api, &data, &command).await;
    api.wait_pods("present the new root", |pod| is_from(pod, &new)).await;
    api.wait_ready().await;
    platform.operator.assert_at_rest().await;
    assert_every_pod_has_accepted(&api, &secret);
    assert_eq!(data.get(SECRET, "db").await["data"], secret["data"]);

    let renewal = data.get(CERTIFICATE, "db").await["status"]["renewalTime"].take();
    let mut status = tokio::process::Command::new(PROGRAM);
    status.env_clear().env("KUBECONFIG", data.cluster.plane().admin_kubeconfig()).args(["status", "-n", &api.ns.name]);
    let printed = String::from_utf8(status.output().await.unwrap().stdout).unwrap();
    assert!(printed.contains(text(&renewal)) && printed.contains(&command), "{printed}");
    let start = platform.operator.metric("rco_rotation_phase_start_timestamp_seconds", &["phase=\"Use\""]).await;
    assert_eq!(start.map(|second| rfc3339(second as i64)).as_deref(), renewal.as_str());

    data.renew("db").await;
    api.wait_moved(&old, &new).await;
}

#[tokio::test]
async fn a_namespaces_root_stays_after_the_move_to_one_issuer() {
    let platform = Platform::open(json!({})).await;
    let api = platform.launch(&platform.back, "api", json!({"trust": {}})).await;
    let (old, new, issuer) = (generated_ca(&api.ns).await, new_ca("company"), cluster::unique("company"));
    let secret = order(&api.ns, "Issuer", "rco-ca-issuer").await;

    put_ca_behind(&api.ns.cluster, &issuer, &new).await;
    platform.set(json!({"serviceIssuer": format!("ClusterIssuer/{issuer}")})).await;
    wait_kept_for(&api, &api.ns, &format!("issuerRef names ClusterIssuer/{issuer}")).await;
    api.wait_pods("present the new root", |pod| is_from(pod, &new)).await;
    assert_every_pod_has_accepted(&api, &secret);

    order(&api.ns, "ClusterIssuer", &issuer).await;
    api.wait_moved(&old, &new).await;
    wait_bundle(&api.ns, &new).await;
}
