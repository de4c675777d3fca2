//! Prevents CSV injection, in which a spreadsheet runs a cell as a formula.

use std::borrow::Cow;

/// Puts an apostrophe before a cell that would be run as a formula.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if needs_escape(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// The reverse of [`as_text`].
pub(crate) fn unescape(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_escape(rest)).unwrap_or(cell)
}

/// A cell that already looks escaped is escaped again, so that unescaping is unambiguous.
fn needs_escape(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'');
    cell.starts_with(['\t', '\r', '\n'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

#[cfg(test)]
mod tests;
