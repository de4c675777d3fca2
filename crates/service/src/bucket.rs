//! Token buckets.

use std::{str::FromStr, time::Duration};

use hopwell_core::InvalidValue;
use parking_lot::Mutex;
use tokio::time::Instant;

/// So many tokens in a period. A bucket holds as many as that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    tokens: u32,
    period: Duration,
}

impl Rate {
    pub(crate) const fn per_second(tokens: u32) -> Self {
        Self { tokens, period: Duration::from_secs(1) }
    }
}

impl FromStr for Rate {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let expected = || InvalidValue::new("give a number per s, min, h or d, such as 600/min");
        let (tokens, unit) = text.split_once('/').ok_or_else(expected)?;
        let seconds = match unit.trim().to_ascii_lowercase().as_str() {
            "s" | "sec" | "second" => 1,
            "m" | "min" | "minute" => 60,
            "h" | "hour" => 3_600,
            "d" | "day" => 86_400,
            _ => return Err(expected()),
        };
        let tokens =
            tokens.trim().parse().ok().filter(|&tokens| tokens > 0).ok_or_else(expected)?;
        Ok(Self { tokens, period: Duration::from_secs(seconds) })
    }
}

pub(crate) struct TokenBucket {
    rate: Rate,
    /// When the bucket will be full again, if nothing more is taken.
    full_at: Mutex<Instant>,
}

impl TokenBucket {
    pub fn new(rate: Rate) -> Self {
        Self { rate, full_at: Mutex::new(Instant::now()) }
    }

    /// Takes `cost` tokens if at least one is left, going into debt for the rest. Otherwise it says
    /// how long it is until there is one.
    pub fn take(&self, cost: u32) -> Result<(), Duration> {
        let per_token = self.rate.period / self.rate.tokens;
        let now = Instant::now();
        let mut full_at = self.full_at.lock();
        let missing = full_at.saturating_duration_since(now);
        match (missing + per_token).saturating_sub(self.rate.period) {
            Duration::ZERO => {
                *full_at = now + missing + per_token * cost;
                Ok(())
            }
            wait => Err(wait),
        }
    }
}

#[cfg(test)]
mod tests;
