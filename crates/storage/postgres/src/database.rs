//! A pool for each kind of work, so that no kind waits behind another.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use crate::pool::{Pool, PostgresUrl};
use hopwell_core::ports::{StoreError, StoreResult};

use crate::{change_feed::Moment, replicas::Replicas};

/// Append only: a migration that has been released is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/main/001_initial.sql"),
    include_str!("../migrations/main/002_visitor_keys_and_issuers.sql"),
    include_str!("../migrations/main/003_sent_forms.sql"),
    include_str!("../migrations/main/004_shared_sql.sql"),
    include_str!("../migrations/main/005_jobs.sql"),
];

/// No write that takes longer is acknowledged.
pub(crate) const MAX_WORK: Duration = Duration::from_secs(30);

/// Each statement is written for one index and planned once. A plan that scans would be right for
/// a new table, and would still be in use when an import had filled it.
pub(crate) const BY_INDEX: &str = "
    SET plan_cache_mode = force_generic_plan; SET max_parallel_workers_per_gather = 0;
    SET enable_seqscan = off; SET enable_bitmapscan = off";

pub(crate) struct Database {
    /// For reads of a row or two. Redirects wait for these, so nothing that is slow or takes a
    /// lock is let in.
    pub lookups: Pool,
    pub writes: Pool,
    /// For lists, imports and scans.
    pub bulk: Pool,
    /// For what every node asks several times a second, which a flood of look-ups must not delay.
    pub polls: Pool,
    pub replicas: Replicas,
    /// As the change feed last found.
    pub has_moved: AtomicBool,
}

impl Database {
    pub async fn connect(primary: &PostgresUrl, replicas: &[PostgresUrl]) -> StoreResult<Self> {
        Pool::primary(primary, 1)?.migrate("main", MIGRATIONS).await?;
        let pool = |size| Pool::primary(primary, size)?.with_settings(BY_INDEX);
        let size = primary.pool_size();
        let database = Self {
            lookups: pool(size)?,
            writes: pool(size)?,
            bulk: pool((size / 2).max(2))?.with_deadline(MAX_WORK),
            polls: pool(2)?,
            replicas: Replicas::new(replicas)?,
            has_moved: AtomicBool::new(false),
        };
        if !replicas.is_empty() {
            must_tell_position(&database.polls).await?;
        }
        database.raise_fence(&database.polls).await?;
        Ok(database)
    }

    /// Runs a change to a link that exists, after which no replica may answer without it.
    pub async fn fenced<T>(&self, write: impl Future<Output = StoreResult<T>>) -> StoreResult<T> {
        let outcome = {
            let _write = self.replicas.fence.track_write();
            write.await
        };
        if outcome.is_ok()
            && let Err(error) = self.raise_fence(&self.writes).await
        {
            tracing::debug!(%error, "no replica is asked until the change feed is next read");
        }
        outcome
    }

    /// Once the links have moved, neither a miss nor a quiet feed says anything about them.
    pub fn must_not_have_moved(&self) -> StoreResult<()> {
        match self.has_moved.load(Relaxed) {
            true => Err(StoreError::unavailable("the links have moved; restart with link_store")),
            false => Ok(()),
        }
    }

    async fn raise_fence(&self, pool: &Pool) -> StoreResult<()> {
        if !self.replicas.is_empty() {
            Moment::now(&pool.get().await?, &self.replicas).await?;
        }
        Ok(())
    }
}

async fn must_tell_position(primary: &Pool) -> StoreResult<()> {
    let asked = primary.get().await?.batch("SELECT pg_current_wal_flush_lsn()").await;
    asked.map_err(|error| {
        StoreError::Unavailable(format!(
            "database_replicas needs the position in the primary's write-ahead log, which some \
             services, such as Aurora, do not give; leave that setting out ({error})"
        ))
    })
}
