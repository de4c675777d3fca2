//! A scalable Bloom filter with a false positive rate under 1%.

use std::hash::Hash;

use fastbloom::BloomFilter;

const FIRST_CAPACITY: usize = 16_384;

/// Each layer halves the false positive rate, so the total stays under twice this value.
const FIRST_FALSE_POSITIVES: f64 = 0.004;

#[derive(Default)]
pub(super) struct GrowingFilter {
    layers: Vec<BloomFilter>,
    room: usize,
}

impl GrowingFilter {
    pub fn contains(&self, item: &impl Hash) -> bool {
        self.layers.iter().any(|layer| layer.contains(item))
    }

    pub fn insert(&mut self, item: &impl Hash) {
        if self.contains(item) {
            return;
        }
        if self.room == 0 {
            let depth = self.layers.len();
            self.room = FIRST_CAPACITY << (2 * depth);
            let false_positives = FIRST_FALSE_POSITIVES / f64::from(1 << depth);
            self.layers
                .push(BloomFilter::with_false_pos(false_positives).expected_items(self.room));
        }
        if let Some(newest) = self.layers.last_mut() {
            newest.insert(item);
            self.room -= 1;
        }
    }
}

#[cfg(test)]
mod tests;
