//! Steps through a document of any size, leaving each value that fits in memory to `serde_json`.

use std::str;

use serde::de::IgnoredAny;

use super::object;
use crate::{MAX_ROW_BYTES, Unreadable, window::Window};

const MAX_DEPTH: usize = 16;

pub(super) struct Cursor<'a, 'file> {
    text: &'a mut Window<'file>,
    depth: usize,
    /// How many links have been passed, for messages.
    pub items: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    /// Holds several documents when the pages of an API's answer were joined.
    File,
    Array,
    Object,
}

pub(super) struct Member {
    pub key: Option<String>,
    /// What its value is, unless that is a plain one.
    pub opens: Option<Container>,
}

impl Member {
    /// The members of an array share one path, which ends in `/`.
    pub fn path_from(&self, parent: &str) -> String {
        format!("{parent}/{:.100}", self.key.as_deref().unwrap_or_default())
    }
}

impl<'a, 'file> Cursor<'a, 'file> {
    pub fn new(text: &'a mut Window<'file>) -> Self {
        Self { text, depth: 0, items: 0 }
    }

    /// Moves to the next value, or out of the container if it has no more.
    pub fn next_member(&mut self, container: Container) -> Result<Option<Member>, Unreadable> {
        let next = self.text.skip_while(|byte| byte.is_ascii_whitespace() || byte == b',')?;
        let key = match (container, next) {
            (Container::File, None) => return Ok(None),
            (_, None) => return Err(self.broken("the file ends too soon")),
            (Container::Array, Some(b']')) | (Container::Object, Some(b'}')) => {
                self.text.take(1);
                self.depth -= 1;
                return Ok(None);
            }
            (Container::Object, _) => Some(self.key()?),
            _ => None,
        };
        let opens = match self.text.skip_while(|byte| byte.is_ascii_whitespace())? {
            Some(b'[') => Some(Container::Array),
            Some(b'{') => Some(Container::Object),
            _ => None,
        };
        Ok(Some(Member { key, opens }))
    }

    pub fn enter(&mut self) -> Result<(), Unreadable> {
        self.text.take(1);
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unreadable::because(format!(
                "The JSON is nested more than {MAX_DEPTH} deep. Give the array of links alone."
            )));
        }
        Ok(())
    }

    pub fn is_at_deepest(&self) -> bool {
        self.depth == MAX_DEPTH
    }

    /// Takes the next value as a link, and gives its number.
    pub fn item(&mut self) -> Result<(u64, &str), Unreadable> {
        let length = self.length()?;
        self.items += 1;
        let item = str::from_utf8(self.text.take(length));
        Ok((self.items, item.map_err(|_| Unreadable::not_utf8(self.items))?))
    }

    /// Takes the next value, which is no link.
    pub fn skip(&mut self) -> Result<&[u8], Unreadable> {
        let length = self.length()?;
        Ok(self.text.take(length))
    }

    /// The next value, unless it is broken or longer than a row may be.
    pub fn peek(&mut self) -> Result<Option<&[u8]>, Unreadable> {
        let length = self.text.find(measure)?.and_then(Result::ok);
        Ok(length.map(|length| &self.text.bytes()[..length]))
    }

    /// Fails if the next value is broken.
    pub fn check(&mut self) -> Result<(), Unreadable> {
        match self.text.find(measure)? {
            Some(Err(fault)) => Err(self.broken(&object::cause(&fault))),
            _ => Ok(()),
        }
    }

    fn key(&mut self) -> Result<String, Unreadable> {
        if self.text.bytes().first() != Some(&b'"') {
            return Err(self.broken("a key is not in double quotes"));
        }
        let (length, next) = (self.length()?, self.items + 1);
        let key = str::from_utf8(self.text.take(length)).map_err(|_| Unreadable::not_utf8(next))?;
        let key = object::text_of(key).into_owned();
        if self.text.skip_while(|byte| byte.is_ascii_whitespace())? != Some(b':') {
            return Err(self.broken("a key has no colon after it"));
        }
        self.text.take(1);
        Ok(key)
    }

    fn length(&mut self) -> Result<usize, Unreadable> {
        match self.text.find(measure)? {
            Some(Ok(length)) => Ok(length),
            Some(Err(fault)) => Err(self.broken(&object::cause(&fault))),
            None if self.text.bytes().len() < MAX_ROW_BYTES => {
                Err(self.broken("the file ends too soon"))
            }
            None => Err(self.broken(&format!("a value is over {} MiB", MAX_ROW_BYTES >> 20))),
        }
    }

    fn broken(&self, cause: &str) -> Unreadable {
        let place = match self.items {
            0 => "before the end of its first link".to_owned(),
            items => format!("after item {items}"),
        };
        Unreadable::because(format!(
            "The JSON is broken {place}: {cause}. Mend it there, or export the links again."
        ))
    }
}

/// `None` if the first value may go on beyond these bytes.
fn measure(bytes: &[u8], is_last: bool) -> Option<serde_json::Result<usize>> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    match values.next()? {
        Ok(_) => (is_last || values.byte_offset() < bytes.len()).then(|| Ok(values.byte_offset())),
        // A number that is cut after its point is called invalid, and not unfinished.
        Err(fault) if fault.is_eof() || (!is_last && is_at_end(&fault, bytes)) => None,
        Err(fault) => Some(Err(fault)),
    }
}

fn is_at_end(fault: &serde_json::Error, bytes: &[u8]) -> bool {
    let last = bytes.split(|&byte| byte == b'\n').enumerate().last();
    last.is_some_and(|(index, line)| fault.line() > index && fault.column() >= line.len())
}
