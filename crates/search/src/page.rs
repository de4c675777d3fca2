//! The header of every page: a checksum, and the first key that the page holds. With both, a reader
//! notices a page that is damaged or missing. The checksum also covers the segment's number of links.
//! This is a stored format.

use std::ops::RangeInclusive;

use hopwell_core::{ports::IndexPage, slices::give_way};

/// The checksum covers this number, so pages of another format count as damaged and are rebuilt.
const FORMAT: u32 = 1;
const CHECKSUM_BYTES: usize = 4;
const HEADER_BYTES: usize = CHECKSUM_BYTES + 8;

pub(crate) fn seal(links: usize, keys: RangeInclusive<u64>, body: &[u8]) -> IndexPage {
    let mut bytes = [&[0; CHECKSUM_BYTES][..], &keys.start().to_le_bytes(), body].concat();
    let checksum = checksum(links, *keys.end(), &bytes[CHECKSUM_BYTES..]);
    bytes[..CHECKSUM_BYTES].copy_from_slice(&checksum);
    IndexPage { last_key: *keys.end(), bytes }
}

/// Whether the pages are undamaged, and hold all of these keys.
pub(crate) fn are_intact(pages: &[IndexPage], links: usize, keys: &RangeInclusive<u64>) -> bool {
    let mut next = *keys.start();
    for page in pages {
        let Some((stored, rest)) = page.bytes.split_first_chunk() else { return false };
        if *stored != checksum(links, page.last_key, rest) || first_key(page) > next {
            return false;
        }
        next = page.last_key.saturating_add(1);
    }
    next > *keys.end()
}

pub(crate) fn first_key(page: &IndexPage) -> u64 {
    let bytes = page.bytes.get(CHECKSUM_BYTES..).and_then(<[u8]>::first_chunk);
    bytes.map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes))
}

pub(crate) fn body(page: &IndexPage) -> &[u8] {
    page.bytes.get(HEADER_BYTES..).unwrap_or_default()
}

fn checksum(links: usize, last_key: u64, rest: &[u8]) -> [u8; CHECKSUM_BYTES] {
    give_way();
    let mut hasher = crc32fast::Hasher::new_with_initial(FORMAT);
    hasher.update(&(links as u64).to_le_bytes());
    hasher.update(&last_key.to_le_bytes());
    hasher.update(rest);
    hasher.finalize().to_le_bytes()
}
