use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::Rate;

/// Token buckets. They cannot fail: shared ones that are out of reach fall back to the node's own.
#[async_trait]
pub trait Buckets: Send + Sync {
    /// If each of the buckets has a token left, takes `cost` from all of them, into debt if need
    /// be. Otherwise it takes nothing.
    async fn take(&self, buckets: &[Bucket], cost: u32, now: Timestamp) -> Result<(), Shortage>;

    /// Takes `cost` from each, however deep in debt it is.
    async fn debit(&self, buckets: &[Bucket], cost: u32, now: Timestamp);

    /// Puts one token back in each.
    async fn refund(&self, buckets: &[Bucket], now: Timestamp);
}

#[derive(Debug, Clone, Copy)]
pub struct Bucket {
    /// A keyed hash, so that no address is kept.
    pub key: u64,
    pub rate: Rate,
}

/// Of the empty buckets, the one that takes longest to have a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shortage {
    pub index: usize,
    pub wait: Duration,
}
