//! One SQLite file: a writer that commits in groups, and readers that it never blocks.
//!
//! Only SQLite may open a database that is in use. A process that closes any descriptor of a file
//! loses all its POSIX locks on it. Another program, such as `sqlite3`, then takes itself for the
//! last user and deletes the write-ahead log, and a crash loses all that is committed after that.

use std::{
    fs::File,
    io,
    path::Path,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use hopwell_core::ports::{StoreError, StoreResult};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use tokio::time::sleep;

use crate::{
    OpenError,
    connection::{self, BUSY_TIMEOUT, connect, even_if_disk_is_full},
    data_dir,
    readers::Readers,
    schema::Schema,
    writer::Writer,
};

/// The delay lets erasures that come together share one truncation of the write-ahead log.
const TRUNCATION_DELAY: Duration = Duration::from_secs(2);
/// Writes wait during a truncation, so it gives up early if a long read is in the way.
const MAX_TRUNCATION_WAIT: Duration = Duration::from_millis(100);

pub(crate) struct Database {
    /// Reads a row or two. Redirects wait for these readers, so slow reads use `queries`.
    pub lookups: Readers,
    pub queries: Readers,
    writer: Writer,
    is_truncation_scheduled: AtomicBool,
    /// This field is last, so that the lock is released after every connection has closed.
    _directory_lock: Option<Arc<File>>,
}

impl Database {
    pub fn open(dir: &Path, schema: &Schema, lock: Option<Arc<File>>) -> Result<Self, OpenError> {
        Self::open_and(dir, schema, lock, |_| Ok(()))
    }

    /// Opens the file, and runs `finish` on it after the migrations and before any other use.
    pub fn open_and(
        dir: &Path,
        schema: &Schema,
        lock: Option<Arc<File>>,
        finish: impl Fn(&mut Connection) -> rusqlite::Result<()>,
    ) -> Result<Self, OpenError> {
        let path = dir.join(schema.file);
        let unwritable = |cause| OpenError::io(&path, cause);
        // SQLite would create the file readable by everybody.
        if !path.try_exists().map_err(unwritable)? {
            data_dir::private_file(&path).map_err(unwritable)?;
        }
        must_be_writable(&path)?;
        let connection = even_if_disk_is_full(&path, || {
            let mut connection = connect(&path)?;
            prepare_for_writing(&mut connection, schema)?;
            finish(&mut connection)?;
            // A crash may have come between an erasure and the truncation of the log.
            if lock.is_some() {
                let _ = truncate_log(&connection);
            }
            Ok(connection)
        });
        let connection = connection.map_err(|cause| OpenError::database(&path, cause))?;
        Ok(Self {
            writer: Writer::start(connection, schema.file, schema.sync_every),
            lookups: Readers::for_lookups(Ok(path.clone())),
            queries: Readers::for_queries(Ok(path)),
            is_truncation_scheduled: false.into(),
            _directory_lock: lock,
        })
    }

    /// Stands in for a file that cannot be opened. Every read and write fails with `cause`.
    pub fn failing(cause: StoreError, lock: Arc<File>) -> Self {
        Self {
            lookups: Readers::for_lookups(Err(cause.clone())),
            queries: Readers::for_queries(Err(cause.clone())),
            writer: Writer::failing(cause),
            is_truncation_scheduled: false.into(),
            _directory_lock: Some(lock),
        }
    }

    /// Schedules a truncation of the write-ahead log, which still holds what was just erased.
    pub fn erase_from_log(self: &Arc<Self>) {
        if !self.is_truncation_scheduled.swap(true, SeqCst) {
            tokio::spawn(Self::truncate_log_later(Arc::downgrade(self)));
        }
    }

    async fn truncate_log_later(database: Weak<Self>) {
        sleep(TRUNCATION_DELAY).await;
        let Some(database) = database.upgrade() else { return };
        database.is_truncation_scheduled.store(false, SeqCst);
        let was_blocked = database.queries.read(truncate_log);
        // A long read, such as a backup, may be in the way.
        if was_blocked.await != Ok(false) {
            database.erase_from_log();
        }
    }

    /// Runs `work` in a transaction, and returns when that has been committed.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.writer.write(1, work).await
    }

    /// Works like `write`, but tells the writer the number of rows so that it can size its cache.
    pub async fn write_many<T: Send + 'static>(
        &self,
        rows: usize,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.writer.write(rows, work).await
    }
}

/// Returns `true` if a reader blocked the truncation.
fn truncate_log(db: &Connection) -> rusqlite::Result<bool> {
    db.busy_timeout(MAX_TRUNCATION_WAIT)?;
    let was_blocked = db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
    db.busy_timeout(BUSY_TIMEOUT).and(was_blocked)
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

/// SQLite opens a file that it may not write as read-only, and would fail only later. Reading it
/// would also leave a read-only `-shm` file, which would keep writes failing once the file is mended.
pub(crate) fn must_be_writable(path: &Path) -> Result<(), OpenError> {
    let opened = connection::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
    match opened.and_then(|db| db.is_readonly(MAIN_DB)) {
        Ok(false) => Ok(()),
        Ok(true) => Err(OpenError::io(path, io::Error::other("it is read-only"))),
        Err(cause) => Err(OpenError::database(path, cause)),
    }
}

pub fn store_error(error: rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            StoreError::Damaged(error.to_string())
        }
        // SQLite's message for this error holds a path, which callers must not see.
        Some(ErrorCode::CannotOpen) => StoreError::unavailable("the database cannot be opened"),
        Some(_) => StoreError::unavailable(error),
    }
}
