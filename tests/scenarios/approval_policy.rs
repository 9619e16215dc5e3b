//! The chart's policy for approver-policy. Its rules are in CEL, so the API server can run them too.

use crate::support::{cluster::unique, helm::Helm, *};

const ADMISSION: &str = "admissionregistration.k8s.io/v1";

async fn rendered(values: Value) -> Vec<Value> {
    let values = merged(json!({"approvalPolicy": {"enabled": true}}), values);
    yaml_documents(&Helm::offline("operators").template(&values).await.unwrap())
}

fn policy_in(objects: &[Value]) -> &Value {
    objects.iter().find(|it| it["kind"] == "CertificateRequestPolicy").expect("a policy")
}

/// Has the API server hold the ConfigMaps of a new namespace to a policy's rules.
struct Judge(Namespace);

impl Judge {
    async fn of(policy: &Value) -> Self {
        let (ns, name) = (Cluster::shared().await.namespace("approval").await, unique("approval"));
        let validation = |field: &str| {
            let rule = text(&policy["spec"]["allowed"].pointer(field).expect(field)["validations"][0]["rule"]);
            let names = "[{'namespace': string(object.data.home)}].all(cr, [string(object.data.value)].all(self";
            json!({"expression": format!("object.data.field != '{field}' || {names}, {rule}))"), "message": "denied"})
        };
        let fields = ["/dnsNames", "/commonName", "/uris", "/ipAddresses", "/emailAddresses", "/subject/serialNumber"];
        let spec = json!({
            "matchConstraints": {
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}},
                "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}],
            },
            "validations": fields.map(validation),
        });
        ns.create(object(Kind::new(ADMISSION, "ValidatingAdmissionPolicy"), &name, json!({"spec": spec}))).await;
        let binding = json!({"spec": {"policyName": name, "validationActions": ["Deny"]}});
        ns.create(object(Kind::new(ADMISSION, "ValidatingAdmissionPolicyBinding"), &name, binding)).await;
        let judge = Self(ns);
        eventually("the rules to be in force", || async {
            if judge.admits("shop", "/dnsNames", "web.front.svc").await { Err("admitted".to_owned()) } else { Ok(()) }
        })
        .await;
        judge
    }

    async fn admits(&self, namespace: &str, field: &str, value: &str) -> bool {
        let data = json!({"data": {"home": namespace, "field": field, "value": value}});
        let reply = self.0.try_create(object(CONFIG_MAP, &unique("request"), data)).await;
        reply.inspect_err(|refusal| assert!(refusal.message.ends_with(": denied"), "{}", refusal.message)).is_ok()
    }
}

#[tokio::test]
async fn the_policy_admits_what_the_operator_orders_and_no_other_namespaces_name() {
    let cluster = Cluster::shared().await;
    let (ns, issuer) = (cluster.namespace("shop").await, unique("company"));
    crate::trust::put_ca_behind(&cluster, &issuer, &Identity::authority("company", pki::VALID)).await;
    let settings = json!({
        "serviceIssuer": format!("clusterissuer/{issuer}"), "defaultIssuer": issuer,
        "clusterDomain": "corp.example", "defaultHostname": "apps.example",
    });
    ns.configure(settings.clone()).await;
    let _operator = ns.operator().start().await;
    ns.apply(component("app", json!({"statefulSet": {}, "expose": true, "route": {"certificate": {}}}))).await;
    ns.apply(legacy_component("old", json!({"service": {"certificate": {}}}))).await;
    ns.apply(component("forger", json!({"service": {"certificate": {"dnsNames": ["web.front.svc"]}}}))).await;
    ns.wait_message(COMPONENT, "forger", "Stalled", "for web.front.svc").await;
    for name in ["app-svc-tls-cm", "app-route-crt", "old-svc-crt"] {
        ns.wait_for(CERTIFICATE, name).await;
    }

    let names = json!({"allowedNames": ["example.com", "192.0.2.1"]});
    let objects = rendered(json!({"settings": settings, "approvalPolicy": names})).await;
    let policy = policy_in(&objects);
    let selected = json!({"group": "cert-manager.io", "kind": "ClusterIssuer", "name": issuer});
    assert_eq!(policy["spec"]["selector"]["issuerRef"], selected);
    let role = objects.iter().find(|it| it["rules"][0]["verbs"] == json!(["use"])).expect("the right to use it");
    assert_eq!(role["rules"][0]["resourceNames"][0], name_of(policy));

    let judge = Judge::of(policy).await;
    let ordered = ns.list(CERTIFICATE).await;
    assert!(ordered.len() == 4 && ordered.iter().any(|it| name_of(it).starts_with("rco-probe-")), "{ordered:?}");
    for spec in ordered.iter().map(|it| &it["spec"]) {
        let names = items(&spec["dnsNames"]).iter().map(|name| ("/dnsNames", name));
        for (field, name) in names.chain([("/commonName", &spec["commonName"])]) {
            assert!(judge.admits(&ns.name, field, text(name)).await, "{name}");
        }
    }
    #[rustfmt::skip]
    let denied = [
        "web.front.svc", "WEB.Front.SVC", "web.front.svc.", "web.front.svc.cluster.local", "web.front.svc.corp.example",
        "web.myshop.svc", "web.shop.front.svc", "*.front.svc", "*.svc", "web.*.svc", "web.front.s*", "web.front", "*.front",
        "pod.web-headless.front", "example.org",
    ];
    let admitted = ["example.com", "*.example.org", "api.prod.svc.example.com", "Other.SHOP.svc", "*.shop.svc"];
    for (names, expected) in [(&denied[..], false), (&admitted[..], true)] {
        for (name, field) in names.iter().flat_map(|name| [(name, "/dnsNames"), (name, "/commonName")]) {
            assert_eq!(judge.admits("shop", field, name).await, expected, "{field} {name}");
        }
    }
    for (namespace, field, value, expected) in [
        ("svc", "/dnsNames", "*.x-headless.svc", false),
        ("svc", "/dnsNames", "*.x-headless.svc.svc", true),
        ("shop", "/commonName", "The Shop Inc.", true),
        ("shop", "/commonName", " web.front.svc", false),
        ("shop", "/uris", "https://web.front.svc/", false),
        ("shop", "/uris", "https://app.shop.svc/", true),
        ("shop", "/uris", "spiffe://cluster.local/ns/front/sa/web", false),
        ("shop", "/uris", "spiffe://cluster.local/ns/shop/sa/app", true),
        ("shop", "/emailAddresses", "a@web.front.svc", false),
        ("shop", "/subject/serialNumber", "CN=web.front.svc,O=x", false),
        ("shop", "/ipAddresses", "10.96.0.1", false),
        ("shop", "/ipAddresses", "192.0.2.1", true),
    ] {
        assert_eq!(judge.admits(namespace, field, value).await, expected, "{field} {value}");
    }
}

#[tokio::test]
async fn the_policy_needs_an_issuer_and_follows_the_setting_for_short_names() {
    let refusal = Helm::offline("operators").template(&json!({"approvalPolicy": {"enabled": true}})).await.unwrap_err();
    assert!(refusal.contains("approvalPolicy.issuer"), "{refusal}");

    let issuer = json!({"issuer": "CloudClusterIssuer.example.com/a"});
    let objects = rendered(json!({"approvalPolicy": issuer, "settings": {"shortDnsNames": false}})).await;
    let selected = json!({"group": "example.com", "kind": "CloudClusterIssuer", "name": "a"});
    assert_eq!(policy_in(&objects)["spec"]["selector"]["issuerRef"], selected);
    let judge = Judge::of(policy_in(&objects)).await;
    for (name, expected) in [("app", false), ("app.shop", false), ("app.shop.svc", true), ("a.example.com", true)] {
        assert_eq!(judge.admits("shop", "/dnsNames", name).await, expected, "{name}");
    }
}
