//! Runs etcd, kube-apiserver and kube-controller-manager on loopback.

use std::{fs, path::PathBuf, process::Command, sync::Mutex};

use rcgen::{DnType, ExtendedKeyUsagePurpose};
use serde_json::json;
use tokio::net::TcpStream;

use super::{
    api::Api,
    audit::{self, AuditLog},
    kinds::NAMESPACE,
    objects::base64,
    operator::http_get,
    pki::{self, Identity, VALID},
    process::{Port, Process, Scratch},
    tools::Kubernetes,
    wait::{eventually, eventually_within, secs},
};

pub struct ControlPlane {
    pub kubernetes: Kubernetes,
    pub admin: Api,
    pub audit: AuditLog,
    /// Signs the server's certificate and every user's.
    pub ca: Identity,
    api_server_flags: Vec<String>,
    // Fields drop in this order: processes before their ports and their folder.
    controller_manager: Mutex<Option<Process>>,
    api_server: Mutex<Option<Process>>,
    etcd: Mutex<Process>,
    ports: [Port; 3],
    pub scratch: Scratch,
}

impl ControlPlane {
    pub async fn start(kubernetes: Kubernetes, extra_flags: &[String]) -> Self {
        // A program that knows nothing of our reservations can still take a port first.
        let mut attempts = 0;
        loop {
            attempts += 1;
            match Self::try_start(kubernetes, extra_flags).await {
                Ok(plane) => return plane,
                Err(log) => {
                    assert!(attempts < 4 && log.contains("address already in use"), "the control plane stopped:\n{log}")
                }
            }
        }
    }

    async fn try_start(kubernetes: Kubernetes, extra_flags: &[String]) -> Result<Self, String> {
        let scratch = Scratch::create();
        let ports = [Port::reserve(), Port::reserve(), Port::reserve()];
        let [api_port, etcd_port, peer_port] = &ports;
        let etcd = start_etcd(kubernetes, &scratch, etcd_port, peer_port).await?;
        let ca = Identity::authority("test-cluster", VALID);
        let admin = kubeconfig(&ca, &format!("https://{}", api_port.address()), "admin", Some("system:masters"));
        scratch.write("admin.kubeconfig", &admin);
        let plane = Self {
            kubernetes,
            admin: Api::connect(&admin).await,
            audit: AuditLog::new(scratch.write("audit.log", "")),
            api_server_flags: [&api_server_flags(kubernetes, &scratch, &ca, api_port, etcd_port), extra_flags].concat(),
            ca,
            controller_manager: Mutex::default(),
            api_server: Mutex::default(),
            etcd: etcd.into(),
            ports,
            scratch,
        };
        plane.try_start_api_server().await?;
        Ok(plane)
    }

    async fn try_start_api_server(&self) -> Result<(), String> {
        let program = self.kubernetes.program("kube-apiserver");
        let server = Process::spawn(&program, &self.api_server_flags, &[], &self.scratch.path("kube-apiserver.log"));
        eventually_within(secs(180), "the API server to be ready", || async {
            if server.exit_status().is_some() {
                return Ok(Err(server.log_tail(20)));
            }
            let ready = async {
                self.admin.get_path("/readyz").await?;
                self.admin.try_get(NAMESPACE, "kube-system").await
            };
            ready.await.map(|_| Ok(())).map_err(|refusal| refusal.message)
        })
        .await?;
        *self.api_server.lock().unwrap() = Some(server);
        Ok(())
    }

    /// Kills the API server. etcd keeps its data.
    pub fn stop_api_server(&self) {
        self.api_server.lock().unwrap().take();
    }

    /// Kills the API server if it runs, starts it at the same address, and waits until it is ready.
    pub async fn restart_api_server(&self) {
        self.stop_api_server();
        if let Err(log) = self.try_start_api_server().await {
            panic!("the API server stopped:\n{log}");
        }
    }

    /// What etcd's database has in use, with the revisions that it has yet to compact.
    pub async fn etcd_bytes(&self) -> f64 {
        let (_, metrics) = http_get(self.ports[1].address(), "/metrics").await;
        let size = metrics.lines().find_map(|line| line.strip_prefix("etcd_mvcc_db_total_size_in_use_in_bytes "));
        size.and_then(|size| size.parse().ok()).expect("the size of etcd's database")
    }

    /// Copies etcd's folder, as a snapshot of its disk would.
    pub fn back_up_etcd(&self) {
        let etcd = self.etcd.lock().unwrap();
        etcd.signal("STOP");
        let copy = Command::new("cp").arg("-a").args(["etcd", "backup"].map(|name| self.scratch.path(name))).status();
        etcd.signal("CONT");
        assert!(copy.is_ok_and(|status| status.success()), "could not copy etcd's data");
    }

    /// Stops the API server and etcd, and starts both again from the backup.
    pub async fn restore_etcd(&self) {
        self.stop_api_server();
        self.etcd.lock().unwrap().kill();
        fs::remove_dir_all(self.scratch.path("etcd")).expect("remove etcd's data");
        fs::rename(self.scratch.path("backup"), self.scratch.path("etcd")).expect("a backup of etcd");
        let etcd = start_etcd(self.kubernetes, &self.scratch, &self.ports[1], &self.ports[2]).await;
        *self.etcd.lock().unwrap() = etcd.unwrap_or_else(|log| panic!("etcd stopped:\n{log}"));
        self.restart_api_server().await;
    }

    /// Runs kube-controller-manager with only these controllers, in place of any that ran before.
    ///
    /// The garbage collector looks for new kinds only twice a minute, so install CRDs first.
    pub fn run_controllers(&self, controllers: &[&str]) {
        let mut flags = vec![
            format!("--kubeconfig={}", self.admin_kubeconfig().display()),
            format!("--controllers={}", controllers.join(",")),
            "--leader-elect=false".into(),
            "--secure-port=0".into(),
            "--kube-api-qps=200".into(),
            "--kube-api-burst=400".into(),
        ];
        if self.kubernetes == Kubernetes::Oldest {
            flags.push("--port=0".into());
        }
        let program = self.kubernetes.program("kube-controller-manager");
        let log = self.scratch.path("kube-controller-manager.log");
        *self.controller_manager.lock().unwrap() = Some(Process::spawn(&program, &flags, &[], &log));
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.ports[0].address())
    }

    pub fn admin_kubeconfig(&self) -> PathBuf {
        self.scratch.path("admin.kubeconfig")
    }

    /// The text of a kubeconfig for any user, who has no rights until something grants them.
    pub fn kubeconfig(&self, user: &str) -> String {
        kubeconfig(&self.ca, &self.url(), user, None)
    }

    /// The matching kubectl, as the administrator, with a cache of its own.
    pub fn kubectl(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(self.kubernetes.program("kubectl"));
        command
            .env("KUBECONFIG", self.admin_kubeconfig())
            .env("HOME", self.scratch.path(""))
            .current_dir(super::tools::repo_path(""))
            .kill_on_drop(true);
        command
    }
}

async fn start_etcd(
    kubernetes: Kubernetes,
    scratch: &Scratch,
    port: &Port,
    peer_port: &Port,
) -> Result<Process, String> {
    let (url, peer_url) = (format!("http://{}", port.address()), format!("http://{}", peer_port.address()));
    let flags = [
        format!("--data-dir={}", scratch.path("etcd").display()),
        format!("--listen-client-urls={url}"),
        format!("--advertise-client-urls={url}"),
        format!("--listen-peer-urls={peer_url}"),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster=default={peer_url}"),
        "--unsafe-no-fsync".into(),
        // Without it, etcd 3.4 leaves the API server's cache of an idle kind behind.
        "--experimental-watch-progress-notify-interval=1s".into(),
    ];
    let etcd = Process::spawn(&kubernetes.program("etcd"), &flags, &[], &scratch.path("etcd.log"));
    eventually("etcd to listen", || async {
        if etcd.exit_status().is_some() {
            return Ok(Err(etcd.log_tail(20)));
        }
        TcpStream::connect(port.address()).await.map(|_| Ok(())).map_err(|_| etcd.log_tail(20))
    })
    .await?;
    Ok(etcd)
}

fn api_server_flags(kubernetes: Kubernetes, scratch: &Scratch, ca: &Identity, port: &Port, etcd: &Port) -> Vec<String> {
    let file = |name: &str, content: &str| scratch.write(name, content).display().to_string();
    let serving = ca.issue(&["localhost", "127.0.0.1"], VALID);
    let accounts = pki::new_key();
    let mut flags = vec![
        format!("--etcd-servers=http://{}", etcd.address()),
        format!("--secure-port={}", port.address().port()),
        format!("--cert-dir={}", scratch.path("").display()),
        format!("--tls-cert-file={}", file("serving.crt", &serving.certificate)),
        format!("--tls-private-key-file={}", file("serving.key", &serving.key)),
        format!("--client-ca-file={}", file("ca.crt", &ca.certificate)),
        format!("--service-account-key-file={}", file("accounts.pub", &accounts.public_key_pem())),
        format!("--service-account-signing-key-file={}", file("accounts.key", &accounts.serialize_pem())),
        format!("--audit-policy-file={}", file("audit-policy.yaml", audit::POLICY)),
        format!("--audit-log-path={}", scratch.path("audit.log").display()),
    ];
    let fixed = [
        // In megabytes. The reader does not follow rotation.
        "--audit-log-maxsize=100000",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://localhost",
        "--service-cluster-ip-range=10.96.0.0/16",
        // OpenShift enforces this.
        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
    ];
    flags.extend(fixed.map(String::from));
    if kubernetes == Kubernetes::Oldest {
        flags.push("--insecure-port=0".into());
    }
    flags
}

fn kubeconfig(ca: &Identity, server: &str, user: &str, group: Option<&str>) -> String {
    let mut params = pki::params(user, &[], VALID);
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    if let Some(group) = group {
        params.distinguished_name.push(DnType::OrganizationName, group);
    }
    let client = Identity::mint(&params, pki::new_key(), Some(ca));
    kubeconfig_of(
        json!({"server": server, "certificate-authority-data": base64(&ca.certificate)}),
        json!({"client-certificate-data": base64(client.certificate), "client-key-data": base64(client.key)}),
    )
}

/// The text of a kubeconfig with one `cluster` entry and one `user` entry.
pub fn kubeconfig_of(cluster: serde_json::Value, user: serde_json::Value) -> String {
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
    })
    .to_string()
}
