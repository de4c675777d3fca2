//! The tables `segments` and `pages` of `search.db`.

use hopwell_core::{
    Position,
    ports::{IndexPage, PageRange, Segment},
};
use hopwell_directory::clamped;
use rusqlite::{Connection, Result};

use super::{position, position_columns};
use crate::columns::Statements;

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
    let mut select = db.cached(
        "SELECT last_key, bytes FROM pages WHERE segment = ? AND last_key >= ? ORDER BY last_key",
    )?;
    let mut rows = select.query((range.segment, range.keys.start()))?;
    let mut pages = Vec::<IndexPage>::new();
    while pages.last().is_none_or(|page| page.last_key < *range.keys.end())
        && let Some(row) = rows.next()?
    {
        pages.push(IndexPage { last_key: row.get(0)?, bytes: row.get(1)? });
    }
    Ok(pages)
}

pub(super) fn insert(db: &Connection, segment: &Segment, pages: &[IndexPage]) -> Result<()> {
    let [start, end] = [segment.range.start, segment.range.end].map(position_columns);
    let row = (segment.id, start.0, start.1, end.0, end.1, segment.links);
    db.run("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", row)?;
    for page in pages {
        db.run("INSERT INTO pages VALUES (?, ?, ?)", (segment.id, page.last_key, &page.bytes))?;
    }
    Ok(())
}

/// Returns whether the segment existed.
pub(super) fn remove(db: &Connection, id: i64) -> Result<bool> {
    db.run("DELETE FROM pages WHERE segment = ?", [id])?;
    Ok(db.run("DELETE FROM segments WHERE id = ?", [id])? == 1)
}
