use async_trait::async_trait;
use jiff::Timestamp;

use super::{StoreResult, Write};
use crate::{Change, Entry, Fate, Link, LinkId, LinkKey, LinkQuery, Page, TagUse, UserId};

/// Links, their tombstones and their history.
#[async_trait]
pub trait LinkStore: Send + Sync {
    /// The entry with exactly this key, or else the alias that holds it in another letter case.
    async fn get(&self, key: &LinkKey) -> StoreResult<Option<Entry>>;

    /// Stores a new link and its [first change](Link::first_change), unless [`get`](Self::get)
    /// would find something under its key.
    async fn put_if_absent(&self, link: &Link) -> StoreResult<Write>;

    /// Stores `link` and its history entry, if the stored version is the one before it.
    async fn update(&self, link: &Link, change: &Change) -> StoreResult<Write>;

    /// Erases all of a link but a tombstone, if the stored version is still that of `link`.
    async fn bury(&self, link: &Link, fate: Fate) -> StoreResult<Write>;

    /// A link's changes, newest first, from below a version.
    async fn history(&self, link: &Link, below: u32, limit: usize) -> StoreResult<Vec<Change>>;

    async fn list(&self, query: &LinkQuery) -> StoreResult<Page>;

    /// An owner's tags in the order of their folded forms, from above `after`. Counting stops at
    /// `most_counted`, so a store can hop from tag to tag along the index that lists use.
    async fn tags(
        &self,
        owner: Option<UserId>,
        after: &str,
        limit: usize,
        most_counted: usize,
    ) -> StoreResult<Vec<TagUse>>;

    /// The keys that were not generated, tombstones included, in an order of the store's own.
    /// Only an empty result ends the scan.
    async fn chosen_keys(&self, after: Option<&LinkKey>, limit: usize)
    -> StoreResult<Vec<LinkKey>>;

    /// Some of the links that expired at or before `cutoff`.
    async fn expired_by(&self, cutoff: Timestamp, limit: usize) -> StoreResult<Vec<Link>>;

    /// The record under a key, unless it has lapsed.
    async fn idempotency_record(
        &self,
        key: &IdempotencyKey,
        now: Timestamp,
    ) -> StoreResult<Option<IdempotencyRecord>>;

    /// Stores `record` if the key has none, a lapsed one, or one that reserves `replacing`.
    /// Returns the record that is then in force.
    async fn put_idempotency_record(
        &self,
        key: &IdempotencyKey,
        record: &IdempotencyRecord,
        replacing: Option<LinkId>,
        now: Timestamp,
    ) -> StoreResult<IdempotencyRecord>;

    /// Frees the space of up to `limit` lapsed records, and says how many. A store whose rows
    /// expire by themselves has nothing to do.
    async fn purge_idempotency_records(&self, now: Timestamp, limit: usize) -> StoreResult<usize>;
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct IdempotencyKey {
    pub caller: UserId,
    pub key: String,
}

/// What a request decided before it wrote a link, so that any repeat writes the same one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IdempotencyRecord {
    pub body_hash: [u8; 32],
    /// `None` for a batch, whose links have records of their own.
    pub reservation: Option<Reservation>,
    pub lapses_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reservation {
    pub key: LinkKey,
    pub id: LinkId,
}
