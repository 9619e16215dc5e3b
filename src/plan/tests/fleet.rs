//! Members in several namespaces of the model, and the invariant that holds between them.

use std::{collections::BTreeMap, rc::Rc};

use serde_json::{Value, json};

use super::model::{APP, Ca, Cluster, Holdings, key, template_of};
use crate::{
    json::{self, Json},
    plan::{Key, Kind, settings::passed_over::PassedOver},
};

/// From `namespace/name`.
pub fn member(name: &str) -> Key {
    let (namespace, name) = name.split_once('/').unwrap();
    Key::new(Kind::Component, namespace, name)
}

pub fn connections(to: &[&str], from: &[&str]) -> Value {
    let entries = |names: &[&str]| -> Value {
        names
            .iter()
            .map(|name| member(name))
            .map(|key| json!({"name": *key.name, "namespace": *key.namespace}))
            .collect()
    };
    json!({"connections": {"to": entries(to), "from": entries(from)}})
}

/// A pod that runs, or one that its template could start at any moment.
struct Instance<'a> {
    workload: &'a Key,
    template: &'a Value,
    holds: Rc<Holdings>,
}

impl Cluster {
    pub fn empty() -> Self {
        let mut cluster = Self::with(json!({}));
        cluster.delete(&key(Kind::Component, APP));
        cluster
    }

    pub fn on_company_ca(ca: Ca) -> Self {
        let mut cluster = Self::empty();
        cluster.put_company_ca(ca);
        cluster.settings.service_issuer = "ClusterIssuer/company".parse().ok();
        cluster
    }

    pub fn add(&mut self, name: &str, spec: Value) {
        let mut component = json!({"spec": {"applicationImage": "app:1"}});
        json::merge(&mut component, json!({"spec": spec}));
        self.put(&member(name), component);
    }

    pub fn change(&mut self, name: &str, spec: Value) {
        self.patch(&member(name), json!({"spec": spec}));
    }

    pub fn pass_over(&mut self, name: &str) {
        self.settings.passed_over = PassedOver::parse([name]).unwrap().into();
    }

    pub fn status_of(&self, name: &str) -> &Value {
        self.json(&member(name)).at("/status")
    }

    /// The reason and the message.
    pub fn condition_of(&self, name: &str, type_: &str) -> (&str, &str) {
        let condition = self.json(&member(name)).condition(type_).unwrap_or(&Value::Null);
        (condition.text("/reason"), condition.text("/message"))
    }

    pub fn child_of(&self, name: &str, kind: Kind) -> &Value {
        self.json(&Key { kind, ..member(name) })
    }

    pub fn template_of(&self, name: &str) -> &Value {
        let workloads = Kind::PRESENTING.map(|kind| self.child_of(name, kind));
        template_of(workloads.into_iter().find(|it| !it.is_null()).unwrap_or(&Value::Null))
    }

    pub fn variable(&self, name: &str, variable: &str) -> Option<&str> {
        let all = self.template_of(name).items("/spec/containers/0/env");
        all.iter().find(|it| it.text("/name") == variable).map(|it| it.text("/value"))
    }

    /// The CA that signed the certificate of a member's next pod, and those that the pod will trust.
    pub fn holds(&self, name: &str) -> (Option<Ca>, Vec<Ca>) {
        let holds = self.holdings(&member(name), self.template_of(name)).flatten().unwrap();
        (holds.leaf.as_ref().map(|leaf| leaf.signer), holds.trusts.clone())
    }

    /// The CAs whose clients that pod will let in.
    pub fn lets_in(&self, name: &str) -> Vec<Ca> {
        self.holdings(&member(name), self.template_of(name)).flatten().unwrap().lets_in.clone()
    }

    pub fn renew(&mut self, name: &str) {
        let member = member(name);
        self.start_issuance(&member.sibling(Kind::Certificate, &format!("{}-svc-tls-cm", member.name)));
    }

    pub fn renew_probes(&mut self) {
        self.wait(2);
        let probes = self.keys(&[Kind::Certificate]).into_iter().filter(|key| key.name.starts_with("rco-probe"));
        probes.for_each(|probe| self.start_issuance(&probe));
    }

    /// Lets forty minutes pass, in steps, and checks the invariant at each. Returns how often each app has rolled.
    pub fn run_its_course(&mut self) -> BTreeMap<String, usize> {
        let templates = |cluster: &Self| -> BTreeMap<_, _> {
            let template = |key: Key| (key.to_string(), template_of(cluster.json(&key)).clone());
            cluster.keys(&[Kind::Deployment, Kind::CronJob]).into_iter().map(template).collect()
        };
        let (mut rolls, mut before) = (BTreeMap::new(), templates(self));
        for _ in 0..8 {
            let is_quiet = (0..200).any(|_| {
                let moved = self.run_operator() | self.run_cert_manager() | self.run_pods();
                self.check_trust().unwrap();
                let after = templates(self);
                for name in before.keys().filter(|name| after.get(*name).is_some_and(|it| *it != before[*name])) {
                    *rolls.entry(name.clone()).or_default() += 1;
                }
                before = after;
                !moved
            });
            assert!(is_quiet, "the cluster never comes to rest");
            self.wait(300);
        }
        rolls
    }

    /// No member's pod can present a certificate whose root is missing from a pod that is connected with it.
    pub fn check_trust(&self) -> Result<(), String> {
        let (mut instances, workloads) = (Vec::new(), self.keys(&Kind::PRESENTING));
        let pods = self.pods.iter().filter(|pod| !self.is_deserted(pod));
        let templates = workloads.iter().map(|key| (key, template_of(self.json(key)), None));
        for (workload, template, read) in
            pods.map(|pod| (&pod.workload, &pod.template, pod.holds.clone())).chain(templates)
        {
            let Some(now) = self.holdings(workload, template) else { continue };
            let now = now.ok_or_else(|| format!("a pod of {workload} could not start, since its copy has gone"))?;
            let read = read.filter(|read| *read != now);
            instances.extend(read.into_iter().chain([now]).map(|holds| Instance { workload, template, holds }));
        }
        instances
            .retain(|it| !self.settings.passed_over.contains(&Key { kind: Kind::Component, ..it.workload.clone() }));
        for (server, client) in instances.iter().flat_map(|one| instances.iter().map(move |other| (one, other))) {
            let Some(ca) = server.holds.leaf.as_ref().map(|leaf| leaf.signer) else { continue };
            let shows_it_as_caller = self.calls(server, client) && client.holds.leaf.is_some();
            let trusts = match server.workload == client.workload || shows_it_as_caller {
                true => &client.holds.lets_in,
                false if self.calls(client, server) => &client.holds.trusts,
                false => continue,
            };
            if !trusts.contains(&ca) {
                return Err(format!(
                    "{} can present {ca:?}, and a pod of {} trusts {trusts:?}",
                    server.workload, client.workload
                ));
            }
        }
        Ok(())
    }

    fn calls(&self, caller: &Instance, callee: &Instance) -> bool {
        let host = format!("//{}.{}.svc:", callee.workload.name, callee.workload.namespace);
        let from = self.json(&Key { kind: Kind::Component, ..callee.workload.clone() }).items("/spec/connections/from");
        caller.template.items("/spec/containers/0/env").iter().any(|it| it.text("/value").contains(&host))
            && from.iter().any(|it| *it.text("/name") == *caller.workload.name)
    }
}
