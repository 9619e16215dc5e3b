//! Why a certificate is not being issued. cert-manager leaves the cause on the request or on the
//! issuer, where nobody looks.

use std::{fmt, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::state::{CertificateState, Issuer, IssuerState, Phase, RequestState};
use crate::time::later;

/// Every request passes through the waiting phases, so they count as a stall only after this long.
const REQUEST_PATIENCE: Duration = Duration::from_secs(5);
const CONTROLLER_PATIENCE: Duration = Duration::from_secs(60);

pub enum IssuerLookup<'a> {
    Found(&'a IssuerState),
    Missing,
    /// An external kind, or one that we may not read.
    Unreadable,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stall {
    IssuerMissing(Issuer),
    IssuerNotReady(Issuer, String),
    AwaitingApproval { request: String },
    Denied { request: String, words: String },
    Failed { message: String, retry_at: Option<Timestamp> },
    Pending { request: String, message: String },
    NoController { request: String, issuer: Issuer },
    Ignored,
}

impl Stall {
    /// The likeliest cause, and the time from which it is one. `requests` are the Certificate's own.
    pub fn explain<'a>(
        certificate: &CertificateState,
        requests: impl IntoIterator<Item = &'a RequestState>,
        issuer: IssuerLookup,
    ) -> Option<(Self, Timestamp)> {
        let at_once = |stall| Some((stall, Timestamp::MIN));
        let request = requests
            .into_iter()
            .filter(|request| request.revision.is_none_or(|revision| revision == certificate.next_revision))
            .max_by_key(|request| request.created);
        if let Some(RequestState { name, phase: Phase::Denied(words), .. }) = request {
            return at_once(Self::Denied { request: name.clone(), words: words.clone() });
        }
        if let Some(failure) = &certificate.failure {
            return at_once(Self::Failed { message: failure.message.clone(), retry_at: failure.retry_at });
        }
        match issuer {
            IssuerLookup::Missing => {
                return at_once(Self::IssuerMissing(certificate.issuer.clone()));
            }
            IssuerLookup::Found(IssuerState { complaint: Some(complaint), .. }) => {
                return at_once(Self::IssuerNotReady(certificate.issuer.clone(), complaint.clone()));
            }
            _ => {}
        }
        let Some(RequestState { name, created, phase, .. }) = request else {
            return certificate.due_since.map(|since| (Self::Ignored, later(since, CONTROLLER_PATIENCE)));
        };
        let request = name.clone();
        let stall = match phase {
            Phase::Untouched => Self::AwaitingApproval { request },
            Phase::Approved => Self::NoController { request, issuer: certificate.issuer.clone() },
            Phase::Pending(message) => Self::Pending { request, message: message.clone() },
            // Normally the Certificate reports this a moment later, with the time of the next attempt.
            Phase::Failed(message) => Self::Failed { message: message.clone(), retry_at: None },
            Phase::Denied(_) | Phase::Issued => return None,
        };
        Some((stall, later(*created, REQUEST_PATIENCE)))
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IssuerMissing(Issuer { kind, name, .. }) => {
                write!(f, "{kind} {name} does not exist")
            }
            Self::IssuerNotReady(Issuer { kind, name, .. }, why) => {
                write!(f, "{kind} {name} is not ready: {why}")
            }
            Self::AwaitingApproval { request } => {
                write!(f, "CertificateRequest {request} is waiting for approval")
            }
            Self::Denied { request, words } => {
                write!(f, "CertificateRequest {request} was denied: {words}")
            }
            Self::Failed { message, retry_at: None } => write!(f, "issuance failed: {message}"),
            Self::Failed { message, retry_at: Some(at) } => write!(f, "issuance failed, next retry at {at}: {message}"),
            Self::Pending { request, message } => {
                write!(f, "CertificateRequest {request} is pending: {message}")
            }
            Self::NoController { request, issuer } => {
                let group = issuer.external_group.as_deref().unwrap_or(super::GROUP);
                write!(
                    f,
                    "CertificateRequest {request} is approved, but no controller for the issuer group {group} has picked it up"
                )
            }
            Self::Ignored => f.write_str("cert-manager has not looked at it; check that its controller is running"),
        }
    }
}
