//! A note beside a backup records the first id after its last restore. The skip for a backup's age
//! allows for one burst of ids, and another burst may have followed that restore.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use hopwell_core::mint::ids_to_skip;
use jiff::Timestamp;

use super::Source;

/// Returns the path of a backup's note.
pub fn path(backup: &Path) -> PathBuf {
    backup.with_added_extension("restored")
}

/// Returns the highest id that can have been used since the last restore, or 0 without a readable
/// note.
pub(super) fn reach(note: &str, now: Timestamp) -> u64 {
    let reach = || {
        let (first_id, at) = note.strip_prefix("1 ")?.trim().split_once(' ')?;
        let since = Duration::try_from(now.duration_since(at.parse().ok()?)).unwrap_or_default();
        Some(first_id.parse::<u64>().ok()?.saturating_add(ids_to_skip(since)))
    };
    reach().unwrap_or(0)
}

/// Writes the format's number, the first id and the time. An earlier note stays if it implies
/// higher ids.
pub(super) fn write(backup: &dyn Source, first_id: u64, now: Timestamp) -> io::Result<()> {
    if reach(&backup.note()?, now) > first_id.saturating_add(ids_to_skip(Duration::ZERO)) {
        return Ok(());
    }
    backup.leave_note(&format!("1 {first_id} {now}\n"))
}
