//! An object as a tree of fields, each with a name that needs no schema and no `managedFields`.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::json::Json;

pub const TEMPLATE: &str = "/spec/template";

/// The fields that tell apart the items of a list which several writers can share. Any other list
/// is one value.
fn keys_of(list: &str) -> Option<&'static [&'static str]> {
    Some(match list {
        "claims" | "containers" | "env" | "imagePullSecrets" | "initContainers" | "volumes" => &["name"],
        "hostAliases" => &["ip"],
        "ports" => &["port", "containerPort", "protocol"],
        "topologySpreadConstraints" => &["topologyKey", "whenUnsatisfiable"],
        "volumeDevices" => &["devicePath"],
        "volumeMounts" => &["mountPath"],
        _ => return None,
    })
}

/// The digest of the way to a field. These are stored in the cluster, so they must never change.
pub type FieldId = u32;

/// The state of an FNV-1a hash, which unlike a library's hasher is the same in every release.
#[derive(Clone, Copy)]
struct Digest(u64);

impl Digest {
    const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    fn then(self, text: &str) -> Self {
        // No UTF-8 text has the byte 0xff, so it ends each step.
        let bytes = text.bytes().chain([0xff]);
        Self(bytes.fold(self.0, |state, byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }

    fn short(self) -> u32 {
        (self.0 ^ (self.0 >> 32)) as u32
    }
}

/// A field, or an item of a shared list.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    path: Digest,
    /// Empty for an item.
    pub name: &'a str,
    pub value: &'a Value,
}

/// Pointers to the parts of an object that we write and may later want to take something out of.
pub fn parts(object: &Value) -> impl Iterator<Item = String> {
    let names = object.as_object().into_iter().flat_map(|members| members.keys());
    let content = names.filter(|name| !matches!(name.as_str(), "apiVersion" | "kind" | "metadata" | "status"));
    ["/metadata/labels", "/metadata/annotations"]
        .map(String::from)
        .into_iter()
        .chain(content.map(|it| format!("/{it}")))
}

/// The leaves of all the [`parts`].
pub fn leaves_of(object: &Value) -> HashSet<FieldId> {
    let mut leaves = HashSet::default();
    parts(object).for_each(|pointer| Node::at(object, &pointer).collect_leaves(&mut leaves));
    leaves
}

/// The [`parts`] of an object cut down to these leaves, and the rest of it as it is.
pub fn with_only(object: &Value, leaves: &HashSet<FieldId>) -> Value {
    let mut cut = object.clone();
    for pointer in parts(object) {
        match Node::at(object, &pointer).with_only(leaves) {
            Some(part) => crate::json::set(&mut cut, &pointer, part),
            None => drop(crate::json::take(&mut cut, &pointer)),
        }
    }
    cut
}

/// Whether two items of a list have the same keys. Server-side apply refuses such an object.
pub fn has_repeated_keys(object: &Value) -> bool {
    fn below(node: Node) -> bool {
        (node.value.is_array() && node.children_by_id().len() < node.children().count()) || node.children().any(below)
    }
    below(Node::at(object, "/spec"))
}

impl<'a> Node<'a> {
    pub fn root(object: &'a Value) -> Self {
        Self::at(object, "")
    }

    /// The pointer must not lead through a list.
    pub fn at(object: &'a Value, pointer: &'a str) -> Self {
        let path = pointer.split('/').skip(1).fold(Digest::EMPTY, Digest::then);
        Self { path, name: pointer.rsplit('/').next().unwrap_or_default(), value: object.at(pointer) }
    }

    pub fn id(self) -> FieldId {
        self.path.short()
    }

    pub fn value_digest(self) -> u32 {
        Digest::EMPTY.then(&crate::json::encode(self.value)).short()
    }

    /// Whether this is written and owned as one value.
    pub fn is_leaf(self) -> bool {
        match self.value {
            Value::Object(members) => members.is_empty() || self.name == "selector",
            Value::Array(_) => keys_of(self.name).is_none(),
            _ => true,
        }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let inner = if self.is_leaf() { &Value::Null } else { self.value };
        let members = inner.as_object().into_iter().flatten();
        let members = members.map(move |(name, value)| self.member(name, value));
        members.chain(inner.items("").iter().map(move |item| self.item(item)))
    }

    /// Of items with the same keys, this has the last.
    pub fn children_by_id(self) -> HashMap<FieldId, Self> {
        self.children().map(|child| (child.id(), child)).collect()
    }

    pub fn member(self, name: &'a str, value: &'a Value) -> Self {
        Self { path: self.path.then(name), name, value }
    }

    /// The same field in another object.
    pub fn holding(self, value: &'a Value) -> Self {
        Self { value, ..self }
    }

    fn item(self, value: &'a Value) -> Self {
        let path = keys_of(self.name).unwrap_or_default().iter().fold(self.path, |path, key| match value.get(key) {
            Some(Value::String(text)) => path.then(text),
            Some(other) => path.then(&other.to_string()),
            None => path.then(if *key == "protocol" { "TCP" } else { "" }),
        });
        Self { path, name: "", value }
    }

    pub fn has_leaf(self, test: &mut impl FnMut(FieldId) -> bool) -> bool {
        match self.is_leaf() {
            true => !self.value.is_null() && test(self.id()),
            false => self.children().any(|child| child.has_leaf(test)),
        }
    }

    pub fn collect_leaves(self, leaves: &mut HashSet<FieldId>) {
        self.has_leaf(&mut |leaf| {
            leaves.insert(leaf);
            false
        });
    }

    fn with_only(self, leaves: &HashSet<FieldId>) -> Option<Value> {
        if self.is_leaf() {
            return leaves.contains(&self.id()).then(|| self.value.clone());
        }
        let mut kept = self.children().filter_map(|child| Some((child, child.with_only(leaves)?))).peekable();
        kept.peek()?;
        let Some(keys) = keys_of(self.name).filter(|_| self.value.is_array()) else {
            return Some(kept.map(|(member, value)| (member.name, value)).collect());
        };
        // An item means nothing without its keys, whoever owns them.
        let with_keys = |(item, mut value): (Self, Value)| {
            for (key, content) in keys.iter().filter_map(|key| Some((*key, item.value.get(key)?))) {
                crate::json::set_below(&mut value, [key], content.clone());
            }
            value
        };
        Some(kept.map(with_keys).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_port_is_repeated_only_with_the_same_protocol() {
        let with = |protocol| {
            let ports = json!([{"containerPort": 53}, {"containerPort": 53, "protocol": protocol}]);
            json!({"spec": {"containers": [{"name": "app", "ports": ports, "args": ["-v", "-v"]}]}})
        };
        assert!(has_repeated_keys(&with("TCP")));
        assert!(!has_repeated_keys(&with("UDP")));
    }

    #[test]
    fn an_item_is_known_by_its_keys_and_not_by_its_place() {
        let sent = json!({"spec": {"ports": [{"port": 80, "name": "web"}], "args": ["a"]}});
        let ports =
            json!([{"port": 80, "protocol": "UDP", "name": "theirs"}, {"port": 80, "protocol": "TCP", "name": "web"}]);
        let live = json!({"spec": {"ports": ports, "args": ["a", "b"], "default": 1}, "data": {"theirs": "1"}});
        let expected = json!({"spec": {"ports": [{"port": 80, "protocol": "TCP", "name": "web"}], "args": ["a", "b"]}});
        assert_eq!(with_only(&live, &leaves_of(&sent)), expected);
    }
}
