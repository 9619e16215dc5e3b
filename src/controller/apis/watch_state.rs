//! What is watched, and how each watch is doing.

use std::{rc::Rc, time::Duration};

use tokio::{task::AbortHandle, time::Instant};

use crate::{cluster::Error, plan::Kind};

/// The API server answers 429 for a kind until it has filled its own cache, as after a new CRD.
const WARM_UP: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watched {
    /// A kind, in a namespace or in all.
    Objects(Kind, Rc<str>),
    Crds,
    Settings,
}

pub struct WatchState {
    task: AbortHandle,
    pub is_synced: bool,
    pub failure: Option<(Error, Instant)>,
    /// We may not watch this, and can do without.
    pub is_waived: bool,
    pub warming_up_since: Option<Instant>,
}

impl Watched {
    /// Edits go ahead of any backlog, and late news of a workload costs an extra write of the status.
    pub fn is_urgent(&self) -> bool {
        !matches!(self, Self::Objects(kind, _) if kind.api().is_none() && !Kind::WORKLOADS.contains(kind))
    }

    fn is_dispensable(&self) -> bool {
        match self {
            Self::Objects(kind, _) => *kind == Kind::ClusterIssuer || kind.is_optional(),
            Self::Crds => true,
            Self::Settings => false,
        }
    }

    pub fn is_of_components(&self) -> bool {
        matches!(self, Self::Objects(kind, _) if kind.is_component())
    }
}

impl WatchState {
    pub fn new(task: AbortHandle) -> Self {
        Self { task, is_synced: false, failure: None, is_waived: false, warming_up_since: None }
    }

    /// Whether this is a 429 about the kind alone, and too recent to count as a failure.
    pub fn is_server_warming_up(&mut self, error: &Error) -> bool {
        is_about_kind(error) && self.warming_up_since.get_or_insert_with(Instant::now).elapsed() < WARM_UP
    }

    /// Logs only the first of a run of failures, and returns whether this is it. A 429 about the kind
    /// is news even after another failure, which may have been logged for all watches at once.
    pub fn fail(&mut self, watched: &Watched, error: &Error) -> bool {
        let (former, since) = self.failure.take().unzip();
        self.failure = Some((error.clone(), since.unwrap_or_else(Instant::now)));
        self.is_waived = error.is_forbidden() && watched.is_dispensable();
        match error.code() {
            _ if is_about_kind(error) && !former.as_ref().is_some_and(is_about_kind) => {
                tracing::warn!(%error, "the API server cannot serve {watched}; retrying");
            }
            _ if since.is_some() => {}
            _ if self.is_waived => tracing::info!("no rights to watch {watched}; doing without"),
            Some(403) => {
                tracing::warn!(%error, "no rights to watch {watched}; see the `rbac` command for what is needed");
            }
            // Its API is going away, which discovery reports; or the client has said so once for all watches.
            Some(404 | 429) => tracing::debug!(%error, "the watch on {watched} failed"),
            // A lost connection ends every watch, and one warning is enough.
            None if self.is_synced && !watched.is_of_components() => {
                tracing::debug!(%error, "the watch on {watched} failed");
            }
            _ => tracing::warn!(%error, "the watch on {watched} failed; retrying"),
        }
        since.is_none()
    }
}

fn is_about_kind(error: &Error) -> bool {
    error.code() == Some(429) && !error.is_overload()
}

impl Drop for WatchState {
    fn drop(&mut self) {
        self.task.abort();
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
