//! Detects HTML, XML and JSON, which servers send in place of a list, even with status 200.

use crate::error::BadFeed;

const PAGE_TAGS: [&str; 7] = ["!doctype", "?xml", "html", "head", "body", "/body", "/html"];

/// Fails on a line of markup or JSON. After the first entry, only a tag such as `<html>` fails the
/// feed.
pub(super) fn refuse(line: &str, has_entries: bool) -> Result<(), BadFeed> {
    if let Some(tag) = line.strip_prefix('<') {
        let is_named = |name: &&str| {
            tag.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        let is_tag = tag.starts_with(|c: char| c.is_ascii_alphabetic() || c == '!' || c == '?');
        if (is_tag && !has_entries) || PAGE_TAGS.iter().any(is_named) {
            return Err(BadFeed::Markup);
        }
    }
    if !has_entries && is_json(line) { Err(BadFeed::Json) } else { Ok(()) }
}

/// A bracket may also open an IPv6 address, or the title of an Adblock list.
fn is_json(line: &str) -> bool {
    let items = line.strip_prefix('[').map(str::trim_start);
    line.starts_with('{')
        || items.is_some_and(|items| items.is_empty() || items.starts_with(['{', '[', '"', ']']))
}
