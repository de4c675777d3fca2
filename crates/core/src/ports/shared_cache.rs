use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Bucket, Shortage, StoreResult, Write};

/// A cache that all nodes share. It may lose any value, or revert to an older one, at any time.
#[async_trait]
pub trait SharedCache: Send + Sync {
    async fn get(&self, name: &str) -> StoreResult<Option<Vec<u8>>>;

    /// Atomically stores a value, unless the one there has a higher rank.
    async fn set_if_newer(
        &self,
        name: &str,
        rank: u64,
        value: &[u8],
        lifetime: Duration,
    ) -> StoreResult<Write>;

    /// Applies an operation of [`Buckets`](super::Buckets) to all the buckets atomically. A
    /// bucket's time never goes backwards, so clock skew between nodes creates no tokens.
    async fn draw(
        &self,
        buckets: &[Bucket],
        draw: Draw,
        now: Timestamp,
    ) -> StoreResult<Result<(), Shortage>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Draw {
    Take(u32),
    Debit(u32),
    Refund,
}
