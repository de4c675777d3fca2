//! This node among the others. A node whose links no other can write is a cluster of one.

mod directory_cache;
mod write_tracker;
mod writes;

use std::{sync::Arc, time::Duration};

pub(crate) use directory_cache::DirectoryCache;
use hopwell_core::{
    NodeId,
    ports::{Directory, Ports, Write},
};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout, timeout_at},
};
pub(crate) use write_tracker::{WriteGuard, WriteTracker};

use crate::{Context, random::jittered};

const LEASE: &str = "upkeep";
const LEASE_LIFETIME: Duration = Duration::from_secs(10);
/// Shorter than the lifetime, so that a leader who is cut off has stopped before another begins.
const LEAD_WITHOUT_RENEWAL: Duration = Duration::from_secs(7);
const RENEW_EVERY: Duration = Duration::from_secs(1);
const MAX_FAREWELL: Duration = Duration::from_millis(500);

/// Within this, every node that can reach the store knows of a change.
pub(crate) const NEWS_TAKES: Duration = Duration::from_secs(1);
/// The clicks that a node then has under way are stored within this.
const CLICKS_TAKE: Duration = Duration::from_secs(2);

pub(crate) struct Cluster {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    pub has_others: bool,
    pub writes: Arc<WriteTracker>,
    leads: watch::Sender<bool>,
}

impl Cluster {
    pub fn new(context: &Arc<Context>, ports: &Ports) -> Self {
        let has_others = ports.changes.is_some();
        Self {
            context: context.clone(),
            directory: ports.directory.clone(),
            has_others,
            writes: Arc::default(),
            leads: watch::Sender::new(!has_others),
        }
    }

    pub fn start(self: &Arc<Self>) {
        if self.has_others {
            self.context.background.to_completion(self.clone().report_writes_until_stopped());
            self.context.background.to_completion(self.clone().contend_until_stopped());
        } else {
            self.context.metrics.cluster.leader.set(1);
        }
    }

    pub fn is_led_here(&self) -> bool {
        *self.leads.borrow()
    }

    /// Runs work that one node does for all. It is dropped when the lease is lost, and begun anew
    /// when that is won again.
    pub async fn while_leading<F: Future<Output = ()>>(&self, mut work: impl FnMut() -> F) {
        while self.for_one_term(work()).await.is_none() {}
    }

    /// Waits for the lease, and gives `None` if it is lost before the work has ended.
    pub async fn for_one_term<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut leads = self.leads.subscribe();
        leads.wait_for(|&leads| leads).await.ok()?;
        tokio::select! {
            biased;
            // Any change, since another node may have led between a loss and a win.
            _ = leads.changed() => None,
            done = work => Some(done),
        }
    }

    pub async fn until_others_know(&self) {
        if self.has_others {
            sleep(NEWS_TAKES).await;
        }
    }

    /// Waits until the others know of a change, and have stored the clicks from before it.
    pub async fn until_others_store_clicks(&self) {
        if self.has_others {
            sleep(NEWS_TAKES + CLICKS_TAKE).await;
        }
    }

    /// Holds the lease whenever it can, and hands it on at a stop.
    async fn contend_until_stopped(self: Arc<Self>) {
        let id = NodeId::generate();
        self.context.background.stopping.run_until_cancelled(self.contend(id)).await;
        // If this fails, the lease runs out.
        let _ = timeout(MAX_FAREWELL, self.directory.hold_lease(LEASE, id, Duration::ZERO)).await;
    }

    async fn contend(&self, id: NodeId) {
        let (mut leads_until, mut pause) = (None, Duration::ZERO);
        loop {
            let asked_at = Instant::now() + pause;
            let asking = async {
                sleep(pause).await;
                self.directory.hold_lease(LEASE, id, LEASE_LIFETIME).await
            };
            let term_ends = asked_at + LEAD_WITHOUT_RENEWAL;
            leads_until = match timeout_at(leads_until.unwrap_or(term_ends), asking).await {
                Ok(Ok(Write::Applied)) => Some(term_ends),
                Ok(Err(_)) => leads_until,
                Ok(Ok(Write::Conflict)) | Err(_) => None,
            };
            let leads = leads_until.is_some();
            if self.leads.send_if_modified(|old| std::mem::replace(old, leads) != leads) {
                self.context.metrics.cluster.leader.set(leads.into());
                tracing::info!(leads, "the lease for upkeep has changed hands");
            }
            pause = jittered(RENEW_EVERY);
        }
    }
}
