//! What the sink has yet to get: the batches in the spool, and the chores that must come after
//! them. A link that was forgotten before its last clicks arrived would be counted anew.

use std::{
    collections::{BTreeMap, btree_map},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::Duration,
};

use hopwell_core::{
    ClickBatch, Entry,
    ports::{
        Analytics, AnalyticsTask, ClickSink, LinkStore, Spool, Spooled, StoreError, StoreResult,
    },
    time,
};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{
    Context, Wiring,
    cluster::Cluster,
    erasure_clock::{ERASURE_DELAY, ErasureClock},
    random::jittered,
};

const CHORES_AT_ONCE: usize = 500;
const RETRY_AFTER: Duration = Duration::from_secs(1);
const REPLAY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Backlog {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    erasure_clock: Arc<ErasureClock>,
    store: Arc<dyn LinkStore>,
    analytics: Arc<dyn Analytics>,
    sink: Arc<dyn ClickSink>,
    spool: Arc<dyn Spool>,
    spool_bytes: u64,
    last_chore: AtomicI64,
    /// The clicks from before the chore of this number have left memory.
    released: AtomicI64,
    /// For each chore that must still wait, a number below its own, and how many have that.
    holds: Mutex<BTreeMap<i64, usize>>,
    has_grown: Notify,
    /// Is told when clicks have been erased.
    erased: Arc<Notify>,
}

/// Keeps a chore, and those after it, from being done.
pub(crate) struct Hold<'a> {
    backlog: &'a Backlog,
    after: i64,
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        if let btree_map::Entry::Occupied(mut held) = self.backlog.holds.lock().entry(self.after) {
            *held.get_mut() -= 1;
            if *held.get() == 0 {
                held.remove();
            }
        }
    }
}

impl Backlog {
    pub async fn new(wiring: &Wiring, erased: Arc<Notify>) -> Self {
        let left_over = wiring.ports.spool.clicks().await.unwrap_or_default();
        wiring.context.metrics.clicks_spooled.set(left_over as i64);
        let last_chore = wiring.ports.spool.last_chore().await.unwrap_or_default();
        Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            erasure_clock: wiring.erasure_clock.clone(),
            store: wiring.ports.links.clone(),
            analytics: wiring.ports.analytics.clone(),
            sink: wiring.ports.click_sink.clone(),
            spool: wiring.ports.spool.clone(),
            spool_bytes: wiring.config.spool_bytes,
            last_chore: last_chore.into(),
            released: last_chore.into(),
            holds: Mutex::default(),
            has_grown: Notify::new(),
            erased,
        }
    }

    pub async fn spool(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        let (metrics, clicks) = (&self.context.metrics, batch.clicks.len());
        if self.spool.push(batch, self.spool_bytes).await? {
            metrics.clicks_spooled.inc_by(clicks as i64);
            self.has_grown.notify_one();
        } else {
            metrics.clicks_lost.spool_full.add(clicks as u64);
        }
        Ok(())
    }

    pub async fn add(&self, chore: AnalyticsTask) -> StoreResult<Hold<'_>> {
        let hold = {
            let mut holds = self.holds.lock();
            let after = self.last_chore.load(SeqCst);
            *holds.entry(after).or_default() += 1;
            Hold { backlog: self, after }
        };
        self.last_chore.fetch_max(self.spool.push_chore(chore).await?, SeqCst);
        Ok(hold)
    }

    pub fn last_chore_not_held(&self) -> i64 {
        let holds = self.holds.lock();
        holds.keys().next().copied().unwrap_or_else(|| self.last_chore.load(SeqCst))
    }

    pub fn release(&self, through: i64) {
        if self.released.swap(through, SeqCst) < through {
            self.has_grown.notify_one();
        }
    }

    pub async fn keep_up(&self) {
        loop {
            if let Err(error) = self.catch_up().await {
                tracing::warn!(%error, "analytics is failing; clicks wait in the spool");
                while self.catch_up().await.is_err() {
                    sleep(jittered(RETRY_AFTER)).await;
                }
                tracing::info!("analytics has caught up");
            }
            self.has_grown.notified().await;
        }
    }

    pub async fn catch_up(&self) -> StoreResult<()> {
        let released = self.released.load(SeqCst);
        while let Some(spooled) = self.spool.oldest().await? {
            self.replay(spooled).await?;
        }
        let (cluster, background) = (&self.cluster, &self.context.background);
        if self.spool.chores(released, 1).await?.is_empty() {
            return Ok(());
        }
        if cluster.has_others {
            // For the other nodes' clicks.
            background.stopping.run_until_cancelled(cluster.until_others_store_clicks()).await;
        }
        self.sink.until_delivered().await?;
        while self.do_some_chores(released).await? {}
        Ok(())
    }

    async fn replay(&self, Spooled { number, clicks, batch }: Spooled) -> StoreResult<()> {
        let metrics = &self.context.metrics;
        let oldest =
            time::before(self.erasure_clock.last_confirmed(), ClickBatch::LIFETIME - ERASURE_DELAY);
        let lost = match batch {
            None => Some(&metrics.clicks_lost.damaged),
            Some(batch) if batch.made_at < oldest => Some(&metrics.clicks_lost.too_old),
            Some(batch) => {
                let accept = timeout(REPLAY_TIMEOUT, self.sink.accept(Arc::new(batch)));
                accept.await.map_err(StoreError::unavailable)??;
                None
            }
        };
        self.spool.remove(number).await?;
        match lost {
            Some(reason) => reason.add(clicks),
            None => _ = metrics.clicks_stored.inc_by(clicks),
        }
        metrics.clicks_spooled.dec_by(clicks as i64);
        Ok(())
    }

    /// Says whether there were any. They stay in the spool until they are done, and any of them
    /// can be done twice.
    async fn do_some_chores(&self, released: i64) -> StoreResult<bool> {
        let chores = self.spool.chores(released, CHORES_AT_ONCE).await?;
        let Some(&(last, _)) = chores.last() else { return Ok(false) };
        let (mut to_forget, mut to_check) = (Vec::new(), Vec::new());
        for (_, chore) in chores {
            match chore {
                AnalyticsTask::Forget(link, None) => to_forget.push(link),
                AnalyticsTask::Forget(link, Some(key)) => to_check.push((link, key)),
                AnalyticsTask::Reassign { from, to } => self.analytics.reassign(from, to).await?,
            }
        }
        // A deletion that failed, or that a crash prevented, has left its link as it was.
        let (links, keys): (Vec<_>, Vec<_>) = to_check.into_iter().unzip();
        for (link, entry) in links.into_iter().zip(self.store.get_all(keys).await?) {
            to_forget.extend(matches!(entry, Some(Entry::Tombstone(..))).then_some(link));
        }
        self.analytics.forget(&to_forget).await?;
        self.erased.notify_one();
        self.spool.remove_chores(last).await.map(|()| true)
    }
}
