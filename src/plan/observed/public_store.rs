//! The Secret with the public roots and a member's own, which the members of a namespace share if they need the same.
//!
//! A copy's name ends as that of its public store does. So whatever names a copy, be it a template or a record, names
//! the store too. Later releases must keep reading these names and the annotation.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{certs::RootId, json::Json, plan::names::TRUST_FILES};

/// What a store says about its list of public roots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PublicStore {
    pub digest: String,
    pub roots: Box<[RootId]>,
}

/// The roots are large, so a store has only the file that its runtime reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Pem,
    Pkcs12,
}

impl Format {
    pub fn file(self) -> &'static str {
        let [(_, as_pem), (_, as_pkcs12)] = TRUST_FILES;
        if self == Self::Pem { as_pem } else { as_pkcs12 }
    }
}

impl PublicStore {
    pub const ANNOTATION: &str = "rc.app.stacks/public-roots";
    pub const PREFIX: &str = "rco-public";

    /// `None` for any other Secret.
    pub fn read(secret: &Value) -> Option<Self> {
        let noted = secret.annotation(Self::ANNOTATION).filter(|_| Self::is_named(secret.text("/metadata/name")))?;
        serde_json::from_str(noted).ok()
    }

    pub fn name(format: Format, digest: &str) -> String {
        format!("{}-{}-{digest}", Self::PREFIX, if format == Format::Pem { "pem" } else { "p12" })
    }

    pub fn is_named(name: &str) -> bool {
        name.starts_with(Self::PREFIX) && !name.contains("-tls-")
    }

    /// The part of a store's name that its copies have too.
    pub fn suffix(name: &str) -> &str {
        name.trim_start_matches(Self::PREFIX)
    }

    /// The store that goes with a copy, if one does.
    pub fn name_for(copy: &str) -> Option<String> {
        let (_, suffix) = copy.rsplit_once("-tls-")?.1.split_once('-')?;
        Some(format!("{}-{suffix}", Self::PREFIX))
    }

    pub fn format_of(name: &str) -> Format {
        if Self::suffix(name).starts_with("-pem-") { Format::Pem } else { Format::Pkcs12 }
    }
}
