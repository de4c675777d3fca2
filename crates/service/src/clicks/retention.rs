//! Erasing the clicks that are older than `click_retention`, and the texts that only erased clicks had.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    tally::{MINUTES_PER_DAY, Minute, minute},
    time,
};
use jiff::Timestamp;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use crate::Node;

const CHECK_EVERY: Duration = Duration::from_secs(600);
/// A sweep of the labels reads every click, so it takes at most this share of the time.
const REST_PER_SWEEP: u32 = 50;

impl Node {
    /// The first minute whose clicks are shown. It moves once a day, since a purge visits every
    /// link.
    pub(crate) fn click_cutoff(&self) -> Minute {
        cutoff(self.clock.now(), self.config.click_retention)
    }
}

pub(crate) fn cutoff(now: Timestamp, retention: Option<Duration>) -> Minute {
    let oldest = time::before(now, retention.unwrap_or(Duration::MAX));
    minute(oldest) / MINUTES_PER_DAY * MINUTES_PER_DAY
}

pub(super) async fn keep_purging(node: Arc<Node>, erased: Arc<Notify>) {
    node.cluster.while_leading(|| purge_daily(&node, &erased)).await;
}

/// It also looks without being told, for what another node or an earlier start left undone.
pub(super) async fn keep_erasing_labels(node: Arc<Node>, erased: Arc<Notify>) {
    let mut is_told = false;
    loop {
        let began = Instant::now();
        if (is_told || node.cluster.is_led_here())
            && let Err(error) = node.ports.analytics.erase_unused_labels().await
        {
            tracing::warn!(%error, "the referrers and destinations of erased clicks will be erased later");
        }
        sleep(began.elapsed() * REST_PER_SWEEP).await;
        is_told = timeout(CHECK_EVERY, erased.notified()).await.is_ok();
    }
}

async fn purge_daily(node: &Node, erased: &Notify) {
    let mut purged_before = 0;
    loop {
        let cutoff = cutoff(node.erasure_time().await, node.config.click_retention);
        if cutoff > purged_before {
            match node.ports.analytics.purge(cutoff).await {
                Ok(()) => {
                    purged_before = cutoff;
                    erased.notify_one();
                }
                Err(error) => tracing::warn!(%error, "old clicks will be erased later"),
            }
        }
        sleep(CHECK_EVERY).await;
    }
}
