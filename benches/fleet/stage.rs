//! A fresh control plane on which a contender has brought up one component.
//!
//! That first component makes the namespace's CA and warms the API server, so no trial pays for either.

use std::{
    collections::{HashMap, HashSet},
    fs,
    time::Instant,
};

use futures::{StreamExt, stream};

use crate::{
    options::Options,
    progress::{Milestone, Progress},
    results::{Contender, Figure, Trial},
    support::*,
};

/// How many requests the benchmark's own clients keep in flight: the operator's default.
pub const CONCURRENCY: usize = 16;
/// `/proc` counts CPU time in hundredths of a second, whatever the kernel's own tick.
const MILLIS_PER_TICK: f64 = 10.0;
/// A contender that does nothing for this long has finished.
const SILENCE: Duration = secs(3);

/// Component 0 is the first. All names have one length.
pub fn name(index: usize) -> String {
    format!("app-{index:06}")
}

pub fn default_component(index: usize) -> Value {
    component(&name(index), json!({}))
}

pub async fn create_all(api: &Api, objects: impl Iterator<Item = Value>) {
    let create = |object| async { drop(api.create(object).await) };
    stream::iter(objects).for_each_concurrent(CONCURRENCY, create).await;
}

pub struct Stage {
    pub operator: Operator,
    pub progress: Progress,
    pub ns: Namespace,
    limit: Duration,
}

impl Stage {
    pub async fn set(options: &Options, contender: Contender) -> Self {
        let cluster = Cluster::private().start().await;
        Self::set_in(cluster.namespace_named("fleet").await, options, contender).await
    }

    /// The same in a namespace that may hold the contender's settings already.
    pub async fn set_in(ns: Namespace, options: &Options, contender: Contender) -> Self {
        ns.roll_out_automatically();
        let operator = ns.cluster.operator().own_namespace(&ns.name).env("STRICT_FIELD_VALIDATION", "false");
        let operator = match (contender, &options.peer) {
            (Contender::Peer | Contender::PeerRaised, Some(peer)) => {
                operator.program(peer).rights(Rights::Admin).env("WATCH_NAMESPACE", "")
            }
            _ => operator.program(&options.operator),
        };
        let operator = match contender {
            Contender::PeerRaised => operator.env("MAX_CONCURRENT_RECONCILES", options.peer_concurrency.to_string()),
            _ => operator,
        };
        let stage =
            Self { operator: operator.start().await, progress: Progress::follow(&ns), ns, limit: secs(options.limit) };
        stage.ns.create(default_component(0)).await;
        stage.ns.wait_condition(COMPONENT, &name(0), "Ready", "True").await;
        stage.operator.settle().await;
        stage
    }

    /// Waits until `size` components beside the first have passed a milestone, and returns the seconds
    /// since `start`. At the time limit it notes the shortfall instead.
    pub async fn reach(&self, milestone: Milestone, size: usize, start: Instant, trial: &mut Trial) -> f64 {
        let end = self.progress.wait(milestone, size + 1, start + self.limit).await;
        if end.is_none() {
            let (limit, passed) = (self.limit, self.progress.count(milestone) - 1);
            trial.shortfall.get_or_insert(format!("after {limit:?}, {passed} of {size} were {milestone:?}"));
        }
        (end.unwrap_or_else(Instant::now) - start).as_secs_f64()
    }

    /// Waits until the operator makes neither requests nor passes. At the time limit it notes the shortfall instead.
    pub async fn fall_idle(&self, start: Instant, trial: &mut Trial) {
        while trial.shortfall.is_none() {
            let (mark, passes) = (Mark::now(), self.passes().await);
            tokio::time::sleep(SILENCE).await;
            if self.passes().await == passes && self.operator.activity_since(mark).is_empty() {
                return;
            }
            if start.elapsed() > self.limit {
                trial.shortfall = Some(format!("it was still busy after {:?}", self.limit));
            }
        }
    }

    /// How many passes the operator has made since it started.
    pub async fn passes(&self) -> f64 {
        self.operator.metric("rco_reconciles_total", &[]).await.expect("the operator's count of passes")
    }

    /// Counts the requests of a contender that has converged.
    pub async fn record_rest(&self, seconds: u64, trial: &mut Trial) {
        if trial.shortfall.is_none() && seconds > 0 {
            let mark = Mark::now();
            tokio::time::sleep(secs(seconds)).await;
            let requests = self.operator.activity_since(mark).len();
            trial.record(Figure::RestRequestsPerMinute, requests as f64 * 60.0 / seconds as f64);
        }
    }

    pub async fn record_restart(&mut self, size: usize, trial: &mut Trial) {
        let requests = self.restart(size, trial).await;
        let writes = requests.iter().filter(|request| request.is_write()).count();
        trial.record(Figure::RestartWrites, writes as f64);
        trial.record(Figure::RestartReadsEach, (requests.len() - writes) as f64 / size as f64);
        trial.record(Figure::RestartPeakMib, self.peak_mib());
    }

    /// Restarts the contender, and returns its requests until its first pass over `size` components
    /// is over: it has fallen silent, or has written to every one of them.
    pub async fn restart(&mut self, size: usize, trial: &mut Trial) -> Vec<Request> {
        let (mark, start) = (Mark::now(), Instant::now());
        self.operator.restart().await;
        let mut last_news = (0, Instant::now());
        loop {
            tokio::time::sleep(secs(1)).await;
            let mut requests = self.operator.activity_since(mark);
            let mut written = HashSet::new();
            let last_write = requests.iter().position(|request| {
                let is_to_component = request.is_write() && request.resource == "runtimecomponents";
                is_to_component && written.insert(&request.name) && written.len() > size
            });
            if let Some(last) = last_write {
                requests.truncate(last + 1);
                return requests;
            }
            if requests.len() != last_news.0 {
                last_news = (requests.len(), Instant::now());
            } else if last_news.1.elapsed() >= SILENCE {
                return requests;
            }
            if start.elapsed() > self.limit {
                trial.shortfall = Some(format!("its restart was still under way after {:?}", self.limit));
                return requests;
            }
        }
    }

    /// User and system time of all the contender's threads.
    pub fn cpu_millis(&self) -> f64 {
        let stat = read_proc(&self.operator, "stat");
        let (_name, fields) = stat.rsplit_once(')').expect("a process name");
        let ticks = fields.split_whitespace().skip(11).take(2);
        ticks.map(|ticks| ticks.parse::<f64>().expect("a number of ticks")).sum::<f64>() * MILLIS_PER_TICK
    }

    pub fn peak_mib(&self) -> f64 {
        peak_mib(&self.operator)
    }
}

/// The high-water mark of its resident set, which includes the pages of its binary.
pub fn peak_mib(operator: &Operator) -> f64 {
    let status = read_proc(operator, "status");
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    kib.and_then(|kib| kib.trim().parse::<f64>().ok()).expect("the contender is running") / 1024.0
}

fn read_proc(operator: &Operator, file: &str) -> String {
    fs::read_to_string(format!("/proc/{}/{file}", operator.process().id())).expect("read /proc")
}

/// Records what it took, by the audit log, to bring up `size` components.
pub fn record_requests(trial: &mut Trial, requests: &[Request], size: usize) {
    let mut by_second = HashMap::new();
    for request in requests {
        let Request { verb, resource, subresource, code, .. } = request;
        let target = if resource.is_empty() { "discovery".into() } else { format!("{resource}/{subresource}") };
        let label = format!("{verb} {} {code}", target.trim_end_matches('/'));
        *trial.requests.entry(label).or_default() += 1;
        *by_second.entry(request.received.as_second()).or_insert(0_u32) += 1;
    }
    trial.record(Figure::RequestsEach, requests.len() as f64 / size as f64);
    trial.record(Figure::BusiestSecondRequests, by_second.into_values().max().unwrap_or_default().into());
}
