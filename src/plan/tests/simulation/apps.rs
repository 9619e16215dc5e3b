//! The apps of a history: what their users want, and what has happened to them.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::verifier::Certificates;
use crate::{
    json::{self, Json},
    plan::{
        Key, Kind,
        tests::{fleet::member, model::Cluster},
    },
};

/// Each app, and those that it may call. They can form cycles, and the last is no member at first.
const APPS: [(&str, &[usize]); 5] =
    [("shop/web", &[1, 3]), ("back/api", &[0]), ("shop/cart", &[1]), ("lab/job", &[1]), ("shop/plain", &[])];
pub const BAD_IMAGE: &str = "app:mistyped";

pub struct App {
    pub key: Key,
    pub name: &'static str,
    pub host: String,
    pub may_call: &'static [usize],
    /// Those of them that its spec names.
    pub callees: BTreeSet<usize>,
    /// Whether it names its callers in `from`.
    pub consents: bool,
    pub is_member: bool,
    pub names_issuer: bool,
    pub reloads: bool,
    /// Its runtime takes one store, which then has the public roots too.
    pub has_runtime: bool,
    pub partner: Option<Listing>,
    /// It has listed the partner's root for callers, at some time.
    pub has_admitted_partner: bool,
    /// Its user provides its ServiceAccount.
    pub has_own_account: bool,
    pub version: u32,
    pub port: u16,
    /// If its certificate has a key store.
    pub store_password: Option<u32>,
    pub replicas: u8,
    pub troubles: BTreeSet<Trouble>,
    /// The part of its spec that no history changes.
    pub fixed: Value,
    pub has_run: bool,
    /// From when the last chain that its template gave counts as expiring, and its root. The files may be lost.
    pub last_chain: Option<(i64, Certificates)>,
    pub past: Past,
}

/// What an app lists a root for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listing {
    CallingOut,
    Callers,
}

impl Listing {
    pub fn choose(rng: &mut Rng) -> Option<Self> {
        rng.choice([None, None, Some(Self::CallingOut), Some(Self::Callers)]).flatten()
    }
}

/// What has happened to an app since the fleet was last at rest.
#[derive(Default)]
pub struct Past {
    /// Its certificate came close to its end, or its root was distrusted.
    pub had_to_move: bool,
    /// It was passed over, or its user put it in a state that its peers had left behind.
    pub was_left_out: bool,
    /// It was created, changed its issuer or its membership, or lost something.
    pub is_newcomer: bool,
    pub was_created: bool,
    /// The operator could not list its namespace.
    pub was_unlistable: bool,
    /// At some moment it had no copy at all.
    pub has_lost_copies: bool,
    /// Its Secret then lacked the root that its pods presented.
    pub was_stranded: bool,
    /// It was stuck, or had no ready pod.
    pub has_lapsed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Suspended,
    Invalid,
    Oversized,
    MissingAccount,
    MissingRoots,
    BadImage,
    /// Its pods run, and are not ready until this ends.
    Unwell,
    /// The pods that are ready stay so, and no other turns ready.
    NewPodsFail,
    /// A Deployment is paused, a StatefulSet is on `OnDelete`, and a CronJob's runs do not end.
    KeepsPods,
}

impl Trouble {
    pub const ALL: [Self; 9] = [
        Self::Suspended,
        Self::Invalid,
        Self::Oversized,
        Self::MissingAccount,
        Self::MissingRoots,
        Self::BadImage,
        Self::Unwell,
        Self::NewPodsFail,
        Self::KeepsPods,
    ];

    /// Whether it keeps the spec from being carried out.
    pub fn blocks_spec(self) -> bool {
        matches!(self, Self::Suspended | Self::Invalid | Self::Oversized | Self::MissingAccount | Self::MissingRoots)
    }
}

pub fn choose_apps(rng: &mut Rng) -> Vec<App> {
    let is_one_application = rng.u8(..6) == 0;
    let app = |(name, may_call): (&'static str, &'static [usize])| {
        let (key, reloads) = (member(name), rng.u8(..6) == 0);
        let is_called = APPS.iter().any(|(_, callees)| callees.iter().any(|it| APPS[*it].0 == name));
        let mut fixed = match rng.u8(..8) {
            _ if !is_called && rng.u8(..3) == 0 => json!({"cronJob": {"schedule": "* * * * *"}}),
            0 | 1 => json!({"statefulSet": {}}),
            2 => json!({"deployment": {"updateStrategy": {"type": "Recreate"}}}),
            _ => json!({}),
        };
        fixed["rollout"] = json!({"onCertificateRenewal": !reloads});
        if is_one_application && name.starts_with("shop/") {
            fixed["applicationName"] = "store".into();
        }
        let partner = Listing::choose(rng).filter(|_| rng.bool());
        App {
            host: format!("{}.{}.svc", key.name, key.namespace),
            key,
            name,
            may_call,
            callees: may_call.iter().take(usize::from(name == "shop/web" || rng.u8(..3) == 0)).copied().collect(),
            consents: true,
            is_member: !may_call.is_empty(),
            names_issuer: rng.u8(..12) == 0,
            reloads,
            has_runtime: rng.u8(..3) == 0,
            partner,
            has_admitted_partner: partner == Some(Listing::Callers),
            has_own_account: rng.u8(..4) == 0,
            version: 1,
            port: 8443,
            store_password: (rng.u8(..10) < if may_call.is_empty() { 4 } else { 1 }).then_some(1),
            replicas: if rng.u8(..6) == 0 { 2 } else { 1 },
            troubles: BTreeSet::new(),
            fixed,
            has_run: false,
            last_chain: None,
            past: Past::default(),
        }
    };
    APPS.into_iter().map(app).collect()
}

impl App {
    pub fn workload(&self) -> Key {
        let kind = match self.fixed.get("statefulSet") {
            _ if self.is_scheduled() => Kind::CronJob,
            Some(_) => Kind::StatefulSet,
            None => Kind::Deployment,
        };
        Key { kind, ..self.key.clone() }
    }

    /// How many it has at rest.
    pub fn wanted_pods(&self) -> usize {
        if self.is_scheduled() { 0 } else { self.replicas.into() }
    }

    pub fn is_scheduled(&self) -> bool {
        self.fixed.get("cronJob").is_some()
    }

    /// Its Certificate, or the Secret that cert-manager fills.
    pub fn tls(&self, kind: Kind) -> Key {
        self.key.sibling(kind, &format!("{}-svc-tls-cm", self.key.name))
    }

    pub fn own_account(&self) -> Key {
        self.key.sibling(Kind::ServiceAccount, &format!("account-of-{}", self.key.name))
    }

    /// Whether the account that its pods run under has gone, so that a restart would only do harm.
    pub fn has_lost_account(&self) -> bool {
        self.has_own_account && self.has(Trouble::MissingAccount)
    }

    pub fn has(&self, trouble: Trouble) -> bool {
        self.troubles.contains(&trouble)
    }

    /// Whether only an emergency may restart its pods.
    pub fn is_frozen(&self) -> bool {
        self.has(Trouble::Suspended) || self.has_lost_account()
    }

    pub fn has_usable_spec(&self) -> bool {
        !self.troubles.iter().any(|it| it.blocks_spec())
    }

    pub fn image(&self) -> String {
        if self.has(Trouble::BadImage) { BAD_IMAGE.to_owned() } else { format!("app:{}", self.version) }
    }

    /// `lab` is admitted as a whole.
    pub fn is_admitted_whole(&self) -> bool {
        &*self.key.namespace == "lab"
    }

    /// Creates the component, or brings its spec up to date.
    pub fn apply(&self, cluster: &mut Cluster) {
        let mut component = cluster.json(&self.key).clone();
        if *component.at("/spec") != self.spec() {
            component["spec"] = self.spec();
            cluster.put(&self.key, component);
        }
    }

    fn spec(&self) -> Value {
        let mut spec = json!({"applicationImage": self.image()});
        if !self.is_scheduled() {
            (spec["replicas"], spec["service"]["port"]) = (self.replicas.into(), self.port.into());
        }
        json::merge(&mut spec, self.fixed.clone());
        if self.has_own_account {
            spec["serviceAccount"] = json!({"name": *self.own_account().name});
        }
        if self.is_member {
            spec["connections"] = self.connections();
            if self.has_runtime {
                spec["trust"]["runtime"] = "python".into();
            }
            if let Some(listing) = self.partner {
                spec["trust"]["configMaps"] = json!([{"name": "partner", "callers": listing == Listing::Callers}]);
            }
        }
        if self.names_issuer {
            spec["service"]["certificate"]["issuerRef"] = json!({"kind": "ClusterIssuer", "name": "company"});
        }
        if let Some(number) = self.store_password {
            let store = json!({"create": true, "password": format!("password-{number}")});
            spec["service"]["certificate"]["keystores"] = json!({"jks": store});
        }
        for trouble in &self.troubles {
            let change = match trouble {
                Trouble::Suspended => json!({"suspend": true}),
                Trouble::Invalid => json!({"pullPolicy": "always"}),
                Trouble::Oversized => json!({"args": vec![""; 1001]}),
                Trouble::MissingAccount if !self.has_own_account => json!({"serviceAccount": {"name": "missing"}}),
                Trouble::MissingRoots if self.is_member => json!({"trust": {"configMaps": [{"name": "missing"}]}}),
                Trouble::KeepsPods if self.workload().kind == Kind::StatefulSet => {
                    json!({"statefulSet": {"updateStrategy": {"type": "OnDelete"}}})
                }
                _ => continue,
            };
            json::merge(&mut spec, change);
        }
        spec
    }

    fn connections(&self) -> Value {
        let by_name = |key: Key| json!({"name": *key.name, "namespace": *key.namespace});
        let to: Value = self.callees.iter().map(|callee| by_name(member(APPS[*callee].0))).collect();
        let callers = APPS.iter().filter(|(_, all)| self.consents && all.iter().any(|it| APPS[*it].0 == self.name));
        let from = callers.map(|(caller, _)| match member(caller) {
            key if &*key.namespace == "lab" => json!({"namespace": "lab"}),
            key => by_name(key),
        });
        json!({"to": to, "from": from.collect::<Value>()})
    }
}
