//! `hopwell worker`: from the bus to analytics, and to the archive.
//!
//! Each job reads the bus in a group of its own, so neither waits for the other. It commits only
//! what it has written. Whatever then comes a second time is known by its batch's id.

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
use metrics::Families;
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

/// Gathers batches, and writes them together.
#[async_trait]
trait Job: Send + 'static {
    fn add(&mut self, batch: ClickBatch) -> StoreResult<()>;

    /// Whether it should be written before its time is up.
    fn is_full(&self) -> bool;

    /// Says how many clicks those were. After an error it still has them.
    async fn write(&mut self) -> StoreResult<u64>;

    fn discard(&mut self);
}

impl Worker {
    pub fn start(ports: WorkerPorts, registry: &mut Registry) -> Self {
        let families = Families::register(registry);
        let (stopping, tasks) = (CancellationToken::new(), TaskTracker::new());
        let mut members = Vec::new();
        let mut begin = |name, bus, job: Box<dyn Job>, every| {
            let member = Arc::new(Member::new(name, bus, families.of(name), stopping.clone()));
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

    /// What keeps it from working, if anything does.
    pub fn trouble(&self) -> Option<String> {
        self.members.iter().find_map(|member| member.trouble())
    }

    /// Writes what it has gathered, if that goes quickly, and leaves its groups.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.wait().await;
    }
}

#[cfg(test)]
mod tests;
