//! A namespace on a cluster with a kubelet, in which the operator runs as a pod, and the others that it watches.

use std::{env, ops::Deref, path::PathBuf};

use tokio::sync::OnceCell;

use crate::support::{
    cluster::{CLUSTER_RESOURCE_NAMESPACE, RealCertManager},
    helm::{Helm, OPERATOR},
    process::Scratch,
    stand_in::StandIn,
    tools::{path_from_env, required_path},
    *,
};

/// For anything that waits on a kubelet, or on the default `trustBundleDelay`.
pub const POD_PATIENCE: Duration = secs(300);

const CERTIFICATE_CRD: &str = "certificates.cert-manager.io";
/// Marks the CRD as one that these tests installed, and that no real cert-manager serves.
const STAND_IN_LABEL: &str = "stand-in";

/// Dereferences to the administrator's [`Api`] for the namespace.
pub struct Site {
    pub namespace: String,
    pub app_image: String,
    pub kubeconfig: PathBuf,
    /// The further namespaces that the operator watches.
    pub tenants: Vec<String>,
    /// The administrator's view of all namespaces.
    pub cluster: &'static Api,
    api: Api,
}

impl Deref for Site {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

pub fn required(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("REAL_PODS_KUBECONFIG is set, so {variable} must be too"))
}

pub fn kubeconfig() -> PathBuf {
    required_path("REAL_PODS_KUBECONFIG", "a cluster that runs pods (see tests/node/README.md)")
}

impl Site {
    /// Installs the chart, with these values, for a new namespace alone.
    pub async fn open(topic: &str, values: Value) -> Self {
        Self::spanning(topic, &[], values).await
    }

    /// As [`Site::open`], with a further new namespace for each of `tenants`. [`Site::tenant`] gives its name.
    pub async fn spanning(topic: &str, tenants: &[&str], values: Value) -> Self {
        let site = Self::without_operator(topic, tenants).await;
        let watched: Vec<_> = site.tenants.iter().chain([&site.namespace]).collect();
        let image = required("REAL_PODS_OPERATOR_IMAGE");
        let (repository, tag) = image.rsplit_once(':').expect("an operator image with a tag");
        let common = json!({"image": {"repository": repository, "tag": tag}, "watchNamespaces": watched});
        Helm::new(&site.kubeconfig, &site.namespace).install(&merged(common, values)).await;
        site.wait_for_pods(DEPLOYMENT, OPERATOR, "be available", |operator| is_true(operator, "Available")).await;
        site
    }

    /// Only the namespaces, for a test that installs the operator in its own way.
    pub async fn without_operator(topic: &str, tenants: &[&str]) -> Self {
        let (kubeconfig, cluster) = (kubeconfig(), connect().await);
        let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
        let generated =
            merged(restricted.clone(), json!({"metadata": {"generateName": format!("real-pods-{topic}-")}}));
        let namespace = name_of(&cluster.create(object(NAMESPACE, "", generated)).await).to_owned();
        let tenants: Vec<_> = tenants.iter().map(|tenant| format!("{namespace}-{tenant}")).collect();
        for tenant in &tenants {
            cluster.create(object(NAMESPACE, tenant, restricted.clone())).await;
        }
        let app_image = required("REAL_PODS_APP_IMAGE");
        Self { api: cluster.within(&namespace), cluster, namespace, tenants, kubeconfig, app_image }
    }

    pub fn tenant(&self, tenant: &str) -> String {
        format!("{}-{tenant}", self.namespace)
    }

    /// The objects of a kind in all the tenants' namespaces.
    pub async fn list_in_tenants(&self, kind: Kind) -> Vec<Value> {
        let mut objects = Vec::new();
        for tenant in &self.tenants {
            objects.extend(self.within(tenant).list(kind).await);
        }
        objects
    }

    /// Checks that the operator never crashed, and deletes the namespaces. A failing test leaves them to look at.
    pub async fn close(self) {
        for pod in self.operator_pods().await {
            assert_eq!(pod["status"]["containerStatuses"][0]["restartCount"], 0, "{}", describe(&pod));
        }
        for namespace in self.tenants.iter().chain([&self.namespace]) {
            self.delete(NAMESPACE, namespace).await;
        }
    }

    /// As [`Api::wait_until`], with more patience, and the namespace's pods and operator log on failure.
    pub async fn wait_for_pods(&self, kind: Kind, name: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually_within(POD_PATIENCE, &format!("{} {name} to {what}", kind.name), || async {
            match self.find(kind, name).await {
                Some(object) if holds(&object) => Ok(object),
                other => {
                    // Gathering all this is not free, so look less often.
                    tokio::time::sleep(millis(500)).await;
                    Err(describe(&other.unwrap_or_default()) + &self.situation().await)
                }
            }
        })
        .await
    }

    pub async fn situation(&self) -> String {
        let mut report = String::new();
        for pod in self.list(POD).await {
            let (name, status) = (name_of(&pod), &pod["status"]);
            report += &format!("{name}: {} {}\n", status["phase"], status["containerStatuses"][0]["state"]);
            if name.starts_with(OPERATOR) {
                report += &self.log(name).await;
            }
        }
        report
    }

    pub async fn pods(&self, label: &str, value: &str) -> Vec<Value> {
        let mut pods = self.list(POD).await;
        pods.retain(|pod| pod["metadata"]["labels"][label] == value);
        pods
    }

    pub async fn scale_operator(&self, replicas: usize) {
        self.patch(DEPLOYMENT, OPERATOR, json!({"spec": {"replicas": replicas}})).await;
        eventually_within(POD_PATIENCE, &format!("{replicas} operator pods"), || async {
            let count = self.operator_pods().await.len();
            (count == replicas).then_some(()).ok_or(format!("{count}"))
        })
        .await;
    }

    async fn operator_pods(&self) -> Vec<Value> {
        self.pods("app.kubernetes.io/component", "operator").await
    }

    /// Empty until the pod has started.
    pub async fn log(&self, pod: &str) -> String {
        let log = self.get_path(&format!("{}/log", self.path(POD, pod))).await;
        text(&log.unwrap_or_default()).to_owned()
    }
}

/// What issues certificates on a cluster that has no cert-manager.
enum Issuer {
    StandIn { _running: StandIn },
    Real { _running: RealCertManager, _log: Scratch },
}

/// Connects once, and adds our CRDs if they are missing. Unless cert-manager is installed, it runs
/// `CERT_MANAGER_BIN` or else the stand-in.
pub async fn connect() -> &'static Api {
    static CLUSTER: OnceCell<(Api, Option<Issuer>)> = OnceCell::const_new();
    let prepare = || async {
        let kubeconfig = kubeconfig();
        // Reading it this way makes its relative paths absolute.
        let content = kube::config::Kubeconfig::read_from(&kubeconfig).expect("read REAL_PODS_KUBECONFIG");
        let api = Api::connect(&serde_json::to_string(&content).unwrap()).await;
        // Helm would do this, but several at once would race.
        if api.find(CRD, "runtimecomponents.rc.app.stacks").await.is_none() {
            api.install_crds(crds::current()).await;
        }
        if api.find(CRD, CERTIFICATE_CRD).await.is_none() {
            api.install_crds(CertManagerCrds::V1_21.crds(Kubernetes::Current)).await;
            api.patch(CRD, CERTIFICATE_CRD, json!({"metadata": {"labels": {STAND_IN_LABEL: "true"}}})).await;
        }
        let crd = api.get(CRD, CERTIFICATE_CRD).await;
        if crd["metadata"]["labels"][STAND_IN_LABEL] != "true" {
            return (api, None);
        }
        api.apply(object(NAMESPACE, CLUSTER_RESOURCE_NAMESPACE, json!({}))).await;
        let issuer = match path_from_env("CERT_MANAGER_BIN") {
            Some(program) => {
                let log = Scratch::create();
                let real = RealCertManager::start(&program, &kubeconfig, &log.path("cert-manager.log"));
                Issuer::Real { _running: real, _log: log }
            }
            None => {
                let stand_in = StandIn::new(&api);
                stand_in.serve(&crd);
                Issuer::StandIn { _running: stand_in }
            }
        };
        (api, Some(issuer))
    };
    &CLUSTER.get_or_init(prepare).await.0
}
