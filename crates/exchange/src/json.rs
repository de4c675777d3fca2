//! Reads JSON Lines, or a JSON document with lists or maps of links anywhere in it.

mod candidates;
mod counts;
mod cursor;
mod item;
mod link_shape;
mod locate;
mod object;

use std::{collections::BTreeSet, str};

use candidates::{Layout, Plan, readable_path};
use cursor::{Container, Cursor};
use item::Items;
pub(crate) use item::{KEY_HEADING, LIST_HEADING, VALUE_HEADING};

use crate::{
    MAX_COLUMNS, Unreadable,
    error::Halt,
    record::{self, Visit},
    value::{self, address},
    window::{Window, is_line_end},
};

#[derive(Debug)]
pub(crate) enum Json {
    Lines,
    Document(Plan),
}

/// One pass over a document.
struct Scan<'a, 'visit> {
    plan: &'a Plan,
    items: Items<'a, 'visit>,
    left_out: &'a mut BTreeSet<String>,
}

impl Json {
    /// Returns `None` if the text is not JSON. May read the whole text.
    pub fn detect(head: &str, text: &mut Window) -> Result<Option<Self>, Unreadable> {
        if has_link_on_each_line(head) {
            return Ok(Some(Self::Lines));
        }
        // A title above a table may start with a bracket too.
        let mut marks = head.chars().filter(|c| !c.is_whitespace());
        match (marks.next(), marks.next()) {
            (Some('['), None | Some('{' | '[' | ']' | '"')) | (Some('{'), _) => {
                locate::links(text).map(Self::Document).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Visits each row. Adds new keys to `headings`, and adds to `left_out` each part of the
    /// document that contains an address but is not a row.
    pub fn scan(
        &self,
        text: &mut Window,
        headings: &mut Vec<String>,
        left_out: &mut BTreeSet<String>,
        visit: Visit,
    ) -> Result<(), Halt> {
        let mut items = Items::new(headings, visit);
        match self {
            Self::Lines => scan_lines(text, &mut items),
            Self::Document(plan) => {
                Scan { plan, items, left_out }.members(&mut Cursor::new(text), Container::File, "")
            }
        }
    }
}

/// Detects JSON Lines. Any of the first lines may show it, since the very first may be broken. A
/// single line is read as a document, because it may be a map.
fn has_link_on_each_line(head: &str) -> bool {
    let lines = || head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).take(20);
    let opens_document = |line: &str| line.starts_with('[') || line.ends_with(['[', '{']);
    lines().count() > 1
        && !lines().next().is_some_and(opens_document)
        && !lines().any(|line| line.starts_with(']'))
        && lines().any(|line| line.starts_with('{') && locate::is_link(line))
}

fn scan_lines(text: &mut Window, items: &mut Items) -> Result<(), Halt> {
    let mut number = 0;
    while !text.peek(1)?.is_empty() {
        number += 1;
        let length = text.find(|bytes, is_last| {
            bytes.iter().copied().position(is_line_end).or(is_last.then_some(bytes.len()))
        })?;
        match length {
            Some(length) => {
                let line = str::from_utf8(text.take(length));
                let line = line.map_err(|_| Unreadable::not_utf8(number))?;
                // Each of several joined files may start with a byte-order mark.
                match line.trim_start_matches('\u{FEFF}').trim() {
                    "" => {}
                    line => items.visit(number, None, None, line)?,
                }
            }
            None => items.fail(number, record::too_long())?,
        }
        text.finish_line()?;
    }
    Ok(())
}

impl Scan<'_, '_> {
    fn members(
        &mut self,
        cursor: &mut Cursor,
        container: Container,
        path: &str,
    ) -> Result<(), Halt> {
        let layout = self.plan.layout_at(path);
        // Links in a list with a name such as `deleted` must not be imported as active.
        let is_status =
            |name: &&str| value::is_stopped(name) || ["expired", "pending"].contains(name);
        let status = path.rsplit('/').next().filter(is_status);
        while let Some(member) = cursor.next_member(container)? {
            let (is_row, key) = match layout {
                None => (false, None),
                Some(Layout::Labelled) => (member.opens == Some(Container::Object), None),
                Some(_) => (member.key.as_deref() != Some("$schema"), member.key.as_deref()),
            };
            if is_row {
                let (number, item) = cursor.item()?;
                self.items.visit(number, key, status, item)?;
                continue;
            }
            let path = member.path_from(path);
            match member.opens {
                Some(inner) if self.plan.leads_through(&path) || cursor.peek()?.is_none() => {
                    cursor.enter()?;
                    self.members(cursor, inner, &path)?;
                }
                _ if address::is_anywhere_in(cursor.skip()?) => self.leave_out(&path)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, path: &str) -> Result<(), Unreadable> {
        self.left_out.insert(readable_path(path));
        if self.left_out.len() > MAX_COLUMNS {
            return Err(Unreadable::because(format!(
                "The JSON has addresses in over {MAX_COLUMNS} places besides its links, such as \
                 {}. Import each list or map of links as a file of its own.",
                readable_path(path)
            )));
        }
        Ok(())
    }
}
