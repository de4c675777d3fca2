//! The rates of token buckets.

use std::{str::FromStr, time::Duration};

use crate::InvalidValue;

/// A number of tokens per period. That number is also the bucket's capacity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    tokens: u32,
    period: Duration,
}

impl Rate {
    pub const fn new(tokens: u32, seconds: u64) -> Self {
        Self { tokens, period: Duration::from_secs(seconds) }
    }

    pub fn per_token(self) -> Duration {
        (self.period / self.tokens).max(Duration::from_nanos(1))
    }

    pub fn times(self, factor: u32) -> Self {
        Self { tokens: self.tokens.saturating_mul(factor), ..self }
    }

    pub fn divided_by(self, divisor: u32) -> Self {
        let tokens = self.tokens.div_ceil(divisor);
        Self { tokens, period: self.per_token() * divisor * tokens }
    }

    /// Returns a rate that refills as fast, with half the capacity.
    pub fn with_half_burst(self) -> Self {
        let tokens = self.tokens.div_ceil(2);
        Self { tokens, period: self.per_token() * tokens }
    }

    /// Returns the largest debt, as refill time, at which a bucket still has a token.
    pub fn allowance(self) -> Duration {
        self.period.saturating_sub(self.per_token())
    }

    /// Returns the wait for the next token, in a bucket that would take `owed` to refill
    /// completely.
    pub fn wait(self, owed: Duration) -> Duration {
        (owed + self.per_token()).saturating_sub(self.period)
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
        Ok(Self::new(tokens, seconds))
    }
}

#[cfg(test)]
mod tests;
