//! Replaces a data directory's files with those of a backup.

use std::{
    fs::{self, File},
    io::{self, Write},
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use hopwell_core::{mint::ids_to_skip, time::Clock};
use jiff::Timestamp;

use super::{
    BackupError, DATABASES, DamagedLinks, Result, Source, last_restore, marks,
    names::STAMP,
    scratch::{Scratch, sync_dir},
    unpack::unpack,
};
use crate::{
    OpenError,
    data_dir::{self, LOCK, RESTORING},
    search,
};

pub struct Restore<'a> {
    pub file: &'a dyn Source,
    pub data_dir: &'a Path,
    /// Whether existing data may be moved aside.
    pub force: bool,
    /// Overrides the number that is derived from the backup's age.
    pub skip_ids: Option<u64>,
}

pub struct Restored {
    pub taken_at: Timestamp,
    /// New codes are made from the ids after these.
    pub skipped: Range<u64>,
    /// The directory to which the existing data was moved.
    pub replaced: Option<PathBuf>,
    /// Whether the note was written, so that a later restore of the file will know of this one.
    pub is_noted: bool,
    pub damaged: DamagedLinks,
}

impl Restore<'_> {
    pub fn run(&self, clock: &dyn Clock) -> Result<Restored> {
        let dir = self.data_dir;
        // A used directory is locked first, so that a refusal need not wait for verification. A new
        // one is locked later, so that a bad backup leaves nothing behind.
        let early_lock = dir.join(LOCK).exists().then(|| self.claim()).transpose()?;
        let nearest = dir.ancestors().find(|place| place.exists()).unwrap_or(Path::new("."));
        let scratch = Scratch::within(nearest)?;
        let taken_at = unpack(self.file, scratch.path())?.taken_at;
        let damaged = DamagedLinks::find(self.file, scratch.path())?;

        let now = clock.now();
        let by_age = Duration::try_from(now.duration_since(taken_at)).ok().map(ids_to_skip);
        let skip = self.skip_ids.or(by_age).ok_or(BackupError::FromTheFuture { taken_at })?;
        let mark = marks::read(scratch.path()).map_err(|cause| BackupError::Damaged {
            path: self.file.name().to_owned(),
            fault: cause.to_string(),
        })?;
        let since_last = self.reach_of_last_restore(now)?;

        let _lock = early_lock.map_or_else(|| self.claim(), Ok)?;
        let next_id = mark.saturating_add(skip).max(since_last).max(reached_in(dir));
        let is_noted = last_restore::write(self.file, next_id, now).is_ok();
        marks::set(scratch.path(), next_id).map_err(BackupError::writing(dir))?;
        let replaced =
            swap(scratch.path(), dir, next_id, now).map_err(BackupError::writing(dir))?;
        Ok(Restored { taken_at, skipped: mark..next_id, replaced, is_noted, damaged })
    }

    fn reach_of_last_restore(&self, now: Timestamp) -> Result<u64> {
        if self.skip_ids.is_some() {
            return Ok(0);
        }
        let path = self.file.name().to_owned();
        let note = self.file.note().map_err(|cause| BackupError::NoteUnreadable { path, cause })?;
        Ok(last_restore::reach(&note, now))
    }

    fn claim(&self) -> Result<File> {
        let lock = data_dir::claim(self.data_dir).map_err(|error| match error {
            OpenError::InUse(dir) => BackupError::InUse(dir),
            other => other.into(),
        })?;
        match self.force || data_files(self.data_dir).is_empty() {
            true => Ok(lock),
            false => Err(BackupError::HasData(self.data_dir.to_owned())),
        }
    }
}

/// Returns the first unused id in a directory's existing data, or 0 if that cannot be read.
fn reached_in(dir: &Path) -> u64 {
    let interrupted = fs::read_to_string(dir.join(RESTORING)).ok().and_then(|id| id.parse().ok());
    marks::read(dir).ok().max(interrupted).unwrap_or(0)
}

/// Returns the names of the data files that exist, with `hopwell.db` first.
fn data_files(dir: &Path) -> Vec<String> {
    (DATABASES.iter().rev())
        .flat_map(|schema| ["", "-wal", "-shm", "-journal"].map(|end| [schema.file, end].concat()))
        .filter(|name| dir.join(name).symlink_metadata().is_ok())
        .collect()
}

/// Moves the new files into place. A marker file keeps servers from starting meanwhile, so none
/// sees a mix of old and new files, or takes the emptied directory for a new one.
fn swap(staged: &Path, dir: &Path, next_id: u64, now: Timestamp) -> io::Result<Option<PathBuf>> {
    let mut marker = data_dir::private_file(&staged.join(RESTORING))?;
    write!(marker, "{next_id}")?;
    marker.sync_all()?;
    fs::rename(staged.join(RESTORING), dir.join(RESTORING))?;
    sync_dir(dir)?;

    search::file::remove(dir)?;
    let replaced = move_aside(dir, now)?;
    for schema in DATABASES.iter().filter(|schema| staged.join(schema.file).exists()) {
        fs::rename(staged.join(schema.file), dir.join(schema.file))?;
    }
    sync_dir(dir)?;

    fs::remove_file(dir.join(RESTORING))?;
    sync_dir(dir).map(|()| replaced)
}

fn move_aside(dir: &Path, now: Timestamp) -> io::Result<Option<PathBuf>> {
    let names = data_files(dir);
    if names.is_empty() {
        return Ok(None);
    }
    let aside = dir.join(format!("replaced-{}", now.strftime(STAMP)));
    data_dir::private_dir().create(&aside)?;
    for name in names {
        fs::rename(dir.join(&name), aside.join(&name))?;
    }
    sync_dir(&aside)?;
    sync_dir(dir).map(|()| Some(aside))
}
