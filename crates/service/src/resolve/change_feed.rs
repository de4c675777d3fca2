//! Follows the change feed, so that other nodes' writes take effect on this node.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use hopwell_core::{
    ports::{ChangeFeed, FeedReader, Notice, Revision, StoreError, StoreResult},
    time,
};
use tokio::{
    task::coop::consume_budget,
    time::{Instant, sleep, timeout},
};

use super::{Resolver, shared::REMEMBER_CHANGES_FOR};

const READ_EVERY: Duration = Duration::from_millis(100);
const READ_DEADLINE: Duration = Duration::from_secs(5);
const REPORT_EVERY: Duration = Duration::from_millis(250);
const RETRY_REPLAY: Duration = Duration::from_secs(5);

impl Resolver {
    pub(super) async fn keep_following(self: Arc<Self>, mut reader: Box<dyn FeedReader>) {
        let mut is_failing = false;
        loop {
            let outcome = self.read_changes(&mut *reader).await;
            match (&outcome, is_failing) {
                (Err(error), false) => {
                    tracing::warn!(%error, "cannot read the change feed; the cache may be behind");
                }
                (Ok(_), true) => tracing::info!("the change feed answers again"),
                _ => {}
            }
            is_failing = outcome.is_err();
            if outcome != Ok(false) {
                sleep(READ_EVERY).await;
            }
        }
    }

    /// Returns whether the reader has caught up.
    async fn read_changes(&self, reader: &mut dyn FeedReader) -> StoreResult<bool> {
        let (asked_at, metrics) = (Instant::now(), &self.context.metrics.cluster);
        let changes =
            timeout(READ_DEADLINE, reader.read()).await.map_err(StoreError::unavailable)??;
        if changes.has_gap {
            tracing::warn!("changes have been missed; starting again with an empty cache");
            metrics.feed_gaps.inc();
            self.forget_everything(reader.era());
        }
        metrics.feed_notices.inc_by(changes.notices.len() as u64);
        for Notice { key, revision } in changes.notices {
            // An alias may look like a generated code in one letter case but not in others.
            if revision == Revision::FIRST || !self.guard.may_be_generated(&key) {
                self.guard.remember(&key);
            }
            self.changed(&key, revision);
            consume_budget().await;
        }
        if changes.is_complete {
            self.feed_lag.record_caught_up(asked_at);
        }
        Ok(changes.is_complete)
    }

    fn forget_everything(&self, era: u64) {
        if let Some(shared) = &self.shared {
            shared.era.store(era, Relaxed);
            shared.min_versions.reset(self.now());
        }
        self.flights.invalidate_all(|| self.cache.clear());
        self.guard.scan_again();
    }

    /// Runs as its own task, because reading the feed can hang.
    pub(super) async fn keep_reporting_lag(self: Arc<Self>) {
        loop {
            self.context.metrics.cluster.feed_lag.set(self.feed_lag.lag().as_secs_f64());
            self.feed_lag.heartbeat(|| self.now()).await;
            sleep(REPORT_EVERY).await;
        }
    }

    /// Reads the changes from before this node started, so that it can trust older entries of the
    /// shared cache.
    pub(super) async fn replay(self: Arc<Self>, feed: Arc<dyn ChangeFeed>) {
        while let Err(error) = self.try_replay(&*feed).await {
            tracing::warn!(%error, "cannot read the recent changes yet");
            sleep(RETRY_REPLAY).await;
        }
    }

    async fn try_replay(&self, feed: &dyn ChangeFeed) -> StoreResult<()> {
        let Some(shared) = &self.shared else { return Ok(()) };
        let mut reader = feed.follow(REMEMBER_CHANGES_FOR).await?;
        let from = time::before(self.now(), REMEMBER_CHANGES_FOR);
        loop {
            let changes = reader.read().await?;
            for notice in &changes.notices {
                shared.min_versions.raise(&notice.key, notice.revision, self.now());
            }
            if changes.has_gap {
                return Ok(());
            }
            if changes.is_complete {
                shared.min_versions.have_replayed_from(from);
                return Ok(());
            }
            tokio::task::yield_now().await;
        }
    }
}
