//! `hopwell worker`: copies clicks from the bus to analytics and to the archive.
//!
//! Each job has its own consumer group, so neither waits for the other. A job commits only what it
//! has written. A batch that is delivered twice is recognised by its id.

mod archiving;
mod loading;
mod member;
mod metrics;

use std::{sync::Arc, time::Duration};

use archiving::Archiving;
use async_trait::async_trait;
use hopwell_core::{
    ClickBatch,
    ports::{Archive, ClickSink, ReaderGroup, StoreResult},
};
use loading::Loading;
use member::Member;
use prometheus_client::registry::Registry;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub struct WorkerPorts {
    pub bus: Arc<dyn ReaderGroup>,
    pub analytics: Arc<dyn ClickSink>,
    pub archive: Option<ArchivePorts>,
}

pub struct ArchivePorts {
    pub bus: Arc<dyn ReaderGroup>,
    pub archive: Arc<dyn Archive>,
    pub every: Duration,
}

pub struct Worker {
    members: Vec<Arc<Member>>,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

/// Buffers batches, and writes them together.
#[async_trait]
trait Job: Send + 'static {
    fn add(&mut self, batch: ClickBatch) -> StoreResult<()>;

    /// Whether the buffer should be written before its interval has passed.
    fn is_full(&self) -> bool;

    /// Returns the number of clicks written. After an error, the batches stay in the buffer.
    async fn write(&mut self) -> StoreResult<u64>;

    fn discard(&mut self);
}

impl Worker {
    pub fn start(ports: WorkerPorts, registry: &mut Registry) -> Self {
        let metrics_of = metrics::register(registry);
        let (stopping, tasks) = (CancellationToken::new(), TaskTracker::new());
        let mut members = Vec::new();
        let mut begin = |name, bus, job: Box<dyn Job>, every| {
            let member = Arc::new(Member::new(name, bus, metrics_of(name), stopping.clone()));
            tasks.spawn(member.clone().work(job, every));
            tasks.spawn(member.clone().watch_lag());
            members.push(member);
        };
        begin("analytics", ports.bus, Box::new(Loading::new(ports.analytics)), loading::EVERY);
        if let Some(ArchivePorts { bus, archive, every }) = ports.archive {
            begin("archive", bus, Box::new(Archiving::new(archive)), every);
        }
        tasks.close();
        Self { members, stopping, tasks }
    }

    /// Returns the error that keeps the worker from working, if there is one.
    pub fn last_error(&self) -> Option<String> {
        self.members.iter().find_map(|member| member.last_error())
    }

    /// Writes the buffered batches, within a timeout, and leaves the consumer groups.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.wait().await;
    }
}

#[cfg(test)]
mod tests;
