//! Recognises unsupported file formats, and tells the user how to get a usable export.

use std::io::{Read, Seek};

use crate::Unreadable;

const SIGNATURES: [(&[u8], &str); 5] = [
    (
        b"PK\x03\x04",
        "The file is a workbook (.xlsx, .ods) or a zip archive. Save the sheet as CSV UTF-8, or \
         unpack the archive.",
    ),
    (b"\xD0\xCF\x11\xE0", "The file is an Excel workbook (.xls). Save the sheet as CSV UTF-8."),
    (b"\x1F\x8B", "The file is compressed with gzip. Unpack it first."),
    (b"SQLite format 3\0", "The file is an SQLite database. Export its table of links as CSV."),
    (b"%PDF-", "The file is a PDF document. Export the links as CSV or JSON."),
];

const SQL: [&str; 4] = ["create table ", "insert into ", "-- mysql dump", "-- postgresql database"];

/// Checks the file's magic number, before the text is decoded.
pub(crate) fn check_signature(file: &mut (impl Read + Seek)) -> Result<(), Unreadable> {
    let mut start = Vec::new();
    file.rewind()?;
    file.take(16).read_to_end(&mut start)?;
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    known.map_or(Ok(()), |&(_, message)| Err(Unreadable::because(message)))
}

/// Checks the start of the decoded text.
pub(crate) fn check_text(head: &str) -> Result<(), Unreadable> {
    let head = head.trim_start();
    let starts_with = |line: &str, word: &str| {
        line.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let message = if head.is_empty() {
        "The file is empty. Export the links again."
    } else if ["<!", "<?xml", "<html", "<table"].iter().any(|tag| starts_with(head, tag)) {
        "The file is HTML or XML, perhaps a sign-in page saved in place of the export. Export the \
         links as CSV or JSON."
    } else if is_sql(head, starts_with) {
        "The file is an SQL dump. Export its table of links as CSV, with the columns' names."
    } else {
        return Ok(());
    };
    Err(Unreadable::because(message))
}

/// The first line must look like SQL too, because a multi-line title in a CSV file may quote SQL.
fn is_sql(head: &str, starts_with: impl Fn(&str, &str) -> bool) -> bool {
    let is_statement = |line: &str| SQL.iter().any(|word| starts_with(line, word));
    let openings = ["--", "/*", "pragma ", "begin", "set ", "drop "];
    (is_statement(head) || openings.iter().any(|word| starts_with(head, word)))
        && head.lines().take(200).any(is_statement)
}
