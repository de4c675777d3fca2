//! Authentication, and the users, keys and sessions behind it.

mod caller;
mod hasher;
mod invitations;
mod keys;
mod own_credentials;
mod recovery;
mod sessions;
mod stale_keys;
mod throttle;
mod users;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use caller::Credential;
pub use caller::{Author, Caller};
pub(crate) use hasher::{Hasher, Requester};
use hopwell_core::{
    KeyHash, KeySecret,
    ports::{Directory, LinkStore},
    time::Clock,
};
pub use invitations::{INVITATION_LIFETIME, UserWithInvitation};
pub use keys::{IssuedKey, NewKey};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use quick_cache::sync::Cache;
pub use recovery::SetUp;
pub use sessions::{Attempt, NewSession, SESSION_LIFETIME, new_token};
use siphasher::sip::SipHasher13;
use tokio::time::Instant;

use crate::{
    Denial, Error, Result, Wiring,
    breaker::Breaker,
    cluster::{WriteGuard, WriteTracker},
    limits::Limiter,
    transfer::TransferState,
};

/// How long a verified key is cached. A key that another process revokes works here for this long.
const VERIFIED_FOR: Duration = Duration::from_secs(1);
const MAX_VERIFIED_KEYS: usize = 10_000;

pub struct Accounts {
    directory: Arc<dyn Directory>,
    /// `None` in an admin command, which runs without a server.
    links: Option<Arc<dyn LinkStore>>,
    breaker: Mutex<Breaker>,
    clock: Arc<dyn Clock>,
    verified: Arc<Cache<KeyHash, Verified>>,
    /// Counts revocations, so that a revocation also invalidates a key check that is in progress.
    revocations: AtomicU64,
    writes: Arc<WriteTracker>,
    transfer: Arc<TransferState>,
    pub(crate) hasher: Hasher,
    limiter: Limiter,
}

#[derive(Clone)]
struct Verified {
    caller: Caller,
    at: Instant,
    revocations: u64,
}

impl Accounts {
    /// Creates an instance for an admin command, which works on storage directly.
    pub fn new(directory: Arc<dyn Directory>, clock: Arc<dyn Clock>) -> Self {
        Self {
            directory,
            links: None,
            breaker: Mutex::new(Breaker::new("the directory", "most of the API fails")),
            clock,
            verified: Arc::new(Cache::new(MAX_VERIFIED_KEYS)),
            revocations: 0.into(),
            writes: Arc::default(),
            transfer: Arc::default(),
            hasher: Hasher::new(Counter::default()),
            limiter: Limiter::local(SipHasher13::new(), Counter::default()),
        }
    }

    pub(crate) fn start(wiring: &Wiring) -> Arc<Self> {
        let Wiring { context, ports, erasure_clock, .. } = wiring;
        let accounts = Arc::new(Self {
            links: Some(ports.links.clone()),
            writes: wiring.cluster.writes.clone(),
            transfer: wiring.transfer.clone(),
            hasher: Hasher::new(context.metrics.shed.password_queue.clone()),
            limiter: wiring.limiter(),
            ..Self::new(ports.directory.clone(), context.clock.clone())
        });
        context.background.until_stopped(accounts.clone().keep_sweeping(erasure_clock.clone()));
        accounts
    }

    pub async fn authenticate(&self, secret: &KeySecret) -> Result<Caller> {
        self.verify(secret.hash()).await
    }

    /// Begins a write. It verifies the key or session again, because a client can wait a long time
    /// between sending its credentials and sending the request's body.
    pub(crate) async fn begin_write(&self, caller: &Caller) -> Result<WriteGuard> {
        match self.begin_write_even_if_suspended(caller).await? {
            (_, now) if now.is_suspended => Err(Denial::Suspended.into()),
            (write_guard, _) => Ok(write_guard),
        }
    }

    /// Begins a write that even a suspended user may make, such as revoking a stolen key.
    async fn begin_write_even_if_suspended(&self, caller: &Caller) -> Result<(WriteGuard, Caller)> {
        caller.must_be_able_to_write()?;
        let write_guard = self.writes.begin();
        let now = match caller.credential {
            Credential::Key(hash) if caller.is_for_essentials => {
                self.verify_for_essentials(hash).await?
            }
            Credential::Key(hash) => self.verify(hash).await?,
            Credential::Session(hash) => self.verify_session(hash).await?.0,
        };
        if caller.must_be_admin().is_ok() {
            now.must_be_admin()?;
        }
        Ok((write_guard, now))
    }

    pub(crate) fn begin_anonymous_write(&self) -> WriteGuard {
        self.writes.begin()
    }

    async fn verify(&self, hash: KeyHash) -> Result<Caller> {
        self.transfer.must_not_be_transferred()?;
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
