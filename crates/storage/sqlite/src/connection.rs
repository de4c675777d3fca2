//! Opens connections, even on a full disk.
//!
//! Even to read, SQLite must first write the index of the write-ahead log to a `-shm` file. Its
//! `unix-excl` mode keeps that index in memory instead, and locks other processes out. All of a
//! process's connections to a file must be in the same mode.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use hopwell_core::slices::give_way;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Result, ffi};

/// How long to wait for a lock that another program holds.
pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// SQLite runs this many of its instructions in some tens of microseconds.
const OPERATIONS_PER_CHECK: i32 = 200;

/// The files that this process opens in `unix-excl` mode.
static EXCLUSIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) fn connect(path: &Path) -> Result<Connection> {
    let mut connection = open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    let carry_on = || {
        give_way();
        false
    };
    connection.progress_handler(OPERATIONS_PER_CHECK, Some(carry_on))?;
    // The page cache is small, since the operating system caches the file for all connections.
    connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512;")?;
    Ok(connection)
}

/// Opens a connection without reading the file.
pub(crate) fn open(path: &Path, access: OpenFlags) -> Result<Connection> {
    if is_exclusive(path) {
        // SQLite ignores the mode for a connection that is read-only.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        return Connection::open_with_flags_and_vfs(path, flags, "unix-excl");
    }
    Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

/// Runs the first access to a file, and repeats it in `unix-excl` mode if the disk is full.
pub(crate) fn even_if_disk_is_full<T>(path: &Path, work: impl Fn() -> Result<T>) -> Result<T> {
    match work() {
        Err(error) if cfg!(unix) && has_no_room_for_index(&error) && !is_exclusive(path) => {
            tracing::warn!(
                file = %path.display(),
                "the disk is full; redirects work, and writes will once there is room, but other \
                 programs and `hopwell admin` cannot open this file until the next restart"
            );
            EXCLUSIVE.lock().push(path.to_owned());
            work()
        }
        outcome => outcome,
    }
}

fn is_exclusive(path: &Path) -> bool {
    EXCLUSIVE.lock().iter().any(|exclusive| exclusive == path)
}

fn has_no_room_for_index(error: &rusqlite::Error) -> bool {
    let code = error.sqlite_error().map(|error| error.extended_code.get());
    matches!(code, Some(ffi::SQLITE_IOERR_SHMSIZE | ffi::SQLITE_IOERR_SHMOPEN))
}
