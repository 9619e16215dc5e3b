//! The demo's cluster: a control plane, the operator, and stand-ins for cert-manager and the kubelet.

use std::{collections::HashMap, fs, ops::Deref, os::unix::fs::symlink, sync::Mutex, time::Instant};

use crate::support::{
    kubelet::{Kubelet, Pod},
    operator::PROGRAM,
    *,
};

pub const DELAY_SECONDS: u64 = 3;
/// With no time to start, old and new pods would hardly overlap.
const POD_STARTUP: Duration = secs(1);

/// Dereferences to the administrator's [`Api`] for the apps' namespace.
pub struct Stage {
    pub operator: Operator,
    kubelet: Kubelet,
    ns: Namespace,
}

impl Deref for Stage {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.ns
    }
}

impl Stage {
    pub async fn start() -> Self {
        let controllers = ["deployment", "replicaset", "statefulset", "garbagecollector", "namespace"];
        let cluster = Cluster::private().controllers(&controllers).start().await;
        let ns = cluster.namespace_named("default").await;
        ns.configure(json!({"trustBundleDelay": format!("{DELAY_SECONDS}s")})).await;
        let operator = cluster.operator().own_namespace(&ns.name).start().await;

        let (kubelet, starts) = (Kubelet::start(&cluster, &[&ns.name]), Mutex::new(HashMap::new()));
        kubelet.ready_when(move |pod, _| {
            starts.lock().unwrap().entry(pod.name.clone()).or_insert_with(Instant::now).elapsed() >= POD_STARTUP
        });
        Self { operator, kubelet, ns }
    }

    pub async fn kubernetes_version(&self) -> String {
        text(&self.get_path("/version").await.expect("the server's version")["gitVersion"]).into()
    }

    /// Every pod that has been ready, the earliest first.
    pub fn started_pods(&self) -> Vec<Pod> {
        let mut pods = self.kubelet.history();
        pods.retain(|pod| pod.ready_at.is_some());
        pods.sort_by_key(|pod| pod.ready_at);
        pods
    }

    /// Puts kubectl and the plugin in a folder, and returns commands that use them.
    pub fn commands_to_look_around(&self) -> String {
        let plane = self.ns.cluster.plane();
        let programs = plane.scratch.path("bin");
        fs::create_dir(&programs).expect("make a folder");
        symlink(plane.kubernetes.program("kubectl"), programs.join("kubectl")).expect("link to kubectl");
        symlink(PROGRAM, programs.join("kubectl-rco")).expect("link to the operator");
        format!(
            "    export KUBECONFIG={} PATH={}:$PATH
    kubectl get comp,certificates,pods
    kubectl rco reissue api --wait
    kubectl rco status
    tail -f {}
",
            plane.admin_kubeconfig().display(),
            programs.display(),
            self.operator.process().log_path().display(),
        )
    }
}
