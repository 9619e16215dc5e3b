//! The pods' certificate: where it comes from, whether it has been issued, and whether pods may have it yet.

mod chain;
mod encoding;
mod expiries;
mod foreign_names;
mod gate;
mod issuer;
mod key_stores;
mod ledger;
mod mount;
mod order;
mod own;
mod present;
mod probe;
mod reissue;
mod report;
mod source;
mod stall;
mod tls;

use std::{rc::Rc, time::Duration};

pub use expiries::note_expiries;
pub use foreign_names::Order;
use gate::Pending;
use issuer::Reach;
use key_stores::KeyStores;
pub use mount::Mount;
use mount::{Awaited, Delivery, Mounted};
use source::Source;
pub use tls::Tls;

use super::{
    app::given,
    draft::Draft,
    kind::Kind,
    observed::{Bundle, Live, Workload},
    policy::{Verdicts, Wait},
    reason::Reason,
    status,
    trust::{
        self,
        contents::{self, Chosen},
        roots,
        rules::{self, Offer},
    },
    world::Step,
};
use crate::{certs::RootId, json, time::later};

pub fn plan(draft: &mut Draft, trust: &trust::Facts) -> Step<Tls> {
    let (app, running) = (draft.app, draft.running()?);
    let (workload, is_frozen) = (running.latest(), draft.is_frozen());
    let former = workload.map_or(app.component.status.references.get(status::SECRET_REFERENCE), Workload::tls_secret);

    let source = draft.attempt(|draft| Source::choose(draft, trust, workload))?;
    let is_issued = matches!(source, Some(Source::CertManager { users_secret: None }));
    let stores = if is_issued && !is_frozen { draft.attempt(key_stores::check)? } else { Some(KeyStores::Unknown) };
    let delivery = (source.as_ref().zip(stores.as_ref()))
        .map(|(source, stores)| draft.attempt(|draft| source.deliver(draft, workload, trust, stores)));
    let (delivery, Reach { has_bundle, shared_root, .. }) =
        delivery.transpose()?.flatten().unwrap_or((Err(Awaited::default()), Reach::default()));
    let is_delivered = delivery.is_ok();
    // Pods that started now would get a password that opens none of the stores, in the Secret or in a copy.
    let lacks_stores = !is_delivered && matches!(stores, None | Some(KeyStores::Outdated(_)));
    let awaits_stores = lacks_stores && stores.is_some() && is_issuer_answering(draft);
    let offered = match mount(draft, delivery, former)? {
        Mount::Interim(it) if lacks_stores => Mount::Unusable(Some(it.name)),
        mount => mount,
    };
    let in_secret = offered.leaf().and_then(|leaf| leaf.lineage.anchor).map(|root| root.id);
    report::distrust(draft, trust, in_secret);

    let (store_passwords, stale_stores) = match stores {
        Some(KeyStores::Current { passwords }) => (Some(passwords), None),
        Some(KeyStores::LongOutdated(why)) => {
            let message =
                format!("{why}, so a pod that starts now cannot use it. The next rollout has it reissued first");
            draft.warn(Reason::SecretNotUsable, message);
            (None, Some(why).filter(|_| encoding::version(draft).is_ok_and(|it| it.has_manual_trigger())))
        }
        _ => (None, None),
    };
    let (mount, chosen, presenting) = match trust.is_member {
        true if lacks_stores || !offered.is_wanted() => (offered, None, Verdicts::default()),
        true => for_copy(draft, trust, offered, is_issued, store_passwords.as_deref()),
        false => {
            let (mount, presenting) = for_secret(trust, offered, is_issued, workload);
            (mount, None, presenting)
        }
    };
    explain(draft, trust, &presenting, &mount);
    let (root, group) = match (trust.is_member, shared_root) {
        (true, _) => (chosen.as_ref().and_then(|it| Some(it.root.as_ref()?.mark.id)), None),
        (false, Some((root, group))) => (Some(root), Some(group)),
        (false, None) => (mount.leaf().and_then(|leaf| Some(leaf.lineage.anchor?.id)), None),
    };
    let former_expiries = running.former().filter_map(|former| former.record.as_ref()?.served_until());
    let former_expiry = former_expiries.chain(running.wanted().and_then(|it| it.kept_pods_expire(app.component))).min();
    report::report(draft, &mount, workload.is_some(), former_expiry, root);
    status::set_reference(
        draft.plan.status_mut(),
        status::COPY_REFERENCE,
        workload.and_then(Workload::copy).map(Into::into),
    );

    let is_route_ready = !is_frozen && draft.attempt(own::for_route)?.unwrap_or(false);
    // The legacy API waits for both. In v1 an ACME challenge may need the Ingress first.
    let may_start = is_delivered && !matches!(mount, Mount::Unusable(_)) && (is_route_ready || !app.is_legacy());
    let mut own_roots = trust.origin.roots.clone();
    roots::add(&mut own_roots, trust.pods.presented());
    Ok(Tls {
        is_open: trust.has_run || may_start,
        is_switching: running.serving().is_some_and(|serving| serving.serves_tls() != mount.is_wanted()),
        uses_trust_bundle: (has_bundle && is_bundle_enough(trust, root, workload))
            || (!is_delivered && workload.is_some_and(Workload::uses_trust_bundle)),
        awaits_trust_bundle: !has_bundle && draft.is_writing(&draft.key(Kind::ConfigMap, Bundle::NAME)),
        certificate: matches!(source, Some(Source::CertManager { .. }))
            .then(|| draft.key(Kind::Certificate, &app.certificate_name())),
        store_passwords,
        stale_stores,
        awaits_stores,
        material: mount.facts().filter(|_| is_issued).and_then(|facts| facts.material.clone()),
        service_annotation: source.and_then(Source::service_annotation),
        route_secret: given(&app.route.certificate_secret_ref)
            .map(str::to_owned)
            .or_else(|| order::for_route(app, draft.settings)?.secret_name),
        has_leaked_key: own_certificate(draft).is_some_and(|live| live.certificate().is_some_and(|it| it.is_urgent)),
        own_roots: trust.is_member.then_some(own_roots),
        mount,
        chosen,
        presenting,
        root,
        group,
    })
}

/// Asks for the Secret of a certificate that is ready. Its step would do so only after other children had been built
/// for nothing.
pub fn prefetch_secret(draft: &Draft) -> Step {
    let live = own_certificate(draft);
    let ready = live.as_ref().and_then(|live| live.certificate()).filter(|state| state.is_ready);
    draft.prefetch(ready.map(|state| (Kind::Secret, state.secret_name.as_str())).into_iter())
}

/// For a restart that waits for nothing but key stores with their new password.
pub fn reissue_stores(draft: &mut Draft, tls: &Tls) -> Step {
    let (name, Some(why)) = (draft.app.certificate_name(), &tls.stale_stores) else { return Ok(()) };
    reissue::ask(draft, &name, why, |_| true)?;
    Pending::Because(why.to_owned()).report(draft, "service", &name);
    Ok(())
}

/// Any trouble with reading it is left for its own step to report.
/// Its CA may have gone, and the next one may be waiting for this app.
fn is_issuer_answering(draft: &mut Draft) -> bool {
    const PATIENCE: Duration = Duration::from_mins(10);
    let live = own_certificate(draft);
    let state = live.as_deref().and_then(Live::certificate).filter(|it| it.failure.is_none());
    state.is_some_and(|it| !it.issuance.as_ref().is_some_and(|it| draft.has_reached(later(it.since, PATIENCE))))
}

fn own_certificate(draft: &Draft) -> Option<Rc<Live>> {
    draft.child(Kind::Certificate, &draft.app.certificate_name()).ok().flatten()
}

/// A member's pods keep the certificate in their copy until they may have the new one.
fn for_copy(
    draft: &Draft,
    trust: &trust::Facts,
    offered: Mount,
    is_issued: bool,
    passwords: Option<&str>,
) -> (Mount, Option<Chosen>, Verdicts) {
    let mounted = trust.mounted.as_ref().and_then(|mounted| mounted.live.leaf());
    let is_same = mounted.zip(offered.leaf()).is_some_and(|(mounted, it)| mounted.fingerprint == it.fingerprint);
    // A frozen spec gives no passwords, and so another digest for the same files.
    let is_worth_having = (offered.is_final() && !(is_same && draft.is_frozen())) || contents::held(trust).is_none();
    let offer =
        offered.mounted().zip(offered.facts()).filter(|_| is_worth_having).map(|(Mounted { name, secret }, facts)| {
            let material = facts.material.as_ref().filter(|_| is_issued).unwrap_or(&facts.content);
            (Offer { name, secret, is_issued }, json::digest([material, passwords.unwrap_or_default()].concat()))
        });
    let (chosen, verdicts) = contents::choose(trust, offer);
    let name = offered.secret_name().map(str::to_owned);
    let mount = match name.clone().zip(chosen.as_ref().map(|chosen| chosen.secret.clone())) {
        Some((name, secret)) if offered.is_final() => Mount::Final(Mounted { name, secret }),
        Some((name, secret)) => Mount::Interim(Mounted { name, secret }),
        None => Mount::Unusable(name),
    };
    (mount, chosen, verdicts)
}

/// Any other component's pods read the Secret when they start. So a certificate that must wait is only no reason to
/// restart them, and one that clients would refuse stops every restart.
fn for_secret(trust: &trust::Facts, offered: Mount, is_issued: bool, workload: Option<&Workload>) -> (Mount, Verdicts) {
    let is_served = |workload: &Workload| {
        workload.record.is_none()
            || workload.served().zip(offered.leaf()).is_some_and(|(it, new)| it.leaf == new.fingerprint)
    };
    let offer = offered.mounted().filter(|_| !workload.is_some_and(is_served));
    let waits = offer.map(|Mounted { name, secret }| rules::may_use(trust, &Offer { name, secret, is_issued }));
    let verdicts = Verdicts::of(waits.unwrap_or_default(), &trust.urgencies);
    let mount = match (verdicts.binding(), offered) {
        (Some(Wait::Unverifiable(_)), Mount::Final(it) | Mount::Interim(it)) => Mount::Unusable(Some(it.name)),
        (Some(_), Mount::Final(it)) => Mount::Interim(it),
        (_, offered) => offered,
    };
    (mount, verdicts)
}

fn explain(draft: &mut Draft, trust: &trust::Facts, presenting: &Verdicts, mount: &Mount) {
    draft.note(presenting);
    let Some(wait) = presenting.binding() else { return };
    let reason = match wait {
        Wait::UnknownRoot(_) => Reason::RootUnknown,
        Wait::Unverifiable(_) => Reason::CertificateNotReady,
        _ => Reason::TrustPending,
    };
    match (mount, reason) {
        (Mount::Unusable(_), reason) => draft.block(reason, wait.to_string()),
        (_, Reason::CertificateNotReady) => draft.warn(Reason::CertificateUnverifiable, wait.to_string()),
        (_, Reason::RootUnknown) => draft.warn(Reason::RootUnknown, wait.to_string()),
        // The status says so already.
        _ if trust.is_moving() => {}
        _ => draft.plan.remarks.push(wait.to_string()),
    }
}

/// A member that comes from an issuer of its own keeps that root for a while, and the bundle lacks it.
fn is_bundle_enough(trust: &trust::Facts, root: Option<RootId>, workload: Option<&Workload>) -> bool {
    !trust.is_member
        || root.is_none_or(|root| trust.in_bundle.contains(&root))
        || workload.is_none_or(Workload::uses_trust_bundle)
}

/// While the wanted certificate is not there, edits go ahead on the one that pods mount already.
fn mount(draft: &mut Draft, delivery: Delivery, former: Option<&String>) -> Step<Mount> {
    let (awaited, name) = match (delivery, former) {
        (Ok(delivered), _) => return Ok(delivered.map_or(Mount::None, Mount::Final)),
        (Err(awaited), None) => return Ok(Mount::Unusable(awaited.secret)),
        (Err(awaited), Some(name)) => (awaited, name),
    };
    let Some(secret) = draft.attempt(|draft| draft.lookup(Kind::Secret, name))? else {
        return Ok(Mount::Unusable(Some(name.clone())));
    };
    match (gate::loadable(draft, name, secret.as_deref()).map(drop), secret) {
        (Ok(()), Some(secret)) => return Ok(Mount::Interim(Mounted { name: name.clone(), secret })),
        (Err(defect), _) if !(awaited.is_defect_reported && awaited.secret.as_ref() == Some(name)) => {
            draft.wait_for(Kind::Secret, name);
            draft.block(Reason::CertificateNotReady, defect);
        }
        _ => {}
    }
    Ok(Mount::Unusable(Some(name.clone())))
}
