//! The clock, and times as people give them.

use std::time::Duration;

use jiff::{Timestamp, fmt::temporal::Pieces};

use crate::InvalidValue;

pub trait Clock: Send + Sync {
    /// The time of day, which can be wrong, and can jump either way.
    fn now(&self) -> Timestamp;

    /// Monotonic time since some moment in this process. Setting the system clock does not change
    /// it.
    fn uptime(&self) -> Duration;
}

/// Reads an RFC 3339 time, down to the microsecond, which every store can keep.
pub fn parse(typed: &str) -> Result<Timestamp, InvalidValue> {
    let expected = || InvalidValue::new("give an RFC 3339 time, such as 2031-01-01T00:00:00Z");
    let text = without_digits_below_microseconds(typed.trim());
    let pieces = Pieces::parse(&text).map_err(|_| expected())?;
    let (Some(time), Some(offset)) = (pieces.time(), pieces.to_numeric_offset()) else {
        return Err(InvalidValue::new(
            "it needs a time of day and an offset from UTC, such as 2031-01-01T09:00:00+01:00 \
             or 2031-01-01T08:00:00Z",
        ));
    };
    match offset.to_timestamp(pieces.date().to_datetime(time)) {
        Ok(timestamp) => Ok(timestamp),
        // Programs write the last day of 9999 for "never", and the timeline ends a day before it.
        Err(_) if pieces.date().year() == 9999 => Ok(whole_seconds(Timestamp::MAX)),
        Err(_) => Err(expected()),
    }
}

fn without_digits_below_microseconds(text: &str) -> String {
    let Some((whole, rest)) = text.split_once('.') else { return text.to_owned() };
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    format!("{whole}.{}{}", &rest[..digits.min(6)], &rest[digits..])
}

pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

pub fn whole_microseconds(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}

/// `time + duration`, or the end of the timeline.
pub fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration).unwrap_or(Timestamp::MAX)
}

/// `time - duration`, or the start of the timeline.
pub fn before(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_sub(duration).unwrap_or(Timestamp::MIN)
}

#[cfg(test)]
mod tests;
