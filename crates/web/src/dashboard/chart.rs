//! The geometry of graphs. Coordinates are percentages of the width and height, so that a graph
//! stretches to fit while its text does not.

use hopwell_core::calendar::Interval;
use hopwell_service::stats::Bucket;

use super::format;

const GRID_STEPS: u64 = 4;
const MAX_DATES: usize = 7;

pub(super) struct Chart {
    /// The points of a polyline. `unfinished` continues it to a bucket that is still filling.
    pub line: String,
    pub unfinished: String,
    /// The further lines, which have no fill.
    pub others: Vec<String>,
    pub grid: Vec<Mark>,
    pub dates: Vec<Mark>,
    pub values: Vec<Value>,
}

pub(super) struct Mark {
    pub at: f64,
    pub label: String,
}

pub(super) struct Value {
    pub when: String,
    pub clicks: String,
    pub y: f64,
    /// The value of each further line.
    pub others: Vec<String>,
}

impl Chart {
    /// Each of `others` is laid over `series` bucket by bucket, as far as both go.
    pub fn new(
        series: &[Bucket],
        others: &[&[Bucket]],
        interval: Interval,
        ends_now: bool,
    ) -> Self {
        let counts = |line: &[Bucket]| {
            Vec::from_iter(line.iter().take(series.len()).map(|bucket| bucket.clicks))
        };
        let (clicks, others) =
            (counts(series), Vec::from_iter(others.iter().map(|line| counts(line))));
        let step = grid_step(others.iter().flatten().chain(&clicks).copied().max().unwrap_or(0));
        let top = step * GRID_STEPS;
        let other_lines =
            others.iter().map(|line| points(line, series.len(), top).join(" ")).collect();
        let points = points(&clicks, series.len(), top);
        let finished = points.len() - usize::from(ends_now && series.len() > 1);
        let (short, full) = date_formats(interval, series);
        let every = series.len().div_ceil(MAX_DATES).max(1);
        let dates = series.iter().enumerate().step_by(every).map(|(index, bucket)| Mark {
            at: x(index, series.len()),
            label: bucket.start.strftime(short).to_string(),
        });
        let values = series.iter().enumerate().map(|(index, bucket)| Value {
            others: others
                .iter()
                .map(|line| line.get(index).copied().map(format::number).unwrap_or_default())
                .collect(),
            when: bucket.start.strftime(full).to_string(),
            clicks: format::number(bucket.clicks),
            y: y(bucket.clicks, top),
        });
        let grid = (0..=GRID_STEPS).map(|line| line * step);
        Self {
            line: points[..finished].join(" "),
            unfinished: points[finished.saturating_sub(1)..].join(" "),
            others: other_lines,
            grid: grid.map(|n| Mark { at: y(n, top), label: abbreviated(n) }).collect(),
            dates: dates.collect(),
            values: values.collect(),
        }
    }
}

pub(super) struct Sparkline {
    pub line: String,
    pub description: String,
    pub is_flat: bool,
}

impl Sparkline {
    pub fn new(days: &[u64]) -> Self {
        let most = days.iter().copied().max().unwrap_or(0);
        let clicks = format::counted(days.iter().sum(), "click");
        Self {
            line: points(days, days.len(), most.max(1)).join(" "),
            description: format!("{clicks} in the last {} days", days.len()),
            is_flat: most == 0,
        }
    }
}

/// Returns a polyline's points in a graph of `buckets`. A single bucket becomes a horizontal line.
fn points(clicks: &[u64], buckets: usize, top: u64) -> Vec<String> {
    let clicks = clicks.repeat(if buckets == 1 { 2 } else { 1 });
    let point = |(index, &value)| format!("{},{}", x(index, buckets.max(2)), y(value, top));
    clicks.iter().enumerate().map(point).collect()
}

fn x(index: usize, count: usize) -> f64 {
    if count == 1 { 50.0 } else { percent(index as u64, count as u64 - 1) }
}

fn y(clicks: u64, top: u64) -> f64 {
    percent(top - clicks, top)
}

/// Returns a percentage, rounded to two decimals.
pub(super) fn percent(part: u64, whole: u64) -> f64 {
    (part as f64 / whole.max(1) as f64 * 10_000.0).round() / 100.0
}

/// Returns the smallest round step that reaches `most` in [`GRID_STEPS`] steps.
fn grid_step(most: u64) -> u64 {
    let least = most.div_ceil(GRID_STEPS).max(1);
    let power = 10u64.pow(least.ilog10());
    let mut steps = [10, 15, 20, 25, 30, 40, 50, 60, 80].into_iter().map(|n| n * power / 10);
    steps.find(|&step| step >= least).unwrap_or(10 * power)
}

fn abbreviated(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{}k", number as f64 / 1e3),
        _ => format!("{}M", number as f64 / 1e6),
    }
}

/// Returns the date formats for the axis and for a value. The zone's name distinguishes the hour
/// that is repeated when summer time ends.
fn date_formats(interval: Interval, series: &[Bucket]) -> (&'static str, &'static str) {
    let is_one_day =
        series.first().map(|b| b.start.date()) == series.last().map(|b| b.start.date());
    match interval {
        Interval::Month => ("%b %Y", "%B %Y"),
        Interval::Day => ("%-d %b", "%a %-d %b %Y"),
        _ if is_one_day || series.len() <= 60 && interval == Interval::Minute => {
            ("%H:%M", "%a %-d %b, %H:%M %Z")
        }
        _ => ("%-d %b %H:%M", "%a %-d %b, %H:%M %Z"),
    }
}

#[cfg(test)]
mod tests;
