use async_trait::async_trait;
use jiff::Timestamp;

use crate::{LinkKey, PurgeId, ports::StoreResult};

#[async_trait]
pub trait Jobs: Send + Sync {
    /// Adds each, or gives the one with its id the new time.
    async fn put_purges(&self, purges: Vec<Purge>) -> StoreResult<()>;

    /// An edge's purges that are due at or before `now`, the longest due first.
    async fn due_purges(&self, edge: &str, now: Timestamp, limit: usize)
    -> StoreResult<Vec<Purge>>;

    /// Removes each, unless it has been given another time.
    async fn remove_purges(&self, purges: Vec<Purge>) -> StoreResult<()>;

    /// Removes the purges that were due at or before `cutoff`, and says how many.
    async fn drop_purges(&self, cutoff: Timestamp) -> StoreResult<u64>;

    async fn purges_waiting(&self) -> StoreResult<u64>;
}

/// The duty to take one link out of one edge's cache.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Purge {
    pub id: PurgeId,
    pub edge: String,
    pub key: LinkKey,
    /// In whole microseconds.
    pub due_at: Timestamp,
}
