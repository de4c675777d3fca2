//! Who is calling, and the users, keys and sessions that decide it.

mod caller;
mod hasher;
mod invitations;
mod keys;
mod own_login;
mod recovery;
mod sessions;
mod throttle;
mod users;
mod writes;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

pub use caller::Caller;
use caller::Credential;
pub(crate) use hasher::Hasher;
use hopwell_core::{KeyHash, KeySecret, ports::Directory, time::Clock};
pub use invitations::{INVITATION_LIFETIME, Standing};
pub use keys::{IssuedKey, NewKey};
use prometheus_client::metrics::counter::Counter;
use quick_cache::sync::Cache;
pub use sessions::{Attempt, NewSession, SESSION_LIFETIME, new_token};
use siphasher::sip::SipHasher13;
use throttle::Throttle;
use tokio::time::{Instant, timeout};
pub use users::LinksOfRemoved;
use writes::Writes;
pub(crate) use writes::Writing;

use crate::{Denial, Error, Result, limits::Limiter};

/// Also how long a key that another process has revoked can go on working here.
const VERIFIED_FOR: Duration = Duration::from_secs(1);
const VERIFIED_KEYS: usize = 10_000;
const METRICS_WAIT_FOR: Duration = Duration::from_secs(1);

pub struct Accounts {
    directory: Arc<dyn Directory>,
    clock: Arc<dyn Clock>,
    verified: Cache<KeyHash, Verified>,
    /// Counts revocations, so that one also voids a check that was under way.
    revocations: AtomicU64,
    writes: Writes,
    pub(crate) hasher: Hasher,
    throttle: Throttle,
}

#[derive(Clone)]
struct Verified {
    caller: Caller,
    at: Instant,
    revocations: u64,
}

impl Accounts {
    /// For a command that works on storage directly.
    pub fn new(directory: Arc<dyn Directory>, clock: Arc<dyn Clock>) -> Self {
        Self::limited_by(Limiter::local(SipHasher13::new(), Counter::default()), directory, clock)
    }

    pub(crate) fn limited_by(
        limiter: Limiter,
        directory: Arc<dyn Directory>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        Self {
            directory,
            clock,
            verified: Cache::new(VERIFIED_KEYS),
            revocations: 0.into(),
            writes: Writes::default(),
            hasher: Hasher::default(),
            throttle: Throttle(limiter),
        }
    }

    pub async fn authenticate(&self, secret: &KeySecret) -> Result<Caller> {
        self.verify(secret.hash()).await
    }

    /// Metrics are needed most while the directory is down, so its last word on a key then holds.
    pub async fn admit_to_metrics(&self, secret: &KeySecret) -> Result<()> {
        let (hash, revocations) = (secret.hash(), self.revocations.load(Ordering::SeqCst));
        let caller = match self.verified.get(&hash).filter(|last| last.revocations == revocations) {
            None => self.verify(hash).await?,
            Some(last) => match timeout(METRICS_WAIT_FOR, self.verify(hash)).await {
                Err(_) | Ok(Err(Error::Store(_))) => last.caller,
                Ok(verified) => verified?,
            },
        };
        Ok(caller.must_be_admin()?)
    }

    /// The first step of every change. It checks the key or the session again, since a caller can
    /// take their time between showing it and sending the rest.
    pub(crate) async fn begin_write(&self, caller: &Caller) -> Result<Writing> {
        match self.begin_securing(caller).await? {
            (_, now) if now.is_suspended => Err(Denial::Suspended.into()),
            (writing, _) => Ok(writing),
        }
    }

    /// The same for what even a suspended user may do, since a stolen key or password may be why.
    async fn begin_securing(&self, caller: &Caller) -> Result<(Writing, Caller)> {
        caller.must_be_able_to_write()?;
        let writing = self.writes.begin();
        let now = match caller.credential {
            Credential::Key(hash) => self.verify(hash).await?,
            Credential::Session(hash) => self.verify_session(hash).await?.0,
        };
        if caller.must_be_admin().is_ok() {
            now.must_be_admin()?;
        }
        Ok((writing, now))
    }

    pub(crate) fn begin_anonymous_write(&self) -> Writing {
        self.writes.begin()
    }

    /// Waits for the writes that passed their checks before now.
    pub(crate) async fn finish_writes(&self) {
        self.writes.finish().await;
    }

    async fn verify(&self, hash: KeyHash) -> Result<Caller> {
        let (at, revocations) = (Instant::now(), self.revocations.load(Ordering::SeqCst));
        if let Some(verified) = self.verified.get(&hash)
            && verified.revocations == revocations
            && at.duration_since(verified.at) < VERIFIED_FOR
        {
            return Ok(verified.caller);
        }
        let Some((key, user)) = self.directory.key_with_hash(hash).await? else {
            self.verified.remove(&hash);
            return Err(Error::UnknownKey);
        };
        let caller = Caller::with_key(&key, &user);
        self.verified.insert(hash, Verified { caller, at, revocations });
        Ok(caller)
    }

    pub(crate) fn forget_verified_keys(&self) {
        self.revocations.fetch_add(1, Ordering::SeqCst);
    }
}
