//! Cached values. Each is stored as `hw`, a format byte, the rank as a big-endian `u64`, and the
//! value.

use hopwell_core::ports::{StoreError, StoreResult};

use crate::failure::newer_format;

const FORMAT: u8 = 1;

/// The empty hash tag makes a cluster hash the whole key, even if the name contains braces.
pub(crate) fn key(name: &str) -> String {
    format!("hopwell:{{}}:{name}")
}

pub(crate) fn encode(rank: u64, value: &[u8]) -> Vec<u8> {
    [&[b'h', b'w', FORMAT][..], &rank.to_be_bytes(), value].concat()
}

pub(crate) fn value_of(entry: &[u8]) -> StoreResult<&[u8]> {
    let value = match entry {
        [b'h', b'w', FORMAT, ranked @ ..] => ranked.get(size_of::<u64>()..),
        [b'h', b'w', format, ..] if *format > FORMAT => return Err(newer_format()),
        _ => None,
    };
    value.ok_or_else(|| StoreError::Damaged("an entry of the shared cache is malformed".into()))
}
