//! Keeping backups from filling a disk, which the server may need for its links.

use std::path::Path;

use super::{BackupError, DATABASES, Result};

/// A backup leaves a tenth of the disk free, or this much if that is less.
const MAX_RESERVE: u64 = 2_000_000_000;

/// `place` is the directory in which the copies are made.
pub fn must_have_room(data_dir: &Path, place: &Path) -> Result<()> {
    match bytes_short(data_dir, place)? {
        0 => Ok(()),
        short => Err(BackupError::NoRoom {
            path: place.to_owned(),
            megabytes: short.div_ceil(1_000_000),
        }),
    }
}

pub(super) fn bytes_short(data_dir: &Path, place: &Path) -> Result<u64> {
    let disk = fs4::statvfs(place).map_err(BackupError::writing(place))?;
    let size = |name: String| data_dir.join(name).metadata().map_or(0, |file| file.len());
    let sizes = DATABASES.map(|it| size(it.file.into()) + size(format!("{}-wal", it.file)));
    // Each copy is removed once it is in the backup, so only one exists twice at a time.
    let needed = sizes.iter().sum::<u64>() + sizes.into_iter().max().unwrap_or(0);
    let reserve = (disk.total_space() / 10).min(MAX_RESERVE);
    Ok((needed + reserve).saturating_sub(disk.available_space()))
}
