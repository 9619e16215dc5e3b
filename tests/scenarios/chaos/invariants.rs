//! What must hold at every moment of the chaos test, checked on every state that watches recorded.

use std::collections::{BTreeSet, HashMap};

use rcgen::{KeyPair, PublicKeyData};

use super::{
    CONFLICT,
    fleet::{App, Fleet},
};
use crate::support::{
    cluster::unique,
    watch::{History, resource_version},
    *,
};

pub struct Witness {
    ns: Namespace,
    histories: HashMap<Kind, History>,
    foreign: Vec<(Kind, Value)>,
}

impl Witness {
    pub async fn summon(ns: &Namespace) -> Self {
        let mut histories = HashMap::new();
        for kind in [COMPONENT, DEPLOYMENT, SECRET, CERTIFICATE, CERTIFICATE_REQUEST] {
            histories.insert(kind, ns.record(kind).await);
        }
        let mut foreign = Vec::new();
        for (kind, name, fields) in foreign_objects() {
            foreign.push((kind, ns.as_manager("neighbour").create(object(kind, name, fields)).await));
        }
        // This one wants the name of a Service that is taken.
        ns.create(component("taken", json!({"manageTLS": false}))).await;
        Self { ns: ns.clone(), histories, foreign }
    }

    /// Waits until the record of Secrets is current. A gap in it would make a good rollout look bad.
    pub async fn catch_up(&self) {
        let name = unique("sentinel");
        self.ns.create(object(SECRET, &name, json!({}))).await;
        eventually("the watch to catch up", || async {
            let seen = self.histories[&SECRET].all().iter().any(|secret| name_of(secret) == name);
            seen.then_some(()).ok_or("no sentinel".into())
        })
        .await;
    }

    pub async fn verify(&self, fleet: &Fleet, operator: &Operator) {
        let mut states = States::default();
        for (&kind, history) in &self.histories {
            for state in history.all() {
                let certificate = state["metadata"]["annotations"]["cert-manager.io/certificate-name"].as_str();
                let name = certificate.filter(|_| kind == CERTIFICATE_REQUEST).unwrap_or(name_of(&state));
                states.0.entry((kind, name.into())).or_default().push(state);
            }
        }
        for app in &fleet.apps {
            states.only_usable_certificates_were_rolled_out(app);
            states.no_request_was_duplicated(app);
            states.no_edit_was_undone(app);
            states.no_conflict_was_shown(app);
        }
        for (kind, before) in &self.foreign {
            assert_eq!(&self.ns.get(*kind, name_of(before)).await, before, "a foreign object was touched");
        }
        let mut writes = operator.writes_since(Mark::START);
        writes.retain(|write| {
            write.verb == "delete"
                || ["secrets", "certificaterequests"].contains(&write.resource.as_str())
                || (write.resource == "runtimecomponents" && write.subresource != "status")
        });
        assert!(writes.is_empty(), "writes that nothing called for: {writes:#?}");
    }
}

/// Objects that share a component's name, or carry a copy of its labels, and are not its children.
fn foreign_objects() -> [(Kind, &'static str, Value); 4] {
    let labels = |instance| json!({"labels": {"app.kubernetes.io/instance": instance, "app.kubernetes.io/managed-by": "runtime-component-operator"}});
    let backend = json!({"defaultBackend": {"service": {"name": "other", "port": {"number": 80}}}});
    let ports = json!({"ports": [{"port": 80}]});
    [
        (INGRESS, "app-0", json!({"spec": backend})),
        (DISRUPTION_BUDGET, "app-2", json!({"metadata": labels("app-2"), "spec": {"minAvailable": 1}})),
        (SERVICE, "app-3-canary", json!({"metadata": labels("app-3"), "spec": ports})),
        (SERVICE, "taken", json!({"spec": ports})),
    ]
}

/// Oldest first, by kind and name. Requests go by the name of their Certificate.
#[derive(Default)]
struct States(HashMap<(Kind, String), Vec<Value>>);

impl States {
    fn of(&self, kind: Kind, name: &str) -> &[Value] {
        self.0.get(&(kind, name.into())).unwrap_or_else(|| panic!("no {} {name} was seen", kind.name))
    }

    fn incarnations(&self, kind: Kind, name: &str) -> usize {
        let uids = self.of(kind, name).iter().map(|state| text(&state["metadata"]["uid"]));
        uids.collect::<BTreeSet<_>>().len()
    }

    /// Resource versions are etcd's revisions, so they order events across kinds.
    fn only_usable_certificates_were_rolled_out(&self, app: &App) {
        let mut usable_from = HashMap::new();
        for secret in self.of(SECRET, &app.secret).iter().filter(|secret| is_usable(secret)) {
            usable_from.entry(content_of(secret)).or_insert(resource_version(secret));
        }
        for deployment in self.of(DEPLOYMENT, &app.name) {
            let from = usable_from.get(mark_of(deployment, &app.secret));
            assert!(
                from.is_some_and(|&from| from < resource_version(deployment)),
                "rolled out with no usable certificate:\n{}",
                describe(deployment)
            );
        }
    }

    fn no_request_was_duplicated(&self, app: &App) {
        let Some(name) = &app.certificate else { return };
        assert_eq!(self.incarnations(CERTIFICATE, name), 1, "Certificate {name} was recreated");
        let is_original = |state: &Value| state["metadata"]["generation"] == 1;
        assert!(self.of(CERTIFICATE, name).iter().all(is_original), "Certificate {name} was changed");
        let (requests, causes) = (self.incarnations(CERTIFICATE_REQUEST, name), app.issuances);
        assert!(requests <= causes, "{name} had {requests} requests for {causes} issuances");
    }

    fn no_edit_was_undone(&self, app: &App) {
        let edits: Vec<_> = self.of(DEPLOYMENT, &app.name).iter().map(edit_of).collect();
        assert!(edits.is_sorted(), "Deployment {} went back to an older spec: {edits:?}", app.name);
    }

    fn no_conflict_was_shown(&self, app: &App) {
        for state in self.of(COMPONENT, &app.name) {
            let status = state["status"].to_string();
            let shows = [CONFLICT, "has been modified", "already exists"].iter().any(|words| status.contains(words));
            assert!(!shows, "a conflict reached the user:\n{}", describe(state));
        }
    }
}

pub fn is_usable(secret: &Value) -> bool {
    let leaf = Leaf::parse(&secret_entry(secret, "tls.crt"));
    let key = KeyPair::from_pem(&secret_entry(secret, "tls.key")).ok();
    leaf.zip(key).is_some_and(|(leaf, key)| leaf.public_key == key.der_bytes())
}

/// The digest by which a pod template names a Secret's content.
pub fn content_of(secret: &Value) -> String {
    let keys: BTreeSet<_> = secret["data"].as_object().into_iter().flat_map(|data| data.keys()).collect();
    let entries: String = keys.iter().map(|key| format!("{key}\0{}\0", secret_entry(secret, key))).collect();
    blake3::hash(entries.as_bytes()).to_string()
}

pub fn mark_of<'a>(deployment: &'a Value, secret: &str) -> &'a str {
    text(&deployment["spec"]["template"]["metadata"]["annotations"][format!("rc.app.stacks/secret-{secret}")])
}

pub fn edit_of(deployment: &Value) -> u64 {
    let env = items(&deployment["spec"]["template"]["spec"]["containers"][0]["env"]);
    let edit = env.iter().find(|variable| variable["name"] == "EDIT").expect("the variable EDIT");
    text(&edit["value"]).parse().expect("a number")
}
