//! Links' rows: their counters, and their latest facts.

use crate::pool::{Columns, Connection, Params, Pool, Row, Transaction, all, clamped, column};
use foldhash::HashMap;
use hopwell_click_format::{Counters, Days, export::LinkClicks, magnitude};
use hopwell_core::{ClickTotals, LinkId, LinkKey, LinkRef, OwnerId, ports::StoreResult};

use crate::clicks::columns::{ids, link_id, owner};

/// The columns that [`read`] expects.
pub(crate) const COLUMNS: &str = "id, people, bots, first_minute, last_minute, days, domain, code, owner, imported, sealed, tail";

pub(crate) fn read(row: &Row) -> StoreResult<LinkClicks> {
    Ok(LinkClicks {
        link: LinkRef { id: link_id(row, 0)?, key: row.link_key(6)?, owner: owner(row, 8)? },
        counters: read_counters(row)?,
        imported: row.number(9)?,
        sealed: row.number(10)?,
        tail: row.at(11)?,
    })
}

fn read_counters(row: &Row) -> StoreResult<Counters> {
    Ok(Counters {
        totals: ClickTotals { people: row.number(1)?, bots: row.number(2)? },
        first_minute: row.number(3)?,
        last_minute: row.number(4)?,
        days: Days::from_bytes(row.at(5)?)?,
    })
}

/// Returns each link's counters, in the order of `links`.
pub(crate) async fn counters(pool: &Pool, links: &[LinkId]) -> StoreResult<Vec<Counters>> {
    if links.is_empty() {
        return Ok(Vec::new());
    }
    let sql = "SELECT id, people, bots, first_minute, last_minute, days FROM click_links
               WHERE id = ANY($1)";
    let rows = pool.query(sql, &[&ids(links)]).await?;
    let found: HashMap<_, _> = all(rows, |row| Ok((link_id(row, 0)?, read_counters(row)?)))?;
    Ok(column(links, |id| found.get(id).cloned().unwrap_or_else(Counters::none)))
}

pub(crate) async fn imported(pool: &Pool, links: &[LinkId]) -> StoreResult<Vec<u64>> {
    let sql = "SELECT id, imported FROM click_links WHERE id = ANY($1)";
    let rows = pool.query(sql, &[&ids(links)]).await?;
    let found: HashMap<_, u64> = all(rows, |row| Ok((link_id(row, 0)?, row.number(1)?)))?;
    Ok(column(links, |id| found.get(id).copied().unwrap_or(0)))
}

pub(crate) async fn keys(
    db: &Connection,
    links: &[LinkId],
) -> StoreResult<HashMap<LinkId, LinkKey>> {
    let sql = "SELECT id, domain, code FROM click_links WHERE id = ANY($1)";
    all(db.query(sql, &[&ids(links)]).await?, |row| Ok((link_id(row, 0)?, row.link_key(1)?)))
}

/// A link without a click gets a row too, because its first click may still name the old owner.
pub(crate) async fn reassign(pool: &Pool, links: &[LinkRef]) -> StoreResult<()> {
    let by_id: HashMap<_, _> = links.iter().map(|link| (link.id, link)).collect();
    let db = pool.begin().await?;
    let mut rows = claim(&db, &Vec::from_iter(by_id.values().copied())).await?;
    rows.iter_mut().for_each(|row| row.link.owner = by_id[&row.link.id].owner);
    put(&db, &rows).await?;
    db.commit().await
}

/// Locks the rows of these links, creating any that are missing, and returns them in the order of
/// their ids.
pub(crate) async fn claim(db: &Transaction, links: &[&LinkRef]) -> StoreResult<Vec<LinkClicks>> {
    // One statement locks new and existing rows in the order of their ids. `ON CONFLICT` locks an
    // existing row even though `WHERE false` skips the update.
    let sql = "INSERT INTO click_links
               SELECT id, domain, code, coalesce(owner, ''), 0, 0, 0, 0, $5, 0, 0, $6, ''
               FROM unnest($1::bytea[], $2::text[], $3::text[], $4::bytea[])
                    AS link (id, domain, code, owner)
               ORDER BY id
               ON CONFLICT (id) DO UPDATE SET stamp = NULL WHERE false";
    let (ids, none) = (column(links, |link| link.id.to_bytes()), Counters::none());
    let domains = column(links, |link| link.key.domain.as_stored());
    let codes = column(links, |link| link.key.code.as_str());
    let owners = column(links, |link| link.owner.map(OwnerId::to_bytes));
    let (first_minute, days) = (clamped(none.first_minute), none.days.to_bytes()?);
    db.execute(sql, &[&ids, &domains, &codes, &owners, &first_minute, &days]).await?;

    let sql = format!("SELECT {COLUMNS} FROM click_links WHERE id = ANY($1) ORDER BY id");
    all(db.query(&sql, &[&ids]).await?, read)
}

/// Writes whole rows, and clears their stamps. The caller must have locked those that exist.
pub(crate) async fn put(db: &Connection, rows: &[LinkClicks]) -> StoreResult<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let sql = "INSERT INTO click_links
               SELECT id, domain, code, coalesce(owner, ''), magnitude, people, bots, imported,
                      first_minute, last_minute, sealed, days, tail, NULL, recency
               FROM unnest(
                   $1::bytea[], $2::text[], $3::text[], $4::bytea[], $5::integer[], $6::bigint[],
                   $7::bigint[], $8::bigint[], $9::bigint[], $10::bigint[], $11::bigint[],
                   $12::bytea[], $13::bytea[], $14::bigint[])
                   AS link (id, domain, code, owner, magnitude, people, bots, imported,
                            first_minute, last_minute, sealed, days, tail, recency)
               ON CONFLICT (id) DO UPDATE SET
                   domain = excluded.domain, code = excluded.code, owner = excluded.owner,
                   magnitude = excluded.magnitude, people = excluded.people, bots = excluded.bots,
                   imported = excluded.imported, first_minute = excluded.first_minute,
                   last_minute = excluded.last_minute, sealed = excluded.sealed,
                   days = excluded.days, tail = excluded.tail, stamp = NULL,
                   recency = excluded.recency";
    let days =
        rows.iter().map(|row| row.counters.days.to_bytes()).collect::<Result<Vec<_>, _>>()?;
    let people = column(rows, |row| clamped(row.counters.totals.people));
    let params: Params = &[
        &column(rows, |row| row.link.id.to_bytes()),
        &column(rows, |row| row.link.key.domain.as_stored()),
        &column(rows, |row| row.link.key.code.as_str()),
        &column(rows, |row| row.link.owner.map(OwnerId::to_bytes)),
        &column(&people, |&people| magnitude(people as u64) as i32),
        &people,
        &column(rows, |row| clamped(row.counters.totals.bots)),
        &column(rows, |row| clamped(row.imported)),
        &column(rows, |row| clamped(row.counters.first_minute)),
        &column(rows, |row| clamped(row.counters.last_minute)),
        &column(rows, |row| clamped(row.sealed)),
        &days,
        &column(rows, |row| &row.tail),
        &column(rows, |row| clamped(row.counters.recency())),
    ];
    db.execute(sql, params).await.map(drop)
}
