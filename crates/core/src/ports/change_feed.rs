use std::time::Duration;

use async_trait::async_trait;

use super::StoreResult;
use crate::{Entry, LinkKey};

/// How long a store keeps its notices, at the least.
pub const FEED_RETENTION: Duration = Duration::from_secs(2 * 3_600);

/// What has changed in a link store that several nodes share.
///
/// There is a notice for each update, burial, new alias and imported code, and for the last click
/// that a limit allows. A new generated code has none.
#[async_trait]
pub trait ChangeFeed: Send + Sync {
    /// A reader of every change that is acknowledged from now on, or was within `back`.
    async fn follow(&self, back: Duration) -> StoreResult<Box<dyn FeedReader>>;
}

#[async_trait]
pub trait FeedReader: Send {
    /// Some thousands of notices at most, in no order, without waiting for any. A notice never
    /// comes before its change can be read, and seldom comes twice. If this fails or is dropped,
    /// the next call misses nothing.
    async fn read(&mut self) -> StoreResult<News>;

    /// Names the store's history as of the last read. Another store has another era, and so has
    /// one that may have lost writes, whose versions then mean something else.
    fn era(&self) -> u64;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct News {
    pub notices: Vec<Notice>,
    /// Every change that was acknowledged before the call has now been told.
    pub is_complete: bool,
    /// Notices have been lost, so anything may have changed. The reader goes on from now.
    pub has_gap: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Notice {
    /// In its stored spelling.
    pub key: LinkKey,
    pub revision: Revision,
}

/// Orders what a key has held: a link's versions, and then its tombstone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Revision(pub u32);

impl Revision {
    pub const FIRST: Self = Self(1);
    pub const TOMBSTONE: Self = Self(u32::MAX);

    pub fn of(entry: &Entry) -> Self {
        match entry {
            Entry::Live(link) => Self(link.version),
            Entry::Tombstone(..) => Self::TOMBSTONE,
            Entry::Damaged(_) => Self::FIRST,
        }
    }
}
