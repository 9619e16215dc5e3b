//! Events, in the core API: kube's recorder needs Kubernetes 1.19, and merges differing messages.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde_json::{Value, json};

use super::{Client, MANAGER, Resource, write};
use crate::json::Json;

const EVENTS: Resource = Resource { group: "", version: "v1", plural: "events" };

/// Posts one Event about the object that `about` refers to. Losing it is no reason to fail.
pub async fn post(client: &Client, about: Value, is_warning: bool, reason: &str, message: &str) {
    let now = Timestamp::now();
    let name: String = about.text("/name").chars().take(200).collect();
    let event = json!({
        "metadata": {"name": format!("{}.{:x}", name.trim_end_matches(['.', '-']), now.as_nanosecond())},
        "involvedObject": about,
        "type": if is_warning { "Warning" } else { "Normal" },
        "reason": reason,
        "message": message,
        "source": {"component": MANAGER},
        "firstTimestamp": Time(now),
        "lastTimestamp": Time(now),
        "count": 1,
    });
    if let Err(error) = write::create(client, EVENTS, about.text("/namespace"), &event).await {
        tracing::debug!(%error, "an Event was not recorded");
    }
}
