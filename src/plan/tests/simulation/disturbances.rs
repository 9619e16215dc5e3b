//! What users, administrators and bad luck do to a fleet.

use serde_json::{Value, json};

use super::{
    apps::Trouble,
    authorities::{company, custom},
    history::History,
    rules::Outcome,
};
use crate::{
    certs::CertificateState,
    json::Json,
    plan::{
        Kind,
        tests::model::{mounted, template_of},
    },
};

pub const NAMESPACES: [&str; 3] = ["shop", "back", "lab"];

impl History {
    pub fn disturb(&mut self) -> Outcome {
        let app = self.pick_app();
        match self.rng.u8(..112) {
            _ if !self.cluster.has(&self.apps[app].key) => self.create(app),
            0..10 => self.change_some_ca(),
            10..13 => self.distrust(app),
            13..36 => {
                let trouble = self.rng.choice(Trouble::ALL).unwrap();
                self.toggle(app, trouble);
            }
            36..40 => self.mend_someone(),
            40..55 => self.edit(app),
            55..67 => self.administer(app),
            67..80 => self.lose_something(app),
            80..84 => self.stop_the_control_plane(),
            84..86 => self.reach_the_rate_limit(app)?,
            86..88 => self.make_a_change_that_breaks_apps()?,
            88 => self.move_one_callee_and_add_another(),
            89 => self.change_store_password(self.apps.len() - 1),
            90 => self.inherit_an_outdated_key_store(app)?,
            91 => self.lose_copies_beside_an_unlistable_peer()?,
            92..98 => self.change_trust(app),
            98..102 => self.change_public_roots(),
            102..104 => self.tend_database(),
            _ => self.shake(app),
        }
        Ok(())
    }

    pub fn create(&mut self, index: usize) {
        let app = &mut self.apps[index];
        (app.has_run, app.last_chain, app.past.is_newcomer, app.past.was_created) = (false, None, true, true);
        app.apply(&mut self.cluster);
        let mut spec = self.cluster.json(&app.key).at("/spec").clone();
        // An oversized spec has a thousand.
        spec.as_object_mut().unwrap().remove("args");
        self.tell(index, &format!("is created: {spec}"));
    }

    pub fn toggle(&mut self, index: usize, trouble: Trouble) {
        let app = &mut self.apps[index];
        let begins = app.troubles.insert(trouble) || !app.troubles.remove(&trouble);
        let workload = app.workload();
        match trouble {
            Trouble::Unwell | Trouble::NewPodsFail => {
                for pod in self.cluster.pods.iter_mut().filter(|pod| pod.workload == workload) {
                    pod.is_ready &= !app.has(Trouble::Unwell);
                }
                self.cluster.unwell.remove(&workload);
                if app.has(Trouble::Unwell) || app.has(Trouble::NewPodsFail) {
                    self.cluster.unwell.insert(workload);
                }
            }
            Trouble::MissingAccount if app.has_own_account && begins => self.cluster.delete(&app.own_account()),
            Trouble::MissingAccount if app.has_own_account => self.cluster.put(&app.own_account(), json!({})),
            Trouble::KeepsPods if workload.kind == Kind::Deployment && self.cluster.has(&workload) => {
                self.cluster.set_paused(&workload, begins);
            }
            Trouble::KeepsPods if app.is_scheduled() => {
                let now = self.cluster.now.as_second();
                self.cluster.end_runs_at(&workload, if begins { i64::MAX } else { now });
            }
            _ if self.cluster.has(&app.key) => app.apply(&mut self.cluster),
            _ => {}
        }
        self.tell(index, &format!("{} {trouble:?}", if begins { "gets the trouble" } else { "is rid of the trouble" }));
    }

    fn mend_someone(&mut self) {
        let all = self.troubles();
        if let Some((app, trouble)) = self.rng.choice(all) {
            self.toggle(app, trouble);
        }
    }

    fn troubles(&self) -> Vec<(usize, Trouble)> {
        self.apps.iter().enumerate().flat_map(|(index, app)| app.troubles.iter().map(move |it| (index, *it))).collect()
    }

    fn edit(&mut self, index: usize) {
        let app = &mut self.apps[index];
        let event = match (self.rng.u8(..14), self.rng.choice(app.may_call), app.store_password) {
            (0..4, Some(callee), _) => {
                let begins = app.callees.insert(*callee) || !app.callees.remove(callee);
                format!("{} {}", if begins { "calls" } else { "stops calling" }, self.apps[*callee].name)
            }
            (0..4, None, _) => {
                (app.is_member, app.past.is_newcomer) = (!app.is_member, true);
                format!("is a member: {}", app.is_member)
            }
            (4 | 5, ..) => {
                app.replicas = self.rng.u8(..3);
                format!("is scaled to {}", app.replicas)
            }
            (6 | 7, ..) => {
                (app.names_issuer, app.past.is_newcomer) = (!app.names_issuer, true);
                format!("names the company's issuer: {}", app.names_issuer)
            }
            // Inherent: its callers keep the address meanwhile, and nobody keeps the two in step.
            (8, ..) => {
                (app.consents, app.past.was_left_out) = (!app.consents, true);
                format!("admits its callers: {}", app.consents)
            }
            (9, ..) => return self.change_port(index),
            (_, _, Some(_)) => return self.change_store_password(index),
            _ => return self.change_image(index),
        };
        self.apply(index, &event);
    }

    pub fn change_image(&mut self, app: usize) {
        self.apps[app].version += 1;
        self.apply(app, "gets a new image");
    }

    pub fn change_port(&mut self, app: usize) {
        self.apps[app].port += 1;
        self.apply(app, "gets a new port");
    }

    /// Creates the component too, if it is missing.
    pub fn apply(&mut self, app: usize, event: &str) {
        if !self.cluster.has(&self.apps[app].key) {
            self.create(app);
        }
        self.apps[app].apply(&mut self.cluster);
        self.tell(app, event);
    }

    /// As `reissue --now`.
    pub fn reissue_at_once(&mut self, app: usize) {
        let (cluster, certificate) = (&mut self.cluster, self.apps[app].tls(Kind::Certificate));
        if cluster.has(&certificate) {
            let revision = cluster.json(&certificate).number("/status/revision").unwrap_or(0) + 1;
            cluster.annotate(&certificate, CertificateState::URGENT_REVISION, &revision.to_string());
            cluster.start_issuance(&certificate);
            self.tell(app, "is reissued with --now");
        }
    }

    fn administer(&mut self, app: usize) {
        let (cluster, namespace) = (&mut self.cluster, self.rng.choice(NAMESPACES));
        let event = match self.rng.u8(..7) {
            0 | 1 => {
                cluster.settings.holds_rotation ^= true;
                format!("holdRotation is {}", cluster.settings.holds_rotation)
            }
            2 => {
                cluster.pass_over(self.apps[app].name);
                format!("passOver is {}", self.apps[app].name)
            }
            3 | 4 => {
                cluster.unlistable = cluster.unlistable.xor(namespace);
                format!("the namespace that cannot be listed is {:?}", cluster.unlistable)
            }
            _ => {
                cluster.out_of_quota = cluster.out_of_quota.xor(namespace);
                return self.note(format!("the namespace that is out of quota is {:?}", self.cluster.out_of_quota));
            }
        };
        self.operator.wake_all(&self.cluster);
        self.note(event);
    }

    fn shake(&mut self, index: usize) {
        let (cluster, app) = (&mut self.cluster, &mut self.apps[index]);
        let (certificate, workload) = (app.tls(Kind::Certificate), app.workload());
        let pod = self
            .rng
            .choice((0..cluster.pods.len()).filter(|it| cluster.pods[*it].workload == workload).collect::<Vec<_>>());
        let event = match (self.rng.u8(..12), pod) {
            (0..3, _) => {
                cluster.start_issuance(&certificate);
                "is renewed"
            }
            (3..6, _) => return self.reissue_at_once(index),
            (6 | 7, Some(pod)) => {
                cluster.pods[pod].is_terminating = true;
                "has a pod evicted"
            }
            (8, Some(pod)) => {
                cluster.restart_container(pod);
                "has a container restarted"
            }
            (9, _) if cluster.has(&workload) && cluster.undo_rollout(&workload) => {
                self.note_return_to_earlier_template(index);
                "has its rollout undone"
            }
            _ => {
                let copies = cluster.keys(&[Kind::Copy]);
                cluster.delete(&app.key);
                cluster.collect_garbage();
                self.lost.extend(copies.into_iter().filter(|copy| !cluster.has(copy)));
                "is deleted"
            }
        };
        self.tell(index, event);
    }

    /// Inherent: the operator may be deleting that template's copy at this moment, and its peers may have moved on.
    pub fn note_return_to_earlier_template(&mut self, index: usize) {
        let (app, workload): (_, &Value) = (&self.apps[index], self.cluster.json(&self.apps[index].workload()));
        let names = ["rco-trust", "rco-trust-public"].map(|volume| mounted(template_of(workload), volume));
        self.lost.extend(names.into_iter().flatten().map(|name| app.key.sibling(Kind::Copy, name)));
        self.apps[index].past.was_left_out = true;
    }

    /// Everything that needs a person is put right.
    pub fn stop_the_faults(&mut self) {
        self.note("the faults stop".to_owned());
        self.troubles().into_iter().for_each(|(app, trouble)| self.toggle(app, trouble));
        for index in 0..self.apps.len() {
            let app = &mut self.apps[index];
            app.consents = true;
            if self.cluster.has(&app.key) {
                app.apply(&mut self.cluster);
            } else if self.apps.iter().any(|caller| caller.callees.contains(&index)) {
                self.create(index);
            }
            let workload = self.apps[index].workload();
            if *self.cluster.json(&workload).at("/spec/paused") == true {
                self.cluster.set_paused(&workload, false);
            }
        }
        for secret in [company(), custom()] {
            if self.is_unusable(&secret) {
                self.replace_ca(&secret);
            }
        }
        self.list_roots(self.ca_in(&company()));
        if self.lacks_public_roots() {
            self.list_public_roots();
        }
        let cluster = &mut self.cluster;
        (cluster.settings.holds_rotation, cluster.settings.passed_over) = Default::default();
        (cluster.unlistable, cluster.out_of_quota) = (None, None);
        self.operator.wake_all(&self.cluster);
    }
}
