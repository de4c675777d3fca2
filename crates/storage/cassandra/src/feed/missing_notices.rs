//! Tracks notices that are not yet replicated from another datacenter, although their log's length
//! is.

use std::ops::Range;

use hopwell_core::ports::FEED_RETENTION;

const MAX_RANGES: usize = 1_000;
const READ_AGAIN_AT_ONCE: usize = 16;

/// A range of notice numbers within one page of a log.
#[derive(Clone)]
pub(super) struct LogRange {
    pub log: i64,
    pub numbers: Range<i64>,
    pub wanted_since: i64,
}

#[derive(Default)]
pub(super) struct MissingNotices(Vec<LogRange>);

impl LogRange {
    /// Returns the subranges that remain without the `found` numbers, which must be sorted.
    pub fn without(&self, found: impl Iterator<Item = i64>) -> Vec<Self> {
        let (mut left, mut from) = (Vec::new(), self.numbers.start);
        for number in found.chain([self.numbers.end]) {
            left.extend((from < number).then_some(Self { numbers: from..number, ..*self }));
            from = number + 1;
        }
        left
    }
}

impl MissingNotices {
    pub fn due(&self) -> &[LogRange] {
        &self.0[..self.0.len().min(READ_AGAIN_AT_ONCE)]
    }

    /// Replaces the ranges that were due with those still missing. Returns whether any were given
    /// up.
    pub fn renew(&mut self, missing: impl Iterator<Item = LogRange>, now: i64) -> bool {
        self.0.drain(..self.due().len());
        self.0.extend(missing);
        let all = self.0.len();
        self.0.retain(|range| now - range.wanted_since < FEED_RETENTION.as_micros() as i64);
        self.0.truncate(MAX_RANGES);
        self.0.len() < all
    }
}
