//! Reads and writes whole entries for `admin copy`, in the order of their keys.

use std::collections::HashSet;

use crate::pool::{Columns, Connection, Row, all, clamped, column, damaged};
use async_trait::async_trait;
use hopwell_core::{
    LinkKey, Origin, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, Record, Records, Scanned, StoreResult},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    PostgresLinks, idempotency, insert,
    rounds::MAX_AT_ONCE,
    rows::{self, AFTER_ENTRY, entry_columns},
};

const SCAN: &str = concat!(
    "SELECT ",
    entry_columns!(),
    ", origin FROM links WHERE (domain, code) > ($1, $2) ORDER BY domain, code LIMIT $3"
);

const BY_KEYS: &str = concat!(
    "SELECT ",
    entry_columns!(),
    ", origin, n - 1 FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS k(d, c, n),
     LATERAL (SELECT * FROM links WHERE domain = d AND code = c LIMIT 1) AS found"
);

const HISTORIES: &str = "
    SELECT version, change, n - 1 FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS k(d, c, n),
    LATERAL (SELECT * FROM link_history WHERE domain = d AND code = c OFFSET 0) AS found
    ORDER BY n, version";

#[async_trait]
impl Records for PostgresLinks {
    async fn scan(&self, from: Option<&[u8]>, limit: usize) -> StoreResult<Scanned<Record>> {
        let (domain, code): (String, String) = resume(from)?;
        let snapshot = self.0.bulk.snapshot().await?;
        let found = snapshot.query(SCAN, &[&domain, &code, &clamped(limit)]).await?;
        let items = with_histories(&snapshot, &found).await?;
        snapshot.commit().await?;
        let last = items.last().filter(|_| items.len() == limit).map(|record| record.entry.key());
        let next = last.map(|key| cursor((key.domain.as_stored(), key.code.as_str())));
        Ok(Scanned { next: next.transpose()?, items })
    }

    async fn records(&self, keys: Vec<LinkKey>) -> StoreResult<Vec<Option<Record>>> {
        let (domains, codes) = key_columns(&keys);
        let snapshot = self.0.bulk.snapshot().await?;
        let found = snapshot.query(BY_KEYS, &[&domains, &codes]).await?;
        let mut records = vec![None; keys.len()];
        for (row, record) in found.iter().zip(with_histories(&snapshot, &found).await?) {
            records[row.number::<usize>(AFTER_ENTRY + 1)?] = Some(record);
        }
        snapshot.commit().await?;
        Ok(records)
    }

    async fn overwrite(&self, records: Vec<Record>) -> StoreResult<()> {
        let mut seen = HashSet::new();
        let last_of_each: Vec<_> =
            records.iter().rev().filter(|record| seen.insert(record.entry.key())).collect();
        for records in last_of_each.rchunks(MAX_AT_ONCE) {
            let transaction = self.0.bulk.begin().await?;
            remove(&transaction, records).await?;
            if insert::records(&transaction, records).await?.len() < records.len() {
                return Err(damaged("two aliases differ by letter case alone"));
            }
            self.0.fenced(transaction.commit()).await?;
        }
        Ok(())
    }

    async fn scan_idempotency_records(
        &self,
        from: Option<&[u8]>,
        limit: usize,
    ) -> StoreResult<Scanned<(IdempotencyKey, IdempotencyRecord)>> {
        let sql = "SELECT body_hash, lapses_at, link_id, domain, code, caller, key
                   FROM idempotency_records WHERE (caller, key) > ($1, $2)
                   ORDER BY caller, key LIMIT $3";
        let (caller, key): (Vec<u8>, String) = resume(from)?;
        let items: Vec<_> =
            all(self.0.bulk.query(sql, &[&caller, &key, &clamped(limit)]).await?, |row| {
                let key =
                    IdempotencyKey { caller: UserId::from_bytes(row.bytes(5)?), key: row.at(6)? };
                Ok((key, idempotency::record(row)?))
            })?;
        let last = items.last().filter(|_| items.len() == limit);
        let next = last.map(|(last, _)| cursor((last.caller.to_bytes(), &last.key)));
        Ok(Scanned { next: next.transpose()?, items })
    }
}

async fn with_histories(connection: &Connection, found: &[Row]) -> StoreResult<Vec<Record>> {
    let record = |row: &Row| {
        let origin = Origin::from_stored(rows::small(row.at(AFTER_ENTRY)?))?;
        Ok(Record { entry: rows::entry(row)?.readable()?, origin, history: Vec::new() })
    };
    let mut records = found.iter().map(record).collect::<StoreResult<Vec<_>>>()?;
    let (domains, codes) = key_columns(records.iter().map(|record| record.entry.key()));
    for row in connection.query(HISTORIES, &[&domains, &codes]).await? {
        records[row.number::<usize>(2)?].history.push(rows::change(&row)?);
    }
    Ok(records)
}

async fn remove(connection: &Connection, records: &[&Record]) -> StoreResult<()> {
    let (domains, codes) = key_columns(column(records, |record| record.entry.key()));
    for table in ["links", "link_tags", "link_marks", "link_history"] {
        // The delete goes by `ctid`, since a join that was planned for an empty table would scan a
        // full one.
        let sql = format!(
            "DELETE FROM {table} WHERE ctid = ANY(ARRAY(
                 SELECT found.ctid FROM unnest($1::text[], $2::text[]) AS k(d, c),
                 LATERAL (SELECT ctid FROM {table} WHERE domain = d AND code = c OFFSET 0) AS found))"
        );
        connection.execute(&sql, &[&domains, &codes]).await?;
    }
    Ok(())
}

fn key_columns<'a>(keys: impl IntoIterator<Item = &'a LinkKey>) -> (Vec<&'a str>, Vec<&'a str>) {
    keys.into_iter().map(|key| (key.domain.as_stored(), key.code.as_str())).unzip()
}

pub(super) fn cursor(last: impl Serialize) -> StoreResult<Vec<u8>> {
    serde_json::to_vec(&last).map_err(|_| damaged("a scan's place cannot be written down"))
}

pub(super) fn resume<T: DeserializeOwned + Default>(from: Option<&[u8]>) -> StoreResult<T> {
    let last = from.map_or(Ok(T::default()), serde_json::from_slice);
    last.map_err(|_| damaged("a scan's place is in an unknown format"))
}
