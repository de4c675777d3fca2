//! Lists links and tags, along the indexes that keep links newest first.

use crate::pool::{Columns, Pool, Row, ToSql, clamped};
use hopwell_core::{
    Entry, LinkId, LinkQuery, MAX_PAGE_BYTES, OwnerId, Owners, Page, PageBuilder, Position, TagUse,
    ports::StoreResult,
};

use super::rows::{self, AFTER_ENTRY, entry_columns, owner_column};

/// The most links that one query fetches for a filter that skips some.
const STRIDE: usize = 500;

/// Selects up to `$3` links, ending with the one that takes their size to `$4` bytes. An entry's
/// columns are followed by its time and id in the index, and the running size. `octet_length` does
/// not have to read a body.
macro_rules! within_budget {
    ($($newest:expr),*) => {
        concat!(
            "SELECT * FROM (
                 SELECT *, sum(coalesce(octet_length(body), 0))
                     OVER (ORDER BY listed_at DESC, listed_id DESC ROWS UNBOUNDED PRECEDING) AS bytes
                 FROM (",
            $($newest),*,
            " LIMIT $3) AS newest
             ) AS summed WHERE bytes - coalesce(octet_length(body), 0) < $4
             ORDER BY listed_at DESC, listed_id DESC"
        )
    };
}

macro_rules! newest_links {
    ($condition:literal) => {
        within_budget!(
            "SELECT ",
            entry_columns!(),
            ", created_at AS listed_at, id AS listed_id
             FROM links WHERE (created_at, id) < ($1, $2) AND ",
            $condition,
            " ORDER BY created_at DESC, id DESC"
        )
    };
}

macro_rules! newest_links_in {
    ($table:literal, $condition:literal) => {
        within_budget!(
            "SELECT link.*, i.created_at AS listed_at, i.id AS listed_id FROM ",
            $table,
            " AS i, LATERAL (SELECT ",
            entry_columns!(),
            " FROM links WHERE domain = i.domain AND code = i.code LIMIT 1) AS link
             WHERE (i.created_at, i.id) < ($1, $2) AND ",
            $condition,
            " ORDER BY i.created_at DESC, i.id DESC"
        )
    };
}

const BY_AGE: &str = newest_links!("fate IS NULL");
const BY_OWNER: &str = newest_links!("owner = $5");
const BY_MARK: &str = newest_links_in!("link_marks", "mark = $5");
const BY_TAG: &str = newest_links_in!("link_tags", "i.owner = $5 AND tag = $6");

/// Skips from each tag to the next along the index, however many links have the tag.
const TAGS: &str = concat!(
    "WITH RECURSIVE hops(name, n) AS (
         SELECT $2::bytea, 0::bigint
         UNION ALL
         SELECT tag, n + 1 FROM hops, LATERAL (
             SELECT tag FROM link_tags WHERE owner = $1 AND tag > name ORDER BY tag LIMIT 1
         ) AS following WHERE n < $3
     )
     SELECT link.*, name, (SELECT count(*) FROM (
         SELECT FROM link_tags WHERE owner = $1 AND tag = name ORDER BY created_at, id LIMIT $4
     ) AS counted)
     FROM hops,
     LATERAL (SELECT domain, code FROM link_tags WHERE owner = $1 AND tag = name
              ORDER BY created_at DESC, id DESC LIMIT 1) AS newest,
     LATERAL (SELECT ",
    entry_columns!(),
    " FROM links WHERE domain = newest.domain AND code = newest.code LIMIT 1) AS link
     WHERE n > 0 ORDER BY n"
);

type Parameter = Box<dyn ToSql + Send + Sync>;

fn walk(query: &LinkQuery) -> (&'static str, Vec<Parameter>) {
    match (query.owners, query.filter.indexed_tag()) {
        (Owners::All, _) if let Some(mark) = query.filter.mark() => (BY_MARK, vec![Box::new(mark)]),
        (Owners::All, _) => (BY_AGE, Vec::new()),
        (Owners::Only(owner), None) => (BY_OWNER, vec![Box::new(owner_column(owner))]),
        (Owners::Only(owner), Some(tag)) => {
            (BY_TAG, vec![Box::new(owner_column(owner)), Box::new(tag.as_bytes().to_vec())])
        }
    }
}

pub(super) async fn list(pool: &Pool, query: &LinkQuery) -> StoreResult<Page> {
    let (sql, conditions) = walk(query);
    let (mut created_at, mut id) = match query.after {
        Some(after) => (after.created_at.as_microsecond(), after.id.to_bytes().to_vec()),
        None => (i64::MAX, Vec::new()),
    };
    let (connection, mut page) = (pool.get().await?, PageBuilder::new(query));
    // Fetching one link more than a page shows whether there is another page.
    let mut stride = query.limit.min(query.scan_limit).saturating_add(1);
    loop {
        let (count, budget) = (clamped(stride), clamped(MAX_PAGE_BYTES));
        let mut params: Vec<&(dyn ToSql + Sync)> = vec![&created_at, &id, &count, &budget];
        params.extend(conditions.iter().map(|value| &**value as &(dyn ToSql + Sync)));
        let candidates = connection.query(sql, &params).await?;
        let mut bytes = 0;
        for row in &candidates {
            (created_at, id) = (row.at(AFTER_ENTRY)?, row.at(AFTER_ENTRY + 1)?);
            bytes = row.at(AFTER_ENTRY + 2)?;
            let flow = match rows::entry(row)? {
                Entry::Live(link) => page.offer(link),
                Entry::Damaged(damaged) => page.skip_damaged(damaged.key, position(row).ok()),
                Entry::Tombstone(..) | Entry::Alias(..) => continue,
            };
            if flow.is_break() {
                return Ok(page.finish());
            }
        }
        if candidates.len() < stride && bytes < budget {
            return Ok(page.finish());
        }
        stride = stride.saturating_mul(4).min(STRIDE);
    }
}

fn position(row: &Row) -> StoreResult<Position> {
    let id = LinkId::from_bytes(row.bytes(AFTER_ENTRY + 1)?);
    Ok(Position { created_at: row.time(AFTER_ENTRY)?, id })
}

pub(super) async fn tags(
    pool: &Pool,
    owner: Option<OwnerId>,
    after: &str,
    limit: usize,
    max_counted: usize,
) -> StoreResult<Vec<TagUse>> {
    let (owner, after) = (owner_column(owner), after.as_bytes());
    let mut tags = Vec::new();
    for row in pool.query(TAGS, &[&owner, &after, &clamped(limit), &clamped(max_counted)]).await? {
        let newest = rows::entry(&row)?.into_link();
        let folded = String::from_utf8_lossy(row.at(AFTER_ENTRY)?);
        let spelling = newest.as_ref().and_then(|link| link.settings.tags.spelling_of(&folded));
        let name = spelling.unwrap_or(&folded).to_owned();
        tags.push(TagUse { name, links: row.number(AFTER_ENTRY + 1)? });
    }
    Ok(tags)
}
