//! Reading a pod template that someone else may have rendered, and so may hold any field.

use serde_json::Value;

use super::{excerpt::excerpt, pod::PodSetup};
use crate::{
    json::{self, Json},
    plan::{kind::Kind, names::OUR_PREFIX},
};

/// Variables that the Go operator added in order to restart pods.
const RESTART_VARIABLES: &[&str] =
    &["SA_RESOURCE_VERSION", "SERVICE_CERT_SECRET_RESOURCE_VERSION", "RESOLVED_BINDING_SECRET_REV"];
pub const APP_VARIABLES: &str = "/spec/containers/0/env";

pub fn of(workload: &Value) -> &Value {
    workload.pointer(Kind::CronJob.template_pointer()).unwrap_or(workload.at(Kind::Deployment.template_pointer()))
}

pub fn tls_secret(template: &Value) -> Option<String> {
    PodSetup::read(&excerpt(template), false).tls_secret
}

pub fn restart_variables(template: &Value) -> impl Iterator<Item = &Value> {
    template.items(APP_VARIABLES).iter().filter(|variable| is_restart_variable(variable))
}

pub fn is_restart_variable(variable: &Value) -> bool {
    RESTART_VARIABLES.contains(&variable.text("/name"))
}

/// A digest that ignores our annotations, and the empty blocks that come and go with ownership.
pub fn digest(template: &Value) -> String {
    let mut template = without_our_annotations(template);
    drop_empty(&mut template);
    json::digest(template.to_string())
}

pub fn without_our_annotations(template: &Value) -> Value {
    let mut template = template.clone();
    if let Some(annotations) = json::members_mut(&mut template, "/metadata/annotations") {
        annotations.retain(|key, _| !key.starts_with(OUR_PREFIX));
    }
    template
}

fn drop_empty(value: &mut Value) {
    match value {
        Value::Object(members) => members.retain(|_, member| {
            drop_empty(member);
            !member.is_null() && member.as_object().is_none_or(|block| !block.is_empty())
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        _ => {}
    }
}
