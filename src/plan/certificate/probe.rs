//! The Certificate that the operator orders in order to see what an issuer signs under now.

use std::{rc::Rc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{encoding::encode, order, reissue};
use crate::{
    api::CertificateSpec,
    certs::{Leaf, SecretFacts},
    json,
    plan::{
        draft::{Draft, child::CustomSpec},
        observed::{Bundle, Live},
        policy::LONGEST_LAST_CALL,
        trust::origin::{Probe, is_issuer_missing, issuer_state},
        world::Step,
    },
    time::{earlier, later, until},
};

const LIFETIME: &str = "12h";
/// cert-manager renews the probe after two thirds of its lifetime. That is when a new CA is noticed at the latest.
const RENEWAL: Duration = Duration::from_hours(8);
/// A probe that lasts longer than this is from an issuer that ignores `duration`.
const LONGEST_AS_ASKED: Duration = Duration::from_hours(14);
/// After this long a probe that has not been issued counts as refused.
const PATIENCE: Duration = Duration::from_mins(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(30);
const SECOND: Duration = Duration::from_secs(1);

/// Why there is no probe to read.
pub enum NoAnswer {
    Pending,
    NoIssuer,
    /// There will be none until someone acts on this.
    Refused(String),
}

/// The probe's Secret. `own` is the component's certificate, which may show that the probe is out of date.
pub fn ask(draft: &mut Draft, probe: &Probe, ledger: &Bundle, own: Option<&Leaf>) -> Step<Result<Rc<Live>, NoAnswer>> {
    let key = probe.certificate();
    let refused = |why: String| Ok(Err(NoAnswer::Refused(why)));
    let live = draft.world.get(&key)?;
    // A tenant can name any issuer. One that has yet to show a root may not exist, or may use ACME unseen.
    if live.is_none() && !probe.is_service_issuer && own.is_none_or(|own| own.lineage.anchor.is_none()) {
        return Ok(Err(NoAnswer::Pending));
    }
    match issuer_state(draft.world, &probe.namespace, &probe.issuer)? {
        Some(state) if state.is_acme => {
            return refused("no certificate is ordered from an ACME issuer to find out".into());
        }
        Some(state) if state.is_self_signed => return refused("a SelfSigned issuer has no common root".into()),
        _ => {}
    }
    let (encoded, _) = encode(draft, &spec(probe))?;
    draft.write_shared_at(&key, encoded.into_child())?;
    let Some((live, state)) = live.as_ref().and_then(|live| Some((live, live.certificate()?))) else {
        return Ok(Err(NoAnswer::Pending));
    };

    let secret = draft.world.lookup(&probe.secret())?;
    let Some((facts, leaf)) = secret.as_ref().and_then(|live| live.secret().zip(live.leaf())) else {
        draft.plan.follow_up.awaited.extend([key.clone(), probe.secret()]);
        let began = state.issuance.as_ref().map(|it| it.since).or(state.due_since).unwrap_or(draft.now);
        return match &state.failure {
            _ if is_issuer_missing(draft.world, &probe.namespace, &probe.issuer)? => Ok(Err(NoAnswer::NoIssuer)),
            Some(failure) => {
                refused(format!("Certificate {key}, ordered to find out, has failed: {}", failure.message))
            }
            None if draft.has_reached(later(began, PATIENCE)) => {
                refused(format!("Certificate {key}, ordered to find out, is not being issued"))
            }
            None => Ok(Err(NoAnswer::Pending)),
        };
    };
    if let Some((due, why)) = doubt(facts, leaf, ledger, own)
        && draft.has_reached(due)
        && reissue::is_possible(draft, state)?
    {
        reissue::request(draft, &key, live, state, facts, why);
    }
    Ok(secret.ok_or(NoAnswer::Pending))
}

/// Stands for the CAs above a certificate, in a ledger.
pub fn chain_digest(leaf: &Leaf) -> String {
    json::digest_of(&leaf.lineage.signers())
}

/// When to ask again, and why, if that is sooner than cert-manager would.
fn doubt(secret: &SecretFacts, probe: &Leaf, ledger: &Bundle, own: Option<&Leaf>) -> Option<(Timestamp, &'static str)> {
    let issued = secret.last_answer()?;
    if let Some(since) = ledger.distrusted_since {
        // Until the CA is replaced, each answer is the same. So each pause is as long as all before it.
        let due =
            if issued < since { since } else { later(issued, until(issued, since).clamp(PATIENCE, LONGEST_PAUSE)) };
        return Some((due, "its root is distrusted"));
    }
    let is_news = |own: &&Leaf| {
        let has_other_root = probe.lineage.root().is_some_and(|root| !own.lineage.leads_to(&root));
        has_other_root || (own.lineage.anchor.is_some() && !ledger.chains.contains(&chain_digest(own)))
    };
    let shows_more = |own: &&Leaf| {
        if chain_digest(own) == chain_digest(probe) { own.cas_expire > probe.cas_expire } else { is_news(own) }
    };
    let last_call = earlier(probe.cas_expire, LONGEST_LAST_CALL);
    match own.filter(|own| own.chain_starts >= probe.chain_starts).filter(shows_more) {
        // Certificates count in whole seconds, so one that is ordered any sooner would not settle which is the later.
        Some(own) => {
            Some((later(own.chain_starts, SECOND), "its issuer has since signed under another CA, or a renewed one"))
        }
        None if issued < last_call && probe.cas_expire < probe.expires => {
            Some((last_call, "its CA is about to expire"))
        }
        None if until(probe.expires, issued) > LONGEST_AS_ASKED => Some((later(issued, RENEWAL), "it is 8 hours old")),
        None => None,
    }
}

fn spec(probe: &Probe) -> CertificateSpec {
    let host = format!("rco-probe.{}.svc", probe.namespace);
    CertificateSpec {
        common_name: order::common_name(std::slice::from_ref(&host)),
        dns_names: vec![host],
        secret_name: Some(probe.secret().name.to_string()),
        issuer_ref: Some((&probe.issuer).into()),
        duration: Some(LIFETIME.to_owned()),
        ..CertificateSpec::default()
    }
}
