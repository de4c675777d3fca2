use std::ops::Range;

use async_trait::async_trait;
use jiff::civil::Date;

use super::StoreResult;
use crate::{Click, ClickBatch, tally::Minute};

/// An append-only copy of every click on the bus, partitioned by the day in UTC.
#[async_trait]
pub trait Archive: Send + Sync {
    fn writer(&self) -> Box<dyn ArchiveWriter>;

    /// Returns the days that have clicks, in order.
    async fn days(&self) -> StoreResult<Vec<Date>>;

    /// Returns a snapshot of a day. Clicks that are written later are left out.
    async fn day(&self, day: Date) -> StoreResult<Box<dyn ArchivedDay>>;
}

/// Buffers clicks in memory. Dropping it loses the clicks that it has not written.
#[async_trait]
pub trait ArchiveWriter: Send {
    fn add(&mut self, batch: &ClickBatch) -> StoreResult<()>;

    /// Estimates the memory that the buffered clicks take.
    fn bytes(&self) -> usize;

    /// Writes the buffered clicks. After an error it can be called again, and writes nothing twice.
    async fn write(&mut self) -> StoreResult<()>;
}

pub trait ArchivedDay: Send + Sync {
    /// Returns the number of rows. A batch that was written twice counts twice here.
    fn clicks(&self) -> u64;

    /// Reads a period's clicks without duplicates, always in the order in which they were written.
    fn read(&self, period: Range<Minute>) -> Box<dyn ArchivedClicks>;
}

#[async_trait]
pub trait ArchivedClicks: Send {
    /// Returns the next few thousand clicks, or `None` at the end.
    async fn next(&mut self) -> StoreResult<Option<Vec<Click>>>;
}
