//! Large components take turns. An update to one holds about 10 MiB of JSON trees, and a worker for each could
//! exhaust the operator's memory.

use tokio::sync::Semaphore;

use crate::{
    controller::locks::Locks,
    plan::{Key, Kind},
};

const MOST_BYTES: usize = 64 * 1024;
/// As a tree, an object takes over 600 bytes, however short its text is.
const MOST_OBJECTS: usize = 300;
const AT_ONCE: usize = 4;

pub struct Bulk {
    namespaces: Locks,
    places: Semaphore,
}

impl Default for Bulk {
    fn default() -> Self {
        Self { namespaces: Locks::default(), places: Semaphore::new(AT_ONCE) }
    }
}

impl Bulk {
    /// The turn lasts until the result is dropped. A small component needs none.
    pub async fn turn(&self, component: &Key, json: &str) -> Option<impl Sized + use<'_>> {
        if json.len() <= MOST_BYTES && memchr::memchr_iter(b'{', json.as_bytes()).count() <= MOST_OBJECTS {
            return None;
        }
        // One for each namespace, so that a webhook which hangs there cannot take every place.
        let in_namespace = self.namespaces.lock(&Key::new(Kind::Component, &component.namespace, "")).await;
        Some((in_namespace, self.places.acquire().await))
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_few_namespaces_have_one_large_component_each_and_small_ones_never_wait() {
        let (bulk, many_objects, long_text) = (Bulk::default(), "{}".repeat(301), " ".repeat(MOST_BYTES + 1));
        let ask = |namespace, json| bulk.turn(&Key::new(Kind::Component, namespace, "app"), json).now_or_never();
        let first = ask("a", &many_objects).unwrap();
        assert!(ask("a", &long_text).is_none());
        let _others = ["b", "c", "d"].map(|namespace| ask(namespace, &long_text).unwrap());
        assert!(ask("e", &many_objects).is_none() && ask("a", "{}").is_some());
        drop(first);
        assert!(ask("e", &many_objects).is_some());
    }
}
