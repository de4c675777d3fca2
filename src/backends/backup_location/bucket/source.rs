use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use hopwell_object_store::{ObjectsUrl, Transfer};
use hopwell_sqlite::backup::{Source, note_path};

const MAX_NOTE_BYTES: u64 = 1_024;

/// A backup in a bucket, to be restored.
pub struct StoredBackup {
    transfer: Transfer,
    name: String,
    note_name: String,
    shown: PathBuf,
}

impl StoredBackup {
    pub fn open(url: &ObjectsUrl) -> Result<Self> {
        let (prefix, name) = url.split_name().context("name a backup, as s3://BUCKET/FILE")?;
        Ok(Self {
            transfer: Transfer::new(&prefix, || false)?,
            note_name: note_path(name.as_ref()).display().to_string(),
            shown: format!("{prefix}/{name}").into(),
            name,
        })
    }
}

impl Source for StoredBackup {
    fn name(&self) -> &Path {
        &self.shown
    }

    fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        let file = self.transfer.download(&self.name)?;
        Ok(Box::new(file.ok_or_else(|| io::Error::other("there is no such file"))?))
    }

    fn note(&self) -> io::Result<String> {
        let note = self.transfer.download(&self.note_name)?;
        note.map_or(Ok(String::new()), |note| io::read_to_string(note.take(MAX_NOTE_BYTES)))
    }

    fn leave_note(&self, note: &str) -> io::Result<()> {
        let mut upload = self.transfer.upload(&self.note_name, MAX_NOTE_BYTES)?;
        upload.write_all(note.as_bytes())?;
        upload.finish().map(drop)
    }
}
