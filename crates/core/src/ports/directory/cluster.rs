use std::time::Duration;

use async_trait::async_trait;

use crate::{
    NodeId,
    ports::{StoreResult, Write},
};

/// What the nodes of a cluster tell each other through the directory.
#[async_trait]
pub trait Leases: Send + Sync {
    /// Takes or renews a lease. Conflicts while another node's lease is running by the store's own
    /// clock. A lifetime of zero gives the lease up.
    async fn hold_lease(&self, name: &str, node: NodeId, lifetime: Duration) -> StoreResult<Write>;

    /// Notes that every write which this node began more than `age` ago has ended. The note counts
    /// for `lifetime`. A directory that only one node can use keeps no notes.
    async fn note_oldest_write(
        &self,
        node: NodeId,
        age: Duration,
        lifetime: Duration,
    ) -> StoreResult<()>;

    /// Returns the age beyond which every write has ended, on all nodes whose notes count.
    async fn oldest_write(&self) -> StoreResult<Duration>;

    /// Each node polls this several times a second.
    async fn generations(&self) -> StoreResult<Generations>;
}

/// Counters that change in the same transaction as the tables that nodes cache in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Generations {
    pub domains: u64,
    /// This covers the blocklist's entries and the users' suspensions.
    pub lists: u64,
    pub webhooks: u64,
}
