//! The legacy API's `service.provides`, `service.consumes` and `bindings.resourceRef`.

use crate::{
    children::{CONTAINER, at, deploy, names, opaque_secret},
    fleet::prediction::Prediction,
    support::*,
};

pub const CONSENT: &str = "service.app.stacks/copied-to-namespaces";
const SATISFIED: &str = "DependenciesSatisfied";

fn provider() -> Value {
    let auth = json!({"password": {"name": "login", "key": "word"}});
    legacy_component("api", json!({"service": {"provides": {"category": "openapi", "auth": auth}}}))
}

fn consent(namespaces: Value) -> Value {
    json!({"metadata": {"annotations": {CONSENT: namespaces}}})
}

fn consumer(name: &str, from: &Namespace) -> Value {
    let entry = json!({"category": "openapi", "name": "api", "namespace": from.name, "mountPath": "/bindings"});
    legacy_component(name, json!({"service": {"consumes": [entry]}}))
}

async fn set_password(ns: &Namespace, word: &str) {
    ns.apply(object(SECRET, "login", json!({"data": {"word": base64(word)}}))).await;
}

async fn template(ns: &Namespace, name: &str) -> Value {
    ns.get(DEPLOYMENT, name).await["spec"]["template"].take()
}

async fn wait_owners(ns: &Namespace, secret: &str, expected: &[&str]) -> Value {
    ns.wait_until(SECRET, secret, "have its owners", |it| {
        let mut owners = names(&it["metadata"]["ownerReferences"]);
        owners.sort_unstable();
        owners == expected
    })
    .await
}

#[tokio::test]
async fn another_namespace_gets_credentials_only_while_the_provider_consents() {
    let cluster = Cluster::shared().await;
    let (back, front) = (cluster.namespace("back").await, cluster.namespace("front").await);
    front.roll_out_automatically();
    let secret = format!("{}-api", back.name);
    let mut operator = back.operator().watching(&[&back.name, &front.name]).start().await;
    back.apply(provider()).await;
    back.wait_message(LEGACY_COMPONENT, "api", SATISFIED, "auth.password").await;
    assert_eq!(back.find(SECRET, &secret).await, None);
    set_password(&back, "sesame").await;
    let published = back.wait_for(SECRET, &secret).await;
    let providers_pods = template(&back, "api").await;

    front.apply(consumer("web", &back)).await;
    front.wait_message(LEGACY_COMPONENT, "web", SATISFIED, CONSENT).await;
    assert_eq!((front.find(SECRET, &secret).await, front.find(DEPLOYMENT, "web").await), (None, None));
    assert_eq!(back.get(SECRET, &secret).await, published);

    back.patch(LEGACY_COMPONENT, "api", consent(json!(front.name))).await;
    let web = front.wait_condition(LEGACY_COMPONENT, "web", "Ready", "True").await;
    assert_eq!(web["status"]["consumedServices"], json!({"openapi": [secret]}));
    assert_eq!(front.get(SECRET, &secret).await["data"], published["data"]);
    let consumers_pods = template(&front, "web").await;
    set_password(&back, "barley").await;
    front.wait_field(SECRET, &secret, "/data/password", base64("barley")).await;
    front.delete(SECRET, &secret).await;
    front.wait_field(SECRET, &secret, "/data/password", base64("barley")).await;
    operator.assert_at_rest().await;

    back.patch(LEGACY_COMPONENT, "api", consent(Value::Null)).await;
    front.wait_message(LEGACY_COMPONENT, "web", SATISFIED, "keep the last values").await;
    set_password(&back, "millet").await;
    back.wait_field(SECRET, &secret, "/data/password", base64("millet")).await;
    operator.assert_at_rest().await;
    assert_eq!(secret_entry(&front.get(SECRET, &secret).await, "password"), "barley");
    assert!(is_true(&front.get(LEGACY_COMPONENT, "web").await, "Ready"));
    assert_eq!((template(&back, "api").await, template(&front, "web").await), (providers_pods, consumers_pods));
    assert!(!operator.log().contains("barley") && !operator.log().contains(&base64("barley")));
}

#[tokio::test]
async fn a_secret_outlives_its_provider_and_goes_with_its_last_consumer() {
    let cluster = Cluster::private().without_cert_manager().controllers(&["garbagecollector"]).start().await;
    let (back, front) = (cluster.namespace("back").await, cluster.namespace("front").await);
    let (secret, offer) = (format!("{}-api", back.name), merged(provider(), consent(json!(front.name))));
    set_password(&back, "sesame").await;
    back.apply(offer.clone()).await;
    for ns in [&back, &front] {
        ns.roll_out_automatically();
        for name in ["one", "three", "two"] {
            ns.apply(consumer(name, &back)).await;
        }
    }
    let mut operator = back.operator().watching(&[&back.name, &front.name]).start().await;
    let original = wait_owners(&back, &secret, &["api", "one", "three", "two"]).await;
    wait_owners(&front, &secret, &["one", "three", "two"]).await;
    operator.assert_at_rest().await;
    let pods = (template(&back, "one").await, template(&front, "one").await);

    back.delete(LEGACY_COMPONENT, "api").await;
    for ns in [&back, &front] {
        let one = ns.wait_condition(LEGACY_COMPONENT, "one", SATISFIED, "False").await;
        assert!(is_true(&one, "Ready"), "{}", describe(&one));
        assert_eq!(wait_owners(ns, &secret, &["one", "three", "two"]).await["data"], original["data"]);
    }
    set_password(&back, "barley").await;
    back.apply(offer).await;
    front.wait_field(SECRET, &secret, "/data/password", base64("barley")).await;
    back.wait_condition(LEGACY_COMPONENT, "one", SATISFIED, "True").await;
    assert_eq!((template(&back, "one").await, template(&front, "one").await), pods);

    back.patch(LEGACY_COMPONENT, "api", json!({"spec": {"service": null}})).await;
    for ns in [&back, &front] {
        ns.delete(LEGACY_COMPONENT, "three").await;
        ns.patch(LEGACY_COMPONENT, "two", json!({"spec": {"service": null}})).await;
        assert_eq!(secret_entry(&wait_owners(ns, &secret, &["one"]).await, "password"), "barley");
        ns.patch(LEGACY_COMPONENT, "one", json!({"spec": {"service": null}})).await;
        ns.wait_gone(SECRET, &secret).await;
        ns.wait_field(LEGACY_COMPONENT, "one", "/status/consumedServices", Value::Null).await;
    }
    operator.assert_at_rest().await;
}

#[tokio::test]
async fn a_namespace_that_is_not_watched_is_named_and_never_read() {
    let cluster = Cluster::shared().await;
    let (back, front) = (cluster.namespace("back").await, cluster.namespace("front").await);
    let offer = opaque_secret(&format!("{}-api", back.name), json!({"url": "http://api"}));
    back.apply(merged(offer, consent(json!(front.name)))).await;
    let operator = front.operator().start().await;
    front.apply(consumer("web", &back)).await;
    let words = format!("does not watch the namespace {}", back.name);
    front.wait_message(LEGACY_COMPONENT, "web", SATISFIED, &words).await;
    assert_eq!(front.find(DEPLOYMENT, "web").await, None);
    let path = format!("/namespaces/{}/", back.name);
    assert!(operator.requests_since(Mark::START).iter().all(|request| !request.uri.contains(&path)));
}

#[tokio::test]
async fn pods_wait_for_a_resource_ref_and_restart_only_for_new_content() {
    let ns = Cluster::shared().await.namespace("resource-ref").await;
    ns.roll_out_automatically();
    let mut operator = ns.operator().start().await;
    ns.apply(legacy_component("app", json!({"bindings": {"resourceRef": "login"}}))).await;
    ns.wait_message(LEGACY_COMPONENT, "app", SATISFIED, "spec.bindings.resourceRef").await;
    assert_eq!(ns.find(DEPLOYMENT, "app").await, None);
    set_password(&ns, "sesame").await;
    let app = ns.wait_condition(LEGACY_COMPONENT, "app", "Ready", "True").await;
    assert_eq!(app["status"]["resolvedBindings"], json!(["login"]));
    let first = template(&ns, "app").await;

    ns.delete(SECRET, "login").await;
    ns.wait_condition(LEGACY_COMPONENT, "app", SATISFIED, "False").await;
    set_password(&ns, "sesame").await;
    ns.wait_condition(LEGACY_COMPONENT, "app", SATISFIED, "True").await;
    operator.assert_at_rest().await;
    assert_eq!(template(&ns, "app").await, first);

    set_password(&ns, "barley").await;
    ns.wait_event("app", "ConfigChanged").await;
    assert_ne!(at(&ns.get(DEPLOYMENT, "app").await, CONTAINER)["env"], first["spec"]["containers"][0]["env"]);
    let unbound = deploy(&ns, legacy_component("app", json!({}))).await;
    assert_eq!(unbound["status"]["resolvedBindings"], Value::Null);
    assert_eq!(at(&ns.get(DEPLOYMENT, "app").await, CONTAINER)["envFrom"], Value::Null);
}

#[tokio::test]
async fn plan_foresees_a_new_provider_and_consumer_and_shows_no_credential() {
    let ns = Cluster::shared().await.namespace("foreseen").await;
    set_password(&ns, "sesame").await;
    ns.apply(provider()).await;
    ns.apply(consumer("admin", &ns)).await;
    let prediction = Prediction::of(&ns).await;
    let report = prediction.report.to_string();
    assert!(!report.contains("sesame") && !report.contains(&base64("sesame")), "{report}");
    let operator = ns.operator().start().await;
    ns.wait_condition(LEGACY_COMPONENT, "admin", "Reconciled", "True").await;
    operator.settle().await;
    prediction.assert_came_true(&[&ns]).await;
}

#[tokio::test]
async fn a_binding_is_given_up_although_the_rollout_ends_while_the_workload_is_being_read() {
    let ns = Cluster::shared().await.namespace("late-read").await;
    let operator = ns.operator().behind_proxy().start().await;
    let secret = format!("{}-api", ns.name);
    set_password(&ns, "sesame").await;
    for component in [provider(), consumer("web", &ns)] {
        ns.apply(component).await;
    }
    ns.wait_for(DEPLOYMENT, "web").await;
    ns.roll_out(DEPLOYMENT, "web").await;
    ns.wait_condition(LEGACY_COMPONENT, "web", "Ready", "True").await;
    wait_owners(&ns, &secret, &["api", "web"]).await;

    operator.proxy().add(Rule::new(Fault::DelayReply(secs(2))).verbs(&["get"]).on("deployments/web"));
    let mark = Mark::now();
    ns.patch(LEGACY_COMPONENT, "web", json!({"spec": {"service": null}})).await;
    ns.wait_field(DEPLOYMENT, "web", "/metadata/generation", 2).await;
    eventually("the new template to be read", || async {
        let last = operator.activity_since(mark).into_iter().rfind(|request| request.resource == "deployments");
        last.filter(|request| !request.is_write()).map(drop).ok_or("no read since the write".into())
    })
    .await;
    ns.roll_out(DEPLOYMENT, "web").await;
    wait_owners(&ns, &secret, &["api"]).await;
}
