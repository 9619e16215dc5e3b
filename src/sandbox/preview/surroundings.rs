//! What a preview takes for granted: whatever a component refers to exists, and has what the component wants of it.

use std::{cell::OnceCell, rc::Rc};

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::Component,
    certs::{self, secret_text},
    json::{self, Json},
    plan::{Action, Bundle, Key, Kind, RootFiles, Serving, Step, names},
    sandbox::{
        placeholders::PLACEHOLDER,
        signing::KeyAndChain,
        store::Object,
        world::{Outside, Sandbox},
    },
};

pub struct PreviewOptions {
    pub cert_manager: Option<certs::Version>,
    pub openshift: bool,
}

pub struct Surroundings<'a> {
    component: &'a Component,
    key: &'a Key,
    options: &'a PreviewOptions,
    /// One serves under every name, and its certificate is every root too.
    pub tls_secret: OnceCell<Rc<Object>>,
    /// The children, but for a member's copies.
    pub created: Vec<Value>,
    written: Vec<Key>,
}

impl<'a> Surroundings<'a> {
    /// Also puts in the Secrets of the providers that a legacy component consumes.
    pub fn new(component: &'a Component, key: &'a Key, options: &'a PreviewOptions, sandbox: &mut Sandbox) -> Self {
        for entry in component.legacy.consumed(&key.namespace) {
            let mut secret = json!({"metadata": {"annotations": {names::CONSENT: *key.namespace}}});
            add_values(&mut secret, ["hostname", "protocol", "url"]);
            if (entry.namespace, entry.name) != (&key.namespace, &key.name) || component.legacy.provides.is_none() {
                sandbox.put(&Key::new(Kind::Secret, entry.namespace, &entry.secret), secret, None);
            }
        }
        Self { component, key, options, tls_secret: OnceCell::new(), created: Vec::new(), written: Vec::new() }
    }

    fn tls_secret(&self) -> &Rc<Object> {
        self.tls_secret.get_or_init(|| {
            let host = format!("{}.{}.svc", self.key.name, self.key.namespace);
            let spec = json!({"dnsNames": Vec::from_iter(host.is_ascii().then_some(host))});
            let issued = KeyAndChain::issue(&spec, "", Timestamp::UNIX_EPOCH..Timestamp::MAX, None);
            let mut secret = issued.map(|it| it.secret()).unwrap_or_default();
            let credentials = self.component.legacy.provides.iter().flat_map(|it| it.credentials());
            add_values(&mut secret, credentials.map(|(_, selector)| selector.key.as_str()));
            object(Kind::Secret, secret)
        })
    }

    /// Where `trust.secrets` lists it, each key that matches holds a root.
    fn secret(&self, name: &str) -> Rc<Object> {
        let mut listed =
            self.component.spec.trust.iter().flat_map(|it| &it.secrets).filter(|it| it.name == name).peekable();
        if listed.peek().is_none() {
            return self.tls_secret().clone();
        }
        let mut secret = Rc::unwrap_or_clone(self.tls_secret().json());
        let root = secret.at("/data").get("ca.crt").cloned().unwrap_or_default();
        for entry in listed {
            for key in RootFiles::of_secret(&secret, entry.key()).1 {
                json::set_below(&mut secret, ["data", &key.replace('*', "any")], root.clone());
            }
        }
        object(Kind::Secret, secret)
    }

    /// Empty, unless roots are expected in it.
    fn config_map(&self, name: &str) -> Value {
        let listed = self.component.spec.trust.iter().flat_map(|it| &it.config_maps).map(|it| (&*it.name, it.key()));
        let mut config_map = Value::Null;
        for (_, key) in listed.chain([names::SERVICE_CA]).filter(|(other, _)| *other == name) {
            json::set_below(&mut config_map, ["data", key], secret_text(&self.tls_secret().json(), "ca.crt").into());
        }
        config_map
    }
}

impl Outside for Surroundings<'_> {
    fn serving(&self, kind: Kind) -> Step<Serving> {
        let version = match kind {
            Kind::Route | Kind::ImageStream if !self.options.openshift => None,
            _ if kind.info().group == certs::GROUP => self.options.cert_manager.map(certs::Version::name),
            _ => kind.info().versions.first().copied(),
        };
        Ok(version.map_or(Serving::Absent, Serving::At))
    }

    fn referenced(&self, key: &Key) -> Option<Rc<Object>> {
        match (key.kind, &*key.name) {
            // The operator looks for these unasked.
            (Kind::Secret, names::CA_SECRET | names::CUSTOM_CA_SECRET)
            | (Kind::ConfigMap, Bundle::NAME)
            | (Kind::Copy, _) => None,
            (_, name) if name.ends_with("-expose-binding-override") || name.starts_with(Bundle::LEDGER_PREFIX) => None,
            (Kind::Secret, name) => Some(self.secret(name)),
            (Kind::ConfigMap, name) => Some(object(Kind::ConfigMap, self.config_map(name))),
            (kind, _) => Some(object(kind, Value::Null)),
        }
    }

    fn note(&mut self, _: &Sandbox, action: Action, _: Option<String>) {
        if let Action::Write(write) = action
            && write.key.kind != Kind::Copy
            && !self.written.contains(&write.key)
        {
            self.written.push(write.key.clone());
            self.created.push(write.in_full());
        }
    }
}

/// As OpenShift does. Returns whether that changed the account.
pub fn add_pull_secret(sandbox: &mut Sandbox, key: &Key) -> bool {
    let Some(account) = sandbox.store.get(key).cloned() else { return false };
    let mut json = Rc::unwrap_or_clone(account.json());
    let is_lacking = json.items("/imagePullSecrets").is_empty();
    json::set(&mut json, "/imagePullSecrets", json!([{"name": PLACEHOLDER}]));
    sandbox.put(key, json, account.sent.clone());
    is_lacking
}

fn object(kind: Kind, json: Value) -> Rc<Object> {
    Object::new(kind, json, None, None, Timestamp::UNIX_EPOCH).into()
}

fn add_values<'k>(secret: &mut Value, keys: impl IntoIterator<Item = &'k str>) {
    for key in keys {
        if secret.at("/data").get(key).is_none() {
            json::set_below(secret, ["data", key], BASE64_STANDARD.encode(PLACEHOLDER).into());
        }
    }
}
