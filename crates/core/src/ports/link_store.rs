use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Scanned, StoreError, StoreResult, Write};
use crate::{
    Change, Domain, Entry, Fate, Link, LinkId, LinkKey, LinkQuery, Page, Submission, TagUse,
    Tombstone, UserId,
};

/// Links, their tombstones and their history.
///
/// A row that cannot be read harms only itself: it is an [`Entry::Damaged`], and walks pass over it.
#[async_trait]
pub trait LinkStore: Send + Sync {
    /// The entry with exactly this key, or else the alias that holds it in another letter case.
    async fn get(&self, key: &LinkKey) -> StoreResult<Option<Entry>>;

    /// Like [`get`](Self::get), for a redirect. A replica may answer, but never with nothing, nor
    /// with less than this process has written or its change feed has told.
    async fn look_up(&self, key: &LinkKey) -> StoreResult<Option<Entry>> {
        self.get(key).await
    }

    /// Whether other regions write too, so that a link may exist before this one has heard of it.
    fn spans_regions(&self) -> bool {
        false
    }

    /// Like [`get`](Self::get), but it asks every region, and fails if one is away.
    async fn get_everywhere(&self, key: &LinkKey) -> StoreResult<Option<Entry>> {
        self.get(key).await
    }

    /// Stores a new link and its [first change](Link::first_change), unless [`get`](Self::get)
    /// would find something under its key.
    async fn put_if_absent(&self, link: &Link) -> StoreResult<Write>;

    /// Like [`get`](Self::get) for each, and no redirect waits behind it.
    async fn get_all(&self, keys: Vec<LinkKey>) -> StoreResult<Vec<Option<Entry>>>;

    /// Like [`put_if_absent`](Self::put_if_absent) for each in turn, though not all or nothing. It
    /// gives what was in each one's way.
    async fn put_all(
        &self,
        links: Arc<[Link]>,
        yield_to: ConflictRule,
    ) -> StoreResult<Vec<Option<Entry>>>;

    /// Raises a live link's `clicks_taken` if that is below `limit`, and gives what it has become.
    /// It does nothing for a submission that [has taken one](Self::has_taken_click).
    async fn take_click(
        &self,
        key: &LinkKey,
        limit: u64,
        by: Option<Submission>,
    ) -> StoreResult<Option<u64>>;

    async fn has_taken_click(&self, key: &LinkKey, submission: Submission) -> StoreResult<bool>;

    /// Whether a domain has a link or a tombstone.
    async fn has_entries(&self, domain: &Domain) -> StoreResult<bool>;

    /// Stores `link` and its history entry, if the stored version is the one before it. The
    /// stored `clicks_taken` stays.
    async fn update(&self, link: &Link, change: &Change) -> StoreResult<Write>;

    /// Erases all of a link but a tombstone, if the stored version is still that of `link`.
    async fn bury(&self, link: &Link, fate: Fate) -> StoreResult<Write>;

    /// The same as a deletion, if the entry with exactly this key is still damaged.
    async fn bury_damaged(&self, key: &LinkKey) -> StoreResult<Write>;

    /// The tombstones among the next `limit` entries, in an order of the store's own.
    async fn tombstones(
        &self,
        from: Option<&[u8]>,
        limit: usize,
    ) -> StoreResult<Scanned<Tombstone>>;

    /// Stores those whose keys are free, and says how many. None may be of a generated code.
    async fn put_tombstones(&self, tombstones: Vec<Tombstone>) -> StoreResult<u64>;

    /// A link's changes, newest first, from below a version. It ends early at
    /// [`MAX_PAGE_BYTES`](crate::MAX_PAGE_BYTES).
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

    /// Some of the links that are [retained from](Link::retained_from) `cutoff` or before.
    async fn expired_by(&self, cutoff: Timestamp, limit: usize) -> StoreResult<Vec<Link>>;

    /// The record under each key, unless it has lapsed.
    async fn idempotency_records(
        &self,
        keys: Vec<IdempotencyKey>,
        now: Timestamp,
    ) -> StoreResult<Vec<Option<IdempotencyRecord>>>;

    /// Stores each record if its key has none, a lapsed one, or one that reserves `replacing`.
    /// Returns the records that are then in force.
    async fn put_idempotency_records(
        &self,
        claims: Vec<Claim>,
        now: Timestamp,
    ) -> StoreResult<Vec<IdempotencyRecord>>;

    async fn idempotency_record(
        &self,
        key: &IdempotencyKey,
        now: Timestamp,
    ) -> StoreResult<Option<IdempotencyRecord>> {
        Ok(self.idempotency_records(vec![key.clone()], now).await?.pop().flatten())
    }

    async fn put_idempotency_record(
        &self,
        key: &IdempotencyKey,
        record: &IdempotencyRecord,
        replacing: Option<LinkId>,
        now: Timestamp,
    ) -> StoreResult<IdempotencyRecord> {
        let claim = Claim { key: key.clone(), record: record.clone(), replacing };
        let in_force = self.put_idempotency_records(vec![claim], now).await?.pop();
        in_force.ok_or_else(|| StoreError::unavailable("the store did not answer for a record"))
    }

    /// Frees the space of up to `limit` lapsed records, and says how many. A store whose rows
    /// expire by themselves has nothing to do.
    async fn purge_idempotency_records(&self, now: Timestamp, limit: usize) -> StoreResult<usize>;

    /// Whether `hopwell admin copy` has moved the links on, so that this store's are out of date.
    async fn has_moved(&self) -> StoreResult<bool> {
        Ok(false)
    }

    /// Tells the change feed of a version that is stored, for a store in which a crash can come
    /// between the two.
    async fn announce(&self, _: &Link) -> StoreResult<()> {
        Ok(())
    }

    /// A bounded step of the store's own upkeep, such as finishing the writes of a node that
    /// crashed. One node calls it every second. It gives the edits and burials that it announced.
    async fn tidy(&self) -> StoreResult<Vec<LinkKey>> {
        Ok(Vec::new())
    }
}

/// What keeps a new link out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConflictRule {
    /// Also an alias that differs by letter case alone.
    AnySpelling,
    /// Only an entry with the same key. The new link must not be an alias.
    ExactSpelling,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub key: IdempotencyKey,
    pub record: IdempotencyRecord,
    pub replacing: Option<LinkId>,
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
