//! Who is calling, and the users and keys that decide it.

mod caller;
mod keys;
mod recovery;
mod users;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

pub use caller::Caller;
use hopwell_core::{KeyHash, KeySecret, ports::Directory, time::Clock};
pub use keys::{IssuedKey, NewKey};
use quick_cache::sync::Cache;
use tokio::{
    sync::{RwLock, RwLockReadGuard},
    time::Instant,
};
pub use users::LinksOfRemoved;

use crate::{Denial, Error, Result};

/// Also how long a key that another process has revoked can go on working here.
const VERIFIED_FOR: Duration = Duration::from_secs(1);
const VERIFIED_KEYS: usize = 10_000;

pub struct Accounts {
    directory: Arc<dyn Directory>,
    clock: Arc<dyn Clock>,
    verified: Cache<KeyHash, Verified>,
    /// Counts revocations, so that one also voids a check that was under way.
    revocations: AtomicU64,
    /// Shared by the writes under way, so that removing a user can wait for theirs.
    writes: RwLock<()>,
}

#[derive(Clone)]
struct Verified {
    caller: Caller,
    at: Instant,
    revocations: u64,
}

impl Accounts {
    pub fn new(directory: Arc<dyn Directory>, clock: Arc<dyn Clock>) -> Self {
        Self {
            directory,
            clock,
            verified: Cache::new(VERIFIED_KEYS),
            revocations: 0.into(),
            writes: RwLock::new(()),
        }
    }

    pub async fn authenticate(&self, secret: &KeySecret) -> Result<Caller> {
        self.verify(secret.hash()).await
    }

    /// The first step of every change. It checks the key again, since a caller can take their time
    /// between showing it and sending the rest.
    pub(crate) async fn begin_write(&self, caller: &Caller) -> Result<RwLockReadGuard<'_, ()>> {
        if caller.read_only {
            return Err(Denial::ReadOnlyKey.into());
        }
        let writing = self.writes.read().await;
        self.verify(caller.key_hash).await?;
        Ok(writing)
    }

    async fn verify(&self, hash: KeyHash) -> Result<Caller> {
        let (at, revocations) = (Instant::now(), self.revocations.load(Ordering::SeqCst));
        if let Some(verified) = self.verified.get(&hash)
            && verified.revocations == revocations
            && at.duration_since(verified.at) < VERIFIED_FOR
        {
            return Ok(verified.caller);
        }
        let (key, user) = self.directory.key_with_hash(hash).await?.ok_or(Error::UnknownKey)?;
        let caller = Caller::new(&key, &user);
        self.verified.insert(hash, Verified { caller, at, revocations });
        Ok(caller)
    }

    fn forget_verified_keys(&self) {
        self.revocations.fetch_add(1, Ordering::SeqCst);
    }
}
