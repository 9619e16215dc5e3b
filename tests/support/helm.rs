//! Runs Helm on our chart.

use std::{path::PathBuf, process::Stdio};

use serde_json::Value;
use tokio::process::Command;

use super::{
    process::Scratch,
    tools::{install, path_from_env, repo_path},
};

pub const CHART: &str = "deploy/chart";

/// The name of the chart's Deployment, ServiceAccount and ConfigMap.
pub const OPERATOR: &str = "runtime-component-operator";

/// The release in one namespace. Helm sees none of the user's own configuration.
pub struct Helm {
    namespace: String,
    kubeconfig: PathBuf,
    home: Scratch,
}

impl Helm {
    pub fn new(kubeconfig: impl Into<PathBuf>, namespace: &str) -> Self {
        Self { namespace: namespace.into(), kubeconfig: kubeconfig.into(), home: Scratch::create() }
    }

    /// For commands that need no cluster.
    pub fn offline(namespace: &str) -> Self {
        Self::new("/dev/null", namespace)
    }

    pub async fn lint(&self, values: &Value) -> Result<String, String> {
        self.run(&["lint", "--strict", CHART], Some(values)).await
    }

    pub async fn template(&self, values: &Value) -> Result<String, String> {
        self.template_of(CHART, values).await
    }

    pub async fn template_of(&self, chart: &str, values: &Value) -> Result<String, String> {
        self.run(&["template", OPERATOR, chart], Some(values)).await
    }

    /// What an install would print after the manifests.
    pub async fn notes(&self, values: &Value) -> String {
        let printed = self.run(&["install", "--dry-run=client", OPERATOR, CHART], Some(values)).await.unwrap();
        printed.rsplit_once("\nNOTES:\n").expect("the chart has notes").1.to_owned()
    }

    /// Installs the release, or upgrades it to exactly these values.
    pub async fn install(&self, values: &Value) {
        let arguments = ["upgrade", "--install", "--reset-values", OPERATOR, CHART];
        if let Err(failure) = self.run(&arguments, Some(values)).await {
            panic!("helm upgrade --install: {failure}");
        }
    }

    pub async fn uninstall(&self) {
        if let Err(failure) = self.run(&["uninstall", OPERATOR], None).await {
            panic!("helm uninstall: {failure}");
        }
    }

    pub async fn run(&self, arguments: &[&str], values: Option<&Value>) -> Result<String, String> {
        let program = path_from_env("HELM_BIN").unwrap_or_else(|| install(&["kubernetes-helm=4.2.0"]).join("helm"));
        let mut helm = Command::new(program);
        helm.args(arguments)
            .args(["--namespace", &self.namespace])
            .current_dir(repo_path(""))
            .env_clear()
            // A kubeconfig may name a credential helper.
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.home.path(""))
            .env("KUBECONFIG", &self.kubeconfig);
        if let Some(values) = values {
            helm.arg("--values").arg(self.home.write("values.json", values.to_string()));
        }
        output_of(&mut helm).await
    }
}

/// The standard output of a command that succeeds, or all the output of one that fails.
pub async fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.map_err(|error| format!("{command:?}: {error}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    Err(stdout + &String::from_utf8_lossy(&output.stderr))
}
