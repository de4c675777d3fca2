use std::{
    io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::OpenError;

/// Why a backup cannot be taken or restored. Each message is one line with a remedy.
#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("cannot write to {path}: {cause}; it must be a writable directory with enough room")]
    Unwritable { path: PathBuf, cause: String },
    #[error(
        "a backup would leave the disk of {path} nearly full; free {megabytes} MB on it, or set \
         backup_dir to another disk"
    )]
    NoRoom { path: PathBuf, megabytes: u64 },
    #[error("cannot write to {path}: {cause}")]
    Unsent { path: PathBuf, cause: io::Error },
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{0} exists already and is left untouched; choose another name")]
    Exists(PathBuf),
    #[error("{path} is damaged ({fault}), so no backup was taken; keep the earlier ones safe")]
    DamagedData { path: PathBuf, fault: String },
    #[error(
        "{path} is damaged ({fault}), so the backup {backup} has the links but not that file; stop \
         the server, and move the file and its -wal away, or restore an earlier backup"
    )]
    Incomplete { backup: PathBuf, path: PathBuf, fault: String },
    #[error("the backup was interrupted")]
    Interrupted,
    #[error("{0} is not a Hopwell backup; give a file that `hopwell admin backup` made")]
    Foreign(PathBuf),
    #[error("{path} is damaged ({fault}); use another backup")]
    Damaged { path: PathBuf, fault: String },
    #[error(
        "{path} was made by a newer Hopwell (format {found}; this one reads up to {known}); \
         upgrade Hopwell"
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error(
        "cannot tell whether {path} was restored before, since its note cannot be read ({cause}); \
         try again, or give --skip-ids"
    )]
    NoteUnreadable { path: PathBuf, cause: io::Error },
    #[error("a Hopwell server or another restore is using {0}; stop it first")]
    InUse(PathBuf),
    #[error("{0} has data already; add --force to move that into a subdirectory and go on")]
    HasData(PathBuf),
    #[error(
        "the backup is dated {taken_at:.3}, which is in the future, so this machine's clock is \
         wrong or that one's was; correct it, or give --skip-ids"
    )]
    FromTheFuture { taken_at: Timestamp },
}

impl BackupError {
    /// This and [`Self::reading`] return closures for `map_err`.
    pub(super) fn writing<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::Unwritable { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Unreadable { path: path.to_owned(), cause }
    }
}
