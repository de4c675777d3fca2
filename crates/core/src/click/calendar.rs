//! The period of a statistics query, cut into the minutes, hours, days or months of a time zone.

use std::str::FromStr;

use jiff::{SignedDuration, Span, Timestamp, ToSpan, ZonedDateTime, civil::Date, tz::TimeZone};

use crate::{
    InvalidValue,
    tally::{Minute, minute},
    time,
};

/// Allows the default period of 30 days at an interval of one minute.
const MAX_BUCKETS: usize = 50_000;
const DEFAULT_DAYS: i32 = 30;

#[derive(Debug, Clone)]
pub struct Period {
    /// Defaults to the start of the 30 days that end with the day of `to`.
    pub from: Option<Moment>,
    /// Defaults to now.
    pub to: Option<Moment>,
    pub interval: Interval,
    pub zone: TimeZone,
}

/// One end of a period.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// An instant, which is inclusive as a start and exclusive as an end.
    Instant(Timestamp),
    /// A whole day, which is inclusive at either end of a period.
    Day(Date),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Interval {
    Minute,
    Hour,
    #[default]
    Day,
    Month,
}

pub struct Buckets {
    /// The calendar start of each bucket. The first may lie before the period.
    pub starts: Vec<ZonedDateTime>,
    /// The period's first minute, the later starts, and the minute after its last.
    pub edges: Vec<Minute>,
}

impl Period {
    pub fn buckets(&self, now: Timestamp) -> Result<Buckets, InvalidValue> {
        let out_of_range = |_| InvalidValue::new("The period is outside the calendar.");
        let (from, last) = self.bounds(now).map_err(out_of_range)?;
        if from > last {
            return Err(InvalidValue::new("`from` must be before `to`, which by default is now."));
        }
        let mut starts = Vec::new();
        // Where clocks jumped across midnight, the calendar puts a day's start inside the day.
        let mut start = self.interval.start_of(&from).map_err(out_of_range)?.min(from.clone());
        while start <= last {
            if starts.len() == MAX_BUCKETS {
                return Err(InvalidValue(format!(
                    "A series can have {MAX_BUCKETS} buckets. Choose a shorter period or a longer \
                     `interval`."
                )));
            }
            let next = self.interval.after(&start).map_err(out_of_range)?;
            // Where clocks move by half an hour, the first start can be a bucket too early.
            if next > from {
                starts.push(start);
            }
            start = next;
        }
        let inner = std::iter::once(&from).chain(&starts[1..]);
        let edges = inner.map(|start| minute(start.timestamp()));
        Ok(Buckets { edges: edges.chain([minute(last.timestamp()) + 1]).collect(), starts })
    }

    /// Returns the first and the last day, or `None` if either is outside the calendar.
    pub fn days(&self, now: Timestamp) -> Option<(Date, Date)> {
        self.bounds(now).ok().map(|(from, last)| (from.date(), last.date()))
    }

    /// Returns the period of the same length before this one. It is moved back by whole days or
    /// months where it starts with one, so that today until now is compared with yesterday until
    /// the same time. `by_months` moves it by that many months instead.
    pub fn previous(&self, now: Timestamp, by_months: Option<u8>) -> Result<Self, InvalidValue> {
        let moved = || {
            let (from, last) = self.bounds(now)?;
            let end = last.checked_add(1.nanosecond())?;
            let months = |day: Date| i64::from(day.year()) * 12 + i64::from(day.month());
            let back = if let Some(months) = by_months {
                Span::new().try_months(months)?
            } else if from != from.start_of_day()? {
                Span::new().try_minutes(
                    i64::from(minute(last.timestamp())) + 1 - i64::from(minute(from.timestamp())),
                )?
            } else if self.interval == Interval::Month && from.day() == 1 {
                Span::new().try_months(months(last.date()) - months(from.date()) + 1)?
            } else {
                Span::new().try_days(from.date().duration_until(last.date()).as_hours() / 24 + 1)?
            };
            let moment = |time: ZonedDateTime| {
                time.checked_sub(back).map(|it| Some(Moment::Instant(it.timestamp())))
            };
            Ok::<_, jiff::Error>(Self { from: moment(from)?, to: moment(end)?, ..self.clone() })
        };
        moved()
            .map_err(|_| InvalidValue::new("The period before this one is outside the calendar."))
    }

    /// Returns the first and the last instant of the period.
    fn bounds(&self, now: Timestamp) -> Result<(ZonedDateTime, ZonedDateTime), jiff::Error> {
        let zoned = |time: Timestamp| time.to_zoned_datetime(self.zone.clone());
        let start_of = |day: Date| day.to_zoned_datetime(self.zone.clone());
        let last = match self.to {
            None => zoned(now),
            Some(to) => zoned(to.as_end(&self.zone)?).checked_sub(1.nanosecond())?,
        };
        let from = match self.from {
            None => start_of(last.date().checked_sub((DEFAULT_DAYS - 1).days())?)?,
            Some(from) => zoned(from.as_start(&self.zone)?),
        };
        Ok((from, last))
    }
}

impl Default for Period {
    fn default() -> Self {
        Self { from: None, to: None, interval: Interval::default(), zone: TimeZone::UTC }
    }
}

/// Looks up a name such as `Europe/Berlin` in the compiled-in time zone database.
pub fn time_zone(name: &str) -> Result<TimeZone, InvalidValue> {
    let zone = TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown());
    zone.ok_or_else(|| InvalidValue::new("give a time zone's name, such as Europe/Berlin or UTC"))
}

impl Moment {
    /// Returns the first instant of a period that starts here.
    pub fn as_start(self, zone: &TimeZone) -> Result<Timestamp, jiff::Error> {
        match self {
            Self::Instant(time) => Ok(time),
            Self::Day(day) => Ok(day.to_zoned_datetime(zone.clone())?.timestamp()),
        }
    }

    /// Returns the instant just after a period that ends here.
    pub fn as_end(self, zone: &TimeZone) -> Result<Timestamp, jiff::Error> {
        match self {
            Self::Instant(time) => Ok(time),
            Self::Day(day) => Self::Day(day.tomorrow()?).as_start(zone),
        }
    }
}

impl FromStr for Moment {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if text.contains(':') {
            return time::parse(text).map(Self::Instant);
        }
        Date::strptime("%Y-%m-%d", text.trim()).map(Self::Day).map_err(|_| {
            InvalidValue::new(
                "give a day such as 2031-01-31, or a time such as 2031-01-31T09:00:00Z",
            )
        })
    }
}

impl Interval {
    pub const ALL: [Self; 4] = [Self::Minute, Self::Hour, Self::Day, Self::Month];

    pub fn name(self) -> &'static str {
        match self {
            Self::Minute => "minute",
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Month => "month",
        }
    }

    fn start_of(self, time: &ZonedDateTime) -> Result<ZonedDateTime, jiff::Error> {
        let into_minute = SignedDuration::new(time.second().into(), time.subsec_nanosecond());
        match self {
            Self::Minute => time.checked_sub(into_minute),
            Self::Hour => {
                time.checked_sub(into_minute + SignedDuration::from_mins(time.minute().into()))
            }
            Self::Day => time.start_of_day(),
            Self::Month => time.date().first_of_month().to_zoned_datetime(time.time_zone().clone()),
        }
    }

    /// Minutes and hours go by elapsed time, so an hour that a zone repeats is two buckets.
    fn after(self, start: &ZonedDateTime) -> Result<ZonedDateTime, jiff::Error> {
        let zone = start.time_zone();
        match self {
            Self::Minute => start.checked_add(SignedDuration::from_mins(1)),
            Self::Hour => {
                start.checked_add(SignedDuration::from_mins((60 - start.minute()).into()))
            }
            Self::Day => start.date().tomorrow()?.to_zoned_datetime(zone.clone()),
            Self::Month => start.date().last_of_month().tomorrow()?.to_zoned_datetime(zone.clone()),
        }
    }
}

impl FromStr for Interval {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        (Self::ALL.into_iter().find(|interval| interval.name().eq_ignore_ascii_case(text.trim())))
            .ok_or_else(|| InvalidValue::new("give minute, hour, day or month"))
    }
}

#[cfg(test)]
mod tests;
