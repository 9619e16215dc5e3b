//! Follows a kind by list and watch. kube's own watcher is in a feature that the operator does not build.

use std::sync::{Arc, Mutex};

use futures::{AsyncBufReadExt, StreamExt};
use serde_json::Value;

use super::{
    api::{Api, Refusal, granted, typed_items},
    kinds::Kind,
    objects::text,
    process::Task,
    wait::millis,
};

pub enum Change {
    /// Everything that exists at a resource version: first, and again after each gap in the watch.
    Listed(Vec<Value>, u64),
    Written(Value),
    Deleted(Value),
}

impl Change {
    /// The objects that it shows to exist.
    pub fn present(self) -> Vec<Value> {
        match self {
            Self::Listed(all, _) => all,
            Self::Written(one) => vec![one],
            Self::Deleted(_) => Vec::new(),
        }
    }
}

/// Every state in which a watch has seen the objects of a kind, oldest first.
pub struct History {
    seen: Arc<Mutex<Vec<Value>>>,
    _watch: Task,
}

impl History {
    pub fn all(&self) -> Vec<Value> {
        self.seen.lock().unwrap().clone()
    }
}

pub fn resource_version(object: &Value) -> u64 {
    text(&object["metadata"]["resourceVersion"]).parse().unwrap_or_default()
}

impl Api {
    /// Reports changes until the task is dropped, through outages and while the kind is not served.
    pub fn watch(&self, kind: Kind, on_change: impl FnMut(Change) + Send + 'static) -> Task {
        Task::spawn(self.clone().follow(kind, None, on_change))
    }

    /// Records every state from this moment on, to check what must never happen even briefly.
    pub async fn record(&self, kind: Kind) -> History {
        let list = granted(self.get_path(&self.path(kind, "")).await, "list", kind.name);
        let from = resource_version(&list);
        let seen = Arc::new(Mutex::new(typed_items(kind, list)));
        let sink = seen.clone();
        let watch = self.clone().follow(kind, Some(from), move |change| match change {
            Change::Listed(objects, _) => sink.lock().unwrap().extend(objects),
            Change::Written(object) => sink.lock().unwrap().push(object),
            Change::Deleted(_) => {}
        });
        History { seen, _watch: Task::spawn(watch) }
    }

    /// Reports each line of a reply that goes on, such as a pod's log, until it ends.
    pub async fn read_lines(&self, path: &str, mut on_line: impl FnMut(String)) -> Result<(), Refusal> {
        let request = http::Request::get(path).body(Vec::new()).map_err(Refusal::unanswered)?;
        let stream = self.client.request_stream(request).await.map_err(Refusal::unanswered)?;
        let mut lines = Box::pin(stream).lines();
        while let Some(line) = lines.next().await {
            on_line(line.map_err(Refusal::unanswered)?);
        }
        Ok(())
    }

    async fn follow(self, kind: Kind, mut from: Option<u64>, mut on_change: impl FnMut(Change)) {
        loop {
            if self.follow_until_closed(kind, &mut from, &mut on_change).await.is_err() {
                from = None;
            }
            tokio::time::sleep(millis(200)).await;
        }
    }

    async fn follow_until_closed(
        &self,
        kind: Kind,
        from: &mut Option<u64>,
        on_change: &mut impl FnMut(Change),
    ) -> Result<(), Refusal> {
        let path = self.path(kind, "");
        let version = match from {
            Some(version) => version,
            None => {
                let list = self.get_path(&path).await?;
                let version = resource_version(&list);
                on_change(Change::Listed(typed_items(kind, list), version));
                from.insert(version)
            }
        };
        let request = http::Request::get(format!("{path}?watch=true&resourceVersion={version}"))
            .body(Vec::new())
            .map_err(Refusal::unanswered)?;
        let stream = self.client.request_stream(request).await.map_err(Refusal::unanswered)?;
        let mut lines = Box::pin(stream).lines();
        while let Some(line) = lines.next().await {
            let mut event: Value =
                serde_json::from_str(&line.map_err(Refusal::unanswered)?).map_err(Refusal::unanswered)?;
            let object = event["object"].take();
            *version = resource_version(&object);
            match text(&event["type"]) {
                "ADDED" | "MODIFIED" => on_change(Change::Written(object)),
                "DELETED" => on_change(Change::Deleted(object)),
                _ => return Err(Refusal::unanswered(object)),
            }
        }
        Ok(())
    }
}
