//! Finds the links that are due for a check.
//!
//! A round begins with the most clicked links, and then goes on with a lap through all links, newest
//! first. A lap that outlasts its round is continued in the next one.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use hopwell_core::{
    Entry, Link, LinkFilter, Owners, Position,
    ports::{Analytics, StoreResult},
    time,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::{
    check::{Checker, Trigger},
    queue,
};
use crate::{Wiring, checkpoint, resolve::hot_keys};

const CHECKPOINT: &str = "destination checks";
const ROUNDS_PER_PERIOD: u32 = 4;
const HOT_LINKS: usize = 10_000;
const LINKS_AT_ONCE: usize = 200;
const CHECKS_AT_ONCE: usize = 16;
const POLL_EVERY: Duration = Duration::from_millis(500);
/// Leaves the store to others while the lap finds nothing that is due.
const PAUSE_AFTER_PAGE: Duration = Duration::from_millis(20);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    reached: Option<Position>,
}

struct Schedule {
    checker: Arc<Checker>,
    analytics: Arc<dyn Analytics>,
}

pub(super) fn start(wiring: &Wiring, checker: &Arc<Checker>) {
    let schedule = Schedule { checker: checker.clone(), analytics: wiring.ports.analytics.clone() };
    let cluster = wiring.cluster.clone();
    wiring.context.background.until_stopped(async move {
        cluster.while_leading(|| schedule.keep_checking()).await;
    });
}

impl Schedule {
    async fn keep_checking(&self) {
        loop {
            if let Err(error) = self.round().await {
                tracing::warn!(%error, "the checks of destinations will go on later");
                sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }

    async fn round(&self) -> StoreResult<()> {
        let Checker { context, directory, links, .. } = &*self.checker;
        // Without analytics, the lap reaches these links later.
        let hot = hot_keys(&*self.analytics, context.now(), HOT_LINKS).await.unwrap_or_default();
        for keys in hot.chunks(LINKS_AT_ONCE) {
            let entries = links.entries(keys.iter().collect()).await?;
            self.check_due(entries.into_iter().flatten().filter_map(Entry::into_link).collect())
                .await?;
        }
        let end = time::after(context.now(), self.round_length());
        let mut progress: Progress = checkpoint::load(&**directory, CHECKPOINT).await?;
        loop {
            let page = links
                .page(Owners::All, LinkFilter::default(), progress.reached, LINKS_AT_ONCE)
                .await?;
            self.check_due(page.links).await?;
            if progress.reached != page.next {
                progress.reached = page.next;
                checkpoint::save(&**directory, CHECKPOINT, &progress).await?;
            }
            if progress.reached.is_none() || context.now() >= end {
                break;
            }
            sleep(PAUSE_AFTER_PAGE).await;
        }
        directory.remove_unused_icons().await?;
        directory.remove_expired_jobs(queue::KIND, context.now()).await?;
        self.wait_until(end).await;
        Ok(())
    }

    async fn check_due(&self, mut links: Vec<Link>) -> StoreResult<()> {
        let Checker { context, config, health, .. } = &*self.checker;
        let records = health.records(links.iter()).await?;
        // Half a round early, so that a link is not just missed and left for the next round.
        let due = time::before(context.now(), config.every - self.round_length() / 2);
        links.retain(|link| records.get(&link.id).is_none_or(|record| record.checked_at <= due));
        let check = |link| async move { self.checker.check(&link, Trigger::Schedule).await };
        stream::iter(links).map(check).buffer_unordered(CHECKS_AT_ONCE).try_collect().await
    }

    async fn wait_until(&self, end: Timestamp) {
        // The clock may be set back, which must not stop the checks for that long.
        let start = time::before(end, 2 * self.round_length());
        while (start..end).contains(&self.checker.context.now()) {
            sleep(POLL_EVERY).await;
        }
    }

    fn round_length(&self) -> Duration {
        self.checker.config.every / ROUNDS_PER_PERIOD
    }
}
