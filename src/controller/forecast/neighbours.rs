//! The components that were not selected, and that the selected ones depend on.
//!
//! A member's rollouts wait for those of its peers and of its namespace, so all of these are planned for too.

use std::{collections::BTreeMap, rc::Rc};

use anyhow::{Context, bail};

use super::{snapshot::Namespaces, subject::Subject};
use crate::{api::Api, cluster::Error, controller::operator::Operator, plan::Kind};

type Components = Vec<Subject>;

#[derive(Default)]
pub struct Neighbours {
    /// Every v1 component in the selected namespaces, in their peers', and so on. The selected ones are among them.
    pub components: Components,
    pub namespaces: Namespaces,
    /// Peers' namespaces that the user may not look into.
    pub hidden: Namespaces,
}

impl Neighbours {
    pub async fn gather(operator: &Operator, selected: &[Subject], unwatched: &Namespaces) -> anyhow::Result<Self> {
        let (mut all, mut everywhere) = (Self::default(), None);
        let mut pending: Namespaces = selected.iter().map(|it| it.key.namespace.clone()).collect();
        // An edit that is being tried may name peers that the cluster's component does not.
        pending.extend(selected.iter().flat_map(Subject::peer_namespaces).filter(|it| !unwatched.contains(it)));
        while let Some(namespace) = pending.pop_last() {
            // One list for the whole cluster serves for all further namespaces, if the user may make it.
            if everywhere.is_none() && !(all.namespaces.is_empty() && pending.is_empty()) {
                everywhere = Some(list(operator, "").await.context("cannot list the components")?);
            }
            let components = match &mut everywhere {
                Some(Some(everywhere)) => Some(everywhere.remove(&namespace)),
                _ => (list(operator, &namespace).await)
                    .with_context(|| format!("cannot list the components in {namespace}"))?
                    .map(|mut listed| listed.remove(&namespace)),
            };
            if components.is_some() { &mut all.namespaces } else { &mut all.hidden }.insert(namespace);
            for subject in components.flatten().unwrap_or_default() {
                let is_new =
                    |it: &Rc<str>| [&all.namespaces, &all.hidden, unwatched].iter().all(|set| !set.contains(it));
                pending.extend(subject.peer_namespaces().filter(is_new));
                all.components.push(subject);
            }
        }
        for subject @ Subject { key, .. } in selected {
            if let Some(namespace) = subject.peer_namespaces().find(|it| all.hidden.contains(it)) {
                bail!(
                    "cannot plan for {key}: it has peers in the namespace {namespace}, where you may not list the components"
                );
            }
        }
        Ok(all)
    }
}

/// By namespace. `None` if the user may not list them.
async fn list(
    Operator { apis, client, .. }: &Operator,
    scope: &str,
) -> Result<Option<BTreeMap<Rc<str>, Components>>, Error> {
    let replies = match apis.version(Kind::Component) {
        Some(_) => client.list_as(apis.resource(Kind::Component), scope, &[], Ok).await,
        None => Ok(Vec::new()),
    };
    if replies.as_ref().is_err_and(Error::is_forbidden) {
        return Ok(None);
    }
    let mut listed = BTreeMap::<_, Components>::new();
    for reply in replies? {
        if let Some(subject) = Subject::read(Api::V1, &reply)? {
            listed.entry(subject.key.namespace.clone()).or_default().push(subject);
        }
    }
    Ok(Some(listed))
}
