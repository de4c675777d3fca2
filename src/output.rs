//! Terminal output.

use std::{
    fmt::Display,
    io::{self, Write},
};

use comfy_table::{Table, presets};

/// Like `println!`, but a closed pipe is an error and not a panic.
pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// Prints a file's lines, with control characters escaped.
pub fn lines_of(file: &[u8]) -> io::Result<()> {
    String::from_utf8_lossy(file).lines().map(printable).try_for_each(line)
}

pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    line(table.trim_fmt())
}

/// Masks the credentials in text that an error will quote, in case it is a server's URL.
pub fn without_credentials(text: &str) -> String {
    let Some((before, rest)) = text.split_once("://") else { return text.to_owned() };
    match rest.rsplit_once('@') {
        Some((_, host)) => format!("{before}://…@{host}"),
        None => text.to_owned(),
    }
}

/// Escapes control and bidirectional characters, with which untrusted text could manipulate a
/// terminal.
pub fn printable(text: &str) -> String {
    let mut printable = String::new();
    for character in text.chars() {
        let turns_text = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || turns_text {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}
