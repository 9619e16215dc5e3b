//! Components that run the programs of `tests/node/runtimes`, in a site's tenant namespaces.

use tokio::process::Command;

use super::site::{POD_PATIENCE, Site, required};
use crate::support::{helm::output_of, *};

pub const NAME_LABEL: &str = "rc.app.stacks/name";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct App {
    pub name: &'static str,
    pub tenant: &'static str,
    pub runtime: &'static str,
}

/// A caller and its callee.
pub type Link = (App, App);

impl App {
    pub const fn new(name: &'static str, tenant: &'static str, runtime: &'static str) -> Self {
        Self { name, tenant, runtime }
    }

    /// The administrator's view of its namespace.
    pub fn api(self, site: &Site) -> Api {
        site.within(&site.tenant(self.tenant))
    }

    pub fn host(self, site: &Site) -> String {
        format!("{}.{}.svc", self.name, site.tenant(self.tenant))
    }

    pub fn url(self, site: &Site) -> String {
        self.url_at(site, 8443)
    }

    pub fn url_at(self, site: &Site, port: u16) -> String {
        format!("https://{}:{port}", self.host(site))
    }

    pub fn certificate(self) -> String {
        format!("{}-svc-tls-cm", self.name)
    }

    /// The spec that runs its program with these arguments. It says nothing of connections or trust.
    pub fn plain_spec(self, arguments: &[String]) -> Value {
        let command: &[&str] = match self.runtime {
            "java" => &["java", "-cp", "/app", "App"],
            "node" => &["node", "/app/app.mjs"],
            "python" => &["python", "/app/client.py"],
            _ => &["go-app"],
        };
        let mut spec = json!({
            "applicationImage": required("REAL_PODS_RUNTIMES_IMAGE"),
            "command": command,
            "args": arguments,
            // On a busy node, a runtime that is starting needs a larger share than the many small Go apps.
            "resources": {"requests": {"cpu": if self.runtime == "go" { "10m" } else { "40m" }}},
        });
        // The Python program only calls.
        if self.runtime != "python" {
            spec["service"]["port"] = 8443.into();
        }
        if self.runtime == "java" {
            // These save CPU time, and the operator has to add its own options to them.
            spec["env"] = json!([{"name": "JAVA_TOOL_OPTIONS", "value": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}]);
        }
        spec
    }

    /// The spec of a member with its side of these links. It learns each address from the operator's variable.
    pub fn spec(self, site: &Site, links: &[Link]) -> Value {
        let callees = links.iter().filter(|(caller, _)| *caller == self).map(|(_, callee)| callee);
        let callers = links.iter().filter(|(_, callee)| *callee == self).map(|(caller, _)| caller);
        let peer = |app: &App| json!({"name": app.name, "namespace": site.tenant(app.tenant)});
        let urls: Vec<_> = callees.clone().map(|callee| format!("$({}_URL)", callee.name.to_uppercase())).collect();
        let membership = json!({
            "connections": {"to": callees.map(peer).collect::<Value>(), "from": callers.map(peer).collect::<Value>()},
            "trust": {"runtime": self.runtime},
        });
        merged(self.plain_spec(&urls), membership)
    }

    pub async fn apply(self, site: &Site, spec: Value) {
        self.api(site).apply(component(self.name, spec)).await;
    }

    pub async fn pods(self, site: &Site) -> Vec<Value> {
        let mut pods = self.api(site).list(POD).await;
        pods.retain(|pod| pod["metadata"]["labels"][NAME_LABEL] == self.name);
        pods
    }

    /// The root above the certificate that cert-manager last issued for it.
    pub async fn root(self, site: &Site) -> String {
        self.identity(site).await.ca
    }

    pub async fn identity(self, site: &Site) -> Identity {
        Identity::from_secret(&self.api(site).get(SECRET, &self.certificate()).await)
    }
}

/// Runs a line of shell in a pod.
pub async fn exec(site: &Site, pod: &Value, script: &str) -> Result<String, String> {
    let mut kubectl = Command::new(Kubernetes::Current.program("kubectl"));
    kubectl.args(["exec", "--namespace", namespace_of(pod), name_of(pod), "--", "sh", "-c", script]);
    output_of(kubectl.env("KUBECONFIG", &site.kubeconfig)).await
}

/// The roots that a member's pod holds, as PEM.
pub async fn store_of(site: &Site, pod: &Value) -> Result<String, String> {
    exec(site, pod, r#"cat "$TRUST_DIR/ca.crt""#).await
}

/// Whether PEM text holds this certificate, however its lines are wrapped.
pub fn holds(bundle: &str, certificate: &str) -> bool {
    assert!(Leaf::parse(certificate).is_some(), "not a certificate: {certificate:?}");
    let unwrapped = |pem: &str| pem.split_whitespace().collect::<String>();
    unwrapped(bundle).contains(&unwrapped(certificate))
}

/// Waits until the tenants' components and pods pass a check, and shows the state of them all if they never do.
pub async fn wait_for_apps(site: &Site, what: &str, check: impl AsyncFn(&[Value], &[Value]) -> Result<(), String>) {
    eventually_within(POD_PATIENCE, what, || async {
        let (apps, pods) = (site.list_in_tenants(COMPONENT).await, site.list_in_tenants(POD).await);
        let Err(seen) = check(&apps, &pods).await else { return Ok(()) };
        // Several tests poll like this at once, and the pods need the CPU.
        tokio::time::sleep(millis(750)).await;
        let apps = apps.iter().map(|app| format!("{}: {}\n", name_of(app), app["status"]));
        let pods =
            pods.iter().map(|pod| format!("{}: {}\n", name_of(pod), pod["status"]["containerStatuses"][0]["state"]));
        Err(format!("{seen}\n{}{}", apps.chain(pods).collect::<String>(), site.situation().await))
    })
    .await;
}

/// Every app is Ready with nothing under way, and only its current pods are left.
pub fn at_rest(apps: &[Value], pods: &[Value]) -> Result<(), String> {
    let is_busy = |app: &&Value| {
        let status = &app["status"];
        let own = pods.iter().filter(|pod| pod["metadata"]["labels"][NAME_LABEL] == name_of(app));
        !is_true(app, "Ready")
            || status["observedGeneration"] != app["metadata"]["generation"]
            || !status["rotation"].is_null()
            || app["spec"]["replicas"].as_u64().unwrap_or(1) != own.count() as u64
    };
    apps.iter().find(is_busy).map_or(Ok(()), |app| Err(format!("{} is not at rest", name_of(app))))
}

pub async fn wait_for_rest(site: &Site) {
    wait_for_apps(site, "the apps to come to rest", async |apps, pods| at_rest(apps, pods)).await;
}
