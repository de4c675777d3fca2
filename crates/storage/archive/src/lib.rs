//! Hopwell's archive of clicks, as Parquet files. `docs/operations/click-archive.md` describes the
//! format.
//!
//! This crate is internal: its interface may change in any release.

mod day;
mod decode;
mod encode;
mod file;
mod format;
mod layout;
mod outline;
mod reader;
mod writer;

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::{
    Dimension,
    ports::{Archive, ArchiveWriter, ArchivedDay, StoreResult},
};
pub use hopwell_object_store::ObjectsUrl as ArchiveUrl;
use hopwell_object_store::{Objects, ObjectsUrl};
use jiff::civil::Date;

const REQUESTS_AT_ONCE: usize = 16;

/// Opens the archive. It creates a local directory if need be, but sends no request to a server
/// yet.
pub fn open(url: &ObjectsUrl) -> StoreResult<Arc<dyn Archive>> {
    Ok(Arc::new(ParquetArchive { objects: url.open()?, dimensions: &Dimension::ALL }))
}

#[derive(Clone)]
struct ParquetArchive {
    objects: Objects,
    /// The columns to write and to read, in the order of their numbers.
    dimensions: &'static [Dimension],
}

#[async_trait]
impl Archive for ParquetArchive {
    fn writer(&self) -> Box<dyn ArchiveWriter> {
        Box::new(writer::Writer::new(self.clone()))
    }

    async fn days(&self) -> StoreResult<Vec<Date>> {
        layout::days(&self.objects).await
    }

    async fn day(&self, day: Date) -> StoreResult<Box<dyn ArchivedDay>> {
        Ok(Box::new(day::Day::survey(self, day).await?))
    }
}

#[cfg(test)]
mod tests;
