//! A real Go operator, named by `PEER_BIN`.
//!
//! Releases before 0.8 serve metrics on every address, so run them in a network namespace.

use std::path::PathBuf;

use super::*;
use crate::support::{
    process::{Port, Process},
    tools::{path_from_env, required_path},
};

pub struct Peer {
    program: PathBuf,
    /// It serves `app.stacks/v1beta1`.
    pub is_legacy: bool,
}

/// Killed when dropped.
pub struct RunningPeer {
    process: Process,
    _health: Port,
}

impl Peer {
    pub fn from_env() -> Self {
        let program = required_path("PEER_BIN", "a Go operator's binary");
        let help = std::process::Command::new(&program).arg("--help").env_clear().output().expect("run PEER_BIN");
        let help = String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).into_owned();
        Self { program, is_legacy: !help.contains("health-probe-bind-address") }
    }

    /// A cluster of this release's time.
    pub fn cluster(&self) -> cluster::ClusterBuilder {
        match self.is_legacy {
            true => Cluster::private().kubernetes(Kubernetes::Oldest).cert_manager(CertManagerCrds::V0_15),
            false => Cluster::private().any_issuer(),
        }
    }

    /// The Go operator's own `rc.app.stacks` CRDs, if it has any and `UPSTREAM_CRDS` is set.
    pub fn crds(&self) -> Vec<Value> {
        let root = path_from_env("UPSTREAM_CRDS").filter(|_| !self.is_legacy);
        root.map(|root| crds::read_folder(&root.join("runtime-component-operator/1.6.2"))).unwrap_or_default()
    }

    pub async fn start(&self, ns: &Namespace) -> RunningPeer {
        self.start_watching(&[ns]).await
    }

    /// The first namespace is its own.
    pub async fn start_watching(&self, namespaces: &[&Namespace]) -> RunningPeer {
        let (ns, watched) = (namespaces[0], namespaces.iter().map(|ns| ns.name.as_str()).collect::<Vec<_>>().join(","));
        let (plane, user, health) = (ns.cluster.plane(), cluster::unique("peer"), Port::reserve());
        Rights::Admin.grant(&ns.cluster, &user, &[]).await;
        // Its field manager is the name of its file, so it runs under the one that its image uses.
        let program = plane.scratch.path(if self.is_legacy { "runtime-component-operator" } else { "manager" });
        if !program.exists() {
            std::os::unix::fs::symlink(self.program.canonicalize().unwrap(), &program).unwrap();
        }
        let kubeconfig = plane.scratch.write(&format!("{user}.kubeconfig"), plane.kubeconfig(&user));
        let env = [
            ("KUBECONFIG", kubeconfig.to_str().unwrap()),
            ("WATCH_NAMESPACE", &watched),
            ("OPERATOR_NAMESPACE", &ns.name),
            ("OPERATOR_NAME", "runtime-component-operator"),
            ("OSDK_FORCE_RUN_MODE", "local"),
        ];
        let flags = [format!("--health-probe-bind-address={}", health.address()), "--metrics-bind-address=0".into()];
        let flags = if self.is_legacy { &[][..] } else { &flags };
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let process = Process::spawn(&program, flags, &env, &plane.scratch.path(&format!("{user}.log")));
        RunningPeer { process, _health: health }
    }

    /// Applies components that between them use nearly every field that this release knows.
    pub async fn apply_components(&self, ns: &Namespace) -> Vec<Value> {
        let public = Identity::authority("public", pki::VALID).issue(&["shop.example"], pki::VALID);
        for name in ["own", "public"] {
            ns.apply(public.secret(name)).await;
        }
        let file = if self.is_legacy { "legacy-components" } else { "components" };
        let mut created = Vec::new();
        for object in yaml_file(format!("tests/scenarios/takeover/{file}.yaml")) {
            created.push(ns.create(object).await);
        }
        created.retain(|object| object["kind"] == COMPONENT.name);
        created
    }
}

impl RunningPeer {
    /// Waits until it has reconciled these components, and has stopped restarting their pods.
    pub async fn settle(&self, ns: &Namespace, components: &[Value]) {
        // It reconciles one component at a time.
        let patience = wait::PATIENCE * 3;
        for component in components {
            eventually_within(patience, "the Go operator to reconcile", || async {
                assert_eq!(self.process.exit_status(), None, "the Go operator exited");
                let seen = ns.get(kind_of(component), name_of(component)).await;
                // It gives no reason for success, and we always do.
                let is_done =
                    is_true(&seen, "Reconciled") && text(&condition(&seen, "Reconciled")["reason"]).is_empty();
                is_done.then_some(()).ok_or_else(|| describe(&seen))
            })
            .await;
        }
        eventually("the Go operator to leave the pods alone", || async {
            let before = Running::read(ns).await;
            // It polls, at first every five seconds.
            tokio::time::sleep(secs(8)).await;
            (before == Running::read(ns).await).then_some(()).ok_or("another change".into())
        })
        .await;
    }
}

impl Drop for RunningPeer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the end of the Go operator's log ---\n{}", self.process.log_tail(10));
        }
    }
}
