//! Reads from segments which links have all the terms of a search.

use std::{collections::VecDeque, ops::RangeInclusive};

use hopwell_core::{
    LinkQuery, Position,
    ports::{IndexPage, PageRange, SearchIndex, Segment, StoreError},
};

use crate::{
    entries::{self, IndexEntry},
    hits::Hits,
    page,
    postings::{self, List},
    terms,
};

/// Reading this many links is quicker than narrowing them further.
const FEW_LINKS: usize = 4;
/// Even a few links are narrowed by this many terms, since a further term usually leaves none.
const MIN_TERMS: usize = 4;
const WIDE_RANGES_AT_ONCE: usize = 8;

pub(crate) enum Fault {
    /// The segment is damaged, or has been replaced since it was listed.
    Unreadable(Segment),
    Store(StoreError),
}

/// The terms of one search.
pub(crate) struct Wanted {
    terms: Vec<RangeInclusive<u64>>,
    is_sorted: bool,
}

impl Wanted {
    pub fn of(query: &LinkQuery) -> Self {
        Self { terms: terms::of_query(query), is_sorted: false }
    }

    /// Puts the terms that are rarest in one segment first. Most other segments are then ruled out
    /// by two reads.
    async fn sort(&mut self, index: &dyn SearchIndex, sample: &Segment) -> Result<(), Fault> {
        let (wide, narrow): (Vec<_>, Vec<_>) = self.terms.iter().cloned().partition(is_wide);
        let found = read(index, narrow.iter().map(|keys| (sample, keys.clone())).collect()).await?;
        let mut sized = Vec::from_iter(narrow.into_iter().zip(found));
        sized.sort_by_cached_key(|(keys, pages)| {
            postings::lists_in(pages, keys).map(List::bytes).sum::<usize>()
        });
        self.terms = sized.into_iter().map(|(keys, _)| keys).chain(wide).collect();
        self.is_sorted = true;
        Ok(())
    }
}

/// The candidates in some segments, newest first.
pub(crate) struct Candidates<'a> {
    index: &'a dyn SearchIndex,
    hits: VecDeque<Hits>,
}

impl<'a> Candidates<'a> {
    /// Some links at and after `below` may be among the candidates.
    pub async fn find(
        index: &'a dyn SearchIndex,
        segments: Vec<Segment>,
        wanted: &mut Wanted,
        below: Position,
    ) -> Result<Self, Fault> {
        if !wanted.is_sorted
            && let Some(largest) = segments.iter().max_by_key(|segment| segment.links)
        {
            wanted.sort(index, largest).await?;
        }
        let mut this = Self { index, hits: segments.into_iter().map(Hits::all).collect() };
        for (terms_read, keys) in (1..).zip(&wanted.terms) {
            this.narrow(keys).await?;
            let count: usize = this.hits.iter().map(Hits::count).sum();
            if count == 0 || (terms_read >= MIN_TERMS && count <= FEW_LINKS) {
                break;
            }
        }
        this.skip_newer_than(below).await.map(|()| this)
    }

    /// Returns fewer than `count` only at the end.
    pub async fn take(&mut self, count: usize) -> Result<Vec<IndexEntry>, Fault> {
        let mut ordinals = Vec::new();
        while ordinals.len() < count
            && let Some(hits) = self.hits.front_mut()
        {
            match hits.pop_newest() {
                Some(ordinal) => ordinals.push((hits.segment.clone(), ordinal)),
                None => drop(self.hits.pop_front()),
            }
        }
        let page_of =
            |(segment, ordinal): &(Segment, usize)| (segment.id, entries::key_of(*ordinal));
        let by_page = Vec::from_iter(ordinals.chunk_by(|a, b| page_of(a) == page_of(b)));
        let wanted = by_page.iter().map(|some| (&some[0].0, entry_keys(some[0].1))).collect();
        let mut found = Vec::new();
        for (some, pages) in by_page.iter().zip(read(self.index, wanted).await?) {
            let entries = pages.first().and_then(entries::read).unwrap_or_default();
            for (segment, ordinal) in *some {
                let entry = entries.get(ordinal % entries::PER_PAGE).cloned();
                found.push(entry.ok_or_else(|| Fault::Unreadable(segment.clone()))?);
            }
        }
        Ok(found)
    }

    async fn narrow(&mut self, keys: &RangeInclusive<u64>) -> Result<(), Fault> {
        let at_once = if is_wide(keys) { WIDE_RANGES_AT_ONCE } else { usize::MAX };
        for some in self.hits.make_contiguous().chunks_mut(at_once) {
            let wanted = some.iter().map(|hits| (&hits.segment, keys.clone())).collect();
            let found = read(self.index, wanted).await?;
            some.iter_mut().zip(found).for_each(|(hits, pages)| hits.keep(&pages, keys));
        }
        self.hits.retain(|hits| hits.count() > 0);
        Ok(())
    }

    /// Bisects the segment that a cursor is in, so that a late page costs no more than the first.
    async fn skip_newer_than(&mut self, below: Position) -> Result<(), Fault> {
        let Some(hits) = self.hits.front_mut() else { return Ok(()) };
        if hits.segment.range.end <= below || hits.count() <= entries::PER_PAGE {
            return Ok(());
        }
        let (mut low, mut high) = (0, hits.segment.links.unwrap_or(0).div_ceil(entries::PER_PAGE));
        while low < high {
            let middle = low.midpoint(high);
            let wanted = vec![(&hits.segment, entry_keys(middle * entries::PER_PAGE))];
            let pages = read(self.index, wanted).await?.concat();
            match pages.first().and_then(entries::read).as_deref() {
                Some([oldest, ..]) if oldest.position >= below => high = middle,
                _ => low = middle + 1,
            }
        }
        hits.truncate(low * entries::PER_PAGE);
        Ok(())
    }
}

/// A word of one character can stand for thousands of terms. It is read last, and in few segments at
/// once.
fn is_wide(keys: &RangeInclusive<u64>) -> bool {
    keys.end() - keys.start() > 0xFFFF
}

fn entry_keys(ordinal: usize) -> RangeInclusive<u64> {
    entries::key_of(ordinal)..=entries::key_of(ordinal)
}

/// Reads and checks the pages for some keys of each segment.
async fn read(
    index: &dyn SearchIndex,
    wanted: Vec<(&Segment, RangeInclusive<u64>)>,
) -> Result<Vec<Vec<IndexPage>>, Fault> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let ranges = wanted.iter().map(|(it, keys)| PageRange { segment: it.id, keys: keys.clone() });
    let found = index.pages(Vec::from_iter(ranges)).await.map_err(Fault::Store)?;
    for ((segment, keys), pages) in wanted.into_iter().zip(&found) {
        if !page::are_intact(pages, segment.links.unwrap_or(0), &keys) {
            return Err(Fault::Unreadable(segment.clone()));
        }
    }
    Ok(found)
}
