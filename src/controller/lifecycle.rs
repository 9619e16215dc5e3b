//! From start to shutdown.

use std::{pin::pin, rc::Rc, time::Duration};

use anyhow::{anyhow, bail};
use tokio::{
    task::spawn_local,
    time::{sleep, timeout},
};

use super::{
    discover, health,
    operator::{Operator, Options},
    pass,
    settings::SETTINGS_ON_LEASE,
    startup, unused_probes, unused_stores, watches,
};
use crate::cluster::{
    Client, Destination,
    lease::{Lease, Memo},
};

/// The Go operator's, so that the two never run at once.
pub const LEASE: &str = "c407d44e.rc.app.stacks";
/// How long one slow API may hold up the start. Components that need it wait on their own.
const SYNC_PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PASS_PATIENCE: Duration = Duration::from_secs(60);
const DRAIN_LIMIT: Duration = Duration::from_secs(8);

/// Runs until `shutdown` ends, or the lease is lost. Needs a `LocalRuntime`.
pub async fn run(options: Options, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
    let operator = Rc::new(Operator::new(Client::connect(Destination::default(), options.client).await?, options));
    health::listen(&operator).await?;
    let (mut shutdown, namespace) = (pin!(shutdown), operator.namespace());
    let memo = Memo { annotation: SETTINGS_ON_LEASE, text: &operator.remembered_settings };
    let mut lease =
        operator.options.lease_duration.map(|term| Lease::new(&operator.client, &namespace, LEASE, term, memo));
    let prepare = async {
        startup::check_cluster(&operator).await?;
        let Some(lease) = &mut lease else {
            return Ok(());
        };
        lease.acquire().await.map_err(|error| anyhow!("no rights to the Lease for leader election: {error}"))
    };
    tokio::select! {
        prepared = prepare => prepared?,
        () = &mut shutdown => return Ok(()),
    }

    operator.is_leading.set(true);
    let hold = async {
        match &mut lease {
            Some(lease) => lease.hold().await,
            None => std::future::pending().await,
        }
    };
    tokio::select! {
        biased;
        () = hold => bail!("lost the Lease {namespace}/{LEASE}; exiting, so that the new leader is the only writer"),
        is_drained = lead(&operator, shutdown) => {
            // With writes still in flight, the Lease is left to run out.
            if let Some(lease) = lease.as_mut().filter(|_| is_drained) {
                lease.release().await;
            }
        }
    }
    Ok(())
}

/// Returns whether every pass had ended by the time it stopped.
async fn lead(operator: &Rc<Operator>, shutdown: impl Future<Output = ()>) -> bool {
    let (mut shutdown, queue) = (pin!(shutdown), &operator.scheduler.queue);
    tokio::select! {
        () = start_watching(operator) => {}
        () = &mut shutdown => return true,
    }
    pass::start_workers(operator);
    let pace = async {
        let is_through = || operator.apis.have_all_reported() && queue.is_idle();
        let _ = timeout(FIRST_PASS_PATIENCE, wait_until(is_through)).await;
        operator.scheduler.admit_rollouts(|| operator.settings().max_concurrent_rollouts).await;
    };
    tokio::select! {
        () = queue.run_timers() => {}
        () = pace => {}
        () = unused_probes::keep_deleting(operator) => {}
        () = unused_stores::keep_deleting(operator) => {}
        () = shutdown => {}
    }
    tracing::info!("shutting down");
    queue.close();
    timeout(DRAIN_LIMIT, wait_until(|| !queue.has_passes_running())).await.is_ok()
}

async fn start_watching(operator: &Rc<Operator>) {
    let apis = &operator.apis;
    spawn_local(discover::follow_apis(operator.clone()));
    watches::watch_crds(operator);
    watches::watch_settings(operator);
    // With default settings in place of the real ones, the first pass would rewrite every child.
    wait_until(|| operator.has_settings()).await;
    let has_synced = timeout(SYNC_PATIENCE, wait_until(|| apis.have_all_reported())).await.is_ok();
    if has_synced && apis.discovery_failures().is_empty() && !apis.serves_components() {
        tracing::warn!(
            "the CRD runtimecomponents.rc.app.stacks is not installed; waiting for it. \
             Install it with: runtime-component-operator crds | kubectl apply -f -"
        );
    }
    let scope = operator.options.namespaces.join(", ");
    let scope = if scope.is_empty() { "all namespaces" } else { &scope };
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "watching {scope}");
}

/// For the few moments of start-up and shutdown, where a notification for each condition would be more code than use.
async fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        sleep(Duration::from_millis(20)).await;
    }
}
