//! The data directory as one file, and back. `docs/operations/backups.md` describes the format.

mod cancel;
mod damaged_links;
mod error;
mod folder;
mod last_restore;
mod manifest;
mod marks;
mod names;
mod pack;
mod restore;
mod room;
mod scratch;
mod snapshot;
mod source;
mod staged;
mod unpack;

use std::{
    env,
    path::{Path, PathBuf},
};

pub use cancel::{Cancel, run as cancellable};
pub use damaged_links::DamagedLinks;
pub use error::BackupError;
pub use folder::BackupFolder;
use hopwell_core::ports::{Backup, BackupKind};
use jiff::Timestamp;
pub use last_restore::path as note_path;
pub use names::Names;
pub use restore::{Restore, Restored};
pub use room::must_have_room;
use scratch::Scratch;
pub use source::Source;
pub use staged::Staged;

use crate::schema::{CLICKS, MAIN, SPOOL, Schema};

type Result<T, E = BackupError> = std::result::Result<T, E>;

/// The files in the order in which they are copied. With this order, a batch that moves from the
/// spool to analytics meanwhile is in at least one copy, and every click's link is in the backup.
const DATABASES: [&Schema; 3] = [&SPOOL, &CLICKS, &MAIN];

/// Copies `data_dir` to `target`, which is a new file or an existing directory, whether or not a
/// server is running. Dropping the future abandons the copy.
pub async fn take(data_dir: &Path, target: &Path, now: Timestamp) -> Result<(PathBuf, Backup)> {
    let (data_dir, target) = (data_dir.to_owned(), target.to_owned());
    cancel::run(move |cancel| {
        let file = match target.is_dir() {
            true => target.join(Names::of(&data_dir)?.dated(BackupKind::Manual, now)),
            false => target,
        };
        pack::pack(&data_dir, &file, BackupKind::Manual, now, cancel).map(|backup| (file, backup))
    })
    .await
}

/// Verifies a backup as a restore does. Returns when it was taken, and which links cannot be read.
pub fn check(file: &dyn Source) -> Result<(Timestamp, DamagedLinks)> {
    let scratch = Scratch::within(&env::temp_dir())?;
    let taken_at = unpack::unpack(file, scratch.path())?.taken_at;
    Ok((taken_at, DamagedLinks::find(file, scratch.path())?))
}
