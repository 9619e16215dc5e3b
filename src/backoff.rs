//! Exponential backoff with jitter. One formula does not warrant a crate.

use std::time::Duration;

const JITTER: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub first: Duration,
    pub cap: Duration,
}

impl Backoff {
    /// The wait after `failures` earlier ones. Jitter only shortens it, so the cap is a true bound.
    pub fn delay(self, failures: u32) -> Duration {
        self.nominal(failures).mul_f64(1.0 - JITTER * fastrand::f64())
    }

    pub fn nominal(self, failures: u32) -> Duration {
        self.first.saturating_mul(2u32.saturating_pow(failures)).min(self.cap)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_up_to_the_cap_with_jitter() {
        let backoff = Backoff { first: Duration::from_secs(1), cap: Duration::from_secs(240) };
        for (failures, full) in [(0, 1.0), (1, 2.0), (5, 32.0), (8, 240.0), (u32::MAX, 240.0)] {
            let delays: Vec<_> = (0..50).map(|_| backoff.delay(failures).as_secs_f64()).collect();
            assert!(delays.iter().all(|delay| (full * 0.8..=full).contains(delay)), "{failures}: {delays:?}");
            assert!(delays.iter().any(|delay| Some(delay) != delays.first()));
        }
    }
}
