//! Runs one job as a member of its consumer group: read, buffer, write, commit.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Backoff,
    ports::{ClickReader, Delivery, ReaderGroup, StoreError, StoreResult},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Job, metrics::JobMetrics};

/// Even an idle reader commits this often, to move past the bus's own control records.
const MAX_WAIT: Duration = Duration::from_secs(1);
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(4));
const ASK_LAG_EVERY: Duration = Duration::from_secs(2);
/// A reader that has run this long has been accepted by its group.
const SETTLED_AFTER: Duration = Duration::from_secs(5);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
const LAST_WRITE: Duration = Duration::from_secs(10);

pub(super) struct Member {
    name: &'static str,
    bus: Arc<dyn ReaderGroup>,
    metrics: JobMetrics,
    stopping: CancellationToken,
    bus_error: LastError,
    reader_error: LastError,
    store_error: LastError,
}

/// The latest error, until a success clears it.
type LastError = Mutex<Option<StoreError>>;

impl Member {
    pub fn new(
        name: &'static str,
        bus: Arc<dyn ReaderGroup>,
        metrics: JobMetrics,
        stopping: CancellationToken,
    ) -> Self {
        let bus_error = Mutex::new(Some(StoreError::unavailable("it is starting")));
        let (reader_error, store_error) = Default::default();
        Self { name, bus, metrics, stopping, bus_error, reader_error, store_error }
    }

    pub fn last_error(&self) -> Option<String> {
        let errors = [&self.store_error, &self.bus_error, &self.reader_error];
        let error = errors.into_iter().find_map(|last_error| last_error.lock().clone());
        error.map(|error| format!("{}: {error}", self.name))
    }

    pub async fn work(self: Arc<Self>, mut job: Box<dyn Job>, every: Duration) {
        while let Some(joined) = self.stopping.run_until_cancelled(self.bus.join()).await {
            let outcome = match joined {
                Ok(mut reader) => {
                    let outcome = self.read_until_stopped(&mut *reader, &mut *job, every).await;
                    let _ = timeout(SHUTDOWN_TIMEOUT, reader.leave()).await;
                    outcome
                }
                Err(error) => Err(error),
            };
            job.discard();
            if outcome.is_err() {
                self.note(&self.reader_error, outcome);
                self.stopping.run_until_cancelled(sleep(BACKOFF.delay(0))).await;
            }
        }
    }

    async fn read_until_stopped(
        &self,
        reader: &mut dyn ClickReader,
        job: &mut dyn Job,
        every: Duration,
    ) -> StoreResult<()> {
        let mut since = None;
        let reading = self.read(reader, job, every, &mut since);
        if let Some(error) = self.stopping.run_until_cancelled(reading).await {
            return Err(error);
        }
        let last = async {
            if since.is_some() && self.write(job).await {
                self.commit(reader).await;
            }
        };
        let _ = timeout(LAST_WRITE, last).await;
        Ok(())
    }

    /// `since` is the arrival time of the oldest uncommitted batch.
    async fn read(
        &self,
        reader: &mut dyn ClickReader,
        job: &mut dyn Job,
        every: Duration,
        since: &mut Option<Instant>,
    ) -> StoreError {
        let joined = Instant::now();
        loop {
            let time_left = |since: Instant| every.saturating_sub(since.elapsed());
            let max_wait = since.map_or(MAX_WAIT, time_left).min(MAX_WAIT);
            let buffered = match reader.next(max_wait).await {
                Ok(Some(Delivery::Batch(batch))) => {
                    since.get_or_insert_with(Instant::now);
                    job.add(batch)
                }
                Ok(Some(Delivery::Unreadable(count))) => {
                    self.metrics.unreadable.inc_by(count);
                    Ok(())
                }
                Ok(Some(Delivery::Rewound)) => {
                    job.discard();
                    *since = None;
                    continue;
                }
                other => other.map(drop),
            };
            if let Err(error) = buffered {
                return error;
            }
            if joined.elapsed() > SETTLED_AFTER {
                self.note(&self.reader_error, Ok(()));
            }
            if since.is_some_and(|since| job.is_full() || time_left(since).is_zero()) {
                let mut backoff = BACKOFF;
                while !self.write(job).await {
                    sleep(backoff.next_delay()).await;
                }
            } else if since.is_some() {
                continue;
            }
            self.commit(reader).await;
            *since = None;
        }
    }

    async fn write(&self, job: &mut dyn Job) -> bool {
        let written = job.write().await.map(|clicks| _ = self.metrics.clicks.inc_by(clicks));
        self.note(&self.store_error, written)
    }

    /// A failed commit is covered by the next one. At worst, the batches are delivered again.
    async fn commit(&self, reader: &mut dyn ClickReader) {
        if let Err(error) = reader.commit().await {
            self.metrics.failures.inc();
            tracing::info!(into = self.name, %error, "cannot commit");
        }
    }

    /// Runs as its own task, because the lag matters most while the job is stuck.
    pub async fn watch_lag(self: Arc<Self>) {
        let watching = async {
            loop {
                let lag = self.bus.lag().await.map(|lag| _ = self.metrics.lag.set(lag as i64));
                self.note(&self.bus_error, lag);
                sleep(ASK_LAG_EVERY).await;
            }
        };
        self.stopping.run_until_cancelled(watching).await;
    }

    /// Records an outcome, and logs it if it differs from the last. Returns whether it was a
    /// success.
    fn note(&self, last_error: &LastError, outcome: StoreResult<()>) -> bool {
        let (into, now) = (self.name, outcome.err());
        let before = std::mem::replace(&mut *last_error.lock(), now.clone());
        match &now {
            Some(error) if before != now => tracing::warn!(into, %error, "clicks wait on the bus"),
            None if before.is_some() => tracing::info!(into, "working"),
            _ => {}
        }
        self.metrics.failures.inc_by(now.is_some().into());
        now.is_none()
    }
}
