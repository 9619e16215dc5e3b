//! A fleet of members that call each other, within and across namespaces.

use std::time::Instant;

use futures::{StreamExt, stream};

use crate::{
    options::{Options, Signer},
    progress::{Milestone, Progress},
    results::{Contender, Figure, Trial},
    stage::{CONCURRENCY, Stage, name, record_requests},
    support::{cluster::CLUSTER_RESOURCE_NAMESPACE, pki, *},
};

pub const PER_NAMESPACE: usize = 20;
/// The members form a ring, and each calls those that are this far ahead. The last is in another namespace.
const STRIDES: [usize; 3] = [1, 7, PER_NAMESPACE + 3];
/// In a smaller ring, a member could call itself.
pub const LEAST_SIZE: u64 = STRIDES[2] as u64 + 1;
pub const COMPANY: &str = "company";

pub struct Mesh {
    pub stage: Stage,
    pub size: usize,
    /// The members take turns with these.
    pub trusts: [Value; 2],
    namespaces: Vec<Namespace>,
}

impl Mesh {
    /// Prepares all but the members.
    pub async fn set(options: &Options, size: usize, signer: Signer) -> Self {
        let cluster = Cluster::private().start().await;
        let own = cluster.namespace_named("fleet").await;
        let mut settings = json!({
            "maxConcurrentRollouts": options.concurrent_rollouts.to_string(),
            "minRolloutInterval": "0s",
            "trustBundleDelay": "1s",
        });
        if signer == Signer::ServiceIssuer {
            install_new_ca(&cluster).await;
            cluster.create(object(CLUSTER_ISSUER, COMPANY, json!({"spec": {"ca": {"secretName": COMPANY}}}))).await;
            settings["serviceIssuer"] = format!("ClusterIssuer/{COMPANY}").into();
        }
        own.configure(settings).await;
        let stage = Stage::set_in(own, options, Contender::Operator).await;
        let namespaces = stream::iter(0..size.div_ceil(PER_NAMESPACE)).then(|_| cluster.namespace("team"));
        let namespaces: Vec<_> = namespaces.collect().await;
        namespaces.iter().for_each(Namespace::roll_out_automatically);
        Self { stage, size, trusts: ["java", "node"].map(|runtime| json!({"runtime": runtime})), namespaces }
    }

    /// Creates the members, and records what it takes until all are Ready and the operator is idle.
    pub async fn bring_up(&mut self, trial: &mut Trial) {
        self.stage.progress = Progress::follow(&self.stage.ns.cluster);
        let (stage, size) = (&self.stage, self.size);
        let (mark, cpu, start) = (Mark::now(), stage.cpu_millis(), Instant::now());
        let create = async |index| drop(self.namespace(index).create(self.member(index)).await);
        stream::iter(0..size).for_each_concurrent(CONCURRENCY, create).await;
        let seconds = stage.reach(Milestone::Ready, size, start, trial).await;
        trial.record(Figure::ReadySeconds, seconds);
        stage.fall_idle(start, trial).await;
        trial.record(Figure::CpuMillisEach, (stage.cpu_millis() - cpu) / size as f64);
        record_requests(trial, &stage.operator.activity_since(mark), size);
        // Three watches of the whole fleet would take CPU time from what follows.
        self.stage.progress = Progress::follow(&self.stage.ns);
    }

    pub fn namespace(&self, index: usize) -> &Namespace {
        &self.namespaces[index / PER_NAMESPACE]
    }

    /// The stage's own component has the first name.
    pub fn name(&self, index: usize) -> String {
        name(index + 1)
    }

    fn member(&self, index: usize) -> Value {
        let peer = |index: usize| json!({"name": self.name(index), "namespace": self.namespace(index).name});
        let to = STRIDES.map(|stride| peer((index + stride) % self.size));
        let from = STRIDES.map(|stride| peer((index + self.size - stride) % self.size));
        component(&self.name(index), json!({"connections": {"to": to, "from": from}, "trust": self.trusts[index % 2]}))
    }
}

/// Puts a new CA behind the ClusterIssuer.
pub async fn install_new_ca(cluster: &Cluster) {
    let ca = Identity::authority("Company CA", -pki::HOUR..3650 * pki::DAY);
    cluster.within(CLUSTER_RESOURCE_NAMESPACE).apply(ca.secret(COMPANY)).await;
}

/// The certificate of the CA that is behind the ClusterIssuer now.
pub async fn present_root(cluster: &Cluster) -> String {
    secret_entry(&cluster.within(CLUSTER_RESOURCE_NAMESPACE).get(SECRET, COMPANY).await, "tls.crt")
}
