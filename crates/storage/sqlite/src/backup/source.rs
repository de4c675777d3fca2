use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::last_restore;

/// A backup to restore, wherever it is, and the note of its last restore.
pub trait Source {
    /// The name to use in messages.
    fn name(&self) -> &Path;

    fn open(&self) -> io::Result<Box<dyn Read + '_>>;

    /// Returns the note, or an empty string if there is none. After an error, a note may still
    /// exist.
    fn note(&self) -> io::Result<String>;

    fn leave_note(&self, note: &str) -> io::Result<()>;
}

impl Source for PathBuf {
    fn name(&self) -> &Path {
        self
    }

    fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(self)?))
    }

    fn note(&self) -> io::Result<String> {
        Ok(fs::read_to_string(last_restore::path(self)).unwrap_or_default())
    }

    fn leave_note(&self, note: &str) -> io::Result<()> {
        fs::write(last_restore::path(self), note)
    }
}
