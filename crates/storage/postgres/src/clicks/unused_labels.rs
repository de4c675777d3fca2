//! PostgreSQL's side of the sweep that erases unused labels.

use crate::pool::{Columns, Transaction, clamped, column};
use async_trait::async_trait;
use hopwell_click_format::{Label, unused_labels::LabelStore};
use hopwell_core::ports::StoreResult;

use crate::clicks::PostgresClicks;

/// Records that clicks were erased. Call it last in the transaction that erases them, so that its
/// lock is brief.
pub(crate) async fn note_erasure(db: &Transaction) -> StoreResult<()> {
    db.batch("UPDATE click_upkeep SET erasures = erasures + 1").await
}

#[async_trait]
impl LabelStore for PostgresClicks {
    async fn unswept_erasures(&self) -> StoreResult<Option<i64>> {
        // No sweep runs during a copy, because its labels arrive after its clicks and it may be
        // repeated.
        let sql = "SELECT erasures FROM click_upkeep, click_state
                   WHERE erasures > swept AND state <> 'copying'";
        self.lookups.query_opt(sql, &[]).await?.map(|row| row.at(0)).transpose()
    }

    async fn mark_labels(&self, labels: &[Label], sweep: i64) -> StoreResult<()> {
        let sql = "UPDATE click_labels SET unused_in = $2 WHERE number = ANY($1)";
        self.between_batches(sql, labels, sweep).await
    }

    async fn erase_labels(&self, labels: &[Label], sweep: i64) -> StoreResult<()> {
        let sql = "DELETE FROM click_labels WHERE number = ANY($1) AND unused_in = $2";
        self.between_batches(sql, labels, sweep).await
    }

    async fn finish_sweep(&self, erasures: i64) -> StoreResult<()> {
        let sql = "UPDATE click_upkeep SET swept = greatest(swept, $1)";
        self.writes.execute(sql, &[&erasures]).await.map(drop)
    }
}

impl PostgresClicks {
    async fn between_batches(&self, sql: &str, labels: &[Label], sweep: i64) -> StoreResult<()> {
        let db = self.writes.begin().await?;
        // Every batch writes to this table first, so the lock waits for those that are under way.
        db.batch("LOCK TABLE click_batches IN SHARE ROW EXCLUSIVE MODE").await?;
        db.execute(sql, &[&column(labels, |label| clamped(*label)), &sweep]).await?;
        db.commit().await
    }
}
