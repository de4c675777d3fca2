//! The change feed: a table of notices, each written by the statement that made its change.
//!
//! Transactions do not commit in the order of their ids, so no single number gives a reader's
//! position. A reader keeps a snapshot instead, and each pass reads the notices of the transactions
//! that have ended since. A transaction that stays open delays only its own notices.

mod moment;
mod reader;
mod snapshot;

use std::{sync::Arc, time::Duration};

use crate::pool::Pool;
use async_trait::async_trait;
use hopwell_core::ports::{ChangeFeed, FEED_RETENTION, FeedReader, StoreResult};
pub(crate) use moment::Moment;
use reader::Reader;

use crate::database::Database;

/// Several times what an import can write in the second between two calls.
const MAX_TRIMMED: i64 = 50_000;

/// The last condition skips transaction ids from the future, which only a restored dump has.
const TRIM: &str = "
    WITH removed AS (
        DELETE FROM notices WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM notices WHERE at < now() - make_interval(secs => $1)
            ORDER BY at LIMIT $2 FOR UPDATE SKIP LOCKED
        )) RETURNING xid, at
    )
    UPDATE feed SET trimmed_xid = greatest(trimmed_xid, xid), trimmed_at = greatest(trimmed_at, at)
    FROM (SELECT max(xid) AS xid, max(at) AS at FROM removed
          WHERE xid < pg_snapshot_xmax(pg_current_snapshot())::text::bigint) AS last
    WHERE xid IS NOT NULL";

pub(crate) struct PostgresChangeFeed(pub Arc<Database>);

#[async_trait]
impl ChangeFeed for PostgresChangeFeed {
    async fn follow(&self, back: Duration) -> StoreResult<Box<dyn FeedReader>> {
        Ok(Box::new(Reader::start(self.0.clone(), back).await?))
    }
}

pub(crate) async fn trim(pool: &Pool) -> StoreResult<()> {
    pool.execute(TRIM, &[&FEED_RETENTION.as_secs_f64(), &MAX_TRIMMED]).await.map(drop)
}
