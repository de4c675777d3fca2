//! The one thread that writes to a file.
//!
//! Whatever arrives while a commit is being synced goes into the next transaction, so many writes
//! share one sync and a lone write waits for nobody.

use std::{
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use hopwell_core::{
    ports::{StoreError, StoreResult},
    slices::in_slices,
};
use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{mpsc, oneshot};

use crate::database::store_error;

/// A group can take the whole queue, so that a locked file fails all waiting writes at once.
const QUEUE_LENGTH: usize = 4_096;
const MAX_WAIT_FOR_ROOM: Duration = Duration::from_secs(2);
/// A job of this many rows would spill from the usual cache, and write each page many times.
const MANY_ROWS: usize = 2_000;
const USUAL_CACHE_KIB: i64 = 4_000;
const LARGE_CACHE_KIB: i64 = 24_000;
const LARGE_CACHE_STAYS_FOR: Duration = Duration::from_secs(5);

pub(crate) struct Writer {
    jobs: StoreResult<mpsc::Sender<Box<dyn Job>>>,
    /// This field is dropped after `jobs`, since the thread ends only when the queue is closed.
    _thread: JoinOnDrop,
}

impl Writer {
    pub fn start(connection: Connection, file: &'static str, sync_every: Option<Duration>) -> Self {
        let (jobs, queue) = mpsc::channel(QUEUE_LENGTH);
        let work = move || commit_in_groups(connection, queue, file, sync_every);
        match thread::Builder::new().name(file.to_owned()).spawn(work) {
            Ok(thread) => Self { jobs: Ok(jobs), _thread: JoinOnDrop(Some(thread)) },
            Err(error) => Self::failing(StoreError::unavailable(error)),
        }
    }

    pub fn failing(cause: StoreError) -> Self {
        Self { jobs: Err(cause), _thread: JoinOnDrop(None) }
    }

    /// An error from `work` fails its whole group, so it must report a conflict as a value.
    pub async fn write<T: Send + 'static>(
        &self,
        rows: usize,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let (reply, outcome) = oneshot::channel();
        let job = Box::new(Pending { rows, work: Some(work), value: None, reply });
        let jobs = self.jobs.as_ref().map_err(Clone::clone)?;
        if jobs.send_timeout(job, MAX_WAIT_FOR_ROOM).await.is_err() {
            return Err(StoreError::unavailable("too many writes are waiting"));
        }
        outcome.await.unwrap_or_else(|_| Err(StoreError::unavailable("the writer has stopped")))
    }
}

fn commit_in_groups(
    mut connection: Connection,
    mut queue: mpsc::Receiver<Box<dyn Job>>,
    file: &'static str,
    sync_every: Option<Duration>,
) {
    let mut group = Vec::new();
    let mut last_failure = None;
    let (mut cache_kib, mut large_until) = (0, Instant::now());
    let (mut is_syncing, mut sync_at) = (false, Instant::now());
    while queue.blocking_recv_many(&mut group, QUEUE_LENGTH) > 0 {
        if group.iter().any(|job| job.rows() >= MANY_ROWS) {
            large_until = Instant::now() + LARGE_CACHE_STAYS_FOR;
        }
        let wanted = if Instant::now() < large_until { LARGE_CACHE_KIB } else { USUAL_CACHE_KIB };
        if wanted != cache_kib && connection.pragma_update(None, "cache_size", -wanted).is_ok() {
            cache_kib = wanted;
        }
        if let Some(every) = sync_every {
            let is_due = Instant::now() >= sync_at;
            let level = if is_due { "FULL" } else { "NORMAL" };
            if is_due != is_syncing && connection.pragma_update(None, "synchronous", level).is_ok()
            {
                is_syncing = is_due;
            }
            sync_at = if is_due { Instant::now() + every } else { sync_at };
        }
        let changes_before = connection.total_changes();
        let failure = in_slices(|| commit(&mut connection, &mut group)).map_err(store_error).err();
        for job in group.drain(..) {
            job.answer(failure.as_ref());
        }
        match &failure {
            unchanged if *unchanged == last_failure => {}
            // A commit that changes nothing succeeds on a full disk too.
            None if connection.total_changes() == changes_before => continue,
            Some(error) => tracing::error!(file, %error, "writes are failing"),
            None => tracing::info!(file, "writes work again"),
        }
        last_failure = failure;
    }
}

fn commit(connection: &mut Connection, group: &mut [Box<dyn Job>]) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for job in group {
        job.run(&transaction)?;
    }
    transaction.commit()
}

trait Job: Send {
    fn rows(&self) -> usize;
    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()>;
    fn answer(self: Box<Self>, failure: Option<&StoreError>);
}

struct Pending<F, T> {
    rows: usize,
    work: Option<F>,
    value: Option<T>,
    reply: oneshot::Sender<StoreResult<T>>,
}

impl<F: FnOnce(&Connection) -> rusqlite::Result<T> + Send, T: Send> Job for Pending<F, T> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        self.value = self.work.take().map(|work| work(connection)).transpose()?;
        Ok(())
    }

    fn answer(self: Box<Self>, failure: Option<&StoreError>) {
        if let Some(outcome) = failure.cloned().map(Err).or(self.value.map(Ok)) {
            let _ = self.reply.send(outcome);
        }
    }
}

struct JoinOnDrop(Option<JoinHandle<()>>);

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}
