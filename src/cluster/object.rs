//! Objects as the server sends them, parsed no sooner and no further than they are needed.

use std::borrow::Cow;

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value, value::RawValue};

use super::{Error, fields::ManagedFields};

/// Which object this is, or which page of a list.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Identity<'a> {
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub resource_version: Cow<'a, str>,
    pub r#continue: String,
}

impl Identity<'_> {
    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or_default()
    }
}

/// An object of which all but the identity is skipped.
#[derive(Deserialize)]
pub(super) struct Heading<'a> {
    #[serde(borrow, default)]
    pub metadata: Identity<'a>,
}

/// The body of a reply. Often the watch has brought the same object already.
#[derive(Clone)]
pub struct Reply(pub(super) Bytes);

impl Reply {
    pub fn of(object: &Value) -> Self {
        Self(object.to_string().into())
    }

    pub fn version(&self) -> Result<u64, Error> {
        Ok(self.parse::<Heading>()?.metadata.version())
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        parse(&self.0)
    }
}

/// The parser's own message is dropped, since it could quote a Secret.
pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, Error> {
    // Checking the whole text once is quicker than checking each string.
    serde_json::from_str(str::from_utf8(json).map_err(|_| Error::Undecodable)?).map_err(|_| Error::Undecodable)
}

/// An object with its `managedFields` set apart. As a JSON tree they would cost as much as the rest.
pub struct Object<'a> {
    pub body: Value,
    pub managed_fields: ManagedFields<'a>,
    pub texts: Texts<'a>,
}

/// The parts of one of the [`KINDS_KEPT_AS_TEXT`] that are not in its `body`.
#[derive(Serialize)]
pub struct Texts<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a RawValue>,
}

/// They are cached as text. A spec is measured before it is decoded: as a tree, a hostile one takes sixty times its size.
const KINDS_KEPT_AS_TEXT: [&str; 2] = ["RuntimeComponent", "RuntimeOperation"];

/// The top of an object.
#[derive(Deserialize)]
struct Parts<'a> {
    metadata: Option<Metadata<'a>>,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(borrow, rename = "managedFields")]
    managed_fields: Option<ManagedFields<'a>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Parts { metadata, mut spec, mut status, mut rest } = Parts::deserialize(deserializer)?;
        let (managed_fields, metadata) = metadata.map(|it| (it.managed_fields.unwrap_or_default(), it.rest)).unzip();
        rest.extend(metadata.map(|members| ("metadata".to_owned(), members.into())));
        if !rest.get("kind").is_some_and(|kind| KINDS_KEPT_AS_TEXT.iter().any(|it| kind == it)) {
            for (name, text) in [("spec", spec.take()), ("status", status.take())] {
                let Some(text) = text else { continue };
                rest.insert(name.to_owned(), serde_json::from_str(text.get()).map_err(de::Error::custom)?);
            }
        }
        Ok(Self {
            body: rest.into(),
            managed_fields: managed_fields.unwrap_or_default(),
            texts: Texts { spec, status },
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::{MANAGER, fields::Takeover};

    #[test]
    fn a_components_spec_and_status_stay_text() {
        let reply = Reply::of(&json!({"kind": "RuntimeComponent", "spec": {"args": ["a"]}, "status": {"b": 1}}));
        let Object { body, texts, .. } = reply.parse().unwrap();
        assert_eq!(body, json!({"kind": "RuntimeComponent"}));
        assert_eq!(crate::json::encode(&texts), r#"{"spec":{"args":["a"]},"status":{"b":1}}"#);
    }

    #[test]
    fn only_the_objects_own_managed_fields_are_set_apart() {
        let spec = json!({"ours": 1, "metadata": {"managedFields": "data"}});
        let managed_fields = json!([{"manager": MANAGER, "fieldsV1": {"f:spec": {"f:ours": {}}}}]);
        let text =
            json!({"metadata": {"resourceVersion": "7", "managedFields": managed_fields}, "spec": spec}).to_string();
        let reply = Reply(text.into());
        let Object { body, managed_fields, .. } = reply.parse().unwrap();
        assert_eq!(reply.version().unwrap(), 7);
        assert_eq!(body, json!({"metadata": {"resourceVersion": "7"}, "spec": spec}));
        assert_eq!(managed_fields.owned(body, Takeover::FromCreator), json!({"spec": {"ours": 1}}));
    }
}
