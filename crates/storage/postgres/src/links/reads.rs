//! Reads by key. A `LIMIT` in a lateral subquery keeps the planner to one probe for each key.
//!
//! The queries use `IS NOT DISTINCT FROM` because no index serves it. With `=`, a plan made for a
//! new table would look for an alias by reading the whole domain along the primary key.

use crate::pool::{Columns, Pool, all, clamped, column};
use hopwell_core::{
    Change, Domain, Entry, Link, LinkKey, MAX_PAGE_BYTES, Submission, Tombstone,
    ports::{Scanned, StoreResult},
};
use jiff::Timestamp;

use super::{
    records::{cursor, resume},
    rows::{self, AFTER_ENTRY, entry_columns},
};

pub(crate) const EXACT: &str =
    concat!("SELECT ", entry_columns!(), " FROM links WHERE domain = $1 AND code = $2");

/// The second half is not run if the first finds something.
const ANY_SPELLING: &str = concat!(
    "SELECT ",
    entry_columns!(),
    " FROM links WHERE domain = $1 AND code = $2 UNION ALL SELECT ",
    entry_columns!(),
    " FROM links WHERE folded = $3 AND domain IS NOT DISTINCT FROM $1 LIMIT 1"
);

const MANY: &str = concat!(
    "SELECT ",
    entry_columns!(),
    ", n - 1 FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS k(d, c, f, n),
     LATERAL (SELECT * FROM links WHERE domain = d AND code = c UNION ALL
              SELECT * FROM links WHERE folded = f AND domain IS NOT DISTINCT FROM d LIMIT 1) AS found"
);

pub(super) async fn get(pool: &Pool, key: &LinkKey) -> StoreResult<Option<Entry>> {
    let (domain, code, folded) = (key.domain.as_stored(), key.code.as_str(), key.code.folded());
    let row = pool.query_opt(ANY_SPELLING, &[&domain, &code, &folded.as_str()]).await?;
    row.as_ref().map(rows::entry).transpose()
}

pub(super) async fn get_all(pool: &Pool, keys: &[LinkKey]) -> StoreResult<Vec<Option<Entry>>> {
    let mut entries = vec![None; keys.len()];
    if keys.is_empty() {
        return Ok(entries);
    }
    let domains = column(keys, |key| key.domain.as_stored());
    let codes = column(keys, |key| key.code.as_str());
    let folded = column(keys, |key| key.code.folded().to_string());
    for row in pool.query(MANY, &[&domains, &codes, &folded]).await? {
        entries[row.number::<usize>(AFTER_ENTRY)?] = Some(rows::entry(&row)?);
    }
    Ok(entries)
}

pub(super) async fn has_entries(pool: &Pool, domain: &Domain) -> StoreResult<bool> {
    let sql = "SELECT FROM links WHERE domain = $1 ORDER BY code LIMIT 1";
    Ok(pool.query_opt(sql, &[&domain.as_stored()]).await?.is_some())
}

pub(super) async fn history(
    pool: &Pool,
    key: &LinkKey,
    below: u32,
    limit: usize,
) -> StoreResult<Vec<Change>> {
    let sql = "SELECT version, change FROM (
                   SELECT version, change, sum(octet_length(change))
                       OVER (ORDER BY version DESC ROWS UNBOUNDED PRECEDING) AS bytes
                   FROM link_history WHERE domain = $1 AND code = $2 AND version < $3
                   ORDER BY version DESC LIMIT $4
               ) AS newest WHERE bytes - octet_length(change) < $5 ORDER BY version DESC";
    let (domain, code) = (key.domain.as_stored(), key.code.as_str());
    let (below, limit, budget) = (clamped(below), clamped(limit), clamped(MAX_PAGE_BYTES));
    all(pool.query(sql, &[&domain, &code, &below, &limit, &budget]).await?, rows::change)
}

pub(super) async fn has_taken_click(
    pool: &Pool,
    key: &LinkKey,
    by: Submission,
) -> StoreResult<bool> {
    let sql = "SELECT FROM links WHERE domain = $1 AND code = $2 AND submissions && $3";
    let (domain, code) = (key.domain.as_stored(), key.code.as_str());
    Ok(pool.query_opt(sql, &[&domain, &code, &&by.marks[..]]).await?.is_some())
}

pub(super) async fn tombstones(
    pool: &Pool,
    from: Option<&[u8]>,
    limit: usize,
) -> StoreResult<Scanned<Tombstone>> {
    let sql = "SELECT domain, code, origin, fate FROM links WHERE (domain, code) > ($1, $2)
               ORDER BY domain, code LIMIT $3";
    let (domain, code): (String, String) = resume(from)?;
    let found = pool.query(sql, &[&domain, &code, &clamped(limit)]).await?;
    let mut items = Vec::new();
    for row in &found {
        if let Some(fate) = row.at::<Option<i16>>(3)? {
            let (origin, fate) = (rows::small(row.at(2)?), rows::small(fate));
            items.push(Tombstone::from_stored(row.link_key(0)?, Some(origin), Some(fate)));
        }
    }
    let last = found.last().filter(|_| found.len() == limit);
    let next = last.map(|row| cursor((row.at::<&str>(0)?, row.at::<&str>(1)?)));
    Ok(Scanned { items, next: next.transpose()? })
}

pub(super) async fn chosen_keys(
    pool: &Pool,
    after: Option<&LinkKey>,
    limit: usize,
) -> StoreResult<Vec<LinkKey>> {
    let sql = "SELECT domain, code FROM links WHERE origin <> 0 AND (code, domain) > ($1, $2)
               ORDER BY code, domain LIMIT $3";
    let (domain, code) = after.map_or(("", ""), |key| (key.domain.as_stored(), key.code.as_str()));
    all(pool.query(sql, &[&code, &domain, &clamped(limit)]).await?, |row| row.link_key(0))
}

pub(super) async fn expired_by(
    pool: &Pool,
    cutoff: Timestamp,
    limit: usize,
) -> StoreResult<Vec<Link>> {
    let sql = concat!(
        "SELECT ",
        entry_columns!(),
        " FROM links WHERE retained_from <= $1 ORDER BY retained_from LIMIT $2 OFFSET $3"
    );
    // Damaged links stay at the front of the index, so the loop reads on until it finds a sound
    // one.
    let (cutoff, limit, mut passed) = (cutoff.as_microsecond(), clamped(limit), 0);
    loop {
        let entries: Vec<_> =
            all(pool.query(sql, &[&cutoff, &limit, &passed]).await?, rows::entry)?;
        let is_at_end = entries.is_empty();
        let links: Vec<_> = entries.into_iter().filter_map(Entry::into_link).collect();
        if is_at_end || !links.is_empty() {
            return Ok(links);
        }
        passed += limit;
    }
}
