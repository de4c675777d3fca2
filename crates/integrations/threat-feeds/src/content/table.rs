//! A CSV header, and the entry in each row under it.

use std::borrow::Cow;

use hopwell_core::Pattern;

use super::{
    cells::{self, BadQuote},
    list,
};

pub(super) const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The narrowest comes first: a list of pages does not mean to block their hosts.
const COLUMNS: [&str; 4] = ["url", "hostname", "host", "domain"];

#[derive(Clone, Copy)]
pub(super) struct Table {
    pub separator: char,
    pub width: usize,
    column: usize,
    /// Such as `phish_detail_url`, which a missing cell would move into the entry's place.
    has_other_links: bool,
}

pub(super) enum Row {
    Entry {
        entry: Pattern,
        cells: usize,
    },
    /// It may go on in the next line.
    Open,
    Bad,
}

impl Table {
    pub fn with_header(line: &str) -> Option<Self> {
        // A URL may end in something like `?fields=id,url`.
        if line.contains("://") {
            return None;
        }
        let readings = SEPARATORS.into_iter().filter_map(|separator| {
            let names: Vec<_> =
                cells::split(line, separator).ok()?.iter().map(|cell| name(cell)).collect();
            let column =
                COLUMNS.iter().find_map(|wanted| names.iter().position(|name| name == wanted))?;
            let has_other_links = names[column + 1..]
                .iter()
                .any(|name| name.contains("url") || name.contains("link"));
            Some(Self { separator, width: names.len(), column, has_other_links })
        });
        readings.max_by_key(|table| table.width)
    }

    pub fn row(&self, text: &str) -> Row {
        match cells::split(text, self.separator) {
            Ok(cells) => self
                .entry(&cells)
                .map_or(Row::Bad, |entry| Row::Entry { entry, cells: cells.len() }),
            Err(BadQuote::LeftOpen) => Row::Open,
            Err(BadQuote::TextAfterIt) => Row::Bad,
        }
    }

    fn entry(&self, cells: &[Cow<'_, str>]) -> Option<Pattern> {
        let is_aligned = match cells.get(self.width..) {
            // A cell too many may be the rest of a URL, and its start alone would cover too much.
            Some(extra) => extra.iter().all(|cell| cell.is_empty()),
            None => !self.has_other_links,
        };
        list::entry(list::without_comment(cells.get(self.column).filter(|_| is_aligned)?))
    }
}

/// The first name of a header inside a comment carries the comment's mark.
fn name(cell: &str) -> String {
    let is_around = |c: char| c.is_whitespace() || matches!(c, '#' | '!' | ';' | '"');
    cell.trim_matches(is_around).to_ascii_lowercase()
}
