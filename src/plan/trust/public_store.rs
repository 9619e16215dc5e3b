//! Writing the store with the public roots, which are too large for every copy.
//!
//! A store is created once a copy names it and before any template does, and is never changed. The controller deletes
//! it when no copy names it any more.

use std::rc::Rc;

use k8s_openapi::{ByteString, api::core::v1::Secret, apimachinery::pkg::apis::meta::v1::ObjectMeta};

use super::{
    copy::{CopySecret, SECRET_LIMIT},
    facts::{Facts, Stored},
    roots,
};
use crate::{
    certs, json,
    plan::{
        draft::{Draft, metadata::strings},
        kind::Kind,
        names::COPY,
        observed::{Format, Live, PublicStore},
        reason::Reason,
        world::{Need, Step},
    },
};

/// Whether pods on this copy would find its store, or need none.
pub fn is_provided(draft: &Draft, copy: &str) -> Step<bool> {
    let Some(name) = PublicStore::name_for(copy) else { return Ok(true) };
    Ok(draft.lookup(Kind::Copy, &name)?.as_ref().is_some_and(is_usable))
}

fn is_usable(store: &Rc<Live>) -> bool {
    store.is_shared_by_us() && !store.is_terminating
}

/// Creates a copy's store. One that has been lost is made again under its name, with the newest list.
pub fn provide(draft: &mut Draft, facts: &Facts, copy: &Stored) -> Step {
    let Some(name) = PublicStore::name_for(&copy.key.name) else { return Ok(()) };
    let unavailable = |reason: Reason, message| Err(Need::Unavailable(reason.because(message)));
    match draft.lookup(Kind::Copy, &name)? {
        Some(live) if is_usable(&live) => return Ok(()),
        Some(_) => return unavailable(Reason::NameTaken, format!("Secret {name} is in the way of the public roots")),
        None if draft.is_writing(&draft.key(Kind::Copy, &name)) => return Ok(()),
        None => {}
    }
    let Some((list, public)) = facts.public.read(draft)? else { return Ok(()) };
    let own: Vec<_> = copy.store().filter(|root| !facts.is_distrusted(root.mark.id)).collect();
    let mut pem = roots::pem(draft.world, &own)?;
    pem.extend(public.iter().filter(|root| !own.iter().any(|it| it.mark == root.mark)).map(|root| &*root.pem));
    let format = PublicStore::format_of(&name);
    let file = if format == Format::Pem { pem.into() } else { certs::trust_store(pem.as_bytes()) };
    if file.len() > SECRET_LIMIT {
        let message = "The public roots and those that spec.trust lists do not fit in one Secret; list fewer";
        return unavailable(Reason::DependencyMissing, message.to_owned());
    }
    let metadata = ObjectMeta {
        // The label brings it into the watch on copies.
        labels: Some(strings([(COPY, "")])),
        annotations: Some(strings([(PublicStore::ANNOTATION, &*json::encode(list))])),
        ..ObjectMeta::default()
    };
    let data = Some([(format.file().to_owned(), ByteString(file))].into());
    draft.write_shared(&name, CopySecret(Secret { metadata, immutable: Some(true), data, ..Secret::default() }))
}
