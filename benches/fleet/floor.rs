//! The floor: a plain concurrent client that creates the components and their children.
//!
//! It copies the children that the operator made for the first component, and waits on the same
//! issuer. It reads nothing and writes no status, so no operator can do less.

use std::{cell::RefCell, collections::HashMap, time::Instant};

use futures::{StreamExt, stream};
use tokio::sync::mpsc;

use crate::{
    options::Options,
    progress::Milestone,
    results::{Contender, Figure, Trial},
    stage::{CONCURRENCY, Stage, default_component, name, record_requests},
    support::*,
};

const USER: &str = "floor";
const BEFORE_ISSUANCE: [Kind; 3] = [SERVICE_ACCOUNT, NETWORK_POLICY, CERTIFICATE];
const AFTER_ISSUANCE: [Kind; 2] = [DEPLOYMENT, SERVICE];

pub async fn fleet(options: &Options, size: usize) -> Trial {
    let stage = Stage::set(options, Contender::Floor).await;
    stage.operator.kill();
    let ns = &stage.ns;
    Rights::Admin.grant(&ns.cluster, USER, &[]).await;
    let client = Api::connect(&ns.cluster.plane().kubeconfig(USER)).await.within(&ns.name);
    let before = Templates::copy(ns, &BEFORE_ISSUANCE).await;
    let after = Templates::copy(ns, &AFTER_ISSUANCE).await;

    // A name comes through twice: when its component exists, and when its Certificate is Ready.
    let (jobs, mut queue) = mpsc::unbounded_channel();
    let issued = jobs.clone();
    let _watch = Milestone::Issued.watch(ns, move |name| drop(issued.send((name.to_owned(), None))));
    let waiting = RefCell::new(HashMap::new());
    let work = stream::poll_fn(|context| queue.poll_recv(context))
        .filter_map(|(name, uid): (String, Option<String>)| {
            let job = match uid {
                Some(uid) => {
                    waiting.borrow_mut().insert(name.clone(), uid.clone());
                    Some((&before, name, uid))
                }
                None => waiting.borrow_mut().remove(&name).map(|uid| (&after, name, uid)),
            };
            async { job }
        })
        .take(2 * size)
        .for_each_concurrent(CONCURRENCY, async |(templates, name, uid)| {
            templates.create(&client, &name, &uid).await;
        });
    let components = stream::iter(1..=size).for_each_concurrent(CONCURRENCY, async |index| {
        let created = ns.create(default_component(index)).await;
        let _ = jobs.send((name(index), Some(text(&created["metadata"]["uid"]).into())));
    });

    let (mut trial, mark, start) = (Trial::default(), Mark::now(), Instant::now());
    let clients = tokio::time::timeout(secs(options.limit), async { tokio::join!(components, work) });
    let (_, seconds) = tokio::join!(clients, stage.reach(Milestone::Deployed, size, start, &mut trial));
    trial.record(Figure::DeployedSeconds, seconds);
    record_requests(&mut trial, &ns.cluster.audit().requests(USER, mark), size);
    trial
}

/// Children of the first component, as JSON text without what the server filled in.
pub struct Templates {
    children: Vec<String>,
    owner_uid: String,
}

impl Templates {
    pub async fn copy(ns: &Namespace, kinds: &[Kind]) -> Self {
        let owner = ns.get(COMPONENT, &name(0)).await;
        let mut children = Vec::new();
        for &kind in kinds {
            let mut all = ns.list(kind).await.into_iter();
            let child = all.find(|child| is_owned_by(child, &owner));
            children.push(as_sent(child.unwrap_or_else(|| panic!("no {} to copy", kind.name))).to_string());
        }
        Self { children, owner_uid: text(&owner["metadata"]["uid"]).into() }
    }

    pub fn render(&self, component: &str, uid: &str) -> impl Iterator<Item = Value> {
        self.children.iter().map(move |child| {
            let child = child.replace(&name(0), component).replace(&self.owner_uid, uid);
            serde_json::from_str(&child).expect("a child is JSON")
        })
    }

    async fn create(&self, client: &Api, component: &str, uid: &str) {
        for child in self.render(component, uid) {
            client.create(child).await;
        }
    }
}

fn as_sent(mut child: Value) -> Value {
    const ASSIGNED: [(&str, &[&str]); 3] = [
        ("", &["status"]),
        ("/metadata", &["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"]),
        ("/spec", &["clusterIP", "clusterIPs"]),
    ];
    for (parent, fields) in ASSIGNED {
        if let Some(parent) = child.pointer_mut(parent).and_then(Value::as_object_mut) {
            parent.retain(|field, _| !fields.contains(&field.as_str()));
        }
    }
    child
}
