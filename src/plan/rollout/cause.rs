//! Why pods need replacing.

use crate::plan::{
    observed::{Record, Strategy},
    reason::{Notice, Reason},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// There are none yet.
    Start,
    Edit,
    PullSecret,
    Renewal {
        secret: String,
    },
    /// A member's roots have changed.
    Trust,
    Config,
    /// A callee has a new address, and still answers at the one that the pods have.
    Address,
}

impl Cause {
    /// For two records of the same template. `wants_renewal` is false for a Secret that pods reload, or that must wait.
    pub fn of_content(live: &Record, next: &Record, wants_renewal: bool) -> Option<Self> {
        let leaf = |record: &Record| record.served.as_ref().map(|served| served.leaf.clone());
        let has_new_copy = live.copy != next.copy;
        let is_renewed = match next.copy {
            Some(_) => has_new_copy && leaf(live) != leaf(next),
            None => wants_renewal && live.has_other_certificate_than(next),
        };
        match next.secret.clone() {
            Some(secret) if is_renewed => Some(Self::Renewal { secret }),
            _ if has_new_copy => Some(Self::Trust),
            _ if next.config_digest.is_some() && live.config_digest != next.config_digest => Some(Self::Config),
            // The next pod to start would lack the variable, get a reference to it as text, or get ours for the user's.
            _ => live.import_changes(next).next().map(|_| Self::Config),
        }
    }

    /// Whether the operator started it, and so must pace it.
    pub fn is_ours(&self) -> bool {
        matches!(self, Self::Renewal { .. } | Self::Trust | Self::Config | Self::Address)
    }

    /// The Event for the rollout.
    pub fn notice(&self, strategy: Strategy) -> Option<Notice> {
        let (reason, why) = match self {
            Self::Start => return None,
            Self::Edit => (Reason::SpecChanged, "their template has changed".to_owned()),
            Self::Renewal { secret } => {
                (Reason::CertificateRenewed, format!("the certificate in Secret {secret} has changed"))
            }
            Self::PullSecret => {
                (Reason::PullSecretAdded, "none is ready, and their account has gained a pull secret".to_owned())
            }
            Self::Trust => (Reason::TrustChanged, "the roots that they trust have changed".to_owned()),
            Self::Config => (Reason::ConfigChanged, "a ConfigMap or Secret that they use has changed".to_owned()),
            Self::Address => (Reason::AddressChanged, "a callee has a new address".to_owned()),
        };
        Some(reason.because(match strategy {
            Strategy::ReplacesAll => format!("Replacing the pods, because {why}"),
            Strategy::Partition(first) => format!("Replacing the pods from ordinal {first} on, because {why}"),
            Strategy::LetsFinish => format!("The next run's pods will differ, because {why}"),
            Strategy::OnDelete => {
                format!(
                    "The pods need replacing, because {why}. Under the strategy OnDelete each stays until you delete it"
                )
            }
        }))
    }
}
