//! Reads chunks and rollups by their links' ids.

use hopwell_click_format::export::{Block, BlockHeader, BlockKey};
use hopwell_core::LinkId;
use rusqlite::{Connection, Result, Row};

use crate::columns::Statements;

pub(super) fn headers(
    db: &Connection,
    links: &[LinkId],
    after: Option<BlockKey>,
    limit: usize,
) -> Result<Vec<BlockHeader>> {
    let chunks = "SELECT NULL, position, first_minute, last_minute FROM chunks
                  WHERE link = (SELECT number FROM links WHERE id = ?)
                  AND position > ? ORDER BY position LIMIT ?";
    let rollups = "SELECT level, position, first_minute, last_minute FROM rollups
                   WHERE link = (SELECT number FROM links WHERE id = ?)
                   AND (level, position) > (?, ?) ORDER BY level, position LIMIT ?";
    let _snapshot = db.unchecked_transaction()?;
    let mut page = Vec::new();
    for &link in links.iter().filter(|&&link| after.is_none_or(|key| key.link <= link)) {
        let (id, read) = (link.to_bytes(), |row: &Row| header(link, row));
        let (level, position) = match after.filter(|key| key.link == link) {
            Some(key) => (key.level.map_or(-1, i64::from), key.position as i64),
            None => (-1, -1),
        };
        if level < 0 {
            page.extend(db.all(chunks, (id, position, limit - page.len()), read)?);
        }
        page.extend(db.all(rollups, (id, level, position, limit - page.len()), read)?);
        if page.len() == limit {
            break;
        }
    }
    Ok(page)
}

pub(super) fn get(db: &Connection, keys: &[BlockKey]) -> Result<Vec<Block>> {
    let chunk = "SELECT NULL, position, first_minute, last_minute, facts FROM chunks
                 WHERE link = (SELECT number FROM links WHERE id = ?) AND position = ?";
    let rollup = "SELECT level, position, first_minute, last_minute, sum FROM rollups
                  WHERE link = (SELECT number FROM links WHERE id = ?)
                  AND level = ? AND position = ?";
    let _snapshot = db.unchecked_transaction()?;
    let block = |&BlockKey { link, level, position }| {
        let read = |row: &Row| Ok(Block { header: header(link, row)?, bytes: row.get(4)? });
        match level {
            None => db.first(chunk, (link.to_bytes(), position), read),
            Some(level) => db.first(rollup, (link.to_bytes(), level, position), read),
        }
    };
    keys.iter().map(block).filter_map(Result::transpose).collect()
}

fn header(link: LinkId, row: &Row) -> Result<BlockHeader> {
    let key = BlockKey { link, level: row.get(0)?, position: row.get(1)? };
    Ok(BlockHeader { key, first_minute: row.get(2)?, last_minute: row.get(3)? })
}
