use std::sync::Arc;

use async_trait::async_trait;

use super::StoreResult;
use crate::ClickBatch;

/// A queue on a node's own disk, for the batches of clicks that the sink could not take.
#[async_trait]
pub trait Spool: Send + Sync {
    /// Appends a batch, or returns `false` if the spool would then exceed `max_bytes`.
    async fn push(&self, batch: Arc<ClickBatch>, max_bytes: u64) -> StoreResult<bool>;

    async fn oldest(&self) -> StoreResult<Option<Spooled>>;

    async fn remove(&self, number: i64) -> StoreResult<()>;

    /// Returns the number of clicks in the spool.
    async fn clicks(&self) -> StoreResult<u64>;

    /// Returns the kinds and payloads of the oldest jobs that an earlier release kept here.
    async fn old_jobs(&self, limit: usize) -> StoreResult<Vec<(String, String)>>;

    /// Removes the oldest `count` of those jobs.
    async fn remove_old_jobs(&self, count: usize) -> StoreResult<()>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spooled {
    pub number: i64,
    pub clicks: u64,
    /// `None` if the stored batch is damaged.
    pub batch: Option<ClickBatch>,
}
