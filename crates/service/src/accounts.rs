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
use tokio::time::Instant;
pub use users::LinksOfRemoved;

use crate::{Error, Result};

/// Also how long a key that another process has revoked can go on working here.
const VERIFIED_FOR: Duration = Duration::from_secs(1);
const VERIFIED_KEYS: usize = 10_000;

pub struct Accounts {
    directory: Arc<dyn Directory>,
    clock: Arc<dyn Clock>,
    verified: Cache<KeyHash, Verified>,
    /// Counts revocations, so that one also voids a check that was under way.
    revocations: AtomicU64,
}

#[derive(Clone)]
struct Verified {
    caller: Caller,
    at: Instant,
    revocations: u64,
}

impl Accounts {
    pub fn new(directory: Arc<dyn Directory>, clock: Arc<dyn Clock>) -> Self {
        Self { directory, clock, verified: Cache::new(VERIFIED_KEYS), revocations: 0.into() }
    }

    pub async fn authenticate(&self, secret: &KeySecret) -> Result<Caller> {
        let hash = secret.hash();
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
