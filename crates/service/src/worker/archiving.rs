//! The job of writing the archive.

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use hopwell_core::{
    BatchId, ClickBatch,
    ports::{Archive, ArchiveWriter, StoreResult},
};
use quick_cache::unsync::Cache;

use super::Job;

const MAX_BYTES: usize = 64 << 20;
const MAX_BATCHES: usize = 100_000;

pub(super) struct Archiving {
    archive: Arc<dyn Archive>,
    writer: Box<dyn ArchiveWriter>,
    buffered: HashSet<BatchId>,
    clicks: u64,
    /// Keeps most duplicate batches out of the files. Readers of the archive drop the rest.
    written: Cache<BatchId, ()>,
}

impl Archiving {
    pub fn new(archive: Arc<dyn Archive>) -> Self {
        let (writer, written) = (archive.writer(), Cache::new(2 * MAX_BATCHES));
        Self { archive, writer, buffered: HashSet::new(), clicks: 0, written }
    }
}

#[async_trait]
impl Job for Archiving {
    fn add(&mut self, batch: ClickBatch) -> StoreResult<()> {
        if self.written.get(&batch.id).is_none() && self.buffered.insert(batch.id) {
            self.writer.add(&batch)?;
            self.clicks += batch.clicks.len() as u64;
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.writer.bytes() >= MAX_BYTES || self.buffered.len() >= MAX_BATCHES
    }

    async fn write(&mut self) -> StoreResult<u64> {
        self.writer.write().await?;
        self.buffered.drain().for_each(|id| self.written.insert(id, ()));
        Ok(std::mem::take(&mut self.clicks))
    }

    fn discard(&mut self) {
        (self.writer, self.buffered, self.clicks) = (self.archive.writer(), HashSet::new(), 0);
    }
}
