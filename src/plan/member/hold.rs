//! An edit waits until the new pods would have what it asks for: the roots that it lists, and the address of a
//! callee that has yet to trust this member.

use std::collections::BTreeSet;

use super::{Membership, store::Store};
use crate::plan::{draft::Draft, key::Key, observed::Topic, world::Step};

/// Past this many members, a cycle is assumed.
const MOST_VISITED: usize = 200;

/// Whether the template stays as it is. It cannot wait for a callee where others wait for its next rollout.
pub fn holds_edit(draft: &Draft, member: &Membership, is_edited: bool, awaited: &[Key], store: &Store) -> Step<bool> {
    let lacks_roots = is_edited && store.lacks_listed_roots;
    if member.urgency.is_some() || member.has_distrusted_root(draft) || (awaited.is_empty() && !lacks_roots) {
        return Ok(false);
    }
    match member.is_mounted {
        _ if lacks_roots => Ok(true),
        true => Ok(!store.is_awaited && !member.is_moving()),
        // The callers of an app that is becoming a member can wait their turn, unless they are what it waits for.
        false => Ok(!leads_back(draft, awaited)?),
    }
}

fn leads_back(draft: &Draft, callees: &[Key]) -> Step<bool> {
    let mut calls: Vec<_> = callees.iter().map(|callee| (draft.component().clone(), callee.clone())).collect();
    let mut visited = BTreeSet::new();
    while let Some((caller, callee)) = calls.pop() {
        let related = draft.world.related(&Topic::member(&callee))?;
        let Some(spec) = related.iter().find_map(|(_, live)| live.member()).filter(|spec| spec.admits(&caller)) else {
            continue;
        };
        if callee == *draft.component() || visited.len() > MOST_VISITED {
            return Ok(true);
        }
        if visited.insert(callee.clone()) {
            calls.extend(spec.callees.iter().map(|next| (callee.clone(), next.clone())));
        }
    }
    Ok(false)
}
