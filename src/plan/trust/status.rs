//! How far a change of root has got, as one member sees it. It is derived from the rules' answers.
//!
//! The status is also the only memory of when a delay began. Losing it costs one more delay, and nothing else.

use std::{cmp::Reverse, collections::BTreeMap, ops::ControlFlow};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::{
    contents::Contents,
    descriptions,
    facts::{Facts, Stored},
    roots::{self, Root},
    rules,
    unmanaged::Dependent,
};
use crate::{
    api::{AwaitedCertificate, Phase, RotationStatus, Status},
    certs::RootId,
    json::non_empty,
    plan::{
        draft::Draft,
        key::Key,
        kind::Kind,
        observed::{Awaited, Bundle, Live},
        policy::{Verdicts, Wait},
        reason::Reason,
        status::set_reference,
        world::{Step, unless_unavailable},
    },
    time::whole_seconds,
};

/// Each root that is still in the store, or in its callers' part, although nobody needs it there, and since when.
const UNUSED_ROOTS: &str = "unusedRoots";
const MOST_NAMED: usize = 5;

pub fn unused_since(status: &Status) -> BTreeMap<RootId, Timestamp> {
    let entries = status.references.get(UNUSED_ROOTS).into_iter().flat_map(|text| text.split(' '));
    let read = |(root, time): (&str, &str)| Some((root.to_owned().try_into().ok()?, time.parse().ok()?));
    entries.filter_map(|entry| read(entry.split_once('@')?)).collect()
}

/// When the issuer's present roots began to spread. `None` once this member is past that phase.
pub fn trust_began(draft: &Draft, facts: &Facts) -> Option<Timestamp> {
    let is_past = previous(draft, facts).is_some_and(|it| it.phase != Phase::Trust);
    (!is_past).then(|| began(draft, facts, Phase::Trust))
}

/// For a component that is no member.
pub fn clear(draft: &mut Draft) {
    let status = draft.plan.status_mut();
    (status.connections, status.rotation) = (Vec::new(), None);
    set_reference(status, UNUSED_ROOTS, None);
}

/// `wanted` is what the member's next pods get.
pub fn report(draft: &mut Draft, facts: &Facts, wanted: Option<&Contents>) -> Step {
    wanted.inspect(|wanted| draft.note(&wanted.retirement));
    let unused = wanted.filter(|_| rules::doubt(facts).is_none()).into_iter().flat_map(|it| it.store.retiring());
    let since = |root| facts.unused_since.get(&root).copied().unwrap_or(whole_seconds(facts.now));
    let noted: Vec<_> = unused.map(|root| format!("{}@{}", String::from(root), since(root))).collect();
    set_reference(draft.plan.status_mut(), UNUSED_ROOTS, non_empty(noted.join(" ")));
    draft.plan.status_mut().rotation = match wanted.filter(|_| facts.held.is_some()) {
        Some(wanted) => rotation(draft, facts, wanted)?,
        None => None,
    };
    Ok(())
}

fn rotation(draft: &mut Draft, facts: &Facts, wanted: &Contents) -> Step<Option<RotationStatus>> {
    let (store, trusted) = (&wanted.store, facts.pods.copies.iter().flat_map(Stored::store));
    let mut retiring = Vec::new();
    roots::add(&mut retiring, store.outgoing.iter().chain(&store.kept_for_callers).cloned());
    roots::add(&mut retiring, trusted.filter(|root| !roots::has(&store.current, root.mark.id)));
    // While some roots cannot be read, only one that is known to be on its way out counts as that.
    if rules::doubt(facts).is_some() {
        let known = previous(draft, facts).map_or(&[][..], |it| &it.retiring);
        let is_replaced = |id| facts.origin.is_known && roots::has(&store.outgoing, id);
        retiring.retain(|root| is_replaced(root.mark.id) || known.contains(&root.mark.id.to_string()));
    }
    let (mut own, current) = (roots::ids(&facts.origin.roots), roots::ids(&store.current));
    own.retain(|root| current.contains(root));
    let notes = || facts.pods.copies.iter().map(|stored| &stored.copy.notes);
    let lacks_own_root = !facts.is_joining && !notes().all(|it| it.lets_in_all(&own));
    if !facts.is_moving() && !lacks_own_root && retiring.is_empty() {
        return Ok(None);
    }
    let itself = Awaited::just(&facts.own);
    let trust = if facts.is_moving() {
        let message = "The CA is changing; status.rotation shows the progress";
        draft.warn(Reason::CaChanging, message);
        let verdicts = Verdicts::of(rules::may_present(facts, &facts.next_roots()), &facts.urgencies);
        draft.note(&verdicts);
        verdicts.binding().cloned()
    } else {
        // It is a peer's root that changes, or the issuer has announced one more.
        let lacks_peers_root = !store.outgoing.is_empty() && !notes().all(|it| it.trusts_all(&current));
        (lacks_own_root || lacks_peers_root).then(|| Wait::Peers(itself.clone()))
    };
    draft.plan.other_certificates = awaited_certificates(facts);
    let mut certificates = Vec::new();
    let (phase, message, awaited) = match (trust, wanted.retirement.binding()) {
        (Some(wait), _) => {
            let awaited =
                if let Wait::Peers(apps) | Wait::Sharers(apps) = &wait { apps.clone() } else { Awaited::default() };
            (Phase::Trust, wait.to_string(), awaited)
        }
        _ if facts.is_moving() || !store.outgoing.is_empty() || !store.kept_for_callers.is_empty() => {
            // The old root may stay for a peer's sake, and then only this member has anything to do.
            let mut awaited =
                if store.outgoing.is_empty() && facts.is_moving() { itself } else { store.presenters.clone() };
            if awaited.is_empty() && !facts.in_bundle.is_empty() {
                last_on_former_root(draft, facts)?.inspect(|component| awaited.add(component));
            }
            certificates.clone_from(&draft.plan.other_certificates);
            let message = match rules::doubt(facts) {
                _ if !awaited.is_empty() => format!("Waiting for every pod of {awaited} to leave the old root"),
                _ if let Some(first) = certificates.first() => explain(draft, first, certificates.len() > 1),
                Some(doubt) => doubt.to_string(),
                None if facts.holds_rotation => Wait::RetirementHeld.to_string(),
                None => format!("Waiting for the old root to leave the trust bundle of {}", facts.own.namespace),
            };
            (Phase::Use, message, awaited)
        }
        (_, Some(wait)) => (Phase::Retire, wait.to_string(), Awaited::default()),
        (_, None) => (Phase::Retire, format!("Waiting for every pod of {itself} to drop the old root"), itself),
    };
    let jobs = earlier_jobs(draft, facts)?;
    let message = match jobs.first() {
        Some(job) => format!("{message}. {}", explain_job(facts, job)),
        None => message,
    };
    let mut waiting_for = awaited.names();
    waiting_for.retain(|member| !facts.is_passed_over || *member != facts.own.to_string());
    Ok(Some(RotationStatus {
        authorities: descriptions::of(draft, facts, &retiring)?,
        jobs,
        phase,
        since: Some(Time(began(draft, facts, phase))),
        roots: names(&facts.origin.roots),
        retiring: names(&retiring),
        waiting_for,
        certificates,
        message: Some(message),
    }))
}

fn earlier_jobs(draft: &Draft, facts: &Facts) -> Step<Vec<String>> {
    let running = draft.running()?;
    let Some(workload) = running.latest() else { return Ok(Vec::new()) };
    let mut jobs = unless_unavailable(draft.earlier_jobs(workload, facts.pods.copies.len() > 1))?.unwrap_or_default();
    jobs.truncate(MOST_NAMED);
    Ok(jobs)
}

fn explain_job(facts: &Facts, job: &str) -> String {
    let own = &facts.own;
    if facts.is_passed_over {
        return format!("Job {job} is still running. No other member waits for it, since passOver names {own}");
    }
    format!("Job {job} is still running. Let it finish, delete it, or add {own} to the setting passOver")
}

/// Those that need a person come first, and then those that renew last.
fn awaited_certificates(facts: &Facts) -> Vec<AwaitedCertificate> {
    let awaited = |it: &Dependent| AwaitedCertificate {
        name: it.key.to_string(),
        renewal_time: it.renews_at.filter(|_| facts.origin.groups.first() == Some(&it.group)).map(Time),
    };
    let mut all: Vec<_> = facts.unmanaged.certificates.iter().map(awaited).collect();
    all.sort_by_key(|it| Reverse(it.renewal_time.as_ref().map_or(Timestamp::MAX, |time| time.0)));
    all.truncate(MOST_NAMED);
    all
}

fn explain(draft: &Draft, certificate: &AwaitedCertificate, has_others: bool) -> String {
    let issuer = draft.plan.status.certificate.as_ref().and_then(|it| it.issuer.as_deref());
    let others = if has_others { ", among others" } else { "" };
    let way_out = certificate.way_out(draft.app.namespace, issuer);
    format!("The old root stays for Certificate {}{others}. {way_out}", certificate.name)
}

/// Of the components that keep a former root in the bundle, the one whose turn comes last.
fn last_on_former_root(draft: &Draft, facts: &Facts) -> Step<Option<Key>> {
    let bundle = draft.lookup(Kind::ConfigMap, Bundle::NAME)?;
    let listed = bundle.as_deref().and_then(Live::bundle).into_iter().flat_map(|bundle| &bundle.authorities);
    let former: Vec<_> = listed.filter(|it| !roots::has(&facts.origin.roots, it.mark.id)).collect();
    let mut last = None;
    let _ = draft.scan_awaited_workloads(|owner, workload| {
        if former.iter().any(|root| workload.may_present(root)) {
            last = last.take().max(Some((workload.served().and_then(|it| it.expires.clone()), owner, workload.kind)));
        }
        ControlFlow::Continue(())
    })?;
    let Some((_, owner, kind)) = last else { return Ok(None) };
    // The lookup brings a new pass when it has moved on.
    draft.lookup(kind, &owner.name)?;
    Ok(Some(owner))
}

fn began(draft: &Draft, facts: &Facts, phase: Phase) -> Timestamp {
    let since = previous(draft, facts).filter(|it| it.phase == phase).and_then(|it| it.since.as_ref());
    since.map_or(whole_seconds(draft.now), |time| time.0)
}

/// The stored status, unless the issuer has changed its root again since.
fn previous<'a>(draft: &Draft<'a>, facts: &Facts) -> Option<&'a RotationStatus> {
    draft.app.component.status.rotation.as_ref().filter(|it| it.roots == names(&facts.origin.roots))
}

fn names(roots: &[Root]) -> Vec<String> {
    roots.iter().map(|root| root.mark.id.to_string()).collect()
}
