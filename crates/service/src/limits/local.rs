//! Token buckets in this node's memory. A full bucket needs no entry.

use std::{collections::HashMap, time::Duration};

use async_trait::async_trait;
use hopwell_core::ports::{Bucket, Buckets, Shortage};
use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

const MAX_BUCKETS: usize = 50_000;

pub(super) struct LocalBuckets {
    debts: Mutex<HashMap<u64, Debt>>,
    forgotten: Counter,
}

/// How long a bucket needs to refill. This is a duration and not a deadline, so that setting the
/// clock back does not lengthen it.
#[derive(Clone, Copy)]
struct Debt {
    owed: Duration,
    at: Timestamp,
}

impl Debt {
    fn pay_until(&mut self, now: Timestamp) -> Duration {
        let passed = now.duration_since(self.at).try_into().unwrap_or_default();
        *self = Self { owed: self.owed.saturating_sub(passed), at: now };
        self.owed
    }
}

impl LocalBuckets {
    pub fn new(forgotten: Counter) -> Self {
        Self { debts: Mutex::default(), forgotten }
    }

    fn owe(&self, debts: &mut HashMap<u64, Debt>, buckets: &[Bucket], cost: u32, now: Timestamp) {
        if debts.len() + buckets.len() > MAX_BUCKETS {
            self.evict(debts, now);
        }
        for bucket in buckets {
            let debt = debts.entry(bucket.key).or_insert(Debt { owed: Duration::ZERO, at: now });
            debt.owed = debt.pay_until(now) + bucket.rate.per_token() * cost;
        }
    }

    /// Keeps the largest debts, so that a flood of new addresses does not reset an abuser's limit.
    fn evict(&self, debts: &mut HashMap<u64, Debt>, now: Timestamp) {
        debts.retain(|_, debt| !debt.pay_until(now).is_zero());
        let excess = debts.len().saturating_sub(MAX_BUCKETS * 3 / 4);
        if excess > 0 {
            let mut order: Vec<_> = debts.iter().map(|(&key, debt)| (debt.owed, key)).collect();
            for (_, key) in order.select_nth_unstable(excess).0 {
                debts.remove(key);
            }
            self.forgotten.inc_by(excess as u64);
        }
    }
}

#[async_trait]
impl Buckets for LocalBuckets {
    async fn take(&self, buckets: &[Bucket], cost: u32, now: Timestamp) -> Result<(), Shortage> {
        let mut debts = self.debts.lock();
        let shortages = buckets.iter().enumerate().filter_map(|(index, bucket)| {
            let wait = bucket.rate.wait(debts.get_mut(&bucket.key)?.pay_until(now));
            (!wait.is_zero()).then_some(Shortage { index, wait })
        });
        if let Some(shortage) = shortages.max_by_key(|shortage| shortage.wait) {
            return Err(shortage);
        }
        self.owe(&mut debts, buckets, cost, now);
        Ok(())
    }

    async fn debit(&self, buckets: &[Bucket], cost: u32, now: Timestamp) {
        self.owe(&mut self.debts.lock(), buckets, cost, now);
    }

    async fn refund(&self, buckets: &[Bucket], now: Timestamp) {
        let mut debts = self.debts.lock();
        for bucket in buckets {
            if let Some(debt) = debts.get_mut(&bucket.key) {
                debt.owed = debt.pay_until(now).saturating_sub(bucket.rate.per_token());
            }
        }
    }
}

#[cfg(test)]
mod tests;
