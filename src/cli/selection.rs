//! The flags that say which cluster, and which of its components, a command is about.

use std::path::PathBuf;

use anyhow::{anyhow, bail, ensure};
use serde_json::value::RawValue;

use crate::{
    api::{Api, Component, given, is_lower_case_dns_name},
    cluster::{Client, ClientOptions, Destination, Error, Reply, Resource, if_found},
};

/// Under this file name, kubectl offers the program as `kubectl rco`.
pub const PLUGIN: &str = "kubectl-rco";

#[derive(Debug, clap::Args)]
pub struct Cluster {
    /// The kubeconfig to use [default: as for kubectl]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Cluster {
    pub async fn connect(&self) -> anyhow::Result<Client> {
        let destination = Destination { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() };
        // The operator would take a field that is written under its own name for one that it no longer wants.
        let options = ClientOptions { field_manager: PLUGIN, ..ClientOptions::default() };
        Client::connect(destination, options).await
    }
}

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// The namespace to look in [default: the kubeconfig's]
    #[arg(short, long, value_parser = namespace_name)]
    namespace: Option<String>,

    /// Look in every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    pub all_namespaces: bool,

    /// Only the components with these labels, such as team=shop,tier!=test
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<String>,
}

pub struct Selected {
    pub components: Vec<(Api, Reply)>,
    /// Someone may have rights on only one of the two APIs. This says which is missing from the list.
    pub refusal: Option<anyhow::Error>,
}

impl Selection {
    /// Empty for all.
    pub fn namespace(&self, client: &Client) -> String {
        match self.namespace.clone().filter(|name| !name.is_empty()) {
            _ if self.all_namespaces => String::new(),
            given => given.unwrap_or_else(|| client.default_namespace()),
        }
    }

    pub fn named_namespace(&self) -> Option<&str> {
        given(&self.namespace)
    }

    /// Whether it asks for components, and does not merely name a namespace.
    pub fn is_explicit(&self) -> bool {
        self.all_namespaces || self.selector.is_some()
    }

    pub fn has_blank_selector(&self) -> bool {
        self.selector.as_ref().is_some_and(|labels| labels.trim().is_empty())
    }

    /// What to say if the list is empty.
    pub fn nothing_found(&self, client: &Client) -> String {
        let place = match self.namespace(client) {
            name if name.is_empty() => "any namespace".to_owned(),
            name => format!("the namespace {name}"),
        };
        let which = self.selector.as_ref().map(|labels| format!(" with the labels {labels}")).unwrap_or_default();
        format!("There is no RuntimeComponent{which} in {place}.")
    }

    pub async fn list(&self, client: &Client) -> anyhow::Result<Selected> {
        let lists = futures::future::join_all(Api::ALL.map(|api| self.list_in(client, api))).await;
        let (mut components, mut refusal) = (None::<Vec<_>>, None);
        for (api, list) in Api::ALL.into_iter().zip(lists) {
            let explain = |error| anyhow!("cannot list the components of {}: {error}", api.group());
            match list {
                Ok(Some(list)) => components.get_or_insert_default().extend(list.into_iter().map(|it| (api, it))),
                Ok(None) => {}
                // RBAC answers before the server looks for the kind, so a refusal does not show that it exists.
                Err(error) if error.is_forbidden() && !is_served(client, api).await => {}
                Err(error) if error.is_forbidden() => refusal = refusal.or(Some(explain(error))),
                Err(error) => return Err(explain(error)),
            }
        }
        match (components, refusal) {
            (Some(components), refusal) => {
                if components.is_empty() && !self.all_namespaces {
                    ensure_namespace(client, &self.namespace(client)).await?;
                }
                Ok(Selected { components, refusal })
            }
            (None, Some(refusal)) => Err(refusal),
            (None, None) => bail!("the cluster at {} has no RuntimeComponent CRD", client.server()),
        }
    }

    /// `None` if the API is not served. An early Go operator's CRD has only the older of its versions.
    async fn list_in(&self, client: &Client, api: Api) -> Result<Option<Vec<Reply>>, Error> {
        let query = [("labelSelector", self.selector.as_deref().unwrap_or_default())];
        for version in api.served_versions() {
            let resource = Resource { group: api.group(), version, plural: Component::PLURAL };
            if let Some(list) = if_found(client.list_as(resource, &self.namespace(client), &query, Ok).await)? {
                return Ok(Some(list));
            }
        }
        Ok(None)
    }
}

/// A spec that cannot be read is no obstacle, since the status says so.
pub fn decode_listed((api, reply): &(Api, Reply)) -> Result<Component, Error> {
    Ok(Component::salvage(*api, reply.parse::<&RawValue>()?.get()))
}

/// As the output names a component.
pub fn full_name(component: &Component) -> String {
    let [namespace, name] = [&component.metadata.namespace, &component.metadata.name].map(Option::as_deref);
    let suffix = if component.api == Api::Legacy { " (legacy)" } else { "" };
    format!("{}/{}{suffix}", namespace.unwrap_or_default(), name.unwrap_or_default())
}

fn namespace_name(text: &str) -> Result<String, &'static str> {
    let is_valid = text.is_empty() || is_lower_case_dns_name(text);
    is_valid.then(|| text.to_owned()).ok_or("a namespace's name has only lower-case letters, digits and -")
}

/// Keeps a misspelt namespace from passing for an empty one. Whoever may not look is given the benefit of the doubt.
pub async fn ensure_namespace(client: &Client, name: &str) -> anyhow::Result<()> {
    const NAMESPACES: Resource = Resource { group: "", version: "v1", plural: "namespaces" };
    ensure!(!matches!(client.get(NAMESPACES, "", name).await, Ok(None)), "there is no namespace {name}");
    Ok(())
}

async fn is_served(client: &Client, api: Api) -> bool {
    !matches!(client.get_path(format!("/apis/{}", api.group())).await, Ok(None))
}
