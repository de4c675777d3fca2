//! Runs the directory's statements on PostgreSQL.

use std::{error::Error, pin::pin, sync::Arc};

use async_trait::async_trait;
use bytes::BytesMut;
use futures_util::{TryStreamExt, future::try_join_all};
use hopwell_core::ports::{StoreError, StoreResult};
use hopwell_directory::{Driver, Lane, Outcome, Output, Row, Statement, Value};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::{
    database::Database,
    pool::{Connection, Pool},
};

pub(crate) struct PostgresDriver(pub Arc<Database>);

impl PostgresDriver {
    fn pool(&self, lane: Lane) -> &Pool {
        match lane {
            Lane::Lookup => &self.0.lookups,
            Lane::Poll => &self.0.polls,
            Lane::Write => &self.0.writes,
            Lane::Bulk => &self.0.bulk,
        }
    }
}

#[async_trait]
impl Driver for PostgresDriver {
    async fn read(&self, lane: Lane, query: Statement) -> StoreResult<Vec<Row>> {
        Ok(run(&self.pool(lane).get().await?, &[query]).await?.rows)
    }

    async fn write(
        &self,
        lane: Lane,
        lock: Option<&'static str>,
        steps: Vec<Statement>,
    ) -> StoreResult<Outcome> {
        // A single statement is atomic without the two round trips of a transaction.
        if lock.is_none() && steps.len() == 1 {
            return run_steps(&self.pool(lane).get().await?, &steps).await;
        }
        let transaction = self.pool(lane).begin().await?;
        if let Some(lock) = lock {
            transaction.lock(lock).await?;
        }
        let outcome = run_steps(&transaction, &steps).await?;
        if matches!(outcome, Outcome::Committed(_)) {
            transaction.commit().await?;
        }
        Ok(outcome)
    }

    /// A deleted row stays in its table's file until the file is rewritten.
    async fn scrub(&self, table: &'static str) -> StoreResult<()> {
        self.0.writes.get().await?.batch(&format!("VACUUM (FULL, SKIP_LOCKED) {table}")).await
    }
}

async fn run_steps(db: &Connection, steps: &[Statement]) -> StoreResult<Outcome> {
    let (mut output, mut done) = (Output::default(), 0);
    for up_to_guard in steps.split_inclusive(|step| step.is_guard) {
        output = run(db, up_to_guard).await?;
        done += up_to_guard.len();
        if steps[done - 1].is_guard && output.count == 0 {
            return Ok(Outcome::RolledBack(done - 1));
        }
    }
    Ok(Outcome::Committed(output))
}

/// Sends the statements in one round trip, and returns the output of the last.
async fn run(db: &Connection, statements: &[Statement]) -> StoreResult<Output> {
    let (client, mut prepared) = (db.client()?, Vec::new());
    for statement in statements {
        prepared.push(db.watch(client.prepare_cached(statement.for_postgres())).await?);
    }
    // The driver sends a prepared query when it is first polled, and these are polled in order.
    let queries = statements.iter().zip(&prepared).map(async |(statement, prepared)| {
        let params = statement.params.iter().map(PostgresValue);
        let mut stream = pin!(client.query_raw(prepared, params).await?);
        let rows: Vec<_> = stream.as_mut().try_collect().await?;
        Ok((stream.rows_affected().unwrap_or_default(), rows))
    });
    let (count, rows) =
        db.watch(try_join_all(Vec::from_iter(queries))).await?.pop().unwrap_or_default();
    let rows = rows.iter().map(directory_row).collect::<Result<_, _>>();
    Ok(Output { count, rows: rows.map_err(|error| StoreError::Damaged(error.to_string()))? })
}

pub fn directory_row(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    (0..row.len()).map(|column| row.try_get(column).map(|PostgresValue(value)| value)).collect()
}

/// Converts a value to and from the type that PostgreSQL expects or sends.
#[derive(Debug)]
pub struct PostgresValue<V>(pub V);

type Conversion<T> = Result<T, Box<dyn Error + Send + Sync>>;

impl ToSql for PostgresValue<&Value> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        match (self.0, kind) {
            (Value::Null, _) => Ok(IsNull::Yes),
            (Value::Integer(number), &Type::BOOL) => (*number != 0).to_sql(kind, out),
            (Value::Integer(number), &Type::INT4) => i32::try_from(*number)?.to_sql(kind, out),
            (Value::Integer(number), _) => number.to_sql_checked(kind, out),
            (Value::Text(text), _) => text.to_sql_checked(kind, out),
            (Value::Bytes(bytes), _) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for PostgresValue<Value> {
    fn from_sql(kind: &Type, raw: &[u8]) -> Conversion<Self> {
        Ok(Self(match *kind {
            Type::BOOL => Value::Integer(bool::from_sql(kind, raw)?.into()),
            Type::INT4 => Value::Integer(i32::from_sql(kind, raw)?.into()),
            Type::INT8 => Value::Integer(i64::from_sql(kind, raw)?),
            Type::TEXT => Value::Text(String::from_sql(kind, raw)?),
            _ => Value::Bytes(raw.into()),
        }))
    }

    fn from_sql_null(_: &Type) -> Conversion<Self> {
        Ok(Self(Value::Null))
    }

    fn accepts(kind: &Type) -> bool {
        [Type::BOOL, Type::INT4, Type::INT8, Type::TEXT, Type::BYTEA].contains(kind)
    }
}
