//! The tables `search_segments` and `search_pages`.

use hopwell_core::{
    Position,
    ports::{IndexPage, PageRange, Segment, StoreResult, Write},
};

use super::{position, position_columns};
use crate::pool::{Columns, Connection, Pool, all, clamped, column, damaged};

const LOCK: &str = "search";

/// The last page of a range is the first whose `last_key` reaches the range's end.
const PAGES: &str = "
    SELECT n - 1, page.* FROM unnest($1::bigint[], $2::bigint[], $3::bigint[])
        WITH ORDINALITY AS wanted(id, low, high, n),
    LATERAL (SELECT last_key AS last FROM search_pages WHERE segment = id AND last_key >= high
             ORDER BY last_key LIMIT 1) AS bound,
    LATERAL (SELECT last_key, bytes FROM search_pages
             WHERE segment = id AND last_key BETWEEN low AND last OFFSET 0) AS page";

pub(super) async fn list(pool: &Pool, below: Position, limit: usize) -> StoreResult<Vec<Segment>> {
    let sql = "SELECT id, start_at, start_id, end_at, end_id, links FROM search_segments
               WHERE (start_at, start_id) < ($1, $2) ORDER BY start_at DESC, start_id DESC LIMIT $3";
    let (created_at, id) = position_columns(below);
    all(pool.query(sql, &[&created_at, &id, &clamped(limit)]).await?, |row| {
        let links = row.at::<Option<i32>>(5)?.and_then(|links| links.try_into().ok());
        Ok(Segment { id: row.at(0)?, range: position(row, 1)?..position(row, 3)?, links })
    })
}

pub(super) async fn pages(pool: &Pool, ranges: &[PageRange]) -> StoreResult<Vec<Vec<IndexPage>>> {
    let ids = column(ranges, |range| range.segment);
    let lows = column(ranges, |range| clamped(*range.keys.start()));
    let highs = column(ranges, |range| clamped(*range.keys.end()));
    let mut found = vec![Vec::new(); ranges.len()];
    for row in pool.query(PAGES, &[&ids, &lows, &highs]).await? {
        let page = IndexPage { last_key: row.number(1)?, bytes: row.at(2)? };
        found[row.number::<usize>(0)?].push(page);
    }
    // Sorting here spares the server a sort of the pages' bytes.
    found.iter_mut().for_each(|pages| pages.sort_by_key(|page| page.last_key));
    Ok(found)
}

pub(super) async fn replace(
    pool: &Pool,
    old: i64,
    new: &[(Segment, Vec<IndexPage>)],
) -> StoreResult<Write> {
    let transaction = pool.begin().await?;
    transaction.lock(LOCK).await?;
    if transaction.execute("DELETE FROM search_segments WHERE id = $1", &[&old]).await? == 0 {
        return Ok(Write::Conflict);
    }
    transaction.execute("DELETE FROM search_pages WHERE segment = $1", &[&old]).await?;
    for (segment, pages) in new {
        insert(&transaction, segment, pages).await?;
    }
    transaction.commit().await.map(|()| Write::Applied)
}

pub(super) async fn reset(pool: &Pool, only: &Segment) -> StoreResult<()> {
    let transaction = pool.begin().await?;
    transaction.lock(LOCK).await?;
    transaction.batch("DELETE FROM search_segments; DELETE FROM search_pages").await?;
    insert(&transaction, only, &[]).await?;
    transaction.commit().await
}

async fn insert(db: &Connection, segment: &Segment, pages: &[IndexPage]) -> StoreResult<()> {
    let [start, end] = [segment.range.start, segment.range.end].map(position_columns);
    let links = segment.links.map(i32::try_from).transpose();
    let links = links.map_err(|_| damaged("a segment has too many links"))?;
    let sql = "INSERT INTO search_segments VALUES ($1, $2, $3, $4, $5, $6)";
    db.execute(sql, &[&segment.id, &start.0, &start.1, &end.0, &end.1, &links]).await?;
    let sql = "INSERT INTO search_pages SELECT $1, * FROM unnest($2::bigint[], $3::bytea[])";
    let keys = column(pages, |page| clamped(page.last_key));
    db.execute(sql, &[&segment.id, &keys, &column(pages, |page| &page.bytes)]).await.map(drop)
}
