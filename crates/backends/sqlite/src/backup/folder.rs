//! A directory of backups with dated names.

use std::{
    cmp::Reverse,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use hopwell_core::ports::{Backup, BackupStore, StoreError, StoreResult};
use jiff::{Timestamp, civil::DateTime, tz::Offset};
use sha2::{Digest, Sha256};

use super::{
    BackupError, Result,
    cancel::{self, Cancel},
    manifest::hex,
    pack, scratch,
};
use crate::{OpenError, columns::Statements, data_dir::private_dir, schema::MAIN};

/// It sorts by time, and has no colon, which some file systems refuse.
pub(super) const STAMP: &str = "%Y%m%dT%H%M%S%.3fZ";

/// The directory is created with the first backup.
#[derive(Clone)]
pub struct BackupFolder {
    pub data_dir: PathBuf,
    pub dir: PathBuf,
}

#[async_trait]
impl BackupStore for BackupFolder {
    async fn take(&self, now: Timestamp) -> StoreResult<Backup> {
        self.run(move |Self { data_dir, dir }, cancel| {
            let file = dir.join(Names::of(data_dir)?.dated(now));
            private_dir().recursive(true).create(dir).map_err(BackupError::writing(dir))?;
            pack::pack(data_dir, &file, now, cancel)
        })
        .await
    }

    async fn list(&self) -> StoreResult<Vec<Backup>> {
        self.run(|Self { data_dir, dir }, _| {
            scratch::sweep(dir);
            let entries = match fs::read_dir(dir) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
                entries => entries.map_err(BackupError::reading(dir))?,
            };
            let names = Names::of(data_dir)?;
            let own = entries.flatten().filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let taken_at = names.date_of(&name)?;
                let bytes = entry.metadata().ok().filter(fs::Metadata::is_file)?.len();
                Some(Backup { name, taken_at, bytes })
            });
            let mut own: Vec<_> = own.collect();
            own.sort_by_key(|backup| Reverse(backup.taken_at));
            Ok(own)
        })
        .await
    }

    async fn remove(&self, backup: &Backup) -> StoreResult<()> {
        let name = backup.name.clone();
        self.run(move |Self { dir, .. }, _| {
            let _ = fs::remove_file(super::last_restore::path(&dir.join(&name)));
            fs::remove_file(dir.join(name)).map_err(BackupError::writing(dir))
        })
        .await
    }
}

impl BackupFolder {
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, &Cancel) -> Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let folder = self.clone();
        cancel::run(move |cancel| work(&folder, cancel)).await.map_err(StoreError::unavailable)
    }
}

/// The names of one deployment's backups. They end in a tag of its own, or a server that lost its
/// data and started afresh would go on to delete the backups of that data.
pub(super) struct Names {
    ending: String,
}

impl Names {
    pub fn of(data_dir: &Path) -> Result<Self> {
        pack::must_have_data(data_dir)?;
        let sql = "SELECT value FROM secrets WHERE name = 'codes'";
        let secret: Option<Vec<u8>> = (MAIN.inspect(data_dir))
            .and_then(|db| db.first(sql, [], |row| row.get(0)))
            .map_err(|cause| OpenError::Database { path: data_dir.join(MAIN.file), cause })?;
        let hash = Sha256::new_with_prefix("backup").chain_update(secret.unwrap_or_default());
        Ok(Self { ending: format!("-{}.tar", hex(&hash.finalize()[..4])) })
    }

    pub fn dated(&self, time: Timestamp) -> String {
        format!("hopwell-{}{}", time.strftime(STAMP), self.ending)
    }

    fn date_of(&self, name: &str) -> Option<Timestamp> {
        let stamp = name.strip_prefix("hopwell-")?.strip_suffix(&self.ending)?;
        Offset::UTC.to_timestamp(DateTime::strptime(STAMP, stamp).ok()?).ok()
    }
}
