//! The Secrets, Deployments and statuses that release 0.7 makes of `bindings.yaml`. The comparison checks the
//! first two against the real release.

use super::{bindings::Site, *};
use crate::legacy_bindings::CONSENT;

const CONSUMED_BY: &str = "service.app.stacks/consumed-by";

pub async fn imitate(site: &Site) {
    let mut components = BTreeMap::new();
    for (ns, mut object) in site.objects() {
        // It writes the spec back, with an empty selector for each that was left out.
        if let Some(auth) = object.pointer_mut("/spec/service/provides/auth") {
            auth["username"] = json!({"key": ""});
        }
        let stored = ns.apply(object).await;
        components.insert(name_of(&stored).to_owned(), stored);
    }
    let go = Imitation { site, components };
    go.publish("api", "https", json!({"context": "v1", "password": "sesame"}), &["web", "batch"]).await;
    go.publish("my-db", "http", json!({}), &["batch"]).await;

    let back = &site.back.name;
    let (api, db) = (format!("{back}-api"), format!("{back}-my-db"));
    let prefix = back.to_uppercase().replace('-', "_");
    let mount = |path: String| json!([{"name": api, "mountPath": path, "readOnly": true}]);
    let version = site.front.get(SECRET, "queue").await["metadata"]["resourceVersion"].take();
    let near = json!({"env": variables("MY_DB", &db), "volumeMounts": mount("/bindings//api".into())});
    let web = json!({
        "env": [{"name": "RESOLVED_BINDING_SECRET_REV", "value": version}],
        "envFrom": [{"secretRef": {"name": "queue"}}],
        "volumeMounts": mount(format!("/bindings/{back}/api")),
    });
    let batch = [variables(&format!("{prefix}_MY_DB"), &db), variables(&format!("{prefix}_API"), &api)].concat();
    go.deploy("api", json!({}), json!({})).await;
    go.deploy("my-db", json!({}), json!({})).await;
    go.deploy("near", near, json!({"consumedServices": {"openapi": [api, db]}})).await;
    go.deploy("web", web, json!({"consumedServices": {"openapi": [api]}, "resolvedBindings": ["queue"]})).await;
    go.deploy("batch", json!({"env": batch}), json!({"consumedServices": {"openapi": [db, api]}})).await;
}

struct Imitation<'a> {
    site: &'a Site,
    components: BTreeMap<String, Value>,
}

impl Imitation<'_> {
    fn api(&self, namespace: &str) -> Api {
        self.site.back.within(namespace).as_manager("runtime-component-operator")
    }

    fn owner(&self, name: &str, is_controller: bool) -> Value {
        let uid = &self.components[name]["metadata"]["uid"];
        let owner = json!({"apiVersion": LEGACY_COMPONENT.api_version, "kind": "RuntimeComponent", "name": name, "uid": uid, "controller": is_controller});
        if is_controller { merged(owner, json!({"blockOwnerDeletion": true})) } else { owner }
    }

    fn labels(&self, name: &str) -> Value {
        let mut labels = json!({
            "app.kubernetes.io/instance": name,
            "app.kubernetes.io/name": name,
            "app.kubernetes.io/part-of": name,
            "app.kubernetes.io/component": "backend",
            "app.kubernetes.io/managed-by": "runtime-component-operator",
        });
        if !self.components[name]["spec"]["service"]["provides"].is_null() {
            labels["service.app.stacks/bindable"] = json!("true");
        }
        labels
    }

    /// A provider's Secret, which "near" consumes, and the copy for the consumers in the other namespace.
    async fn publish(&self, provider: &str, protocol: &str, more: Value, consumers: &[&str]) {
        let (back, front) = (&self.site.back.name, &self.site.front.name);
        let host = format!("{provider}.{back}.svc.cluster.local");
        let context = more["context"].as_str().map(|context| format!("/{context}")).unwrap_or_default();
        let url = format!("{protocol}://{host}:8080{context}");
        let data = merged(json!({"hostname": host, "protocol": protocol, "port": "8080", "url": url}), more);
        let secret = |annotations: Value, owners: Value| {
            let metadata =
                json!({"labels": self.labels(provider), "annotations": annotations, "ownerReferences": owners});
            object(SECRET, &format!("{back}-{provider}"), json!({"metadata": metadata, "stringData": data}))
        };
        let annotations = json!({CONSENT: format!("{back},{front}"), CONSUMED_BY: "near"});
        self.api(back).create(secret(annotations, json!([self.owner(provider, true)]))).await;
        let owners = consumers.iter().map(|name| self.owner(name, false)).collect();
        self.api(front).create(secret(json!({CONSUMED_BY: consumers.join(",")}), owners)).await;
    }

    async fn deploy(&self, name: &str, bindings: Value, status: Value) {
        let (api, labels) = (self.api(namespace_of(&self.components[name])), self.labels(name));
        let volume = |mount: &Value| json!({"name": mount["name"], "secret": {"secretName": mount["name"]}});
        let volumes: Value = items(&bindings["volumeMounts"]).iter().map(volume).collect();
        let ports = json!([{"name": "8080-tcp", "containerPort": 8080}]);
        let container = json!({"name": "app", "image": IMAGE, "imagePullPolicy": "IfNotPresent", "ports": ports});
        let pod = json!({"serviceAccountName": name, "volumes": volumes, "containers": [merged(container, bindings)]});
        let spec = json!({
            "selector": {"matchLabels": {"app.kubernetes.io/instance": name}},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        });
        let metadata = json!({"labels": labels, "ownerReferences": [self.owner(name, true)]});
        let navigator = json!({
            "labels": {"kappnav.app.auto-create": "true"},
            "annotations": {
                "kappnav.app.auto-create.kinds": "Deployment, StatefulSet, Service, Route, Ingress, ConfigMap",
                "kappnav.app.auto-create.label": "app.kubernetes.io/part-of",
                "kappnav.app.auto-create.labels-values": name,
                "kappnav.app.auto-create.name": name,
            },
        });
        api.create(object(DEPLOYMENT, name, json!({"metadata": merged(metadata.clone(), navigator), "spec": spec})))
            .await;
        let ports = json!([{"name": "8080-tcp", "port": 8080, "targetPort": 8080}]);
        let spec = json!({"selector": spec["selector"]["matchLabels"], "ports": ports});
        api.create(object(SERVICE, name, json!({"metadata": metadata, "spec": spec}))).await;
        let conditions = ["DependenciesSatisfied", "Reconciled"].map(|type_| json!({"type": type_, "status": "True"}));
        api.patch_status(LEGACY_COMPONENT, name, merged(json!({"conditions": conditions}), status)).await;
    }
}

fn variables(prefix: &str, secret: &str) -> Vec<Value> {
    let variable = |key: &str| {
        let source = json!({"secretKeyRef": {"name": secret, "key": key, "optional": true}});
        json!({"name": format!("{prefix}_{}", key.to_uppercase()), "valueFrom": source})
    };
    ["username", "password", "url", "hostname", "protocol", "port", "context"].map(variable).into()
}
