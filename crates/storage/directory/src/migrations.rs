//! The migrations that both engines share. They follow each engine's own first four.
//!
//! Write one for PostgreSQL, in SQL that SQLite also knows. Use only the types `bytea`, `text`,
//! `bigint` and `boolean`, and end each `CREATE TABLE` with `);` on a line of its own.

/// Append only: a migration that has been released is never edited.
pub const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/005_jobs.sql"),
    include_str!("../migrations/006_teams.sql"),
    include_str!("../migrations/007_campaigns.sql"),
    include_str!("../migrations/008_search_queue.sql"),
    include_str!("../migrations/009_reports.sql"),
    include_str!("../migrations/010_certificates.sql"),
    include_str!("../migrations/011_webhooks.sql"),
    include_str!("../migrations/012_watchdog.sql"),
];

/// A change here would change released migrations.
const SQLITE_SPELLINGS: [(&str, &str); 6] = [
    (" bytea", " BLOB"),
    (" bigint", " INTEGER"),
    (" boolean", " INTEGER"),
    (r#" COLLATE "C""#, ""),
    ("\n);", "\n) STRICT;"),
    // This is only for tables that `admin copy` leaves out, because it pages by rowid.
    ("\n) /* WITHOUT ROWID */;", "\n) STRICT, WITHOUT ROWID;"),
];

pub fn migration_for_sqlite(migration: &str) -> String {
    SQLITE_SPELLINGS.iter().fold(migration.into(), |sql, (from, to)| sql.replace(from, to))
}
