//! `cargo demo`: takes `samples/legacy.yaml` from manifest to Deployment on a throwaway control plane,
//! and then connects three apps.

#[path = "../support/mod.rs"]
mod support;

use std::{fmt::Display, time::Instant};

use clap::Parser;
use support::*;

const MANIFEST: &str = "samples/legacy.yaml";
const THREE_TIERS: &str = "samples/three-tiers.yaml";

/// Starts a throwaway control plane and the operator, and follows some components until they are Ready.
#[derive(Parser)]
#[command(bin_name = "cargo demo")]
struct Options {
    /// Stay up afterwards, with a kubeconfig, until Ctrl-C.
    #[arg(long)]
    keep: bool,
}

struct Narrator(Instant);

impl Narrator {
    fn say(&self, line: impl Display) {
        println!("{:5.1}s  {line}", self.0.elapsed().as_secs_f64());
    }

    fn condition(&self, component: &Value, type_: &str) {
        let [status, reason, message] =
            ["status", "reason", "message"].map(|field| text(&condition(component, type_)[field]));
        let line = format!("RuntimeComponent ldap: {type_}={status} ({reason}) {message}");
        self.say(line.trim_end());
    }
}

#[tokio::main]
async fn main() {
    let options = Options::parse();
    let narrator = Narrator(Instant::now());

    narrator.say("Starting etcd and kube-apiserver on loopback");
    let cluster =
        Cluster::private().without_cert_manager().controllers(&["garbagecollector", "namespace"]).start().await;
    let version = cluster.get_path("/version").await.expect("the server's version");
    narrator.say(format!(
        "Kubernetes {} is up, with the operator's CRDs and no cert-manager",
        text(&version["gitVersion"])
    ));
    let operator = cluster.operator().own_namespace("default").start().await;
    narrator.say("The operator is running");

    let ns = cluster.namespace_named("default").await;
    follow_ldap(&ns, &narrator).await;
    connect_three_tiers(&ns, &narrator).await;
    if options.keep {
        stay_up(&ns, &operator).await;
    }
    operator.terminate().await;
    narrator.say("Done. Removing the control plane");
}

async fn follow_ldap(ns: &Namespace, narrator: &Narrator) {
    ns.apply_file(MANIFEST).await;
    narrator.say(format!("Applied {MANIFEST}"));
    let component = ns.wait_condition(LEGACY_COMPONENT, "ldap", "Reconciled", "False").await;
    narrator.condition(&component, "Reconciled");

    ns.stand_in().pause();
    ns.cluster.install_cert_manager(CertManagerCrds::V1_21).await;
    narrator.say("Installed cert-manager's CRDs, and a stand-in for its controller, paused");
    let certificate = ns.wait_for(CERTIFICATE, "ldap-svc-crt").await;
    narrator.say(format!("Certificate ldap-svc-crt exists, as {}", text(&certificate["apiVersion"])));
    let component = ns.wait_reason(LEGACY_COMPONENT, "ldap", "Reconciled", "CertificateNotReady").await;
    narrator.condition(&component, "Reconciled");
    tokio::join!(ns.stays_absent(DEPLOYMENT, "ldap", secs(2)), ns.stays_absent(SERVICE, "ldap", secs(2)));
    narrator.say("There is no Deployment and no Service while it is pending");

    ns.stand_in().resume();
    narrator.say("Resumed the stand-in");
    ns.wait_condition(CERTIFICATE, "ldap-svc-crt", "Ready", "True").await;
    let leaf = Leaf::of(&ns.get(SECRET, "ldap-svc-tls").await);
    narrator.say(format!(
        "Certificate ldap-svc-crt is Ready, for {} until {}",
        leaf.common_name,
        rfc3339(leaf.not_after)
    ));
    let service = ns.wait_for(SERVICE, "ldap").await;
    narrator.say(format!("Service ldap exists, on port {}", service["spec"]["ports"][0]["port"]));
    let deployment = ns.wait_for(DEPLOYMENT, "ldap").await;
    let secret = &deployment["spec"]["template"]["spec"]["volumes"][0]["secret"]["secretName"];
    narrator.say(format!("Deployment ldap exists, and mounts Secret {}", text(secret)));

    ns.roll_out_automatically();
    narrator.say("This cluster has no node, so the demo itself reports the pods as ready");
    let component = ns.wait_condition(LEGACY_COMPONENT, "ldap", "Ready", "True").await;
    narrator.condition(&component, "Ready");
}

async fn connect_three_tiers(ns: &Namespace, narrator: &Narrator) {
    let tiers = ns.apply_file(THREE_TIERS).await;
    narrator.say(format!("Applied {THREE_TIERS}"));
    for name in tiers.iter().map(name_of) {
        let tier = ns.wait_condition(COMPONENT, name, "Ready", "True").await;
        let callees = items(&tier["status"]["connections"]).iter().filter(|it| it["direction"] == "to");
        let calls: String = callees.map(|callee| format!(", and calls {}", text(&callee["url"]))).collect();
        narrator.say(format!("{name} is Ready under the root {}{calls}", text(&tier["status"]["certificate"]["root"])));
    }
}

async fn stay_up(ns: &Namespace, operator: &Operator) {
    let plane = ns.cluster.plane();
    println!(
        "
The cluster stays up until Ctrl-C. In another terminal:

    export KUBECONFIG={}
    alias kubectl={}
    kubectl get runtimecomponents.app.stacks,comp,certificates,deployments,services
    tail -f {}
",
        plane.admin_kubeconfig().display(),
        plane.kubernetes.program("kubectl").display(),
        operator.process().log_path().display(),
    );
    tokio::signal::ctrl_c().await.expect("listen for Ctrl-C");
}
