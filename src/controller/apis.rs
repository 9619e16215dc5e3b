//! What the cluster serves, and how the watch on each kind is doing.

use std::{collections::BTreeMap, rc::Rc};

use tokio::{task::JoinHandle, time::Instant};

use crate::{
    certs::InstalledFields,
    cluster::Error,
    plan::{Blocker, Kind, Need, Serving, Severity},
};

#[derive(Default)]
pub struct Apis {
    /// A kind that is missing here is unknown, which is never taken for absent.
    pub served: BTreeMap<Kind, Serving>,
    /// Why discovery of a group has failed.
    pub undiscovered: BTreeMap<&'static str, Error>,
    pub certificate_fields: Rc<InstalledFields>,
    pub watches: BTreeMap<Watched, WatchState>,
    /// The empty namespace, kept because making one allocates.
    everywhere: Rc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watched {
    /// A kind, in a namespace or in all.
    Objects(Kind, Rc<str>),
    Crds,
    Settings,
}

pub struct WatchState {
    pub task: JoinHandle<()>,
    pub is_synced: bool,
    pub failure: Option<(Error, Instant)>,
    /// We may not watch this, and can do without.
    pub is_waived: bool,
}

impl Drop for WatchState {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Watched {
    /// Edits go ahead of any backlog, and late news of a workload costs an extra write of the status.
    pub fn is_urgent(&self) -> bool {
        !matches!(self, Self::Objects(kind, _) if kind.api().is_none() && !Kind::WORKLOADS.contains(kind))
    }
}

impl std::fmt::Display for Watched {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Objects(kind, namespace) => {
                let info = kind.info();
                write!(f, "{}", format!("{}.{}", info.plural, info.group).trim_end_matches('.'))?;
                if namespace.is_empty() { Ok(()) } else { write!(f, " in namespace {namespace}") }
            }
            Self::Crds => f.write_str("customresourcedefinitions"),
            Self::Settings => f.write_str("the operator's ConfigMap"),
        }
    }
}

impl Apis {
    pub fn version(&self, kind: Kind) -> Option<&'static str> {
        if let Some(Serving::At(version)) = self.served.get(&kind) { Some(version) } else { None }
    }

    pub fn serving(&self, kind: Kind) -> Result<Serving, Need> {
        let group = kind.info().group;
        match (self.served.get(&kind), self.undiscovered.get(group)) {
            (Some(serving), _) => Ok(serving.clone()),
            (None, Some(error)) => Err(unavailable(format!("Cannot tell whether the cluster serves {group}: {error}"))),
            (None, None) => Err(Need::Sync),
        }
    }

    /// Whether the cache can speak for this kind in this namespace. One that has been filled keeps
    /// doing so while its watch is down, because every write checks that its view was current.
    pub fn check_synced(&self, kind: Kind, namespace: &Rc<str>) -> Result<(), Need> {
        let own = self.watches.get_key_value(&Watched::Objects(kind, namespace.clone()));
        match own.or_else(|| self.watches.get_key_value(&Watched::Objects(kind, self.everywhere.clone()))) {
            None | Some((_, WatchState { is_synced: true, .. })) => Ok(()),
            Some((watched, WatchState { failure: Some((error, _)), .. })) => {
                Err(unavailable(format!("Cannot list {watched}: {error}")))
            }
            Some(_) => Err(Need::Sync),
        }
    }

    pub fn sees_crds(&self) -> bool {
        self.watches.get(&Watched::Crds).is_none_or(|watch| !watch.is_waived)
    }

    /// Whether each watch has either filled its cache or failed.
    pub fn have_all_reported(&self) -> bool {
        let is_discovered =
            |kind: &Kind| self.served.contains_key(kind) || self.undiscovered.contains_key(kind.info().group);
        Kind::ALL.iter().all(is_discovered)
            && self.watches.values().all(|watch| watch.is_synced || watch.failure.is_some())
    }

    pub fn failing(&self) -> impl Iterator<Item = (&Watched, &Error, Instant)> {
        let needed = self.watches.iter().filter(|(_, watch)| !watch.is_waived);
        needed.filter_map(|(watched, watch)| watch.failure.as_ref().map(|(error, since)| (watched, error, *since)))
    }
}

fn unavailable(message: String) -> Need {
    Need::Unavailable(Blocker::new(Severity::Failed, "ApiUnavailable", message))
}
