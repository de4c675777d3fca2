//! Copies of the databases, ready to be written out as a backup.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{
    BackupError, DATABASES, Result,
    cancel::Cancel,
    manifest::{self, CopyError, Manifest, Member},
    marks,
    scratch::Scratch,
    snapshot,
};
use crate::{OpenError, data_dir, schema::MAIN};

/// Dropping it removes the copies.
pub struct Staged {
    pub(super) scratch: Scratch,
    manifest: Manifest,
    /// A damaged `clicks.db` or `spool.db` that the backup leaves out, and its fault.
    left_out: Option<(PathBuf, String)>,
}

impl Staged {
    /// The copies are made in the directory `place`.
    pub fn take(data_dir: &Path, place: &Path, now: Timestamp, cancel: &Cancel) -> Result<Self> {
        let scratch = Scratch::within(place)?;
        let mut manifest = Manifest {
            hopwell_backup_format: manifest::FORMAT,
            taken_at: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
            id_mark: marks::read(data_dir)
                .map_err(|cause| OpenError::Database { path: data_dir.join(MAIN.file), cause })?,
            members: Vec::new(),
        };
        let (mut copied, mut left_out) = (Vec::new(), None);
        for schema in DATABASES {
            let copy = scratch.path().join(schema.file);
            match snapshot::take(data_dir, schema, &copy, place, cancel) {
                Ok(true) => copied.push((schema.file, copy)),
                // The operator may have moved a damaged `clicks.db` or `spool.db` away.
                Ok(false) => {}
                Err(BackupError::DamagedData { path, fault }) if schema.file != MAIN.file => {
                    left_out = Some((path, fault));
                }
                Err(error) => return Err(error),
            }
        }
        snapshot::destroy_visitor_keys(&scratch.path().join(MAIN.file))
            .map_err(BackupError::writing(place))?;
        for (name, copy) in copied {
            let member = describe(name, &copy, cancel).map_err(BackupError::reading(&copy))?;
            manifest.members.push(member);
        }
        Ok(Self { scratch, manifest, left_out })
    }

    /// Call this after writing the backup. A backup that lacks a file still saves the links, but
    /// counts as a failure so that it does not displace a complete one.
    pub fn must_be_complete(&self, backup: &Path) -> Result<()> {
        let Some((path, fault)) = self.left_out.clone() else { return Ok(()) };
        Err(BackupError::Incomplete { backup: backup.to_owned(), path, fault })
    }

    pub fn taken_at(&self) -> Timestamp {
        self.manifest.taken_at
    }

    /// The size of the copies. The backup adds a few kilobytes.
    pub fn bytes(&self) -> u64 {
        self.manifest.members.iter().map(|member| member.bytes).sum()
    }

    /// Writes the backup. It can be called only once, since it removes each copy after writing it.
    pub fn write_to<W: Write>(&self, backup: W, cancel: &Cancel) -> io::Result<W> {
        let (manifest, scratch) = (&self.manifest, self.scratch.path());
        let mut archive = tar::Builder::new(backup);
        let mut append = |name: &str, bytes: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes);
            header.set_mode(0o600);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(manifest.taken_at.as_second().try_into().unwrap_or_default());
            archive.append_data(&mut header, name, cancel.watch(content))
        };
        let json = serde_json::to_string_pretty(manifest)? + "\n";
        let seal = manifest::seal(json.as_bytes());
        for (name, text) in [(manifest::NAME, json), (manifest::SEAL_NAME, seal)] {
            append(name, text.len() as u64, &mut text.as_bytes())?;
        }
        for Member { name, bytes, .. } in &manifest.members {
            append(name, *bytes, &mut File::open(scratch.join(name))?)?;
            fs::remove_file(scratch.join(name))?;
        }
        archive.into_inner()
    }
}

/// Accepts data in an older format, so that a new binary can back it up before migrating it.
pub(super) fn must_have_data(dir: &Path) -> Result<()> {
    data_dir::refuse_if_half_restored(dir)?;
    dir.join(MAIN.file).try_exists().map_err(BackupError::reading(dir))?;
    match MAIN.stored_version(dir)? {
        0 => Err(OpenError::NoData(dir.to_owned()).into()),
        _ => Ok(()),
    }
}

fn describe(name: &str, copy: &Path, cancel: &Cancel) -> io::Result<Member> {
    Member::copy(name, cancel.watch(File::open(copy)?), io::sink())
        .map_err(|(CopyError::Reading(cause) | CopyError::Writing(cause))| cause)
}
