//! The clock that decides what may be erased. A wrong system clock must not erase anything, so this
//! clock lags: it gives a reading from three days of uptime ago, which no node has contradicted
//! since.
//!
//! Data past its retention is hidden at once by the system clock, because hiding is reversible.

mod ledger;

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::{Checkpoints, StoreResult};
use jiff::Timestamp;
pub(crate) use ledger::ERASURE_DELAY;
use ledger::{Ledger, TOLERANCE};
use tokio::time::{sleep, timeout};

use crate::{Context, checkpoint};

const CHECKPOINT: &str = "erasure clock";
const SAVE_EVERY: Duration = Duration::from_secs(300);
const CHECK_EVERY: Duration = Duration::from_secs(10);
const MAX_LAST_SAVE: Duration = Duration::from_secs(2);

pub(crate) struct ErasureClock {
    context: Arc<Context>,
    checkpoints: Arc<dyn Checkpoints>,
    last_save: tokio::sync::Mutex<LastSave>,
    ledger: parking_lot::Mutex<Option<Ledger>>,
}

struct LastSave {
    uptime: Duration,
    /// `None` before the first save.
    at: Option<Timestamp>,
}

impl ErasureClock {
    pub fn new(context: &Arc<Context>, checkpoints: Arc<dyn Checkpoints>) -> Self {
        let last_save = LastSave { uptime: context.clock.uptime(), at: None }.into();
        Self { context: context.clone(), checkpoints, last_save, ledger: None.into() }
    }

    pub fn start(self: &Arc<Self>) {
        self.context.background.to_completion(self.clone().run_until_stopped());
    }

    /// Returns the time up to which data may be erased. It is `Timestamp::MIN` until a reading has
    /// been confirmed, and while the directory is down.
    pub async fn now(&self) -> Timestamp {
        self.update_ledger(false).await.map_or(Timestamp::MIN, |()| self.last_confirmed())
    }

    /// Like [`Self::now`], but does not wait for the directory.
    pub fn last_confirmed(&self) -> Timestamp {
        let confirmed = self.ledger.lock().as_ref().and_then(Ledger::confirmed);
        confirmed.unwrap_or(Timestamp::MIN).min(self.context.now())
    }

    /// Whether the system clock has run without a jump for `ERASURE_DELAY`.
    pub async fn is_steady(&self) -> bool {
        self.update_ledger(false).await.is_ok()
            && self.ledger.lock().as_ref().is_some_and(Ledger::is_steady)
    }

    async fn update_ledger(&self, is_forced: bool) -> StoreResult<()> {
        let mut last_save = self.last_save.lock().await;
        let (now, uptime) = (self.context.now(), self.context.clock.uptime());
        let ran = uptime.saturating_sub(last_save.uptime);
        let is_as_expected = |at: Timestamp| now.duration_since(at).unsigned_abs() < TOLERANCE;
        if !is_forced && ran < SAVE_EVERY && last_save.at.is_some_and(is_as_expected) {
            return Ok(());
        }
        // The ledger is reloaded each time, so that a node with a correct clock undoes a wrong
        // one's readings.
        let mut ledger: Ledger = checkpoint::load(&*self.checkpoints, CHECKPOINT).await?;
        let jump = ledger.observe(now, ran);
        checkpoint::save(&*self.checkpoints, CHECKPOINT, &ledger).await?;
        if let Some(earlier) = jump {
            tracing::warn!(
                "the clock says {now:.0}, but said {earlier:.0} when a server last ran; nothing \
                 is erased by the new time until it has held for three days of running"
            );
        }
        *last_save = LastSave { uptime, at: Some(now) };
        *self.ledger.lock() = Some(ledger);
        Ok(())
    }

    /// A failure only postpones erasures, so it is not reported.
    async fn run_until_stopped(self: Arc<Self>) {
        let run = async {
            loop {
                let _ = self.update_ledger(false).await;
                sleep(CHECK_EVERY).await;
            }
        };
        self.context.background.stopping.run_until_cancelled(run).await;
        let _ = timeout(MAX_LAST_SAVE, self.update_ledger(true)).await;
    }
}
