//! `diagnose`, with a test for each cause of a stall.
//!
//! The operator and the cert-manager stand-in produce the causes that they can. There is no kubelet
//! here, so the tests write the status of pods and workloads themselves.

mod certificates;
mod members;
mod pods;

use std::{path::Path, process::Output};

use crate::support::{
    operator::PROGRAM,
    pki::{DAY, HOUR},
    *,
};

const CLAIM: Kind = Kind::new("v1", "PersistentVolumeClaim");
const LEAF: &str = "app-svc-tls-cm";

async fn run_with(kubeconfig: &Path, arguments: &[&str]) -> Output {
    let mut command = tokio::process::Command::new(PROGRAM);
    command.env_clear().env("KUBECONFIG", kubeconfig);
    command.arg("diagnose").args(arguments).output().await.unwrap()
}

/// A namespace with an operator, in which the component under diagnosis is called `app`.
struct Scene {
    ns: Namespace,
    operator: Operator,
}

impl Scene {
    async fn new() -> Self {
        let ns = Cluster::shared_stand_in().await.namespace("diagnose").await;
        let operator = ns.operator().start().await;
        Self { ns, operator }
    }

    async fn with(spec: Value) -> Self {
        let scene = Self::new().await;
        scene.ns.apply(component("app", spec)).await;
        scene
    }

    /// A healthy component with a certificate from the namespace's CA.
    async fn ready() -> Self {
        let scene = Self::with(json!({})).await;
        scene.ns.roll_out_automatically();
        scene.ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
        scene
    }

    /// A workload whose controller has seen it, and has made this many pods, none of them ready.
    async fn rolling(kind: Kind, pods: i64) -> Self {
        let mut spec = json!({"manageTLS": false});
        if kind.name == STATEFUL_SET.name {
            spec["statefulSet"] = json!({});
        }
        let scene = Self::with(spec).await;
        scene.ns.wait_for(kind, "app").await;
        scene.ns.wait_condition(COMPONENT, "app", "Reconciled", "True").await;
        let generation = &scene.ns.get(kind, "app").await["metadata"]["generation"];
        let status = json!({"observedGeneration": generation, "replicas": pods, "updatedReplicas": pods});
        scene.ns.patch_status(kind, "app", status).await;
        scene
    }

    /// A Deployment with one pod, `app-1`.
    async fn pod(spec: Value, status: Value) -> Self {
        let scene = Self::rolling(DEPLOYMENT, 1).await;
        let base = json!({"serviceAccountName": "app", "containers": [{"name": "app", "image": IMAGE}]});
        let labels = json!({"app.kubernetes.io/instance": "app", "pod-template-hash": "one"});
        // The garbage collector would delete a pod whose owner does not exist.
        let template = json!({"metadata": {"labels": labels}, "spec": base});
        let set = json!({"spec": {"selector": {"matchLabels": labels}, "template": template}});
        let uid = &scene.ns.create(object(REPLICA_SET, "app-one", set)).await["metadata"]["uid"];
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "app-one", "uid": uid});
        let metadata = json!({"labels": labels, "ownerReferences": [owner]});
        let fields = json!({"metadata": metadata, "spec": merged(base, spec)});
        scene.ns.create(object(POD, "app-1", fields)).await;
        scene.ns.patch_status(POD, "app-1", status).await;
        scene
    }

    async fn container(status: Value) -> Self {
        let base = json!({"name": "app", "image": IMAGE, "imageID": "", "ready": false, "restartCount": 0});
        let status = json!({"containerStatuses": [merged(base, status)]});
        Self::pod(json!({"nodeName": "node"}), status).await
    }

    async fn warn(&self, kind: Kind, name: &str, reason: &str, message: &str) {
        let uid = &self.ns.get(kind, name).await["metadata"]["uid"];
        let about = json!({"kind": kind.name, "name": name, "namespace": self.ns.name, "uid": uid});
        let event = json!({"involvedObject": about, "type": "Warning", "reason": reason, "message": message});
        self.ns.create(object(EVENT, &format!("{name}.1"), event)).await;
    }

    async fn run(&self, arguments: &[&str]) -> Output {
        let kubeconfig = self.ns.cluster.plane().admin_kubeconfig();
        run_with(&kubeconfig, &[&["app", "-n", &self.ns.name], arguments].concat()).await
    }

    /// Waits until exactly one link is in `state`: one whose kind and name start as `subject` does,
    /// with `words` in its message and `advice` in its advice.
    async fn finds(&self, state: &str, subject: &str, words: &str, advice: &str) {
        eventually(&format!("{subject} to be {state}: {words}"), || async {
            let output = self.run(&["-o", "json"]).await;
            let report: Value = serde_json::from_slice(&output.stdout).map_err(|_| format!("{output:?}"))?;
            let blocked = report["blocked"] == true;
            assert_eq!(output.status.code(), Some(if blocked { 3 } else { 0 }));
            let is_expected = |link: &Value| {
                format!("{} {}", text(&link["kind"]), text(&link["name"])).starts_with(subject)
                    && link["state"] == state
                    && text(&link["message"]).contains(words)
                    && text(&link["advice"]).contains(advice)
            };
            let links = items(&report["links"]);
            let blockers = links.iter().filter(|link| link["state"] == "blocked").count();
            let is_found = links.iter().any(is_expected) && blockers == usize::from(state == "blocked");
            is_found.then_some(()).ok_or_else(|| describe(&report))
        })
        .await;
    }

    async fn is_blocked_by(&self, subject: &str, words: &str, advice: &str) {
        self.finds("blocked", subject, words, advice).await;
    }
}

fn issued_by(issuer: Value) -> Value {
    json!({"service": {"certificate": {"issuerRef": issuer}}})
}

#[tokio::test]
async fn a_healthy_component_shows_its_whole_chain_with_only_reads() {
    let scene = Scene::ready().await;
    scene.operator.kill();
    let mark = Mark::now();
    let output = run_with(&scene.operator.kubeconfig, &["app", "-n", &scene.ns.name]).await;
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}");
    let chain: Vec<_> =
        printed.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
    let expected =
        ["ok RuntimeComponent", "ok Certificate", "ok CertificateRequest", "ok Issuer", "ok Secret", "ok Deployment"];
    assert_eq!(chain[..expected.len()], expected, "{printed}");
    eventually("the audit log to show its reads", || async {
        let requests = scene.operator.requests_since(mark);
        (requests.len() >= 6).then_some(()).ok_or(format!("{requests:?}"))
    })
    .await;
    assert!(scene.operator.writes_since(mark).is_empty());
}

#[tokio::test]
async fn text_marks_the_block_and_says_what_to_do() {
    let scene = Scene::new().await;
    let spec = issued_by(json!({"name": "absent"}));
    scene.ns.apply(legacy_component("app", spec)).await;
    scene.is_blocked_by("ClusterIssuer absent", "does not exist", "Create").await;
    let printed = String::from_utf8(scene.run(&["--legacy"]).await.stdout).unwrap();
    let marked = "\nBLOCKED  ClusterIssuer absent: does not exist\n         -> Create this ClusterIssuer";
    assert!(printed.contains(marked), "{printed}");
    assert!(printed.ends_with("/app is blocked by ClusterIssuer absent.\n"), "{printed}");
}

#[tokio::test]
async fn what_the_user_may_not_read_is_unknown_and_blocks_nothing() {
    let Scene { ns, .. } = Scene::ready().await;
    let rbac = |kind| Kind::new("rbac.authorization.k8s.io/v1", kind);
    let rule = json!({"apiGroups": ["rc.app.stacks"], "resources": ["runtimecomponents"], "verbs": ["get"]});
    ns.create(object(rbac("Role"), "reader", json!({"rules": [rule]}))).await;
    let binding = json!({
        "roleRef": {"kind": "Role", "name": "reader"},
        "subjects": [{"kind": "User", "name": ns.name}],
    });
    ns.create(object(rbac("RoleBinding"), "reader", binding)).await;

    let plane = ns.cluster.plane();
    let kubeconfig = plane.scratch.write(&ns.name, plane.kubeconfig(&ns.name));
    let printed = eventually("the Role to take effect", || async {
        let output = run_with(&kubeconfig, &["app", "-n", &ns.name]).await;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        output.status.success().then_some(printed).ok_or(format!("{output:?}"))
    })
    .await;
    for words in ["unknown  Certificate", "unknown  Deployment", "Nothing that could be read blocks"] {
        assert!(printed.contains(words), "{printed}");
    }
}

#[tokio::test]
async fn a_missing_component_is_an_error() {
    let ns = Cluster::shared_stand_in().await.namespace("diagnose").await;
    let output = run_with(&ns.cluster.plane().admin_kubeconfig(), &["app", "-n", &ns.name]).await;
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no RuntimeComponent app"));
}

#[tokio::test]
async fn no_operator() {
    let scene = Scene::ready().await;
    scene.operator.kill();
    scene.ns.apply(component("app", json!({"replicas": 2}))).await;
    scene.is_blocked_by("RuntimeComponent", "no operator has acted on generation 2", "WATCH_NAMESPACE").await;
}

#[tokio::test]
async fn an_invalid_spec() {
    let scene = Scene::with(json!({"service": {"certificate": {"duration": "90d"}}})).await;
    scene.is_blocked_by("RuntimeComponent", "spec.service.certificate.duration", "Correct").await;
}

#[tokio::test]
async fn a_spec_that_cannot_be_decoded() {
    let scene = Scene::with(json!({"disruptionBudget": {"minAvailable": 1_i64 << 40}})).await;
    scene.is_blocked_by("RuntimeComponent", "spec.disruptionBudget.minAvailable", "Correct").await;
}

#[tokio::test]
async fn a_secret_that_another_certificate_writes() {
    let scene = Scene::new().await;
    let issuer = json!({"name": "self-signed", "kind": "ClusterIssuer"});
    let spec = json!({"secretName": LEAF, "commonName": "rival", "issuerRef": issuer});
    scene.ns.create(object(CERTIFICATE, "rival", json!({"spec": spec}))).await;
    scene.ns.wait_condition(CERTIFICATE, "rival", "Ready", "True").await;
    scene.ns.apply(component("app", issued_by(issuer))).await;
    scene.is_blocked_by("RuntimeComponent", "Certificate rival", "a Secret of its own").await;
}

#[tokio::test]
async fn suspended() {
    let scene = Scene::with(json!({"suspend": true})).await;
    scene.is_blocked_by("RuntimeComponent", "is suspended", "spec.suspend").await;
}

#[tokio::test]
async fn being_deleted() {
    let scene = Scene::with(json!({"manageTLS": false})).await;
    let hold = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    scene.ns.patch(COMPONENT, "app", hold).await;
    scene.ns.delete(COMPONENT, "app").await;
    scene.is_blocked_by("RuntimeComponent", "being deleted", "finalizers").await;
}

#[tokio::test]
async fn a_missing_service_account() {
    let scene = Scene::with(json!({"manageTLS": false, "serviceAccount": {"name": "absent"}})).await;
    scene.is_blocked_by("RuntimeComponent", "ServiceAccount absent", "Create").await;
}

#[tokio::test]
async fn an_api_that_is_not_served() {
    let scene = Scene::with(json!({"createKnativeService": true})).await;
    scene.is_blocked_by("RuntimeComponent", "ApiNotServed", "Install that API").await;
}

#[tokio::test]
async fn no_cert_manager_then_an_old_one_then_a_failing_knative_service() {
    // These need other CRDs than the shared cluster has, so they share one of their own.
    let cluster = Cluster::private().without_cert_manager().with(Optional::Knative).start().await;
    let ns = cluster.namespace("diagnose").await;
    ns.apply(component("app", issued_by(json!({"name": "absent"})))).await;
    let scene = Scene { operator: ns.operator().start().await, ns };
    scene.is_blocked_by("RuntimeComponent", "cert-manager is not installed", "Install").await;

    cluster.install_cert_manager(CertManagerCrds::V0_13).await;
    scene.is_blocked_by("Issuer absent", "does not exist", "Create this Issuer").await;

    scene.ns.apply(component("app", json!({"createKnativeService": true}))).await;
    scene.ns.wait_for(KNATIVE_SERVICE, "app").await;
    let ready = json!({"type": "Ready", "status": "False", "reason": "RevisionMissing"});
    scene.ns.patch_status(KNATIVE_SERVICE, "app", json!({"observedGeneration": 1, "conditions": [ready]})).await;
    scene.is_blocked_by("Knative Service app", "RevisionMissing", "Revision").await;
}
