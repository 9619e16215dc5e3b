//! `diagnose`, with a test for each cause of a stall.
//!
//! The operator and the cert-manager stand-in produce the causes that they can. There is no kubelet
//! here, so the tests write the status of pods and workloads themselves.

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
    command
        .arg("diagnose")
        .args(arguments)
        .output()
        .await
        .unwrap()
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
        scene
            .ns
            .wait_condition(COMPONENT, "app", "Ready", "True")
            .await;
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
        scene
            .ns
            .wait_condition(COMPONENT, "app", "Reconciled", "True")
            .await;
        let generation = &scene.ns.get(kind, "app").await["metadata"]["generation"];
        let status =
            json!({"observedGeneration": generation, "replicas": pods, "updatedReplicas": pods});
        scene.ns.patch_status(kind, "app", status).await;
        scene
    }

    /// A Deployment with one pod, `app-1`.
    async fn pod(spec: Value, status: Value) -> Self {
        let scene = Self::rolling(DEPLOYMENT, 1).await;
        let base =
            json!({"serviceAccountName": "app", "containers": [{"name": "app", "image": IMAGE}]});
        let metadata = json!({"labels": {"app.kubernetes.io/instance": "app"}});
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
        self.ns
            .create(object(EVENT, &format!("{name}.1"), event))
            .await;
    }

    async fn run(&self, arguments: &[&str]) -> Output {
        let kubeconfig = self.ns.cluster.plane().admin_kubeconfig();
        run_with(
            &kubeconfig,
            &[&["app", "-n", &self.ns.name], arguments].concat(),
        )
        .await
    }

    /// Waits until exactly one link is in `state`: one whose kind and name start as `subject` does,
    /// with `words` in its message and `advice` in its advice.
    async fn finds(&self, state: &str, subject: &str, words: &str, advice: &str) {
        eventually(&format!("{subject} to be {state}: {words}"), || async {
            let output = self.run(&["-o", "json"]).await;
            let report: Value =
                serde_json::from_slice(&output.stdout).map_err(|_| format!("{output:?}"))?;
            let blocked = report["blocked"] == true;
            assert_eq!(output.status.code(), Some(if blocked { 3 } else { 0 }));
            let is_expected = |link: &Value| {
                format!("{} {}", text(&link["kind"]), text(&link["name"])).starts_with(subject)
                    && link["state"] == state
                    && text(&link["message"]).contains(words)
                    && text(&link["advice"]).contains(advice)
            };
            let links = items(&report["links"]);
            let blockers = links
                .iter()
                .filter(|link| link["state"] == "blocked")
                .count();
            let is_found =
                links.iter().any(is_expected) && blockers == usize::from(state == "blocked");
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
    let chain: Vec<_> = printed
        .lines()
        .map(|line| {
            line.split_whitespace()
                .take(2)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    let expected = [
        "ok RuntimeComponent",
        "ok Certificate",
        "ok CertificateRequest",
        "ok Issuer",
        "ok Secret",
        "ok Deployment",
    ];
    assert_eq!(chain[..expected.len()], expected, "{printed}");
    eventually("the audit log to show its reads", || async {
        let requests = scene.operator.requests_since(mark);
        (requests.len() >= 6)
            .then_some(())
            .ok_or(format!("{requests:?}"))
    })
    .await;
    assert!(scene.operator.writes_since(mark).is_empty());
}

#[tokio::test]
async fn text_marks_the_block_and_says_what_to_do() {
    let scene = Scene::new().await;
    let spec = issued_by(json!({"name": "absent"}));
    scene.ns.apply(legacy_component("app", spec)).await;
    scene
        .is_blocked_by("ClusterIssuer absent", "does not exist", "Create")
        .await;
    let printed = String::from_utf8(scene.run(&["--legacy"]).await.stdout).unwrap();
    let marked =
        "\nBLOCKED  ClusterIssuer absent: does not exist\n         -> Create this ClusterIssuer";
    assert!(printed.contains(marked), "{printed}");
    assert!(
        printed.ends_with("/app is blocked by ClusterIssuer absent.\n"),
        "{printed}"
    );
}

#[tokio::test]
async fn what_the_user_may_not_read_is_unknown_and_blocks_nothing() {
    let Scene { ns, .. } = Scene::ready().await;
    let rbac = |kind| Kind::new("rbac.authorization.k8s.io/v1", kind);
    let rule = json!({"apiGroups": ["rc.app.stacks"], "resources": ["runtimecomponents"], "verbs": ["get"]});
    ns.create(object(rbac("Role"), "reader", json!({"rules": [rule]})))
        .await;
    let binding = json!({
        "roleRef": {"kind": "Role", "name": "reader"},
        "subjects": [{"kind": "User", "name": ns.name}],
    });
    ns.create(object(rbac("RoleBinding"), "reader", binding))
        .await;

    let plane = ns.cluster.plane();
    let kubeconfig = plane.scratch.write(&ns.name, plane.kubeconfig(&ns.name));
    let printed = eventually("the Role to take effect", || async {
        let output = run_with(&kubeconfig, &["app", "-n", &ns.name]).await;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        output
            .status
            .success()
            .then_some(printed)
            .ok_or(format!("{output:?}"))
    })
    .await;
    for words in [
        "unknown  Certificate",
        "unknown  Deployment",
        "Nothing that could be read blocks",
    ] {
        assert!(printed.contains(words), "{printed}");
    }
}

#[tokio::test]
async fn a_missing_component_is_an_error() {
    let ns = Cluster::shared_stand_in().await.namespace("diagnose").await;
    let output = run_with(
        &ns.cluster.plane().admin_kubeconfig(),
        &["app", "-n", &ns.name],
    )
    .await;
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no RuntimeComponent app"));
}

#[tokio::test]
async fn no_operator() {
    let scene = Scene::ready().await;
    scene.operator.kill();
    scene
        .ns
        .apply(component("app", json!({"replicas": 2})))
        .await;
    scene
        .is_blocked_by(
            "RuntimeComponent",
            "no operator has acted on generation 2",
            "WATCH_NAMESPACE",
        )
        .await;
}

#[tokio::test]
async fn an_invalid_spec() {
    let scene = Scene::with(json!({"service": {"certificate": {"duration": "90d"}}})).await;
    scene
        .is_blocked_by(
            "RuntimeComponent",
            "spec.service.certificate.duration",
            "Correct",
        )
        .await;
}

#[tokio::test]
async fn a_spec_that_cannot_be_decoded() {
    let scene = Scene::with(json!({"disruptionBudget": {"minAvailable": 1_i64 << 40}})).await;
    scene
        .is_blocked_by(
            "RuntimeComponent",
            "spec.disruptionBudget.minAvailable",
            "Correct",
        )
        .await;
}

#[tokio::test]
async fn a_secret_that_another_certificate_writes() {
    let scene = Scene::new().await;
    let issuer = json!({"name": "self-signed", "kind": "ClusterIssuer"});
    let spec = json!({"secretName": LEAF, "commonName": "rival", "issuerRef": issuer});
    scene
        .ns
        .create(object(CERTIFICATE, "rival", json!({"spec": spec})))
        .await;
    scene
        .ns
        .wait_condition(CERTIFICATE, "rival", "Ready", "True")
        .await;
    scene.ns.apply(component("app", issued_by(issuer))).await;
    scene
        .is_blocked_by(
            "RuntimeComponent",
            "Certificate rival",
            "a Secret of its own",
        )
        .await;
}

#[tokio::test]
async fn suspended() {
    let scene = Scene::with(json!({"suspend": true})).await;
    scene
        .is_blocked_by("RuntimeComponent", "is suspended", "spec.suspend")
        .await;
}

#[tokio::test]
async fn being_deleted() {
    let scene = Scene::with(json!({"manageTLS": false})).await;
    let hold = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    scene.ns.patch(COMPONENT, "app", hold).await;
    scene.ns.delete(COMPONENT, "app").await;
    scene
        .is_blocked_by("RuntimeComponent", "being deleted", "finalizers")
        .await;
}

#[tokio::test]
async fn a_missing_service_account() {
    let scene =
        Scene::with(json!({"manageTLS": false, "serviceAccount": {"name": "absent"}})).await;
    scene
        .is_blocked_by("RuntimeComponent", "ServiceAccount absent", "Create")
        .await;
}

#[tokio::test]
async fn an_api_that_is_not_served() {
    let scene = Scene::with(json!({"createKnativeService": true})).await;
    scene
        .is_blocked_by("RuntimeComponent", "ApiNotServed", "Install that API")
        .await;
}

#[tokio::test]
async fn no_cert_manager_then_an_old_one_then_a_failing_knative_service() {
    // These need other CRDs than the shared cluster has, so they share one of their own.
    let cluster = Cluster::private()
        .without_cert_manager()
        .with(Optional::Knative)
        .start()
        .await;
    let ns = cluster.namespace("diagnose").await;
    ns.apply(component("app", issued_by(json!({"name": "absent"}))))
        .await;
    let scene = Scene {
        operator: ns.operator().start().await,
        ns,
    };
    scene
        .is_blocked_by(
            "RuntimeComponent",
            "cert-manager is not installed",
            "Install",
        )
        .await;

    cluster.install_cert_manager(CertManagerCrds::V0_13).await;
    scene
        .is_blocked_by("Issuer absent", "does not exist", "Create this Issuer")
        .await;

    scene
        .ns
        .apply(component("app", json!({"createKnativeService": true})))
        .await;
    scene.ns.wait_for(KNATIVE_SERVICE, "app").await;
    let ready = json!({"type": "Ready", "status": "False", "reason": "RevisionMissing"});
    scene
        .ns
        .patch_status(KNATIVE_SERVICE, "app", json!({"conditions": [ready]}))
        .await;
    scene
        .is_blocked_by("Knative Service app", "RevisionMissing", "Revision")
        .await;
}

#[tokio::test]
async fn cert_manager_is_not_running() {
    let scene = Scene::new().await;
    scene.ns.stand_in().pause();
    let spec = issued_by(json!({"name": "self-signed", "kind": "ClusterIssuer"}));
    scene.ns.apply(component("app", spec)).await;
    scene
        .is_blocked_by(
            &format!("Certificate {LEAF}"),
            "cert-manager",
            "controller is running",
        )
        .await;
}

#[tokio::test]
async fn the_namespace_ca_is_not_issued() {
    let scene = Scene::new().await;
    scene.ns.stand_in().pause();
    scene.ns.apply(component("app", json!({}))).await;
    scene
        .is_blocked_by(
            "Certificate rco-ca-cert",
            "cert-manager",
            "controller is running",
        )
        .await;
}

#[tokio::test]
async fn an_issuer_that_is_not_ready() {
    let scene = Scene::with(issued_by(json!({"name": "broken"}))).await;
    let spec = json!({"spec": {"ca": {"secretName": "absent"}}});
    scene.ns.apply(object(ISSUER, "broken", spec)).await;
    scene
        .is_blocked_by("Issuer broken", "is not ready: ", "Repair")
        .await;
}

#[tokio::test]
async fn a_request_that_awaits_approval() {
    let scene = Scene::new().await;
    scene.ns.stand_in().leave_unapproved();
    scene.ns.apply(component("app", json!({}))).await;
    scene
        .is_blocked_by(
            "CertificateRequest app-",
            "waiting for approval",
            "cmctl approve",
        )
        .await;
}

#[tokio::test]
async fn a_denied_request() {
    let scene = Scene::new().await;
    scene.ns.stand_in().deny("names not allowed");
    scene.ns.apply(component("app", json!({}))).await;
    scene
        .is_blocked_by("CertificateRequest app-", "names not allowed", "policy")
        .await;
}

#[tokio::test]
async fn a_failed_issuance() {
    let scene = Scene::new().await;
    scene.ns.stand_in().fail("rate limited");
    scene.ns.apply(component("app", json!({}))).await;
    scene
        .is_blocked_by(
            &format!("Certificate {LEAF}"),
            "rate limited",
            "cmctl renew",
        )
        .await;
}

#[tokio::test]
async fn an_external_issuer_with_no_controller_and_then_a_slow_one() {
    let issuer = json!({"name": "pca", "kind": "Signer", "group": "signer.example.com"});
    let scene = Scene::with(issued_by(issuer)).await;
    scene
        .is_blocked_by("CertificateRequest app-", "signer.example.com", "Install")
        .await;

    scene.ns.stand_in().pause();
    let mut request = scene.ns.list(CERTIFICATE_REQUEST).await.remove(0);
    let pending =
        json!({"type": "Ready", "status": "False", "reason": "Pending", "message": "in the queue"});
    stand_in::set_condition(&mut request, pending);
    scene.ns.try_replace_status(&request).await.unwrap();
    scene
        .is_blocked_by(
            "CertificateRequest app-",
            "in the queue",
            "has not answered",
        )
        .await;
}

#[tokio::test]
async fn a_failing_renewal_is_only_a_warning() {
    let scene = Scene::ready().await;
    scene.ns.stand_in().fail("rate limited");
    scene.ns.trigger_renewal(LEAF).await;
    scene
        .finds(
            "warning",
            &format!("Certificate {LEAF}"),
            "rate limited",
            "cmctl renew",
        )
        .await;
}

#[tokio::test]
async fn an_expired_secret_behind_a_ready_certificate() {
    let scene = Scene::ready().await;
    scene.ns.stand_in().pause();
    let expired = Identity::self_signed(&["app"], -DAY..-HOUR).secret(LEAF);
    scene
        .ns
        .patch(SECRET, LEAF, json!({"data": expired["data"]}))
        .await;
    scene
        .is_blocked_by(&format!("Secret {LEAF}"), "expired at", "cert-manager")
        .await;
}

#[tokio::test]
async fn a_missing_secret_of_the_users() {
    let scene = Scene::with(json!({"service": {"certificateSecretRef": "own"}})).await;
    scene
        .is_blocked_by("Secret own", "does not exist", "create secret tls own")
        .await;
}

#[tokio::test]
async fn a_workload_that_no_controller_has_seen() {
    let scene = Scene::with(json!({"manageTLS": false})).await;
    scene
        .is_blocked_by("Deployment app", "not been seen", "kube-controller-manager")
        .await;
}

#[tokio::test]
async fn a_paused_deployment() {
    let scene = Scene::rolling(DEPLOYMENT, 0).await;
    let paused = scene
        .ns
        .patch(DEPLOYMENT, "app", json!({"spec": {"paused": true}}))
        .await;
    let seen = json!({"observedGeneration": paused["metadata"]["generation"]});
    scene.ns.patch_status(DEPLOYMENT, "app", seen).await;
    scene
        .is_blocked_by("Deployment app", "is paused", "rollout resume")
        .await;
}

#[tokio::test]
async fn pods_that_a_deployment_may_not_create() {
    let scene = Scene::rolling(DEPLOYMENT, 0).await;
    let failure = json!({"type": "ReplicaFailure", "status": "True", "message": "exceeded quota"});
    scene
        .ns
        .patch_status(DEPLOYMENT, "app", json!({"conditions": [failure]}))
        .await;
    scene
        .is_blocked_by("Deployment app", "exceeded quota", "quota")
        .await;
}

#[tokio::test]
async fn pods_that_a_stateful_set_may_not_create() {
    let scene = Scene::rolling(STATEFUL_SET, 0).await;
    scene
        .warn(STATEFUL_SET, "app", "FailedCreate", "violates PodSecurity")
        .await;
    scene
        .is_blocked_by("StatefulSet app", "violates PodSecurity", "admission")
        .await;
}

fn unschedulable(message: &str) -> Value {
    json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]})
}

#[tokio::test]
async fn a_pod_that_fits_no_node() {
    let scene = Scene::pod(json!({}), unschedulable("3 Insufficient cpu")).await;
    scene
        .is_blocked_by("Pod app-1", "Insufficient cpu", "resource requests")
        .await;
}

#[tokio::test]
async fn a_claim_that_is_missing_and_then_pending() {
    let spec =
        json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]});
    let scene = Scene::pod(
        spec,
        unschedulable("pod has unbound immediate PersistentVolumeClaims"),
    )
    .await;
    scene
        .is_blocked_by("PersistentVolumeClaim data", "does not exist", "Create")
        .await;

    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    scene
        .ns
        .create(object(CLAIM, "data", json!({"spec": spec})))
        .await;
    scene
        .warn(CLAIM, "data", "ProvisioningFailed", "class fast not found")
        .await;
    scene
        .is_blocked_by(
            "PersistentVolumeClaim data",
            "class fast not found",
            "StorageClass",
        )
        .await;
}

#[tokio::test]
async fn a_volume_that_cannot_be_mounted() {
    let scene =
        Scene::container(json!({"state": {"waiting": {"reason": "ContainerCreating"}}})).await;
    scene
        .warn(
            POD,
            "app-1",
            "FailedMount",
            "configmap \"settings\" not found",
        )
        .await;
    scene
        .is_blocked_by("Pod app-1", "\"settings\" not found", "Create")
        .await;
}

#[tokio::test]
async fn an_image_that_cannot_be_pulled() {
    let waiting = json!({"reason": "ImagePullBackOff", "message": "manifest unknown"});
    let scene = Scene::container(json!({"state": {"waiting": waiting}})).await;
    scene
        .is_blocked_by("Pod app-1", "manifest unknown", "pullSecret")
        .await;
}

#[tokio::test]
async fn an_image_that_runs_as_root() {
    let message = "container has runAsNonRoot and image will run as root";
    let waiting = json!({"reason": "CreateContainerConfigError", "message": message});
    let scene = Scene::container(json!({"state": {"waiting": waiting}})).await;
    scene
        .is_blocked_by("Pod app-1", "will run as root", "runAsUser")
        .await;
}

#[tokio::test]
async fn a_container_that_crashes() {
    let scene = Scene::container(json!({
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 7}},
    }))
    .await;
    scene
        .is_blocked_by("Pod app-1", "exiting with code 7", "logs app-1 -c app")
        .await;
}

#[tokio::test]
async fn a_container_that_runs_out_of_memory() {
    let killed = json!({"exitCode": 137, "reason": "OOMKilled"});
    let scene = Scene::container(json!({"state": {"terminated": killed}})).await;
    scene
        .is_blocked_by("Pod app-1", "out of memory", "memory limit")
        .await;
}

#[tokio::test]
async fn a_probe_that_fails() {
    let scene = Scene::pod(json!({"nodeName": "node"}), json!({"phase": "Running"})).await;
    scene
        .is_blocked_by("Pod app-1", "not ready yet", "probes")
        .await;
    scene
        .warn(POD, "app-1", "Unhealthy", "Readiness probe failed: 503")
        .await;
    scene
        .is_blocked_by("Pod app-1", "probe failed: 503", "port, path and scheme")
        .await;
}
