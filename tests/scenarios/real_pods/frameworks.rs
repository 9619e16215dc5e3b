//! Starter apps with no TLS code get mutual TLS from `trust`, and runtimes lose nothing for it.

use k8s_openapi::jiff::Timestamp;

use super::{
    apps::*,
    calls::{Calls, Outcome, none_is, tally},
    company::{Company, authority},
    site::POD_PATIENCE,
    starters::{Program, Surroundings, answers, listens_on},
};
use crate::support::*;

type Starter = (App, Program);

const NODE: App = App::new("node", "front", "node");
const SPRING_BOOT_3: Starter = (App::new("spring3", "back", "spring-boot"), Program::SpringBoot(3));
const SPRING_BOOT_4: Starter = (App::new("spring4", "front", "spring-boot"), Program::SpringBoot(4));
const QUARKUS: Starter = (App::new("quarkus", "back", "quarkus"), Program::Quarkus);
const LIBERTY: Starter = (App::new("liberty", "front", "liberty"), Program::Liberty);
const ALL: [Starter; 4] = [SPRING_BOOT_3, SPRING_BOOT_4, QUARKUS, LIBERTY];

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn spring_boot_loses_no_request_through_a_change_of_ca() {
    call_each_other_through_a_change_of_ca("spring", &[SPRING_BOOT_3]).await;
}

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn no_framework_loses_a_request_through_a_change_of_ca() {
    call_each_other_through_a_change_of_ca("frameworks", &ALL).await;
}

fn mutual(spec: Value) -> Value {
    merged(spec, json!({"trust": {"mutual": true}}))
}

async fn call_each_other_through_a_change_of_ca(topic: &str, starters: &[Starter]) {
    let (company, old_root) = Company::found_with_intermediates().await;
    let around = Surroundings::open(topic, company.settings()).await;
    let (site, calls) = (&around.site, Calls::follow(&around.site));
    let apps: Vec<_> = starters.iter().map(|(app, _)| *app).chain([NODE]).collect();
    let pairs = apps.iter().flat_map(|caller| apps.iter().map(|callee| (*caller, *callee)));
    let links: Vec<Link> = pairs.filter(|(caller, callee)| caller != callee).collect();
    NODE.apply(site, NODE.spec(site, &links)).await;
    for (app, program) in starters {
        app.apply(site, mutual(around.spec(*app, *program, &links))).await;
    }
    wait_for_rest(site).await;
    // No app waits for its callees to be up, so the count starts once all have answered.
    calls.wait_for(site, &links, &[Outcome::Ok]).await;
    let start = Timestamp::now();
    let old_member = NODE.identity(site).await;
    for (app, _) in starters {
        assert!(answers(site, *app, &old_root, Some(&old_member)).await, "{} refuses a member", app.name);
        assert_refuses_strangers(&around, *app, &old_root).await;
    }

    let new_root = company.replace_ca().await;
    // Nothing tells the operator of the change but this renewal.
    NODE.api(site).renew(&NODE.certificate()).await;
    wait_for_apps(site, "every pod to trust the new root alone", async |apps, pods| {
        at_rest(apps, pods)?;
        for pod in pods {
            let store = store_of(site, pod).await?;
            if holds(&store, &old_root) || !holds(&store, &new_root) {
                return Err(format!("not so in {}", name_of(pod)));
            }
        }
        Ok(())
    })
    .await;
    calls.wait_for(site, &links, &[Outcome::Ok]).await;
    let member = NODE.identity(site).await;
    for (app, _) in starters {
        assert!(answers(site, *app, &new_root, Some(&member)).await, "{} refuses a member", app.name);
        assert!(!answers(site, *app, &new_root, Some(&old_member)).await, "{} still trusts the old root", app.name);
        assert_refuses_strangers(&around, *app, &new_root).await;
    }

    let mut counted = calls.all().await;
    counted.retain(|call| call.ended > start);
    none_is(&counted, |call| call.outcome != Outcome::Ok).unwrap_or_else(|found| panic!("Calls failed: {found}"));
    for (app, _) in starters {
        let made = |url: String| counted.iter().filter(move |call| call.app == app.name && call.peer == url);
        assert!(around.urls().into_iter().all(|url| made(url).count() >= 10), "{} has not called out", app.name);
        assert!(made(NODE.url(site)).all(|call| call.detail == format!("CN={}", app.host(site))));
    }
    eprintln!("{}: {:?}", site.namespace, tally(&counted));
    around.site.close().await;
    company.close().await;
}

/// The strangers have the name of a real caller.
async fn assert_refuses_strangers(around: &Surroundings, app: App, root: &str) {
    let site = &around.site;
    assert!(!answers(site, app, root, None).await, "{} answers a client with no certificate", app.name);
    for (kind, ca) in [("public", &around.public), ("listed", &around.listed)] {
        let client = ca.issue(&[&NODE.host(site)], pki::VALID);
        assert!(!answers(site, app, root, Some(&client)).await, "{} answers a client of a {kind} root", app.name);
    }
    for port in [8080, 9080] {
        assert!(!listens_on(site, app, port).await, "{} serves on port {port} too", app.name);
    }
}

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn with_no_ca_beside_its_certificate_a_framework_calls_out_and_lets_nobody_in() {
    let around = Surroundings::open("no-ca", json!({})).await;
    let (site, calls, ca) = (&around.site, Calls::follow(&around.site), authority("Unnamed"));
    for (app, program) in ALL {
        let identity = Identity { ca: String::new(), ..ca.issue(&[&app.host(site)], pki::VALID) };
        app.api(site).create(identity.secret(app.name)).await;
        let own_secret = json!({"service": {"certificateSecretRef": app.name}});
        app.apply(site, mutual(merged(around.spec(app, program, &[]), own_secret))).await;
    }
    wait_for_rest(site).await;
    calls_reach(&calls, &ALL, &around.urls()).await;
    for (app, _) in ALL {
        assert_eq!(exec(site, &app.pods(site).await[0], r#"cat "$TRUST_DIR/callers.crt""#).await.unwrap(), "");
        assert_refuses_strangers(&around, app, &ca.certificate).await;
    }
    around.site.close().await;
}

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn without_mutual_a_framework_serves_tls_to_anyone_and_without_tls_it_still_calls_out() {
    let around = Surroundings::open("one-way", json!({})).await;
    let (site, calls) = (&around.site, Calls::follow(&around.site));
    let starters = [SPRING_BOOT_3, (QUARKUS.0, Program::StockQuarkus), LIBERTY];
    for (app, program) in starters {
        app.apply(site, around.spec(app, program, &[])).await;
    }
    wait_for_rest(site).await;
    calls_reach(&calls, &starters, &around.urls()).await;
    for (app, program) in starters {
        assert!(answers(site, app, &app.root(site).await, None).await, "{} demands a certificate", app.name);
        let port = if app == LIBERTY.0 { 9080 } else { 8080 };
        let plain = json!({"manageTLS": false, "service": {"port": port}});
        app.apply(site, merged(around.spec(app, program, &[]), plain)).await;
    }
    wait_for_rest(site).await;
    calls_reach(&calls, &starters, &around.urls()).await;
    around.site.close().await;
}

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn a_quarkus_app_that_was_not_built_to_demand_certificates_does_not_start_under_mutual() {
    let around = Surroundings::open("stock", json!({})).await;
    let (site, app) = (&around.site, QUARKUS.0);
    app.apply(site, mutual(around.spec(app, Program::StockQuarkus, &[]))).await;
    wait_for_line(&around, app, "quarkus.http.ssl.client-auth is set to 'required' but it is build time fixed").await;
    assert!(!is_true(&app.api(site).get(COMPONENT, app.name).await, "Ready"));
    around.site.close().await;
}

#[tokio::test]
#[ignore = "needs a node that runs pods, and the frameworks: see tests/node/README.md"]
async fn a_runtime_keeps_the_public_roots_and_the_options_of_its_image() {
    let around = Surroundings::open("kept", json!({})).await;
    let (site, calls) = (&around.site, Calls::follow(&around.site));
    let jdk = |name, release| (App::new(name, "back", "java"), Program::Jdk(release));
    let python = (App::new("python", "back", "python"), Program::Python);
    let (callers, (wilful, program)) = ([jdk("java8", 8), jdk("java17", 17), jdk("java25", 25), python], jdk("own", 8));
    let links = callers.map(|(app, _)| (app, NODE));
    NODE.apply(site, NODE.spec(site, &links)).await;
    let only_calls = || json!({"service": {"port": 8080}});
    for (app, program) in callers {
        app.apply(site, merged(around.spec(app, program, &links), only_calls())).await;
    }
    let mut spec = merged(around.spec(wilful, program, &[]), only_calls());
    let own_store = "-Djavax.net.ssl.trustStore=/etc/x509/trust/truststore.p12";
    spec["command"].as_array_mut().unwrap().insert(1, own_store.into());
    wilful.apply(site, spec).await;
    wait_for_rest(site).await;

    let [public, listed] = around.urls();
    calls_reach(&calls, &callers, &[public.clone(), listed.clone(), NODE.url(site)]).await;
    for ((app, _), release) in callers.into_iter().zip(["1.8", "17", "25"]) {
        wait_for_line(&around, app, &format!("Java {release} has the options of the image")).await;
    }
    // The store that its command names has no public roots.
    tokio::join!(
        calls.wait_for_address(wilful, &listed, &[Outcome::Ok]),
        calls.wait_for_address(wilful, &public, &[Outcome::Failed]),
    );
    around.site.close().await;
}

/// Ten calls in a row take in each of an app's clients.
async fn calls_reach(calls: &Calls, callers: &[Starter], urls: &[String]) {
    let each = callers.iter().flat_map(|(app, _)| urls.iter().map(|url| (*app, url)));
    futures::future::join_all(each.map(|(app, url)| calls.wait_for_address(app, url, &[Outcome::Ok]))).await;
}

async fn wait_for_line(around: &Surroundings, app: App, line: &str) {
    let api = app.api(&around.site);
    eventually_within(POD_PATIENCE, &format!("{} to print {line:?}", app.name), || async {
        let pod = app.pods(&around.site).await.pop().ok_or("no pod")?;
        let log = api.get_path(&format!("{}/log", api.path(POD, name_of(&pod)))).await.unwrap_or_default();
        text(&log).contains(line).then_some(()).ok_or(text(&log).to_owned())
    })
    .await;
}
