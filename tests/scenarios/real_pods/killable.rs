//! The operator as a process of ours, since the API cannot kill a pod without warning.

use std::path::{Path, PathBuf};

use super::site::Site;
use crate::support::{
    helm::OPERATOR,
    operator::PROGRAM,
    process::{Process, Scratch},
    *,
};

/// It has the rights that the chart gave. The site's own operator must have no replicas.
pub struct Killable {
    process: Option<Process>,
    arguments: [String; 3],
    kubeconfig: PathBuf,
    scratch: Scratch,
}

impl Killable {
    pub async fn start(site: &Site) -> Self {
        let path = format!("{}/token", site.path(SERVICE_ACCOUNT, OPERATOR));
        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        let granted = site.request("POST", &path, "application/json", Some(&request)).await.expect("get a token");
        let mut kubeconfig = json!(kube::config::Kubeconfig::read_from(&site.kubeconfig).unwrap());
        for user in kubeconfig["users"].as_array_mut().unwrap() {
            user["user"] = json!({"token": granted["status"]["token"]});
        }

        let scratch = Scratch::create();
        let arguments = [
            format!("--watch-namespace={},{}", site.namespace, site.tenants.join(",")),
            format!("--operator-namespace={}", site.namespace),
            "--health-probe-bind-address=0".into(),
        ];
        let kubeconfig = scratch.write("kubeconfig", kubeconfig.to_string());
        let mut operator = Self { process: None, arguments, kubeconfig, scratch };
        operator.restart();
        operator
    }

    /// Sends SIGKILL, and fails if the operator had already ended.
    pub fn kill(&mut self) {
        let process = self.process.take().expect("a running operator");
        assert_eq!(process.exit_status(), None, "the operator ended by itself");
        process.kill();
    }

    pub fn restart(&mut self) {
        let env = [("KUBECONFIG".into(), self.kubeconfig.display().to_string())];
        let log = self.scratch.path("operator.log");
        self.process = Some(Process::spawn(Path::new(PROGRAM), &self.arguments, &env, &log));
    }
}

impl Drop for Killable {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = std::fs::read_to_string(self.scratch.path("operator.log")).unwrap_or_default();
            eprintln!("The operator's log:\n{log}");
        }
    }
}
