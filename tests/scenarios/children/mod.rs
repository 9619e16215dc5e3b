//! Each kind of child through its life: created, updated, left alone at rest, and pruned.

mod account;
mod cron_job;
mod late_apis;
mod network;
mod openshift;
pub mod ordinary_lines;
mod outside;
mod ports;
mod third_party;
mod upkeep;
mod ways_in;
mod workload;

use tokio::sync::OnceCell;

use crate::support::*;

pub const IMAGE_STREAM: Kind = Kind::new("image.openshift.io/v1", "ImageStream");
pub const CONTAINER: &str = "/spec/template/spec/containers/0";

/// A cluster that serves the kinds of OpenShift, Knative, the Gateway API, Traefik and the Prometheus Operator.
pub async fn extended_cluster() -> &'static Cluster {
    static CLUSTER: OnceCell<Cluster> = OnceCell::const_new();
    let start = || async {
        let builder = Cluster::private().with(Optional::Route).with(Optional::Gateway);
        let builder = builder.with(Optional::Knative).with(Optional::ServiceMonitor);
        let builder = builder.with(Optional::ListenerSet).with(Optional::Traefik);
        let cluster = builder.start().await;
        cluster.install_crds(vec![crds::schemaless(IMAGE_STREAM)]).await;
        cluster
    };
    CLUSTER.get_or_init(start).await
}

/// A v1 component that needs no certificate.
pub fn plain(name: &str, spec: Value) -> Value {
    component(name, merged(json!({"manageTLS": false}), spec))
}

pub fn kind_of(component: &Value) -> Kind {
    if component["apiVersion"] == LEGACY_COMPONENT.api_version { LEGACY_COMPONENT } else { COMPONENT }
}

/// Applies a component, and returns it once the operator has carried that generation out.
pub async fn deploy(ns: &Namespace, component: Value) -> Value {
    let stored = ns.apply(component).await;
    wait_reconciled(ns, &stored).await
}

pub async fn wait_reconciled(ns: &Namespace, component: &Value) -> Value {
    let is_done = |it: &Value| {
        is_true(it, "Reconciled") && condition(it, "Reconciled")["observedGeneration"] == it["metadata"]["generation"]
    };
    ns.wait_until(kind_of(component), name_of(component), "be reconciled", is_done).await
}

pub fn opaque_secret(name: &str, entries: Value) -> Value {
    object(SECRET, name, json!({"stringData": entries}))
}

/// The `name` of each item of a list.
pub fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| text(&item["name"])).collect()
}

/// The field at a JSON pointer, or `null`.
pub fn at<'a>(object: &'a Value, pointer: &str) -> &'a Value {
    object.pointer(pointer).unwrap_or(&Value::Null)
}
