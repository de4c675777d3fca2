//! Erasing the clicks that are older than `click_retention`.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    tally::{MINUTES_PER_DAY, Minute, minute},
    time,
};
use jiff::Timestamp;
use tokio::time::sleep;

use crate::Node;

const CHECK_EVERY: Duration = Duration::from_secs(600);

impl Node {
    /// The first minute whose clicks are kept. It moves once a day, since a purge visits every
    /// link.
    pub(crate) fn click_cutoff(&self) -> Minute {
        cutoff(self.clock.now(), self.config.click_retention)
    }
}

pub(crate) fn cutoff(now: Timestamp, retention: Option<Duration>) -> Minute {
    let oldest = time::before(now, retention.unwrap_or(Duration::MAX));
    minute(oldest) / MINUTES_PER_DAY * MINUTES_PER_DAY
}

pub(super) async fn keep_purging(node: Arc<Node>) {
    node.team.while_leading(|| purge_daily(&node)).await;
}

async fn purge_daily(node: &Node) {
    let mut purged_before = 0;
    loop {
        let cutoff = node.click_cutoff();
        if cutoff > purged_before {
            match node.ports.analytics.purge(cutoff).await {
                Ok(()) => purged_before = cutoff,
                Err(error) => tracing::warn!(%error, "old clicks will be erased later"),
            }
        }
        sleep(CHECK_EVERY).await;
    }
}
