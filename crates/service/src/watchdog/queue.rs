//! The checks of new and changed links, and the repeats after a failure.
//!
//! A check is queued after its write, so that it never slows a create. The schedule makes up for one
//! that a crash loses. Each author has a kind of job, so that nobody waits behind another's links.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use hopwell_core::{
    Change, Entry, Link,
    ports::{Job, StoreResult},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use super::check::{Checker, Trigger};
use crate::{
    Context, Wiring,
    jobs::{JobQueue, StoredKey, job_id},
};

pub(super) const KIND: &str = "check ";
const LIFETIME: Duration = Duration::from_secs(7 * 86_400);
const POLL_EVERY: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);
const MAX_UNSTORED: usize = 10_000;
const MAX_PER_AUTHOR: u64 = 10_000;
const JOBS_PER_WRITE: usize = 250;
const AUTHORS_AT_ONCE: usize = 16;
const CHECKS_PER_AUTHOR: usize = 4;
/// The fields, by their names in the history, on which a check depends.
const WATCHED_FIELDS: [&str; 8] = [
    "long_url",
    "rules",
    "split",
    "fallback_url",
    "fallback_when_broken",
    "skip_health_checks",
    "max_clicks",
    "has_password",
];

#[derive(Serialize, Deserialize)]
struct Payload {
    key: StoredKey,
    trigger: Trigger,
}

/// A link has one job at most.
pub(super) fn job(queue: &JobQueue, link: &Link, trigger: Trigger, delay: Duration) -> Job {
    let author = link.authors().latest().map_or("anonymous".into(), |user| user.to_string());
    let kind = format!("{KIND}{author}{}", if trigger == Trigger::Import { " import" } else { "" });
    let job = queue.job(&kind, &Payload { key: StoredKey::new(&link.key), trigger }, delay);
    Job { id: job_id(KIND, &link.id.to_string()), expires_at: Some(queue.after(LIFETIME)), ..job }
}

pub(crate) struct CheckQueue {
    context: Arc<Context>,
    queue: JobQueue,
    unstored: Mutex<Vec<Job>>,
}

impl CheckQueue {
    /// Returns `None` while the watchdog is off.
    pub fn start(wiring: &Wiring) -> Option<Arc<Self>> {
        wiring.config.watchdog.as_ref()?;
        let (context, queue) = (wiring.context.clone(), JobQueue::new(wiring));
        let checks = Arc::new(Self { context, queue, unstored: Mutex::default() });
        let this = checks.clone();
        wiring.context.background.to_completion(async move {
            let stopping = &this.context.background.stopping;
            let mut is_running = true;
            while is_running {
                is_running = stopping.run_until_cancelled(sleep(POLL_EVERY)).await.is_some();
                let jobs = take(&mut *this.unstored.lock());
                let (count, stored) =
                    (jobs.len(), timeout(5 * PAUSE_AFTER_FAILURE, this.store(jobs)));
                let stored = stored.await.ok().and_then(Result::ok).unwrap_or(0);
                this.context.metrics.shed.destination_check.inc_by((count - stored) as u64);
            }
        });
        Some(checks)
    }

    pub fn after_create(&self, link: &Link) {
        self.add(link, if link.import.is_some() { Trigger::Import } else { Trigger::Write });
    }

    pub fn after_edit(&self, link: &Link, change: &Change) {
        if WATCHED_FIELDS.iter().any(|name| change.fields.contains_key(*name)) {
            self.add(link, Trigger::Write);
        }
    }

    fn add(&self, link: &Link, trigger: Trigger) {
        let job = job(&self.queue, link, trigger, Duration::ZERO);
        let mut unstored = self.unstored.lock();
        match unstored.len() < MAX_UNSTORED {
            true => unstored.push(job),
            false => _ = self.context.metrics.shed.destination_check.inc(),
        }
    }

    /// Returns how many jobs are now in the queue.
    async fn store(&self, jobs: Vec<Job>) -> StoreResult<usize> {
        let (mut by_kind, mut stored) = (HashMap::<_, Vec<_>>::new(), 0);
        for job in jobs {
            by_kind.entry(job.kind.clone()).or_default().push(job);
        }
        for (kind, mut jobs) in by_kind {
            let room = MAX_PER_AUTHOR.saturating_sub(self.queue.store.backlog(&kind).await?.0);
            jobs.truncate(room as usize);
            stored += jobs.len();
            let mut seen = HashSet::new();
            jobs.retain(|job| seen.insert(job.id));
            for some in jobs.chunks(JOBS_PER_WRITE) {
                self.queue.store.put_jobs(some).await?;
            }
        }
        Ok(stored)
    }
}

/// Runs the jobs whenever this node is the leader.
pub(super) fn start_running(wiring: &Wiring, checker: &Arc<Checker>) {
    let (cluster, checker) = (wiring.cluster.clone(), checker.clone());
    wiring.context.background.until_stopped(async move {
        cluster.while_leading(|| keep_running(&checker)).await;
    });
}

async fn keep_running(checker: &Arc<Checker>) {
    let (mut tasks, mut busy) = (JoinSet::new(), HashMap::new());
    loop {
        let due = checker.queue.store.due_kinds(KIND, checker.context.now()).await;
        let mut kinds = due.unwrap_or_default();
        kinds.retain(|kind| !busy.values().any(|other| other == kind));
        fastrand::shuffle(&mut kinds);
        for kind in kinds.into_iter().take(AUTHORS_AT_ONCE - busy.len()) {
            let (checker, own) = (checker.clone(), kind.clone());
            let task = tasks.spawn(async move {
                if let Err(error) = run_batch(&checker, &own).await {
                    tracing::debug!(%error, "a check of a destination will be tried again");
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            });
            busy.insert(task.id(), kind);
        }
        tokio::select! {
            Some(done) = tasks.join_next_with_id() => {
                busy.remove(&done.map_or_else(|error| error.id(), |(id, ())| id));
            }
            () = sleep(POLL_EVERY) => {}
        }
    }
}

async fn run_batch(checker: &Checker, kind: &str) -> StoreResult<()> {
    let store = &checker.queue.store;
    let jobs = store.due_jobs(kind, checker.context.now(), CHECKS_PER_AUTHOR).await?;
    let run = async |job: Job| {
        if let Ok(Payload { key, trigger }) = serde_json::from_str(&job.payload)
            && let Some(Entry::Live(link)) = checker.links.entry_behind(&key.to_key()).await?
        {
            checker.check(&link, trigger).await?;
        }
        store.remove_jobs(&[job]).await
    };
    join_all(jobs.into_iter().map(run)).await.into_iter().collect()
}
