//! `plan`, `status` and `reissue`, for components with connections.

use super::{prediction::Prediction, *};

/// `web` in one namespace calls `api` in another, each on its namespace's CA.
pub struct Fleet {
    pub front: Namespace,
    pub back: Namespace,
    pub own: Namespace,
    operator: Operator,
}

impl Fleet {
    pub async fn start() -> Self {
        let cluster = Cluster::shared().await;
        let (front, back, own) =
            (cluster.namespace("front").await, cluster.namespace("back").await, cluster.namespace("own").await);
        own.configure(json!({"trustBundleDelay": "1s", "minRolloutInterval": "0s"})).await;
        let watched = [&*front.name, &back.name, &own.name];
        let operator = cluster.operator().watching(&watched).own_namespace(&own.name).start().await;
        front.roll_out_automatically();
        back.roll_out_automatically();
        front.create(component("web", calls(&back, "api"))).await;
        back.create(component("api", admits(&front))).await;
        back.create(component("plain", json!({}))).await;
        let fleet = Self { front, back, own, operator };
        fleet.rest().await;
        fleet
    }

    /// Waits until all is rolled out, no root is changing, and each member has one copy.
    pub async fn rest(&self) {
        eventually_within(secs(120), "the fleet to come to rest", || async {
            self.operator.settle().await;
            for ns in [&self.front, &self.back] {
                let (components, secrets) = (ns.list(COMPONENT).await, ns.list(SECRET).await);
                for it in &components {
                    let is_its_copy =
                        |secret: &&Value| secret["metadata"]["labels"]["rc.app.stacks/copy"] == name_of(it);
                    let is_at_rest = is_true(it, "Ready")
                        && !is_true(it, "Warning")
                        && it["status"]["observedGeneration"] == it["metadata"]["generation"]
                        && it["status"]["rotation"].is_null()
                        && secrets.iter().filter(is_its_copy).count() <= 1;
                    is_at_rest.then_some(()).ok_or_else(|| describe(it))?;
                }
                let bundle = ns.find(CONFIG_MAP, "rco-trust-bundle").await.unwrap_or_default();
                let roots = text(&bundle["data"]["ca.crt"]).matches("BEGIN").count();
                (roots == 1).then_some(()).ok_or(format!("{roots} roots in the bundle of {}", ns.name))?;
            }
            Ok(())
        })
        .await;
    }

    /// Returns a new ClusterIssuer, as `serviceIssuer` would name it.
    pub async fn found_company(&self) -> String {
        let (cluster, company) = (&self.own.cluster, cluster::unique("company"));
        let ca = Identity::authority("company", -pki::HOUR..900 * pki::DAY).secret(&company);
        cluster.within(cluster::CLUSTER_RESOURCE_NAMESPACE).create(ca).await;
        cluster.create(object(CLUSTER_ISSUER, &company, json!({"spec": {"ca": {"secretName": company}}}))).await;
        cluster.wait_condition(CLUSTER_ISSUER, &company, "Ready", "True").await;
        format!("ClusterIssuer/{company}")
    }

    pub fn flags(&self, ns: &Namespace) -> String {
        format!("-n {} --operator-namespace {}", ns.name, self.own.name)
    }

    /// Plans for each namespace by itself, lets the operator work, and checks what was restarted and reissued.
    async fn come_true(&mut self, until: impl AsyncFn(&Self)) -> [Prediction; 2] {
        let front = Prediction::make(&[&self.front], &self.flags(&self.front)).await;
        let back = Prediction::make(&[&self.back], &self.flags(&self.back)).await;
        self.operator.restart().await;
        until(self).await;
        self.rest().await;
        self.operator.terminate().await;
        front.assert_disruptions_came_true(&[&self.front]).await;
        back.assert_disruptions_came_true(&[&self.back]).await;
        [front, back]
    }

    async fn assert_nothing_is_planned(&self, user: &User) {
        for ns in [&self.front, &self.back] {
            let outcome = user.run(&format!("plan {}", self.flags(ns))).await;
            outcome.assert(0, &["0 with changes"]);
            assert_eq!((outcome.stdout.lines().count(), &*outcome.stderr), (2, ""), "{}", outcome.stdout);
        }
    }
}

pub fn calls(ns: &Namespace, name: &str) -> Value {
    json!({"connections": {"to": [{"name": name, "namespace": ns.name}]}, "trust": {"runtime": "node"}})
}

pub fn admits(ns: &Namespace) -> Value {
    json!({"connections": {"from": [{"namespace": ns.name}]}, "trust": {"runtime": "java", "publicRoots": false}})
}

pub fn names(ns: &Namespace, names: &[&str]) -> Vec<String> {
    names.iter().map(|name| format!("{}/{name}", ns.name)).collect()
}

#[tokio::test]
async fn a_fleet_at_rest_has_nothing_planned_and_shows_its_connections() {
    let fleet = Fleet::start().await;
    fleet.operator.terminate().await;
    let Fleet { front, back, own, .. } = &fleet;
    let admin = User::with(Rights::Admin, &front.cluster).await;
    fleet.assert_nothing_is_planned(&admin).await;
    admin.run(&format!("status -n {}", front.name)).await.assert(0, &["ROLLOUT CONNECTIONS", "to:1/1"]);
    let graph = admin.run(&format!("status -n {} --graph", back.name)).await;
    graph.assert(0, &["n0[\"api\"]", "n1([\"any pod\"]) n2[\"web\"]", "n1 -.->|\"Allowed\"| n0 n2 --> n0"]);

    let tenant = User::with(Rights::None, &front.cluster).await;
    let read = [json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]})];
    for ns in [front, own] {
        rights::grant_rules(&ns.cluster, &tenant.name, Some(&ns.name), &read).await;
    }
    let refusal = format!("it has peers in the namespace {}", back.name);
    tenant.run(&format!("plan {}", fleet.flags(front))).await.assert(1, &[&refusal]);
    rights::grant_rules(&back.cluster, &tenant.name, Some(&back.name), &read).await;
    fleet.assert_nothing_is_planned(&tenant).await;
}

#[tokio::test]
async fn plan_foresees_a_store_of_public_roots() {
    let mut fleet = Fleet::start().await;
    fleet.operator.terminate().await;
    let back = fleet.back.clone();
    back.patch(COMPONENT, "plain", json!({"spec": {"trust": {"runtime": "spring-boot", "mutual": true}}})).await;
    let [_, in_back] = fleet.come_true(async |_| {}).await;
    assert_eq!(in_back.names("restarts"), names(&back, &["plain"]));
    in_back.assert_came_true(&[&back]).await;
    assert!(in_back.names("changes").iter().any(|it| it.contains("/rco-public-p12-")));
    fleet.assert_nothing_is_planned(&User::with(Rights::Admin, &back.cluster).await).await;
}

#[tokio::test]
async fn plan_foresees_a_new_member_and_a_new_connection() {
    let mut fleet = Fleet::start().await;
    fleet.operator.terminate().await;
    let (front, back) = (fleet.front.clone(), fleet.back.clone());

    // One is new, on a root that its callee trusts already. The other runs, and becomes a member.
    front.create(component("cron", calls(&back, "api"))).await;
    back.patch(COMPONENT, "plain", json!({"spec": {"trust": {"runtime": "go"}}})).await;
    let [in_front, in_back] = fleet.come_true(async |_| {}).await;
    assert_eq!((in_front.names("restarts"), in_back.names("restarts")), (vec![], names(&back, &["plain"])));
    let created = in_front.names("changes");
    assert!(names(&front, &["cron", "cron-tls-pending"]).iter().all(|it| created.contains(it)), "{created:?}");
    in_back.assert_came_true(&[&back]).await;

    // The callee must trust the caller's root before the caller gets its address.
    back.patch(COMPONENT, "plain", json!({"spec": admits(&front)})).await;
    front.patch(COMPONENT, "cron", json!({"spec": calls(&back, "plain")})).await;
    let user = User::with(Rights::Admin, &front.cluster).await;
    let outcome = user.run(&format!("plan {}", fleet.flags(&front))).await;
    let bystander = format!("{}/plain is not selected, and would restart too", back.name);
    outcome.assert(3, &["env[PLAIN_URL]", "RESTART Deployment cron", &bystander]);
    let secrets = [front.list(SECRET).await, back.list(SECRET).await].concat();
    let [in_front, in_back] = fleet.come_true(async |_| {}).await;
    assert_eq!(
        (in_front.names("restarts"), in_back.names("restarts")),
        (names(&front, &["cron"]), names(&back, &["plain"]))
    );
    in_front.assert_came_true(&[&front]).await;
    in_back.assert_came_true(&[&back]).await;
    prediction::assert_keeps_secret(&format!("{}{}{}", outcome.stdout, in_front.report, in_back.report), &secrets);
}

#[tokio::test]
async fn plan_foresees_the_move_to_one_issuer() {
    let mut fleet = Fleet::start().await;
    fleet.operator.terminate().await;
    let (cluster, issuer) = (fleet.own.cluster.clone(), fleet.found_company().await);
    fleet.own.patch(CONFIG_MAP, "runtime-component-operator", json!({"data": {"serviceIssuer": issuer}})).await;

    let user = User::with(Rights::Admin, &cluster).await;
    let probe = format!("create Certificate {}/rco-probe-", fleet.own.name);
    let phrases = [&probe, "REISSUE Certificate web-svc-tls-cm, after a wait", "RESTART Deployment web, up to 3 times"];
    user.run(&format!("plan {}", fleet.flags(&fleet.front))).await.assert(3, &phrases);
    let has_moved = async |fleet: &Fleet| {
        for (ns, name) in [(&fleet.front, "web"), (&fleet.back, "api"), (&fleet.back, "plain")] {
            ns.wait_field(COMPONENT, name, "/status/certificate/issuer", issuer.as_str()).await;
        }
    };
    let [_, in_back] = fleet.come_true(has_moved).await;
    assert_eq!(in_back.names("restarts"), names(&fleet.back, &["api", "plain"]));
    assert_eq!(in_back.names("reissues"), names(&fleet.back, &["api-svc-tls-cm", "plain-svc-tls-cm"]));
    fleet.assert_nothing_is_planned(&user).await;
}

#[tokio::test]
async fn plan_foresees_a_peers_new_ca_and_says_who_would_hold_it_up() {
    let mut fleet = Fleet::start().await;
    fleet.operator.terminate().await;
    let (front, back) = (fleet.front.clone(), fleet.back.clone());
    back.create(Identity::authority("next", -pki::HOUR..900 * pki::DAY).secret("rco-custom-ca-tls")).await;
    front.patch(COMPONENT, "web", json!({"spec": {"suspend": true}})).await;
    let user = User::with(Rights::Admin, &back.cluster).await;
    let held = format!("stays in the phase Trust: Waiting for every pod of {}/web", front.name);
    let outcome = user.run(&format!("plan {}", fleet.flags(&back))).await;
    outcome.assert(3, &[&held, "RESTART Deployment api: "]);
    assert!(!outcome.stdout.contains("REISSUE    Certificate api"), "{}", outcome.stdout);

    front.patch(COMPONENT, "web", json!({"spec": {"suspend": null}})).await;
    let outcome = user.run(&format!("plan {}", fleet.flags(&front))).await;
    outcome.assert(3, &["RESTART Deployment web, up to 2 times", "0 with a reissue"]);
    let has_moved = async |fleet: &Fleet| {
        drop(fleet.back.wait_field(CERTIFICATE, "api-svc-tls-cm", "/status/revision", 2).await);
    };
    let [_, in_back] = fleet.come_true(has_moved).await;
    assert_eq!(in_back.names("reissues"), names(&back, &["api-svc-tls-cm", "plain-svc-tls-cm"]));
}

#[tokio::test]
async fn plan_prints_nothing_of_a_copy_that_changes_in_place() {
    let ns = Cluster::shared().await.namespace("hush").await;
    ns.roll_out_automatically();
    let operator = ns.operator().start().await;
    ns.create(component("app", json!({"trust": {"runtime": "java"}, "rollout": {"onCertificateRenewal": false}})))
        .await;
    ns.wait_condition(COMPONENT, "app", "Ready", "True").await;
    operator.terminate().await;
    ns.renew("app-svc-tls-cm").await;
    let user = User::with(Rights::Admin, &ns.cluster).await;
    let outcome = user.run(&format!("plan -n {0} --operator-namespace {0}", ns.name)).await;
    outcome.assert(0, &["update Secret app-tls-", "~ data[\"tls.key\"]: (withheld)"]);
    let printed = format!("{}{}{}", outcome.stdout, outcome.stderr, Prediction::of(&ns).await.report);
    prediction::assert_keeps_secret(&printed, &ns.list(SECRET).await);
}

#[tokio::test]
async fn reissue_follows_a_members_key_into_its_copy_and_skips_the_queue() {
    let ns = Cluster::shared().await.namespace("urgent").await;
    ns.configure(json!({"maxConcurrentRollouts": "1"})).await;
    let _operator = ns.operator().start().await;
    for name in ["app", "slow"] {
        ns.create(component(name, json!({"trust": {}}))).await;
        ns.roll_out(DEPLOYMENT, name).await;
        ns.wait_condition(COMPONENT, name, "Ready", "True").await;
    }
    let mounted_key = async || {
        let volumes = ns.get(DEPLOYMENT, "app").await["spec"]["template"]["spec"]["volumes"].take();
        let volume = items(&volumes).iter().find(|volume| volume["name"] == "svc-certificate").unwrap();
        secret_entry(&ns.get(SECRET, text(&volume["secret"]["secretName"])).await, "tls.key")
    };
    let old_key = mounted_key().await;
    ns.renew("slow-svc-tls-cm").await;
    ns.wait_condition(COMPONENT, "slow", "Ready", "False").await;

    let (user, command) =
        (User::with(Rights::Admin, &ns.cluster).await, format!("reissue app -n {} --now --wait", ns.name));
    let (outcome, _) = tokio::join!(user.run(&command), async {
        ns.wait_until(DEPLOYMENT, "app", "restart", |it| {
            it["metadata"]["generation"] != it["status"]["observedGeneration"]
        })
        .await;
        ns.roll_out(DEPLOYMENT, "app").await
    });
    outcome.assert(0, &["every pod has the new certificate"]);
    let new_key = secret_entry(&ns.get(SECRET, "app-svc-tls-cm").await, "tls.key");
    assert!(mounted_key().await == new_key && new_key != old_key);
}
