//! A history in words. Each line begins with the seconds since its start, and all times are counted from there.

use std::collections::BTreeMap;

use super::{
    history::History,
    observation::{Instance, Observation},
    verifier::Certificate,
};
use crate::{json::Json, plan::tests::model::START};

pub fn labels(certificates: &[Certificate]) -> String {
    let all: Vec<_> = certificates.iter().map(|it| format!("{} until {}", it.label, it.ends - START)).collect();
    format!("[{}]", all.join("; ").replace("Runtime Component Operator", "Generated"))
}

impl History {
    pub fn note(&mut self, event: String) {
        self.log.push(format!("{:>8} {event}", self.age()));
    }

    pub fn tell(&mut self, app: usize, event: &str) {
        self.note(format!("{} {event}", self.apps[app].name));
    }

    pub fn note_settings(&mut self) {
        let (cluster, it) = (&self.cluster, &self.cluster.settings);
        let settings = [
            format!("serviceIssuer is set: {}", it.service_issuer.is_some()),
            format!("certificates last {} and CAs {}", it.certificate_duration, it.ca_duration),
            format!("the company grants {:?} s", cluster.granted_lifetimes),
            format!("issuers date back by {} s", cluster.backdating),
            format!("trustBundleDelay {:?}", it.trust_bundle_delay),
            format!("minRolloutInterval {:?}", it.min_rollout_interval),
            format!("maxConcurrentRollouts {}", it.max_concurrent_rollouts),
            format!("maxFailedRollouts {}", it.max_failed_rollouts),
        ];
        self.note(settings.join(", "));
    }

    /// Says which templates and pods have come, changed or gone.
    pub fn note_holdings(&mut self) {
        if !self.is_detailed {
            return;
        }
        let seen = self.observe();
        let described: BTreeMap<_, _> = seen.instances.iter().map(|it| (seen.name_of(it), seen.state_of(it))).collect();
        let before = std::mem::replace(&mut self.described, described.clone());
        for name in before.keys().filter(|name| !described.contains_key(*name)) {
            self.note(format!("      {name} has gone"));
        }
        for (name, state) in described.iter().filter(|(name, state)| before.get(*name) != Some(state)) {
            self.note(format!("      {name} {state}"));
        }
    }
}

impl Instance<'_> {
    pub fn presents(&self) -> String {
        format!("{} under {}", labels(&self.chain), labels(&self.issuer))
    }

    fn holdings(&self) -> String {
        let store = self
            .store
            .as_ref()
            .map(|store| format!(", trusts {}, and lets in {}", labels(store), labels(&self.callers)));
        format!("presents {}{}", self.presents(), store.unwrap_or_default())
    }
}

impl Observation<'_> {
    pub fn name_of(&self, instance: &Instance) -> String {
        let name = self.history.apps[instance.app].name;
        instance.pod.map_or(format!("the template of {name}"), |pod| format!("pod {} of {name}", pod.name))
    }

    fn state_of(&self, instance: &Instance) -> String {
        let callees = instance.callees.iter().map(|callee| format!(", and calls {}", self.history.apps[*callee].name));
        match instance.pod {
            None => instance.holdings() + &callees.collect::<String>(),
            Some(pod) if pod.is_terminating => "is terminating".to_owned(),
            Some(pod) if pod.is_ready => format!("is ready with {}", labels(&instance.chain[..1])),
            Some(_) => format!("runs with {}, and is not ready", labels(&instance.chain[..1])),
        }
    }

    /// What an app's status says of its troubles.
    pub fn summary(&self, app: usize) -> String {
        let status = self.status(app);
        let conditions = status.items("/conditions").iter().filter(|it| it.text("/type") != "ResourcesReady");
        let mut parts: Vec<_> = conditions
            .map(|it| format!("{} is {}: {}", it.text("/type"), it.text("/reason"), it.at("/message")))
            .collect();
        parts.extend(status.get("rotation").map(|rotation| format!("rotation is {rotation}")));
        format!("In its status {}", parts.join("; "))
    }
}
