//! A link's start or expiry as two fields in the viewer's time zone: a date, and an optional time.

use hopwell_core::time::whole_seconds;
use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::TimeZone,
};

/// Which end of a day is meant when no time is given.
#[derive(Clone, Copy)]
pub(in crate::dashboard) enum DayBoundary {
    Start,
    End,
}

pub(super) fn written(time: Option<Timestamp>, zone: &TimeZone) -> (String, String) {
    let Some(local) = time.map(|time| zone.to_datetime(time)) else { return Default::default() };
    (local.strftime("%Y-%m-%d").to_string(), local.strftime("%H:%M").to_string())
}

pub(in crate::dashboard) fn read(
    day: &str,
    time: &str,
    boundary: DayBoundary,
    zone: &TimeZone,
) -> Result<Timestamp, &'static str> {
    let moment = match (Date::strptime("%Y-%m-%d", day), boundary) {
        (Ok(day), _) if !time.is_empty() => {
            time.parse().and_then(|time| zone.to_timestamp(day.to_datetime(time)))
        }
        (Ok(day), DayBoundary::Start) => zone.to_timestamp(day.to_datetime(Time::midnight())),
        // Takes the later instant in zones where the clocks go back at midnight.
        (Ok(day), DayBoundary::End) => {
            zone.to_ambiguous_timestamp(day.to_datetime(Time::MAX)).later()
        }
        (Err(_), _) => day.parse::<DateTime>().and_then(|local| zone.to_timestamp(local)),
    };
    moment.map(whole_seconds).map_err(|_| "Give a date, or a date and a time.")
}
