//! Exponential backoff with jitter, for everything that is tried again after a failure.

use std::time::Duration;

#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    first: Duration,
    max: Duration,
    failures: u32,
}

impl Backoff {
    pub const fn new(first: Duration, max: Duration) -> Self {
        Self { first, max, failures: 0 }
    }

    /// Returns the wait after a failure that follows `earlier_failures` others in a row. The wait
    /// is cut by up to half at random, so that callers who failed together do not retry together.
    pub fn delay(&self, earlier_failures: u32) -> Duration {
        let doubled = self.first.saturating_mul(2_u32.saturating_pow(earlier_failures));
        doubled.min(self.max).mul_f64(1.0 - fastrand::f64() / 2.0)
    }

    /// Counts a failure, and returns the wait that follows it.
    pub fn next_delay(&mut self) -> Duration {
        self.failures = self.failures.saturating_add(1);
        self.delay(self.failures - 1)
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

#[cfg(test)]
mod tests;
