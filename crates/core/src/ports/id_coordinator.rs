use std::ops::Range;

use async_trait::async_trait;

use super::StoreResult;

/// A durable high-water mark. It starts at 0 and never falls.
#[async_trait]
pub trait IdCoordinator: Send + Sync {
    /// Advances the mark atomically. The ids that it passed are the caller's alone, for ever.
    async fn advance(&self, count: u64) -> StoreResult<Range<u64>>;

    async fn high_water_mark(&self) -> StoreResult<u64>;
}
