//! Cutting an object down to a `FieldsV1` set. No crate implements that format.

use serde_json::{Map, Value};

/// The part of `value` that `fields` names, or `None` if that is nothing.
pub fn project(value: &Value, fields: &Value) -> Option<Value> {
    let fields = fields.as_object()?;
    match value {
        // A set with no members stands for a scalar, or for a list or map that is owned as a whole.
        _ if fields.is_empty() => Some(value.clone()),
        Value::Object(members) if !members.is_empty() => {
            let owned: Map<_, _> = fields
                .iter()
                .filter_map(|(field, inner)| {
                    let name = field.strip_prefix("f:")?;
                    Some((name.to_owned(), project(members.get(name)?, inner)?))
                })
                .collect();
            (!owned.is_empty()).then_some(Value::Object(owned))
        }
        Value::Array(items) => {
            let selectors: Vec<_> =
                fields.iter().filter_map(|(field, inner)| Some((selector(field)?, inner))).collect();
            let owned: Vec<_> = items.iter().filter_map(|item| project_item(item, &selectors)).collect();
            (!owned.is_empty()).then_some(Value::Array(owned))
        }
        _ => Some(value.clone()),
    }
}

/// `k:` selects an item by its key fields, and `v:` by its whole value.
fn selector(field: &str) -> Option<Value> {
    serde_json::from_str(field.strip_prefix("k:").or(field.strip_prefix("v:"))?).ok()
}

fn project_item(item: &Value, selectors: &[(Value, &Value)]) -> Option<Value> {
    let (selector, fields) = selectors.iter().find(|(selector, _)| match selector {
        Value::Object(keys) => keys.iter().all(|(key, value)| item.get(key) == Some(value)),
        value => value == item,
    })?;
    // An item means nothing without its keys, whoever owns them.
    let mut owned = project(item, fields).unwrap_or_else(|| selector.clone());
    crate::json::merge(&mut owned, selector.clone());
    Some(owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn keeps_our_members_and_items_and_drops_the_rest() {
        let object = json!({
            "annotations": {"theirs": "1"},
            "env": [{"name": "THEIRS", "value": "1"}, {"name": "OURS", "value": "2"}, {"name": "TAKEN", "value": "3"}],
            "atomic": [{"port": 1}],
            "emptyDir": {},
        });
        let fields = json!({
            "f:annotations": {".": {}},
            "f:env": {r#"k:{"name":"OURS"}"#: {".": {}, "f:value": {}}, r#"k:{"name":"TAKEN"}"#: {".": {}}},
            "f:atomic": {},
            "f:emptyDir": {},
            "f:gone": {},
        });
        let expected = json!({"env": [{"name": "OURS", "value": "2"}, {"name": "TAKEN"}], "atomic": [{"port": 1}], "emptyDir": {}});
        assert_eq!(super::project(&object, &fields), Some(expected));
    }
}
