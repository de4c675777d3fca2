//! SQLite's side of the sweep that erases unused labels.

use async_trait::async_trait;
use hopwell_click_format::{Label, unused_labels::LabelStore};
use hopwell_core::ports::StoreResult;
use rusqlite::{Connection, Result};

use super::ClicksFile;
use crate::columns::Statements;

/// Records that clicks were erased. Call it in the transaction that erases them.
pub(super) fn note_erasure(db: &Connection) -> Result<()> {
    db.run("UPDATE upkeep SET erasures = erasures + 1", []).map(drop)
}

#[async_trait]
impl LabelStore for ClicksFile {
    async fn unswept_erasures(&self) -> StoreResult<Option<i64>> {
        let sql = "SELECT erasures FROM upkeep WHERE erasures > swept";
        self.0.lookups.read(move |db| db.first(sql, [], |row| row.get(0))).await
    }

    async fn mark_labels(&self, labels: &[Label], sweep: i64) -> StoreResult<()> {
        let (labels, sql) = (labels.to_vec(), "UPDATE labels SET unused_in = ? WHERE number = ?");
        let mark = self.0.write(move |db| {
            db.run("UPDATE upkeep SET markings = markings + 1", [])?;
            labels.iter().try_for_each(|label| db.run(sql, (sweep, label)).map(drop))
        });
        mark.await
    }

    async fn erase_labels(&self, labels: &[Label], sweep: i64) -> StoreResult<()> {
        let (labels, sql) =
            (labels.to_vec(), "DELETE FROM labels WHERE unused_in = ? AND number = ?");
        let erase = self.0.write(move |db| {
            labels.iter().try_for_each(|label| db.run(sql, (sweep, label)).map(drop))
        });
        erase.await
    }

    async fn finish_sweep(&self, erasures: i64) -> StoreResult<()> {
        let sql = "UPDATE upkeep SET swept = max(swept, ?)";
        self.0.write(move |db| db.run(sql, [erasures])).await.map(|_| self.0.erase_from_log())
    }
}
