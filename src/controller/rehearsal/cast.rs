//! The components that were not selected, and that the selected ones depend on.
//!
//! A member's rollouts wait for those of its peers and of its namespace, so all of these are played too.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::{Context, bail};

use super::pass::Subject;
use crate::{
    api::Api,
    cluster::{Error, Reply},
    controller::operator::Operator,
    plan::Kind,
};

pub type Namespaces = BTreeSet<Rc<str>>;
type Components = Vec<(Subject, Reply)>;

#[derive(Default)]
pub struct Cast {
    /// Every v1 component in the selected namespaces, in their peers', and so on. The selected ones are among them.
    pub components: Components,
    pub namespaces: Namespaces,
    /// Peers' namespaces that the user may not look into.
    pub hidden: Namespaces,
}

impl Cast {
    pub async fn gather(operator: &Operator, selected: &[Subject], unwatched: &Namespaces) -> anyhow::Result<Self> {
        let (mut cast, mut listed) = (Self::default(), Listed::default());
        let mut pending = Vec::from_iter(Namespaces::from_iter(selected.iter().map(|it| it.key.namespace.clone())));
        while let Some(namespace) = pending.pop() {
            if cast.namespaces.contains(&namespace) || cast.hidden.contains(&namespace) {
                continue;
            }
            let has_several = !(cast.namespaces.is_empty() && pending.is_empty());
            let components = match listed.take(operator, &namespace, has_several).await {
                Err(error) if error.is_forbidden() => {
                    cast.hidden.insert(namespace);
                    continue;
                }
                components => components.with_context(|| format!("cannot list the components in {namespace}"))?,
            };
            let peers = components.iter().flat_map(|(subject, _)| subject.peer_namespaces());
            pending.extend(Namespaces::from_iter(peers).difference(unwatched).cloned());
            cast.components.extend(components);
            cast.namespaces.insert(namespace);
        }
        for subject in selected {
            if let Some(namespace) = subject.peer_namespaces().find(|it| cast.hidden.contains(it)) {
                bail!(
                    "cannot plan for {}: it has peers in the namespace {namespace}, where you may not list the components",
                    subject.key
                );
            }
        }
        Ok(cast)
    }
}

/// One list for the whole cluster serves for all further namespaces, if the user may make it.
#[derive(Default)]
struct Listed {
    everywhere: Option<BTreeMap<Rc<str>, Components>>,
    is_everywhere_forbidden: bool,
}

impl Listed {
    async fn take(&mut self, operator: &Operator, namespace: &str, has_several: bool) -> Result<Components, Error> {
        if has_several && self.everywhere.is_none() && !self.is_everywhere_forbidden {
            match list(operator, "").await {
                Err(error) if error.is_forbidden() => self.is_everywhere_forbidden = true,
                all => {
                    let by_namespace = self.everywhere.insert(BTreeMap::new());
                    all?.into_iter()
                        .for_each(|it| by_namespace.entry(it.0.key.namespace.clone()).or_default().push(it));
                }
            }
        }
        match &mut self.everywhere {
            Some(by_namespace) => Ok(by_namespace.remove(namespace).unwrap_or_default()),
            None => list(operator, namespace).await,
        }
    }
}

async fn list(Operator { apis, client, .. }: &Operator, namespace: &str) -> Result<Components, Error> {
    let mut replies = Vec::new();
    if apis.version(Kind::Component).is_some() {
        client.list_each(apis.resource(Kind::Component), namespace, &[], |reply| replies.push(reply)).await?;
    }
    let read = |reply: Reply| Ok(Subject::read(Api::V1, &reply)?.map(|subject| (subject, reply)));
    replies.into_iter().map(read).filter_map(Result::transpose).collect()
}
