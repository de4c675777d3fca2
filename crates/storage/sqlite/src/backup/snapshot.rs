//! Takes a consistent copy of one database.
//!
//! The copy is made page by page with SQLite's backup API, because `VACUUM INTO` may renumber rows,
//! and only SQLite may open the original.

use std::path::Path;

use rusqlite::{
    Connection, ErrorCode,
    backup::{Backup, StepResult},
    config::DbConfig,
    ffi,
};

use super::{BackupError, Result, cancel::Cancel};
use crate::{OpenError, connection::connect, data_dir::private_file, schema::Schema};

const PAGES_PER_STEP: i32 = 256;
const OPERATIONS_PER_STEP: i32 = 10_000;

/// Returns whether the database exists. `place` is the directory that error messages name.
pub(super) fn take(
    data_dir: &Path,
    schema: &Schema,
    copy: &Path,
    place: &Path,
    cancel: &Cancel,
) -> Result<bool> {
    let original = &data_dir.join(schema.file);
    let damaged = |fault| BackupError::DamagedData { path: original.clone(), fault };
    match schema.stored_version(data_dir) {
        Ok(0) => return Ok(false),
        Err(OpenError::Database { cause, .. }) if is_damage(&cause) => {
            return Err(damaged(cause.to_string()));
        }
        Err(OpenError::Foreign(_)) => return Err(damaged("its header is not ours".into())),
        version => version?,
    };
    let from = begin_reading(original)
        .map_err(|cause| OpenError::Database { path: original.clone(), cause })?;
    private_file(copy).map_err(BackupError::writing(place))?;
    let copied = copy_pages(&from, copy, cancel);
    // The original's write-ahead log cannot be reused while this connection reads it.
    drop(from);
    // The copy is checked, because damaged backups would in time displace the last good one.
    let fault = copied.and_then(|()| {
        let (mut db, cancel) = (open_alone(copy)?, cancel.clone());
        db.progress_handler(OPERATIONS_PER_STEP, Some(move || cancel.is_due()))?;
        first_fault(&db, "quick_check")
    });
    match fault {
        Ok(None) => Ok(true),
        Ok(Some(fault)) => Err(damaged(fault)),
        // Some damage keeps a check from running at all.
        Err(cause) if is_damage(&cause) => Err(damaged(cause.to_string())),
        Err(cause) => Err(BackupError::writing(place)(cause)),
    }
}

/// Overwrites the keys of the visitors' hash in a copy of `hopwell.db`, of any format. With one of
/// them, the addresses of that day's visitors could be found from the clicks.
pub(super) fn destroy_visitor_keys(copy: &Path) -> rusqlite::Result<()> {
    let db = open_alone(copy)?;
    // The triggers with which `admin copy` freezes its source would refuse this.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    db.execute_batch("PRAGMA secure_delete = ON; DELETE FROM secrets WHERE name = 'visitors'")?;
    if db.table_exists(None, "visitor_keys")? {
        db.execute_batch("DELETE FROM visitor_keys")?;
    }
    // Closing the connection would checkpoint too, but would not report a failure.
    db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// Without a transaction around all the steps, each write to the original would restart the copy.
fn begin_reading(original: &Path) -> rusqlite::Result<Connection> {
    let db = connect(original)?;
    db.execute_batch("BEGIN")?;
    db.query_one("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(db)
}

fn copy_pages(from: &Connection, copy: &Path, cancel: &Cancel) -> rusqlite::Result<()> {
    let mut to = open_alone(copy)?;
    to.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
    let backup = Backup::new(from, &mut to)?;
    while !cancel.is_due() {
        match backup.step(PAGES_PER_STEP) {
            Ok(StepResult::Done) => return Ok(()),
            Ok(StepResult::More) => {}
            Ok(_) => return Err(failure(ffi::SQLITE_BUSY)),
            // SQLite gives a step's error the message of an earlier call, so the message is
            // replaced.
            Err(rusqlite::Error::SqliteFailure(error, _)) => {
                return Err(failure(error.extended_code.into()));
            }
            Err(error) => return Err(error),
        }
    }
    Err(failure(ffi::SQLITE_INTERRUPT))
}

fn failure(code: i32) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), Some(ffi::code_to_str(code).to_owned()))
}

/// Opens a file exclusively. That mode needs no shared memory, which a network file system lacks.
pub(super) fn open_alone(copy: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open(copy)?;
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(db)
}

/// Returns the first fault that `quick_check` or `integrity_check` finds, as one line.
pub(super) fn first_fault(db: &Connection, check: &str) -> rusqlite::Result<Option<String>> {
    let found: String = db.query_row(&format!("PRAGMA {check}(1)"), [], |row| row.get(0))?;
    Ok(found.lines().last().filter(|line| *line != "ok").map(str::to_owned))
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
