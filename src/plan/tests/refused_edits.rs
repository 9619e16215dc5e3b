//! Rule 4 where the spec is valid, and the API server still refuses the workload that it gives.

use serde_json::{Value, json};

use super::{
    fleet::connections,
    model::Cluster,
    rotations::{NEW, OLD, replace_company_ca},
};
use crate::json::{self, Json};

const REFUSED: &str = "Refused";

fn has_refused_value(workload: &Value) -> bool {
    workload.at("/spec").to_string().contains(REFUSED)
}

#[test]
fn renewals_and_a_change_of_ca_go_on_while_an_edit_is_refused() {
    let scheduled = json!({"cronJob": {"schedule": "@daily"}});
    let rows = [
        (json!({}), json!({"priorityClassName": "x", "args": [REFUSED]})),
        (json!({}), json!({"args": [REFUSED], "trust": {"runtime": "python"}})),
        (scheduled, json!({"cronJob": {"timeZone": REFUSED}})),
    ];
    for (mut spec, edit) in rows {
        let mut cluster = Cluster::on_company_ca(OLD);
        cluster.is_unacceptable = has_refused_value;
        json::merge(&mut spec, connections(&["back/api"], &[]));
        cluster.add("shop/web", spec);
        cluster.add("back/api", connections(&[], &["shop/web"]));
        cluster.run_its_course();
        cluster.change("shop/web", edit.clone());
        assert_eq!(cluster.run_its_course().get("shop/web"), None, "{edit}");

        cluster.renew("shop/web");
        assert_eq!(cluster.run_its_course().get("shop/web"), Some(&1), "{edit}");
        replace_company_ca(&mut cluster);
        cluster.run_its_course();
        cluster.run_its_course();
        for app in ["shop/web", "back/api"] {
            assert_eq!(cluster.holds(app), (Some(NEW), vec![NEW]), "{app} after {edit}");
        }
        assert_eq!(cluster.condition_of("shop/web", "Reconciled").0, "WebhookRefused");
    }
}
