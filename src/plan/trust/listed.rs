//! Reads the roots that a member lists in `trust.configMaps` and `trust.secrets`.

use super::{facts::Facts, roots::Root};
use crate::{
    api::RootsReference,
    certs::Loader,
    plan::{app::is_on, draft::Draft, kind::Kind, observed::RootFiles, reason::Reason, world::Step},
};

pub fn add(draft: &mut Draft, facts: &mut Facts) -> Step {
    // An edit that has not passed validation may hold any name.
    if draft.is_frozen() && (facts.is_edited || facts.held.is_none()) {
        facts.lacks_listed = true;
        return Ok(());
    }
    let app = draft.app;
    draft.prefetch(app.listed_roots().map(|(kind, it)| (kind, it.name.as_str())))?;
    for (kind, entry) in app.listed_roots() {
        let roots = draft.attempt(|draft| read(draft, kind, entry, facts.spec.loader()))?.flatten();
        facts.lacks_listed |= roots.is_none();
        if is_on(entry.callers) {
            facts.listed_for_callers.extend(roots.iter().flatten().cloned());
        }
        facts.listed.extend(roots.into_iter().flatten());
    }
    Ok(())
}

/// `None` once the plan has a blocker that says why not.
fn read(draft: &mut Draft, kind: Kind, entry: &RootsReference, loader: Loader) -> Step<Option<Vec<Root>>> {
    let (name, field) = (&entry.name, field_of(kind));
    let Some(live) = draft.require(kind, name, field)? else { return Ok(None) };
    let (files, keys) = match live.config_map() {
        Some(config_map) => (config_map.files.clone(), vec![entry.key().to_owned()]),
        // Few Secrets are listed, so the cache does not look for roots in each.
        None => RootFiles::of_secret(&*draft.read_secret(name)?, entry.key()),
    };
    let marks = match files.all_roots(&keys) {
        Ok(marks) => marks,
        Err(defect) => {
            draft.wait_for(kind, name);
            draft.block(Reason::DependencyMissing, format!("{kind} {name}, named by {field}, {defect}"));
            return Ok(None);
        }
    };
    for key in &keys {
        if let Some(why) = files.unloadable(key, loader) {
            draft.warn(Reason::DependencyMissing, format!("{kind} {name}, named by {field}, {why}"));
        }
        if let Some(unused) = files.unused_block(key) {
            draft.warn(Reason::DependencyMissing, format!("{kind} {name} {unused}. That block is not trusted"));
        }
    }
    Ok(Some(marks.into_iter().map(|mark| Root::held_in(&draft.key(kind, name), mark)).collect()))
}

pub fn field_of(kind: Kind) -> &'static str {
    if kind == Kind::Secret { "spec.trust.secrets" } else { "spec.trust.configMaps" }
}
