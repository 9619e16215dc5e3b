//! The ConfigMap that tells a namespace's clients whom to trust.
//!
//! A change of CA goes: add the new one, wait for clients to see it, reissue and roll, wait for the
//! old pods to end, drop the old one. Both waits are noted on the ConfigMap, so they survive a restart.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    certs::{Authority, secret_value},
    json::Json,
    plan::{Draft, Facts, Kind, Live, Step, workload::WorkloadFacts},
    time::{later, whole_seconds},
};

pub const NAME: &str = "rco-trust-bundle";
const TRUSTED_FROM: &str = "rc.app.stacks/trusted-from";
const RETIRE_AT: &str = "rc.app.stacks/retire-at";
/// The last workload on an old CA may be deleted, which wakes none of the others.
const RECHECK: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    authorities: Vec<Authority>,
    /// When clients can be expected to have the newest CA.
    trusted_from: Option<Timestamp>,
    /// When the earlier CAs go.
    retire_at: Option<Timestamp>,
}

impl Bundle {
    pub fn read(config_map: &Value) -> Option<Self> {
        let time = |key| config_map.annotation(key)?.parse().ok();
        (config_map.text("/metadata/name") == NAME).then(|| Self {
            authorities: Authority::parse_all(config_map.text("/data/ca.crt").as_bytes()),
            trusted_from: time(TRUSTED_FROM),
            retire_at: time(RETIRE_AT),
        })
    }

    /// For previews, whose CA has no certificate to parse.
    pub fn imagined(authority: Option<Authority>) -> Self {
        Self { authorities: authority.into_iter().collect(), ..Self::default() }
    }

    pub fn of(live: &Live) -> Option<&Self> {
        if let Facts::ConfigMap(_, bundle) = &live.facts { bundle.as_deref() } else { None }
    }

    pub fn pem(&self) -> String {
        self.authorities.iter().map(|authority| authority.pem.as_str()).collect()
    }

    fn with_key(&self, key: &str) -> Option<&Authority> {
        self.authorities.iter().rfind(|authority| authority.key == key)
    }
}

pub struct Trust {
    pub exists: bool,
    /// The current CA is in the bundle.
    pub is_published: bool,
    /// And clients have had time to see it.
    pub is_settled: bool,
}

pub fn plan(draft: &mut Draft, current: Option<Authority>, served_secret: Option<&str>) -> Step<Trust> {
    let live = draft.lookup(Kind::ConfigMap, NAME)?;
    if live.as_ref().is_some_and(|live| !live.is_shared_by_us()) {
        draft.warn("NameTaken", format!("ConfigMap {NAME} is not the operator's, so no trust bundle is kept"));
        return Ok(Trust { exists: false, is_published: true, is_settled: true });
    }
    let stored = live.as_deref().and_then(Bundle::of).cloned().unwrap_or_default();
    let is_published = current.as_ref().is_none_or(|current| stored.with_key(&current.key).is_some());
    let after_delay = whole_seconds(later(draft.now, draft.settings.trust_bundle_delay));

    let mut bundle = stored.clone();
    if let Some(current) = current.as_ref().filter(|current| !stored.authorities.contains(current)) {
        let has_clients = !is_published && any_workload(draft, &|workload| workload.needs_trust_beyond(&current.key))?;
        bundle.trusted_from = has_clients.then_some(after_delay).or(bundle.trusted_from);
        bundle.authorities.push(current.clone());
    }
    let served = served_secret.map(|name| served_root(draft, name, &mut bundle)).transpose()?.flatten();
    let waiting_until = bundle.trusted_from.filter(|time| !draft.has_reached(*time));
    if let Some(time) = waiting_until {
        draft.warn(
            "CaChanging",
            format!("A new CA is in ConfigMap {NAME}; certificates follow at {time}, once clients have seen it"),
        );
    }

    if let Some(current) = current.or(served).filter(|_| bundle.authorities.len() > 1) {
        if waiting_until.is_some() || any_workload(draft, &|workload| workload.needs_trust_beyond(&current.key))? {
            bundle.retire_at = None;
            draft.has_reached(later(draft.now, RECHECK));
        } else if draft.has_reached(*bundle.retire_at.get_or_insert(after_delay)) {
            bundle = Bundle { authorities: vec![current], ..Bundle::default() };
        }
    }

    if !bundle.authorities.is_empty() {
        let [trusted_from, retire_at] =
            [bundle.trusted_from, bundle.retire_at].map(|time| time.map(|time| time.to_string()));
        let annotations = json!({TRUSTED_FROM: trusted_from, RETIRE_AT: retire_at});
        draft.apply_shared(
            Kind::ConfigMap,
            NAME,
            json!({"metadata": {"annotations": annotations}, "data": {"ca.crt": bundle.pem()}}),
        )?;
    }
    Ok(Trust { exists: live.is_some(), is_published, is_settled: is_published && waiting_until.is_none() })
}

/// The root of what this component serves. It is added if the bundle lacks it, as after a takeover.
fn served_root(draft: &Draft, name: &str, bundle: &mut Bundle) -> Step<Option<Authority>> {
    let secret = draft.lookup(Kind::Secret, name)?;
    let Some(anchor) = secret.as_ref().and_then(|live| live.secret()?.leaf.as_ref().ok()?.anchor.as_ref()) else {
        return Ok(None);
    };
    if bundle.with_key(anchor).is_none() {
        let pem = secret_value(&*draft.read_secret(name)?, "ca.crt").unwrap_or_default();
        bundle.authorities.extend(Authority::parse_all(&pem).into_iter().find(|authority| authority.key == *anchor));
    }
    Ok(bundle.with_key(anchor).cloned())
}

fn any_workload(draft: &Draft, test: &dyn Fn(&WorkloadFacts) -> bool) -> Step<bool> {
    let test = |live: &Live| live.workload().is_some_and(test);
    Ok(draft.world.any(Kind::Deployment, &test)? || draft.world.any(Kind::StatefulSet, &test)?)
}
