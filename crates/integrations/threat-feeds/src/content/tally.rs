//! Counting what was read and skipped, and judging whether the whole can be trusted.

use hopwell_core::{Pattern, ports::SkippedLines};

use crate::error::BadFeed;

pub(super) struct Tally<'a> {
    found: &'a mut dyn FnMut(Pattern),
    most_entries: u64,
    entries: u64,
    /// Lines that gave an entry.
    read: u64,
    skipped: SkippedLines,
    starts_with_prose: bool,
}

impl<'a> Tally<'a> {
    pub fn new(most_entries: u64, found: &'a mut dyn FnMut(Pattern)) -> Self {
        Self {
            found,
            most_entries,
            entries: 0,
            read: 0,
            skipped: SkippedLines::default(),
            starts_with_prose: false,
        }
    }

    pub fn has_entries(&self) -> bool {
        self.entries > 0
    }

    /// Takes the entries of one line.
    pub fn add(&mut self, entries: impl IntoIterator<Item = Pattern>) -> Result<(), BadFeed> {
        let before = self.entries;
        for entry in entries {
            if self.entries == self.most_entries {
                return Err(BadFeed::TooManyEntries(self.most_entries));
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

    /// Text before any entry or header, as a title is, or an error message.
    pub fn note_prose(&mut self) {
        self.starts_with_prose |= !self.has_entries();
    }

    /// What stands above a header is no fault.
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
