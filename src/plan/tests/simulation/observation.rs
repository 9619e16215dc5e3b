//! What the oracle sees: pods, the bytes that they hold, and statuses.

use std::{cell::RefCell, collections::HashMap};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    apps::{BAD_IMAGE, Trouble},
    authorities::company,
    history::{HOUR, History},
    verifier::{Certificate, Certificates, Verdict, verify},
};
use crate::{
    json::Json,
    plan::{
        Key, Kind,
        tests::model::{Files, ModelPod, template_of},
    },
};

/// Each file is parsed once.
#[derive(Default)]
pub struct Parsed(RefCell<HashMap<String, Certificates, foldhash::fast::FixedState>>);

impl Parsed {
    pub fn base64(&self, text: &str) -> Certificates {
        self.get(text, || Certificate::all_in(&BASE64_STANDARD.decode(text).unwrap()))
    }

    pub fn pem(&self, text: &str) -> Certificates {
        self.get(text, || Certificate::all_in(text.as_bytes()))
    }

    fn get(&self, text: &str, parse: impl FnOnce() -> Certificates) -> Certificates {
        let known = self.0.borrow().get(text).cloned();
        known.unwrap_or_else(|| self.0.borrow_mut().entry(text.to_owned()).or_insert(parse()).clone())
    }
}

/// A pod that has started, whether or not it is ready yet, or one that could start at any moment.
pub struct Instance<'a> {
    pub app: usize,
    pub pod: Option<&'a ModelPod>,
    pub chain: Certificates,
    /// The `ca.crt` beside its certificate.
    pub issuer: Certificates,
    /// Only members have one.
    pub store: Option<Certificates>,
    /// The part of it that verifies callers.
    pub callers: Certificates,
    /// What its runtime calls out with, if that is a store with public roots.
    pub public: Option<Certificates>,
    /// The callees whose address it has.
    pub callees: Vec<usize>,
}

pub struct Observation<'a> {
    pub history: &'a History,
    pub instances: Vec<Instance<'a>>,
}

impl Instance<'_> {
    fn whole_chain(&self) -> impl Iterator<Item = &Certificate> {
        self.chain.iter().chain(&*self.issuer)
    }

    /// Every CA that it presents or trusts.
    pub fn authorities(&self) -> impl Iterator<Item = &Certificate> {
        self.whole_chain().skip(1).chain(self.store.iter().flat_map(|store| store.iter()))
    }

    pub fn calls_out_with(&self) -> Option<&Certificates> {
        self.public.as_ref().or(self.store.as_ref())
    }

    pub fn ends(&self) -> i64 {
        self.whole_chain().map(|it| it.ends).min().unwrap()
    }

    /// For how long before its end the chain counts as expiring: a twelfth of its span, and at most an hour.
    pub fn last_call(&self) -> i64 {
        let starts = self.whole_chain().map(|it| it.starts).max().unwrap();
        ((self.ends() - starts) / 12).min(HOUR)
    }

    pub fn is_expiring(&self, now: i64) -> bool {
        now >= self.ends() - self.last_call()
    }

    pub fn is_serving(&self) -> bool {
        self.pod.is_some_and(ModelPod::is_serving)
    }
}

impl History {
    pub fn observe(&self) -> Observation<'_> {
        let (cluster, mut instances) = (&self.cluster, Vec::new());
        for (index, app) in self.apps.iter().enumerate().filter(|(_, app)| cluster.has(&app.key)) {
            let key = app.workload();
            let mut add = |pod, template: &Value, own: &Files, read: &Files| {
                let variables = template.items("/spec/containers/0/env");
                let has_address =
                    |callee: &usize| variables.iter().any(|it| it.text("/value").contains(&self.apps[*callee].host));
                instances.push(Instance {
                    app: index,
                    pod,
                    chain: self.parsed.base64(own.chain.as_ref().unwrap()),
                    issuer: self.parsed.base64(own.issuer.as_deref().unwrap_or_default()),
                    store: read.roots.as_ref().map(|store| self.parsed.base64(store)),
                    callers: self.parsed.base64(read.callers.as_deref().unwrap_or_default()),
                    public: read.public.as_ref().map(|store| self.parsed.base64(store)),
                    callees: app.may_call.iter().copied().filter(has_address).collect(),
                });
            };
            for pod in cluster.pods.iter().filter(|pod| pod.workload == key && !cluster.is_deserted(pod)) {
                // One that is told to end before it is ready never takes a call.
                let Some(read) = pod.files.as_deref().filter(|_| pod.is_ready || !pod.is_terminating) else { continue };
                let reloaded = if app.reloads { cluster.files(&key, &pod.template) } else { None };
                add(Some(pod), &pod.template, reloaded.as_ref().unwrap_or(read), read);
            }
            let template = template_of(cluster.json(&key));
            if !template.is_null()
                && let Some(files) = cluster.files(&key, template)
            {
                add(None, template, &files, &files);
            }
        }
        Observation { history: self, instances }
    }
}

impl Observation<'_> {
    pub fn existing(&self) -> impl Iterator<Item = usize> {
        (0..self.history.apps.len()).filter(|app| self.history.cluster.has(&self.history.apps[*app].key))
    }

    pub fn of(&self, app: usize) -> impl Iterator<Item = &Instance<'_>> {
        self.instances.iter().filter(move |it| it.app == app)
    }

    pub fn template(&self, app: usize) -> Option<&Instance<'_>> {
        self.of(app).find(|it| it.pod.is_none())
    }

    pub fn status(&self, app: usize) -> &Value {
        self.history.cluster.json(&self.history.apps[app].key).at("/status")
    }

    pub fn verdict(&self, presenter: &Instance, store: &[Certificate]) -> Verdict {
        verify(&presenter.chain, store, &self.history.apps[presenter.app].host, self.history.now())
    }

    /// Whether the one has the other's address, and its consent.
    pub fn calls(&self, caller: &Instance, callee: &Instance) -> bool {
        caller.callees.contains(&callee.app) && self.history.apps[callee.app].consents
    }

    /// Those that count as connected with an app where it is a matter of whom to wait for.
    pub fn connected_with(&self, app: usize) -> impl Iterator<Item = usize> {
        let apps = &self.history.apps;
        let is_caller = move |caller: usize, callee: usize| {
            apps[caller].callees.contains(&callee)
                || (apps[caller].is_admitted_whole() && apps[caller].may_call.contains(&callee))
                || self.of(caller).any(|it| it.callees.contains(&callee))
        };
        let application = |app: usize| apps[app].fixed.get("applicationName");
        let is_sibling = move |other| application(app).is_some() && application(app) == application(other);
        (0..apps.len()).filter(move |it| *it != app && (is_caller(app, *it) || is_caller(*it, app) || is_sibling(*it)))
    }

    /// Whether the operator can write what its pods need.
    pub fn is_within_reach(&self, app: usize) -> bool {
        let (cluster, namespace) = (&self.history.cluster, Some(&*self.history.apps[app].key.namespace));
        cluster.unlistable != namespace && cluster.out_of_quota != namespace && !self.has_unusable_issuer(app)
    }

    /// A generated CA does not count, since the operator replaces that by itself.
    fn has_unusable_issuer(&self, app: usize) -> bool {
        let secret = self.history.ca_secret_of(app);
        &*secret.name != "rco-ca-tls" && self.history.is_unusable(&secret)
    }

    /// Whether a new template leads to new pods that are ready.
    pub fn replaces_pods(&self, app: usize) -> bool {
        let (cluster, key) = (&self.history.cluster, self.history.apps[app].workload());
        !self.keeps_pods(app) && self.image(app) != BAD_IMAGE && !cluster.unwell.contains(&key)
    }

    fn keeps_pods(&self, app: usize) -> bool {
        let workload = self.workload(app);
        let it = &self.history.apps[app];
        *workload.at("/spec/paused") == true
            || workload.text("/spec/updateStrategy/type") == "OnDelete"
            || (it.is_scheduled() && it.has(Trouble::KeepsPods))
    }

    pub fn pod_template(&self, app: usize) -> &Value {
        template_of(self.workload(app))
    }

    /// Whether it has a ready pod, or could start a run.
    pub fn is_up(&self, app: usize) -> bool {
        self.of(app).any(|it| it.is_serving() || (self.history.apps[app].is_scheduled() && it.pod.is_none()))
    }

    pub fn workload(&self, app: usize) -> &Value {
        self.history.cluster.json(&self.history.apps[app].workload())
    }

    pub fn image(&self, app: usize) -> &str {
        self.pod_template(app).text("/spec/containers/0/image")
    }

    /// Whether it has no ready pod, and nothing else is wrong with it. So it has no call to lose.
    pub fn is_only_down(&self, app: usize) -> bool {
        !self.is_up(app)
            && !self.history.apps[app].is_scheduled()
            && !self.history.apps[app].is_frozen()
            && !self.keeps_pods(app)
            && self.is_within_reach(app)
    }

    /// Whether it has no copy, and has pods under a root that its Secret no longer has.
    pub fn is_stranded(&self, app: usize) -> bool {
        let (history, it) = (self.history, &self.history.apps[app]);
        let root = history.parsed.base64(history.cluster.json(&it.tls(Kind::Secret)).text("/data/ca.crt"));
        let has_left = |(_, former): &(_, Certificates)| {
            !root.iter().any(|it| it.has_name_and_key_of(&former[0]) && it.key_id == former[0].key_id)
        };
        it.past.has_lost_copies
            && self.template(app).is_none()
            && (self.of(app).any(|instance| self.verdict(instance, &root).is_err())
                || (self.of(app).next().is_none() && it.last_chain.as_ref().is_some_and(has_left)))
    }

    /// Whether it admits a caller in a namespace that cannot be listed.
    pub fn admits_unseen(&self, app: usize) -> bool {
        let (apps, unlistable) = (&self.history.apps, self.history.cluster.unlistable);
        apps[app].consents && apps.iter().any(|it| it.may_call.contains(&app) && unlistable == Some(&it.key.namespace))
    }

    /// Whether only a person can get it to take its part in a change.
    pub fn is_stuck(&self, app: usize) -> bool {
        self.history.apps[app].is_frozen()
            || (self.workload(app).is_null()
                && self.history.apps[app].has_run
                && !self.history.apps[app].has_usable_spec())
            || (self.history.apps[app].has_run && self.template(app).is_none() && self.admits_unseen(app))
            || self.is_halted(app)
            || !self.is_within_reach(app)
            || !self.replaces_pods(app)
    }

    /// Its spec cannot be carried out, so its Certificate stays with an issuer that its neighbours have left.
    pub fn must_keep_former_issuer(&self, app: usize) -> bool {
        let (history, it) = (self.history, &self.history.apps[app]);
        let issuer = || history.cluster.json(&it.tls(Kind::Certificate)).text("/spec/issuerRef/name");
        !it.has_usable_spec() && (issuer() == "company") != (history.ca_secret_of(app) == company())
    }

    pub fn is_halted(&self, app: usize) -> bool {
        self.status(app).items("/conditions").iter().any(|it| it.text("/message").contains("maxFailedRollouts"))
    }

    /// The certificate of the CA that should sign for an app, and its root.
    pub fn present_ca(&self, app: usize) -> Option<(Certificates, Certificates)> {
        let secret = self.history.cluster.json(&self.history.ca_secret_of(app)).get("data")?;
        let file = |name| Some(self.history.parsed.base64(secret.get(name)?.as_str()?));
        file("tls.crt").zip(file("ca.crt"))
    }

    /// Whether its certificate is from that CA, and is good for a client that has only that CA's root.
    pub fn is_on_present_ca(&self, instance: &Instance) -> bool {
        let leaf = &instance.chain[0];
        self.present_ca(instance.app).is_some_and(|(ca, root)| {
            leaf.points_to(&ca[0]) && leaf.is_signed_by(&ca[0]) && self.verdict(instance, &root).is_ok()
        })
    }

    /// A change behind a ClusterIssuer shows only in what it issues.
    pub fn can_know_present_ca(&self, app: usize) -> bool {
        let (history, cluster) = (self.history, &self.history.cluster);
        let Some((ca, _)) = self.present_ca(app) else { return false };
        let shows_it = |secret: &Key| {
            let chain =
                history.parsed.base64(cluster.json(secret).at("/data").get("tls.crt").map_or("", |it| it.text("")));
            let expected = ca.iter().filter(|it| !it.points_to(it));
            chain.first().is_some_and(|leaf| leaf.points_to(&ca[0]) && leaf.is_signed_by(&ca[0]))
                && chain[1..].iter().map(|it| &it.issuer).eq(expected.map(|it| &it.issuer))
        };
        history.ca_secret_of(app) != company()
            || (!history.lists_old_root
                && cluster.settings.service_issuer_roots.is_none()
                && cluster.keys(&[Kind::Secret]).iter().any(|key| key.name.starts_with("rco-probe") && shows_it(key)))
    }
}
