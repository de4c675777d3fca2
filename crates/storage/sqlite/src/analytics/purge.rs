//! Erasing old clicks, in steps that each hold the writer only briefly.

use hopwell_click_format::{chunks::cut, facts};
use hopwell_core::tally::Minute;
use rusqlite::{Connection, Result};

use super::{chunks, unused_labels::note_erasure};
use crate::columns::{Statements, damaged};

const ROWS_PER_STEP: usize = 200;

/// Purges some links from the number `from` on, and returns the number at which to continue.
pub(super) fn step(db: &Connection, from: i64, before: Minute) -> Result<Option<i64>> {
    let sql = "SELECT number, first_minute, tail FROM links WHERE number >= ? ORDER BY 1 LIMIT ?";
    let links =
        db.all(sql, (from, ROWS_PER_STEP), |row| <(i64, Minute, Vec<u8>)>::try_from(row))?;
    let mut room = ROWS_PER_STEP;
    for (link, _, tail) in links.iter().filter(|(_, first, _)| *first < before) {
        note_erasure(db)?;
        room -= purge_rollups(db, *link, before, room)?;
        room -= purge_chunks(db, *link, before, room)?;
        if room == 0 {
            return Ok(Some(*link));
        }
        let tail = facts::since(tail, before).map_err(damaged)?;
        db.run(
            "UPDATE links SET first_minute = ?, tail = ? WHERE number = ?",
            (before, tail, link),
        )?;
    }
    Ok(links.last().map(|(link, ..)| link + 1))
}

/// Also deletes a rollup that covers both old and newer clicks. Reports then read the level below
/// it.
fn purge_rollups(db: &Connection, link: i64, before: Minute, limit: usize) -> Result<usize> {
    let sql = "DELETE FROM rollups WHERE rowid IN
               (SELECT rowid FROM rollups WHERE link = ? AND first_minute < ? LIMIT ?)";
    db.run(sql, (link, before, limit))
}

fn purge_chunks(db: &Connection, link: i64, before: Minute, limit: usize) -> Result<usize> {
    let sql = "SELECT rowid, position, iif(last_minute < ?2, x'', facts) FROM chunks
               WHERE link = ?1 AND first_minute < ?2 LIMIT ?3";
    let old = db.all(sql, (link, before, limit), |row| <(i64, u64, Vec<u8>)>::try_from(row))?;
    for &(rowid, mut position, ref run) in &old {
        db.run("DELETE FROM chunks WHERE rowid = ?", [rowid])?;
        let kept = facts::since(run, before).and_then(|kept| cut(&mut position, &kept));
        chunks::append(db, link, kept.map_err(damaged)?)?;
    }
    Ok(old.len())
}
