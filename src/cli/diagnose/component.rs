//! The first link: the component itself, and what the operator says about it.

use super::report::{Link, State, Subject};
use super::{connections, rotation};
use crate::api::{Component, Condition, Undecodable};
use crate::plan::{
    Reason,
    status::{self, find},
};

const EDIT_THE_SPEC: &str = "Correct the spec. `render -f FILE` checks a manifest before it is applied.";
const HALTED: &str = "Its pods stay as they are. Run `diagnose` on the components whose rollouts have failed. \
    It goes on when they recover, or when the ConfigMap, Secret or root that broke them changes again.";

pub(super) fn undecodable(name: &str, error: &Undecodable) -> Link {
    let link = Subject(Component::KIND, name).is(State::Blocked, error.to_string());
    link.advise(EDIT_THE_SPEC)
}

/// `tls` holds the links of the certificates, connections and roots, which may explain a refusal better than its message.
pub(super) fn link(component: &Component, tls: &[Link]) -> Link {
    let Component { metadata, spec, .. } = component;
    let subject = Subject(Component::KIND, metadata.name.as_deref().unwrap_or_default());
    let blocked = |message: &str| subject.is(State::Blocked, message);
    let condition = |type_| find(&component.status.conditions, type_);

    if metadata.deletion_timestamp.is_some() {
        return blocked("is being deleted, so nothing is written for it")
            .advise("Remove whatever its metadata.finalizers wait for, then create it again.");
    }
    if spec.suspend == Some(true) {
        return blocked("is suspended, so none of its children is written").advise("Set spec.suspend to false.");
    }
    let problems: Vec<_> = component.validate().iter().map(ToString::to_string).collect();
    if !problems.is_empty() {
        return blocked(&problems.join("; ")).advise(EDIT_THE_SPEC);
    }

    // The Go operator's conditions do not say which generation they are about.
    let is_current = |condition: &&Condition| {
        let observed = condition.observed_generation;
        observed.is_none() || observed >= metadata.generation
    };
    let Some(reconciled) = condition(status::RECONCILED).filter(is_current) else {
        let generation = metadata.generation.unwrap_or(1);
        return blocked(&format!("no operator has acted on generation {generation}")).advise(
            "Check that the operator is running and that WATCH_NAMESPACE covers this namespace, \
             then read its log.",
        );
    };
    if reconciled.status != "True" {
        let reason = &Reason::named(reconciled.reason.as_deref().unwrap_or_default());
        let state = if is_explained(reason, tls) { State::Waiting } else { State::Blocked };
        return subject.is(state, words(reconciled)).advise(advice(reason));
    }
    match (condition(status::READY), condition(status::WARNING)) {
        (Some(ready), _) if ready.status != "True" => subject
            .is(State::Waiting, words(ready))
            .advise("If this lasts, check that the operator is running, and read its log."),
        (_, Some(warning)) if warning.reason.as_deref().map(Reason::named) == Some(Reason::RolloutsHalted) => {
            subject.is(State::Warning, words(warning)).advise(HALTED)
        }
        (_, Some(warning)) => subject.is(State::Warning, words(warning)),
        _ => subject.is(State::Ok, words(reconciled)),
    }
}

fn is_explained(reason: &Reason, tls: &[Link]) -> bool {
    let any = |state| tls.iter().any(|link| link.state == state);
    let is_blocked_by = |kind| tls.iter().any(|link| link.state == State::Blocked && link.kind == kind);
    match reason {
        Reason::CertificateNotReady => any(State::Blocked) || any(State::Waiting),
        Reason::SecretNotUsable => any(State::Blocked),
        Reason::DependencyMissing => is_blocked_by("ConfigMap") || is_blocked_by("Secret"),
        Reason::ConnectionPending => is_blocked_by(connections::KIND),
        Reason::TrustPending => is_blocked_by(rotation::KIND),
        _ => false,
    }
}

fn words(condition: &Condition) -> String {
    let parts = [&condition.reason, &condition.message].into_iter().flatten();
    let parts: Vec<_> = parts.map(String::as_str).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { format!("{}={}", condition.type_, condition.status) } else { parts.join(": ") }
}

fn advice(reason: &Reason) -> &'static str {
    match reason {
        Reason::InvalidSpec | Reason::Invalid | Reason::WebhookRefused => EDIT_THE_SPEC,
        Reason::CertManagerUnavailable => {
            "Install cert-manager, or take one of the other ways out. No restart is needed."
        }
        Reason::DependencyMissing | Reason::SecretNotUsable => {
            "Create or repair the object that the message names. The operator then goes on by itself."
        }
        Reason::ApiNotServed => "Install that API, or remove the field that asks for it.",
        Reason::SecretConflict => "Give each Certificate a Secret of its own.",
        Reason::QuotaExceeded => "Raise the quota that the message names, or delete what is not needed.",
        Reason::Forbidden => "Grant the operator that right. The `rbac` command prints all that it needs.",
        Reason::WebhookUnavailable => "Check the pods behind that webhook. The operator keeps retrying.",
        Reason::RootUnknown => {
            "The operator must know the root above this certificate. An administrator can list a shared issuer's \
             roots in the ConfigMap that the setting serviceIssuerRoots names."
        }
        Reason::TrustPending => {
            "Run `diagnose` on the member that the message names. This one goes on once that has rolled out."
        }
        _ => "Put right what the message names. The operator keeps retrying, and its log has more.",
    }
}
