//! A CSV header, and the entry in each row under it.

use std::borrow::Cow;

use hopwell_core::Pattern;

use super::{
    cells::{self, BadQuote},
    list,
};

pub(super) const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The entry's column, most specific first: a list of URLs does not mean to block their hosts.
const COLUMNS: [&str; 4] = ["url", "hostname", "host", "domain"];

#[derive(Clone, Copy)]
pub(super) struct Table {
    pub separator: char,
    pub width: usize,
    column: usize,
    /// Whether a later column holds URLs too, such as `phish_detail_url`. A missing cell would
    /// shift that URL into the entry's column.
    has_other_links: bool,
}

pub(super) enum Row {
    Entry {
        entry: Pattern,
        cells: usize,
    },
    /// The row has an open quote, and may continue on the next line.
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
            // An extra cell may be the rest of a URL, whose start alone would block too much.
            Some(extra) => extra.iter().all(|cell| cell.is_empty()),
            None => !self.has_other_links,
        };
        list::entry(list::without_comment(cells.get(self.column).filter(|_| is_aligned)?))
    }
}

/// Normalises a heading. In a commented header, the first one starts with the comment's marker.
fn name(cell: &str) -> String {
    let is_around = |c: char| c.is_whitespace() || matches!(c, '#' | '!' | ';' | '"');
    cell.trim_matches(is_around).to_ascii_lowercase()
}
