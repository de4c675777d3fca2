//! A local model of a CDN's token bucket, so that calls wait instead of being rate-limited.

use std::time::{Duration, Instant};

use hopwell_core::Rate;

/// A longer wait is left to the caller's queue.
const MAX_WAIT: Duration = Duration::from_secs(30);

pub struct TokenBucket {
    per_token: Duration,
    /// How long an empty bucket takes to fill.
    depth: Duration,
    full_at: Instant,
}

impl TokenBucket {
    pub fn new(rate: Rate, burst: u32, now: Instant) -> Self {
        Self { per_token: rate.per_token(), depth: rate.per_token() * burst, full_at: now }
    }

    /// Reserves tokens and returns the wait until they are available. If the wait is over
    /// `MAX_WAIT`, reserves nothing and returns the wait as the error.
    pub fn take(&mut self, tokens: u32, now: Instant) -> Result<Duration, Duration> {
        let full_at = self.full_at.max(now) + self.per_token * tokens;
        let wait = (full_at - now).saturating_sub(self.depth);
        if wait > MAX_WAIT {
            return Err(wait);
        }
        self.full_at = full_at;
        Ok(wait)
    }

    /// Records that the CDN refused a call, because another client emptied the real bucket. Returns
    /// the wait until the next token.
    pub fn refused(&mut self, retry_after: Option<Duration>, now: Instant) -> Duration {
        let wait = retry_after.unwrap_or(self.per_token.max(Duration::from_secs(1)));
        self.full_at = self.full_at.max(now + wait + self.depth.saturating_sub(self.per_token));
        wait
    }
}

#[cfg(test)]
mod tests;
