//! A fleet is created, edited and renewed while everything around the operator fails.
//!
//! `CHAOS_SEED` picks the order of faults and deeds, and `CHAOS_ROUNDS` how often each fault comes:
//! `CHAOS_ROUNDS=30 CHAOS_SEED=$RANDOM cargo test --test scenarios chaos::`. A seed repeats the
//! script's choices, though not the timing of the processes.

mod fleet;
mod invariants;

use std::{collections::VecDeque, sync::Arc};

use self::{fleet::Fleet, invariants::Witness};
use crate::support::{proxy::ActiveRule, *};

const DEEDS_PER_FAULT: usize = 12;
/// The text of injected conflicts, which no user may get to see.
const CONFLICT: &str = "the fault proxy says that the object has changed";

#[derive(Clone, Debug)]
enum Mishap {
    /// Lasts until the next but one begins, so that faults overlap.
    Spell(Rule),
    /// Strikes the watches that are open.
    Blow(Fault),
    KillOperator,
    KillApiServer,
}

fn mishaps() -> Vec<Mishap> {
    let often = |fault| Rule::new(fault).probability(0.3);
    vec![
        Mishap::Spell(Rule::new(Fault::DelayEvents(secs(1))).probability(0.5)),
        Mishap::Spell(often(Fault::Delay(millis(300)))),
        Mishap::Spell(often(Fault::refusal(409, CONFLICT)).writes()),
        Mishap::Spell(often(Fault::throttle(1)).times(2)),
        Mishap::Spell(often(Fault::status(500))),
        Mishap::Spell(often(Fault::LoseReply).writes()),
        Mishap::Spell(often(Fault::WithholdReply).writes().times(3)),
        Mishap::Blow(Fault::Disconnect),
        Mishap::Blow(Fault::Expire),
        Mishap::Blow(Fault::Swallow),
        Mishap::KillOperator,
        Mishap::KillOperator,
        Mishap::KillApiServer,
    ]
}

fn setting(name: &str, default: u64) -> u64 {
    let parse = |value: String| value.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}

#[tokio::test]
async fn a_fleet_converges_through_every_fault() {
    let (seed, rounds) = (setting("CHAOS_SEED", 1), setting("CHAOS_ROUNDS", 1));
    println!("CHAOS_SEED={seed} CHAOS_ROUNDS={rounds}");
    let mut dice = fastrand::Rng::with_seed(seed);

    let cluster = Cluster::private().start().await;
    let ns = cluster.namespace("chaos").await;
    ns.configure(json!({"minRolloutInterval": "0s", "reconcileIntervalFailureMaximum": "2"})).await;
    ns.roll_out_automatically();
    let witness = Witness::summon(&ns).await;
    let mut fleet = Fleet::new(&ns);
    let operator = ns.operator().behind_proxy().arg("--request-timeout=3s").arg("--watch-timeout=5s");
    let mut operator = operator.start().await;
    operator.proxy().seed(seed);

    let mut spells: VecDeque<Arc<ActiveRule>> = VecDeque::new();
    for _ in 0..rounds {
        let mut script = mishaps();
        dice.shuffle(&mut script);
        for mishap in script {
            println!("{mishap:?}");
            assert!(operator.is_running(), "the operator gave up");
            let mut dice = dice.fork();
            let mut rule = None;
            match mishap {
                Mishap::Spell(spell) => rule = Some(operator.proxy().add(spell)),
                Mishap::Blow(fault) => strike_watches(&operator, fault).await,
                Mishap::KillOperator => operator.launch(),
                Mishap::KillApiServer => {
                    witness.catch_up().await;
                    cluster.plane().restart_api_server().await;
                    witness.catch_up().await;
                }
            }
            fleet.stir(&mut dice, DEEDS_PER_FAULT, || rule.as_ref().is_none_or(|rule| rule.hits() > 0)).await;
            spells.pop_front().inspect(|spell| spell.lift());
            spells.extend(rule);
        }
    }

    operator.proxy().heal();
    fleet.mend().await;
    eventually_within(secs(120), "the fleet to converge", || fleet.check_converged()).await;
    operator.settle().await;
    witness.catch_up().await;
    witness.verify(&fleet, &operator).await;
    assert!(!operator.log().contains("panicked"), "the operator panicked");
}

/// Tries until there is an open watch to strike.
async fn strike_watches(operator: &Operator, fault: Fault) {
    eventually("an open watch", || async {
        let blow = operator.proxy().strike_open_watches(Rule::new(fault.clone()));
        tokio::time::sleep(millis(100)).await;
        (blow.hits() > 0).then_some(()).ok_or("none".into())
    })
    .await;
}
