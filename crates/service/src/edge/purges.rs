//! The durable queue of purges, and the one node that works it off.
//!
//! A change is purged twice. One purge is queued before the write and is due well after it. It
//! covers a crash, and an edge that was fetching the old answer during the other, the prompt one.

use std::{collections::HashSet, sync::Arc, time::Duration};

use hopwell_core::{
    LinkKey, PublicUrl, PurgeId,
    ports::{Directory, Edge, Purge, StoreResult},
    time,
};
use tokio::time::sleep;

use super::{EdgeConfig, edge_copy, failed_purges::FailedPurges};
use crate::{
    Context, Wiring,
    cluster::{Cluster, NEWS_TAKES},
    erasure_clock::ErasureClock,
    random::jittered,
};

const REPEAT_AFTER: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(250);
const PAUSE_WITHOUT_QUEUE: Duration = Duration::from_secs(5);
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// Beyond `edge_ttl`, which may have been longer when the copy was made.
const KEPT_FOR: Duration = Duration::from_secs(86_400);

pub(crate) struct Purges {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    erasure_clock: Arc<ErasureClock>,
    directory: Arc<dyn Directory>,
    config: EdgeConfig,
    public_url: PublicUrl,
}

impl Purges {
    pub fn start(wiring: &Wiring) -> Arc<Self> {
        let purges = Arc::new(Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            erasure_clock: wiring.erasure_clock.clone(),
            directory: wiring.ports.directory.clone(),
            config: wiring.config.edge.clone(),
            public_url: wiring.config.public_url.clone(),
        });
        for edge in &wiring.config.edge.purged {
            let (purges, edge) = (purges.clone(), edge.clone());
            wiring.context.background.until_stopped(async move {
                purges.cluster.while_leading(|| purges.keep_purging(&*edge)).await;
            });
        }
        if !wiring.config.edge.purged.is_empty() {
            let purges = purges.clone();
            wiring.context.background.until_stopped(async move {
                purges.cluster.while_leading(|| purges.keep_counting()).await;
            });
        }
        purges
    }

    /// The write must not be made if this fails.
    pub async fn before_write(&self, key: &LinkKey) -> StoreResult<()> {
        self.queue(key, REPEAT_AFTER).await
    }

    pub async fn after_write(&self, key: &LinkKey) {
        // Until they know of it, the other nodes would give the edge the old answer again.
        let delay = if self.cluster.has_others { NEWS_TAKES } else { Duration::ZERO };
        if let Err(error) = self.queue(key, delay).await {
            tracing::warn!(%error, "an edge will be purged late");
        }
    }

    async fn queue(&self, key: &LinkKey, delay: Duration) -> StoreResult<()> {
        if self.config.purged.is_empty() {
            return Ok(());
        }
        let due_at = time::whole_microseconds(time::after(self.context.now(), delay));
        let purge = |edge: &Arc<dyn Edge>| Purge {
            id: PurgeId::generate(),
            edge: edge.name().into(),
            key: key.clone(),
            due_at,
        };
        self.directory.put_purges(self.config.purged.iter().map(purge).collect()).await
    }

    async fn keep_purging(&self, edge: &dyn Edge) {
        let mut failed = FailedPurges::new();
        loop {
            let pause = self.purge_some(edge, &mut failed).await.unwrap_or_else(|error| {
                self.note_failure(edge, &error.to_string());
                jittered(PAUSE_WITHOUT_QUEUE)
            });
            sleep(pause).await;
        }
    }

    /// Says how long to wait before the next batch.
    async fn purge_some(
        &self,
        edge: &dyn Edge,
        failed: &mut FailedPurges,
    ) -> StoreResult<Duration> {
        let (context, directory, limit) = (&self.context, &self.directory, edge.batch_limit());
        let due = directory.due_purges(edge.name(), context.now(), limit + failed.count());
        let mut batch = failed.next_batch(due.await?, limit);
        if batch.is_empty() {
            return Ok(LOOK_EVERY);
        }
        let keys: HashSet<_> = batch.iter().map(|purge| &purge.key).collect();
        let copies: Vec<_> =
            keys.into_iter().map(|key| edge_copy(context, &self.public_url, key)).collect();
        let mut pause = Duration::ZERO;
        if let Err(error) = edge.purge(&copies).await {
            self.note_failure(edge, &error.cause);
            let is_left = |purge: &mut Purge| {
                !error.purged.contains(&edge_copy(context, &self.public_url, &purge.key))
            };
            failed.add(batch.extract_if(.., is_left).collect());
            pause = LOOK_EVERY.max(error.retry_after.unwrap_or_default());
        }
        if let done @ 1.. = batch.len() {
            directory.remove_purges(batch).await?;
            context.metrics.cluster.purges_done.inc_by(done as u64);
        }
        Ok(pause)
    }

    fn note_failure(&self, edge: &dyn Edge, cause: &str) {
        self.context.metrics.cluster.purge_failures.inc();
        tracing::warn!(edge = edge.name(), cause, "a purge will be tried again");
    }

    /// Also bounds the queue, for an edge that is gone for good.
    async fn keep_counting(&self) {
        let metrics = &self.context.metrics;
        loop {
            let cutoff = time::before(
                self.erasure_clock.now().await,
                self.config.ttl.saturating_add(KEPT_FOR),
            );
            if let Ok(dropped) = self.directory.drop_purges(cutoff).await {
                metrics.shed.purge.inc_by(dropped);
            }
            if let Ok(waiting) = self.directory.purges_waiting().await {
                metrics.cluster.purges_waiting.set(waiting as i64);
            }
            sleep(COUNT_EVERY).await;
        }
    }
}
