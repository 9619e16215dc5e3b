//! What the cache holds for one object.

use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

use crate::{
    cluster::{
        Object, Resource, Texts,
        fields::{self, OwnedFields, Takeover},
        write::{Target, version_of},
    },
    json::{self, Json},
    plan::{Key, Kind, Live, Provenance, Role},
};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Debug)]
pub struct Entry {
    pub version: u64,
    pub live: Rc<Live>,
    pub owned_fields: OwnedFields,
    /// For our own resources only.
    source: Option<Box<Source>>,
}

/// A component or operation. As text it is a fraction of its decoded size, and decoding is cheap.
#[derive(Debug)]
struct Source {
    json: Box<str>,
    /// Changes with everything that the user wrote, and not with the status.
    intent: Box<str>,
}

impl Entry {
    pub fn read(kind: Kind, Object { mut body, managed_fields, texts }: Object) -> Self {
        let is_stamped = body.annotation(fields::STAMP).is_some();
        // A Route's host matters even before we have written it.
        let owned = || match is_stamped || kind == Kind::Route {
            true => managed_fields.owned(body.clone(), Takeover::FromCreator),
            false => Value::Null,
        };
        let provenance = Provenance { is_stamped, last_write: managed_fields.last_write(), owned: &owned };
        let live = Live::read(kind, &body, &provenance);
        let source = (kind.info().role == Role::Primary).then(|| Box::new(Source::read(&mut body, &texts)));
        Self {
            version: version_of(&body),
            live: live.with_spec(kind, source.as_ref().map_or("", |source| &source.json)).into(),
            source,
            owned_fields: OwnedFields::of(body, &managed_fields),
        }
    }

    /// The text of one of our own resources.
    pub fn json(&self) -> &str {
        self.source.as_ref().map_or("", |source| &source.json)
    }

    pub fn is_worth_caching(&self) -> bool {
        self.source.is_some() || self.live.is_worth_caching()
    }

    /// Whether any plan could tell the two apart.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.live != other.live
            || self.owned_fields != other.owned_fields
            || self.source.as_ref().map(|source| &source.intent) != other.source.as_ref().map(|source| &source.intent)
    }

    pub fn target<'a>(&'a self, resource: Resource, key: &'a Key) -> Target<'a> {
        Target { resource, namespace: &key.namespace, name: &key.name, uid: &self.live.uid, version: self.version }
    }
}

impl Source {
    fn read(object: &mut Value, texts: &Texts) -> Self {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            rest: &'a Value,
            #[serde(flatten)]
            texts: &'a Texts<'a>,
        }

        if let Some(annotations) = json::members_mut(object, "/metadata/annotations") {
            annotations.remove(LAST_APPLIED);
        }
        // The generation cannot stand for the spec: a restored cluster gives the same one out again.
        let spec_digest = texts.spec.map(|spec| json::digest(spec.get()));
        let intent = json::digest_of(&(object.at("/metadata/labels"), object.at("/metadata/annotations"), spec_digest));
        // A copy, since the allocator would keep the spare half of a buffer that is only shrunk.
        Self { json: json::encode(&Whole { rest: object, texts }).as_str().into(), intent: intent.into() }
    }
}
