//! The ConfigMap that remembers the roots of an issuer that shows them only in what it issues. Any component that
//! needs it keeps it, and nothing owns it.

use std::{rc::Rc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::probe::{self, NoAnswer};
use crate::{
    certs::{Authority, Leaf, RootMark, SecretFacts},
    plan::{
        draft::Draft,
        key::Key,
        kind::Kind,
        observed::{Bundle, Live, Topic},
        reason::Reason,
        trust::{
            origin::Probe,
            roots::{self, Root},
            unmanaged::Unmanaged,
        },
        world::Step,
    },
    time::{later, whole_seconds},
};

/// An issuer may take turns among several intermediates. Only one that it has not used lately is a change.
const MOST_CHAINS: usize = 8;
const LIST_THE_ROOTS: &str =
    "List its roots as ca.crt in a ConfigMap in the operator's namespace, and name that in serviceIssuerRoots";

/// What is known of what the issuer signs under now.
pub struct Survey {
    pub roots: Knowledge,
    /// The probe's Secret, if the ledger is up to date with it.
    probe: Option<Rc<Live>>,
}

pub enum Knowledge {
    Probed,
    Listed,
    /// An answer is on its way.
    Pending,
    /// There will be none until someone acts on this.
    Lacking(String),
}

impl Survey {
    /// Whether a reissue would put this certificate under another CA than it has, or under a longer-lasting one.
    pub fn has_overtaken(&self, ledger: &Bundle, secret: &SecretFacts) -> bool {
        let Ok(own) = &secret.leaf else { return false };
        let is_current = |leaf: &Leaf| ledger.current_roots().any(|root| leaf.lineage.leads_to(&root.mark));
        let predates_change = secret.issued_by() < ledger.changed_at;
        let probe = self.probe.as_deref().and_then(Live::leaf).filter(|it| own.chain_starts < it.chain_starts);
        match (&self.roots, probe.filter(|probe| is_current(probe))) {
            (_, Some(probe)) => {
                !is_current(own)
                    || (predates_change && !own.lineage.has_signers(probe.lineage.signers()))
                    || (own.cas_expire < own.expires && own.cas_expire < probe.cas_expire)
            }
            (Knowledge::Listed, None) => !is_current(own) && predates_change,
            (_, None) => false,
        }
    }
}

/// `own` is the component's certificate, if it is from this issuer.
pub fn plan(draft: &mut Draft, probe: &Probe, own: Option<&Leaf>) -> Step<Survey> {
    let without_probe = |roots| Ok(Survey { roots, probe: None });
    if !draft.world.watches(&probe.namespace) {
        return without_probe(Knowledge::Lacking(format!(
            "the operator must watch its own namespace, {}",
            probe.namespace
        )));
    }
    let before = probe.read_ledger(draft.world)?;
    // Either key may say that a list, and not the probe, tells this issuer's roots.
    let may_be_listed = probe.issuer.is_cluster_wide()
        && (draft.settings.service_issuer_roots.is_some() || draft.settings.doubt(&["serviceIssuerRoots"]).is_some());
    let keys: &[_] =
        if probe.is_service_issuer { &["serviceIssuer", "serviceIssuerRoots"] } else { &["serviceIssuer"] };
    if may_be_listed && let Some(doubt) = draft.settings.doubt(keys) {
        probe::ask(draft, probe, &before.unwrap_or_default(), own).map(drop)?;
        return without_probe(Knowledge::Lacking(doubt.message));
    }
    let mut ledger = before.clone().unwrap_or_default();
    let list = if probe.is_service_issuer { draft.settings.service_issuer_roots.as_ref() } else { None };
    // A list tells the roots, and only the probe what lies below them.
    let answer = probe::ask(draft, probe, &ledger, own)?;
    let source = list.map_or(probe.secret(), |name| Key::new(Kind::ConfigMap, &probe.namespace, name));
    let roots = match if list.is_some() { listed_roots(draft, &source)? } else { probed_root(&source, &answer) } {
        Ok(marks) => {
            take_in_roots(draft, &mut ledger, &source, &marks)?;
            if list.is_some() { Knowledge::Listed } else { Knowledge::Probed }
        }
        Err(why) if before.is_none() => return without_probe(why),
        Err(why) => why,
    };
    let answer = answer.ok();
    if let Some(leaf) = answer.as_deref().and_then(Live::leaf) {
        take_in_chain(draft, &mut ledger, leaf);
    }
    let probed = answer.as_deref().and_then(|secret| secret.leaf()?.lineage.anchor);
    let is_distrusted = ledger.current.iter().all(|root| draft.settings.distrusts(*root))
        || probed.is_some_and(|root| draft.settings.distrusts(root.id));
    ledger.distrusted_since = is_distrusted.then(|| ledger.distrusted_since.unwrap_or(next_second(draft)));

    // A root goes in a later write than the one that supersedes it. Any member that has chosen it shows by then.
    if ledger.authorities.len() > ledger.current.len() && before.as_ref() == Some(&ledger) {
        let census = draft.census(&Topic::group(&probe.namespace, &probe.group()), None, &ledger.current)?.ok();
        let may_be_presented = |id| census.as_ref().is_none_or(|census| census.presented.keys().any(|it| it.fits(id)));
        let unmanaged = Unmanaged::of_ledger(draft, &probe.issuer, &ledger)?;
        unmanaged.look_again_at_expiry(draft);
        let is_needed = |id| (may_be_presented(id) || unmanaged.may_need(id)) && !draft.settings.distrusts(id);
        ledger.authorities.retain(|it| ledger.current.contains(&it.mark.id) || is_needed(it.mark.id));
    }
    probe.ledgers().iter().try_for_each(|key| draft.write_shared_at(key, ledger.config_map()))?;
    match roots {
        Knowledge::Probed | Knowledge::Listed if before.as_ref() != Some(&ledger) => without_probe(Knowledge::Pending),
        roots => Ok(Survey { roots, probe: answer }),
    }
}

fn listed_roots(draft: &mut Draft, source: &Key) -> Step<Result<Vec<RootMark>, Knowledge>> {
    let live = draft.world.lookup(source)?;
    let config_map = live.as_deref().and_then(Live::config_map).ok_or("does not exist".to_owned());
    let unused = config_map.as_ref().ok().and_then(|it| it.files.unused_block("ca.crt"));
    let roots = config_map.and_then(|it| it.files.roots("ca.crt")).map(<[_]>::to_vec);
    if let (Ok(_), Some(unused)) = (&roots, unused) {
        draft.warn(Reason::RootUnknown, format!("ConfigMap {source} {unused}. That block is not trusted"));
    }
    Ok(roots.map_err(|defect| Knowledge::Lacking(format!("ConfigMap {source}, named by serviceIssuerRoots, {defect}"))))
}

fn probed_root(source: &Key, answer: &Result<Rc<Live>, NoAnswer>) -> Result<Vec<RootMark>, Knowledge> {
    let why = match answer.as_ref().map(|secret| secret.leaf()?.lineage.root()) {
        Ok(Some(root)) => return Ok(vec![root]),
        Err(NoAnswer::Pending) => return Err(Knowledge::Pending),
        Err(NoAnswer::NoIssuer) => return Err(Knowledge::Lacking("it does not exist".to_owned())),
        Ok(None) => &format!("the ca.crt in Secret {source} is absent, or is an intermediate"),
        Err(NoAnswer::Refused(why)) => why,
    };
    Err(Knowledge::Lacking(format!("{why}. {LIST_THE_ROOTS}")))
}

fn take_in_roots(draft: &Draft, ledger: &mut Bundle, source: &Key, marks: &[RootMark]) -> Step {
    let is_new = |mark: &&RootMark| !ledger.authorities.iter().any(|it| it.mark == **mark);
    let new: Vec<_> = marks.iter().filter(is_new).map(|mark| Root::held_in(source, *mark)).collect();
    let mut current: Vec<_> = marks.iter().map(|mark| mark.id).collect();
    current.sort_unstable();
    current.dedup();
    // A renewed root replaces its earlier certificate.
    ledger.authorities.retain(|it| marks.contains(&it.mark) || !current.contains(&it.mark.id));
    ledger.authorities.extend(Authority::parse_all(roots::pem(draft.world, &new)?.as_bytes()));
    if ledger.current != current {
        (ledger.current, ledger.changed_at) = (current, Some(next_second(draft)));
    }
    Ok(())
}

fn take_in_chain(draft: &Draft, ledger: &mut Bundle, probe: &Leaf) {
    let chain = probe::chain_digest(probe);
    if ledger.chains.contains(&chain) {
        return;
    }
    if !ledger.chains.is_empty() {
        ledger.changed_at = Some(next_second(draft));
    }
    ledger.chains.insert(0, chain);
    ledger.chains.truncate(MOST_CHAINS);
}

/// Later than all that has been issued so far.
fn next_second(draft: &Draft) -> Timestamp {
    later(whole_seconds(draft.now), Duration::from_secs(1))
}
