//! Reads the rows of delimited text, such as CSV and TSV.

mod header;
mod splitter;

use hopwell_core::InvalidValue;
use splitter::{Line, Splitter};

use crate::{Unreadable, error::Halt, record::Visit, value::address, window::Window};

#[derive(Debug)]
pub(crate) struct Table {
    separator: u8,
    /// Whether the first line is Excel's `sep=;`, which a spreadsheet does not show as a row.
    names_separator: bool,
    /// The header's row number, or 0 for a bare list of addresses.
    header_row: u64,
    pub headings: Vec<String>,
    /// The most cells that a row may have, counting empty ones.
    max_cells: usize,
}

impl Table {
    pub fn scan(&self, text: &mut Window, visit: Visit) -> Result<(), Halt> {
        if self.names_separator {
            text.finish_line()?;
        }
        let mut splitter = Splitter::new(self.separator);
        let mut number = 0;
        while let Some(line) = splitter.next(text)? {
            number += 1;
            let cells = match line {
                Line::NotUtf8 => return Err(Unreadable::not_utf8(number).into()),
                Line::Cells(cells) if number < self.header_row && cells.iter().any(is_address) => {
                    Err(self.above_header())
                }
                _ if number <= self.header_row => continue,
                Line::Bad(error) => Err(error),
                Line::Cells(cells) if cells.iter().all(str::is_empty) => continue,
                Line::Cells(cells) if self.is_header_again(number, cells)? => continue,
                Line::Cells(cells) => {
                    let is_aligned = cells.width() <= self.max_cells
                        && (self.headings.len()..cells.width()).all(|at| cells.get(at).is_empty());
                    if is_aligned { Ok(cells) } else { Err(self.too_wide(cells.width())) }
                }
            };
            visit(number, &self.headings, cells)?;
        }
        Ok(())
    }

    fn above_header(&self) -> InvalidValue {
        InvalidValue(format!(
            "The row has an address, but is above the header in row {}. Move it below that.",
            self.header_row
        ))
    }

    fn too_wide(&self, width: usize) -> InvalidValue {
        InvalidValue(format!(
            "The row has {width} cells, but the header has {}. Put double quotes around a value \
             that holds {:?}.",
            self.headings.len(),
            char::from(self.separator),
        ))
    }
}

/// Whether the whole cell is an address, unlike a title that mentions one.
fn is_address(cell: &str) -> bool {
    address::has_scheme(cell) && !cell.contains(' ')
}
