//! Which of the two CAs has signed a pod's certificate, and which the pod trusts.

use crate::support::{Leaf, kubelet::Pod};

/// Their certificates, as PEM.
pub struct Authorities {
    pub old: String,
    pub new: String,
}

impl Authorities {
    /// Names those that pass a test.
    fn which(&self, passes: impl Fn(&str) -> bool) -> &'static str {
        match (passes(&self.old), passes(&self.new)) {
            (true, false) => "old",
            (true, true) => "old + new",
            (false, true) => "new",
            (false, false) => "neither",
        }
    }

    fn signer(&self, pod: &Pod) -> &'static str {
        self.which(|ca| Leaf::parse(pod.chain()).is_some_and(|leaf| leaf.is_signed_by(ca)))
    }

    fn trusted(&self, pod: &Pod) -> &'static str {
        self.which(|ca| pod.roots().contains(ca.trim()))
    }

    /// The phase that starts pods with these files.
    pub fn phase_of(&self, pod: &Pod) -> Option<&'static str> {
        match (self.signer(pod), self.trusted(pod)) {
            ("old", "old + new") => Some("Trust"),
            ("new", "old + new") => Some("Use"),
            ("new", "new") => Some("Retire"),
            _ => None,
        }
    }

    pub fn describe(&self, pod: &Pod) -> String {
        format!("Pod {:20}   signed by: {}   trusts: {}", pod.name, self.signer(pod), self.trusted(pod))
    }
}
