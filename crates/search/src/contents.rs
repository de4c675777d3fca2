//! A whole segment in memory, and the merge that gives it new links.

use hopwell_core::{Link, Position, ports::IndexPage, slices::give_way};

use crate::{
    entries::{self, IndexEntry},
    page, postings,
    terms::{self, MAX_TERM},
};

/// This keeps a batch of long links to about 12 MB.
const MAX_BATCH_TERMS: usize = 1_500_000;
/// This bounds a segment of long links. A full segment of ordinary links has about half of it.
const MAX_LIST_BYTES: usize = 12 << 20;
const DROPPED: u32 = u32::MAX;

/// Changes to one segment. No position may come twice.
#[derive(Default)]
pub(crate) struct Batch {
    added: Vec<IndexEntry>,
    /// Each is a term, followed by 16 bits for its link's place in `added`.
    postings: Vec<u64>,
    removed: Vec<Position>,
}

impl Batch {
    /// Adds a link, in place of any earlier version of it.
    pub fn put(&mut self, link: Link) {
        give_way();
        let place = self.added.len() as u64;
        terms::of_link(&link, |term| self.postings.push(term << 16 | place));
        self.added.push(IndexEntry { position: Position::of(&link), key: link.key });
    }

    pub fn remove(&mut self, position: Position) {
        self.removed.push(position);
    }

    pub fn links(&self) -> usize {
        self.added.len()
    }

    pub fn is_full(&self) -> bool {
        self.postings.len() >= MAX_BATCH_TERMS
    }
}

#[derive(PartialEq)]
pub(crate) struct Contents {
    /// Oldest first.
    entries: Vec<IndexEntry>,
    lists: Vec<IndexPage>,
}

impl Contents {
    pub fn empty() -> Self {
        Self { entries: Vec::new(), lists: postings::Writer::new(0).finish() }
    }

    /// Returns `None` if a page is damaged or missing.
    pub fn from_pages(mut pages: Vec<IndexPage>, links: usize) -> Option<Self> {
        page::are_intact(&pages, links, &(0..=entries::last_key(links))).then_some(())?;
        let mut entries = Vec::new();
        for page in pages.split_off(pages.partition_point(|page| page.last_key <= MAX_TERM)) {
            give_way();
            entries.extend(entries::read(&page)?);
        }
        (entries.len() == links).then_some(Self { entries, lists: pages })
    }

    pub fn into_pages(mut self) -> Vec<IndexPage> {
        self.lists.extend(entries::write(&self.entries));
        self.lists
    }

    pub fn links(&self) -> usize {
        self.entries.len()
    }

    pub fn oldest(&self) -> Option<Position> {
        self.entries.first().map(|entry| entry.position)
    }

    pub fn is_too_large(&self) -> bool {
        self.lists.iter().map(|page| page.bytes.len()).sum::<usize>() > MAX_LIST_BYTES
    }

    pub fn merge(&self, mut batch: Batch) -> Self {
        let (entries, old_ordinals, new_ordinals) = self.renumber(&batch);
        batch.postings.sort_unstable();
        batch.postings.dedup();
        let mut old = self.lists.iter().flat_map(postings::lists).peekable();
        let mut new = batch.postings.chunk_by(|a, b| a >> 16 == b >> 16).peekable();
        let (mut writer, mut ordinals) = (postings::Writer::new(entries.len()), Vec::new());
        loop {
            let next = [old.peek().map(|(term, _)| *term), new.peek().map(|some| some[0] >> 16)];
            let Some(term) = next.into_iter().flatten().min() else { break };
            give_way();
            ordinals.clear();
            if let Some((_, list)) = old.next_if(|(found, _)| *found == term) {
                list.for_each(|ordinal| match old_ordinals.get(ordinal as usize) {
                    None | Some(&DROPPED) => {}
                    Some(&kept) => ordinals.push(kept),
                });
            }
            if let Some(some) = new.next_if(|some| some[0] >> 16 == term) {
                ordinals.extend(some.iter().map(|it| new_ordinals[usize::from(*it as u16)]));
                // The stable sort only has to merge the two runs.
                ordinals.sort();
            }
            writer.add(term, &ordinals, 0);
        }
        Self { entries, lists: writer.finish() }
    }

    /// Returns the merged entries, and the ordinal that each old entry and each new one gets.
    fn renumber(&self, batch: &Batch) -> (Vec<IndexEntry>, Vec<u32>, Vec<u32>) {
        let mut stale = batch.removed.clone();
        stale.extend(batch.added.iter().map(|entry| entry.position));
        stale.sort_unstable();
        let mut kept = Vec::from_iter(self.entries.iter().chain(&batch.added).enumerate());
        kept.retain(|(at, entry)| {
            *at >= self.links() || stale.binary_search(&entry.position).is_err()
        });
        kept.sort_by_key(|(_, entry)| entry.position);
        let mut ordinals = vec![DROPPED; self.links() + batch.links()];
        (0..).zip(&kept).for_each(|(ordinal, (at, _))| ordinals[*at] = ordinal);
        let new_ordinals = ordinals.split_off(self.links());
        (kept.into_iter().map(|(_, entry)| entry.clone()).collect(), ordinals, new_ordinals)
    }

    /// Splits off the links after the oldest `count`.
    pub fn split(mut self, count: usize) -> [Self; 2] {
        let [mut older, mut newer] = [count, self.links() - count].map(postings::Writer::new);
        let mut ordinals = Vec::new();
        for (term, list) in self.lists.iter().flat_map(postings::lists) {
            give_way();
            ordinals.clear();
            list.for_each(|ordinal| ordinals.push(ordinal));
            let (low, high) = ordinals.split_at(ordinals.partition_point(|&n| n < count as u32));
            older.add(term, low, 0);
            newer.add(term, high, count as u32);
        }
        let newer = Self { entries: self.entries.split_off(count), lists: newer.finish() };
        [Self { entries: self.entries, lists: older.finish() }, newer]
    }
}

#[cfg(test)]
mod tests;
