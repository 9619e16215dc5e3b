//! What public roots add to a fleet of members: the same fleet, without them and with them.

use crate::{
    mesh::Mesh,
    options::Options,
    results::{Figure, Trial},
    support::*,
};

pub async fn trial(options: &Options) -> Trial {
    let (mut baseline, mut trial) = (Trial::default(), Trial::default());
    let (bytes, mib) = measure(options, false, &mut baseline).await;
    trial.shortfall = baseline.shortfall;
    let (bytes_with_roots, mib_with_roots) = measure(options, true, &mut trial).await;
    trial.record(Figure::AddedEtcdMb, (bytes_with_roots - bytes) / 1e6);
    trial.record(Figure::AddedMib, (mib_with_roots - mib).max(0.0));
    trial
}

/// Returns etcd's bytes, and the operator's peak before or after a restart.
async fn measure(options: &Options, has_public_roots: bool, trial: &mut Trial) -> (f64, f64) {
    let mut mesh = Mesh::set(options, options.members, options.signer).await;
    // Each namespace needs both formats.
    mesh.trusts = ["spring-boot", "python"].map(|runtime| json!({"runtime": runtime, "publicRoots": has_public_roots}));
    mesh.bring_up(trial).await;
    let (bytes, mib) = (mesh.stage.ns.cluster.plane().etcd_bytes().await, mesh.stage.peak_mib());
    mesh.stage.record_rest(if has_public_roots { options.rest } else { 0 }, trial).await;
    mesh.stage.record_restart(mesh.size, trial).await;
    (bytes, mib.max(mesh.stage.peak_mib()))
}
