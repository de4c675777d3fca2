//! Refuses a server on which clicks could be lost or counted twice.

use hopwell_core::BatchId;

use crate::db::{Db, Error, Result};

/// The oldest version that the test suite has passed on.
const MIN_VERSION: [u32; 2] = [24, 8];

const PROBES: &str =
    "CREATE TABLE IF NOT EXISTS hopwell_probes (id UInt128, made DateTime DEFAULT now())
                      ENGINE = MergeTree ORDER BY id TTL made + INTERVAL 1 DAY
                      SETTINGS non_replicated_deduplication_window = 1000";

pub(crate) async fn check_version(db: &Db) -> Result<()> {
    refuse_old(&version(db).await?)
}

/// Refuses replicated tables, because a step reads what the step before has just written, which a
/// replica may not have yet. ClickHouse Cloud makes every table a shared one, whatever was asked
/// for.
pub(crate) async fn check_engines(db: &Db, is_ours: impl Fn(&str) -> bool) -> Result<()> {
    let sql = "SELECT name, engine FROM system.tables WHERE database = currentDatabase()
               AND match(engine, '^(Replicated|Shared|Distributed)')";
    let tables = db.query(sql).fetch_all::<(String, String)>().await?;
    match tables.iter().find(|(name, _)| is_ours(name)) {
        Some((name, engine)) => Err(Error::Refused(format!(
            "its table {name} is a {engine}, and clicks would be lost on a replica that lags; use \
             one server with plain MergeTree tables, which rules out ClickHouse Cloud"
        ))),
        None => Ok(()),
    }
}

/// Checks that the server drops a repeated insert, as steps require. That depends on the version,
/// down to its patch level, and on the user's profile.
pub(crate) async fn check_deduplication(db: &Db) -> Result<()> {
    db.query(PROBES).execute().await?;
    let id = u128::from_be_bytes(BatchId::generate().to_bytes());
    let insert = "INSERT INTO hopwell_probes (id) SELECT {id:UInt128} FROM numbers(1)";
    for _ in 0..2 {
        db.once(&id.to_string()).query(insert).param("id", id).execute().await?;
    }
    let count = db.query("SELECT count() FROM hopwell_probes WHERE id = {id:UInt128}");
    if count.param("id", id).fetch_one::<u64>().await? == 1 {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "ClickHouse {} ignores insert_deduplication_token in INSERT … SELECT, so clicks could count \
         twice; upgrade 26.1 or 26.2 to 26.3 or later, and leave the settings deduplicate_insert \
         and deduplicate_insert_select at their defaults",
        version(db).await?
    )))
}

async fn version(db: &Db) -> Result<String> {
    Ok(db.server_query("SELECT version()").fetch_one().await?)
}

fn refuse_old(version: &str) -> Result<()> {
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    if numbers[..] >= MIN_VERSION[..] {
        return Ok(());
    }
    let [year, month] = MIN_VERSION;
    Err(Error::Refused(format!(
        "ClickHouse is at {version}; upgrade it to {year}.{month} or later"
    )))
}

#[cfg(test)]
mod tests;
