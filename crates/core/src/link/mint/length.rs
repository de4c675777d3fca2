//! How long a generated code is.

use std::ops::RangeInclusive;

use super::{MAX_LENGTH, space};

/// Lengthens codes as ids grow, so that the share of random guesses that hit a link stays below
/// `max_density`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LengthPolicy {
    min_length: u8,
    max_density: f64,
}

impl LengthPolicy {
    pub const MIN_LENGTHS: RangeInclusive<u8> = 5..=10;

    /// At the lowest density the longest codes still hold every 64-bit id.
    pub const DENSITIES: RangeInclusive<f64> = 1e-15..=1.0;

    pub fn new(min_length: u8, max_density: f64) -> Option<Self> {
        (Self::MIN_LENGTHS.contains(&min_length) && Self::DENSITIES.contains(&max_density))
            .then_some(Self { min_length, max_density })
    }

    pub fn min_length(self) -> u8 {
        self.min_length
    }

    pub fn max_density(self) -> f64 {
        self.max_density
    }

    pub fn length_for(self, id: u64) -> u8 {
        (self.min_length..MAX_LENGTH)
            .find(|&length| u128::from(id) < self.capacity(length))
            .unwrap_or(MAX_LENGTH)
    }

    /// Returns the first id that is too large for this length.
    pub fn capacity(self, length: u8) -> u128 {
        let allowed = (space(length) as f64 * self.max_density).ceil() as u128;
        allowed.min(space(length))
    }
}
