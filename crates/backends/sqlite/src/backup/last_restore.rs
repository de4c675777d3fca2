//! A note beside a backup of where its last restore began. The skip for a backup's age allows for
//! one burst of ids, and there may have been another after that restore.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use hopwell_core::mint::ids_to_skip;
use jiff::Timestamp;

pub(super) fn path(backup: &Path) -> PathBuf {
    backup.with_added_extension("restored")
}

/// How far the ids can have got since then. Without a note that can be read, 0.
pub(super) fn reach(backup: &Path, now: Timestamp) -> u64 {
    let note = fs::read_to_string(path(backup)).unwrap_or_default();
    let reach = || {
        let (first_id, at) = note.strip_prefix("1 ")?.trim().split_once(' ')?;
        let since = Duration::try_from(now.duration_since(at.parse().ok()?)).unwrap_or_default();
        Some(first_id.parse::<u64>().ok()?.saturating_add(ids_to_skip(since)))
    };
    reach().unwrap_or(0)
}

/// The format's number, the first id and the time. An earlier note stays if it began higher.
pub(super) fn write(backup: &Path, first_id: u64, now: Timestamp) -> io::Result<()> {
    if reach(backup, now) > first_id.saturating_add(ids_to_skip(Duration::ZERO)) {
        return Ok(());
    }
    fs::write(path(backup), format!("1 {first_id} {now}\n"))
}
