//! The directory's tables, read from SQLite's schema, so that a new table is copied with no change
//! here. Each has the same name and columns in PostgreSQL.

use rusqlite::{Connection, Result};

/// The tables that are copied through the `Records` port instead.
const LINK_TABLES: [&str; 6] =
    ["links", "link_tags", "link_marks", "link_history", "search_queue", "idempotency_records"];
/// The tables that hold only transient state of running servers, and are not copied.
const TRANSIENT: [&str; 3] = ["leases", "editions", "sent_forms"];

#[derive(Clone)]
pub(super) struct Table {
    pub name: String,
    /// The quoted names of the columns, with commas between.
    pub columns: String,
    pub width: usize,
}

/// Returns each table after those that it refers to.
pub(super) fn of_directory(db: &Connection) -> Result<Vec<Table>> {
    let sql = r#"
        WITH RECURSIVE tables (name, depth) AS (
            SELECT name, 0 FROM sqlite_schema
            WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'move_*'
            UNION SELECT child.name, depth + 1
            FROM tables, sqlite_schema AS child, pragma_foreign_key_list(child.name) AS key
            WHERE key."table" = tables.name AND child.name <> tables.name AND depth < 20
        )
        SELECT t.name, group_concat('"' || c.name || '"', ', ' ORDER BY c.cid), count(*)
        FROM (SELECT name, max(depth) AS depth FROM tables GROUP BY name) AS t,
             pragma_table_info(t.name) AS c
        GROUP BY t.name ORDER BY t.depth"#;
    let mut select = db.prepare(sql)?;
    let tables = select.query_map([], |row| {
        Ok(Table { name: row.get(0)?, columns: row.get(1)?, width: row.get(2)? })
    });
    let mut tables = tables?.collect::<Result<Vec<_>>>()?;
    tables.retain(|table| !LINK_TABLES.iter().chain(&TRANSIENT).any(|name| table.name == *name));
    Ok(tables)
}
