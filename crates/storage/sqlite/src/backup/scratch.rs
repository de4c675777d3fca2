//! A private directory for unfinished files, on the file system where they will end up.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use tempfile::TempDir;

use super::{BackupError, Result};
use crate::data_dir::private_file;

const PREFIX: &str = ".hopwell-partial-";
const LOCK: &str = "lock";

/// Dropping a scratch directory removes it. One that a killed process left behind is removed when
/// the next is created beside it.
pub(super) struct Scratch {
    _lock: File,
    dir: TempDir,
}

impl Scratch {
    pub fn within(parent: &Path) -> Result<Self> {
        sweep(parent);
        // The error's own message is not used, because it names a directory that was never created.
        let cause = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => "there is no such directory".to_owned(),
            kind => kind.to_string(),
        };
        Self::create(parent).map_err(cause).map_err(BackupError::writing(parent))
    }

    fn create(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let dir = builder.prefix(PREFIX).tempdir_in(parent)?;
        let mut lock = private_file(&dir.path().join(LOCK))?;
        // A sweep skips a directory whose lock file is empty, since its lock is about to be taken
        // or cannot be taken.
        if lock.try_lock().is_ok() {
            lock.write_all(b"\n")?;
        }
        Ok(Self { _lock: lock, dir })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

/// Removes the scratch directories that killed processes left in `parent`, ignoring errors.
pub(super) fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_scratch = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_scratch && is_abandoned(&entry.path().join(LOCK)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(lock: &Path) -> bool {
    lock.metadata().is_ok_and(|metadata| metadata.len() > 0)
        && File::options().write(true).open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
}

/// Makes the renames in a directory durable.
pub(super) fn sync_dir(dir: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}
