//! Removing fields on Kubernetes 1.18, whose apply drops list items and map entries that are left
//! out, but never a field of a struct.

use serde_json::{Map, Value};

use crate::json::Json;

/// `live` as a later server's apply of `wanted` would leave it, or `None` if that removes nothing.
/// `owned` is our part of `live`.
pub fn with_removals(live: &Value, owned: &Value, wanted: &Value) -> Option<Value> {
    Some(merge(live, owned, wanted)).filter(|merged| *merged != merge(live, &Value::Null, wanted))
}

fn merge(live: &Value, owned: &Value, wanted: &Value) -> Value {
    match (live, wanted) {
        (Value::Object(members), Value::Object(wanted)) => {
            let remaining = members.iter().filter_map(|(key, member)| match (member_of(owned, key), wanted.get(key)) {
                (ours, Some(wanted)) => Some((key.clone(), merge(member, ours, wanted))),
                (Value::Null, None) => Some((key.clone(), member.clone())),
                // Others may have entries in this. A struct goes whole, along with its defaults.
                (ours, None) if key == "annotations" => Some((key.clone(), merge(member, ours, &Map::new().into()))),
                (_, None) => None,
            });
            Value::Object(wanted.clone().into_iter().chain(remaining).collect())
        }
        (Value::Array(items), Value::Array(wanted_items)) => {
            let merged = wanted_items.iter().map(|item| merge(namesake(live, item), namesake(owned, item), item));
            let is_foreign = |item: &&Value| {
                item.get("name").is_some() && namesake(owned, item).is_null() && namesake(wanted, item).is_null()
            };
            merged.chain(items.iter().filter(is_foreign).cloned()).collect()
        }
        _ => wanted.clone(),
    }
}

fn member_of<'a>(object: &'a Value, key: &str) -> &'a Value {
    object.get(key).unwrap_or(&Value::Null)
}

/// The item of `list` with the same name. Lists without names are ours as a whole.
fn namesake<'a>(list: &'a Value, item: &Value) -> &'a Value {
    let found = item.get("name").and_then(|name| list.items("").iter().find(|other| other.get("name") == Some(name)));
    found.unwrap_or(&Value::Null)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::with_removals;

    #[test]
    fn ours_go_and_others_stay() {
        let live = json!({"containers": [{"name": "app", "probe": {"port": 1, "default": 2}, "default": 3}, {"name": "theirs"}]});
        let owned = json!({"containers": [{"name": "app", "probe": {"port": 1}}]});
        let expected = json!({"containers": [{"name": "app", "image": "b", "default": 3}, {"name": "theirs"}]});
        assert_eq!(
            with_removals(&live, &owned, &json!({"containers": [{"name": "app", "image": "b"}]})),
            Some(expected)
        );
        assert_eq!(with_removals(&live, &owned, &owned), None);
    }
}
