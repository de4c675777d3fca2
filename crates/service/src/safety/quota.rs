//! Spends Safe Browsing's daily quota of requests on what matters most.
//!
//! One token bucket holds a fifth of the quota and gains three quarters of it in a day, so no day
//! takes all of it. Confirmations always get their token, and are bounded where they are made.

use std::time::Duration;

use hopwell_core::Rate;
use jiff::Timestamp;

use crate::{Wiring, limits::Limiter};

const DAY_SECONDS: u64 = 86_400;

/// Why a destination is checked, most urgent first.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// An advisory lapses without it.
    Confirmation,
    /// Somebody has created or edited a link.
    NewDestination,
    /// Imported links, and the rescans.
    Backlog,
}

pub(super) struct Quota {
    limiter: Limiter,
    per_day: u32,
}

impl Quota {
    pub fn new(wiring: &Wiring) -> Self {
        Self { limiter: wiring.limiter(), per_day: wiring.config.safety.safe_browsing_quota }
    }

    /// How many destinations half of the quota can confirm at this interval.
    pub fn confirmations(&self, every: Duration) -> usize {
        (u64::from(self.per_day) / 2 * every.as_secs() / DAY_SECONDS) as usize
    }

    /// Says whether one request may be made.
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
