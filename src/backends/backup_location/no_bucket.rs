//! Stands in for S3 in a build without the feature `cluster`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use hopwell_core::ports::BackupStore;
use hopwell_sqlite::backup::Source;
use jiff::Timestamp;

#[derive(Clone)]
pub enum Bucket {}

impl Bucket {
    pub fn new(_: &str) -> Result<Self> {
        bail!(crate::backends::NEEDS_CLUSTER)
    }

    pub fn complete_by(&mut self, _: &Self) {
        match *self {}
    }

    pub fn shown(&self) -> String {
        match *self {}
    }

    pub fn store(&self, _: PathBuf) -> Result<Arc<dyn BackupStore>> {
        match *self {}
    }

    pub async fn take(&self, _: &Path, _: Timestamp) -> Result<(String, u64)> {
        match *self {}
    }

    pub fn source(&self) -> Result<Box<dyn Source>> {
        match *self {}
    }
}
