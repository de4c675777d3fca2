//! Keeps an in-memory copy of part of the directory in sync with other nodes' changes.

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::{Generations, StoreResult};
use tokio::{
    sync::{Mutex, MutexGuard},
    time::sleep,
};

use super::Cluster;

const POLL_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct DirectoryCache {
    cluster: Arc<Cluster>,
    generation_of: fn(Generations) -> u64,
    loaded: Mutex<Option<u64>>,
}

impl DirectoryCache {
    pub fn new(cluster: &Arc<Cluster>, generation_of: fn(Generations) -> u64) -> Self {
        Self { cluster: cluster.clone(), generation_of, loaded: Mutex::default() }
    }

    /// Hold this from a write to the directory until the copy is updated. Otherwise a reload that
    /// began earlier could undo the update.
    pub async fn lock(&self) -> MutexGuard<'_, impl Sized + use<>> {
        self.loaded.lock().await
    }

    /// Runs `load` if the directory has changed since the last load.
    pub async fn refresh(&self, load: impl Future<Output = StoreResult<()>>) -> StoreResult<()> {
        if !self.cluster.has_other_nodes {
            return Ok(());
        }
        let mut loaded = self.loaded.lock().await;
        let generation = Some((self.generation_of)(self.cluster.leases.generations().await?));
        if *loaded != generation {
            load.await?;
            *loaded = generation;
        }
        Ok(())
    }

    pub async fn keep_refreshing<F: Future<Output = StoreResult<()>>>(&self, load: impl Fn() -> F) {
        if !self.cluster.has_other_nodes {
            return;
        }
        loop {
            if self.refresh(load()).await.is_err() {
                self.cluster.context.metrics.cluster.directory_errors.inc();
            }
            sleep(POLL_EVERY).await;
        }
    }
}
