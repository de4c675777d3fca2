//! The high-water mark as it is stored: `v1`, a space, and the number in decimal.

use std::ops::Range;

use hopwell_core::ports::{StoreError, StoreResult};

const FORMAT: u64 = 1;

pub(crate) fn encode(mark: u64) -> Vec<u8> {
    format!("v{FORMAT} {mark}").into()
}

pub(crate) fn decode(stored: &[u8]) -> StoreResult<u64> {
    let damaged = |how| StoreError::Damaged(format!("the coordinator's high-water mark {how}"));
    let text = String::from_utf8_lossy(stored);
    let (format, mark) = text.strip_prefix('v').and_then(|t| t.split_once(' ')).unwrap_or_default();
    match (format.parse::<u64>(), mark.parse()) {
        (Ok(FORMAT), Ok(mark)) if encode(mark) == stored => Ok(mark),
        (Ok(format), _) if format > FORMAT => {
            Err(damaged("was written by a newer Hopwell; upgrade this node"))
        }
        _ => Err(damaged("is malformed")),
    }
}

pub(crate) fn block_after(mark: u64, count: u64) -> StoreResult<Range<u64>> {
    let end = mark.checked_add(count);
    Ok(mark..end.ok_or_else(|| StoreError::unavailable("there are not that many ids left"))?)
}

#[cfg(test)]
mod tests;
