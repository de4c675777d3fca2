//! `clicks.db` as the source of `admin copy`.

mod blocks;
mod rows;

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use hopwell_click_format::{
    Label,
    export::{Block, BlockHeader, BlockKey, BlockSummary, ClickSource, LinkClicks, SeenBatch},
};
use hopwell_core::{
    BatchId, LinkId,
    ports::{Analytics, StoreResult},
};

use super::SqliteAnalytics;
use crate::{OpenError, columns::Statements, database::Database, schema::CLICKS};

const TABLES: [&str; 7] =
    ["labels", "links", "chunks", "rollups", "batches", "journal", "fold_progress"];
const WRITES: [&str; 3] = ["insert", "update", "delete"];

pub struct ClicksFile(pub(super) Arc<Database>);

impl ClicksFile {
    /// Opens the clicks of an existing data directory, whether or not a server is running on it.
    pub fn open(dir: &Path) -> Result<Self, OpenError> {
        crate::open_beside_server(dir, &CLICKS).map(Self)
    }

    /// Opens the analytics for a worker that runs beside the server.
    pub fn open_analytics(dir: &Path) -> Result<Arc<dyn Analytics>, OpenError> {
        Ok(Arc::new(SqliteAnalytics::new(Self::open(dir)?.0, dir)))
    }

    /// Makes every write to the file fail as unavailable, so that a server spools its clicks.
    /// Triggers do this, so the freeze outlasts this process and ends only with
    /// [`thaw`](Self::thaw).
    pub async fn freeze(&self) -> StoreResult<()> {
        self.for_each_trigger(|table, write| {
            format!(
                "CREATE TRIGGER IF NOT EXISTS frozen_{table}_{write} BEFORE {write} ON {table}
                 BEGIN SELECT raise(ABORT, 'the clicks are frozen for a move to another store');
                 END;"
            )
        })
        .await
    }

    pub async fn thaw(&self) -> StoreResult<()> {
        self.for_each_trigger(|table, write| {
            format!("DROP TRIGGER IF EXISTS frozen_{table}_{write};")
        })
        .await
    }

    pub async fn is_frozen(&self) -> StoreResult<bool> {
        self.0.lookups.read(is_frozen).await
    }

    async fn for_each_trigger(&self, statement: fn(&str, &str) -> String) -> StoreResult<()> {
        let of_table = |table| WRITES.map(|write| statement(table, write));
        let sql: String = TABLES.into_iter().flat_map(of_table).collect();
        self.0.write(move |db| db.execute_batch(&sql)).await
    }
}

pub(super) fn is_frozen(db: &rusqlite::Connection) -> rusqlite::Result<bool> {
    db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'frozen_journal_insert'")?.exists([])
}

#[async_trait]
impl ClickSource for ClicksFile {
    async fn labels(
        &self,
        after: Option<Label>,
        limit: usize,
    ) -> StoreResult<Vec<(Label, String)>> {
        let sql = "SELECT number, text FROM labels WHERE number > ? ORDER BY 1 LIMIT ?";
        let values = (after.map_or(-1, i64::from), limit);
        self.0.queries.read(move |db| db.all(sql, values, |row| row.try_into())).await
    }

    async fn batches(&self, after: Option<SeenBatch>, limit: usize) -> StoreResult<Vec<SeenBatch>> {
        let sql =
            "SELECT minute, id FROM batches WHERE (minute, id) > (?, ?) ORDER BY 1, 2 LIMIT ?";
        let (made, id) = after.map_or((-1, [0; 16]), |b| (i64::from(b.made), b.id.to_bytes()));
        let read = |row: &rusqlite::Row| {
            Ok(SeenBatch { made: row.get(0)?, id: BatchId::from_bytes(row.get(1)?) })
        };
        self.0.queries.read(move |db| db.all(sql, (made, id, limit), read)).await
    }

    async fn links(
        &self,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkClicks, BlockSummary)>> {
        self.0.queries.read(move |db| rows::page(db, after, limit)).await
    }

    async fn headers(
        &self,
        links: &[LinkId],
        after: Option<BlockKey>,
        limit: usize,
    ) -> StoreResult<Vec<BlockHeader>> {
        let links = links.to_vec();
        self.0.queries.read(move |db| blocks::headers(db, &links, after, limit)).await
    }

    async fn blocks(&self, keys: &[BlockKey]) -> StoreResult<Vec<Block>> {
        let keys = keys.to_vec();
        self.0.queries.read(move |db| blocks::get(db, &keys)).await
    }
}
