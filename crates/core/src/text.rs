//! Comparing and tidying the text that people type.

use std::borrow::Cow;

use compact_str::CompactString;
use icu_normalizer::ComposingNormalizerBorrowed;

pub(crate) const EMOJI_PRESENTATION: char = '\u{FE0F}';
const DOT_ABOVE: char = '\u{307}';

pub(crate) fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// Case-folds text. Folded text is stored, so this function must never change.
///
/// Going by way of upper case joins `ß` with `ss`, `ς` with `σ` and `ı` with `i`. Dropping the dot
/// joins Turkish `İ` with `i`. Keyboards disagree on whether an emoji carries its selector.
pub(crate) fn fold(text: &str) -> CompactString {
    if text.is_ascii() {
        return CompactString::new(text).to_ascii_lowercase();
    }
    let lower_case = text
        .chars()
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase);
    let mut folded = String::with_capacity(text.len());
    for letter in lower_case {
        let is_dot_of_i = letter == DOT_ABOVE && folded.ends_with('i');
        if letter != EMOJI_PRESENTATION && !is_dot_of_i {
            folded.push(letter);
        }
    }
    CompactString::new(nfc(&folded))
}

/// Removes the white space, visible or not, that comes along when text is pasted.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(c, '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}')
    })
}

/// Writes a number with commas between the thousands.
pub fn with_commas(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1_000), number % 1_000),
    }
}
