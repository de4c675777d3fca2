//! Writing a backup. Its name appears only when all of it is on the disk.

use std::{
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, Read},
    path::{self, Path},
};

use hopwell_core::ports::Backup;
use jiff::Timestamp;
use tempfile::NamedTempFile;

use super::{
    BackupError, DATABASES, Result,
    cancel::Cancel,
    manifest::{self, CopyError, Manifest, Member},
    marks,
    scratch::{Scratch, sync_dir},
    snapshot,
};
use crate::{OpenError, data_dir, schema::MAIN};

pub(super) fn pack(
    data_dir: &Path,
    file: &Path,
    now: Timestamp,
    cancel: &Cancel,
) -> Result<Backup> {
    must_have_data(data_dir)?;
    if file.symlink_metadata().is_ok() {
        return Err(BackupError::Exists(file.to_owned()));
    }
    let place = directory_of(file);
    let scratch = Scratch::within(place)?;
    let mut manifest = Manifest {
        hopwell_backup_format: manifest::FORMAT,
        taken_at: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
        id_mark: marks::read(data_dir)
            .map_err(|cause| OpenError::Database { path: data_dir.join(MAIN.file), cause })?,
        members: Vec::new(),
    };
    let mut copied = Vec::new();
    for schema in DATABASES {
        // One with clicks may have been moved away, as the remedy for damage.
        if schema.stored_version(data_dir)? > 0 {
            let copy = scratch.path().join(schema.file);
            snapshot::take(&data_dir.join(schema.file), &copy, place, cancel)?;
            copied.push((schema.file, copy));
        }
    }
    for (name, copy) in copied {
        manifest.members.push(describe(name, &copy, cancel).map_err(BackupError::reading(&copy))?);
    }
    let bytes =
        publish(&manifest, scratch.path(), file, cancel).map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => BackupError::Exists(file.to_owned()),
            _ => BackupError::writing(place)(cause),
        })?;
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Backup { name, taken_at: manifest.taken_at, bytes })
}

/// Data in an older format will do, so that a new binary can copy it before migrating it.
pub(super) fn must_have_data(dir: &Path) -> Result<()> {
    data_dir::must_be_whole(dir)?;
    dir.join(MAIN.file).try_exists().map_err(BackupError::reading(dir))?;
    match MAIN.stored_version(dir)? {
        0 => Err(OpenError::NoData(dir.to_owned()).into()),
        _ => Ok(()),
    }
}

fn directory_of(file: &Path) -> &Path {
    // `parent` would take a missing `backups/` for a file in the current directory.
    if file.to_string_lossy().ends_with(path::is_separator) {
        return file;
    }
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn describe(name: &str, copy: &Path, cancel: &Cancel) -> io::Result<Member> {
    Member::copy(name, cancel.watch(File::open(copy)?), io::sink())
        .map_err(|(CopyError::Reading(cause) | CopyError::Writing(cause))| cause)
}

/// Gives the file's size.
fn publish(manifest: &Manifest, scratch: &Path, file: &Path, cancel: &Cancel) -> io::Result<u64> {
    let partial = NamedTempFile::new_in(scratch)?;
    let mut archive = tar::Builder::new(BufWriter::with_capacity(1 << 18, partial.as_file()));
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
    archive.into_inner()?.into_inner()?.sync_all()?;
    let bytes = partial.persist_noclobber(file)?.metadata()?.len();
    sync_dir(directory_of(file)).map(|()| bytes)
}
