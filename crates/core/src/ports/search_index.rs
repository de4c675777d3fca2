use std::ops::{Range, RangeInclusive};

use async_trait::async_trait;

use super::{Revision, StoreResult, Write};
use crate::{Link, LinkKey, OwnerId, Owners, Position};

/// Storage for the search index, and the queue of writes that the index does not have yet.
///
/// The link store queues each write before it acknowledges it. `hopwell-search` defines what the
/// pages hold.
#[async_trait]
pub trait SearchIndex: Send + Sync {
    /// Only a link store in another database calls this. The others queue in their own transaction.
    async fn enqueue(&self, links: Vec<QueuedLink>) -> StoreResult<()>;

    /// Returns the queued links that are older than `below`, newest first.
    async fn newest_queued(
        &self,
        owners: Owners,
        below: Position,
        limit: usize,
    ) -> StoreResult<Vec<QueuedLink>>;

    /// Returns the queued links at and after `from`, oldest first.
    async fn oldest_queued(&self, from: Position, limit: usize) -> StoreResult<Vec<QueuedLink>>;

    /// Removes exactly these revisions from the queue.
    async fn dequeue(&self, links: Vec<QueuedLink>) -> StoreResult<()>;

    /// Returns the segments that start before `below`, newest first.
    async fn segments(&self, below: Position, limit: usize) -> StoreResult<Vec<Segment>>;

    /// Returns for each range the pages that hold its keys, in order. A segment that has been
    /// replaced has none.
    async fn pages(&self, ranges: Vec<PageRange>) -> StoreResult<Vec<Vec<IndexPage>>>;

    /// Atomically replaces a segment and its pages, if it still exists.
    async fn replace(&self, old: i64, new: Vec<(Segment, Vec<IndexPage>)>) -> StoreResult<Write>;

    /// Replaces the whole index, even a damaged one, with one segment that has no pages. The queue
    /// stays.
    async fn reset(&self, only: Segment) -> StoreResult<()>;
}

/// One write of a link. An erased link keeps the position and the owner that it had.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QueuedLink {
    pub position: Position,
    pub revision: Revision,
    pub owner: Option<OwnerId>,
    pub key: LinkKey,
}

impl QueuedLink {
    pub fn of(link: &Link) -> Self {
        let (position, revision) = (Position::of(link), Revision(link.version));
        Self { position, revision, owner: link.owner, key: link.key.clone() }
    }
}

/// The part of the index for one stretch of the list of all links. It never changes: a new segment
/// with another id takes its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Segment {
    pub id: i64,
    pub range: Range<Position>,
    /// How many links it holds, or `None` if it has not been built.
    pub links: Option<usize>,
}

/// Holds the keys after those of the page before it, up to `last_key`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexPage {
    pub last_key: u64,
    pub bytes: Vec<u8>,
}

impl IndexPage {
    /// Every key fits into this many bits.
    pub const KEY_BITS: u32 = 49;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PageRange {
    pub segment: i64,
    pub keys: RangeInclusive<u64>,
}
