//! Who is calling, and the users, keys and sessions that decide it.

mod caller;
mod hasher;
mod invitations;
mod keys;
mod own_login;
mod recall;
mod recovery;
mod sessions;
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
pub use invitations::{INVITATION_LIFETIME, Standing};
pub use keys::{IssuedKey, NewKey};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use quick_cache::sync::Cache;
pub use recovery::SetUp;
pub use sessions::{Attempt, NewSession, SESSION_LIFETIME, new_token};
use siphasher::sip::SipHasher13;
use throttle::Throttle;
use tokio::time::Instant;

use crate::{
    Denial, Error, Result, Wiring,
    breaker::Breaker,
    cluster::{WriteGuard, WriteTracker},
    limits::Limiter,
    transfer::TransferState,
};

/// Also how long a key that another process has revoked can go on working here.
const VERIFIED_FOR: Duration = Duration::from_secs(1);
const VERIFIED_KEYS: usize = 10_000;

pub struct Accounts {
    directory: Arc<dyn Directory>,
    /// `None` in a command.
    links: Option<Arc<dyn LinkStore>>,
    breaker: Mutex<Breaker>,
    clock: Arc<dyn Clock>,
    verified: Arc<Cache<KeyHash, Verified>>,
    /// Counts revocations, so that one also voids a check that was under way.
    revocations: AtomicU64,
    writes: Arc<WriteTracker>,
    transfer: Arc<TransferState>,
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
        Self {
            directory,
            links: None,
            breaker: Mutex::new(Breaker::new("the directory", "most of the API fails")),
            clock,
            verified: Arc::new(Cache::new(VERIFIED_KEYS)),
            revocations: 0.into(),
            writes: Arc::default(),
            transfer: Arc::default(),
            hasher: Hasher::new(Counter::default()),
            throttle: Throttle(Limiter::local(SipHasher13::new(), Counter::default())),
        }
    }

    pub(crate) fn start(wiring: &Wiring) -> Arc<Self> {
        let Wiring { context, ports, .. } = wiring;
        let accounts = Arc::new(Self {
            links: Some(ports.links.clone()),
            writes: wiring.cluster.writes.clone(),
            transfer: wiring.transfer.clone(),
            hasher: Hasher::new(context.metrics.shed.password_queue.clone()),
            throttle: Throttle(wiring.limiter()),
            ..Self::new(ports.directory.clone(), context.clock.clone())
        });
        context
            .background
            .until_stopped(accounts.clone().keep_sweeping(wiring.erasure_clock.clone()));
        accounts
    }

    pub async fn authenticate(&self, secret: &KeySecret) -> Result<Caller> {
        self.verify(secret.hash()).await
    }

    /// The first step of every change. It checks the key or the session again, since a caller can
    /// take their time between showing it and sending the rest.
    pub(crate) async fn begin_write(&self, caller: &Caller) -> Result<WriteGuard> {
        match self.begin_securing(caller).await? {
            (_, now) if now.is_suspended => Err(Denial::Suspended.into()),
            (writing, _) => Ok(writing),
        }
    }

    /// The same for what even a suspended user may do, since a stolen key or password may be why.
    async fn begin_securing(&self, caller: &Caller) -> Result<(WriteGuard, Caller)> {
        caller.must_be_able_to_write()?;
        let writing = self.writes.begin();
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
        Ok((writing, now))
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
