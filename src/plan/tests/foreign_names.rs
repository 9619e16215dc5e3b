//! No component gets another namespace's name from an issuer that namespaces share.

use serde_json::{Value, json};

use super::{
    KUBERNETES, component,
    fleet::member,
    model::{APP, Ca, Cluster, key, reasons},
};
use crate::{
    api::Api,
    json::{self, Json},
    plan::{Key, Kind, SettingsReader},
    sandbox::preview::preview,
};

const CERTIFICATE: &str = "app-svc-tls-cm";
const OTHERS: &str = "web.front.svc";

fn issuer(kind: &str, name: &str) -> Value {
    json!({"kind": kind, "name": name})
}

fn asking(mut certificate: Value, issuer: Value) -> Value {
    certificate["issuerRef"] = issuer;
    json::drop_nulls(&mut certificate);
    json!({"service": {"certificate": certificate}})
}

fn with_issuers(api: Api, spec: Value) -> Cluster {
    let mut cluster = Cluster::with_api(api, spec);
    cluster.put_company_ca(Ca::Other);
    cluster.put_ca("own", Ca::Custom);
    cluster.put(&key(Kind::Issuer, "own"), json!({"spec": {"ca": {"secretName": "own"}}}));
    cluster.put(&Key::new(Kind::ClusterIssuer, "", "acme"), json!({"spec": {"acme": {}}}));
    cluster.put(&Key::new(Kind::ClusterIssuer, "", "self-signed"), json!({"spec": {"selfSigned": {}}}));
    for name in ["web", "web-headless"] {
        cluster.put(&Key::new(Kind::Service, "front", name), json!({}));
    }
    cluster.settings.cluster_domain = "corp.example".into();
    cluster
}

/// Whether the child is refused, in which case it must not be written either.
fn is_refused(cluster: &mut Cluster, child: &Key) -> bool {
    cluster.settle();
    let is_refused = reasons(&cluster.plan()).contains(&"InvalidSpec");
    assert_eq!(cluster.has(child), !is_refused, "{:?}", cluster.plan().blockers);
    is_refused
}

fn is_refused_from(issuer: Value, certificate: &Value) -> bool {
    is_refused(&mut with_issuers(Api::V1, asking(certificate.clone(), issuer)), &key(Kind::Certificate, CERTIFICATE))
}

#[test]
fn every_form_of_anothers_name_is_refused_and_no_other_name() {
    #[rustfmt::skip]
    let refused = [
        OTHERS, "WEB.Front.SVC", "web.front.svc.", "web.front.svc.cluster.local", "web.front.svc.corp.example.",
        "web.front.svc.clusterset.local", "pod.web.front.svc", "shop.front.svc", "web.myshop.svc", "web.shop.front.svc",
        "*.front.svc", "*.svc", "web.*.svc", "*.*.svc", "web.sh*.svc", "web.front.*", "web.front.s*c", "*.*.*.cluster.local",
        "web.front", "Web.Front.", "pod.web-headless.front", "*.web-headless.front", "*.front", "web.*", "*.other-headless",
    ];
    #[rustfmt::skip]
    let allowed = [
        "app", "other", "other.shop", "*.shop", "other.shop.svc", "OTHER.Shop.SVC.", "*.shop.svc", "*.app-headless",
        "a.b.shop.svc.corp.example", "example.com", "*.example.com", "*.corp.example", "api.prod.svc.example.com",
        "nobody.front", "www.web.front", "web.front.svcs", "svc",
    ];
    for (names, expected) in [(&refused[..], true), (&allowed[..], false)] {
        for name in names {
            let certificate = json!({"dnsNames": ["a.example.com", name]});
            assert_eq!(is_refused_from(issuer("ClusterIssuer", "company"), &certificate), expected, "{name}");
        }
    }
}

#[test]
fn every_field_that_names_counts_but_only_with_a_shared_issuer() {
    let many: Vec<_> = (0..40).map(|index| format!("a{index}.example")).chain(["web.front".into()]).collect();
    for certificate in [
        json!({"commonName": OTHERS}),
        json!({"commonName": "web.front.ſvc"}),
        json!({"commonName": "web.front.svc\0.example.com"}),
        json!({"uris": ["https://web.front.svc:8443/"]}),
        json!({"uris": ["spiffe://cluster.local/ns/front/sa/web"]}),
        json!({"emailAddresses": ["a@web.front.svc"]}),
        json!({"subject": {"serialNumber": "CN=web.front.svc,O=x"}}),
        json!({"subject": {"organizationalUnits": [OTHERS]}}),
        json!({"isCA": true}),
        json!({"dnsNames": many}),
    ] {
        assert!(is_refused_from(issuer("ClusterIssuer", "company"), &certificate), "{certificate}");
        assert!(!is_refused_from(issuer("Issuer", "own"), &certificate), "{certificate}");
    }
    let external = |kind| json!({"group": "example.com", "kind": kind, "name": "a"});
    for (issuer, certificate, expected) in [
        (external("CloudClusterIssuer"), json!({"dnsNames": [OTHERS]}), true),
        (external("CloudIssuer"), json!({"dnsNames": [OTHERS]}), false),
        (issuer("ClusterIssuer", "acme"), json!({"dnsNames": [OTHERS]}), true),
        (issuer("ClusterIssuer", "acme"), json!({"dnsNames": ["web.front"]}), false),
        (issuer("ClusterIssuer", "self-signed"), json!({"isCA": true}), false),
        (issuer("ClusterIssuer", "company"), json!({"uris": ["spiffe://a.example/ns/shop/sa/app"]}), false),
        (issuer("ClusterIssuer", "company"), json!({"subject": {"organizations": ["Shop Inc.", "St.Gallen"]}}), false),
    ] {
        let mut cluster = with_issuers(Api::V1, asking(certificate.clone(), issuer.clone()));
        assert_eq!(reasons(&cluster.plan()).contains(&"InvalidSpec"), expected, "{issuer} {certificate}");
    }
}

#[test]
fn every_way_to_a_shared_issuer_counts() {
    let exposed = |route: Value| json!({"expose": true, "route": route});
    let annotated = |host, annotations| {
        exposed(json!({"host": host, "certificateSecretRef": "public", "annotations": annotations}))
    };
    let for_route = key(Kind::Certificate, "app-route-crt");
    let ingress = key(Kind::Ingress, APP);
    for (host, expected) in [(OTHERS, true), ("a.example.com", false)] {
        let names = json!({"certificate": {"dnsNames": [host]}});
        #[rustfmt::skip]
        let rows = [
            (Api::V1, json!({"service": names}), key(Kind::Certificate, CERTIFICATE)),
            (Api::Legacy, json!({"service": names}), key(Kind::Certificate, "app-svc-crt")),
            (Api::V1, exposed(json!({"host": host, "certificate": {}})), for_route.clone()),
            (Api::V1, exposed(names.clone()), for_route.clone()),
            (Api::Legacy, exposed(json!({"certificate": {"commonName": host}})), for_route.clone()),
            (Api::V1, annotated(host, json!({"cert-manager.io/cluster-issuer": "company"})), ingress.clone()),
            (Api::V1, annotated(host, json!({"kubernetes.io/tls-acme": "true", "cert-manager.io/issuer-name": "own"})), ingress.clone()),
            (Api::V1, annotated(host, json!({"cert-manager.io/issuer": "company", "cert-manager.io/issuer-kind": "ClusterIssuer"})), ingress.clone()),
            (Api::V1, annotated("b.example.com", json!({"cert-manager.io/cluster-issuer": "company", "cert-manager.io/alt-names": format!("c.example.com,{host}")})), ingress.clone()),
            (Api::V1, annotated("b.example.com", json!({"cert-manager.io/cluster-issuer": "company", "cert-manager.io/common-name": host})), ingress.clone()),
        ];
        for (api, spec, child) in rows {
            let mut cluster = with_issuers(api, spec.clone());
            cluster.settings.service_issuer = "ClusterIssuer/company".parse().ok();
            assert_eq!(is_refused(&mut cluster, &child), expected, "{spec}");
        }
    }
    // Every child gets the component's own annotations.
    for (annotation, expected) in [("cert-manager.io/cluster-issuer", true), ("cert-manager.io/issuer", false)] {
        let mut cluster = with_issuers(Api::V1, annotated(OTHERS, json!({})));
        cluster.patch(&key(Kind::Component, APP), json!({"metadata": {"annotations": {annotation: "a"}}}));
        assert_eq!(is_refused(&mut cluster, &ingress), expected, "{annotation}");
    }
}

#[test]
fn in_the_namespace_svc_no_default_name_covers_another_namespace() {
    let mut cluster = Cluster::on_company_ca(Ca::Other);
    cluster.add("svc/x", json!({"statefulSet": {}}));
    cluster.settle();
    assert_eq!(cluster.condition_of("svc/x", "Ready").0, "ApplicationReady");
    let names = cluster.json(&member("svc/x").sibling(Kind::Certificate, "x-svc-tls-cm")).items("/spec/dnsNames");
    assert!(names.contains(&json!("*.x-headless.svc.svc")), "{names:?}");
    assert!(!names.contains(&json!("*.x-headless.svc")) && !names.contains(&json!("x.svc")), "{names:?}");
}

fn certificate(cluster: &Cluster) -> Value {
    cluster.json(&key(Kind::Certificate, CERTIFICATE)).at("/spec").clone()
}

fn assert_is_refused_and_unharmed(cluster: &mut Cluster, change: impl FnOnce(&mut Cluster)) {
    let (before, template) = (certificate(cluster), cluster.template(Kind::Deployment));
    change(cluster);
    cluster.run_its_course();
    let (_, message) = cluster.condition("Reconciled");
    assert!(message.contains("ClusterIssuer/company for web.front.svc") && message.contains(".shop.svc"), "{message}");
    assert_eq!(certificate(cluster), before);
    // A member's pods may have been given the new issuer's root.
    let is_member = !cluster.json(&key(Kind::Component, APP)).at("/spec/trust").is_null();
    assert!(is_member || cluster.template(Kind::Deployment) == template);

    let template = cluster.template(Kind::Deployment);
    cluster.renew("shop/app");
    cluster.run_its_course();
    assert_ne!(cluster.template(Kind::Deployment), template, "a renewal did not reach the pods");
}

#[test]
fn a_refusal_leaves_the_certificate_as_it_is_and_its_renewals_go_on() {
    let (names, company) = (json!({"dnsNames": [OTHERS]}), issuer("ClusterIssuer", "company"));
    for trust in [Value::Null, json!({})] {
        let start = |mut spec: Value| {
            spec["trust"] = trust.clone();
            json::drop_nulls(&mut spec);
            let mut cluster = with_issuers(Api::V1, spec);
            cluster.settle();
            assert!(cluster.is_ready(APP));
            cluster
        };
        let forged = asking(names.clone(), company.clone());
        for before in [asking(json!({}), company.clone()), asking(names.clone(), issuer("Issuer", "own")), json!({})] {
            let mut cluster = start(before);
            assert_is_refused_and_unharmed(&mut cluster, |it| it.edit(forged.clone()));
            cluster.edit(json!({"applicationImage": "app:2"}));
            cluster.run_its_course();
            assert_eq!(cluster.template(Kind::Deployment).text("/spec/containers/0/image"), "app:2");
            cluster.edit(json!({"service": {"certificate": {"dnsNames": null}}}));
            cluster.run_its_course();
            assert!(cluster.is_ready(APP), "{:?}", cluster.plan().blockers);
        }
        // The issuer changes under names that were fine, even where the spec is not being followed.
        for spec in [json!({}), json!({"applicationName": "not a label"})] {
            assert_is_refused_and_unharmed(&mut start(asking(names.clone(), Value::Null)), |it| {
                it.edit(spec);
                it.settings.service_issuer = "ClusterIssuer/company".parse().ok();
            });
        }
    }
}

#[test]
fn a_certificate_that_has_yet_to_leave_a_shared_issuer_gains_no_such_name() {
    let mut cluster = with_issuers(Api::V1, json!({}));
    cluster.settings.service_issuer = "ClusterIssuer/company".parse().ok();
    cluster.settle();
    let before = certificate(&cluster);
    cluster.put(&key(Kind::Secret, "rco-custom-ca-tls"), json!({}));
    cluster.edit(asking(json!({"dnsNames": [OTHERS]}), Value::Null));
    cluster.run_its_course();
    assert_eq!(certificate(&cluster), before);
}

#[test]
fn a_name_from_before_stays_with_a_warning_and_opens_no_door() {
    let company = issuer("ClusterIssuer", "company");
    let mut cluster = with_issuers(Api::V1, asking(json!({"dnsNames": ["late.front"]}), company));
    cluster.settle();
    let (before, template) = (certificate(&cluster), cluster.template(Kind::Deployment));
    cluster.put(&Key::new(Kind::Service, "front", "late"), json!({}));
    cluster.settle();
    assert!(cluster.is_ready(APP));
    assert_eq!(cluster.condition("Warning").0, "ForeignName");
    assert_eq!((certificate(&cluster), cluster.template(Kind::Deployment)), (before, template));

    cluster.edit(json!({"service": {"certificate": {"duration": "100h"}}}));
    cluster.settle();
    let before = certificate(&cluster);
    assert_eq!(before["duration"], "100h");
    for change in
        [json!({"dnsNames": ["late.front", OTHERS]}), json!({"dnsNames": ["late.front"], "issuerRef": {"name": "b"}})]
    {
        cluster.edit(json!({"service": {"certificate": change}}));
        cluster.settle();
        assert_eq!((cluster.condition("Reconciled").0, &certificate(&cluster)), ("InvalidSpec", &before));
    }
}

#[test]
fn a_preview_refuses_anothers_name_and_takes_no_domain_for_a_service() {
    for (name, is_refused) in [(OTHERS, true), ("*.front", true), ("example.com", false)] {
        let spec = asking(json!({"dnsNames": [name]}), issuer("ClusterIssuer", "company"));
        let spec = json!({"applicationImage": "app:1", "service": spec["service"]});
        let refusal = preview(&component(Api::V1, APP, &spec).unwrap(), &KUBERNETES).err();
        assert_eq!(refusal.as_ref().map(|it| it.contains(name)), is_refused.then_some(true), "{name}: {refusal:?}");
    }
}

#[test]
fn while_the_clusters_domain_is_not_known_any_may_be_it() {
    for (name, expected) in [("web.front.svc.corp.example", true), ("app.shop.svc.corp.example", false)] {
        let mut cluster =
            with_issuers(Api::V1, asking(json!({"dnsNames": [name]}), issuer("ClusterIssuer", "company")));
        cluster.settings = SettingsReader::default().read(&json!({"data": {"clusterDomain": "corp,example"}})).settings;
        assert_eq!(is_refused(&mut cluster, &key(Kind::Certificate, CERTIFICATE)), expected, "{name}");
    }
}
