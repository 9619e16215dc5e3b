//! What clients other than members are given to trust while a root changes.

use serde_json::{Value, json};

use super::{
    model::{Ca, Cluster, key},
    rotations::{CART, NEW, OLD, PLAIN, WEB, replace_company_ca},
};
use crate::{certs::secret_value, json::Json, plan::Kind};

#[test]
fn the_binding_of_a_component_that_is_no_member_has_both_roots_throughout() {
    let mut cluster = Cluster::empty();
    cluster.add(PLAIN, json!({"service": {"bindable": true}}));
    cluster.run_its_course();
    let trusted = |cluster: &Cluster| {
        let binding = secret_value(cluster.json(&key(Kind::Secret, "plain-expose-binding")), "certificates").unwrap();
        (
            cluster.status_of(PLAIN).text("/certificate/root").to_owned(),
            Ca::all_in(&String::from_utf8(binding).unwrap()),
        )
    };
    cluster.put_ca("rco-custom-ca-tls", NEW);
    cluster.settle();
    assert_eq!(trusted(&cluster), (Ca::Generated.id().to_string(), vec![Ca::Generated, NEW]));
    cluster.wait(130);
    cluster.settle_without_pods();
    assert_eq!(trusted(&cluster), (NEW.id().to_string(), vec![Ca::Generated, NEW]));
    cluster.run_its_course();
    assert_eq!(trusted(&cluster).1, [NEW]);
}

#[test]
fn routes_policies_monitors_and_bindings_trust_both_roots_before_the_new_one_is_used() {
    let entrances = json!({"expose": true, "monitoring": {}, "service": {"bindable": true}, "trust": {}});
    for issuer in [Value::Null, json!({"issuerRef": {"kind": "ClusterIssuer", "name": "company"}})] {
        let mut cluster = Cluster::on_company_ca(OLD);
        cluster.absent.clear();
        for name in [WEB, CART] {
            cluster.add(name, entrances.clone());
            cluster.change(name, json!({"service": {"certificate": issuer}}));
        }
        cluster.change(CART, json!({"route": {"parentRefs": [{"name": "gateway"}]}}));
        cluster.run_its_course();
        let trusted = |cluster: &Cluster| {
            let named = |name: &str| cluster.json(&key(Kind::ConfigMap, name)).text("/data/ca.crt").to_owned();
            let binding = secret_value(cluster.json(&key(Kind::Secret, "web-expose-binding")), "certificates").unwrap();
            let texts = [
                cluster.child_of(WEB, Kind::Route).text("/spec/tls/destinationCACertificate").to_owned(),
                named(
                    cluster.child_of(WEB, Kind::ServiceMonitor).text("/spec/endpoints/0/tlsConfig/ca/configMap/name"),
                ),
                named(cluster.child_of(CART, Kind::BackendTlsPolicy).text("/spec/validation/caCertificateRefs/0/name")),
                String::from_utf8(binding).unwrap(),
            ];
            texts.map(|pem| Ca::all_in(&pem))
        };
        replace_company_ca(&mut cluster);
        cluster.settle();
        assert_eq!(
            (cluster.holds(WEB).0, trusted(&cluster)),
            (Some(OLD), [(); 4].map(|()| vec![OLD, NEW])),
            "{issuer}"
        );
        cluster.wait(130);
        cluster.settle_without_pods();
        assert_eq!(
            (cluster.holds(WEB).0, trusted(&cluster)),
            (Some(NEW), [(); 4].map(|()| vec![OLD, NEW])),
            "{issuer}"
        );
        cluster.run_its_course();
        assert_eq!(trusted(&cluster), [(); 4].map(|()| vec![NEW]), "{issuer}");
    }
}
