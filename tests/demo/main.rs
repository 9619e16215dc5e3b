//! `cargo demo`: connects the tutorial's two apps on a throwaway control plane, and replaces their CA.

mod authorities;
mod handshakes;
mod narrator;
mod stage;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use clap::Parser;

use self::{
    authorities::Authorities,
    narrator::Narrator,
    stage::{DELAY_SECONDS, Stage},
    support::{kubelet::Pod, *},
};

const SAMPLE: &str = "samples/tutorial/apps.yaml";
const APPS: [&str; 2] = ["api", "web"];
const CA_SECRET: &str = "rco-ca-tls";

/// Starts a throwaway control plane and the operator, connects two apps, and replaces their CA.
#[derive(Parser)]
#[command(bin_name = "cargo demo")]
struct Options {
    /// Stay up afterwards, with a kubeconfig, until Ctrl-C.
    #[arg(long)]
    keep: bool,
}

#[tokio::main]
async fn main() {
    let options = Options::parse();
    let narrator = Narrator::start();
    println!(
        "
Two apps call each other over mutual TLS, and their CA is replaced.

  Real       The operator, etcd, the Kubernetes API server and its controllers
  Stand-ins  cert-manager and the kubelet. Pods get real certificates, but no container runs
  Shortened  trustBundleDelay, from 2 minutes to {DELAY_SECONDS} seconds"
    );

    narrator.heading("Starting a cluster on loopback");
    let stage = Stage::start().await;
    narrator.say(format!("Kubernetes {} and the operator are running", stage.kubernetes_version().await));

    let old_ca = connect_apps(&stage, &narrator).await;
    replace_ca(&stage, &narrator, old_ca).await;
    check_handshakes(&stage, &narrator);

    println!("\ndocs/tutorial.md does the same on your own cluster, with real pods and real calls.");
    if options.keep {
        println!("\nThe cluster stays up until Ctrl-C. In another terminal:\n\n{}", stage.commands_to_look_around());
        tokio::signal::ctrl_c().await.expect("listen for Ctrl-C");
    }
    stage.operator.terminate().await;
}

/// Returns the CA's certificate.
async fn connect_apps(stage: &Stage, narrator: &Narrator) -> String {
    narrator.heading("Connecting two apps");
    stage.apply_file(SAMPLE).await;
    narrator.say(format!("Applied {SAMPLE}, in which web and api name each other"));
    let ca = secret_entry(&stage.wait_for(SECRET, CA_SECRET).await, "tls.crt");
    narrator.say("The namespace has a CA");
    for app in APPS {
        let ready = stage.wait_condition(COMPONENT, app, "Ready", "True").await;
        let callees = items(&ready["status"]["connections"]).iter().filter(|it| it["direction"] == "to");
        let addresses: String = callees.map(|it| format!(", and has the address {}", text(&it["url"]))).collect();
        narrator.say(format!("{app} is Ready{addresses}"));
    }
    ca
}

async fn replace_ca(stage: &Stage, narrator: &Narrator, old: String) {
    narrator.heading("Replacing the CA");
    let (reports, first_pods) = (stage.record(COMPONENT).await, stage.started_pods());
    stage.delete(SECRET, CA_SECRET).await;
    narrator.say(format!("Deleted the Secret {CA_SECRET}. The rest happens by itself"));
    let cas = Authorities { old, new: secret_entry(&stage.wait_for(SECRET, CA_SECRET).await, "tls.crt") };
    narrator.say("The namespace has a new CA, which no pod trusts");
    first_pods.iter().for_each(|pod| narrator.say(cas.describe(pod)));

    let phases = [
        ("Trust", "every pod learns the new CA before any pod uses it"),
        ("Use", "the certificates move to the new CA"),
        ("Retire", "nothing uses the old CA, so the pods stop trusting it"),
    ];
    for (number, (phase, meaning)) in (1..).zip(phases) {
        eventually(&format!("the operator to report the phase {phase}"), || async {
            let is_reported = reports.all().iter().any(|app| app["status"]["rotation"]["phase"] == phase);
            if is_reported { Ok(()) } else { Err(stage.operator.log()) }
        })
        .await;
        narrator.heading(format!("Phase {number}, {phase}: {meaning}"));
        follow_restarts(stage, narrator, &cas, phase).await;
    }
    for app in APPS {
        stage.wait_field(COMPONENT, app, "/status/rotation", Value::Null).await;
    }
}

/// Shows each app's new pod as it becomes ready.
async fn follow_restarts(stage: &Stage, narrator: &Narrator, cas: &Authorities, phase: &str) {
    let mut awaited = BTreeSet::from(APPS);
    while !awaited.is_empty() {
        let pod = eventually(&format!("{awaited:?} to restart in the phase {phase}"), || async {
            let is_next = |pod: &Pod| awaited.contains(&*pod.app) && cas.phase_of(pod) == Some(phase);
            stage.started_pods().into_iter().find(is_next).ok_or_else(|| stage.operator.log())
        })
        .await;
        narrator.say(cas.describe(&pod));
        awaited.remove(&*pod.app);
    }
}

fn check_handshakes(stage: &Stage, narrator: &Narrator) {
    narrator.heading("Could a call have failed?");
    let (webs, apis): (Vec<_>, Vec<_>) = stage.started_pods().into_iter().partition(|pod| pod.app == "web");
    let pairs = handshakes::possible(&webs, &apis);
    assert!(!pairs.is_empty(), "web and api never ran at the same time");
    for (web, api) in &pairs {
        handshakes::verify(web, api).unwrap_or_else(|why| panic!("{} could not call {}: {why}", web.name, api.name));
    }
    narrator.say(format!("No. {} pairs of a web pod and an api pod were ready at the same time,", pairs.len()));
    narrator.go_on("and in each pair rustls accepts both certificates");

    let refusal = handshakes::verify(&webs[0], apis.last().unwrap()).expect_err("the first pod trusts only the old CA");
    narrator.say("The phases were needed. Had the first web pod met the last api pod,");
    narrator.go_on(format!("rustls would have said: {refusal}"));
}
