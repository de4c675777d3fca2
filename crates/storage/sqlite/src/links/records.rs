//! Reads and writes whole entries for `admin copy`, in the order in which their rows were created.

use async_trait::async_trait;
use hopwell_core::{
    Entry, LinkKey, Origin, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, Record, Records, Scanned, StoreResult},
};
use rusqlite::{Connection, Result, Row, params};

use super::{
    SqliteLinks, idempotency, reads,
    rows::{self, select_links},
    writes,
};
use crate::columns::{Statements, damaged, decode, encode};

#[async_trait]
impl Records for SqliteLinks {
    async fn scan(&self, from: Option<&[u8]>, limit: usize) -> StoreResult<Scanned<Record>> {
        let from = from.map(<[u8]>::to_vec);
        self.0.queries.read(move |db| scan(db, from.as_deref(), limit)).await
    }

    async fn records(&self, keys: Vec<LinkKey>) -> StoreResult<Vec<Option<Record>>> {
        let sql = select_links!("links INDEXED BY links_by_key WHERE domain = ? AND code = ?");
        let read = self.0.queries.read(move |db| {
            let _snapshot = db.unchecked_transaction()?;
            let exact = |key: &LinkKey| {
                db.first(sql, [key.domain.as_stored(), key.code.as_str()], |row| record(db, row))
            };
            keys.iter().map(exact).collect()
        });
        read.await
    }

    async fn overwrite(&self, records: Vec<Record>) -> StoreResult<()> {
        let rows = records.len();
        self.0.write_many(rows, move |db| records.iter().try_for_each(|r| overwrite(db, r))).await
    }

    async fn scan_idempotency_records(
        &self,
        from: Option<&[u8]>,
        limit: usize,
    ) -> StoreResult<Scanned<(IdempotencyKey, IdempotencyRecord)>> {
        let from = from.map(<[u8]>::to_vec);
        self.0.queries.read(move |db| scan_idempotency_records(db, from.as_deref(), limit)).await
    }
}

fn record(db: &Connection, row: &Row) -> Result<Record> {
    let entry = rows::entry(row)?.readable().map_err(damaged)?;
    let mut history = reads::history(db, entry.key(), u32::MAX, u32::MAX as usize, usize::MAX)?;
    history.reverse();
    Ok(Record { entry, origin: Origin::from_stored(row.get(2)?).map_err(damaged)?, history })
}

fn scan(db: &Connection, from: Option<&[u8]>, limit: usize) -> Result<Scanned<Record>> {
    let after: i64 = from.map(decode).transpose()?.unwrap_or_default();
    let _snapshot = db.unchecked_transaction()?;
    let page = select_links!("links WHERE row > ? ORDER BY row LIMIT ?");
    let items = db.all(page, params![after, limit], |row| record(db, row))?;
    let last = "SELECT row FROM links WHERE row > ? ORDER BY row LIMIT 1 OFFSET ? - 1";
    let last = db.first(last, params![after, limit], |row| row.get::<_, i64>(0))?;
    Ok(Scanned { items, next: last.map(|row| encode(&row, Vec::new())).transpose()? })
}

fn overwrite(db: &Connection, Record { entry, origin, history }: &Record) -> Result<()> {
    let (domain, code) = (entry.key().domain.as_stored(), &entry.key().code);
    let remove = "DELETE FROM links WHERE domain = ? AND code = ? RETURNING row";
    if let Some(row) = db.first(remove, [domain, code.as_str()], |row| row.get(0))? {
        writes::unindex(db, row)?;
        db.run("DELETE FROM link_history WHERE link = ?", [row])?;
    }
    let clash = || damaged("two aliases differ by letter case alone");
    match entry {
        Entry::Live(link) => {
            let row = writes::insert(db, link)?;
            let row = row.ok_or_else(clash)?;
            history.iter().try_for_each(|change| writes::record(db, row, change).map(drop))
        }
        Entry::Tombstone(..) | Entry::Alias(..) => {
            writes::put_without_link(db, entry, *origin)?.then_some(()).ok_or_else(clash)
        }
        Entry::Damaged(link) => Err(damaged(link.error())),
    }
}

fn scan_idempotency_records(
    db: &Connection,
    from: Option<&[u8]>,
    limit: usize,
) -> Result<Scanned<(IdempotencyKey, IdempotencyRecord)>> {
    // The scan goes by key, since a record that is replaced gets a new row.
    let (caller, key): (&[u8], &str) = from.map(decode).transpose()?.unwrap_or_default();
    let items = db.all(
        "SELECT body_hash, lapses_at, link_id, domain, code, caller, key FROM idempotency_records
         WHERE (caller, key) > (?, ?) ORDER BY caller, key LIMIT ?",
        params![caller, key, limit],
        |row| {
            let key = IdempotencyKey { caller: UserId::from_bytes(row.get(5)?), key: row.get(6)? };
            Ok((key, idempotency::record(row)?))
        },
    )?;
    let last = items.last().filter(|_| items.len() == limit);
    let next = last.map(|(last, _)| encode(&(&last.caller.to_bytes()[..], &last.key), Vec::new()));
    Ok(Scanned { next: next.transpose()?, items })
}
