//! Traefik's ServersTransport, the ListenerSet, a Route for each path, and a scrape under `trust.mutual`.

use serde_json::{Value, json};

use super::{
    model::{APP, Cluster, key, mounted, reasons},
    rotations::{NEW, OLD, replace_company_ca},
};
use crate::{
    json::{self, Json},
    plan::Kind,
};

const SCHEME: &str = "traefik.ingress.kubernetes.io/service.serversscheme";
const TRANSPORT: &str = "traefik.ingress.kubernetes.io/service.serverstransport";

fn exposed(route: Value) -> Cluster {
    let mut cluster = Cluster::with(json!({"expose": true, "route": {"host": "shop.example"}}));
    cluster.edit(json!({"route": route}));
    cluster
}

#[test]
fn traefik_gets_a_transport_unless_the_user_has_chosen_otherwise() {
    let annotated = |key: &str, value: &str| json!({"service": {"annotations": {key: value}}});
    let rows = [
        (annotated(SCHEME, "https"), true),
        (json!({"service": {"portName": "https"}}), true),
        (annotated(SCHEME, "h2c"), false),
        (annotated(TRANSPORT, "own@file"), false),
        (json!({"manageTLS": false}), false),
        (json!({"route": {"ingressClassName": "nginx"}}), false),
        (json!({"expose": false}), false),
    ];
    for (edit, has_transport) in rows {
        let mut cluster = exposed(json!({"ingressClassName": "traefik"}));
        cluster.settle();
        let [transport] = &cluster.keys(&[Kind::ServersTransport])[..] else { panic!("no transport") };
        let spec = json!({"serverName": "app.shop.svc", "rootCAs": [{"configMap": "rco-trust-bundle"}]});
        assert_eq!(cluster.json(transport)["spec"], spec);
        let reference = format!("shop-{}@kubernetescrd", transport.name);
        assert_eq!(cluster.json(&key(Kind::Service, APP)).annotation(SCHEME), Some("https"));

        cluster.edit(edit.clone());
        cluster.settle();
        let is_named = cluster.json(&key(Kind::Service, APP)).annotation(TRANSPORT) == Some(&reference);
        assert_eq!([cluster.has(transport), is_named], [has_transport; 2], "{edit}");
        assert_eq!(reasons(&cluster.plan()), [""; 0], "{edit}");
    }
}

#[test]
fn without_traefiks_crds_the_warning_stays_whatever_is_annotated() {
    let mut cluster = exposed(json!({"ingressClassName": "traefik"}));
    cluster.absent.insert(Kind::ServersTransport);
    cluster.edit(json!({"service": {"annotations": {SCHEME: "https"}}}));
    cluster.settle();
    assert!(cluster.is_ready(APP) && cluster.json(&key(Kind::Service, APP)).annotation(TRANSPORT).is_none());
    assert!(
        matches!(cluster.condition("Warning"), ("PlainTextIngress", words) if words.contains("lacks Traefik's CRDs"))
    );
}

#[test]
fn under_mutual_prometheus_and_traefik_present_the_certificate_of_the_template_through_a_change_of_ca() {
    let mut cluster = Cluster::on_company_ca(OLD);
    let own = json!({"tlsConfig": {"certFile": "own.crt", "keyFile": "own.key"}});
    let spec = json!({
        "trust": {"runtime": "spring-boot", "mutual": true},
        "monitoring": {"endpoints": [{}, own]},
        "expose": true,
        "route": {"ingressClassName": "traefik"},
    });
    cluster.add("shop/app", spec);
    cluster.run_its_course();
    replace_company_ca(&mut cluster);
    let mut labels = Vec::new();
    for _ in 0..8 {
        cluster.settle();
        let (monitor, template) = (cluster.json(&key(Kind::ServiceMonitor, APP)), cluster.template(Kind::Deployment));
        let (copy, tls) = (mounted(&template, "svc-certificate").unwrap(), monitor.at("/spec/endpoints/0/tlsConfig"));
        assert_eq!([tls.text("/cert/secret/name"), tls.text("/keySecret/name")], [copy; 2]);
        assert_eq!(monitor.at("/spec/endpoints/1/tlsConfig").get("cert"), None);
        let transport = cluster.json(&cluster.keys(&[Kind::ServersTransport])[0]);
        assert_eq!(transport["spec"]["certificatesSecrets"], json!([copy]));
        labels.push(monitor.label("rc.app.stacks/roots").is_some());
        assert_eq!(labels.last(), Some(&(cluster.trusted().len() > 1)));
        cluster.wait(300);
    }
    labels.dedup();
    assert_eq!((labels, cluster.holds("shop/app").0), (vec![true, false], Some(NEW)));
}

fn accepted(status: &str) -> Value {
    json!([{"type": "Accepted", "status": status, "reason": "NotAllowed", "message": "no"}])
}

#[test]
fn a_route_leaves_its_gateway_only_for_a_listener_set_that_has_accepted_it() {
    let gateway = json!({"name": "edge", "namespace": "gateways"});
    let own = json!({"group": "gateway.networking.k8s.io", "kind": "ListenerSet", "name": APP});
    let (route, set) = (key(Kind::HttpRoute, APP), key(Kind::ListenerSet, APP));
    let mut cluster = exposed(json!({"parentRefs": [gateway]}));
    let answer = |cluster: &mut Cluster, parent: &Value| {
        cluster.settle();
        cluster.set_status(&route, json!({"parents": [{"parentRef": parent, "conditions": accepted("True")}]}));
        cluster.settle();
    };
    let expect = |cluster: &mut Cluster, parents: Value, words: &str| {
        cluster.settle();
        assert_eq!(cluster.json(&route)["spec"]["parentRefs"], parents);
        let message = cluster.condition("Reconciled").1;
        assert!(message.contains(words) && cluster.is_ready(APP) == words.is_empty(), "{message}");
    };
    answer(&mut cluster, &gateway);

    cluster.edit(json!({"route": {"listener": {"port": 8443}}}));
    expect(&mut cluster, json!([gateway]), "spec.route.listener: needs spec.route.certificate");
    cluster.absent.insert(Kind::ListenerSet);
    cluster.edit(json!({"route": {"certificateSecretRef": "public"}}));
    expect(&mut cluster, json!([gateway]), "ListenerSet (gateway.networking.k8s.io/v1), which this cluster does not");
    cluster.absent.remove(&Kind::ListenerSet);
    expect(&mut cluster, json!([own, gateway]), "Waiting for Gateway gateways/edge to accept ListenerSet app");
    assert!(!cluster.json(&key(Kind::Component, APP)).text("/status/endpoints/0/uri").ends_with(":8443"));
    let tls = json!({"certificateRefs": [{"name": "public"}]});
    let listener = json!({"name": "https", "protocol": "HTTPS", "port": 8443, "hostname": "shop.example", "tls": tls});
    assert_eq!(cluster.json(&set)["spec"], json!({"parentRef": gateway, "listeners": [listener]}));
    cluster.set_status(&set, json!({"conditions": accepted("False")}));
    expect(&mut cluster, json!([own, gateway]), "Gateway gateways/edge refuses ListenerSet app: NotAllowed: no");
    cluster.set_status(&set, json!({"conditions": accepted("True")}));
    expect(&mut cluster, json!([own, gateway]), "Waiting for ListenerSet shop/app to accept HTTPRoute app");
    answer(&mut cluster, &own);
    expect(&mut cluster, json!([own]), "");
    assert_eq!(cluster.json(&key(Kind::Component, APP)).text("/status/endpoints/0/uri"), "https://shop.example:8443");

    cluster.edit(json!({"route": {"listener": null, "certificateSecretRef": null}}));
    answer(&mut cluster, &gateway);
    expect(&mut cluster, json!([gateway]), "");
    assert!(!cluster.has(&set));
}

#[test]
fn a_certificate_with_no_name_opens_no_way_in_and_widens_none() {
    let gateway = json!([{"name": "edge"}]);
    for route in [json!({}), json!({"parentRefs": gateway}), json!({"parentRefs": gateway, "listener": {}})] {
        let mut cluster = exposed(route.clone());
        let mut ways_in = |host: Value| {
            cluster.edit(json!({"route": {"host": host, "certificate": {}}}));
            cluster.settle();
            assert_eq!(cluster.condition("Reconciled").0 == "InvalidSpec", host.is_null(), "{route}");
            let keys = cluster.keys(&[Kind::Ingress, Kind::HttpRoute, Kind::ListenerSet]);
            Vec::from_iter(keys.iter().map(|key| cluster.json(key)["spec"].clone()))
        };
        assert!(ways_in(Value::Null).is_empty(), "{route}");
        let named = ways_in("shop.example".into());
        assert!(!named.is_empty() && ways_in(Value::Null) == named, "{route}");
    }
}

#[test]
fn each_path_has_a_route_on_the_same_host() {
    let mut cluster = exposed(json!({"host": null}));
    cluster.absent.remove(&Kind::Route);
    let routes = |cluster: &mut Cluster, edit: Value| {
        cluster.edit(edit);
        cluster.settle();
        let specs = cluster.keys(&[Kind::Route]).into_iter().map(|route| cluster.json(&route)["spec"].clone());
        let mut urls: Vec<_> = specs.map(|spec| [spec.text("/host"), spec.text("/path")].concat()).collect();
        urls.sort();
        urls.join(" ")
    };
    let paths = |paths: &[&str]| json::nest("/route/paths", paths.iter().map(|path| json!({"path": path})).collect());
    assert_eq!(routes(&mut cluster, paths(&["/a", "/b"])), "/a", "OpenShift has yet to generate the host");
    assert_eq!(routes(&mut cluster, json!({"route": {"host": "x"}})), "x/a x/b");
    assert_eq!(routes(&mut cluster, paths(&["/a", "/c", "/b", "/c", "/a"])), "x/a x/b x/c");
    assert_eq!(routes(&mut cluster, paths(&["/b", "/c"])), "x/b x/c");
    assert_eq!(routes(&mut cluster, paths(&["/b"])), "x/b");
    assert_eq!(routes(&mut cluster, paths(&["/a", "/b"])), "x/a x/b");
    assert_eq!(routes(&mut cluster, json!({"route": {"ingressClassName": "nginx"}})), "");
    assert_eq!(routes(&mut cluster, json!({"route": {"ingressClassName": null}})), "x/a x/b");
    assert_eq!(routes(&mut cluster, json!({"expose": false})), "");
}
