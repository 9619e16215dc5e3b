//! The links of the Secrets that a member's pods mount: its copy, and the store with the public roots.

use serde_json::Value;

use super::report::{Link, State, Subject};
use super::trust::roots;
use crate::api::{Component, Trust};
use crate::certs::{Authority, SecretFacts, secret_value};
use crate::cli::reader::Reader;
use crate::json::Json;
use crate::plan::{self, Kind, PublicStore};

const REMADE: &str = "The operator makes a new one. Check that it is running, and read its log.";

pub(super) async fn links(reader: &Reader, component: &Component, workload: &Value) -> Vec<Link> {
    let template = workload.at(plan::workload_kind(component).template_pointer());
    let source = |name| {
        let mut volumes = template.items("/spec/volumes").iter();
        volumes
            .find(|volume| volume.text("/name") == name && component.is_member())
            .map_or(&Value::Null, |it| it.at("/secret"))
    };
    let copy = copy(reader, component, source(Trust::VOLUME)).await;
    copy.into_iter().chain(public_store(reader, source(Trust::PUBLIC_VOLUME)).await).collect()
}

async fn public_store(reader: &Reader, source: &Value) -> Option<Link> {
    let name = source.at("/secretName").as_str()?;
    let subject = Subject(Kind::Secret, name);
    Some(match reader.get(Kind::Secret, name).await {
        Ok(Some(store)) => {
            let count = PublicStore::read(&store).unwrap_or_default().roots.len();
            subject.is(State::Ok, format!("adds the list of public roots, with {}, for calling out", roots(count)))
        }
        Ok(None) => {
            subject.is(State::Blocked, "has the public roots, and does not exist, so no pod can start").advise(REMADE)
        }
        Err(error) => subject.is_unreadable(&error),
    })
}

async fn copy(reader: &Reader, component: &Component, source: &Value) -> Option<Link> {
    let name = source.at("/secretName").as_str()?;
    let subject = Subject(Kind::Secret, name);
    let copy = match reader.get(Kind::Secret, name).await {
        Ok(Some(copy)) => copy,
        Ok(None) => {
            let link =
                subject.is(State::Blocked, "is the copy that the pods mount, and does not exist, so no pod can start");
            return Some(link.advise(REMADE));
        }
        Err(error) => return Some(subject.is_unreadable(&error)),
    };
    let count = |file| {
        let item = source.items("/items").iter().find(|item| item.text("/path") == file)?;
        Some(Authority::parse_all(&secret_value(&copy, item.text("/key"))?).len())
    };
    let callers = count("callers.crt").map(|count| format!(", {count} of them for callers")).unwrap_or_default();
    let words =
        format!("is the copy that the pods mount, with {} to trust{callers}", roots(count("ca.crt").unwrap_or(0)));

    // A member without TLS of its own mounts only the roots.
    let Some(original) = component.status.certificate.as_ref().and_then(|it| it.secret_name.as_deref()) else {
        return Some(subject.is(State::Ok, words));
    };
    let latest = reader.get(Kind::Secret, original).await.ok().flatten();
    let latest = latest.and_then(|secret| SecretFacts::read(&secret).leaf.ok());
    let advice = "The other links say what keeps the operator from promoting a later one.";
    Some(match SecretFacts::read(&copy).usable(reader.now) {
        Ok(leaf) if latest.as_ref().is_some_and(|latest| latest.fingerprint != leaf.fingerprint) => {
            let end = leaf.chain_expires;
            let lag =
                format!("Its certificate is valid until {end}, and the later one in Secret {original} awaits its turn");
            subject.is(State::Ok, format!("{words}. {lag}"))
        }
        Ok(_) => subject.is(State::Ok, words),
        // The link of the original then says what is wrong.
        Err(_) if latest.is_none() => subject.is(State::Ok, words),
        Err(defect) => subject.is(State::Blocked, format!("{words}, and {defect}")).advise(advice),
    })
}
