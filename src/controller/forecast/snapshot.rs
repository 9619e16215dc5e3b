//! Filling the sandbox from a real cluster.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use anyhow::Context;
use futures::future::try_join_all;
use serde_json::Value;

use crate::{
    certs::Issuer,
    cluster::{self, Error, Reply},
    controller::{cache::Entry, operator::Operator},
    json::Json,
    plan::{Bundle, INSTANCE_LABEL, Key, Kind, Need, Probe, Reason, Role, Step},
    sandbox::{Object, Sandbox},
};

/// Nearly every Secret that a plan reads is of this type, and the large ones, such as Helm's, are not.
const TLS_SECRETS: (&str, &str) = ("fieldSelector", "type=kubernetes.io/tls");

pub type Namespaces = BTreeSet<Rc<str>>;
type Found = (Rc<Entry>, Reply);

#[derive(Default)]
pub struct Snapshot {
    pub sandbox: RefCell<Sandbox>,
    /// Each object as it was found. `None` for one that was asked for by name, and does not exist.
    pub found: RefCell<HashMap<Key, Option<Found>>>,
    /// The kinds that the user may not list, and that the operator too can do without.
    pub hidden: RefCell<BTreeSet<Kind>>,
    /// Those whose children have all been listed. Any other object is read by name.
    pub namespaces: Namespaces,
    /// Those that some member's status says the operator does not watch.
    pub unwatched: Namespaces,
    /// Where members or a shared issuer are involved, each step waits for the rollouts before it.
    pub finishes_rollouts: bool,
}

impl Snapshot {
    /// Lists each kind once, or once for each namespace if the user may not look everywhere.
    ///
    /// The operator lists only labelled children, and learns of a taken name when its create fails.
    /// Nothing is created here, so these lists have to show every name.
    pub async fn fill(&self, operator: &Operator) -> anyhow::Result<()> {
        let kinds = Kind::ALL.iter().filter(|kind| is_listed(**kind) || **kind == Kind::Secret);
        let served = kinds.filter(|kind| operator.apis.version(**kind).is_some());
        try_join_all(served.map(|kind| self.fill_with(operator, *kind))).await.map(drop)
    }

    async fn fill_with(&self, operator: &Operator, kind: Kind) -> anyhow::Result<()> {
        let is_wanted = |key: &Key| !kind.is_namespaced() || self.namespaces.contains(&key.namespace);
        let only = self.namespaces.first().filter(|_| self.namespaces.len() == 1 && kind.is_namespaced());
        let mut listed = self.list(operator, kind, only.map_or("", |it| it), &is_wanted).await;
        if only.is_none() && kind.is_namespaced() && listed.as_ref().is_err_and(Error::is_forbidden) {
            let each = self.namespaces.iter().map(|namespace| self.list(operator, kind, namespace, &is_wanted));
            listed = try_join_all(each).await.map(drop);
        }
        // Secrets are then read by name, requests only explain a wait, and only members have copies.
        let is_dispensable =
            matches!(kind, Kind::Secret | Kind::Request) || (kind == Kind::Copy && !self.finishes_rollouts);
        match listed {
            Err(error) if error.is_forbidden() && is_dispensable => {}
            Err(error) if error.is_forbidden() && (kind == Kind::ClusterIssuer || kind.is_optional()) => {
                self.hidden.borrow_mut().insert(kind);
            }
            listed => listed.with_context(|| format!("cannot list {}", kind.info().plural))?,
        }
        Ok(())
    }

    /// Adds what says which roots the pods of other namespaces hold, since they may share an issuer. They get no
    /// passes. Returns a warning if they cannot be seen.
    pub async fn add_distant_pods(&self, operator: &Operator) -> anyhow::Result<Option<String>> {
        let is_distant = |key: &Key| !self.namespaces.contains(&key.namespace);
        let is_listable = |kind: &Kind| operator.apis.version(*kind).is_some() && !self.hidden.borrow().contains(kind);
        let kinds = Kind::PRESENTING.into_iter().chain([Kind::Copy, Kind::Certificate]).filter(is_listable);
        let lists = kinds.map(|kind| self.list(operator, kind, "", &is_distant));
        match try_join_all(lists).await {
            Err(error) if error.is_forbidden() => {
                Ok(Some(format!("other namespaces on the same issuer may hold a change of CA up, unseen: {error}")))
            }
            listed => {
                listed.map(|_| None).context("cannot list the workloads, copies and Certificates of other namespaces")
            }
        }
    }

    async fn list(
        &self,
        Operator { apis, client, .. }: &Operator,
        kind: Kind,
        scope: &str,
        is_wanted: &dyn Fn(&Key) -> bool,
    ) -> Result<(), Error> {
        let keep = |reply: Reply| {
            // The operator too passes over an object that is nested too deeply to be read.
            let Ok(object) = reply.parse::<cluster::Object>() else { return Ok(()) };
            let key = Key::new(kind, object.body.text("/metadata/namespace"), object.body.text("/metadata/name"));
            if is_wanted(&key) {
                self.add(key, Some((Entry::read(kind, object).into(), reply.clone())));
            }
            Ok(())
        };
        let query = match kind {
            Kind::Secret => Some(TLS_SECRETS),
            Kind::Copy => Some(("labelSelector", kind.watched_label())),
            _ => None,
        };
        client.list_as(apis.resource(kind), scope, query.as_slice(), keep).await.map(drop)
    }

    /// An operator without settings shows where it runs by the probes that it has ordered there.
    pub async fn find_operator(&self, Operator { apis, client, .. }: &Operator) -> Option<String> {
        apis.version(Kind::Certificate)?;
        let place = |reply: Reply| {
            let it: Value = reply.parse()?;
            let is_probe = Probe::is_named(it.text("/metadata/name")) && Issuer::of(it.at("/spec")).is_cluster_wide();
            Ok(is_probe.then(|| it.text("/metadata/namespace").to_owned()))
        };
        let unlabelled = [("labelSelector", &*format!("!{INSTANCE_LABEL}"))];
        let places = client.list_as(apis.resource(Kind::Certificate), "", &unlabelled, place).await;
        places.into_iter().flatten().flatten().next()
    }

    /// Takes in the answer to a read by name.
    pub fn learn(&self, key: &Key, reply: Result<Option<Reply>, Error>) -> anyhow::Result<()> {
        let is_ledger = key.kind == Kind::ConfigMap && key.name.starts_with(Bundle::LEDGER_PREFIX);
        let read = |reply: Reply| Ok((Entry::read(key.kind, reply.parse()?).into(), reply));
        let found = match reply {
            // For a component that is no member, the ledger in the operator's namespace can only add a warning.
            Err(error) if error.is_forbidden() && is_ledger && !self.finishes_rollouts => Ok(None),
            reply => reply.and_then(|reply| reply.map(read).transpose()),
        };
        // Another pass may have read it meanwhile, and even have written it.
        if !self.found.borrow().contains_key(key) {
            self.add(key.clone(), found.with_context(|| format!("cannot read {} {key}", key.kind))?);
        }
        Ok(())
    }

    fn add(&self, key: Key, found: Option<Found>) {
        if let Some((entry, reply)) = &found {
            let object = Object { live: entry.live.clone(), found: Some(reply.clone()), changed: None, sent: None };
            self.sandbox.borrow_mut().store.set(&key, Some(object.into()));
        }
        self.found.borrow_mut().insert(key, found);
    }

    /// Whether it is known what the cluster has under this key.
    pub fn check(&self, key: &Key) -> Step {
        if key.kind == Kind::ClusterIssuer && self.hidden.borrow().contains(&key.kind) {
            return Err(Need::Unavailable(Reason::Forbidden.because("Cannot list the ClusterIssuers")));
        }
        let was_listed = is_listed(key.kind) && (!key.kind.is_namespaced() || self.namespaces.contains(&key.namespace));
        if was_listed || self.found.borrow().contains_key(key) { Ok(()) } else { Err(Need::Lookup(key.clone())) }
    }

    pub fn original(&self, key: &Key) -> Option<Found> {
        self.found.borrow().get(key)?.clone()
    }
}

fn is_listed(kind: Kind) -> bool {
    matches!(kind.info().role, Role::Child | Role::ChildAmongOthers | Role::Observed)
}
