//! Short codes, and the keys that links are looked up by.

use std::fmt;

use compact_str::CompactString;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::{Domain, InvalidValue, link::alias, text};

/// The first path segments that can never be aliases. A new entry would kill a printed link.
const RESERVED: [&str; 8] =
    ["-", "api", "rest", "v4", ".well-known", "robots.txt", "favicon.ico", "yourls-api.php"];

/// Other shorteners issue these words as codes, so only the paths below them are reserved for
/// imports.
const IMPORTABLE: [&str; 3] = ["api", "rest", "v4"];

const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

/// A link's domain and code, which together identify it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LinkKey {
    pub domain: Domain,
    pub code: Code,
}

impl LinkKey {
    /// Wraps a stored domain and code without checking them. The default domain is empty.
    pub fn from_stored(domain: &str, code: &str) -> Self {
        Self { domain: Domain::from_stored(domain), code: Code::from_stored(code) }
    }

    /// Returns the name for messages: the code, preceded by its host unless that is the default
    /// domain.
    pub fn name(&self) -> String {
        match self.domain.host() {
            Some(host) => format!("{host}/{}", self.code),
            None => self.code.to_string(),
        }
    }

    pub fn with_code(&self, code: Code) -> Self {
        Self { domain: self.domain.clone(), code }
    }

    /// Returns the case-folded key, which all letter cases of this key share.
    pub fn folded(&self) -> Self {
        self.with_code(self.code.folded())
    }
}

/// Text in NFC that could name a link.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code(CompactString);

impl Code {
    pub const MAX_CHARS: usize = 128;

    /// Leaves room for trailing punctuation, and for letters that grow in another case.
    const MAX_REQUESTED_BYTES: usize = 8 * Self::MAX_CHARS;

    /// Parses a requested code. Returns `None` if no link could have it.
    pub fn requested(text: &str) -> Option<Self> {
        let could_exist = (1..=Self::MAX_REQUESTED_BYTES).contains(&text.len())
            && !text.bytes().any(|byte| byte.is_ascii_control());
        could_exist.then(|| Self(CompactString::new(text::nfc(text))))
    }

    /// Like [`Self::requested`], for the percent-encoded form in a URL.
    pub fn from_path(path: &str) -> Option<Self> {
        let text = percent_decode_str(path).decode_utf8().ok()?;
        // No code holds a tab or a line end, but a link that was copied from a table may end in one.
        Self::requested(&text).or_else(|| Self::requested(text.trim_ascii_end()))
    }

    /// Parses a code that another shortener issued. It need not be a valid alias, only reachable.
    pub fn imported(typed: &str) -> Result<Self, InvalidValue> {
        let code = text::nfc(typed);
        if !(1..=Self::MAX_CHARS).contains(&code.chars().count()) {
            return Err(InvalidValue(format!("A code has 1 to {} characters.", Self::MAX_CHARS)));
        }
        let fault = if alias::has_hidden_character(&code) {
            "has a character that cannot be seen"
        } else if code.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
            "has a segment that is empty, or that a browser would resolve away"
        } else if is_our_route(&code) {
            "is a path that belongs to the server"
        } else {
            return Ok(Self(CompactString::new(code)));
        };
        Err(InvalidValue(format!("The code {code:?} {fault}.")))
    }

    /// Wraps text that is known to be a valid code, without checking it.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn in_path(&self) -> impl fmt::Display {
        utf8_percent_encode(&self.0, ESCAPED_IN_PATH)
    }

    pub fn folded(&self) -> Self {
        Self(text::fold(&self.0))
    }

    /// Strips the trailing punctuation, spaces and invisible marks that chat programs and pasting
    /// add. Returns `None` if there are none.
    pub fn without_trailing_punctuation(&self) -> Option<Self> {
        let bare = self.0.trim_end_matches(is_attached);
        (1..self.0.len()).contains(&bare.len()).then(|| Self(bare.into()))
    }

    /// For a code that ends in `+`, returns the code whose preview page is requested.
    pub fn previewed(&self) -> Option<Self> {
        self.0.strip_suffix('+').filter(|bare| !bare.is_empty()).map(Self::from_stored)
    }

    /// The reserved word that this code starts with, if any.
    pub fn reserved_segment(&self) -> Option<&'static str> {
        let folded = self.folded();
        let first = folded.0.split('/').next()?;
        RESERVED.into_iter().find(|reserved| *reserved == first)
    }
}

/// Whether a character is one that gets stuck to the end of a link. No alias can end in one.
fn is_attached(character: char) -> bool {
    match character {
        _ if character.is_ascii() => " /.,;:!?)]}>\"'`".contains(character),
        // Zero-width spaces, the soft hyphen, and marks of direction.
        '\u{200B}' | '\u{2060}' | '\u{FEFF}' | '\u{AD}' | '\u{61C}' | '\u{200E}' | '\u{200F}' => {
            true
        }
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
        _ => {
            character.is_whitespace()
                || "‘’“”«»‹›…。、，．！？；：）］｝＞」』】》〉،؛؟।".contains(character)
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether a path, given without its leading `/`, is the server's own rather than a link's.
pub fn is_our_route(path: &str) -> bool {
    let is_among = |words: &[&str], word: &str| words.iter().any(|w| w.eq_ignore_ascii_case(word));
    match path.split_once('/') {
        Some((first, _)) => is_among(&RESERVED, first),
        None => path.is_empty() || (is_among(&RESERVED, path) && !is_among(&IMPORTABLE, path)),
    }
}

#[cfg(test)]
mod tests;
