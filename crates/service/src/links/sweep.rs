//! Replaces links that are past `expired_retention` or their time in the bin with tombstones, and
//! removes old idempotency records.
//!
//! Expiry itself is checked when a link is read.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::join};
use hopwell_core::{
    Fate, Link, LinkFilter, Owners, Status,
    ports::{LinkStore, StoreResult},
    time,
};
use jiff::Timestamp;
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::{BIN_RETENTION, Links};
use crate::{Context, Wiring, audit::Actor, cluster::Cluster, erasure_clock::ErasureClock};

const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// Emptying the bin reads all of it, so the links that are due within this time go together.
const BIN_GRACE: Duration = Duration::from_secs(3_600);
const TIDY_EVERY: Duration = Duration::from_secs(1);
const LINKS_AT_ONCE: usize = 200;
const RECORDS_AT_ONCE: usize = 1_000;
/// The pause between batches leaves most of the store's write capacity to users.
const PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Sweeper {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    erasure_clock: Arc<ErasureClock>,
    store: Arc<dyn LinkStore>,
    expired_retention: Option<Duration>,
    links: Arc<Links>,
}

impl Sweeper {
    pub fn start(wiring: &Wiring, links: &Arc<Links>) {
        let sweeper = Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            erasure_clock: wiring.erasure_clock.clone(),
            store: wiring.ports.links.clone(),
            expired_retention: wiring.config.expired_retention,
            links: links.clone(),
        };
        wiring.context.background.until_stopped(async move {
            let work = || join(sweeper.sweep_in_rounds(), sweeper.keep_store_tidy()).map(drop);
            sweeper.cluster.while_leading(work).await;
        });
    }

    async fn sweep_in_rounds(&self) {
        let mut rounds = interval(SWEEP_EVERY);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut oldest_in_bin = Timestamp::MIN;
        loop {
            rounds.tick().await;
            log_failure(self.empty_bin(&mut oldest_in_bin).await);
            log_failure(self.sweep().await.and(self.purge_idempotency_records().await));
        }
    }

    async fn keep_store_tidy(&self) {
        if !self.cluster.has_other_nodes {
            return;
        }
        let mut is_failing = false;
        loop {
            let outcome = self.tidy().await;
            if !std::mem::replace(&mut is_failing, outcome.is_err()) {
                log_failure(outcome);
            }
            sleep(TIDY_EVERY).await;
        }
    }

    async fn tidy(&self) -> StoreResult<()> {
        for key in self.store.tidy().await? {
            self.links.writer.purge_again(&key).await?;
        }
        Ok(())
    }

    async fn sweep(&self) -> StoreResult<()> {
        let Some(retention) = self.expired_retention else { return Ok(()) };
        loop {
            let cutoff = time::before(self.erasure_clock.now().await, retention);
            let links = self.store.expired_by(cutoff, LINKS_AT_ONCE).await?;
            if links.is_empty() {
                return Ok(());
            }
            // A link that has been revived since it was read is spared.
            let swept = self.links.bury_all(Actor::default(), links, Fate::Expired).await?;
            self.context.metrics.links_swept.inc_by(swept as u64);
            sleep(PAUSE).await;
        }
    }

    /// `oldest` is a time before which no link that is still in the bin was put there.
    async fn empty_bin(&self, oldest: &mut Timestamp) -> StoreResult<()> {
        let confirmed = self.erasure_clock.now().await;
        let cutoff = time::before(confirmed, BIN_RETENTION);
        if cutoff < time::after(*oldest, BIN_GRACE) {
            return Ok(());
        }
        let filter = LinkFilter::default().with_status(Some(Status::InBin));
        let binned_at = |link: &Link| link.settings.extra.binned_at.unwrap_or(Timestamp::MAX);
        let (mut after, mut oldest_left) = (None, confirmed);
        loop {
            let page = self.links.page(Owners::All, filter.clone(), after, LINKS_AT_ONCE).await?;
            let (due, left): (Vec<_>, Vec<_>) =
                page.links.into_iter().partition(|link| binned_at(link) <= cutoff);
            oldest_left = left.iter().map(binned_at).fold(oldest_left, Timestamp::min);
            if !due.is_empty() {
                let count = due.len();
                // A link that has changed since it was read is looked at again in the next round.
                if self.links.bury_all(Actor::default(), due, Fate::Deleted).await? < count {
                    oldest_left = Timestamp::MIN;
                }
            }
            after = page.next;
            if after.is_none() {
                *oldest = oldest_left;
                return Ok(());
            }
            sleep(PAUSE).await;
        }
    }

    async fn purge_idempotency_records(&self) -> StoreResult<()> {
        let (store, now) = (&self.store, self.erasure_clock.now().await);
        while store.purge_idempotency_records(now, RECORDS_AT_ONCE).await? > 0 {
            sleep(PAUSE).await;
        }
        Ok(())
    }
}

fn log_failure(outcome: StoreResult<()>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "the sweeper will try again later");
    }
}
