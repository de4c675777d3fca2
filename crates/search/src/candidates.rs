//! Reads from segments which links have all the terms of a search.

use std::{collections::VecDeque, ops::RangeInclusive};

use hopwell_core::{
    LinkQuery, Position,
    ports::{IndexPage, PageRange, SearchIndex, Segment, StoreError},
};

use crate::{
    entries::{self, IndexEntry},
    page, postings, terms,
};

/// Reading this many links is quicker than narrowing them further.
const FEW_LINKS: usize = 4;
/// Even a few links are narrowed by this many terms, since a further term usually leaves none.
const MIN_TERMS: usize = 4;
/// One character can stand for thousands of terms, so few segments are read for it at once.
const WIDE_RANGES_AT_ONCE: usize = 8;
const MAX_NARROW_RANGE: u64 = 0xFFFF;

pub(crate) enum Fault {
    /// The segment is damaged, or has been replaced since it was listed.
    Unreadable(Segment),
    Store(StoreError),
}

/// The terms of one search.
pub(crate) struct Wanted(Vec<Term>);

struct Term {
    keys: RangeInclusive<u64>,
    /// How long its lists were in the segments read so far, or a guess. Rare terms are read first.
    bytes: usize,
}

impl Wanted {
    pub fn of(query: &LinkQuery) -> Self {
        let term = |keys: RangeInclusive<u64>| Term {
            bytes: 128 * (keys.end() - keys.start() + 1).ilog2() as usize,
            keys,
        };
        Self(terms::of_query(query).into_iter().map(term).collect())
    }
}

/// The candidates in some segments, newest first.
pub(crate) struct Candidates<'a> {
    index: &'a dyn SearchIndex,
    hits: VecDeque<Hits>,
}

struct Hits {
    segment: Segment,
    /// One bit for each ordinal.
    bitmap: Vec<u64>,
    count: usize,
}

impl<'a> Candidates<'a> {
    /// Some links at and after `below` may be among the candidates.
    pub async fn find(
        index: &'a dyn SearchIndex,
        segments: Vec<Segment>,
        Wanted(terms): &mut Wanted,
        below: Position,
    ) -> Result<Self, Fault> {
        let mut this = Self { index, hits: segments.into_iter().map(Hits::all).collect() };
        terms.sort_by_key(|term| term.bytes);
        for (read, term) in terms.iter_mut().enumerate() {
            this.hits.retain(|hits| hits.count > 0);
            let count: usize = this.hits.iter().map(|hits| hits.count).sum();
            if count == 0 || (read >= MIN_TERMS && count <= FEW_LINKS) {
                break;
            }
            this.narrow(term).await?;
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

    async fn narrow(&mut self, term: &mut Term) -> Result<(), Fault> {
        let is_wide = term.keys.end() - term.keys.start() > MAX_NARROW_RANGE;
        let at_once = if is_wide { WIDE_RANGES_AT_ONCE } else { usize::MAX };
        let mut bytes = 0;
        for some in self.hits.make_contiguous().chunks_mut(at_once) {
            let wanted = some.iter().map(|hits| (&hits.segment, term.keys.clone())).collect();
            let found = read(self.index, wanted).await?;
            for (hits, pages) in some.iter_mut().zip(found) {
                bytes += hits.keep(&pages, &term.keys);
            }
        }
        term.bytes = bytes / self.hits.len();
        Ok(())
    }

    /// Bisects the segment that a cursor is in, so that a late page costs no more than the first.
    async fn skip_newer_than(&mut self, below: Position) -> Result<(), Fault> {
        let Some(hits) = self.hits.front_mut() else { return Ok(()) };
        if hits.segment.range.end <= below || hits.count <= entries::PER_PAGE {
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
        hits.bitmap.truncate((low * entries::PER_PAGE).div_ceil(64));
        Ok(())
    }
}

impl Hits {
    fn all(segment: Segment) -> Self {
        let count = segment.links.unwrap_or(0);
        let mut bitmap = vec![u64::MAX; count / 64];
        bitmap.push((1 << (count % 64)) - 1);
        Self { segment, bitmap, count }
    }

    /// Keeps the links that have one of these terms, and returns the size of their lists.
    fn keep(&mut self, pages: &[IndexPage], terms: &RangeInclusive<u64>) -> usize {
        let (mut union, mut bytes) = (vec![0; self.bitmap.len()], 0);
        let lists = pages.iter().flat_map(postings::lists);
        for (term, list) in lists.take_while(|(term, _)| term <= terms.end()) {
            if term >= *terms.start() {
                list.add_to(&mut union);
                bytes += list.bytes();
            }
        }
        self.count = 0;
        if bytes > 0 {
            for (word, other) in self.bitmap.iter_mut().zip(union) {
                *word &= other;
                self.count += word.count_ones() as usize;
            }
        } else {
            self.bitmap.clear();
        }
        bytes
    }

    fn pop_newest(&mut self) -> Option<usize> {
        let at = self.bitmap.iter().rposition(|word| *word != 0)?;
        self.bitmap.truncate(at + 1);
        let bit = self.bitmap[at].ilog2();
        self.bitmap[at] ^= 1 << bit;
        Some(at * 64 + bit as usize)
    }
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
    match wanted.iter().zip(&found).find(|((_, keys), pages)| !page::are_intact(pages, keys)) {
        Some(((segment, _), _)) => Err(Fault::Unreadable((*segment).clone())),
        None => Ok(found),
    }
}
