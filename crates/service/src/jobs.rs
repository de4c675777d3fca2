//! The durable job queue. Any node adds jobs, and the leader runs them.
//!
//! Queue a job before the write that needs it, and let the job check that the write happened. Then
//! no crash can come between the two. A job may run more than once.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Backoff, JobId, LinkKey, Token,
    ports::{Job, Jobs, StoreError, StoreResult},
    time,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::time::{sleep, timeout};

use crate::{Context, Wiring, cluster::Cluster};

const POLL_EVERY: Duration = Duration::from_millis(250);
const MAX_WORK_AT_STOP: Duration = Duration::from_secs(2);
/// A job that checks whether a write happened is due after this long. By then even a write that the
/// store completes late has reached every region.
pub(crate) const WRITES_SETTLE_WITHIN: Duration = Duration::from_secs(600);
pub(crate) const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));

/// Runs the jobs of one kind. Each kind has a task of its own, so no kind holds up another.
#[async_trait]
pub(crate) trait Runner: Send + Sync + 'static {
    /// The payload's JSON is a stored format.
    type Payload: DeserializeOwned + Send + Sync;

    /// The name is stored with each job.
    fn kind(&self) -> &str;

    fn batch_limit(&self) -> usize;

    async fn run(&self, batch: &[Self::Payload]) -> Result<(), Failure>;

    /// Whether a job that has expired must not run, although the sweep has not yet removed it.
    fn drops_expired(&self) -> bool {
        false
    }

    /// Is called when a run fails, and when the queue cannot be read or written.
    fn record_failure(&self) {}
}

pub(crate) struct Failure {
    pub cause: String,
    /// The indexes of the jobs in the batch that succeeded all the same.
    pub done: Vec<usize>,
    /// No job of this kind runs for this long.
    pub retry_after: Option<Duration>,
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self { cause: error.to_string(), done: Vec::new(), retry_after: None }
    }
}

/// Returns an id under which a new job replaces the one that waits for the same subject.
pub(crate) fn job_id(kind: &str, subject: &str) -> JobId {
    let digest = Token::derived(kind, subject).hash();
    JobId::from_bytes(std::array::from_fn(|index| digest.0[index]))
}

/// A link's key in a payload: `["domain", "code"]`, with an empty text for the default domain.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredKey(String, String);

impl StoredKey {
    pub fn new(key: &LinkKey) -> Self {
        Self(key.domain.as_stored().into(), key.code.as_str().into())
    }

    pub fn to_key(&self) -> LinkKey {
        LinkKey::from_stored(&self.0, &self.1)
    }
}

#[derive(Clone)]
pub(crate) struct JobQueue {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    pub store: Arc<dyn Jobs>,
}

impl JobQueue {
    pub fn new(wiring: &Wiring) -> Self {
        let (context, cluster) = (wiring.context.clone(), wiring.cluster.clone());
        Self { context, cluster, store: wiring.ports.directory.clone() }
    }

    /// Returns a job that is due after `delay`, for the caller to store.
    pub fn job(&self, kind: &str, payload: &impl Serialize, delay: Duration) -> Job {
        Job {
            id: JobId::generate(),
            kind: kind.into(),
            payload: serde_json::json!(payload).to_string(),
            due_at: self.after(delay),
            attempts: 0,
            expires_at: None,
        }
    }

    pub fn after(&self, delay: Duration) -> Timestamp {
        time::whole_microseconds(time::after(self.context.now(), delay))
    }

    /// Runs the runner's jobs whenever this node is the leader.
    pub fn start(&self, runner: impl Runner) {
        let queue = self.clone();
        self.context.background.to_completion(async move {
            let running = queue.cluster.while_leading(|| queue.keep_running(&runner));
            queue.context.background.stopping.run_until_cancelled(running).await;
            // A single node has no successor, so it finishes what is due if that is quick.
            if !queue.cluster.has_other_nodes {
                let finish =
                    async { while queue.run_batch(&runner).await == Ok(Duration::ZERO) {} };
                let _ = timeout(MAX_WORK_AT_STOP, finish).await;
            }
        });
    }

    async fn keep_running(&self, runner: &impl Runner) {
        let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(5));
        loop {
            let pause = match self.run_batch(runner).await {
                Ok(pause) => {
                    backoff.reset();
                    pause
                }
                Err(error) => {
                    runner.record_failure();
                    tracing::debug!(kind = runner.kind(), %error, "the job queue is unavailable");
                    backoff.next_delay()
                }
            };
            sleep(pause).await;
        }
    }

    /// Returns how long to wait before the next batch. A job that fails is put off, so the jobs
    /// behind it go ahead.
    async fn run_batch<R: Runner>(&self, runner: &R) -> StoreResult<Duration> {
        let kind = runner.kind();
        let mut due = self.store.due_jobs(kind, self.context.now(), runner.batch_limit()).await?;
        let (mut batch, mut payloads, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let is_expired = |job: &Job| job.expires_at.is_some_and(|end| end <= self.context.now());
        let expired =
            Vec::from_iter(due.extract_if(.., |job| runner.drops_expired() && is_expired(job)));
        if !expired.is_empty() {
            tracing::warn!(kind, count = expired.len(), "jobs have expired, and are dropped");
            self.store.remove_jobs(&expired).await?;
        }
        for job in due {
            if let Ok(payload) = serde_json::from_str(&job.payload) {
                payloads.push(payload);
                batch.push(job);
            } else {
                tracing::warn!(kind, id = %job.id, "a job cannot be read, and will be tried again");
                failed.push(job);
            }
        }
        let mut pause = if batch.is_empty() { POLL_EVERY } else { Duration::ZERO };
        if !batch.is_empty()
            && let Err(Failure { cause, done, retry_after }) = runner.run(&payloads).await
        {
            runner.record_failure();
            tracing::warn!(kind, cause, "a job will be tried again");
            let mut indexes = 0..;
            failed.extend(
                batch.extract_if(.., |_| indexes.next().is_some_and(|i| !done.contains(&i))),
            );
            pause = POLL_EVERY.max(retry_after.unwrap_or_default());
        }
        if !batch.is_empty() {
            self.store.remove_jobs(&batch).await?;
        }
        if let Some(attempts) = failed.iter().map(|job| job.attempts).min() {
            // One due time for all keeps them in one batch, which an edge counts as one request.
            let due_at = self.after(BACKOFF.delay(attempts));
            for job in &mut failed {
                (job.due_at, job.attempts) = (due_at, job.attempts.saturating_add(1));
            }
            self.store.put_jobs(&failed).await?;
        }
        Ok(pause)
    }
}
