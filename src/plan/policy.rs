//! The six rules, what a component can wait for, and what may override each wait.
//!
//! 1. Two connected apps always accept each other's certificates. See [`Wait::Peers`] and [`Wait::Callee`].
//! 2. Apps that only share an issuer are waited for while they make progress. See [`Wait::Sharers`], and
//!    `is_stuck` in `rollout/decision.rs`. An app with no ready pod gives up its outdated pods. See [`Urgency::Unready`].
//! 3. A new app waits only for the apps that it is connected with. See [`Urgency::Starting`].
//! 4. A certificate is replaced before it ends, whatever else is wrong. See [`Urgency::Expiring`].
//! 5. Every wait ends, or names who can end it. See the `Display` of [`Wait`].
//! 6. An app that has run comes back. See [`Urgency::Lost`].
//!
//! `trust/rules.rs` finds the waits that concern roots, and `rollout/decision.rs` decides the pod template.

use std::{fmt, rc::Rc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{key::Key, observed::Awaited};
use crate::time::{earlier, until};

#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    // Before pods present a certificate.
    /// Connected apps have pods that do not trust its root.
    Peers(Awaited),
    /// So do apps that share its issuer, and that are making progress.
    Sharers(Awaited),
    /// Nobody can tell what runs in this namespace.
    Unreadable(Rc<str>),
    /// The trust bundle does not have the root yet.
    Bundle,
    /// Clients that the operator does not run need until then to read the bundle.
    Delay(Timestamp),
    /// The setting `holdRotation`.
    Held,
    /// The issuer is not known to sign under its root.
    UnknownRoot(String),
    /// Clients would refuse it, whatever they trust.
    Unverifiable(String),

    // Before a root leaves a store.
    /// Something that may need the root cannot be read. The text says what must become readable.
    Doubt(String),
    RetirementHeld,
    RetirementDelay(Timestamp),

    // Before an edit reaches the pod template. The live template gets certificates and roots meanwhile.
    /// A new callee has pods that do not trust this app's root.
    Callee(Key),
    /// The spec is invalid, or something that it names is missing.
    Spec,
    /// New pods would have no certificate.
    Certificate,

    // Before pods restart.
    /// Their store has been lost, and a new one would lack this peer's root.
    UnlistedPeer(Key),
    Suspended,
    /// New pods would lack their ServiceAccount, or a Secret that they are bound to.
    Account,
    Paused,
    /// The same change has failed in these apps.
    Halted(Vec<Key>),
    RateLimit(Timestamp),
    Slot,
    /// New pods could not open their key store.
    KeyStore,
}

/// Why something should not wait. Several can hold at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// The user has asked for this change.
    Edited,
    /// A callee that the pods call has a new address, so their calls fail.
    CalleeMoved,
    /// No pod is ready and the pods lack a root, so a restart costs nothing and others wait for it.
    Unready,
    /// The app has no certificate that it could go on serving.
    Starting,
    /// The template names a copy that is missing, so no pod can start.
    Lost,
    /// Someone has run `reissue --now`, or the pods trust a distrusted root.
    KeyLeaked,
    /// The chain that the pods hold is about to end.
    Expiring,
    /// The pods present a distrusted root.
    Distrusted,
}

/// The one table of what overrides what. Whoever gathers the facts says which urgencies hold.
pub fn overrides(urgency: Urgency, wait: &Wait) -> bool {
    use {Urgency::*, Wait::*};
    let overriding: &[Urgency] = match wait {
        Peers(_) | UnknownRoot(_) | Unverifiable(_) | UnlistedPeer(_) | Account => &[Expiring, Distrusted],
        Sharers(_) | Unreadable(_) | Bundle | Delay(_) | Held => &[Starting, Expiring, Distrusted],
        RetirementHeld | RetirementDelay(_) => &[Edited],
        Callee(_) => &[CalleeMoved],
        Suspended => &[Unready, Lost, KeyLeaked, Expiring, Distrusted],
        Paused => &[Edited, Lost, KeyLeaked, Expiring, Distrusted],
        Halted(_) | RateLimit(_) | Slot => &[Edited, Unready, Lost, KeyLeaked, Expiring, Distrusted],
        Doubt(_) | Spec | Certificate | KeyStore => &[],
    };
    overriding.contains(&urgency)
}

/// From when a chain counts as expiring: the last twelfth of its span, and at most its last hour.
pub fn last_call(starts: Timestamp, ends: Timestamp) -> Timestamp {
    earlier(ends, (until(ends, starts) / 12).min(LONGEST_LAST_CALL))
}

pub const LONGEST_LAST_CALL: Duration = Duration::from_hours(1);

/// Waits, each with the urgency that overrides it, if one does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdicts(pub Vec<(Wait, Option<Urgency>)>);

impl Verdicts {
    pub fn of(waits: impl IntoIterator<Item = Wait>, urgencies: &[Urgency]) -> Self {
        let judge = |wait| {
            let overriding = urgencies.iter().copied().find(|urgency| overrides(*urgency, &wait));
            (wait, overriding)
        };
        Self(waits.into_iter().map(judge).collect())
    }

    /// The first wait that nothing overrides.
    pub fn binding(&self) -> Option<&Wait> {
        self.0.iter().find_map(|(wait, overriding)| overriding.is_none().then_some(wait))
    }

    pub fn is_clear(&self) -> bool {
        self.binding().is_none()
    }
}

impl Wait {
    /// When it ends by itself.
    pub fn end(&self) -> Option<Timestamp> {
        match self {
            Self::Delay(end) | Self::RetirementDelay(end) | Self::RateLimit(end) => Some(*end),
            _ => None,
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Peers(apps) | Self::Sharers(apps) => {
                write!(f, "Waiting for every pod of {apps} to trust the new root")
            }
            Self::Unreadable(namespace) => write!(f, "Waiting until the operator can list namespace {namespace}"),
            Self::Bundle => f.write_str("Waiting for the new root to reach ConfigMap rco-trust-bundle"),
            Self::Delay(end) => {
                write!(f, "Waiting until {end} for other clients to see the new root (trustBundleDelay)")
            }
            Self::Held | Self::RetirementHeld => f.write_str("Held by the setting holdRotation"),
            Self::UnknownRoot(why) | Self::Unverifiable(why) => f.write_str(why),
            Self::Doubt(until) => write!(f, "The old root stays until {until}"),
            Self::RetirementDelay(end) => write!(f, "The old root stays until {end:.0}"),
            Self::Callee(callee) => write!(f, "Waiting for every pod of callee {callee} to trust this app's root"),
            Self::Spec => f.write_str("An edit waits until the spec can be carried out"),
            Self::UnlistedPeer(peer) => {
                write!(f, "A lost copy is made again once the operator can list the namespace of {peer}")
            }
            Self::Suspended => f.write_str("A rollout waits until spec.suspend is false"),
            Self::Certificate => f.write_str("A rollout waits for a usable certificate"),
            Self::Account => f.write_str("A rollout waits for the pods' ServiceAccount and Secrets"),
            Self::Paused => f.write_str("A rollout waits until the Deployment is resumed"),
            Self::Halted(failed) => {
                let names: Vec<_> = failed.iter().map(Key::to_string).collect();
                write!(
                    f,
                    "A rollout waits, because the same change has failed in {} (maxFailedRollouts). \
                     It goes on once they recover, or with new content",
                    names.join(", ")
                )
            }
            Self::RateLimit(end) => {
                write!(f, "The pods have been restarted too often, so the next rollout waits until {end}")
            }
            Self::Slot => f.write_str("A rollout is queued"),
            Self::KeyStore => f.write_str("A rollout waits until the key stores have their new password"),
        }
    }
}
