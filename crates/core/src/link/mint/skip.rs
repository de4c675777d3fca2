//! How many ids can have been used since a backup was taken.

use std::time::Duration;

const AT_LEAST: u64 = 100_000;
/// The fastest rate at which a machine can generate codes. It allows for bursts, such as imports.
const BURST_PER_MILLISECOND: u64 = 100;
const MAX_BURST_MILLISECONDS: u64 = 600_000;
/// The highest sustained rate that Hopwell is designed for.
const STEADY_PER_MILLISECOND: u64 = 1;

/// Returns how many ids a restore must skip. The number grows with every millisecond of the
/// backup's age. A second restore of one backup thus starts above the ids used after the first,
/// provided that those were used at no more than the steady rate.
pub fn ids_to_skip(age: Duration) -> u64 {
    let age = u64::try_from(age.as_millis()).unwrap_or(u64::MAX);
    let burst = BURST_PER_MILLISECOND * age.min(MAX_BURST_MILLISECONDS);
    (AT_LEAST + burst).saturating_add(age.saturating_mul(STEADY_PER_MILLISECOND))
}

#[cfg(test)]
mod tests;
