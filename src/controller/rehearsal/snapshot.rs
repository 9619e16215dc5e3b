//! A copy of the cluster: each object as it was found, and what the rehearsal has made of it since.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::ControlFlow,
    rc::Rc,
};

use anyhow::Context;
use futures::future::try_join_all;
use serde_json::Value;

use super::cast::Namespaces;
use crate::{
    certs::{Authority, Issuer, RootId, SecretFacts},
    cluster::{Error, Object, Reply},
    controller::{cache::Entry, operator::Operator},
    json::{self, Json},
    plan::{INSTANCE_LABEL, Key, Kind, Live, Probe, Role, Topics, Visitor},
};

/// Nearly every Secret that a plan reads is of this type, and the large ones, such as Helm's, are not.
const TLS_SECRETS: (&str, &str) = ("fieldSelector", "type=kubernetes.io/tls");

#[derive(Default)]
pub struct Snapshot {
    slots: RefCell<BTreeMap<Key, Slot>>,
    /// Each link that an object has ever had, as a key of the object's own kind, and then its name.
    links: RefCell<BTreeSet<(Key, Rc<str>)>>,
    pub topics: RefCell<Topics>,
    pub are_cluster_issuers_hidden: Cell<bool>,
    /// Those whose children have all been listed. Any other object is read by name.
    namespaces: Namespaces,
    /// Those that some member's status says the operator does not watch.
    pub unwatched: Namespaces,
    /// `None` if nothing says where the operator runs.
    pub operator_namespace: Option<String>,
    pub plays_rollouts: bool,
    /// The components whose pods have been replaced, so that the real ones no longer count.
    pub rolled_out: RefCell<BTreeSet<Key>>,
    /// Each certificate that has been imagined, by the text that stands for it in a Secret and in its copies.
    pub imagined: RefCell<HashMap<String, SecretFacts>>,
    /// For each issuer without a known root, the one that it has last signed under.
    pub guessed_roots: RefCell<HashMap<String, Option<Authority>>>,
    pub invented_roots: RefCell<BTreeSet<RootId>>,
}

#[derive(Clone, Default)]
pub struct Slot {
    pub found: Option<(Rc<Entry>, Reply)>,
    pub fate: Fate,
    /// A workload's facts and status, if its rollout has been played to the end since it was last written.
    pub rolled_out: Option<(Rc<Live>, Rc<Value>)>,
}

#[derive(Clone, Default)]
pub enum Fate {
    #[default]
    Untouched,
    Written(Rc<Written>),
    Deleted,
}

pub struct Written {
    pub live: Rc<Live>,
    pub object: Value,
    /// The part of it that the operator has sent.
    pub owned: Value,
    pub stamp: String,
}

impl Slot {
    pub fn live(&self) -> Option<Rc<Live>> {
        match &self.fate {
            _ if let Some((live, _)) = &self.rolled_out => Some(live.clone()),
            Fate::Untouched => self.found.as_ref().map(|(entry, _)| entry.live.clone()),
            Fate::Written(written) => Some(written.live.clone()),
            Fate::Deleted => None,
        }
    }

    /// Null if there is none.
    pub fn object(&self) -> Value {
        let mut object = match &self.fate {
            Fate::Untouched => self.original(),
            Fate::Written(written) => written.object.clone(),
            Fate::Deleted => Value::Null,
        };
        if let Some((_, status)) = &self.rolled_out {
            json::set(&mut object, "/status", Value::clone(status));
        }
        object
    }

    /// Null if there was none.
    pub fn original(&self) -> Value {
        self.found.as_ref().and_then(|(_, reply)| reply.parse().ok()).unwrap_or_default()
    }
}

impl Snapshot {
    pub fn new(namespaces: Namespaces, unwatched: Namespaces, plays_rollouts: bool) -> Self {
        Self { namespaces, unwatched, plays_rollouts, ..Self::default() }
    }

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
            matches!(kind, Kind::Secret | Kind::Request) || (kind == Kind::Copy && !self.plays_rollouts);
        match listed {
            Err(error) if error.is_forbidden() && is_dispensable => {}
            // The operator too can do without these.
            Err(error) if error.is_forbidden() && kind == Kind::ClusterIssuer => {
                self.are_cluster_issuers_hidden.set(true)
            }
            listed => listed.with_context(|| format!("cannot list {}", kind.info().plural))?,
        }
        Ok(())
    }

    /// Adds what says which roots the pods of other namespaces hold, since they may share an issuer. They are not
    /// played. Returns a warning if they cannot be seen.
    pub async fn add_distant_pods(&self, operator: &Operator) -> anyhow::Result<Option<String>> {
        let is_distant = |key: &Key| !self.namespaces.contains(&key.namespace);
        let lists =
            [Kind::Copy, Kind::Deployment, Kind::StatefulSet].map(|it| self.list(operator, it, "", &is_distant));
        match try_join_all(lists).await {
            Err(error) if error.is_forbidden() => {
                Ok(Some(format!("other namespaces on the same issuer may hold a change of CA up, unseen: {error}")))
            }
            listed => listed.map(|_| None).context("cannot list the workloads and copies of other namespaces"),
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
            let Ok(object) = reply.parse::<Object>() else { return };
            let key = Key::new(kind, object.body.text("/metadata/namespace"), object.body.text("/metadata/name"));
            if is_wanted(&key) {
                self.change(&key, |slot| slot.found = Some((Entry::read(kind, object).into(), reply.clone())));
            }
        };
        let query = match kind {
            Kind::Secret => Some(TLS_SECRETS),
            Kind::Copy => Some(("labelSelector", kind.watched_label())),
            _ => None,
        };
        client.list_each(apis.resource(kind), scope, query.as_slice(), keep).await
    }

    /// An operator without settings shows where it runs by the probes that it has ordered there.
    pub async fn place_operator(&mut self, Operator { apis, client, .. }: &Operator, known: Option<String>) {
        self.operator_namespace = known;
        if self.operator_namespace.is_none() && self.plays_rollouts && apis.version(Kind::Certificate).is_some() {
            let place = |it: &Value| {
                let is_probe =
                    Probe::is_named(it.text("/metadata/name")) && Issuer::of(it.at("/spec")).is_cluster_wide();
                is_probe.then(|| it.text("/metadata/namespace").to_owned())
            };
            let places =
                client.list_as(apis.resource(Kind::Certificate), "", &format!("!{INSTANCE_LABEL}"), place).await;
            self.operator_namespace = places.into_iter().flatten().flatten().next();
        }
    }

    /// Takes in an object that was read by name, or the news that there is none.
    pub fn learn(&self, key: &Key, reply: Option<Reply>) -> Result<(), Error> {
        // Another pass may have read it meanwhile, and even have written it.
        if self.get(key).is_none() {
            let entry =
                reply.as_ref().map(|reply| reply.parse().map(|it| Entry::read(key.kind, it).into())).transpose()?;
            self.change(key, |slot| slot.found = entry.zip(reply));
        }
        Ok(())
    }

    /// `None` if it has yet to be read.
    pub fn get(&self, key: &Key) -> Option<Slot> {
        let was_listed = is_listed(key.kind) && (!key.kind.is_namespaced() || self.namespaces.contains(&key.namespace));
        self.slots.borrow().get(key).cloned().or_else(|| was_listed.then(Slot::default))
    }

    /// The objects of a kind, as they were found.
    pub fn all_found(&self, kind: Kind) -> Vec<(Key, Rc<Live>)> {
        let slots = self.slots.borrow();
        let of_kind = slots.iter().filter(|(key, _)| key.kind == kind);
        of_kind.filter_map(|(key, slot)| Some((key.clone(), slot.found.as_ref()?.0.live.clone()))).collect()
    }

    /// Whether this is a copy whose name depends on a certificate or a root that does not exist yet.
    pub fn is_imagined_copy(&self, key: &Key) -> bool {
        let live = self.get(key).filter(|slot| slot.found.is_none()).and_then(|slot| slot.live());
        live.as_deref().and_then(Live::copy).is_some_and(|copy| {
            copy.secret.is_imagined() || self.invented_roots.borrow().iter().any(|root| copy.notes.trusts(*root))
        })
    }

    pub fn set_fate(&self, key: &Key, fate: Fate) {
        self.change(key, |slot| (slot.fate, slot.rolled_out) = (fate, None));
    }

    pub fn set_status(&self, key: &Key, live: Rc<Live>, status: Value) {
        self.change(key, |slot| slot.rolled_out = Some((live, status.into())));
    }

    fn change(&self, key: &Key, change: impl FnOnce(&mut Slot)) {
        let mut slots = self.slots.borrow_mut();
        let slot = slots.entry(key.clone()).or_default();
        let before = slot.live();
        change(slot);
        self.topics.borrow_mut().replace(key, before.as_deref(), slot.live().as_ref());
        let link = slot.live().and_then(|live| Some(key.sibling(key.kind, live.link()?)));
        self.links.borrow_mut().extend(link.map(|link| (link, key.name.clone())));
    }

    pub fn linked(&self, link: &Key) -> Vec<(Key, Rc<Live>)> {
        let links = self.links.borrow();
        let names = links.range((link.clone(), Rc::from(""))..).take_while(|(other, _)| other == link);
        let keys = names.map(|(_, name)| link.sibling(link.kind, name));
        let objects = keys.filter_map(|key| Some((key.clone(), self.get(&key)?.live()?)));
        objects.filter(|(_, live)| live.link() == Some(&link.name) && live.is_worth_caching()).collect()
    }

    pub fn scan(&self, kind: Kind, namespace: &str, visit: Visitor) -> ControlFlow<()> {
        let slots = self.slots.borrow();
        let within = slots.range(Key::new(kind, namespace, "")..).take_while(|(key, _)| key.is_within(kind, namespace));
        within
            .filter_map(|(_, slot)| slot.live())
            .filter(|live| live.is_worth_caching())
            .try_for_each(|live| visit(&live))
    }
}

fn is_listed(kind: Kind) -> bool {
    matches!(kind.info().role, Role::Child | Role::ChildAmongOthers | Role::Observed)
}
