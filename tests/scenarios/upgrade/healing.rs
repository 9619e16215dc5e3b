//! What a release has broken, today's build mends with no manual step.

use super::Release;
use crate::{
    support::{stand_in::KeyIdentifiers, verifiers::Verifier, *},
    trust::platform::*,
};

/// Its members took a renewed CA with another key identifier for the old one, and kept their certificates.
const BLIND_TO_KEY_IDENTIFIERS: &str = "7165783";

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn a_pair_that_lost_its_root_to_a_new_key_identifier_heals() {
    let release = Release::build(BLIND_TO_KEY_IDENTIFIERS);
    let cluster = Platform::new_cluster().start().await;
    cluster.use_key_identifiers(KeyIdentifiers::Sha1).await;
    let mut platform = Platform::open_on(&cluster, json!({}), |operator| operator.program(release.program())).await;
    let bystander = platform.launch(&platform.side, "bystander", json!({"trust": {}})).await;
    let plain = platform.launch(&platform.back, "plain", json!({})).await;
    let (web, api) = platform.launch_pair().await;
    let old = generated_ca(&api.ns).await;

    cluster.use_key_identifiers(KeyIdentifiers::Sha256).await;
    let new = Identity::from_secret(&api.ns.renew("rco-ca-cert").await);
    web.wait_moved(&old, &new).await;
    api.wait_moved(&old, &new).await;
    wait_bundle(&api.ns, &new).await;
    platform.operator.settle().await;
    let broken = Calls::between_present_pods(&web, &api, now());
    assert!(Verifier::ALL.into_iter().all(|verifier| !broken.refusals(verifier).is_empty()));
    let unverifiable = [&api, &plain].map(|app| (app, leaf_of(&app.pods()[0]).serial));

    platform.operator.terminate().await;
    platform.operator = platform.next_operator().start().await;
    for (app, serial) in unverifiable {
        app.wait_pods("be reissued", |pod| leaf_of(pod).serial != serial).await;
    }
    web.wait_moved(&old, &new).await;
    api.wait_moved(&old, &new).await;
    wait_all_ready([&web, &api, &plain]).await;
    Calls::between_present_pods(&web, &api, now()).assert_none_failed();
    assert_eq!(bystander.history().len(), 1);
}

/// It gave every member all of its peers' roots.
const BLIND_TO_LOADERS: &str = "7165783";

#[tokio::test]
#[ignore = "needs the git history, to build the releases"]
async fn a_java_app_whose_store_one_caller_has_spoilt_heals() {
    let release = Release::build(BLIND_TO_LOADERS);
    let cluster = Platform::new_cluster().start().await;
    let mut platform = Platform::open_on(&cluster, json!({}), |operator| operator.program(release.program())).await;
    let (front, back, side) = (&platform.front, &platform.back, &platform.side);
    let host = format!("odd.{}.svc", side.name);
    side.apply(Identity::mint(&pki::params("", &[&host], pki::VALID), pki::new_key(), None).secret("own")).await;

    let from = json!([{"namespace": front.name}, {"namespace": side.name}]);
    let callee = |runtime| json!({"connections": {"from": from}, "trust": {"runtime": runtime}});
    let to =
        json!({"connections": {"to": (["java", "node"].map(|name| json!({"name": name, "namespace": back.name})))}});
    let java = platform.launch(back, "java", callee("java")).await;
    let node = platform.launch(back, "node", callee("node")).await;
    let web = platform.launch(front, "web", to.clone()).await;
    let odd = platform.launch(side, "odd", merged(to, json!({"service": {"certificateSecretRef": "own"}}))).await;
    wait_all_ready([&java, &node]).await;
    platform.operator.settle().await;
    let refusals = Calls::between_present_pods(&web, &java, now()).refusals(Verifier::Jdk);
    assert!(refusals.iter().any(|it| it.contains("Empty issuer DN")), "{refusals:?}");
    let pods_so_far = || [&node, &web, &odd].map(|app| app.history().len());
    let (before, spoilt) = (pods_so_far(), java.pods()[0].name.clone());

    platform.operator.terminate().await;
    platform.operator = platform.next_operator().start().await;
    java.wait_pods("be replaced", |pod| pod.name != spoilt).await;
    odd.wait_report("Warning", "CertificateUnverifiable", "has an empty subject").await;
    odd.wait_field("/status/connections/0/state", "Unverifiable").await;
    platform.operator.settle().await;
    assert_eq!(pki::certificates(java.pods()[0].roots()).len(), 2, "its own root and that of web");
    Calls::between_present_pods(&web, &java, now()).assert_none_failed();
    assert_eq!(pods_so_far(), before);
}
