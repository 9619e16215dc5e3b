//! Turns the decision into writes, and into what the status says.

use k8s_openapi::jiff::Timestamp;

use super::{
    cause::Cause,
    decision::{Decision, Facts, Outcome},
    object,
    version::Version,
};
use crate::plan::{
    certificate::{self, Tls},
    draft::{Draft, removal::When},
    kind::Kind,
    observed::{PublicStore, Record, Workload},
    outcome::{Prerequisite, Write},
    policy::{Urgency, Wait},
    reason::{Notice, Reason},
    trust::{self, connections, upkeep::Upkeep},
    world::Step,
};

pub fn emit(draft: &mut Draft, trust: &trust::Facts, tls: &Tls, facts: &Facts, outcome: &Outcome) -> Step {
    let wanted = outcome.next.and_then(|next| next.copy.as_ref());
    let is_staging = outcome.decision == Decision::Stage;
    let fallback = outcome.fallback.and_then(|fallback| fallback.copy.as_ref());
    let upkeep =
        Upkeep { wanted, fallback, is_staging, is_stuck: outcome.is_stuck, has_leaked_key: tls.has_leaked_key };
    draft.attempt(|draft| trust::upkeep::plan(draft, trust, &upkeep))?;
    draft.attempt(|draft| workload(draft, trust, tls, facts, outcome))?;

    draft.note(&outcome.edit);
    draft.note(&outcome.restart);
    if let Some(wait) = outcome.restart.binding() {
        draft.attempt(|draft| act_on_wait(draft, trust, tls, outcome, wait))?;
    }
    if !trust.is_member {
        trust::status::clear(draft);
        return Ok(());
    }
    if !draft.is_frozen() {
        let store = facts.edited.as_ref().and_then(|edited| edited.copy.as_ref()).or(wanted).map(|copy| &copy.store);
        connections::report(draft, trust, &tls.presented(trust), store)?;
    }
    trust::status::report(draft, trust, wanted)
}

fn workload(draft: &mut Draft, trust: &trust::Facts, tls: &Tls, facts: &Facts, outcome: &Outcome) -> Step {
    let (app, running) = (draft.app, draft.running()?);
    let restart = outcome.next.and_then(|next| next.restart.as_ref());
    let is_edit = restart.is_some_and(|(cause, _)| matches!(cause, Cause::Start | Cause::Edit));
    if outcome.follows_spec && (outcome.decision == Decision::Roll || !is_edit) {
        draft.plan.status_mut().image_reference.clone_from(&facts.image);
    }
    match (outcome.decision, restart, running.latest()) {
        (Decision::Roll, Some((cause, next)), Some(live)) if !outcome.follows_spec => {
            announce(object::refresh(draft, live, next, cause)?, tls);
            return Ok(());
        }
        (Decision::Roll, Some((cause, next)), _) => {
            let write = object::write(draft, &running, next, Some(cause))?;
            write.after.extend(facts.prerequisites.iter().cloned());
            announce(write, tls);
            fall_back(draft, tls, outcome, running.wanted())?;
        }
        _ => match (edit_on_mounted_copy(trust, outcome, running.wanted()), &facts.kept) {
            (Some((copy, next)), _) => {
                let refused = Prerequisite::Refused(draft.key(Kind::Copy, &copy));
                let write = object::write(draft, &running, &next, Some(&Cause::Edit))?;
                write.after.extend([refused].into_iter().chain(facts.prerequisites.iter().cloned()));
            }
            (None, Some(kept)) => drop(object::write(draft, &running, kept, None)?),
            (None, None) => return Ok(()),
        },
    }
    let mut former_kinds = Kind::WORKLOADS.into_iter().filter(|other| *other != app.workload_kind());
    former_kinds.try_for_each(|former| draft.remove(former, app.name, When::WorkloadReplaced))
}

/// An edit that the server refuses must not keep the pods from their certificate and roots.
fn fall_back(draft: &mut Draft, tls: &Tls, outcome: &Outcome, live: Option<&Workload>) -> Step {
    let ready = outcome.fallback.filter(|it| !it.lacks_copy).and_then(|it| it.restart.as_ref());
    let Some((live, (cause, next))) = live.zip(ready) else { return Ok(()) };
    let write = object::refresh(draft, live, next, cause)?;
    write.after.push(Prerequisite::Refused(write.key.clone()));
    announce(write, tls);
    Ok(())
}

/// If the server refuses a new copy, as for a quota, an edit that does not need it goes out without it.
/// Also returns the Secret that is to be created.
fn edit_on_mounted_copy(trust: &trust::Facts, outcome: &Outcome, live: Option<&Workload>) -> Option<(String, Version)> {
    let (next, live, mounted) = (outcome.next?, live?.record.as_ref()?, trust.mounted.as_ref()?);
    let (Some(copy), Some((Cause::Edit, version))) = (&next.copy, &next.restart) else { return None };
    let has_same_callees =
        copy.notes.callees.iter().map(|it| it.key()).eq(mounted.copy.notes.callees.iter().map(|it| it.key()));
    let format = PublicStore::name_for(&mounted.key.name).map(|store| PublicStore::format_of(&store));
    let has_same_files = mounted.copy.notes.callers.is_some() && format == copy.shape.public_roots;
    if outcome.decision != Decision::Stage
        || !has_same_files
        || copy.is_edit_of(trust)
        || !has_same_callees
        || live.secret != version.record.secret
    {
        return None;
    }
    let Record { copy: mounted, previous_copy, served, .. } = live.clone();
    let record = Record { copy: mounted, previous_copy, served, ..version.record.clone() };
    let lacking = if copy.is_in_place(trust) { PublicStore::name_for(&copy.name)? } else { copy.name.clone() };
    Some((lacking, Version { record, rendered: version.rendered.clone() }))
}

/// A certificate that goes out before all are ready for it gets a warning in place of the usual Event.
fn announce(write: &mut Write, tls: &Tls) {
    if let Some(early) = write.event.as_ref().and_then(|_| early_notice(tls)) {
        write.event = Some(early);
    }
}

fn early_notice(tls: &Tls) -> Option<Notice> {
    let (wait, why) = tls.presenting.0.iter().find_map(|(wait, urgency)| match urgency {
        Some(Urgency::Expiring) => Some((wait, "the pods' certificate is about to expire")),
        Some(Urgency::Distrusted) => Some((wait, "the root of the pods' certificate is distrusted")),
        _ => None,
    })?;
    Some(
        Reason::PromotedEarly
            .because(format!("The new certificate is used now, because {why}. Calls may fail. {wait}")),
    )
}

fn act_on_wait(draft: &mut Draft, trust: &trust::Facts, tls: &Tls, outcome: &Outcome, wait: &Wait) -> Step {
    match wait {
        Wait::Halted(_) => draft.warn(Reason::RolloutsHalted, wait.to_string()),
        Wait::RateLimit(_) => draft.warn(Reason::RolloutRateLimited, wait.to_string()),
        Wait::Slot => {
            let is_renewal = outcome.next.is_some_and(|next| matches!(next.restart, Some((Cause::Renewal { .. }, _))));
            let deadline = if is_renewal { trust.expires } else { None };
            draft.ask_for_slot(if trust.lacks_listed_root() { Some(Timestamp::MIN) } else { deadline });
        }
        Wait::KeyStore => certificate::reissue_stores(draft, tls)?,
        _ => draft.plan.remarks.push(wait.to_string()),
    }
    Ok(())
}
