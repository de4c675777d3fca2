//! The date range that the viewer has picked, in the viewer's time zone.

use hopwell_core::calendar::{Interval, Moment, Period};
use jiff::{SignedDuration, ToSpan, ZonedDateTime, civil::Date};

use crate::dashboard::{FieldErrors, format, urls::QueryParams};

pub(super) const PARAMS: [&str; 4] = ["range", "from", "to", "interval"];

/// With more points than this, each would be narrower than a pixel.
const MAX_POINTS: i64 = 1_500;
const MINUTES_PER_DAY: i64 = 1_440;
const YEARS: std::ops::RangeInclusive<i16> = 2000..=2099;

pub(super) struct Preset {
    pub name: &'static str,
    pub label: &'static str,
    span: Span,
}

#[derive(Clone, Copy)]
enum Span {
    Hour,
    Yesterday,
    /// `Days` and `Months` end with today.
    Days(i64),
    Months(u8),
    LastMonth,
    ThisYear,
    AllTime,
}

const DEFAULT: Preset = Preset { name: "30d", label: "Last 30 days", span: Span::Days(30) };

pub(super) const ALL_TIME: &str = "all";
pub(super) const PRESETS: [Preset; 11] = [
    Preset { name: "hour", label: "Last hour", span: Span::Hour },
    Preset { name: "today", label: "Today", span: Span::Days(1) },
    Preset { name: "yesterday", label: "Yesterday", span: Span::Yesterday },
    Preset { name: "7d", label: "Last 7 days", span: Span::Days(7) },
    DEFAULT,
    Preset { name: "90d", label: "Last 90 days", span: Span::Days(90) },
    Preset { name: "month", label: "This month", span: Span::Months(1) },
    Preset { name: "last-month", label: "Last month", span: Span::LastMonth },
    Preset { name: "year", label: "This year", span: Span::ThisYear },
    Preset { name: "12m", label: "Last 12 months", span: Span::Months(12) },
    Preset { name: ALL_TIME, label: "All time", span: Span::AllTime },
];

pub(in crate::dashboard) struct Range {
    pub label: String,
    pub period: Period,
    /// A range of calendar months is compared with the same days this many months earlier.
    pub months_back: Option<u8>,
    /// The intervals that give a readable graph.
    pub intervals: Vec<Interval>,
    /// The values of the two date fields.
    pub from: String,
    pub to: String,
}

impl Range {
    /// Reads the range from the query. If the dates are invalid, it returns the default and adds to
    /// `errors`. "All time" starts with `first_day`.
    pub fn chosen(
        params: &QueryParams,
        now: ZonedDateTime,
        first_day: Option<Date>,
        errors: &mut FieldErrors,
    ) -> Self {
        let preset = PRESETS.iter().find(|preset| params.get("range") == Some(preset.name));
        let mut range = Self::preset(preset.unwrap_or(&DEFAULT), &now, first_day);
        if params.get("from").or(params.get("to")).is_some() {
            let (from, to) = (params.text("from").to_owned(), params.text("to").to_owned());
            let custom = Self::custom(&from, &to, &now, errors);
            range = custom.unwrap_or(Self { from, to, ..range });
        }
        let requested = params.text("interval").parse().ok();
        if let Some(interval) = requested.filter(|interval| range.intervals.contains(interval)) {
            range.period.interval = interval;
        }
        range
    }

    fn preset(preset: &Preset, now: &ZonedDateTime, first_day: Option<Date>) -> Self {
        let today = now.date();
        let (first, last) = match preset.span {
            Span::Hour => (today, today),
            Span::Yesterday => (today - 1.day(), today - 1.day()),
            Span::Days(days) => (today - (days - 1).days(), today),
            Span::Months(months) => {
                (today.first_of_month() - i64::from(months - 1).months(), today)
            }
            Span::LastMonth => {
                (today.first_of_month() - 1.month(), today.first_of_month() - 1.day())
            }
            Span::ThisYear => (today.first_of_year(), today),
            Span::AllTime => (first_day.unwrap_or(today).min(today), today),
        };
        let mut range = Self { label: preset.label.to_owned(), ..Self::of_days(first, last, now) };
        range.months_back = match preset.span {
            Span::Months(months) => Some(months),
            Span::LastMonth => Some(1),
            Span::ThisYear => Some(12),
            _ => None,
        };
        if let Span::Hour = preset.span {
            range.period.from =
                Some(Moment::Instant(now.timestamp() - SignedDuration::from_mins(59)));
            range.period.interval = Interval::Minute;
            range.intervals = vec![Interval::Minute];
        }
        range
    }

    fn custom(from: &str, to: &str, now: &ZonedDateTime, errors: &mut FieldErrors) -> Option<Self> {
        let day = |text| {
            let day = Date::strptime("%Y-%m-%d", text).ok();
            day.filter(|day| YEARS.contains(&day.year())).ok_or("Give a day from 2000 to 2099.")
        };
        let first = errors.check("from", day(from));
        let last = errors.check("to", if to.is_empty() { Ok(now.date()) } else { day(to) });
        let (first, last) = first.zip(last)?;
        let in_order = (first <= last).then_some(()).ok_or("This is before the first day.");
        errors.check("to", in_order).map(|()| Self::of_days(first, last, now))
    }

    fn of_days(first: Date, last: Date, now: &ZonedDateTime) -> Self {
        let days = first.duration_until(last).as_mins() / MINUTES_PER_DAY + 1;
        let interval = match days {
            ..=2 => Interval::Hour,
            3..=180 => Interval::Day,
            _ => Interval::Month,
        };
        let points = |interval: &Interval| match interval {
            Interval::Minute => days * MINUTES_PER_DAY,
            Interval::Hour => days * 24,
            Interval::Day => days,
            Interval::Month => days / 30,
        };
        let is_readable = |interval: &Interval| (2..=MAX_POINTS).contains(&points(interval));
        Self {
            label: format::days(first, last),
            months_back: None,
            period: Period {
                from: Some(Moment::Day(first)),
                to: (last != now.date()).then_some(Moment::Day(last)),
                interval,
                zone: now.time_zone().clone(),
            },
            intervals: Interval::ALL.into_iter().filter(is_readable).collect(),
            from: first.to_string(),
            to: last.to_string(),
        }
    }
}

#[cfg(test)]
mod tests;
