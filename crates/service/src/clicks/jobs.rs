//! The jobs that erase a deleted link's clicks, and that take a moved link's clicks to its new
//! workspace.
//!
//! Each first waits for the clicks that are on their way to analytics. Otherwise an erased link's
//! last clicks would be counted anew.

use std::{slice, sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Entry, JobId, Link, LinkFilter, LinkId, LinkKey, LinkQuery, LinkRef, OwnerId,
    ports::{Analytics, Directory, Job, LinkStore, Spool, StoreResult},
};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::Clicks;
use crate::{
    Context, Wiring,
    jobs::{BACKOFF, Failure, JobQueue, Runner, StoredKey, WRITES_SETTLE_WITHIN},
};

const ERASE: &str = "erase clicks";
const REASSIGN: &str = "reassign clicks";
/// No job is put off for this long, even on a node whose clock is wrong.
const NEVER_DUE_AFTER: Duration = Duration::from_secs(365 * 86_400);
const BATCH_LIMIT: usize = 500;
const REASSIGNMENTS_AT_ONCE: usize = 50;

#[derive(Serialize, Deserialize)]
struct Erasure {
    link: LinkId,
    /// With a key, the clicks are erased only if that key has become a tombstone.
    key: Option<StoredKey>,
}

#[derive(Serialize, Deserialize)]
struct Reassignment {
    to: OwnerId,
    /// A job from the first release has no keys, and covers all links of `to`.
    keys: Option<Vec<StoredKey>>,
}

/// The links of the waiting jobs. Analytics may still count them for the wrong owner.
#[derive(Default)]
pub(crate) struct Unsettled {
    pub deleted: Vec<LinkId>,
    /// Links that are being deleted. That may have failed.
    pub being_deleted: Vec<(LinkId, LinkKey)>,
    /// Links that are being moved. That may have failed too.
    pub being_moved: Vec<LinkKey>,
}

#[derive(Clone)]
pub(crate) struct ClickJobs(JobQueue);

impl ClickJobs {
    pub fn start(wiring: &Wiring, clicks: &Arc<Clicks>) -> Self {
        let (jobs, ports) = (Self(JobQueue::new(wiring)), &wiring.ports);
        let (analytics, links) = (ports.analytics.clone(), ports.links.clone());
        let context = wiring.context.clone();
        jobs.0.start(Reassign {
            context,
            clicks: clicks.clone(),
            analytics: analytics.clone(),
            links: links.clone(),
            directory: ports.directory.clone(),
        });
        jobs.0.start(Erase {
            clicks: clicks.clone(),
            analytics,
            links,
            directory: ports.directory.clone(),
        });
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
        let job = self.0.job(ERASE, &erasure, WRITES_SETTLE_WITHIN);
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

    /// Queues a reassignment before its links are moved. They must stay if this fails.
    pub async fn reassign_later(&self, keys: &[&LinkKey], to: OwnerId) -> StoreResult<Job> {
        let keys = Some(keys.iter().copied().map(StoredKey::new).collect());
        let job = self.0.job(REASSIGN, &Reassignment { to, keys }, WRITES_SETTLE_WITHIN);
        self.0.store.put_jobs(slice::from_ref(&job)).await.map(|()| job)
    }

    pub async fn reassign_now(&self, job: Job) {
        if let Err(error) =
            self.0.store.put_jobs(&[Job { due_at: self.0.after(Duration::ZERO), ..job }]).await
        {
            tracing::warn!(%error, "moved links' clicks will reach their new workspace late");
        }
    }

    /// Returns `None` if the jobs are about `limit` links or more, or do not say which.
    pub async fn unsettled(&self, limit: usize) -> StoreResult<Option<Unsettled>> {
        let (store, ever) = (&self.0.store, self.0.after(NEVER_DUE_AFTER));
        let erasures = store.due_jobs(ERASE, ever, limit).await?;
        let reassignments = store.due_jobs(REASSIGN, ever, limit).await?;
        let mut unsettled = Unsettled::default();
        for job in &erasures {
            match serde_json::from_str(&job.payload) {
                Ok(Erasure { link, key: None }) => unsettled.deleted.push(link),
                Ok(Erasure { link, key: Some(key) }) => {
                    unsettled.being_deleted.push((link, key.to_key()));
                }
                Err(_) => return Ok(None),
            }
        }
        for job in &reassignments {
            let Ok(Reassignment { keys: Some(keys), .. }) = serde_json::from_str(&job.payload)
            else {
                return Ok(None);
            };
            unsettled.being_moved.extend(keys.iter().map(StoredKey::to_key));
        }
        Ok((erasures.len() + unsettled.being_moved.len() < limit).then_some(unsettled))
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
    directory: Arc<dyn Directory>,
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
        let entries = match Vec::from_iter(keys) {
            keys if keys.is_empty() => Vec::new(),
            keys => self.links.get_all(keys).await?,
        };
        let mut entries = entries.into_iter();
        // A deletion that failed, or that a crash prevented, has left its link as it was.
        let is_deleted = |erasure: &&Erasure| {
            erasure.key.is_none() || matches!(entries.next(), Some(Some(Entry::Tombstone(..))))
        };
        let deleted = Vec::from_iter(batch.iter().filter(is_deleted).map(|erasure| erasure.link));
        if !deleted.is_empty() {
            self.clicks.until_delivered().await?;
            self.analytics.forget(&deleted).await?;
            self.directory.forget_late_visits(&deleted).await?;
            self.directory.forget_health(&deleted).await?;
            self.directory.forget_conversions(&deleted).await?;
            self.directory.remove_shares_of_links(&deleted).await?;
            self.clicks.erased.notify_one();
        }
        Ok(())
    }
}

struct Reassign {
    directory: Arc<dyn Directory>,
    context: Arc<Context>,
    clicks: Arc<Clicks>,
    analytics: Arc<dyn Analytics>,
    links: Arc<dyn LinkStore>,
}

impl Reassign {
    /// It skips a link that is not in `to`, so jobs may run in any order, and after a failed move.
    async fn reassign(&self, links: impl Iterator<Item = Link>, to: OwnerId) -> StoreResult<()> {
        let moved = Vec::from_iter(
            links.filter(|link| link.owner == Some(to)).map(|link| LinkRef::from(&link)),
        );
        self.directory
            .move_conversions(&Vec::from_iter(moved.iter().map(|link| link.id)), to)
            .await?;
        self.analytics.reassign(&moved).await
    }

    async fn reassign_all_of(&self, to: OwnerId) -> StoreResult<()> {
        let (filter, limit, now) = (LinkFilter::default(), BATCH_LIMIT, self.context.now());
        let mut query =
            LinkQuery { owners: to.into(), filter, after: None, limit, scan_limit: limit, now };
        loop {
            let page = self.links.list(&query).await?;
            self.reassign(page.links.into_iter(), to).await?;
            query.after = page.next;
            if query.after.is_none() {
                return Ok(());
            }
        }
    }
}

#[async_trait]
impl Runner for Reassign {
    type Payload = Reassignment;

    fn kind(&self) -> &str {
        REASSIGN
    }

    fn batch_limit(&self) -> usize {
        REASSIGNMENTS_AT_ONCE
    }

    async fn run(&self, batch: &[Reassignment]) -> Result<(), Failure> {
        self.clicks.until_delivered().await?;
        for Reassignment { to, keys } in batch {
            let Some(keys) = keys else {
                self.reassign_all_of(*to).await?;
                continue;
            };
            let entries = self.links.get_all(keys.iter().map(StoredKey::to_key).collect()).await?;
            self.reassign(entries.into_iter().flatten().filter_map(Entry::into_link), *to).await?;
        }
        Ok(())
    }
}
