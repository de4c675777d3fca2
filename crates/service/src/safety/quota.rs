//! Spends Safe Browsing's daily request quota on the most urgent checks first.
//!
//! The token bucket holds a fifth of the quota and refills by three quarters of it per day, so no
//! day exceeds the quota. Confirmations always get a token; `moderation::advisories` limits their
//! number.

use std::time::Duration;

use hopwell_core::Rate;
use jiff::Timestamp;

use crate::{Wiring, limits::Limiter};

const DAY_SECONDS: u64 = 86_400;

/// Why a destination is checked, most urgent first.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// An existing advisory would lapse without this check.
    Confirmation,
    /// Somebody has created or edited a link.
    NewDestination,
    /// Imported links, and the rescans.
    Backlog,
}

pub(crate) struct Quota {
    limiter: Limiter,
    per_day: u32,
}

impl Quota {
    pub fn new(wiring: &Wiring) -> Self {
        Self { limiter: wiring.limiter(), per_day: wiring.config.safety.safe_browsing_quota }
    }

    /// Returns how many destinations half of the quota can confirm at this interval.
    pub fn confirmations(&self, every: Duration) -> usize {
        (u64::from(self.per_day) / 2 * every.as_secs() / DAY_SECONDS) as usize
    }

    /// Returns whether one request may be made.
    pub async fn take(&self, purpose: Purpose, now: Timestamp) -> bool {
        let whole = Rate::new(self.per_day / 5, DAY_SECONDS * 4 / 15);
        let rate = match purpose {
            Purpose::Confirmation | Purpose::NewDestination => whole,
            Purpose::Backlog => whole.with_half_burst(),
        };
        let bucket = [self.limiter.bucket("safe browsing", rate)];
        if let Purpose::Confirmation = purpose {
            self.limiter.buckets.debit(&bucket, 1, now).await;
            return true;
        }
        self.limiter.buckets.take(&bucket, 1, now).await.is_ok()
    }
}
