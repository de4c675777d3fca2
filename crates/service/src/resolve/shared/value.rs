//! A value in the shared cache: a byte for its kind, the time of its read, and what was read.

use hopwell_core::{Code, Entry, Fate, Link, LinkKey};
use jiff::Timestamp;

/// Part of every cache key, so that nodes of different releases can share a cache server.
pub(super) const FORMAT: u8 = 1;

#[derive(Debug, PartialEq)]
pub(super) struct Value {
    pub content: Content,
    /// The time just before the store was read.
    pub read_at: Timestamp,
}

#[derive(Debug, PartialEq)]
pub(super) enum Content {
    Nothing,
    /// A placeholder that only displaces an older value.
    AskTheStore,
    Entry(Box<Entry>),
}

impl Value {
    pub fn write(&self) -> Option<Vec<u8>> {
        let (kind, rest) = match &self.content {
            Content::Nothing => (b'N', Vec::new()),
            Content::AskTheStore => (b'A', Vec::new()),
            Content::Entry(entry) => match &**entry {
                Entry::Tombstone(_, fate) => (b'T', vec![fate.to_stored()]),
                Entry::Live(link) => (b'L', link.to_stored().ok()?.into_bytes()),
                Entry::Alias(_, of) => (b'F', of.as_str().into()),
                Entry::Damaged(_) => return None,
            },
        };
        Some([&[kind][..], &self.read_at.as_microsecond().to_be_bytes(), &rest].concat())
    }

    pub fn read(key: &LinkKey, bytes: &[u8]) -> Option<Self> {
        let (kind, rest) = bytes.split_first()?;
        let (time, rest) = rest.split_first_chunk()?;
        let entry = |entry| Content::Entry(Box::new(entry));
        let content = match (kind, rest) {
            (b'N', []) => Content::Nothing,
            (b'A', []) => Content::AskTheStore,
            (b'T', &[fate]) => entry(Entry::Tombstone(key.clone(), Fate::from_stored(fate).ok()?)),
            (b'F', of) => {
                entry(Entry::Alias(key.clone(), Code::from_stored(str::from_utf8(of).ok()?)))
            }
            (b'L', json) => {
                let link = Link::from_stored(key.clone(), str::from_utf8(json).ok()?, 0).ok()?;
                entry(Entry::Live(link))
            }
            _ => return None,
        };
        let read_at = Timestamp::from_microsecond(i64::from_be_bytes(*time)).ok()?;
        Some(Self { content, read_at })
    }
}

#[cfg(test)]
mod tests;
