//! The part of a file's footer that a reader needs in order to choose which row groups to fetch.

use std::ops::{Range, RangeInclusive};

use hopwell_core::tally::Minute;
use parquet::file::{
    metadata::{ColumnChunkMetaData, RowGroupMetaData},
    statistics::Statistics,
};

use crate::format::AT;

pub(crate) struct Outline {
    pub rows: usize,
    pub bytes: Range<u64>,
    pub minutes: RangeInclusive<Minute>,
}

impl Outline {
    /// Returns `None` if the footer is inconsistent.
    pub fn of(group: &RowGroupMetaData) -> Option<Self> {
        let Statistics::Int64(at) = group.columns().get(AT)?.statistics()? else { return None };
        let chunks: Vec<_> = group.columns().iter().map(bytes_of).collect::<Option<_>>()?;
        let is_unbroken = chunks.windows(2).all(|pair| pair[0].end == pair[1].start);
        is_unbroken.then_some(Self {
            rows: group.num_rows().try_into().ok()?,
            bytes: chunks.first()?.start..chunks.last()?.end,
            minutes: minute(*at.min_opt()?)..=minute(*at.max_opt()?),
        })
    }

    /// Without this, a damaged bound would make a reader skip clicks, and a damaged name would make
    /// it skip an extra dimension.
    pub fn checksum(groups: &[Self], extra_names: &[&str]) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        for Self { rows, bytes, minutes } in groups {
            let (first, last) = (u64::from(*minutes.start()), u64::from(*minutes.end()));
            for number in [*rows as u64, bytes.start, bytes.end, first, last] {
                crc.update(&number.to_le_bytes());
            }
        }
        extra_names.iter().for_each(|name| crc.update(name.as_bytes()));
        crc.finalize()
    }
}

pub(crate) fn overlap(minutes: &RangeInclusive<Minute>, period: &Range<Minute>) -> bool {
    *minutes.start() < period.end && period.start <= *minutes.end()
}

fn minute(millisecond: i64) -> Minute {
    (millisecond.max(0) / 60_000) as Minute
}

/// The library's `byte_range` panics on a negative number.
fn bytes_of(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let start = u64::try_from(start).ok()?;
    Some(start..start + u64::try_from(chunk.compressed_size()).ok()?)
}
