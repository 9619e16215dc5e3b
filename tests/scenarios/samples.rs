//! Every file in `samples/`, applied with the operator running. The tutorial's folder has a test with real pods.

use base64::{Engine, engine::general_purpose::STANDARD};
use rcgen::CertificateSigningRequestParams;

use crate::{children::kind_of, support::*};

#[tokio::test]
async fn every_sample_converges() {
    let cluster = Cluster::private().with(Optional::Gateway).any_issuer().start().await;
    let ns = cluster.namespace_named("default").await;
    let operator = ns.operator().start().await;
    ns.roll_out_automatically();
    let mut applied = Vec::new();
    for sample in yaml_files_in("samples") {
        applied.extend(ns.apply_file(sample.to_str().unwrap()).await);
    }

    supply_what_the_samples_name(&ns).await;
    for component in applied.iter().filter(|it| it["kind"] == COMPONENT.name) {
        let ready = ns.wait_condition(kind_of(component), name_of(component), "Ready", "True").await;
        assert_eq!(condition(&ready, "Warning"), &Value::Null, "{}", name_of(component));
    }
    // No pod runs here, so this is as far as an operation gets.
    for operation in applied.iter().filter(|it| it["kind"] == OPERATION.name) {
        ns.wait_message(OPERATION, name_of(operation), "Started", text(&operation["spec"]["podName"])).await;
        ns.delete(OPERATION, name_of(operation)).await;
    }
    operator.settle().await;
    operator.stays_silent(secs(1)).await;
}

/// Plays the user who owns a Secret, two issuers, the autoscaler and the gateway.
pub async fn supply_what_the_samples_name(ns: &Namespace) {
    ns.apply(Identity::self_signed(&["shop"], pki::VALID).secret("shop-tls")).await;
    ns.apply(object(CLUSTER_ISSUER, "letsencrypt", json!({"spec": {"selfSigned": {}}}))).await;

    let least = ns.wait_for(AUTOSCALER, "autoscaled").await["spec"]["minReplicas"].take();
    ns.patch(DEPLOYMENT, "autoscaled/scale", json!({"spec": {"replicas": least}})).await;

    let route = ns.wait_for(HTTP_ROUTE, "gateway").await;
    let accepted = json!({"type": "Accepted", "status": "True", "reason": "Accepted", "message": "", "lastTransitionTime": rfc3339(now())});
    let parent = json!({"parentRef": route["spec"]["parentRefs"][0], "controllerName": "example.com/gateway", "conditions": [accepted]});
    ns.patch_status(HTTP_ROUTE, "gateway", json!({"parents": [parent]})).await;

    sign_as_the_external_issuer(ns).await;
}

async fn sign_as_the_external_issuer(ns: &Namespace) {
    let request = eventually("an approved request for the external issuer", || async {
        let is_ours =
            |it: &Value| it["spec"]["issuerRef"]["group"] == "awspca.cert-manager.io" && is_true(it, "Approved");
        ns.list(CERTIFICATE_REQUEST).await.into_iter().find(is_ours).ok_or("none".into())
    })
    .await;
    let csr = STANDARD.decode(text(&request["spec"]["request"])).unwrap();
    let mut csr = CertificateSigningRequestParams::from_pem(str::from_utf8(&csr).unwrap()).unwrap();
    let lifetime = pki::params("", &[], -pki::HOUR..30 * pki::DAY);
    (csr.params.not_before, csr.params.not_after) = (lifetime.not_before, lifetime.not_after);
    let ca = Identity::authority("company-ca", pki::VALID);
    let signed = csr.signed_by(&ca.as_issuer().unwrap()).unwrap();

    let ready = json!({"type": "Ready", "status": "True", "reason": "Issued"});
    let status = json!({
        "certificate": base64(signed.pem()),
        "ca": base64(&ca.certificate),
        "conditions": [condition(&request, "Approved"), ready],
    });
    ns.patch_status(CERTIFICATE_REQUEST, name_of(&request), status).await;
}
