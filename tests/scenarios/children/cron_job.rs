//! The CronJob. The test plays its controller, and `real_pods/proof.rs` has the real one.

use super::*;
use crate::support::operator::PROGRAM;

const VOLUMES: &str = "/spec/jobTemplate/spec/template/spec/volumes";

fn scheduled(cron_job: Value) -> Value {
    component("report", json!({"cronJob": merged(json!({"schedule": "0 3 * * *"}), cron_job), "trust": {}}))
}

fn copy_in(cron_job: &Value) -> &str {
    let volume = items(at(cron_job, VOLUMES)).iter().find(|volume| volume["name"] == "rco-trust");
    text(&volume.unwrap()["secret"]["secretName"])
}

/// Returns the name of the Job.
async fn start_run(ns: &Namespace) -> String {
    let (cron_job, minute) = (ns.get(CRON_JOB, "report").await, now() / 60 - 1);
    let name = format!("report-{minute}");
    let job = ns.create(object(JOB, &name, cron_job["spec"]["jobTemplate"].clone())).await;
    let active = json!([{"name": name, "uid": job["metadata"]["uid"]}]);
    ns.patch_status(CRON_JOB, "report", json!({"active": active, "lastScheduleTime": rfc3339(minute * 60)})).await;
    name
}

#[tokio::test]
async fn a_run_keeps_its_copy_and_the_status_shows_how_it_ended() {
    let ns = Cluster::shared().await.namespace("cron").await;
    let mut operator = ns.operator().start().await;
    let settings = json!({"timeZone": "Etc/UTC", "concurrencyPolicy": "Forbid", "backoffLimit": 1});
    ns.apply(scheduled(settings)).await;
    ns.wait_reason(COMPONENT, "report", "Ready", "ApplicationReady").await;
    let first = ns.get(CRON_JOB, "report").await;
    assert_eq!(
        (&first["spec"]["timeZone"], at(&first, "/spec/jobTemplate/spec/backoffLimit")),
        (&json!("Etc/UTC"), &json!(1))
    );
    assert_eq!((ns.list(SERVICE).await, ns.list(DEPLOYMENT).await), (vec![], vec![]));
    operator.assert_at_rest().await;

    let job = start_run(&ns).await;
    ns.wait_field(COMPONENT, "report", "/status/lastRun/result", "Running").await;
    ns.renew("report-svc-tls-cm").await;
    ns.wait_until(CRON_JOB, "report", "get a new copy", |it| copy_in(it) != copy_in(&first)).await;
    ns.stays(SECRET, copy_in(&first), secs(7), "exist", |it| !it.is_null()).await;

    let failure =
        |type_| json!({"type": type_, "status": "True", "reason": "BackoffLimitExceeded", "message": "out of retries"});
    let conditions = ["FailureTarget", "Failed"].map(failure);
    ns.patch_status(JOB, &job, json!({"startTime": rfc3339(now()), "conditions": conditions})).await;
    ns.patch_status(CRON_JOB, "report", json!({"active": null})).await;
    let report =
        ns.wait_message(COMPONENT, "report", "Warning", &format!("Job {job} has failed: out of retries")).await;
    assert!(is_true(&report, "Ready") && report["status"]["lastRun"]["result"] == "Failed");
    ns.wait_gone(SECRET, copy_in(&first)).await;
    operator.assert_at_rest().await;

    let mut diagnose = tokio::process::Command::new(PROGRAM);
    diagnose.env_clear().env("KUBECONFIG", ns.cluster.plane().admin_kubeconfig());
    let printed = diagnose.args(["diagnose", "report", "-n", &ns.name]).output().await.unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.contains(&format!("last run: {job}, Failed")), "{printed}");
}

#[tokio::test]
async fn an_edit_that_kubernetes_refuses_holds_no_renewal_back() {
    let ns = Cluster::shared().await.namespace("zone").await;
    let _operator = ns.operator().start().await;
    deploy(&ns, scheduled(json!({}))).await;
    let first = ns.get(CRON_JOB, "report").await;
    ns.apply(scheduled(json!({"timeZone": "Mars/Olympus"}))).await;
    ns.wait_message(COMPONENT, "report", "Reconciled", "Mars/Olympus").await;
    assert_eq!(ns.get(CRON_JOB, "report").await["spec"], first["spec"]);

    let renewed = ns.renew("report-svc-tls-cm").await;
    let next = ns.wait_until(CRON_JOB, "report", "get a new copy", |it| copy_in(it) != copy_in(&first)).await;
    assert_eq!(Leaf::of(&ns.get(SECRET, copy_in(&next)).await).serial, Leaf::of(&renewed).serial);
    assert_eq!((&next["spec"]["schedule"], &next["spec"]["timeZone"]), (&json!("0 3 * * *"), &Value::Null));
    ns.wait_message(COMPONENT, "report", "Reconciled", "Mars/Olympus").await;

    deploy(&ns, scheduled(json!({"timeZone": "Etc/UTC"}))).await;
    assert_eq!(copy_in(&ns.get(CRON_JOB, "report").await), copy_in(&next));
}

#[tokio::test]
async fn a_schedule_is_refused_exactly_when_kubernetes_would_refuse_it() {
    let ns = Cluster::shared().await.namespace("schedules").await;
    let _operator = ns.operator().start().await;
    deploy(&ns, scheduled(json!({}))).await;
    let spec = ns.get(CRON_JOB, "report").await["spec"].take();
    let schedules = "*/5 1-3,22 ? JAN-mar sat;5/15 * * * *;1,,2 * * * *;@every 90m;@midnight; 0  3 * * * ;0 0 31 2 *;\
        0 0 3 * * *;0 24 * * *;0 3 * * 7;0 3 0 * *;*/0 * * * *;5-1 * * * *;1-2-3 * * * *;0 3 L * *;@reboot;@every x;\
        TZ=UTC 0 3 * * *";
    for (index, schedule) in schedules.split(';').enumerate() {
        let plain = json!({"spec": merged(spec.clone(), json!({"schedule": schedule}))});
        let is_taken = ns.try_create(object(CRON_JOB, &format!("plain-{index}"), plain)).await.is_ok();
        let generation = ns.apply(scheduled(json!({"schedule": schedule}))).await["metadata"]["generation"].take();
        let report = ns.wait_field(COMPONENT, "report", "/status/observedGeneration", generation).await;
        let expected = if is_taken { "ReconcileSucceeded" } else { "InvalidSpec" };
        assert_eq!(condition(&report, "Reconciled")["reason"], expected, "{schedule:?}");
    }
}
