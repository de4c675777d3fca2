use async_trait::async_trait;

use super::{IdempotencyKey, IdempotencyRecord, StoreResult};
use crate::{Change, Entry, LinkKey, Origin};

/// All that a link store holds, for moving it to another.
#[async_trait]
pub trait Records: Send + Sync {
    /// Every key once, tombstones included, in an order of the store's own. A damaged entry is an
    /// error that names it, here and below, since a copy must not leave one behind.
    async fn scan(&self, from: Option<&[u8]>, limit: usize) -> StoreResult<Scanned<Record>>;

    /// Those with exactly these keys.
    async fn records(&self, keys: Vec<LinkKey>) -> StoreResult<Vec<Option<Record>>>;

    /// Stores each as it is, in place of what its key held, and indexes it. No node may be writing
    /// to the store meanwhile, and the change feed is not told. A repeat does no harm.
    async fn overwrite(&self, records: Vec<Record>) -> StoreResult<()>;

    /// Lapsed ones may be among them.
    async fn scan_idempotency_records(
        &self,
        from: Option<&[u8]>,
        limit: usize,
    ) -> StoreResult<Scanned<(IdempotencyKey, IdempotencyRecord)>>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub entry: Entry,
    /// A tombstone keeps its origin, since an alias's holds every letter case.
    pub origin: Origin,
    /// Oldest first.
    pub history: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scanned<T> {
    /// It may be short, or empty.
    pub items: Vec<T>,
    /// Where to go on, also in another process. `None` ends the scan.
    pub next: Option<Vec<u8>>,
}
