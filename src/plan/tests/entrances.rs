//! The status says when the way in does not lead to the pods.

use serde_json::{Value, json};

use super::model::{APP, Cluster, key, reasons};
use crate::{
    json::{self, Json},
    plan::{Key, Kind},
};

fn exposed(spec: Value) -> Cluster {
    let mut cluster = Cluster::with(json!({"expose": true, "route": {"host": "shop.example"}}));
    cluster.edit(spec);
    cluster
}

fn has_endpoint(cluster: &Cluster) -> bool {
    !cluster.json(&key(Kind::Component, APP)).items("/status/endpoints").is_empty()
}

#[test]
fn a_route_counts_as_refused_when_no_router_admits_its_present_host() {
    let answer = |router, host, status| {
        let admitted =
            json!({"type": "Admitted", "status": status, "reason": "HostAlreadyClaimed", "message": "taken"});
        json!({"routerName": router, "host": host, "conditions": [admitted]})
    };
    let (admits, refuses) = (answer("east", "shop.example", "True"), answer("west", "shop.example", "False"));
    let rows = [
        (json!([]), false, true),
        (json!([admits]), false, true),
        (json!([answer("west", "former.example", "False")]), false, true),
        (json!([admits, refuses]), true, true),
        (json!([refuses]), true, false),
        (json!([answer("east", "former.example", "True"), refuses]), true, false),
    ];
    for (routers, is_reported, is_reachable) in rows {
        let mut cluster = exposed(json!({"manageTLS": false, "service": {"bindable": true}}));
        cluster.absent.remove(&Kind::Route);
        cluster.settle_without_pods();
        cluster.patch(&key(Kind::ServiceAccount, APP), json!({"imagePullSecrets": [{"name": "app-dockercfg-x"}]}));
        cluster.settle();
        cluster.set_status(&key(Kind::Route, APP), json!({"ingress": routers}));
        assert_eq!(cluster.act(), [""; 0], "no child may change, not even the binding");

        let plan = cluster.plan();
        let messages: Vec<_> = plan.blockers.iter().chain(&plan.warnings).map(|it| it.message.as_str()).collect();
        let expected = is_reported.then_some("Router west refuses Route app: HostAlreadyClaimed: taken");
        assert_eq!(messages, expected.as_slice(), "{routers}");
        assert_eq!([cluster.is_ready(APP), has_endpoint(&cluster)], [is_reachable; 2], "{routers}");
    }
}

#[test]
fn a_gateway_may_refuse_the_http_route_or_its_policy() {
    let verdict = |status| json!([{"type": "Accepted", "status": status, "reason": "Why", "message": "because"}]);
    let listener = json!({"name": "edge", "sectionName": "https"});
    let rows = [
        ("True", json!({"name": "edge"}), "True", None),
        ("True", json!({"name": "another"}), "False", None),
        ("True", json!({"name": "edge", "sectionName": "another"}), "False", None),
        (
            "True",
            json!({"name": "edge"}),
            "False",
            Some("Gateway shop/edge refuses BackendTLSPolicy app: Why: because"),
        ),
        ("False", json!({"name": "edge"}), "True", Some("Gateway shop/edge refuses HTTPRoute app: Why: because")),
    ];
    for (on_route, ancestor, on_policy, refusal) in rows {
        let mut cluster = exposed(json!({"route": {"parentRefs": [listener]}}));
        cluster.settle();
        let parent = json!({"parentRef": listener, "conditions": verdict(on_route)});
        cluster.set_status(&key(Kind::HttpRoute, APP), json!({"parents": [parent]}));
        let ancestor = json!({"ancestorRef": ancestor, "conditions": verdict(on_policy)});
        cluster.set_status(&key(Kind::BackendTlsPolicy, APP), json!({"ancestors": [ancestor]}));
        cluster.settle();
        assert_eq!(cluster.plan().blockers.first().map(|it| it.message.as_str()), refusal, "{ancestor}");
        assert_eq!([cluster.is_ready(APP), has_endpoint(&cluster)], [refusal.is_none(); 2], "{ancestor}");
    }
}

#[test]
fn a_known_controller_is_told_to_call_over_https_while_the_pods_serve_it() {
    #[rustfmt::skip]
    let rows = [
        ("internal-nginx", Kind::Ingress, "nginx.ingress.kubernetes.io/backend-protocol", "HTTPS"),
        ("nginx", Kind::Ingress, "nginx.org/ssl-services", "app"),
        ("haproxy", Kind::Ingress, "haproxy.org/server-ssl", "true"),
        ("alb", Kind::Ingress, "alb.ingress.kubernetes.io/backend-protocol", "HTTPS"),
        ("contour", Kind::Service, "projectcontour.io/upstream-protocol.tls", "8080-tcp"),
        ("kong", Kind::Service, "konghq.com/protocol", "https"),
        ("gce", Kind::Service, "cloud.google.com/app-protocols", r#"{"8080-tcp":"HTTPS"}"#),
    ];
    for (class, kind, annotation, value) in rows {
        let mut cluster = exposed(json!({"route": {"ingressClassName": class}}));
        cluster.settle();
        assert_eq!(reasons(&cluster.plan()), [""; 0], "{class}");
        let edits = [
            (json!({"manageTLS": false, "serviceAccount": {"name": "missing"}}), Some(value)),
            (json!({"serviceAccount": null}), None),
            (json!({"manageTLS": true}), Some(value)),
            (json!({"route": {"annotations": {"example.com/backend-protocol": "plain"}}}), None),
        ];
        for (edit, expected) in edits {
            cluster.edit(edit.clone());
            cluster.settle();
            assert_eq!(cluster.json(&key(kind, APP)).annotation(annotation), expected, "{class}: {edit}");
        }
    }
}

#[test]
fn the_endpoint_is_that_of_a_listener_which_takes_the_route() {
    let open = json!({"namespaces": {"from": "All"}});
    let listener = |name, protocol, port, hostname: Option<&str>| json!({"name": name, "protocol": protocol, "port": port, "hostname": hostname, "allowedRoutes": open});
    let (http, https) = (listener("web", "HTTP", 80, None), listener("secure", "HTTPS", 443, None));
    let private = json!({"name": "own", "protocol": "HTTP", "port": 80});
    #[rustfmt::skip]
    let rows = [
        (json!([https]), json!({}), Some("shop.example"), "https://shop.example"),
        (json!([http, https]), json!({}), Some("shop.example"), "http://shop.example"),
        (json!([http, https]), json!({"sectionName": "secure"}), Some("shop.example"), "https://shop.example"),
        (json!([http, https]), json!({"port": 443}), Some("shop.example"), "https://shop.example"),
        (json!([private, listener("db", "TCP", 5432, None), https]), json!({}), Some("shop.example"), "https://shop.example"),
        (json!([listener("a", "HTTP", 80, Some("a.example")), listener("b", "HTTPS", 8443, Some("*.example"))]), json!({}), Some("shop.example"), "https://shop.example:8443"),
        (json!([listener("a", "HTTPS", 443, Some("a.example"))]), json!({}), None, "https://a.example"),
        (json!([https]), json!({}), None, "https://[2001:db8::1]"),
        (json!([]), json!({}), Some("shop.example"), "http://shop.example"),
    ];
    for (listeners, mut parent, host, uri) in rows {
        json::merge(&mut parent, json!({"name": "edge", "namespace": "gateways"}));
        let mut cluster = exposed(json!({"route": {"host": host, "parentRefs": [parent]}}));
        let gateway = json!({"spec": {"listeners": listeners}, "status": {"addresses": [{"value": "2001:db8::1"}]}});
        cluster.put(&Key::new(Kind::Gateway, "gateways", "edge"), gateway);
        cluster.settle();
        assert_eq!(cluster.json(&key(Kind::Component, APP)).text("/status/endpoints/0/uri"), uri, "{listeners}");
    }
}

#[test]
fn tls_pods_behind_any_other_ingress_get_a_warning_that_names_the_annotation() {
    const NGINX: &str = "`nginx.ingress.kubernetes.io/backend-protocol: \"HTTPS\"` to spec.route.annotations";
    let class = |name| json!({"route": {"ingressClassName": name}});
    let on_port = |mut spec: Value, name| {
        json::set(&mut spec, "/service/portName", json!(name));
        spec
    };
    #[rustfmt::skip]
    let rows = [
        (json!({}), Some(NGINX)),
        (class("public"), Some(NGINX)),
        (class("azure"), Some("backend-protocol: \"https\"` to spec.route.annotations, and have it trust")),
        (json!({"route": {"annotations": {"kubernetes.io/ingress.class": "gce"}}}), None),
        (json!({"manageTLS": false}), None),
        (on_port(class("public"), "https"), None),
        (json!({"route": {"annotations": {"nginx.ingress.kubernetes.io/backend-protocol": "GRPCS"}}}), None),
        (json!({"route": {"annotations": {"nginx.ingress.kubernetes.io/ssl-passthrough": "true"}}}), None),
        (json!({"service": {"annotations": {"konghq.com/protocol": "https"}}}), None),
    ];
    for (spec, words) in rows {
        let mut cluster = exposed(spec.clone());
        cluster.settle();
        let plan = cluster.plan();
        assert_eq!(reasons(&plan), words.map(|_| "PlainTextIngress").as_slice(), "{spec}");
        assert!(words.is_none_or(|words| plan.warnings[0].message.contains(words)), "{:?}", plan.warnings);
        assert!(cluster.is_ready(APP));
    }
}
