use std::ops::Range;

use async_trait::async_trait;

use super::StoreResult;

/// A durable high-water mark of ids. It starts at 0 and never decreases.
#[async_trait]
pub trait IdCoordinator: Send + Sync {
    /// Advances the mark atomically, and returns a range of ids that nobody else will ever get.
    async fn advance(&self, count: u64) -> StoreResult<Range<u64>>;

    async fn high_water_mark(&self) -> StoreResult<u64>;
}
