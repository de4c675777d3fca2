//! Erases clicks that are older than `click_retention`, and labels that no remaining click uses. It
//! also has the store build the rollups that are missing.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    ports::{Analytics, Conversions},
    tally::{MINUTES_PER_DAY, Minute, minute},
    time,
};
use jiff::Timestamp;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use crate::{Wiring, cluster::Cluster, erasure_clock::ErasureClock};

const CHECK_EVERY: Duration = Duration::from_secs(600);
/// Erasing unused labels reads every click, so each run is followed by a pause this many times as
/// long.
const PAUSE_FACTOR: u32 = 50;

struct Retention {
    cluster: Arc<Cluster>,
    erasure_clock: Arc<ErasureClock>,
    analytics: Arc<dyn Analytics>,
    conversions: Arc<dyn Conversions>,
    keep_for: Option<Duration>,
    /// Notified when clicks have been erased, which may leave labels unused.
    erased: Arc<Notify>,
}

/// Returns the first minute whose clicks are kept. It advances once a day, because a purge visits
/// every link.
pub(crate) fn cutoff(now: Timestamp, retention: Option<Duration>) -> Minute {
    let oldest = time::before(now, retention.unwrap_or(Duration::MAX));
    minute(oldest) / MINUTES_PER_DAY * MINUTES_PER_DAY
}

pub(super) fn start(wiring: &Wiring, erased: Arc<Notify>) {
    let retention = Arc::new(Retention {
        cluster: wiring.cluster.clone(),
        erasure_clock: wiring.erasure_clock.clone(),
        analytics: wiring.ports.analytics.clone(),
        conversions: wiring.ports.directory.clone(),
        keep_for: wiring.config.click_retention,
        erased,
    });
    wiring.context.background.until_stopped(retention.clone().keep_purging());
    wiring.context.background.until_stopped(retention.clone().keep_rebuilding());
    wiring.context.background.until_stopped(retention.keep_erasing_labels());
}

impl Retention {
    async fn keep_purging(self: Arc<Self>) {
        self.cluster.while_leading(|| self.purge_daily()).await;
    }

    async fn keep_rebuilding(self: Arc<Self>) {
        self.cluster.while_leading(|| self.rebuild()).await;
    }

    /// Repeats, because a copy can bring more old clicks, and ClickHouse sums each day that has ended.
    async fn rebuild(&self) {
        loop {
            if let Err(error) = self.analytics.rebuild().await {
                tracing::warn!(%error, "missing rollups will be built later");
            }
            sleep(CHECK_EVERY).await;
        }
    }

    /// Also runs periodically on the leader, to finish what another node or an earlier run left
    /// undone.
    async fn keep_erasing_labels(self: Arc<Self>) {
        let mut is_notified = false;
        loop {
            let began = Instant::now();
            if (is_notified || self.cluster.is_leader())
                && let Err(error) = self.analytics.erase_unused_labels().await
            {
                tracing::warn!(%error, "the referrers and destinations of erased clicks will be erased later");
            }
            sleep(began.elapsed() * PAUSE_FACTOR).await;
            is_notified = timeout(CHECK_EVERY, self.erased.notified()).await.is_ok();
        }
    }

    async fn purge_daily(&self) {
        let mut purged_before = 0;
        loop {
            let cutoff = cutoff(self.erasure_clock.now().await, self.keep_for);
            if cutoff > purged_before {
                match self
                    .conversions
                    .purge_conversions(cutoff)
                    .await
                    .and(self.analytics.purge(cutoff).await)
                {
                    Ok(()) => {
                        purged_before = cutoff;
                        self.erased.notify_one();
                    }
                    Err(error) => tracing::warn!(%error, "old clicks will be erased later"),
                }
            }
            sleep(CHECK_EVERY).await;
        }
    }
}
