//! A streaming cursor over a JSON document of any size. `serde_json` parses the single values.

use std::str;

use serde::de::IgnoredAny;

use super::object;
use crate::{MAX_ROW_BYTES, Unreadable, window::Window};

const MAX_DEPTH: usize = 16;

pub(super) struct Cursor<'a, 'file> {
    text: &'a mut Window<'file>,
    depth: usize,
    /// The number of links passed so far, for error messages.
    pub items: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    /// The top level, which holds several documents if pages of an API response were concatenated.
    File,
    Array,
    Object,
}

pub(super) struct Member {
    pub key: Option<String>,
    /// The kind of container that the value is, or `None` for a scalar.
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

    /// Consumes the next value as a link, and returns its number and its text.
    pub fn item(&mut self) -> Result<(u64, &str), Unreadable> {
        let length = self.length()?;
        self.items += 1;
        let item = str::from_utf8(self.text.take(length));
        Ok((self.items, item.map_err(|_| Unreadable::not_utf8(self.items))?))
    }

    /// Consumes the next value without counting it as a link.
    pub fn skip(&mut self) -> Result<&[u8], Unreadable> {
        let length = self.length()?;
        Ok(self.text.take(length))
    }

    /// Returns the next value, unless it is malformed or longer than a row may be.
    pub fn peek(&mut self) -> Result<Option<&[u8]>, Unreadable> {
        let length = self.text.find(measure)?.and_then(Result::ok);
        Ok(length.map(|length| &self.text.bytes()[..length]))
    }

    /// Fails if the next value is malformed.
    pub fn check(&mut self) -> Result<(), Unreadable> {
        match self.text.find(measure)? {
            Some(Err(error)) => Err(self.broken(&object::cause(&error))),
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
            Some(Err(error)) => Err(self.broken(&object::cause(&error))),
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

/// Returns the length of the first value, or `None` if it may continue beyond these bytes.
fn measure(bytes: &[u8], is_last: bool) -> Option<serde_json::Result<usize>> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    match values.next()? {
        Ok(_) => (is_last || values.byte_offset() < bytes.len()).then(|| Ok(values.byte_offset())),
        // `serde_json` reports a number that is cut after its point as invalid, not as incomplete.
        Err(error) if error.is_eof() || (!is_last && is_at_end(&error, bytes)) => None,
        Err(error) => Some(Err(error)),
    }
}

fn is_at_end(error: &serde_json::Error, bytes: &[u8]) -> bool {
    let last = bytes.split(|&byte| byte == b'\n').enumerate().last();
    last.is_some_and(|(index, line)| error.line() > index && error.column() >= line.len())
}
