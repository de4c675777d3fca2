//! Creating and migrating the tables, and the TTL of the raw clicks.

use hopwell_core::tally::{MINUTES_PER_DAY, Minute, minute};
use jiff::Timestamp;

use crate::{
    ClickHouseUrl,
    db::{Db, Error, Result},
    requirements,
};

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/001_initial.sql"),
    include_str!("../migrations/002_places_and_arrival.sql"),
];
const FACTS: &str = "CREATE TABLE IF NOT EXISTS hopwell_facts
                     (name String, value UInt32, since DateTime64(6) DEFAULT now64(6))
                     ENGINE = MergeTree ORDER BY name";

/// How far back the raw clicks reach.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RawTtl {
    /// 0 means for ever.
    days: u32,
    /// An earlier TTL has already removed the clicks before this minute.
    gone_before: Minute,
}

impl RawTtl {
    /// Returns the first minute from which no raw click has been removed.
    pub fn horizon(self) -> Minute {
        let by_ttl = minute(Timestamp::now()).saturating_sub(self.days * MINUTES_PER_DAY) + 1;
        if self.days == 0 { self.gone_before } else { by_ttl.max(self.gone_before) }
    }
}

pub(crate) async fn prepare(db: &Db, url: &ClickHouseUrl) -> Result<RawTtl> {
    requirements::check_version(db).await?;
    let about_database = |sql| db.server_query(sql).param("name", url.database());
    // The check comes first, because `IF NOT EXISTS` is still refused to a user who may not create
    // databases.
    if about_database("EXISTS DATABASE {name:Identifier}").fetch_one::<u8>().await? == 0 {
        about_database("CREATE DATABASE IF NOT EXISTS {name:Identifier}").execute().await?;
    }
    db.query(FACTS).execute().await?;
    requirements::check_engines(db, is_our_table).await?;
    requirements::check_deduplication(db).await?;
    migrate(db).await?;
    db.add_dimension_columns().await?;
    let (days, gone_before) = (fact(db, "raw_days").await?, fact(db, "raw_gone_before").await?);
    let present = RawTtl { days, gone_before };
    match url.raw_days {
        Some(wanted) if wanted != days => change_ttl(db, present, wanted).await,
        _ => Ok(present),
    }
}

fn is_our_table(name: &str) -> bool {
    let definition = format!("CREATE TABLE IF NOT EXISTS {name}");
    let defines =
        |sql: &&str| sql.split(&definition).skip(1).any(|rest| rest.trim_start().starts_with('('));
    MIGRATIONS.iter().chain([&FACTS]).any(defines)
}

async fn migrate(db: &Db) -> Result<()> {
    let (found, known) = (fact(db, "schema").await? as usize, MIGRATIONS.len());
    if found > known {
        return Err(Error::Refused(format!(
            "its tables were made by a newer Hopwell (format {found}; this one reads up to \
             {known}); upgrade Hopwell"
        )));
    }
    for (migration, version) in MIGRATIONS.iter().zip(1..).skip(found) {
        for statement in migration.split_terminator(";\n") {
            db.query(statement).execute().await?;
        }
        set_fact(db, "schema", version).await?;
    }
    Ok(())
}

async fn change_ttl(db: &Db, present: RawTtl, days: u32) -> Result<RawTtl> {
    let gone_before = present.horizon();
    set_fact(db, "raw_gone_before", gone_before).await?;
    // `REMOVE TTL` would fail on the second of two nodes, so "for ever" is a TTL that matches no
    // row.
    let sql = "ALTER TABLE clicks MODIFY TTL toDateTime(minute * 60) + toIntervalDay({days:UInt32})
               WHERE {days:UInt32} > 0";
    db.query(sql).param("days", days).with_setting("alter_sync", "0").execute().await?;
    set_fact(db, "raw_days", days).await.map(|()| RawTtl { days, gone_before })
}

/// Reads a value from `hopwell_facts`, or 0 if it was never set.
pub(crate) async fn fact(db: &Db, name: &str) -> Result<u32> {
    let sql = "SELECT argMax(value, since) FROM hopwell_facts WHERE name = {name:String}";
    Ok(db.query(sql).param("name", name).fetch_one().await?)
}

pub(crate) async fn set_fact(db: &Db, name: &str, value: u32) -> Result<()> {
    let sql = "INSERT INTO hopwell_facts (name, value) SELECT {name:String}, {value:UInt32}";
    Ok(db.query(sql).param("name", name).param("value", value).execute().await?)
}
