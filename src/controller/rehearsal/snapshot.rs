//! A copy of the cluster: each object as it was found, and what the rehearsal has made of it since.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::Context;
use futures::future::try_join_all;
use serde_json::Value;

use crate::{
    cluster::{Error, Object, Reply},
    controller::{cache::Entry, operator::Operator},
    json::Json,
    plan::{Key, Kind, Live, Role, Topics},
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
}

#[derive(Clone, Default)]
pub struct Slot {
    pub found: Option<(Rc<Entry>, Reply)>,
    pub fate: Fate,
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
            Fate::Untouched => self.found.as_ref().map(|(entry, _)| entry.live.clone()),
            Fate::Written(written) => Some(written.live.clone()),
            Fate::Deleted => None,
        }
    }

    /// Null if there is none.
    pub fn object(&self) -> Value {
        match &self.fate {
            Fate::Untouched => self.original(),
            Fate::Written(written) => written.object.clone(),
            Fate::Deleted => Value::Null,
        }
    }

    /// Null if there was none.
    pub fn original(&self) -> Value {
        self.found.as_ref().and_then(|(_, reply)| reply.parse().ok()).unwrap_or_default()
    }
}

impl Snapshot {
    /// Lists each kind once, within `scope`, and keeps what is in `namespaces`.
    ///
    /// The operator lists only labelled children, and learns of a taken name when its create fails.
    /// Nothing is created here, so these lists have to show every name.
    pub async fn take(operator: &Operator, scope: &str, namespaces: &BTreeSet<Rc<str>>) -> anyhow::Result<Self> {
        let snapshot = Self::default();
        let kinds = Kind::ALL.iter().filter(|kind| is_listed(**kind) || **kind == Kind::Secret);
        let served = kinds.filter(|kind| operator.apis.version(**kind).is_some());
        try_join_all(served.map(|kind| snapshot.list(operator, *kind, scope, namespaces))).await?;
        Ok(snapshot)
    }

    async fn list(
        &self,
        Operator { apis, client, .. }: &Operator,
        kind: Kind,
        scope: &str,
        namespaces: &BTreeSet<Rc<str>>,
    ) -> anyhow::Result<()> {
        let keep = |reply: Reply| {
            // The operator too passes over an object that is nested too deeply to be read.
            let Ok(object) = reply.parse::<Object>() else { return };
            let key = Key::new(kind, object.body.text("/metadata/namespace"), object.body.text("/metadata/name"));
            if !kind.is_namespaced() || namespaces.contains(&key.namespace) {
                self.change(&key, |slot| slot.found = Some((Entry::read(kind, object), reply.clone())));
            }
        };
        let query = match kind {
            Kind::Secret => Some(TLS_SECRETS),
            Kind::Copy => Some(("labelSelector", kind.watched_label())),
            _ => None,
        };
        let scope = if kind.is_namespaced() { scope } else { "" };
        match client.list_each(apis.resource(kind), scope, query.as_slice(), keep).await {
            // Secrets are then read by name, requests only explain a wait, and the operator can do without the third.
            Err(error) if error.is_forbidden() && matches!(kind, Kind::Secret | Kind::Copy | Kind::Request) => {}
            Err(error) if error.is_forbidden() && kind == Kind::ClusterIssuer => {
                self.are_cluster_issuers_hidden.set(true)
            }
            listed => listed.with_context(|| format!("cannot list {}", kind.info().plural))?,
        }
        Ok(())
    }

    /// Takes in an object that was read by name, or the news that there is none.
    pub fn learn(&self, key: &Key, reply: Option<Reply>) -> Result<(), Error> {
        // Another pass may have read it meanwhile, and even have written it.
        if self.get(key).is_none() {
            let entry = reply.as_ref().map(|reply| reply.parse().map(|it| Entry::read(key.kind, it))).transpose()?;
            self.change(key, |slot| slot.found = entry.zip(reply));
        }
        Ok(())
    }

    /// `None` if it has yet to be read.
    pub fn get(&self, key: &Key) -> Option<Slot> {
        self.slots.borrow().get(key).cloned().or_else(|| is_listed(key.kind).then(Slot::default))
    }

    pub fn set_fate(&self, key: &Key, fate: Fate) {
        self.change(key, |slot| slot.fate = fate);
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

    pub fn any(&self, kind: Kind, namespace: &str, test: &dyn Fn(&Live) -> bool) -> bool {
        let slots = self.slots.borrow();
        let within = slots.range(Key::new(kind, namespace, "")..).take_while(|(key, _)| key.is_within(kind, namespace));
        within.filter_map(|(_, slot)| slot.live()).any(|live| live.is_worth_caching() && test(&live))
    }
}

fn is_listed(kind: Kind) -> bool {
    matches!(kind.info().role, Role::Child | Role::ChildAmongOthers | Role::Observed)
}
