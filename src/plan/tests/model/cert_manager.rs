//! cert-manager, and the issuers behind it.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{Ca, Cluster, DAY, Issued, NAMESPACE, key};
use crate::{
    api::parse_duration,
    certs::secret_value,
    json::Json,
    plan::{Key, Kind},
};

const LIFETIME: i64 = 90 * DAY;

fn seconds(duration: &Value) -> Option<i64> {
    parse_duration(duration.as_str()?).ok()?.as_secs().try_into().ok()
}

fn names(spec: &Value) -> Vec<String> {
    spec.items("/dnsNames").iter().map(|name| name.text("").to_owned()).collect()
}

fn asked(spec: &Value) -> String {
    format!("{} for {}", spec.text("/commonName"), spec.text("/duration"))
}

/// `renewBefore` counts only if it is shorter than the lifetime that the issuer gave.
fn renewal_time(spec: &Value, issued: &Issued) -> i64 {
    let lifetime = issued.expires - issued.starts;
    issued.expires - seconds(spec.at("/renewBefore")).filter(|before| *before < lifetime).unwrap_or(lifetime / 3)
}

impl Cluster {
    pub fn issued(&self, secret: &str) -> Option<Issued> {
        Issued::read(self.json(&key(Kind::Secret, secret)))
    }

    /// A new leaf for no name, which outlasts most tests.
    pub fn leaf_from(&self, signer: Ca) -> Issued {
        let (now, profile) = (self.now.as_second(), signer.profile());
        Issued {
            serial: self.writes,
            signer,
            is_ca: false,
            has_ca_crt: true,
            lacks_root: false,
            names: Vec::new(),
            may_serve: true,
            may_call: true,
            written_at: now,
            starts: now - self.backdating,
            expires: now + LIFETIME,
            signer_starts: profile.starts,
            signer_expires: profile.expires,
            stranger: None,
            store_password: None,
            salt: 0,
            issuer: String::new(),
            asked: String::new(),
        }
    }

    /// The content of a Secret that holds this CA.
    pub fn ca_secret(&self, ca: Ca) -> Issued {
        let leaf = self.leaf_from(ca);
        Issued { is_ca: true, starts: leaf.signer_starts, expires: leaf.signer_expires, ..leaf }
    }

    pub fn put_secret(&mut self, name: &str, issued: Issued) {
        self.put(&key(Kind::Secret, name), issued.secret());
    }

    pub fn change_secret(&mut self, name: &str, change: impl FnOnce(&mut Issued)) {
        let mut issued = self.issued(name).unwrap();
        change(&mut issued);
        self.put_secret(name, issued);
    }

    pub fn put_ca(&mut self, name: &str, ca: Ca) {
        self.put_ca_at(&key(Kind::Secret, name), ca);
    }

    pub fn put_ca_at(&mut self, secret: &Key, ca: Ca) {
        self.put(secret, self.ca_secret(ca).secret());
    }

    /// Creates the ClusterIssuer `company`, or replaces the CA behind it.
    pub fn put_company_ca(&mut self, ca: Ca) {
        self.put_ca_at(&Key::new(Kind::Secret, "", "company"), ca);
        self.put(&Key::new(Kind::ClusterIssuer, "", "company"), json!({"spec": {"ca": {"secretName": "company"}}}));
    }

    /// An app's Secret, whatever its Certificate says.
    pub fn forge(&mut self, secret: &Key, signer: Ca) {
        let before = Issued::read(self.json(secret)).unwrap();
        self.put(secret, Issued { names: before.names, issuer: before.issuer, ..self.leaf_from(signer) }.secret());
    }

    /// As a renewal or a manual trigger does.
    pub fn start_issuance(&mut self, certificate: &Key) {
        let is_ready = self.json(certificate).condition("Ready").is_some_and(|ready| ready.text("/status") == "True");
        self.report(certificate, is_ready, true);
    }

    /// Takes each Certificate one step, and returns whether any moved.
    pub fn run_cert_manager(&mut self) -> bool {
        self.keys(&[Kind::Certificate]).iter().fold(false, |moved, key| self.step_certificate(key) | moved)
    }

    pub fn step_certificate(&mut self, key: &Key) -> bool {
        let (certificate, now) = (self.json(key), self.now.as_second());
        let spec = certificate.at("/spec");
        let secret = key.sibling(Kind::Secret, spec.text("/secretName"));
        let before = Issued::read(self.json(&secret));
        if certificate.condition("Issuing").is_none() {
            let fitting = before.filter(|it| {
                it.names == names(spec)
                    && ["", spec.text("/issuerRef/name")].contains(&&*it.issuer)
                    && ["", &asked(spec)].contains(&&*it.asked)
            });
            let (is_ready, is_due) = match fitting {
                Some(it) if self.renews_on_time => (now < it.expires, now >= renewal_time(spec, &it)),
                fitting => (fitting.is_some(), fitting.is_none()),
            };
            return self.report(key, is_ready, is_due);
        }
        if !self.has(&secret) && self.out_of_quota == Some(&key.namespace) {
            return false;
        }
        let (spec, revision) = (spec.clone(), certificate.number("/status/revision").unwrap_or(0) + 1);
        let Some(issued) = self.answer(key, &spec, before) else { return false };
        let issuer = spec.text("/issuerRef/name").to_owned();
        self.put(&secret, Issued { names: names(&spec), issuer, asked: asked(&spec), ..issued }.secret());
        self.report_revision(key, true, false, Some(revision))
    }

    fn answer(&mut self, key: &Key, spec: &Value, before: Option<Issued>) -> Option<Issued> {
        let kind = if spec.text("/issuerRef/kind") == "ClusterIssuer" { Kind::ClusterIssuer } else { Kind::Issuer };
        let issuer_key = key.sibling(kind, spec.text("/issuerRef/name"));
        let issuer = self.json(&issuer_key);
        let mut lifetime = seconds(spec.at("/duration")).unwrap_or(LIFETIME);
        if kind == Kind::ClusterIssuer {
            lifetime = lifetime.clamp(*self.granted_lifetimes.start(), *self.granted_lifetimes.end());
        }
        let ca = Issued::read(self.json(&issuer_key.sibling(Kind::Secret, issuer.text("/spec/ca/secretName"))));
        let leaf = match ca {
            Some(ca) => Issued {
                store_password: self.password_of(spec.at("/keystores/jks")),
                signer_starts: ca.starts,
                signer_expires: ca.expires,
                lacks_root: ca.lacks_root || !ca.has_ca_crt,
                ..self.leaf_from(ca.signer)
            },
            None if *spec.at("/isCA") == true && issuer.is_object() => {
                let ca = self.generate_ca(key, spec, before, lifetime);
                return Some(self.ca_secret(ca));
            }
            None if issuer.at("/spec/selfSigned").is_object() => {
                self.self_signed += 1;
                self.leaf_from(Ca::Itself(self.self_signed))
            }
            None if kind == Kind::ClusterIssuer => self.leaf_from(Ca::Other),
            None => return None,
        };
        Some(Issued { expires: self.now.as_second() + lifetime, ..leaf })
    }

    /// A renewal keeps the key. A Secret that has gone means a new one.
    fn generate_ca(&mut self, key: &Key, spec: &Value, before: Option<Issued>, lifetime: i64) -> Ca {
        let first = if *key.namespace == *NAMESPACE { Ca::Generated } else { Ca::Elsewhere };
        let is_first = !self.generated.contains(&first);
        self.generated.push(first);
        let now = self.now.as_second();
        before.as_ref().map_or(first, |before| before.signer).but(|it| {
            if before.is_none() && !is_first {
                it.key = 1000 + self.writes;
            }
            if self.renews_on_time {
                (it.starts, it.expires) = (now, now + lifetime);
            }
            (it.name, it.key_id) = (spec.text("/commonName").to_owned(), self.key_id);
        })
    }

    fn password_of(&self, store: &Value) -> Option<String> {
        let secret = self.json(&key(Kind::Secret, store.text("/passwordSecretRef/name")));
        let referred =
            secret_value(secret, store.text("/passwordSecretRef/key")).map(|it| String::from_utf8(it).unwrap());
        referred.or(store.at("/password").as_str().map(str::to_owned))
    }

    fn report(&mut self, key: &Key, is_ready: bool, is_issuing: bool) -> bool {
        self.report_revision(key, is_ready, is_issuing, self.json(key).number("/status/revision"))
    }

    fn report_revision(&mut self, key: &Key, is_ready: bool, is_issuing: bool, revision: Option<i64>) -> bool {
        let (certificate, truth) = (self.json(key), if is_ready { "True" } else { "False" });
        let (spec, generation) = (certificate.at("/spec"), certificate.at("/metadata/generation"));
        let mut conditions = vec![json!({"type": "Ready", "status": truth, "observedGeneration": generation})];
        if is_issuing {
            let since = certificate.condition("Issuing").and_then(|it| it.time("/lastTransitionTime"));
            let since = since.unwrap_or(self.now).to_string();
            conditions.push(json!({"type": "Issuing", "status": "True", "lastTransitionTime": since}));
        }
        let mut status = json!({"conditions": conditions});
        if let Some(revision) = revision {
            status["revision"] = revision.into();
        }
        if let Some(issued) = Issued::read(self.json(&key.sibling(Kind::Secret, spec.text("/secretName")))) {
            let time = |second| Value::from(Timestamp::from_second(second).unwrap().to_string());
            (status["notBefore"], status["notAfter"]) = (time(issued.starts), time(issued.expires));
            if self.renews_on_time {
                status["renewalTime"] = time(renewal_time(spec, &issued));
            }
        }
        self.set_status(key, status)
    }
}
