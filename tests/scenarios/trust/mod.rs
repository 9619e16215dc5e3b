//! Members on a real API server: their connections, their copies, and changes of CA.

mod chains;
mod connections;
mod constraints;
mod distrust;
mod halts;
mod identity;
mod lifetimes;
mod lost_objects;
mod old_copies;
pub mod platform;
mod public_roots;
mod renewals;
mod rotation;
mod stuck_apps;
mod unmanaged;

use std::{collections::BTreeMap, ops::Range};

use crate::support::{cluster::CLUSTER_RESOURCE_NAMESPACE, *};

/// Two namespaces of apps, and the operator's own.
struct Estate {
    front: Namespace,
    back: Namespace,
    own: Namespace,
    operator: Operator,
}

impl Estate {
    async fn open(settings: Value) -> Self {
        let cluster = Cluster::shared().await;
        let (front, back) = (cluster.namespace("front").await, cluster.namespace("back").await);
        let own = cluster.namespace("operator").await;
        own.configure(merged(json!({"trustBundleDelay": "1s", "minRolloutInterval": "0s"}), settings)).await;
        let operator = cluster.operator().watching(&[&front.name, &back.name, &own.name]).own_namespace(&own.name);
        Self { operator: operator.start().await, front, back, own }
    }

    /// Starts `web`, which calls `api`.
    async fn launch_pair(&self) {
        let (to, from) = (json!([peer(&self.back, "api")]), json!([peer(&self.front, "web")]));
        self.front.apply(component("web", json!({"connections": {"to": to}, "trust": {"runtime": "node"}}))).await;
        self.back.apply(component("api", json!({"connections": {"from": from}, "trust": {"runtime": "java"}}))).await;
        for (ns, name) in [(&self.back, "api"), (&self.front, "web")] {
            ns.roll_out(DEPLOYMENT, name).await;
            ns.wait_condition(COMPONENT, name, "Ready", "True").await;
        }
    }
}

fn peer(ns: &Namespace, name: &str) -> Value {
    json!({"name": name, "namespace": ns.name})
}

/// A CA that is valid for this long outlasts what it signs.
const YEAR: Range<i64> = -pki::HOUR..365 * pki::DAY;

fn new_ca(name: &str) -> Identity {
    Identity::authority(name, YEAR)
}

/// Creates a ClusterIssuer, or replaces the CA behind it.
pub async fn put_ca_behind(cluster: &Cluster, name: &str, ca: &Identity) {
    cluster.within(CLUSTER_RESOURCE_NAMESPACE).apply(ca.secret(name)).await;
    cluster.apply(object(CLUSTER_ISSUER, name, json!({"spec": {"ca": {"secretName": name}}}))).await;
}

/// Returns once cert-manager signs with this CA, which a Certificate that no app uses shows.
async fn wait_signing(ns: &Namespace, issuer: &str, ca: &Identity) {
    let spec = json!({"secretName": "witness", "dnsNames": ["witness"], "issuerRef": {"kind": "ClusterIssuer", "name": issuer}});
    ns.apply(object(CERTIFICATE, "witness", json!({"spec": spec}))).await;
    eventually("a certificate from the new CA", || async {
        // A signature would not tell apart two CAs that share a key.
        let secret = ns.renew("witness").await;
        let is_new = ["tls.crt", "ca.crt"].iter().any(|key| secret_entry(&secret, key).contains(ca.certificate.trim()));
        is_new.then_some(()).ok_or("one from the old".to_owned())
    })
    .await;
}

fn copy_named_by(deployment: &Value) -> &str {
    let volumes = items(&deployment["spec"]["template"]["spec"]["volumes"]);
    text(&volumes.iter().find(|volume| volume["name"] == "rco-trust").expect("a member")["secret"]["secretName"])
}

/// The copy that a member's next pod mounts.
async fn copy_of(ns: &Namespace, name: &str) -> Value {
    eventually(&format!("the copy of {name}"), || async {
        let deployment = ns.try_get(DEPLOYMENT, name).await.map_err(|refusal| refusal.message)?;
        ns.try_get(SECRET, copy_named_by(&deployment)).await.map_err(|refusal| refusal.message)
    })
    .await
}

async fn copies(ns: &Namespace) -> Vec<Value> {
    ns.list(SECRET).await.into_iter().filter(|it| it["metadata"]["labels"]["rc.app.stacks/copy"].is_string()).collect()
}

fn roots(copy: &Value) -> String {
    secret_entry(copy, ".roots-pem")
}

fn variables(deployment: &Value) -> BTreeMap<&str, &str> {
    let all = items(&deployment["spec"]["template"]["spec"]["containers"][0]["env"]);
    all.iter().map(|it| (text(&it["name"]), text(&it["value"]))).collect()
}
