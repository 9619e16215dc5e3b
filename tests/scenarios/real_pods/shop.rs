//! A small system with default settings: Traefik, a Node app, a Spring Boot app and a PostgreSQL that is no component.

use std::{cell::RefCell, time::Instant};

use super::{
    apps::{App, Link, NAME_LABEL, exec},
    killable::Killable,
    load::Load,
    site::{POD_PATIENCE, Site},
    starters::{allow_host_paths, folder, programs_from_the_node},
    traefik::Traefik,
};
use crate::support::*;

pub const WEB: App = App::new("web", "front", "node");
pub const API: App = App::new("api", "back", "spring-boot");
pub const REPORT: App = App::new("report", "front", "node");
pub const LINKS: [Link; 2] = [(WEB, API), (REPORT, API)];
/// The name of its pod, its Service and the Secret with its certificate.
pub const DATABASE: &str = "db";

const HOST: &str = "shop.example";
/// Enough for a whole change of CA, with its delays and the limit on the rate of restarts.
const PATIENCE: Duration = secs(1200);
const SECONDS_BETWEEN_KILLS: std::ops::Range<u64> = 10..50;

pub struct Shop {
    pub site: Site,
    /// The namespace of the API and the database.
    pub back: Api,
    traefik: Traefik,
    /// With the time of its next death, and the number so far.
    operator: RefCell<(Killable, Instant, usize)>,
}

impl Shop {
    pub async fn open(topic: &str) -> Self {
        Traefik::install().await;
        let site = Site::spanning(topic, &["front", "back"], json!({"replicas": 0})).await;
        allow_host_paths(&site, &site.tenant("back")).await;
        let operator = RefCell::new((Killable::start(&site).await, Instant::now(), 0));
        Self { back: API.api(&site), traefik: Traefik::start(&site), operator, site }
    }

    pub fn database_host(&self) -> String {
        format!("{DATABASE}.{}.svc", self.site.tenant("back"))
    }

    /// `extra` is laid over the API's spec.
    pub async fn deploy_apps(&self, extra: Value) {
        let (site, orders) = (&self.site, folder().join("orders").display().to_string());
        let url = format!(
            "jdbc:postgresql://{}/postgres?user=postgres&sslmode=verify-full&sslrootcert=$(TRUST_DIR)/ca.crt",
            self.database_host()
        );
        let mut api = merged(API.spec(site, &LINKS), programs_from_the_node());
        api["command"] = json!(["java", "-cp", format!("{orders}/classes:{orders}/lib/*"), "orders.Orders"]);
        api["trust"]["mutual"] = true.into();
        let env = [&[json!({"name": "SPRING_DATASOURCE_URL", "value": url})], items(&extra["env"])].concat();
        API.apply(site, merged(merged(api, extra), json!({"env": env}))).await;
        let route = json!({"host": HOST, "ingressClassName": "traefik"});
        let web = json!({"command": ["node", "/app/shop.mjs", "serve"], "expose": true, "route": route});
        WEB.apply(site, merged(WEB.spec(site, &LINKS), web)).await;
    }

    pub async fn deploy_report(&self) {
        let cron_job = json!({"schedule": "* * * * *", "backoffLimit": 0, "successfulJobsHistoryLimit": 1000});
        let own = json!({"command": ["node", "/app/shop.mjs", "report"], "cronJob": cron_job});
        let mut spec = merged(REPORT.spec(&self.site, &LINKS), own);
        spec.as_object_mut().unwrap().remove("service");
        REPORT.apply(&self.site, spec).await;
    }

    pub async fn deploy_database(&self) {
        let (mut programs, labels) = (programs_from_the_node(), json!({"app": DATABASE}));
        let mut with = |field: &str, item: Value| [items(&programs[field].take()), &[item]].concat();
        let volumes = with("volumes", json!({"name": "tls", "secret": {"secretName": DATABASE}}));
        let container = json!({
            "name": "postgres",
            "volumeMounts": with("volumeMounts", json!({"name": "tls", "mountPath": "/tls"})),
            "image": programs["applicationImage"],
            "command": [folder().join("postgres/start-postgres")],
            "startupProbe": {"tcpSocket": {"port": 5432}, "periodSeconds": 1, "failureThreshold": 300},
        });
        let spec = json!({"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 0});
        self.back.create(object(POD, DATABASE, json!({"metadata": {"labels": labels}, "spec": spec}))).await;
        let service = json!({"selector": labels, "ports": [{"port": 5432}]});
        self.back.create(object(SERVICE, DATABASE, json!({"spec": service}))).await;
        eventually_within(POD_PATIENCE, "the database", || async {
            let log = self.back.get_path(&format!("{}/log", self.back.path(POD, DATABASE))).await.unwrap_or_default();
            is_true(&self.back.get(POD, DATABASE).await, "Ready").then_some(()).ok_or(log.to_string())
        })
        .await;
    }

    pub async fn in_database(&self, script: &str) -> String {
        exec(&self.site, &self.back.get(POD, DATABASE).await, script).await.unwrap()
    }

    /// How many orders have an ID that begins like this.
    pub async fn rows(&self, prefix: &str) -> usize {
        let (psql, query) =
            (folder().join("postgres/bin/psql"), format!("select count(*) from orders where id ^@ '{prefix}'"));
        self.in_database(&format!("{} -h /tmp -U postgres -Atc \"{query}\"", psql.display()))
            .await
            .trim()
            .parse()
            .unwrap()
    }

    pub async fn start_load(&self, per_second: u32) -> Load {
        Load::start(self.traefik.address(), HOST, per_second).await
    }

    /// Waits until a check of the components passes and their rollouts have ended. Meanwhile the operator is killed now
    /// and then. The error is the first requests that failed.
    pub async fn wait(
        &self,
        load: &Load,
        what: &str,
        check: impl AsyncFn(&[Value]) -> Result<(), String>,
    ) -> Result<(), String> {
        let outcome = eventually_within(PATIENCE, what, || async {
            tokio::time::sleep(secs(1)).await;
            self.kill_operator_if_due();
            if let Err(failures) = load.count() {
                return Ok(Err(format!("While waiting for {what}, {failures}")));
            }
            let (apps, pods) = (self.site.list_in_tenants(COMPONENT).await, self.site.list_in_tenants(POD).await);
            let statuses =
                || String::from_iter(apps.iter().map(|app| format!("\n{}: {}", name_of(app), app["status"])));
            check(&apps).await.and_then(|()| have_rolled_out(&apps, &pods)).map(Ok).map_err(|seen| seen + &statuses())
        });
        let outcome = outcome.await;
        eprintln!("{} {}: {what}, after {:?}", rfc3339(now()), self.site.namespace, load.count());
        outcome
    }

    fn kill_operator_if_due(&self) {
        let (operator, due, kills) = &mut *self.operator.borrow_mut();
        if *due <= Instant::now() {
            operator.kill();
            operator.restart();
            (*due, *kills) = (Instant::now() + secs(fastrand::u64(SECONDS_BETWEEN_KILLS)), *kills + 1);
        }
    }

    pub fn kills(&self) -> usize {
        self.operator.borrow().2
    }
}

fn have_rolled_out(apps: &[Value], pods: &[Value]) -> Result<(), String> {
    let is_busy = |app: &&Value| {
        let own = pods.iter().filter(|pod| pod["metadata"]["labels"][NAME_LABEL] == name_of(app));
        !is_true(app, "Ready")
            || app["status"]["observedGeneration"] != app["metadata"]["generation"]
            || (name_of(app) != REPORT.name && own.count() != 1)
    };
    apps.iter().find(is_busy).map_or(Ok(()), |app| Err(format!("{} is rolling out", name_of(app))))
}
