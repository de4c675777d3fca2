//! The statistics of an A/B test: Wilson's score interval for each rate, and Newcombe's hybrid score
//! interval for the difference of two. Both stay sound for rates near zero, as conversion rates are.

use std::ops::RangeInclusive;

use crate::campaign::Split;

/// The normal quantile for 95% confidence among 2, 3, … variants. Bonferroni's correction divides the
/// 5% among all pairs, because the leader is chosen only after the results are in.
const Z: [f64; Split::MAX_VARIANTS - 1] = [
    1.959964, 2.39398, 2.638257, 2.807034, 2.935199, 3.038074, 3.123735, 3.19695, 3.260767,
    3.317247, 3.367847, 3.413634, 3.455413, 3.493804, 3.529296, 3.562281, 3.593076, 3.621944,
    3.649103,
];

/// How many of some clicks led to a conversion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Proportion {
    pub converted: u64,
    pub clicks: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// A variant has fewer than [`Self::MIN_CLICKS`], or all together fewer than
    /// [`Self::MIN_CONVERTED`].
    TooLittleData,
    /// The leader's advantage could still be chance.
    TooClose,
    /// The variant at this index converts better than every other.
    Winner(usize),
}

impl Proportion {
    /// A conversion can arrive before its click, or outlive a lost one, so the rate is capped at 1.
    pub fn rate(self) -> f64 {
        (self.converted as f64 / self.clicks.max(1) as f64).min(1.0)
    }

    /// Returns the 95% confidence interval of the rate.
    pub fn interval(self) -> RangeInclusive<f64> {
        let (low, high) = self.wilson(Z[0]);
        low..=high
    }

    fn wilson(self, z: f64) -> (f64, f64) {
        if self.clicks == 0 {
            return (0.0, 1.0);
        }
        let (p, n) = (self.rate(), self.clicks as f64);
        let centre = 2.0 * n * p + z * z;
        let spread = z * (z * z + 4.0 * n * p * (1.0 - p)).sqrt();
        let limit = |sum: f64| (sum / (2.0 * (n + z * z))).clamp(0.0, 1.0);
        (limit(centre - spread), limit(centre + spread))
    }

    /// Returns the lower confidence limit of this rate minus the other's.
    fn least_lead_over(self, other: Self, z: f64) -> f64 {
        let (below, above) = (self.rate() - self.wilson(z).0, other.wilson(z).1 - other.rate());
        self.rate() - other.rate() - below.hypot(above)
    }
}

impl Verdict {
    /// These floors keep a lucky start from being called a win.
    pub const MIN_CLICKS: u64 = 100;
    pub const MIN_CONVERTED: u64 = 20;

    pub fn of(variants: &[Proportion]) -> Self {
        let has_enough = variants.iter().all(|variant| variant.clicks >= Self::MIN_CLICKS)
            && variants.iter().map(|variant| variant.converted).sum::<u64>() >= Self::MIN_CONVERTED;
        let z = variants.len().checked_sub(2).and_then(|index| Z.get(index));
        let Some(&z) = z.filter(|_| has_enough) else { return Self::TooLittleData };
        let beats_all = |&leader: &usize| {
            let mut others = variants.iter().enumerate().filter(|(index, _)| *index != leader);
            others.all(|(_, &other)| variants[leader].least_lead_over(other, z) > 0.0)
        };
        (0..variants.len()).find(beats_all).map_or(Self::TooClose, Self::Winner)
    }

    /// Returns the verdict's name in the API.
    pub fn name(self) -> &'static str {
        match self {
            Self::TooLittleData => "too_little_data",
            Self::TooClose => "too_close",
            Self::Winner(_) => "winner",
        }
    }
}

#[cfg(test)]
mod tests;
