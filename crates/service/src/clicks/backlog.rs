//! What the sink has yet to get: the batches in the spool, and the chores that must come after
//! them. A link that was forgotten before its last clicks arrived would be counted anew.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::Duration,
};

use hopwell_core::{
    ClickBatch,
    ports::{Chore, Spooled, StoreError, StoreResult},
    time,
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{Node, random::jittered};

const CHORES_AT_ONCE: usize = 500;
const RETRY_AFTER: Duration = Duration::from_secs(1);
const REPLAY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Backlog {
    node: Arc<Node>,
    last_chore: AtomicI64,
    /// The clicks from before the chore of this number have left memory.
    released: AtomicI64,
    has_grown: Notify,
}

impl Backlog {
    pub async fn new(node: &Arc<Node>) -> Self {
        let left_over = node.ports.spool.clicks().await.unwrap_or_default();
        node.metrics.clicks_spooled.set(left_over as i64);
        let last_chore = node.ports.spool.last_chore().await.unwrap_or_default();
        Self {
            node: node.clone(),
            last_chore: last_chore.into(),
            released: last_chore.into(),
            has_grown: Notify::new(),
        }
    }

    pub async fn spool(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        let (metrics, clicks) = (&self.node.metrics, batch.clicks.len());
        if self.node.ports.spool.push(batch, self.node.config.spool_bytes).await? {
            metrics.clicks_spooled.inc_by(clicks as i64);
            self.has_grown.notify_one();
        } else {
            metrics.clicks_lost.spool_full.add(clicks as u64);
        }
        Ok(())
    }

    pub async fn add(&self, chore: Chore) -> StoreResult<()> {
        self.last_chore.fetch_max(self.node.ports.spool.push_chore(chore).await?, SeqCst);
        Ok(())
    }

    pub fn last_chore(&self) -> i64 {
        self.last_chore.load(SeqCst)
    }

    pub fn release(&self, through: i64) {
        if self.released.swap(through, SeqCst) < through {
            self.has_grown.notify_one();
        }
    }

    pub async fn keep_up(&self) {
        loop {
            if let Err(error) = self.catch_up().await {
                tracing::warn!(%error, "analytics is failing; clicks wait in the spool");
                while self.catch_up().await.is_err() {
                    sleep(jittered(RETRY_AFTER)).await;
                }
                tracing::info!("analytics has caught up");
            }
            self.has_grown.notified().await;
        }
    }

    pub async fn catch_up(&self) -> StoreResult<()> {
        let released = self.released.load(SeqCst);
        while let Some(spooled) = self.node.ports.spool.oldest().await? {
            self.replay(spooled).await?;
        }
        let Node { team, background, ports, .. } = &*self.node;
        if ports.spool.chores(released, 1).await?.is_empty() {
            return Ok(());
        }
        if team.has_others {
            // For the other nodes' clicks.
            background.stopping.run_until_cancelled(team.until_others_store_clicks()).await;
        }
        ports.click_sink.until_delivered().await?;
        while self.do_some_chores(released).await? {}
        Ok(())
    }

    async fn replay(&self, Spooled { number, clicks, batch }: Spooled) -> StoreResult<()> {
        let Node { ports, metrics, clock, .. } = &*self.node;
        let oldest = time::before(clock.now(), ClickBatch::LIFETIME);
        let lost = match batch {
            None => Some(&metrics.clicks_lost.damaged),
            Some(batch) if batch.made_at < oldest => Some(&metrics.clicks_lost.too_old),
            Some(batch) => {
                let accept = timeout(REPLAY_TIMEOUT, ports.click_sink.accept(Arc::new(batch)));
                accept.await.map_err(StoreError::unavailable)??;
                None
            }
        };
        ports.spool.remove(number).await?;
        match lost {
            Some(reason) => reason.add(clicks),
            None => _ = metrics.clicks_stored.inc_by(clicks),
        }
        metrics.clicks_spooled.dec_by(clicks as i64);
        Ok(())
    }

    /// Says whether there were any. They stay in the spool until they are done, and any of them
    /// can be done twice.
    async fn do_some_chores(&self, released: i64) -> StoreResult<bool> {
        let ports = &self.node.ports;
        let chores = ports.spool.chores(released, CHORES_AT_ONCE).await?;
        let Some(&(last, _)) = chores.last() else { return Ok(false) };
        let mut to_forget = Vec::new();
        for (_, chore) in chores {
            match chore {
                Chore::Forget(link) => to_forget.push(link),
                Chore::Reassign { from, to } => ports.analytics.reassign(from, to).await?,
            }
        }
        ports.analytics.forget(&to_forget).await?;
        ports.spool.remove_chores(last).await.map(|()| true)
    }
}
