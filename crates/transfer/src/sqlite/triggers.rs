//! The tables and triggers that a transfer adds to `hopwell.db`, all named `move_*`. They are not a
//! migration, since most deployments never need them.

use rusqlite::{Connection, Result};

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS move_state (
        only         INTEGER PRIMARY KEY CHECK (only = 1),
        plan         TEXT NOT NULL,
        paused_until REAL NOT NULL DEFAULT 0, -- seconds since 1970
        moved_at     INTEGER
    ) STRICT;
    CREATE TABLE IF NOT EXISTS move_journal (
        kind    INTEGER NOT NULL,
        scope   BLOB NOT NULL,
        name    BLOB NOT NULL,
        changes INTEGER NOT NULL DEFAULT 1,
        PRIMARY KEY (kind, scope, name)
    ) STRICT, WITHOUT ROWID;";

/// Each journalled table with its kind and key columns. History changes only with its link.
const JOURNALLED: [(&str, u8, &str, &str); 2] =
    [("links", 0, "domain", "code"), ("idempotency_records", 1, "caller", "key")];

/// A restore must be able to raise the ids. Reserving ids is harmless while links cannot be stored.
const NEVER_FROZEN: [&str; 2] = ["high_water_mark", "issuance"];

const REFUSE: &str = "
    SELECT iif(
        moved_at IS NULL,
        RAISE(ABORT, 'writes are paused while this deployment moves to another database'),
        RAISE(ABORT, 'this deployment has moved to another database, and this server only reads')
    ) FROM move_state WHERE moved_at IS NOT NULL OR paused_until > unixepoch('subsec');";

pub(super) fn install(db: &Connection) -> Result<()> {
    db.execute_batch(TABLES)?;
    for (table, kind, scope, name) in JOURNALLED {
        for event in ["INSERT", "UPDATE"] {
            // This is an upsert, since a statement's OR IGNORE would override a trigger's OR
            // REPLACE.
            db.execute_batch(&format!(
                "CREATE TRIGGER IF NOT EXISTS move_note_{table}_{event} AFTER {event} ON {table}
                 BEGIN
                     INSERT INTO move_journal (kind, scope, name)
                     VALUES ({kind}, CAST(new.{scope} AS BLOB), CAST(new.{name} AS BLOB))
                     ON CONFLICT DO UPDATE SET changes = changes + 1;
                 END"
            ))?;
        }
    }
    let tables =
        names(db, "type = 'table' AND name NOT GLOB 'move_*' AND name NOT GLOB 'sqlite_*'")?;
    for table in tables.iter().filter(|table| !NEVER_FROZEN.contains(&table.as_str())) {
        for event in ["INSERT", "UPDATE", "DELETE"] {
            // Even a frozen source must be able to delete a visitor hash key after its day.
            if (table.as_str(), event) == ("visitor_keys", "DELETE") {
                continue;
            }
            db.execute_batch(&format!(
                r#"CREATE TRIGGER IF NOT EXISTS "move_guard_{table}_{event}"
                   BEFORE {event} ON "{table}" BEGIN {REFUSE} END"#
            ))?;
        }
    }
    Ok(())
}

pub(super) fn are_installed(db: &Connection) -> Result<bool> {
    Ok(!names(db, "name = 'move_state'")?.is_empty())
}

pub(super) fn remove(db: &Connection) -> Result<()> {
    for trigger in names(db, "type = 'trigger' AND name GLOB 'move_*'")? {
        db.execute_batch(&format!(r#"DROP TRIGGER "{trigger}""#))?;
    }
    db.execute_batch("DROP TABLE IF EXISTS move_journal; DROP TABLE IF EXISTS move_state;")
}

fn names(db: &Connection, condition: &str) -> Result<Vec<String>> {
    let mut select = db.prepare(&format!("SELECT name FROM sqlite_schema WHERE {condition}"))?;
    select.query_map([], |row| row.get(0))?.collect()
}
