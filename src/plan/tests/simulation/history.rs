//! One history: a fleet comes up, is disturbed a few times, and must come to rest.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    apps::{App, BAD_IMAGE, choose_apps},
    coverage::Case,
    observation::Parsed,
    operator::Operator,
    rules::{Outcome, Rule},
    steps::Task,
};
use crate::{
    json::Json,
    plan::{
        Key, Kind,
        tests::model::{Ca, Cluster, DAY, START},
    },
};

pub const HOUR: i64 = 3600;
/// A change behind a ClusterIssuer is noticed within eight hours.
const TIME_TO_FINISH: i64 = 11 * HOUR;

pub struct History {
    pub cluster: Cluster,
    pub operator: Operator,
    pub apps: Vec<App>,
    pub rng: Rng,
    pub log: Vec<String>,
    /// Whether the log also says what each template and pod holds, which takes time.
    pub is_detailed: bool,
    /// What it last said of each.
    pub described: BTreeMap<String, String>,
    /// What the cluster's own controllers and the watches have yet to do.
    pub tasks: Vec<Task>,
    /// Whether requests fail, and the operator crashes.
    pub has_faults: bool,
    /// Nobody makes a new mistake.
    pub is_ending: bool,
    /// The component whose pass has planned, and does not get to act.
    pub hung: Option<Key>,
    /// Every CA that an administrator has installed.
    pub authorities: Vec<Ca>,
    /// `serviceIssuerRoots` still has the root before the present one.
    pub lists_old_root: bool,
    pub backup: BTreeMap<Key, Value>,
    /// What someone other than the operator has deleted.
    pub lost: BTreeSet<Key>,
    pub disturbed_at: i64,
    /// Since when each app has been waiting for what a rule promises it.
    pub waiting: BTreeMap<(Rule, usize), i64>,
    /// When each certificate was issued, since the last disturbance.
    pub issuances: BTreeMap<Key, Vec<i64>>,
    /// Each app that relies on the database, with the key and the end of the certificate that it has seen.
    pub database_clients: Vec<(usize, Vec<u8>, i64)>,
    pub reached: BTreeSet<Case>,
    pub parsed: Parsed,
}

impl History {
    pub fn new(seed: u64, is_detailed: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut history = Self {
            cluster: choose_cluster(&mut rng),
            operator: Operator::default(),
            apps: choose_apps(&mut rng),
            rng,
            log: Vec::new(),
            is_detailed,
            described: BTreeMap::new(),
            is_ending: false,
            tasks: Vec::new(),
            has_faults: false,
            hung: None,
            authorities: Vec::new(),
            lists_old_root: false,
            backup: BTreeMap::new(),
            lost: BTreeSet::new(),
            disturbed_at: START,
            waiting: BTreeMap::new(),
            issuances: BTreeMap::new(),
            database_clients: Vec::new(),
            reached: BTreeSet::new(),
            parsed: Parsed::default(),
        };
        history.set_up_company();
        history.set_up_strangers();
        history.note_settings();
        for app in 0..history.apps.len() {
            if history.apps[app].has_own_account {
                history.cluster.put(&history.apps[app].own_account(), json!({}));
            }
            if app < 2 || history.rng.bool() {
                history.create(app);
            }
        }
        history
    }

    pub fn run(&mut self) -> Outcome {
        self.absorb_disturbance();
        if self.rng.u8(..8) > 0 {
            self.run_for(60)?;
        }
        if self.rng.u8(..3) == 0 {
            self.tend_database();
            self.absorb_disturbance();
            self.run_for(1)?;
        }
        self.back_up();
        let episodes = self.rng.u8(2..6);
        let change_of_ca = self.rng.u8(..episodes.min(3));
        for episode in 0..episodes {
            self.cluster.wait(1);
            for _ in 0..self.rng.u8(1..3) {
                self.disturb()?;
            }
            if episode == change_of_ca {
                self.change_some_ca();
            }
            self.absorb_disturbance();
            self.go_on()?;
            if self.rng.u8(..3) == 0 && self.hurry_an_app_that_waits() {
                self.absorb_disturbance();
                self.go_on()?;
            }
            if self.rng.u8(..6) == 0 {
                self.back_up();
            }
        }
        self.finish()
    }

    /// Some steps with faults, and then perhaps some time without.
    fn go_on(&mut self) -> Outcome {
        self.has_faults = true;
        for _ in 0..self.rng.u8(..120) {
            self.step()?;
        }
        (self.has_faults, self.disturbed_at) = (false, self.now());
        let seconds = match self.rng.u8(..10) {
            0..3 => return Ok(()),
            3..7 => self.rng.i64(0..400),
            _ if self.hung.is_some() => 900,
            7 | 8 => HOUR,
            _ => 3 * HOUR,
        };
        self.run_for(seconds)?;
        if self.hung.take().is_some() {
            self.note("the pass that hung goes on".to_owned());
            self.disturbed_at = self.now();
            self.waiting.clear();
        }
        Ok(())
    }

    /// Once the faults stop, everything must end.
    fn finish(&mut self) -> Outcome {
        (self.hung, self.is_ending) = (None, true);
        self.cluster.wait(1);
        self.stop_the_faults();
        self.absorb_disturbance();
        let deadline = self.now() + TIME_TO_FINISH;
        loop {
            self.run_for(300)?;
            match self.observe().everything_has_ended() {
                Ok(()) => return self.no_wake_up_is_lost(),
                Err(violation) if self.now() > deadline => return Err(violation),
                Err(_) if self.follow_advice_on_database() => self.absorb_disturbance(),
                Err(_) => {}
            }
        }
    }

    pub fn now(&self) -> i64 {
        self.cluster.now.as_second()
    }

    pub fn age(&self) -> i64 {
        self.now() - START
    }

    pub fn pick_app(&mut self) -> usize {
        self.rng.usize(..self.apps.len())
    }

    pub fn copies_of(&self, app: usize) -> Vec<Key> {
        let (mut copies, prefix) = (self.cluster.keys(&[Kind::Copy]), format!("{}-", self.apps[app].key.name));
        copies.retain(|copy| copy.name.starts_with(&prefix));
        copies
    }
}

fn choose_cluster(rng: &mut Rng) -> Cluster {
    let mut cluster = Cluster::empty();
    (cluster.renews_on_time, cluster.counts_slots) = (true, true);
    cluster.certificate_events = Some(json!([]));
    cluster.broken = |_, pod| pod.template.text("/spec/containers/0/image") == BAD_IMAGE;
    cluster.backdating = rng.choice([0, 0, 30]).unwrap();
    cluster.granted_lifetimes = match rng.u8(..12) {
        0 => 0..=4 * HOUR,
        1 => 200 * DAY..=200 * DAY,
        _ => 0..=i64::MAX,
    };
    let settings = &mut cluster.settings;
    match rng.u8(..24) {
        0 => settings.certificate_duration = "1h".to_owned(),
        1..7 => (settings.certificate_duration, settings.ca_duration) = ("4h".to_owned(), "15h".to_owned()),
        _ => {}
    }
    // With no delay, only the waits for other apps stand between the phases.
    settings.trust_bundle_delay = Duration::from_secs(rng.choice([0, 120]).unwrap());
    settings.min_rollout_interval = Duration::from_secs(rng.choice([0, 60, 200]).unwrap());
    settings.max_concurrent_rollouts = rng.choice([1, 2, 10]).unwrap();
    settings.max_failed_rollouts = rng.choice([1, 3, 3]).unwrap();
    settings.backoff.first = Duration::from_secs(30);
    cluster
}
