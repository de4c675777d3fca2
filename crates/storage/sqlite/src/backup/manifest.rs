//! A backup's manifest. It is a stored format.

use std::io::{self, Read, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(super) const FORMAT: u32 = 1;
pub(super) const NAME: &str = "manifest.json";
/// The manifest has a checksum too, since a wrong digit in its time could make a restore skip too
/// few ids.
pub(super) const SEAL_NAME: &str = "manifest.sha256";

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub hopwell_backup_format: u32,
    pub taken_at: Timestamp,
    pub id_mark: u64,
    pub members: Vec<Member>,
}

/// The part of the manifest that every format has.
#[derive(Deserialize)]
pub(super) struct Version {
    pub hopwell_backup_format: u32,
}

#[derive(Serialize, Deserialize, PartialEq, Eq)]
pub(super) struct Member {
    pub name: String,
    pub bytes: u64,
    pub sha256: String,
}

pub(super) enum CopyError {
    Reading(io::Error),
    Writing(io::Error),
}

impl Member {
    /// Copies `from` to `to`, and returns the size and checksum of the bytes.
    pub fn copy(name: &str, mut from: impl Read, mut to: impl Write) -> Result<Self, CopyError> {
        let (mut hash, mut bytes, mut buffer) = (Sha256::new(), 0, vec![0; 1 << 16]);
        loop {
            let count = from.read(&mut buffer).map_err(CopyError::Reading)?;
            if count == 0 {
                let sha256 = hex::encode(hash.finalize());
                return Ok(Self { name: name.to_owned(), bytes, sha256 });
            }
            hash.update(&buffer[..count]);
            to.write_all(&buffer[..count]).map_err(CopyError::Writing)?;
            bytes += count as u64;
        }
    }
}

/// Returns the manifest's checksum as a line for `sha256sum --check`.
pub(super) fn seal(manifest: &[u8]) -> String {
    format!("{}  {NAME}\n", hex::encode(Sha256::digest(manifest)))
}
