//! Objects that the operator wrote, and that are deleted, emptied or put back as they were.

use serde_json::{Value, json};

use super::{
    authorities::{company, custom},
    history::History,
};
use crate::{
    json::Json,
    plan::{
        Key, Kind,
        tests::model::{mounted, template_of},
    },
};

const KINDS: [Kind; 8] = [
    Kind::Component,
    Kind::Copy,
    Kind::ConfigMap,
    Kind::Secret,
    Kind::Certificate,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::CronJob,
];

impl History {
    pub fn back_up(&mut self) {
        let keys = self.cluster.keys(&KINDS).into_iter();
        self.backup = keys.map(|key| (key.clone(), self.cluster.json(&key).clone())).collect();
    }

    pub fn lose_something(&mut self, index: usize) {
        let app = &self.apps[index];
        let (own, name) = (app.key.clone(), format!("{}-", app.key.name));
        let is_own = |key: &Key| key.namespace == own.namespace && key.name.starts_with(&name);
        let is_chosen: &dyn Fn(&Key) -> bool = match self.rng.u8(..17) {
            0..4 => &|key| key.kind == Kind::Copy && is_own(key),
            4..7 => &|key| key.name.starts_with("rco-roots-"),
            7 | 8 => &|key| key.name.starts_with("rco-probe-"),
            9 | 10 => &|key| key.namespace == own.namespace && &*key.name == "rco-trust-bundle",
            11 => &|key| *key == own,
            12 | 13 => &|key| Kind::PRESENTING.contains(&key.kind) && key.name == own.name,
            14 => &|key| matches!(key.kind, Kind::Secret | Kind::Certificate) && is_own(key),
            15 => &|key| key.name.starts_with("rco-public-"),
            _ => return self.restore_without_secrets(),
        };
        let is_restored = self.rng.u8(..3) == 0;
        let mut keys = if is_restored { self.backup.keys().cloned().collect() } else { self.cluster.keys(&KINDS) };
        keys.retain(is_chosen);
        if self.rng.bool() {
            keys = self.rng.choice(keys).into_iter().collect();
        }
        for key in keys {
            let event = if is_restored { self.restore(&key, index) } else { self.destroy(&key) };
            self.note(format!("{} {key} {event}", key.kind));
            if key.namespace == own.namespace && !key.name.starts_with("rco-") {
                self.apps[index].past.is_newcomer = true;
            }
        }
        self.cluster.collect_garbage();
    }

    fn destroy(&mut self, key: &Key) -> &'static str {
        match key.kind {
            Kind::Component => {
                self.put_status(key, json!({}));
                "loses its status"
            }
            Kind::ConfigMap | Kind::Secret if self.rng.u8(..3) == 0 => {
                self.cluster.patch(key, json!({"data": null, "issued": null}));
                "is emptied"
            }
            _ => {
                self.cluster.delete(key);
                self.lost.insert(key.clone());
                "is deleted"
            }
        }
    }

    fn restore(&mut self, key: &Key, app: usize) -> &'static str {
        let earlier = self.backup[key].clone();
        match key.kind {
            Kind::Component => self.put_status(key, earlier.at("/status").clone()),
            Kind::Deployment | Kind::StatefulSet | Kind::CronJob => {
                // The server keeps the status of a workload that is replaced, and drops that of one that is created.
                let mut workload = earlier;
                workload["status"] = self.cluster.json(key).at("/status").clone();
                self.cluster.put(key, workload);
                self.note_return_to_earlier_template(app);
            }
            _ => self.cluster.put(key, earlier),
        }
        "is restored"
    }

    fn put_status(&mut self, component: &Key, status: Value) {
        self.cluster.set_status(component, if status.is_null() { json!({}) } else { status });
        self.cluster.refresh(component);
        self.operator.wake(component);
    }

    pub fn lose_copies(&mut self, app: usize) {
        self.lose(app, self.copies_of(app));
    }

    pub fn lose_mounted_copy(&mut self, app: usize) {
        let (mut copies, workload) = (self.copies_of(app), self.cluster.json(&self.apps[app].workload()));
        copies.retain(|copy| mounted(template_of(workload), "rco-trust") == Some(&copy.name));
        self.lose(app, copies);
    }

    fn lose(&mut self, app: usize, copies: Vec<Key>) {
        for copy in copies {
            let event = self.destroy(&copy);
            self.note(format!("Secret {copy} {event}"));
        }
        self.apps[app].past.is_newcomer = true;
    }

    /// Into a new cluster, where only the administrator's own CAs are put back by hand.
    fn restore_without_secrets(&mut self) {
        for key in self.cluster.keys(&[Kind::Secret, Kind::Copy]) {
            if ![company(), custom()].contains(&key) {
                self.cluster.delete(&key);
                self.lost.insert(key);
            }
        }
        self.cluster.pods.clear();
        self.cluster.revisions.clear();
        self.apps.iter_mut().for_each(|app| app.past.is_newcomer = true);
        self.note("the cluster is restored from a backup that has no Secrets".to_owned());
        self.restart_operator();
    }
}
