//! The CRDs that tests install: ours from `crds/`, and minimal ones for other projects' kinds.
//! `UPSTREAM_CRDS` replaces the minimal ones with the real thing.

mod cert_manager;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

pub use self::cert_manager::CertManagerCrds;
use super::{
    api::{Api, Refusal, granted},
    kinds::*,
    objects::*,
    tools::{path_from_env, repo_path, yaml_files_in},
    wait::eventually,
};

fn upstream() -> Option<PathBuf> {
    path_from_env("UPSTREAM_CRDS")
}

pub fn read_folder(folder: &Path) -> Vec<Value> {
    yaml_files_in(folder).iter().flat_map(yaml_file).filter(|object| object["kind"] == CRD.name).collect()
}

/// The `rc.app.stacks` CRDs.
pub fn current() -> Vec<Value> {
    read_folder(&repo_path("crds"))
}

/// The `app.stacks` CRDs.
pub fn legacy() -> Vec<Value> {
    read_folder(&repo_path("crds/legacy"))
}

/// An API that the operator uses where the cluster has it.
#[derive(Clone, Copy, Debug)]
pub enum Optional {
    Route,
    ServiceMonitor,
    Knative,
    Gateway,
    ListenerSet,
    Traefik,
}

impl Optional {
    pub fn crds(self) -> Vec<Value> {
        let (folder, kinds): (_, &[Kind]) = match self {
            Self::Route => ("openshift", &[ROUTE]),
            Self::ServiceMonitor => ("prometheus-operator", &[SERVICE_MONITOR]),
            Self::Knative => ("knative", &[KNATIVE_SERVICE]),
            Self::Gateway => ("gateway-api", &[GATEWAY, HTTP_ROUTE, BACKEND_TLS_POLICY]),
            Self::ListenerSet => ("gateway-api-rest", &[LISTENER_SET]),
            Self::Traefik => ("traefik", &[SERVERS_TRANSPORT]),
        };
        let mut crds = upstream().map(|root| read_folder(&root.join(folder))).unwrap_or_default();
        if matches!(self, Self::ListenerSet | Self::Traefik) {
            crds.retain(|crd| crd["spec"]["names"]["kind"] == kinds[0].name);
        }
        // The folder may lack a kind that the operator only reads, such as the Gateway.
        for kind in kinds {
            if crds.iter().all(|crd| crd["spec"]["names"]["kind"] != kind.name) {
                crds.push(schemaless(*kind));
            }
        }
        crds
    }
}

/// A CRD that accepts any `spec` and `status`.
pub fn schemaless(kind: Kind) -> Value {
    let (group, version) = kind.api_version.split_once('/').expect("a kind with a group");
    let mut crd = definition(group, kind.name, vec![served(version, true, anything(), anything())]);
    if group.ends_with(".k8s.io") {
        crd["metadata"]["annotations"] = json!({"api-approved.kubernetes.io": "unapproved, for tests"});
    }
    crd
}

fn definition(group: &str, kind: &str, versions: Vec<Value>) -> Value {
    let scope = if is_cluster_scoped(kind) { "Cluster" } else { "Namespaced" };
    let names = json!({"kind": kind, "plural": plural(kind)});
    let spec = json!({"group": group, "scope": scope, "names": names, "versions": versions});
    object(CRD, &format!("{}.{group}", plural(kind)), json!({"spec": spec}))
}

fn served(name: &str, storage: bool, spec: Value, status: Value) -> Value {
    json!({
        "name": name,
        "served": true,
        "storage": storage,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": record([(true, "spec", spec), (true, "status", status)])},
    })
}

/// An object schema from rows of: whether the fields exist, their names, and their schema.
fn record<const N: usize>(rows: [(bool, &str, Value); N]) -> Value {
    let mut properties = Map::new();
    for (_, names, schema) in rows.iter().filter(|(exists, ..)| *exists) {
        properties.extend(names.split(' ').map(|name| (name.into(), schema.clone())));
    }
    json!({"type": "object", "properties": properties})
}

fn anything() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

impl Api {
    /// Installs CRDs, or upgrades them in place, and waits until they are served.
    pub async fn install_crds(&self, crds: Vec<Value>) {
        for crd in &crds {
            match self.try_create(crd.clone()).await {
                Err(Refusal { code: 409, .. }) => self.upgrade_crd(crd).await,
                reply => drop(granted(reply, "create", name_of(crd))),
            }
        }
        for crd in &crds {
            self.wait_served(crd).await;
        }
    }

    /// Installs a kind with one object, stored in another version than it is read in. Returns the CRD.
    pub async fn install_convertible(&self, kind: Kind) -> Value {
        let mut crd = schemaless(kind);
        let read = merged(crd["spec"]["versions"][0].take(), json!({"storage": false}));
        crd["spec"]["versions"] = json!([read, served("v99", true, anything(), anything())]);
        self.install_crds(vec![crd.clone()]).await;
        self.create(object(kind, "convertible", json!({}))).await;
        crd
    }

    /// Gives a CRD a conversion webhook on a port where nothing listens.
    pub async fn break_conversion(&self, crd: &Value, dead: &super::process::Port) {
        let url = format!("https://{}", dead.address());
        let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": url}});
        self.patch(CRD, name_of(crd), json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}))
            .await;
    }

    /// Deletes CRDs, and with them their objects.
    pub async fn remove_crds(&self, crds: Vec<Value>) {
        for crd in &crds {
            self.delete(CRD, name_of(crd)).await;
        }
        for crd in &crds {
            self.wait_gone(CRD, name_of(crd)).await;
        }
    }

    /// What an administrator does: serve old and new, store every object anew, then drop the old.
    async fn upgrade_crd(&self, new: &Value) {
        let name = name_of(new);
        let wanted = items(&new["spec"]["versions"]);
        let old = self.get(CRD, name).await;
        let dropped: Vec<_> = items(&old["spec"]["versions"])
            .iter()
            .filter(|version| wanted.iter().all(|kept| kept["name"] != version["name"]))
            .map(|version| merged(version.clone(), json!({"storage": false})))
            .collect();
        if !dropped.is_empty() {
            self.patch(CRD, name, json!({"spec": {"versions": ([wanted, &dropped].concat())}})).await;
            self.wait_served(new).await;
            let stored = &wanted.iter().find(|version| version["storage"] == true).expect("a stored version")["name"];
            let path = collection(new, text(stored));
            eventually(&format!("every object of {name} to be stored anew"), || async {
                let list = self.get_path(&path).await.map_err(|refusal| refusal.message)?;
                for object in items(&list["items"]) {
                    self.store_anew(object).await.map_err(|refusal| refusal.message)?;
                }
                Ok(())
            })
            .await;
            self.patch_status(CRD, name, json!({"storedVersions": [stored]})).await;
        }
        self.patch(CRD, name, json!({"spec": {"versions": wanted}})).await;
    }

    /// With no conversion webhook, a CertificateRequest cannot follow the renaming of its required
    /// field. It is only a record of a past issuance, so it goes.
    async fn store_anew(&self, object: &Value) -> Result<Value, Refusal> {
        match self.try_replace(object).await {
            Err(Refusal { code: 422, .. }) if object["kind"] == CERTIFICATE_REQUEST.name => {
                self.within(namespace_of(object)).try_delete(CERTIFICATE_REQUEST, name_of(object)).await
            }
            reply => reply,
        }
    }

    async fn wait_served(&self, crd: &Value) {
        for version in items(&crd["spec"]["versions"]).iter().filter(|version| version["served"] == true) {
            let path = collection(crd, text(&version["name"]));
            let (discovery, plural) = path.rsplit_once('/').expect("a path");
            eventually(&format!("{path} to be served"), || async {
                let found = self.get_path(discovery).await.map_err(|refusal| refusal.message)?;
                if !items(&found["resources"]).iter().any(|resource| resource["name"] == plural) {
                    return Err(describe(&found));
                }
                self.get_path(&path).await.map_err(|refusal| refusal.message)
            })
            .await;
        }
    }
}

fn collection(crd: &Value, version: &str) -> String {
    let spec = &crd["spec"];
    format!("/apis/{}/{version}/{}", text(&spec["group"]), text(&spec["names"]["plural"]))
}
