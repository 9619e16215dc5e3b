//! Every reason that a condition or an Event can give. Users match on these names, so none may change.

use std::fmt;

/// From most to least serious.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Only an edit can help, so there is no retry.
    Stalled,
    /// A request failed.
    Failed,
    /// Someone else must provide something, or put it right.
    Waiting,
    /// Deserves a look, and holds nothing up.
    Warning,
    /// A wait that every component goes through, and that merits no Event.
    Routine,
    /// Nothing is wrong.
    Normal,
}

macro_rules! reasons {
    ($($severity:ident: $($(#[$doc:meta])* $variant:ident $(as $name:ident)?),+;)*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Reason {
            $($($(#[$doc])* $variant,)+)*
            /// The API server's own word for a refusal.
            Server(Box<str>),
            /// Knative's own word for a Service that is not ready.
            Knative(Box<str>),
        }

        impl Reason {
            pub(super) const OURS: &[Self] = &[$($(Self::$variant,)+)*];

            pub fn name(&self) -> &str {
                match self {
                    $($(Self::$variant => [$(stringify!($name),)? stringify!($variant)][0],)+)*
                    Self::Server(name) | Self::Knative(name) => name,
                }
            }

            pub fn severity(&self) -> Severity {
                match self {
                    $($(Self::$variant)|+ => Severity::$severity,)*
                    Self::Server(_) => Severity::Failed,
                    Self::Knative(_) => Severity::Normal,
                }
            }
        }
    };
}

reasons! {
    Stalled: InvalidSpec, Suspended;
    Failed: ApiUnavailable, Forbidden, InternalError, Invalid, QuotaExceeded, Timeout, WebhookRefused, WebhookUnavailable;
    Waiting: ApiNotServed, CertManagerUnavailable, CertificateNotReady, Contested, DependencyMissing, NameTaken,
        RouteNotAccepted, SecretConflict, SecretNotUsable;
    Waiting: ConnectionPending, RootDistrusted, RootUnknown, TrustPending;
    Warning: CertificateUnverifiable, ConnectionNotLive, IssuerRootChanged, PromotedEarly, RolloutsHalted;
    Warning: CaChanging, CallersShutOut, CallsInterrupted, CaExpiresFirst, FieldIgnored, FieldUnsupported, ForeignName,
        IssuerNotReady, KeyNotChecked, OwnershipUnknown, PlainTextIngress, PlainTextPort,
        ReissueUnsupported, RenewalFailing, RolloutRateLimited, StorageUnchanged, TemplateRestored;
    // Why pods are not ready, and what that or an update strategy leads to.
    Warning: CrashLooping, ImagePullFailed, PodConfigMissing, PodNotStarted, PodStuck, PodUnschedulable, ProbeFailing,
        ProgressDeadlineExceeded, OldPodsKept, JobFailed;
    Routine:
        /// Issuance is under way, and nothing suggests that it is stuck.
        CertificatePending as CertificateNotReady,
        /// A callee has agreed, and what is left needs nobody's help.
        ConnectionStarting as ConnectionPending,
        /// The gateway has not answered yet.
        RoutePending as RouteNotAccepted,
        /// A write waits for another child, whose own notice says what is wrong.
        PrerequisiteMissing;

    // The conditions Ready, Reconciled and DependenciesSatisfied.
    Normal: ApplicationReady, ApplicationNotReconciled, ResourcesNotReady, ReconcileSucceeded, RolloutQueued,
        NothingMissing;
    // The condition ResourcesReady.
    Normal: MinimumReplicasAvailable, MinimumReplicasUnavailable, NotCreated, ReplicaSetUpdating, ServiceNotCreated,
        ServiceNotReady, ServiceReady, ServiceStatusNotFound, Scheduled;
    // A pod runs, and has not had all its time to become ready.
    Normal: Starting;
    // Events.
    Normal: AddressChanged, CertificateRenewed, ConfigChanged, PullSecretAdded, ReissueRequested, SpecChanged, TrustChanged;
    // An Event about the operator's ConfigMap, and a component that needs the setting.
    Waiting: InvalidSetting;
    // RuntimeOperations.
    Normal: Started, Succeeded, Error, TimedOut, Interrupted;
}

impl Reason {
    /// Reads a stored reason. Where two share a name, this gives the more serious.
    pub fn named(name: &str) -> Self {
        Self::OURS.iter().find(|reason| reason.name() == name).cloned().unwrap_or_else(|| Self::Server(name.into()))
    }

    /// The reason for a failed request. A webhook may choose any name, and it still means a failure.
    pub fn of_failure(name: &str) -> Self {
        Some(Self::named(name)).filter(|it| it.severity() == Severity::Failed).unwrap_or(Self::Server(name.into()))
    }

    /// Whether its Event has the type Warning.
    pub fn is_warning(&self) -> bool {
        self.severity() <= Severity::Warning && *self != Self::Suspended
    }

    pub fn because(self, message: impl Into<String>) -> Notice {
        Notice { reason: self, message: message.into() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Something to tell the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub reason: Reason,
    pub message: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_explains_every_reason() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/troubleshooting.md")).unwrap();
        let missing: Vec<_> = Reason::OURS.iter().filter(|it| !manual.contains(&format!("`{it}`"))).collect();
        assert!(missing.is_empty(), "docs/troubleshooting.md lacks {missing:?}");
    }

    #[test]
    fn a_refusal_is_a_failure_whatever_it_calls_itself() {
        assert_eq!(Reason::of_failure("Forbidden"), Reason::Forbidden);
        for name in ["Suspended", "InvalidSpec", "Error", "TooManyRequests"] {
            let reason = Reason::of_failure(name);
            assert_eq!((reason.name(), reason.severity()), (name, Severity::Failed));
        }
    }
}
