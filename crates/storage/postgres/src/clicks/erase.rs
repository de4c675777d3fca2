//! Erases links and old clicks, in steps that each lock their links only briefly.

use crate::pool::{Columns, Pool, Transaction, all, clamped, column};
use foldhash::HashMap;
use hopwell_click_format::{
    chunks::cut,
    export::{Block, LinkClicks},
    facts,
};
use hopwell_core::{LinkId, ports::StoreResult, tally::Minute};

use crate::clicks::{
    blocks,
    columns::{Id, ids, link_id},
    links,
    unused_labels::note_erasure,
};

const BLOCKS_FORGOTTEN_AT_ONCE: u64 = 2_000;
const ROWS_PURGED_AT_ONCE: usize = 500;

/// Returns whether there is more to erase.
pub(crate) async fn forget_some(pool: &Pool, links: &[LinkId]) -> StoreResult<bool> {
    let db = pool.begin().await?;
    let sql = "SELECT id FROM click_links WHERE id = ANY($1) ORDER BY id FOR UPDATE";
    let locked: Vec<Id> = all(db.query(sql, &[&ids(links)]).await?, |row| row.bytes(0))?;
    let sql = "DELETE FROM click_blocks WHERE ctid = ANY(ARRAY(
                   SELECT ctid FROM click_blocks WHERE link = ANY($1) LIMIT $2))";
    let erased = db.execute(sql, &[&locked, &clamped(BLOCKS_FORGOTTEN_AT_ONCE)]).await?;
    let has_more = erased == BLOCKS_FORGOTTEN_AT_ONCE;
    if !has_more {
        db.execute("DELETE FROM click_links WHERE id = ANY($1)", &[&locked]).await?;
    }
    if !locked.is_empty() {
        note_erasure(&db).await?;
    }
    db.commit().await.map(|()| has_more)
}

/// Purges some links from an id on, and returns the id at which to continue. Nodes that purge at
/// the same time take turns under a lock, and do not repeat each other's work.
pub(crate) async fn purge_some(
    pool: &Pool,
    from: &[u8],
    before: Minute,
) -> StoreResult<Option<Vec<u8>>> {
    let db = pool.begin().await?;
    db.lock("click purge").await?;
    let sql = "SELECT id, first_minute < $2 FROM click_links WHERE id >= $1 ORDER BY id LIMIT $3";
    let rows = db.query(sql, &[&from, &clamped(before), &clamped(ROWS_PURGED_AT_ONCE + 1)]).await?;
    let mut links: Vec<(LinkId, bool)> = all(rows, |row| Ok((link_id(row, 0)?, row.at(1)?)))?;
    let mut next = links.get(ROWS_PURGED_AT_ONCE).map(|&(id, _)| id);
    links.truncate(ROWS_PURGED_AT_ONCE);
    let old: Vec<_> = links.into_iter().filter_map(|(id, is_old)| is_old.then_some(id)).collect();
    if !old.is_empty() {
        next = purge_links(&db, &old, before).await?.or(next);
        note_erasure(&db).await?;
    }
    db.commit().await.map(|()| next.map(|id| id.to_bytes().into()))
}

/// Returns the first link that still has old clicks, if any.
async fn purge_links(
    db: &Transaction,
    old: &[LinkId],
    before: Minute,
) -> StoreResult<Option<LinkId>> {
    let columns = links::COLUMNS;
    let sql =
        format!("SELECT {columns} FROM click_links WHERE id = ANY($1) ORDER BY id FOR UPDATE");
    let mut rows: Vec<LinkClicks> = all(db.query(&sql, &[&ids(old)]).await?, links::read)?;
    let unfinished = purge_blocks(db, &column(&rows, |row| row.link.id), before).await?;
    let finished = rows.partition_point(|row| unfinished.is_none_or(|id| row.link.id < id));

    // Each row gets its true first minute, so that later purges skip a link that has no old clicks
    // left.
    let sql = "SELECT link, min(first_minute) FROM click_blocks WHERE link = ANY($1) GROUP BY link";
    let finished_ids = column(&rows[..finished], |row| row.link.id.to_bytes());
    let oldest = db.query(sql, &[&finished_ids]).await?;
    let oldest: HashMap<_, Minute> = all(oldest, |row| Ok((link_id(row, 0)?, row.number(1)?)))?;
    for row in &mut rows[..finished] {
        row.tail = facts::since(&row.tail, before)?;
        let kept = facts::from_bytes(&row.tail)?;
        let minutes = kept.iter().map(|fact| fact.minute).chain(oldest.get(&row.link.id).copied());
        row.counters.first_minute = minutes.min().unwrap_or(Minute::MAX);
    }
    // The unfinished link is written too, which clears its stamp.
    links::put(db, &rows[..rows.len().min(finished + 1)]).await.map(|()| unfinished)
}

/// Also deletes a rollup that covers both old and newer clicks. Reports then read the level below
/// it.
async fn purge_blocks(
    db: &Transaction,
    links: &[LinkId],
    before: Minute,
) -> StoreResult<Option<LinkId>> {
    let sql = "DELETE FROM click_blocks WHERE ctid = ANY(ARRAY(
                   SELECT ctid FROM click_blocks WHERE link = ANY($1) AND first_minute < $2
                   ORDER BY link, level, position LIMIT $3))
               RETURNING link, level, position, first_minute, last_minute,
                         CASE WHEN level = -1 AND last_minute >= $2 THEN bytes ELSE '' END";
    let rows =
        db.query(sql, &[&ids(links), &clamped(before), &clamped(ROWS_PURGED_AT_ONCE)]).await?;
    let erased: Vec<Block> = all(rows, blocks::read)?;
    let mut kept = Vec::new();
    for Block { header, bytes } in &erased {
        let mut position = header.key.position;
        let chunks = cut(&mut position, &facts::since(bytes, before)?)?;
        kept.extend(chunks.into_iter().map(|chunk| Block::of_chunk(header.key.link, chunk)));
    }
    blocks::put(db, &kept).await?;
    let last_link = erased.iter().map(|block| block.header.key.link).max();
    Ok(last_link.filter(|_| erased.len() == ROWS_PURGED_AT_ONCE))
}
