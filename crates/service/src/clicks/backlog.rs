//! The batches of clicks that wait in the spool because the sink could not take them.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Backoff, ClickBatch,
    ports::{ClickSink, Spool, Spooled, StoreError, StoreResult},
    time,
};
use tokio::{
    sync::{Mutex, Notify},
    time::{sleep, timeout},
};

use crate::{
    Context, Wiring,
    erasure_clock::{ERASURE_DELAY, ErasureClock},
};

pub(super) const BACKOFF: Backoff =
    Backoff::new(Duration::from_millis(500), Duration::from_secs(2));
const REPLAY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Backlog {
    context: Arc<Context>,
    erasure_clock: Arc<ErasureClock>,
    sink: Arc<dyn ClickSink>,
    spool: Arc<dyn Spool>,
    spool_bytes: u64,
    has_grown: Notify,
    /// Only one task replays at a time, so that the metrics count each batch once.
    replaying: Mutex<()>,
}

impl Backlog {
    pub async fn new(wiring: &Wiring) -> Self {
        let left_over = wiring.ports.spool.clicks().await.unwrap_or_default();
        wiring.context.metrics.clicks_spooled.set(left_over as i64);
        Self {
            context: wiring.context.clone(),
            erasure_clock: wiring.erasure_clock.clone(),
            sink: wiring.ports.click_sink.clone(),
            spool: wiring.ports.spool.clone(),
            spool_bytes: wiring.config.spool_bytes,
            has_grown: Notify::new(),
            replaying: Mutex::new(()),
        }
    }

    pub async fn spool(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        let (metrics, clicks) = (&self.context.metrics, batch.clicks.len());
        if self.spool.push(batch, self.spool_bytes).await? {
            metrics.clicks_spooled.inc_by(clicks as i64);
            self.has_grown.notify_one();
        } else {
            metrics.clicks_lost.spool_full.add(clicks as u64);
        }
        Ok(())
    }

    pub async fn keep_up(&self) {
        loop {
            if let Err(error) = self.catch_up().await {
                tracing::warn!(%error, "analytics is failing; clicks wait in the spool");
                let mut backoff = BACKOFF;
                while self.catch_up().await.is_err() {
                    sleep(backoff.next_delay()).await;
                }
                tracing::info!("analytics has caught up");
            }
            self.has_grown.notified().await;
        }
    }

    /// Empties the spool into the sink.
    pub async fn catch_up(&self) -> StoreResult<()> {
        let _replaying = self.replaying.lock().await;
        while let Some(spooled) = self.spool.oldest().await? {
            self.replay(spooled).await?;
        }
        Ok(())
    }

    async fn replay(&self, Spooled { number, clicks, batch }: Spooled) -> StoreResult<()> {
        let metrics = &self.context.metrics;
        let lost = match batch {
            None => Some(&metrics.clicks_lost.damaged),
            Some(batch) if self.is_too_old(&batch).await => Some(&metrics.clicks_lost.too_old),
            Some(batch) => {
                let accept = timeout(REPLAY_TIMEOUT, self.sink.accept(Arc::new(batch)));
                accept.await.map_err(StoreError::unavailable)??;
                None
            }
        };
        self.spool.remove(number).await?;
        match lost {
            Some(reason) => reason.add(clicks),
            None => _ = metrics.clicks_stored.inc_by(clicks),
        }
        metrics.clicks_spooled.dec_by(clicks as i64);
        Ok(())
    }

    async fn is_too_old(&self, batch: &ClickBatch) -> bool {
        let is_old_at =
            |now| batch.made_at < time::before(now, ClickBatch::LIFETIME - ERASURE_DELAY);
        // Just after a start, the erasure clock has no reading until it has asked the directory.
        is_old_at(self.erasure_clock.last_confirmed())
            || is_old_at(self.context.now()) && is_old_at(self.erasure_clock.now().await)
    }
}
