//! Authentication, and the users, keys and sessions behind it.

mod caller;
mod challenges;
mod config;
mod domain_passes;
mod groups;
mod hasher;
mod invitations;
mod keys;
mod own_credentials;
mod password_reset;
mod recovery;
mod second_factor;
mod sessions;
mod single_sign_on;
mod stale_keys;
mod throttle;
mod users;
mod verification;

use std::sync::{Arc, atomic::AtomicU64};

use caller::Credential;
pub use caller::{Action, Author, Caller};
pub use challenges::{CHALLENGE_LIFETIME, new_token};
pub(crate) use challenges::{MAX_CHALLENGES, new_pass};
pub use config::{SignInConfig, SingleSignOnConfig};
pub use groups::GroupRule;
pub(crate) use hasher::{Hasher, Requester};
use hopwell_core::{
    KeyHash, KeyId,
    ports::{Directory, LinkStore},
    time::Clock,
};
pub use invitations::{INVITATION_LIFETIME, Invitation, UserWithInvitation, invitation_link};
use jiff::Timestamp;
pub use keys::{IssuedKey, NewKey};
use parking_lot::Mutex;
pub use password_reset::PASSWORD_RESET_LIFETIME;
use prometheus_client::metrics::counter::Counter;
use quick_cache::sync::Cache;
pub use recovery::SetUp;
pub use second_factor::{Enrolment, SecondStep};
pub use sessions::{Attempt, NewSession, SESSION_LIFETIME, SignIn};
use siphasher::sip::SipHasher13;
pub use users::{UserPatch, UserRef};
use verification::Verified;

use crate::{
    Wiring, audit::Recorder, breaker::Breaker, cluster::WriteTracker, limits::Limiter,
    mail::Outbox, transfer::TransferState,
};

const MAX_VERIFIED_KEYS: usize = 10_000;

pub struct Accounts {
    directory: Arc<dyn Directory>,
    config: SignInConfig,
    audit: Arc<Recorder>,
    outbox: Option<Arc<Outbox>>,
    /// `None` in an admin command, which runs without a server.
    links: Option<Arc<dyn LinkStore>>,
    breaker: Mutex<Breaker>,
    clock: Arc<dyn Clock>,
    verified: Arc<Cache<KeyHash, Verified>>,
    /// Counts revocations, so that a revocation also invalidates a key check that is in progress.
    revocations: AtomicU64,
    /// When this node last stored each key's use.
    noted_uses: Cache<KeyId, Timestamp>,
    writes: Arc<WriteTracker>,
    transfer: Arc<TransferState>,
    pub(crate) hasher: Hasher,
    keyed_hasher: SipHasher13,
    limiter: Limiter,
    /// Strangers cannot add buckets to this limiter, so they cannot evict a user's wrong codes.
    code_limiter: Limiter,
}

impl Accounts {
    /// Creates an instance for an admin command, which works on storage directly.
    pub fn new(directory: Arc<dyn Directory>, clock: Arc<dyn Clock>) -> Self {
        let limiter = || Limiter::local(SipHasher13::new(), Counter::default());
        Self {
            audit: Arc::new(Recorder::new(directory.clone(), clock.clone(), Counter::default())),
            directory,
            config: SignInConfig::default(),
            outbox: None,
            links: None,
            breaker: Mutex::new(Breaker::new("the directory", "most of the API fails")),
            clock,
            verified: Arc::new(Cache::new(MAX_VERIFIED_KEYS)),
            revocations: 0.into(),
            noted_uses: Cache::new(MAX_VERIFIED_KEYS),
            writes: Arc::default(),
            transfer: Arc::default(),
            hasher: Hasher::new(Counter::default()),
            keyed_hasher: SipHasher13::new(),
            limiter: limiter(),
            code_limiter: limiter(),
        }
    }

    pub(crate) fn start(wiring: &Wiring, outbox: &Option<Arc<Outbox>>) -> Arc<Self> {
        let Wiring { context, ports, erasure_clock, .. } = wiring;
        let accounts = Arc::new(Self {
            config: wiring.config.sign_in.clone(),
            audit: wiring.audit.clone(),
            outbox: outbox.clone(),
            links: Some(ports.links.clone()),
            writes: wiring.cluster.writes.clone(),
            transfer: wiring.transfer.clone(),
            hasher: Hasher::new(context.metrics.shed.password_queue.clone()),
            keyed_hasher: context.keyed_hasher,
            limiter: wiring.limiter(),
            code_limiter: wiring.limiter(),
            ..Self::new(ports.directory.clone(), context.clock.clone())
        });
        context.background.until_stopped(accounts.clone().keep_sweeping(erasure_clock.clone()));
        accounts
    }

    pub fn config(&self) -> &SignInConfig {
        &self.config
    }
}
