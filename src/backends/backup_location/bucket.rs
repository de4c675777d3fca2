//! Backups on S3.

mod source;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use hopwell_core::ports::{Backup, BackupKind, BackupStore, StoreError, StoreResult};
use hopwell_object_store::{Objects, ObjectsUrl, Transfer};
use hopwell_sqlite::backup::{BackupError, Names, Staged, cancellable, must_have_room, note_path};
use jiff::Timestamp;
pub use source::StoredBackup;

/// Takes a backup. S3 has no directories, so the ending `.tar` tells a file from a prefix.
pub async fn take(
    url: &ObjectsUrl,
    data_dir: &Path,
    now: Timestamp,
) -> anyhow::Result<(String, u64)> {
    let (prefix, name) = match url.split_name() {
        Some((prefix, name)) if name.ends_with(".tar") => (prefix, Some(name)),
        _ => (url.clone(), None),
    };
    let store = BucketStore::open(prefix, data_dir.into())?;
    let taken = store.take_as(name, BackupKind::Manual, now).await?;
    Ok((format!("{}/{}", store.url, taken.name), taken.bytes))
}

/// A prefix that holds backups with dated names.
pub struct BucketStore {
    url: ObjectsUrl,
    objects: Objects,
    data_dir: PathBuf,
}

impl BucketStore {
    pub fn open(url: ObjectsUrl, data_dir: PathBuf) -> StoreResult<Self> {
        Ok(Self { objects: url.open()?, url, data_dir })
    }

    /// Takes a backup under `name`, or under a dated name if there is none.
    async fn take_as(
        &self,
        name: Option<String>,
        kind: BackupKind,
        now: Timestamp,
    ) -> Result<Backup, BackupError> {
        let (url, data_dir) = (self.url.clone(), self.data_dir.clone());
        cancellable(move |cancel| {
            let names = Names::of(&data_dir)?;
            let name = name.unwrap_or_else(|| names.dated(kind, now));
            let path = PathBuf::from(format!("{url}/{name}"));
            let unsent = |cause| BackupError::Unsent { path: path.clone(), cause };
            let watched = cancel.clone();
            let transfer = Transfer::new(&url, move || watched.is_due()).map_err(unsent)?;
            // This also finds an outage or a wrong key before anything is copied.
            if transfer.exists(&name).map_err(unsent)? {
                return Err(BackupError::Exists(path));
            }
            must_have_room(&data_dir, &data_dir)?;
            // The copy is staged in `data_dir`, because the temporary directory may be in memory or
            // read-only.
            let staged = Staged::take(&data_dir, &data_dir, now, cancel)?;
            let upload = transfer.upload(&name, staged.bytes()).map_err(unsent)?;
            let bytes =
                staged.write_to(upload, cancel).map_err(unsent)?.finish().map_err(unsent)?;
            staged.must_be_complete(&path)?;
            Ok(Backup { name, kind, taken_at: staged.taken_at(), bytes })
        })
        .await
    }
}

#[async_trait]
impl BackupStore for BucketStore {
    async fn take(&self, kind: BackupKind, now: Timestamp) -> StoreResult<Backup> {
        self.take_as(None, kind, now).await.map_err(StoreError::unavailable)
    }

    async fn list(&self) -> StoreResult<Vec<Backup>> {
        let (files, data_dir) = (self.objects.files().await?, self.data_dir.clone());
        let own = cancellable(move |_| Ok(Names::of(&data_dir)?.own(files.into_iter())));
        own.await.map_err(StoreError::unavailable)
    }

    /// Removes the backup before its restore note, so that a backup never exists without its note.
    async fn remove(&self, backup: &Backup) -> StoreResult<()> {
        self.objects.remove(&backup.name).await?;
        self.objects.remove(&note_path(backup.name.as_ref()).display().to_string()).await
    }
}
