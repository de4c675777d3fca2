//! One SQLite file: a writer that commits in groups, and readers that it never blocks.
//!
//! Only SQLite may open a database that is in use. A process that closes any descriptor of a file
//! loses all its POSIX locks on it. Another program, such as `sqlite3`, then takes itself for the
//! last user and deletes the write-ahead log, and a crash loses all that is committed after that.

use std::{fs::File, io, path::Path, sync::Arc, time::Duration};

use hopwell_core::ports::{StoreError, StoreResult};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};

use crate::{OpenError, data_dir, readers::Readers, schema::Schema, writer::Writer};

/// How long to wait for a lock that another program holds.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Database {
    /// For reads of a row or two. Redirects wait for these, so slow reads are kept out.
    pub lookups: Readers,
    pub queries: Readers,
    writer: Writer,
    /// Last, so that it is released when every connection has closed.
    _directory_lock: Option<Arc<File>>,
}

impl Database {
    pub fn open(dir: &Path, schema: &Schema, lock: Option<Arc<File>>) -> Result<Self, OpenError> {
        let path = dir.join(schema.file);
        let unwritable = |cause| OpenError::io(&path, cause);
        let failure = |cause| OpenError::Database { path: path.clone(), cause };
        // SQLite would create the file readable by everybody.
        if !path.try_exists().map_err(unwritable)? {
            data_dir::private_file(&path).map_err(unwritable)?;
        }
        let mut connection = connect(&path).map_err(failure)?;
        // SQLite opens a file that it may not write as read-only, and would fail only later.
        if connection.is_readonly(MAIN_DB).map_err(failure)? {
            return Err(unwritable(io::Error::other("it is read-only")));
        }
        prepare_for_writing(&mut connection, schema).map_err(failure)?;
        Ok(Self {
            lookups: Readers::new(&path, 4),
            queries: Readers::new(&path, 2),
            writer: Writer::start(connection, schema.file),
            _directory_lock: lock,
        })
    }

    /// Runs `work` in a transaction, and returns when that has been committed.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.writer.write(1, work).await
    }

    /// The same for work on this many rows.
    pub async fn write_many<T: Send + 'static>(
        &self,
        rows: usize,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.writer.write(rows, work).await
    }
}

pub(crate) fn prepare_for_writing(
    connection: &mut Connection,
    schema: &Schema,
) -> rusqlite::Result<()> {
    // First, since `auto_vacuum` can be chosen only while the file is empty.
    connection.execute_batch(schema.writer_pragmas)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 67108864;")?;
    schema.migrate(connection)
}

pub(crate) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    // A small cache, since the operating system's holds the file once for all connections.
    connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512;")?;
    Ok(connection)
}

pub fn store_error(error: rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            StoreError::Damaged(error.to_string())
        }
        // The message of this one holds a path.
        Some(ErrorCode::CannotOpen) => StoreError::unavailable("the database cannot be opened"),
        Some(_) => StoreError::unavailable(error),
    }
}
