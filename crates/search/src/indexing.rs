//! Builds segments from the link store, and applies the queue to them, a bounded step at a time.

use std::{io, iter, ops::Range, sync::LazyLock};

use hopwell_core::{
    Entry, LinkFilter, LinkId, LinkQuery, Owners, Page, Position,
    ports::{IndexPage, PageRange, QueuedLink, Revision, Segment, StoreError, StoreResult, Write},
    slices::in_slices,
};
use jiff::Timestamp;
use tokio::runtime::{Builder, Runtime};

use crate::{
    Search,
    contents::{Batch, Contents},
    entries, unbuilt,
};

const LISTED_AT_ONCE: usize = 1_000;
/// Kept low, because a link can be large.
const READ_AT_ONCE: usize = 256;

pub struct QueueStep {
    /// How many writes have left the queue.
    pub writes: usize,
    /// Where the pass over the queue goes on, unless it has ended.
    pub next: Option<Position>,
}

impl Search {
    /// Builds the newest segment that is missing, and returns its number of links. Returns `None` if
    /// the index is complete.
    pub async fn build_segment(&self) -> StoreResult<Option<usize>> {
        let segments = self.all_segments().await?;
        let Some(gap) = segments.into_iter().find(|it| it.links.is_none()) else { return Ok(None) };
        let (mut contents, mut below) = (Contents::empty(), gap.range.end);
        while below > gap.range.start
            && contents.links() < self.sizes.segment
            && !contents.is_too_large()
        {
            let room = self.sizes.batch.min(self.sizes.segment - contents.links());
            let batch;
            (batch, below) = self.list_batch(gap.range.start..below, room).await?;
            contents = off_runtime(move || contents.merge(batch)).await?;
        }
        let links = contents.links();
        let mut new = vec![off_runtime(move || built(below..gap.range.end, contents)).await?];
        if below > gap.range.start {
            new.push((unbuilt(gap.range.start..below), Vec::new()));
        }
        let write = self.repairing(self.index.replace(gap.id, new).await).await?;
        Ok(Some(if write == Write::Applied { links } else { 0 }))
    }

    /// Whether at least this many writes are queued.
    pub async fn has_queued(&self, writes: usize) -> StoreResult<bool> {
        Ok(self.index.oldest_queued(Position::MIN, writes).await?.len() == writes)
    }

    /// Applies the oldest queued writes at and after `from`, as far as they are in one segment.
    pub async fn apply_queued(&self, from: Position) -> StoreResult<QueueStep> {
        let mut queued = self.index.oldest_queued(from, self.sizes.batch).await?;
        let (Some(first), Some(last)) = (queued.first(), queued.last()) else {
            return Ok(QueueStep { writes: 0, next: None });
        };
        let end_of_queue = (queued.len() < self.sizes.batch).then_some(last.position);
        let step = |writes, next| QueueStep {
            writes,
            next: end_of_queue.is_none_or(|last| next <= last).then_some(next),
        };
        // The segment is read before the links. If another node indexes newer versions meanwhile,
        // the replacement below conflicts and does not undo that.
        let mut segments = self.all_segments().await?.into_iter();
        let Some(segment) = segments.find(|it| it.range.contains(&first.position)) else {
            return Ok(QueueStep { writes: 0, next: None });
        };
        let Some(old) = self.load(&segment).await? else { return Ok(step(0, segment.range.end)) };
        queued.retain(|link| link.position < segment.range.end);
        let (batch, done, next) = self.read_batch(&queued).await?;
        let (range, capacity) = (segment.range.clone(), self.sizes.segment);
        let new = off_runtime(move || {
            let merged = old.merge(batch);
            // An edit such as a pause changes no term.
            (merged != old).then(|| split_to_fit(range, merged, capacity))
        });
        if let Some(new) = new.await?
            && self.repairing(self.index.replace(segment.id, new).await).await? == Write::Conflict
        {
            return Ok(step(0, from));
        }
        let writes = done.len();
        self.index.dequeue(done).await.map(|()| step(writes, next))
    }

    /// Returns the segments, newest first. An index that does not cover every position, such as a
    /// new one, starts afresh.
    async fn all_segments(&self) -> StoreResult<Vec<Segment>> {
        let segments = self.repairing(self.index.segments(Position::MAX, usize::MAX).await).await?;
        let starts = iter::once(Position::MAX).chain(segments.iter().map(|it| it.range.start));
        if starts.eq(segments.iter().map(|it| it.range.end).chain([Position::MIN])) {
            return Ok(segments);
        }
        let only = unbuilt(Position::MIN..Position::MAX);
        self.index.reset(only.clone()).await.map(|()| vec![only])
    }

    /// Returns `None` if the segment has yet to be built, or has to be built again.
    async fn load(&self, segment: &Segment) -> StoreResult<Option<Contents>> {
        let Some(links) = segment.links else { return Ok(None) };
        let all = PageRange { segment: segment.id, keys: 0..=entries::last_key(links) };
        let pages = self.repairing(self.index.pages(vec![all]).await).await?.pop();
        let contents = off_runtime(move || Contents::from_pages(pages?, links)).await?;
        if contents.is_none() {
            self.discard(segment).await?;
        }
        Ok(contents)
    }

    /// Reads up to `room` of the newest links in a range. Also returns how far back they reach.
    async fn list_batch(
        &self,
        range: Range<Position>,
        room: usize,
    ) -> StoreResult<(Batch, Position)> {
        let (mut batch, mut below) = (Batch::default(), range.end);
        while below > range.start && batch.links() < room && !batch.is_full() {
            let mut page =
                self.older_links(below, LISTED_AT_ONCE.min(room - batch.links())).await?;
            below = page.next.unwrap_or(Position::MIN).max(range.start);
            page.links.retain(|link| Position::of(link) >= range.start);
            batch = off_runtime(move || {
                page.links.into_iter().for_each(|link| batch.put(link));
                batch
            })
            .await?;
        }
        Ok((batch, below))
    }

    /// Reads queued links until the batch is full. Also returns the writes that the batch covers, and
    /// the position after the last link that was read.
    async fn read_batch(
        &self,
        queued: &[QueuedLink],
    ) -> StoreResult<(Batch, Vec<QueuedLink>, Position)> {
        let (mut batch, mut done, mut next) = (Batch::default(), Vec::new(), Position::MIN);
        let by_link = Vec::from_iter(queued.chunk_by(|a, b| a.position == b.position));
        for some in by_link.chunks(READ_AT_ONCE) {
            let oldest_writes = Vec::from_iter(some.iter().map(|writes| &writes[0]));
            for (writes, entry) in some.iter().zip(self.entries(&oldest_writes).await?) {
                let position = writes[0].position;
                let seen = entry.as_ref().map(Revision::of);
                // A write from another region stays queued until it has arrived in this one.
                let has_arrived = |write: &&QueuedLink| {
                    !self.links.spans_regions() || Some(write.revision) <= seen
                };
                done.extend(writes.iter().filter(has_arrived).cloned());
                match entry {
                    Some(Entry::Live(link)) if Position::of(&link) == position => batch.put(link),
                    // A search for what the link used to say goes on reporting the damage.
                    Some(Entry::Damaged(_)) => {}
                    _ => batch.remove(position),
                }
                next = successor(position);
                if batch.is_full() {
                    return Ok((batch, done, next));
                }
            }
        }
        Ok((batch, done, next))
    }

    /// New links are usually neighbours in the list, where they are quicker to read than by key.
    async fn entries(&self, queued: &[&QueuedLink]) -> StoreResult<Vec<Option<Entry>>> {
        if let Some(newest) = queued.last().filter(|link| link.revision == Revision::FIRST) {
            let links = self.older_links(successor(newest.position), queued.len()).await?.links;
            if links.iter().rev().map(Position::of).eq(queued.iter().map(|link| link.position)) {
                return Ok(links.into_iter().rev().map(|link| Some(Entry::Live(link))).collect());
            }
        }
        self.links.get_all(queued.iter().map(|link| link.key.clone()).collect()).await
    }

    async fn older_links(&self, than: Position, limit: usize) -> StoreResult<Page> {
        let (owners, filter, after) = (Owners::All, LinkFilter::default(), Some(than));
        // The filter asks for no status, so the time does not matter.
        let now = Timestamp::UNIX_EPOCH;
        self.links.list(&LinkQuery { owners, filter, after, limit, scan_limit: limit, now }).await
    }
}

fn split_to_fit(
    range: Range<Position>,
    contents: Contents,
    capacity: usize,
) -> Vec<(Segment, Vec<IndexPage>)> {
    let links = contents.links();
    if links < 2 || (links <= capacity && !contents.is_too_large()) {
        return vec![built(range, contents)];
    }
    // New links go to the end of the newest segment, so its older part needs no room to grow.
    let is_newest = range.end == Position::MAX && links > capacity;
    let [older, newer] = contents.split(if is_newest { capacity } else { links / 2 });
    let middle = newer.oldest().unwrap_or(range.end);
    let mut parts = split_to_fit(range.start..middle, older, capacity);
    parts.extend(split_to_fit(middle..range.end, newer, capacity));
    parts
}

fn built(range: Range<Position>, contents: Contents) -> (Segment, Vec<IndexPage>) {
    (Segment { links: Some(contents.links()), ..unbuilt(range) }, contents.into_pages())
}

fn successor(position: Position) -> Position {
    let id = u128::from_be_bytes(position.id.to_bytes()).saturating_add(1);
    Position { id: LinkId::from_bytes(id.to_be_bytes()), ..position }
}

/// Runs work that would hold up the redirects on an asynchronous thread.
async fn off_runtime<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> StoreResult<T> {
    // The allocator keeps each thread's peak memory, so all of this work shares one thread.
    static THREAD: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_current_thread().max_blocking_threads(1).thread_name("search-index").build()
    });
    let thread = THREAD.as_ref().map_err(StoreError::unavailable)?;
    thread.spawn_blocking(|| in_slices(work)).await.map_err(StoreError::unavailable)
}
