use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{StoreResult, Write};
use crate::{LinkKey, NodeId, PurgeId};

/// The part of the directory through which nodes share their work.
#[async_trait]
pub trait Teamwork: Send + Sync {
    /// Takes or renews a lease, unless another node's is still running by the store's own clock.
    /// A lifetime of zero gives it up.
    async fn hold_lease(&self, name: &str, node: NodeId, lifetime: Duration) -> StoreResult<Write>;

    /// Notes that every write which this node began more than `age` ago has ended. The note counts
    /// for `lifetime`. A directory that only one node can use need keep none.
    async fn note_oldest_write(
        &self,
        _node: NodeId,
        _age: Duration,
        _lifetime: Duration,
    ) -> StoreResult<()> {
        Ok(())
    }

    /// The same for all nodes whose notes count, as of now.
    async fn oldest_write(&self) -> StoreResult<Duration> {
        Ok(Duration::ZERO)
    }

    /// Each node asks for these several times a second.
    async fn generations(&self) -> StoreResult<Generations>;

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

/// Numbers that change in the same transaction as what nodes hold in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Generations {
    pub sites: u64,
    /// Of the blocklist's entries, and of who is suspended.
    pub lists: u64,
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
