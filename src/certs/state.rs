//! What cert-manager's objects say about themselves, in any API version.

use std::{fmt, str::FromStr, time::Duration};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{GROUP, KeyStore};
use crate::{
    api::{IssuerRef, is_lower_case_dns_name},
    json::Json,
    time::later,
};

/// An issuer reference with its defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Issuer {
    pub name: String,
    pub kind: String,
    /// `None` for cert-manager's own kinds.
    pub external_group: Option<String>,
}

impl Issuer {
    /// The one that a Certificate's spec names.
    pub fn of(spec: &Value) -> Self {
        Self::new(spec.text("/issuerRef/name"), spec.text("/issuerRef/kind"), spec.text("/issuerRef/group"))
    }

    /// An Issuer in the Certificate's namespace.
    pub fn local(name: &str) -> Self {
        Self::new(name, "", "")
    }

    /// External issuers follow cert-manager in how they name their kinds.
    pub fn is_cluster_wide(&self) -> bool {
        self.kind.contains("Cluster")
    }

    fn new(name: &str, kind: &str, group: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: if kind.is_empty() { "Issuer" } else { kind }.to_owned(),
            external_group: (!["", GROUP].contains(&group)).then(|| group.to_owned()),
        }
    }
}

impl From<&IssuerRef> for Issuer {
    fn from(issuer: &IssuerRef) -> Self {
        Self::new(&issuer.name, issuer.kind.as_deref().unwrap_or_default(), issuer.group.as_deref().unwrap_or_default())
    }
}

impl From<&Issuer> for IssuerRef {
    fn from(Issuer { name, kind, external_group }: &Issuer) -> Self {
        let is_default = kind == "Issuer" && external_group.is_none();
        Self { name: name.clone(), kind: (!is_default).then(|| kind.clone()), group: external_group.clone() }
    }
}

/// Reads what `Display` writes.
impl FromStr for Issuer {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, name) = text.split_once('/').ok_or(())?;
        let (kind, group) = kind.split_once('.').unwrap_or((kind, GROUP));
        let is_kind =
            kind.starts_with(|c: char| c.is_ascii_uppercase()) && kind.chars().all(|c| c.is_ascii_alphanumeric());
        let is_known = group != GROUP || matches!(kind, "Issuer" | "ClusterIssuer");
        let is_valid = is_kind && is_known && is_lower_case_dns_name(group) && is_lower_case_dns_name(name);
        is_valid.then(|| Self::new(name, kind, group)).ok_or(())
    }
}

impl fmt::Display for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.external_group {
            Some(group) => write!(f, "{}.{group}/{}", self.kind, self.name),
            None => write!(f, "{}/{}", self.kind, self.name),
        }
    }
}

/// Releases before 1.3 do not say which generation a condition is about.
fn is_current(object: &Value, condition: &Value) -> bool {
    condition
        .number("/observedGeneration")
        .is_none_or(|observed| Some(observed) >= object.number("/metadata/generation"))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub message: String,
    pub retry_at: Option<Timestamp>,
}

/// An issuance that is under way, and what in the spec could hold it up.
#[derive(Clone, Debug, PartialEq)]
pub struct Issuance {
    pub since: Timestamp,
    pub non_ascii_name: Option<String>,
    /// The Secret and key of each key store's password.
    pub store_passwords: Vec<(String, String)>,
}

impl Issuance {
    fn read(spec: &Value, since: Timestamp) -> Self {
        let lists = ["/dnsNames", "/emailAddresses", "/emailSANs", "/uris", "/uriSANs"];
        let mut names = lists.into_iter().flat_map(|list| spec.items(list)).map(|name| name.text(""));
        let stores = KeyStore::ALL.into_iter().filter_map(|format| spec.at("/keystores").get(format.field()));
        let references = stores.filter(|it| *it.at("/create") == true).map(|it| it.at("/passwordSecretRef"));
        Self {
            since,
            non_ascii_name: names.find(|name| !name.is_ascii()).map(str::to_owned),
            store_passwords: references
                .map(|reference| (reference.text("/name").to_owned(), reference.text("/key").to_owned()))
                .filter(|(name, _)| !name.is_empty())
                .collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CertificateState {
    pub secret_name: String,
    pub issuer: Issuer,
    pub dns_name_count: usize,
    /// The common name of a CA.
    pub ca_name: Option<Box<str>>,
    pub issuer_mark: Option<String>,
    /// Ready is True, and not left over from an earlier generation.
    pub is_ready: bool,
    pub is_issuing: bool,
    /// Where the Issuing condition stands in the list, whatever its status.
    pub issuing_index: Option<usize>,
    pub issuance: Option<Box<Issuance>>,
    pub failure: Option<Box<Failure>>,
    pub next_revision: i64,
    /// When its present certificate became valid. Releases before 0.16 do not say, and get the earliest time.
    pub valid_since: Option<Timestamp>,
    /// From when cert-manager has work here that it has not begun. That may lie ahead.
    pub due_since: Option<Timestamp>,
    is_paced: bool,
    /// Someone has asked for this very certificate to reach the pods at once.
    pub is_urgent: bool,
}

impl CertificateState {
    /// The Go operator deletes the TLS Secret when it finds this changed, so it is passed on untouched.
    pub const ISSUER_MARK: &str = "rc.app.stacks/cm-issuer-version";
    /// While it is being replaced, this Certificate counts against the limit on rollouts.
    pub const PACED: &str = "rc.app.stacks/paced";
    pub const URGENT_REVISION: &str = "rc.app.stacks/urgent-revision";

    pub fn read(certificate: &Value, last_write: &str) -> Self {
        let conditions = certificate.items("/status/conditions");
        let issuing = certificate.condition("Issuing");
        let mark = certificate.at("/spec/secretTemplate/annotations").get(Self::ISSUER_MARK);
        let failed =
            issuing.filter(|issuing| issuing.text("/status") == "False" && issuing.text("/reason") != "Issued");
        let under_way = issuing.filter(|issuing| issuing.text("/status") == "True");
        let began = under_way.and_then(|issuing| issuing.time("/lastTransitionTime").or(last_write.parse().ok()));
        let is_ready = certificate
            .condition("Ready")
            .is_some_and(|ready| ready.text("/status") == "True" && is_current(certificate, ready));
        Self {
            secret_name: certificate.text("/spec/secretName").to_owned(),
            issuer: Issuer::of(certificate.at("/spec")),
            ca_name: (*certificate.at("/spec/isCA") == true).then(|| certificate.text("/spec/commonName").into()),
            dns_name_count: certificate.items("/spec/dnsNames").len(),
            issuer_mark: mark.and_then(Value::as_str).map(str::to_owned),
            is_ready,
            is_issuing: under_way.is_some(),
            issuing_index: conditions.iter().position(|condition| condition.text("/type") == "Issuing"),
            issuance: began.map(|since| Issuance::read(certificate.at("/spec"), since).into()),
            failure: failed.map(|issuing| {
                Box::new(Failure { message: issuing.text("/message").to_owned(), retry_at: retry_time(certificate) })
            }),
            next_revision: certificate.number("/status/revision").unwrap_or(0).saturating_add(1),
            valid_since: certificate
                .time("/status/notAfter")
                .map(|_| certificate.time("/status/notBefore").unwrap_or(Timestamp::MIN)),
            due_since: due_since(certificate, is_ready, last_write).filter(|_| under_way.or(failed).is_none()),
            is_paced: certificate.annotation(Self::PACED).is_some(),
            is_urgent: (certificate.annotation(Self::URGENT_REVISION).and_then(|text| text.parse().ok()))
                .is_some_and(|revision| Some(revision) == certificate.number("/status/revision")),
        }
    }

    /// An issuer that does not answer holds the fleet up for no longer than this.
    pub fn holds_slot_until(&self) -> Option<Timestamp> {
        let began = self.issuance.as_ref().map(|it| it.since).or(self.due_since.filter(|_| !self.is_ready))?;
        (self.is_paced && self.next_revision > 1).then(|| later(began, Duration::from_secs(60)))
    }

    pub fn renews_at(&self) -> Option<Timestamp> {
        self.due_since.filter(|_| self.is_ready)
    }

    /// Whether cert-manager has work here, begun or not.
    pub fn is_busy(&self, now: Timestamp) -> bool {
        !self.is_ready || self.is_issuing || self.failure.is_some() || self.due_since.is_some_and(|time| time <= now)
    }
}

/// The time to renew a certificate that is ready, and the last write to any other.
fn due_since(certificate: &Value, is_ready: bool, last_write: &str) -> Option<Timestamp> {
    if is_ready {
        return certificate.time("/status/renewalTime");
    }
    last_write.parse().ok().or(certificate.time("/metadata/creationTimestamp"))
}

/// By default cert-manager waits an hour after a failure, doubling up to 32 hours.
fn retry_time(certificate: &Value) -> Option<Timestamp> {
    let attempts = certificate.number("/status/failedIssuanceAttempts").unwrap_or(1).clamp(1, 6);
    Some(later(certificate.time("/status/lastFailureTime")?, Duration::from_secs(3600 << (attempts - 1))))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Untouched,
    Approved,
    Pending(String),
    Denied(String),
    Failed(String),
    Issued,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RequestState {
    pub name: String,
    pub certificate: String,
    pub certificate_uid: String,
    /// Absent before release 0.16.
    pub revision: Option<i64>,
    pub created: Timestamp,
    pub phase: Phase,
}

impl RequestState {
    pub fn read(request: &Value) -> Self {
        let holds = |type_| request.condition(type_).filter(|condition| condition.text("/status") == "True");
        let message = |condition: &Value| condition.text("/message").to_owned();
        let phase = match (holds("Denied"), holds("InvalidRequest"), request.condition("Ready")) {
            (Some(denied), ..) => Phase::Denied(format!("{}: {}", denied.text("/reason"), message(denied))),
            (_, Some(invalid), _) => Phase::Failed(message(invalid)),
            (.., Some(ready)) if ready.text("/status") == "True" => Phase::Issued,
            (.., Some(ready)) if ready.text("/reason") == "Failed" => Phase::Failed(message(ready)),
            (.., Some(ready)) => Phase::Pending(message(ready)),
            _ if holds("Approved").is_some() => Phase::Approved,
            _ => Phase::Untouched,
        };
        let owners = request.items("/metadata/ownerReferences");
        let owner = owners.iter().find(|owner| owner.text("/kind") == "Certificate").unwrap_or(&Value::Null);
        Self {
            name: request.text("/metadata/name").to_owned(),
            certificate: owner.text("/name").to_owned(),
            certificate_uid: owner.text("/uid").to_owned(),
            revision: request.annotation("cert-manager.io/certificate-revision").and_then(|text| text.parse().ok()),
            created: request.time("/metadata/creationTimestamp").unwrap_or_default(),
            phase,
        }
    }

    pub fn is_issued(&self) -> bool {
        self.phase == Phase::Issued
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.phase, Phase::Denied(_) | Phase::Failed(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct IssuerState {
    pub is_self_signed: bool,
    pub is_acme: bool,
    pub ca_secret: Option<String>,
    /// What the issuer says while its Ready condition is False.
    pub complaint: Option<String>,
    /// Whether the Ready condition, if there is one, is about this generation.
    pub is_current: bool,
}

impl IssuerState {
    pub fn read(issuer: &Value) -> Self {
        let ready = issuer.condition("Ready");
        let is_current = ready.is_none_or(|ready| is_current(issuer, ready));
        Self {
            is_self_signed: issuer.at("/spec/selfSigned").is_object(),
            is_acme: issuer.at("/spec/acme").is_object(),
            ca_secret: issuer.at("/spec/ca/secretName").as_str().map(str::to_owned),
            complaint: ready
                .filter(|ready| is_current && ready.text("/status") == "False")
                .map(|ready| ready.text("/message").to_owned()),
            is_current,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.is_current && self.complaint.is_none()
    }
}
