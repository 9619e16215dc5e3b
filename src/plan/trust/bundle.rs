//! The ConfigMap that tells a namespace's other clients whom to trust.
//!
//! It follows the same rules as a member's store. Its readers cannot say what they have, so a timer answers for them.
//! Both timers are noted on the ConfigMap, and survive a restart.

use std::{ops::ControlFlow, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{flaws, roots_in_use::roots_in_use, unmanaged::Unmanaged};
use crate::{
    certs::{Authority, secret_value},
    plan::{
        draft::Draft,
        kind::Kind,
        observed::{Bundle, Live, Pod, Workload},
        reason::Reason,
        world::{Need, PodQuery, Step},
    },
    time::{later, whole_seconds},
};

const NAME: &str = Bundle::NAME;
/// The last workload on an old CA may be deleted, which wakes none of the others.
const RECHECK: Duration = Duration::from_secs(300);
/// The pods are listed no more often than this, however short `trustBundleDelay` is.
const POD_RECHECK: Duration = Duration::from_secs(5);

pub struct Published {
    pub exists: bool,
    /// It had the issuer's roots before this plan.
    pub is_complete: bool,
}

/// `issuers` are the roots that the issuer vouches for, if it shows any. `served_secret` is the Secret that this
/// component's pods mount, if its root is to be added.
pub fn plan(draft: &mut Draft, mut issuers: Vec<Authority>, served_secret: Option<&str>) -> Step<Published> {
    let live = draft.lookup(Kind::ConfigMap, NAME)?;
    if live.as_ref().is_some_and(|live| !live.is_shared_by_us()) {
        draft.warn(Reason::NameTaken, format!("ConfigMap {NAME} is not the operator's, so no trust bundle is kept"));
        return Ok(Published { exists: false, is_complete: true });
    }
    let mut bundle = live.as_deref().and_then(Live::bundle).cloned().unwrap_or_default();
    let (settings, is_ca_known) = (draft.settings, !issuers.is_empty());
    issuers.retain(|it| !settings.distrusts(it.mark.id));
    let new: Vec<_> = issuers.iter().filter(|it| !bundle.has(it.mark.id)).collect();
    let is_change = |it: &Workload| !bundle.authorities.is_empty() || !new.iter().any(|root| it.is_set_on(root));
    if !new.is_empty() && any_workload(draft, |it| it.uses_trust_bundle() && is_change(it))? {
        bundle.trusted_from = Some(after(draft, settings.trust_bundle_delay));
        bundle.changed_at = Some(whole_seconds(draft.now));
    }
    let published = Published { exists: live.is_some(), is_complete: new.is_empty() };
    for authority in &issuers {
        if !bundle.authorities.contains(authority) {
            bundle.authorities.push(authority.clone());
        }
    }
    if let Some(name) = served_secret
        && !settings.passed_over.contains(draft.component())
    {
        add_served_root(draft, name, &mut bundle, is_ca_known)?;
    }
    bundle.authorities.retain(|it| !settings.distrusts(it.mark.id));

    if bundle.authorities.len() > issuers.len().max(1) && (is_ca_known || served_secret.is_some()) {
        let marks: Vec<_> = bundle.authorities.iter().map(|it| it.mark).collect();
        flaws::clash(marks.iter().copied(), &marks).inspect(|clash| draft.warn(Reason::CertificateUnverifiable, clash));
        let is_spreading = bundle.trusted_from.is_some_and(|time| !draft.has_reached(time));
        let needed = match is_ca_known {
            _ if is_spreading || settings.holds_rotation => Vec::new(),
            true => needed_beside(draft, &bundle, issuers)?,
            false => roots_in_use(draft, &bundle.authorities)?.unwrap_or_default(),
        };
        if (1..bundle.authorities.len()).contains(&needed.len()) {
            retire_others(draft, &mut bundle, needed)?;
        } else {
            bundle.retire_at = None;
            draft.has_reached(later(draft.now, RECHECK));
        }
    }
    if !bundle.authorities.is_empty() || (live.is_some() && !settings.distrusted_roots.is_empty()) {
        draft.write_shared(NAME, bundle.config_map())?;
    }
    Ok(published)
}

/// The issuer's roots, and each other one that a pod may still present. An earlier certificate of a CA is not needed.
fn needed_beside(draft: &Draft, bundle: &Bundle, issuers: Vec<Authority>) -> Step<Vec<Authority>> {
    let mut needed = Vec::new();
    for root in &bundle.authorities {
        let is_renewed = issuers.iter().any(|it| it.mark.id.fits(root.mark.id));
        if issuers.contains(root) || (!is_renewed && may_be_presented(draft, root, &issuers)?) {
            needed.push(root.clone());
        }
    }
    Ok(needed)
}

fn may_be_presented(draft: &Draft, root: &Authority, issuers: &[Authority]) -> Step<bool> {
    Ok(any_workload(draft, |it| it.may_present(root))?
        || Unmanaged::of_bundle(draft, issuers, root)?.may_need(root.mark.id))
}

fn retire_others(draft: &mut Draft, bundle: &mut Bundle, needed: Vec<Authority>) -> Step {
    let delay = draft.settings.trust_bundle_delay;
    if !draft.has_reached(*bundle.retire_at.get_or_insert(after(draft, delay))) {
        return Ok(());
    }
    let has_old_pod = match has_old_pod(draft) {
        Err(Need::Unavailable(_)) => true,
        known => known?,
    };
    if has_old_pod {
        // Noted on the bundle, so that the namespace's other components do not each list the pods too.
        draft.has_reached(*bundle.retire_at.insert(after(draft, delay.max(POD_RECHECK))));
    } else {
        let changed_at = if needed.len() > 1 { bundle.changed_at } else { None };
        *bundle = Bundle { authorities: needed, changed_at, ..Bundle::default() };
    }
    Ok(())
}

fn after(draft: &Draft, delay: Duration) -> Timestamp {
    whole_seconds(later(draft.now, delay))
}

/// Adds the root of what this component serves if the bundle lacks it, as after a takeover or the bundle's loss.
fn add_served_root(draft: &Draft, name: &str, bundle: &mut Bundle, is_ca_known: bool) -> Step {
    let secret = draft.lookup(Kind::Secret, name)?;
    let Some(root) = secret.as_deref().and_then(Live::leaf).and_then(|leaf| leaf.lineage.anchor) else { return Ok(()) };
    // A known CA's latest certificate comes from its own Secret. Any other root is renewed only in those that it signs.
    if !bundle.authorities.iter().any(|it| it.mark == root || (is_ca_known && it.mark.id.fits(root.id))) {
        let pem = secret_value(&*draft.read_secret(name)?, "ca.crt").unwrap_or_default();
        bundle.authorities.extend(Authority::parse_all(&pem).into_iter().find(|it| it.mark == root));
    }
    Ok(())
}

fn any_workload(draft: &Draft, test: impl Fn(&Workload) -> bool) -> Step<bool> {
    let visit =
        |_, workload: &Workload| if test(workload) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    Ok(draft.scan_awaited_workloads(visit)?.is_break())
}

/// A workload's status leaves out the pods that are terminating, and those may still be taking calls.
fn has_old_pod(draft: &Draft) -> Step<bool> {
    let is_old = |pod: &Pod| {
        let mut workloads = Kind::PRESENTING.into_iter().filter_map(|kind| draft.get(kind, &pod.component).ok()?);
        let has_left = |it: &Workload| it.progress.has_only_current_pods() && it.has_outgrown(pod);
        workloads.any(|live| live.workload().is_some_and(has_left))
            && !draft.settings.passed_over.contains(&draft.key(Kind::Component, &pod.component))
    };
    Ok(draft.world.pods(PodQuery::EveryV1Component)?.iter().any(|pod| pod.may_be_running(draft.now) && is_old(pod)))
}
