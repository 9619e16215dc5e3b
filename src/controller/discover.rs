//! Following the APIs that the cluster serves, as they come, change version and go.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use futures::future::join_all;
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};

use super::Operator;
use crate::{
    backoff::Backoff,
    certs::{self, InstalledFields},
    cluster::{
        Error, Resource,
        discovery::{Discovered, Group},
    },
    json::Json,
    plan::{Kind, Serving},
};

pub const CRDS: Resource =
    Resource { group: "apiextensions.k8s.io", version: "v1", plural: "customresourcedefinitions" };
/// cert-manager's group before 0.11.
const ANCIENT_CERTS: &str = "certmanager.k8s.io";
/// Discovery lags behind a change to a CRD, so each hint is followed up a few times.
const RECHECKS: [Duration; 4] =
    [Duration::ZERO, Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(3)];
/// Waiting components can ask for discovery no more often than this.
const SPACING: Duration = Duration::from_secs(1);
const RETRY: Backoff = Backoff { first: Duration::from_millis(500), cap: Duration::from_secs(30) };

/// The groups to look at again, and when.
#[derive(Default)]
pub struct Requests {
    due: RefCell<BTreeSet<(Instant, &'static str)>>,
    changed: Notify,
}

impl Requests {
    /// Takes any group's name, and ignores those that we do not use.
    pub fn after_change(&self, group: &str) {
        let group = if group == ANCIENT_CERTS { certs::GROUP } else { group };
        if let Some(group) = groups().find(|known| *known == group) {
            self.due.borrow_mut().retain(|(_, other)| *other != group);
            RECHECKS.into_iter().for_each(|delay| self.schedule(group, delay));
        }
    }

    pub fn soon(&self, group: &'static str) {
        let limit = Instant::now() + SPACING;
        if !self.due.borrow().iter().any(|(at, other)| *other == group && *at <= limit) {
            self.schedule(group, SPACING);
        }
    }

    pub fn everything(&self) {
        groups().for_each(|group| self.schedule(group, Duration::ZERO));
    }

    fn schedule(&self, group: &'static str, delay: Duration) {
        self.due.borrow_mut().insert((Instant::now() + delay, group));
        self.changed.notify_one();
    }

    async fn next(&self) -> BTreeSet<&'static str> {
        loop {
            let now = Instant::now();
            let ripe: BTreeSet<_> =
                self.due.borrow_mut().extract_if(.., |(at, _)| *at <= now).map(|(_, group)| group).collect();
            let first = self.due.borrow().first().map(|(at, _)| *at);
            match first {
                _ if !ripe.is_empty() => return ripe,
                Some(at) => drop(timeout_at(at, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }
}

fn groups() -> impl Iterator<Item = &'static str> {
    Kind::ALL
        .iter()
        .map(|kind| kind.info().group)
        .filter(|group| !group.is_empty())
        .collect::<BTreeSet<_>>()
        .into_iter()
}

impl Operator {
    pub(super) async fn follow_apis(self: Rc<Self>) {
        let core = Kind::ALL.iter().filter(|kind| kind.info().group.is_empty());
        core.for_each(|kind| self.set_serving(*kind, Serving::At("v1")));
        let mut failures = BTreeMap::<_, u32>::new();
        loop {
            let groups = self.rediscovery.next().await;
            let results = join_all(groups.iter().map(|group| self.discover(group))).await;
            for (group, result) in groups.into_iter().zip(results) {
                if let Err(error) = result {
                    let count = failures.entry(group).or_default();
                    self.rediscovery.schedule(group, RETRY.delay(*count));
                    *count = count.saturating_add(1);
                    if self.apis.borrow_mut().undiscovered.insert(group, error.clone()).is_none() {
                        tracing::warn!(%error, "cannot tell what {group} serves; retrying");
                        self.wake_all();
                    }
                } else {
                    failures.remove(group);
                    self.apis.borrow_mut().undiscovered.remove(group);
                    self.poll_for_missing_crd(group);
                }
            }
        }
    }

    /// No component can ask for its own CRD, so where CRDs cannot be watched it has to be polled for.
    fn poll_for_missing_crd(&self, group: &'static str) {
        let apis = self.apis.borrow();
        let is_missing =
            |kind: &Kind| kind.is_component() && self.options.follows(*kind) && apis.version(*kind).is_none();
        let is_pending = self.rediscovery.due.borrow().iter().any(|(_, other)| *other == group);
        if !apis.sees_crds()
            && !is_pending
            && Kind::ALL.iter().any(|kind| kind.info().group == group && is_missing(kind))
        {
            self.rediscovery.schedule(group, RETRY.cap);
        }
    }

    async fn discover(self: &Rc<Self>, name: &'static str) -> Result<(), Error> {
        let mut group = Group::fetch(&self.client, name).await?;
        let mut found = Vec::new();
        for kind in Kind::ALL.iter().copied().filter(|kind| kind.info().group == name) {
            let info = kind.info();
            let serving = match group.find(info.plural, info.versions).await? {
                _ if !self.options.follows(kind) => Serving::Absent,
                Discovered::Served(version) => Serving::At(version),
                Discovered::OnlyIn(versions) => {
                    Serving::OnlyIn(versions.iter().map(|it| format!("{name}/{it}")).collect())
                }
                Discovered::Absent => self.confirm_absent(kind).await?,
            };
            if let (Kind::Certificate, Serving::At(version)) = (kind, &serving) {
                self.read_certificate_schema(version).await?;
            }
            found.push((kind, serving));
        }
        found.into_iter().for_each(|(kind, serving)| self.set_serving(kind, serving));
        Ok(())
    }

    async fn confirm_absent(&self, kind: Kind) -> Result<Serving, Error> {
        let served = self.apis.borrow().version(kind);
        // An API server that has just started can leave out a CRD that it still has.
        if let Some(version) = served
            && let Some(crd) = self.crd(kind).await?
            && crd.at("/metadata/deletionTimestamp").is_null()
            && crd.items("/spec/versions").iter().any(|it| it.text("/name") == version && *it.at("/served") == true)
        {
            return Err(Error::Unreachable(format!("discovery does not list {} yet", kind.info().plural)));
        }
        if kind == Kind::Certificate
            && let Discovered::OnlyIn(versions) =
                Group::fetch(&self.client, ANCIENT_CERTS).await?.find("certificates", &[]).await?
        {
            return Ok(Serving::OnlyIn(versions.iter().map(|version| format!("{ANCIENT_CERTS}/{version}")).collect()));
        }
        Ok(Serving::Absent)
    }

    async fn read_certificate_schema(&self, version: &'static str) -> Result<(), Error> {
        let fields = match self.crd(Kind::Certificate).await? {
            Some(crd) => InstalledFields::from_crd(&crd, version),
            None if self.apis.borrow().version(Kind::Certificate) == Some(version) => return Ok(()),
            None => InstalledFields::default(),
        };
        if *std::mem::replace(&mut self.apis.borrow_mut().certificate_fields, fields.clone().into()) != fields {
            self.wake_all();
        }
        Ok(())
    }

    /// `None` also where we may not read it.
    async fn crd(&self, kind: Kind) -> Result<Option<serde_json::Value>, Error> {
        if !self.apis.borrow().sees_crds() {
            return Ok(None);
        }
        match self.client.get(CRDS, "", &format!("{}.{}", kind.info().plural, kind.info().group)).await {
            Err(error) if error.is_forbidden() => Ok(None),
            reply => reply,
        }
    }

    fn set_serving(self: &Rc<Self>, kind: Kind, serving: Serving) {
        let before = self.apis.borrow_mut().served.insert(kind, serving.clone());
        if before.as_ref() == Some(&serving) {
            return;
        }
        let info = kind.info();
        let is_notable = before.is_some() || kind == Kind::Certificate;
        match &serving {
            _ if !is_notable => {}
            Serving::At(version) => {
                tracing::info!("using {} of {}/{version}", info.plural, info.group)
            }
            _ => tracing::info!("{} of {} are not served in a version that we know", info.plural, info.group),
        }
        self.restart_watches(kind);
        self.wake_all();
    }
}
