//! Reads and writes the chunks that hold a link's facts.

use std::ops::Range;

use hopwell_click_format::{Sum, chunks::Chunk, tree::Extent};
use rusqlite::{Connection, Result};

use crate::columns::{Statements, damaged};

pub(super) fn append(db: &Connection, link: i64, chunks: Vec<Chunk>) -> Result<()> {
    for Chunk { position, first_minute, last_minute, facts } in chunks {
        let row = (link, position, first_minute, last_minute, facts);
        db.run("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", row)?;
    }
    Ok(())
}

pub(super) fn add_to(sum: &mut Sum, db: &Connection, link: i64, run: Range<u64>) -> Result<()> {
    let sql = "SELECT facts FROM chunks WHERE link = ? AND position >= ? AND position < ?
               AND last_minute >= ? AND first_minute < ?";
    let values = (link, run.start, run.end, sum.period().start, sum.period().end);
    db.all(sql, values, |row| sum.add_facts(row.get_ref(0)?.as_blob()?).map_err(damaged)).map(drop)
}

/// Returns the first and the last minute of a range of positions, or `None` if all of it has been
/// purged.
pub(super) fn extent(db: &Connection, link: i64, run: Range<u64>) -> Result<Extent> {
    let sql = "SELECT min(first_minute), max(last_minute) FROM chunks
               WHERE link = ? AND position >= ? AND position < ?";
    let read = |row: &rusqlite::Row| Ok(Option::zip(row.get(0)?, row.get(1)?));
    Ok(db.first(sql, (link, run.start, run.end), read)?.flatten())
}
