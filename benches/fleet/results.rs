//! What was measured. This is also the format of the JSON.

use std::{collections::BTreeMap, fs, thread};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::options::{Options, Part, Signer};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contender {
    Floor,
    Operator,
    Peer,
    PeerRaised,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Figure {
    DeployedSeconds,
    ReadySeconds,
    RequestsEach,
    BusiestSecondRequests,
    CpuMillisEach,
    PeakMib,
    RestRequestsPerMinute,
    RestartWrites,
    RestartReadsEach,
    RestartPeakMib,
    KubectlGetMillis,
    StatusMillis,
    PlanMillis,
    SinglePeakMib,
    GateMillis,
    DirectCreateMillis,
    AddedMib,
    AddedEtcdMb,
    OpenFiles,
    QuietMillis,
    BesideHangMillis,
    BesideRefusalsMillis,
    AcceptedPeakMib,
    AcceptedCpuMillis,
    RefusedPeakMib,
    RefusedCpuMillis,
    ImageEditPasses,
    ImageEditRequests,
    PortEditPasses,
    PortEditRequests,
    RotationSeconds,
    PassesEach,
    FewRequestsEach,
    FewCpuMillisEach,
    MostRollouts,
    MembersWithoutOneCopy,
    OldKeyHolders,
    OldRootHolders,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub value: f64,
    /// The time limit ended the measurement, so the true value is at least this.
    pub is_cut_short: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Trial {
    pub samples: BTreeMap<Figure, Sample>,
    /// Requests until convergence, by verb, resource and status code.
    pub requests: BTreeMap<String, usize>,
    /// How far it had come when the time limit struck.
    pub shortfall: Option<String>,
}

impl Trial {
    pub fn record(&mut self, figure: Figure, value: f64) {
        let is_cut_short = self.shortfall.is_some();
        self.samples.insert(figure, Sample { value, is_cut_short });
    }
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub part: Part,
    pub contender: Contender,
    #[serde(flatten)]
    pub trial: Trial,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    pub machine: String,
    pub components: usize,
    pub scale: usize,
    pub unrelated: usize,
    #[serde(default)]
    pub namespaces: usize,
    #[serde(default)]
    pub members: usize,
    #[serde(default)]
    pub many_members: usize,
    #[serde(default)]
    pub signer: Signer,
    pub peer_concurrency: usize,
}

impl Setup {
    pub fn name(&self, contender: Contender) -> String {
        match contender {
            Contender::Floor => "Floor".into(),
            Contender::Operator => "This operator".into(),
            Contender::Peer => "Go operator".into(),
            Contender::PeerRaised => format!("Go, {} workers", self.peer_concurrency),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub setup: Setup,
    pub trials: Vec<Entry>,
}

impl Results {
    pub fn new(options: &Options) -> Self {
        let setup = Setup {
            machine: machine(),
            components: options.components,
            scale: options.scale,
            unrelated: options.unrelated,
            namespaces: options.namespaces,
            members: options.members,
            many_members: options.many_members,
            signer: options.signer,
            peer_concurrency: options.peer_concurrency,
        };
        Self { setup, trials: Vec::new() }
    }

    pub fn add(&mut self, part: Part, contender: Contender, trial: Trial) {
        self.trials.push(Entry { part, contender, trial });
    }

    /// Those that have been measured.
    pub fn contenders(&self) -> Vec<Contender> {
        let has_run = |&contender: &Contender| self.trials.iter().any(|entry| entry.contender == contender);
        Contender::value_variants().iter().copied().filter(has_run).collect()
    }

    pub fn summary(&self, part: Part, figure: Figure, contender: Contender) -> Option<Summary> {
        let entries = self.trials.iter().filter(|entry| (entry.part, entry.contender) == (part, contender));
        let samples: Vec<_> = entries.filter_map(|entry| entry.trial.samples.get(&figure)).collect();
        let values = || samples.iter().map(|sample| sample.value);
        Some(Summary {
            median: median(values().collect())?,
            least: values().reduce(f64::min)?,
            most: values().reduce(f64::max)?,
            is_cut_short: samples.iter().any(|sample| sample.is_cut_short),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub median: f64,
    pub least: f64,
    pub most: f64,
    pub is_cut_short: bool,
}

impl Summary {
    /// The median, marked if it is only a lower bound.
    pub fn headline(&self) -> String {
        format!("{}{}", if self.is_cut_short { "≥ " } else { "" }, number(self.median))
    }
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// Three significant digits or so, with thousands set apart.
pub fn number(value: f64) -> String {
    let whole = value.round() as u64;
    match value {
        999.5.. => format!("{},{:03}", whole / 1000, whole % 1000),
        _ if value >= 100.0 || value.fract() == 0.0 => whole.to_string(),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

fn machine() -> String {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    format!("{cores} cores of {}", model.map_or(std::env::consts::ARCH, |(_, name)| name))
}
