//! What the spec and the template's edition decide about a copy, apart from certificates and callees.

use super::{facts::Stored, public};
use crate::{
    api::Runtime,
    plan::{
        app::{App, is_on},
        edition::{Correction, Edition},
        observed::{Format, PublicStore},
    },
};

#[derive(Clone, PartialEq)]
pub struct Shape {
    /// The app reloads its certificate, so a renewal changes the copy in place.
    pub is_mutable: bool,
    pub has_identity_store: bool,
    /// It has `callers.crt` and `callers.p12`.
    pub has_callers: bool,
    /// Set if a store with the public roots goes with it.
    pub public_roots: Option<Format>,
    /// A digest of the spec's `connections` and `trust`.
    pub intent: String,
}

impl Shape {
    /// A field that earlier editions did not have takes effect in them too, so that setting it is an edit.
    pub fn of_spec(app: App, edition: Edition, has_roots: bool) -> Self {
        let (runtime, mut listed) = (app.component.runtime(), app.listed_roots());
        let has_callers = edition.has(Correction::CallersRoots) || listed.any(|(_, it)| is_on(it.callers));
        Self {
            is_mutable: app.component.reloads_certificate(),
            has_identity_store: runtime.is_some_and(Runtime::takes_java_options),
            has_callers,
            // With no roots of ours, a runtime is left with those of its image.
            public_roots: public::format(app, has_roots && edition.has(Correction::PublicRoots)),
            intent: app.trust_digest(),
        }
    }

    /// For a template of this edition that stays as it is, and names the copy `live`.
    pub fn of_template(app: App, edition: Edition, live: &str, held: Option<&Stored>) -> Self {
        let mut shape = Self::of_spec(app, edition, false);
        shape.has_callers = edition.has(Correction::CallersRoots);
        shape.public_roots = PublicStore::name_for(live).map(|store| PublicStore::format_of(&store));
        if let Some(held) = held {
            shape.intent.clone_from(&held.copy.notes.intent);
            // A copy with no certificate shows nothing of these.
            if held.live.leaf().is_some() {
                (shape.is_mutable, shape.has_identity_store) = (!held.copy.is_immutable, held.copy.has_identity_store);
            }
        }
        shape
    }
}
