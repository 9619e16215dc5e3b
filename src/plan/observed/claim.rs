//! The parts of a StatefulSet's claim template that decide which volumes it gets.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use crate::{api, json};

#[derive(Clone, Debug, PartialEq)]
pub struct ClaimTemplate {
    pub name: String,
    size: String,
    class: String,
    /// The digest of its access modes, its volume mode, and the volumes that it may bind.
    rest: String,
}

impl ClaimTemplate {
    pub fn of(claim: &PersistentVolumeClaim) -> Self {
        let spec = claim.spec.clone().unwrap_or_default();
        let is_block = spec.volume_mode.as_deref() == Some("Block");
        let size = spec.resources.and_then(|resources| resources.requests?.remove("storage"));
        Self {
            name: claim.metadata.name.clone().unwrap_or_default(),
            size: size.unwrap_or_default().0,
            class: spec.storage_class_name.unwrap_or_default(),
            rest: json::digest_of(&(spec.access_modes, spec.selector, spec.volume_name, is_block)),
        }
    }

    /// The server rewrites a size, so that is compared by value.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.name, &self.class, &self.rest) == (&other.name, &other.class, &other.rest)
            && api::quantities_are_equal(&self.size, &other.size)
    }
}
