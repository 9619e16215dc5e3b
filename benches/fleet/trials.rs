//! What an operator costs for a fleet, and how soon it acts on a Certificate.

use std::time::Instant;

use tokio::time::sleep;

use crate::{
    commands,
    floor::Templates,
    options::Options,
    progress::Milestone,
    results::{Contender, Figure, Trial, median},
    stage::{Stage, create_all, default_component, name, record_requests},
    support::*,
};

pub async fn fleet(options: &Options, contender: Contender, size: usize, rests: bool) -> Trial {
    let (mut stage, mut trial) = (Stage::set(options, contender).await, Trial::default());
    trial.record(Figure::SinglePeakMib, stage.peak_mib());

    let (mark, cpu, start) = (Mark::now(), stage.cpu_millis(), Instant::now());
    create_all(&stage.ns, (1..=size).map(default_component)).await;
    for (milestone, figure) in
        [(Milestone::Deployed, Figure::DeployedSeconds), (Milestone::Ready, Figure::ReadySeconds)]
    {
        let seconds = stage.reach(milestone, size, start, &mut trial).await;
        trial.record(figure, seconds);
    }
    // Events may trail the last status.
    sleep(secs(1)).await;
    trial.record(Figure::CpuMillisEach, (stage.cpu_millis() - cpu) / size as f64);
    record_requests(&mut trial, &stage.operator.activity_since(mark), size);

    if rests {
        stage.record_rest(options.rest, &mut trial).await;
    }
    trial.record(Figure::PeakMib, stage.peak_mib());

    if trial.shortfall.is_none() {
        stage.record_restart(size, &mut trial).await;
        if contender == Contender::Operator && size == options.components {
            commands::time(options, &stage.ns.cluster, size + 1, &mut trial).await;
        }
    }
    trial
}

/// Components and direct creates alternate, far enough apart that neither queues behind the other.
pub async fn latency(options: &Options, contender: Contender) -> Trial {
    const SAMPLES: usize = 21;
    const SPACING: Duration = millis(150);
    let (stage, mut trial) = (Stage::set(options, contender).await, Trial::default());
    let deployment = Templates::copy(&stage.ns, &[DEPLOYMENT]).await;
    let elsewhere = stage.ns.cluster.namespace_named("direct").await;
    let in_millis = |duration: Duration| duration.as_secs_f64() * 1000.0;

    let (mut direct, start) = (Vec::new(), Instant::now());
    for index in 1..=SAMPLES {
        stage.ns.create(default_component(index)).await;
        sleep(SPACING).await;
        for mut object in deployment.render(&name(index), "") {
            object["metadata"] = json!({"name": name(index)});
            let sent = Instant::now();
            elsewhere.create(object).await;
            direct.push(in_millis(sent.elapsed()));
        }
        sleep(SPACING).await;
    }
    trial.record(Figure::DirectCreateMillis, median(direct).expect("some samples"));

    stage.reach(Milestone::Deployed, SAMPLES, start, &mut trial).await;
    let gate = |index| {
        let time = |milestone| stage.progress.time(milestone, &name(index));
        let deployed = time(Milestone::Deployed).unwrap_or_else(Instant::now);
        Some(in_millis(deployed.saturating_duration_since(time(Milestone::Issued)?)))
    };
    if let Some(median) = median((1..=SAMPLES).filter_map(gate).collect()) {
        trial.record(Figure::GateMillis, median);
    }
    trial
}
