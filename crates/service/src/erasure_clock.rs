//! The time that erasures go by. A wrong clock must not erase anything, so this is a reading of
//! the clock that was taken days of real running ago, and that no node has contradicted since.
//!
//! What is past its retention is hidden at once by the time of day, which can be undone.

mod ledger;

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::StoreResult;
use jiff::Timestamp;
pub(crate) use ledger::ERASURE_DELAY;
use ledger::{Ledger, TOLERANCE};
use tokio::time::{sleep, timeout};

use crate::{Node, checkpoint};

const CHECKPOINT: &str = "erasure clock";
const SAVE_EVERY: Duration = Duration::from_secs(300);
const CHECK_EVERY: Duration = Duration::from_secs(10);
const MAX_LAST_SAVE: Duration = Duration::from_secs(2);

pub(crate) struct ErasureClock {
    last_save: tokio::sync::Mutex<LastSave>,
    ledger: parking_lot::Mutex<Option<Ledger>>,
}

struct LastSave {
    uptime: Duration,
    /// `None` before the first.
    at: Option<Timestamp>,
}

impl ErasureClock {
    pub fn new(uptime: Duration) -> Self {
        Self { last_save: LastSave { uptime, at: None }.into(), ledger: None.into() }
    }
}

impl Node {
    /// What was due at or before this may be erased. It is the start of the timeline until a
    /// reading has been confirmed, and while the directory cannot say.
    pub(crate) async fn erasure_time(&self) -> Timestamp {
        self.update_ledger(false).await.map_or(Timestamp::MIN, |()| self.last_erasure_time())
    }

    /// The same without waiting for the directory.
    pub(crate) fn last_erasure_time(&self) -> Timestamp {
        let confirmed = self.erasure_clock.ledger.lock().as_ref().and_then(Ledger::confirmed);
        confirmed.unwrap_or(Timestamp::MIN).min(self.clock.now())
    }

    /// Whether the clock has run evenly for as long as erasures wait.
    pub(crate) async fn is_clock_steady(&self) -> bool {
        self.update_ledger(false).await.is_ok()
            && self.erasure_clock.ledger.lock().as_ref().is_some_and(Ledger::is_steady)
    }

    async fn update_ledger(&self, is_forced: bool) -> StoreResult<()> {
        let mut last_save = self.erasure_clock.last_save.lock().await;
        let (now, uptime) = (self.clock.now(), self.clock.uptime());
        let ran = uptime.saturating_sub(last_save.uptime);
        let is_as_expected = |at: Timestamp| now.duration_since(at).unsigned_abs() < TOLERANCE;
        if !is_forced && ran < SAVE_EVERY && last_save.at.is_some_and(is_as_expected) {
            return Ok(());
        }
        // It is read anew each time, so that a node whose clock is right undoes a wrong one's marks.
        let mut ledger: Ledger = checkpoint::load(self, CHECKPOINT).await?;
        let jump = ledger.observe(now, ran);
        checkpoint::save(self, CHECKPOINT, &ledger).await?;
        if let Some(earlier) = jump {
            tracing::warn!(
                "the clock says {now:.0}, but said {earlier:.0} when a server last ran; nothing \
                 is erased by the new time until it has held for three days of running"
            );
        }
        *last_save = LastSave { uptime, at: Some(now) };
        *self.erasure_clock.ledger.lock() = Some(ledger);
        Ok(())
    }
}

/// A failure only puts erasures off, so none is reported.
pub(crate) async fn run_until_stopped(node: Arc<Node>) {
    let run = async {
        loop {
            let _ = node.update_ledger(false).await;
            sleep(CHECK_EVERY).await;
        }
    };
    node.background.stopping.run_until_cancelled(run).await;
    let _ = timeout(MAX_LAST_SAVE, node.update_ledger(true)).await;
}
