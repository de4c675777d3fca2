//! Collects the clicks that webhooks want, and queues them in batches. It runs after the clicks have
//! left the redirect's path.

use std::{collections::HashMap, mem::take, sync::Arc, time::Duration};

use hopwell_core::{
    Click, Dimension, OwnerId, PublicUrl, Visitor, WebhookId,
    ports::{Directory, Job, StoreError, StoreResult},
    site, time,
    webhook::Event,
};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{task::spawn_blocking, time::sleep};

use super::{
    Subscriptions,
    events::names_of,
    message::{MAX_DATA_BYTES, Message, Stream, raw_json},
};
use crate::{
    Context, Wiring,
    stats::{REFERRER_SITE, breakdowns},
};

const QUEUE_EVERY: Duration = Duration::from_secs(2);
/// These are per round, and a click counts once for each webhook that gets it.
const MAX_PER_WORKSPACE: usize = 5_000;
const MAX_IN_ALL: usize = 25_000;
const JOBS_AT_ONCE: usize = 16;

pub(crate) struct ClickEvents {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    subscriptions: Arc<Subscriptions>,
    public_url: PublicUrl,
    collected: Mutex<Collected>,
    /// The jobs that the directory has not taken yet. They keep their ids for the next attempt.
    unsent: tokio::sync::Mutex<Vec<Job>>,
}

#[derive(Default)]
struct Collected {
    by_owner: HashMap<OwnerId, OfWorkspace>,
    copies: usize,
}

struct OfWorkspace {
    webhooks: Vec<WebhookId>,
    clicks: Vec<Click>,
    dropped: u64,
}

impl ClickEvents {
    pub fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            subscriptions: wiring.subscriptions.clone(),
            public_url: wiring.config.public_url.clone(),
            collected: Mutex::default(),
            unsent: Default::default(),
        }
    }

    pub fn collect(&self, clicks: &[Click]) {
        let table = self.subscriptions.table();
        if !table.is_wanted(Event::LinkClicked) {
            return;
        }
        let Collected { by_owner, copies } = &mut *self.collected.lock();
        for click in clicks {
            let mut webhooks = table.receivers(click.link.owner, Event::LinkClicked).peekable();
            let Some(owner) = webhooks.peek().and(click.link.owner) else { continue };
            let own = by_owner.entry(owner).or_insert_with(|| OfWorkspace {
                webhooks: webhooks.collect(),
                clicks: Vec::new(),
                dropped: 0,
            });
            if own.clicks.len() * own.webhooks.len() < MAX_PER_WORKSPACE && *copies < MAX_IN_ALL {
                own.clicks.push(click.clone());
                *copies += own.webhooks.len();
            } else {
                own.dropped += 1;
            }
        }
    }

    /// Ends at shutdown, but not in the middle of a round, which would lose its clicks.
    pub async fn keep_queueing(&self) {
        let stopping = &self.context.background.stopping;
        while stopping.run_until_cancelled(sleep(QUEUE_EVERY)).await.is_some() {
            if let Err(error) = self.queue().await {
                tracing::debug!(%error, "clicks for webhooks are waiting in memory");
            }
        }
    }

    pub async fn queue(&self) -> StoreResult<()> {
        let mut unsent = self.unsent.lock().await;
        self.put(&mut unsent).await?;
        let collected = take(&mut *self.collected.lock()).by_owner;
        if collected.is_empty() {
            return Ok(());
        }
        let dropped = collected.values().filter(|own| own.dropped > 0);
        let dropped = dropped.flat_map(|own| own.webhooks.iter().map(|&id| (id, own.dropped)));
        let dropped = Vec::from_iter(dropped);
        self.context.metrics.shed.webhook_event.inc_by(dropped.iter().map(|it| it.1).sum());
        // Writing this much JSON would delay the redirects on this thread.
        let (public_url, now) = (self.public_url.clone(), self.context.now());
        let write = move || collected.values().flat_map(|own| own.jobs(&public_url, now)).collect();
        *unsent = spawn_blocking(write).await.map_err(StoreError::unavailable)?;
        self.put(&mut unsent).await?;
        for (id, count) in dropped {
            self.directory.add_dropped(id, count).await?;
        }
        Ok(())
    }

    async fn put(&self, jobs: &mut Vec<Job>) -> StoreResult<()> {
        while !jobs.is_empty() {
            let rest = jobs.len().saturating_sub(JOBS_AT_ONCE);
            self.directory.put_jobs(&jobs[rest..]).await?;
            jobs.truncate(rest);
        }
        Ok(())
    }
}

impl OfWorkspace {
    fn jobs(&self, public_url: &PublicUrl, now: Timestamp) -> Vec<Job> {
        let (mut clicks, mut jobs) = (self.clicks.iter().peekable(), Vec::new());
        while clicks.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while bytes < MAX_DATA_BYTES
                && let Some(click) = clicks.next()
            {
                let click = raw_json(&click_json(click, public_url));
                bytes += click.get().len();
                batch.push(click);
            }
            let data = HashMap::from([("clicks", batch)]);
            let message = Message::new(Event::LinkClicked.name(), now, data);
            jobs.extend(message.jobs(self.webhooks.iter().copied(), Stream::Clicks, now));
        }
        jobs
    }
}

/// It leaves out the visitor's hash, with which a receiver could follow a person from link to link.
fn click_json(Click { link, at, visitor, traits }: &Click, public_url: &PublicUrl) -> Value {
    let mut click = names_of(&link.key, link.owner, public_url);
    click["at"] = json!(time::whole_seconds(*at));
    click["is_bot"] = json!(*visitor == Visitor::Bot);
    for by in breakdowns() {
        click[by.name] = match by == REFERRER_SITE {
            true => site::of(&traits[Dimension::REFERRER]).into(),
            false => traits[by].as_str().into(),
        };
    }
    click
}
