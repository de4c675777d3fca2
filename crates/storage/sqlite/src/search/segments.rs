//! The tables `segments` and `pages` of `search.db`.

use hopwell_core::{
    Position,
    ports::{IndexPage, PageRange, Segment},
};
use hopwell_directory::clamped;
use rusqlite::{Connection, Error, Result, ffi};

use super::{position, position_columns};
use crate::columns::Statements;

const MAX_KEY: u64 = (1 << IndexPage::KEY_BITS) - 1;
/// This many full segments hold two billion links.
const SLOTS: i64 = 1 << (64 - IndexPage::KEY_BITS);

pub(super) fn list(db: &Connection, below: Position, limit: usize) -> Result<Vec<Segment>> {
    let sql = "SELECT id, start_at, start_id, end_at, end_id, links FROM segments
               WHERE (start_at, start_id) < (?, ?) ORDER BY start_at DESC, start_id DESC LIMIT ?";
    let (created_at, id) = position_columns(below);
    db.all(sql, (created_at, id, clamped(limit)), |row| {
        let range = position(row, 1)?..position(row, 3)?;
        Ok(Segment { id: row.get(0)?, range, links: row.get::<_, Option<u32>>(5)?.map(|n| n as _) })
    })
}

pub(super) fn pages(db: &Connection, range: &PageRange) -> Result<Vec<IndexPage>> {
    let mut pages = Vec::<IndexPage>::new();
    let slot = "SELECT slot FROM segments WHERE id = ?";
    let Some(slot) = db.first(slot, [range.segment], |row| row.get(0))? else { return Ok(pages) };
    let mut select =
        db.cached("SELECT row, bytes FROM pages WHERE row BETWEEN ? AND ? ORDER BY row")?;
    let mut rows = select.query([row_id(slot, *range.keys.start()), row_id(slot, MAX_KEY)])?;
    while pages.last().is_none_or(|page| page.last_key < *range.keys.end())
        && let Some(row) = rows.next()?
    {
        let last_key = row.get::<_, i64>(0)?.cast_unsigned() & MAX_KEY;
        pages.push(IndexPage { last_key, bytes: row.get(1)? });
    }
    Ok(pages)
}

pub(super) fn insert(db: &Connection, segment: &Segment, pages: &[IndexPage]) -> Result<()> {
    let slot = free_slot(db)?;
    let [start, end] = [segment.range.start, segment.range.end].map(position_columns);
    let row = (segment.id, slot, start.0, start.1, end.0, end.1, segment.links);
    db.run("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
    // A segment whose row was damaged may have left pages behind.
    remove_pages(db, slot)?;
    for page in pages {
        db.run("INSERT INTO pages VALUES (?, ?)", (row_id(slot, page.last_key), &page.bytes))?;
    }
    Ok(())
}

/// Returns whether the segment existed.
pub(super) fn remove(db: &Connection, id: i64) -> Result<bool> {
    let slot =
        db.first("DELETE FROM segments WHERE id = ? RETURNING slot", [id], |row| row.get(0))?;
    Ok(slot.map(|slot| remove_pages(db, slot)).transpose()?.is_some())
}

fn remove_pages(db: &Connection, slot: i64) -> Result<usize> {
    db.run("DELETE FROM pages WHERE row BETWEEN ? AND ?", [row_id(slot, 0), row_id(slot, MAX_KEY)])
}

fn free_slot(db: &Connection) -> Result<i64> {
    let used = db.all("SELECT slot FROM segments ORDER BY slot", [], |row| row.get::<_, i64>(0))?;
    let full = || Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_FULL), None);
    (-SLOTS / 2..SLOTS / 2).find(|slot| used.binary_search(slot).is_err()).ok_or_else(full)
}

fn row_id(slot: i64, key: u64) -> i64 {
    slot << IndexPage::KEY_BITS | (key & MAX_KEY).cast_signed()
}
