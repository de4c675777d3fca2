//! Spends Safe Browsing's daily quota of requests on what matters most.
//!
//! One token bucket holds a fifth of the quota and gains three quarters of it in a day, so no day
//! takes all of it. Confirmations always get their token, and are bounded where they are made.

use std::time::Duration;

use hopwell_core::Rate;

use crate::{Node, limits::Limiter};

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
    pub fn new(node: &Node) -> Self {
        Self { limiter: node.limiter(), per_day: node.config.safety.safe_browsing_quota }
    }

    /// How many destinations half of the quota can confirm at this interval.
    pub fn confirmations(&self, every: Duration) -> usize {
        (u64::from(self.per_day) / 2 * every.as_secs() / DAY_SECONDS) as usize
    }

    /// Says whether one request may be made.
    pub async fn take(&self, node: &Node, purpose: Purpose) -> bool {
        let whole = Rate::new(self.per_day / 5, DAY_SECONDS * 4 / 15);
        let rate = match purpose {
            Purpose::Confirmation | Purpose::NewDestination => whole,
            Purpose::Backlog => whole.with_half_burst(),
        };
        let (bucket, now) = ([self.limiter.bucket("safe browsing", rate)], node.clock.now());
        if let Purpose::Confirmation = purpose {
            self.limiter.buckets.debit(&bucket, 1, now).await;
            return true;
        }
        self.limiter.buckets.take(&bucket, 1, now).await.is_ok()
    }
}
