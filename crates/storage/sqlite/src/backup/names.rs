use std::{cmp::Reverse, path::Path};

use hopwell_core::ports::{Backup, BackupKind};
use jiff::{Timestamp, civil::DateTime, tz::Offset};
use sha2::{Digest, Sha256};

use super::{Result, staged};
use crate::{OpenError, columns::Statements, schema::MAIN};

/// This time format sorts in order, and has no colon, which some file systems refuse.
pub(super) const STAMP: &str = "%Y%m%dT%H%M%S%.3fZ";

/// The file names of one deployment's backups. They end in a tag that is unique to the deployment.
/// Otherwise a server that lost its data and started afresh would delete the backups of that data.
pub struct Names {
    tag: String,
}

impl Names {
    pub fn of(data_dir: &Path) -> Result<Self> {
        staged::must_have_data(data_dir)?;
        let sql = "SELECT value FROM secrets WHERE name = 'codes'";
        let secret: Option<Vec<u8>> = (MAIN.inspect(data_dir))
            .and_then(|db| db.first(sql, [], |row| row.get(0)))
            .map_err(|cause| OpenError::Database { path: data_dir.join(MAIN.file), cause })?;
        let hash = Sha256::new_with_prefix("backup").chain_update(secret.unwrap_or_default());
        Ok(Self { tag: hex::encode(&hash.finalize()[..4]) })
    }

    pub fn dated(&self, kind: BackupKind, time: Timestamp) -> String {
        format!("hopwell-{}{}", time.strftime(STAMP), self.ending(kind))
    }

    fn ending(&self, kind: BackupKind) -> String {
        match kind {
            BackupKind::Scheduled => format!("-{}.tar", self.tag),
            BackupKind::Manual => format!("-{}-manual.tar", self.tag),
        }
    }

    /// Selects this deployment's backups from files and their sizes, newest first.
    pub fn own(&self, files: impl Iterator<Item = (String, u64)>) -> Vec<Backup> {
        let backup = |(name, bytes): (String, u64)| {
            let mut kinds = [BackupKind::Scheduled, BackupKind::Manual].into_iter();
            let (kind, taken_at) =
                kinds.find_map(|kind| Some((kind, self.date_of(kind, &name)?)))?;
            Some(Backup { name, kind, taken_at, bytes })
        };
        let mut own: Vec<_> = files.filter_map(backup).collect();
        own.sort_by_key(|backup| Reverse(backup.taken_at));
        own
    }

    fn date_of(&self, kind: BackupKind, name: &str) -> Option<Timestamp> {
        let stamp = name.strip_prefix("hopwell-")?.strip_suffix(&self.ending(kind))?;
        Offset::UTC.to_timestamp(DateTime::strptime(STAMP, stamp).ok()?).ok()
    }
}
