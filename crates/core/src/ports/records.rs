use async_trait::async_trait;

use super::{IdempotencyKey, IdempotencyRecord, StoreResult};
use crate::{Change, Entry, LinkKey, Origin};

/// Raw access to everything in a link store, for `hopwell admin copy`.
#[async_trait]
pub trait Records: Send + Sync {
    /// Returns every key once, tombstones included, in an order that the store chooses. Here and in
    /// `records`, a damaged entry is an error that names it, since a copy must not skip one.
    async fn scan(&self, from: Option<&[u8]>, limit: usize) -> StoreResult<Scanned<Record>>;

    /// Returns the records with exactly these keys.
    async fn records(&self, keys: Vec<LinkKey>) -> StoreResult<Vec<Option<Record>>>;

    /// Stores and indexes each record, replacing what its key held. It is idempotent, and adds
    /// nothing to the change feed. No node may write to the store meanwhile.
    async fn overwrite(&self, records: Vec<Record>) -> StoreResult<()>;

    /// The result may include expired records.
    async fn scan_idempotency_records(
        &self,
        from: Option<&[u8]>,
        limit: usize,
    ) -> StoreResult<Scanned<(IdempotencyKey, IdempotencyRecord)>>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub entry: Entry,
    /// A tombstone keeps its origin, because an alias's tombstone still reserves every letter case.
    pub origin: Origin,
    /// Oldest first.
    pub history: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scanned<T> {
    /// The page may be short or empty before the scan ends.
    pub items: Vec<T>,
    /// The cursor for the next page, which another process can use too. `None` ends the scan.
    pub next: Option<Vec<u8>>,
}
