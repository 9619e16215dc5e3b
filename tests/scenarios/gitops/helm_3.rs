//! An app's chart under Helm 3, which leaves the waiting to `kubectl wait`.

use super::*;
use crate::support::helm::{Helm, output_of};

#[tokio::test]
#[ignore = "needs HELM_BIN, a Helm 3"]
async fn an_app_is_installed_upgraded_rolled_back_and_uninstalled() {
    let ns = Cluster::shared().await.namespace("helm-3").await;
    let (_operator, helm) = (ns.operator().start().await, Helm::new(ns.cluster.plane().admin_kubeconfig(), &ns.name));
    let version = helm.run(&["version", "--short"], None).await.unwrap();
    assert!(version.starts_with("v3."), "HELM_BIN must name a Helm 3, and this is {version}");

    let deploy = async |image: &str| {
        let arguments = ["upgrade", "--install", "app", "tests/scenarios/gitops/chart", "--wait"];
        helm.run(&arguments, Some(&json!({"spec": {"applicationImage": image}}))).await.unwrap();
    };
    let kubectl_wait = async |timeout: &str| {
        let arguments = ["wait", "comp", "app", "--for=condition=Ready", timeout, "--namespace", &ns.name];
        output_of(ns.cluster.plane().kubectl().args(arguments)).await
    };
    let assert_runs = async |image: &str| {
        kubectl_wait("--timeout=60s").await.unwrap();
        assert_eq!(ns.get(DEPLOYMENT, "app").await["spec"]["template"]["spec"]["containers"][0]["image"], image);
    };

    deploy("app:1").await;
    let early = kubectl_wait("--timeout=2s").await.unwrap_err();
    assert!(early.contains("timed out"), "{early}");
    ns.roll_out_automatically();
    assert_runs("app:1").await;

    deploy("app:2").await;
    assert_runs("app:2").await;
    helm.run(&["rollback", "app", "1"], None).await.unwrap();
    assert_runs("app:1").await;

    helm.run(&["uninstall", "app"], None).await.unwrap();
    for kind in [COMPONENT, DEPLOYMENT, SERVICE] {
        ns.wait_gone(kind, "app").await;
    }
}
