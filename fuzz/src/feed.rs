//! A blocklist's file never yields an entry that is empty or has a line break.

use std::fs;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::Target;

pub struct Feed(NamedTempFile);

impl Feed {
    pub fn new() -> Result<Self> {
        Ok(Self(NamedTempFile::new()?))
    }
}

impl Target for Feed {
    fn run(&self, input: &[u8]) -> Result<bool> {
        fs::write(&self.0, input)?;
        let feed = hopwell_threat_feeds::open(self.0.path().to_str().context("an odd path")?);
        let mut entries = Vec::new();
        let reading = feed.ok().context("no feed")?.read(None, &mut |entry| entries.push(entry));
        for key in entries.iter().map(|entry| entry.key()) {
            ensure!(!key.is_empty() && !key.contains(char::is_control), "the entry {key:?}");
        }
        Ok(reading.is_ok() && !entries.is_empty())
    }
}
