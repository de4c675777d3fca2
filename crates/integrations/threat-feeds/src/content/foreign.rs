//! What servers send in place of a list, even with status 200.

use crate::error::BadFeed;

const TAGS_OF_PAGES: [&str; 7] = ["!doctype", "?xml", "html", "head", "body", "/body", "/html"];

/// Once there are entries, an odd line is only a bad row, unless it is plainly part of a page.
pub(super) fn refuse(line: &str, has_entries: bool) -> Result<(), BadFeed> {
    if let Some(tag) = line.strip_prefix('<') {
        let is_named = |name: &&str| {
            tag.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        let is_tag = tag.starts_with(|c: char| c.is_ascii_alphabetic() || c == '!' || c == '?');
        if (is_tag && !has_entries) || TAGS_OF_PAGES.iter().any(is_named) {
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
