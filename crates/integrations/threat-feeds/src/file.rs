//! A feed in a file.

use std::{
    fs::{self, File},
    path::Path,
    time::UNIX_EPOCH,
};

use hopwell_core::{
    Pattern,
    ports::{SkippedLines, SourceError, ThreatFeed, ThreatFeedReading},
};

use crate::{
    content::{self, LIMITS},
    error::{BadFeed, BadSource},
};

pub(crate) struct FileFeed {
    path: String,
    name: String,
}

impl FileFeed {
    pub fn new(path: &str) -> Result<Self, BadSource> {
        let name = Path::new(path).file_name().ok_or(BadSource::Neither)?;
        Ok(Self { path: path.to_owned(), name: name.to_string_lossy().into_owned() })
    }

    fn edition(&self) -> Result<String, BadFeed> {
        let file = fs::metadata(&self.path)?;
        // Opening a pipe, or reading a device, might never end.
        if !file.is_file() {
            return Err(BadFeed::NotAFile);
        }
        let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        let edition = format!("{} {}", file.len(), modified.as_nanos());
        // The inode and ctime change even if a copy keeps the length and the modification time.
        #[cfg(unix)]
        let edition = {
            use std::os::unix::fs::MetadataExt;
            format!("{edition} {} {}.{}", file.ino(), file.ctime(), file.ctime_nsec())
        };
        Ok(edition)
    }
}

impl ThreatFeed for FileFeed {
    fn name(&self) -> &str {
        &self.name
    }

    fn source(&self) -> &str {
        &self.path
    }

    fn is_local(&self) -> bool {
        true
    }

    fn read(
        &self,
        known: Option<&str>,
        found: &mut dyn FnMut(Pattern),
    ) -> Result<ThreatFeedReading, SourceError> {
        let edition = self.edition()?;
        if known == Some(&edition) {
            return Ok(ThreatFeedReading::Unchanged);
        }
        let file = File::open(&self.path).map_err(BadFeed::Unreadable)?;
        let has_bytes = file.metadata().is_ok_and(|file| file.len() > 0);
        let skipped = match content::read(file, LIMITS, found) {
            // A file with only comments is deliberately empty. A failed write leaves no bytes at
            // all.
            Err(BadFeed::Empty) if has_bytes => Ok(SkippedLines::default()),
            Err(BadFeed::Empty) => Err(BadFeed::EmptyFile),
            outcome => outcome,
        };
        // Check for a concurrent change first, because it would explain any error in the content.
        if self.edition()? != edition {
            return Err(BadFeed::Changed.into());
        }
        Ok(ThreatFeedReading::Read { edition: Some(edition), skipped: skipped? })
    }
}

#[cfg(test)]
mod tests;
