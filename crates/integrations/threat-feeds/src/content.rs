//! Parses a threat feed into entries, one line at a time.

mod cells;
mod counts;
mod layout;
mod lines;
mod list;
mod table;
mod unpack;
mod unsupported;

use std::io::{BufReader, Read};

use counts::Counts;
use hopwell_core::{Pattern, ports::SkippedLines};
use layout::Layout;
use lines::Lines;

use crate::error::BadFeed;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub entries: u64,
    /// The size limit after decompression.
    pub bytes: u64,
}

pub(crate) const LIMITS: Limits = Limits { entries: 10_000_000, bytes: 2_000_000_000 };

pub(crate) fn read(
    bytes: impl Read,
    limits: Limits,
    found: &mut dyn FnMut(Pattern),
) -> Result<SkippedLines, BadFeed> {
    let bytes = unpack::unpacked(bytes, limits.bytes)?;
    let mut lines = Lines::new(BufReader::new(bytes));
    let (mut layout, mut counts) = (Layout::default(), Counts::new(limits.entries, found));
    while let Some(line) = lines.next()? {
        layout.read(&line, &mut counts)?;
    }
    layout.abandon_open_row(&mut counts);
    counts.finish()
}

#[cfg(test)]
mod tests;
