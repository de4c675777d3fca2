//! Unpacks a backup, and verifies every part of it.

use std::{
    io::{self, BufReader, Read},
    path::Path,
};

use super::{
    BackupError, DATABASES, Result, Source,
    manifest::{self, CopyError, Manifest, Member, Version},
    snapshot,
};
use crate::{
    OpenError,
    data_dir::private_file,
    schema::{MAIN, Schema},
};

const MAX_MANIFEST: u64 = 1 << 16;

/// Puts the databases in `scratch`, synced and verified.
pub(super) fn unpack(source: &dyn Source, scratch: &Path) -> Result<Manifest> {
    let file = source.name();
    let inner = source.open().map_err(BackupError::reading(file))?;
    let mut reader = KeepsFirstError { inner, failure: None };
    let unpacked = unpack_from(BufReader::new(&mut reader), file, scratch);
    reader.failure.map_or(unpacked, |cause| Err(BackupError::reading(file)(cause)))
}

/// Remembers the first read error, which would otherwise be reported as damage to a sound backup.
struct KeepsFirstError<R> {
    inner: R,
    failure: Option<io::Error>,
}

impl<R: Read> Read for KeepsFirstError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            match self.inner.read(buffer) {
                Err(cause) if cause.kind() != io::ErrorKind::Interrupted => {
                    self.failure = Some(cause);
                }
                outcome => return outcome,
            }
        }
        Err(io::ErrorKind::Other.into())
    }
}

fn unpack_from(reader: impl Read, file: &Path, scratch: &Path) -> Result<Manifest> {
    let mut archive = tar::Archive::new(reader);
    // Entries are read raw, since tar's extension headers would be read into memory whatever their
    // size.
    let mut entries = archive.entries().map_err(BackupError::reading(file))?.raw(true);
    let mut next =
        |name: &str| entries.next()?.ok().filter(|e| *e.path_bytes() == *name.as_bytes());

    let unpacking = Unpacking { file, scratch };
    let manifest = unpacking.manifest(&mut next)?;
    let mut members = manifest.members.iter().peekable();
    for schema in DATABASES {
        if let Some(member) = members.next_if(|member| member.name == schema.file) {
            let missing = || unpacking.damaged(format!("{} is missing", schema.file));
            unpacking.extract(next(schema.file).ok_or_else(missing)?, member)?;
            unpacking.examine(schema)?;
        }
    }
    if members.next().is_some() || entries.next().is_some() || !scratch.join(MAIN.file).exists() {
        return Err(unpacking.damaged("it does not hold the expected files"));
    }
    Ok(manifest)
}

struct Unpacking<'a> {
    file: &'a Path,
    scratch: &'a Path,
}

impl Unpacking<'_> {
    fn manifest<R: Read>(&self, mut next: impl FnMut(&str) -> Option<R>) -> Result<Manifest> {
        let mut read = |name| {
            let mut content = Vec::new();
            next(name)?.take(MAX_MANIFEST).read_to_end(&mut content).ok().map(|_| content)
        };
        let foreign = || BackupError::Foreign(self.file.to_owned());
        let json = read(manifest::NAME).ok_or_else(foreign)?;
        let version = serde_json::from_slice(&json).map(|v: Version| v.hopwell_backup_format);
        match version {
            Ok(found) if found > manifest::FORMAT => Err(self.newer(found, manifest::FORMAT)),
            Err(error) if error.is_data() => Err(foreign()),
            _ if read(manifest::SEAL_NAME) != Some(manifest::seal(&json).into_bytes()) => {
                Err(self.damaged("the manifest does not match its checksum"))
            }
            _ => serde_json::from_slice(&json).map_err(|_| foreign()),
        }
    }

    /// The caller must have checked that the member's name is one of our databases.
    fn extract(&self, entry: impl Read, expected: &Member) -> Result<()> {
        let Member { name, bytes, .. } = expected;
        let unwritable =
            BackupError::writing::<io::Error>(self.scratch.parent().unwrap_or(self.scratch));
        let copy = private_file(&self.scratch.join(name)).map_err(&unwritable)?;
        match Member::copy(name, entry, &copy) {
            Ok(found) if found == *expected => copy.sync_all().map_err(unwritable),
            Ok(found) if found.bytes < *bytes => Err(self.damaged(format!("{name} is cut short"))),
            Ok(_) => Err(self.damaged(format!("{name} does not match its checksum"))),
            Err(CopyError::Reading(cause)) => Err(BackupError::reading(self.file)(cause)),
            Err(CopyError::Writing(cause)) => Err(unwritable(cause)),
        }
    }

    fn examine(&self, schema: &Schema) -> Result<()> {
        let fault = match schema.stored_version(self.scratch) {
            Ok(1..) => snapshot::open_alone(&self.scratch.join(schema.file))
                .and_then(|db| snapshot::first_fault(&db, "integrity_check"))
                .unwrap_or_else(|cause| Some(cause.to_string())),
            Err(OpenError::Newer { found, known, .. }) => return Err(self.newer(found, known)),
            Err(OpenError::Database { cause, .. }) => Some(cause.to_string()),
            _ => Some("not a Hopwell database".to_owned()),
        };
        fault.map_or(Ok(()), |fault| Err(self.damaged(format!("{}: {fault}", schema.file))))
    }

    fn damaged(&self, fault: impl Into<String>) -> BackupError {
        BackupError::Damaged { path: self.file.to_owned(), fault: fault.into() }
    }

    fn newer(&self, found: u32, known: u32) -> BackupError {
        BackupError::Newer { path: self.file.to_owned(), found, known }
    }
}
