//! Go-links: the part of a visitor's path that follows a link's code, and where it is put.

use std::{fmt::Write, str::FromStr};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::{Code, Destination, InvalidValue, text};

/// A code with more segments than this takes no extra path, which bounds the look-ups of a visit.
const MAX_PREFIXES: usize = 8;

const IN_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// `;` stays escaped, because some servers read `..;` as a step up.
const IN_PATH: &AsciiSet = &IN_VALUE
    .remove(b':')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'&')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b'+')
    .remove(b',')
    .remove(b'=');

/// The decoded segments that follow a code. None of them can climb out of a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExtraPath(Vec<String>);

impl ExtraPath {
    /// Returns each way to split a requested path into a code and the rest, longest code first.
    /// `path` and the rest are percent-encoded.
    pub fn splits(path: &str) -> impl Iterator<Item = (Code, &str)> {
        let slashes = Vec::from_iter(path.match_indices('/').take(MAX_PREFIXES));
        let split = |(at, _)| Some((Code::from_path(&path[..at])?, &path[at + 1..]));
        slashes.into_iter().rev().filter_map(split)
    }

    /// Returns `None` for a path that a server could take for a step up.
    pub fn parse(encoded: &str) -> Option<Self> {
        // Some servers redirect `//example.org` to that host.
        let segments = encoded.trim_start_matches('/').split('/').map(|segment| {
            let segment = percent_decode_str(segment).decode_utf8().ok()?;
            let climbs = segment.split(['/', '\\']).any(|part| matches!(part, "." | ".."));
            (!climbs).then(|| segment.into_owned())
        });
        segments.collect::<Option<_>>().map(Self)
    }

    /// Appends the path to that of `location`. An address such as `mailto:` has none, and stays as
    /// it is.
    pub fn appended_to(&self, location: &str) -> String {
        let (start, end) = location.split_at(location.find(['?', '#']).unwrap_or(location.len()));
        let mut address = start.to_owned();
        if start.split_once("://").is_some_and(|(_, rest)| !rest.is_empty()) {
            address.extend((!start.ends_with('/')).then_some('/'));
            write_segments(&mut address, &self.0, IN_PATH, "/");
        }
        address + end
    }
}

fn write_segments(
    address: &mut String,
    segments: &[String],
    escaped: &'static AsciiSet,
    slash: &str,
) {
    for (index, segment) in segments.iter().enumerate() {
        let slash = if index == 0 { "" } else { slash };
        let _ = write!(address, "{slash}{}", utf8_percent_encode(segment, escaped));
    }
}

/// A web address with the placeholders `{path}` or `{1}` to `{9}` after its host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathTemplate(Destination);

impl PathTemplate {
    /// Each placeholder can make an address longer by a visitor's whole path.
    const MAX_PLACEHOLDERS: usize = 12;

    /// Parses a template that may be left blank.
    pub fn optional(typed: &str) -> Result<Option<Self>, InvalidValue> {
        (!text::trim(typed).is_empty()).then(|| typed.parse()).transpose()
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// Returns the template as an address, for the checks that every destination gets.
    pub fn as_destination(&self) -> &Destination {
        &self.0
    }

    /// Puts the path into the template, encoded for the part of the address where it lands. Returns
    /// `None` if it would form a dot segment together with the template's own text.
    pub fn filled(&self, ExtraPath(segments): &ExtraPath) -> Option<String> {
        let (mut address, mut rest) = (String::new(), self.as_str());
        while let Some((before, name, after)) = next_placeholder(rest) {
            address.push_str(before);
            let (escaped, slash) = match (address.contains('#'), address.contains('?')) {
                (true, _) => (IN_VALUE, "/"),
                (false, true) => (IN_VALUE, "%2F"),
                (false, false) => (IN_PATH, "/"),
            };
            let chosen = match name.parse::<usize>() {
                Ok(number) => segments.get(number.saturating_sub(1)..number).unwrap_or_default(),
                Err(_) => segments,
            };
            write_segments(&mut address, chosen, escaped, slash);
            rest = after;
        }
        address.push_str(rest);
        let is_dots =
            |segment: &str| matches!(&*Vec::from_iter(percent_decode_str(segment)), b"." | b"..");
        (!address.split(['?', '#']).next()?.split('/').any(is_dots)).then_some(address)
    }
}

/// Splits text around its first word in braces.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('{').find_map(|(at, _)| {
        let rest = &text[at + 1..];
        let length =
            rest.bytes().take_while(|it| it.is_ascii_alphanumeric() || *it == b'_').count();
        let (name, after) = rest.split_at(length);
        Some((&text[..at], name, after.strip_prefix('}').filter(|_| length > 0)?))
    })
}

impl FromStr for PathTemplate {
    type Err = InvalidValue;

    fn from_str(typed: &str) -> Result<Self, InvalidValue> {
        let with_braces = |text: &str| {
            let names = ["path", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
            names.iter().fold(text.to_owned(), |text, name| {
                text.replace(&format!("%7B{name}%7D"), &format!("{{{name}}}"))
            })
        };
        let has_one_in_host = |text: &str| {
            let rest = text.split_once("//").filter(|(start, _)| !start.contains(['/', '?', '#']));
            let host = rest.map_or(text, |it| it.1).split(['/', '?', '#']).next();
            host.is_some_and(|host| host.contains('{'))
        };
        let in_host = || {
            InvalidValue::new(
                "A visitor must not choose the host, so a placeholder goes after the host and its \
                 /, as in https://example.com/{path}.",
            )
        };
        let typed = with_braces(typed);
        if has_one_in_host(&typed) {
            return Err(in_host());
        }
        let (mut rest, mut count) = (typed.as_str(), 0);
        while let Some((_, name, after)) = next_placeholder(rest) {
            if !matches!(name.as_bytes(), b"path" | [b'1'..=b'9']) {
                let choice = "Use {path} for the whole extra path, or {1} to {9} for its segments.";
                return Err(InvalidValue(format!("{{{name:.40}}} is not a placeholder. {choice}")));
            }
            (rest, count) = (after, count + 1);
        }
        let parsed =
            Destination::parse(&typed).map_err(|it| InvalidValue(it.about("The template")))?;
        // The parser has encoded the braces in the path, and may have resolved a placeholder away.
        let template = with_braces(parsed.as_str());
        if has_one_in_host(&template) {
            return Err(in_host());
        }
        if next_placeholder(&template).is_none() || count > Self::MAX_PLACEHOLDERS {
            return Err(InvalidValue(format!(
                "A template has 1 to {} placeholders, as in https://example.com/browse/T-{{1}}. \
                 {{path}} is the whole extra path, and {{1}} to {{9}} are its segments.",
                Self::MAX_PLACEHOLDERS
            )));
        }
        Ok(Self(Destination::from_stored(template)))
    }
}

#[cfg(test)]
mod tests;
