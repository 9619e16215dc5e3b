//! The apps that a release brings up, some at rest and some in the middle of a change.

use super::Release;
use crate::{
    children::{deploy, kind_of, wait_reconciled},
    samples::supply_what_the_samples_name,
    support::*,
    takeover::imitation::{self, GoOperator},
};

pub const BUNDLE: &str = "rco-trust-bundle";
pub const TRUSTED_FROM: &str = "rc.app.stacks/trusted-from";
pub const RETIRE_AT: &str = "rc.app.stacks/retire-at";
/// The component that Config Sync and kapp have annotated.
pub const ANNOTATED: &str = "annotated";

const GO_RELEASES: [imitation::Release; 4] =
    [imitation::Release::V0_7, imitation::Release::V1_2, imitation::Release::V1_5, imitation::Release::V1_6];

pub fn annotated_component() -> Value {
    let annotations = json!({
        "config.k8s.io/owning-inventory": "config-management-system_root-sync",
        "configmanagement.gke.io/managed": "enabled",
        "configmanagement.gke.io/token": "0123abc",
        "configsync.gke.io/manager": ":root",
        "kapp.k14s.io/identity": "v1;shop/rc.app.stacks/RuntimeComponent/annotated;rc.app.stacks/v1",
        "kapp.k14s.io/original-diff-md5": "58e0494c51d30eb3494f7c9198986bb9",
        "example.com/team": "shop",
    });
    merged(component(ANNOTATED, json!({})), json!({"metadata": {"annotations": annotations}}))
}

pub struct Fleet {
    /// Also the operator's own namespace.
    pub samples: Namespace,
    /// `fleet.yaml`, and [`ANNOTATED`].
    pub extras: Namespace,
    /// The release's own manifests that set most fields, one namespace for each API.
    detailed: [Namespace; 2],
    /// One for each release of the Go operator.
    taken_over: Vec<Namespace>,
    /// `renewed` and `reconfigured` wait for a slot.
    pub queue: Namespace,
    /// The bundle has the new CA, and `app` waits for clients to see it.
    pub ca_announced: Namespace,
    /// `a` and `b` have certificates from the new CA. One is rolling, in the only slot, and the other waits.
    pub ca_rolling: Namespace,
}

impl Fleet {
    /// Makes the namespaces, and what is there before any operator of ours.
    pub async fn prepare(cluster: &Cluster) -> Self {
        let mut fleet = Self {
            samples: cluster.namespace_named("default").await,
            extras: cluster.namespace_named("extras").await,
            detailed: [cluster.namespace_named("detailed").await, cluster.namespace_named("detailed-legacy").await],
            taken_over: Vec::new(),
            queue: cluster.namespace_named("queue").await,
            ca_announced: cluster.namespace_named("ca-announced").await,
            ca_rolling: cluster.namespace_named("ca-rolling").await,
        };
        for release in GO_RELEASES {
            let ns = cluster.namespace("taken-over").await;
            GoOperator::deploy(release, &ns).await;
            fleet.taken_over.push(ns);
        }
        fleet.samples.configure(json!({"maxConcurrentRollouts": "1", "trustBundleDelay": "1h"})).await;
        fleet.at_rest().into_iter().for_each(Namespace::roll_out_automatically);
        fleet
    }

    /// Where nothing is under way.
    pub fn at_rest(&self) -> Vec<&Namespace> {
        [&self.samples, &self.extras].into_iter().chain(&self.detailed).chain(&self.taken_over).collect()
    }

    /// Where a change ends only when the test says so.
    pub fn under_way(&self) -> [&Namespace; 3] {
        [&self.queue, &self.ca_announced, &self.ca_rolling]
    }

    pub fn namespaces(&self) -> Vec<&Namespace> {
        self.at_rest().into_iter().chain(self.under_way()).collect()
    }

    pub async fn components(&self) -> Vec<Value> {
        let cluster = &self.samples.cluster;
        [cluster.list(COMPONENT).await, cluster.list(LEGACY_COMPONENT).await].concat()
    }

    /// Call with the release running.
    pub async fn bring_up(&self, release: &Release) {
        self.apply_manifests(release).await;
        for component in self.components().await {
            let ns = self.namespaces().into_iter().find(|ns| ns.name == namespace_of(&component)).unwrap();
            wait_reconciled(ns, &component).await;
            // Nothing here plays Knative, or the autoscaler outside the samples.
            if component["spec"]["createKnativeService"] != true && component["spec"]["autoscaling"].is_null() {
                ns.wait_condition(kind_of(&component), name_of(&component), "Ready", "True").await;
            }
        }

        launch(&self.ca_announced, "app", json!({})).await;
        // Its Deployment gets a note at the upgrade, and so a generation for its controller to observe.
        self.ca_announced.roll_out_automatically();
        announce_new_ca(&self.ca_announced, "app").await;
        self.stop_halfway_to_a_new_ca().await;
        self.queue_rollouts().await;
    }

    async fn apply_manifests(&self, release: &Release) {
        for sample in yaml_files_in(release.path("samples")) {
            self.samples.apply_file(sample.to_str().unwrap()).await;
        }
        supply_what_the_samples_name(&self.samples).await;

        self.extras.apply_file("tests/scenarios/upgrade/fleet.yaml").await;
        self.extras.apply(annotated_component()).await;

        for (ns, file) in self.detailed.iter().zip(["components.yaml", "legacy-components.yaml"]) {
            for secret in ["own", "public"] {
                ns.apply(Identity::self_signed(&["shop.example"], pki::VALID).secret(secret)).await;
            }
            ns.apply_file(release.path("tests/scenarios/takeover").join(file).to_str().unwrap()).await;
        }
    }

    async fn stop_halfway_to_a_new_ca(&self) {
        let ns = &self.ca_rolling;
        for name in ["a", "b"] {
            launch(ns, name, json!({})).await;
        }
        announce_new_ca(ns, "a").await;
        end_wait(ns, TRUSTED_FROM).await;
        eventually("one app to roll to the new CA while the other waits", || async {
            let apps = ns.list(COMPONENT).await;
            let is_queued = |app: &Value| condition(app, "Reconciled")["reason"] == "RolloutQueued";
            let is_rolling = |it: &Value| it["status"]["observedGeneration"] != it["metadata"]["generation"];
            let is_halfway = apps.iter().any(is_queued) && ns.list(DEPLOYMENT).await.iter().any(is_rolling);
            is_halfway.then_some(()).ok_or_else(|| apps.iter().map(describe).collect())
        })
        .await;
    }

    async fn queue_rollouts(&self) {
        let ns = &self.queue;
        let settings = |colour| object(CONFIG_MAP, "settings", json!({"data": {"COLOUR": colour}}));
        ns.apply(settings("green")).await;
        launch(ns, "renewed", json!({})).await;
        let spec = json!({"envFrom": [{"configMapRef": {"name": "settings"}}], "rollout": {"onConfigChange": true}});
        launch(ns, "reconfigured", spec).await;

        ns.renew("renewed-svc-tls-cm").await;
        ns.apply(settings("blue")).await;
        for name in ["renewed", "reconfigured"] {
            ns.wait_reason(COMPONENT, name, "Reconciled", "RolloutQueued").await;
        }
    }
}

/// Creates a component, and plays its first rollout.
pub async fn launch(ns: &Namespace, name: &str, spec: Value) {
    deploy(ns, component(name, spec)).await;
    ns.roll_out(DEPLOYMENT, name).await;
    ns.wait_condition(COMPONENT, name, "Ready", "True").await;
}

async fn announce_new_ca(ns: &Namespace, witness: &str) {
    ns.apply(Identity::authority("new", -pki::HOUR..365 * pki::DAY).secret("rco-custom-ca-tls")).await;
    ns.wait_reason(COMPONENT, witness, "Warning", "CaChanging").await;
}

/// Moves one of the times that the trust bundle waits for into the past, once it is noted there.
pub async fn end_wait(ns: &Namespace, annotation: &str) {
    let is_noted = |bundle: &Value| bundle["metadata"]["annotations"][annotation].is_string();
    ns.wait_until(CONFIG_MAP, BUNDLE, &format!("have {annotation}"), is_noted).await;
    ns.patch(CONFIG_MAP, BUNDLE, json!({"metadata": {"annotations": {annotation: rfc3339(now() - 1)}}})).await;
}
