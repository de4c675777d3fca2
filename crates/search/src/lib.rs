//! A trigram index of the links, for any link store. `docs/internals/search.md` has the design.
//!
//! The index only proposes links. Each is read from the link store and checked against the filter,
//! so the index may propose too many, but never too few.
//!
//! This crate is internal: its interface may change in any release.

mod candidates;
mod contents;
mod entries;
mod find;
mod hits;
mod indexing;
mod page;
mod postings;
mod terms;

use std::{ops::Range, sync::Arc};

use hopwell_core::{
    Position,
    ports::{LinkStore, SearchIndex, Segment, StoreError, StoreResult, Write},
};
pub use indexing::QueueStep;

/// No segment or batch has more links than this.
const MAX_LINKS: usize = 1 << 16;

pub struct Search {
    links: Arc<dyn LinkStore>,
    index: Arc<dyn SearchIndex>,
    sizes: Sizes,
}

/// Numbers of links. Tests choose small ones, so that a few links make many segments.
#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    /// The most in one segment. A search reads a few pages of each segment, and a change rewrites
    /// one whole segment.
    pub segment: usize,
    /// The most that are added to a segment at once.
    pub batch: usize,
    /// How many a search scans before it turns to the index.
    pub first_scan: usize,
}

impl Default for Sizes {
    fn default() -> Self {
        Self { segment: MAX_LINKS, batch: 16_384, first_scan: 1_000 }
    }
}

impl Search {
    pub fn new(links: Arc<dyn LinkStore>, index: Arc<dyn SearchIndex>, sizes: Sizes) -> Self {
        Self { links, index, sizes }
    }

    /// Passes on the outcome of a call to the index. If the index is damaged, it is emptied first.
    async fn repairing<T>(&self, outcome: StoreResult<T>) -> StoreResult<T> {
        if let Err(error @ StoreError::Damaged(_)) = &outcome {
            tracing::warn!(%error, "the search index is damaged, and will be built again");
            self.index.reset(unbuilt(Position::MIN..Position::MAX)).await?;
        }
        outcome
    }

    /// Gives up a segment whose pages cannot be read. The usual cause is that the segment has just
    /// been replaced, and then this changes nothing.
    async fn discard(&self, segment: &Segment) -> StoreResult<()> {
        let empty = vec![(unbuilt(segment.range.clone()), Vec::new())];
        if self.repairing(self.index.replace(segment.id, empty).await).await? == Write::Applied {
            tracing::warn!("a segment of the search index is unreadable, and will be built again");
        }
        Ok(())
    }
}

fn unbuilt(range: Range<Position>) -> Segment {
    Segment { id: fastrand::i64(..), range, links: None }
}
