//! Noticing that the same write keeps being needed, and backing off from it.

use std::time::Duration;

use tokio::time::Instant;

use crate::{backoff::Backoff, plan::Key};

const REPAIRS: usize = 5;
const WINDOW: Duration = Duration::from_secs(60);
const HOLD: Backoff = Backoff {
    first: Duration::from_secs(30),
    cap: Duration::from_secs(900),
};

#[derive(Default)]
pub struct Fights(Vec<Fight>);

struct Fight {
    child: Key,
    /// What we keep writing. Something new is never held back.
    stamp: String,
    writes: Vec<Instant>,
    holds: u32,
    held_until: Option<Instant>,
    rival: String,
}

pub enum Verdict {
    Write,
    /// The rival has yet to be named.
    Hold,
    Held {
        until: Instant,
        rival: String,
    },
}

impl Fights {
    pub fn judge(&mut self, child: &Key, stamp: &str, now: Instant) -> Verdict {
        let Some(fight) = self
            .0
            .iter_mut()
            .find(|fight| fight.child == *child && fight.stamp == stamp)
        else {
            return Verdict::Write;
        };
        fight.writes.retain(|at| now < *at + WINDOW);
        match fight.held_until {
            Some(until) if now < until => Verdict::Held {
                until,
                rival: fight.rival.clone(),
            },
            _ if fight.writes.len() >= REPAIRS => Verdict::Hold,
            _ => Verdict::Write,
        }
    }

    pub fn wrote(&mut self, child: &Key, stamp: &str, now: Instant) {
        match self
            .0
            .iter_mut()
            .find(|fight| fight.child == *child && fight.stamp == stamp)
        {
            Some(fight) => fight.writes.push(now),
            None => {
                self.0.retain(|fight| fight.child != *child);
                let (child, stamp) = (child.clone(), stamp.to_owned());
                self.0.push(Fight {
                    child,
                    stamp,
                    writes: vec![now],
                    holds: 0,
                    held_until: None,
                    rival: String::new(),
                });
            }
        }
    }

    pub fn hold(&mut self, child: &Key, rival: String, now: Instant) {
        if let Some(fight) = self.0.iter_mut().find(|fight| fight.child == *child) {
            fight.held_until = Some(now + HOLD.nominal(fight.holds));
            (fight.holds, fight.rival) = (fight.holds.saturating_add(1), rival);
            fight.writes.clear();
        }
    }

    pub fn held(&self, now: Instant) -> usize {
        self.0
            .iter()
            .filter(|fight| fight.held_until.is_some_and(|until| now < until))
            .count()
    }

    /// A fight that has been quiet for the longest hold is over.
    pub fn forget_quiet(&mut self, now: Instant) {
        self.0.retain(|fight| {
            fight
                .writes
                .iter()
                .chain(&fight.held_until)
                .any(|at| now < *at + HOLD.cap)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Kind;

    #[test]
    fn holds_double_to_a_cap_and_new_content_bypasses_them() {
        let (child, mut fights, mut now) = (
            Key::new(Kind::Service, "ns", "a"),
            Fights::default(),
            Instant::now(),
        );
        for seconds in [30, 60, 120, 240, 480, 900, 900] {
            for _ in 0..REPAIRS {
                assert!(matches!(fights.judge(&child, "same", now), Verdict::Write));
                fights.wrote(&child, "same", now);
            }
            assert!(matches!(fights.judge(&child, "same", now), Verdict::Hold));
            fights.hold(&child, "rival".to_owned(), now);
            let Verdict::Held { until, .. } = fights.judge(&child, "same", now) else {
                panic!("not held")
            };
            assert_eq!(until - now, Duration::from_secs(seconds));
            assert!(matches!(fights.judge(&child, "new", now), Verdict::Write));
            now = until;
        }
    }
}
