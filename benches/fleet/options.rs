//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum, builder::RangedU64ValueParser};
use serde::{Deserialize, Serialize};

use crate::{mesh, results::Contender, support::operator::PROGRAM};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// Creates --components at once, then rests and restarts.
    Fleet,
    /// Creates components one by one.
    Latency,
    /// Creates components one by one, beside a hanging webhook and beside a kind that answers 429. The Go operator sits this out.
    Trouble,
    /// Adds unrelated Secrets.
    Secrets,
    /// Adds unrelated Deployments, Services and ConfigMaps.
    Others,
    /// Adds unrelated Deployments of 1 MB that have an instance label.
    Large,
    /// Lists --namespaces, with one component in each. The Go operator sits this out.
    Namespaces,
    /// Creates --components at once, five to a namespace. The Go operator sits this out.
    Spread,
    /// Creates a component at the operator's limits, and one at the API server's. The Go operator sits this out.
    Largest,
    /// Creates --scale components at once, then restarts. The Go operator sits this out.
    Scale,
    /// Creates --members that each call three others, then rests, edits one, restarts and times the commands. The Go operator sits this out.
    Members,
    /// Creates --members without public roots, and again with them. The Go operator sits this out.
    PublicRoots,
    /// Adds unrelated Certificates from the issuer of --few-members. The Go operator sits this out.
    Certificates,
    /// Replaces the CA behind serviceIssuer under a tenth of --many-members, then under all. The Go operator sits this out.
    Rotation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signer {
    /// One ClusterIssuer for the fleet.
    #[default]
    ServiceIssuer,
    /// A CA for each namespace.
    NamespaceCas,
}

/// Measures the operator, a plain client (the floor) and the Go operator on fresh control planes.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench fleet --")]
pub struct Options {
    /// What to measure, in this order.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "fleet,latency,trouble,secrets,others,large,namespaces,spread,largest,scale,members,public-roots,certificates,rotation"
    )]
    pub parts: Vec<Part>,
    /// Whom to measure. The peers need --peer.
    #[arg(long, value_delimiter = ',', default_value = "floor,operator,peer,peer-raised")]
    contenders: Vec<Contender>,
    /// The size of the fleet.
    #[arg(long, default_value_t = 1_000)]
    pub components: usize,
    /// The size of the large fleet.
    #[arg(long, default_value_t = 10_000)]
    pub scale: usize,
    /// The size of the fleet of members.
    #[arg(long, default_value_t = 1_000, value_parser = mesh_size())]
    pub members: usize,
    /// The size of the larger fleet in the part rotation.
    #[arg(long, default_value_t = 5_000, value_parser = RangedU64ValueParser::<usize>::from(10 * mesh::LEAST_SIZE..))]
    pub many_members: usize,
    /// The size of the fleet in the part certificates.
    #[arg(long, default_value_t = 100, value_parser = mesh_size())]
    pub few_members: usize,
    /// What signs the certificates in the parts members and public-roots.
    #[arg(long, value_enum, default_value_t)]
    pub signer: Signer,
    /// maxConcurrentRollouts in the parts members and rotation.
    #[arg(long, default_value_t = 10)]
    pub concurrent_rollouts: usize,
    /// How many unrelated Secrets or Certificates to add. Each other kind gets a fifth as many, and large Deployments a fiftieth.
    #[arg(long, default_value_t = 5_000)]
    pub unrelated: usize,
    /// How many namespaces to list.
    #[arg(long, default_value_t = 100)]
    pub namespaces: usize,
    /// Trials of the floor and the operator in the parts fleet, latency, trouble and spread. The others have one.
    #[arg(long, default_value_t = 3)]
    pub repeats: usize,
    /// Trials of the Go operator in the part fleet. The others have one.
    #[arg(long, default_value_t = 3)]
    pub peer_repeats: usize,
    /// How long to count requests at rest.
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    pub rest: u64,
    /// How long a contender has to converge. The table marks what this cut short.
    #[arg(long, value_name = "SECONDS", default_value_t = 1_800)]
    pub limit: u64,
    /// The operator's binary.
    #[arg(long, value_name = "FILE", default_value = PROGRAM, hide_default_value = true)]
    pub operator: PathBuf,
    /// The Go operator's binary.
    #[arg(long, value_name = "FILE", env = "PEER_BIN")]
    pub peer: Option<PathBuf>,
    /// MAX_CONCURRENT_RECONCILES for peer-raised, which runs only the part fleet.
    #[arg(long, default_value_t = 16)]
    pub peer_concurrency: usize,
    /// Writes every sample here, after each trial.
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Draws an SVG chart.
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Measures nothing, and reports the JSON of an earlier run.
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    pub report: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn mesh_size() -> RangedU64ValueParser<usize> {
    (mesh::LEAST_SIZE..).into()
}

impl Options {
    pub fn size_of(&self, part: Part) -> usize {
        if part == Part::Scale { self.scale } else { self.components }
    }

    pub fn contenders_in(&self, part: Part, round: usize) -> Vec<Contender> {
        let trials = |contender| match (contender, part) {
            (Contender::Floor, Part::Fleet) => self.repeats,
            (Contender::Operator, Part::Fleet | Part::Latency | Part::Trouble | Part::Spread) => self.repeats,
            (Contender::Floor, Part::Scale) | (Contender::Operator, _) => 1,
            (Contender::Floor, _)
            | (_, Part::Members | Part::PublicRoots | Part::Certificates | Part::Rotation)
            | (_, Part::Trouble | Part::Scale | Part::Namespaces | Part::Spread | Part::Largest) => 0,
            _ if self.peer.is_none() => 0,
            (_, Part::Fleet) => self.peer_repeats,
            (Contender::Peer, _) => 1,
            _ => 0,
        };
        let contenders = self.contenders.iter().copied();
        contenders.filter(|&contender| round < trials(contender)).collect()
    }
}
