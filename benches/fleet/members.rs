//! What a fleet of members costs, and how far an edit to one of them spreads.

use std::time::Instant;

use crate::{
    commands,
    mesh::Mesh,
    options::Options,
    results::{Figure, Trial},
    support::*,
};

pub async fn trial(options: &Options) -> Trial {
    let (mut mesh, mut trial) = (Mesh::set(options, options.members, options.signer).await, Trial::default());
    mesh.bring_up(&mut trial).await;
    mesh.stage.record_rest(options.rest, &mut trial).await;
    trial.record(Figure::PeakMib, mesh.stage.peak_mib());
    if trial.shortfall.is_some() {
        return trial;
    }

    for (spec, passes, requests) in [
        (json!({"applicationImage": "registry.example/app:2"}), Figure::ImageEditPasses, Figure::ImageEditRequests),
        (json!({"service": {"port": 9443}}), Figure::PortEditPasses, Figure::PortEditRequests),
    ] {
        let (mark, before) = (Mark::now(), mesh.stage.passes().await);
        edit_one(&mesh, spec, &mut trial).await;
        trial.record(passes, mesh.stage.passes().await - before);
        trial.record(requests, mesh.stage.operator.activity_since(mark).len() as f64);
    }
    mesh.stage.record_restart(mesh.size, &mut trial).await;
    commands::time(options, &mesh.stage.ns.cluster, mesh.size + 1, &mut trial).await;
    trial
}

async fn edit_one(mesh: &Mesh, spec: Value, trial: &mut Trial) {
    let (index, start) = (mesh.size / 2, Instant::now());
    let (ns, name) = (mesh.namespace(index), mesh.name(index));
    let edited = ns.patch(COMPONENT, &name, json!({"spec": spec})).await;
    ns.wait_field(COMPONENT, &name, "/status/observedGeneration", edited["metadata"]["generation"].clone()).await;
    mesh.stage.fall_idle(start, trial).await;
}
