//! The pages that say which links have each term. This is a stored format.
//!
//! A link is named by its ordinal, which is its place in the segment, oldest first. A page holds
//! for each term: its distance from the term before, the length and kind of its list, and the list.
//! A list is the gaps between its ordinals, or a bitmap if that is shorter. Numbers are varints.

use std::{iter, mem, ops::RangeInclusive};

use hopwell_core::ports::IndexPage;

use crate::{page, terms::MAX_TERM};

/// PostgreSQL keeps a row of this size in its table, and SQLite fits two into one of its pages.
const PAGE_BYTES: usize = 1_850;

#[derive(Clone, Copy)]
pub(crate) enum List<'a> {
    Gaps(&'a [u8]),
    Bitmap(&'a [u8]),
}

impl List<'_> {
    pub fn for_each(self, mut visit: impl FnMut(u32)) {
        match self {
            Self::Gaps(mut bytes) => {
                let mut ordinal = 0u32;
                while let Some(gap) = take_varint(&mut bytes) {
                    ordinal = ordinal.wrapping_add(gap as u32);
                    visit(ordinal);
                }
            }
            Self::Bitmap(bytes) => {
                for (first, mut word) in (0..).step_by(64).zip(words(bytes)) {
                    while word != 0 {
                        visit(first + word.trailing_zeros());
                        word &= word - 1;
                    }
                }
            }
        }
    }

    /// Sets the list's bits in a bitmap of the segment's links.
    pub fn add_to(self, bitmap: &mut [u64]) {
        match self {
            Self::Bitmap(bytes) => iter::zip(bitmap, words(bytes)).for_each(|(to, it)| *to |= it),
            Self::Gaps(_) => self.for_each(|ordinal| {
                if let Some(word) = bitmap.get_mut(ordinal as usize / 64) {
                    *word |= 1 << (ordinal % 64);
                }
            }),
        }
    }

    pub fn bytes(self) -> usize {
        let (Self::Gaps(bytes) | Self::Bitmap(bytes)) = self;
        bytes.len()
    }
}

/// Returns the terms of a page in ascending order, each with its list.
pub(crate) fn lists(page: &IndexPage) -> impl Iterator<Item = (u64, List<'_>)> {
    let (mut term, mut rest) = (page::first_key(page), page::body(page));
    iter::from_fn(move || {
        term = term.checked_add(take_varint(&mut rest)?)?;
        let header = take_varint(&mut rest)?;
        let bytes = rest.split_off(..(header >> 1) as usize)?;
        Some((term, if header & 1 == 1 { List::Bitmap(bytes) } else { List::Gaps(bytes) }))
    })
}

/// Returns the lists of some terms.
pub(crate) fn lists_in<'a>(
    pages: &'a [IndexPage],
    terms: &'a RangeInclusive<u64>,
) -> impl Iterator<Item = List<'a>> {
    let up_to_end = pages.iter().flat_map(lists).take_while(|(term, _)| term <= terms.end());
    up_to_end.filter(|(term, _)| term >= terms.start()).map(|(_, list)| list)
}

#[derive(Default)]
pub(crate) struct Writer {
    links: usize,
    pages: Vec<IndexPage>,
    first_key: u64,
    last_term: u64,
    body: Vec<u8>,
    list: Vec<u8>,
}

impl Writer {
    pub fn new(links: usize) -> Self {
        Self { links, ..Self::default() }
    }

    /// Terms must come in ascending order, and so must `numbers`. A link's ordinal is its number
    /// less `offset`.
    pub fn add(&mut self, term: u64, numbers: &[u32], offset: u32) {
        let Some(last) = numbers.last() else { return };
        let bitmap_bytes = ((last - offset) as usize / 64 + 1) * 8;
        let is_bitmap = bitmap_bytes < numbers.len();
        self.list.clear();
        if is_bitmap {
            self.list.resize(bitmap_bytes, 0);
            for ordinal in numbers.iter().map(|number| number - offset) {
                self.list[ordinal as usize / 8] |= 1 << (ordinal % 8);
            }
        } else {
            let mut previous = offset;
            for &number in numbers {
                put_varint(&mut self.list, (number - mem::replace(&mut previous, number)).into());
            }
        }
        if !self.body.is_empty() && self.body.len() + self.list.len() > PAGE_BYTES {
            // The unused terms after a long list go with the next page, which is quicker to read.
            self.end_page(if self.body.len() > PAGE_BYTES { self.last_term } else { term - 1 });
        }
        put_varint(&mut self.body, term - self.last_term.max(self.first_key));
        put_varint(&mut self.body, (self.list.len() as u64) << 1 | u64::from(is_bitmap));
        self.body.extend(&self.list);
        self.last_term = term;
    }

    /// The pages cover every term, so that a term without a list can be told from a missing page.
    pub fn finish(mut self) -> Vec<IndexPage> {
        self.end_page(MAX_TERM);
        self.pages
    }

    fn end_page(&mut self, last_key: u64) {
        self.pages.push(page::seal(self.links, self.first_key..=last_key, &self.body));
        self.first_key = last_key + 1;
        self.body.clear();
    }
}

fn words(bitmap: &[u8]) -> impl Iterator<Item = u64> {
    bitmap.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

fn put_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7F).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
