//! From a redirect to stored counts. A redirect only adds to a bounded queue; one task turns the
//! queue into clicks, and another stores them in batches.

mod agent;
mod queue;

use std::{sync::Arc, time::Duration};

use hopwell_core::{BatchId, Click, ClickBatch, LinkId, LinkRef, ports::StoreResult};
use jiff::Timestamp;
use queue::Queue;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::Node;

const VISITS: usize = 65_536;
/// Enough for an outage of the sink of four minutes, at 1,000 clicks a second.
const CLICKS: usize = 250_000;
/// A busy node stores small batches often, since a large one would hold up redirects on its core.
const FULL_BATCH: usize = 1_500;
const LINKS_TO_FORGET: usize = 100_000;
const FORGOTTEN_AT_ONCE: usize = 500;
const LONGEST_AGENT: usize = 512;

/// Visits gather for this long, so that a redirect seldom has to wake anything.
const CLASSIFY_EVERY: Duration = Duration::from_millis(10);
const STORE_EVERY: Duration = Duration::from_secs(1);
const LAST_ATTEMPTS: usize = 3;

pub struct Clicks {
    node: Arc<Node>,
    visits: Queue<Visit>,
    clicks: Queue<Click>,
    batch_is_full: Notify,
    to_forget: Queue<LinkId>,
}

/// A click before anything has been worked out about it.
struct Visit {
    link: LinkRef,
    at: Timestamp,
    user_agent: Box<[u8]>,
}

impl Clicks {
    pub(crate) fn start(node: &Arc<Node>) -> Arc<Self> {
        let clicks = Arc::new(Self {
            node: node.clone(),
            visits: Queue::new(VISITS),
            clicks: Queue::new(CLICKS),
            batch_is_full: Notify::new(),
            to_forget: Queue::new(LINKS_TO_FORGET),
        });
        node.background.until_stopped(clicks.clone().keep_classifying());
        node.background.to_completion(clicks.clone().keep_storing());
        clicks
    }

    /// Never waits. If the queue is full the click is dropped, and counted as such.
    pub fn record(&self, link: LinkRef, at: Timestamp, user_agent: &[u8]) {
        let user_agent = user_agent[..user_agent.len().min(LONGEST_AGENT)].into();
        let metrics = &self.node.metrics;
        if self.visits.push(Visit { link, at, user_agent }) {
            metrics.clicks_queued.inc();
        } else {
            metrics.clicks_dropped.inc();
        }
    }

    /// Has a link's counts erased, after the clicks that are still on their way.
    pub(crate) fn forget(&self, link: LinkId) {
        if !self.to_forget.push(link) {
            self.node.metrics.shed.forget.inc();
        }
    }

    async fn keep_classifying(self: Arc<Self>) {
        loop {
            self.visits.filled().await;
            sleep(CLASSIFY_EVERY).await;
            self.classify();
            if self.clicks.len() >= FULL_BATCH {
                self.batch_is_full.notify_one();
            }
        }
    }

    fn classify(&self) {
        // Holding the second queue throughout keeps a stop from missing what is between the two.
        let dropped = self.clicks.extend(|| {
            self.visits.take().into_iter().map(|Visit { link, at, user_agent }| Click {
                link,
                at,
                visitor: agent::classify(user_agent),
            })
        });
        self.node.metrics.clicks_queued.dec_by(dropped as i64);
        self.node.metrics.clicks_dropped.inc_by(dropped as u64);
    }

    async fn keep_storing(self: Arc<Self>) {
        let mut unsent = Unsent::default();
        let stopping = &self.node.background.stopping;
        while !stopping.is_cancelled() {
            let due = timeout(STORE_EVERY, self.batch_is_full.notified());
            stopping.run_until_cancelled(due).await;
            if let Err(error) = self.store(&mut unsent).await {
                tracing::debug!(%error, "clicks are waiting");
                stopping.run_until_cancelled(sleep(STORE_EVERY)).await;
            }
        }
        for _ in 0..LAST_ATTEMPTS {
            if self.store(&mut unsent).await.is_ok() {
                return;
            }
        }
        let lost = self.node.metrics.clicks_queued.get();
        tracing::error!(lost, "stopping without having stored all clicks");
    }

    async fn store(&self, unsent: &mut Unsent) -> StoreResult<()> {
        self.send(unsent).await?;
        unsent.to_forget = self.to_forget.take();
        self.classify();
        let clicks = self.clicks.take();
        unsent.batch = (!clicks.is_empty()).then(|| {
            Arc::new(ClickBatch { id: BatchId::generate(), made_at: self.node.clock.now(), clicks })
        });
        self.send(unsent).await
    }

    async fn send(&self, unsent: &mut Unsent) -> StoreResult<()> {
        if let Some(batch) = &unsent.batch {
            self.node.ports.click_sink.accept(batch.clone()).await?;
            self.node.metrics.clicks_stored.inc_by(batch.clicks.len() as u64);
            self.node.metrics.clicks_queued.dec_by(batch.clicks.len() as i64);
            unsent.batch = None;
        }
        while let Some(links) = unsent.to_forget.rchunks(FORGOTTEN_AT_ONCE).next() {
            self.node.ports.analytics.forget(links).await?;
            unsent.to_forget.truncate(unsent.to_forget.len() - links.len());
        }
        Ok(())
    }
}

/// What has left the queues. A batch is sent unchanged until it is accepted, so it counts once.
#[derive(Default)]
struct Unsent {
    batch: Option<Arc<ClickBatch>>,
    to_forget: Vec<LinkId>,
}
