//! The sandbox's certificates and keys, and what follows from them, are never printed. This takes them out again.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::{
    certs::{Authority, content_digest, salted_digest, secret_keys, secret_pem, secret_text},
    json::{self, Json},
    plan::{Key, PublicStore},
};

/// Is printed in place of a value that only a real cluster can supply.
pub const PLACEHOLDER: &str = "pending";

/// What is printed for each text.
#[derive(Debug, Default, PartialEq)]
pub struct Placeholders(HashMap<String, String>);

impl Placeholders {
    pub fn add_secret(&mut self, secret: &Value) {
        let certificate = format!("-----BEGIN CERTIFICATE-----\n{PLACEHOLDER}\n-----END CERTIFICATE-----\n");
        self.0.extend(secret_pem(secret, "tls.crt").certificates().next().map(|leaf| (leaf, certificate)));
        // In a preview one Secret stands for all, the salt included.
        let salted = salted_digest(&content_digest(secret), &content_digest(secret));
        self.0.extend(
            [secret_text(secret, "tls.key"), content_digest(secret), salted].map(|it| (it, PLACEHOLDER.into())),
        );
    }

    /// A copy's name follows from its content, and so does that of its public store.
    pub fn add_copy(&mut self, copy: &Key, member: &Key) {
        if PublicStore::is_named(&copy.name) {
            return;
        }
        self.0
            .extend(PublicStore::name_for(&copy.name).map(|it| (it, format!("{}-{PLACEHOLDER}", PublicStore::PREFIX))));
        self.0.insert(copy.name.to_string(), format!("{}-tls-{PLACEHOLDER}", member.name));
    }

    pub fn has_certificate_of(&self, secret: &Value) -> bool {
        let mut all = secret_keys(secret).flat_map(|key| Authority::parse_all(secret_text(secret, key).as_bytes()));
        all.any(|certificate| self.0.contains_key(&certificate.pem))
    }

    pub fn put_in(&self, value: &mut Value) {
        let encoded = |text: &str| self.within(str::from_utf8(&BASE64_STANDARD.decode(text).ok()?).ok()?);
        match value.text("/kind") {
            "Secret" => json::replace_texts(value, &|text| Some(BASE64_STANDARD.encode(encoded(text)?))),
            _ => json::replace_texts(value, &|text| self.within(text)),
        }
    }

    pub fn within(&self, text: &str) -> Option<String> {
        if !text.starts_with("-----BEGIN") {
            return self.0.get(text).cloned();
        }
        Some(self.0.iter().fold(text.to_owned(), |text, (real, shown)| text.replace(real, shown)))
    }
}
