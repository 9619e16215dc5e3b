//! A server that is no component, with a plain Certificate from the same issuer as its neighbour.

use serde_json::{Value, json};

use super::{
    history::History,
    log::labels,
    observation::Observation,
    rules::{Outcome, Rule},
    verifier::{Certificate, Certificates, Refusal, verify},
};
use crate::{
    json::Json,
    plan::{Key, Kind},
};

const HOST: &str = "db.shop.svc";
/// The app whose issuer its owner picks.
const NEIGHBOUR: usize = 0;

pub fn certificate() -> Key {
    Key::new(Kind::Certificate, "shop", "db")
}

impl History {
    /// Orders its certificate, moves that to the issuer that its neighbour has now, or renews it.
    pub fn tend_database(&mut self) {
        self.order_database(self.issuer_of(&self.apps[NEIGHBOUR].tls(Kind::Certificate)));
    }

    fn order_database(&mut self, issuer: (String, String)) {
        let spec = json!({"secretName": "db", "dnsNames": [HOST], "issuerRef": {"kind": issuer.0, "name": issuer.1}});
        match self.cluster.json(&certificate()).get("spec") {
            _ if issuer.1.is_empty() => return,
            None => self.cluster.put(&certificate(), json!({"spec": spec})),
            Some(before) if *before != spec => self.cluster.patch(&certificate(), json!({"spec": spec})),
            Some(_) => self.cluster.start_issuance(&certificate()),
        }
        self.note(format!("the database orders a certificate from {}", issuer.1));
    }

    /// Its owner does what the first status that names it asks. Returns whether any does.
    pub fn follow_advice_on_database(&mut self) -> bool {
        let statuses = self.apps.iter().map(|app| (app, self.cluster.json(&app.key).at("/status/rotation")));
        let Some((app, rotation)) = statuses.into_iter().find(|(_, it)| !it.items("/certificates").is_empty()) else {
            return false;
        };
        let (advice, issuer) =
            (rotation.text("/certificates/0/renewalTime"), self.issuer_of(&app.tls(Kind::Certificate)));
        if !advice.is_empty() {
            self.order_database(self.issuer_of(&certificate()));
        } else if issuer.0 == "ClusterIssuer" || app.key.namespace == certificate().namespace {
            self.order_database(issuer);
        } else {
            // To the operator, that is the same as to pass it over.
            [Kind::Certificate, Kind::Secret]
                .iter()
                .for_each(|kind| self.cluster.delete(&Key { kind: *kind, ..certificate() }));
            self.note("the database is deleted".to_owned());
        }
        true
    }

    pub fn is_database_under(&self, root: &Certificate) -> bool {
        self.database_file("ca.crt").iter().any(|it| it.has_name_and_key_of(root))
    }

    fn issuer_of(&self, certificate: &Key) -> (String, String) {
        let issuer = self.cluster.json(certificate).pointer("/spec/issuerRef").unwrap_or(&Value::Null);
        (
            if issuer.text("/kind") == "ClusterIssuer" { "ClusterIssuer" } else { "Issuer" }.into(),
            issuer.text("/name").into(),
        )
    }

    fn database_file(&self, name: &str) -> Certificates {
        let secret = self.cluster.json(&Key { kind: Kind::Secret, ..certificate() });
        self.parsed.base64(secret.at("/data").get(name).map_or("", |it| it.text("")))
    }

    /// A member that has shared the database's issuer and root accepts it for as long as it keeps that certificate.
    pub fn members_keep_accepting_the_database(&mut self) -> Outcome {
        let (seen, chain) = (self.observe(), self.database_file("tls.crt"));
        let mut clients = Vec::new();
        for app in seen.existing().filter(|app| !chain.is_empty() && seen.is_promised_the_database(*app)) {
            let Some((own, store)) = seen.template(app).and_then(|it| Some((it, it.calls_out_with()?))) else {
                continue;
            };
            let is_client = self.database_clients.contains(&(app, chain[0].key.clone(), chain[0].ends));
            let verdict = verify(&chain, store, HOST, self.now());
            if is_client && matches!(verdict, Err(Refusal::UnknownIssuer)) {
                let message =
                    format!("the database has {}, and {} trusts {}", labels(&chain), seen.name_of(own), labels(store));
                return Err(Rule::OthersRootsStay.broken(message));
            }
            let (it, issuer) = (&self.apps[app], self.issuer_of(&certificate()));
            let shares_issuer = self.issuer_of(&it.tls(Kind::Certificate)) == issuer
                && (issuer.0 == "ClusterIssuer" || it.key.namespace == certificate().namespace)
                && seen.is_on_present_ca(own)
                && seen.verdict(own, &self.database_file("ca.crt")).is_ok();
            if verdict.is_ok() && (is_client || shares_issuer) {
                clients.push((app, chain[0].key.clone(), chain[0].ends));
            }
        }
        self.database_clients = clients;
        Ok(())
    }
}

impl Observation<'_> {
    /// Inherent: only a member's copies remember an issuer that it has left.
    fn is_promised_the_database(&self, app: usize) -> bool {
        let past = &self.history.apps[app].past;
        let is_void = ["ca.crt", "tls.crt"]
            .map(|name| self.history.database_file(name))
            .iter()
            .any(|file| self.holds_distrusted(file) || file.iter().any(|it| it.ends <= self.history.now()));
        !(past.has_lost_copies || past.was_left_out || is_void)
    }
}
