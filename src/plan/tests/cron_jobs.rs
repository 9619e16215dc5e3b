//! An app that runs on a schedule.

use serde_json::{Value, json};

use super::{
    fleet::{connections, member},
    model::{APP, Cluster, key, mounted, reasons},
    rotations::{NEW, OLD, replace_company_ca},
};
use crate::{
    json::{self, Json},
    plan::{Key, Kind},
};

const JOB: &str = "shop/report";
const API: &str = "back/api";
const FOR_EVER: i64 = i64::MAX;

fn scheduled(mut spec: Value) -> Value {
    json::merge(&mut spec, json!({"cronJob": {"schedule": "0 3 * * *"}}));
    spec
}

fn cron_job() -> Key {
    Key { kind: Kind::CronJob, ..member(JOB) }
}

fn caller_and_callee() -> Cluster {
    let mut cluster = Cluster::on_company_ca(OLD);
    cluster.add(JOB, scheduled(connections(&[API], &[])));
    cluster.add(API, connections(&[], &[JOB]));
    cluster.run_its_course();
    cluster
}

#[test]
fn it_has_no_service_and_its_pods_run_to_an_end() {
    let cluster = Cluster::running(scheduled(json!({"sidecarContainers": [{"name": "proxy", "image": "proxy:1"}]})));
    assert_eq!(cluster.condition("ResourcesReady").0, "Scheduled");
    assert_eq!(cluster.keys(&[Kind::Service, Kind::Deployment]), []);
    assert_eq!(cluster.json(&key(Kind::NetworkPolicy, APP)).at("/spec").get("ingress"), None);
    let pod = &cluster.template(Kind::CronJob)["spec"];
    assert_eq!((pod.text("/restartPolicy"), pod.items("/containers").len()), ("Never", 1));
    assert_eq!(pod.text("/initContainers/0/restartPolicy"), "Always");
    assert!(["ports", "lifecycle", "startupProbe"].iter().all(|field| pod["containers"][0].get(field).is_none()));
}

#[test]
fn what_cannot_go_with_a_schedule_is_refused_and_the_cron_job_stays() {
    let schedule = |text: &str| json!({"cronJob": {"schedule": text}});
    let rows = [
        (schedule("*/5 1-3,22 ? JAN-mar sat"), ""),
        (schedule("@every 90m"), ""),
        (schedule("0 0 3 * * *"), "must have five fields"),
        (schedule(""), "must have five fields"),
        (schedule("0 24 * * *"), "\"24\" must give the hour, from 0 to 23"),
        (schedule("0 3 * * 7"), "the day of the week"),
        (schedule("*/0 * * * *"), "the minute"),
        (schedule("5-1 * * * *"), "the minute"),
        (schedule("CRON_TZ=UTC 0 3 * * *"), "spec.cronJob.timeZone"),
        (json!({"service": {"port": 8080, "type": "ClusterIP"}, "expose": false}), ""),
        (json!({"expose": true}), "spec.expose: needs a Service"),
        (json!({"service": {"port": 8443}}), "spec.service.port: needs a Service"),
        (connections(&[], &["shop/web"]), "spec.connections.from: needs a Service"),
        (json!({"statefulSet": {}}), "spec.statefulSet: asks for another kind"),
        (json!({"replicas": 2}), "spec.replicas"),
    ];
    for (edit, words) in rows {
        let mut cluster = Cluster::running(scheduled(json!({})));
        cluster.edit(edit.clone());
        let changes = cluster.act();
        cluster.settle();
        let (reason, message) = cluster.condition("Reconciled");
        assert_eq!(reason == "InvalidSpec", !words.is_empty(), "{edit}: {message}");
        assert!(words.is_empty() || (message.contains(words) && changes.is_empty()), "{edit}: {message} {changes:?}");
    }
}

#[test]
fn the_status_follows_the_last_run() {
    let (mut cluster, cron_job) = (Cluster::running(scheduled(json!({}))), key(Kind::CronJob, APP));
    let last_run = |cluster: &Cluster| cluster.json(&key(Kind::Component, APP)).at("/status/lastRun").clone();
    assert_eq!(last_run(&cluster), Value::Null);
    for (failure, result) in [(Some("out of retries"), "Failed"), (None, "Succeeded")] {
        cluster.wait(600);
        cluster.start_run(&cron_job, 30);
        cluster.settle();
        let run = last_run(&cluster);
        assert_eq!(run["result"], "Running");
        if let Some(message) = failure {
            let failed = json!({"type": "Failed", "status": "True", "message": message});
            cluster.put(&key(Kind::Job, run.text("/job")), json!({"status": {"conditions": [failed]}}));
        }
        cluster.wait(30);
        cluster.settle();
        assert_eq!((last_run(&cluster).text("/result"), last_run(&cluster)["message"].as_str()), (result, failure));
        // What has ended is not read again.
        cluster.unreadable = [Kind::Job, Kind::Pod].into();
        let plan = cluster.plan();
        assert_eq!(reasons(&plan), failure.map(|_| "JobFailed").as_slice());
        assert!(cluster.is_ready(APP) && !plan.follow_up.needs_polling);
        cluster.unreadable.clear();
    }
}

#[test]
fn a_change_of_ca_needs_no_run_and_no_slot() {
    let mut cluster = caller_and_callee();
    cluster.has_rollout_slot = false;
    cluster.renew(JOB);
    assert_eq!(cluster.run_its_course()[JOB], 1);
    assert_eq!(cluster.keys(&[Kind::Copy]).iter().filter(|copy| copy.name.starts_with("report")).count(), 1);
    cluster.has_rollout_slot = true;
    replace_company_ca(&mut cluster);
    cluster.run_its_course();
    assert_eq!([JOB, API].map(|app| cluster.holds(app)), [(); 2].map(|()| (Some(NEW), vec![NEW])));
}

#[test]
fn a_long_job_keeps_its_copy_and_is_waited_for_by_name_until_it_ends_or_is_passed_over() {
    type Act = fn(&mut Cluster);
    let starts: [Act; 2] = [|it| it.start_run(&cron_job(), FOR_EVER), |it| it.start_run_by_hand(&cron_job(), FOR_EVER)];
    let ends: [Act; 2] = [|it| it.end_runs_at(&cron_job(), 0), |it| it.pass_over(JOB)];
    for (start, end) in starts.into_iter().flat_map(|start| ends.map(|end| (start, end))) {
        let mut cluster = caller_and_callee();
        start(&mut cluster);
        let job = cluster.jobs_of(&cron_job()).next().unwrap().clone();
        replace_company_ca(&mut cluster);
        cluster.run_its_course();
        assert_eq!(cluster.holds(API).0, Some(OLD));
        assert!(cluster.has(&cron_job().sibling(Kind::Copy, mounted(&job.template, "rco-trust").unwrap())));
        assert_eq!(cluster.status_of(API)["rotation"]["waitingFor"], json!([JOB]));
        let rotation = cluster.status_of(JOB).at("/rotation");
        assert_eq!(rotation["jobs"], json!([job.name]));
        assert!(rotation.text("/message").contains(&format!("Job {} is still running", job.name)), "{rotation}");

        end(&mut cluster);
        cluster.run_its_course();
        assert_eq!(cluster.holds(API).0, Some(NEW));
        let rotation = cluster.status_of(JOB).at("/rotation");
        assert!(rotation.get("waitingFor").is_none() && !rotation.text("/message").contains("Let it"), "{rotation}");
    }
}

#[test]
fn a_copy_outlasts_its_template_for_as_long_as_the_controller_may_lag() {
    let mut cluster = caller_and_callee();
    let copy = cron_job().sibling(Kind::Copy, mounted(cluster.template_of(JOB), "rco-trust").unwrap());
    cluster.renew(JOB);
    cluster.settle();
    assert!(cluster.has(&copy) && mounted(cluster.template_of(JOB), "rco-trust") != Some(&copy.name));
    cluster.wait(5);
    cluster.settle();
    assert!(!cluster.has(&copy));
}

#[test]
fn a_job_that_has_lost_its_copy_is_deleted_only_if_it_has_not_started() {
    for has_started in [true, false] {
        let mut cluster = caller_and_callee();
        cluster.start_run(&cron_job(), FOR_EVER);
        if has_started {
            cluster.settle();
        }
        cluster.delete(&cron_job().sibling(Kind::Copy, mounted(cluster.template_of(JOB), "rco-trust").unwrap()));
        cluster.renew(JOB);
        cluster.run_until_quiet(Cluster::run_cert_manager);
        cluster.settle();
        assert_eq!(cluster.jobs_of(&cron_job()).count(), usize::from(has_started));
    }
}

#[test]
fn the_kind_of_workload_can_change_in_both_directions() {
    let mut cluster = Cluster::running(json!({"trust": {}}));
    let kinds = |cluster: &Cluster| {
        Vec::from_iter(cluster.keys(&[Kind::Service, Kind::Deployment, Kind::CronJob]).iter().map(|it| it.kind))
    };
    cluster.edit(scheduled(json!({})));
    cluster.settle();
    assert_eq!((kinds(&cluster), cluster.is_ready(APP)), (vec![Kind::CronJob], true));
    cluster.edit(json!({"cronJob": null}));
    cluster.settle();
    assert_eq!((kinds(&cluster), cluster.is_ready(APP)), (vec![Kind::Service, Kind::Deployment], true));
    assert_eq!(cluster.pods.len(), 1);
}
