use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Bucket, Shortage, StoreResult, Write};

/// Memory that all nodes share. It may lose anything, or go back to an older value, at any time.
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

    /// Does to all of the buckets at once what [`Buckets`](super::Buckets) describes. A `now` that
    /// is before one that a bucket has seen counts as that one, so clocks that differ mint no tokens.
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
