//! Runs `plan`, and later holds the cluster to what it said.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

/// Every kind that the operator writes.
const KINDS: [Kind; 20] = [
    DEPLOYMENT,
    STATEFUL_SET,
    CRON_JOB,
    KNATIVE_SERVICE,
    SERVICE,
    SERVICE_ACCOUNT,
    AUTOSCALER,
    DISRUPTION_BUDGET,
    NETWORK_POLICY,
    INGRESS,
    ROUTE,
    HTTP_ROUTE,
    BACKEND_TLS_POLICY,
    LISTENER_SET,
    SERVERS_TRANSPORT,
    SERVICE_MONITOR,
    CONFIG_MAP,
    SECRET,
    ISSUER,
    CERTIFICATE,
];
const OWN_ANNOTATIONS: [&str; 3] = ["rc.app.stacks/applied", "rc.app.stacks/fields", "rc.app.stacks/rollout"];

/// An object's namespace, group, kind and name.
type Address = [String; 4];
type Objects = BTreeMap<Address, Value>;

pub struct Prediction {
    pub report: Value,
    before: Objects,
}

impl Prediction {
    /// `flags` must select the components of these namespaces. The user may write, so only `plan` keeps it from that.
    pub async fn make(namespaces: &[&Namespace], flags: &str) -> Self {
        let user = User::with(Rights::Admin, &namespaces[0].cluster).await;
        let before = read(namespaces).await;
        let outcome = user.run(&format!("plan -o json {flags}")).await;
        let report = outcome.json();

        let requests = user.requests(Mark::START);
        assert!(requests.iter().any(|request| request.resource == "deployments"), "the audit log lacks its reads");
        assert!(!requests.iter().any(Request::is_write), "plan wrote: {requests:#?}");
        let has_any = |list| items(&report["components"]).iter().any(|it| !items(&it[list]).is_empty());
        let is_disruptive = ["restarts", "reissues", "refusals"].into_iter().any(has_any);
        assert_eq!(outcome.code, if is_disruptive { 3 } else { 0 });
        Self { report, before }
    }

    pub async fn of(ns: &Namespace) -> Self {
        Self::make(&[ns], &format!("-n {0} --operator-namespace {0}", ns.name)).await
    }

    /// The `namespace/name` of each entry in one of the components' lists, such as `restarts`.
    pub fn names(&self, list: &str) -> Vec<String> {
        let names = self.entries(list).map(|(namespace, entry)| format!("{namespace}/{}", text(&entry["name"])));
        BTreeSet::from_iter(names).into_iter().collect()
    }

    fn entries(&self, list: &str) -> impl Iterator<Item = (&str, &Value)> {
        let components = items(&self.report["components"]).iter();
        components.flat_map(move |it| items(&it[list]).iter().map(|entry| (text(&it["namespace"]), entry)))
    }

    /// Fails unless exactly the predicted restarts and reissues have happened in these namespaces.
    pub async fn assert_disruptions_came_true(&self, namespaces: &[&Namespace]) {
        let (restarts, reissues) = disruptions(&self.before, &read(namespaces).await);
        for (list, happened) in [("restarts", restarts), ("reissues", reissues)] {
            let is_within = |name: &String| namespaces.iter().any(|ns| name.split('/').next() == Some(&ns.name));
            let predicted = Vec::from_iter(self.names(list).into_iter().filter(is_within));
            assert_eq!(
                predicted,
                Vec::from_iter(happened.into_iter().filter(is_within)),
                "the predicted and the real {list}"
            );
        }
    }

    /// Fails unless exactly what was predicted has happened in these namespaces, field for field.
    pub async fn assert_came_true(&self, namespaces: &[&Namespace]) {
        self.assert_disruptions_came_true(namespaces).await;
        let is_within = |namespace: &str| namespaces.iter().any(|ns| ns.name == namespace);
        let mut before = self.before.clone();
        before.retain(|[namespace, ..], _| is_within(namespace));
        let after = read(namespaces).await;

        let mut predicted = BTreeMap::new();
        for (namespace, change) in self.entries("changes").filter(|(namespace, _)| is_within(namespace)) {
            let [group, kind, name] = ["group", "kind", "name"].map(|field| text(&change[field]).to_owned());
            predicted.insert([namespace.to_owned(), group, kind, name], change);
        }
        let mut errors = Vec::new();
        for address in BTreeSet::from_iter(before.keys().chain(after.keys()).chain(predicted.keys())) {
            let (before, after, change) = (before.get(address), after.get(address), predicted.get(address));
            let action = match (before, after) {
                _ if after.is_some_and(|it| issued_for(it).is_some()) => continue,
                _ if before == after => None,
                (None, _) => Some("create"),
                (_, None) => Some("delete"),
                _ => Some("update"),
            };
            let foreseen = change.map(|it| text(&it["action"]));
            let found = match (before, after, change) {
                _ if foreseen != action => vec![format!("{foreseen:?} was predicted, and {action:?} happened")],
                (Some(before), Some(after), Some(change)) => {
                    surprises(items(&change["fields"]), before.clone(), after.clone())
                }
                _ => Vec::new(),
            };
            errors.extend(found.iter().map(|error| format!("{}: {error}", address.join(" "))));
        }
        assert!(errors.is_empty(), "plan was wrong:\n{}", errors.join("\n"));
    }
}

#[track_caller]
pub fn assert_keeps_secret(printed: &str, secrets: &[Value]) {
    for secret in secrets {
        for (key, encoded) in secret["data"].as_object().unwrap() {
            let value = if key.ends_with(".p12") { String::new() } else { secret_entry(secret, key) };
            let mut traces = value.lines().chain([text(encoded)]).filter(|trace| trace.len() > 20);
            assert!(!traces.any(|trace| printed.contains(trace)), "{key} of {} is in:\n{printed}", name_of(secret));
        }
    }
}

/// Without what the server and other controllers keep up.
async fn read(namespaces: &[&Namespace]) -> Objects {
    let mut objects = Objects::new();
    let cluster = &namespaces[0].cluster;
    for kind in KINDS {
        let mut list = cluster.get_path(&cluster.path(kind, "")).await;
        // The cert-manager that goes with release 0.7 of the Go operator has no v1.
        if list.is_err() && kind == CERTIFICATE {
            list = cluster.get_path(&cluster.path(kind.at("cert-manager.io/v1alpha2"), "")).await;
        }
        let list = match list {
            Err(Refusal { code: 404, .. }) => continue,
            list => list.map_err(|refusal| refusal.message).unwrap(),
        };
        let group = kind.api_version.rsplit_once('/').map_or("", |(group, _)| group);
        for object in items(&list["items"]).iter().filter(|it| namespaces.iter().any(|ns| ns.name == namespace_of(it)))
        {
            let address = [namespace_of(object), group, kind.name, name_of(object)].map(String::from);
            let upkeep = json!({"resourceVersion": null, "generation": null, "managedFields": null});
            let mut object = merged(object.clone(), json!({"metadata": upkeep, "status": null}));
            take(&mut object, &json!(["metadata", "annotations", "deployment.kubernetes.io/revision"]));
            objects.insert(address, object);
        }
    }
    objects
}

/// The Certificate whose Secret this is.
fn issued_for(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"]["cert-manager.io/certificate-name"].as_str()
}

/// The workloads whose pods have been replaced, and the Certificates that have been issued again.
fn disruptions(before: &Objects, after: &Objects) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut restarts, mut reissues) = (BTreeSet::new(), BTreeSet::new());
    for (address @ [namespace, .., name], was) in before {
        let is = after.get(address).unwrap_or(&Value::Null);
        if was["spec"]["template"] != is["spec"]["template"] {
            restarts.insert(format!("{namespace}/{name}"));
        }
        if let Some(certificate) = issued_for(is).filter(|_| was["data"]["tls.crt"] != is["data"]["tls.crt"]) {
            reissues.insert(format!("{namespace}/{certificate}"));
        }
    }
    (restarts, reissues)
}

/// Each way in which an update was not that of the predicted fields.
fn surprises(fields: &[Value], mut before: Value, mut after: Value) -> Vec<String> {
    let mut found = Vec::new();
    for field in fields {
        let (was, is) = (take(&mut before, &field["path"]), take(&mut after, &field["path"]));
        let is_unknown = field["withheld"] == true || field["to"] == "pending";
        let is_true = was != is && (is_unknown || (was == field["from"] && is_with_defaults(&is, &field["to"])));
        found.extend((!is_true).then(|| format!("{field} was predicted, but {was} became {is}")));
    }
    for object in [&mut before, &mut after] {
        OWN_ANNOTATIONS.into_iter().for_each(|name| drop(take(object, &json!(["metadata", "annotations", name]))));
        // `plan` is silent about a partition of 0, which means the same as none.
        if object["spec"]["updateStrategy"]["rollingUpdate"]["partition"] == 0 {
            take(object, &json!(["spec", "updateStrategy", "rollingUpdate", "partition"]));
        }
        // The same goes for an empty name. Release 0.7 of the Go operator gives every endpoint this block, without one.
        for index in 0..items(&object["spec"]["endpoints"]).len() {
            if object["spec"]["endpoints"][index]["bearerTokenSecret"]["name"] == "" {
                take(object, &json!(["spec", "endpoints", index, "bearerTokenSecret", "name"]));
            }
        }
        // And for the defaults of a probe that is new.
        for probe in ["startupProbe", "readinessProbe"] {
            let defaults = json!({"successThreshold": 1, "timeoutSeconds": 1, "failureThreshold": 3});
            let probe = object.pointer_mut(&format!("/spec/template/spec/containers/0/{probe}"));
            probe
                .and_then(Value::as_object_mut)
                .into_iter()
                .for_each(|it| it.retain(|key, value| defaults[key] != *value));
        }
        prune(object);
    }
    found.extend((before != after).then(|| format!("apart from the predicted fields, {before} became {after}")));
    found
}

/// Leaves null in its place. Within a list, a text is an item's name.
fn take(object: &mut Value, path: &Value) -> Value {
    let found = items(path).iter().try_fold(object, |value, step| match (value, step) {
        (Value::Array(items), Value::String(_)) => items.iter_mut().find(|item| item["name"] == *step),
        (value, Value::String(name)) => value.get_mut(name),
        (value, index) => value.get_mut(index.as_u64()? as usize),
    });
    found.map(Value::take).unwrap_or_default()
}

fn is_with_defaults(stored: &Value, sent: &Value) -> bool {
    match (stored, sent) {
        (Value::Object(_), Value::Object(sent)) => sent.iter().all(|(name, it)| is_with_defaults(&stored[name], it)),
        (Value::Array(stored), Value::Array(sent)) if stored.len() == sent.len() => {
            stored.iter().zip(sent).all(|(stored, sent)| is_with_defaults(stored, sent))
        }
        _ => stored == sent,
    }
}

/// Drops what `take` has left, and the blocks that have nothing else. Returns whether anything remains.
fn prune(value: &mut Value) -> bool {
    match value {
        Value::Object(members) => members.retain(|_, member| prune(member)),
        Value::Array(items) => items.retain_mut(prune),
        _ => {}
    }
    ![Value::Null, json!({}), json!([])].contains(value)
}
