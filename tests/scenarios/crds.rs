//! The committed CRDs, as kubectl and the API server see them.

use crate::support::{tools::path_from_env, *};

/// The output of a kubectl command that must succeed. Arguments are split at spaces.
async fn kubectl(cluster: &Cluster, arguments: &str) -> String {
    let output = try_kubectl(cluster, arguments).await;
    output.unwrap_or_else(|error| panic!("kubectl {arguments}: {error}"))
}

async fn try_kubectl(cluster: &Cluster, arguments: &str) -> Result<String, String> {
    let mut command = cluster.plane().kubectl();
    let output = command.args(arguments.split(' ')).output().await.unwrap();
    if output.status.success() {
        Ok(String::from_utf8(output.stdout).unwrap())
    } else {
        Err(String::from_utf8(output.stderr).unwrap())
    }
}

async fn bare_cluster(kubernetes: Kubernetes) -> Cluster {
    let builder = Cluster::private().kubernetes(kubernetes);
    let builder = builder.without_component_crds().without_cert_manager();
    builder.start().await
}

async fn wait_established(cluster: &Cluster) {
    let installed = cluster.list(CRD).await;
    assert_eq!(installed.len(), 4);
    for crd in installed {
        let crd = (cluster.wait_condition(CRD, name_of(&crd), "Established", "True")).await;
        assert_eq!(condition(&crd, "NonStructuralSchema"), &Value::Null);
        assert_ne!(crd["spec"]["preserveUnknownFields"], true);
    }
}

/// With `UPSTREAM_CRDS`, installs these releases of the Go operator's CRDs for ours to replace.
async fn install_go_crds(cluster: &Cluster, releases: &[&str]) {
    let Some(folder) = path_from_env("UPSTREAM_CRDS") else {
        return;
    };
    for release in releases {
        let mut command = cluster.plane().kubectl();
        command.args(["create", "--validate=false", "-f"]);
        command.arg(folder.join("runtime-component-operator").join(release));
        let output = command.output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

#[tokio::test]
async fn plain_kubectl_apply_installs_them_and_explain_describes_them() {
    let cluster = bare_cluster(Kubernetes::Current).await;
    install_go_crds(&cluster, &["1.6.2"]).await;
    kubectl(&cluster, "apply -R -f crds").await;
    wait_established(&cluster).await;

    let explain = "explain --api-version=rc.app.stacks/v1 runtimecomponents.spec";
    let certificate = format!("{explain}.service.certificate");
    eventually("the new schema to be published", || async {
        let text = try_kubectl(&cluster, &certificate).await?;
        let described = text.contains("renewBefore") && text.contains("`2160h`");
        described.then_some(()).ok_or(text)
    })
    .await;
    let probe = kubectl(&cluster, &format!("{explain}.probes.liveness")).await;
    assert!(probe.contains("/health/live") && probe.contains("httpGet"));
}

#[tokio::test]
async fn they_install_on_the_oldest_server() {
    let cluster = bare_cluster(Kubernetes::Oldest).await;
    install_go_crds(&cluster, &["1.6.2", "0.7.1"]).await;
    // This kubectl takes the CEL rules for misspelt keys. The server drops them.
    kubectl(&cluster, "apply --validate=false -R -f crds").await;
    wait_established(&cluster).await;

    let ns = cluster.namespace("oldest").await;
    let spec = json!({"sidecarContainers": [{"name": "log", "ports": [{"containerPort": 1}]}]});
    ns.apply(component("current", spec.clone())).await;
    ns.apply(legacy_component("legacy", spec)).await;
    let bad = component("bad", json!({"service": {"port": 0}}));
    assert_eq!(ns.try_create(bad).await.unwrap_err().code, 422);
}

#[tokio::test]
async fn admission_refuses_contradictions_and_bad_embedded_values() {
    let ns = Cluster::shared().await.namespace("admission").await;
    let cases = json!([
        [{"disruptionBudget": {"minAvailable": 1, "maxUnavailable": 1}}, "minAvailable or max"],
        [{"route": {"path": "/", "paths": [{"path": "/a"}]}}, "path or paths"],
        [{"route": {"parentRefs": [{"name": "a"}], "ingressClassName": "b"}}, "set parentRefs"],
        [{"route": {"certificate": {}, "certificateSecretRef": "a"}}, "set certificate or"],
        [{"networkPolicy": {"disable": true, "egress": []}}, "egress needs the policy"],
        [{"resources": {"limits": {"memory": "1 GB"}}}, "spec.resources.limits.memory"],
        [{"probes": {"liveness": {"httpGet": {}}}}, "httpGet.port: Required"],
        [{"env": [{"name": "A"}, {"name": "A"}]}, "Duplicate value"],
        [{"monitoring": {"endpoints": [{"interval": "soon"}]}}, "interval"],
    ]);
    for version in ["rc.app.stacks/v1", "rc.app.stacks/v1beta2"] {
        for case in items(&cases) {
            let mut object = component("refused", case[0].clone());
            object["apiVersion"] = json!(version);
            let Refusal { code, message } = ns.try_create(object).await.unwrap_err();
            assert_eq!(code, 422, "{case}: {message}");
            assert!(message.contains(text(&case[1])), "{case}: {message}");
        }
    }

    // Templates often leave empty values behind, and those contradict nothing.
    let spec = json!({
        "route": {
            "path": "", "paths": [{"path": "/a"}],
            "parentRefs": [], "ingressClassName": "b",
            "certificate": {}, "certificateSecretRef": "",
        },
        "networkPolicy": {"disable": false, "egress": []},
    });
    ns.create(component("admitted", spec)).await;
}

#[tokio::test]
async fn the_short_name_the_columns_and_scaling_work() {
    let ns = Cluster::shared().await.namespace("columns").await;
    ns.create(component("app", json!({}))).await;
    let ready = json!({"conditions": [{"type": "Ready", "status": "False", "reason": "Because"}]});
    ns.patch_status(COMPONENT, "app", ready).await;

    let get = format!("-n {} get comp -o wide", ns.name);
    let table = kubectl(&ns.cluster, &get).await;
    for words in ["READYREASON", IMAGE, "False", "Because"] {
        assert!(table.contains(words), "{table}");
    }
    let scale = format!("-n {} scale comp app --replicas=3", ns.name);
    kubectl(&ns.cluster, &scale).await;
    assert_eq!(ns.get(COMPONENT, "app").await["spec"]["replicas"], 3);
}

#[tokio::test]
async fn plain_get_ends_with_the_most_specific_reason_and_the_expiry() {
    let ns = Cluster::shared().await.namespace("reason-column").await;
    let _operator = ns.operator().start().await;
    ns.roll_out_automatically();
    let blocked = json!({"serviceAccountName": "absent"});
    ns.apply(component("good", json!({}))).await;
    ns.apply(component("blocked", merged(blocked.clone(), json!({"manageTLS": false})))).await;
    ns.apply(legacy_component("legacy", blocked)).await;
    let good = ns.wait_condition(COMPONENT, "good", "Ready", "True").await;
    ns.wait_condition(COMPONENT, "blocked", "Ready", "False").await;
    ns.wait_condition(LEGACY_COMPONENT, "legacy", "Ready", "False").await;

    let expiry = text(&good["status"]["certificate"]["notAfter"]);
    let rows = [
        ("comp good", "AGE REASON EXPIRES", format!("ApplicationReady {expiry}")),
        ("comp blocked", "AGE REASON EXPIRES", "DependencyMissing".to_owned()),
        ("runtimecomponents.app.stacks legacy", "AGE READYREASON EXPIRES", "DependencyMissing".to_owned()),
    ];
    for (what, headings, cells) in rows {
        let table = kubectl(&ns.cluster, &format!("-n {} get {what}", ns.name)).await;
        let lines: Vec<_> = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        assert!(lines[0].ends_with(headings) && lines[1].ends_with(&cells), "{table}");
    }
}
