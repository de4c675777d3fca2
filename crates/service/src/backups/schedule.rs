//! Decides when a backup is due, and which backups to remove. Lists are sorted newest first.
//!
//! A backup that a wrong clock dated in the future is ignored. Otherwise it would postpone every
//! backup until that date, and displace each new one.

use std::time::Duration;

use hopwell_core::{ports::Backup, time};
use jiff::Timestamp;

const MIN_KEPT_ON_FULL_DISK: usize = 2;

pub(super) fn newest(backups: &[Backup], now: Timestamp) -> Option<Timestamp> {
    up_to(backups, now).first().map(|backup| backup.taken_at)
}

pub(super) fn wait(newest: Option<Timestamp>, every: Duration, now: Timestamp) -> Duration {
    let due = newest.map_or(now, |newest| time::after(newest, every));
    due.duration_since(now).try_into().unwrap_or_default()
}

pub(super) fn surplus(backups: &[Backup], just_taken: Timestamp, keep: usize) -> &[Backup] {
    up_to(backups, just_taken).get(keep..).unwrap_or_default()
}

/// Returns the fewest old backups whose removal frees `bytes`. If too few would remain, it returns
/// none, and the new backup fails instead.
pub(super) fn to_make_room(backups: &[Backup], bytes: u64) -> &[Backup] {
    let mut tails = (MIN_KEPT_ON_FULL_DISK..=backups.len()).rev().map(|kept| &backups[kept..]);
    let frees_enough = |old: &&[Backup]| old.iter().map(|old| old.bytes).sum::<u64>() >= bytes;
    tails.find(frees_enough).unwrap_or_default()
}

fn up_to(backups: &[Backup], time: Timestamp) -> &[Backup] {
    &backups[backups.partition_point(|backup| backup.taken_at > time)..]
}

#[cfg(test)]
mod tests;
