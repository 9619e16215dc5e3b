//! Works out the templates that a workload could have next, and what each must wait for.

use std::time::Duration;

use super::{
    cause::Cause,
    decision::{Candidate, Facts},
    inherit, pacing, pull_secrets,
    revision::{Inputs, Revision},
    storage,
    version::{Version, record_after},
};
use crate::{
    plan::{
        app::App,
        certificate::{Mount, Tls},
        children::{legacy_bindings, network_policy, ports, service_account::AccountState},
        draft::{Draft, running::Running},
        edition::{Correction, Edition},
        kind::Kind,
        observed::{Dependency, Record, Stage, Workload},
        outcome::Prerequisite,
        pod::{Parts, handover, image},
        policy::{Urgency, Wait},
        reason::Reason,
        status,
        trust::{
            self, connections, contents::Contents, environment::Sources, public, public_store, rules, shape::Shape,
        },
        world::{Step, unless_unavailable},
    },
    time::later,
};

const LONGEST_HICCUP: Duration = Duration::from_secs(20);

pub fn gather(draft: &mut Draft, trust: &trust::Facts, tls: &Tls, account: AccountState) -> Step<Facts> {
    let (app, running) = (draft.app, draft.running()?);
    let is_bound = draft.is_frozen() || legacy_bindings::are_in_place(draft);
    let mut is_stalled = trust.spec.is_suspended;
    for workload in running.all() {
        is_stalled = is_stalled || has_stalled(draft, trust, workload)?;
    }
    let failing_since = status::failing_since(&app.component.status);
    let mut facts = Facts {
        prerequisites: prerequisites(draft, &running, tls, account),
        is_stalled,
        awaits_stores: tls.awaits_stores,
        has_failed_write: failing_since.is_some(),
        keeps_failing: failing_since.is_some_and(|since| draft.has_reached(later(since, LONGEST_HICCUP))),
        ..Facts::default()
    };
    // A successor waits for its own certificate, which would otherwise restart it at once.
    let lacks_certificate = matches!(tls.mount, Mount::Unusable(_));
    if lacks_certificate || !tls.is_open || (running.awaits_successor() && matches!(tls.mount, Mount::Interim(_))) {
        facts.edit_waits.push(Wait::Certificate);
    }
    let lacks_roots = trust.lacks_listed && (trust.is_edited || trust.mounted.is_none());
    if draft.is_frozen() || account == AccountState::Unusable || !is_bound || lacks_roots || draft.ports.awaits_service
    {
        facts.edit_waits.push(Wait::Spec);
    }
    if !draft.is_frozen() {
        draft.attempt(|draft| add_edited(draft, trust, tls, &mut facts))?;
    }
    if let Some(live) = running.latest()
        && (facts.edited.is_none() || !facts.edit_waits.is_empty() || facts.may_have_refused_edit())
        && !lacks_certificate
    {
        let own_account = Dependency::Account(app.custom_account().unwrap_or(app.name));
        let lacks_account = account == AccountState::Unusable && live.template.depends_on(own_account);
        facts.refreshed = refreshed(draft, trust, tls, live, (lacks_account || !is_bound).then_some(Wait::Account))?;
    }
    Ok(facts)
}

fn add_edited(draft: &mut Draft, trust: &trust::Facts, tls: &Tls, facts: &mut Facts) -> Step {
    let (app, running) = (draft.app, draft.running()?);
    let (kind, live) = (app.workload_kind(), running.wanted());
    // A kind that is not served should not come to light only once the certificate is there.
    draft.api_version(kind)?;
    if !tls.is_open {
        return Ok(());
    }
    let image = image::resolve(draft)?;
    let claim = if kind == Kind::StatefulSet { storage::effective_claim(draft, live) } else { None };
    let (mut copy, mut sources, mut callee_waits) = (None, None, Vec::new());
    if trust.is_member {
        let (callees, waits) = connections::as_edited(trust, &tls.presented(trust));
        let contents = Contents::of(trust, tls.chosen.clone(), callees, |has_roots| {
            Shape::of_spec(app, Edition::LATEST, has_roots)
        });
        sources = Sources::read(draft, contents.notes.clone(), tls.mount.leaf().is_some())?;
        if !public::report(draft, &trust.public, contents.shape.public_roots.is_some()) {
            facts.edit_waits.push(Wait::Spec);
        }
        if let Some(mounted) = tls.mount.mounted()
            && app.component.is_mutual()
            && tls.mount.leaf().is_none()
        {
            let message = format!("spec.trust.mutual needs tls.crt and tls.key as PEM in Secret {}", mounted.name);
            draft.block(Reason::DependencyMissing, message);
            facts.edit_waits.push(Wait::Spec);
        }
        (copy, callee_waits) = (Some(contents), waits);
    }
    let lacks_pull_secret = live.is_none() && draft.is_openshift()? && pull_secrets::hold_first_pod(draft, &image);
    if lacks_pull_secret || (trust.is_member && sources.is_none()) {
        facts.edit_waits.push(Wait::Spec);
    }
    let is_complete = facts.edit_waits.is_empty();
    facts.edit_waits.extend(callee_waits);

    let parts = Parts {
        image: &image,
        tls_secret: tls.mount.secret_name(),
        claim: claim.as_deref(),
        kubernetes: draft.world.kubernetes(),
    };
    let inputs =
        Inputs { parts: &parts, tls, member: sources.as_ref(), copy: copy.as_ref().map(|copy| copy.name.as_str()) };
    let Some(live) = live else {
        if is_complete {
            let Revision { template, record } = inputs.render(draft, Edition::LATEST)?;
            let restart = (Cause::Start, Version { record, rendered: Some(template) });
            facts.edited = Some(candidate(draft, trust, tls, None, copy, Some(restart))?);
        }
        facts.image = Some(image);
        return Ok(());
    };
    let (mut record, current) = match inherit::valid_record(app, live).filter(|record| record.has_source()) {
        Some(record) => (record.clone(), inputs.render(draft, record.edition.min(Edition::LATEST))?),
        None if facts.edit_waits.is_empty() => inherit::adopt(draft, live, &inputs)?,
        None => return Ok(()),
    };
    draft.plan.follows_go_operator &= !live.record.as_ref().is_some_and(Record::has_source);
    record.switches_tls = live.awaits_switch_of_tls();
    record.follow_if_same_template(&current.record);
    let is_edit = record.source != current.record.source
        && source_with_live_addresses(draft, trust, live, &inputs, copy.as_ref(), record.edition)?.as_ref()
            != Some(&record.source);
    let unchanged = copy.as_ref().zip(record.copy.as_deref()).map(|(copy, live)| {
        copy.without_news(trust, Shape::of_spec(app, record.edition, !copy.notes.trusts.is_empty()), live)
    });
    let cause = match (is_complete, is_edit) {
        (false, _) => None,
        (true, true) => Some(Cause::Edit),
        (true, false) => {
            let fresh = Record { copy: unchanged.as_ref().map(|it| it.name.as_str().into()), ..current.record.clone() };
            cause_without_edit(draft, trust, tls, live, &mut record, &fresh)
        }
    };

    let is_latest = current.record.edition == Edition::LATEST;
    let latest = if is_latest { None } else { Some(inputs.render(draft, Edition::LATEST)?) };
    let latest = latest.as_ref().unwrap_or(&current);
    if cause.is_none() && is_complete {
        name_waiting_corrections(draft, live, &record, &inputs, latest)?;
    }
    if cause.is_none() {
        draft.plan.remarks.extend(handover::awaited(record.handover, latest.record.handover));
    }
    let restart = cause.map(|cause| {
        let changes = pacing::changes(app, trust, copy.as_ref(), &record, &latest.record);
        let next = record_after(draft, live, &cause, changes, [&record, &latest.record]);
        (cause, Version::new(next, &latest.record, latest.template.clone()))
    });
    if is_complete {
        let copy = if restart.is_some() { copy } else { unchanged };
        let mut edited = candidate(draft, trust, tls, Some((live, &record)), copy, restart)?;
        if connections::has_moved_callee(trust, live) {
            edited.urgencies.push(Urgency::CalleeMoved);
        }
        facts.edited = Some(edited);
    }
    if record.has_source() {
        facts.kept = Some(Version::new(record, &current.record, current.template));
    }
    facts.image = Some(image);
    Ok(())
}

fn name_waiting_corrections(
    draft: &mut Draft,
    live: &Workload,
    record: &Record,
    inputs: &Inputs,
    latest: &Revision,
) -> Step {
    let (edition, occasion) = match record.inherited {
        None => (record.edition, "rollout"),
        Some(_) => (if live.is_from_go_operator { Edition::FIRST } else { record.edition }, "edit that restarts them"),
    };
    for (correction, effect) in Correction::VISIBLE.into_iter().filter(|(it, _)| !edition.has(*it)) {
        let lacking = inputs.render(draft, Edition::LATEST.without(correction))?;
        if lacking.template != latest.template || lacking.record.config_digest != latest.record.config_digest {
            draft.plan.remarks.push(format!("With the next {occasion}, the pods {effect}"));
        }
    }
    if record.inherited.is_some() && inherit::will_move_certificate(draft, live, &latest.template)? {
        draft
            .plan
            .remarks
            .push(format!("With the next {occasion}, the pods get their certificate in the spec's TLS_DIR"));
    }
    Ok(())
}

/// What the spec would render to if the pods kept each address that still works. `None` if they have no other.
fn source_with_live_addresses(
    draft: &mut Draft,
    trust: &trust::Facts,
    live: &Workload,
    inputs: &Inputs,
    copy: Option<&Contents>,
    edition: Edition,
) -> Step<Option<String>> {
    let Some(notes) = copy.and_then(|copy| connections::with_live_addresses(trust, live, &copy.notes)) else {
        return Ok(None);
    };
    let sources = Sources::read(draft, notes, inputs.tls.mount.leaf().is_some())?;
    Ok(Some(Inputs { member: sources.as_ref(), ..*inputs }.render(draft, edition.min(Edition::LATEST))?.record.source))
}

/// Also brings up to date what `record` notes without a restart.
fn cause_without_edit(
    draft: &Draft,
    trust: &trust::Facts,
    tls: &Tls,
    live: &Workload,
    record: &mut Record,
    fresh: &Record,
) -> Option<Cause> {
    let has_new_port_name =
        record.port_name.is_some() && fresh.port_name.is_none() && ports::is_name_asked_for(draft.app);
    if has_new_port_name || handover::is_edited(draft.app, record.handover, fresh.handover, !live.progress.is_done()) {
        return Some(Cause::Edit);
    }
    if pull_secrets::are_missed(live, record, fresh) {
        return Some(Cause::PullSecret);
    }
    record.pull_secrets_seen.clone_from(&fresh.pull_secrets_seen);
    // After each scaling it is unknown for a moment whether there are earlier pods.
    if live.progress.has_only_current_pods() {
        record.earlier_addresses.clear();
    }
    let cause = Cause::of_content(record, fresh, wants_renewal(draft.app, tls));
    // Pods that reload their certificate get none while their copy is lost.
    let has_reached_pods = tls.mount.is_final() && !trust.urgencies.contains(&Urgency::Lost);
    if has_reached_pods && matches!(cause, None | Some(Cause::Config)) {
        let is_changing = trust.in_bundle.len() > 1 || !trust.origin.former.is_empty();
        let is_root_needed = is_changing && live.progress.has_only_current_pods();
        record.note_served(fresh, is_root_needed);
    }
    cause.or((record.source != fresh.source).then_some(Cause::Address))
}

/// Only the certificate and the roots differ from the live template.
fn refreshed(
    draft: &Draft,
    trust: &trust::Facts,
    tls: &Tls,
    live: &Workload,
    account: Option<Wait>,
) -> Step<Option<Candidate>> {
    let (app, provisional) = (draft.app, inherit::provisional_record(draft.app, live, tls));
    let Some(record) = inherit::valid_record(app, live).or(provisional.as_ref()) else { return Ok(None) };
    let secret = tls.mount.secret_name();
    let fits_template = match record.copy {
        Some(_) => trust.is_member && record.secret.is_some() == secret.is_some(),
        None => record.secret.as_deref() == secret,
    };
    if !fits_template {
        return Ok(None);
    }
    let record = Record { copy: live.named_copy(draft.is_frozen()).map(Into::into), ..record.clone() };
    let (copy, unchanged) = Option::unzip(record.copy.as_deref().map(|live| {
        let shape = Shape::of_template(app, record.edition, live, trust.held.as_ref());
        let copy = Contents::of(trust, tls.chosen.clone(), connections::as_running(trust), |_| shape.clone());
        let unchanged = copy.without_news(trust, shape, live);
        (copy, unchanged)
    }));
    let noting = |copy: &Option<Contents>| {
        let fresh = tls.noted_in(record.clone(), copy.as_ref().map(|copy| copy.name.as_str()));
        Record { store_passwords: fresh.store_passwords.or(record.store_passwords.clone()), ..fresh }
    };
    let restart = Cause::of_content(&record, &noting(&unchanged), wants_renewal(app, tls)).map(|cause| {
        let fresh = noting(&copy);
        let changes = pacing::changes(app, trust, copy.as_ref(), &record, &fresh);
        let next = Record {
            inherited: record.inherited.clone(),
            ..record_after(draft, live, &cause, changes, [&record, &fresh])
        };
        (cause, Version { record: next, rendered: None })
    });
    let copy = if restart.is_some() { copy } else { unchanged };
    let mut refreshed = candidate(draft, trust, tls, Some((live, &record)), copy, restart)?;
    let suspension =
        (trust.spec.is_suspended && (refreshed.lacks_copy || refreshed.restart.is_some())).then_some(Wait::Suspended);
    let account = if refreshed.restart.is_some() { account } else { None };
    refreshed.waits.splice(..0, suspension.into_iter().chain(account));
    Ok(Some(refreshed))
}

fn candidate(
    draft: &Draft,
    trust: &trust::Facts,
    tls: &Tls,
    live: Option<(&Workload, &Record)>,
    copy: Option<Contents>,
    restart: Option<(Cause, Version)>,
) -> Step<Candidate> {
    let lacks_copy = match &copy {
        Some(copy) => !(copy.is_in_place(trust) && public_store::is_provided(draft, &copy.name)?),
        None => false,
    };
    let mut waits = Vec::from_iter(rules::may_replace_store(trust));
    if let Some((_, next)) = &restart
        && let Some((live, record)) = live
    {
        waits.extend(live.progress.is_paused.then_some(Wait::Paused));
        let changes = pacing::changes(draft.app, trust, copy.as_ref(), record, &next.record);
        waits.extend(pacing::waits(draft, record, &changes)?);
        waits.extend(tls.stale_stores.is_some().then_some(Wait::KeyStore));
    }

    let cause = restart.as_ref().map(|(cause, _)| cause);
    let is_renewal = matches!(cause, Some(Cause::Renewal { .. }));
    let is_asked_for = cause.is_some_and(|cause| !cause.is_ours())
        || copy.as_ref().is_some_and(|copy| copy.is_edit_of(trust))
        || (is_renewal && has_edit_awaited_certificate(draft.app));
    let is_outdated = copy.as_ref().zip(trust.mounted.as_ref()).is_some_and(|(copy, mounted)| copy.outdates(mounted));
    // Without a restart, all that can change is the certificate in a copy. Without its copy, no pod gets any.
    let has_new_certificate = is_renewal || cause.is_none() || trust.urgencies.contains(&Urgency::Lost);
    let mut urgencies = trust.urgencies.clone();
    urgencies.retain(|urgency| *urgency != Urgency::Expiring || has_new_certificate);
    urgencies.extend((tls.has_leaked_key && has_new_certificate).then_some(Urgency::KeyLeaked));
    urgencies.extend(
        (is_outdated && live.is_some_and(|(live, _)| !live.progress.has_ready_pod())).then_some(Urgency::Unready),
    );
    urgencies.extend(is_asked_for.then_some(Urgency::Edited));
    Ok(Candidate { copy, lacks_copy, restart, waits, urgencies })
}

fn has_stalled(draft: &mut Draft, trust: &trust::Facts, workload: &Workload) -> Step<bool> {
    let progress = &workload.progress;
    if workload.kind == Kind::CronJob {
        let has_other_copies = trust.pods.copies.len() > 1;
        return Ok((has_other_copies || !progress.is_complete())
            && draft.has_reached(later(workload.rollout_began_at(), progress.deadline))
            && unless_unavailable(draft.earlier_jobs(workload, has_other_copies))?.is_none_or(|it| !it.is_empty()));
    }
    // Kubernetes gives a StatefulSet no deadline.
    let is_overdue = workload.kind == Kind::StatefulSet
        && progress.has_pods_to_replace()
        && draft.has_reached(later(workload.rollout_began_at(), progress.deadline));
    let keeps_pods = progress.stage == Stage::KeepsOldPods || progress.is_paused || workload.is_pinned;
    Ok(is_overdue || keeps_pods || progress.has_missed_deadline() || !progress.has_ready_pod())
}

fn wants_renewal(app: App, tls: &Tls) -> bool {
    tls.mount.is_final() && !app.component.reloads_certificate()
}

/// The new certificate is then part of that edit, such as a new DNS name, and edits do not queue.
fn has_edit_awaited_certificate(app: App) -> bool {
    app.has_pending_edit() && status::blocker(&app.component.status) == Some(Reason::CertificateNotReady)
}

fn prerequisites(draft: &Draft, running: &Running, tls: &Tls, account: AccountState) -> Vec<Prerequisite> {
    let in_place = |kind| Prerequisite::InPlace(draft.key(kind, draft.app.name));
    // Only the first pods wait for the policy. Holding a running app's edits back would protect nothing.
    let needs_policy = running.all().all(|it| it.kind == Kind::KnativeService) && network_policy::is_wanted(draft.app);
    let certificate = if running.awaits_successor() { tls.certificate.clone() } else { None };
    let prerequisites = [
        needs_policy.then(|| in_place(Kind::NetworkPolicy)),
        (account == AccountState::NeedsWrite).then(|| in_place(Kind::ServiceAccount)),
        certificate.map(Prerequisite::Unchanged),
    ];
    prerequisites.into_iter().flatten().collect()
}
