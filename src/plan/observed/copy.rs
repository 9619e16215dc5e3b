//! The Secret that a member's pods mount: a copy of its certificate, and the roots that it trusts.
//!
//! A copy is created before any template names it, and deleted once no pod can mount it. So a member's copies
//! cover all that its pods may present and trust, and most of the fleet needs to look at nothing else.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::member::Address;
use crate::{
    certs::{Authority, Issuer, RootId, RootMark, SecretFacts, secret_value},
    json::Json,
    plan::{
        key::Key,
        kind::Kind,
        names::{CA_ISSUER, CALLERS_FILES, COPY, IDENTITY_STORE, TRUST_FILES},
    },
};

#[derive(Clone, Debug, PartialEq)]
pub struct Copy {
    pub member: Key,
    pub notes: Notes,
    /// The root that it presents, if its store really has that. Whoever writes Secrets can forge the notes.
    pub root: Option<RootMark>,
    pub secret: SecretFacts,
    pub is_immutable: bool,
    pub has_identity_store: bool,
}

/// What a copy says about itself. Later releases must keep reading this format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Notes {
    /// A digest of the certificate's files, if it has any.
    pub leaf: Option<String>,
    /// The root above that certificate, if it is known.
    pub root: Option<RootMark>,
    /// In order.
    pub trusts: Vec<RootMark>,
    /// Those of them that verify callers, in order. In format 2 they all do, and the key `callers` has another meaning.
    #[serde(rename = "letsIn", skip_serializing_if = "Option::is_none")]
    pub callers: Option<Vec<RootId>>,
    #[serde(rename = "circles")]
    pub groups: Vec<Group>,
    /// The groups that the member has left, while it has roots that may be theirs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_groups: Vec<Group>,
    /// Those whose address its pods get.
    pub callees: Vec<Callee>,
    /// A digest of the spec's `connections` and `trust`.
    pub intent: String,
    /// Some pods may mount no copy, or one that has been lost.
    #[serde(rename = "followsPlainPods")]
    pub follows_unknown_pods: bool,
    /// It lacks a root, and its pods will not be replaced without someone's help.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_stuck: bool,
    /// The member's application, and the namespaces that it admits whole.
    pub application: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub admits: Vec<String>,
}

/// The apps that share an issuer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Group {
    /// The components of one namespace that name no issuer. They change issuer together.
    Namespace,
    /// Within one namespace.
    Issuer(String),
    Cluster(String),
}

impl Group {
    pub fn of(issuer: &Issuer) -> Self {
        match issuer {
            _ if issuer.is_cluster_wide() => Self::Cluster(issuer.to_string()),
            _ if *issuer == Issuer::local(CA_ISSUER) => Self::Namespace,
            _ => Self::Issuer(issuer.to_string()),
        }
    }
}

/// Enough to keep calling a callee whose component has gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Callee {
    pub namespace: String,
    pub name: String,
    pub address: Address,
    /// The roots that are trusted for its sake, and not for the member's own.
    pub roots: Vec<RootId>,
}

impl Copy {
    /// `None` for a Secret that merely has the label, or that lacks a file.
    pub fn read(secret: &Value) -> Option<Self> {
        let mut notes: Notes = serde_json::from_str(secret.annotation(Notes::ANNOTATION)?).ok()?;
        notes.trusts.sort_unstable();
        notes.callers.iter_mut().for_each(|callers| callers.sort_unstable());
        let member = Key::new(Kind::Component, secret.text("/metadata/namespace"), secret.label(COPY)?);
        let (facts, [(store, _), _]) = (SecretFacts::read(secret), TRUST_FILES);
        let has_file = |name: &str| secret.at("/data").get(name).is_some();
        let lacks_callers = notes.callers.is_some() && !CALLERS_FILES.iter().all(|(key, _)| has_file(key));
        if !has_file(store) || lacks_callers || (notes.leaf.is_some() && notes.root.is_some() && facts.leaf.is_err()) {
            return None;
        }
        // Format 2 took a root with a new key identifier for the one that had signed.
        if let Ok(leaf) = &facts.leaf
            && notes.root.is_some_and(|noted| !leaf.lineage.leads_to(&noted))
        {
            notes.root = leaf.lineage.anchor.or(notes.root);
        }
        let texts = [store, "ca.crt"].into_iter().filter_map(|key| secret_value(secret, key));
        let held: Vec<_> = texts.flat_map(|text| Authority::parse_all(&text)).map(|it| it.mark).collect();
        // Only the certificate itself shows who can load it.
        for noted in notes.trusts.iter_mut().chain(&mut notes.root) {
            *noted = *held.iter().find(|mark| *mark == noted).unwrap_or(noted);
        }
        let root = notes
            .root
            .and_then(|noted| held.into_iter().filter(|mark| mark.id == noted.id).max_by_key(|mark| *mark == noted));
        let (is_immutable, has_identity_store) = (*secret.at("/immutable") == true, has_file(IDENTITY_STORE));
        Some(Self { member, notes, root, secret: facts, is_immutable, has_identity_store })
    }
}

impl Notes {
    pub const ANNOTATION: &str = "rc.app.stacks/holds";

    pub fn trusts(&self, root: RootId) -> bool {
        self.trusts.binary_search_by_key(&root, |mark| mark.id).is_ok()
    }

    pub fn trusts_all(&self, roots: &[RootId]) -> bool {
        roots.iter().all(|root| self.trusts(*root))
    }

    /// Whether a caller under this root gets in.
    pub fn lets_in(&self, root: RootId) -> bool {
        self.callers.as_ref().map_or_else(|| self.trusts(root), |callers| callers.binary_search(&root).is_ok())
    }

    pub fn lets_in_all(&self, roots: &[RootId]) -> bool {
        roots.iter().all(|root| self.lets_in(*root))
    }

    pub fn callers_roots(&self) -> impl Iterator<Item = &RootMark> {
        self.trusts.iter().filter(|root| self.lets_in(root.id))
    }

    pub fn callee(&self, key: &Key) -> Option<&Callee> {
        self.callees.iter().find(|callee| callee.is(key))
    }
}

impl Callee {
    pub fn new(key: &Key, address: Address, roots: Vec<RootId>) -> Self {
        Self { namespace: key.namespace.to_string(), name: key.name.to_string(), address, roots }
    }

    pub fn key(&self) -> Key {
        Key::new(Kind::Component, &self.namespace, &self.name)
    }

    pub fn is(&self, key: &Key) -> bool {
        *self.namespace == *key.namespace && *self.name == *key.name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notes_of_format_2_open() {
        let notes: Notes = serde_json::from_str(r#"{"circles": ["namespace"], "callers": {"front": []}}"#).unwrap();
        assert_eq!((notes.groups, notes.callers), (vec![Group::Namespace], None));
    }
}
