use std::ops::Range;

use async_trait::async_trait;
use jiff::civil::Date;

use super::StoreResult;
use crate::{Click, ClickBatch, tally::Minute};

/// Every click as it was on the bus, kept by its day in UTC. Nothing in it is ever changed.
#[async_trait]
pub trait Archive: Send + Sync {
    fn writer(&self) -> Box<dyn ArchiveWriter>;

    /// Those that have any clicks, in order.
    async fn days(&self) -> StoreResult<Vec<Date>>;

    /// As it is now. Clicks that are written later are left out.
    async fn day(&self, day: Date) -> StoreResult<Box<dyn ArchivedDay>>;
}

/// Gathers clicks in memory. Dropping it loses those that it has not written.
#[async_trait]
pub trait ArchiveWriter: Send {
    fn add(&mut self, batch: &ClickBatch) -> StoreResult<()>;

    /// About how much memory it holds.
    fn bytes(&self) -> usize;

    /// Writes what it holds. After an error it can be called again, and writes nothing twice.
    async fn write(&mut self) -> StoreResult<()>;
}

pub trait ArchivedDay: Send + Sync {
    /// A batch that was written twice counts twice here.
    fn clicks(&self) -> u64;

    /// The clicks of some minutes, each once, and always in the order in which they were written.
    fn read(&self, period: Range<Minute>) -> Box<dyn ArchivedClicks>;
}

#[async_trait]
pub trait ArchivedClicks: Send {
    /// Some thousands at a time, and `None` at the end.
    async fn next(&mut self) -> StoreResult<Option<Vec<Click>>>;
}
