//! Plans need no cluster, so these tests are fast and can try thousands of specs.

mod addresses;
mod bundle;
mod callers;
mod chain;
mod connections;
mod copies;
mod corrections;
mod cron_jobs;
mod entrances;
mod expiries;
mod failures;
mod fields;
mod fleet;
mod foreign_names;
mod forged_roots;
mod gate;
mod generations;
mod halts;
mod handover;
mod holds;
mod key_stores;
mod left_out;
mod legacy_bindings;
mod listed_secrets;
mod meaning;
mod model;
mod order;
mod outside;
mod outside_clients;
mod pem_files;
mod policies;
mod ports;
mod progress;
mod properties;
mod public_roots;
mod races;
mod refused_edits;
mod reissues;
mod rollouts;
mod rotation_simulation;
mod rotations;
mod rules;
mod runtimes;
mod settings;
mod simulation;
mod stability;
mod stalls;
mod strategies;
mod unlisted;
mod unmanaged;
mod ways_in;

use serde_json::{Value, json};

use crate::{
    api::{Api, Component},
    certs::Version,
    sandbox::preview::PreviewOptions,
};

const KUBERNETES: PreviewOptions = PreviewOptions { cert_manager: Some(Version::V1), openshift: false };
const OPENSHIFT: PreviewOptions = PreviewOptions { cert_manager: None, openshift: true };

fn component(api: Api, name: &str, spec: &Value) -> Option<Component> {
    let object = json!({"metadata": {"name": name, "namespace": "shop", "uid": "1"}, "spec": spec});
    Component::decode(api, &object.to_string()).ok()
}
