//! *Folding* moves the journal's facts into the links' rows.
//!
//! A fold runs in short steps with pauses, so that new clicks and redirects get their turn. Each step
//! records its progress in its own transaction, so an interrupted fold resumes where it stopped.

use std::{
    fs::{File, TryLockError},
    io,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use hopwell_core::{
    ports::{StoreError, StoreResult},
    slices::give_way,
};
use rusqlite::{Connection, Result};
use tokio::{sync::Mutex, time::sleep};

use super::{
    PAUSE,
    journal::{
        self, Merge, Place, Unfolded,
        parts::{self, Part},
    },
    links,
};
use crate::{
    columns::Statements,
    data_dir,
    database::{Database, store_error},
};

/// A fold's cost depends on the number of links, not of clicks, so folding less often is cheaper.
/// But every read scans the journal, which therefore must stay short.
const FOLD_AFTER: Duration = Duration::from_secs(15);
const MAX_ROWS: i64 = 512;
pub(super) const BYTES_IN_MEMORY: usize = 8 << 20;
/// Each step rewrites the same dozen index pages, so a smaller one would mostly do that.
pub(super) const LINKS_PER_STEP: usize = 512;
const FACT_BYTES_PER_STEP: usize = 64 * 1024;
/// Later steps do not pause, so that a large fold cannot fall behind.
const MAX_PAUSES: usize = 500;
const ROWS_PER_STEP: usize = 8;
const DELETE_ROWS: &str = "DELETE FROM journal WHERE sequence <= ?";

pub(super) struct JournalFolder {
    db: Arc<Database>,
    bytes_in_memory: usize,
    is_scheduled: AtomicBool,
    one_at_a_time: Mutex<()>,
    /// A lock file that excludes other processes, since a worker may run beside the server.
    lock: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Pace {
    Gentle,
    Full,
}

impl JournalFolder {
    pub fn new(db: Arc<Database>, dir: &Path, bytes_in_memory: usize) -> Arc<Self> {
        Arc::new(Self {
            db,
            bytes_in_memory,
            is_scheduled: AtomicBool::new(false),
            one_at_a_time: Mutex::new(()),
            lock: dir.join("fold-lock"),
        })
    }

    pub fn fold_soon(self: &Arc<Self>) {
        if !self.is_scheduled.swap(true, Ordering::SeqCst) {
            tokio::spawn(Self::fold_later(Arc::downgrade(self)));
        }
    }

    /// Folds in a spawned task, because a fold must hold its lock until its last write has
    /// finished, even if the caller gives up.
    pub async fn fold_now(self: &Arc<Self>) -> StoreResult<()> {
        let folder = self.clone();
        let task = tokio::spawn(async move { folder.fold(Pace::Full).await });
        task.await.map_err(StoreError::unavailable)?
    }

    async fn fold_later(folder: Weak<Self>) {
        sleep(FOLD_AFTER).await;
        let Some(folder) = folder.upgrade() else { return };
        if let Err(error) = folder.fold(Pace::Gentle).await {
            tracing::warn!(%error, "clicks stay in the journal for now");
        }
        // The flag is cleared before the check, so that either this task or the writer notices a
        // row that is appended meanwhile.
        folder.is_scheduled.store(false, Ordering::SeqCst);
        if folder.db.lookups.read(extent).await != Ok(None) {
            folder.fold_soon();
        }
    }

    /// Folds the rows that exist when the call starts.
    async fn fold(&self, pace: Pace) -> StoreResult<()> {
        let _turn = self.one_at_a_time.lock().await;
        if self.db.lookups.read(extent).await?.is_none() {
            return Ok(());
        }
        let _among_processes = self.lock_out_others().await.map_err(StoreError::unavailable)?;
        let Some((mut first, newest)) = self.db.lookups.read(extent).await? else { return Ok(()) };
        while first <= newest {
            let (last, folded_through) = match self.db.lookups.read(journal::progress).await? {
                Some(progress) => (progress.last_row, Some(progress.folded_through)),
                None => (newest.min(first + MAX_ROWS - 1), None),
            };
            self.fold_rows(first..=last, folded_through, pace).await?;
            first = last + 1;
        }
        Ok(())
    }

    async fn lock_out_others(&self) -> io::Result<File> {
        let lock = data_dir::private_file(&self.lock)?;
        loop {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => sleep(20 * PAUSE).await,
                outcome => return Ok(outcome.map(|()| lock)?),
            }
        }
    }

    async fn fold_rows(
        &self,
        sequences: RangeInclusive<i64>,
        folded_through: Option<Place>,
        pace: Pace,
    ) -> StoreResult<()> {
        let (last, rows, bytes) = (*sequences.end(), sequences.clone(), self.bytes_in_memory);
        for part in self.db.lookups.read(move |db| parts::of_rows(db, rows, bytes)).await? {
            self.fold_part(part, &sequences, folded_through, pace).await?;
        }
        // The last rows are deleted in one transaction with the progress record that refers to
        // them.
        for first in sequences.step_by(ROWS_PER_STEP).skip(1) {
            self.db.write(move |db| db.run(DELETE_ROWS, [first - 1])).await?;
            pace.pause().await;
        }
        let finish = self.db.write(move |db| {
            db.run(DELETE_ROWS, [last])?;
            db.run("DELETE FROM fold_progress", []).map(drop)
        });
        finish.await
    }

    async fn fold_part(
        &self,
        part: Part,
        sequences: &RangeInclusive<i64>,
        folded_through: Option<Place>,
        pace: Pace,
    ) -> StoreResult<()> {
        let (last, mut rows) = (*sequences.end(), Vec::new());
        for first in sequences.clone().step_by(ROWS_PER_STEP) {
            let some = first..=last.min(first + ROWS_PER_STEP as i64 - 1);
            rows.extend(self.db.lookups.read(move |db| part.read(db, some)).await?);
            pace.pause().await;
        }
        let mut links = Merge::new(*sequences.start(), &rows);
        if let Some(place) = folded_through {
            links.skip_through(place).map_err(store_error)?;
        }
        for step in 0.. {
            let some = next_step(&mut links).map_err(store_error)?;
            if some.is_empty() {
                break;
            }
            self.db.write(move |db| fold_links(db, last, &some)).await?;
            if step < MAX_PAUSES {
                pace.pause().await;
            }
        }
        Ok(())
    }
}

impl Pace {
    async fn pause(self) {
        if self == Self::Gentle {
            sleep(PAUSE).await;
        }
    }
}

/// The journal's first and last rows.
fn extent(db: &Connection) -> Result<Option<(i64, i64)>> {
    let sql = "SELECT (SELECT min(sequence) FROM journal), (SELECT max(sequence) FROM journal)";
    db.query_one(sql, [], |row| Ok(Option::zip(row.get(0)?, row.get(1)?)))
}

fn next_step(links: &mut Merge) -> Result<Vec<(Place, Unfolded)>> {
    let (mut some, mut room) = (Vec::new(), FACT_BYTES_PER_STEP);
    while some.len() < LINKS_PER_STEP
        && room > 0
        && let Some((place, link)) = links.next(room)?
    {
        room = room.saturating_sub(link.facts.len());
        some.push((place, link));
    }
    Ok(some)
}

fn fold_links(db: &Connection, last_row: i64, links: &[(Place, Unfolded)]) -> Result<()> {
    for ((id, _), link) in links {
        give_way();
        links::fold(db, *id, link)?;
    }
    if let Some(((id, sequence), _)) = links.last() {
        let progress = (last_row, id.to_bytes(), sequence);
        db.run("REPLACE INTO fold_progress VALUES (1, ?, ?, ?)", progress)?;
    }
    Ok(())
}
