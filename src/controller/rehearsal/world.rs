//! The [`World`] of a rehearsed pass. Objects come from the snapshot, and the rest from a real pass's view.

use std::{ops::ControlFlow, rc::Rc};

use anyhow::{Context, bail};
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::snapshot::{Fate, Snapshot};
use crate::{
    api::Component,
    certs::InstalledFields,
    cluster::{Error, MANAGER, fields},
    controller::{cache::Outcome, view::View},
    json::Json,
    plan::{
        self, Bundle, Key, Kind, Live, Need, Plan, Pod, PodQuery, Query, Reason, Serving, Settings, Step, Topic,
        Visitor, World,
    },
};

pub struct Stage<'a> {
    pub view: &'a View<'a>,
    pub snapshot: &'a Snapshot,
    pub now: Timestamp,
}

impl Stage<'_> {
    /// Plans until the plan, and the cert-manager that will answer it, have all that they need.
    pub async fn make_plan(&self, component: &Component) -> anyhow::Result<Plan> {
        loop {
            match plan::plan(component, self).and_then(|plan| self.with_its_secrets(plan)) {
                Ok(plan) => return Ok(plan),
                Err(Need::Lookup(key)) => self.fetch(&key).await?,
                Err(Need::Lookups(keys)) => {
                    for key in &keys {
                        self.fetch(key).await?;
                    }
                }
                Err(Need::Read(query)) => self.answer(query).await?,
                Err(Need::Pods(query)) => self.view.list_pods(query).await,
                Err(Need::Sync) => bail!("cannot tell what the cluster serves"),
                Err(Need::Unavailable(blocker)) => return Ok(Plan::blocked(component, blocker)),
            }
        }
    }

    fn with_its_secrets(&self, plan: Plan) -> Step<Plan> {
        for write in plan.writes.iter().filter(|write| write.key.kind == Kind::Certificate) {
            self.lookup(&write.key.sibling(Kind::Secret, write.object.text("/spec/secretName")))?;
        }
        Ok(plan)
    }

    /// The view asks for an object's Events by the UID that its cache has, so it is shown the object first.
    async fn answer(&self, query: Query) -> Result<(), Error> {
        let (view, key) = (self.view, query.key());
        if let Some((_, reply)) = self.snapshot.get(key).and_then(|slot| slot.found)
            && view.entry(key).is_none()
        {
            view.take_in(key, view.operator.cache.ticket(key), Outcome::Found(&reply))?;
        }
        view.answer(query).await;
        Ok(())
    }

    async fn fetch(&self, key: &Key) -> anyhow::Result<()> {
        let reply = match self.view.fetch(key).await {
            // For a component that is no member, the ledger in the operator's namespace can only add a warning.
            Err(error) if error.is_forbidden() && !self.snapshot.plays_rollouts && is_ledger(key) => Ok(None),
            reply => reply,
        };
        let learnt = reply.and_then(|reply| self.snapshot.learn(key, reply));
        learnt.with_context(|| format!("cannot read {} {key}", key.kind))
    }
}

fn is_ledger(key: &Key) -> bool {
    key.kind == Kind::ConfigMap && key.name.starts_with(Bundle::LEDGER_PREFIX)
}

impl World for Stage<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }

    fn watching_since(&self) -> Timestamp {
        self.view.watching_since()
    }

    fn settings(&self) -> &Settings {
        self.view.settings()
    }

    fn kubernetes(&self) -> Option<semver::Version> {
        self.view.kubernetes()
    }

    fn watches(&self, namespace: &str) -> bool {
        !self.snapshot.unwatched.contains(namespace)
    }

    fn own_namespace(&self) -> String {
        self.snapshot.operator_namespace.clone().unwrap_or_else(|| MANAGER.to_owned())
    }

    fn serving(&self, kind: Kind) -> Step<Serving> {
        self.view.serving(kind)
    }

    fn certificate_fields(&self) -> Rc<InstalledFields> {
        self.view.certificate_fields()
    }

    fn get(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        if !self.serves(key.kind)? {
            return Ok(None);
        }
        if key.kind == Kind::ClusterIssuer && self.snapshot.are_cluster_issuers_hidden.get() {
            return Err(Need::Unavailable(Reason::Forbidden.because("Cannot list the ClusterIssuers")));
        }
        Ok(self.snapshot.get(key).ok_or_else(|| Need::Lookup(key.clone()))?.live())
    }

    fn lookup(&self, key: &Key) -> Step<Option<Rc<Live>>> {
        self.get(key)
    }

    fn read(&self, query: &Query) -> Step<Rc<Value>> {
        Ok(Rc::new(match (query, self.snapshot.get(query.key())) {
            (Query::Object(_), Some(slot)) => slot.object(),
            (Query::Owned(_), Some(slot)) => match &slot.fate {
                Fate::Written(written) => written.owned.clone(),
                _ => fields::owned(&slot.object(), self.view.takeover),
            },
            _ => return self.view.read(query),
        }))
    }

    fn pods(&self, query: PodQuery) -> Step<Rc<[Pod]>> {
        if query == PodQuery::ThisComponent && self.snapshot.rolled_out.borrow().contains(self.view.component) {
            return Ok(Rc::default());
        }
        let (pods, rolled_out) = (self.view.pods(query)?, self.snapshot.rolled_out.borrow());
        let is_left = |pod: &&Pod| !rolled_out.contains(&self.view.component.sibling(Kind::Component, &pod.component));
        Ok(pods.iter().filter(is_left).cloned().collect())
    }

    fn linked(&self, key: &Key) -> Step<Vec<(Key, Rc<Live>)>> {
        Ok(self.snapshot.linked(key))
    }

    fn scan(&self, kind: Kind, visit: Visitor) -> Step<ControlFlow<()>> {
        Ok(self.snapshot.scan(kind, &self.view.component.namespace, visit))
    }

    fn related(&self, topic: &Topic) -> Step<Vec<(Key, Rc<Live>)>> {
        Ok(self.snapshot.topics.borrow().related(topic))
    }

    /// A rollout that has to wait for its turn restarts the pods all the same.
    fn has_rollout_slot(&self) -> bool {
        true
    }
}
