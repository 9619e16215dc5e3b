//! The writes in flight, by kind and namespace, which is how admission webhooks are scoped.
//!
//! A stalled pass gives up its worker, so without a limit here every component behind a hanging
//! webhook would end up holding a connection and a plan. A write past the limit is not sent.

use std::{
    collections::{BTreeSet, HashMap},
    iter,
    rc::Rc,
    time::Duration,
};

use tokio::time::Instant;

use crate::{
    cluster::PROMPT_REPLY,
    plan::{Key, Kind, Notice},
};

/// With this many overdue writes of a kind for each worker, a namespace that has one gets no second.
const CROWDED: usize = 2;
/// With this many, the kind hangs everywhere, and no namespace gets another.
const FULL: usize = 5;
/// Components whose last write hung get one place in this many, so that others still find one.
const RETRY_SHARE: usize = 4;
/// Longer than the default cap on the backoff, so that the next retry still finds it.
const HANG_MEMORY: Duration = Duration::from_secs(300);

pub struct Writes {
    workers: usize,
    lines: HashMap<(Kind, Rc<str>), Line>,
}

#[derive(Default)]
struct Line {
    /// When each began.
    in_flight: Vec<Instant>,
    waiting: BTreeSet<Key>,
    /// How the last write to hang ended, and when, unless one has gone through since.
    hang: Option<(Notice, Instant)>,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// Earlier writes are slow, and may yet succeed.
    Busy,
    /// Earlier writes have hung, and this is how the last one ended.
    Hangs(Notice),
}

pub enum WriteEnd {
    Stored,
    Hung(Notice),
    /// It was refused, or not sent after all.
    Other,
}

impl Line {
    fn overdue(&self) -> usize {
        self.in_flight.iter().filter(|began| began.elapsed() >= PROMPT_REPLY).count()
    }
}

/// One webhook serves all of cert-manager's kinds.
fn line_of(child: &Key) -> (Kind, Rc<str>) {
    (if child.kind == Kind::Issuer { Kind::Certificate } else { child.kind }, child.namespace.clone())
}

impl Writes {
    pub fn new(workers: usize) -> Self {
        Self { workers, lines: HashMap::new() }
    }

    /// Returns when the write began, which [`Self::end`] needs.
    pub fn begin(&mut self, component: &Key, child: &Key, has_hung: bool) -> Result<Instant, Refusal> {
        let (kind, namespace) = line_of(child);
        let of_kind = || self.lines.iter().filter(|((other, _), _)| *other == kind).map(|(_, line)| line);
        let overdue_per_worker = of_kind().map(Line::overdue).sum::<usize>() / self.workers;
        if overdue_per_worker >= FULL {
            // The server's words about another namespace are not for this one to read.
            let hang = of_kind().find_map(|line| line.hang.as_ref());
            return Err(hang.map_or(Refusal::Busy, |(notice, _)| {
                Refusal::Hangs(notice.reason.clone().because("writes of this kind hang in many namespaces"))
            }));
        }
        let line = self.lines.entry((kind, namespace)).or_default();
        let places = match line.hang.is_some() || line.overdue() > 0 {
            true if overdue_per_worker >= CROWDED => 1,
            true if has_hung => self.workers.div_ceil(RETRY_SHARE),
            _ => self.workers,
        };
        if line.in_flight.len() < places {
            let now = Instant::now();
            line.in_flight.push(now);
            return Ok(now);
        }
        Err(line.hang.as_ref().map(|(notice, _)| Refusal::Hangs(notice.clone())).unwrap_or_else(|| {
            line.waiting.insert(component.clone());
            Refusal::Busy
        }))
    }

    /// Returns the components that should try again: one for each free place, or all if there is news for all.
    /// Those that find no place have planned for nothing, so waking a long line at every write would be quadratic.
    pub fn end(&mut self, child: &Key, began: Instant, end: WriteEnd) -> BTreeSet<Key> {
        let line = self.lines.entry(line_of(child)).or_default();
        if let Some(position) = line.in_flight.iter().position(|other| *other == began) {
            line.in_flight.swap_remove(position);
        }
        match end {
            WriteEnd::Stored => line.hang = None,
            WriteEnd::Hung(notice) => line.hang = Some((notice, Instant::now())),
            WriteEnd::Other => {}
        }
        let places = match line.overdue() {
            // With no write left to end, nothing would wake the rest.
            _ if line.hang.is_some() || line.in_flight.is_empty() => line.waiting.len(),
            0 => self.workers.saturating_sub(line.in_flight.len()),
            _ => 1,
        };
        let woken = iter::from_fn(|| line.waiting.pop_first()).take(places).collect();
        self.lines.retain(|_, line| {
            line.hang.take_if(|(_, at)| at.elapsed() > HANG_MEMORY);
            !line.in_flight.is_empty() || line.hang.is_some()
        });
        woken
    }

    /// How a write like this one ended, if it has hung since then.
    pub fn hang_since(&self, child: &Key, since: Instant) -> Option<Notice> {
        let (notice, at) = self.lines.get(&line_of(child))?.hang.as_ref()?;
        (*at >= since).then(|| notice.clone())
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;
    use crate::plan::Reason;

    const WORKERS: usize = 4;

    fn begin(writes: &mut Writes, kind: Kind, namespace: &str, name: usize) -> Result<Instant, Refusal> {
        let component = Key::new(Kind::Component, namespace, &name.to_string());
        writes.begin(&component, &component.sibling(kind, "child"), false)
    }

    fn fill(writes: &mut Writes, namespace: &str) -> Vec<Instant> {
        (0..).map_while(|name| begin(writes, Kind::Certificate, namespace, name).ok()).collect()
    }

    fn certificate(namespace: &str) -> Key {
        Key::new(Kind::Certificate, namespace, "child")
    }

    fn hang() -> Notice {
        Reason::WebhookUnavailable.because("the team's own words")
    }

    #[tokio::test(start_paused = true)]
    async fn slow_writes_hold_back_only_their_kind_in_their_namespace() {
        let mut writes = Writes::new(WORKERS);
        assert_eq!(fill(&mut writes, "slow").len(), WORKERS);
        advance(PROMPT_REPLY).await;
        assert_eq!(begin(&mut writes, Kind::Issuer, "slow", 9), Err(Refusal::Busy));
        assert!(begin(&mut writes, Kind::Deployment, "slow", 9).is_ok());
        assert_eq!(fill(&mut writes, "other").len(), WORKERS);
    }

    #[tokio::test(start_paused = true)]
    async fn a_free_place_wakes_one_and_a_hang_is_news_for_all() {
        let mut writes = Writes::new(WORKERS);
        let began = fill(&mut writes, "slow")[0];
        (10..13).for_each(|name| assert!(begin(&mut writes, Kind::Certificate, "slow", name).is_err()));
        advance(PROMPT_REPLY).await;
        assert_eq!(writes.end(&certificate("slow"), began, WriteEnd::Stored).len(), 1);
        assert_eq!(writes.end(&certificate("slow"), began, WriteEnd::Hung(hang())).len(), 3);

        let retry = writes.begin(&Key::new(Kind::Component, "slow", "0"), &certificate("slow"), true);
        assert_eq!(retry, Err(Refusal::Hangs(hang())));
        assert!(begin(&mut writes, Kind::Certificate, "slow", 20).is_ok(), "retries leave places for others");
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_line_is_woken_as_places_come_free_and_nobody_is_left_in_it() {
        let mut writes = Writes::new(WORKERS);
        let sent = fill(&mut writes, "busy");
        (WORKERS..100).for_each(|name| assert!(begin(&mut writes, Kind::Certificate, "busy", name).is_err()));
        let end = |began| writes.end(&certificate("busy"), began, WriteEnd::Stored).len();
        assert_eq!(Vec::from_iter(sent.into_iter().map(end)), [1, 2, 3, 90]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_kind_that_hangs_everywhere_is_bounded_and_leaves_nothing_behind() {
        let (mut writes, mut sent) = (Writes::new(WORKERS), Vec::new());
        let first = begin(&mut writes, Kind::Certificate, "first", 0).unwrap();
        writes.end(&certificate("first"), first, WriteEnd::Hung(hang()));
        for namespace in (0..100).map(|index| index.to_string()) {
            sent.extend(fill(&mut writes, &namespace).into_iter().map(|began| (certificate(&namespace), began)));
            advance(PROMPT_REPLY).await;
        }
        assert_eq!(sent.len(), FULL * WORKERS);
        let Err(Refusal::Hangs(notice)) = begin(&mut writes, Kind::Certificate, "late", 0) else { panic!("sent") };
        assert!(notice.reason == hang().reason && !notice.message.contains("own words"));

        advance(HANG_MEMORY).await;
        sent.iter().for_each(|(child, began)| drop(writes.end(child, *began, WriteEnd::Stored)));
        assert!(writes.lines.is_empty());
    }
}
