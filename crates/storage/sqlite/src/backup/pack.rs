//! Writes a backup to a file. The file gets its name only once all of it is on the disk.

use std::{
    io::{self, BufWriter, ErrorKind},
    path::{self, Path},
};

use hopwell_core::ports::{Backup, BackupKind};
use jiff::Timestamp;
use tempfile::NamedTempFile;

use super::{
    BackupError, Result, Staged, cancel::Cancel, scratch::sync_dir, staged::must_have_data,
};

pub(super) fn pack(
    data_dir: &Path,
    file: &Path,
    kind: BackupKind,
    now: Timestamp,
    cancel: &Cancel,
) -> Result<Backup> {
    must_have_data(data_dir)?;
    if file.symlink_metadata().is_ok() {
        return Err(BackupError::Exists(file.to_owned()));
    }
    let place = directory_of(file);
    let staged = Staged::take(data_dir, place, now, cancel)?;
    let bytes = publish(&staged, file, cancel).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => BackupError::Exists(file.to_owned()),
        _ => BackupError::writing(place)(cause),
    })?;
    staged.must_be_complete(file)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Backup { name, kind, taken_at: staged.taken_at(), bytes })
}

fn directory_of(file: &Path) -> &Path {
    // `parent` would take a missing `backups/` for a file in the current directory.
    if file.to_string_lossy().ends_with(path::is_separator) {
        return file;
    }
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns the file's size.
fn publish(staged: &Staged, file: &Path, cancel: &Cancel) -> io::Result<u64> {
    let partial = NamedTempFile::new_in(staged.scratch.path())?;
    let buffered = BufWriter::with_capacity(1 << 18, partial.as_file());
    staged.write_to(buffered, cancel)?.into_inner()?.sync_all()?;
    let bytes = partial.persist_noclobber(file)?.metadata()?.len();
    sync_dir(directory_of(file)).map(|()| bytes)
}
