//! The links of the ConfigMaps that `spec.trust` takes roots from.

use serde_json::Value;

use super::blocker::blocker;
use super::report::{Link, State, Subject};
use crate::api::{Component, RootsReference};
use crate::cli::reader::Reader;
use crate::plan::{ConfigMap, Kind, Reason};

pub(super) async fn links(reader: &Reader, component: &Component) -> Vec<Link> {
    let mut links = Vec::new();
    for reference in component.spec.trust.iter().flat_map(|trust| &trust.config_maps) {
        links.push(link(reader, component, reference).await);
    }
    links
}

async fn link(reader: &Reader, component: &Component, reference: &RootsReference) -> Link {
    let (name, key, namespace) = (&reference.name, reference.key(), &reader.namespace);
    let subject = Subject(Kind::ConfigMap, name);
    let purpose = if reference.callers == Some(true) { "for callers too" } else { "only for calling out" };
    let defect = match reader.get(Kind::ConfigMap, name).await.map(|found| count_roots(found.as_ref(), key)) {
        Err(error) => return subject.is_unreadable(&error),
        Ok(Ok(count)) => return subject.is(State::Ok, format!("holds {} under {key}, {purpose}", roots(count))),
        Ok(Err(defect)) => defect,
    };
    let is_awaited = blocker(component) == Some(Reason::DependencyMissing);
    subject.is(if is_awaited { State::Blocked } else { State::Warning }, defect).advise(format!(
        "Give it the roots as PEM, as `kubectl -n {namespace} create configmap {name} --from-file={key}=FILE` does, \
         or correct spec.trust.configMaps. Pods that run keep the roots that they have."
    ))
}

fn count_roots(config_map: Option<&Value>, key: &str) -> Result<usize, String> {
    ConfigMap::read(config_map.ok_or("does not exist")?).roots(key).map(<[_]>::len)
}

pub(super) fn roots(count: usize) -> String {
    format!("{count} root{}", if count == 1 { "" } else { "s" })
}
