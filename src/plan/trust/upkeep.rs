//! Keeps a member's copies equal to what its pods may run, since that is all that other apps look at.

use super::{
    contents::Contents,
    copy,
    facts::{Facts, Stored},
    public_store,
};
use crate::plan::{
    draft::{Draft, removal::When},
    kind::Kind,
    observed::{Dependency, Notes, Pod, Stage, Strategy, Symptom, Topic, Workload},
    outcome::Discard,
    world::{PodQuery, Step},
};

/// What has been decided about the template, as far as it concerns the copies.
pub struct Upkeep<'a> {
    /// What the next pods should get.
    pub wanted: Option<&'a Contents>,
    /// What they get if the server refuses the template for that.
    pub fallback: Option<&'a Contents>,
    /// The wanted copy is to be written, or to get its new files.
    pub is_staging: bool,
    /// The app will not get there without someone's help.
    pub is_stuck: bool,
    /// The key that it had before has leaked.
    pub has_leaked_key: bool,
}

impl Upkeep<'_> {
    /// For when nothing could be decided.
    pub const STUCK: Self =
        Self { wanted: None, fallback: None, is_staging: false, is_stuck: true, has_leaked_key: false };
}

pub fn has_copies(draft: &Draft) -> Step<bool> {
    Ok(draft.world.related(&Topic::member(draft.component()))?.iter().any(|(key, _)| key.kind == Kind::Copy))
}

/// Also for a component that has been a member.
pub fn plan(draft: &mut Draft, facts: &Facts, upkeep: &Upkeep) -> Step {
    let running = draft.running()?;
    let wanted = upkeep.wanted;
    if let Some(wanted) = wanted.filter(|wanted| upkeep.is_staging && !wanted.is_in_place(facts)) {
        draft.attempt(|draft| stage(draft, facts, wanted))?;
    }
    if let Some(fallback) = upkeep.fallback.filter(|fallback| !fallback.is_in_place(facts)) {
        draft.attempt(|draft| stage(draft, facts, fallback))?;
    }
    for (key, live) in draft.world.related(&Topic::member(draft.component()))? {
        match Stored::new((key.clone(), live)) {
            _ if key.kind != Kind::Copy || draft.is_writing(&key) => {}
            // It is damaged, and would stand in the way of its replacement.
            None => draft.remove(Kind::Copy, &key.name, When::Now)?,
            Some(stored) => {
                let is_outdated = wanted.is_some_and(|wanted| wanted.outdates(&stored));
                let is_needed = wanted.into_iter().chain(upkeep.fallback).any(|it| it.name == *key.name)
                    || running.all().any(|workload| workload.may_start_pod_on(&key.name, is_outdated))
                    || running.wanted().is_some_and(|workload| is_under_old_pods(facts, workload, &stored))
                    || running
                        .wanted()
                        .is_some_and(|workload| is_for_rollback(draft, facts, upkeep, workload, &stored))
                    || (wanted.is_none()
                        && facts.mounted.is_none()
                        && facts.held.as_ref().is_some_and(|it| it.key == key));
                if !is_needed {
                    draft.remove(Kind::Copy, &key.name, When::Unused(Dependency::Copy(&key.name)))?;
                }
                if facts.is_member && !draft.is_removing(&key) {
                    draft.attempt(|draft| update(draft, facts, upkeep, &stored))?;
                    draft.attempt(|draft| public_store::provide(draft, facts, &stored))?;
                }
            }
        }
    }
    match running.latest().zip(wanted) {
        Some((workload, wanted)) if workload.kind == Kind::CronJob => {
            draft.attempt(|draft| discard_stranded_jobs(draft, facts, workload, wanted)).map(drop)
        }
        Some((workload, wanted)) => discard_outdated_pods(draft, facts, workload, wanted),
        None => Ok(()),
    }
}

/// The usual case of a rollout, which is told without listing pods.
fn is_under_old_pods(facts: &Facts, workload: &Workload, stored: &Stored) -> bool {
    let is_only_other = facts.pods.copies.len() == 2 && workload.previous_copy() == Some(&stored.key.name);
    is_only_other && !workload.progress.has_only_current_pods()
}

fn stage(draft: &mut Draft, facts: &Facts, wanted: &Contents) -> Step {
    let is_damaged = wanted.stored(facts).is_none() && draft.child(Kind::Copy, &wanted.name)?.is_some();
    if is_damaged {
        return draft.remove(Kind::Copy, &wanted.name, When::Now);
    }
    let Contents { certificate, trusted, notes, shape, .. } = wanted;
    let files = copy::files(draft, certificate.as_ref(), trusted, notes, shape.has_identity_store)?;
    copy::write(
        draft,
        &wanted.name,
        &with_progress(facts, wanted.notes.clone(), false),
        Some(files),
        !wanted.shape.is_mutable,
    )
}

/// Brings the notes of a copy that stays up to date. Pods that reload their certificate get it in whichever copy they have.
fn update(draft: &mut Draft, facts: &Facts, upkeep: &Upkeep, stored: &Stored) -> Step {
    let (before, wanted) = (&stored.copy.notes, upkeep.wanted);
    let is_wanted = wanted.is_some_and(|wanted| wanted.name == *stored.key.name);
    let mut notes = match wanted {
        Some(wanted) if is_wanted => Notes { leaf: before.leaf.clone(), ..wanted.notes.clone() },
        _ => before.clone(),
    };
    let root = |notes: &Notes| notes.root.map(|root| root.id);
    let renewal = wanted.filter(|it| it.notes.leaf != before.leaf && root(&it.notes) == root(before));
    let mut files = None;
    if let Some(certificate) = renewal.and_then(|wanted| wanted.certificate.as_ref())
        && !(stored.copy.is_immutable || is_wanted || before.leaf.is_none())
    {
        let trusted: Vec<_> = stored.store().collect();
        files = Some(copy::files(draft, Some(certificate), &trusted, before, stored.copy.has_identity_store)?);
        notes.leaf = Some(certificate.digest.clone());
    }
    let origin = &facts.origin;
    let is_behind = match wanted {
        Some(wanted) => wanted.outdates(stored) || wanted.notes.groups != before.groups,
        None => !origin.is_known || !before.lets_in_all(&origin.awaited_roots()) || origin.groups != before.groups,
    };
    let cannot_follow =
        origin.roots.iter().any(|root| !facts.can_load(&root.mark)) && !before.lets_in_all(&origin.awaited_roots());
    let is_holding_up = cannot_follow || (upkeep.is_stuck && (facts.pods.are_unknown || is_behind));
    let notes = with_progress(facts, notes, is_holding_up);
    // The wanted copy is a child like any other, whose labels and owner are kept in shape.
    if notes != *before || (is_wanted && !draft.is_frozen()) {
        copy::write(draft, &stored.key.name, &notes, files, false)?;
    }
    Ok(())
}

/// Adds what others need in order to know whether to wait for this app.
fn with_progress(facts: &Facts, notes: Notes, is_stuck: bool) -> Notes {
    Notes {
        application: Some(facts.spec.application.clone()),
        admits: facts.spec.admitted_whole().map(str::to_owned).collect(),
        follows_unknown_pods: facts.pods.are_unknown,
        is_stuck,
        ..notes
    }
}

/// The previous copy stays for `kubectl rollout undo`, as long as going back to it would fail no call.
fn is_for_rollback(draft: &mut Draft, facts: &Facts, upkeep: &Upkeep, workload: &Workload, stored: &Stored) -> bool {
    let leaves = facts.mounted.as_ref().and_then(|mounted| Some((mounted, mounted.live.leaf()?, stored.live.leaf()?)));
    let Some((mounted, present, previous)) = leaves else { return false };
    let essentials = |it: &Stored| {
        let Notes { root, trusts, callees, groups, .. } = it.copy.notes.clone();
        (root.map(|root| root.id), trusts, groups, callees.iter().map(|callee| callee.key()).collect::<Vec<_>>())
    };
    workload.previous_copy() == Some(&stored.key.name)
        && workload.kind != Kind::CronJob
        && !(upkeep.is_staging || upkeep.has_leaked_key)
        && essentials(stored) == essentials(mounted)
        && (stored.copy.notes.callers.is_none() || stored.copy.notes.callers == mounted.copy.notes.callers)
        && previous.is_as_good_as(present)
        && !draft.has_reached(previous.chain_expires)
}

/// Kubernetes replaces no unready pod with another that is not ready either. It might turn ready later on its old
/// roots, and others would wait for it until then. In a StatefulSet, one pod whose copy has gone stops all the rest.
fn discard_outdated_pods(draft: &mut Draft, facts: &Facts, workload: &Workload, wanted: &Contents) -> Step {
    let progress = &workload.progress;
    let stored = |copy: Option<&str>| facts.pods.copies.iter().find(|stored| Some(&*stored.key.name) == copy);
    let is_outdated = |copy| stored(copy).is_none_or(|stored| wanted.outdates(stored));
    let may_lack_copy = workload.kind == Kind::StatefulSet && facts.pods.are_unknown;
    let has_outdated = facts.pods.are_unknown || facts.pods.copies.iter().any(|stored| wanted.outdates(stored));
    let is_replacing = progress.stage == Stage::Rolling && progress.strategy == Strategy::ReplacesAll;
    let is_due = is_replacing && !progress.has_only_current_pods() && !is_outdated(workload.copy());
    if !is_due || !(may_lack_copy || (has_outdated && progress.ready == 0)) {
        return Ok(());
    }
    let pods = draft.world.pods(PodQuery::ThisComponent)?;
    let own = || pods.iter().filter(|pod| pod.workload == Some(workload.kind) && pod.is_active());
    let is_down = !own().any(|pod| pod.is_ready);
    draft.plan.follow_up.needs_polling = true;
    for Pod { name, uid, replica_set, setup, is_ready, .. } in own() {
        let cannot_start =
            may_lack_copy && !is_ready && setup.copy.is_some() && stored(setup.copy.as_deref()).is_none();
        // A ReplicaSet would only start the pod again.
        let discard = match replica_set {
            Some((name, uid)) => Discard { key: draft.key(Kind::ReplicaSet, name), uid: uid.clone() },
            None => Discard { key: draft.key(Kind::Pod, name), uid: uid.clone() },
        };
        if (cannot_start || (is_down && is_outdated(setup.copy.as_deref()))) && !draft.plan.discards.contains(&discard)
        {
            draft.plan.discards.push(discard);
        }
    }
    Ok(())
}

/// A Job whose copy is lost for good never starts and never ends, and under `Forbid` neither would any later run.
fn discard_stranded_jobs(draft: &mut Draft, facts: &Facts, workload: &Workload, wanted: &Contents) -> Step {
    if workload.progress.is_complete() {
        return Ok(());
    }
    let exists = |name: &str| wanted.name == name || facts.pods.copies.iter().any(|it| *it.key.name == *name);
    for job in draft.unfinished_jobs()?.filter(|job| job.setup.copy.as_deref().is_some_and(|it| !exists(it))) {
        let has_started = |pod: &Pod| pod.is_active() && pod.symptom(draft.now) != Some(&Symptom::Starting);
        if draft.world.pods(PodQuery::ThisComponent)?.iter().any(|pod| pod.revision == job.name && has_started(pod)) {
            draft.plan.follow_up.needs_polling = true;
        } else {
            draft.plan.discards.push(Discard { key: draft.key(Kind::Job, &job.name), uid: job.uid });
        }
    }
    Ok(())
}
