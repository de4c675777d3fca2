use std::time::Duration;

use async_trait::async_trait;

use super::StoreResult;
use crate::{Entry, LinkKey};

/// The minimum time for which a store keeps its notices.
pub const FEED_RETENTION: Duration = Duration::from_secs(2 * 3_600);

/// A log of the changes to a link store that several nodes share.
///
/// There is a notice for each update, deletion, new alias and imported code, and for the last click
/// that a limit allows. A new generated code has none.
#[async_trait]
pub trait ChangeFeed: Send + Sync {
    /// Returns a reader of every change that is acknowledged from now on, or was acknowledged
    /// within the last `back`.
    async fn follow(&self, back: Duration) -> StoreResult<Box<dyn FeedReader>>;
}

#[async_trait]
pub trait FeedReader: Send {
    /// Returns up to a few thousand notices, in no order, without waiting for new ones. A notice
    /// never arrives before its change is readable, and seldom arrives twice. If the call fails or
    /// is dropped, the next call misses nothing.
    async fn read(&mut self) -> StoreResult<News>;

    /// Identifies the store's history as of the last read. The era changes with another store, or
    /// when the store may have lost writes, because version numbers may then be reused.
    fn era(&self) -> u64;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct News {
    pub notices: Vec<Notice>,
    /// Whether every change that was acknowledged before the call has now been delivered.
    pub is_complete: bool,
    /// Whether notices were lost, so that any link may have changed. The reader continues from now.
    pub has_gap: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Notice {
    /// The key in its stored spelling.
    pub key: LinkKey,
    pub revision: Revision,
}

/// Orders the states of a key: a link's versions, and then its tombstone. A further alias is as final
/// as a tombstone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Revision(pub u32);

impl Revision {
    pub const FIRST: Self = Self(1);
    pub const TOMBSTONE: Self = Self(u32::MAX);

    pub fn of(entry: &Entry) -> Self {
        match entry {
            Entry::Live(link) => Self(link.version),
            Entry::Tombstone(..) | Entry::Alias(..) => Self::TOMBSTONE,
            Entry::Damaged(_) => Self::FIRST,
        }
    }
}
