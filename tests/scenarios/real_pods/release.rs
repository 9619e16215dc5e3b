//! A release, installed from its registry with no values, and used with the command line from its archive.

use tokio::process::Command;

use super::{
    site::{Site, kubeconfig},
    traffic::*,
};
use crate::{
    publishing::{Release, VERSION},
    support::{
        helm::{Helm, OPERATOR, output_of},
        *,
    },
};

#[tokio::test]
#[ignore = "needs RELEASE_FOLDER, and a node of its own: see `.ci/run released_chart`"]
async fn the_published_chart_brings_up_an_app_that_the_published_plugin_shows() {
    let release = Release::from_env();
    // The node has a loopback interface of its own, so the registry starts again there.
    let _registry = release.serve(release.address()).await;
    let chart = format!("oci://{}/platform/charts/{OPERATOR}", release.address());
    let install = ["install", OPERATOR, &chart, "--version", VERSION, "--plain-http", "--create-namespace", "--wait"];
    Helm::new(kubeconfig(), OPERATOR).run(&install, None).await.unwrap();

    let site = Site::without_operator("release", &[]).await;
    let [operator] = site.within(OPERATOR).list(POD).await.try_into().unwrap();
    assert_eq!(operator["status"]["containerStatuses"][0]["imageID"], release.pinned(OPERATOR));

    let certificate = deploy_app(&site, secs(1)).await;
    start_client(&site, "client", "app").await;
    wait_for_calls(&site, &certificate).await;

    let plugin = release.unpack_plugin().await;
    let mut kubectl = Command::new(Kubernetes::Current.program("kubectl"));
    kubectl.args(["rco", "status", "--namespace", &site.namespace]).current_dir("/").env_clear();
    kubectl.env("PATH", plugin.path("")).env("HOME", plugin.path("")).env("KUBECONFIG", &site.kubeconfig);
    let status = output_of(&mut kubectl).await.unwrap();
    assert!(status.lines().any(|line| line.split_whitespace().take(2).eq(["app", "Ready"])), "{status}");
    site.close().await;
}
