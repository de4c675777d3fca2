//! Coordination between nodes. A node whose link store is not shared is a cluster of one.

mod directory_cache;
mod write_tracker;
mod writes;

use std::{sync::Arc, time::Duration};

pub(crate) use directory_cache::DirectoryCache;
use hopwell_core::{
    NodeId,
    ports::{Leases, Ports, Write},
};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout, timeout_at},
};
pub(crate) use write_tracker::{WriteGuard, WriteTracker};

use crate::{Context, random::jittered};

const LEASE: &str = "upkeep";
const LEASE_LIFETIME: Duration = Duration::from_secs(10);
/// Shorter than the lease, so that a disconnected leader stops before another node takes over.
const LEAD_WITHOUT_RENEWAL: Duration = Duration::from_secs(7);
const RENEW_EVERY: Duration = Duration::from_secs(1);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

/// Every node that can reach the store learns of a change within this time.
pub(crate) const PROPAGATION_DELAY: Duration = Duration::from_secs(1);
/// A node stores its pending clicks within this time.
const CLICK_STORAGE_DELAY: Duration = Duration::from_secs(2);

pub(crate) struct Cluster {
    context: Arc<Context>,
    leases: Arc<dyn Leases>,
    pub has_other_nodes: bool,
    pub writes: Arc<WriteTracker>,
    leads: watch::Sender<bool>,
}

impl Cluster {
    pub fn new(context: &Arc<Context>, ports: &Ports) -> Self {
        let has_other_nodes = ports.changes.is_some();
        Self {
            context: context.clone(),
            leases: ports.directory.clone(),
            has_other_nodes,
            writes: Arc::default(),
            leads: watch::Sender::new(!has_other_nodes),
        }
    }

    pub fn start(self: &Arc<Self>) {
        if self.has_other_nodes {
            self.context.background.to_completion(self.clone().report_writes_until_stopped());
            self.context.background.to_completion(self.clone().compete_until_stopped());
        } else {
            self.context.metrics.cluster.leader.set(1);
        }
    }

    pub fn is_leader(&self) -> bool {
        *self.leads.borrow()
    }

    /// Runs work on the leader only. The work is cancelled when the lease is lost, and restarted
    /// when the lease is won again.
    pub async fn while_leading<F: Future<Output = ()>>(&self, mut work: impl FnMut() -> F) {
        while self.run_as_leader(work()).await.is_none() {}
    }

    /// Waits for the lease and runs `work`. Returns `None` if the lease is lost first.
    pub async fn run_as_leader<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut leads = self.leads.subscribe();
        leads.wait_for(|&leads| leads).await.ok()?;
        tokio::select! {
            biased;
            // Any change cancels the work, because another node may have led between a loss and a
            // win.
            _ = leads.changed() => None,
            done = work => Some(done),
        }
    }

    pub async fn wait_for_propagation(&self) {
        if self.has_other_nodes {
            sleep(PROPAGATION_DELAY).await;
        }
    }

    /// Waits until other nodes know of a change, and have stored the clicks from before it.
    pub async fn until_others_store_clicks(&self) {
        if self.has_other_nodes {
            sleep(PROPAGATION_DELAY + CLICK_STORAGE_DELAY).await;
        }
    }

    /// Holds the leader's lease whenever possible, and releases it at shutdown.
    async fn compete_until_stopped(self: Arc<Self>) {
        let id = NodeId::generate();
        self.context.background.stopping.run_until_cancelled(self.compete_for_lease(id)).await;
        // If the release fails, the lease expires by itself.
        let _ = timeout(SHUTDOWN_TIMEOUT, self.leases.hold_lease(LEASE, id, Duration::ZERO)).await;
    }

    async fn compete_for_lease(&self, id: NodeId) {
        let (mut leader_until, mut pause) = (None, Duration::ZERO);
        loop {
            let requested_at = Instant::now() + pause;
            let request = async {
                sleep(pause).await;
                self.leases.hold_lease(LEASE, id, LEASE_LIFETIME).await
            };
            let term_ends = requested_at + LEAD_WITHOUT_RENEWAL;
            leader_until = match timeout_at(leader_until.unwrap_or(term_ends), request).await {
                Ok(Ok(Write::Applied)) => Some(term_ends),
                Ok(Err(_)) => leader_until,
                Ok(Ok(Write::Conflict)) | Err(_) => None,
            };
            let leads = leader_until.is_some();
            if self.leads.send_if_modified(|old| std::mem::replace(old, leads) != leads) {
                self.context.metrics.cluster.leader.set(leads.into());
                tracing::info!(leads, "the lease for upkeep has changed hands");
            }
            pause = jittered(RENEW_EVERY);
        }
    }
}
