//! Keeps a part of the directory that is held in memory in step with other nodes' changes.

use std::time::Duration;

use hopwell_core::ports::{Generations, StoreResult};
use tokio::{
    sync::{Mutex, MutexGuard},
    time::sleep,
};

use crate::Node;

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct DirectoryCache {
    edition_of: fn(Generations) -> u64,
    loaded: Mutex<Option<u64>>,
}

impl DirectoryCache {
    pub fn of(edition_of: fn(Generations) -> u64) -> Self {
        Self { edition_of, loaded: Mutex::default() }
    }

    /// To be held from this node's own write until memory has it, so that no older load undoes it.
    pub async fn turn(&self) -> MutexGuard<'_, impl Sized + use<>> {
        self.loaded.lock().await
    }

    /// Runs `load` if the directory has changed since it last did.
    pub async fn catch_up(
        &self,
        node: &Node,
        load: impl Future<Output = StoreResult<()>>,
    ) -> StoreResult<()> {
        if !node.cluster.has_others {
            return Ok(());
        }
        let mut loaded = self.loaded.lock().await;
        let edition = Some((self.edition_of)(node.ports.directory.generations().await?));
        if *loaded != edition {
            load.await?;
            *loaded = edition;
        }
        Ok(())
    }

    pub async fn keep_up<F: Future<Output = StoreResult<()>>>(
        &self,
        node: &Node,
        load: impl Fn() -> F,
    ) {
        if !node.cluster.has_others {
            return;
        }
        loop {
            if self.catch_up(node, load()).await.is_err() {
                node.metrics.cluster.directory_errors.inc();
            }
            sleep(LOOK_EVERY).await;
        }
    }
}
