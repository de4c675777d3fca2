//! Cuts long-expired links to tombstones. Expiry itself is decided when a link is read.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use hopwell_core::{
    Entry, Fate, Link, LinkKey,
    ports::{StoreResult, Write},
};
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::Links;
use crate::resolve::SweepHints;

const SWEEP_EVERY: Duration = Duration::from_secs(60);
const LINKS_AT_ONCE: usize = 200;
const RECORDS_AT_ONCE: usize = 1_000;
/// Leaves the writer to callers for most of the time.
const PAUSE: Duration = Duration::from_millis(100);

impl Links {
    pub(super) async fn keep_sweeping(self: Arc<Self>, mut hints: SweepHints) {
        let period = self.node.config.expired_retention.clamp(Duration::from_secs(1), SWEEP_EVERY);
        let mut rounds = interval(period);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let swept = tokio::select! {
                _ = rounds.tick() => self.sweep().await,
                Some(key) = hints.recv() => self.sweep_one(&key).await,
            };
            if let Err(error) = swept {
                tracing::warn!(%error, "the sweeper will try again later");
            }
        }
    }

    async fn sweep(&self) -> StoreResult<()> {
        let store = &self.node.ports.links;
        loop {
            let links = store.expired_by(self.node.retention_cutoff(), LINKS_AT_ONCE).await?;
            let cut = try_join_all(links.into_iter().map(|link| self.cut(link))).await?.len();
            let now = self.node.clock.now();
            let purged = store.purge_idempotency_records(now, RECORDS_AT_ONCE).await?;
            if cut == 0 && purged == 0 {
                return Ok(());
            }
            sleep(PAUSE).await;
        }
    }

    async fn sweep_one(&self, key: &LinkKey) -> StoreResult<()> {
        match self.node.ports.links.get(key).await? {
            Some(Entry::Live(link)) if self.node.is_overdue(&link) => self.cut(link).await,
            _ => Ok(()),
        }
    }

    /// The version check spares a link that has been revived since it was read.
    async fn cut(&self, link: Link) -> StoreResult<()> {
        if self.writer.bury(link, Fate::Expired).await? == Write::Applied {
            self.node.metrics.links_swept.inc();
        }
        Ok(())
    }
}
