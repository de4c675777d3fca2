//! Splits one CSV row into cells.
//!
//! The `csv` crate does not report an unclosed quote, and reads a quote after a space as text.
//! Either would shift a column, and so block an address that is not listed.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum BadQuote {
    LeftOpen,
    TextAfterIt,
}

pub(super) fn split(mut row: &str, separator: char) -> Result<Vec<Cow<'_, str>>, BadQuote> {
    let mut cells = Vec::new();
    loop {
        let start = row.trim_start_matches(|c: char| c.is_whitespace() && c != separator);
        let (quoted, rest) = match start.strip_prefix('"') {
            Some(inside) => unquote(inside).map(|(cell, rest)| (Some(cell), rest))?,
            None => (None, start),
        };
        let (bare, next) =
            rest.split_once(separator).map_or((rest, None), |cut| (cut.0, Some(cut.1)));
        cells.push(match (quoted, bare.trim()) {
            (None, bare) => bare.into(),
            (Some(cell), "") => cell,
            (Some(cell), comment) if comment.starts_with('#') => cell,
            (Some(_), _) => return Err(BadQuote::TextAfterIt),
        });
        let Some(next) = next else { return Ok(cells) };
        row = next;
    }
}

/// Returns the text up to the closing quote, and the rest of the row.
fn unquote(inside: &str) -> Result<(Cow<'_, str>, &str), BadQuote> {
    let mut from = 0;
    loop {
        let end = from + inside[from..].find('"').ok_or(BadQuote::LeftOpen)?;
        let (cell, rest) = (inside[..end].trim(), &inside[end + 1..]);
        if !rest.starts_with('"') {
            return Ok((
                if from == 0 { cell.into() } else { cell.replace("\"\"", "\"").into() },
                rest,
            ));
        }
        from = end + 2;
    }
}
