//! The whole system loses no request. `docs/performance.md` has the method.

use super::{
    apps::{App, exec, holds, store_of, wait_for_rest},
    company::{Company, authority},
    load::Load,
    shop::*,
    site::POD_PATIENCE,
};
use crate::support::{helm::OPERATOR, *};

const PER_SECOND: u32 = 150;
const DEFAULT_REQUESTS: usize = 10_000;
/// As `shop.mjs` has it.
const ORDERS_IN_A_REPORT: usize = 20;
const INTERMEDIATES: std::ops::Range<i64> = -pki::HOUR..300 * pki::DAY;

type Outcome<T = ()> = Result<T, String>;

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn every_request_succeeds_and_writes_one_row_and_every_job_succeeds() {
    let least = std::env::var("PROOF_REQUESTS").map_or(DEFAULT_REQUESTS, |text| text.parse().expect("PROOF_REQUESTS"));
    let shop = Shop::open("proof").await;
    let requests = go_through_every_change(&shop, PER_SECOND, least).await.unwrap_or_else(|lost| panic!("{lost}"));
    assert_eq!(shop.rows("load-").await, requests);

    let front = REPORT.api(&shop.site);
    front.patch(COMPONENT, REPORT.name, json!({"spec": {"cronJob": {"suspend": true}}})).await;
    front.wait_field(CRON_JOB, REPORT.name, "/spec/suspend", true).await;
    let jobs = eventually_within(POD_PATIENCE, "every Job to have succeeded", || async {
        let jobs = front.list(JOB).await;
        jobs.iter().find(|job| !is_true(job, "Complete")).map_or(Ok(jobs.len()), |job| Err(describe(job)))
    })
    .await;
    assert!(jobs >= 5 && shop.rows("report-").await == jobs * ORDERS_IN_A_REPORT);
    front.wait_field(COMPONENT, REPORT.name, "/status/lastRun/result", "Succeeded").await;
    eprintln!("{requests} requests and as many rows, {jobs} Jobs, {} kills of the operator", shop.kills());
    shop.site.close().await;
}

/// The control.
#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn the_same_run_fails_if_the_database_is_passed_over() {
    let shop = Shop::open("control").await;
    let database = format!("{}/{DATABASE}", shop.site.tenant("back"));
    shop.site.patch(CONFIG_MAP, OPERATOR, json!({"data": {"passOver": database}})).await;
    let lost = go_through_every_change(&shop, PER_SECOND / 10, 0).await.unwrap_err();
    eprintln!("{lost}");
    let mut logs = String::new();
    for pod in API.pods(&shop.site).await {
        let log = shop.back.get_path(&format!("{}/log", shop.back.path(POD, name_of(&pod)))).await;
        logs += text(&log.unwrap_or_default());
    }
    let signs = ["Failed to obtain JDBC Connection", "unable to find valid certification path"];
    assert!(signs.iter().all(|sign| logs.contains(sign)), "it failed for another reason: {logs}");
    shop.site.close().await;
}

/// Returns the number of requests, which is at least `least`.
async fn go_through_every_change(shop: &Shop, per_second: u32, least: usize) -> Outcome<usize> {
    let (site, back) = (&shop.site, &shop.back);
    shop.deploy_apps(json!({})).await;
    let issuer = json!({"kind": "Issuer", "name": "rco-ca-issuer"});
    let spec = json!({"secretName": DATABASE, "dnsNames": [shop.database_host()], "issuerRef": issuer});
    back.create(object(CERTIFICATE, DATABASE, json!({"spec": spec}))).await;
    shop.deploy_database().await;
    wait_for_rest(site).await;
    let load = shop.start_load(per_second).await;
    shop.deploy_report().await;
    shop.wait(&load, "the CronJob", async |_| Ok(())).await?;
    let first_roots = [WEB.root(site).await, API.root(site).await];

    renew_all(shop, &load).await?;

    // The same image under another name.
    let image = API.pods(site).await[0]["status"]["containerStatuses"][0]["imageID"].clone();
    back.patch(COMPONENT, API.name, json!({"spec": {"applicationImage": image}})).await;
    shop.wait(&load, "the new image", async |_| Ok(())).await?;
    assert_eq!(API.pods(site).await[0]["spec"]["containers"][0]["image"], image);

    let ((company, _), root) = (Company::found().await, authority("Company"));
    let signer = root.intermediate("Services", INTERMEDIATES);
    company.sign_with(signer.clone()).await;
    site.patch(CONFIG_MAP, OPERATOR, json!({"data": company.settings()})).await;
    wait_until_signed_by(shop, &load, "the move to serviceIssuer", &signer).await?;
    let has_gone_as_far_as_it_may = async |apps: &[Value]| {
        let is_moving = |app: &&Value| {
            let rotation = &app["status"]["rotation"];
            !rotation.is_null() && rotation["certificates"].is_null()
        };
        apps.iter().find(is_moving).map_or(Ok(()), |app| Err(name_of(app).to_owned()))
    };
    shop.wait(&load, "the retirement of what the database does not need", has_gone_as_far_as_it_may).await?;

    let next_root = authority("Company 2");
    for (what, root) in [("the new intermediate", &root), ("the new root", &next_root)] {
        let signer = root.intermediate("Services", INTERMEDIATES);
        company.sign_with(signer.clone()).await;
        // Without a renewal, the operator's probe would take up to eight hours to show the change.
        WEB.api(site).renew(&WEB.certificate()).await;
        wait_until_signed_by(shop, &load, what, &signer).await?;
    }

    let issuer = json!({"kind": "ClusterIssuer", "name": company.name});
    back.patch(CERTIFICATE, DATABASE, json!({"spec": {"issuerRef": issuer}})).await;
    let retired = [&first_roots[0], &first_roots[1], &root.certificate];
    let are_retired = async |apps: &[Value]| {
        apps.iter().all(|app| app["status"]["rotation"].is_null()).then_some(()).ok_or("a change is under way")?;
        for pod in [WEB.pods(site).await, API.pods(site).await].concat() {
            let store = store_of(site, &pod).await?;
            retired.iter().all(|root| !holds(&store, root)).then_some(()).ok_or(name_of(&pod))?;
        }
        Ok(())
    };
    shop.wait(&load, "the retirement of every old root", are_retired).await?;

    while load.count()? < least {
        renew_all(shop, &load).await?;
    }
    company.close().await;
    load.stop().await
}

async fn renew_all(shop: &Shop, load: &Load) -> Outcome {
    let mut serials = Vec::new();
    for app in [WEB, API, REPORT] {
        serials.push(Leaf::of(&app.api(&shop.site).renew(&app.certificate()).await).serial);
    }
    wait_for_leaves(shop, load, "the renewals", |leaf| serials.contains(&leaf.serial)).await
}

async fn wait_until_signed_by(shop: &Shop, load: &Load, what: &str, signer: &Identity) -> Outcome {
    wait_for_leaves(shop, load, what, |leaf| leaf.is_signed_by(&signer.certificate)).await
}

/// Judges the certificate of each pod, and that of the CronJob's next one.
async fn wait_for_leaves(shop: &Shop, load: &Load, what: &str, is_new: impl Fn(&Leaf) -> bool) -> Outcome {
    let site = &shop.site;
    let presented = async |app: App| {
        let pod = app.pods(site).await.pop().ok_or("no pod")?;
        exec(site, &pod, r#"cat "$TLS_DIR/tls.crt""#).await
    };
    let check = async |apps: &[Value]| {
        for app in apps {
            let copy = text(&app["status"]["references"]["copySecretName"]);
            let copy = site.within(namespace_of(app)).find(SECRET, copy).await.ok_or("no copy")?;
            is_new(&Leaf::of(&copy)).then_some(()).ok_or(name_of(app))?;
        }
        for app in [WEB, API] {
            Leaf::parse(&presented(app).await?).is_some_and(|leaf| is_new(&leaf)).then_some(()).ok_or(app.name)?;
        }
        Ok(())
    };
    shop.wait(load, what, check).await
}

/// Strimzi puts a new CA in `ca.crt`, keeps the old one as `ca-DATE.crt` until its servers have moved, and then drops it.
#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn a_database_on_a_ca_of_its_own_goes_through_strimzis_steps_with_no_failed_query() {
    const LISTED: &str = "cluster-ca";
    let shop = Shop::open("own-ca").await;
    let (site, back, host) = (&shop.site, &shop.back, shop.database_host());
    let publish = async |ca: &Identity, former: Option<&Identity>| {
        let mut data =
            json!({"ca.crt": base64(&ca.certificate), "ca.key": base64(&ca.key), "ca.password": base64("x")});
        former.inspect(|former| data["ca-2027-01-02T03-04-05Z.crt"] = base64(&former.certificate).into());
        back.apply(object(SECRET, LISTED, json!({"data": data}))).await;
    };
    let (old, new) = (authority("cluster-ca v0"), authority("cluster-ca v1"));
    let renewed = new.recertified(&pki::ca_params("cluster-ca v1", -pki::HOUR..700 * pki::DAY), None);
    let (secrets, config_maps) = (back.record(SECRET).await, back.record(CONFIG_MAP).await);
    publish(&old, None).await;
    back.apply(old.issue(&[&host], pki::VALID).secret(DATABASE)).await;
    // With no pool, each query needs a handshake.
    let unpooled = json!({"name": "SPRING_DATASOURCE_TYPE", "value": "org.springframework.jdbc.datasource.SimpleDriverDataSource"});
    shop.deploy_apps(json!({"trust": {"secrets": [{"name": LISTED, "key": "*.crt"}]}, "env": [unpooled]})).await;
    shop.deploy_database().await;
    wait_for_rest(site).await;
    let load = shop.start_load(5).await;

    let wait = async |what: &str, check: &dyn Fn(&str) -> bool, script: &str, name: &str| {
        let is_so = async |_: &[Value]| {
            let pod = back.list(POD).await.into_iter().find(|pod| name_of(pod).starts_with(name)).ok_or("no pod")?;
            check(&exec(site, &pod, script).await?).then_some(()).ok_or("not yet".to_owned())
        };
        shop.wait(&load, what, is_so).await.unwrap_or_else(|lost| panic!("{lost}"));
    };
    let wait_for_store = async |what: &str, check: &dyn Fn(&str) -> bool| {
        wait(what, check, r#"cat "$TRUST_DIR/ca.crt""#, API.name).await;
    };
    let reissue_server = async |ca: &Identity| {
        let server = ca.issue(&[&host], pki::VALID);
        back.apply(server.secret(DATABASE)).await;
        wait("the server's new certificate", &|pem| holds(pem, &server.certificate), "cat /tmp/server.pem", DATABASE)
            .await;
    };
    publish(&new, Some(&old)).await;
    wait_for_store("both roots", &|store| holds(store, &new.certificate) && holds(store, &old.certificate)).await;
    reissue_server(&new).await;
    publish(&new, None).await;
    wait_for_store("the old root to go", &|store| !holds(store, &old.certificate)).await;
    publish(&renewed, None).await;
    reissue_server(&renewed).await;
    wait_for_store("the renewed root", &|store| holds(store, &renewed.certificate)).await;

    let queries = load.stop().await.unwrap_or_else(|lost| panic!("{lost}"));
    assert!(queries > 100 && shop.rows("load-").await == queries);
    eprintln!("{queries} queries");
    let others = [config_maps.all(), back.list(COMPONENT).await, back.list(DEPLOYMENT).await, back.list(EVENT).await];
    let mut texts: Vec<_> = others.concat().iter().map(Value::to_string).collect();
    for secret in secrets.all().iter().filter(|secret| name_of(secret) != LISTED) {
        let keys = secret["data"].as_object().into_iter().flat_map(|data| data.keys());
        texts.extend(keys.map(|key| String::from_utf8_lossy(&secret_bytes(secret, key)).into_owned()));
    }
    for key in [&old.key, &new.key] {
        // The first line is much the same in every key.
        assert!(texts.iter().all(|text| !text.contains(key.lines().nth(2).unwrap())));
    }
    shop.site.close().await;
}
