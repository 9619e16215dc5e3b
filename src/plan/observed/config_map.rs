//! What is remembered of a ConfigMap.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::bundle::Bundle;
use crate::{
    certs::{Authority, Defect, Loader, Pem, RootMark},
    json::{self, Json},
};

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigMap {
    pub digest: Box<str>,
    pub bundle: Option<Box<Bundle>>,
    roots: Box<[Roots]>,
}

/// A key that holds certificates, or is meant to.
#[derive(Clone, Debug, PartialEq)]
struct Roots {
    key: Box<str>,
    marks: Box<[RootMark]>,
    loss: Option<Defect>,
}

impl ConfigMap {
    pub fn read(config_map: &Value) -> Self {
        let roots = Self::values(config_map).filter_map(|(key, text)| {
            let pem = Pem::read(&text);
            let marks: Box<_> = Authority::all_in(&pem).iter().map(|root| root.mark).collect();
            let damage = pem.defects.iter().copied().find(|it| matches!(it, Defect::DamagedCertificate(_)));
            let loss = damage.or(pem.loss());
            (!marks.is_empty() || loss.is_some()).then(|| Roots { key: key.into(), marks, loss })
        });
        Self {
            digest: json::digest(format!("{}{}", config_map.at("/data"), config_map.at("/binaryData"))).into(),
            bundle: Bundle::read(config_map).map(Box::new),
            roots: roots.collect(),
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

    /// The roots under a key, or the end of a sentence about the ConfigMap.
    pub fn roots(&self, key: &str) -> Result<&[RootMark], String> {
        let roots = self.under(key).ok_or_else(|| format!("has no key {key:?} with a PEM certificate in it"))?;
        match roots.loss {
            Some(loss) if roots.marks.is_empty() || matches!(loss, Defect::DamagedCertificate(_)) => {
                Err(describe(key, loss))
            }
            _ => Ok(&roots.marks),
        }
    }

    /// A block beside those roots that is not used, in the same form.
    pub fn unused_block(&self, key: &str) -> Option<String> {
        Some(describe(key, self.under(key)?.loss?))
    }

    /// The roots among them that are left out of this loader's stores, in the same form.
    pub fn unloadable(&self, key: &str, loader: Loader) -> Option<String> {
        let numbered = (1..).zip(&self.under(key)?.marks);
        let mut left_out = numbered.filter_map(|(number, root)| Some((number, root.obstacle(loader)?)));
        let (first, obstacle) = left_out.next()?;
        let others: String = left_out.take(10).map(|(number, _)| format!(", nor is number {number}")).collect();
        Some(format!("has a key {key:?} whose certificate number {first} {obstacle}. That one is not trusted{others}"))
    }

    fn under(&self, key: &str) -> Option<&Roots> {
        self.roots.iter().find(|roots| *roots.key == *key)
    }
}

fn describe(key: &str, defect: Defect) -> String {
    format!("has a key {key:?} that {defect}")
}
