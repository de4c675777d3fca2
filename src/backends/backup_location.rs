//! A directory or S3 location for backups, from `backup_dir` or from a command's argument.

#[cfg(feature = "cluster")]
mod bucket;

use std::{
    path::{self, Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use anyhow::{Result, ensure};
use hopwell_core::ports::BackupStore;
use hopwell_sqlite::backup::{self, BackupFolder, Source};
use jiff::Timestamp;

#[derive(Clone)]
pub enum BackupLocation {
    Disk(PathBuf),
    #[cfg(feature = "cluster")]
    Bucket(hopwell_object_store::ObjectsUrl),
}

impl BackupLocation {
    pub fn new(path: &Path) -> Result<Self> {
        let text = path.to_string_lossy();
        if text.get(..3).is_some_and(|scheme| scheme.eq_ignore_ascii_case("s3:")) {
            #[cfg(feature = "cluster")]
            return Ok(Self::Bucket(text.parse()?));
            #[cfg(not(feature = "cluster"))]
            anyhow::bail!(super::NEEDS_CLUSTER);
        }
        // Any other URL is refused, or it would become a directory with a password in its name.
        ensure!(!text.contains("://"), "give a path, or s3://BUCKET/PREFIX");
        Ok(Self::Disk(path.to_owned()))
    }

    /// Takes the credentials and options from `backup_dir`, so that a printed URL works as an
    /// argument.
    pub fn completed_by(self, backup_dir: Option<&Self>) -> Self {
        match (self, backup_dir) {
            #[cfg(feature = "cluster")]
            (Self::Bucket(own), Some(Self::Bucket(whole))) => Self::Bucket(own.completed_by(whole)),
            (location, _) => location,
        }
    }

    /// Returns the absolute path, or the URL without its credentials.
    pub fn absolute(&self) -> String {
        match self {
            Self::Disk(dir) => path::absolute(dir).as_ref().unwrap_or(dir).display().to_string(),
            #[cfg(feature = "cluster")]
            Self::Bucket(url) => url.to_string(),
        }
    }

    /// Opens the location as a folder of backups with dated names.
    pub fn store(&self, data_dir: &Path) -> Result<Arc<dyn BackupStore>> {
        let data_dir = data_dir.to_owned();
        match self {
            Self::Disk(dir) => Ok(Arc::new(BackupFolder { data_dir, dir: dir.clone() })),
            #[cfg(feature = "cluster")]
            Self::Bucket(url) => Ok(Arc::new(bucket::BucketStore::open(url.clone(), data_dir)?)),
        }
    }

    /// Returns the full name of a backup in this folder, for messages.
    pub fn name_of(&self, name: &str) -> String {
        match self {
            Self::Disk(dir) => dir.join(name).display().to_string(),
            #[cfg(feature = "cluster")]
            Self::Bucket(url) => format!("{url}/{name}"),
        }
    }

    /// Takes a backup to this file, or into this folder. Returns its full name and its size.
    pub async fn take(&self, data_dir: &Path, now: Timestamp) -> Result<(String, u64)> {
        match self {
            Self::Disk(target) => {
                let (file, taken) = backup::take(data_dir, target, now).await?;
                Ok((file.display().to_string(), taken.bytes))
            }
            #[cfg(feature = "cluster")]
            Self::Bucket(url) => bucket::take(url, data_dir, now).await,
        }
    }

    /// Opens the location as a backup to restore. This call blocks, and so do the source's methods.
    pub fn source(&self) -> Result<Box<dyn Source>> {
        match self {
            Self::Disk(file) => Ok(Box::new(file.clone())),
            #[cfg(feature = "cluster")]
            Self::Bucket(url) => Ok(Box::new(bucket::StoredBackup::open(url)?)),
        }
    }
}

impl FromStr for BackupLocation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text.as_ref())
    }
}
