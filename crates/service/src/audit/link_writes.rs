//! Records every deletion, restoration and move of a link, even across a crash.
//!
//! Links and the audit log may be in different stores, so no transaction covers both. Each event is
//! first queued as a job. Storing the event removes the job, and a job that is left over checks
//! whether its write happened.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use hopwell_core::{
    AuditEvent, AuditEventId, Entry, JobId, Link, LinkId, LinkKey,
    ports::{AuditLog, Job, LinkStore, StoreResult, Write},
};
use serde::{Deserialize, Serialize};

use crate::{
    Wiring,
    jobs::{Failure, JobQueue, Runner, StoredKey, WRITES_SETTLE_WITHIN},
};

const KIND: &str = "audit link";
const BATCH_LIMIT: usize = 100;

/// An event whose write is about to be made.
#[derive(Serialize, Deserialize)]
pub(crate) struct LinkEvent {
    event: AuditEvent,
    key: StoredKey,
    /// The version that the write makes, or `None` for an erasure.
    version: Option<u32>,
}

impl LinkEvent {
    pub fn of_deletion(event: AuditEvent, key: &LinkKey, link: Option<LinkId>) -> Self {
        let id = link.map_or(event.id, |link| event_id(link, 0));
        Self { event: AuditEvent { id, ..event }, key: StoredKey::new(key), version: None }
    }

    pub fn of_move(event: AuditEvent, moved: &Link) -> Self {
        Self::of_change(AuditEvent { to_workspace: moved.owner, ..event }, moved)
    }

    /// For a link that goes into the bin, out of it, or to another workspace.
    pub fn of_change(event: AuditEvent, changed: &Link) -> Self {
        let event = AuditEvent { id: event_id(changed.id, changed.version), ..event };
        Self { event, key: StoredKey::new(&changed.key), version: Some(changed.version) }
    }
}

/// Derives the id from the write, so that a write which is tried twice is recorded once.
fn event_id(link: LinkId, version: u32) -> AuditEventId {
    AuditEventId::from_bytes(
        (u128::from_be_bytes(link.to_bytes()) ^ u128::from(version)).to_be_bytes(),
    )
}

#[derive(Clone)]
pub(crate) struct LinkRecorder {
    queue: JobQueue,
    log: Arc<dyn AuditLog>,
    links: Arc<dyn LinkStore>,
}

impl LinkRecorder {
    pub fn start(wiring: &Wiring) -> Self {
        let (log, links) = (wiring.ports.directory.clone(), wiring.ports.links.clone());
        let recorder = Self { queue: JobQueue::new(wiring), log, links };
        recorder.queue.start(recorder.clone());
        recorder
    }

    /// Makes the writes concurrently, and records the event of each one that is applied. Returns how
    /// many were.
    pub async fn write_all<F: Future<Output = StoreResult<Write>>>(
        &self,
        writes: Vec<(LinkEvent, F)>,
    ) -> StoreResult<usize> {
        let (events, writes): (Vec<_>, Vec<_>) = writes.into_iter().unzip();
        let job = |event: &LinkEvent| Job {
            id: JobId::from_bytes(event.event.id.to_bytes()),
            ..self.queue.job(KIND, event, WRITES_SETTLE_WITHIN)
        };
        let jobs = Vec::from_iter(events.iter().map(job));
        self.queue.store.put_jobs(&jobs).await?;
        let (mut applied, mut needless, mut failure) = (Vec::new(), Vec::new(), None);
        for ((event, job), outcome) in events.into_iter().zip(jobs).zip(join_all(writes).await) {
            match outcome {
                Ok(Write::Applied) => applied.push(event.event),
                Ok(Write::Conflict) => needless.push(job),
                Err(error) => failure = Some(error),
            }
        }
        if !applied.is_empty()
            && let Err(error) = self.log.add_events(&applied).await
        {
            tracing::warn!(%error, "an audit event will be stored late");
        }
        if !needless.is_empty() {
            // A job that stays finds that its write was not made.
            let _ = self.queue.store.remove_jobs(&needless).await;
        }
        failure.map_or(Ok(applied.len()), Err)
    }

    /// Returns the event to record, or `None` if its write did not happen.
    async fn check(
        &self,
        LinkEvent { event, key, version }: &LinkEvent,
    ) -> StoreResult<Option<AuditEvent>> {
        Ok(match (self.links.get(&key.to_key()).await?, *version) {
            (Some(Entry::Tombstone(..)), None) => Some(event.clone()),
            (Some(Entry::Live(link)), Some(version)) => {
                let change = self.links.history(&link, version + 1, 1).await?.pop();
                let is_ours = change.is_some_and(|change| {
                    let field = if event.to_workspace.is_some() { "owner_id" } else { "binned_at" };
                    change.fields.contains_key(field)
                        && change.version == version
                        && change.by == event.actor
                });
                is_ours.then(|| event.clone())
            }
            // The history that would tell has been erased with the link.
            (Some(_), Some(_)) => Some(event.clone().with("unconfirmed", true)),
            _ => None,
        })
    }
}

#[async_trait]
impl Runner for LinkRecorder {
    type Payload = LinkEvent;

    fn kind(&self) -> &str {
        KIND
    }

    fn batch_limit(&self) -> usize {
        BATCH_LIMIT
    }

    async fn run(&self, batch: &[LinkEvent]) -> Result<(), Failure> {
        let mut events = Vec::new();
        for pending in batch {
            events.extend(self.check(pending).await?);
        }
        Ok(self.log.add_events(&events).await?)
    }
}
