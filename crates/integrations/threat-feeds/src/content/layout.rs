//! Telling what each line is. A feed is a list, unless a header comes before its first entry.

use super::{
    foreign,
    lines::{Line, MAX_LINE},
    list,
    table::{Row, SEPARATORS, Table},
    tally::Tally,
};
use crate::error::BadFeed;

/// A cell with more line breaks than this is taken for a quote that was never closed.
const TALLEST_ROW: u64 = 50;

#[derive(Default)]
pub(super) struct Layout {
    table: Option<Table>,
    /// URLhaus has its header in a comment. It may be mere prose, so a row has to bear it out.
    in_comment: Option<Table>,
    open_row: Option<OpenRow>,
}

/// A row so far, whose last cell has a line break or lacks its closing quote.
struct OpenRow {
    text: String,
    first: u64,
    lines: u64,
}

impl Layout {
    pub fn read(&mut self, line: &Line<'_>, tally: &mut Tally<'_>) -> Result<(), BadFeed> {
        let text = line.text.trim();
        foreign::refuse(text, tally.has_entries())?;
        if line.is_overlong {
            self.abandon_open_row(tally);
            tally.skip(line.number, 1);
            return Ok(());
        }
        if self.continue_open_row(line, tally)? || is_blank(text) {
            return Ok(());
        }
        if is_comment(text) && !self.has_empty_first_cell(line.text) {
            if !tally.has_entries()
                && let Some(table) = wide_header(line.text)
            {
                self.in_comment = Some(table);
                tally.forget_titles();
            }
            return Ok(());
        }
        if !tally.has_entries() && self.find_header(line.text) {
            tally.forget_titles();
            return Ok(());
        }
        self.read_entries(line, text, tally)
    }

    /// Whether the line itself is the header. A row is not, even if one of its cells says `domain`.
    fn find_header(&mut self, line: &str) -> bool {
        let mut known = [self.table, self.in_comment].into_iter().flatten();
        if let Some(table) =
            known.find(|table| fills(table, line) || matches!(table.row(line), Row::Open))
        {
            self.table = Some(table);
            return false;
        }
        let Some(table) = Table::with_header(line) else { return false };
        // One column is a list, in which a comma is part of the URL.
        *self = Self { table: (table.width > 1).then_some(table), ..Self::default() };
        true
    }

    fn read_entries(
        &mut self,
        line: &Line<'_>,
        text: &str,
        tally: &mut Tally<'_>,
    ) -> Result<(), BadFeed> {
        match self.table.map(|table| table.row(line.text)) {
            Some(Row::Entry { entry, .. }) => tally.add([entry])?,
            Some(Row::Open) => {
                let text = line.text.to_string();
                self.open_row = Some(OpenRow { text, first: line.number, lines: 1 });
            }
            Some(Row::Bad) => tally.skip(line.number, 1),
            None => match list::entries(text) {
                Some(entries) => tally.add(entries)?,
                // Its rows could pass for URLs with commas in them.
                None if wide_header(text).is_some() => {
                    return Err(BadFeed::LateHeader(line.number));
                }
                None => {
                    tally.note_prose();
                    tally.skip(line.number, 1);
                }
            },
        }
        Ok(())
    }

    pub fn abandon_open_row(&mut self, tally: &mut Tally<'_>) {
        if let Some(row) = self.open_row.take() {
            tally.skip(row.first, row.lines);
        }
    }

    /// Whether the line belongs to the row before it. One that is a row by itself never does.
    fn continue_open_row(
        &mut self,
        line: &Line<'_>,
        tally: &mut Tally<'_>,
    ) -> Result<bool, BadFeed> {
        let (Some(table), Some(row)) = (self.table, &mut self.open_row) else { return Ok(false) };
        let stands_alone = matches!(table.row(line.text), Row::Entry { cells: 2.., .. })
            && line.text.matches('"').count().is_multiple_of(2);
        if stands_alone || row.lines == TALLEST_ROW || row.text.len() > MAX_LINE {
            self.abandon_open_row(tally);
            return Ok(false);
        }
        row.text.extend(["\n", line.text]);
        row.lines += u64::from(!line.text.is_empty());
        match table.row(&row.text) {
            Row::Entry { entry, .. } => {
                self.open_row = None;
                tally.add([entry])?;
            }
            Row::Open => {}
            Row::Bad => self.abandon_open_row(tally),
        }
        Ok(true)
    }

    /// Where semicolons separate, a row may start with one.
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
