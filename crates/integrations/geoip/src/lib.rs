//! IP geolocation from an MMDB file, which is held in memory and reloaded when it changes.
//!
//! This crate is internal: its interface may change in any release.

mod credit;
mod database;
mod record;
mod watcher;

use std::{io, net::IpAddr, path::Path, sync::Arc};

use database::Database;
use hopwell_core::{
    Place,
    ports::{Credit, Places},
};
use maxminddb::MaxMindDbError;
use parking_lot::RwLock;
use watcher::Watcher;

/// Loads the file, and watches it for changes until the result is dropped.
pub fn open(path: &Path) -> Result<Arc<dyn Places>, BadFile> {
    let (places, watcher) = Watcher::begin(path)?;
    watcher.spawn()?;
    Ok(places)
}

#[derive(Debug, thiserror::Error)]
pub enum BadFile {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is not a file")]
    NotAFile,
    #[error("it is an archive; unpack the .mmdb file from it")]
    Archive,
    #[error("it is damaged, incomplete or not an MMDB file ({0})")]
    Damaged(MaxMindDbError),
    #[error("it is a database of type {0:?}, which names no countries")]
    NoCountries(String),
}

/// The last good version of the file.
#[derive(Debug)]
struct Current(RwLock<Database>);

impl Places for Current {
    fn locate(&self, address: IpAddr) -> Place {
        self.locate_all(&[address]).pop().unwrap_or_default()
    }

    fn locate_all(&self, addresses: &[IpAddr]) -> Vec<Place> {
        self.0.read().locate_all(addresses)
    }

    fn credit(&self) -> Option<Credit> {
        self.0.read().credit
    }
}

#[cfg(test)]
mod tests;
