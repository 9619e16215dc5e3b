//! What administrators do with CAs.

use serde_json::json;

use super::{
    history::{HOUR, History},
    log::labels,
};
use crate::plan::{
    Key, Kind,
    tests::model::{Ca, DAY, Issued, KeyId},
};

pub const OWN_NAMESPACE: &str = "runtime-component-operator";
/// How long before a CA's end its administrator replaces it, at the latest.
pub const GOOD_TIME: i64 = 2 * HOUR;
const ROOTS: &str = "company-roots";

pub fn company() -> Key {
    Key::new(Kind::Secret, "", "company")
}

pub fn custom() -> Key {
    Key::new(Kind::Secret, "shop", "rco-custom-ca-tls")
}

impl History {
    pub fn ca_in(&self, secret: &Key) -> Option<Ca> {
        Issued::read(self.cluster.json(secret)).map(|it| it.signer)
    }

    /// The Secret of the CA that should sign for an app, as the manual has it.
    pub fn ca_secret_of(&self, app: usize) -> Key {
        let app = &self.apps[app];
        match &self.cluster.settings.service_issuer {
            _ if app.names_issuer => company(),
            _ if app.key.namespace == custom().namespace && self.cluster.has(&custom()) => custom(),
            Some(_) => company(),
            None => app.key.sibling(Kind::Secret, "rco-ca-tls"),
        }
    }

    /// Whether only its administrator can make a CA's Secret of use again.
    pub fn is_unusable(&self, secret: &Key) -> bool {
        let is_possible = !self.cluster.settings.distrusted_roots.is_empty() || *secret == custom();
        is_possible
            && Issued::read(self.cluster.json(secret)).is_some_and(|it| it.lacks_root || self.is_distrusted(it.signer))
    }

    fn label(&self, cas: impl IntoIterator<Item = Ca>) -> String {
        labels(&self.parsed.pem(&cas.into_iter().map(Ca::pem).collect::<String>()))
    }

    fn is_distrusted(&self, ca: Ca) -> bool {
        let distrusted = &self.cluster.settings.distrusted_roots;
        !distrusted.is_empty() && distrusted.contains(&ca.root().id())
    }

    pub fn set_up_company(&mut self) {
        let ends = self.now() + GOOD_TIME + self.rng.i64(600..HOUR);
        let intermediate = |parent| Ca::Itself(0).under(parent);
        let ca = match self.rng.u8(..10) {
            0 => Ca::Other.but(|it| it.expires = ends),
            1 => intermediate(Ca::Other.but(|it| it.expires = ends)),
            2 => intermediate(Ca::Other).but(|it| it.expires = ends),
            3 | 4 => intermediate(Ca::Other),
            _ => Ca::Other,
        };
        if self.rng.u8(..3) > 0 {
            self.cluster.settings.service_issuer = "ClusterIssuer/company".parse().ok();
        }
        if self.rng.u8(..5) == 0 {
            self.cluster.settings.service_issuer_roots = Some(ROOTS.into());
        }
        self.install(&company(), ca);
        self.cluster.put_company_ca(ca);
    }

    pub fn change_some_ca(&mut self) {
        let app = self.pick_app();
        self.change_ca_of(app);
    }

    pub fn change_ca_of(&mut self, app: usize) {
        let secret = self.ca_secret_of(app);
        match self.rng.u8(..10) {
            0 => {
                let setting = &mut self.cluster.settings.service_issuer;
                *setting = setting.take().xor("ClusterIssuer/company".parse().ok());
                self.note(format!("serviceIssuer is set: {}", self.cluster.settings.service_issuer.is_some()));
                self.operator.wake_all(&self.cluster);
                self.apps.iter_mut().for_each(|app| app.past.is_newcomer |= &*app.key.namespace != "shop");
            }
            1 if self.cluster.has(&custom()) => {
                self.cluster.delete(&custom());
                self.note("the custom CA goes".to_owned());
            }
            1 | 2 => self.replace_ca(&custom()),
            _ if [company(), custom()].contains(&secret) => self.replace_ca(&secret),
            3..6 => {
                self.cluster.delete(&secret);
                self.note(format!("Secret {secret} is deleted"));
            }
            _ => {
                if self.rng.bool() {
                    self.cluster.key_id = if self.cluster.key_id == KeyId::Sha1 { KeyId::Sha256 } else { KeyId::Sha1 };
                }
                let certificate = secret.sibling(Kind::Certificate, "rco-ca-cert");
                self.cluster.start_issuance(&certificate);
                self.note(format!("{certificate} is renewed, with key identifiers by {:?}", self.cluster.key_id));
            }
        }
    }

    /// By one that lasts, and that is not distrusted.
    pub fn replace_ca(&mut self, secret: &Key) {
        let present = self.ca_in(secret).unwrap_or(Ca::Custom);
        let ca = loop {
            let ca = self.successor(present);
            let lasts = ca.chain().all(|it| it.profile().expires > self.now() + 2000 * DAY);
            // A stated limit: an intermediate that comes back is taken for one of several that the issuer uses in turn.
            // So is a root that signs by itself again.
            let is_under_same_root = ca != ca.root() || present.root().is_renewal_of(ca);
            let has_come_back = is_under_same_root
                && self.authorities.iter().any(|it| it.is_renewal_of(ca))
                && !ca.is_renewal_of(present);
            if lasts && !has_come_back && !self.is_distrusted(ca) && !self.has_namesake(ca) && ca.chain().count() <= 3 {
                break ca;
            }
        };
        self.install(secret, ca);
        if *secret == company() && self.rng.u8(..4) > 0 {
            self.cluster.renew_probes();
            self.note("the probes are renewed".to_owned());
        }
    }

    fn successor(&mut self, present: Ca) -> Ca {
        let (key, now) = (self.rng.u64(10_000..1_000_000), self.now());
        let renewed = present.but(|it| (it.starts, it.expires) = (now - 60, now + 3650 * DAY));
        let fresh = Ca::Custom.but(|it| (it.name, it.key) = (format!("CA {key}"), key));
        match self.rng.u8(..14) {
            0 => renewed,
            1 => renewed.but(|it| it.name = format!("CA {key}")),
            2 => renewed.but(|it| it.key = key),
            3 => renewed.but(|it| it.key_id = if it.key_id == KeyId::Sha1 { KeyId::Sha256 } else { KeyId::Sha1 }),
            4 => fresh.but(|it| it.key_id = KeyId::Absent),
            // A new intermediate, which is also what a root looks like while it is cross-signed.
            5 | 6 => fresh.under(present.root()),
            7 | 8 => renewed.but(|it| it.parent = None),
            9 => fresh.under(present.root()).but(|it| it.permitted = &["svc", "cluster.local"]),
            10 | 11 => self.rng.choice(&self.authorities).copied().unwrap_or(fresh),
            _ => fresh,
        }
    }

    /// Inherent: OpenSSL tries only one of two CAs of one name, unless both have key identifiers. No order of steps
    /// helps, so no history has such a pair.
    fn has_namesake(&self, ca: Ca) -> bool {
        let new = ca.profile();
        let mut earlier = self.authorities.iter().flat_map(|it| it.chain()).map(Ca::profile);
        earlier.any(|it| {
            // Nor against the JDK, which cuts a chain at the name and key of a root, whatever its key identifier.
            let is_cut_short =
                it.key == new.key && it.key_id != new.key_id && it.parent.is_some() != new.parent.is_some();
            it.name == new.name
                && (is_cut_short || (it.key != new.key && [it.key_id, new.key_id].contains(&KeyId::Absent)))
        })
    }

    fn install(&mut self, secret: &Key, ca: Ca) {
        if *secret == company() {
            self.list_roots(self.ca_in(secret).into_iter().chain([ca]));
        }
        self.cluster.put_ca_at(secret, ca);
        self.authorities.push(ca);
        self.note(format!("the CA in {} is {}", secret.name, self.label(ca.chain())));
        if *secret == custom() && ca != ca.root() && !self.is_ending && self.rng.u8(..4) == 0 {
            self.cluster.change_secret(&secret.name, |it| it.lacks_root = true);
            self.note("that Secret lacks the root".to_owned());
        }
        if *secret == company() && (self.rng.bool() || self.is_ending) {
            self.list_roots([ca]);
        }
    }

    /// For `serviceIssuerRoots`. Returns whether that changed the list.
    pub fn list_roots(&mut self, cas: impl IntoIterator<Item = Ca>) -> bool {
        let mut roots: Vec<_> = cas.into_iter().map(Ca::root).collect();
        roots.dedup();
        let data = json!({"ca.crt": roots.iter().map(|root| root.pem()).collect::<String>()});
        let list = Key::new(Kind::ConfigMap, OWN_NAMESPACE, ROOTS);
        let is_new = self.cluster.settings.service_issuer_roots.is_some() && self.cluster.json(&list)["data"] != data;
        if is_new {
            self.cluster.put(&list, json!({"data": data}));
            self.note(format!("serviceIssuerRoots lists {}", self.label(roots.clone())));
        }
        self.lists_old_root = self.cluster.settings.service_issuer_roots.is_some() && roots.len() > 1;
        is_new
    }

    /// Mostly after replacing the CA, as the manual says.
    pub fn distrust(&mut self, app: usize) {
        let secret = self.ca_secret_of(app);
        let pod = self.cluster.pods.iter().find(|pod| pod.workload == self.apps[app].workload());
        let served = if self.rng.bool() { pod.and_then(|pod| pod.signer) } else { None };
        let Some(leaked) = served.or(self.ca_in(&secret)).map(Ca::root) else { return };
        self.cluster.settings.distrusted_roots.push(leaked.id());
        self.operator.wake_all(&self.cluster);
        self.note(format!("{} is distrusted", self.label([leaked])));
        for secret in [company(), custom()] {
            if self.is_unusable(&secret) && self.rng.u8(..4) > 0 {
                self.replace_ca(&secret);
            }
        }
    }
}
