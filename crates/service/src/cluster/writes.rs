//! Lets a change of rules, such as a block, wait for writes that other nodes checked under the old
//! rules. A fixed delay would not do, because one batch of an import can take a minute.

use std::{sync::Arc, time::Duration};

use futures_util::future::join;
use hopwell_core::{
    NodeId,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::{Cluster, LEASE_LIFETIME, RENEW_EVERY, SHUTDOWN_TIMEOUT};
use crate::random::jittered;

const POLL_EVERY: Duration = Duration::from_millis(200);
const MAX_WAIT: Duration = Duration::from_secs(300);

impl Cluster {
    /// Waits for the writes, on every node, that were checked before a change that was just stored.
    pub async fn finish_writes(&self) -> StoreResult<()> {
        self.until_others_finish_writes().await?;
        self.writes.finish().await;
        Ok(())
    }

    async fn until_others_finish_writes(&self) -> StoreResult<()> {
        if !self.has_other_nodes {
            return Ok(());
        }
        self.wait_for_propagation().await;
        let known_since = Instant::now();
        loop {
            let waited = known_since.elapsed();
            if self.leases.oldest_write().await? <= waited {
                return Ok(());
            }
            if waited > MAX_WAIT {
                return Err(StoreError::unavailable("another node is still at an earlier write"));
            }
            sleep(POLL_EVERY).await;
        }
    }

    pub(super) async fn report_writes_until_stopped(self: Arc<Self>) {
        let (id, settled_at) = (NodeId::generate(), Mutex::new(Instant::now()));
        let note = |lifetime| {
            let age = settled_at.lock().elapsed();
            self.leases.note_oldest_write(id, age, lifetime)
        };
        let watch = async {
            loop {
                let asked_at = Instant::now();
                self.writes.finish().await;
                *settled_at.lock() = asked_at;
                sleep(POLL_EVERY).await;
            }
        };
        let report = async {
            loop {
                if note(LEASE_LIFETIME).await.is_err() {
                    self.context.metrics.cluster.directory_errors.inc();
                }
                sleep(jittered(RENEW_EVERY)).await;
            }
        };
        self.context.background.stopping.run_until_cancelled(join(watch, report)).await;
        // If this fails, the record expires by itself.
        let _ = timeout(SHUTDOWN_TIMEOUT, note(Duration::ZERO)).await;
    }
}
