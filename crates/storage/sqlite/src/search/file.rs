//! Opens and empties `search.db`. It holds nothing that cannot be built again.

use std::{
    fs::{self, File},
    io,
    path::Path,
    sync::Arc,
};

use hopwell_core::ports::StoreError;
use rusqlite::{OpenFlags, Result, config::DbConfig};

use super::stamp;
use crate::{
    OpenError,
    connection::{self, BUSY_TIMEOUT},
    database::{Database, prepare_for_writing},
    schema::{MAIN, SEARCH},
};

/// Starts afresh unless the file is intact and belongs to this `hopwell.db`. Searches work without
/// the index, so a failure does not stop the start.
pub(super) fn open(dir: &Path, lock: &Arc<File>) -> Database {
    let cleared = if is_usable(dir) { Ok(()) } else { remove(dir) };
    let opened = (cleared.map_err(|cause| OpenError::io(&dir.join(SEARCH.file), cause)))
        .and_then(|()| Database::open(dir, &SEARCH, Some(lock.clone())));
    opened.unwrap_or_else(|error| {
        tracing::error!(%error, "search.db cannot be used, so searches are slow until a restart");
        Database::failing(StoreError::unavailable("search.db cannot be used"), lock.clone())
    })
}

/// No server may be running on the directory.
pub(crate) fn remove(dir: &Path) -> io::Result<()> {
    for end in ["-wal", "-shm", ""] {
        match fs::remove_file(dir.join([SEARCH.file, end].concat())) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

fn is_usable(dir: &Path) -> bool {
    let is_shared = || stamp::is_shared(&MAIN.inspect(dir)?, &SEARCH.inspect(dir)?);
    SEARCH.stored_version(dir).is_ok_and(|version| version == SEARCH.version())
        && is_shared() == Ok(true)
}

/// Empties the file while other connections have it open, however damaged it is. The steps are
/// those that SQLite documents for `SQLITE_DBCONFIG_RESET_DATABASE`.
pub(super) fn empty(dir: &Path) -> Result<()> {
    let mut db = connection::open(&dir.join(SEARCH.file), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    // Trying to read the schema keeps the file in WAL mode.
    let _ = db.prepare("SELECT 1 FROM sqlite_schema");
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    db.execute_batch("VACUUM")?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)?;
    prepare_for_writing(&mut db, &SEARCH)
}
