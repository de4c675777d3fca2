//! Formats numbers, URLs and names for pages.

use std::time::Duration;

pub(super) use hopwell_core::with_commas as number;
use hopwell_service::links::Total;
use jiff::civil::Date;
use percent_encoding::percent_decode_str;

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub(super) fn late_visits(count: u64) -> Option<String> {
    (count > 0).then(|| counted(count, "late visit"))
}

pub(super) fn total(total: &Total) -> String {
    counted(total.links, "link") + if total.is_exact { "" } else { " or more" }
}

/// Decodes a short URL and drops its scheme. Never use it on a destination, which decoding could
/// disguise.
pub(super) fn readable(short_url: &str) -> String {
    percent_decode_str(without_scheme(short_url)).decode_utf8_lossy().into_owned()
}

pub(super) fn without_scheme(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest)
}

/// Formats a rate from 0 to 1, with enough decimals to tell small rates apart.
pub(super) fn rate(rate: f64) -> String {
    match rate * 100.0 {
        0.0 => "0%".into(),
        ..0.01 => "<0.01%".into(),
        percent @ ..1.0 => format!("{percent:.2}%"),
        percent => format!("{percent:.1}%"),
    }
}

pub(super) fn days(first: Date, last: Date) -> String {
    let written = |day: Date| day.strftime("%-d %b %Y").to_string();
    if first == last { written(first) } else { format!("{} – {}", written(first), written(last)) }
}

/// Formats a duration in the largest unit that divides it.
pub(super) fn period(every: &Duration) -> String {
    let units = [(86_400_000, "day"), (3_600_000, "hour"), (60_000, "minute"), (1_000, "second")];
    let total = every.as_millis() as u64;
    match units.into_iter().find(|(length, _)| total.is_multiple_of(*length)) {
        Some((length, unit)) if length == total => unit.to_owned(),
        Some((length, unit)) => counted(total / length, unit),
        None => counted(total, "millisecond"),
    }
}
