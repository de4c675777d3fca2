//! JSON: a document with lists of links somewhere in it, or one link a line.

mod cursor;
mod item;
mod locate;
mod object;

use std::str;

use cursor::{Container, Cursor};
use item::Items;
pub(crate) use item::KEY_HEADING;
use locate::Likeness;

use crate::{
    Unreadable,
    error::Halt,
    record::{self, Visit},
    window::{Window, is_line_end},
};

#[derive(Debug)]
pub(crate) enum Json {
    Lines,
    /// An object of codes and their destinations.
    Pairs,
    /// The paths of the arrays and objects whose members are links.
    Document(Vec<String>),
}

impl Json {
    /// `None` if the text is not JSON. It may read all of the text.
    pub fn detect(head: &str, text: &mut Window) -> Result<Option<Self>, Unreadable> {
        if has_link_on_each_line(head) {
            return Ok(Some(Self::Lines));
        }
        // A title above a table may start with a bracket too.
        let mut marks = head.chars().filter(|c| !c.is_whitespace());
        match (marks.next(), marks.next()) {
            (Some('['), None | Some('{' | '[' | ']' | '"')) | (Some('{'), _) => {
                locate::links(text).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Adds to the headings as it meets new keys.
    pub fn scan(
        &self,
        text: &mut Window,
        headings: &mut Vec<String>,
        visit: Visit,
    ) -> Result<(), Halt> {
        let mut items = Items::new(headings, visit);
        match self {
            Self::Lines => scan_lines(text, &mut items),
            Self::Pairs => scan_pairs(&mut Cursor::new(text), &mut items),
            Self::Document(lists) => {
                scan_container(&mut Cursor::new(text), Container::File, "", lists, &mut items)
            }
        }
    }
}

/// Any of the first lines will do, since the very first may be broken.
fn has_link_on_each_line(head: &str) -> bool {
    let lines = || head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).take(20);
    let opens_document = |line: &str| line.starts_with('[') || line.ends_with(['[', '{']);
    !lines().next().is_some_and(opens_document)
        && !lines().any(|line| line.starts_with(']'))
        && lines().any(|line| line.starts_with('{') && Likeness::of(line) >= Likeness::Vague)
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
                    line => items.visit(number, None, line)?,
                }
            }
            None => items.fail(number, record::too_long())?,
        }
        text.finish_line()?;
    }
    Ok(())
}

fn scan_pairs(cursor: &mut Cursor, items: &mut Items) -> Result<(), Halt> {
    while let Some(document) = cursor.next_member(Container::File)? {
        let Some(container) = document.opens else {
            cursor.skip()?;
            continue;
        };
        cursor.enter()?;
        while let Some(member) = cursor.next_member(container)? {
            let (number, item) = cursor.item()?;
            items.visit(number, member.key.as_deref(), item)?;
        }
    }
    Ok(())
}

fn scan_container(
    cursor: &mut Cursor,
    container: Container,
    path: &str,
    lists: &[String],
    items: &mut Items,
) -> Result<(), Halt> {
    let is_list = lists.iter().any(|list| list == path);
    while let Some(member) = cursor.next_member(container)? {
        // An object of links may have a count or a cursor among them.
        if is_list && (container != Container::Object || member.opens == Some(Container::Object)) {
            let key = member.key.as_deref().filter(|key| locate::may_be_code(path, key));
            let (number, item) = cursor.item()?;
            items.visit(number, key, item)?;
        } else if let Some(inner) = member.opens {
            cursor.enter()?;
            scan_container(cursor, inner, &member.path_from(path), lists, items)?;
        } else {
            cursor.skip()?;
        }
    }
    Ok(())
}
