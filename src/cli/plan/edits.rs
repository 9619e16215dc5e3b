//! `plan -f`: the components as the cluster would have them once these files were applied.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::PathBuf,
};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Value, json};

use crate::{
    api::{Api, Component, given},
    cli::{
        manifest::{self, Admitted, Manifest},
        selection::{self, Selection},
        terminal,
    },
    cluster::{Client, Reply, Resource},
    json::{self, Json},
};

const MOST_ERRORS_SHOWN: usize = 50;

/// A component's API group, namespace and name.
type Identity = (&'static str, String, String);

#[derive(Default)]
pub struct Edits(Vec<(String, Admitted)>);

impl Edits {
    /// Each comes with its place, as `file:line`.
    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let (mut edits, mut errors) = (Vec::new(), Vec::new());
        for path in paths {
            let (name, Manifest { components, faults, .. }) = (manifest::name_of(path), Manifest::open(path));
            errors.extend(faults.iter().map(|fault| fault.in_file_named(&name)));
            edits.extend(components.into_iter().map(|admitted| (format!("{name}:{}", admitted.line), admitted)));
        }
        errors.iter().take(MOST_ERRORS_SHOWN).for_each(|error| terminal::note(error));
        ensure!(errors.is_empty(), "nothing was planned, because the input has errors");
        ensure!(paths.is_empty() || !edits.is_empty(), "the input holds no RuntimeComponent");
        Ok(Self(edits))
    }

    /// Puts each in place of the component that it edits, or adds it.
    pub async fn lay_over(
        &self,
        components: &mut Vec<(Api, Reply)>,
        client: &Client,
        selection: &Selection,
    ) -> anyhow::Result<()> {
        let (mut edited, mut namespaces) = (BTreeMap::new(), BTreeMap::new());
        for (place, admitted) in &self.0 {
            let component = admitted.placed(selection.named_namespace(), &client.default_namespace());
            let component = component.map_err(|why| anyhow!("{place}: {why}"))?;
            let (api, identity) = (component.api, identity(&component));
            let (group, namespace, name) = &identity;
            let listed = match namespaces.entry((*group, namespace.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(list(client, api, namespace).await?),
            };
            let live = listed.remove(name);
            let live = live.map_or_else(|| Ok(unborn(&component)), |reply| reply.parse())?;
            let reply = Reply::of(&applied(live, &admitted.object()));
            if edited.insert(identity, (api, reply)).is_some() {
                bail!("{place}: {} is in the input twice", selection::full_name(&component));
            }
        }
        if !edited.is_empty() {
            components.retain(|it| !selection::decode_listed(it).is_ok_and(|it| edited.contains_key(&identity(&it))));
            components.extend(edited.into_values());
        }
        Ok(())
    }
}

fn identity(Component { api, metadata, .. }: &Component) -> Identity {
    let [namespace, name] = [&metadata.namespace, &metadata.name].map(|it| given(it).unwrap_or_default().to_owned());
    (api.group(), namespace, name)
}

/// By name.
async fn list(client: &Client, api: Api, namespace: &str) -> anyhow::Result<BTreeMap<String, Reply>> {
    selection::ensure_namespace(client, namespace).await?;
    let resource = Resource { group: api.group(), version: api.version(), plural: Component::PLURAL };
    let named = |reply: Reply| Ok((identity(&selection::decode_listed(&(api, reply.clone()))?).2, reply));
    let listed = client.list_as(resource, namespace, &[], named).await;
    Ok(listed
        .with_context(|| format!("cannot list the components of {} in {namespace}", api.group()))?
        .into_iter()
        .collect())
}

/// What stands for a component that the cluster does not have.
fn unborn(component: &Component) -> Value {
    let (_, namespace, name) = identity(component);
    let uid = format!("{namespace}/{name}");
    let metadata = json!({"namespace": namespace, "name": name, "uid": uid, "generation": 0});
    json!({"apiVersion": component.api.api_version(), "kind": Component::KIND, "metadata": metadata})
}

/// The file's spec replaces the live one whole. Its labels and annotations are added.
fn applied(mut live: Value, written: &Value) -> Value {
    if live.at("/spec") != written.at("/spec") {
        let generation = live.number("/metadata/generation").unwrap_or_default().saturating_add(1);
        json::set(&mut live, "/metadata/generation", generation.into());
        json::set(&mut live, "/spec", written.at("/spec").clone());
    }
    for pointer in ["/metadata/labels", "/metadata/annotations"] {
        written.pointer(pointer).inspect(|added| json::merge(&mut live, json::nest(pointer, (*added).clone())));
    }
    live
}
