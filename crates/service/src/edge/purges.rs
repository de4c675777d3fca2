//! The durable queue of purges, and the one node that works it off.
//!
//! A change is purged twice. One purge is queued before the write and is due well after it. It
//! covers a crash, and an edge that was fetching the old answer during the other, the prompt one.

use std::{collections::HashSet, sync::Arc, time::Duration};

use hopwell_core::{
    LinkKey, PurgeId,
    ports::{Edge, Purge, StoreResult},
    time,
};
use tokio::time::sleep;

use super::failed_purges::FailedPurges;
use crate::{Node, cluster::NEWS_TAKES, random::jittered};

const REPEAT_AFTER: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(250);
const PAUSE_WITHOUT_QUEUE: Duration = Duration::from_secs(5);
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// Beyond `edge_ttl`, which may have been longer when the copy was made.
const KEPT_FOR: Duration = Duration::from_secs(86_400);

#[derive(Clone)]
pub(crate) struct Purges(Arc<Node>);

impl Purges {
    pub fn start(node: &Arc<Node>) -> Self {
        let purges = Self(node.clone());
        for edge in &node.config.edge.purged {
            let (purges, edge) = (purges.clone(), edge.clone());
            node.background.until_stopped(async move {
                purges.0.cluster.while_leading(|| purges.keep_purging(&*edge)).await;
            });
        }
        if !node.config.edge.purged.is_empty() {
            let purges = purges.clone();
            node.background.until_stopped(async move {
                purges.0.cluster.while_leading(|| purges.keep_counting()).await;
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
        let delay = if self.0.cluster.has_others { NEWS_TAKES } else { Duration::ZERO };
        if let Err(error) = self.queue(key, delay).await {
            tracing::warn!(%error, "an edge will be purged late");
        }
    }

    async fn queue(&self, key: &LinkKey, delay: Duration) -> StoreResult<()> {
        let Node { config, ports, clock, .. } = &*self.0;
        if config.edge.purged.is_empty() {
            return Ok(());
        }
        let due_at = time::whole_microseconds(time::after(clock.now(), delay));
        let purge = |edge: &Arc<dyn Edge>| Purge {
            id: PurgeId::generate(),
            edge: edge.name().into(),
            key: key.clone(),
            due_at,
        };
        ports.directory.put_purges(config.edge.purged.iter().map(purge).collect()).await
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
        let (node, directory, limit) = (&self.0, &self.0.ports.directory, edge.batch_limit());
        let due = directory.due_purges(edge.name(), node.clock.now(), limit + failed.count());
        let mut batch = failed.next_batch(due.await?, limit);
        if batch.is_empty() {
            return Ok(LOOK_EVERY);
        }
        let keys: HashSet<_> = batch.iter().map(|purge| &purge.key).collect();
        let copies: Vec<_> = keys.into_iter().map(|key| node.edge_copy(key)).collect();
        let mut pause = Duration::ZERO;
        if let Err(error) = edge.purge(&copies).await {
            self.note_failure(edge, &error.cause);
            let is_left = |purge: &mut Purge| !error.purged.contains(&node.edge_copy(&purge.key));
            failed.add(batch.extract_if(.., is_left).collect());
            pause = LOOK_EVERY.max(error.retry_after.unwrap_or_default());
        }
        if let done @ 1.. = batch.len() {
            directory.remove_purges(batch).await?;
            node.metrics.cluster.purges_done.inc_by(done as u64);
        }
        Ok(pause)
    }

    fn note_failure(&self, edge: &dyn Edge, cause: &str) {
        self.0.metrics.cluster.purge_failures.inc();
        tracing::warn!(edge = edge.name(), cause, "a purge will be tried again");
    }

    /// Also bounds the queue, for an edge that is gone for good.
    async fn keep_counting(&self) {
        let Node { config, ports, metrics, .. } = &*self.0;
        loop {
            let cutoff =
                time::before(self.0.erasure_time().await, config.edge.ttl.saturating_add(KEPT_FOR));
            if let Ok(dropped) = ports.directory.drop_purges(cutoff).await {
                metrics.shed.purge.inc_by(dropped);
            }
            if let Ok(waiting) = ports.directory.purges_waiting().await {
                metrics.cluster.purges_waiting.set(waiting as i64);
            }
            sleep(COUNT_EVERY).await;
        }
    }
}
