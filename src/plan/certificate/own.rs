//! A component's own Certificates.

use serde_json::Value;

use super::{
    chain::Signer,
    encoding::{Encoded, encode},
    foreign_names::{self, Order},
    gate::{self, Pending},
    issuer::{self, Choice, Reach},
    key_stores::KeyStores,
    mount::{Awaited, Delivery, Mounted},
    order,
    present::Present,
    reissue,
};
use crate::{
    api::{CertificateSpec, CertificateStatus},
    certs::{CertificateState, Issuer},
    json::{self, Json},
    plan::{
        app::given,
        draft::{Draft, child::CustomSpec, removal::When},
        kind::Kind,
        observed::{Live, Signing, Workload},
        reason::{Notice, Reason},
        trust::{self, origin::issuer_state},
        world::{Need, Query, Step},
    },
};

/// Releases of the Go operator up to 1.3.3 asked for only this many of the default names.
const OLD_NAME_COUNT: usize = 2;

pub fn for_service(draft: &mut Draft, trust: &trust::Facts, stores: &KeyStores) -> Step<(Delivery, Reach)> {
    let (app, running) = (draft.app, draft.running()?);
    let (name, workload) = (app.certificate_name(), running.latest());
    let live = draft.child(Kind::Certificate, &name)?;
    let live = live.as_ref().and_then(|live| live.certificate());
    let settings = order::settings_used(app, app.service.certificate.as_ref(), false);
    let mut is_kept = draft.is_frozen() || draft.lacks_settings(&settings, live.is_some())?;
    let mut spec = match &trust.spec.signing {
        Signing::Issued { issuer, secret } if draft.is_frozen() => {
            let issuer = if app.is_legacy() { live.map(|live| &live.issuer) } else { issuer.as_ref() };
            CertificateSpec {
                secret_name: Some(secret.clone()),
                issuer_ref: issuer.map(Into::into),
                ..Default::default()
            }
        }
        _ => order::for_service(app, draft.settings),
    };
    if let (true, Some(live)) = (is_kept && !draft.is_frozen(), live) {
        let issuer_ref = if app.is_legacy() { Some((&live.issuer).into()) } else { spec.issuer_ref };
        spec = CertificateSpec { secret_name: Some(live.secret_name.clone()), issuer_ref, ..Default::default() };
    }
    let secret_name = spec.secret_name.clone().unwrap_or_default();
    // Looking for a Secret that has yet to be issued would cost a request.
    let is_issued = workload.is_some() || live.is_some_and(|live| live.is_ready || live.next_revision > 1);
    let secret = if is_issued { draft.lookup(Kind::Secret, &secret_name)? } else { None };
    let secret = secret.as_deref().and_then(Live::secret);
    let present = Present { secret_name: &secret_name, secret, certificate: live, workload, trust };
    fit_default_names(draft, &mut spec, &present);

    let Choice { issuer, mut signer, has_new_ca, mut reach } = issuer::choose(draft, spec.issuer_ref.take(), &present)?;
    let chosen = Issuer::from(&issuer);
    add_callers_name(draft, &mut spec, &chosen, &present)?;
    foreign_names::leave_out_defaults(draft, &mut spec, &chosen)?;
    spec.issuer_ref = Some(issuer);
    if let Some(refusal) = refusal(draft, &spec, &chosen, is_kept, live)? {
        draft.plan.blockers.push(refusal);
        let Some(live) = live else {
            return Ok((Err(Awaited { secret: Some(secret_name), is_defect_reported: false }), reach));
        };
        // The Certificate stays as it is, and its renewals still reach the pods.
        let (secret_name, issuer_ref) = (Some(live.secret_name.clone()), Some((&live.issuer).into()));
        (spec, is_kept) = (CertificateSpec { secret_name, issuer_ref, ..Default::default() }, true);
        if live.issuer != chosen {
            (signer, reach.has_bundle) = (Signer::Untrusted, workload.is_some_and(Workload::uses_trust_bundle));
        }
    }
    if reach.is_paced {
        spec.annotations.insert(CertificateState::PACED.to_owned(), "true".to_owned());
    }
    draft.plan.status_mut().certificate = Some(CertificateStatus {
        name: Some(name.clone()),
        api_version: Some(draft.api_version(Kind::Certificate)?),
        issuer: spec.issuer_ref.as_ref().map(|issuer| Issuer::from(issuer).to_string()),
        ..CertificateStatus::default()
    });

    let issued = match (&signer, live) {
        (Signer::Pending(pending), None) => Err(pending.clone()),
        _ => {
            if let Signer::Pending(Pending::Because(cause)) = &signer {
                draft.warn(Reason::IssuerNotReady, cause);
            }
            if is_kept {
                keep_usable(draft, &name, &spec, &present)?;
            } else {
                write(draft, &name, &spec, &app.service.certificate.clone().unwrap_or_default(), live)?;
            }
            let checked = gate::check(draft, &name, &spec)?;
            // A reissue also mends a Secret whose CA has expired, which cert-manager does not notice.
            let reissue = match checked {
                Ok(_) | Err(Pending::BadSecret(_)) => reissue(draft, &present, stores, &signer, has_new_ca, &reach)?,
                Err(_) => None,
            };
            checked.and_then(|secret| reissue.map_or(Ok(secret), |why| Err(Pending::Because(why))))
        }
    };
    let secret_name = spec.secret_name.unwrap_or_default();
    let delivery = match issued {
        Ok(live) => Ok(Some(Mounted { name: secret_name, secret: live })),
        Err(pending) => {
            let is_defect_reported = matches!(pending, Pending::BadSecret(_));
            pending.report(draft, "service", &name);
            Err(Awaited { secret: Some(secret_name), is_defect_reported })
        }
    };
    Ok((delivery, reach))
}

/// A Certificate that is kept can still move to another issuer, and takes its names along.
fn refusal(
    draft: &mut Draft,
    spec: &CertificateSpec,
    issuer: &Issuer,
    is_kept: bool,
    live: Option<&CertificateState>,
) -> Step<Option<Notice>> {
    let name = draft.app.certificate_name();
    let order = match live {
        _ if !issuer.is_cluster_wide() => None,
        _ if !is_kept => Some(Order::of(spec)),
        Some(live) if live.issuer != *issuer => Order::placed(draft, Kind::Certificate, &name)?,
        _ => None,
    };
    order.map_or(Ok(None), |order| order.sent_to(issuer.clone()).refusal(draft, Kind::Certificate, &name))
}

/// Asks for a new certificate where one is due. Returns why, if no pod should get the present one meanwhile.
fn reissue(
    draft: &mut Draft,
    present: &Present,
    stores: &KeyStores,
    signer: &Signer,
    has_new_ca: bool,
    reach: &Reach,
) -> Step<Option<String>> {
    let name = draft.app.certificate_name();
    let change = if let Signer::Ready = signer { reissue::change_of_chain(draft, present, has_new_ca)? } else { None };
    let damage = if present.trust.spec.is_suspended { None } else { reissue::damage(present, stores) };
    match (damage, change) {
        // What the pods have stays good until its turn comes.
        (None, Some(why)) if reach.is_paced && present.workload.is_some() => {
            reissue::ask(draft, &name, &why, |draft| present.has_turn(draft)).map(|_| None)
        }
        (Some(why), _) | (None, Some(why)) => Ok(reissue::ask(draft, &name, &why, |_| true)?.then_some(why)),
        (None, None) => Ok(None),
    }
}

/// While the spec is not followed, a Certificate changes only where it would otherwise give no certificate of any use.
fn keep_usable(draft: &mut Draft, name: &str, spec: &CertificateSpec, present: &Present) -> Step {
    let issuer = spec.issuer_ref.as_ref().map(Issuer::from);
    let has_new_issuer = present.certificate.is_some_and(|live| Some(&live.issuer) != issuer.as_ref());
    let flawed = present.leaf().filter(|leaf| leaf.flaw.is_some() && present.certificate.is_some());
    if !has_new_issuer && flawed.is_none() {
        return Ok(());
    }
    let owned = draft.world.read(&Query::Owned(draft.key(Kind::Certificate, name)))?;
    let (mut kept, host) = (owned.at("/spec").clone(), draft.app.service_host());
    json::set(&mut kept, "/issuerRef", json::tree(&spec.issuer_ref));
    let is_allowed = |name: &&Value| **name == *host || flawed.is_none_or(|it| it.constraints.allow(name.text("")));
    let names: Value = kept.items("/dnsNames").iter().filter(is_allowed).cloned().collect();
    json::set(&mut kept, "/dnsNames", names);
    if kept != *owned.at("/spec") {
        draft.push(name, Encoded(kept).into_child())?.preserve_metadata();
    }
    Ok(())
}

/// Leaves out those of the names that we chose which would do harm.
fn fit_default_names(draft: &Draft, spec: &mut CertificateSpec, present: &Present) {
    let (app, asked) = (draft.app, draft.app.service.certificate.as_ref());
    if app.is_legacy() || asked.is_some_and(|asked| !asked.dns_names.is_empty()) {
        return;
    }
    // More names would mean a new certificate, which a takeover must not cause.
    if present.certificate.is_some_and(|live| live.dns_name_count == OLD_NAME_COUNT)
        && present.workload.is_some_and(|it| it.is_inherited() && it.kind == app.workload_kind())
    {
        spec.dns_names.truncate(OLD_NAME_COUNT);
    }
    // One name that the CA forbids makes clients refuse the whole certificate. Without its own, the app is of no use.
    let (host, suffix) = (app.service_host(), format!(".{}.svc", app.namespace));
    let is_wanted = |name: &String| {
        let is_allowed = present.leaf().is_none_or(|leaf| leaf.constraints.allow(name));
        *name == host || (is_allowed && (draft.settings.short_dns_names || name.contains(&suffix)))
    };
    spec.dns_names.retain(is_wanted);
    if asked.is_none_or(|asked| given(&asked.common_name).is_none()) {
        spec.common_name.take_if(|name| !is_wanted(name));
    }
}

/// A callee's own list of names gains the one in its address, unless its issuer is known to refuse that.
fn add_callers_name(draft: &mut Draft, spec: &mut CertificateSpec, issuer: &Issuer, present: &Present) -> Step {
    let (app, host) = (draft.app, draft.app.service_host());
    let names = [host.clone(), format!("*.{}.svc", app.namespace)];
    let is_covered = spec.dns_names.iter().any(|name| names.iter().any(|it| it.eq_ignore_ascii_case(name)));
    if is_covered || draft.is_frozen() || present.trust.spec.admitted.is_empty() {
        return Ok(());
    }
    let is_refused = present.leaf().is_some_and(|leaf| !leaf.constraints.allow(&host))
        || issuer_state(draft.world, app.namespace, issuer)?.is_some_and(|state| state.is_acme);
    let effect = format!("gains the name {host}, which its callers use");
    if !is_refused && draft.corrects(Kind::Certificate, &app.certificate_name(), &effect)? {
        spec.dns_names.push(host);
    }
    Ok(())
}

/// Returns whether the public host has its certificate, or needs none from us.
pub fn for_route(draft: &mut Draft) -> Step<bool> {
    let app = draft.app;
    let name = order::route_certificate_name(app);
    let Some(asked) = order::asked_for_route(app) else {
        let when = if app.is_knative() && app.is_exposed() { When::RevisionReady } else { When::Now };
        return draft.remove(Kind::Certificate, &name, when).map(|()| true);
    };
    let live = draft.child(Kind::Certificate, &name)?;
    if draft.lacks_settings(&order::settings_used(app, Some(asked), true), live.is_some())? {
        return Ok(live.as_deref().and_then(Live::certificate).is_some_and(|state| state.is_ready));
    }
    let Some(spec) = order::for_route(app, draft.settings) else {
        let message =
            "spec.route.certificate has no name to certify: set spec.route.host, or the operator's defaultHostname";
        draft.block(Reason::InvalidSpec, message);
        return Ok(false);
    };
    if let Some(refusal) = Order::of(&spec).refusal(draft, Kind::Certificate, &name)? {
        return Err(Need::Unavailable(refusal));
    }
    write(draft, &name, &spec, asked, live.as_ref().and_then(|live| live.certificate()))?;
    Ok(gate::check(draft, &name, &spec)?.map_err(|pending| pending.report(draft, "route", &name)).is_ok())
}

fn write(
    draft: &mut Draft,
    name: &str,
    spec: &CertificateSpec,
    asked: &CertificateSpec,
    live: Option<&CertificateState>,
) -> Step {
    let secret = spec.secret_name.as_deref().unwrap_or_default();
    let writers = draft.world.linked(&draft.key(Kind::Certificate, secret))?;
    if let Some((rival, _)) = writers.iter().find(|(key, _)| *key.name != *name) {
        let conflict = Reason::SecretConflict.because(format!(
            "Certificate {} already writes Secret {secret}; remove it, or choose another secretName",
            rival.name
        ));
        if live.is_none_or(|live| live.secret_name != secret) {
            return Err(Need::Unavailable(conflict));
        }
        draft.plan.warnings.push(conflict);
    }

    let (mut encoded, left_out) = encode(draft, spec)?;
    // Our own defaults go without a word.
    let unsupported = if left_out.is_empty() { left_out } else { encode(draft, asked)?.1 };
    if !unsupported.is_empty() {
        let fields = unsupported.join(", ");
        let message = format!("The installed cert-manager has no {fields}, so Certificate {name} goes without");
        draft.warn(Reason::FieldUnsupported, message);
    }
    if let Some(mark) = live.and_then(|live| live.issuer_mark.as_deref()) {
        json::set_below(&mut encoded.0, ["secretTemplate", "annotations", CertificateState::ISSUER_MARK], mark.into());
    }
    let mut certificate = encoded.into_child();
    certificate.metadata.annotations = Some(spec.annotations.clone());
    draft.write(name, certificate).map(drop)
}
