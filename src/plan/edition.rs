//! How a correction to the pod template reaches running apps without restarting them.
//!
//! A workload records the edition in which its template was rendered, and is compared with what that
//! same edition renders today. So an upgrade finds no difference. Whatever restarts the pods next
//! renders the latest edition, and takes the corrections along.
//!
//! To correct the template, raise [`Edition::LATEST`], add a [`Correction`], and keep the former
//! rendering for the editions that lack it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Edition {
    number: u32,
    /// Left out in order to see what difference it makes.
    #[serde(skip)]
    without: Option<Correction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Correction {
    /// The labels and annotations of more deployment tools are kept off the pods.
    MoreToolMetadata,
    /// Pods that cannot start are replaced when their account gains a pull secret.
    LatePullSecrets,
    /// The record notes which part of the TLS Secret's content is worth a restart.
    CertificateMaterial,
    /// `$(NAME)` finds `TLS_DIR`, and the earlier value of a repeated variable.
    VariablesInOrder,
    /// Spread constraints on one key both stay if they differ in `whenUnsatisfiable`.
    EverySpreadConstraint,
    /// A security default gives way where the spec contradicts it, or the server lacks the field.
    FittingSecurityDefaults,
    /// The digest of a tracked Secret is salted, so that whoever reads the workload cannot test guesses.
    SaltedDigests,
    /// A member's pods get the roots of its callers in files of their own.
    CallersRoots,
    /// A runtime that is given our roots keeps the public ones.
    PublicRoots,
    /// Our Java options no longer replace the image's `JAVA_TOOL_OPTIONS`.
    ImagesJavaOptions,
    /// Liberty is told its port, and whom to let in apart from whom to call.
    LibertyDropIns,
}

impl Correction {
    /// Those that can change a template, each with what it does there.
    pub const VISIBLE: [(Self, &str); 9] = [
        (Self::MoreToolMetadata, "lose the labels and annotations of deployment tools"),
        (Self::VariablesInOrder, "get variables that can refer to TLS_DIR and to their own earlier value"),
        (Self::EverySpreadConstraint, "get both spread constraints on one topology key"),
        (Self::FittingSecurityDefaults, "lose the security defaults that do not fit the spec or the cluster"),
        (Self::SaltedDigests, "get a salted digest of the Secrets that they track"),
        (Self::CallersRoots, "get callers.crt and callers.p12"),
        (Self::PublicRoots, "get the public roots"),
        (Self::ImagesJavaOptions, "keep the JAVA_TOOL_OPTIONS of their image"),
        (Self::LibertyDropIns, "serve TLS on the component's port, and verify callers with callers.p12 alone"),
    ];
}

impl Edition {
    /// What a record that names no edition means.
    pub const FIRST: Self = Self::numbered(1);
    pub const LATEST: Self = Self::numbered(4);

    const fn numbered(number: u32) -> Self {
        Self { number, without: None }
    }

    pub fn without(self, correction: Correction) -> Self {
        Self { without: Some(correction), ..self }
    }

    pub fn has(self, correction: Correction) -> bool {
        let since = match correction {
            Correction::MoreToolMetadata
            | Correction::LatePullSecrets
            | Correction::CertificateMaterial
            | Correction::VariablesInOrder
            | Correction::EverySpreadConstraint
            | Correction::FittingSecurityDefaults => Self::numbered(2),
            Correction::SaltedDigests => Self::numbered(3),
            Correction::CallersRoots
            | Correction::PublicRoots
            | Correction::ImagesJavaOptions
            | Correction::LibertyDropIns => Self::numbered(4),
        };
        self >= since && self.without != Some(correction)
    }

    pub fn newest_first() -> impl Iterator<Item = Self> {
        (Self::FIRST.number..=Self::LATEST.number).rev().map(Self::numbered)
    }

    pub fn is_first(&self) -> bool {
        *self == Self::FIRST
    }
}

impl Default for Edition {
    fn default() -> Self {
        Self::FIRST
    }
}
