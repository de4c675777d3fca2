//! Follows the change feed, so that other nodes' writes are in force on this one.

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
            let outcome = self.read_news(&mut *reader).await;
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

    /// Says whether that was all.
    async fn read_news(&self, reader: &mut dyn FeedReader) -> StoreResult<bool> {
        let (asked_at, metrics) = (Instant::now(), &self.context.metrics.cluster);
        let news =
            timeout(READ_DEADLINE, reader.read()).await.map_err(StoreError::unavailable)??;
        if news.has_gap {
            tracing::warn!("changes have been missed; starting again with an empty cache");
            metrics.feed_gaps.inc();
            self.forget_everything(reader.era());
        }
        metrics.feed_notices.inc_by(news.notices.len() as u64);
        for Notice { key, revision } in news.notices {
            // A chosen key may look generated in one letter case, and not in the others.
            if revision == Revision::FIRST || !self.guard.may_be_generated(&key) {
                self.guard.remember(&key);
            }
            self.changed(&key, revision);
            consume_budget().await;
        }
        if news.is_complete {
            self.currency.knows_all_before(asked_at);
        }
        Ok(news.is_complete)
    }

    fn forget_everything(&self, era: u64) {
        if let Some(shared) = &self.shared {
            shared.era.store(era, Relaxed);
            shared.floors.begin_again(self.now());
        }
        self.flights.overtake_all(|| self.cache.clear());
        self.guard.scan_again();
    }

    /// Apart from the reads, which can hang.
    pub(super) async fn keep_reporting_lag(self: Arc<Self>) {
        loop {
            self.context.metrics.cluster.feed_lag.set(self.currency.lag().as_secs_f64());
            self.currency.note_awake(|| self.now()).await;
            sleep(REPORT_EVERY).await;
        }
    }

    /// Learns of the changes from before this node's start, so that it can trust older entries of
    /// the shared cache.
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
            let news = reader.read().await?;
            for notice in &news.notices {
                shared.floors.raise(&notice.key, notice.revision, self.now());
            }
            if news.has_gap {
                return Ok(());
            }
            if news.is_complete {
                shared.floors.have_replayed_from(from);
                return Ok(());
            }
            tokio::task::yield_now().await;
        }
    }
}
