//! The watches. Each is its own task with its own backoff, so a broken one delays no other.

use std::{cell::Cell, rc::Rc};

use futures::future::{Either, select};
use serde_json::Value;
use tokio::{sync::Notify, task::spawn_local, time::Instant};

use super::{
    Operator,
    apis::{WatchState, Watched},
    cache::{Origin, is_within},
    discover::CRDS,
    entry::Entry,
};
use crate::{
    cluster::{
        Error, Resource,
        store::Epoch,
        watch::{Event, Item, Scope, Watch},
    },
    plan::{INSTANCE_LABEL, Key, Kind, Role, Settings},
    telemetry::logging,
};

impl Operator {
    /// Brings a kind's watches into line with what is served.
    pub(super) fn restart_watches(self: &Rc<Self>, kind: Kind) {
        self.apis
            .borrow_mut()
            .watches
            .retain(|watched, _| !matches!(watched, Watched::Objects(other, _) if *other == kind));
        if self.apis.borrow().version(kind).is_none() {
            let keys: Vec<_> = self.cache.borrow().of_kind(kind, "").map(|(key, _)| key.clone()).collect();
            return keys.iter().for_each(|key| self.evict(key, Origin::List));
        }
        let everywhere = [String::new()];
        for namespace in if kind.is_namespaced() { &self.options.namespaces[..] } else { &everywhere } {
            let scope = match kind.info().role {
                Role::Queried(_) => return,
                Role::Child => Scope::WithLabel(INSTANCE_LABEL),
                Role::Referenced { .. } => Scope::Changes,
                Role::Primary | Role::ChildAmongOthers | Role::Observed => Scope::Everything,
            };
            let (scope_name, listing) = (namespace.clone(), Cell::new(None));
            let watched = Watched::Objects(kind, namespace.as_str().into());
            self.watch(watched, self.resource(kind), namespace, scope, move |operator, event| {
                operator.on_object(kind, &scope_name, &listing, event);
            });
        }
    }

    pub(super) fn watch_crds(self: &Rc<Self>) {
        self.watch(Watched::Crds, CRDS, "", Scope::Changes, |operator, event| match event {
            Event::Changed(crd) | Event::Deleted(crd) => {
                operator.rediscovery.after_change(crd.name.split_once('.').map_or("", |(_, group)| group));
            }
            // Discovery follows the watch's start, so that no change can fall between the two.
            Event::Listed => operator.rediscovery.everything(),
            Event::Failed(error) if error.is_forbidden() || !operator.apis.borrow().have_all_reported() => {
                operator.rediscovery.everything();
            }
            _ => {}
        });
    }

    pub(super) fn watch_settings(self: &Rc<Self>) {
        let (resource, was_listed) = (self.resource(Kind::ConfigMap), Cell::new(false));
        self.watch(
            Watched::Settings,
            resource,
            &self.namespace,
            Scope::Named(Settings::CONFIG_MAP),
            move |operator, event| match event {
                Event::Listing => was_listed.set(false),
                Event::Changed(item) => {
                    was_listed.set(true);
                    operator.configure(&item.parse().unwrap_or_default());
                }
                Event::Deleted(_) => operator.configure(&Value::Null),
                Event::Listed if !was_listed.get() => operator.configure(&Value::Null),
                Event::Failed(error) if error.is_forbidden() => {
                    operator.settings.borrow_mut().get_or_insert_default();
                }
                _ => {}
            },
        );
    }

    fn configure(&self, config_map: &Value) {
        let (settings, complaints) = Settings::read(config_map);
        complaints
            .iter()
            .for_each(|complaint| tracing::warn!("ignoring a key of ConfigMap {}: {complaint}", Settings::CONFIG_MAP));
        logging::set_level(settings.log_level);
        let before = self.settings.replace(Some(settings.into()));
        if before.is_some_and(|before| before != self.settings()) {
            tracing::info!("the settings have changed");
            self.wake_all();
        }
    }

    fn watch(
        self: &Rc<Self>,
        watched: Watched,
        resource: Resource,
        namespace: &str,
        scope: Scope,
        handle: impl Fn(&Self, Event) + 'static,
    ) {
        let (operator, namespace, id) = (self.clone(), namespace.to_owned(), watched.clone());
        let task = spawn_local(async move {
            let waived = Notify::new();
            let may_lag = &|| !id.is_urgent() && operator.queue.depth() > operator.options.concurrency;
            let watch = Watch { client: &operator.client, resource, namespace: &namespace, scope, may_lag };
            let running = watch.run(|event| {
                if operator.track(&id, &event) {
                    waived.notify_one();
                }
                // One object that trips us up must not end the watch on all the others.
                if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| handle(&operator, event))).is_err() {
                    tracing::error!("an event from the watch on {id} caused a panic, and was skipped");
                }
            });
            let Either::Right(_) = select(std::pin::pin!(running), std::pin::pin!(waived.notified())).await;
        });
        self.apis
            .borrow_mut()
            .watches
            .insert(watched, WatchState { task, is_synced: false, failure: None, is_waived: false });
    }

    /// Keeps a watch's state, and logs only its changes. Returns whether to give the watch up.
    fn track(&self, watched: &Watched, event: &Event) -> bool {
        let mut apis = self.apis.borrow_mut();
        let Some(state) = apis.watches.get_mut(watched) else {
            return false;
        };
        let was_synced = state.is_synced;
        let is_news = match event {
            Event::Listed => !std::mem::replace(&mut state.is_synced, true),
            Event::Connected => {
                if state.failure.take().is_some() {
                    tracing::debug!("the watch on {watched} works again");
                }
                false
            }
            Event::Failed(error) => {
                let before = state.failure.take();
                state.is_waived =
                    error.is_forbidden() && matches!(watched, Watched::Crds | Watched::Objects(Kind::ClusterIssuer, _));
                if before.is_none() {
                    log_failure(watched, error, state.is_waived, was_synced);
                }
                let is_first = before.is_none();
                state.failure = Some(((*error).clone(), before.map_or_else(Instant::now, |(_, since)| since)));
                is_first && !was_synced
            }
            _ => false,
        };
        let is_waived = state.is_waived;
        drop(apis);
        if is_news {
            self.wake_all();
        }
        is_waived
    }

    fn on_object(&self, kind: Kind, namespace: &str, listing: &Cell<Option<Epoch>>, event: Event) {
        let is_listed = !kind.is_referenced();
        let key = |item: &Item| Key::new(kind, &item.namespace, &item.name);
        match event {
            Event::Listing => listing.set(Some(self.cache.borrow_mut().store.begin_list())),
            Event::Listed => {
                let since = listing.take().unwrap_or_default();
                let vanished = self.cache.borrow().store.unconfirmed(since, |key| is_within(key, kind, namespace));
                vanished.iter().for_each(|key| self.evict(key, Origin::List));
                let referenced = self.interests.borrow().within(kind, namespace);
                referenced.iter().for_each(|key| self.announce(key, u64::MAX, Origin::List));
            }
            Event::Changed(item) => {
                let key = key(&item);
                if is_listed {
                    self.on_change(&key, &item, listing.get());
                }
                self.announce(&key, item.version, Origin::Watch);
            }
            Event::Deleted(item) => {
                let key = key(&item);
                if is_listed {
                    self.discard(&key, item.version, Origin::Watch);
                }
                self.announce(&key, item.version, Origin::Watch);
            }
            Event::Failed(error) if error.is_not_found() => self.rediscovery.after_change(kind.info().group),
            Event::Failed(_) | Event::Connected => {}
        }
    }

    fn on_change(&self, key: &Key, item: &Item, listing: Option<Epoch>) {
        let (is_news, origin) = match listing {
            Some(since) => (self.cache.borrow_mut().store.confirm_listed(key, item.version, since), Origin::List),
            None => (self.cache.borrow().store.is_news(key, item.version), Origin::Watch),
        };
        if is_news {
            match item.parse() {
                Ok(object) => self.store(key, Entry::read(key.kind, object), origin),
                Err(_) => tracing::warn!("{} {key} is nested too deeply to be read", key.kind),
            }
        }
    }

    /// Tells those who looked an object up by name. For the rest, the cache decides who is woken.
    fn announce(&self, key: &Key, version: u64, origin: Origin) {
        let is_looked_up = key.kind.is_referenced() || key.kind == Kind::ServiceAccount;
        if is_looked_up && self.interests.borrow_mut().announce(key, version) {
            self.wake_interested(key, origin);
        }
    }
}

fn log_failure(watched: &Watched, error: &Error, is_waived: bool, was_synced: bool) {
    match error.code() {
        _ if is_waived => tracing::info!("no rights to watch {watched}; doing without"),
        Some(403) => {
            tracing::warn!(%error, "no rights to watch {watched}; see the `rbac` command for what is needed")
        }
        // Its API is going away, which discovery reports; or the client has said so once for all watches.
        Some(404 | 429) => tracing::debug!(%error, "the watch on {watched} failed"),
        _ if was_synced
            && !matches!(watched, Watched::Objects(kind, _) if kind.is_component())
            && error.code().is_none() =>
        {
            tracing::debug!(%error, "the watch on {watched} failed");
        }
        _ => tracing::warn!(%error, "the watch on {watched} failed; retrying"),
    }
}
