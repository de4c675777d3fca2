//! A data directory as the source of `admin copy`, which keeps tables of its own in `hopwell.db`.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
};

use hopwell_core::ports::{LinkStore, Records, StoreResult};
use rusqlite::Connection;

pub use crate::database::store_error;
use crate::{
    OpenError, connection, data_dir, database::Database, links::SqliteLinks, schema::MAIN,
};

const COPY_LOCK: &str = "copy-lock";

#[derive(Clone)]
pub struct Source {
    dir: PathBuf,
    db: Arc<Database>,
}

impl Source {
    /// Opens an existing data directory, whether or not a server is running on it.
    pub fn open(dir: &Path) -> Result<Self, OpenError> {
        Ok(Self { dir: dir.to_owned(), db: crate::open_beside_server(dir, &MAIN)? })
    }

    pub fn links(&self) -> Arc<dyn LinkStore> {
        Arc::new(SqliteLinks(self.db.clone()))
    }

    pub fn records(&self) -> Arc<dyn Records> {
        Arc::new(SqliteLinks(self.db.clone()))
    }

    /// Keeps other copies out while the file is open. Returns `None` if another copy holds the lock.
    pub fn lock_for_copy(&self) -> Result<Option<File>, OpenError> {
        let failure = |cause| OpenError::io(&self.dir, cause);
        let lock = data_dir::private_file(&self.dir.join(COPY_LOCK)).map_err(failure)?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(failure(cause)),
        }
    }

    /// Keeps servers out while the file is open.
    pub fn lock_out_servers(&self) -> Result<File, OpenError> {
        data_dir::claim(&self.dir)
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.db.queries.read(work).await
    }

    /// Runs `work` in one transaction.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.db.write(work).await
    }

    /// A connection that goes on seeing the data as it is at its first read.
    pub fn snapshot(&self) -> StoreResult<Connection> {
        let db = connection::connect(&self.dir.join(MAIN.file)).map_err(store_error)?;
        db.execute_batch("BEGIN").map_err(store_error)?;
        Ok(db)
    }
}

/// Whether a copy has been finished. Only a file that has been copied has the table.
pub(crate) fn has_moved(db: &Connection) -> rusqlite::Result<bool> {
    let exists = |sql| db.prepare_cached(sql)?.exists([]);
    Ok(exists("SELECT 1 FROM sqlite_schema WHERE name = 'move_state'")?
        && exists("SELECT 1 FROM move_state WHERE moved_at IS NOT NULL")?)
}
