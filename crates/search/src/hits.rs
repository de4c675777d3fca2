//! The links of one segment that have all the terms that have been read so far.

use std::ops::RangeInclusive;

use hopwell_core::ports::{IndexPage, Segment};

use crate::{MAX_LINKS, postings};

pub(crate) struct Hits {
    pub segment: Segment,
    /// The words of a bitmap of ordinals that are not zero, each after its first ordinal. It is
    /// `None` until a term has been read.
    words: Option<Vec<(usize, u64)>>,
}

impl Hits {
    pub fn all(segment: Segment) -> Self {
        Self { segment, words: None }
    }

    pub fn count(&self) -> usize {
        match &self.words {
            Some(words) => words.iter().map(|(_, word)| word.count_ones() as usize).sum(),
            None => MAX_LINKS,
        }
    }

    /// Keeps the links that have one of these terms.
    pub fn keep(&mut self, pages: &[IndexPage], terms: &RangeInclusive<u64>) {
        let mut union = [0; MAX_LINKS / 64];
        postings::lists_in(pages, terms).for_each(|list| list.add_to(&mut union));
        match &mut self.words {
            Some(words) => words.retain_mut(|(first, word)| {
                *word &= union[*first / 64];
                *word != 0
            }),
            None => {
                let words = union.iter().enumerate().filter(|(_, word)| **word != 0);
                self.words = Some(words.map(|(at, word)| (at * 64, *word)).collect());
            }
        }
    }

    /// Drops most of the links from this ordinal on.
    pub fn truncate(&mut self, ordinal: usize) {
        self.words.iter_mut().for_each(|words| words.retain(|(first, _)| *first < ordinal));
    }

    pub fn pop_newest(&mut self) -> Option<usize> {
        let words = self.words.as_mut()?;
        let (first, word) = words.pop()?;
        let bit = word.ilog2();
        words.extend(Some((first, word ^ 1 << bit)).filter(|(_, rest)| *rest != 0));
        Some(first + bit as usize)
    }
}
