//! Our copy of a CDN's token bucket, so that we wait rather than be refused.

use std::time::{Duration, Instant};

use hopwell_core::Rate;

/// A longer wait is left to the caller's queue.
const MAX_WAIT: Duration = Duration::from_secs(30);

pub struct Pace {
    per_token: Duration,
    /// How long an empty bucket takes to fill.
    depth: Duration,
    full_at: Instant,
}

impl Pace {
    pub fn new(rate: Rate, burst: u32, now: Instant) -> Self {
        Self { per_token: rate.per_token(), depth: rate.per_token() * burst, full_at: now }
    }

    /// Gives the time until the tokens are there. They are taken unless that is too long.
    pub fn take(&mut self, tokens: u32, now: Instant) -> Result<Duration, Duration> {
        let full_at = self.full_at.max(now) + self.per_token * tokens;
        let wait = (full_at - now).saturating_sub(self.depth);
        if wait > MAX_WAIT {
            return Err(wait);
        }
        self.full_at = full_at;
        Ok(wait)
    }

    /// Somebody else has emptied the real bucket. Gives the time until its next token.
    pub fn refused(&mut self, retry_after: Option<Duration>, now: Instant) -> Duration {
        let wait = retry_after.unwrap_or(self.per_token.max(Duration::from_secs(1)));
        self.full_at = self.full_at.max(now + wait + self.depth.saturating_sub(self.per_token));
        wait
    }
}

#[cfg(test)]
mod tests;
