//! Parses dates and times, in the many forms that programs and people write.

mod evidence;
mod number;
mod words;
mod written;
pub(crate) mod zone;

pub(crate) use evidence::Evidence;
use hopwell_core::{InvalidValue, time};
use jiff::{
    Timestamp,
    civil::{Date, Time},
    fmt::temporal::Pieces,
    tz::{Offset, TimeZone},
};
use written::Written;

use crate::DateOrder;

/// The time zone and date order of one column.
#[derive(Debug, Clone)]
pub(crate) struct Dates {
    /// `None` if the heading names an unknown time zone.
    pub zone: Option<TimeZone>,
    pub orders: Orders,
}

/// The order for dates such as 03/04/2025, and the order for dates such as 03.04.2025.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Orders {
    pub usual: DateOrder,
    pub dotted: DateOrder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A two-digit year is from 1970 to 2069. For the other roles it is from 2000 to 2099.
    Creation,
    Start,
    /// A date without a time means the end of that day, so that the link still works on it.
    Expiry,
}

/// A time as written in a cell, before a time zone is applied.
struct Civil {
    date: Date,
    time: Option<Time>,
    offset: Option<Offset>,
}

impl Orders {
    pub fn all(order: DateOrder) -> Self {
        Self { usual: order, dotted: order }
    }

    /// Reads the order from a heading such as "Expires (MM/DD/YYYY)".
    pub fn in_heading(heading: &str) -> Option<Self> {
        let letters = heading.split_once(['(', '['])?.1.chars().filter(char::is_ascii_alphabetic);
        let mut format: Vec<_> = letters.map(|letter| letter.to_ascii_lowercase()).collect();
        format.dedup();
        let order = String::from_iter(format.get(..3)?).parse().ok()?;
        Some(Self::all(order))
    }
}

impl Dates {
    /// Parses a time, with microsecond precision.
    pub fn parse(&self, cell: &str, role: Role) -> Result<Timestamp, InvalidValue> {
        let time = (self.standard(cell, role))
            .or_else(|| number::parse(cell, |civil| self.to_instant(civil, role)))
            .or_else(|| self.to_instant(Written::parse(cell)?.resolve(self.orders, role)?, role));
        time.map(time::whole_microseconds).ok_or_else(|| {
            InvalidValue::new(match self.zone.is_none() && is_date(cell) {
                true => "The heading's time zone is not known. Give it with `tz`.",
                false => "It is not a date. Write it as 2025-03-04 or 2025-03-04T10:00:00Z.",
            })
        })
    }

    fn standard(&self, cell: &str, role: Role) -> Option<Timestamp> {
        // Skip the ISO 8601 parser for other formats, because building its error is slow.
        if !matches!(cell.as_bytes(), [_, _, _, _, b'-', ..] | [b'-', ..]) && !cell.contains('T') {
            return None;
        }
        let pieces = Pieces::parse(cell).ok()?;
        let (date, time, offset) = (pieces.date(), pieces.time(), pieces.to_numeric_offset());
        let civil = Civil { date, time, offset };
        match pieces.to_time_zone().ok()? {
            None => self.to_instant(civil, role),
            zone => Self { zone, ..*self }.to_instant(civil, role),
        }
    }

    fn to_instant(&self, Civil { date, time, offset }: Civil, role: Role) -> Option<Timestamp> {
        let civil = match time {
            Some(time) => Ok(date.to_datetime(time)),
            None if role == Role::Expiry => date.tomorrow().map(Into::into),
            None => Ok(date.into()),
        };
        let time = match (offset, &self.zone) {
            (Some(offset), _) => civil.and_then(|civil| offset.to_timestamp(civil)),
            (None, Some(zone)) => civil.and_then(|it| zone.to_ambiguous_timestamp(it).compatible()),
            (None, None) => return None,
        };
        time.ok().or_else(|| (date.year() == 9999).then(end_of_time))
    }
}

/// Whether a cell is a date in any order.
pub(crate) fn is_date(cell: &str) -> bool {
    [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst].into_iter().any(|order| {
        Dates { zone: Some(TimeZone::UTC), orders: Orders::all(order) }
            .parse(cell, Role::Creation)
            .is_ok()
    })
}

/// Whether a cell is only a time of day, such as `14:00` or `2:30 PM`.
pub(crate) fn is_time_of_day(cell: &str) -> bool {
    cell.split_once(':').is_some_and(|(hour, _)| hour.parse::<u8>().is_ok())
}

/// Whether a cell is one of the ways to write that there is no such date.
pub(crate) fn is_none(cell: &str) -> bool {
    super::is_nothing(cell)
        || super::is_among(&words::NEVER, cell)
        || cell.bytes().all(|byte| b"0-/.:, TZ".contains(&byte))
        // This is the zero time of Go and .NET.
        || cell.starts_with("0001-01-01")
}

/// Programs write 9999-12-31 for "never", which is a day beyond the range of `Timestamp`.
fn end_of_time() -> Timestamp {
    time::whole_seconds(Timestamp::MAX)
}

#[cfg(test)]
mod tests;
