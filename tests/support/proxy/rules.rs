//! What the proxy can do to a request, and to which.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::sync::Notify;

#[derive(Clone, Debug)]
pub enum Fault {
    /// Answers in the server's place. Build it with [`Fault::status`] and its neighbours.
    Reply { code: u16, message: String, retry_after: Option<u32> },
    /// Forwards a request late.
    Delay(Duration),
    /// Forwards a request at once, and its reply late.
    DelayReply(Duration),
    /// Forwards a request when the test releases it.
    Hold(Release),
    /// Forwards a request at once, and its reply when the test releases it.
    HoldReply(Release),
    /// Forwards a request, then closes the connection without the reply.
    LoseReply,
    /// Forwards a request, and never answers.
    WithholdReply,
    /// Closes the connection of a request before forwarding it, and of an open watch.
    Disconnect,
    /// Neither forwards nor answers a request, and leaves an open watch silent for good.
    Swallow,
    /// Ends a watch with a 410 event.
    Expire,
    /// Drops single events of a watch.
    DropEvents,
    /// Delivers events of a watch late, in order.
    DelayEvents(Duration),
}

/// Lets one held request go on.
#[derive(Clone, Debug, Default)]
pub struct Release(Arc<Notify>);

impl Release {
    pub fn now(&self) {
        self.0.notify_one();
    }

    pub(super) async fn wait(&self) {
        self.0.notified().await;
    }
}

impl Fault {
    pub fn status(code: u16) -> Self {
        Self::refusal(code, "injected by the fault proxy")
    }

    pub fn refusal(code: u16, message: &str) -> Self {
        Self::Reply { code, message: message.into(), retry_after: None }
    }

    /// 429 with a `Retry-After`.
    pub fn throttle(seconds: u32) -> Self {
        Self::Reply { code: 429, message: "too many requests".into(), retry_after: Some(seconds) }
    }

    fn strikes_at(&self, moment: Moment) -> bool {
        match self {
            Self::Disconnect | Self::Swallow => true,
            Self::Expire => moment != Moment::Request,
            Self::DropEvents | Self::DelayEvents(_) => moment == Moment::Event,
            _ => moment == Moment::Request,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Request,
    /// A watch has just opened, or is open when a rule arrives.
    OpenWatch,
    Event,
}

/// A fault, and which requests it strikes: all, until narrowed.
#[derive(Clone, Debug)]
#[must_use]
pub struct Rule {
    fault: Fault,
    verbs: Vec<&'static str>,
    path: String,
    spared: Option<String>,
    probability: f64,
    limit: usize,
}

impl Rule {
    pub fn new(fault: Fault) -> Self {
        Self { fault, verbs: Vec::new(), path: String::new(), spared: None, probability: 1.0, limit: usize::MAX }
    }

    /// Any of get (which covers lists and discovery), watch, create, update, patch and delete.
    pub fn verbs(self, verbs: &[&'static str]) -> Self {
        Self { verbs: verbs.into(), ..self }
    }

    pub fn writes(self) -> Self {
        self.verbs(&["create", "update", "patch", "delete"])
    }

    /// Only where the URL path contains this, such as `certificates` or `deployments/app`.
    pub fn on(self, path: &str) -> Self {
        Self { path: path.into(), ..self }
    }

    /// Not where the URL path contains this.
    pub fn except(self, path: &str) -> Self {
        Self { spared: Some(path.into()), ..self }
    }

    /// Drawn for each request or event: see [`Proxy::seed`].
    pub fn probability(self, probability: f64) -> Self {
        Self { probability, ..self }
    }

    pub fn times(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    fn covers(&self, call: &Call) -> bool {
        (self.verbs.is_empty() || self.verbs.contains(&call.verb))
            && call.path.contains(&self.path)
            && !self.spared.as_ref().is_some_and(|spared| call.path.contains(spared))
    }
}

/// A rule in force. Dropping this does not lift it.
pub struct ActiveRule {
    rule: Rule,
    hits: AtomicUsize,
    lifted: AtomicBool,
}

impl ActiveRule {
    pub(super) fn new(rule: Rule) -> Self {
        Self { rule, hits: 0.into(), lifted: false.into() }
    }

    pub(super) fn strike(&self, call: &Call, moment: Moment, dice: &mut fastrand::Rng) -> Option<Fault> {
        let rule = &self.rule;
        let count = |hits| (hits < rule.limit).then_some(hits + 1);
        let strikes = !self.lifted.load(SeqCst)
            && rule.fault.strikes_at(moment)
            && rule.covers(call)
            && dice.f64() < rule.probability
            && self.hits.fetch_update(SeqCst, SeqCst, count).is_ok();
        strikes.then(|| rule.fault.clone())
    }

    /// How often it has struck, to show that a test did meet the fault.
    pub fn hits(&self) -> usize {
        self.hits.load(SeqCst)
    }

    pub fn lift(&self) {
        self.lifted.store(true, SeqCst);
    }
}

pub(super) struct Call {
    pub verb: &'static str,
    pub path: String,
}
