//! A few read connections, opened on demand, that serve one bounded queue.

use std::{collections::VecDeque, path::PathBuf, sync::Arc};

use hopwell_core::{
    ports::{StoreError, StoreResult},
    slices::in_slices,
};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, oneshot},
    task::{spawn_blocking, yield_now},
};

use crate::{connection::connect, database::store_error};

const QUEUE_LENGTH: usize = 16_384;

pub(crate) struct Readers(Arc<Pool>);

struct Pool {
    /// The file's path, or the reason why it could not be opened at the start.
    path: StoreResult<PathBuf>,
    queue: Mutex<Queue>,
    workers: Arc<Semaphore>,
    /// How many queued jobs justify waking a further worker.
    jobs_per_worker: usize,
    idle: Mutex<Vec<Connection>>,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    /// The workers that have been woken, but have yet to run.
    waking: usize,
}

type Job = Box<dyn FnOnce(StoreResult<&Connection>) + Send>;

impl Readers {
    /// For reads that are quicker than waking a thread, so that several share one.
    pub fn for_lookups(path: StoreResult<PathBuf>) -> Self {
        Self::new(path, 4, 16)
    }

    pub fn for_queries(path: StoreResult<PathBuf>) -> Self {
        Self::new(path, 2, 1)
    }

    fn new(path: StoreResult<PathBuf>, workers: usize, jobs_per_worker: usize) -> Self {
        let workers = Arc::new(Semaphore::new(workers));
        let (queue, idle) = Default::default();
        Self(Arc::new(Pool { path, queue, workers, jobs_per_worker, idle }))
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let (reply, outcome) = oneshot::channel();
        self.0.push(Box::new(move |connection| {
            if !reply.is_closed() {
                let _ = reply.send(connection.and_then(|db| work(db).map_err(store_error)));
            }
        }))?;
        // Waking a thread costs more than a look-up, so let other requests queue their reads first.
        yield_now().await;
        self.0.start_worker();
        outcome.await.unwrap_or_else(|_| Err(StoreError::unavailable("the read was abandoned")))
    }
}

impl Pool {
    fn push(&self, job: Job) -> StoreResult<()> {
        let mut queue = self.queue.lock();
        if queue.jobs.len() == QUEUE_LENGTH {
            return Err(StoreError::unavailable("too many reads are waiting"));
        }
        queue.jobs.push_back(job);
        Ok(())
    }

    fn start_worker(self: &Arc<Self>) {
        let mut queue = self.queue.lock();
        if queue.jobs.len() > queue.waking * self.jobs_per_worker
            && let Ok(permit) = self.workers.clone().try_acquire_owned()
        {
            queue.waking += 1;
            drop(queue);
            let pool = self.clone();
            spawn_blocking(move || pool.work(permit));
        }
    }

    fn work(&self, permit: OwnedSemaphorePermit) {
        self.queue.lock().waking -= 1;
        let idle = self.idle.lock().pop();
        let connection = idle.map_or_else(|| connect(&self.path.clone()?).map_err(store_error), Ok);
        loop {
            let mut queue = self.queue.lock();
            let Some(job) = queue.jobs.pop_front() else {
                // The queue is still locked, so the next job finds either a worker or a permit.
                self.idle.lock().extend(connection);
                return drop(permit);
            };
            drop(queue);
            in_slices(|| job(connection.as_ref().map_err(Clone::clone)));
        }
    }
}
