//! Time zones in headings, as in "Expires (CET)" or `created_utc`.

use jiff::tz::{Offset, TimeZone};

use super::words::Word;

const REGIONS: [(&str, &str); 4] = [
    ("et eastern", "America/New_York"),
    ("ct central", "America/Chicago"),
    ("mt mountain", "America/Denver"),
    ("pt pacific", "America/Los_Angeles"),
];

/// Returns the zone for a column's times that have no offset. Returns `None` if the heading names
/// an unknown or ambiguous zone, such as IST, and the user has given none.
pub(crate) fn of_column(heading: &str, given: &TimeZone) -> Option<TimeZone> {
    let remark = match heading.split_once(['(', '[']) {
        Some((_, remark)) => remark.trim_end_matches([')', ']']),
        None => &heading[without_zone(heading).map_or(heading.len(), |name| name.len() + 1)..],
    };
    let mut words = remark.split([' ', ',']);
    let names_zone = words.clone().any(is_abbreviation) || remark.to_lowercase().ends_with(" time");
    let is_ambiguous = names_zone && given.iana_name() == Some("UTC");
    // "Central" means America's zone, except in a name such as "Central European Time".
    let is_qualified = remark.to_lowercase().contains("europe");
    let known =
        words.find_map(|word| parse(word).or_else(|| region(word).filter(|_| !is_qualified)));
    known.or_else(|| (!is_ambiguous).then(|| given.clone()))
}

/// Returns the heading without its last word, if that word is a time zone.
pub(crate) fn without_zone(heading: &str) -> Option<&str> {
    let (name, word) = heading.rsplit_once([' ', '_'])?;
    (is_abbreviation(word) || parse(word).is_some()).then_some(name)
}

fn parse(word: &str) -> Option<TimeZone> {
    if word.contains('/') {
        return TimeZone::get(word).ok();
    }
    let (name, offset) = word.split_at(word.find(['+', '-']).unwrap_or(word.len()));
    let hours = match Word::parse(name) {
        Some(Word::Zone { hours }) if hours == 0 || offset.is_empty() => hours,
        None if name.is_empty() && !offset.is_empty() => 0,
        _ => return None,
    };
    let minutes = if offset.is_empty() { i32::from(hours) * 60 } else { minutes_of(offset)? };
    Offset::from_seconds(minutes * 60).ok().map(TimeZone::fixed)
}

/// Parses an offset such as `+2`, `-0500` or `+05:30`.
fn minutes_of(offset: &str) -> Option<i32> {
    let (sign, digits) = offset.split_at(1);
    let (hours, minutes) = match digits.split_once(':') {
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        parts => parts.unwrap_or((digits, "0")),
    };
    let minutes =
        i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
    Some(if sign == "-" { -minutes } else { minutes })
}

fn region(word: &str) -> Option<TimeZone> {
    let is_named = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(word));
    TimeZone::get(REGIONS.iter().find(|(names, _)| is_named(names))?.1).ok()
}

fn is_abbreviation(word: &str) -> bool {
    let is_upper_case = word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_upper_case
        && (["ET", "CT", "MT", "PT"].contains(&word)
            || ((3..=4).contains(&word.len()) && (word.ends_with("ST") || word.ends_with("DT"))))
}
