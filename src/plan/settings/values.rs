//! Each setting and its default.

use std::{rc::Rc, time::Duration};

use tracing::Level;

use super::{passed_over::PassedOver, syntax::*};
use crate::{
    api::IssuerRef,
    backoff::Backoff,
    certs::{Issuer, RootId},
    plan::reason::{Notice, Reason},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub default_hostname: String,
    pub cluster_domain: String,
    /// Whether a default certificate also has `NAME` and `NAME.NAMESPACE`.
    pub short_dns_names: bool,
    /// Where Prometheus runs.
    pub monitoring_namespaces: Vec<String>,
    /// It has a kind only if the setting names one.
    pub default_issuer: IssuerRef,
    pub use_cluster_issuer: bool,
    pub ca_duration: String,
    pub certificate_duration: String,
    pub log_level: Level,
    pub backoff: Backoff,
    pub show_reconcile_interval: bool,
    /// Zero means no limit.
    pub max_concurrent_rollouts: usize,
    pub min_rollout_interval: Duration,
    pub trust_bundle_delay: Duration,
    pub service_issuer: Option<Issuer>,
    pub service_issuer_roots: Option<String>,
    /// The ConfigMap that takes the place of the built-in public roots.
    pub public_roots: Option<String>,
    /// Zero means never.
    pub max_failed_rollouts: usize,
    pub holds_rotation: bool,
    pub passed_over: Rc<PassedOver>,
    pub distrusted_roots: Vec<RootId>,
    /// The keys that have a bad value and no last good one. Their fields hold a default that nobody has asked for.
    pub(super) unknown: Vec<&'static str>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_hostname: String::new(),
            cluster_domain: "cluster.local".to_owned(),
            short_dns_names: true,
            monitoring_namespaces: vec!["monitoring".to_owned()],
            default_issuer: IssuerRef { name: "self-signed".to_owned(), ..IssuerRef::default() },
            use_cluster_issuer: true,
            ca_duration: "8766h".to_owned(),
            certificate_duration: "2160h".to_owned(),
            log_level: Level::INFO,
            backoff: Backoff { first: Duration::from_secs(1), cap: Duration::from_secs(240) },
            show_reconcile_interval: false,
            max_concurrent_rollouts: 10,
            min_rollout_interval: Duration::from_secs(60),
            // A kubelet can take a minute and a half to refresh a mounted ConfigMap.
            trust_bundle_delay: Duration::from_secs(120),
            service_issuer: None,
            service_issuer_roots: None,
            public_roots: None,
            max_failed_rollouts: 3,
            holds_rotation: false,
            passed_over: Rc::default(),
            distrusted_roots: Vec::new(),
            unknown: Vec::new(),
        }
    }
}

impl Settings {
    pub const CONFIG_MAP: &str = "runtime-component-operator";
    pub const LAST_GOOD: &str = "rc.app.stacks/last-good";
    /// The keys whose value is a list, of which each entry counts by itself.
    pub(super) const LISTS: [&str; 2] = ["distrustedRoots", "passOver"];
    /// The keys for which falling back on the default would change a child, or speed up a change.
    pub(super) const NEVER_GUESSED: &[&str] = &[
        "certManagerCACertDuration",
        "certManagerCertDuration",
        "clusterDomain",
        "defaultHostname",
        "defaultIssuer",
        "holdRotation",
        "maxConcurrentRollouts",
        "maxFailedRollouts",
        "monitoringNamespaces",
        "publicRoots",
        "serviceIssuer",
        "serviceIssuerRoots",
        "shortDnsNames",
        "trustBundleDelay",
        "useClusterIssuer",
    ];
    pub(super) const NO_SUCH_KEY: &str = "no such setting";

    /// What to tell a component that needs these keys, if the value of one is not known.
    pub fn doubt(&self, keys: &[&str]) -> Option<Notice> {
        debug_assert!(keys.iter().all(|key| Self::NEVER_GUESSED.contains(key)));
        let key = self.unknown.iter().find(|key| keys.contains(key))?;
        let message =
            format!("The operator has no good value for its setting {key}, so nothing that depends on it is written");
        Some(Reason::InvalidSetting.because(message))
    }

    /// Returns what applies instead. A limit takes its strictest value, and the steps that need any other key ask
    /// [`Self::doubt`].
    pub(super) fn set_unknown(&mut self, key: &'static str) -> &'static str {
        self.unknown.push(key);
        match key {
            "holdRotation" | "trustBundleDelay" => self.holds_rotation = true,
            "maxConcurrentRollouts" => self.max_concurrent_rollouts = 1,
            "maxFailedRollouts" => self.max_failed_rollouts = 1,
            _ => return "nothing that depends on it changes",
        }
        if key.starts_with("max") { "the limit is 1" } else { "every change of CA is held" }
    }

    pub fn distrusts(&self, root: RootId) -> bool {
        self.distrusted_roots.iter().any(|distrusted| distrusted.fits(root))
    }

    /// Whether the ConfigMap may say this. An empty value means the default.
    pub fn check(key: &str, value: &str) -> Result<(), String> {
        match Self::default().set(key, value) {
            Err(why) if value.is_empty() && why != Self::NO_SUCH_KEY => Ok(()),
            verdict => verdict,
        }
    }

    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "defaultHostname" => self.default_hostname = domain(value)?,
            "clusterDomain" => self.cluster_domain = domain(value)?,
            "shortDnsNames" => self.short_dns_names = boolean(value)?,
            "monitoringNamespaces" => self.monitoring_namespaces = namespaces(value)?,
            "defaultIssuer" => self.default_issuer = any_issuer(value)?,
            "useClusterIssuer" => self.use_cluster_issuer = boolean(value)?,
            "certManagerCACertDuration" => self.ca_duration = lifetime(value)?,
            "certManagerCertDuration" => self.certificate_duration = lifetime(value)?,
            "operatorLogLevel" => self.log_level = log_level(value)?,
            "reconcileIntervalMinimum" => self.backoff.first = seconds(value)?,
            "reconcileIntervalFailureMaximum" => self.backoff.cap = seconds(value)?,
            "showReconcileInterval" => self.show_reconcile_interval = boolean(value)?,
            "maxConcurrentRollouts" => self.max_concurrent_rollouts = count(value)?,
            "maxFailedRollouts" => self.max_failed_rollouts = count(value)?,
            "serviceIssuer" => self.service_issuer = Some(cluster_issuer(value)?),
            "serviceIssuerRoots" => self.service_issuer_roots = Some(domain(value)?),
            "publicRoots" => self.public_roots = Some(domain(value)?),
            "holdRotation" => self.holds_rotation = boolean(value)?,
            "passOver" => self.passed_over = PassedOver::parse(list(value))?.into(),
            "distrustedRoots" => self.distrusted_roots = list(value).map(str::parse).collect::<Result<_, _>>()?,
            "minRolloutInterval" => self.min_rollout_interval = duration(value)?,
            "trustBundleDelay" => self.trust_bundle_delay = duration(value)?,
            // The Go operator's, for polling and bindings that do not happen here.
            "reconcileIntervalIncreasePercentage" | "reconcileIntervalSuccessMaximum" => {}
            "serviceBinding.groupVersionKinds" => {}
            _ => return Err(Self::NO_SUCH_KEY.to_owned()),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    #[test]
    fn the_chart_knows_exactly_our_keys() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/chart/files/settings.yaml");
        let chart: BTreeMap<String, Vec<String>> =
            serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let charts: BTreeSet<_> = chart.values().flatten().map(String::as_str).collect();

        let body = include_str!("values.rs").lines().skip_while(|line| !line.contains("fn set("));
        let arms = body.take_while(|line| !line.contains("_ =>")).filter_map(|line| line.split_once(" => "));
        let ours: BTreeSet<_> = arms.flat_map(|(patterns, _)| patterns.split('"').skip(1).step_by(2)).collect();
        assert_eq!(charts, ours);
        assert!(super::Settings::NEVER_GUESSED.iter().all(|key| ours.contains(key)));
    }
}
