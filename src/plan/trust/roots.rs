//! A root, and where its text is. Plans compare marks, and fetch a text only in order to write it.

use crate::{
    certs::{Authority, Leaf, RootId, RootMark, secret_keys, secret_value},
    plan::{
        key::Key,
        kind::Kind,
        observed::ConfigMap,
        reason::Reason,
        world::{Need, Query, Step, World},
    },
};

#[derive(Clone, Debug)]
pub struct Root {
    pub mark: RootMark,
    text: Text,
}

#[derive(Clone, Debug)]
enum Text {
    Known(String),
    In(Key),
}

impl Root {
    pub fn held_in(object: &Key, mark: RootMark) -> Self {
        Self { mark, text: Text::In(object.clone()) }
    }

    pub fn holder(&self) -> Option<&Key> {
        if let Text::In(object) = &self.text { Some(object) } else { None }
    }
}

impl From<&Authority> for Root {
    fn from(authority: &Authority) -> Self {
        Self { mark: authority.mark, text: Text::Known(authority.pem.clone()) }
    }
}

pub fn ids(roots: &[Root]) -> Vec<RootId> {
    roots.iter().map(|root| root.mark.id).collect()
}

pub fn has(roots: &[Root], id: RootId) -> bool {
    roots.iter().any(|root| root.mark.id == id)
}

/// The one that a certificate leads to.
pub fn above<'a>(leaf: &Leaf, roots: &'a [Root]) -> Option<&'a Root> {
    roots.iter().find(|root| leaf.lineage.leads_to(&root.mark))
}

/// Adds the CAs that are not there yet. Of two certificates of one CA, the first stays.
pub fn add(roots: &mut Vec<Root>, more: impl IntoIterator<Item = Root>) {
    for root in more {
        if !has(roots, root.mark.id) {
            roots.push(root);
        }
    }
}

/// The roots as one PEM text.
pub fn pem(world: &dyn World, roots: &[Root]) -> Step<String> {
    let (mut pem, mut found, mut read) = (String::new(), Vec::<Authority>::new(), Vec::new());
    for Root { mark, text } in roots {
        let object = match text {
            Text::Known(text) => {
                pem += text;
                continue;
            }
            Text::In(object) => object,
        };
        if !found.iter().any(|it| it.mark == *mark) && !read.contains(&object) {
            found.extend(authorities_in(world, object)?);
            read.push(object);
        }
        match found.iter().find(|it| it.mark == *mark) {
            Some(authority) => pem += &authority.pem,
            None => {
                let message = format!("{} {object} no longer holds the root {}", object.kind, mark.id);
                return Err(Need::Unavailable(Reason::TrustPending.because(message)));
            }
        }
    }
    Ok(pem)
}

fn authorities_in(world: &dyn World, key: &Key) -> Step<Vec<Authority>> {
    let object = world.read(&Query::Object(key.clone()))?;
    let texts: Vec<_> = match key.kind {
        Kind::ConfigMap => ConfigMap::values(&object).map(|(_, text)| text).collect(),
        _ => secret_keys(&object).filter_map(|key| secret_value(&object, key)).collect(),
    };
    Ok(texts.iter().flat_map(|text| Authority::parse_all(text)).collect())
}
