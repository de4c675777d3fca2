//! Detects that `hopwell admin copy` has transferred this server's links to another store. The server
//! then misses edits, blocks and revoked keys, so it redirects only until traffic can be switched.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use tokio::time::sleep;

use crate::{Error, Result, Wiring};

/// How long the old server keeps redirecting after a transfer.
pub const REDIRECTS_AFTER_TRANSFER: Duration = Duration::from_secs(60);
const CHECK_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct TransferState {
    is_transferred: AtomicBool,
    has_stopped_redirects: AtomicBool,
}

impl TransferState {
    pub fn is_transferred(&self) -> bool {
        self.is_transferred.load(Relaxed)
    }

    pub fn must_not_be_transferred(&self) -> Result<()> {
        if self.is_transferred() { Err(Error::Transferred) } else { Ok(()) }
    }

    pub fn has_stopped_redirects(&self) -> bool {
        self.has_stopped_redirects.load(Relaxed)
    }
}

/// Polls the link store, even after a transfer, because `--abandon --force` can undo one.
pub(crate) fn start_watching(wiring: &Wiring, empty_cache: impl Fn() + Send + 'static) {
    let (store, state) = (wiring.ports.links.clone(), wiring.transfer.clone());
    let clock = wiring.context.clock.clone();
    wiring.context.background.until_stopped(async move {
        let mut transferred_at = None;
        loop {
            match store.has_moved().await {
                Ok(true) if transferred_at.is_none() => {
                    tracing::warn!("{}", Error::Transferred);
                    transferred_at = Some(clock.uptime());
                }
                Ok(false) => transferred_at = None,
                Ok(true) | Err(_) => {}
            }
            let is_over =
                transferred_at.is_some_and(|at| clock.uptime() >= at + REDIRECTS_AFTER_TRANSFER);
            state.is_transferred.store(transferred_at.is_some(), Relaxed);
            state.has_stopped_redirects.store(is_over, Relaxed);
            if is_over {
                // Only a cache miss checks the flag, so that cache hits stay fast.
                empty_cache();
            }
            sleep(CHECK_EVERY).await;
        }
    });
}
