use std::time::Duration;

use async_trait::async_trait;

use super::StoreResult;
use crate::ClickBatch;

/// A consumer group on the click bus. Each batch reaches one of its members, at least once.
#[async_trait]
pub trait ReaderGroup: Send + Sync {
    async fn join(&self) -> StoreResult<Box<dyn ClickReader>>;

    /// How many batches the whole group has yet to commit.
    async fn lag(&self) -> StoreResult<u64>;
}

#[async_trait]
pub trait ClickReader: Send {
    /// Returns `None` if nothing arrives in time. After an error the reader must be discarded.
    async fn next(&mut self, max_wait: Duration) -> StoreResult<Option<Delivery>>;

    /// Records that all deliveries so far have been processed.
    async fn commit(&mut self) -> StoreResult<()>;

    /// Leaves the group, so that its partitions pass to the other members at once. It commits
    /// nothing.
    async fn leave(self: Box<Self>);
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    Batch(ClickBatch),
    /// This many events could not be read, and have been set aside as dead letters.
    Unreadable(u64),
    /// The group has rebalanced, so whatever was not committed will be delivered again, to this
    /// reader or another.
    Rewound,
}
