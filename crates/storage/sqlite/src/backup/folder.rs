//! A directory of backups with dated names.

use std::{fs, io::ErrorKind, path::PathBuf};

use async_trait::async_trait;
use hopwell_core::ports::{Backup, BackupKind, BackupStore, StoreError, StoreResult};
use jiff::Timestamp;

use super::{
    BackupError, Names, Result,
    cancel::{self, Cancel},
    pack, room, scratch,
};
use crate::data_dir::private_dir;

/// The directory is created with the first backup.
#[derive(Clone)]
pub struct BackupFolder {
    pub data_dir: PathBuf,
    pub dir: PathBuf,
}

#[async_trait]
impl BackupStore for BackupFolder {
    async fn take(&self, kind: BackupKind, now: Timestamp) -> StoreResult<Backup> {
        self.run(move |Self { data_dir, dir }, cancel| {
            let file = dir.join(Names::of(data_dir)?.dated(kind, now));
            private_dir().recursive(true).create(dir).map_err(BackupError::writing(dir))?;
            scratch::sweep(dir);
            room::must_have_room(data_dir, dir)?;
            pack::pack(data_dir, &file, kind, now, cancel)
        })
        .await
    }

    async fn bytes_short(&self) -> StoreResult<u64> {
        self.run(|Self { data_dir, dir }, _| match dir.is_dir() {
            true => room::bytes_short(data_dir, dir),
            false => Ok(0),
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
            let files = entries.flatten().filter_map(|entry| {
                let bytes = entry.metadata().ok().filter(fs::Metadata::is_file)?.len();
                Some((entry.file_name().into_string().ok()?, bytes))
            });
            Ok(Names::of(data_dir)?.own(files))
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
