//! The chart, and the plain manifests made from it, on a real API server.
//!
//! There is no kubelet here, so the operator runs as a process with the account, arguments and environment of
//! the installed Deployment. `real_pods` runs the pod itself.

use crate::support::{
    control_plane::kubeconfig_of,
    helm::{Helm, OPERATOR, output_of},
    *,
};

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const CLUSTER_ROLE: Kind = Kind::new(RBAC, "ClusterRole");
const ACCESS_REVIEW: Kind = Kind::new("authorization.k8s.io/v1", "SubjectAccessReview");
const PROMETHEUS_RULE: Kind = Kind::new("monitoring.coreos.com/v1", "PrometheusRule");

fn everything_on() -> Value {
    json!({
        "replicas": 2,
        "image": {"repository": "registry.example/operator", "digest": format!("sha256:{}", "0".repeat(64))},
        "imagePullSecrets": [{"name": "registry"}],
        "settings": {"maxConcurrentRollouts": 1000000, "showReconcileInterval": false, "defaultHostname": "example.com"},
        "monitoring": {"enabled": true, "serviceMonitor": true, "alerts": true, "dashboard": true, "labels": {"team": "platform"}},
        "extraArgs": ["--api-rate-limit=100"],
        "extraEnv": [{"name": "MAX_CONCURRENT_RECONCILES", "value": "4"}],
        "podLabels": {"team": "platform"},
        "podAnnotations": {"example.com/note": "yes"},
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"operator": "Exists"}],
    })
}

#[tokio::test]
async fn the_chart_passes_lint_and_its_schema_refuses_mistakes() {
    let helm = Helm::offline("operators");
    for values in [json!({}), everything_on(), json!({"watchNamespaces": ["a", "123"], "clusterReads": true})] {
        helm.lint(&values).await.unwrap();
    }
    for (mistake, named) in [
        (json!({"watchNamespace": ["a"]}), "watchNamespace"),
        (json!({"watchNamespaces": ["a,b"]}), "watchNamespaces"),
        (json!({"replicas": -1}), "replicas"),
        (json!({"legacyApi": "no"}), "legacyApi"),
        (json!({"image": {"repository": ""}}), "repository"),
        (json!({"monitoring": {"serviceMonitor": true}}), "enabled"),
        (json!({"monitoring": {"dashboard": true}}), "enabled"),
        (json!({"approvalPolicy": {"allowedNames": "example.com"}}), "allowedNames"),
    ] {
        let refusal = helm.template(&mistake).await.unwrap_err();
        assert!(refusal.contains("schema") && refusal.contains(named), "{mistake}: {refusal}");
    }
}

#[tokio::test]
async fn the_notes_warn_of_a_misspelt_setting() {
    // Helm 3 needs a cluster even for a dry run on the client.
    let helm = Helm::new(Cluster::shared().await.plane().admin_kubeconfig(), "operators");
    let good = json!({"settings": {"maxConcurrentRollouts": 5, "serviceBinding.groupVersionKinds": "a"}});
    for values in [json!({}), good.clone()] {
        assert!(!helm.notes(&values).await.contains("WARNING"), "{values}");
    }
    let notes = helm.notes(&merged(good, json!({"settings": {"clusterDomian": "a", "TrustBundleDelay": "1m"}}))).await;
    let warned: Vec<_> = notes.lines().filter(|line| line.starts_with("WARNING")).collect();
    let warning = |key| format!("WARNING: the operator has no setting {key:?}, and ignores it.");
    assert_eq!(warned, ["TrustBundleDelay", "clusterDomian"].map(warning));
    assert!(notes.contains("\n  clusterDomain\n"), "{notes}");
}

/// One after another on one cluster, since a cluster-wide operator would act on the others' namespaces.
#[tokio::test]
async fn each_route_installs_a_working_operator_and_leaves_the_apps_when_removed() {
    let cluster = Cluster::private().without_component_crds().with(Optional::ServiceMonitor).any_issuer().start().await;
    cluster.install_crds(vec![crds::schemaless(PROMETHEUS_RULE)]).await;
    chart_for_the_whole_cluster(&cluster).await;
    chart_for_some_namespaces(&cluster).await;
    plain_manifests(&cluster).await;
}

async fn chart_for_the_whole_cluster(cluster: &Cluster) {
    let (home, apps) = (cluster.namespace("home").await, cluster.namespace("apps").await);
    let helm = Helm::new(cluster.plane().admin_kubeconfig(), &home.name);
    helm.install(&json!({})).await;
    assert_eq!(home.get(CONFIG_MAP, OPERATOR).await["data"], Value::Null);
    assert!(cluster.find(CRD, "runtimecomponents.app.stacks").await.is_none());
    assert_deploys_apps(&home, &[&apps]).await;
    wait_right(&home, &apps, "create", "", "pods/exec", true).await;
    wait_right(&home, &apps, "list", "app.stacks", "runtimecomponents", true).await;

    // As the manual has it before an upgrade.
    output_of(cluster.plane().kubectl().args(["apply", "-f", "crds"])).await.unwrap();
    helm.install(&merged(everything_on(), json!({"legacyApi": false, "runtimeOperations": false}))).await;
    wait_right(&home, &apps, "create", "", "pods/exec", false).await;
    wait_right(&home, &apps, "list", "app.stacks", "runtimecomponents", false).await;
    assert_eq!(home.get(DEPLOYMENT, OPERATOR).await["spec"]["replicas"], 2);
    assert_eq!(home.get(DISRUPTION_BUDGET, OPERATOR).await["spec"]["minAvailable"], 1);
    assert_eq!(home.get(CONFIG_MAP, OPERATOR).await["data"]["maxConcurrentRollouts"], "1000000");
    assert_alerts_select_the_scraped_job(&home).await;
    let dashboard = home.get(CONFIG_MAP, &format!("{OPERATOR}-dashboard")).await;
    assert_eq!(dashboard["metadata"]["labels"]["grafana_dashboard"], "1");
    assert_deploys_apps(&home, &[&cluster.namespace("apps").await]).await;

    helm.install(&json!({})).await;
    assert_eq!(home.get(CONFIG_MAP, OPERATOR).await["data"], Value::Null);

    helm.run(&["rollback", OPERATOR], None).await.unwrap();
    assert_eq!(home.get(CONFIG_MAP, OPERATOR).await["data"]["maxConcurrentRollouts"], "1000000");
    assert_eq!(home.get(DEPLOYMENT, OPERATOR).await["spec"]["replicas"], 2);
    wait_right(&home, &apps, "create", "", "pods/exec", false).await;

    helm.uninstall().await;
    home.wait_gone(DEPLOYMENT, OPERATOR).await;
    wait_right(&home, &apps, "get", "", "secrets", false).await;
    assert_app_is_intact(&apps).await;
}

async fn chart_for_some_namespaces(cluster: &Cluster) {
    let home = cluster.namespace("home").await;
    let (first, second) = (cluster.namespace("apps").await, cluster.namespace("apps").await);
    let helm = Helm::new(cluster.plane().admin_kubeconfig(), &home.name);
    let cluster_role = format!("{OPERATOR}:{}", home.name);
    home.configure(json!({"maxFailedRollouts": "5"})).await;
    helm.install(&json!({"watchNamespaces": [first.name]})).await;
    assert_eq!(home.get(CONFIG_MAP, OPERATOR).await["data"]["maxFailedRollouts"], "5");
    assert!(cluster.find(CLUSTER_ROLE, &cluster_role).await.is_none());
    assert_deploys_apps(&home, &[&first]).await;
    wait_right(&home, &second, "get", "", "secrets", false).await;
    wait_right(&home, &home, "get", "", "secrets", false).await;

    helm.install(&json!({"watchNamespaces": [home.name, second.name], "clusterReads": true})).await;
    wait_right(&home, &first, "get", "", "secrets", false).await;
    wait_right(&home, &first, "list", "cert-manager.io", "clusterissuers", true).await;
    assert_deploys_apps(&home, &[&home, &second]).await;

    helm.uninstall().await;
    cluster.wait_gone(CLUSTER_ROLE, &cluster_role).await;
    wait_right(&home, &second, "get", "", "secrets", false).await;
    for apps in [&home, &first, &second] {
        assert_app_is_intact(apps).await;
    }
}

async fn plain_manifests(cluster: &Cluster) {
    let kubectl = async |arguments: &[&str]| output_of(cluster.plane().kubectl().args(arguments)).await.unwrap();
    kubectl(&["apply", "--server-side", "--validate=strict", "--kustomize", "deploy"]).await;
    let (home, apps) = (cluster.namespace_named(OPERATOR).await, cluster.namespace("apps").await);
    assert_deploys_apps(&home, &[&apps]).await;

    kubectl(&["delete", "--filename", "deploy/manifests/operator.yaml"]).await;
    wait_right(&home, &apps, "get", "", "secrets", false).await;
    assert_app_is_intact(&apps).await;
}

/// Runs the operator that is installed in `home`, until an app in each namespace is Ready.
async fn assert_deploys_apps(home: &Namespace, namespaces: &[&Namespace]) {
    for apps in namespaces {
        wait_right(home, apps, "get", "", "secrets", true).await;
    }
    let operator = start_as_installed(home).await;
    for apps in namespaces {
        apps.apply(component("app", json!({}))).await;
        apps.roll_out(DEPLOYMENT, "app").await;
        apps.wait_condition(COMPONENT, "app", "Ready", "True").await;
    }
    assert!(home.get(LEASE, "c407d44e.rc.app.stacks").await["spec"]["holderIdentity"].is_string());
    assert_eq!(operator.complaints(), [""; 0]);
    // A clean stop frees the Lease for the next one.
    assert!(operator.terminate().await.success());
}

async fn start_as_installed(home: &Namespace) -> Operator {
    let pod = home.get(DEPLOYMENT, OPERATOR).await["spec"]["template"]["spec"].take();
    let account = text(&pod["serviceAccountName"]);
    let token_path = format!("{}/token", home.path(SERVICE_ACCOUNT, account));
    let reply = home.request("POST", &token_path, "application/json", Some(&json!({"spec": {}}))).await.unwrap();
    let plane = home.cluster.plane();
    let kubeconfig = kubeconfig_of(
        json!({"server": plane.url(), "certificate-authority-data": base64(&plane.ca.certificate)}),
        json!({"token": reply["status"]["token"]}),
    );
    let kubeconfig = plane.scratch.write("account.kubeconfig", kubeconfig);

    let mut operator = home.cluster.operator().rights(Rights::None).env("KUBECONFIG", kubeconfig.to_string_lossy());
    let container = &pod["containers"][0];
    // The harness picks the ports.
    for argument in items(&container["args"]).iter().map(text).filter(|argument| !argument.contains("-bind-address")) {
        operator = operator.arg(argument);
    }
    for variable in items(&container["env"]) {
        let from_namespace = variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace";
        let value = if from_namespace { &home.name } else { text(&variable["value"]) };
        operator = operator.env(text(&variable["name"]), value);
    }
    operator.start().await
}

/// Waits until the account of the operator in `home` has, or lacks, a right in a namespace.
async fn wait_right(home: &Namespace, place: &Namespace, verb: &str, group: &str, resource: &str, allowed: bool) {
    let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
    let review = json!({"spec": {
        "user": format!("system:serviceaccount:{}:{OPERATOR}", home.name),
        "resourceAttributes":
            {"namespace": place.name, "verb": verb, "group": group, "resource": resource, "subresource": subresource},
    }});
    eventually(&format!("an access review with allowed={allowed}"), || async {
        let verdict = home.create(object(ACCESS_REVIEW, "", review.clone())).await;
        (verdict["status"]["allowed"] == allowed).then_some(()).ok_or_else(|| describe(&verdict))
    })
    .await;
}

async fn assert_alerts_select_the_scraped_job(home: &Namespace) {
    let monitor = home.get(SERVICE_MONITOR, OPERATOR).await;
    let endpoint = &monitor["spec"]["endpoints"][0];
    assert_eq!(home.get(SERVICE, OPERATOR).await["spec"]["ports"][0]["name"], endpoint["port"]);
    let selector = format!("job={}", endpoint["relabelings"][0]["replacement"]);
    let rule = home.get(PROMETHEUS_RULE, OPERATOR).await;
    assert_eq!(rule["metadata"]["labels"]["team"], "platform");
    let alerts = items(&rule["spec"]["groups"][0]["rules"]);
    assert!(!alerts.is_empty());
    for alert in alerts {
        assert!(text(&alert["expr"]).contains(&selector), "{alert}");
    }
}

async fn assert_app_is_intact(apps: &Namespace) {
    for (kind, name) in
        [(CRD, "runtimecomponents.rc.app.stacks"), (COMPONENT, "app"), (DEPLOYMENT, "app"), (SERVICE, "app")]
    {
        assert!(apps.get(kind, name).await["metadata"]["deletionTimestamp"].is_null(), "{} {name}", kind.name);
    }
}
