//! The pages that say which link has each ordinal. Their keys follow those of the terms. This is a
//! stored format.

use hopwell_core::{LinkId, LinkKey, Position, ports::IndexPage};
use jiff::Timestamp;

use crate::{page, terms::MAX_TERM};

pub(crate) const PER_PAGE: usize = 56;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct IndexEntry {
    pub position: Position,
    pub key: LinkKey,
}

/// The second of the link's creation, its id, its domain and its code.
type Stored<'a> = (i64, [u8; 16], &'a str, &'a str);

/// Returns the key of the page that has this ordinal.
pub(crate) fn key_of(ordinal: usize) -> u64 {
    MAX_TERM + 1 + (ordinal / PER_PAGE) as u64
}

/// Returns the last key of a segment with this many links.
pub(crate) fn last_key(links: usize) -> u64 {
    links.checked_sub(1).map_or(MAX_TERM, key_of)
}

pub(crate) fn write(entries: &[IndexEntry]) -> impl Iterator<Item = IndexPage> {
    fn stored(IndexEntry { position, key }: &IndexEntry) -> Stored<'_> {
        let (second, id) = (position.created_at.as_second(), position.id.to_bytes());
        (second, id, key.domain.as_stored(), key.code.as_str())
    }
    entries.chunks(PER_PAGE).zip(key_of(0)..).map(|(some, key)| {
        let stored = Vec::from_iter(some.iter().map(stored));
        // Writing numbers and texts to memory cannot fail.
        let body = postcard::to_extend(&stored, Vec::new()).unwrap_or_default();
        page::seal(entries.len(), key..=key, &body)
    })
}

pub(crate) fn read(page: &IndexPage) -> Option<Vec<IndexEntry>> {
    let entry = |(second, id, domain, code): Stored| {
        let (created_at, id) = (Timestamp::from_second(second).ok()?, LinkId::from_bytes(id));
        let key = LinkKey::from_stored(domain, code);
        Some(IndexEntry { position: Position { created_at, id }, key })
    };
    postcard::from_bytes::<Vec<Stored>>(page::body(page)).ok()?.into_iter().map(entry).collect()
}
