//! Certificates: how to ask cert-manager for one, whether a Secret is usable, and why one is stuck.

mod change;
mod der;
mod key_pair;
mod key_store;
mod leaf;
mod loader;
mod nobody;
mod path;
mod pem;
mod pkcs12;
mod public;
mod restrictions;
mod root;
mod schema;
mod secret;
mod stall;
mod state;
#[cfg(test)]
mod tests;
mod unsigned;
mod version;

pub use change::fields_that_reissue;
pub use key_store::KeyStore;
pub use leaf::{Authority, Fingerprint, Leaf};
pub use loader::Loader;
pub use pem::{Defect, Pem};
pub use pkcs12::{IDENTITY_PASSWORD, callers_store, identity_store, trust_store, trusted_by};
pub use public::mozilla_roots;
pub use root::{Lineage, RootId, RootMark};
pub use schema::InstalledFields;
pub use secret::{SecretFacts, content_digest, salted_digest, secret_keys, secret_pem, secret_text, secret_value};
pub use stall::{CHECK_CERT_MANAGER, Cause, IssuerLookup, Question, Stall, Witness};
pub use state::{CertificateState, Issuer, IssuerState, RequestState};
pub use unsigned::unsigned;
pub use version::{GROUP, Version};
