use async_trait::async_trait;
use hopwell_core::{
    BlocklistEntry, EntryId,
    ports::{Blocklist, StoreResult, Write},
};

use crate::{
    ABOVE_ALL_IDS, Lane, Row, SqlDirectory,
    driver::{guard, sql},
    missing_row,
};

/// Without the lock, an entry could be removed between an add's conflict with it and its read.
const LOCK: Option<&str> = Some("blocklist");
const SELECT: &str = "SELECT id, pattern, note, added_by, created_at FROM blocklist";

#[async_trait]
impl Blocklist for SqlDirectory {
    async fn add_entry(&self, new: &BlocklistEntry) -> StoreResult<BlocklistEntry> {
        let BlocklistEntry { id, pattern, note, added_by, created_at } = new;
        let add = "INSERT INTO blocklist VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let steps = [
            sql(add, &[id, pattern, note, added_by, created_at]),
            sql(format!("{SELECT} WHERE pattern = $1"), &[pattern]),
        ];
        self.write_and_read(LOCK, steps, entry).await?.pop().ok_or_else(missing_row)
    }

    async fn entries(
        &self,
        below: Option<EntryId>,
        limit: usize,
    ) -> StoreResult<Vec<BlocklistEntry>> {
        let below = below.map_or(ABOVE_ALL_IDS, EntryId::to_bytes);
        let query = format!("{SELECT} WHERE id < $1 ORDER BY id DESC LIMIT $2");
        // This avoids the bulk lane, because each node must learn of an entry within a second.
        self.all(Lane::Write, sql(query, &[&below, &limit]), entry).await
    }

    async fn remove_entry(&self, id: EntryId) -> StoreResult<Write> {
        self.write_if(LOCK, [guard("DELETE FROM blocklist WHERE id = $1", &[&id])]).await
    }
}

fn entry(row: &mut Row) -> StoreResult<BlocklistEntry> {
    Ok(BlocklistEntry {
        id: row.take()?,
        pattern: row.take()?,
        note: row.take()?,
        added_by: row.take()?,
        created_at: row.take()?,
    })
}
