use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;

use super::StoreResult;
use crate::{
    ClickBatch, ClickTotals, LinkId, LinkKey, LinkRef, Owners, UserId,
    tally::{Minute, Minutes, Rank, RecentDays, Tally, TallyQuery},
};

/// Where a node sends its clicks.
#[async_trait]
pub trait ClickSink: Send + Sync {
    /// Takes all of a batch or none. A batch that is sent again within its
    /// [lifetime](ClickBatch::LIFETIME) counts once.
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()>;

    /// The same for each of several. After an error, some may have been taken.
    async fn accept_all(&self, batches: &[Arc<ClickBatch>]) -> StoreResult<()> {
        for batch in batches {
            self.accept(batch.clone()).await?;
        }
        Ok(())
    }

    /// Waits until analytics has all that was accepted before, and fails if that takes long.
    async fn until_delivered(&self) -> StoreResult<()> {
        Ok(())
    }
}

/// Counts of the clicks that it accepted.
#[async_trait]
pub trait Analytics: ClickSink {
    async fn tally(&self, query: TallyQuery) -> StoreResult<Tally>;

    /// What a period holds of each link, in the order asked.
    async fn by_minute(
        &self,
        links: &[LinkId],
        period: Range<Minute>,
    ) -> StoreResult<Vec<Minutes>> {
        let mut all = Vec::new();
        for &link in links {
            let edges = (period.start..=period.end).collect();
            let query = TallyQuery {
                links: vec![link],
                edges,
                filters: Vec::new(),
                dimensions: &[],
                max_rows: 0,
            };
            let Tally { series, totals, .. } = self.tally(query).await?;
            let people = period.clone().zip(series).filter(|&(_, people)| people > 0).collect();
            all.push(Minutes { people, bots: totals.bots });
        }
        Ok(all)
    }

    /// Adds people to each link's lifetime total and to its rank, but to no period. A link gets one
    /// such total, and any later one is ignored.
    async fn add_imported(&self, totals: Vec<(LinkRef, u64)>) -> StoreResult<()>;

    /// Each link's clicks over its whole life, in the order asked.
    async fn lifetime_totals(&self, links: &[LinkId]) -> StoreResult<Vec<ClickTotals>>;

    /// In the order asked. The work must not grow with a link's clicks.
    async fn recent_days(&self, links: &[LinkId], now: Timestamp) -> StoreResult<Vec<RecentDays>>;

    /// The links that people have clicked, most first, from below a rank. A link's owner is that
    /// of its latest click. It counts every click that the totals did when it was called.
    async fn ranking(
        &self,
        owners: Owners,
        below: Option<Rank>,
        limit: usize,
    ) -> StoreResult<Vec<(Rank, LinkKey)>>;

    /// Of the links last clicked at or after `since`, those with the most people, most first.
    async fn top_links(&self, since: Timestamp, limit: usize) -> StoreResult<Vec<LinkKey>>;

    /// Ranks one user's links as another's.
    async fn reassign(&self, from: UserId, to: UserId) -> StoreResult<()>;

    async fn forget(&self, links: &[LinkId]) -> StoreResult<()>;

    /// Erases the clicks before a midnight in UTC. They stay in the lifetime totals.
    async fn purge(&self, before: Minute) -> StoreResult<()>;

    /// Erases the texts, such as referrers and destinations, that only erased clicks had. It may
    /// read every click, but is quick if none was erased since it last finished. A store that
    /// erases texts together with their clicks has nothing to do.
    async fn erase_unused_labels(&self) -> StoreResult<()> {
        Ok(())
    }
}
