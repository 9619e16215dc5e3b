//! The variables that tell a member's app where its callees and its roots are.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::EnvVar;

use super::shape::Shape;
use crate::{
    api::{Runtime, Trust},
    certs::{IDENTITY_PASSWORD, secret_keys},
    plan::{
        app::{given, is_on},
        draft::Draft,
        edition::Edition,
        kind::Kind,
        names::{DEFAULT_TLS_DIR, IDENTITY_STORE, TLS_DIR},
        observed::{ConfigMap, Notes},
        reason::Reason,
        world::{Query, Step},
    },
};

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// Holds the user's options where they come from a ConfigMap or Secret, since a name may appear only once.
const USERS_JAVA_OPTIONS: &str = "RCO_USER_JAVA_TOOL_OPTIONS";

/// The app container's variables: ours, and then the user's, which can refer to them.
#[derive(Clone, Default)]
pub struct Environment {
    pub variables: Vec<EnvVar>,
    pub trust_directory: String,
    /// That has `callers.crt` and `callers.p12`.
    pub has_callers: bool,
    pub has_public_roots: bool,
    /// The callees' addresses that are among them.
    pub addresses: Vec<String>,
    /// What they would be if `envFrom` defined none of ours, where that differs.
    pub without_imports: Option<Vec<EnvVar>>,
}

impl Environment {
    /// The names of ours that `envFrom` makes a difference to.
    pub fn imports(&self) -> Vec<String> {
        let replaced = self.without_imports.iter().flatten().filter(|it| !self.variables.contains(it));
        replaced.map(|it| it.name.clone()).collect()
    }
}

/// What a member's variables are made from, beside its spec.
pub struct Sources {
    /// Those of its copy.
    pub notes: Notes,
    /// The copy has a certificate and a key in PEM.
    has_identity: bool,
    imported: BTreeSet<String>,
}

impl Sources {
    /// `None` while the user's own variables cannot be told.
    pub fn read(draft: &mut Draft, notes: Notes, has_identity: bool) -> Step<Option<Self>> {
        Ok(imported_names(draft)?.map(|imported| Self { notes, has_identity, imported }))
    }

    pub fn environment(&self, draft: &mut Draft, edition: Edition) -> Environment {
        let mut environment = given_imports(draft, self, edition, &self.imported);
        if !self.imported.is_empty() {
            let plain = given_imports(draft, self, edition, &BTreeSet::new()).variables;
            environment.without_imports = Some(plain).filter(|plain| *plain != environment.variables);
        }
        environment
    }
}

fn given_imports(draft: &mut Draft, sources: &Sources, edition: Edition, imported: &BTreeSet<String>) -> Environment {
    let Sources { notes, has_identity, .. } = sources;
    let app = draft.app;
    let directory = |name, default| {
        app.spec.env.iter().rfind(|it| it.name == name).and_then(|it| given(&it.value)).unwrap_or(default)
    };
    let roots = directory(Trust::DIRECTORY_VARIABLE, Trust::DEFAULT_DIRECTORY);
    let mut ours = vec![plain(Trust::DIRECTORY_VARIABLE, roots)];
    for callee in app.spec.connections.iter().flat_map(|connections| &connections.to) {
        let namespace = given(&callee.namespace).unwrap_or(app.namespace);
        let noted = notes.callees.iter().find(|it| it.namespace == namespace && it.name == callee.name);
        ours.extend(noted.map(|it| plain(&callee.variable(), &it.address.url)));
    }

    let shape = Shape::of_spec(app, edition, !notes.trusts.is_empty());
    let has_public_roots = shape.public_roots.is_some();
    // An empty store would only take the runtime's own roots away.
    let calling_out = match has_public_roots {
        true => Some(Trust::public_directory(roots)),
        false => (!notes.trusts.is_empty()).then(|| roots.to_owned()),
    };
    let mut theirs = app.spec.env.clone();
    match app.component.runtime() {
        Some(Runtime::Java | Runtime::SpringBoot | Runtime::Quarkus) => {
            let trust = calling_out.map(|roots| format!("-Djavax.net.ssl.trustStore={roots}/truststore.p12"));
            let store = format!("{}/{IDENTITY_STORE}", directory(TLS_DIR, DEFAULT_TLS_DIR));
            let identity = has_identity.then(|| {
                format!("-Djavax.net.ssl.keyStore={store} -Djavax.net.ssl.keyStorePassword={IDENTITY_PASSWORD}")
            });
            add_java_options(draft, &mut theirs, [trust, identity], imported.contains(JAVA_OPTIONS));
        }
        Some(runtime) if let Some(roots) = calling_out => {
            ours.extend(runtime.variables().iter().map(|name| plain(name, &format!("{roots}/ca.crt"))));
        }
        _ => {}
    }
    let is_users = |it: &EnvVar| it.name != Trust::DIRECTORY_VARIABLE && imported.contains(&it.name);
    ours.retain(|it| !is_users(it) && !theirs.iter().any(|own| own.name == it.name));
    let urls = notes.callees.iter().map(|callee| &callee.address.url);
    let addresses = urls.filter(|url| ours.iter().any(|it| it.value.as_ref() == Some(url))).cloned().collect();
    Environment {
        variables: [ours, theirs].concat(),
        trust_directory: roots.to_owned(),
        has_callers: shape.has_callers,
        has_public_roots,
        addresses,
        without_imports: None,
    }
}

/// Of a repeated option Java takes the last, so the user's come after ours.
fn add_java_options(draft: &mut Draft, variables: &mut Vec<EnvVar>, options: [Option<String>; 2], is_imported: bool) {
    let position = variables.iter().rposition(|it| it.name == JAVA_OPTIONS);
    let users = position.and_then(|position| variables.get_mut(position));
    let text = users.as_ref().and_then(|it| it.value.clone()).unwrap_or_default();
    // Our password must not be left beside the user's own store.
    let is_set = |option: &String| option.split_inclusive('=').next().is_some_and(|name| text.contains(name));
    let ours: Vec<_> = options.into_iter().flatten().filter(|option| !is_set(option)).collect();
    let with = |rest: &str| plain(JAVA_OPTIONS, format!("{} {rest}", ours.join(" ")).trim());
    match users {
        _ if ours.is_empty() => {}
        None => variables.insert(0, with(if is_imported { "$(JAVA_TOOL_OPTIONS)" } else { "" })),
        Some(users) if users.value_from.is_none() => *users = with(&text),
        Some(users) if is_optional(users) => {
            let message =
                "spec.trust.runtime cannot add to a JAVA_TOOL_OPTIONS whose source is optional; remove `optional`";
            draft.warn(Reason::FieldIgnored, message);
        }
        Some(users) => {
            users.name = USERS_JAVA_OPTIONS.to_owned();
            variables.insert(position.map_or(0, |it| it + 1), with(&format!("$({USERS_JAVA_OPTIONS})")));
        }
    }
}

/// If its source were missing, Java would get the reference as an option, and refuse to start.
fn is_optional(variable: &EnvVar) -> bool {
    let source = variable.value_from.clone().unwrap_or_default();
    source.config_map_key_ref.is_some_and(|it| is_on(it.optional))
        || source.secret_key_ref.is_some_and(|it| is_on(it.optional))
}

/// The names that `envFrom` defines, which one of ours would override.
fn imported_names(draft: &mut Draft) -> Step<Option<BTreeSet<String>>> {
    let mut names = BTreeSet::new();
    for source in &draft.app.spec.env_from {
        let config_map = source.config_map_ref.as_ref().map(|it| (Kind::ConfigMap, &it.name, it.optional));
        let secret = source.secret_ref.as_ref().map(|it| (Kind::Secret, &it.name, it.optional));
        for (kind, name, optional) in config_map.into_iter().chain(secret) {
            if is_on(optional) && draft.lookup(kind, name)?.is_none() {
                continue;
            }
            if draft.require(kind, name, "spec.envFrom")?.is_none() {
                return Ok(None);
            }
            let object = draft.world.read(&Query::Object(draft.key(kind, name)))?;
            let keys: Vec<_> = match kind {
                Kind::Secret => secret_keys(&object).collect(),
                _ => ConfigMap::values(&object).map(|(key, _)| key).collect(),
            };
            names.extend(keys.iter().map(|key| format!("{}{key}", source.prefix.as_deref().unwrap_or_default())));
        }
    }
    Ok(Some(names))
}

fn plain(name: &str, value: &str) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value.to_owned()), value_from: None }
}
