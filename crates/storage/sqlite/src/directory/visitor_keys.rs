//! The daily keys of the visitors' hash.

use std::sync::Arc;

use hopwell_core::ports::{StoreResult, VisitorKey};
use rusqlite::{Connection, Result};

use crate::{columns::Statements, database::Database};

pub(super) async fn keep_only(
    database: &Arc<Database>,
    mut candidates: Vec<VisitorKey>,
) -> StoreResult<Vec<VisitorKey>> {
    candidates.sort_by_key(|key| key.day);
    let days = |keys: &[VisitorKey]| keys.iter().map(|key| key.day).collect::<Vec<_>>();
    // Looking first keeps an idle server from taking the write lock.
    let mut keys = database.lookups.read(all).await?;
    if days(&keys) != days(&candidates) {
        let wanted = days(&candidates);
        let replace = database.write(move |db| {
            for old in all(db)?.iter().filter(|key| !wanted.contains(&key.day)) {
                db.run("DELETE FROM visitor_keys WHERE day = ?", [old.day])?;
            }
            for VisitorKey { day, value } in candidates {
                db.run("INSERT OR IGNORE INTO visitor_keys VALUES (?, ?)", (day, value))?;
            }
            all(db)
        });
        keys = replace.await?;
        database.erase_from_log();
    }
    Ok(keys)
}

fn all(db: &Connection) -> Result<Vec<VisitorKey>> {
    db.all("SELECT day, value FROM visitor_keys ORDER BY day", [], |row| {
        Ok(VisitorKey { day: row.get(0)?, value: row.get(1)? })
    })
}
