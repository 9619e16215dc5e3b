//! Java, Node, Python and Go programs call each other over mutual TLS with what the operator gives them.

use k8s_openapi::jiff::Timestamp;

use super::{
    apps::*,
    calls::{Calls, Outcome, none_is, tally},
    company::{Company, authority},
    site::Site,
};
use crate::support::*;

const WEB: App = App::new("web", "front", "node");
const API: App = App::new("api", "back", "java");
const REPORT: App = App::new("report", "front", "python");
const SYNC: App = App::new("sync", "back", "go");
const GUEST: App = App::new("guest", "other", "go");

/// Each of the four calls into the other namespace.
const LINKS: [Link; 4] = [(WEB, API), (API, WEB), (REPORT, API), (SYNC, WEB)];
const GUEST_LINKS: [Link; 2] = [(GUEST, API), (GUEST, WEB)];

async fn open(topic: &str, settings: Value) -> Site {
    let values = json!({
        "settings": merged(json!({"trustBundleDelay": "2s"}), settings),
        // On a busy node, starting runtimes would otherwise crowd the operator out of its Lease.
        "resources": {"requests": {"cpu": "200m"}},
        "extraArgs": ["--lease-duration=5m"],
    });
    Site::spanning(topic, &["front", "back", "other"], values).await
}

#[tokio::test]
#[ignore = "needs a cluster that runs pods: see tests/node/README.md"]
async fn on_namespace_cas_no_call_fails_while_a_third_app_joins_and_leaves() {
    let site = open("own-cas", json!({})).await;
    call_while_a_guest_comes_and_goes(&site).await;
    assert_ne!(WEB.root(&site).await, API.root(&site).await);
    site.close().await;
}

#[tokio::test]
#[ignore = "needs a cluster that runs pods: see tests/node/README.md"]
async fn on_the_service_issuer_no_call_fails_while_a_third_app_joins_and_leaves() {
    let (company, root) = Company::found().await;
    let site = open("one-ca", company.settings()).await;
    GUEST.api(&site).create(authority("Guest").secret("rco-custom-ca-tls")).await;

    call_while_a_guest_comes_and_goes(&site).await;
    for app in [WEB, API] {
        assert!(holds(&app.root(&site).await, &root), "{} is not on the company's CA", app.name);
        assert_eq!(app.api(&site).find(SECRET, "rco-ca-tls").await, None);
    }
    site.close().await;
    company.close().await;
}

async fn call_while_a_guest_comes_and_goes(site: &Site) {
    let calls = Calls::follow(site);
    for app in [WEB, API, REPORT, SYNC] {
        app.apply(site, app.spec(site, &LINKS)).await;
    }
    wait_for_rest(site).await;
    // No app waits for its callees to be up, so the count starts once all have answered.
    calls.wait_for(site, &LINKS, &[Outcome::Ok]).await;
    let start = Timestamp::now();

    // The guest comes first, so only the operator keeps it from calling before it is trusted.
    let all_links = [&LINKS[..], &GUEST_LINKS].concat();
    let mut guest = GUEST.spec(site, &all_links);
    // Nobody calls it, and it must not go on calling once it has left.
    guest["lifecycle"] = json!({});
    GUEST.apply(site, guest).await;
    for app in [WEB, API] {
        app.apply(site, app.spec(site, &all_links)).await;
    }
    calls.wait_for(site, &all_links, &[Outcome::Ok]).await;
    let guest_root = GUEST.root(site).await;
    wait_for_stores(site, &guest_root, true).await;

    GUEST.api(site).delete(COMPONENT, GUEST.name).await;
    wait_for_apps(site, "the guest to stop", async |_, _| {
        GUEST.pods(site).await.is_empty().then_some(()).ok_or("it has a pod".into())
    })
    .await;
    for app in [WEB, API] {
        app.apply(site, app.spec(site, &LINKS)).await;
    }
    wait_for_stores(site, &guest_root, false).await;
    calls.wait_for(site, &LINKS, &[Outcome::Ok]).await;

    let mut counted = calls.all().await;
    counted.retain(|call| call.ended > start);
    none_is(&counted, |call| call.outcome != Outcome::Ok).unwrap_or_else(|found| panic!("Calls failed: {found}"));
    for app in [WEB, API, REPORT, SYNC, GUEST] {
        let subject = format!("CN={}", app.host(site));
        none_is(&counted, |call| call.app == app.name && call.detail != subject)
            .unwrap_or_else(|found| panic!("A callee did not see {subject}: {found}"));
    }
    eprintln!("{}: {:?}", site.namespace, tally(&counted));

    return_uninvited(site, &calls).await;
}

/// Waits until all is at rest, and the pods of the Java and Node apps do or do not hold a root.
async fn wait_for_stores(site: &Site, root: &str, wanted: bool) {
    wait_for_apps(site, &format!("holding the guest's root to be {wanted}"), async |apps, pods| {
        at_rest(apps, pods)?;
        for pod in [WEB.pods(site).await, API.pods(site).await].concat() {
            if holds(&store_of(site, &pod).await?, root) != wanted {
                return Err(format!("not so in {}", name_of(&pod)));
            }
        }
        Ok(())
    })
    .await;
}

/// Shows that the Java and Node servers do check their callers: the guest still trusts them, and is refused.
async fn return_uninvited(site: &Site, calls: &Calls) {
    for app in [WEB, API] {
        // On a cluster that enforces NetworkPolicies, its calls would not get as far as TLS.
        let open = json!({"spec": {"podSelector": {}, "ingress": [{}]}});
        app.api(site).create(object(NETWORK_POLICY, "open", open)).await;
    }
    let roots = WEB.root(site).await + &API.root(site).await;
    GUEST.api(site).create(object(CONFIG_MAP, "roots", json!({"data": {"ca.crt": roots}}))).await;
    let own = json!({"trust": {"runtime": "go", "configMaps": [{"name": "roots"}]}});
    GUEST.apply(site, merged(GUEST.plain_spec(&[API.url(site), WEB.url(site)]), own)).await;
    calls.wait_for(site, &GUEST_LINKS, &[Outcome::Failed, Outcome::Cut]).await;
    none_is(&calls.all().await, |call| call.app == GUEST.name && call.detail.contains("x509:"))
        .unwrap_or_else(|found| panic!("It was the guest that refused: {found}"));
}
