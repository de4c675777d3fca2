//! Keeps a part of the directory that is held in memory in step with other nodes' changes.

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::{Generations, StoreResult};
use tokio::{
    sync::{Mutex, MutexGuard},
    time::sleep,
};

use super::Cluster;

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct DirectoryCache {
    cluster: Arc<Cluster>,
    edition_of: fn(Generations) -> u64,
    loaded: Mutex<Option<u64>>,
}

impl DirectoryCache {
    pub fn new(cluster: &Arc<Cluster>, edition_of: fn(Generations) -> u64) -> Self {
        Self { cluster: cluster.clone(), edition_of, loaded: Mutex::default() }
    }

    /// To be held from this node's own write until memory has it, so that no older load undoes it.
    pub async fn turn(&self) -> MutexGuard<'_, impl Sized + use<>> {
        self.loaded.lock().await
    }

    /// Runs `load` if the directory has changed since it last did.
    pub async fn catch_up(&self, load: impl Future<Output = StoreResult<()>>) -> StoreResult<()> {
        if !self.cluster.has_others {
            return Ok(());
        }
        let mut loaded = self.loaded.lock().await;
        let edition = Some((self.edition_of)(self.cluster.directory.generations().await?));
        if *loaded != edition {
            load.await?;
            *loaded = edition;
        }
        Ok(())
    }

    pub async fn keep_up<F: Future<Output = StoreResult<()>>>(&self, load: impl Fn() -> F) {
        if !self.cluster.has_others {
            return;
        }
        loop {
            if self.catch_up(load()).await.is_err() {
                self.cluster.context.metrics.cluster.directory_errors.inc();
            }
            sleep(LOOK_EVERY).await;
        }
    }
}
