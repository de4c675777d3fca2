//! The primary's current position in its history.

use std::time::SystemTime;

use crate::pool::{Columns, Connection};
use hopwell_core::ports::{StoreError, StoreResult};

use super::snapshot::Snapshot;
use crate::replicas::{Progress, Replicas};

macro_rules! now_at {
    ($position:literal) => {
        concat!(
            "SELECT era, ",
            $position,
            ", pg_current_snapshot()::text, now(),
                EXISTS (SELECT FROM era_witness AS w WHERE w.era = f.era AND w.feed = f.tableoid)
                AND trimmed_xid < pg_snapshot_xmax(pg_current_snapshot())::text::bigint,
                has_moved
            FROM feed AS f"
        )
    };
}

/// The log's position is read after the statement's snapshot was taken, and a commit is flushed
/// before it can be seen, so the position covers every commit in the snapshot.
const NOW_WITH_REPLICAS: &str = now_at!("pg_current_wal_flush_lsn()");
/// The position is needed only with replicas, and Aurora refuses to report it.
const NOW: &str = now_at!("'0/0'::pg_lsn");

/// Starts a new era, on only one of the nodes that try. The era is based on the clock, so that
/// servers restored from the same backup get different ones.
const BEGIN_ERA: &str = "
    WITH begun AS (
        UPDATE feed SET era = greatest(era + 1, (extract(epoch FROM now()) * 1000000)::bigint),
                        trimmed_xid = 0, trimmed_at = 'epoch'
        WHERE era = $1 RETURNING era, tableoid AS feed
    )
    INSERT INTO era_witness SELECT 1, era, feed FROM begun
    ON CONFLICT (\"only\") DO UPDATE SET era = excluded.era, feed = excluded.feed";

#[derive(Debug, Clone)]
pub(crate) struct Moment {
    pub progress: Progress,
    pub snapshot: Snapshot,
    /// By the server's clock.
    pub at: SystemTime,
    pub has_moved: bool,
}

impl Moment {
    /// Reads the position. It also raises the fence, so that a replica is used only if it has every
    /// change that the caller goes on to deliver.
    pub async fn now(primary: &Connection, replicas: &Replicas) -> StoreResult<Self> {
        let (fence, sql) =
            (&replicas.fence, if replicas.is_empty() { NOW } else { NOW_WITH_REPLICAS });
        let ticket = fence.ticket();
        for _ in 0..2 {
            let row = primary.query_one(sql, &[]).await?;
            let progress = Progress { era: row.at(0)?, lsn: row.at(1)? };
            if row.at(4)? {
                fence.raise(progress, ticket);
                return Ok(Self {
                    progress,
                    snapshot: row.at::<&str>(2)?.parse()?,
                    at: row.at(3)?,
                    has_moved: row.at(5)?,
                });
            }
            primary.execute(BEGIN_ERA, &[&progress.era]).await?;
        }
        Err(StoreError::unavailable("the change feed cannot be restarted"))
    }

    /// Whether everything that was committed at `earlier` still exists.
    ///
    /// Any failover counts as a loss. What a node wrote or cached since its last poll may be gone,
    /// and the new primary may number its transactions again from before that.
    pub fn follows(&self, earlier: &Self) -> bool {
        self.progress.reaches(earlier.progress) && self.snapshot.end >= earlier.snapshot.end
    }
}
