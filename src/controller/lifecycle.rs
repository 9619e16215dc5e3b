//! From start to shutdown.

use std::{rc::Rc, time::Duration};

use anyhow::{Context, anyhow, bail};
use futures::future::join_all;
use tokio::{
    task::spawn_local,
    time::{sleep, timeout},
};

use super::{Operator, Options};
use crate::{
    backoff::Backoff,
    cluster::{Client, Error, discovery::server_version, lease::Lease},
    plan::Kind,
    telemetry::{
        metrics,
        server::{self, Reply},
    },
};

/// The Go operator's, so that the two never run at once.
pub const LEASE: &str = "c407d44e.rc.app.stacks";
const OLDEST_KUBERNETES: semver::Version = semver::Version::new(1, 18, 0);
const CONNECT: Backoff = Backoff { first: Duration::from_millis(250), cap: Duration::from_secs(10) };
const CONNECT_ATTEMPTS: u32 = 4;
/// How long one slow API may hold up the start. Components that need it wait on their own.
const SYNC_PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PASS_PATIENCE: Duration = Duration::from_secs(60);
const DRAIN_LIMIT: Duration = Duration::from_secs(8);

/// Runs until `shutdown` ends, or the lease is lost. Needs a `LocalRuntime`.
pub async fn run(options: Options, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
    let operator = Rc::new(Operator::new(Client::connect(options.client).await?, options));
    operator.listen().await?;
    let mut shutdown = std::pin::pin!(shutdown);
    let mut lease =
        operator.options.lease_duration.map(|term| Lease::new(&operator.client, &operator.namespace, LEASE, term));
    let prepare = async {
        operator.check_cluster().await?;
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
        () = hold => bail!("lost the Lease {}/{LEASE}; exiting, so that the new leader is the only writer", operator.namespace),
        is_drained = operator.lead(shutdown) => {
            // With writes still in flight, the Lease is left to run out.
            if let Some(lease) = lease.as_mut().filter(|_| is_drained) {
                lease.release().await;
            }
        }
    }
    Ok(())
}

impl Operator {
    fn new(client: Client, options: Options) -> Self {
        let watched = options.namespaces.first().filter(|namespace| !namespace.is_empty()).cloned();
        Self {
            namespace: options.operator_namespace.clone().or(watched).unwrap_or_else(|| client.default_namespace()),
            client,
            options,
            is_leading: Default::default(),
            settings: Default::default(),
            apis: Default::default(),
            rediscovery: Default::default(),
            cache: Default::default(),
            interests: Default::default(),
            queue: Default::default(),
            pacer: Default::default(),
            pacer_changed: Default::default(),
            locks: Default::default(),
            memories: Default::default(),
            executions: Default::default(),
        }
    }

    async fn listen(self: &Rc<Self>) -> anyhow::Result<()> {
        let bind = async |address| server::bind(address).await.with_context(|| format!("cannot listen on {address}"));
        if let Some(listener) = bind(&self.options.health_address).await? {
            let operator = self.clone();
            spawn_local(server::serve(listener, move |path| match path {
                "/healthz" => Reply::Probe(operator.liveness()),
                "/readyz" => Reply::Probe(operator.readiness()),
                _ => Reply::NotFound,
            }));
        }
        if let Some(listener) = bind(&self.options.metrics_address).await? {
            let operator = self.clone();
            spawn_local(server::serve(listener, move |path| match path {
                "/metrics" => Reply::Metrics(metrics().render(operator.gauges())),
                _ => Reply::NotFound,
            }));
        }
        Ok(())
    }

    /// Turns the usual mistakes into one message each, before twenty watches fail for them.
    async fn check_cluster(&self) -> anyhow::Result<()> {
        let server = self.client.server();
        let mut attempts = 0;
        let version = loop {
            attempts += 1;
            match server_version(&self.client).await {
                Ok(version) => break version,
                Err(Error::Refused { code: 401, .. }) if attempts >= CONNECT_ATTEMPTS => {
                    bail!("the cluster at {server} rejects our credentials")
                }
                Err(Error::Unreachable(cause)) if attempts >= CONNECT_ATTEMPTS => {
                    bail!("cannot reach the cluster at {server}: {cause}")
                }
                Err(Error::TimedOut(limit)) if attempts >= 2 => {
                    bail!("cannot reach the cluster at {server}: no answer within {limit:?}")
                }
                // It is there, and the watches will wait for it to be well.
                Err(_) if attempts >= CONNECT_ATTEMPTS => break None,
                Err(_) => sleep(CONNECT.delay(attempts)).await,
            }
        };
        if let Some(version) = version.filter(|version| *version < OLDEST_KUBERNETES) {
            bail!("Kubernetes {version} is too old: server-side apply needs {OLDEST_KUBERNETES}");
        }

        let mut refusals = Vec::new();
        for kind in Kind::ALL.iter().filter(|kind| kind.is_component() && self.options.follows(**kind)) {
            for namespace in &self.options.namespaces {
                match self.client.list(self.resource(*kind), namespace, &[("limit", "1")]).await {
                    Err(error) if error.is_forbidden() => refusals.push(error),
                    _ => return Ok(()),
                }
            }
        }
        let refusal = refusals.first().map(ToString::to_string).unwrap_or_default();
        bail!(
            "missing rights: {refusal}. The `rbac` command prints what is needed; with namespaced Roles, set WATCH_NAMESPACE"
        )
    }

    /// Returns whether every pass had ended by the time it stopped.
    async fn lead(self: &Rc<Self>, shutdown: impl Future<Output = ()>) -> bool {
        let mut shutdown = std::pin::pin!(shutdown);
        tokio::select! {
            () = self.start_watching() => {}
            () = &mut shutdown => return true,
        }
        let workers =
            join_all((0..self.options.concurrency).map(|_| spawn_local(self.clone().work())).collect::<Vec<_>>());
        let operator = self.clone();
        spawn_local(async move {
            let is_through = || operator.apis.borrow().have_all_reported() && operator.queue.is_idle();
            let _ = timeout(FIRST_PASS_PATIENCE, wait_until(is_through)).await;
            operator.pacer.borrow_mut().is_open = true;
            operator.run_pacer().await;
        });
        tokio::select! {
            () = self.queue.run_timers() => {}
            () = shutdown => {}
        }
        tracing::info!("shutting down");
        self.queue.close();
        timeout(DRAIN_LIMIT, workers).await.is_ok()
    }

    async fn start_watching(self: &Rc<Self>) {
        spawn_local(self.clone().follow_apis());
        self.watch_crds();
        self.watch_settings();
        // With default settings in place of the real ones, the first pass would rewrite every child.
        wait_until(|| self.settings.borrow().is_some()).await;
        let has_synced = timeout(SYNC_PATIENCE, wait_until(|| self.apis.borrow().have_all_reported())).await.is_ok();
        if has_synced && self.apis.borrow().undiscovered.is_empty() && !self.serves_components() {
            tracing::warn!(
                "the CRD runtimecomponents.rc.app.stacks is not installed; waiting for it. \
                 Install it with: runtime-component-operator crds | kubectl apply -f -"
            );
        }
        let scope = self.options.namespaces.join(", ");
        let scope = if scope.is_empty() { "all namespaces" } else { &scope };
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "watching {scope}");
    }
}

/// For the few moments of start-up, where a notification for each condition would be more code than use.
async fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        sleep(Duration::from_millis(20)).await;
    }
}
