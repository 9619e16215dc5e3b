//! Spacing requests out: the configured rate, and the pauses that the server asks for.

use std::{cell::Cell, time::Duration};

use tokio::time::{Instant, sleep_until};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Refusals closer together than this are one episode, and get one log line.
const EPISODE: Duration = Duration::from_secs(30);

pub struct Throttle {
    spacing: Duration,
    next_slot: Cell<Instant>,
    paused_until: Cell<Option<Instant>>,
}

impl Throttle {
    /// A rate of zero means no limit.
    pub fn new(requests_per_second: u32) -> Self {
        Self {
            spacing: Duration::from_secs(1).checked_div(requests_per_second).unwrap_or_default(),
            next_slot: Cell::new(Instant::now()),
            paused_until: Cell::new(None),
        }
    }

    pub async fn turn(&self) {
        while let Some(until) = self.paused_until.get().filter(|until| *until > Instant::now()) {
            sleep_until(until).await;
        }
        if !self.spacing.is_zero() {
            let slot = self.next_slot.get().max(Instant::now());
            self.next_slot.set(slot + self.spacing);
            sleep_until(slot).await;
        }
    }

    /// Holds back every request, since a 429 is about the client and not about one call.
    pub fn pause(&self, hint: Duration) {
        let (now, pause) = (Instant::now(), hint.min(LONGEST_PAUSE));
        let previous = self.paused_until.get();
        if previous.is_none_or(|until| until + EPISODE < now) {
            tracing::warn!("the API server is overloaded (429); pausing requests for {pause:?}");
        }
        self.paused_until.set(previous.max(Some(now + pause)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn requests_keep_to_the_rate_and_wait_out_a_pause() {
        let (throttle, start) = (Throttle::new(10), Instant::now());
        for _ in 0..11 {
            throttle.turn().await;
        }
        assert_eq!(start.elapsed(), Duration::from_secs(1));
        throttle.pause(Duration::from_secs(5));
        throttle.turn().await;
        assert_eq!(start.elapsed(), Duration::from_secs(6));
    }
}
