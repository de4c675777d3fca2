//! A token bucket that paces this node's own work. Callers' limits are in `limits`.

use std::time::Duration;

use hopwell_core::Rate;
use parking_lot::Mutex;
use tokio::time::Instant;

pub(crate) struct TokenBucket {
    rate: Rate,
    /// The time at which the bucket is full again, if no more tokens are taken.
    full_at: Mutex<Instant>,
}

impl TokenBucket {
    pub fn new(rate: Rate) -> Self {
        Self { rate, full_at: Mutex::new(Instant::now()) }
    }

    /// Takes `cost` tokens if at least one is left, going into debt for the rest. Otherwise it
    /// returns the time until the next token.
    pub fn take(&self, cost: u32) -> Result<(), Duration> {
        let now = Instant::now();
        let mut full_at = self.full_at.lock();
        let missing = full_at.saturating_duration_since(now);
        match self.rate.wait(missing) {
            Duration::ZERO => {
                *full_at = now + missing + self.rate.per_token() * cost;
                Ok(())
            }
            wait => Err(wait),
        }
    }
}

#[cfg(test)]
mod tests;
