//! `status`, `plan`, `reissue` and `kubectl rco`. The takeover and upgrade scenarios put `plan` to the test too.

mod destinations;
mod members;
mod outdated_crds;
mod plan;
pub mod prediction;
mod reissue;
mod settings;
mod status;
mod trials;

use std::path::PathBuf;

use crate::support::{operator::PROGRAM, *};

/// Someone at a command line, whose requests the audit log shows.
struct User {
    name: String,
    kubeconfig: PathBuf,
    cluster: Cluster,
}

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl User {
    async fn with(rights: Rights, cluster: &Cluster) -> Self {
        let (name, plane) = (cluster::unique("person"), cluster.plane());
        rights.grant(cluster, &name, &[]).await;
        let kubeconfig = plane.scratch.write(&format!("{name}.kubeconfig"), plane.kubeconfig(&name));
        Self { name, kubeconfig, cluster: cluster.clone() }
    }

    /// The arguments are separated by spaces.
    async fn run(&self, arguments: &str) -> Outcome {
        let mut command = tokio::process::Command::new(PROGRAM);
        Outcome::of(command.env_clear().env("KUBECONFIG", &self.kubeconfig).args(arguments.split(' '))).await
    }

    fn requests(&self, since: Mark) -> Vec<Request> {
        self.cluster.audit().requests(&self.name, since)
    }
}

impl Outcome {
    async fn of(command: &mut tokio::process::Command) -> Self {
        let output = command.output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("exit {}: {}", self.code, self.stderr))
    }

    /// Runs of spaces count as one.
    #[track_caller]
    fn assert(&self, code: i32, phrases: &[&str]) {
        let all = format!("{}{}", self.stdout, self.stderr);
        let words = all.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(self.code, code, "{all}");
        phrases.iter().for_each(|phrase| assert!(words.contains(phrase), "no {phrase:?} in:\n{all}"));
    }
}

#[tokio::test]
async fn kubectl_finds_the_plugin_which_follows_its_flags_and_never_runs_the_operator() {
    let ns = Cluster::shared().await.namespace("plugin").await;
    ns.create(component("app", json!({}))).await;
    let (plane, folder) = (ns.cluster.plane(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(PROGRAM, folder.path().join("kubectl-rco")).unwrap();

    let mut config = yaml(&std::fs::read_to_string(plane.admin_kubeconfig()).unwrap());
    let other = merged(config["contexts"][0].clone(), json!({"name": "other", "context": {"namespace": ns.name}}));
    config["contexts"].as_array_mut().unwrap().push(other);
    let file = folder.path().join("config");
    std::fs::write(&file, config.to_string()).unwrap();

    let kubectl = async |arguments: String| {
        Outcome::of(plane.kubectl().env("PATH", folder.path()).args(arguments.split(' '))).await
    };
    let in_context = |name| format!("--kubeconfig {} --context {name}", file.display());
    kubectl(format!("rco status {}", in_context("other"))).await.assert(0, &["app Unobserved"]);
    kubectl(format!("rco diagnose app {}", in_context("other"))).await.assert(3, &[&ns.name]);
    kubectl(format!("rco status {}", in_context("typo"))).await.assert(1, &["has no context \"typo\""]);
    kubectl("rco plan --context other".into()).await.assert(1, &["has no context \"other\""]);
    kubectl("rco plan --kubeconfig absent".into()).await.assert(1, &["cannot read the kubeconfig", "absent"]);
    kubectl("rco status -A -n shop".into()).await.assert(2, &["Usage: kubectl rco status"]);
    kubectl("rco".into()).await.assert(2, &["Usage: kubectl rco <COMMAND>"]);
}

#[tokio::test]
async fn a_broken_kubeconfig_is_not_quoted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "users:\n- name: a\n  user: {token: hush, [\n").unwrap();
    for flags in [&[][..], &["--kubeconfig", file.path().to_str().unwrap()]] {
        let mut command = tokio::process::Command::new(PROGRAM);
        let outcome = Outcome::of(command.env_clear().env("KUBECONFIG", file.path()).arg("status").args(flags)).await;
        outcome.assert(1, &["line 3"]);
        assert!(!outcome.stderr.contains("hush"), "{}", outcome.stderr);
    }
}
