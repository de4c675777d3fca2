//! A small pool of reading connections, opened as they are needed.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use hopwell_core::ports::{StoreError, StoreResult};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::{sync::Semaphore, task::spawn_blocking, time::timeout};

use crate::database::{connect, store_error};

const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct Readers {
    turns: Arc<Semaphore>,
    pool: Arc<Pool>,
}

struct Pool {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Readers {
    pub fn new(path: &Path, count: usize) -> Self {
        let pool = Pool { path: path.to_owned(), idle: Mutex::default() };
        Self { turns: Arc::new(Semaphore::new(count)), pool: Arc::new(pool) }
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let Ok(Ok(turn)) = timeout(LONGEST_WAIT, self.turns.clone().acquire_owned()).await else {
            return Err(StoreError::unavailable("too many reads are waiting"));
        };
        let pool = self.pool.clone();
        let reading = spawn_blocking(move || {
            let _turn = turn;
            let idle = pool.idle.lock().pop();
            let connection = idle.map_or_else(|| connect(&pool.path), Ok)?;
            let result = work(&connection);
            pool.idle.lock().push(connection);
            result
        });
        reading.await.map_err(StoreError::unavailable)?.map_err(store_error)
    }
}
