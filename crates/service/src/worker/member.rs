//! Doing one job as a member of its group: read, gather, write, commit.

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::{ClickReader, Delivery, ReaderGroup, StoreError, StoreResult};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Job, metrics::JobMetrics};
use hopwell_core::Backoff;

/// An idle reader commits this often, since the bus has marks of its own to get past.
const MAX_WAIT: Duration = Duration::from_secs(1);
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(4));
const ASK_LAG_EVERY: Duration = Duration::from_secs(2);
/// A reader that has lasted so long has not been turned away by its group.
const SETTLED_AFTER: Duration = Duration::from_secs(5);
const MAX_FAREWELL: Duration = Duration::from_secs(5);
const LAST_WRITE: Duration = Duration::from_secs(10);

pub(super) struct Member {
    name: &'static str,
    bus: Arc<dyn ReaderGroup>,
    metrics: JobMetrics,
    stopping: CancellationToken,
    of_bus: Trouble,
    of_reader: Trouble,
    of_store: Trouble,
}

/// The error that has not yet been followed by a success.
#[derive(Default)]
struct Trouble(Mutex<Option<StoreError>>);

impl Member {
    pub fn new(
        name: &'static str,
        bus: Arc<dyn ReaderGroup>,
        metrics: JobMetrics,
        stopping: CancellationToken,
    ) -> Self {
        let of_bus = Trouble(Mutex::new(Some(StoreError::unavailable("it is starting"))));
        let (of_reader, of_store) = Default::default();
        Self { name, bus, metrics, stopping, of_bus, of_reader, of_store }
    }

    pub fn trouble(&self) -> Option<String> {
        let troubles = [&self.of_store, &self.of_bus, &self.of_reader];
        let error = troubles.into_iter().find_map(|trouble| trouble.0.lock().clone());
        error.map(|error| format!("{}: {error}", self.name))
    }

    pub async fn work(self: Arc<Self>, mut job: Box<dyn Job>, every: Duration) {
        while let Some(joined) = self.stopping.run_until_cancelled(self.bus.join()).await {
            let outcome = match joined {
                Ok(mut reader) => {
                    let outcome = self.read_until_stopped(&mut *reader, &mut *job, every).await;
                    let _ = timeout(MAX_FAREWELL, reader.leave()).await;
                    outcome
                }
                Err(error) => Err(error),
            };
            job.discard();
            if outcome.is_err() {
                self.note(&self.of_reader, outcome);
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

    /// `since` is when the oldest batch came that has not been committed.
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
            let patience = since.map_or(MAX_WAIT, time_left).min(MAX_WAIT);
            let gathered = match reader.next(patience).await {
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
            if let Err(error) = gathered {
                return error;
            }
            if joined.elapsed() > SETTLED_AFTER {
                self.note(&self.of_reader, Ok(()));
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
        self.note(&self.of_store, written)
    }

    /// One that fails is made up for by the next, or else the batches come again.
    async fn commit(&self, reader: &mut dyn ClickReader) {
        if let Err(error) = reader.commit().await {
            self.metrics.failures.inc();
            tracing::info!(into = self.name, %error, "cannot commit");
        }
    }

    /// Apart from the work, since the lag matters most while that is stuck.
    pub async fn watch_lag(self: Arc<Self>) {
        let watching = async {
            loop {
                let lag = self.bus.lag().await.map(|lag| _ = self.metrics.lag.set(lag as i64));
                self.note(&self.of_bus, lag);
                sleep(ASK_LAG_EVERY).await;
            }
        };
        self.stopping.run_until_cancelled(watching).await;
    }

    /// Logs only a change, and says whether it went well.
    fn note(&self, trouble: &Trouble, outcome: StoreResult<()>) -> bool {
        let (into, now) = (self.name, outcome.err());
        let before = std::mem::replace(&mut *trouble.0.lock(), now.clone());
        match &now {
            Some(error) if before != now => tracing::warn!(into, %error, "clicks wait on the bus"),
            None if before.is_some() => tracing::info!(into, "working"),
            _ => {}
        }
        self.metrics.failures.inc_by(now.is_some().into());
        now.is_none()
    }
}
