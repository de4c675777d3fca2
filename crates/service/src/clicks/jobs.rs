//! The jobs that erase a deleted link's clicks, and that rank a removed user's links as their new owner's.
//!
//! Each first waits for the clicks that are on their way to analytics. Otherwise an erased link's
//! last clicks would be counted anew.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Entry, JobId, LinkId, LinkKey, UserId,
    ports::{Analytics, Job, LinkStore, Spool, StoreResult},
};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::Clicks;
use crate::{
    Wiring,
    jobs::{BACKOFF, Failure, JobQueue, Runner, StoredKey},
};

const ERASE: &str = "erase clicks";
const REASSIGN: &str = "reassign clicks";
const BATCH_LIMIT: usize = 500;
/// If a deletion's outcome is unknown, its erasure runs after this long. By then even a write that
/// the store completes late has reached every region.
const ERASE_AT_THE_LATEST: Duration = Duration::from_secs(600);

#[derive(Serialize, Deserialize)]
struct Erasure {
    link: LinkId,
    /// With a key, the clicks are erased only if that key has become a tombstone.
    key: Option<StoredKey>,
}

#[derive(Serialize, Deserialize)]
struct Reassignment {
    from: UserId,
    to: UserId,
}

#[derive(Clone)]
pub(crate) struct ClickJobs(JobQueue);

impl ClickJobs {
    pub fn start(wiring: &Wiring, clicks: &Arc<Clicks>) -> Self {
        let (jobs, ports) = (Self(JobQueue::new(wiring)), &wiring.ports);
        let (analytics, links) = (ports.analytics.clone(), ports.links.clone());
        jobs.0.start(Reassign { clicks: clicks.clone(), analytics: analytics.clone() });
        jobs.0.start(Erase { clicks: clicks.clone(), analytics, links });
        let (this, spool) = (jobs.clone(), ports.spool.clone());
        wiring.context.background.until_stopped(async move {
            let mut backoff = BACKOFF;
            while this.take_over_from(&*spool).await.is_err() {
                sleep(backoff.next_delay()).await;
            }
        });
        jobs
    }

    /// Queues an erasure before its link is deleted. The link must stay if this fails.
    pub async fn erase_later(&self, link: LinkId, key: &LinkKey) -> StoreResult<(LinkId, JobId)> {
        let erasure = Erasure { link, key: Some(StoredKey::new(key)) };
        let job = self.0.job(ERASE, &erasure, ERASE_AT_THE_LATEST);
        let id = job.id;
        self.0.store.put_jobs(&[job]).await.map(|()| (link, id))
    }

    /// Makes the erasure due and unconditional, once the link is deleted and no longer cached.
    pub async fn erase_now(&self, (link, id): (LinkId, JobId)) {
        let job = Job { id, ..self.0.job(ERASE, &Erasure { link, key: None }, Duration::ZERO) };
        if let Err(error) = self.0.store.put_jobs(&[job]).await {
            tracing::warn!(%error, "a link's clicks will be erased late");
        }
    }

    pub async fn reassign(&self, from: UserId, to: UserId) -> StoreResult<()> {
        let job = self.0.job(REASSIGN, &Reassignment { from, to }, Duration::ZERO);
        self.0.store.put_jobs(&[job]).await
    }

    /// Moves the jobs that an earlier release left in the spool to the queue.
    async fn take_over_from(&self, spool: &dyn Spool) -> StoreResult<()> {
        while let old @ [_, ..] = &spool.old_jobs(BATCH_LIMIT).await?[..] {
            let job = |(kind, payload): &(String, String)| Job {
                payload: payload.clone(),
                ..self.0.job(kind, &(), Duration::ZERO)
            };
            self.0.store.put_jobs(&Vec::from_iter(old.iter().map(job))).await?;
            spool.remove_old_jobs(old.len()).await?;
        }
        Ok(())
    }
}

struct Erase {
    clicks: Arc<Clicks>,
    analytics: Arc<dyn Analytics>,
    links: Arc<dyn LinkStore>,
}

#[async_trait]
impl Runner for Erase {
    type Payload = Erasure;

    fn kind(&self) -> &str {
        ERASE
    }

    fn batch_limit(&self) -> usize {
        BATCH_LIMIT
    }

    async fn run(&self, batch: &[Erasure]) -> Result<(), Failure> {
        let keys = batch.iter().filter_map(|erasure| erasure.key.as_ref().map(StoredKey::to_key));
        let mut entries = self.links.get_all(keys.collect()).await?.into_iter();
        // A deletion that failed, or that a crash prevented, has left its link as it was.
        let is_deleted = |erasure: &&Erasure| {
            erasure.key.is_none() || matches!(entries.next(), Some(Some(Entry::Tombstone(..))))
        };
        let deleted = Vec::from_iter(batch.iter().filter(is_deleted).map(|erasure| erasure.link));
        if !deleted.is_empty() {
            self.clicks.until_delivered().await?;
            self.analytics.forget(&deleted).await?;
            self.clicks.erased.notify_one();
        }
        Ok(())
    }
}

struct Reassign {
    clicks: Arc<Clicks>,
    analytics: Arc<dyn Analytics>,
}

#[async_trait]
impl Runner for Reassign {
    type Payload = Reassignment;

    fn kind(&self) -> &str {
        REASSIGN
    }

    fn batch_limit(&self) -> usize {
        1
    }

    /// It retries in place, because links that pass through two new owners must do so in order.
    async fn run(&self, batch: &[Reassignment]) -> Result<(), Failure> {
        for &Reassignment { from, to } in batch {
            let reassign = || async {
                self.clicks.until_delivered().await?;
                self.analytics.reassign(from, to).await
            };
            let mut backoff = BACKOFF;
            while let Err(error) = reassign().await {
                tracing::warn!(kind = REASSIGN, %error, "a job will be tried again");
                sleep(backoff.next_delay()).await;
            }
        }
        Ok(())
    }
}
