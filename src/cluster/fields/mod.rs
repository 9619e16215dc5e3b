//! Who owns which field of an object, read from `metadata.managedFields`.

mod footprint;
mod projection;
mod removal;

use serde_json::{Value, json};

pub use footprint::{Footprint, STAMP, Wanted};
use projection::project;
pub(super) use removal::with_removals;

use super::MANAGER;
use crate::json::{self, Json};

/// What the API server calls the owner of fields that were set before it kept track.
const UNTRACKED: &str = "before-first-apply";
/// The name under which a controller built with controller-runtime's defaults writes.
const STOCK_CONTROLLER: &str = "manager";
const MANAGED_BY: &str = "f:app.kubernetes.io/managed-by";

/// Whose fields count as ours, besides those under our own name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heritage {
    /// The fields of whoever created an object that we have never written.
    Creator,
    /// Also those of the operator that we replace, which has run since we last did.
    Predecessor,
}

fn entries(object: &Value) -> &[Value] {
    object.items("/metadata/managedFields")
}

fn is_ours(entry: &Value, object: &Value, heritage: Heritage) -> bool {
    let manager = entry.text("/manager");
    let created_it =
        || object.annotation(STAMP).is_none() && entry.at("/fieldsV1/f:metadata/f:labels").get(MANAGED_BY).is_some();
    entry.text("/subresource").is_empty()
        && (manager == MANAGER
            || manager == UNTRACKED
            || (manager == STOCK_CONTROLLER && heritage == Heritage::Predecessor)
            || created_it())
}

fn our_fields(object: &Value, heritage: Heritage) -> Value {
    let mut fields = json!({});
    for entry in entries(object).iter().filter(|entry| is_ours(entry, object, heritage)) {
        json::merge(&mut fields, entry.at("/fieldsV1").clone());
    }
    json::take(&mut fields, "/f:status");
    for entry in entries(object) {
        mark_hollow(&mut fields, entry.at("/fieldsV1"));
    }
    fields
}

/// A list or map whose members have all been replaced by others' is recorded just like one that we
/// own as a whole. Only their claims inside it tell the two apart.
fn mark_hollow(ours: &mut Value, theirs: &Value) {
    let Some(ours) = ours.as_object_mut() else {
        return;
    };
    if ours.is_empty() && theirs.as_object().is_some_and(|members| !members.is_empty()) {
        ours.insert(".".to_owned(), json!({}));
    }
    for (field, inner) in ours {
        if let Some(theirs) = theirs.get(field) {
            mark_hollow(inner, theirs);
        }
    }
}

/// The part of an object that we own. Where the server has kept no record, that is all of it.
pub fn owned(object: &Value, heritage: Heritage) -> Value {
    project(object, &our_fields(object, heritage)).unwrap_or_default()
}

/// New `managedFields` in which all our fields belong to one apply at `api_version`, or `None` if
/// they already do. Apply removes only fields that an earlier apply owned, so without this, nothing
/// set by a create or by a predecessor could ever be removed.
pub(super) fn consolidated(object: &Value, api_version: &str, heritage: Heritage) -> Option<Vec<Value>> {
    let (ours, others): (Vec<_>, Vec<_>) = entries(object).iter().partition(|entry| is_ours(entry, object, heritage));
    let is_settled = |entry: &&Value| {
        (entry.text("/manager"), entry.text("/operation"), entry.text("/apiVersion")) == (MANAGER, "Apply", api_version)
    };
    if ours.iter().all(is_settled) {
        return None;
    }
    let applied = json!({
        "manager": MANAGER,
        "operation": "Apply",
        "apiVersion": api_version,
        "fieldsType": "FieldsV1",
        "fieldsV1": our_fields(object, heritage),
    });
    Some(others.into_iter().cloned().chain([applied]).collect())
}

/// New `managedFields` that name only `api_version`. One entry that names a version which is no
/// longer served makes every apply fail.
pub(super) fn relabelled(object: &Value, api_version: &str) -> Vec<Value> {
    let mut entries = entries(object).to_vec();
    entries.iter_mut().for_each(|entry| json::set(entry, "/apiVersion", api_version.into()));
    entries
}

/// New `managedFields` in which we also own what `rival` set in the spec, so that our next apply
/// removes it.
pub(super) fn seized(object: &Value, rival: &str) -> Vec<Value> {
    let mut entries = entries(object).to_vec();
    let mut taken = json!({});
    for entry in entries.iter_mut().filter(|entry| entry.text("/manager") == rival) {
        json::merge(&mut taken, json::take(entry, "/fieldsV1/f:spec").unwrap_or(json!({})));
    }
    if let Some(ours) = entries.iter_mut().find(|entry| entry.text("/manager") == MANAGER) {
        json::merge(ours, json::nest("/fieldsV1/f:spec", taken));
    }
    entries
}

/// The field manager most likely to be undoing our writes: the one that holds most of the fields
/// we want, or else the last to write.
pub fn rival<'a>(object: &'a Value, wanted: &Value) -> Option<&'a str> {
    let wanted = footprint::paths(wanted);
    let overlap = |entry: &Value| {
        let theirs = project(object, entry.at("/fieldsV1")).unwrap_or_default();
        footprint::paths(&theirs).iter().filter(|path| wanted.binary_search(path).is_ok()).count()
    };
    entries(object)
        .iter()
        .filter(|entry| entry.text("/manager") != MANAGER && entry.text("/subresource") != "status")
        .max_by_key(|entry| (overlap(entry), entry.text("/time")))
        .map(|entry| entry.text("/manager"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_whose_only_item_was_replaced_is_not_ours() {
        let theirs = json!({"f:env": {r#"k:{"name":"THEIRS"}"#: {".": {}, "f:name": {}}}});
        let object = json!({
            "metadata": {"managedFields": [
                {"manager": MANAGER, "fieldsV1": {"f:env": {}, "f:args": {}}},
                {"manager": "kubectl-edit", "fieldsV1": theirs},
            ]},
            "env": [{"name": "THEIRS"}],
            "args": ["ours"],
        });
        assert_eq!(owned(&object, Heritage::Creator), json!({"args": ["ours"]}));
    }
}
