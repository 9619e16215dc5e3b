//! The keys of a ConfigMap or a Secret that hold roots.

use serde_json::Value;

use crate::certs::{Authority, Defect, Loader, Pem, RootMark, secret_keys, secret_value};

#[derive(Clone, Debug, PartialEq)]
pub struct RootFiles(Box<[Roots]>);

/// A key that holds certificates, or is meant to.
#[derive(Clone, Debug, PartialEq)]
struct Roots {
    key: Box<str>,
    marks: Box<[RootMark]>,
    loss: Option<Defect>,
}

impl RootFiles {
    pub fn read<'a>(files: impl Iterator<Item = (&'a str, Vec<u8>)>) -> Self {
        let roots = files.filter_map(|(key, text)| {
            let pem = Pem::read(&text);
            let marks: Box<_> = Authority::all_in(&pem).iter().map(|root| root.mark).collect();
            let damage = pem.defects.iter().copied().find(|it| matches!(it, Defect::DamagedCertificate(_)));
            let loss = damage.or(pem.loss());
            (!marks.is_empty() || loss.is_some()).then(|| Roots { key: key.into(), marks, loss })
        });
        Self(roots.collect())
    }

    /// Reads only the keys that match, and returns those too. A pattern that matches none stands for itself.
    pub fn of_secret(secret: &Value, pattern: &str) -> (Self, Vec<String>) {
        let mut keys: Vec<_> = secret_keys(secret).filter(|key| matches(pattern, key)).map(str::to_owned).collect();
        keys.extend(keys.is_empty().then(|| pattern.to_owned()));
        (Self::read(keys.iter().filter_map(|key| Some((key.as_str(), secret_value(secret, key)?)))), keys)
    }

    /// The roots under all of these keys.
    pub fn all_roots(&self, keys: &[String]) -> Result<Vec<RootMark>, String> {
        Ok(keys.iter().map(|key| self.roots(key)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The roots under a key, or the end of a sentence about the object.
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
        self.0.iter().find(|roots| *roots.key == *key)
    }
}

fn describe(key: &str, defect: Defect) -> String {
    format!("has a key {key:?} that {defect}")
}

/// A pattern has at most one star.
fn matches(pattern: &str, key: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => key.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == key,
    }
}
