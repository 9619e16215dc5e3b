//! What other people's Certificates from the fleet's issuer add to the operator.

use std::time::Instant;

use crate::{
    mesh::{COMPANY, Mesh},
    options::{Options, Signer},
    results::{Figure, Trial},
    stage::create_all,
    support::*,
};

/// They arrive once by watch and, after a restart, once by list. The higher peak counts.
pub async fn trial(options: &Options) -> Trial {
    let (mut mesh, mut trial) =
        (Mesh::set(options, options.few_members, Signer::ServiceIssuer).await, Trial::default());
    mesh.bring_up(&mut trial).await;
    let (before, elsewhere) = (mesh.stage.peak_mib(), mesh.stage.ns.cluster.namespace_named("unrelated").await);
    create_all(&elsewhere, (0..options.unrelated).map(certificate)).await;
    eventually_within(secs(options.limit), "every Certificate to be issued", || async {
        tokio::time::sleep(secs(5)).await;
        let pending = elsewhere.list(CERTIFICATE).await.iter().filter(|it| !is_true(it, "Ready")).count();
        (pending == 0).then_some(()).ok_or(format!("{pending} are not"))
    })
    .await;
    mesh.stage.fall_idle(Instant::now(), &mut trial).await;
    mesh.stage.record_rest(options.rest, &mut trial).await;
    let watching = mesh.stage.peak_mib();
    mesh.stage.record_restart(mesh.size, &mut trial).await;
    trial.record(Figure::AddedMib, watching.max(mesh.stage.peak_mib()) - before);
    trial
}

fn certificate(index: usize) -> Value {
    let (name, issuer) = (format!("unrelated-{index}"), json!({"kind": "ClusterIssuer", "name": COMPANY}));
    let spec = json!({"secretName": name, "dnsNames": [format!("{name}.unrelated.svc")], "issuerRef": issuer});
    object(CERTIFICATE, &name, json!({"spec": spec}))
}
