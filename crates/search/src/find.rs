//! Fills a page of a search from a short scan, the queue and the index.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    time::{Duration, Instant},
};

use hopwell_core::{
    Entry, Facet, LinkQuery, Owners, Page, PageBuilder, Position,
    ports::{Segment, StoreError, StoreResult},
};

use crate::{
    Search,
    candidates::{Candidates, Fault, Wanted},
    entries::IndexEntry,
};

/// A search that has not filled its page by now returns a cursor.
const MAX_TIME: Duration = Duration::from_secs(3);
const CHECKED_AT_ONCE: usize = 64;
/// These fill the page unless the words are rare.
const FIRST_SEGMENTS: usize = 2;
const MAX_SEGMENTS_AT_ONCE: usize = 128;
/// How often a search starts over because a segment was replaced under it.
const MAX_ATTEMPTS: usize = 3;

/// Why a walk ended before the oldest link.
enum Stop {
    PageFull,
    OutOfTime,
    NotIndexed,
    Index(Fault),
    Queue(StoreError),
    LinkStore(StoreError),
}

struct Walk<'a> {
    search: &'a Search,
    query: &'a LinkQuery,
    wanted: Wanted,
    page: PageBuilder<'a>,
    /// Every link at and after this position has been dealt with.
    below: Position,
    deadline: Instant,
}

impl Search {
    /// Lists the same links as the link store does, but needs fewer pages for them. Where the index
    /// is missing or failing, it scans.
    pub async fn list(&self, query: &LinkQuery) -> StoreResult<Page> {
        if !needs_index(query) {
            return self.links.list(query).await;
        }
        // This settles a common word, a small workspace and a small tag, whatever else the server has.
        let scan_limit = query.scan_limit.min(self.sizes.first_scan);
        let first = self.links.list(&LinkQuery { scan_limit, ..query.clone() }).await?;
        let Some(below) = first.next.filter(|_| first.links.len() < query.limit) else {
            return Ok(first);
        };
        // Time bounds the walk, so that it gets through the queue that a large import leaves.
        let unlimited = LinkQuery { scan_limit: usize::MAX, ..query.clone() };
        let mut page = PageBuilder::new(&unlimited);
        if page.append(first).is_break() {
            return Ok(page.finish());
        }
        let (wanted, deadline) = (Wanted::of(query), Instant::now() + MAX_TIME);
        Walk { search: self, query, wanted, page, below, deadline }.finish().await
    }
}

/// A link store indexes tags only within a workspace.
fn needs_index(LinkQuery { owners, filter, .. }: &LinkQuery) -> bool {
    !filter.words().is_empty()
        || (*owners == Owners::All && filter.facets().any(|facet| matches!(facet, Facet::Tag(_))))
}

impl Walk<'_> {
    async fn finish(mut self) -> StoreResult<Page> {
        for _ in 0..MAX_ATTEMPTS {
            let outcome = match self.walk().await {
                Ok(()) | Err(Stop::PageFull) => return Ok(self.page.finish()),
                Err(Stop::OutOfTime) => return Ok(self.page.finish_at(Some(self.below))),
                Err(Stop::LinkStore(error)) => return Err(error),
                Err(Stop::NotIndexed) => break,
                Err(Stop::Queue(error)) => Err(error),
                Err(Stop::Index(Fault::Store(error))) => self.search.repairing(Err(error)).await,
                Err(Stop::Index(Fault::Unreadable(segment))) => self.search.discard(&segment).await,
            };
            if let Err(error) = outcome {
                tracing::debug!(%error, "a search scans, because the index cannot be read");
                break;
            }
        }
        let rest = LinkQuery { after: Some(self.below), ..self.query.clone() };
        let rest = self.search.links.list(&rest).await?;
        let next = rest.next;
        let is_full = self.page.append(rest).is_break();
        Ok(if is_full { self.page.finish() } else { self.page.finish_at(next) })
    }

    async fn walk(&mut self) -> Result<(), Stop> {
        let (index, limit) = (&*self.search.index, self.search.sizes.first_scan);
        while self.below > Position::MIN {
            // The queue is read before the segments, because a write leaves it only after it is in
            // its segment.
            let queued = index.newest_queued(self.query.owners, self.below, limit).await;
            let queued = queued.map_err(Stop::Queue)?;
            let floor = queued.get(limit - 1).map_or(Position::MIN, |last| last.position);
            let mut queued = VecDeque::from_iter(
                queued.into_iter().map(|it| IndexEntry { position: it.position, key: it.key }),
            );
            let mut count = FIRST_SEGMENTS;
            while self.below > floor {
                let segments = self.next_segments(count, floor).await?;
                let oldest = segments.last().ok_or(Stop::NotIndexed)?.range.start;
                self.check_down_to(oldest.max(floor), segments, &mut queued).await?;
                count = (count * 16).min(MAX_SEGMENTS_AT_ONCE);
            }
        }
        Ok(())
    }

    /// Returns the segments that lead on from the cursor without a gap, down to `floor` at most.
    async fn next_segments(&self, count: usize, floor: Position) -> Result<Vec<Segment>, Stop> {
        let found = self.search.index.segments(self.below, count).await;
        let (mut segments, mut below) = (Vec::new(), self.below);
        for segment in found.map_err(|error| Stop::Index(Fault::Store(error)))? {
            if below <= floor || segment.links.is_none() || segment.range.end < below {
                break;
            }
            below = segment.range.start;
            segments.push(segment);
        }
        Ok(segments)
    }

    /// Checks the segments' candidates and the queued links together, in the order of the list.
    async fn check_down_to(
        &mut self,
        bottom: Position,
        segments: Vec<Segment>,
        queued: &mut VecDeque<IndexEntry>,
    ) -> Result<(), Stop> {
        let found = Candidates::find(&*self.search.index, segments, &mut self.wanted, self.below);
        let mut candidates = found.await.map_err(Stop::Index)?;
        while self.below > bottom {
            let mut some = candidates.take(CHECKED_AT_ONCE).await.map_err(Stop::Index)?;
            let last = some.get(CHECKED_AT_ONCE - 1).map_or(bottom, |last| last.position);
            let range = last.clamp(bottom, self.below)..self.below;
            some.extend(queued.drain(..queued.partition_point(|it| it.position >= range.start)));
            some.retain(|entry| range.contains(&entry.position));
            some.sort_by_key(|entry| Reverse(entry.position));
            some.dedup_by_key(|entry| entry.position);
            for entries in some.chunks(CHECKED_AT_ONCE) {
                self.check(entries).await?;
                self.advance(entries[entries.len() - 1].position)?;
            }
            self.advance(range.start)?;
        }
        Ok(())
    }

    /// Offers the links as they are now, which may be newer than the index.
    async fn check(&mut self, entries: &[IndexEntry]) -> Result<(), Stop> {
        let keys = entries.iter().map(|entry| entry.key.clone()).collect();
        let found = self.search.links.get_all(keys).await.map_err(Stop::LinkStore)?;
        let owners = self.query.owners;
        for (IndexEntry { position, .. }, found) in entries.iter().zip(found) {
            let flow = match found {
                Some(Entry::Live(link))
                    if owners.include(link.owner) && Position::of(&link) == *position =>
                {
                    self.page.offer(link)
                }
                Some(Entry::Damaged(link)) if owners.include(link.owner) => {
                    self.page.skip_damaged(link.key, Some(*position))
                }
                _ => continue,
            };
            if flow.is_break() {
                return Err(Stop::PageFull);
            }
        }
        Ok(())
    }

    fn advance(&mut self, to: Position) -> Result<(), Stop> {
        self.below = to;
        match to > Position::MIN && Instant::now() > self.deadline {
            true => Err(Stop::OutOfTime),
            false => Ok(()),
        }
    }
}
