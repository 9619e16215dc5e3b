//! Finding the operator's ConfigMap from outside the operator.

use std::collections::BTreeMap;

use anyhow::{anyhow, bail};
use serde_json::{Value, json};

use crate::{
    cli::selection::ensure_namespace,
    cluster::{Client, Error, Resource},
    controller::{LEASE, SETTINGS_ON_LEASE},
    json::{self, Json},
    plan::{Reading, Settings, SettingsReader},
};

const CONFIG_MAPS: Resource = Resource { group: "", version: "v1", plural: "configmaps" };
const LEASES: Resource = Resource { group: "coordination.k8s.io", version: "v1", plural: "leases" };
const NAME: &str = Settings::CONFIG_MAP;
const ADVICE: &str = "Name the operator's namespace with --operator-namespace";

pub struct Found {
    pub settings: Settings,
    /// The ConfigMap as `namespace/name`. `None` if there is none, and the defaults apply.
    pub source: Option<String>,
    /// Where the operator runs, if the user or the ConfigMap says so.
    pub namespace: Option<String>,
    pub complaints: Vec<String>,
}

/// Reads the argument of `--set`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, such as serviceIssuer=ClusterIssuer/company")?;
    Settings::check(key, value.trim()).map(|()| (key.to_owned(), value.to_owned()))
}

/// `tried` takes the place of what the ConfigMap says.
///
/// It would rather fail than guess: with other settings than the operator's, a plan could miss the reissue of
/// every certificate.
pub async fn find(client: &Client, namespace: Option<&str>, tried: &BTreeMap<String, String>) -> anyhow::Result<Found> {
    let config_map = match namespace {
        Some(namespace) => (client.get(CONFIG_MAPS, namespace, NAME).await)
            .map_err(|error| anyhow!("cannot read the operator's settings: {error}"))?,
        None => the_only_one(client).await?,
    };
    let found_in = config_map.as_ref().map(|it| it.text("/metadata/namespace"));
    let leases = leases(client, namespace.or(found_in).unwrap_or_default()).await;
    // Where the ConfigMap has gone, the operator goes by what its Lease remembers.
    let lease = match &leases[..] {
        [only] if found_in.is_some() || remembers_settings(only) => Some(only),
        _ => None,
    };
    let home = found_in.or(lease.map(|it| it.text("/metadata/namespace")));
    let doubt = match (namespace, home) {
        (Some(namespace), None) => {
            ensure_namespace(client, namespace).await?;
            Some(format!("the namespace {namespace} has no ConfigMap {NAME}"))
        }
        // Any tenant may have a ConfigMap of this name.
        (None, Some(home)) if lease.is_none() => Some(format!(
            "the settings come from the namespace {home}, where no operator's Lease can be seen. {ADVICE}"
        )),
        _ => None,
    };
    let reading = match tried.is_empty() {
        true => read(config_map.as_ref(), lease),
        false => read(Some(&edited(config_map.as_ref(), lease, tried)), lease),
    };
    let complaints = reading.complaints.iter().map(|it| format!("a bad setting in ConfigMap {NAME}: {it}"));
    Ok(Found {
        settings: reading.settings,
        source: home.map(|home| format!("{home}/{NAME}")),
        namespace: namespace.or(home).map(str::to_owned),
        complaints: complaints.chain(doubt).collect(),
    })
}

/// A sentence on each bad setting in this namespace, or in any if it is empty.
pub async fn complaints(client: &Client, namespace: &str) -> Result<Vec<String>, Error> {
    let (config_maps, leases) = tokio::join!(list(client, namespace), leases(client, namespace));
    let (config_maps, mut installs) = (config_maps?, BTreeMap::<_, (Option<&Value>, Option<&Value>)>::new());
    config_maps.iter().for_each(|it| installs.entry(it.text("/metadata/namespace")).or_default().0 = Some(it));
    leases.iter().for_each(|it| installs.entry(it.text("/metadata/namespace")).or_default().1 = Some(it));
    let mut all = Vec::new();
    for (home, (config_map, lease)) in installs {
        let complaints = read(config_map, lease).complaints;
        all.extend(complaints.iter().map(|it| format!("a bad setting in ConfigMap {home}/{NAME}: {it}")));
    }
    Ok(all)
}

/// As the next operator to start would.
fn read(config_map: Option<&Value>, lease: Option<&Value>) -> Reading {
    let memory = lease.and_then(|lease| lease.annotation(SETTINGS_ON_LEASE));
    SettingsReader::resume(memory.unwrap_or_default()).read(config_map.unwrap_or(&Value::Null))
}

fn edited(config_map: Option<&Value>, lease: Option<&Value>, tried: &BTreeMap<String, String>) -> Value {
    let remembered = || serde_json::from_str::<Value>(lease?.annotation(SETTINGS_ON_LEASE)?).ok();
    let mut config_map = config_map.cloned().unwrap_or_else(|| json!({"data": remembered()}));
    json::merge(&mut config_map, json!({"data": tried}));
    config_map
}

fn remembers_settings(lease: &Value) -> bool {
    !read(None, Some(lease)).complaints.is_empty()
}

/// The operators' Leases in this namespace, or in any if it is empty. Few users may see them, so a failure gives none.
async fn leases(client: &Client, namespace: &str) -> Vec<Value> {
    match namespace {
        "" => client.list(LEASES, "", &[("fieldSelector", &format!("metadata.name={LEASE}"))]).await,
        _ => client.get(LEASES, namespace, LEASE).await.map(Vec::from_iter),
    }
    .unwrap_or_default()
}

async fn list(client: &Client, namespace: &str) -> Result<Vec<Value>, Error> {
    client.list(CONFIG_MAPS, namespace, &[("fieldSelector", &format!("metadata.name={NAME}"))]).await
}

async fn the_only_one(client: &Client) -> anyhow::Result<Option<Value>> {
    let mut all = (list(client, "").await)
        .map_err(|error| anyhow!("cannot look for the operator's settings: {error}. {ADVICE}"))?;
    if all.len() > 1 {
        let namespaces: Vec<_> = all.iter().map(|it| it.text("/metadata/namespace")).collect();
        bail!("several namespaces have a ConfigMap {NAME}: {}. {ADVICE}", namespaces.join(", "));
    }
    Ok(all.pop())
}
