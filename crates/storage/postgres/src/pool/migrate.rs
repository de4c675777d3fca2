//! Migrates each named set of tables, or part. A part's version is its number of applied
//! migrations.

use std::time::Duration;

use hopwell_core::ports::{StoreError, StoreResult};

use crate::pool::{Columns, Connection, Pool};

/// The deadline includes the wait for another node's migration.
const DEADLINE: Duration = Duration::from_secs(10 * 60);

const VERSIONS: &str =
    "CREATE TABLE IF NOT EXISTS hopwell_versions (part text PRIMARY KEY, version integer NOT NULL)";

impl Pool {
    /// Applies the migrations that `part` has not had, all or none, and once however many nodes
    /// start together. The list is append only: one that has been released is never edited.
    pub async fn migrate(&self, part: &str, migrations: &[&str]) -> StoreResult<()> {
        self.check_encoding().await?;
        // Tables that are current need neither the lock nor the right to create any.
        let found = stored_version(&self.get().await?, part).await?;
        if missing(part, migrations, found)?.is_empty() {
            return Ok(());
        }
        let transaction = self.with_deadline(DEADLINE).begin().await?;
        transaction.lock("migrations").await?;
        transaction.batch(VERSIONS).await?;
        let found = stored_version(&transaction, part).await?;
        for migration in missing(part, migrations, found)? {
            transaction.batch(migration).await?;
        }
        let sql = "INSERT INTO hopwell_versions VALUES ($1, $2)
                   ON CONFLICT (part) DO UPDATE SET version = excluded.version";
        transaction.execute(sql, &[&part, &(migrations.len() as i32)]).await?;
        transaction.commit().await
    }

    async fn check_encoding(&self) -> StoreResult<()> {
        let row = self.query_one("SELECT current_setting('server_encoding')", &[]).await?;
        match row.at(0)? {
            "UTF8" => Ok(()),
            other => Err(StoreError::Unavailable(format!(
                "the database's encoding is {other}, and Hopwell needs UTF8; make one with \
                 CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0"
            ))),
        }
    }
}

fn missing<'a>(part: &str, all: &'a [&'a str], found: i32) -> StoreResult<&'a [&'a str]> {
    all.get(found as usize..).ok_or_else(|| {
        StoreError::Unavailable(format!(
            "the database's {part} tables are in format {found}, and this Hopwell knows only up \
             to {}; run a newer Hopwell",
            all.len()
        ))
    })
}

async fn stored_version(connection: &Connection, part: &str) -> StoreResult<i32> {
    let sql = "SELECT FROM pg_tables
               WHERE schemaname = current_schema() AND tablename = 'hopwell_versions'";
    if connection.query_opt(sql, &[]).await?.is_none() {
        return Ok(0);
    }
    let sql = "SELECT version FROM hopwell_versions WHERE part = $1";
    connection.query_opt(sql, &[&part]).await?.map_or(Ok(0), |row| row.at(0))
}
