//! Finds the links in a backup that cannot be read, which SQLite's own checks do not notice.

use std::path::Path;

use hopwell_core::{Entry, LinkKey};

use super::{BackupError, Result, Source, snapshot::open_alone};
use crate::{links::each_entry, schema::MAIN};

const MAX_NAMED: usize = 20;

#[derive(Debug, Default)]
pub struct DamagedLinks {
    pub count: usize,
    /// The keys of the first few.
    pub keys: Vec<LinkKey>,
}

impl DamagedLinks {
    /// `scratch` is where `backup` has been unpacked.
    pub(super) fn find(backup: &dyn Source, scratch: &Path) -> Result<Self> {
        let mut found = Self::default();
        let note = |entry| {
            if let Entry::Damaged(link) = entry {
                found.count += 1;
                found.keys.extend((found.count <= MAX_NAMED).then_some(link.key));
            }
            Ok(())
        };
        match open_alone(&scratch.join(MAIN.file)).and_then(|db| each_entry(&db, note)) {
            Ok(()) => Ok(found),
            Err(cause) => {
                Err(BackupError::Damaged { path: backup.name().into(), fault: cause.to_string() })
            }
        }
    }
}
