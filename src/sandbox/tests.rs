use k8s_openapi::jiff::Timestamp;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::{Value, json};
use x509_parser::prelude::{FromDer, X509Certificate};

use super::{
    preview::{PreviewOptions, preview},
    signing::KeyAndChain,
};
use crate::{
    api::{Api, Component},
    certs::{Authority, SecretFacts, Version},
    json::{self, Json},
};

fn issue(spec: Value, ca: Option<&KeyAndChain>) -> KeyAndChain {
    KeyAndChain::issue(&spec, &spec.to_string(), Timestamp::UNIX_EPOCH..Timestamp::MAX, ca).unwrap()
}

fn is_signed_by(chain: &str, ca: &str) -> bool {
    let ders = [chain, ca].map(|pem| CertificateDer::from_pem_slice(pem.as_bytes()).unwrap());
    let [leaf, ca] = [&ders[0], &ders[1]].map(|der| X509Certificate::from_der(der).unwrap().1);
    leaf.verify_signature(Some(ca.public_key())).is_ok()
}

#[test]
fn a_certificate_under_a_ca_leads_to_its_root_and_does_not_verify() {
    let root = issue(json!({"isCA": true, "commonName": "root"}), None);
    let intermediate = issue(json!({"isCA": true, "commonName": "intermediate"}), Some(&root));
    let issued = issue(json!({"dnsNames": ["app"]}), Some(&intermediate));
    assert!(is_signed_by(&root.chain, &root.chain) && !is_signed_by(&issued.chain, &intermediate.chain));

    let leaf = SecretFacts::read(&issued.secret()).leaf.unwrap();
    let cas = Authority::parse_all((intermediate.chain + &root.chain).as_bytes());
    assert_eq!(leaf.lineage.signers(), [cas[0].mark.id, cas[1].mark.id]);
    assert!(leaf.covers("app") && leaf.lineage.leads_to(&cas[1].mark));
}

fn render(spec: Value) -> Result<Vec<Value>, String> {
    let mut object = json!({"metadata": {"name": "app", "namespace": "shop"}, "spec": {"applicationImage": "app:1"}});
    json::merge(&mut object, json!({"spec": spec}));
    let options = PreviewOptions { cert_manager: Some(Version::V1), openshift: true };
    Ok(preview(&Component::decode(Api::V1, &object.to_string()).unwrap(), &options)?.children)
}

#[test]
fn a_preview_shows_no_certificate_or_key_but_the_users_own() {
    let own = issue(json!({"commonName": "mine"}), None).chain;
    let issuer = json!({"certificate": {"issuerRef": {"name": "company", "kind": "ClusterIssuer"}}});
    for (service, trust) in [json!({}), issuer, json!({"certificateSecretRef": "mine"})]
        .into_iter()
        .flat_map(|service| [(service.clone(), Value::Null), (service, json!({"configMaps": [{"name": "more"}]}))])
    {
        let route = json!({"host": "app.example", "certificateSecretRef": "public"});
        let env = json!([{"name": "OWN", "value": own}]);
        let mut spec =
            json!({"expose": true, "route": route, "env": env, "monitoring": {}, "service": service, "trust": trust});
        spec["service"]["bindable"] = true.into();
        let children = render(spec.clone()).unwrap();
        let binding = children.iter().find(|it| it.text("/kind") == "Secret").unwrap();
        let printed =
            json::encode(&children).replace("\\n", "\n") + &crate::certs::secret_text(binding, "certificates");
        let shown = Vec::from_iter(Authority::parse_all(printed.as_bytes()).into_iter().map(|it| it.pem));
        assert_eq!(shown, [&*own], "{spec}");
        assert!(printed.contains("-----\npending\n-----") && !printed.contains("PRIVATE KEY"), "{spec}");
    }
}

#[test]
fn a_preview_refuses_a_name_that_cert_manager_cannot_issue() {
    let refusal = render(json!({"service": {"certificate": {"dnsNames": ["bücher.example"]}}})).unwrap_err();
    assert!(refusal.contains("bücher.example"), "{refusal}");
}

#[test]
fn a_preview_finds_a_root_under_every_key_that_a_pattern_could_match() {
    for key in ["*", "tls.*", "*.crt", "root.pem"] {
        let outcome = render(json!({"trust": {"secrets": [{"name": "listed", "key": key}]}}));
        assert_eq!(outcome.err(), None, "{key}");
    }
}
