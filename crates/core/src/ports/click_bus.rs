use std::time::Duration;

use async_trait::async_trait;

use super::StoreResult;
use crate::ClickBatch;

/// The workers that share one job. Each batch on the bus reaches one of them, once or more.
#[async_trait]
pub trait ReaderGroup: Send + Sync {
    async fn join(&self) -> StoreResult<Box<dyn ClickReader>>;

    /// How many batches the whole group has yet to commit.
    async fn lag(&self) -> StoreResult<u64>;
}

#[async_trait]
pub trait ClickReader: Send {
    /// `None` if nothing came within `patience`. After an error the reader is of no more use.
    async fn next(&mut self, patience: Duration) -> StoreResult<Option<Delivery>>;

    /// Declares that all deliveries so far have been dealt with.
    async fn commit(&mut self) -> StoreResult<()>;

    /// Hands its share to the others at once. It commits nothing.
    async fn leave(self: Box<Self>);
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    Batch(ClickBatch),
    /// So many events could not be read, and have been set aside.
    Unreadable(u64),
    /// The work has been shared out anew, so whatever was not committed will come again, to this
    /// reader or another.
    Rewound,
}
