//! What is remembered of a ConfigMap.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{bundle::Bundle, root_files::RootFiles};
use crate::json::{self, Json};

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigMap {
    pub digest: Box<str>,
    pub bundle: Option<Box<Bundle>>,
    pub files: RootFiles,
}

impl ConfigMap {
    pub fn read(config_map: &Value) -> Self {
        Self {
            digest: json::digest(format!("{}{}", config_map.at("/data"), config_map.at("/binaryData"))).into(),
            bundle: Bundle::read(config_map).map(Box::new),
            files: RootFiles::read(Self::values(config_map)),
        }
    }

    pub fn values(config_map: &Value) -> impl Iterator<Item = (&str, Vec<u8>)> {
        let entries = |field| config_map.at(field).as_object().into_iter().flatten();
        let text = entries("/data").map(|(key, value)| (key.as_str(), value.text("").into()));
        text.chain(
            entries("/binaryData")
                .filter_map(|(key, it)| Some((key.as_str(), BASE64_STANDARD.decode(it.text("")).ok()?))),
        )
    }
}
