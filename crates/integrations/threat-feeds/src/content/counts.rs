//! Counts the lines that were read and skipped, and decides whether the feed can be trusted.

use hopwell_core::{Pattern, ports::SkippedLines};

use crate::error::BadFeed;

pub(super) struct Counts<'a> {
    found: &'a mut dyn FnMut(Pattern),
    max_entries: u64,
    entries: u64,
    /// Lines that gave an entry.
    read: u64,
    skipped: SkippedLines,
    starts_with_prose: bool,
}

impl<'a> Counts<'a> {
    pub fn new(max_entries: u64, found: &'a mut dyn FnMut(Pattern)) -> Self {
        Self {
            found,
            max_entries,
            entries: 0,
            read: 0,
            skipped: SkippedLines::default(),
            starts_with_prose: false,
        }
    }

    pub fn has_entries(&self) -> bool {
        self.entries > 0
    }

    /// Adds the entries of one line.
    pub fn add(&mut self, entries: impl IntoIterator<Item = Pattern>) -> Result<(), BadFeed> {
        let before = self.entries;
        for entry in entries {
            if self.entries == self.max_entries {
                return Err(BadFeed::TooManyEntries(self.max_entries));
            }
            self.entries += 1;
            (self.found)(entry);
        }
        self.read += u64::from(self.entries > before);
        Ok(())
    }

    pub fn skip(&mut self, first: u64, lines: u64) {
        self.skipped.add(first, lines);
    }

    /// Records text that comes before any entry or header, such as a title or an error message.
    pub fn note_prose(&mut self) {
        self.starts_with_prose |= !self.has_entries();
    }

    /// Resets the count of skipped lines, because text above a header is not an error.
    pub fn forget_titles(&mut self) {
        (self.skipped, self.starts_with_prose) = (SkippedLines::default(), false);
    }

    pub fn finish(self) -> Result<SkippedLines, BadFeed> {
        let (read, skipped) = (self.read, self.skipped.count);
        // A sentence and then a link to the provider's help would otherwise pass for a list.
        let is_doubtful = skipped > read || (skipped == read && self.starts_with_prose);
        match self.skipped.first.first().copied() {
            None if read == 0 => Err(BadFeed::Empty),
            Some(first) if read == 0 => Err(BadFeed::NoList { first }),
            Some(first) if is_doubtful => Err(BadFeed::MostlySkipped { read, skipped, first }),
            _ => Ok(self.skipped),
        }
    }
}
