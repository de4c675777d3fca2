//! The directory is small, so it has no journal: a table that differs is copied whole.

use std::{
    future::ready,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use futures_util::{TryStreamExt, future::try_join_all};
use hopwell_core::ports::{StoreError, StoreResult};
use hopwell_directory::Value;
use hopwell_postgres::{
    PostgresValue,
    pool::{Pool, Transaction},
};
use hopwell_sqlite::transfer::{Source, store_error};
use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::tables::{self, Table};
use crate::{Checksum, Result, TransferError};

const DEADLINE: Duration = Duration::from_secs(300);
const PAGE_ROWS: usize = 1_000;
const PAGE_BYTES: usize = 4 << 20;

type Rows = Vec<Vec<Value>>;

/// Copies one snapshot in one transaction, and verifies it before the commit.
pub(super) async fn copy(from: &Source, to: &Pool) -> Result<()> {
    let snapshot = Snapshot(Arc::new(Mutex::new(from.snapshot()?)));
    let transaction = to.with_deadline(DEADLINE).begin().await?;
    for table in &snapshot.read(tables::of_directory).await? {
        let expected = snapshot.checksum(table).await?;
        if checksum(&transaction, table).await? == expected {
            continue;
        }
        // `CASCADE` also empties the tables that refer to this one. Those are copied later.
        transaction.batch(&format!(r#"TRUNCATE "{}" CASCADE"#, table.name)).await?;
        let mut after = i64::MIN;
        while let Some(rows) = snapshot.page(table, &mut after).await? {
            insert(&transaction, table, &rows).await?;
        }
        if checksum(&transaction, table).await? != expected {
            return Err(TransferError::Mismatch(format!("the table {}", table.name)));
        }
    }
    Ok(transaction.commit().await?)
}

async fn insert(to: &Transaction, table: &Table, rows: &Rows) -> StoreResult<()> {
    let Table { name, columns, width } = table;
    let values = Vec::from_iter((1..=*width).map(|number| format!("${number}"))).join(", ");
    let (client, sql) =
        (to.client()?, format!(r#"INSERT INTO "{name}" ({columns}) VALUES ({values})"#));
    let insert = to.watch(client.prepare_cached(&sql)).await?;
    // The rows are sent in order, so PostgreSQL numbers the strikes as SQLite did.
    let inserts = rows.iter().map(|row| client.execute_raw(&insert, row.iter().map(PostgresValue)));
    to.watch(try_join_all(Vec::from_iter(inserts))).await.map(drop)
}

async fn checksum(of: &Transaction, table: &Table) -> StoreResult<Checksum> {
    let sql = format!(r#"SELECT {} FROM "{}""#, table.columns, table.name);
    let mut checksum = Checksum::default();
    let mut add =
        |row| hopwell_postgres::directory_row(&row).map(|row| checksum.add(&encode(row.values())));
    let rows = of.watch(of.client()?.query_raw(&sql, [0_i32; 0])).await?;
    of.watch(rows.try_for_each(|row| ready(add(row)))).await?;
    Ok(checksum)
}

/// Encodes a row for the checksum, so that different rows have different bytes.
fn encode(row: &[Value]) -> Vec<u8> {
    let with_length = |bytes: &[u8]| [&[2][..], &bytes.len().to_be_bytes(), bytes].concat();
    let encode = |value: &Value| match value {
        Value::Null => vec![0],
        Value::Integer(number) => [&[1][..], &number.to_be_bytes()].concat(),
        Value::Text(text) => with_length(text.as_bytes()),
        Value::Bytes(bytes) => with_length(bytes),
    };
    Vec::from_iter(row.iter().map(encode)).concat()
}

struct Snapshot(Arc<Mutex<Connection>>);

impl Snapshot {
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let db = self.0.clone();
        let read = move || work(&db.lock().unwrap_or_else(PoisonError::into_inner));
        spawn_blocking(read).await.map_err(StoreError::unavailable)?.map_err(store_error)
    }

    async fn checksum(&self, table: &Table) -> StoreResult<Checksum> {
        let (mut checksum, mut after) = (Checksum::default(), i64::MIN);
        while let Some(rows) = self.page(table, &mut after).await? {
            rows.iter().for_each(|row| checksum.add(&encode(row)));
        }
        Ok(checksum)
    }

    /// Returns the rows that follow the rowid `after`, and advances `after` past them.
    async fn page(&self, table: &Table, after: &mut i64) -> StoreResult<Option<Rows>> {
        let (table, from) = (table.clone(), *after);
        let (rows, last) = self.read(move |db| page(db, &table, from)).await?;
        *after = last;
        Ok((!rows.is_empty()).then_some(rows))
    }
}

fn page(db: &Connection, table: &Table, after: i64) -> rusqlite::Result<(Rows, i64)> {
    let Table { name, columns, width } = table;
    let sql = format!(r#"SELECT {columns}, rowid FROM "{name}" WHERE rowid > ? ORDER BY rowid"#);
    let mut select = db.prepare_cached(&sql)?;
    let mut found = select.query([after])?;
    let (mut rows, mut bytes, mut last) = (Vec::new(), 0, after);
    while rows.len() < PAGE_ROWS
        && bytes < PAGE_BYTES
        && let Some(row) = found.next()?
    {
        let values = hopwell_sqlite::directory_row(row)?.values()[..*width].to_vec();
        bytes += encode(&values).len();
        last = row.get(*width)?;
        rows.push(values);
    }
    Ok((rows, last))
}
