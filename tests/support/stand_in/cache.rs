//! The stand-in's view of the cluster, fed by watches and by the replies to its own writes.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex},
};

use serde_json::Value;

use crate::support::{
    kinds::Kind,
    objects::{name_of, namespace_of},
    watch::{Change, resource_version},
};

/// Namespace and name.
pub type Key = (String, String);

pub fn key_of(object: &Value) -> Key {
    (namespace_of(object).into(), name_of(object).into())
}

/// A deleted object keeps its version, so that a late reply cannot bring it back.
struct Entry {
    version: u64,
    object: Option<Arc<Value>>,
}

#[derive(Default)]
pub struct Cache {
    entries: Mutex<HashMap<Kind, BTreeMap<Key, Entry>>>,
    listed: Mutex<HashSet<Kind>>,
}

impl Cache {
    pub fn get(&self, kind: Kind, key: &Key) -> Option<Arc<Value>> {
        self.entries.lock().unwrap().get(&kind)?.get(key)?.object.clone()
    }

    /// The keys in a namespace, or in all if it is empty.
    pub fn keys(&self, kind: Kind, namespace: &str) -> Vec<Key> {
        let mut entries = self.entries.lock().unwrap();
        let onwards = entries.entry(kind).or_default().range((namespace.to_owned(), String::new())..);
        onwards.map(|(key, _)| key).take_while(|key| namespace.is_empty() || key.0 == namespace).cloned().collect()
    }

    pub fn has_listed(&self, kinds: &[Kind]) -> bool {
        let listed = self.listed.lock().unwrap();
        kinds.iter().all(|kind| listed.contains(kind))
    }

    /// Takes in a change, and returns the objects that it concerns.
    pub fn absorb(&self, kind: Kind, change: Change) -> Vec<Arc<Value>> {
        match change {
            Change::Written(object) => vec![self.store(kind, object)],
            Change::Deleted(object) => {
                self.put(kind, key_of(&object), resource_version(&object), None);
                vec![Arc::new(object)]
            }
            Change::Listed(objects, version) => {
                let present: HashSet<_> = objects.iter().map(key_of).collect();
                let mut concerned: Vec<_> = objects.into_iter().map(|object| self.store(kind, object)).collect();
                for key in self.keys(kind, "").into_iter().filter(|key| !present.contains(key)) {
                    concerned.extend(self.get(kind, &key));
                    self.put(kind, key, version, None);
                }
                self.listed.lock().unwrap().insert(kind);
                concerned
            }
        }
    }

    /// Takes in the reply to a write, so that the next pass does not act on what came before it.
    pub fn remember(&self, kind: Kind, reply: Value) -> Value {
        Value::clone(&self.store(kind, reply))
    }

    fn store(&self, kind: Kind, mut object: Value) -> Arc<Value> {
        // An update that leaves these out keeps them as they are.
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("managedFields");
        }
        let object = Arc::new(object);
        self.put(kind, key_of(&object), resource_version(&object), Some(object.clone()));
        object
    }

    fn put(&self, kind: Kind, key: Key, version: u64, object: Option<Arc<Value>>) {
        let mut entries = self.entries.lock().unwrap();
        let entries = entries.entry(kind).or_default();
        if entries.get(&key).is_none_or(|known| known.version <= version) {
            entries.insert(key, Entry { version, object });
        }
    }
}
