//! The search index in `search.db`, and its queue in `hopwell.db`.
//!
//! The index has a file of its own, so that it neither holds up writes of links nor goes into
//! backups, and so that it can be thrown away.

pub(crate) mod file;
pub(crate) mod queue;
mod segments;
mod stamp;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use hopwell_core::{
    LinkId, Owners, Position,
    ports::{
        IndexPage, PageRange, QueuedLink, SearchIndex, Segment, StoreError, StoreResult, Write,
    },
};
use rusqlite::{Result, Row};
use tokio::{sync::Mutex, task::spawn_blocking};

use crate::{
    columns::timestamp,
    database::{Database, store_error},
};

/// Writes of links wait for each of these transactions.
const DEQUEUED_AT_ONCE: usize = 1_000;

pub(crate) struct SqliteSearch {
    dir: PathBuf,
    main: Arc<Database>,
    index: Arc<Database>,
    /// A change of the index takes several transactions, which no other change may come between.
    changing: Mutex<()>,
}

impl SqliteSearch {
    pub fn open(dir: &Path, main: Arc<Database>, lock: &Arc<File>) -> Self {
        let index = Arc::new(file::open(dir, lock));
        Self { dir: dir.to_owned(), main, index, changing: Mutex::default() }
    }
}

#[async_trait]
impl SearchIndex for SqliteSearch {
    async fn enqueue(&self, links: Vec<QueuedLink>) -> StoreResult<()> {
        self.main.write(move |db| links.iter().try_for_each(|link| queue::add(db, link))).await
    }

    async fn newest_queued(
        &self,
        owners: Owners,
        below: Position,
        limit: usize,
    ) -> StoreResult<Vec<QueuedLink>> {
        self.main.queries.read(move |db| queue::newest(db, owners, below, limit)).await
    }

    async fn oldest_queued(&self, from: Position, limit: usize) -> StoreResult<Vec<QueuedLink>> {
        self.main.queries.read(move |db| queue::oldest(db, from, limit)).await
    }

    async fn dequeue(&self, links: Vec<QueuedLink>) -> StoreResult<()> {
        for some in links.chunks(DEQUEUED_AT_ONCE).map(<[_]>::to_vec) {
            self.main.write(move |db| some.iter().try_for_each(|it| queue::remove(db, it))).await?;
        }
        Ok(())
    }

    async fn segments(&self, below: Position, limit: usize) -> StoreResult<Vec<Segment>> {
        self.index.lookups.read(move |db| segments::list(db, below, limit)).await
    }

    async fn pages(&self, ranges: Vec<PageRange>) -> StoreResult<Vec<Vec<IndexPage>>> {
        let read = self.index.lookups.read(move |db| {
            let _snapshot = db.unchecked_transaction()?;
            ranges.iter().map(|range| segments::pages(db, range)).collect()
        });
        read.await
    }

    async fn replace(&self, old: i64, new: Vec<(Segment, Vec<IndexPage>)>) -> StoreResult<Write> {
        let (_changing, stamp) = (self.changing.lock().await, stamp::generate());
        let write = self.index.write(move |db| {
            if !segments::remove(db, old)? {
                return Ok(Write::Conflict);
            }
            new.iter().try_for_each(|(segment, pages)| segments::insert(db, segment, pages))?;
            stamp::propose(db, stamp).map(|()| Write::Applied)
        });
        let write = write.await?;
        if write == Write::Applied {
            self.index.erase_from_log();
            self.main.write(move |db| stamp::accept(db, stamp)).await?;
            self.index.write(stamp::confirm).await?;
        }
        Ok(write)
    }

    async fn reset(&self, only: Segment) -> StoreResult<()> {
        let (_changing, dir) = (self.changing.lock().await, self.dir.clone());
        let emptied = spawn_blocking(move || file::empty(&dir)).await;
        emptied.map_err(StoreError::unavailable)?.map_err(store_error)?;
        self.index.write(move |db| segments::insert(db, &only, &[])).await
    }
}

fn position_columns(position: Position) -> (i64, [u8; 16]) {
    (position.created_at.as_microsecond(), position.id.to_bytes())
}

/// Reads a position from the time in `column` and the id in the next column.
fn position(row: &Row, column: usize) -> Result<Position> {
    let id = LinkId::from_bytes(row.get(column + 1)?);
    Ok(Position { created_at: timestamp(row.get(column)?)?, id })
}
