//! The labels, annotations and owner reference that children carry.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{App, Draft, Step};
use crate::api::Component;

pub type Strings = BTreeMap<String, String>;

pub const OPERATOR: &str = "runtime-component-operator";
pub const INSTANCE: &str = "app.kubernetes.io/instance";
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const PART_OF: &str = "app.kubernetes.io/part-of";
pub const NAME: &str = "rc.app.stacks/name";
/// The prefix of the annotations in which the operator keeps its own notes.
pub const OUR_PREFIX: &str = "rc.app.stacks/";

/// Deployment tools put these on a component to track it. On a child they would restart pods for
/// nothing, and make the tool think that the child is its own to prune.
const BOOKKEEPING_DOMAINS: &[&str] = &[
    "kubectl.kubernetes.io",
    "applyset.kubernetes.io",
    "helm.sh",
    "argocd.argoproj.io",
    "fluxcd.io",
    "flux.weave.works",
];

const OPENSHIFT_ALIASES: [(&str, &str); 2] = [
    ("image.opencontainers.org/source", "app.openshift.io/vcs-uri"),
    ("image.opencontainers.org/revision", "app.openshift.io/vcs-ref"),
];

fn is_bookkeeping(key: &str, value: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_within = |tool: &&str| domain.strip_suffix(tool).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    BOOKKEEPING_DOMAINS.iter().any(is_within) || (key, value) == (MANAGED_BY, "Helm")
}

fn copied(source: &Option<Strings>) -> impl Iterator<Item = (String, String)> {
    source.iter().flatten().filter(|(key, value)| !is_bookkeeping(key, value)).map(|(k, v)| (k.clone(), v.clone()))
}

pub fn strings<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Strings {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

pub fn labels(app: &App) -> Strings {
    let mut labels = strings([
        ("app.kubernetes.io/name", app.name),
        (MANAGED_BY, OPERATOR),
        ("app.kubernetes.io/component", "backend"),
    ]);
    labels.extend(strings(app.version().map(|version| ("app.kubernetes.io/version", version))));
    labels.extend(strings((!app.is_legacy()).then_some((NAME, app.name))));
    labels.extend(copied(&app.component.metadata.labels));
    labels.extend(strings([(INSTANCE, app.name), (PART_OF, app.application_name())]));
    labels
}

pub fn annotations(draft: &Draft) -> Step<Strings> {
    let mut annotations: Strings = copied(&draft.app.component.metadata.annotations).collect();
    for (source, alias) in OPENSHIFT_ALIASES {
        if let Some(value) = annotations.get(source).cloned()
            && draft.is_openshift()?
        {
            annotations.insert(alias.to_owned(), value);
        }
    }
    Ok(annotations)
}

pub fn selector(app: &App) -> Value {
    json!({INSTANCE: app.name})
}

/// `None` for a component that is not stored anywhere, and so has no UID.
pub fn owner_references(app: &App) -> Option<Value> {
    Some(json!([{
        "apiVersion": app.component.api.api_version(),
        "kind": Component::KIND,
        "name": app.name,
        "uid": app.component.metadata.uid.as_ref()?,
        "controller": true,
        "blockOwnerDeletion": true,
    }]))
}
