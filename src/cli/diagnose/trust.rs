//! The links of the ConfigMaps and Secrets that `spec.trust` takes roots from.

use serde_json::Value;

use super::blocker::blocker;
use super::report::{Link, State, Subject};
use crate::api::{Component, RootsReference};
use crate::cli::reader::Reader;
use crate::plan::{App, ConfigMap, Kind, Reason, RootFiles};

pub(super) async fn links(reader: &Reader, component: &Component) -> Vec<Link> {
    let mut links = Vec::new();
    for (kind, entry) in App::new(component).listed_roots() {
        links.push(link(reader, component, kind, entry).await);
    }
    links
}

async fn link(reader: &Reader, component: &Component, kind: Kind, entry: &RootsReference) -> Link {
    let (name, key, namespace) = (&entry.name, entry.key(), &reader.namespace);
    let subject = Subject(kind, name);
    let purpose = if entry.callers == Some(true) { "for callers too" } else { "only for calling out" };
    let defect = match reader.get(kind, name).await.map(|found| count_roots(kind, found.as_ref(), key)) {
        Err(error) => return subject.is_unreadable(&error),
        Ok(Ok(count)) => return subject.is(State::Ok, format!("holds {} under {key}, {purpose}", roots(count))),
        Ok(Err(defect)) => defect,
    };
    let is_awaited = blocker(component) == Some(Reason::DependencyMissing);
    let remedy = match kind {
        Kind::Secret => "See that whoever publishes it has done so, or correct spec.trust.secrets".to_owned(),
        _ => format!(
            "Give it the roots as PEM, as `kubectl -n {namespace} create configmap {name} --from-file={key}=FILE` \
             does, or correct spec.trust.configMaps"
        ),
    };
    let link = subject.is(if is_awaited { State::Blocked } else { State::Warning }, defect);
    link.advise(format!("{remedy}. Pods that run keep the roots that they have."))
}

fn count_roots(kind: Kind, object: Option<&Value>, key: &str) -> Result<usize, String> {
    let object = object.ok_or("does not exist")?;
    let (files, keys) = match kind {
        Kind::Secret => RootFiles::of_secret(object, key),
        _ => (ConfigMap::read(object).files, vec![key.to_owned()]),
    };
    files.all_roots(&keys).map(|marks| marks.len())
}

pub(super) fn roots(count: usize) -> String {
    format!("{count} root{}", if count == 1 { "" } else { "s" })
}
