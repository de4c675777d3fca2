//! A link's start or expiry as two fields in the viewer's zone: a day, and perhaps a time of day.

use hopwell_core::time::whole_seconds;
use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::TimeZone,
};

/// Which end of a day is meant when no time is given.
#[derive(Clone, Copy)]
pub(super) enum Edge {
    Start,
    End,
}

pub(super) fn written(time: Option<Timestamp>, zone: &TimeZone) -> (String, String) {
    let Some(local) = time.map(|time| zone.to_datetime(time)) else { return Default::default() };
    (local.strftime("%Y-%m-%d").to_string(), local.strftime("%H:%M").to_string())
}

pub(super) fn read(
    day: &str,
    time: &str,
    edge: Edge,
    zone: &TimeZone,
) -> Result<Timestamp, &'static str> {
    let moment = match (Date::strptime("%Y-%m-%d", day), edge) {
        (Ok(day), _) if !time.is_empty() => {
            time.parse().and_then(|time| zone.to_timestamp(day.to_datetime(time)))
        }
        (Ok(day), Edge::Start) => zone.to_timestamp(day.to_datetime(Time::midnight())),
        // The later reading, where the clocks go back at midnight.
        (Ok(day), Edge::End) => zone.to_ambiguous_timestamp(day.to_datetime(Time::MAX)).later(),
        (Err(_), _) => day.parse::<DateTime>().and_then(|local| zone.to_timestamp(local)),
    };
    moment.map(whole_seconds).map_err(|_| "Give a date, or a date and a time.")
}
