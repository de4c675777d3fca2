//! Runs the directory's statements on `hopwell.db`.

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::ports::StoreResult;
use hopwell_directory::{Driver, Lane, Outcome, Output, Row, SqlDirectory, Statement, Value};
use rusqlite::{
    Connection, Result,
    types::{self, ValueRef},
};

use crate::{
    columns::{Statements, damaged},
    database::Database,
};

pub(crate) fn open(database: Arc<Database>) -> Arc<SqlDirectory> {
    Arc::new(SqlDirectory::new(SqliteDriver(database)))
}

struct SqliteDriver(Arc<Database>);

#[async_trait]
impl Driver for SqliteDriver {
    async fn read(&self, lane: Lane, query: Statement) -> StoreResult<Vec<Row>> {
        let readers = match lane {
            Lane::Lookup | Lane::Poll => &self.0.lookups,
            Lane::Write | Lane::Bulk => &self.0.queries,
        };
        Ok(readers.read(move |db| run(db, &query)).await?.rows)
    }

    /// No lock is needed, because one thread makes all writes.
    async fn write(
        &self,
        _: Lane,
        _: Option<&'static str>,
        steps: Vec<Statement>,
    ) -> StoreResult<Outcome> {
        let write = self.0.write(move |db| {
            // Other writes share the transaction, so a guard may roll back only to here.
            db.run("SAVEPOINT steps", [])?;
            let outcome = run_steps(db, &steps)?;
            if matches!(outcome, Outcome::RolledBack(_)) {
                db.run("ROLLBACK TO steps", [])?;
            }
            db.run("RELEASE steps", []).map(|_| outcome)
        });
        write.await
    }

    /// `secure_delete` has overwritten the rows in the file, which leaves their copies in the log.
    async fn scrub(&self, _: &'static str) -> StoreResult<()> {
        self.0.erase_from_log();
        Ok(())
    }
}

fn run_steps(db: &Connection, steps: &[Statement]) -> Result<Outcome> {
    let mut output = Output::default();
    for (index, step) in steps.iter().enumerate() {
        output = run(db, step)?;
        if step.is_guard && output.count == 0 {
            return Ok(Outcome::RolledBack(index));
        }
    }
    Ok(Outcome::Committed(output))
}

fn run(db: &Connection, statement: &Statement) -> Result<Output> {
    let mut prepared = db.prepare_cached(&statement.for_sqlite())?;
    let params =
        statement.params.iter().take(prepared.parameter_count()).map(|value| match value {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Text(text) => text.as_str().into(),
            Value::Bytes(bytes) => bytes.as_slice().into(),
        });
    let rows = prepared.query_map(rusqlite::params_from_iter(params), directory_row)?;
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let count = if prepared.readonly() { rows.len() as u64 } else { db.changes() };
    Ok(Output { count, rows })
}

pub fn directory_row(row: &rusqlite::Row) -> Result<Row> {
    let value = |column| match row.get(column)? {
        types::Value::Null => Ok(Value::Null),
        types::Value::Integer(number) => Ok(Value::Integer(number)),
        types::Value::Text(text) => Ok(Value::Text(text)),
        types::Value::Blob(bytes) => Ok(Value::Bytes(bytes)),
        types::Value::Real(_) => Err(damaged("the directory holds no fractions")),
    };
    (0..row.as_ref().column_count()).map(value).collect()
}
