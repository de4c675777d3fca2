//! Notices that have yet to come from another datacenter, whose log's length came before them.

use std::ops::Range;

use hopwell_core::ports::FEED_RETENTION;

const MAX_HOLES: usize = 1_000;
const READ_AGAIN_AT_ONCE: usize = 16;

/// Some numbers in one page of a log.
#[derive(Clone)]
pub(super) struct Stretch {
    pub log: i64,
    pub numbers: Range<i64>,
    pub wanted_since: i64,
}

#[derive(Default)]
pub(super) struct Holes(Vec<Stretch>);

impl Stretch {
    /// What is left of it without some numbers, which are in order.
    pub fn without(&self, found: impl Iterator<Item = i64>) -> Vec<Self> {
        let (mut left, mut from) = (Vec::new(), self.numbers.start);
        for number in found.chain([self.numbers.end]) {
            left.extend((from < number).then_some(Self { numbers: from..number, ..*self }));
            from = number + 1;
        }
        left
    }
}

impl Holes {
    pub fn due(&self) -> &[Stretch] {
        &self.0[..self.0.len().min(READ_AGAIN_AT_ONCE)]
    }

    /// Replaces those that were due. It says whether any had to be given up.
    pub fn renew(&mut self, missing: impl Iterator<Item = Stretch>, now: i64) -> bool {
        self.0.drain(..self.due().len());
        self.0.extend(missing);
        let all = self.0.len();
        self.0.retain(|hole| now - hole.wanted_since < FEED_RETENTION.as_micros() as i64);
        self.0.truncate(MAX_HOLES);
        self.0.len() < all
    }
}
