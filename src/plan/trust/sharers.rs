//! Reads what the other apps on a component's issuer trust and present.

use super::{
    facts::{Facts, Sharers},
    origin::Origin,
    roots::Root,
};
use crate::plan::{
    draft::Draft,
    observed::{Group, Topic},
    world::Step,
};

pub fn gather(draft: &Draft, facts: &Facts) -> Step<Sharers> {
    let (namespace, current) = (draft.app.namespace, facts.origin.awaited_roots());
    let mut sharers = Sharers::default();
    let noted = facts.held_notes().into_iter().flat_map(|held| &held.groups);
    let leaving: Vec<_> = noted.filter(|group| !facts.origin.groups.contains(group)).collect();
    // It follows a former issuer until it has moved. Otherwise two members that swap could wait for each other.
    for group in &leaving {
        sharers.roots.extend(Origin::roots_of(draft.world, group, namespace, draft.app.certificate_name())?);
    }
    for group in facts.origin.groups.iter().chain(leaving) {
        let (topic, is_own) = (Topic::group(namespace, group), facts.origin.groups.contains(group));
        let census = match draft.census(&topic, None, &current)? {
            Ok(census) => census,
            Err(namespace) => {
                sharers.unreadable = Some(namespace);
                continue;
            }
        };
        for (root, presented) in &census.presented {
            sharers.presented.push((*root, presented.by.clone()));
            // The roots of an issuer that namespaces share come from its ledger, and never from another tenant.
            if !matches!(group, Group::Cluster(_)) {
                sharers.roots.extend(presented.sample.iter().map(|(mark, copy)| Root::held_in(copy, *mark)));
            }
        }
        if !is_own || (census.lacking.is_none() && census.stuck.is_none()) {
            continue;
        }
        sharers.progressing.add_holders(census.lacking.as_ref());
        for group in close_groups(facts) {
            if let Ok(close) = draft.census(&group, Some(&topic), &current)? {
                sharers.close.add_holders(close.lacking.as_ref());
                sharers.close.add_holders(close.stuck.as_ref());
            }
        }
    }
    Ok(sharers)
}

/// Those that a NetworkPolicy lets exchange calls with this member, although neither names the other.
fn close_groups(facts: &Facts) -> Vec<Topic> {
    if !facts.is_member {
        return Vec::new();
    }
    let namespace = &facts.own.namespace;
    let own = [Topic::application(namespace, &facts.spec.application), Topic::admitting(namespace)];
    facts.spec.admitted_whole().map(Topic::members_in).chain(own).collect()
}
