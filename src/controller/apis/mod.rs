//! The registry of APIs: what the cluster serves, and whether the cache can speak for each kind.

mod rediscovery;
#[cfg(test)]
mod tests;
mod watch_state;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
use rediscovery::Rediscovery;
pub use rediscovery::{ANCIENT_CERTS, groups};
use tokio::task::AbortHandle;
use watch_state::WatchState;
pub use watch_state::Watched;

use crate::{
    certs::InstalledFields,
    cluster::{Error, Resource, watch::Event},
    plan::{Kind, Need, Reason, Serving, Step},
};

pub const CRDS: Resource =
    Resource { group: "apiextensions.k8s.io", version: "v1", plural: "customresourcedefinitions" };

pub fn crd_name(kind: Kind) -> String {
    format!("{}.{}", kind.info().plural, kind.info().group)
}

#[derive(Default)]
pub struct Apis {
    pub rediscovery: Rediscovery,
    /// A kind that is missing here is unknown, which is never taken for absent.
    served: RefCell<BTreeMap<Kind, Serving>>,
    /// Why discovery of a group has failed.
    undiscovered: RefCell<BTreeMap<&'static str, Error>>,
    certificate_fields: RefCell<Rc<InstalledFields>>,
    /// The same, less what the server has dropped or refused in one namespace. That may be the work of
    /// the namespace's own webhook, so it says nothing about the others.
    learnt_fields: RefCell<HashMap<Rc<str>, Rc<InstalledFields>>>,
    watches: RefCell<BTreeMap<Watched, WatchState>>,
    was_refused_pods: Cell<bool>,
    /// The empty namespace, kept because making one allocates.
    everywhere: Rc<str>,
}

/// What an event means for its watch.
#[derive(Debug, Default, PartialEq)]
pub struct WatchNews {
    /// Plans that waited for this watch can now be made, or can say why not.
    pub ends_wait: bool,
    pub is_waived: bool,
}

/// What is served.
impl Apis {
    pub fn version(&self, kind: Kind) -> Option<&'static str> {
        if let Some(Serving::At(version)) = self.served.borrow().get(&kind) { Some(version) } else { None }
    }

    pub fn resource(&self, kind: Kind) -> Resource {
        let info = kind.info();
        let version = self.version(kind).or(info.versions.first().copied()).unwrap_or_default();
        Resource { group: info.group, version, plural: info.plural }
    }

    pub fn serving(&self, kind: Kind) -> Step<Serving> {
        let group = kind.info().group;
        self.served.borrow().get(&kind).cloned().ok_or_else(|| match self.undiscovered.borrow().get(group) {
            Some(error) => unavailable(format!("Cannot tell whether the cluster serves {group}: {error}")),
            None => Need::Sync,
        })
    }

    pub fn serves_components(&self) -> bool {
        Kind::ALL.iter().any(|kind| kind.is_component() && self.version(*kind).is_some())
    }

    /// Returns what was known before.
    pub fn set_serving(&self, kind: Kind, serving: Serving) -> Option<Serving> {
        self.served.borrow_mut().insert(kind, serving)
    }

    /// Returns whether discovery of this group has only now begun to fail.
    pub fn set_discovery(&self, group: &'static str, result: Result<(), Error>) -> bool {
        match result {
            Ok(()) => drop(self.undiscovered.borrow_mut().remove(group)),
            Err(error) => return self.undiscovered.borrow_mut().insert(group, error).is_none(),
        }
        false
    }

    pub fn discovery_failures(&self) -> Vec<String> {
        self.undiscovered.borrow().iter().map(|(group, error)| format!("discovery of {group} fails: {error}")).collect()
    }

    pub fn certificate_fields(&self, namespace: &str) -> Rc<InstalledFields> {
        self.learnt_fields.borrow().get(namespace).cloned().unwrap_or_else(|| self.certificate_fields.borrow().clone())
    }

    /// Replaces all that was known. Returns whether that changes anything.
    pub fn set_certificate_fields(&self, fields: InstalledFields) -> bool {
        let (before, learnt) = (self.certificate_fields.replace(fields.into()), self.learnt_fields.take());
        before != *self.certificate_fields.borrow() || !learnt.is_empty()
    }

    /// Returns whether there was anything new to learn.
    pub fn learn_certificate_fields(&self, namespace: &Rc<str>, learn: impl FnOnce(&mut InstalledFields)) -> bool {
        let before = self.certificate_fields(namespace);
        let mut after = InstalledFields::clone(&before);
        learn(&mut after);
        let is_news = after != *before;
        if is_news {
            self.learnt_fields.borrow_mut().insert(namespace.clone(), after.into());
        }
        is_news
    }

    pub fn forget_namespace(&self, namespace: &str) {
        self.learnt_fields.borrow_mut().remove(namespace);
    }

    /// Says so once. An older Role lacks the right, and the operator still works without it.
    pub fn note_refusal_to_list_pods(&self) {
        if !self.was_refused_pods.replace(true) {
            tracing::info!(
                "no rights to list pods, so failing and terminating pods go unseen; \
                 see the `rbac` command for what is needed"
            );
        }
    }
}

/// The watches.
impl Apis {
    /// Ends the task of any watch that this one replaces.
    pub fn add_watch(&self, watched: Watched, task: AbortHandle) {
        self.watches.borrow_mut().insert(watched, WatchState::new(task));
    }

    pub fn end_watches(&self, kind: Kind) {
        self.watches.borrow_mut().retain(|watched, _| !matches!(watched, Watched::Objects(other, _) if *other == kind));
    }

    pub fn track(&self, watched: &Watched, event: &Event) -> WatchNews {
        if matches!(event, Event::Changed(_) | Event::Deleted(_) | Event::Listing | Event::Rewound) {
            return WatchNews::default();
        }
        let mut watches = self.watches.borrow_mut();
        let Some(state) = watches.get_mut(watched) else {
            return WatchNews::default();
        };
        let ends_wait = match event {
            Event::Listed => {
                if std::mem::take(&mut state.is_waived) {
                    tracing::info!("the rights to watch {watched} have been granted");
                    state.failure = None;
                }
                !std::mem::replace(&mut state.is_synced, true)
            }
            Event::Failed(error) if state.is_server_warming_up(error) => false,
            Event::Failed(error) => state.fail(watched, error) && !state.is_synced,
            _ => {
                state.warming_up_since = None;
                if state.failure.take().is_some() {
                    tracing::debug!("the watch on {watched} works again");
                }
                false
            }
        };
        WatchNews { ends_wait, is_waived: state.is_waived }
    }

    /// Whether the kind is served, once the cache can speak for it in this namespace. A cache that has
    /// been filled keeps doing so while its watch is down, because every write checks its view.
    pub fn is_available(&self, kind: Kind, namespace: &Rc<str>) -> Step<bool> {
        if self.version(kind).is_none() {
            return self.serving(kind).map(|_| false);
        }
        match self.watch_in(&self.watches.borrow(), kind, namespace) {
            None | Some((_, WatchState { is_synced: true, .. })) => Ok(true),
            Some((_, WatchState { is_waived: true, .. })) if kind.is_optional() => Ok(false),
            Some((watched, WatchState { failure: Some((error, _)), .. })) => {
                Err(unavailable(format!("Cannot list {watched}: {error}")))
            }
            Some(_) => Err(Need::Sync),
        }
    }

    /// Reads of an optional kind find nothing without the rights on it. This is what tells a component that needs it.
    pub fn check_rights(&self, kind: Kind, namespace: &Rc<str>) -> Step {
        match self.watch_in(&self.watches.borrow(), kind, namespace) {
            Some((watched, WatchState { is_waived: true, .. })) => {
                Err(Need::Unavailable(Reason::Forbidden.because(format!(
                    "The operator lacks the right to list and watch {watched}. Its `rbac` command prints the rules"
                ))))
            }
            _ => Ok(()),
        }
    }

    fn watch_in<'w>(
        &self,
        watches: &'w BTreeMap<Watched, WatchState>,
        kind: Kind,
        namespace: &Rc<str>,
    ) -> Option<(&'w Watched, &'w WatchState)> {
        let within = |namespace: &Rc<str>| watches.get_key_value(&Watched::Objects(kind, namespace.clone()));
        within(namespace).or_else(|| within(&self.everywhere))
    }

    pub fn sees_crds(&self) -> bool {
        self.watches.borrow().get(&Watched::Crds).is_none_or(|watch| !watch.is_waived)
    }

    /// Whether each watch has either filled its cache or failed.
    pub fn have_all_reported(&self) -> bool {
        Kind::ALL.iter().all(|kind| !matches!(self.serving(*kind), Err(Need::Sync)))
            && self.watches.borrow().values().all(|watch| watch.is_synced || watch.failure.is_some())
    }

    pub fn watch_failures(&self) -> Vec<String> {
        let watches = self.watches.borrow();
        let failures =
            watches.iter().filter_map(|(watched, it)| Some((watched, it.failure.as_ref().filter(|_| !it.is_waived)?)));
        failures.map(|(watched, (error, _))| format!("the watch on {watched} fails: {error}")).collect()
    }

    /// A sentence on it, if every watch on components has been failing for longer than `limit`.
    pub fn lasting_watch_failure(&self, limit: Duration) -> Option<String> {
        let watches = self.watches.borrow();
        let failures = watches.iter().filter(|(watched, _)| watched.is_of_components()).map(|(watched, state)| {
            let (error, _) = state.failure.as_ref().filter(|(_, since)| since.elapsed() > limit)?;
            Some(format!("the watch on {watched} has failed for over {limit:?}: {error}"))
        });
        failures.collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}

fn unavailable(message: String) -> Need {
    Need::Unavailable(Reason::ApiUnavailable.because(message))
}
