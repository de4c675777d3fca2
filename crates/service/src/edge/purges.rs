//! The jobs that purge a changed link from each edge's cache.
//!
//! A change is purged twice. One purge follows the write at once. The other is queued before the
//! write and is due well after it. That one covers a crash, and an edge that was fetching the old
//! answer during the first purge.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Domain, LinkFilter, LinkKey, LinkQuery, Owners, PublicUrl,
    ports::{Edge, Job, LinkStore, StoreResult},
};
use tokio::time::sleep;

use super::{EdgeConfig, edge_copy};
use crate::{
    Context, Wiring,
    cluster::PROPAGATION_DELAY,
    erasure_clock::ErasureClock,
    jobs::{Failure, JobQueue, Runner, StoredKey},
};

/// Each edge has a kind of job of its own: this prefix and the edge's name.
const KIND: &str = "purge ";
const DOMAIN_KIND: &str = "domain purge";
const LINKS_AT_ONCE: usize = 250;
const REPEAT_AFTER: Duration = Duration::from_secs(30);
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// A purge outlasts `edge_ttl` by this much, since that may have been longer when the edge cached.
const KEPT_FOR: Duration = Duration::from_secs(86_400);

pub(crate) struct Purges {
    queue: JobQueue,
    config: EdgeConfig,
    /// Until the other nodes know of a change, they would give the edge the old answer again.
    delay_after_write: Duration,
}

impl Purges {
    pub fn start(wiring: &Wiring) -> Arc<Self> {
        let (queue, config) = (JobQueue::new(wiring), wiring.config.edge.clone());
        for edge in &config.purged {
            queue.start(PurgeEdge {
                context: wiring.context.clone(),
                public_url: wiring.config.public_url.clone(),
                kind: kind(edge),
                edge: edge.clone(),
            });
        }
        if !config.purged.is_empty() {
            let (context, cluster) = (wiring.context.clone(), wiring.cluster.clone());
            let (queue, clock) = (queue.clone(), wiring.erasure_clock.clone());
            wiring.context.background.until_stopped(async move {
                cluster.while_leading(|| keep_counting(&context, &queue, &clock)).await;
            });
        }
        let delay_after_write =
            if wiring.cluster.has_other_nodes { PROPAGATION_DELAY } else { Duration::ZERO };
        let purges = Arc::new(Self { queue, config, delay_after_write });
        if !purges.config.purged.is_empty() {
            let links = wiring.ports.links.clone();
            purges.queue.start(PurgeDomain { purges: purges.clone(), links });
        }
        purges
    }

    /// Makes a write after which no edge may answer for any of a domain's links.
    pub async fn of_domain(
        &self,
        domain: &Domain,
        write: impl Future<Output = StoreResult<()>>,
    ) -> StoreResult<()> {
        if self.config.purged.is_empty() {
            return write.await;
        }
        let job = |delay| [self.queue.job(DOMAIN_KIND, &domain.as_stored(), delay)];
        self.queue.store.put_jobs(&job(REPEAT_AFTER)).await?;
        write.await?;
        if let Err(error) = self.queue.store.put_jobs(&job(self.delay_after_write)).await {
            tracing::warn!(%error, "an edge will be purged late");
        }
        Ok(())
    }

    /// The write must not be made if this fails.
    pub async fn before_write(&self, key: &LinkKey) -> StoreResult<()> {
        self.enqueue(&[key], REPEAT_AFTER).await
    }

    pub async fn after_write(&self, key: &LinkKey) {
        if let Err(error) = self.enqueue(&[key], self.delay_after_write).await {
            tracing::warn!(%error, "an edge will be purged late");
        }
    }

    async fn enqueue(&self, keys: &[&LinkKey], delay: Duration) -> StoreResult<()> {
        if self.config.purged.is_empty() || keys.is_empty() {
            return Ok(());
        }
        let expires_at = Some(self.queue.after(self.config.ttl.saturating_add(KEPT_FOR)));
        let job = |edge, key| Job {
            expires_at,
            ..self.queue.job(&kind(edge), &StoredKey::new(key), delay)
        };
        let jobs =
            self.config.purged.iter().flat_map(|edge| keys.iter().map(move |key| job(edge, key)));
        self.queue.store.put_jobs(&Vec::from_iter(jobs)).await
    }
}

/// Queues a purge for each of a domain's links.
struct PurgeDomain {
    purges: Arc<Purges>,
    links: Arc<dyn LinkStore>,
}

#[async_trait]
impl Runner for PurgeDomain {
    type Payload = String;

    fn kind(&self) -> &str {
        DOMAIN_KIND
    }

    fn batch_limit(&self) -> usize {
        1
    }

    async fn run(&self, batch: &[String]) -> Result<(), Failure> {
        for domain in batch {
            let filter = LinkFilter::default().on_domain(Some(Domain::from_stored(domain)));
            let (limit, now) = (LINKS_AT_ONCE, self.purges.queue.after(Duration::ZERO));
            let mut query = LinkQuery {
                owners: Owners::All,
                filter,
                after: None,
                limit,
                scan_limit: 20 * limit,
                now,
            };
            loop {
                let page = self.links.list(&query).await?;
                let keys = Vec::from_iter(page.links.iter().map(|link| &link.key));
                self.purges.enqueue(&keys, Duration::ZERO).await?;
                let Some(next) = page.next else { break };
                query.after = Some(next);
            }
        }
        Ok(())
    }
}

fn kind(edge: &Arc<dyn Edge>) -> String {
    format!("{KIND}{}", edge.name())
}

struct PurgeEdge {
    context: Arc<Context>,
    public_url: PublicUrl,
    kind: String,
    edge: Arc<dyn Edge>,
}

#[async_trait]
impl Runner for PurgeEdge {
    type Payload = StoredKey;

    fn kind(&self) -> &str {
        &self.kind
    }

    fn batch_limit(&self) -> usize {
        self.edge.batch_limit()
    }

    async fn run(&self, batch: &[StoredKey]) -> Result<(), Failure> {
        let copy = |key: &StoredKey| edge_copy(&self.context, &self.public_url, &key.to_key());
        let copies = Vec::from_iter(batch.iter().map(copy));
        let mut distinct = copies.clone();
        distinct.sort_by(|one, other| one.tag.cmp(&other.tag));
        distinct.dedup();
        let outcome = self.edge.purge(&distinct).await.map_err(|error| Failure {
            done: (0..copies.len())
                .filter(|&index| error.purged.contains(&copies[index]))
                .collect(),
            cause: error.cause,
            retry_after: error.retry_after,
        });
        let done = outcome.as_ref().map_or_else(|failure| failure.done.len(), |()| batch.len());
        self.context.metrics.cluster.purges_done.inc_by(done as u64);
        outcome
    }

    fn record_failure(&self) {
        self.context.metrics.cluster.purge_failures.inc();
    }
}

/// Also drops expired purges, which bounds the queue of an edge that is gone for good.
async fn keep_counting(context: &Context, queue: &JobQueue, clock: &ErasureClock) {
    loop {
        if let Ok(dropped) = queue.store.remove_expired_jobs(KIND, clock.now().await).await {
            context.metrics.shed.purge.inc_by(dropped);
        }
        if let Ok(waiting) = queue.store.count_jobs(KIND).await {
            context.metrics.cluster.purges_waiting.set(waiting as i64);
        }
        sleep(COUNT_EVERY).await;
    }
}
