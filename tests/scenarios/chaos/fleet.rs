//! The users of the chaos test: what they do, and what they expect in the end.

use std::{collections::HashMap, time::Instant};

use super::invariants::{content_of, edit_of, is_usable, mark_of};
use crate::support::{pki::VALID, wait::PATIENCE, *};

const SIZE: usize = 50;
/// Every fifth component brings its own Secret.
const OWN_SECRET_EVERY: usize = 5;
/// An annotation that someone else puts on our Deployments.
const NOTE: &str = "example.com/note";

pub struct App {
    pub name: String,
    pub secret: String,
    /// `None` if it brings its own Secret.
    pub certificate: Option<String>,
    pub edits: u64,
    /// How often its Certificate has been given cause to issue.
    pub issuances: usize,
    is_broken: bool,
    is_annotated: bool,
}

pub struct Fleet {
    ns: Namespace,
    ca: Identity,
    pub apps: Vec<App>,
}

impl Fleet {
    pub fn new(ns: &Namespace) -> Self {
        Self { ns: ns.clone(), ca: Identity::authority("users", VALID), apps: Vec::new() }
    }

    /// Does at least so many deeds, and goes on until `is_enough`.
    pub async fn stir(&mut self, dice: &mut fastrand::Rng, deeds: usize, is_enough: impl Fn() -> bool) {
        let start = Instant::now();
        for _ in 0..deeds {
            self.deed(dice).await;
        }
        while !is_enough() {
            assert!(start.elapsed() < PATIENCE, "the fault never struck");
            self.deed(dice).await;
        }
    }

    async fn deed(&mut self, dice: &mut fastrand::Rng) {
        tokio::time::sleep(millis(40)).await;
        // Components arrive throughout, so that first issuances meet the faults too.
        if self.apps.is_empty() || (self.apps.len() < SIZE && dice.bool()) {
            self.add().await;
        }
        let index = dice.usize(..self.apps.len());
        match dice.u8(..10) {
            0..4 => self.edit(index).await,
            4..7 => self.renew(index).await,
            7 => self.break_secret(index, dice.bool()).await,
            8 => self.annotate(index).await,
            _ => {
                let kind = [SERVICE, NETWORK_POLICY, SERVICE_ACCOUNT][dice.usize(..3)];
                // It may not exist yet, or not again.
                let _ = self.ns.try_delete(kind, &self.apps[index].name).await;
            }
        }
    }

    async fn add(&mut self) {
        let index = self.apps.len();
        let (name, has_own) = (format!("app-{index}"), index % OWN_SECRET_EVERY == 1);
        let secret = format!("{name}-{}", if has_own { "own" } else { "svc-tls-cm" });
        let mut spec = edited_spec(0);
        if has_own {
            spec["service"] = json!({"certificateSecretRef": secret});
        }
        self.ns.create(component(&name, spec)).await;
        self.apps.push(App {
            certificate: (!has_own).then(|| secret.clone()),
            name,
            secret,
            edits: 0,
            issuances: 1,
            // A user's Secret comes late, with the first renewal.
            is_broken: has_own,
            is_annotated: false,
        });
    }

    async fn edit(&mut self, index: usize) {
        let app = &mut self.apps[index];
        app.edits += 1;
        self.ns.patch(COMPONENT, &app.name, json!({"spec": edited_spec(app.edits)})).await;
    }

    async fn renew(&mut self, index: usize) {
        let app = &mut self.apps[index];
        match &app.certificate {
            None => {
                self.ns.apply(self.ca.issue(&[&app.name], VALID).secret(&app.secret)).await;
                app.is_broken = false;
            }
            Some(name) => {
                if self.ns.find(CERTIFICATE, name).await.is_some_and(|it| is_true(&it, "Ready")) {
                    self.ns.trigger_renewal(name).await;
                    app.issuances += 1;
                }
            }
        }
    }

    /// Empties a Secret, or gives it the wrong key. The issuer heals its own at once.
    async fn break_secret(&mut self, index: usize, empties: bool) {
        let app = &mut self.apps[index];
        // A user's Secret that was never good does not hold a first rollout back, unless it is empty.
        let may_mismatch = app.certificate.is_some() || self.ns.find(DEPLOYMENT, &app.name).await.is_some();
        let data = if empties || !may_mismatch {
            json!({"tls.crt": "", "tls.key": "", "ca.crt": ""})
        } else {
            json!({"tls.key": base64(&self.ca.key)})
        };
        if self.ns.try_patch(SECRET, &app.secret, json!({"data": data})).await.is_ok() {
            app.issuances += 1;
            app.is_broken = app.certificate.is_none();
        }
    }

    async fn annotate(&mut self, index: usize) {
        let app = &mut self.apps[index];
        let patch = json!({"metadata": {"annotations": {NOTE: "kept"}}});
        app.is_annotated |= self.ns.try_patch(DEPLOYMENT, &app.name, patch).await.is_ok();
    }

    /// Completes the fleet, and does what only users can: supplies their Secrets.
    pub async fn mend(&mut self) {
        while self.apps.len() < SIZE {
            self.add().await;
        }
        for index in 0..SIZE {
            if self.apps[index].is_broken {
                self.renew(index).await;
            }
        }
    }

    pub async fn check_converged(&self) -> Result<(), String> {
        let mut objects = HashMap::new();
        for kind in [COMPONENT, DEPLOYMENT, SECRET, CERTIFICATE, SERVICE, NETWORK_POLICY, SERVICE_ACCOUNT] {
            let all = self.ns.list(kind).await.into_iter();
            objects.extend(all.map(|object| ((kind, name_of(&object).to_owned()), object)));
        }
        self.apps.iter().try_for_each(|app| {
            app.check_converged(|kind, name| {
                objects.get(&(kind, name.to_owned())).ok_or_else(|| format!("no {} {name}", kind.name))
            })
        })
    }
}

impl App {
    fn check_converged<'a>(&self, get: impl Fn(Kind, &str) -> Result<&'a Value, String>) -> Result<(), String> {
        let (component, deployment) = (get(COMPONENT, &self.name)?, get(DEPLOYMENT, &self.name)?);
        let require = |holds: bool, what: &str| {
            let failure = || format!("{} lacks {what}:\n{}\n{}", self.name, describe(component), describe(deployment));
            holds.then_some(()).ok_or_else(failure)
        };
        for kind in [SERVICE, NETWORK_POLICY, SERVICE_ACCOUNT] {
            require(is_owned_by(get(kind, &self.name)?, component), kind.name)?;
        }
        if let Some(name) = &self.certificate {
            require(!is_true(get(CERTIFICATE, name)?, "Issuing"), "a finished issuance")?;
        }
        let secret = get(SECRET, &self.secret)?;
        require(is_usable(secret), "a usable Secret")?;
        require(mark_of(deployment, &self.secret) == content_of(secret), "the latest certificate")?;
        require(edit_of(deployment) == self.edits, "the latest edit")?;
        require(self.is_annotated == deployment["metadata"]["annotations"][NOTE].is_string(), "its note")?;
        require(component["status"]["observedGeneration"] == self.edits + 1, "a current status")?;
        require(is_true(component, "Ready"), "Ready")
    }
}

fn edited_spec(edit: u64) -> Value {
    json!({"env": [{"name": "EDIT", "value": edit.to_string()}]})
}
