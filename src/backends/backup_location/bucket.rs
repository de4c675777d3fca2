//! Backups on S3.

mod source;
mod store;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use hopwell_core::ports::{BackupKind, BackupStore};
use hopwell_object_store::ObjectsUrl;
use hopwell_sqlite::backup::Source;
use jiff::Timestamp;
use source::StoredBackup;
use store::BucketStore;

#[derive(Clone)]
pub struct Bucket(ObjectsUrl);

impl Bucket {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self(url.parse()?))
    }

    pub fn complete_by(&mut self, whole: &Self) {
        self.0 = self.0.clone().completed_by(&whole.0);
    }

    pub fn shown(&self) -> String {
        self.0.to_string()
    }

    pub fn store(&self, data_dir: PathBuf) -> Result<Arc<dyn BackupStore>> {
        Ok(Arc::new(BucketStore::open(self.0.clone(), data_dir)?))
    }

    /// Takes a backup. S3 has no directories, so the ending `.tar` tells a file from a prefix.
    pub async fn take(&self, data_dir: &Path, now: Timestamp) -> Result<(String, u64)> {
        let (prefix, name) = match self.0.split_name() {
            Some((prefix, name)) if name.ends_with(".tar") => (prefix, Some(name)),
            _ => (self.0.clone(), None),
        };
        let taken = BucketStore::open(prefix.clone(), data_dir.into())?
            .take_as(name, BackupKind::Manual, now)
            .await?;
        Ok((format!("{prefix}/{}", taken.name), taken.bytes))
    }

    pub fn source(&self) -> Result<Box<dyn Source>> {
        let (prefix, name) = self.0.split_name().context("name a backup, as s3://BUCKET/FILE")?;
        Ok(Box::new(StoredBackup::new(&prefix, name)?))
    }
}
