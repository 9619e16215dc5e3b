//! The link of the Secret that a member's pods mount in place of cert-manager's.

use serde_json::Value;

use super::report::{Link, State, Subject};
use super::trust::roots;
use crate::api::{Component, Trust};
use crate::certs::{Authority, SecretFacts, secret_value};
use crate::cli::reader::Reader;
use crate::json::Json;
use crate::plan::Kind;

pub(super) async fn link(reader: &Reader, component: &Component, workload: &Value) -> Option<Link> {
    let mut volumes = workload.items("/spec/template/spec/volumes").iter();
    let source = volumes.find(|volume| volume.text("/name") == Trust::VOLUME && component.is_member())?.at("/secret");
    let name = source.at("/secretName").as_str()?;
    let subject = Subject(Kind::Secret, name);
    let copy = match reader.get(Kind::Secret, name).await {
        Ok(Some(copy)) => copy,
        Ok(None) => {
            let link =
                subject.is(State::Blocked, "is the copy that the pods mount, and does not exist, so no pod can start");
            return Some(link.advise("The operator makes a new one. Check that it is running, and read its log."));
        }
        Err(error) => return Some(subject.is_unreadable(&error)),
    };
    let store = source.items("/items").iter().find(|item| item.text("/path") == "ca.crt");
    let store = store.and_then(|item| secret_value(&copy, item.text("/key"))).unwrap_or_default();
    let words = format!("is the copy that the pods mount, with {} to trust", roots(Authority::parse_all(&store).len()));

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
