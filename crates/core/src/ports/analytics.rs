use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;

use super::StoreResult;
use crate::{ClickBatch, ClickTotals, LinkId, LinkKey};

/// Where a node sends its clicks.
#[async_trait]
pub trait ClickSink: Send + Sync {
    /// Takes all of a batch or none. A batch that is sent again within a day of being made counts
    /// once.
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()>;
}

/// Counts of the clicks that it accepted.
#[async_trait]
pub trait Analytics: ClickSink {
    /// Each link's clicks over its whole life, in the order asked.
    async fn lifetime_totals(&self, links: &[LinkId]) -> StoreResult<Vec<ClickTotals>>;

    /// The sum over some links, for every minute that overlaps `period`.
    async fn totals(&self, links: &[LinkId], period: Range<Timestamp>) -> StoreResult<ClickTotals>;

    /// Of the links last clicked at or after `since`, those with the most clicks, most first.
    async fn top_links(&self, since: Timestamp, limit: usize) -> StoreResult<Vec<LinkKey>>;

    async fn forget(&self, links: &[LinkId]) -> StoreResult<()>;
}
