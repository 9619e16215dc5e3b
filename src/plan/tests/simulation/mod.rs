//! Seeded histories of a small fleet, judged by an oracle that shares no code with the planner.
//!
//! `SIMULATION_SEEDS=0..10000` searches further, and `SIMULATION_SEEDS=17` prints one history.

mod apps;
mod authorities;
mod checks;
mod children;
mod coverage;
mod database;
mod disturbances;
mod history;
mod jobs;
mod log;
mod losses;
mod observation;
mod operator;
mod pressure;
mod recorder;
mod rules;
mod steps;
mod strangers;
mod verifier;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    panic,
    sync::Mutex,
    thread,
};

use coverage::{Case, Coverage};
use history::History;

const QUICK_SEEDS: Range<u64> = 0..32;
/// From this many histories on, each wait and each override must be reached.
const FULL_SEARCH: u64 = 10_000;

pub fn seeds(default: Range<u64>) -> Range<u64> {
    let number = |text: &str| text.parse().expect("SIMULATION_SEEDS is a number, or a range such as 0..100");
    let seeds = std::env::var("SIMULATION_SEEDS").map_or(default, |text| match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    });
    assert!(!seeds.is_empty());
    seeds
}

#[test]
fn every_history_keeps_the_six_rules() {
    let seeds = seeds(QUICK_SEEDS);
    let (first, count) = (seeds.start, seeds.end - seeds.start);
    let (left, failures) = (Mutex::new(seeds), Mutex::new(BTreeMap::new()));
    let coverage = Mutex::new(Coverage::default());
    let next = || left.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let Report { failure, reached, .. } = run(seed, false);
                    coverage.lock().unwrap().add(reached);
                    failures.lock().unwrap().extend(failure.map(|failure| (seed, failure)));
                }
            });
        }
    });
    let failures = failures.into_inner().unwrap();
    if let Some(seed) = failures.keys().next().or((count == 1).then_some(&first)) {
        println!("The history of seed {seed}:\n{}\n", run(*seed, true).log.join("\n"));
    }
    failures.iter().for_each(|(seed, failure)| println!("SIMULATION_SEEDS={seed} {failure}"));
    let mut counts = coverage.into_inner().unwrap().counts();
    if count > 1 {
        println!("\nHow many histories reached each wait and each override:");
        counts.iter().for_each(|(case, histories)| println!("{histories:>8} {case}"));
    }
    assert!(failures.is_empty(), "{} of {count} histories break a rule", failures.len());
    counts.retain(|(_, histories)| *histories == 0);
    assert!(count < FULL_SEARCH || counts.is_empty(), "no history reached {counts:?}");
}

/// These reach what the quick seeds do not, for as long as histories are drawn in the same way.
#[test]
fn some_rare_histories_keep_them_too() {
    let rows = [
        (1723, "the database's CA expires"),
        (3831, "one write of a sharer is refused"),
        (5689, "the CA that signed the database's certificate is distrusted, and its root is not"),
        (6113, "the database's root gains a key identifier"),
        (7081, "a CronJob loses its copy while the root changes"),
        (7357, "the database's chain leads to the old root and to the new"),
    ];
    for (seed, what) in rows {
        assert_eq!(run(seed, false).failure, None, "{what}");
    }
}

struct Report {
    log: Vec<String>,
    failure: Option<String>,
    reached: BTreeSet<Case>,
}

fn run(seed: u64, is_detailed: bool) -> Report {
    let run = move || {
        let mut history = History::new(seed, is_detailed);
        let failure = match panic::catch_unwind(panic::AssertUnwindSafe(|| history.run())) {
            Ok(outcome) => outcome.err().map(|it| format!("{:?} at {}: {}", it.rule, history.age(), it.message)),
            Err(_) => Some(format!("A panic at {}", history.age())),
        };
        Report { log: history.log, failure, reached: history.reached }
    };
    // The model keeps its CAs for as long as a thread lasts.
    thread::spawn(run).join().unwrap()
}
