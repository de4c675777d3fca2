use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::Rate;

/// Token buckets for rate limits. They cannot fail, because unreachable shared buckets fall back to
/// the node's own.
#[async_trait]
pub trait Buckets: Send + Sync {
    /// If each of the buckets has a token left, takes `cost` from all of them, into debt if need
    /// be. Otherwise it takes nothing.
    async fn take(&self, buckets: &[Bucket], cost: u32, now: Timestamp) -> Result<(), Shortage>;

    /// Takes `cost` from each bucket, however far it is in debt.
    async fn debit(&self, buckets: &[Bucket], cost: u32, now: Timestamp);

    /// Returns one token to each bucket.
    async fn refund(&self, buckets: &[Bucket], now: Timestamp);
}

#[derive(Debug, Clone, Copy)]
pub struct Bucket {
    /// A keyed hash, so that no IP address is stored.
    pub key: u64,
    pub rate: Rate,
}

/// Identifies the empty bucket that will take longest to have a token again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shortage {
    pub index: usize,
    pub wait: Duration,
}
