//! Takes one Certificate from wherever it is towards Ready.

use std::sync::Arc;

use rcgen::KeyPair;
use serde_json::{Value, json};

use super::{
    Controller, Switches, Verdict,
    cache::key_of,
    issuers::Signer,
    new_condition, set_condition,
    spec::{Problem, Wanted, renewal_time},
};
use crate::support::{
    api::Refusal,
    kinds::*,
    objects::*,
    pki::{self, Identity, Leaf},
    process::BACKGROUND,
    wait::secs,
};

/// What the stand-in knows of a Certificate beyond its objects.
#[derive(Clone, Default)]
pub struct Memory {
    order: Option<Order>,
    /// For CRDs whose status has no such field.
    revision: u64,
    alarm: Option<i64>,
}

/// The issuance under way, or the last one if it failed.
#[derive(Clone)]
struct Order {
    request: String,
    wanted: Wanted,
    key: String,
    signed: Option<Identity>,
    /// The request has failed, and the Certificate says so.
    abandoned: bool,
}

struct Pass<'a> {
    controller: &'a Arc<Controller>,
    certificate: Value,
    wanted: Wanted,
    switches: Switches,
    memory: Memory,
}

impl Controller {
    pub(super) async fn reconcile_certificate(
        self: &Arc<Self>,
        certificate: &Value,
    ) -> Result<(), Refusal> {
        let uid = text(&certificate["metadata"]["uid"]);
        let wanted = Wanted::from_spec(&certificate["spec"]);
        let switches = if wanted.is_ca {
            Switches::default()
        } else {
            self.switches(namespace_of(certificate))
        };
        let memory = self.memory.lock().unwrap().remove(uid).unwrap_or_default();
        let mut pass = Pass {
            controller: self,
            certificate: certificate.clone(),
            wanted,
            switches,
            memory,
        };
        let outcome = pass.run().await;
        self.memory.lock().unwrap().insert(uid.into(), pass.memory);
        outcome
    }

    pub(super) fn reports_generation(&self, namespace: &str) -> bool {
        let condition = &self.status_schema["properties"]["conditions"]["items"];
        condition["properties"]["observedGeneration"].is_object()
            && !self.switches(namespace).omit_observed_generation
    }
}

impl Pass<'_> {
    async fn run(&mut self) -> Result<(), Refusal> {
        let mut updated = self.certificate.clone();
        let due = self.assess(&mut updated);
        if let Some((reason, message)) =
            due.filter(|_| !is_true(&updated, "Issuing") && self.may_issue())
        {
            self.set(
                &mut updated,
                new_condition("Issuing", true, reason, message),
            );
        }
        self.write_status(updated).await?;
        if is_true(&self.certificate, "Issuing") {
            self.issue().await
        } else if due.is_none() {
            self.follow_template().await
        } else {
            Ok(())
        }
    }

    fn sibling(&self, kind: Kind, name: &str) -> Option<Arc<Value>> {
        self.controller
            .cache
            .get(kind, &(namespace_of(&self.certificate).into(), name.into()))
    }

    fn secret(&self) -> Option<Arc<Value>> {
        self.sibling(SECRET, text(&self.certificate["spec"]["secretName"]))
    }

    fn revision(&self) -> u64 {
        self.certificate["status"]["revision"]
            .as_u64()
            .unwrap_or(self.memory.revision)
    }

    fn request_name(&self, revision: u64) -> String {
        format!("{}-{revision}", name_of(&self.certificate))
    }

    fn set(&self, certificate: &mut Value, mut condition: Value) {
        if self
            .controller
            .reports_generation(namespace_of(certificate))
        {
            condition["observedGeneration"] = certificate["metadata"]["generation"].clone();
        }
        set_condition(certificate, condition);
    }

    /// Leaves out what is null or not in the CRD, so that an unchanged status compares equal.
    async fn write_status(&mut self, mut updated: Value) -> Result<(), Refusal> {
        let known = &self.controller.status_schema["properties"];
        if let Some(status) = updated["status"].as_object_mut() {
            status.retain(|field, value| !value.is_null() && known[field].is_object());
        }
        self.certificate = self
            .controller
            .write_status(CERTIFICATE, &self.certificate, updated)
            .await?;
        Ok(())
    }

    /// Sets Ready and the validity times, and says why a new certificate is due, if one is.
    fn assess(&mut self, updated: &mut Value) -> Option<Problem> {
        let secret = self.secret();
        let request = self.sibling(CERTIFICATE_REQUEST, &self.request_name(self.revision()));
        let request = request.filter(|request| is_owned_by(request, updated));
        let problem = self
            .wanted
            .problem(name_of(updated), secret.as_deref(), request.as_deref());
        let (reason, message) = problem.unwrap_or(("Ready", "The certificate is current"));
        self.set(
            updated,
            new_condition("Ready", problem.is_none(), reason, message),
        );

        let leaf = secret.and_then(|secret| Leaf::parse(&secret_entry(&secret, "tls.crt")));
        let renewal = leaf
            .as_ref()
            .map(|leaf| renewal_time(&updated["spec"], leaf));
        updated["status"]["notBefore"] = leaf.as_ref().map(|leaf| rfc3339(leaf.not_before)).into();
        updated["status"]["notAfter"] = leaf.as_ref().map(|leaf| rfc3339(leaf.not_after)).into();
        updated["status"]["renewalTime"] = renewal.map(rfc3339).into();
        match (problem, renewal) {
            (Some(problem), _) if problem.0 != "Expired" => Some(problem),
            (None, Some(time)) if time > now() => {
                self.set_alarm(time);
                None
            }
            _ => Some(("Renewing", "The certificate is due for renewal")),
        }
    }

    /// Like cert-manager, it has a timer for renewal and none for expiry.
    fn set_alarm(&mut self, time: i64) {
        if self.memory.alarm.replace(time) == Some(time) {
            return;
        }
        let (controller, key) = (Arc::downgrade(self.controller), key_of(&self.certificate));
        BACKGROUND.spawn(async move {
            while now() < time {
                tokio::time::sleep(secs((time - now()).max(0) as u64)).await;
            }
            if let Some(controller) = controller.upgrade() {
                controller.wake(CERTIFICATE, key);
            }
        });
    }

    fn may_issue(&self) -> bool {
        let still_failing = matches!(self.switches.verdict, Verdict::Deny(_) | Verdict::Fail(_))
            && self
                .memory
                .order
                .as_ref()
                .is_some_and(|order| order.abandoned && order.wanted == self.wanted);
        let rival = self.secret().and_then(|secret| {
            self.sibling(
                CERTIFICATE,
                text(&secret["metadata"]["annotations"]["cert-manager.io/certificate-name"]),
            )
        });
        let secret_is_taken = rival.is_some_and(|rival| {
            name_of(&rival) != name_of(&self.certificate)
                && rival["spec"]["secretName"] == self.certificate["spec"]["secretName"]
        });
        !still_failing && !secret_is_taken
    }

    async fn issue(&mut self) -> Result<(), Refusal> {
        let request = self.current_request().await?;
        let request = self.decide(request).await?;
        let ready = condition(&request, "Ready");
        match text(&ready["reason"]) {
            "Issued" => self.complete().await,
            reason @ ("Failed" | "Denied") => {
                let denied = condition(&request, "Denied");
                let cause = if reason == "Denied" { denied } else { ready };
                self.abandon(text(&cause["reason"]), text(&cause["message"]))
                    .await
            }
            _ => Ok(()),
        }
    }

    fn order(&mut self) -> &mut Order {
        self.memory
            .order
            .as_mut()
            .expect("an order is placed before its request is made")
    }

    /// The request for the next revision, made anew if the one there is stale or has failed before.
    async fn current_request(&mut self) -> Result<Value, Refusal> {
        let revision = self.revision() + 1;
        let name = self.request_name(revision);
        let api = self.controller.api.within(namespace_of(&self.certificate));
        let kind = self.controller.served(CERTIFICATE_REQUEST);
        let ordered = self.memory.order.as_ref().is_some_and(|order| {
            order.request == name && order.wanted == self.wanted && !order.abandoned
        });
        match self.sibling(CERTIFICATE_REQUEST, &name) {
            Some(request) if ordered && is_owned_by(&request, &self.certificate) => {
                return Ok(Value::clone(&request));
            }
            Some(_) => drop(api.try_delete(kind, &name).await),
            None => {}
        }

        let spec = &self.certificate["spec"];
        let kept = self
            .secret()
            .filter(|_| spec["privateKey"]["rotationPolicy"] == "Never");
        let key = kept
            .and_then(|secret| KeyPair::from_pem(&secret_entry(&secret, "tls.key")).ok())
            .unwrap_or_else(pki::new_key);
        let csr_field = if kind.api_version.contains("alpha") {
            "csr"
        } else {
            "request"
        };
        let metadata = &self.certificate["metadata"];
        let mut request = object(
            kind,
            &name,
            json!({
                "metadata": {
                    "labels": metadata["labels"],
                    "annotations": merged(metadata["annotations"].clone(), json!({
                        "cert-manager.io/certificate-name": metadata["name"],
                        "cert-manager.io/certificate-revision": revision.to_string(),
                    })),
                    "ownerReferences": [{
                        "apiVersion": kind.api_version,
                        "kind": CERTIFICATE.name,
                        "name": metadata["name"],
                        "uid": metadata["uid"],
                        "controller": true,
                        "blockOwnerDeletion": true,
                    }],
                },
                "spec": {csr_field: base64(self.wanted.csr(&key))},
            }),
        );
        for field in ["issuerRef", "duration", "isCA", "usages"]
            .into_iter()
            .filter(|field| !spec[field].is_null())
        {
            request["spec"][field] = spec[field].clone();
        }
        self.memory.order = Some(Order {
            request: name,
            wanted: self.wanted.clone(),
            key: key.serialize_pem(),
            signed: None,
            abandoned: false,
        });
        Ok(self
            .controller
            .cache
            .remember(CERTIFICATE_REQUEST, api.try_create(request).await?))
    }

    /// Plays approver and issuer.
    async fn decide(&mut self, request: Value) -> Result<Value, Refusal> {
        if matches!(
            text(&condition(&request, "Ready")["reason"]),
            "Issued" | "Failed" | "Denied"
        ) {
            return Ok(request);
        }
        let mut updated = request.clone();
        let verdict = self.switches.verdict.clone();
        if !is_true(&request, "Approved") && !is_true(&request, "Denied") {
            match &verdict {
                Verdict::LeaveUnapproved => return Ok(request),
                Verdict::Deny(message) => set_condition(
                    &mut updated,
                    new_condition("Denied", true, "policy.example", message),
                ),
                _ => set_condition(
                    &mut updated,
                    new_condition(
                        "Approved",
                        true,
                        "cert-manager.io",
                        "Approved by the stand-in",
                    ),
                ),
            }
        }
        let signer = self
            .controller
            .signer(namespace_of(&request), &self.wanted.issuer);
        let ready = match (signer, verdict) {
            _ if is_true(&updated, "Denied") => Some(new_condition(
                "Ready",
                false,
                "Denied",
                "An approver denied the request",
            )),
            (Signer::Foreign, _) => None,
            (Signer::Pending(why), _) => Some(new_condition("Ready", false, "Pending", &why)),
            (_, Verdict::Fail(why)) => Some(new_condition("Ready", false, "Failed", &why)),
            (Signer::OwnKey, _) => Some(self.sign(&mut updated, None)),
            (Signer::Ca(ca), _) => Some(self.sign(&mut updated, Some(&ca))),
        };
        if let Some(ready) = ready {
            if matches!(text(&ready["reason"]), "Failed" | "Denied") {
                updated["status"]["failureTime"] = rfc3339(now()).into();
            }
            set_condition(&mut updated, ready);
        }
        self.controller
            .write_status(CERTIFICATE_REQUEST, &request, updated)
            .await
    }

    fn sign(&mut self, request: &mut Value, ca: Option<&Identity>) -> Value {
        let key = KeyPair::from_pem(&self.order().key).expect("a key that was encoded here");
        let mut signed = Identity::mint(&self.wanted.params(self.switches.lifetime), key, ca);
        // An intermediate CA goes into the chain, and its root into `ca.crt`.
        if let Some(ca) = ca.filter(|ca| !ca.ca.is_empty() && ca.ca != ca.certificate) {
            signed.certificate += &ca.certificate;
            signed.ca = ca.ca.clone();
        }
        request["status"]["certificate"] = base64(&signed.certificate).into();
        if self.switches.omit_ca {
            signed.ca.clear();
        } else {
            request["status"]["ca"] = base64(&signed.ca).into();
        }
        self.order().signed = Some(signed);
        new_condition("Ready", true, "Issued", "The certificate was signed")
    }

    async fn complete(&mut self) -> Result<(), Refusal> {
        let Some(signed) = self.order().signed.clone() else {
            return Ok(());
        };
        self.write_secret(&signed).await?;
        let revision = self.revision() + 1;
        let mut updated = self.certificate.clone();
        let status = &mut updated["status"];
        status["conditions"] = items(&status["conditions"])
            .iter()
            .filter(|condition| condition["type"] != "Issuing")
            .cloned()
            .collect();
        status["revision"] = revision.into();
        status["lastFailureTime"].take();
        status["failedIssuanceAttempts"].take();
        self.write_status(updated).await?;
        (self.memory.order, self.memory.revision) = (None, revision);
        // Ready follows in a write of its own, on the pass that this one's write brings.
        Ok(())
    }

    async fn abandon(&mut self, reason: &str, message: &str) -> Result<(), Refusal> {
        let mut updated = self.certificate.clone();
        let message = format!("The request failed and will be retried: {message}");
        self.set(
            &mut updated,
            new_condition("Issuing", false, reason, &message),
        );
        let status = &mut updated["status"];
        status["lastFailureTime"] = rfc3339(now()).into();
        status["failedIssuanceAttempts"] =
            (status["failedIssuanceAttempts"].as_u64().unwrap_or(0) + 1).into();
        self.write_status(updated).await?;
        self.order().abandoned = true;
        Ok(())
    }

    /// An edit of `secretTemplate` reaches the Secret without a new certificate.
    async fn follow_template(&self) -> Result<(), Refusal> {
        let (Some(secret), template @ Value::Object(_)) =
            (self.secret(), &self.certificate["spec"]["secretTemplate"])
        else {
            return Ok(());
        };
        if merged(secret["metadata"].clone(), template.clone()) == secret["metadata"] {
            return Ok(());
        }
        self.write_secret(&Identity::from_secret(&secret)).await
    }

    async fn write_secret(&self, content: &Identity) -> Result<(), Refusal> {
        let secret = content.secret(text(&self.certificate["spec"]["secretName"]));
        let mut secret = merged(
            secret,
            json!({"metadata": self.wanted.secret_metadata(&self.certificate)}),
        );
        if let Some(existing) = self.secret() {
            secret["type"] = existing["type"].clone();
        }
        let api = self.controller.api.within(namespace_of(&self.certificate));
        self.controller
            .cache
            .remember(SECRET, api.try_apply(secret).await?);
        Ok(())
    }
}
