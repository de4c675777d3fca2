//! Reads and writes the chunks that hold a link's facts.

use std::ops::Range;

use hopwell_click_format::{Damage, chunks::Chunk, tree::Extent};
use hopwell_core::{slices::give_way, tally::Minute};
use rusqlite::{Connection, Result};

use crate::columns::{Statements, damaged};

/// What the index says about a chunk.
pub(super) struct Header {
    pub rowid: i64,
    pub position: u64,
    pub extent: (Minute, Minute),
}

pub(super) fn append(db: &Connection, link: i64, chunks: Vec<Chunk>) -> Result<()> {
    for Chunk { position, first_minute, last_minute, facts } in chunks {
        let row = (link, position, first_minute, last_minute, facts);
        db.run("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", row)?;
    }
    Ok(())
}

/// Lists the chunks at a range of positions that overlap a period, in their order.
pub(super) fn headers(
    db: &Connection,
    link: i64,
    run: Range<u64>,
    period: Range<Minute>,
) -> Result<Vec<Header>> {
    let sql = "SELECT rowid, position, first_minute, last_minute FROM chunks
               WHERE link = ? AND position >= ? AND position < ?
               AND last_minute >= ? AND first_minute < ? ORDER BY position";
    db.all(sql, (link, run.start, run.end, period.start, period.end), |row| {
        Ok(Header { rowid: row.get(0)?, position: row.get(1)?, extent: (row.get(2)?, row.get(3)?) })
    })
}

/// Passes one chunk's facts to `read`.
pub(super) fn read<T>(
    db: &Connection,
    rowid: i64,
    read: impl FnOnce(&[u8]) -> Result<T, Damage>,
) -> Result<()> {
    let sql = "SELECT facts FROM chunks WHERE rowid = ?";
    db.first(sql, [rowid], |row| read(row.get_ref(0)?.as_blob()?).map_err(damaged)).map(drop)
}

/// Passes the facts of the chunks that [`headers`] lists to `read`.
pub(super) fn each(
    db: &Connection,
    link: i64,
    run: Range<u64>,
    period: Range<Minute>,
    mut read: impl FnMut(&[u8]) -> Result<(), Damage>,
) -> Result<()> {
    let sql = "SELECT facts FROM chunks WHERE link = ? AND position >= ? AND position < ?
               AND last_minute >= ? AND first_minute < ? ORDER BY position";
    let values = (link, run.start, run.end, period.start, period.end);
    let read = |row: &rusqlite::Row| {
        give_way();
        read(row.get_ref(0)?.as_blob()?).map_err(damaged)
    };
    db.all(sql, values, read).map(drop)
}

/// Returns the first and the last minute of a range of positions, or `None` if all of it has been
/// purged.
pub(super) fn extent(db: &Connection, link: i64, run: Range<u64>) -> Result<Extent> {
    let sql = "SELECT min(first_minute), max(last_minute) FROM chunks
               WHERE link = ? AND position >= ? AND position < ?";
    let read = |row: &rusqlite::Row| Ok(Option::zip(row.get(0)?, row.get(1)?));
    Ok(db.first(sql, (link, run.start, run.end), read)?.flatten())
}
