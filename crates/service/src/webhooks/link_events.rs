//! The events of links. Links and jobs may be in different stores, so no transaction covers both.
//!
//! An event is queued before its write, due much later. The write's success makes it due at once,
//! and a conflict removes it. After a crash in between, it checks whether the write happened.

use std::{slice, sync::Arc};

use hopwell_core::{
    Change, DamagedLink, Entry, Link, LinkId, OwnerId, PublicUrl, UserId,
    ports::{Analytics, Job, Jobs, LinkStore, StoreResult, Write},
    time,
    webhook::Event,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::coop::consume_budget;

use super::{
    Subscriptions,
    events::{link_data, names_of},
    message::{Message, Stream},
};
use crate::{
    Context, Wiring,
    domains::DomainTable,
    jobs::{StoredKey, WRITES_SETTLE_WITHIN},
    links::LinkView,
    watchdog::HealthReader,
};

/// One write of the directory holds at most this many jobs.
const JOBS_AT_ONCE: usize = 250;

#[derive(Clone, Copy)]
pub(crate) enum LinkWrite<'a> {
    Create(&'a Link),
    Update(&'a Link, &'a Change),
    Delete(&'a Link),
    DeleteDamaged(&'a DamagedLink),
}

/// How to tell whether a write happened.
#[derive(Serialize, Deserialize)]
#[serde(tag = "write", rename_all = "snake_case")]
pub(super) enum Check {
    Create { key: StoredKey, id: LinkId },
    Update { key: StoredKey, version: u32, at: Timestamp, by: Option<UserId> },
    Delete { key: StoredKey },
}

pub(crate) struct LinkEvents {
    context: Arc<Context>,
    jobs: Arc<dyn Jobs>,
    analytics: Arc<dyn Analytics>,
    domains: Arc<DomainTable>,
    subscriptions: Arc<Subscriptions>,
    health: HealthReader,
    link_json: fn(LinkView, &PublicUrl) -> Value,
}

/// The queued events of some writes. Each has its write's index, its jobs, and their payload
/// without the check.
#[derive(Default)]
pub(crate) struct Queued(Vec<(usize, Vec<Job>, String)>);

impl LinkWrite<'_> {
    /// Returns the event and the workspaces that hear of it.
    fn event(self) -> (Event, [Option<OwnerId>; 2]) {
        match self {
            Self::Create(link) => (Event::LinkCreated, [link.owner, None]),
            Self::Update(link, change) if link.is_binned() => {
                let is_new_there = change.fields.contains_key("binned_at");
                (Event::LinkDeleted, [link.owner.filter(|_| is_new_there), None])
            }
            Self::Update(link, change) => {
                let moved = change.fields.get("owner_id");
                let former = moved.and_then(|moved| moved.from.as_str()?.parse().ok());
                (Event::LinkUpdated, [link.owner, former])
            }
            Self::Delete(link) => {
                (Event::LinkDeleted, [link.owner.filter(|_| !link.is_binned()), None])
            }
            Self::DeleteDamaged(link) => (Event::LinkDeleted, [link.owner, None]),
        }
    }

    fn check(self) -> Check {
        match self {
            Self::Create(Link { key, id, .. }) => {
                Check::Create { key: StoredKey::new(key), id: *id }
            }
            Self::Update(link, &Change { version, at, by, .. }) => {
                Check::Update { key: StoredKey::new(&link.key), version, at, by }
            }
            Self::Delete(Link { key, .. }) | Self::DeleteDamaged(DamagedLink { key, .. }) => {
                Check::Delete { key: StoredKey::new(key) }
            }
        }
    }
}

impl Check {
    pub async fn has_happened(&self, links: &dyn LinkStore) -> StoreResult<bool> {
        let (Self::Create { key, .. } | Self::Update { key, .. } | Self::Delete { key }) = self;
        Ok(match (self, links.get(&key.to_key()).await?) {
            (Self::Delete { .. }, entry) => matches!(entry, Some(Entry::Tombstone(..))),
            (Self::Create { id, .. }, Some(Entry::Live(link))) => link.id == *id,
            (&Self::Update { version, at, by, .. }, Some(Entry::Live(link))) => {
                let change = links.history(&link, version + 1, 1).await?.pop();
                change.is_some_and(|it| (it.version, it.at, it.by) == (version, at, by))
            }
            (_, Some(Entry::Alias(..))) => false,
            // What would tell has been erased, and an event too many is better than one too few.
            (_, entry) => entry.is_some(),
        })
    }
}

impl LinkEvents {
    pub fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            jobs: wiring.ports.directory.clone(),
            analytics: wiring.ports.analytics.clone(),
            domains: wiring.domains.clone(),
            subscriptions: wiring.subscriptions.clone(),
            health: HealthReader::new(wiring),
            link_json: wiring.config.link_json,
        }
    }

    /// If this fails, the writes must not be made.
    pub async fn before(&self, writes: &[LinkWrite<'_>]) -> StoreResult<Queued> {
        let (table, mut queued) = (self.subscriptions.table(), Queued::default());
        for (index, &write) in writes.iter().enumerate() {
            let (event, owners) = write.event();
            let webhooks = Vec::from_iter(owners.iter().flat_map(|&it| table.receivers(it, event)));
            if webhooks.is_empty() {
                continue;
            }
            let (now, (link, data)) = (self.context.now(), Box::pin(self.data(write)).await);
            let mut message = Message { link, ..Message::new(event.name(), now, data) };
            let confirmed = message.payload();
            message.check = Some(write.check());
            let jobs =
                message.jobs(webhooks, Stream::Changes, time::after(now, WRITES_SETTLE_WITHIN));
            queued.0.push((index, jobs, confirmed));
            consume_budget().await;
        }
        let jobs = Vec::from_iter(queued.0.iter().flat_map(|(_, jobs, _)| jobs.iter().cloned()));
        for some in jobs.chunks(JOBS_AT_ONCE) {
            self.jobs.put_jobs(some).await?;
        }
        Ok(queued)
    }

    /// `outcome` gives a write's result by its index, or `None` if that is not known.
    pub async fn after(&self, queued: Queued, outcome: impl Fn(usize) -> Option<Write>) {
        let (mut confirmed, mut needless) = (Vec::new(), Vec::new());
        for (index, jobs, payload) in queued.0 {
            let due_at = time::whole_microseconds(self.context.now());
            match outcome(index) {
                Some(Write::Applied) => confirmed.extend(jobs.into_iter().map(|job| Job {
                    payload: payload.clone(),
                    due_at,
                    ..job
                })),
                Some(Write::Conflict) => needless.extend(jobs),
                None => {}
            }
        }
        // A job that is left as it is makes its own check later.
        for some in confirmed.chunks(JOBS_AT_ONCE) {
            if let Err(error) = self.jobs.put_jobs(some).await {
                tracing::warn!(%error, "an event will reach its webhook late");
            }
        }
        for some in needless.chunks(JOBS_AT_ONCE) {
            let _ = self.jobs.remove_jobs(some).await;
        }
    }

    async fn data(&self, write: LinkWrite<'_>) -> (Option<LinkId>, Value) {
        let public_url = &self.domains.public_url;
        let (link, clicks) = match write {
            LinkWrite::Create(link) => (link, Some(link.import.map_or(0, |import| import.clicks))),
            LinkWrite::Update(link, _) | LinkWrite::Delete(link) => {
                let totals = self.analytics.lifetime_totals(&[link.id]).await.unwrap_or_default();
                (link, totals.first().map(|totals| totals.people))
            }
            LinkWrite::DeleteDamaged(link) => {
                return (link.id, names_of(&link.key, link.owner, public_url));
            }
        };
        let mut view = LinkView::new(link.clone(), clicks, &self.domains, self.context.now());
        if !matches!(write, LinkWrite::Create(_)) {
            // An event without the link's health is better than no write.
            let _ = self.health.add_to(slice::from_mut(&mut view)).await;
        }
        (Some(link.id), link_data(view, self.link_json, public_url))
    }
}
