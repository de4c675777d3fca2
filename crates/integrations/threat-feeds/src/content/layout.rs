//! Classifies each line. A feed is a plain list, unless a CSV header precedes its first entry.

use super::{
    counts::Counts,
    lines::{Line, MAX_LINE_BYTES},
    list,
    table::{Row, SEPARATORS, Table},
    unsupported,
};
use crate::error::BadFeed;

/// A row with more lines than this is assumed to have an unclosed quote.
const MAX_ROW_LINES: u64 = 50;

#[derive(Default)]
pub(super) struct Layout {
    table: Option<Table>,
    /// A header found in a comment, as in URLhaus. It may be prose, so a row must confirm it.
    in_comment: Option<Table>,
    open_row: Option<OpenRow>,
}

/// An incomplete row, whose last cell contains a line break or lacks its closing quote.
struct OpenRow {
    text: String,
    first: u64,
    lines: u64,
}

impl Layout {
    pub fn read(&mut self, line: &Line<'_>, counts: &mut Counts<'_>) -> Result<(), BadFeed> {
        let text = line.text.trim();
        unsupported::refuse(text, counts.has_entries())?;
        if line.is_overlong {
            self.abandon_open_row(counts);
            counts.skip(line.number, 1);
            return Ok(());
        }
        if self.continue_open_row(line, counts)? || is_blank(text) {
            return Ok(());
        }
        if is_comment(text) && !self.has_empty_first_cell(line.text) {
            if !counts.has_entries()
                && let Some(table) = wide_header(line.text)
            {
                self.in_comment = Some(table);
                counts.forget_titles();
            }
            return Ok(());
        }
        if !counts.has_entries() && self.find_header(line.text) {
            counts.forget_titles();
            return Ok(());
        }
        self.read_entries(line, text, counts)
    }

    /// Whether this line is the header. A data row is not, even if one of its cells is `domain`.
    fn find_header(&mut self, line: &str) -> bool {
        let mut known = [self.table, self.in_comment].into_iter().flatten();
        if let Some(table) =
            known.find(|table| fills(table, line) || matches!(table.row(line), Row::Open))
        {
            self.table = Some(table);
            return false;
        }
        let Some(table) = Table::with_header(line) else { return false };
        // A single column is read as a plain list, in which a comma is part of the URL.
        *self = Self { table: (table.width > 1).then_some(table), ..Self::default() };
        true
    }

    fn read_entries(
        &mut self,
        line: &Line<'_>,
        text: &str,
        counts: &mut Counts<'_>,
    ) -> Result<(), BadFeed> {
        match self.table.map(|table| table.row(line.text)) {
            Some(Row::Entry { entry, .. }) => counts.add([entry])?,
            Some(Row::Open) => {
                let text = line.text.to_string();
                self.open_row = Some(OpenRow { text, first: line.number, lines: 1 });
            }
            Some(Row::Bad) => counts.skip(line.number, 1),
            None => match list::entries(text) {
                Some(entries) => counts.add(entries)?,
                // Fail, because the rows under this header could be misread as URLs with commas.
                None if wide_header(text).is_some() => {
                    return Err(BadFeed::LateHeader(line.number));
                }
                None => {
                    counts.note_prose();
                    counts.skip(line.number, 1);
                }
            },
        }
        Ok(())
    }

    pub fn abandon_open_row(&mut self, counts: &mut Counts<'_>) {
        if let Some(row) = self.open_row.take() {
            counts.skip(row.first, row.lines);
        }
    }

    /// Appends the line to the open row, and returns whether it did. A line that is a complete row
    /// by itself is never appended.
    fn continue_open_row(
        &mut self,
        line: &Line<'_>,
        counts: &mut Counts<'_>,
    ) -> Result<bool, BadFeed> {
        let (Some(table), Some(row)) = (self.table, &mut self.open_row) else { return Ok(false) };
        let stands_alone = matches!(table.row(line.text), Row::Entry { cells: 2.., .. })
            && line.text.matches('"').count().is_multiple_of(2);
        if stands_alone || row.lines == MAX_ROW_LINES || row.text.len() > MAX_LINE_BYTES {
            self.abandon_open_row(counts);
            return Ok(false);
        }
        row.text.extend(["\n", line.text]);
        row.lines += u64::from(!line.text.is_empty());
        match table.row(&row.text) {
            Row::Entry { entry, .. } => {
                self.open_row = None;
                counts.add([entry])?;
            }
            Row::Open => {}
            Row::Bad => self.abandon_open_row(counts),
        }
        Ok(true)
    }

    /// Whether a leading `;` is a separator after an empty cell, and not the start of a comment.
    fn has_empty_first_cell(&self, line: &str) -> bool {
        let table = self.table.or(self.in_comment).filter(|table| table.separator == ';');
        line.trim_start().starts_with(';') && table.is_some_and(|table| fills(&table, line))
    }
}

fn wide_header(line: &str) -> Option<Table> {
    Table::with_header(line).filter(|table| table.width > 1)
}

fn fills(table: &Table, line: &str) -> bool {
    matches!(table.row(line), Row::Entry { cells, .. } if cells >= table.width)
}

/// A spreadsheet saves an empty row as its separators.
fn is_blank(text: &str) -> bool {
    text.chars().all(|c| SEPARATORS.contains(&c) || c == '"' || c.is_whitespace())
}

fn is_comment(text: &str) -> bool {
    let text = text.trim_start_matches(['"', ' ']);
    text.starts_with(['#', '!', ';']) || text.starts_with("[Adblock")
}
