//! The directory is small, so it has no journal: a table that differs is copied whole.

use std::{
    future::ready,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use futures_util::{TryStreamExt, future::try_join_all};
use hopwell_core::ports::{StoreError, StoreResult};
use hopwell_postgres::pool::{Pool, Transaction};
use hopwell_sqlite::moving::{Source, store_error};
use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::{
    cells::{self, Cell},
    tables::{TABLES, Table},
};
use crate::{Checksum, MoveError, Result};

const DEADLINE: Duration = Duration::from_secs(300);
const PAGE_ROWS: usize = 1_000;
const PAGE_BYTES: usize = 4 << 20;

/// From one snapshot, in one transaction, and verified before that is committed.
pub(super) async fn copy(from: &Source, to: &Pool) -> Result<()> {
    let snapshot = Snapshot(Arc::new(Mutex::new(from.snapshot()?)));
    let transaction = to.with_deadline(DEADLINE).begin().await?;
    for table in &TABLES {
        let expected = snapshot.checksum(table).await?;
        if checksum(&transaction, table).await? == expected {
            continue;
        }
        // The tables that this empties too come later, and will then differ.
        transaction.batch(&format!("TRUNCATE {} CASCADE", table.name)).await?;
        let mut after = i64::MIN;
        while let Some(rows) = snapshot.page(table, &mut after).await? {
            insert(&transaction, table, &rows).await?;
        }
        if checksum(&transaction, table).await? != expected {
            return Err(MoveError::Differs(format!("the table {}", table.name)));
        }
    }
    Ok(transaction.commit().await?)
}

async fn insert(to: &Transaction, table: &Table, rows: &[Vec<Cell>]) -> StoreResult<()> {
    let values = table.list(|place, _, kind| format!("${}::{}", place + 1, kind.postgres_type()));
    let sql = format!("INSERT INTO {} ({}) VALUES ({values})", table.name, table.names());
    let params: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(Cell::as_param).collect()).collect();
    let Some((first, others)) = params.split_first() else { return Ok(()) };
    // The first prepares the statement. The others are sent in order, which numbers the strikes.
    to.execute(&sql, first).await?;
    try_join_all(others.iter().map(|params| to.execute(&sql, params))).await.map(drop)
}

async fn checksum(of: &Transaction, table: &Table) -> StoreResult<Checksum> {
    let columns = table.list(|_, name, kind| format!(r#""{name}"::{}"#, kind.postgres_type()));
    let (client, sql) = (of.client()?, format!("SELECT {columns} FROM {}", table.name));
    let mut checksum = Checksum::default();
    let mut add =
        |row| cells::from_postgres(table, &row).map(|row| cells::add_to(&mut checksum, &row));
    let rows = of.watch(client.query_raw(&sql, [0_i32; 0])).await?;
    of.watch(rows.try_for_each(|row| ready(add(row)))).await?;
    Ok(checksum)
}

struct Snapshot(Arc<Mutex<Connection>>);

impl Snapshot {
    async fn checksum(&self, table: &'static Table) -> StoreResult<Checksum> {
        let (mut checksum, mut after) = (Checksum::default(), i64::MIN);
        while let Some(rows) = self.page(table, &mut after).await? {
            rows.iter().for_each(|row| cells::add_to(&mut checksum, row));
        }
        Ok(checksum)
    }

    /// The rows after a rowid, which it moves on.
    async fn page(
        &self,
        table: &'static Table,
        after: &mut i64,
    ) -> StoreResult<Option<Vec<Vec<Cell>>>> {
        let (db, from) = (self.0.clone(), *after);
        let read = move || page(&db.lock().unwrap_or_else(PoisonError::into_inner), table, from);
        let page = spawn_blocking(read).await.map_err(StoreError::unavailable)?;
        let (rows, last) = page.map_err(store_error)?;
        *after = last;
        Ok((!rows.is_empty()).then_some(rows))
    }
}

fn page(db: &Connection, table: &Table, after: i64) -> rusqlite::Result<(Vec<Vec<Cell>>, i64)> {
    let (names, name) = (table.names(), table.name);
    let sql = format!("SELECT {names}, rowid FROM {name} WHERE rowid > ? ORDER BY rowid");
    let mut select = db.prepare_cached(&sql)?;
    let mut found = select.query([after])?;
    let (mut rows, mut bytes, mut last) = (Vec::new(), 0, after);
    while rows.len() < PAGE_ROWS
        && bytes < PAGE_BYTES
        && let Some(row) = found.next()?
    {
        let cells = cells::from_sqlite(table, row)?;
        bytes += cells.iter().map(Cell::size).sum::<usize>();
        last = row.get(cells.len())?;
        rows.push(cells);
    }
    Ok((rows, last))
}
