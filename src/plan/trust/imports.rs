//! What the app's container gets from ConfigMaps and Secrets, as far as our variables must give way to it.

use std::collections::BTreeSet;

use crate::{
    api::Runtime,
    certs::{secret_keys, secret_value},
    plan::{
        app::is_on,
        draft::Draft,
        kind::Kind,
        observed::ConfigMap,
        world::{Query, Step},
    },
};

#[derive(Default, PartialEq)]
pub struct Imports {
    /// The names that `envFrom` defines, which one of ours would override.
    pub names: BTreeSet<String>,
    /// The values of variables such as `JAVA_OPTS`, which a start script may hand to the JVM.
    pub java_options: Vec<String>,
}

struct Source<'a> {
    kind: Kind,
    name: &'a str,
    optional: Option<bool>,
    field: &'static str,
    takes: Takes<'a>,
}

enum Takes<'a> {
    All { prefix: &'a str },
    JavaOptions { key: &'a str },
}

impl Imports {
    /// `None` while a source that pods need is missing.
    pub fn read(draft: &mut Draft) -> Step<Option<Self>> {
        let mut imports = Self::default();
        for Source { kind, name, optional, field, takes } in sources(draft) {
            if is_on(optional) && draft.lookup(kind, name)?.is_none() {
                continue;
            }
            if draft.require(kind, name, field)?.is_none() {
                return Ok(None);
            }
            let object = draft.world.read(&Query::Object(draft.key(kind, name)))?;
            let entries: Vec<_> = match kind {
                Kind::Secret => secret_keys(&object).map(|key| (key, secret_value(&object, key))).collect(),
                _ => ConfigMap::values(&object).map(|(key, value)| (key, Some(value))).collect(),
            };
            for (key, value) in entries {
                let is_for_java = match takes {
                    Takes::JavaOptions { key: wanted } => key == wanted,
                    Takes::All { prefix } => {
                        let name = format!("{prefix}{key}");
                        imports.names.insert(name.clone());
                        may_hold_java_options(&name)
                    }
                };
                if is_for_java && let Some(value) = value {
                    imports.java_options.push(String::from_utf8_lossy(&value).into_owned());
                }
            }
        }
        Ok(Some(imports))
    }
}

fn sources<'a>(draft: &Draft<'a>) -> Vec<Source<'a>> {
    let (spec, mut sources) = (draft.app.spec, Vec::new());
    for from in &spec.env_from {
        let config_map = from.config_map_ref.as_ref().map(|it| (Kind::ConfigMap, &it.name, it.optional));
        let secret = from.secret_ref.as_ref().map(|it| (Kind::Secret, &it.name, it.optional));
        for (kind, name, optional) in config_map.into_iter().chain(secret) {
            let takes = Takes::All { prefix: from.prefix.as_deref().unwrap_or_default() };
            sources.push(Source { kind, name, optional, field: "spec.envFrom", takes });
        }
    }
    let is_jvm = draft.app.component.runtime().is_some_and(Runtime::takes_java_options);
    let variables = spec.env.iter().filter(|it| is_jvm && may_hold_java_options(&it.name));
    for from in variables.flat_map(|it| &it.value_from) {
        let config_map = from.config_map_key_ref.as_ref().map(|it| (Kind::ConfigMap, &it.name, &it.key, it.optional));
        let secret = from.secret_key_ref.as_ref().map(|it| (Kind::Secret, &it.name, &it.key, it.optional));
        for (kind, name, key, optional) in config_map.into_iter().chain(secret) {
            sources.push(Source { kind, name, optional, field: "spec.env", takes: Takes::JavaOptions { key } });
        }
    }
    sources
}

fn may_hold_java_options(variable: &str) -> bool {
    ["JAVA", "JVM", "_OPTS"].iter().any(|part| variable.contains(part))
}
