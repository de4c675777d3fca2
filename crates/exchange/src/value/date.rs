//! Times, as programs and people write them.

mod evidence;
mod number;
mod words;
mod written;

pub(crate) use evidence::Evidence;
use hopwell_core::{InvalidValue, time};
use jiff::{
    Timestamp,
    civil::{DateTime, Time},
    fmt::temporal::Pieces,
    tz::{Offset, TimeZone},
};
use words::Word;
use written::Written;

use crate::DateOrder;

/// What it takes to read the dates of one file.
#[derive(Debug)]
pub(crate) struct Dates {
    pub zone: TimeZone,
    /// `None` if no date of the file needs one.
    pub order: Option<DateOrder>,
}

/// Which century a year of two digits is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tense {
    /// From 1970 to 2069.
    Past,
    /// From 2000 to 2099.
    Future,
}

impl Dates {
    /// Down to the microsecond. A date alone is the start of its day.
    pub fn parse(&self, cell: &str, tense: Tense) -> Result<Timestamp, InvalidValue> {
        let time = (self.standard(cell))
            .or_else(|| number::parse(cell, self))
            .or_else(|| Written::parse(cell)?.resolve(self, tense));
        time.map(time::whole_microseconds).ok_or_else(|| {
            InvalidValue::new("It is not a date. Write it as 2025-03-04 or 2025-03-04T10:00:00Z.")
        })
    }

    fn standard(&self, cell: &str) -> Option<Timestamp> {
        // Spares the other forms the cost of an error.
        if !matches!(cell.as_bytes(), [_, _, _, _, b'-', ..] | [b'-', ..]) && !cell.contains('T') {
            return None;
        }
        let pieces = Pieces::parse(cell).ok()?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        match (pieces.to_numeric_offset(), pieces.to_time_zone().ok()?) {
            (None, Some(zone)) => zone.to_ambiguous_timestamp(civil).compatible().ok(),
            (offset, _) => self.place(civil, offset),
        }
    }

    fn place(&self, civil: DateTime, offset: Option<Offset>) -> Option<Timestamp> {
        let time = match offset {
            Some(offset) => offset.to_timestamp(civil),
            None => self.zone.to_ambiguous_timestamp(civil).compatible(),
        };
        time.ok().or_else(|| (civil.year() == 9999).then(end_of_time))
    }
}

/// Whether a cell is a date in either order.
pub(crate) fn is_date(cell: &str) -> bool {
    [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().any(|order| {
        Dates { zone: TimeZone::UTC, order: Some(order) }.parse(cell, Tense::Past).is_ok()
    })
}

pub(crate) fn is_zone_other_than_utc(word: &str) -> bool {
    matches!(Word::parse(word.trim()), Some(Word::Zone { hours }) if hours != 0)
}

/// Whether a cell is one of the ways to write that there is no such date.
pub(crate) fn is_none(cell: &str) -> bool {
    super::is_nothing(cell)
        || super::is_among(&words::NEVER, cell)
        || cell.bytes().all(|byte| b"0-/.:, TZ".contains(&byte))
        // The zero of Go and .NET.
        || cell.starts_with("0001-01-01")
}

/// Programs write the last day of 9999 for "never", and the timeline ends a day before it.
fn end_of_time() -> Timestamp {
    time::whole_seconds(Timestamp::MAX)
}

#[cfg(test)]
mod tests;
