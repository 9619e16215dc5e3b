//! `cargo bench --bench fleet`: what a fleet of components costs, beside a floor and the Go operator.
//!
//! Every trial has a fresh control plane. `docs/performance.md` defines each figure.

#[path = "../../tests/support/mod.rs"]
mod support;
#[path = "../../tests/scenarios/faults/tls_server.rs"]
#[allow(dead_code, reason = "the scenarios use more of it")]
mod tls_server;
#[path = "../../tests/scenarios/faults/webhook.rs"]
#[allow(dead_code, reason = "the scenarios use more of it")]
mod webhook;

mod chart;
mod commands;
mod floor;
mod largest;
mod members;
mod mesh;
mod namespaces;
mod options;
mod others_certificates;
mod progress;
mod public_roots;
mod results;
mod rotation;
mod spread;
mod stage;
mod table;
mod trials;
mod trouble;
mod unrelated;

use std::{fs, time::Instant};

use anyhow::Context;
use clap::Parser;

use crate::{
    options::{Options, Part},
    results::{Contender, Results, Trial},
    unrelated::Clutter,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    // `cargo bench` always passes a flag, and `cargo test --all-targets` none.
    if std::env::args().len() == 1 {
        println!("Not a test. Run it with `cargo bench --bench fleet`.");
        return Ok(());
    }
    let options = Options::parse();
    let results = match &options.report {
        Some(path) => {
            let saved = fs::read(path).with_context(|| format!("read {}", path.display()))?;
            serde_json::from_slice(&saved).context("not the JSON of an earlier run")?
        }
        None => measure(&options).await?,
    };
    println!("{}", table::render(&results));
    if let Some(path) = &options.chart {
        fs::write(path, chart::render(&results)).context("write the chart")?;
    }
    // Elsewhere the time limit only cuts a slow contender short. Among members it may mean a deadlock.
    let mut of_members =
        results.trials.iter().filter(|entry| matches!(entry.part, Part::Members | Part::PublicRoots | Part::Rotation));
    anyhow::ensure!(of_members.all(|entry| entry.trial.shortfall.is_none()), "the members did not converge");
    Ok(())
}

async fn measure(options: &Options) -> anyhow::Result<Results> {
    let (mut results, start) = (Results::new(options), Instant::now());
    for &part in &options.parts {
        // Contenders take turns, so that a slow spell of the machine falls on all of them.
        for round in 0..options.repeats.max(options.peer_repeats) {
            for contender in options.contenders_in(part, round) {
                let elapsed = start.elapsed().as_secs();
                eprintln!("{elapsed:5} s  {part:?}: {}", results.setup.name(contender));
                let trial = run(options, part, contender, round).await;
                for (figure, sample) in &trial.samples {
                    eprintln!("           {figure:?} {:.2}", sample.value);
                }
                results.add(part, contender, trial);
                if let Some(path) = &options.json {
                    fs::write(path, serde_json::to_vec_pretty(&results)?).context("write JSON")?;
                }
            }
        }
    }
    Ok(results)
}

async fn run(options: &Options, part: Part, contender: Contender, round: usize) -> Trial {
    let size = options.size_of(part);
    match (part, contender) {
        (_, Contender::Floor) => floor::fleet(options, size).await,
        (Part::Fleet | Part::Scale, _) => {
            // A minute of waiting is not worth repeating.
            let rests = part == Part::Fleet && round == 0;
            trials::fleet(options, contender, size, rests).await
        }
        (Part::Latency, _) => trials::latency(options, contender).await,
        (Part::Trouble, _) => trouble::trial(options, contender).await,
        (Part::Secrets, _) => unrelated::trial(options, contender, Clutter::Secrets).await,
        (Part::Others, _) => unrelated::trial(options, contender, Clutter::Others).await,
        (Part::Large, _) => unrelated::trial(options, contender, Clutter::Large).await,
        (Part::Spread, _) => spread::trial(options).await,
        (Part::Largest, _) => largest::trial(options).await,
        (Part::Namespaces, _) => namespaces::trial(options).await,
        (Part::Members, _) => members::trial(options).await,
        (Part::PublicRoots, _) => public_roots::trial(options).await,
        (Part::Certificates, _) => others_certificates::trial(options).await,
        (Part::Rotation, _) => rotation::trial(options).await,
    }
}
