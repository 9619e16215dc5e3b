//! Waits for something to happen, or watches that nothing does.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::{
    api::{Api, Refusal},
    kinds::{EVENT, Kind},
    objects::*,
};

/// Long enough for a loaded machine. Only a failing test waits this long.
pub const PATIENCE: Duration = secs(60);

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub const fn millis(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Polls until `check` gives `Ok`. Its `Err` says what it saw, for the failure message.
pub async fn eventually<T, F: Future<Output = Result<T, String>>>(what: &str, check: impl FnMut() -> F) -> T {
    eventually_within(PATIENCE, what, check).await
}

pub async fn eventually_within<T, F: Future<Output = Result<T, String>>>(
    patience: Duration,
    what: &str,
    mut check: impl FnMut() -> F,
) -> T {
    let start = Instant::now();
    loop {
        match check().await {
            Ok(value) => return value,
            Err(seen) => assert!(start.elapsed() < patience, "waited {patience:?} for {what}; last saw:\n{seen}"),
        }
        tokio::time::sleep((start.elapsed() / 4).clamp(millis(20), millis(250))).await;
    }
}

/// Polls for a period, and fails as soon as `check` gives `Err`.
pub async fn consistently<F: Future<Output = Result<(), String>>>(
    period: Duration,
    what: &str,
    mut check: impl FnMut() -> F,
) {
    let start = Instant::now();
    loop {
        if let Err(seen) = check().await {
            panic!("expected {what} for {period:?}, but after {:?} saw:\n{seen}", start.elapsed());
        }
        if start.elapsed() >= period {
            return;
        }
        tokio::time::sleep(millis(200)).await;
    }
}

impl Api {
    async fn check(&self, kind: Kind, name: &str, holds: &impl Fn(&Value) -> bool) -> Result<Value, String> {
        match self.try_get(kind, name).await {
            Ok(object) if holds(&object) => Ok(object),
            Ok(object) => Err(describe(&object)),
            Err(refusal) => Err(refusal.message),
        }
    }

    async fn check_absent(&self, kind: Kind, name: &str) -> Result<(), String> {
        match self.try_get(kind, name).await {
            Err(Refusal { code: 404, .. }) => Ok(()),
            Err(refusal) => Err(refusal.message),
            Ok(object) => Err(describe(&object)),
        }
    }

    /// Waits until an object exists and `holds`, and returns it. `what` completes "waited for it to".
    pub async fn wait_until(&self, kind: Kind, name: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("{} {name} to {what}", kind.name), || self.check(kind, name, &holds)).await
    }

    pub async fn wait_for(&self, kind: Kind, name: &str) -> Value {
        self.wait_until(kind, name, "exist", |_| true).await
    }

    /// Waits until the field at a JSON pointer has a value. `null` means that it is absent.
    pub async fn wait_field(&self, kind: Kind, name: &str, pointer: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let holds = |object: &Value| *object.pointer(pointer).unwrap_or(&Value::Null) == value;
        self.wait_until(kind, name, &format!("have {pointer} = {value}"), holds).await
    }

    /// Waits until a condition has a status, and returns the object.
    pub async fn wait_condition(&self, kind: Kind, name: &str, type_: &str, status: &str) -> Value {
        let holds = |object: &Value| condition(object, type_)["status"] == status;
        self.wait_until(kind, name, &format!("have {type_}={status}"), holds).await
    }

    /// Waits until a condition has a reason, and returns the object.
    pub async fn wait_reason(&self, kind: Kind, name: &str, type_: &str, reason: &str) -> Value {
        let holds = |object: &Value| condition(object, type_)["reason"] == reason;
        self.wait_until(kind, name, &format!("have {type_} with reason {reason}"), holds).await
    }

    /// Waits until a condition's message contains `words`, and returns the object.
    pub async fn wait_message(&self, kind: Kind, name: &str, type_: &str, words: &str) -> Value {
        let holds = |object: &Value| text(&condition(object, type_)["message"]).contains(words);
        self.wait_until(kind, name, &format!("say {words:?} in {type_}"), holds).await
    }

    pub async fn wait_gone(&self, kind: Kind, name: &str) {
        eventually(&format!("{} {name} to go", kind.name), || self.check_absent(kind, name)).await;
    }

    /// Fails unless an object exists and `holds` throughout a period.
    pub async fn stays(&self, kind: Kind, name: &str, period: Duration, what: &str, holds: impl Fn(&Value) -> bool) {
        let check = || async { self.check(kind, name, &holds).await.map(drop) };
        consistently(period, &format!("{} {name} to {what}", kind.name), check).await;
    }

    pub async fn stays_absent(&self, kind: Kind, name: &str, period: Duration) {
        consistently(period, &format!("no {} {name}", kind.name), || self.check_absent(kind, name)).await;
    }

    /// The Events about the component of this name, in either API.
    pub async fn events(&self, component: &str) -> Vec<Value> {
        let mut events = self.list(EVENT).await;
        events.retain(|event| {
            let about = &event["involvedObject"];
            about["kind"] == "RuntimeComponent" && about["name"] == component
        });
        events
    }

    /// Waits for an Event about a component, with `words` in its reason or message.
    pub async fn wait_event(&self, component: &str, words: &str) -> Value {
        let line = |event: &Value| format!("{}: {}\n", text(&event["reason"]), text(&event["message"]));
        eventually(&format!("an Event on {component} that says {words:?}"), || async {
            let events = self.events(component).await;
            let found = events.iter().find(|event| line(event).contains(words));
            found.cloned().ok_or_else(|| events.iter().map(line).collect())
        })
        .await
    }
}
