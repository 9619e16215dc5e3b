//! A small client that reads and writes objects as JSON.

use std::{fmt, time::Duration};

use serde_json::{Value, json};

use super::{kinds::*, objects::*, process::BACKGROUND};

const JSON: &str = "application/json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// Why a request failed. The code is 0 if the server never answered.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
}

impl Refusal {
    pub(super) fn unanswered(cause: impl fmt::Debug) -> Self {
        Self { code: 0, message: format!("{cause:?}") }
    }
}

/// One user's view of one namespace, or of all. Cluster-scoped kinds work through either.
#[derive(Clone)]
pub struct Api {
    pub(super) client: kube::Client,
    namespace: Option<String>,
    manager: String,
    is_strict: bool,
}

impl Api {
    pub async fn connect(kubeconfig: &str) -> Self {
        let kubeconfig = kube::config::Kubeconfig::from_yaml(kubeconfig).expect("parse a kubeconfig");
        let mut config =
            kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.expect("load a kubeconfig");
        config.default_retry = false;
        config.proxy_url = None;
        let _runtime = BACKGROUND.enter();
        let client = config.try_into().expect("build a client");
        Self { client, namespace: None, manager: "test".into(), is_strict: true }
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..self.clone() }
    }

    /// The same client, writing under another field manager than `test`.
    pub fn as_manager(&self, manager: &str) -> Self {
        Self { manager: manager.into(), ..self.clone() }
    }

    /// The same client, but the server drops the unknown fields of its writes and does not refuse them.
    pub fn allowing_unknown_fields(&self) -> Self {
        Self { is_strict: false, ..self.clone() }
    }

    /// The URL path of an object, or of its collection if `name` is empty.
    pub fn path(&self, kind: Kind, name: &str) -> String {
        path(kind.api_version, kind.name, self.namespace.as_deref(), name)
    }

    fn path_for(&self, object: &Value, name: &str) -> String {
        let namespace = object["metadata"]["namespace"].as_str().or(self.namespace.as_deref());
        path(text(&object["apiVersion"]), text(&object["kind"]), namespace, name)
    }

    /// Any request. A reply that is not JSON comes back as a string.
    pub async fn request(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Value, Refusal> {
        let mut uri = path.to_owned();
        if self.is_strict && matches!(method, "POST" | "PUT" | "PATCH") {
            uri.push(if path.contains('?') { '&' } else { '?' });
            uri.push_str("fieldValidation=Strict");
        }
        let request = http::Request::builder()
            .method(method)
            .uri(uri)
            .header("content-type", content_type)
            .header("user-agent", &self.manager)
            .body(body.map(Value::to_string).unwrap_or_default().into_bytes().into())
            .map_err(Refusal::unanswered)?;
        let client = self.client.clone();
        let exchange = async move {
            let response = client.send(request).await?;
            Ok::<_, kube::Error>((response.status(), response.into_body().collect_bytes().await?))
        };
        // Pooled connections belong to the runtime that opened them, so that must be the lasting one.
        let (status, bytes) = BACKGROUND
            .spawn(async { tokio::time::timeout(Duration::from_secs(90), exchange).await })
            .await
            .map_err(Refusal::unanswered)?
            .map_err(Refusal::unanswered)?
            .map_err(Refusal::unanswered)?;
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        if status.is_success() {
            return Ok(reply);
        }
        let message = text(reply.get("message").unwrap_or(&reply)).into();
        Err(Refusal { code: status.as_u16(), message })
    }

    pub async fn get_path(&self, path: &str) -> Result<Value, Refusal> {
        self.request("GET", path, JSON, None).await
    }

    pub async fn try_get(&self, kind: Kind, name: &str) -> Result<Value, Refusal> {
        self.get_path(&self.path(kind, name)).await
    }

    /// An object that must exist.
    pub async fn get(&self, kind: Kind, name: &str) -> Value {
        granted(self.try_get(kind, name).await, "get", name)
    }

    /// An object that may not exist.
    pub async fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        match self.try_get(kind, name).await {
            Err(Refusal { code: 404, .. }) => None,
            reply => Some(granted(reply, "get", name)),
        }
    }

    pub async fn list(&self, kind: Kind) -> Vec<Value> {
        let list = granted(self.get_path(&self.path(kind, "")).await, "list", kind.name);
        typed_items(kind, list)
    }

    pub async fn try_create(&self, object: Value) -> Result<Value, Refusal> {
        self.request("POST", &self.path_for(&object, ""), JSON, Some(&object)).await
    }

    /// Has the server validate and admit a new object, and store nothing.
    pub async fn try_create_dry(&self, object: &Value) -> Result<Value, Refusal> {
        self.request("POST", &format!("{}?dryRun=All", self.path_for(object, "")), JSON, Some(object)).await
    }

    pub async fn create(&self, object: Value) -> Value {
        let name = name_of(&object).to_owned();
        granted(self.try_create(object).await, "create", &name)
    }

    pub async fn try_apply(&self, object: Value) -> Result<Value, Refusal> {
        let path = format!("{}?force=true&fieldManager={}", self.path_for(&object, name_of(&object)), self.manager);
        self.request("PATCH", &path, APPLY_PATCH, Some(&object)).await
    }

    /// Forced server-side apply: creates or updates, and removes what the last apply had and this lacks.
    pub async fn apply(&self, object: Value) -> Value {
        let name = name_of(&object).to_owned();
        granted(self.try_apply(object).await, "apply", &name)
    }

    /// Applies every document of a YAML file, by its path from the root of the repository.
    pub async fn apply_file(&self, path: &str) -> Vec<Value> {
        let mut applied = Vec::new();
        for object in yaml_file(path) {
            applied.push(self.apply(object).await);
        }
        applied
    }

    /// A plain update, guarded by the object's `resourceVersion`.
    pub async fn try_replace(&self, object: &Value) -> Result<Value, Refusal> {
        self.request("PUT", &self.path_for(object, name_of(object)), JSON, Some(object)).await
    }

    pub async fn try_replace_status(&self, object: &Value) -> Result<Value, Refusal> {
        let path = format!("{}/status", self.path_for(object, name_of(object)));
        self.request("PUT", &path, JSON, Some(object)).await
    }

    /// Reads, changes and writes back an object, afresh after each conflict.
    pub async fn edit(&self, kind: Kind, name: &str, change: impl Fn(&mut Value)) -> Value {
        loop {
            let mut object = self.get(kind, name).await;
            change(&mut object);
            match self.try_replace(&object).await {
                Err(Refusal { code: 409, .. }) => {}
                reply => return granted(reply, "update", name),
            }
        }
    }

    pub async fn try_patch(&self, kind: Kind, name: &str, patch: Value) -> Result<Value, Refusal> {
        self.request("PATCH", &self.path(kind, name), MERGE_PATCH, Some(&patch)).await
    }

    /// A JSON merge patch: `null` removes a field, and a list replaces the whole list.
    pub async fn patch(&self, kind: Kind, name: &str, patch: Value) -> Value {
        granted(self.try_patch(kind, name, patch).await, "patch", name)
    }

    /// Merges `status` into an object's status.
    pub async fn patch_status(&self, kind: Kind, name: &str, status: Value) -> Value {
        self.patch(kind, &format!("{name}/status"), json!({"status": status})).await
    }

    pub async fn try_delete(&self, kind: Kind, name: &str) -> Result<Value, Refusal> {
        self.request("DELETE", &self.path(kind, name), JSON, None).await
    }

    pub async fn delete(&self, kind: Kind, name: &str) {
        granted(self.try_delete(kind, name).await, "delete", name);
    }
}

fn path(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let scope = match namespace {
        Some(namespace) if !is_cluster_scoped(kind) => format!("/namespaces/{namespace}"),
        _ => String::new(),
    };
    let path = format!("/{root}/{api_version}{scope}/{}/{name}", plural(kind));
    path.trim_end_matches('/').into()
}

/// The items of a list, each with the type that lists of built-in kinds leave out.
pub(super) fn typed_items(kind: Kind, mut list: Value) -> Vec<Value> {
    let Value::Array(mut items) = list["items"].take() else {
        return Vec::new();
    };
    for item in &mut items {
        item["apiVersion"] = kind.api_version.into();
        item["kind"] = kind.name.into();
    }
    items
}

pub(super) fn granted(reply: Result<Value, Refusal>, verb: &str, name: &str) -> Value {
    reply.unwrap_or_else(|Refusal { code, message }| panic!("could not {verb} {name}: {code} {message}"))
}
