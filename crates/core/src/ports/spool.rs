use std::sync::Arc;

use async_trait::async_trait;

use super::StoreResult;
use crate::{ClickBatch, LinkId, LinkKey, UserId};

/// Two queues on a node's own disk: the batches that the sink could not take, and the chores that
/// wait for them.
#[async_trait]
pub trait Spool: Send + Sync {
    /// Says whether there was room for it within `most_bytes`.
    async fn push(&self, batch: Arc<ClickBatch>, most_bytes: u64) -> StoreResult<bool>;

    async fn oldest(&self) -> StoreResult<Option<Spooled>>;

    async fn remove(&self, number: i64) -> StoreResult<()>;

    /// How many clicks it holds.
    async fn clicks(&self) -> StoreResult<u64>;

    /// Gives its number, which is above all earlier ones.
    async fn push_chore(&self, chore: AnalyticsTask) -> StoreResult<i64>;

    /// The oldest of those up to a number.
    async fn chores(&self, through: i64, limit: usize) -> StoreResult<Vec<(i64, AnalyticsTask)>>;

    async fn remove_chores(&self, through: i64) -> StoreResult<()>;

    /// The highest number that it holds, or 0.
    async fn last_chore(&self) -> StoreResult<i64>;
}

/// A change to analytics that must come after the clicks that are on their way there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AnalyticsTask {
    /// Erase a link's counts. With a key, only if that has become a tombstone, so that this can be
    /// queued before the link is deleted.
    Forget(LinkId, Option<LinkKey>),
    /// Rank a user's links as another's.
    Reassign { from: UserId, to: UserId },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spooled {
    pub number: i64,
    pub clicks: u64,
    /// `None` if it is damaged.
    pub batch: Option<ClickBatch>,
}
