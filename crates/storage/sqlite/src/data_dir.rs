//! Creates the data directory, keeps it private, and locks other servers out.

use std::{
    fs::{DirBuilder, File, OpenOptions, TryLockError},
    io,
    path::{Path, PathBuf},
};

pub(crate) const LOCK: &str = "lock";
/// This file exists while a restore swaps the databases, and holds the id that it has skipped to.
pub(crate) const RESTORING: &str = "restoring";

/// Why a data directory cannot be used. Each message is one line with a remedy.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot write to {path}: {cause}; fix its permissions or choose another data_dir")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("another Hopwell server is using {0}; stop it or choose another data_dir")]
    InUse(PathBuf),
    #[error(
        "{path} was written by a newer Hopwell (format {found}; this one reads up to {known}) and \
         is left untouched; upgrade Hopwell"
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("{0} is in an older format; start the server once to migrate it")]
    Older(PathBuf),
    #[error("{0} is not a Hopwell database; choose another data_dir")]
    Foreign(PathBuf),
    #[error(
        "{0} is missing or empty, though the directory has been used; restore it, or empty the \
         directory to start afresh"
    )]
    LinksMissing(PathBuf),
    #[error(
        "{0} has a spool and no hopwell.db, as a node on PostgreSQL does; set database, or empty \
         the directory to start afresh"
    )]
    OnlySpool(PathBuf),
    #[error("cannot open {0}: the disk is full; make some room on it")]
    DiskFull(PathBuf),
    #[error("a restore into {0} did not finish; run `hopwell admin restore --force` again")]
    HalfRestored(PathBuf),
    #[error("there is no Hopwell data in {0}; give the server's data_dir")]
    NoData(PathBuf),
    #[error("cannot open {path}: {cause}")]
    Database { path: PathBuf, cause: rusqlite::Error },
}

impl OpenError {
    pub(crate) fn database(path: &Path, cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => Self::DiskFull(path.to_owned()),
            _ => Self::Database { path: path.to_owned(), cause },
        }
    }

    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self::Unwritable { path: path.to_owned(), cause }
    }
}

/// Creates the directory if need be, and locks it for as long as the returned file is open.
pub(crate) fn claim(dir: &Path) -> Result<File, OpenError> {
    private_dir().recursive(true).create(dir).map_err(|cause| OpenError::io(dir, cause))?;

    let lock = private_file(&dir.join(LOCK)).map_err(|cause| OpenError::io(dir, cause))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(OpenError::InUse(dir.to_owned())),
        Err(TryLockError::Error(cause)) => Err(OpenError::io(dir, cause)),
    }
}

pub(crate) fn refuse_if_half_restored(dir: &Path) -> Result<(), OpenError> {
    if dir.join(RESTORING).exists() { Err(OpenError::HalfRestored(dir.to_owned())) } else { Ok(()) }
}

pub(crate) fn private_dir() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Opens a file for writing. A new one is private even if the directory is not.
///
/// Never call it on a database that may be in use, because closing the file drops SQLite's locks.
pub(crate) fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}
