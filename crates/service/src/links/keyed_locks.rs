//! Serialises this node's requests for the same key, so that they do not race in the store.
//!
//! This is only an optimisation. Between nodes, the store's conditional writes decide.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    time::Duration,
};

use hopwell_core::ports::{StoreError, StoreResult};
use tokio::{
    sync::{Mutex, MutexGuard},
    time::timeout,
};

const MAX_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct KeyedLocks {
    hasher: RandomState,
    locks: Vec<Mutex<()>>,
}

impl Default for KeyedLocks {
    fn default() -> Self {
        Self { hasher: RandomState::new(), locks: (0..1_024).map(|_| Mutex::default()).collect() }
    }
}

impl KeyedLocks {
    pub async fn lock(&self, subject: impl Hash) -> StoreResult<MutexGuard<'_, ()>> {
        let lock = &self.locks[self.hasher.hash_one(subject) as usize % self.locks.len()];
        let guard = timeout(MAX_WAIT, lock.lock()).await;
        guard.map_err(|_| StoreError::unavailable("earlier requests are still waiting for it"))
    }
}
