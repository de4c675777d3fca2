//! A Bitlink's clicks by time, in all, by country and by referrer.

use axum::Json;
use hopwell_core::{
    Dimension, InvalidValue,
    calendar::{Interval, Moment, Period},
};
use hopwell_service::{
    Service,
    accounts::Caller,
    links::LinkView,
    stats::{Bucket, StatsRequest, Subject},
};
use jiff::{Span, Timestamp, ZonedDateTime, fmt::temporal::Pieces, tz::TimeZone};
use serde_json::json;

use super::Answer;
use crate::{
    api::stats::query::with_plus,
    compat::{Params, params::timestamp},
};

const DEFAULT_SIZE: usize = 50;
/// This is 30 days of minutes. It also cuts a series of all time by the minute or the hour.
const MAX_UNITS: i64 = 43_200;
const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%z";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Report {
    Series,
    Summary,
    /// Holds Bitly's name for the dimension.
    By(Dimension, &'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
}

const REPORTS: [(&str, Report); 5] = [
    ("/clicks", Report::Series),
    ("/clicks/summary", Report::Summary),
    ("/countries", Report::By(Dimension::COUNTRY, "countries")),
    ("/referrers", Report::By(Dimension::REFERRER, "referrers")),
    ("/referring_domains", Report::By(Dimension::REFERRER, "referring_domains")),
];
const UNITS: [(&str, Unit); 5] = [
    ("minute", Unit::Minute),
    ("hour", Unit::Hour),
    ("day", Unit::Day),
    ("week", Unit::Week),
    ("month", Unit::Month),
];

/// Returns the id in a path, and the report that follows it. In `sho.rt/clicks`, the word is a code.
pub(super) fn split_off_report(path: &str) -> (&str, Option<Report>) {
    let split = |&(end, report)| Some((path.strip_suffix::<&str>(end)?, Some(report)));
    REPORTS.iter().filter_map(split).find(|(id, _)| id.contains('/')).unwrap_or((path, None))
}

pub(super) async fn answer(
    service: &Service,
    caller: &Caller,
    view: LinkView,
    report: Report,
    mut params: Params,
) -> Answer {
    let unit = params.choice("unit", &UNITS)?.unwrap_or(Unit::Day);
    let units = params.number("units")?.unwrap_or(-1_i64);
    let size = params.number("size")?.unwrap_or(DEFAULT_SIZE);
    let reference = params.text("unit_reference").map(|text| with_plus(&text));
    params.refuse_rest()?;
    let end = match &reference {
        None => service.now().to_zoned_datetime(TimeZone::UTC),
        Some(text) => {
            let offset = Pieces::parse(text).ok().and_then(|pieces| pieces.to_numeric_offset());
            let zone = offset.map_or(TimeZone::UTC, TimeZone::fixed);
            timestamp("unit_reference", text)?.to_zoned_datetime(zone)
        }
    };
    let is_series = report == Report::Series;
    let from = match units {
        1..=MAX_UNITS => unit.start_of_last(units, &end),
        -1 if is_series && matches!(unit, Unit::Minute | Unit::Hour) => {
            unit.start_of_last(MAX_UNITS, &end).map(|it| it.max(view.link.created_at))
        }
        -1 => Some(view.link.created_at),
        _ => None,
    };
    let from = from.ok_or_else(|| {
        InvalidValue(format!("`units` is from 1 to {MAX_UNITS}, or -1 for all time."))
    })?;
    let period = Period {
        from: Some(Moment::Instant(from.min(end.timestamp()))),
        to: end.timestamp().checked_add(Span::new().nanoseconds(1)).ok().map(Moment::Instant),
        interval: if is_series { unit.interval() } else { Interval::Month },
        zone: end.time_zone().clone(),
    };
    let request = StatsRequest { period, ..StatsRequest::default() };
    let selection = service.stats.select(caller, &Subject::Link(view.link.key), &request).await?;
    let stats = service.stats.report(&selection, &request).await?;
    let mut answer = json!({
        "unit": UNITS.iter().find(|it| it.1 == unit).map(|it| it.0),
        "units": units,
        "unit_reference": end.strftime(TIME_FORMAT).to_string(),
    });
    match report {
        Report::Summary => {
            let imported = if units == -1 { stats.imported_clicks } else { 0 };
            answer["total_clicks"] = (stats.clicks + imported).into();
        }
        Report::Series => {
            let buckets = if unit == Unit::Week { by_week(stats.series) } else { stats.series };
            let shown = buckets.iter().rev().filter(|bucket| units > 0 || bucket.clicks > 0);
            let point = |it: &Bucket| json!({ "date": it.start.strftime(TIME_FORMAT).to_string(), "clicks": it.clicks });
            answer["link_clicks"] = shown.map(point).collect();
        }
        Report::By(dimension, facet) => {
            let rows = stats.breakdown(dimension).iter().take(size);
            answer["metrics"] =
                rows.map(|it| json!({ "value": it.value, "clicks": it.clicks })).collect();
            answer["facet"] = facet.into();
        }
    }
    Ok(Json(answer))
}

impl Unit {
    fn interval(self) -> Interval {
        match self {
            Self::Minute => Interval::Minute,
            Self::Hour => Interval::Hour,
            Self::Day | Self::Week => Interval::Day,
            Self::Month => Interval::Month,
        }
    }

    /// Returns the start of the last `count` units, of which the last contains `end`.
    fn start_of_last(self, count: i64, end: &ZonedDateTime) -> Option<Timestamp> {
        let (day, back) = (end.start_of_day().ok()?, count - 1);
        let (start, back) = match self {
            Self::Minute => {
                (end.with().second(0).subsec_nanosecond(0).build(), Span::new().try_minutes(back))
            }
            Self::Hour => (day.with().hour(end.hour()).build(), Span::new().try_hours(back)),
            Self::Day => (Ok(day), Span::new().try_days(back)),
            Self::Week => (Ok(monday_of(&day)), Span::new().try_weeks(back)),
            Self::Month => (day.with().day(1).build(), Span::new().try_months(back)),
        };
        Some(start.ok()?.checked_sub(back.ok()?).ok()?.timestamp())
    }
}

fn monday_of(day: &ZonedDateTime) -> ZonedDateTime {
    let back = Span::new().days(day.weekday().to_monday_zero_offset());
    day.checked_sub(back).unwrap_or_else(|_| day.clone())
}

fn by_week(days: Vec<Bucket>) -> Vec<Bucket> {
    let weeks = days.chunk_by(|a, b| monday_of(&a.start) == monday_of(&b.start));
    let week = |days: &[Bucket]| Bucket {
        start: monday_of(&days[0].start),
        clicks: days.iter().map(|day| day.clicks).sum(),
    };
    weeks.map(week).collect()
}
