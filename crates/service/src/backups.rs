//! Backups that the server takes itself, on a schedule or when an administrator asks.

mod schedule;

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::{Backup, BackupKind, BackupStore, StoreError, StoreResult};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Caller},
    erasure_clock::ErasureClock,
};
use hopwell_core::Backoff;

/// A sleep does not follow the clock, and somebody may add or remove files meanwhile.
const LOOK_EVERY: Duration = Duration::from_secs(60);
/// The pauses after failures double, since each attempt may fill a disk again.
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(60), Duration::from_secs(3_600));

#[derive(Clone)]
pub struct BackupConfig {
    pub store: Arc<dyn BackupStore>,
    /// Where they are, for a person.
    pub place: String,
    /// `None` takes one only when asked.
    pub every: Option<Duration>,
    /// Of each kind.
    pub keep: usize,
}

pub struct Backups {
    context: Arc<Context>,
    erasure_clock: Arc<ErasureClock>,
    config: Option<BackupConfig>,
    data_dir: String,
    is_on_other_servers: bool,
    accounts: Arc<Accounts>,
    /// Held while one is taken.
    turn: Arc<tokio::sync::Mutex<()>>,
    last_failure: Mutex<Option<Failure>>,
}

#[derive(Clone)]
pub struct Failure {
    pub at: Timestamp,
    pub cause: StoreError,
}

/// What is known without asking the store, which may be what is failing.
pub struct BackupStatus {
    pub config: Option<BackupConfig>,
    pub data_dir: String,
    /// Such servers are backed up with their own tools.
    pub is_on_other_servers: bool,
    /// Unless one has been taken since.
    pub last_failure: Option<Failure>,
}

impl Backups {
    pub(crate) fn start(wiring: &Wiring, accounts: &Arc<Accounts>) -> Arc<Self> {
        let backups = Arc::new(Self {
            context: wiring.context.clone(),
            erasure_clock: wiring.erasure_clock.clone(),
            config: wiring.config.backups.clone(),
            data_dir: wiring.config.data_dir.clone(),
            is_on_other_servers: wiring.cluster.has_others,
            accounts: accounts.clone(),
            turn: Arc::default(),
            last_failure: Mutex::default(),
        });
        if let Some(config) = wiring.config.backups.clone() {
            wiring.context.background.until_stopped(backups.clone().keep_schedule(config));
        }
        backups
    }

    pub fn status(&self, caller: &Caller) -> Result<BackupStatus> {
        caller.must_be_admin()?;
        Ok(BackupStatus {
            config: self.config.clone(),
            data_dir: self.data_dir.clone(),
            is_on_other_servers: self.is_on_other_servers,
            last_failure: self.last_failure.lock().clone(),
        })
    }

    /// Newest first.
    pub async fn list(&self, caller: &Caller) -> Result<Vec<Backup>> {
        caller.must_be_admin()?;
        let Some(config) = &self.config else { return Ok(Vec::new()) };
        Ok(config.store.list().await?)
    }

    /// Once begun it carries on without its caller, whose proxy may not wait as long.
    pub async fn take(self: &Arc<Self>, caller: &Caller) -> Result<Backup> {
        caller.must_be_admin()?;
        // Not held, since those who wait for the writes under way need not wait for a backup.
        drop(self.accounts.begin_write(caller).await?);
        let why_not =
            if self.is_on_other_servers { Error::BackupsElsewhere } else { Error::BackupsOff };
        let config = self.config.clone().ok_or(why_not)?;
        let (this, turn) = (self.clone(), self.turn.clone().lock_owned().await);
        let take = async move {
            let _turn = turn;
            this.take_and_prune(&config, BackupKind::Manual)
                .await
                .inspect_err(|cause| this.note_failure(cause))
        };
        let background = &self.context.background;
        let task =
            background.to_completion(background.stopping.clone().run_until_cancelled_owned(take));
        let outcome = task.await.map_err(StoreError::unavailable)?;
        Ok(outcome.ok_or_else(|| StoreError::unavailable("the server is stopping"))??)
    }

    async fn keep_schedule(self: Arc<Self>, config: BackupConfig) {
        let mut backoff = BACKOFF;
        loop {
            match self.take_if_due(&config).await {
                Ok(wait) => {
                    backoff.reset();
                    sleep(wait.min(LOOK_EVERY)).await;
                }
                Err(cause) => {
                    self.note_failure(&cause);
                    sleep(backoff.next_delay().min(config.every.unwrap_or(Duration::MAX))).await;
                }
            }
        }
    }

    /// Goes by what the store holds, so that a restart neither skips a backup nor adds one. It
    /// says when to look again.
    async fn take_if_due(&self, config: &BackupConfig) -> StoreResult<Duration> {
        let _turn = self.turn.lock().await;
        let (mut backups, now) = (config.store.list().await?, self.context.now());
        let newest = schedule::newest(&backups, now);
        self.context.metrics.last_backup.set(newest.map_or(0, Timestamp::as_second));
        backups.retain(|backup| backup.kind == BackupKind::Scheduled);
        let newest = schedule::newest(&backups, now);
        let wait = config.every.map_or(LOOK_EVERY, |every| schedule::wait(newest, every, now));
        if wait.is_zero() {
            let short = config.store.bytes_short().await?;
            remove(config, schedule::to_make_room(&backups, short)).await?;
            self.take_and_prune(config, BackupKind::Scheduled).await?;
        }
        Ok(wait)
    }

    async fn take_and_prune(&self, config: &BackupConfig, kind: BackupKind) -> StoreResult<Backup> {
        let taken = config.store.take(kind, self.context.now()).await?;
        tracing::info!(name = taken.name, bytes = taken.bytes, "took a backup");
        *self.last_failure.lock() = None;
        if let Err(error) = self.prune(config, &taken).await {
            tracing::warn!(%error, "cannot remove old backups");
        }
        self.context.metrics.last_backup.set(taken.taken_at.as_second());
        Ok(taken)
    }

    async fn prune(&self, config: &BackupConfig, taken: &Backup) -> StoreResult<()> {
        let mut backups = config.store.list().await?;
        backups.retain(|backup| backup.kind == taken.kind);
        // After a jump of the clock a backup may only have seemed due, and must not push one out.
        let is_in_doubt =
            taken.kind == BackupKind::Scheduled && !self.erasure_clock.is_steady().await;
        let keep = if is_in_doubt { 2 * config.keep } else { config.keep };
        remove(config, schedule::surplus(&backups, taken.taken_at, keep)).await
    }

    fn note_failure(&self, cause: &StoreError) {
        tracing::error!(error = %cause, "cannot take a backup");
        *self.last_failure.lock() = Some(Failure { at: self.context.now(), cause: cause.clone() });
        self.context.metrics.backup_failures.inc();
    }
}

async fn remove(config: &BackupConfig, backups: &[Backup]) -> StoreResult<()> {
    for old in backups {
        config.store.remove(old).await?;
        tracing::info!(name = old.name, "removed an old backup");
    }
    Ok(())
}
