//! The rows of chunks and rollups.

use std::ops::Range;

use crate::pool::{Columns, Connection, Row, all, clamped, column};
use hopwell_click_format::export::{Block, BlockHeader, BlockKey};
use hopwell_core::{LinkId, ports::StoreResult, tally::Minute};

use crate::clicks::columns::{Id, link_id};

/// The level that stands for a chunk.
pub(crate) const CHUNK: i32 = -1;

pub(crate) fn level(level: Option<u32>) -> i32 {
    level.map_or(CHUNK, |level| level as i32)
}

/// Reads a block's header from the table's first five columns.
pub(crate) fn header(row: &Row) -> StoreResult<BlockHeader> {
    let level = row.at::<i32>(1)?.try_into().ok();
    let key = BlockKey { link: link_id(row, 0)?, level, position: row.number(2)? };
    Ok(BlockHeader { key, first_minute: row.number(3)?, last_minute: row.number(4)? })
}

pub(crate) fn read(row: &Row) -> StoreResult<Block> {
    Ok(Block { header: header(row)?, bytes: row.at(5)? })
}

pub(crate) fn key_arrays(keys: &[BlockKey]) -> (Vec<Id>, Vec<i32>, Vec<i64>) {
    keys.iter().map(|key| (key.link.to_bytes(), level(key.level), clamped(key.position))).collect()
}

pub(crate) async fn put(db: &Connection, blocks: &[Block]) -> StoreResult<()> {
    if blocks.is_empty() {
        return Ok(());
    }
    let sql = "INSERT INTO click_blocks SELECT * FROM unnest(
                   $1::bytea[], $2::integer[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bytea[])
               ON CONFLICT (link, level, position) DO UPDATE SET
                   first_minute = excluded.first_minute, last_minute = excluded.last_minute,
                   bytes = excluded.bytes";
    let (links, levels, positions) = key_arrays(&column(blocks, |block| block.header.key));
    let firsts = column(blocks, |block| clamped(block.header.first_minute));
    let lasts = column(blocks, |block| clamped(block.header.last_minute));
    let bytes = column(blocks, |block| &block.bytes);
    db.execute(sql, &[&links, &levels, &positions, &firsts, &lasts, &bytes]).await.map(drop)
}

pub(crate) async fn remove(db: &Connection, keys: &[BlockKey]) -> StoreResult<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let sql = "DELETE FROM click_blocks WHERE (link, level, position) IN
               (SELECT * FROM unnest($1::bytea[], $2::integer[], $3::bigint[]))";
    let (links, levels, positions) = key_arrays(keys);
    db.execute(sql, &[&links, &levels, &positions]).await.map(drop)
}

/// Reads a link's chunks at a range of positions that overlap a period, in their order.
pub(crate) async fn chunks(
    db: &Connection,
    link: LinkId,
    run: Range<u64>,
    period: Range<Minute>,
) -> StoreResult<Vec<Block>> {
    let sql = "SELECT * FROM click_blocks
               WHERE link = $1 AND level = -1 AND position >= $2 AND position < $3
               AND last_minute >= $4 AND first_minute < $5 ORDER BY position";
    let (low, high) = (clamped(run.start), clamped(run.end));
    let (from, to) = (clamped(period.start), clamped(period.end));
    all(db.query(sql, &[&link.to_bytes(), &low, &high, &from, &to]).await?, read)
}
