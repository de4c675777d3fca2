//! Parses codes and short links.

use std::borrow::Cow;

use hopwell_core::{Code, InvalidValue};
use percent_encoding::percent_decode_str;

pub(crate) struct ShortLink<'a> {
    pub host: Option<&'a str>,
    pub path: &'a str,
    escapes: Escapes,
}

/// What a `%` in a path means.
#[derive(Clone, Copy)]
enum Escapes {
    Percent,
    /// A bare code may have been cut out of a URL, or contain a literal `%`. It is decoded only if
    /// that yields non-ASCII characters.
    IfBeyondAscii,
    None,
}

impl<'a> ShortLink<'a> {
    /// Parses a cell from a column of short links, where `bit.ly/abc` has a host.
    pub fn from_link(cell: &'a str) -> Self {
        let (host, path) = match host_and_path(cell) {
            Some((host, path)) => (Some(host), path),
            None if cell.starts_with('/') => (None, cell),
            None => return Self::bare(cell.trim_end_matches('/')),
        };
        let path = path.split(['?', '#']).next().unwrap_or(path).trim_matches('/');
        Self { host, path, escapes: Escapes::Percent }
    }

    /// Parses a cell from a column of codes, where `node.js/intro` has no host.
    pub fn from_code(cell: &'a str) -> Self {
        if has_scheme(cell) || cell.starts_with('/') {
            return Self::from_link(cell);
        }
        Self::bare(cell.trim_end_matches('/'))
    }

    pub fn exact(code: &'a str) -> Self {
        Self { host: None, path: code, escapes: Escapes::None }
    }

    fn bare(code: &'a str) -> Self {
        Self { host: None, path: code, escapes: Escapes::IfBeyondAscii }
    }

    /// Whether this is the other's code still percent-encoded, or turned into a number by a
    /// spreadsheet, as 007 becomes 7.
    pub fn is_mangled_from(&self, other: &Self) -> bool {
        let number = |link: &Self| link.path.parse::<f64>().ok();
        let decoded = |link: &Self| percent_decode_str(link.path).collect::<Vec<_>>();
        number(self).is_some_and(|own| number(other) == Some(own))
            || (self.path.contains('%') && decoded(self) == decoded(other))
    }

    pub fn code(&self) -> Result<Code, InvalidValue> {
        if self.path.is_empty() {
            return Err(InvalidValue::new("It has no code in its path."));
        }
        let decoded = percent_decode_str(self.path).decode_utf8();
        let beyond_ascii = |text: &str| text.bytes().filter(|byte| !byte.is_ascii()).count();
        let code = match (self.escapes, decoded) {
            (Escapes::Percent, decoded) => {
                decoded.map_err(|_| InvalidValue::new("Its percent-encoding is not UTF-8."))?
            }
            (Escapes::IfBeyondAscii, Ok(code)) if beyond_ascii(&code) > beyond_ascii(self.path) => {
                code
            }
            _ => Cow::Borrowed(self.path),
        };
        Code::imported(&code)
    }
}

pub(crate) fn has_scheme(cell: &str) -> bool {
    after_scheme(cell).is_some()
}

/// Whether the text contains an address. JSON may escape the slashes.
pub(crate) fn is_anywhere_in(text: &[u8]) -> bool {
    text.windows(3).any(|marks| matches!(marks, b"://" | b":\\/"))
}

/// Whether a cell looks like an address. This does not validate it.
pub(crate) fn is_address(cell: &str) -> bool {
    host_and_path(cell).is_some() || is_host(cell.split(['?', '#']).next().unwrap_or(cell))
}

/// Splits an address. Without a scheme, a slash is needed to tell a host from a code with a dot.
pub(crate) fn host_and_path(cell: &str) -> Option<(&str, &str)> {
    if let Some(rest) = after_scheme(cell).or_else(|| cell.strip_prefix("//")) {
        return Some(rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len())));
    }
    let (host, path) = cell.split_at(cell.find('/')?);
    is_host(host).then_some((host, path))
}

fn after_scheme(cell: &str) -> Option<&str> {
    ["https://", "http://"].into_iter().find_map(|scheme| {
        let (start, rest) = cell.split_at_checked(scheme.len())?;
        start.eq_ignore_ascii_case(scheme).then_some(rest)
    })
}

fn is_host(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |it| it.0);
    let is_top_level = |label: &str| {
        label.starts_with("xn--") || (label.len() > 1 && label.chars().all(char::is_alphabetic))
    };
    let is_name = host.rsplit_once('.').is_some_and(|(name, top)| {
        is_top_level(top)
            && !name.is_empty()
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'))
    });
    is_name || (host == "localhost" && host != text) || host.parse::<std::net::Ipv4Addr>().is_ok()
}
